"""Calls of users' functions. On data they are made at once; on variables they are tables or CALL nodes.

An exception cannot be masked afterwards as a fault is, so here the guards come down to the call.
"""

import math
import reprlib
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from lsm.compiler.circuit import Terms
from lsm.compiler.foreign import Function, Routine, is_forgiving
from lsm.compiler.foreign.forms import Form, reader
from lsm.compiler.foreign.routine import FAILED, Callee
from lsm.compiler.ground.call_tables import call_nodes, tabulate
from lsm.compiler.ground.frames import Faults, Frame
from lsm.compiler.ground.merging import scatter
from lsm.compiler.ground.packing import Packed, pack, pack_constant
from lsm.compiler.ground.plain import Unfit, from_python
from lsm.compiler.ground.values import Condition, Nothing, Numbers, Scalars, Value, complement, zeros
from lsm.compiler.ground.vectors import both, either, exceeds, masked, never, possible
from lsm.compiler.ground.world import World
from lsm.dsl import syntax

_PROBES = 8


def call_function(node: syntax.Call, frame: Frame) -> Value:
    world, function = frame.world, frame.world.functions[node.name]
    inner = frame.child(np.arange(frame.size))
    arguments = [_packed(inner, argument) for argument in node.arguments]
    forms, packed = [form for form, _ in arguments], Packed.beside([p for _, p in arguments], frame.size)
    guard = frame.guard()
    if inner.faults:  # an undefined argument has some value that the model never asked about
        guard = both(world, guard, complement(Faults.merge(inner.faults).by_row(world, frame.size)[0]))
    frame.absorb(inner)
    guard = Terms.constant(1, frame.size) if guard is None else guard
    if packed.terms.is_data or never(guard):
        try:
            return _on_data(frame, function, forms, packed, guard)
        except Exception:
            if guard.is_data:  # otherwise variables decide whether the call is made
                raise
    callee = world.functions.callee(function, forms, packed.terms.real)
    callee.kind = callee.kind or _probed(world, callee, packed, guard)
    value, undefined = _on_variables(world, callee, packed, guard)
    frame.undefined(undefined, f"{node.name} gives NaN or infinity")
    return Condition.of(value) if callee.kind is bool else Numbers(value)


def _packed(frame: Frame, node: syntax.Expression) -> tuple[Form, Packed]:
    value = frame.evaluate(node)
    is_bulk = not isinstance(value, Scalars | Condition) and value.is_data
    is_constant = node.free_names.isdisjoint(frame.names | frame.world.varying)
    return pack_constant(frame, value) if is_bulk and is_constant else pack(frame, value)


def _on_data(frame: Frame, function: Function, forms: Sequence[Form], packed: Packed, guard: Terms) -> Value:
    world, read, rows = frame.world, reader(forms), possible(guard)
    numbers, offsets, results = packed.terms.const.tolist(), packed.offsets.tolist(), []
    for row in rows.tolist():
        try:
            results.append(function(read(numbers[offsets[row] : offsets[row + 1]])))
        except Exception:
            if not is_forgiving():
                raise
            results.append(math.nan)
    is_finite = np.array([not isinstance(r, float) or math.isfinite(r) for r in results], bool)
    results = [result for result, is_kept in zip(results, is_finite, strict=True) if is_kept]
    try:
        values = from_python(world, results)
    except Unfit as unfit:
        raise world.error(f"the result of {function.name}{unfit.path} {unfit.problem}") from None
    undefined = np.zeros(frame.size, bool)
    undefined[rows[~is_finite]] = True
    frame.undefined(Terms.data(undefined), f"{function.name} gives NaN or infinity")
    if len(results) == frame.size:
        return values
    others = np.setdiff1d(np.arange(frame.size), rows[is_finite])
    return scatter(world, [(rows[is_finite], values), (others, Nothing(zeros(len(others))))])


def _on_variables(world: World, callee: Callee, packed: Packed, guard: Terms) -> tuple[Terms, Terms]:
    """The results, and the truth of there being none."""
    if table := tabulate(world, callee, packed, guard):
        if table.failure is None:
            return table.values, table.undefined
        # Only a search that gets to such arguments is to hear of the exception.
        alarm = Routine(replace(callee, native=None, kind=bool), 1, table.failure)
        rings = _called(world, alarm, packed, masked(world, guard, table.failed))[1]
        return table.values, either(world, table.undefined, rings)
    return _called(world, world.functions.routine(callee), packed, guard)


def _called(world: World, routine: Routine, packed: Packed, guard: Terms) -> tuple[Terms, Terms]:
    routine = world.circuit.routines[world.circuit.routine(routine)]
    results = call_nodes(world, routine, packed, guard)
    if routine.failure and (~results.symbolic & (results.const == FAILED * routine.limit)).any():
        raise routine.failure  # data alone decides that this call is made
    undefined = exceeds(world, results, Terms.constant(routine.limit, len(results)))
    if routine.callee.kind is bool:
        return world.algebra.equal(results, Terms.constant(1, len(results))), undefined
    return masked(world, complement(undefined), results), undefined


def _probed(world: World, callee: Callee, packed: Packed, guard: Terms) -> type:
    """bool, if that is what the function gives at some assignment. An integer may be a float elsewhere."""
    circuit, rng = world.circuit, np.random.default_rng(0)
    for _ in range(_PROBES):
        assignment = rng.integers(np.maximum(circuit.sizes, 1))
        for permutation in circuit.permutations.values():
            assignment[permutation.first :][: permutation.size] = rng.permutation(permutation.size)
        circuit.complete(assignment)
        values = circuit.evaluate(assignment, np.concatenate([packed.terms.node, guard.node]))
        for row in values.of(guard).nonzero()[0][:1]:
            try:
                arguments = callee.read(values.of(packed.terms[slice(*packed.offsets[row:][:2])]).tolist())
                result = callee.function(arguments)
            except Exception:
                continue
            if not isinstance(result, int | float):
                call = f"{callee.function.spelt(arguments)} gave {reprlib.repr(result)}"
                raise world.error(f"{call}, but on variables it must give a number or a Boolean")
            return bool if isinstance(result, bool) else float
    return float
