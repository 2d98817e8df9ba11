"""Ranges with a step, and ranges of dates."""

from dataclasses import dataclass, replace
from functools import cached_property

from lsm.compiler.circuit import Op, Terms
from lsm.compiler.columns import offsets_of, owners
from lsm.compiler.ground.coercion import day_view
from lsm.compiler.ground.keys import Found, find_in_range
from lsm.compiler.ground.values import Change, Dates, Lists, Numbers, Pool, Value, complement
from lsm.compiler.ground.vectors import either, pairwise, steps, vanishes
from lsm.compiler.ground.world import World


@dataclass(eq=False, repr=False)
class Progressions(Lists):
    """Sets of `count` members, `step` apart. To operations that do not know of them they are `plain` sets."""

    world: World
    first: Terms
    step: Terms
    count: Terms
    dated: bool = False
    noun = "a set"

    @staticmethod
    def between(world: World, first: Terms, last: Terms, step: Terms, dated: bool = False) -> "Progressions":
        algebra = world.algebra
        gap = algebra.subtract(last, first)
        if ((first.node == last.node) & (first.coef == last.coef)).all():  # as in `start..start + 6`
            gap = algebra.subtract(Terms.data(last.const), Terms.data(first.const))
        count = algebra.apply(Op.HINGE, algebra.affine(_divided(world, gap, step), shift=1))
        return Progressions(world, first, step, count, dated)

    def kind(self, terms: Terms) -> Value:
        return Dates(terms) if self.dated else Numbers(terms)

    def item(self, world: World, index: Terms) -> Terms:
        return world.algebra.add(self.first, world.algebra.multiply(self.step, index))

    def extreme(self, world: World, greatest: bool) -> Terms:
        last = self.item(world, world.algebra.affine(self.count, shift=-1))
        return pairwise(world.algebra.maximum if greatest else world.algebra.minimum, self.first, last)

    def find(self, world: World, value: Value) -> Found:
        algebra, missing = world.algebra, vanishes(world, self.count)
        if self.dated:
            days, other = day_view(world, value)
            value, missing = Numbers(days), either(world, missing, other)
        low = self.extreme(world, greatest=False)
        above, beyond = find_in_range(world, value, low, self.extreme(world, greatest=True))
        gap, missing = algebra.add(above, algebra.subtract(low, self.first)), either(world, missing, beyond)
        if not _is_one(self.step):
            on_step = vanishes(world, algebra.apply(Op.MODULO, gap, self.step))
            missing = either(world, missing, complement(on_step))
        return Found(_divided(world, gap, self.step), missing)

    @cached_property
    def plain(self) -> Lists:
        counts = self.world.circuit.bounds(self.count)[1]
        self.world.spend(counts)
        offsets = offsets_of(counts)
        items = self.kind(self.take(owners(offsets)).item(self.world, Terms.data(steps(offsets))))
        return Lists(Terms.data(offsets[:-1]), self.count, Pool(items, is_set=True))

    @cached_property
    def start(self) -> Terms:  # type: ignore[override]
        return self.plain.start

    @cached_property
    def pool(self) -> Pool:  # type: ignore[override]
        return self.plain.pool

    def __len__(self) -> int:
        return len(self.first)

    @property
    def is_fixed(self) -> bool:
        return self.count.is_data

    @property
    def is_data(self) -> bool:
        return self.first.is_data and self.step.is_data and self.count.is_data

    def map(self, change: Change, length: int) -> Lists:  # type: ignore[override]
        first, step, count = map(change, (self.first, self.step, self.count))
        changed = replace(self, first=first, step=step, count=count)
        # Data outlives its world, so only `change` knows the circuit of any variables that it brings in.
        return self.plain.map(change, length) if self.is_data and not changed.is_data else changed


def _is_one(step: Terms) -> bool:
    return step.is_data and bool((step.const == 1).all())


def _divided(world: World, gap: Terms, step: Terms) -> Terms:
    return gap if _is_one(step) else world.algebra.apply(Op.FLOOR_DIVIDE, gap, step)
