"""Index sets and domains: the keys of an array, and the numbering of its entries."""

from collections.abc import Sequence
from functools import cached_property
from itertools import pairwise
from typing import Any

import numpy as np

from lsm.compiler.circuit import Terms
from lsm.compiler.columns import Array, filled, lengths, offsets_of, owners
from lsm.compiler.ground.coercion import choose, require_key
from lsm.compiler.ground.keys import Found, Keys, find_in_range, leaves
from lsm.compiler.ground.merging import range_capacity
from lsm.compiler.ground.plain import to_python
from lsm.compiler.ground.progressions import Progressions
from lsm.compiler.ground.sequences import Collection, nth, spread
from lsm.compiler.ground.values import Members, Numbers, Ranges, Rows, Tuples, Value, zeros
from lsm.compiler.ground.vectors import lookup, offset, steps
from lsm.compiler.ground.world import World

_MOST_LISTED = 32  # A longer list of evenly spaced numbers is an amount, which a search can move along.


def json_key(part: object) -> str:
    return str(part).lower() if isinstance(part, bool) else str(part)


class Axis:
    """A set for each parent, which is an entry of the earlier axes, or one `shared` by all of them.

    The sets are ranges from `low`, or else lie end to end in `members`. A rank numbers a member in its set.
    A range that has a `step` may be `dated`.
    """

    def __init__(self, sizes: Array, shared: bool, low: Array | None = None, members: Value | None = None):
        self.sizes, self.shared, self.low, self.members = sizes, shared, low, members
        self.step: Array | None = None
        self.dated = False

    @property
    def is_plain(self) -> bool:
        """Whether the sets are ranges of consecutive integers."""
        return self.low is not None and self.step is None

    @staticmethod
    def of(world: World, sets: Collection, shared: bool) -> "Axis":
        """From a column of data collections."""
        if isinstance(sets, Ranges):
            return Axis(range_capacity(world, sets), shared, low=sets.low.const)
        if isinstance(sets, Progressions):
            axis = Axis(sets.count.const, shared, low=sets.first.const)
            axis.step, axis.dated = sets.step.const, sets.dated
            return axis
        items = spread(world, sets)
        if isinstance(items.values, Rows):
            require_key(world, items.values.table)
        if not sets.pool.is_set:
            items = spread(world, items.as_sets(world))
        members, sizes = items.values, lengths(items.offsets)
        if isinstance(members, Numbers) and not members.terms.real and len(members):
            low = members.terms.const.take(items.offsets[:-1], mode="clip")
            if (members.terms.const == low.repeat(sizes) + steps(items.offsets)).all():
                return Axis(sizes, shared, low=low)
            gaps = np.diff(members.terms.const)
            if shared and len(gaps) > _MOST_LISTED and gaps[0] > 0 and (gaps == gaps[0]).all():
                first, step, count = map(Terms.data, (low, gaps[:1], sizes))
                return Axis.of(world, Progressions(world, first, step, count), shared)
        return Axis(sizes, shared, members=members)

    @cached_property
    def offsets(self) -> Array:
        return offsets_of(self.sizes)

    def width(self, world: World) -> int:
        """How many parts a member has."""
        return 1 if self.members is None else len(leaves(world, self.members))

    def counts(self, parents: int) -> Array:
        return filled(self.sizes[0], parents) if self.shared else self.sizes

    def per_parent(self, world: World, table: Array, parent: Terms) -> Terms:
        if self.shared or not len(table):
            return Terms.constant(int(table[0]) if len(table) else 0, len(parent))
        return lookup(world, table, parent)

    def _progressions(self, world: World, parent: Terms) -> Progressions:
        assert self.low is not None
        assert self.step is not None
        first, step, count = (
            self.per_parent(world, table, parent) for table in (self.low, self.step, self.sizes)
        )
        return Progressions(world, first, step, count, self.dated)

    def entry(self, world: World, parent: Terms, rank: Terms) -> Terms:
        """The number of a member among those of all parents."""
        if self.shared:
            return offset(world, parent, rank, int(self.sizes[0]))
        return offset(world, lookup(world, self.offsets, parent), rank)

    def find(self, world: World, parent: Terms, key: Value) -> Found:
        if self.step is not None:
            return self._progressions(world, parent).find(world, key)
        if self.low is not None:
            low = self.per_parent(world, self.low, parent)
            return find_in_range(world, key, low, self.per_parent(world, self._high, parent))
        assert self.members is not None
        if self.shared:
            return Keys.of(world, self.members).find(world, key)
        position, missing = Keys.of(world, self._owned).find(world, Tuples([Numbers(parent), key]))
        return Found(world.algebra.subtract(position, lookup(world, self.offsets, parent)), missing)

    def member(self, world: World, parent: Terms, rank: Terms) -> Value:
        if self.step is not None:
            return nth(world, self._progressions(world, parent), rank)
        if self.low is not None:
            return Numbers(offset(world, self.per_parent(world, self.low, parent), rank))
        assert self.members is not None
        position = rank if self.shared else self.entry(world, parent, rank)
        if position.is_data or not len(self.members):
            return choose(world, self.members, position)
        if self.shared:
            return Members(position, self.members)
        keys = Keys.of(world, self.members)
        numbers = keys.distinct.searchsorted(keys.first)
        return Members(lookup(world, numbers, position), self.members.take(keys.distinct))

    def spelled_out(self, world: World) -> Value:
        """The members of the shared set, or of all the sets."""
        if self.members is not None:
            return self.members
        return self.member(world, Terms.data(owners(self.offsets)), Terms.data(steps(self.offsets)))

    @cached_property
    def _high(self) -> Array:
        assert self.low is not None
        high: Array = self.low + self.sizes - 1
        return high

    @cached_property
    def _owned(self) -> Value:
        assert self.members is not None
        return Tuples([Numbers(Terms.data(owners(self.offsets))), self.members])


