"""Frames: the turns of the loops around an expression, as rows, with a column for each loop variable.

An undefined operation does not stop evaluation. It leaves a fault on its frame and some harmless value in its
place. Faults rise through the enclosing expressions, each of which adds its guard, up to the statement.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from lsm.compiler.circuit import Terms
from lsm.compiler.columns import Array, filled, group_offsets, pick, stable_order
from lsm.compiler.ground.plain import show
from lsm.compiler.ground.values import Value
from lsm.compiler.ground.vectors import both, certain, masked, never, possible
from lsm.compiler.ground.world import Undefined, World
from lsm.dsl.syntax import Expression

_ROW_BITS = 32
MANY_ROWS = 32  # With fewer, looking for work to save would cost more than it saves.


@dataclass(frozen=True, eq=False)
class Faults:
    """Row `rows[i]` is undefined when `truth[i]` holds.

    `cause[i]` packs a number in `World.causes` and a row for it to explain. A negative one is no error:
    the row waits for entry `~cause[i]` of the array that is being defined.
    """

    rows: Array
    truth: Terms
    cause: Array

    @staticmethod
    def where(truth: Terms, cause: Array) -> Faults:
        """The faults in a column with a truth and a cause for every row."""
        rows = possible(truth)
        return Faults(rows, truth[rows], cause[rows])

    @staticmethod
    def merge(parts: Sequence[Faults]) -> Faults:
        rows, causes = [part.rows for part in parts], [part.cause for part in parts]
        return Faults(np.concatenate(rows), Terms.concat([p.truth for p in parts]), np.concatenate(causes))

    def __getitem__(self, kept: Array) -> Faults:
        return Faults(self.rows[kept], self.truth[kept], self.cause[kept])

    def at(self, rows: Array) -> Faults:
        return Faults(rows, self.truth, self.cause)

    def given(self, world: World, guard: Terms | None) -> Faults:
        """The same faults, each only when its guard holds."""
        return Faults(self.rows, masked(world, guard, self.truth), self.cause)

    def by_row(self, world: World, size: int) -> tuple[Terms, Array]:
        """For each of `size` rows, whether it is undefined, and the first cause that data alone decides."""
        order = stable_order(self.rows)
        truth = world.algebra.maximum(self.truth[order], group_offsets(self.rows, size))
        sure = self[certain(self.truth).nonzero()[0][::-1]]
        cause, decided = np.zeros(size, np.int64), np.zeros(size, bool)
        cause[sure.rows], decided[sure.rows] = sure.cause, True
        return Terms.where(decided, Terms.constant(1, size), truth), cause

    def refuse_certain(self, world: World) -> None:
        """Raise the first fault that data alone decides."""
        sure = self[certain(self.truth)]
        if len(sure.rows):
            number, row = divmod(int(sure.cause[sure.rows.argmin()]), 1 << _ROW_BITS)
            raise world.causes[number](row)


class Frame:
    """Row i continues row `rows[i]` of the parent, whose columns are gathered when they are first used.

    `present` says which rows the filters on variables let through. `total` is how many rows this frame and
    the other chunks of its loop are known to have.
    """

    def __init__(self, world: World, size: int = 1) -> None:
        self.world, self.size, self.total = world, size, size
        self.parent: Frame | None = None
        self.rows = filled(0, size)
        self.present: Terms | None = None
        self.condition: Callable[[], Terms] | None = None  # see `under`
        self.columns: dict[str, Value] = {}
        self.names = frozenset[str]()
        self.faults: list[Faults] = []
        self._gathered: dict[str, Value | None] = {}

    def child(self, rows: Array) -> Frame:
        frame = Frame(self.world, len(rows))
        frame.parent, frame.rows, frame.names = self, rows, self.names
        return frame

    def define(self, columns: dict[str, Value]) -> None:
        self.columns |= columns
        self.names = self.names.union(columns)

    def column(self, name: str) -> Value | None:
        """A loop variable, or None if there is none of that name."""
        if name in self.columns or name not in self.names or self.parent is None:
            return self.columns.get(name)
        if name not in self._gathered:
            outer = self.parent.column(name)
            self._gathered[name] = None if outer is None else outer.take(self.rows)
        return self._gathered[name]

    def rows_in(self, ancestor: Frame | None, rows: Array | None = None) -> Array:
        """The rows of an enclosing frame that these rows, or all, continue."""
        frame = self
        while frame is not ancestor and frame.parent is not None:
            rows = frame.rows if rows is None else pick(frame.rows, rows)
            frame = frame.parent
        return np.arange(self.size) if rows is None else rows

    def variables(self, rows: Array) -> dict[str, Value]:
        """All the loop variables at some rows, outermost first."""
        outer = {} if self.parent is None else self.parent.variables(self.rows[rows])
        return outer | {name: column.take(rows) for name, column in self.columns.items()}

    @property
    def is_guarded(self) -> bool:
        return self.present is not None or bool(self.condition or (self.parent and self.parent.is_guarded))

    def guard(self, with_present: bool = True) -> Terms | None:
        """Which rows Python would get to, given the filters and conditions around them."""
        # A loop's `present` includes that of the frame which it continues.
        outer = self.parent.guard(self.present is None) if self.parent else None
        guard = None if outer is None else outer[self.rows]
        for truth in (self.present if with_present else None, self.condition() if self.condition else None):
            guard = guard if truth is None else both(self.world, guard, truth)
        return guard

    def under(self, guard: Callable[[], Terms], rows: Array | None = None) -> Frame:
        """A child whose rows count only where a truth about this frame's rows holds."""
        chosen = np.arange(self.size) if rows is None else rows
        child = self.child(chosen)
        child.condition = lambda: guard()[chosen]
        return child

    def release(self) -> None:
        """Drop what was gathered, now that only the loop variables are worth keeping."""
        self._gathered.clear()

    def evaluate(self, node: Expression) -> Value:
        return self.world.evaluate(node, self)

    def attempt(self, node: Expression) -> tuple[Value, Faults | None]:
        """Evaluate an expression, and hand its faults to the caller instead of keeping them."""
        kept, self.faults = self.faults, []
        value, faults = self.evaluate(node), self.take_faults()
        self.faults = kept
        return value, faults

    def take_faults(self) -> Faults | None:
        faults, self.faults = self.faults, []
        return Faults.merge(faults) if faults else None

    def report(self, faults: Faults) -> None:
        """Keep those of the faults that can happen."""
        open_rows = self.world.circuit.bounds(faults.truth)[1] > 0
        if open_rows.any():
            self.faults.append(faults[open_rows])

    def absorb(self, child: Frame, guard: Terms | None = None) -> None:
        """Take over a child's faults, each under the guard of its row."""
        if faults := child.take_faults():
            faults = faults.given(self.world, None if guard is None else guard[faults.rows])
            self.report(faults.at(child.rows[faults.rows]))

    def undefined(self, truth: Terms, explain: str | Callable[[int], str]) -> None:
        """Record the rows where the operation at hand is undefined. `explain` words it for one of them."""
        if never(truth):
            return
        world, place = self.world, self.world.place

        def error(row: int) -> Undefined:
            return Undefined(
                self.with_turn(explain if isinstance(explain, str) else explain(row), row), place
            )

        self.report(Faults.where(truth, (len(world.causes) << _ROW_BITS) + np.arange(self.size)))
        world.causes.append(error)

    def with_turn(self, message: str, row: int) -> str:
        """A message, and the loop variables that data decides at the row which it is about."""
        known = {n: v for n, v in self.variables(np.array([row])).items() if v.is_data and n.isidentifier()}
        turn = ", ".join(f"{name} = {show(self.world, value, 0)}" for name, value in known.items())
        return f"{message} (where {turn})" if turn else message

    def insist(self) -> None:
        """Raise the first fault, on a frame where data decides everything."""
        if faults := self.take_faults():
            faults.refuse_certain(self.world)
            raise self.world.needs_data("whether this is defined")
