"""Named expressions: stored, or inlined if they are large, and made in waves if they use themselves."""

from copy import copy

import numpy as np

from lsm.compiler.circuit import Overflow, Terms
from lsm.compiler.columns import (
    CHUNK,
    Array,
    distinct,
    group_offsets,
    groups,
    offsets_of,
    owners,
    spans,
    stable_order,
)
from lsm.compiler.ground.arrays import Indexed, Stored
from lsm.compiler.ground.coercion import choose
from lsm.compiler.ground.frames import Faults, Frame
from lsm.compiler.ground.merging import concat, scatter
from lsm.compiler.ground.scope import Scope
from lsm.compiler.ground.unrolling import WIDTHS, Unsuited, stand_ins, unroll
from lsm.compiler.ground.values import Condition, Nothing, Numbers, Tuples, Value, zeros
from lsm.compiler.ground.vectors import certain, clipped, never, offset, reach, steps, vanishes
from lsm.compiler.ground.world import World
from lsm.dsl import syntax
from lsm.dsl.errors import ModelError

MOST_STORED = 1 << 22
# The rest of an array is unrolled if it begins with so many waves, of at most so many entries on average.
_TRIAL_WAVES, _THIN = 64, 12


def define(world: World, node: syntax.Let, recursive: bool) -> Indexed:
    scope = Scope(world, node.indices)
    layout, is_data = scope.layout, node.name not in world.varying
    if layout.shape is not None and layout.size > MOST_STORED and not recursive:
        return _Inlined(node, scope, is_data)
    world.spend(layout.size)
    if recursive:
        world.names[node.name] = growing = _Growing(node, scope, is_data)
        return growing.complete()
    values, faults = [], []
    for start in range(0, layout.size, CHUNK):
        frame = scope.frame(np.arange(start, min(start + CHUNK, layout.size)))
        frame.total = layout.size
        values.append(frame.evaluate(node.value))
        faults += [part.at(part.rows + start) for part in frame.faults]
    undefined = Faults.merge(faults).by_row(world, layout.size) if faults else None
    return Stored(node.name, layout, concat(world, values), is_data, undefined)


class _Inlined(Indexed):
    """Its body is evaluated wherever an entry is used."""

    def __init__(self, node: syntax.Let, scope: Scope, is_data: bool) -> None:
        super().__init__(node.name, scope.layout, is_data)
        self._node, self._scope = node, scope

    def fetch(self, frame: Frame, ranks: list[Terms]) -> Value:
        inner = self._scope.frame_at(frame.world, ranks)
        value = inner.evaluate(self._node.value)
        frame.faults += inner.faults
        return value


