"""Declared names as arrays, a scalar being one with no index sets."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from lsm.compiler.circuit import Terms
from lsm.compiler.columns import Array, offsets_of, owners, spans
from lsm.compiler.ground.coercion import (
    choose,
)
from lsm.compiler.ground.frames import Faults, Frame
from lsm.compiler.ground.layout import Axis, Layout
from lsm.compiler.ground.merging import concat
from lsm.compiler.ground.plain import Read, to_python
from lsm.compiler.ground.values import (
    Arrays,
    Lists,
    Nothing,
    Pool,
    Value,
    zeros,
)
from lsm.compiler.ground.vectors import select_terms
from lsm.compiler.ground.world import World


class Indexed:
    """An array whose entries a subclass supplies."""

    def __init__(self, name: str, layout: Layout, is_data: bool) -> None:
        self.name, self.layout, self.is_data = name, layout, is_data

    def fetch(self, frame: Frame, ranks: list[Terms]) -> Value:
        """One entry for each row of the frame, which is told of those that are undefined."""
        raise NotImplementedError

    def select(self, frame: Frame, ranks: list[Terms]) -> Value:
        """Entries, or the parts of the array under leading indices."""
        return self.fetch(frame, ranks) if len(ranks) > len(self.layout.axes) else Arrays(self, ranks)

    def fetch_entries(self, frame: Frame, entries: Array) -> Value:
        return self.fetch(frame, [zeros(len(entries)), *(rank for _, rank in self.layout.unravel(entries))])

    def values(self, frame: Frame, ranks: list[Terms]) -> Lists:
        """The entries under some leading indices, in index order."""
        world = frame.world
        world.spend(0, self.layout.size // max(self.layout.sizes[len(ranks) - 1], 1))
        start, count = self.layout.extent(world, ranks)
        if not (start.is_data and count.is_data):
            raise world.needs_data(f"the part of '{self.name}' to loop over")
        world.spend(count.const)
        offsets = offsets_of(count.const)
        inner = frame.child(owners(offsets))
        entries = spans(start.const, count.const)
        items = self.fetch_entries(inner, entries) if inner.size else Nothing(zeros(0))
        frame.absorb(inner)
        return Lists.cut(Pool(items), offsets)

    def as_lists(self, world: World, ranks: list[Terms]) -> Lists:
        """`values`, where nothing can guard them."""
        frame = Frame(world, len(ranks[0]))
        lists = self.values(frame, ranks)
        frame.insist()
        return lists

    def to_json(self, world: World, ranks: Sequence[int], read: Read) -> Any:
        path = [Terms.constant(int(rank), 1) for rank in ranks]
        values = to_python(world, self.as_lists(world, path), read)[0]
        return self.layout.nest(world, values, len(ranks) - 1, int(self.layout.entry(world, path).const[0]))

    def stack(self, world: World, columns: list[Arrays]) -> Arrays:
        """Joins columns of arrays. Different arrays become the parts of one that has an index more."""
        arrays = list(dict.fromkeys(column.array for column in columns))
        if len({(len(column.ranks), len(column.array.layout.axes)) for column in columns}) > 1:
            raise world.error("these arrays have different numbers of indices, so they cannot be mixed")
        ranks = [Terms.concat(rank) for rank in zip(*(column.ranks for column in columns), strict=True)]
        if len(arrays) == 1:
            return Arrays(self, ranks)
        axes = [Axis(np.array([len(arrays)]), shared=True, low=np.array([0]))]
        for depth in range(len(self.layout.axes)):
            leading = [Layout(array.layout.axes[: depth + 1]) for array in arrays]
            world.spend(sum(layout.size for layout in leading))
            sizes = np.concatenate([layout.axes[-1].counts(layout.sizes[-2]) for layout in leading])
            members = concat(world, [layout.keys(world, np.arange(layout.size))[-1] for layout in leading])
            axes.append(Axis(sizes, shared=False, members=members))
        wholes = [array.as_lists(world, [zeros(1)]).pool.items for array in arrays]
        stacked = Stored(self.name, Layout(axes), concat(world, wholes), all(a.is_data for a in arrays))
        which = Terms.concat([Terms.constant(arrays.index(column.array), len(column)) for column in columns])
        return Arrays(stacked, [ranks[0], which, *ranks[1:]])


class Stored(Indexed):
    """`undefined` is, for each entry, whether it is and why (see `Faults.by_row`); None if none can be."""

    def __init__(
        self,
        name: str,
        layout: Layout,
        entries: Value,
        is_data: bool = True,
        undefined: tuple[Terms, Array] | None = None,
    ) -> None:
        super().__init__(name, layout, is_data)
        self.entries, self.undefined = entries, undefined
        self._pool = Pool(entries)

    def fetch(self, frame: Frame, ranks: list[Terms]) -> Value:
        world = frame.world
        entry = self.layout.entry(world, ranks)
        if self.undefined is not None:
            truth, cause = self.undefined
            frame.report(
                Faults.where(select_terms(world, truth, entry), cause.take(entry.const, mode="clip"))
            )
        return self.entries if frame.size == len(self.entries) == 1 else choose(world, self.entries, entry)

    def values(self, frame: Frame, ranks: list[Terms]) -> Lists:
        if self.undefined is not None:
            return super().values(frame, ranks)
        return Lists(*self.layout.extent(frame.world, ranks), self._pool)
