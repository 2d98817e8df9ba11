"""The model with more statements: constraints that pin values, and an objective that counts changes.

They are written in the language itself, so that they work on every kind of variable and in every backend.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import fields, is_dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from lsm.compiler.circuit import Terms
from lsm.compiler.columns import offsets_of, owners
from lsm.compiler.ground.arrays import Indexed, Stored
from lsm.compiler.ground.layout import Layout
from lsm.compiler.ground.model import Grounded
from lsm.compiler.ground.statements import ground_again
from lsm.compiler.ground.values import Lists, Numbers, Pool, Tuples, Value
from lsm.dsl import parse, syntax
from lsm.dsl.errors import ModelError, Place
from lsm.formatting import show, show_entry
from lsm.replanning.choices import Choices
from lsm.replanning.plan import Plan

_NOWHERE = Place("<re-planning>", 0, 1, "")

# `X` is an entry of the variable, and `{row}` loops over keys and the columns that go with them.
_SAME_VALUE = "constraint X == value {row}"
_SAME_LENGTH = "constraint len(X) == length {row}"
_SAME_PLACE = "constraint member in X and position(X, member) == place {row}"
_SAME_POSITION = "constraint position(X, member) == place {row}"  # A permutation has every member.
_CHANGED_VALUES = "minimize sum(X != value {row})"
# Members that left, that were in no list, that lead or end it instead of another, and that follow another.
_CHANGED_LISTS = (
    "minimize sum(len(old) - sum(c in old for c in X) {row})",
    "minimize sum(not (c in listed) {row} for c in X)",
    "minimize sum(len(X) > 0 and X[0] in old and X[0] != old[0] {row} if len(old) > 0)",
    "minimize sum(len(X) > 0 and X[len(X) - 1] in old and X[len(X) - 1] != old[len(old) - 1]"
    " {row} if len(old) > 0)",
    "minimize sum(TOGETHER and position(listed, b) != position(listed, a) + 1"
    " {row} for (a, b) in pairwise(X))",
)


def variant(model: Grounded, pins: Plan, former: Plan | None = None) -> Grounded:
    """With `former`, the first objective is the number of changes from it."""
    writer = _Writer(model)
    statements = [node for node in model.program.statements if not isinstance(node, syntax.Output)]
    statements += [node for choices in pins.values() for node in writer.pins(choices)]
    if former is None:
        return writer.ground(statements)
    zero = syntax.Literal(_NOWHERE, 0)
    counts = [node.value for choices in former.values() for node in writer.changes(choices)]
    joints = len(counts) + 1
    total = syntax.Chain(_NOWHERE, (zero, zero, *counts), ("+",) * joints, (_NOWHERE,) * joints)
    if model.objectives and model.objectives[0].written is None:  # the penalties must not join the changes
        statements.append(syntax.Objective(_NOWHERE, False, zero))
    return _last_first(writer.ground([*statements, syntax.Objective(_NOWHERE, False, total)]))


def _last_first(model: Grounded) -> Grounded:
    objectives = [model.objectives[-1], *model.objectives[:-1]]
    return replace(model, objectives=objectives, bound=lambda values: _last_first(model.bound(values)))


def describe_pins(name: str, turns: list[dict[str, Any]], count: int) -> str:
    """Some of the `count` turns of a constraint that pins the variable `name`, as a user would write them."""
    texts = []
    for turn in turns:
        entry = show_entry(name, [value for loop, value in turn.items() if loop.startswith("key")])
        entry += f"[{turn['place ']}]" if "place " in turn else ""
        entry = f"len({entry})" if "length " in turn else entry
        texts.append(f"{entry} = {show([*turn.values()][-1])}")
    return ", ".join(texts) + f" and {count - len(turns):,} more" * (count > len(turns))


class _Writer:
    def __init__(self, model: Grounded) -> None:
        self._model, self._world = model, model.world.fork()
        self._names: dict[str, Indexed] = {}

    def ground(self, statements: Sequence[syntax.Statement]) -> Grounded:
        try:
            return ground_again(self._model, statements, self._names)
        except ModelError as error:
            if error.place != _NOWHERE:
                raise
            raise ModelError(f"with its pins or its count of changes, {error.message}") from None

    def pins(self, choices: Choices) -> Iterator[Any]:
        yield from self._on_values(_SAME_VALUE, choices)
        if lists := choices.lists:
            yield self._write(_SAME_LENGTH, choices, list(lists), length=_numbers(map(len, lists.values())))
        listed = {(entry, place): rank for entry, ranks in lists.items() for place, rank in enumerate(ranks)}
        for places in filter(None, (listed, choices.places)):
            entries = [entry for entry, _ in places]
            place = _numbers(place for _, place in places)
            member = choices.lookup.members(entries, list(places.values()))
            template = _SAME_POSITION if choices.array.kind == "permutation" else _SAME_PLACE
            yield self._write(template, choices, entries, place=place, member=member)

    def changes(self, choices: Choices) -> Iterator[Any]:
        yield from self._on_values(_CHANGED_VALUES, choices)
        if choices.lists:
            entries = range(choices.array.layout.size)
            lists = [choices.lists.get(entry, []) for entry in entries]
            ranks = [rank for ranks in lists for rank in ranks]
            offsets = offsets_of(np.array(list(map(len, lists))))
            pool = Pool(choices.lookup.members(owners(offsets), ranks))
            domain, data = choices.array.domain, dict[str, Indexed]()
            # One cost of a pair of neighbours for all lists is far cheaper than one for each.
            if domain.shared and len(set(ranks)) == len(ranks) and choices.lookup.are_disjoint:
                home = np.zeros(domain.sizes[0], np.int64)
                home[ranks] = owners(offsets) + 1
                data["home"] = Stored("home", Layout([domain]), Numbers(Terms.data(home)))
                data["listed"] = Stored("listed", Layout(), Lists.single(pool))
            together, listed = (
                ("home[a] == home[b] > 0", "listed") if data else ("a in old and b in old", "old")
            )
            for template in _CHANGED_LISTS:
                template = template.replace("TOGETHER", together).replace("listed", listed)
                yield self._write(template, choices, entries, data, old=Lists.cut(pool, offsets))

    def _on_values(self, template: str, choices: Choices) -> Iterator[Any]:
        if len(given := choices.given):
            yield self._write(
                template, choices, given, value=choices.lookup.members(given, choices.values[given])
            )

    def _write(
        self,
        template: str,
        choices: Choices,
        entries: ArrayLike,
        data: dict[str, Indexed] | None = None,
        **columns: Value,
    ) -> Any:
        """`columns` have a row for each of the entries."""
        array = choices.array
        keys = array.layout.keys(self._world, np.asarray(entries, np.int64))
        indices, parts = [f"key{number}" for number in range(len(keys))], [*keys, *columns.values()]
        rows = Lists.single(Pool(Tuples(parts) if len(parts) > 1 else parts[0]))
        data = (data or {}) | {"rows": Stored("rows", Layout(), rows)}
        text = template.format(row=f"for ({', '.join([*indices, *columns])}) in rows")
        text = text.replace("X", f"X[{', '.join(indices)}]" if keys else "X")
        node = parse(f"param X, {', '.join(data)}: list  {text}").statements[-1]
        # No model can spell a name with a space in it, so these hide none of its own.
        names = {name: f"{name} {len(self._names)}" for name in data} | {"X": array.name}
        self._names |= {names[name]: value for name, value in data.items()}
        node = _renamed(node, lambda name: names.get(name) or f"{name} ")
        return replace(node, name=array.name) if isinstance(node, syntax.Constraint) else node


def _numbers(items: Iterable[int]) -> Numbers:
    return Numbers(Terms.data(np.fromiter(items, np.int64)))


def _renamed(node: Any, rename: Callable[[str], str]) -> Any:
    """Syntax with other names for all that is not a function, and no place in the user's model."""
    if isinstance(node, Place):
        return _NOWHERE
    if isinstance(node, tuple):
        return tuple(_renamed(part, rename) for part in node)
    if isinstance(node, syntax.Name):
        return syntax.Name(_NOWHERE, rename(node.name))
    if isinstance(node, syntax.Loop):
        names = tuple(map(rename, syntax.pattern_names(node.pattern)))
        pattern = names[0] if isinstance(node.pattern, str) else names
        return replace(node, pattern=pattern, source=_renamed(node.source, rename))
    if is_dataclass(node) and not isinstance(node, type):
        parts = {field.name: _renamed(getattr(node, field.name), rename) for field in fields(node)}
        return replace(node, **parts)
    return node