class _Growing(Indexed):
    """An array that uses its own entries, while it is being defined.

    Asking for an entry that is not known yet is a fault that names it, so guards apply to it as to any other.
    One evaluation of all entries thus finds what each waits for, and then each wave wakes the next.
    """

    def __init__(self, node: syntax.Let, scope: Scope, is_data: bool) -> None:
        super().__init__(node.name, scope.layout, is_data)
        self._node, self._scope, size = node, scope, scope.layout.size
        self._waves: list[tuple[Array, Value]] = []
        self._wave, self._slot = np.full(size, -1), np.zeros(size, np.int64)
        self._undefined, self._cause = Terms.assemble(size, []), np.zeros(size, np.int64)

    def complete(self) -> Stored:
        world, size = self._scope.world, self.layout.size
        while len(pending := (self._wave < 0).nonzero()[0]):
            waiting, awaited = self._evaluate(pending)[2:]
            remaining = np.bincount(waiting, minlength=size)
            if not len(ready := pending[remaining[pending] == 0]):
                self._refuse_cycle(waiting, awaited)
            waiting, offsets = waiting[stable_order(awaited)], group_offsets(awaited, size)
            while len(ready := self._settle(ready)):
                if len(self._waves) == _TRIAL_WAVES and self._unrolls():
                    break
                woken = waiting[spans(offsets[ready], offsets[ready + 1] - offsets[ready])]
                np.subtract.at(remaining, woken, 1)
                ready = distinct(woken[remaining[woken] == 0])
        undefined = None if never(self._undefined) else (self._undefined, self._cause)
        entries = scatter(world, self._waves) if size else Nothing(zeros(0))
        return Stored(self.name, self.layout, entries, self.is_data, undefined)

    def _evaluate(self, entries: Array) -> tuple[Value, Faults | None, Array, Array]:
        """The entries' values and faults, and the pairs of an entry and one that it waits for."""
        frame = self._scope.frame(entries)
        frame.names |= {self.name}  # What mentions this array changes from wave to wave.
        value, faults = frame.evaluate(self._node.value), frame.take_faults()
        if faults is None:
            return value, None, entries[:0], entries[:0]
        waits = faults.cause < 0
        return value, faults, entries[faults.rows[waits]], ~faults.cause[waits]

    def _settle(self, entries: Array) -> Array:
        """Define those of the entries that turn out to wait for no other, and return them."""
        value, faults, waiting, _ = self._evaluate(entries)
        if len(waiting):
            return self._settle(np.setdiff1d(entries, waiting))
        if faults:
            truth, self._cause[entries] = faults.by_row(self._scope.world, len(entries))
            whole = self._undefined
            whole.node[entries], whole.coef[entries], whole.const[entries] = (
                truth.node,
                truth.coef,
                truth.const,
            )
        _build_now(value)
        self._add_wave(entries, value)
        return entries

    def _add_wave(self, entries: Array, value: Value) -> None:
        self._wave[entries], self._slot[entries] = len(self._waves), np.arange(len(entries))
        self._waves.append((entries, value))

    def _unrolls(self) -> bool:
        """Try to define all other entries at once. Any fault is left for the waves to report."""
        entries, last, world = (self._wave < 0).nonzero()[0], self._waves[-1][1], self._scope.world
        known = self.layout.size - len(entries)
        if known > min(_THIN * _TRIAL_WAVES, len(entries)) or not isinstance(last, Numbers):
            return False
        is_data = self.is_data or not (len(world.circuit.sizes) or world.lists)  # as in a check or an output
        if last.is_data and not is_data:  # such entries may be needed as data
            return False
        if world.functions.is_called_in(self._node.value):  # it would be called on the stand-ins
            return False
        scope = self._scope = copy(self._scope)
        for width in WIDTHS[last.terms.real]:
            scope.world = world.fork() if is_data else copy(world)  # so that a failure spends no terms
            if is_data:
                scope.world.circuit.variables(np.array([2]))
            try:
                terms = self._unrolled(entries, width, is_data)
            except (Unsuited, ModelError, Overflow) as failure:
                self._wave[entries] = -1
                if isinstance(failure, Overflow):
                    continue
                break
            finally:
                scope.world = world
                del self._waves[_TRIAL_WAVES:]
            self._add_wave(entries, Numbers(terms))
            return True
        return False

    def _unrolled(self, entries: Array, width: float, is_data: bool) -> Terms:
        algebra = self._scope.world.algebra
        stand_in = stand_ins(algebra, len(entries), width)
        self._add_wave(entries, Numbers(stand_in))
        draft, faults, _, _ = self._evaluate(entries)
        if not isinstance(draft, Numbers) or draft.terms.real != stand_in.real:
            raise Unsuited
        terms = unroll(algebra, stand_in, draft.terms, faults.truth if faults else zeros(0))
        if not is_data:
            return terms
        low, high = algebra.circuit.bounds(terms)
        if (low != high).any():
            raise Unsuited
        return Terms.data(low)

    def _refuse_cycle(self, waiting: Array, awaited: Array) -> None:
        world = self._scope.world
        needs = dict(zip(waiting[::-1].tolist(), awaited[::-1].tolist(), strict=True))
        path, entry = dict[int, None](), int(waiting[0])
        while entry not in path:
            path[entry], entry = None, needs[entry]
        cycle = list(path)[list(path).index(entry) :]
        labels = [self.layout.label(world, self.name, step) for step in cycle[:4]]
        world.place = self._node.place
        chain = " needs ".join([*labels, *(["..."] if len(cycle) > 4 else []), labels[0]])
        raise world.error(f"'{self.name}' is defined in a cycle: {chain}")

    def fetch(self, frame: Frame, ranks: list[Terms]) -> Value:
        world = frame.world
        entry = self.layout.entry(world, ranks)
        if entry.is_data:
            return self._known(frame, clipped(entry.const, self.layout.size))
        first, stride, count, within = reach(world, entry, self.layout.size)
        world.spend(count)
        offsets = offsets_of(count)
        inner = frame.child(owners(offsets))
        reached = first[inner.rows] + stride[inner.rows] * steps(offsets)
        values = self._known(inner, reached)
        frame.absorb(inner, vanishes(world, world.algebra.affine(entry[inner.rows], shift=-reached)))
        return choose(world, values, offset(world, Terms.data(offsets[:-1]), within))

    def _known(self, frame: Frame, entries: Array) -> Value:
        wave = self._wave[entries]
        waits = wave < 0
        for faults in frame.faults:  # A row whose index was out of range asks for no entry.
            waits[faults.rows[certain(faults.truth) & (faults.cause >= 0)]] = False
        if waits.any():
            frame.report(Faults.where(Terms.data(waits), ~entries))
        if not never(undefined := self._undefined[entries]):
            frame.report(Faults.where(undefined, self._cause[entries]))
        parts = [
            (
                rows,
                self._waves[number - 1][1].take(self._slot[entries[rows]])
                if number
                else Nothing(zeros(len(rows))),
            )
            for number, rows in groups(wave + 1)
        ]
        return parts[0][1] if len(parts) == 1 else scatter(frame.world, parts)


def _build_now(value: Value) -> None:
    """Leave nothing lazy, or the last wave would recurse through all the others."""
    if isinstance(value, Condition):
        value.truth(), value.h(True), value.h(False)
    elif isinstance(value, Tuples):
        for part in value.parts:
            _build_now(part)
