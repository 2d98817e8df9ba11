"""What a start, pins and a wish for few changes make of a model."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from typing import Any

from lsm.backends.engine.run import Limits, Outcome, search
from lsm.compiler.columns import Array
from lsm.compiler.ground.model import Grounded
from lsm.compiler.lower import Problem, lower
from lsm.dsl.errors import DataError
from lsm.replanning.assignments import pins_of
from lsm.replanning.plan import Plan
from lsm.replanning.reading import values_of
from lsm.replanning.variants import variant
from lsm.settings import DEFAULT_BACKEND, choose_backend

_FILL_SHARE, _FILL_SECONDS, _FILL_STEPS, _FILL_STEPS_A_VALUE = 0.1, 2.0, 20_000, 5000


class Replan:
    """`searched` is the variant of `model` that is searched, and `problem` is None if they are the same.

    `start` is an assignment of `model` that has the pinned values.
    """

    def __init__(self, model: Grounded, start: object, fix: object, fewest_changes: bool) -> None:
        if fewest_changes and start is None:
            raise DataError("the fewest changes were asked for, but there is no start to count them from")
        self.model = self.searched = model
        self.counts_changes = fewest_changes and not model.empty_domain
        self.start: Array | None = None
        self.problem: Problem | None = None
        self._gaps: Problem | None = None
        self._missing = 0
        self.pins = pins_of(model, [] if fix is None or model.empty_domain else fix)
        if start is None and self.pins.is_empty:
            return
        with values_of(model, {} if start is None else start) as values:
            if model.empty_domain:
                return
            if isinstance(values, Mapping) and self.pins.is_empty and not fewest_changes:
                with suppress(DataError):  # The usual case, which is quick at any size.
                    self.start = model.encode(values)
                    return
            self._former = Plan(model, self.pins).add_what_fits(values)
        if fewest_changes or not self.pins.is_empty:
            self.searched = variant(model, self.pins, self._former if fewest_changes else None)
            self.problem = lower(self.searched)
        # Presolve takes pinned values out of the search, but lists have to begin with theirs in place.
        if not self._former.is_empty or self.pins.has_lists:
            self._begin(self._former.overlaid(self.pins))

    def fill(self, limits: Limits) -> Outcome | None:
        """Search for the values that the start lacks while the others stay, with a share of the limits."""
        if self._gaps is None or self.start is None or limits.steps == 0:
            return None
        steps = _FILL_STEPS + _FILL_STEPS_A_VALUE * self._missing
        if limits.steps is not None:
            steps = min(steps, int(limits.steps * _FILL_SHARE))
        usual = _FILL_SECONDS if limits.steps is None else None
        share = replace(limits, steps=steps, time=usual if limits.time is None else limits.time * _FILL_SHARE)
        backend, pinned = choose_backend(DEFAULT_BACKEND), self._gaps.grounded
        outcome = search(self._gaps, backend, backend.configure({}), share, self._given.completed(pinned))
        self.start = self._plan(pinned, outcome.assignment).overlaid(self._given).completed(self.model)
        return outcome

    def inward(self, assignment: Array) -> Array:
        """From an assignment of `model` to one of `searched`."""
        if self.searched is self.model:
            return assignment
        return self._plan(self.model, assignment).completed(self.searched)

    def outward(self, assignment: Array) -> Array:
        """An assignment of `model`. It keeps the pins, even where the search broke them."""
        if self.searched is self.model:
            return assignment
        return self._plan(self.searched, assignment).overlaid(self.pins).completed(self.model)

    def changes(self, assignment: Array) -> tuple[int, list[dict[str, Any]]]:
        """How many there are from the start, and the entries that differ."""
        count = self.searched.assess(self.inward(assignment)).objective[0]
        now = self._plan(self.model, assignment)
        changes = [change for name, former in self._former.items() for change in former.changes(now[name])]
        return int(count or 0), changes

    def _begin(self, given: Plan) -> None:
        self.start, self._given = given.completed(self.model), given
        self._missing = sum(choices.missing for choices in given.values())
        # What lists lack has to go between what they have, which pins cannot express.
        if self._missing and all(choices.is_whole for choices in given.values()):
            self._gaps = lower(variant(self.model, given))

    def _plan(self, model: Grounded, assignment: Array) -> Plan:
        return Plan(self.model, self.pins).add_assignment(model, assignment)
