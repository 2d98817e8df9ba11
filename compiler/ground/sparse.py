"""Arrays whose missing entries take the parameter's default."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from lsm.compiler.circuit import Terms
from lsm.compiler.columns import Array, join
from lsm.compiler.ground.arrays import Indexed, Stored
from lsm.compiler.ground.coercion import as_condition, as_integers, as_numbers, choose
from lsm.compiler.ground.defaults import default_entries
from lsm.compiler.ground.frames import Frame
from lsm.compiler.ground.keys import Keys
from lsm.compiler.ground.merging import select_values
from lsm.compiler.ground.nested import read_entries
from lsm.compiler.ground.plain import Unfit
from lsm.compiler.ground.scope import Scope
from lsm.compiler.ground.typed import read_typed
from lsm.compiler.ground.values import Condition, Numbers, Value
from lsm.dsl import syntax
from lsm.dsl.errors import ModelError

_MOST_STORED = 1 << 22
_COMPUTED_KINDS = ("int", "float", "bool")


def read_sparse(
    scope: Scope, node: syntax.Param, positions: Array, entries: Sequence[Any] | Array
) -> Indexed:
    """The entries with the given numbers, in rising order, and the default for all others. Raises `Unfit`.

    A default is a formula for each entry, one value for all of them, or the whole array, which fills no gaps.
    """
    world, layout, default = scope.world, scope.layout, node.default
    assert default is not None
    if len(positions) == layout.size:
        return Stored(node.name, layout, read_typed(scope, node.name, node.type, entries))
    is_formula = not scope.names.isdisjoint(default.free_names)
    fill = [] if is_formula else default_entries(Frame(world), default)
    if fill and _is_whole_array(node, fill[0]):
        if len(positions):
            raise Unfit(np.count_nonzero(positions == np.arange(len(positions))), "has no value")
        whole = read_entries(world, node.name, layout, fill[0])
        return Stored(node.name, layout, read_typed(scope, node.name, node.type, whole))
    is_huge = layout.size > max(_MOST_STORED, 8 * len(positions))
    if is_huge and is_formula and node.type.kind in _COMPUTED_KINDS:
        if not world.varying.isdisjoint(default.free_names - scope.names):
            raise world.needs_data("a default")
        return _Sparse(scope, node, positions, _typed(scope, node, positions, entries, positions[:0], []))
    if is_formula or (node.type.of and not scope.names.isdisjoint(node.type.of.free_names)):
        world.spend(layout.size)
        gaps = np.delete(np.arange(layout.size), positions)
        values = _typed(scope, node, positions, entries, gaps, default_entries(scope.frame(gaps), default))
        return Stored(node.name, layout, values.take(join([positions, gaps]).argsort(kind="stable")))
    first_gap = np.array([np.count_nonzero(positions == np.arange(len(positions)))])
    values = _typed(scope, node, positions, entries, first_gap, fill)
    if is_huge:
        return _Sparse(scope, node, positions, values)
    world.spend(layout.size)
    rows = np.full(layout.size, len(positions))
    rows[positions] = np.arange(len(positions))
    return Stored(node.name, layout, values.take(rows))


def _is_whole_array(node: syntax.Param, default: object) -> bool:
    if not node.indices or not isinstance(default, list | range):
        return False
    return node.type.kind not in ("set", "list") or (bool(default) and isinstance(default[0], list))


def _typed(
    scope: Scope, node: syntax.Param, positions: Array, entries: Any, gaps: Array, fill: list[Any]
) -> Value:
    """The given entries, and then the defaults of some gaps."""
    numbers, given = join([positions, gaps]), entries.tolist() if isinstance(entries, np.ndarray) else entries
    try:
        return read_typed(scope, node.name, node.type, [*given, *fill], numbers)
    except Unfit as unfit:
        entry = int(numbers[unfit.position])
        if unfit.position < len(positions):
            raise Unfit(entry, unfit.problem, unfit.path) from None
        label = scope.layout.label(scope.world, node.name, entry)
        raise ModelError(f"{label}{unfit.path} {unfit.problem}", node.place) from None


class _Sparse(Indexed):
    """Only the given entries are stored, and after them the default, unless that is a formula."""

    def __init__(self, scope: Scope, node: syntax.Param, positions: Array, values: Value) -> None:
        super().__init__(node.name, scope.layout, True)
        self._scope, self._node, self._values = scope, node, values
        self._keys = Keys(scope.world, Numbers(Terms.data(positions)))

    def fetch(self, frame: Frame, ranks: list[Terms]) -> Value:
        world, given = frame.world, self._keys.size
        row, missing = self._keys.find(world, Numbers(self.layout.entry(world, ranks)))
        if len(self._values) > given:
            return choose(
                world, self._values, world.algebra.select(missing, Terms.constant(given, len(row)), row)
            )
        inner = self._scope.frame_at(world, ranks)
        computed = self._formula(inner)
        inner.rows = np.arange(frame.size)
        frame.absorb(inner, missing)
        return (
            select_values(world, missing, computed, choose(world, self._values, row)) if given else computed
        )

    def _formula(self, frame: Frame) -> Value:
        assert self._node.default is not None
        value, kind = frame.evaluate(self._node.default), self._node.type.kind
        if kind == "bool":
            return Condition.of(as_condition(frame.world, value).truth())
        if kind == "float":
            return Numbers(as_numbers(frame, value).as_real())
        return Numbers(as_integers(frame, value, f"the default of '{self.name}'"))
