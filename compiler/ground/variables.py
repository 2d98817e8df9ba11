"""Decision variables: their place in the circuit, and the way between their numbers and the user's values."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from itertools import count
from typing import Any

import numpy as np

from lsm.compiler.circuit import Terms
from lsm.compiler.columns import Array, lengths, offsets_of, owners
from lsm.compiler.ground.arrays import Stored
from lsm.compiler.ground.coercion import is_mixed, numeric_view, require_key, sample
from lsm.compiler.ground.inputs import Ragged
from lsm.compiler.ground.keys import Found, leaves, spellings
from lsm.compiler.ground.layout import Axis
from lsm.compiler.ground.nested import key_parts, read_entries
from lsm.compiler.ground.plain import Entries, Unfit, from_python, show, to_python
from lsm.compiler.ground.scope import Scope
from lsm.compiler.ground.sequences import spread
from lsm.compiler.ground.typed import ranks_in, read_collections, read_scalars
from lsm.compiler.ground.values import Condition, Graphs, Lists, Numbers, Pool, Rows, Scalars, Tuples, Value
from lsm.compiler.ground.vectors import offset, select_terms
from lsm.compiler.ground.world import World
from lsm.dsl import syntax
from lsm.dsl.errors import DataError

_BOOLEANS = Axis(np.array([2]), shared=True, low=np.array([0]))


@dataclass(frozen=True, eq=False)
class Permutations:
    """The permutations of one array: their variables lie end to end, cut by `offsets`."""

    domain: Axis
    variables: Terms
    offsets: Array

    def find(self, world: World, starts: Terms, member: Value) -> Found:
        """Where a member stands in the permutations that begin at `starts`."""
        circuit, parents = world.circuit, self.offsets.searchsorted(starts.const)
        rank, missing = self.domain.find(world, Terms.data(parents), member)
        if self not in world.memo:
            firsts = circuit.first[self.variables.node[self.offsets[:-1]]]
            world.memo[self] = Terms.concat([circuit.positions(first) for first in firsts.tolist()])
        return Found(select_terms(world, world.memo[self], offset(world, starts, rank)), missing)


class VariableArray:
    """One declared name, which holds the circuit's variables `first .. first + count - 1` in index order.

    `kind` is "bool", "member", "permutation" or "list". `shape` is that of independent index sets.
    """

    def __init__(self, world: World, node: syntax.Var) -> None:
        scope = Scope(world, node.indices)
        world.spend(scope.layout.size)
        self.node, self.name, self.kind = node, node.name, node.type.kind
        self.layout, self.shape = scope.layout, scope.layout.shape
        self.domain = _BOOLEANS if node.type.of is None else scope.axis(node.type.of, "a domain")
        _check_domain(world, self.domain)
        self._sizes = self.domain.counts(self.layout.size)
        if self.kind == "permutation":
            world.spend(self._sizes)
        self.first = len(world.circuit.sizes)
        self.count = int(self._sizes.sum()) if self.kind == "permutation" else self.layout.size
        self._world = world

    @property
    def over_edges(self) -> bool:
        """Whether the one index set is of a graph's edges."""
        members = self.layout.axes[0].members if len(self.layout.axes) == 1 else None
        return isinstance(members, Tuples) and members.unordered

    def empty_domain(self) -> str | None:
        if self.kind != "member" or self._sizes.all():
            return None
        label = self.layout.label(self._world, self.name, int(self._sizes.argmin()))
        return f"{label} has an empty domain"

    def declare(self, world: World) -> Stored:
        """The array, over new variables in the world's circuit."""
        if self.kind == "permutation":
            variables = Terms.concat([world.circuit.permutation(size) for size in self._sizes.tolist()])
        else:
            variables = world.circuit.variables(np.maximum(self._sizes, 1))
        return self._over(world, variables)

    def assigned(self, world: World, assignment: Array) -> Stored:
        """The array, as the data that an assignment makes it."""
        return self._over(world, Terms.data(assignment[self.first : self.first + self.count]))

    def _over(self, world: World, numbers: Terms) -> Stored:
        entries: Value
        if self.kind == "bool":
            entries = Condition.of(numbers)
        elif self.kind == "member":
            entries = self.domain.member(world, Terms.data(np.arange(self.count)), numbers)
        else:
            offsets = offsets_of(self._sizes)
            known = (
                None
                if numbers.is_data or not self._sizes.all()
                else Permutations(self.domain, numbers, offsets)
            )
            members = self.domain.member(world, Terms.data(owners(offsets)), numbers)
            entries = Lists.cut(Pool(members, permutations=known), offsets)
        return Stored(self.name, self.layout, entries, numbers.is_data)

    def values(self, assignment: Array, frozen: bool = False) -> list[Any]:
        """The entries in index order; with `frozen`, members that are tuples stay so."""
        world = self._world.fork()
        values = to_python(world, self.assigned(world, assignment).entries, frozen=frozen)
        return list(map(list, values)) if frozen and self.kind in ("permutation", "list") else values

    def keys(self) -> list[Any]:
        """The key of each entry: a member, or a tuple with a member of each index set."""
        columns = self.layout.keys(self._world, np.arange(self.layout.size))
        return to_python(self._world, columns[0] if len(columns) == 1 else Tuples(columns), frozen=True)

    @cached_property
    def entry_numbers(self) -> dict[tuple[Any, ...], int]:
        """By the parts of a key, in every order that its edges allow."""
        key = Tuples(self.layout.keys(self._world, np.arange(self.layout.size)))
        numbers: dict[tuple[Any, ...], int] = {}
        for parts in spellings(self._world, key)[::-1]:
            numbers.update(zip(to_python(self._world, Tuples(parts), frozen=True), count()))
        return numbers

    def decode(self, assignment: Array) -> Any:
        return self.layout.nest(self._world, self.values(assignment))

    def encode(self, given: object) -> Array:
        """The variables' numbers, from values in JSON's form or Python's."""
        world = self._world.fork()
        entries = read_entries(world, self.name, self.layout, given)
        try:
            if self.kind == "permutation":
                return self._encode_sequences(world, entries)[1]
            if self.kind == "bool" and not isinstance(entries, Ragged):
                return numeric_view(world, read_scalars(world, "bool", entries))[0].const
            parents = Terms.data(np.arange(self.count))
            return ranks_in(
                world, self.domain, parents, from_python(world, entries, True), "its domain"
            ).const
        except Unfit as unfit:
            raise self._refusal(world, unfit) from None

    def _refusal(self, world: World, unfit: Unfit) -> DataError:
        label = self.layout.label(world, self.name, unfit.position)
        return DataError(f"{label}{unfit.path} {unfit.problem}")

    def _encode_sequences(self, world: World, entries: Entries) -> tuple[Array, Array]:
        """The offsets of lists or permutations, and their items by rank."""
        items = spread(world, read_collections(world, entries, is_set=False, frozen=True))
        is_whole = self.kind == "permutation"
        if is_whole and (wrong := (counts := lengths(items.offsets)) != self._sizes).any():
            at = wrong.argmax()
            raise Unfit(at, f"must be a permutation of {self._sizes[at]} members, but has {counts[at]}")
        try:
            ranks = ranks_in(world, self.domain, Terms.data(items.owner), items.values, "its set").const
            slots = offsets_of(self._sizes)[items.owner] + ranks
            if (repeated := np.bincount(slots)[slots] > 1).any():
                at = repeated.nonzero()[0][-1]
                what = "a permutation" if is_whole else "a list of distinct members"
                raise Unfit(at, f"repeats {show(world, items.values, at)}, so this is not {what}")
        except Unfit as unfit:
            raise unfit.within(items.offsets) from None
        return items.offsets, ranks