class Layout:
    """Entries are numbered in index order. `sizes[k]` is how many keys the first k axes make."""

    def __init__(self, axes: Sequence[Axis] = ()) -> None:
        self.axes = list(axes)
        self.sizes = [1]
        for axis in axes:
            self.sizes.append(int(axis.sizes[0]) * self.sizes[-1] if axis.shared else int(axis.offsets[-1]))
        self.size = self.sizes[-1]
        independent = all(axis.shared for axis in axes)
        self.shape = tuple(int(axis.sizes[0]) for axis in axes) if independent else None

    def entry(self, world: World, ranks: Sequence[Terms]) -> Terms:
        """The number of the key, or leading part of one, with the given ranks (see `Arrays`)."""
        entry = ranks[0]
        for axis, rank in zip(self.axes, ranks[1:], strict=False):
            entry = axis.entry(world, entry, rank)
        return entry

    def extent(self, world: World, ranks: Sequence[Terms]) -> tuple[Terms, Terms]:
        """The first of the entries whose keys start with the given ranks, and how many they are."""
        start = self.entry(world, ranks)
        count, zero = Terms.constant(1, len(start)), zeros(len(start))
        for axis in self.axes[len(ranks) - 1 :]:
            if axis.shared:
                start, count = axis.entry(world, start, zero), axis.entry(world, count, zero)
            else:
                start, stop = (axis.entry(world, end, zero) for end in (start, offset(world, start, count)))
                count = world.algebra.subtract(stop, start)
        return start, count

    def unravel(self, entries: Array) -> list[tuple[Terms, Terms]]:
        """For each axis, the parents and the ranks of some entries."""
        path = []
        for axis in reversed(self.axes):
            if axis.shared:
                entries, rank = np.divmod(entries, max(axis.sizes[0], 1))
            else:
                parent = axis.offsets.searchsorted(entries, "right") - 1
                entries, rank = parent, entries - axis.offsets[parent]
            path.append((Terms.data(entries), Terms.data(rank)))
        return path[::-1]

    def keys(self, world: World, entries: Array) -> list[Value]:
        """A column for each axis."""
        return [
            axis.member(world, *step) for axis, step in zip(self.axes, self.unravel(entries), strict=True)
        ]

    def label(self, world: World, name: str, entry: int) -> str:
        """An entry as a message names it."""
        parts = [leaf for key in self.keys(world, np.array([entry])) for leaf in leaves(world, key)]
        texts = [repr(to_python(world, part, frozen=True)[0]) for part in parts]
        return f"{name}[{', '.join(texts)}]" if texts else name

    def nest(self, world: World, values: list[Any], depth: int = 0, first: int = 0) -> Any:
        """The JSON form of the values under key number `first` of the first `depth` axes."""
        cuts = [np.array([first, first + 1])]
        for axis in self.axes[depth:]:
            parents = np.arange(cuts[-1][0], cuts[-1][-1] + 1)
            cuts.append(parents * axis.sizes[0] if axis.shared else axis.offsets[parents])
        for axis, bounds in zip(self.axes[depth:][::-1], cuts[::-1], strict=False):
            paths, base = json_paths(world, axis.spelled_out(world)), int(bounds[0])
            inner = axis is not self.axes[-1]
            values = [
                _object(paths if axis.shared else [p[a:b] for p in paths], values[a - base : b - base], inner)
                for a, b in pairwise(bounds.tolist())
            ]
        return values[0]


def json_paths(world: World, members: Value) -> list[list[str]]:
    """For each part of the members, the JSON key of each."""
    columns = [to_python(world, leaf, frozen=True) for leaf in leaves(world, members)]
    return [list(map(json_key if c and isinstance(c[0], bool) else str, c)) for c in columns]


def _object(paths: list[list[str]], values: list[Any], inner: bool) -> dict[str, Any]:
    """`inner` values are objects themselves, and are left out if they are empty."""
    if len(paths) == 1 and not inner:
        return dict(zip(paths[0], values, strict=True))
    root: dict[str, Any] = {}
    for *path, last, value in zip(*paths, values, strict=True):
        if value or not inner:
            level = root
            for key in path:
                level = level.setdefault(key, {})
            level[last] = value
    return root
