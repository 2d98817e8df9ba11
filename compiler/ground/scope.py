"""The index sets of a declaration, and frames in which their names are bound."""

from collections.abc import Sequence

import numpy as np

from lsm.compiler.circuit import Terms
from lsm.compiler.columns import Array
from lsm.compiler.ground.coercion import is_mixed
from lsm.compiler.ground.frames import Frame
from lsm.compiler.ground.keys import leaves
from lsm.compiler.ground.layout import Axis, Layout, json_key
from lsm.compiler.ground.patterns import bind
from lsm.compiler.ground.plain import to_python
from lsm.compiler.ground.sequences import as_collection
from lsm.compiler.ground.world import World
from lsm.dsl import syntax
from lsm.dsl.errors import DataError
from lsm.dsl.syntax import Expression, Loop


class Scope:
    def __init__(self, world: World, loops: Sequence[Loop]) -> None:
        self.world, self.layout = world, Layout()
        self.loops: list[Loop] = []
        self.names: set[str] = set()
        place = world.place
        for loop in loops:
            axis = self.axis(_filtered(loop), "an index set")
            _refuse_collisions(world, axis, loop.source)
            size = axis.sizes.sum(dtype=np.float64) * (self.layout.size if axis.shared else 1)
            if size >= 2**62:  # Even an array that is never stored numbers its entries in 64 bits.
                world.spend(int(size))
            self.layout = Layout([*self.layout.axes, axis])
            self.loops.append(loop)
            self.names.update(syntax.pattern_names(loop.pattern))
        world.place = place

    def frame(self, entries: Array) -> Frame:
        """A row for each of some entries."""
        frame = Frame(self.world, len(entries))
        if self.names and len(entries):
            for loop, key in zip(self.loops, self.layout.keys(self.world, entries), strict=True):
                frame.define(bind(frame, loop.pattern, key))
        return frame

    def frame_at(self, world: World, ranks: Sequence[Terms]) -> Frame:
        """A row for each of some entries, by their ranks (see `Arrays`), which variables may decide."""
        frame, parent = Frame(world, len(ranks[0])), ranks[0]
        for loop, axis, rank in zip(self.loops, self.layout.axes, ranks[1:], strict=True):
            frame.define(bind(frame, loop.pattern, axis.member(world, parent, rank)))
            if self.layout.shape is None:
                parent = axis.entry(world, parent, rank)
        return frame

    def everything(self) -> Frame:
        self.world.spend(0, self.layout.size)
        return self.frame(np.arange(self.layout.size))

    def axis(self, node: Expression, role: str) -> Axis:
        """The set that an expression gives for each entry."""
        world, shared = self.world, self.names.isdisjoint(node.free_names)
        frame = Frame(world) if shared else self.everything()
        value = frame.evaluate(node)
        world.place = node.place
        sets = as_collection(frame, value)
        if not sets.is_data:
            raise world.needs_data(role)
        frame.insist()
        return Axis.of(world, sets, shared)


def _filtered(loop: Loop) -> Expression:
    """The members of an index set that pass its filter."""
    if loop.filter is None:
        return loop.source
    place = loop.source.place
    member = syntax.Name(place, loop.pattern if isinstance(loop.pattern, str) else "#member")
    unpacking = [Loop(loop.pattern, syntax.Display(place, "list", (member,)))] * isinstance(
        loop.pattern, tuple
    )
    return syntax.Comprehension(
        place, "set", member, (Loop(member.name, loop.source), *unpacking, loop.filter)
    )


def _refuse_collisions(world: World, axis: Axis, source: Expression) -> None:
    for part in [] if axis.members is None else leaves(world, axis.members):
        seen: dict[str, object] = {}
        for key in to_python(world, part, frozen=True) if is_mixed(part) else ():
            if (other := seen.setdefault(json_key(key), key)) != key:
                name = f" of {source.name}" if isinstance(source, syntax.Name) else ""
                raise DataError(f"the keys {other!r} and {key!r}{name} would collide in JSON", source.place)