def _check_domain(world: World, domain: Axis) -> None:
    """Refuse members that a result's JSON could not hold, or could not give back."""
    for leaf in [] if domain.members is None else leaves(world, domain.members):
        if isinstance(leaf, Rows):
            require_key(world, leaf.table)
        part = sample(leaf)
        if is_mixed(part) and not all(
            isinstance(item, int | str) for item in key_parts(tuple(to_python(world, leaf, frozen=True)))
        ):
            raise world.error("a domain holds integers or strings, but this one has a set or a float too")
        if isinstance(part, Numbers) and part.terms.real:
            raise world.error("a domain holds integers or strings, not floats; scale the quantity instead")
        if not isinstance(part, Scalars | Condition) or isinstance(part, Graphs):
            raise world.error(f"a domain holds integers or strings, but a member of this one is {part.noun}")


class ArrayView(Mapping[Any, Any]):
    """An array's values by key: `x[3]`, `x[0, 1]`, or an edge in either order."""

    def __init__(self, array: VariableArray, assignment: Array) -> None:
        self._array, self._assignment = array, assignment

    @cached_property
    def _values(self) -> list[Any]:
        return self._array.values(self._assignment, frozen=True)

    def __getitem__(self, key: Any) -> Any:
        entry = self._array.entry_numbers.get(tuple(key_parts(key)))
        if entry is None:
            raise KeyError(key)
        return self._values[entry]

    def __iter__(self) -> Iterator[Any]:
        return iter(self._array.keys())

    def __len__(self) -> int:
        return self._array.layout.size

    def __repr__(self) -> str:
        return repr(dict(zip(self, self._values, strict=True)))
