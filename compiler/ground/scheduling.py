"""The constraints on tasks that take time."""

from lsm.compiler.circuit import Op, Terms
from lsm.compiler.ground.coercion import as_amounts, as_numbers, unmixed
from lsm.compiler.ground.frames import Frame
from lsm.compiler.ground.logic import violation
from lsm.compiler.ground.loops import bind
from lsm.compiler.ground.registry import built_in
from lsm.compiler.ground.sequences import as_collection, spread
from lsm.compiler.ground.values import Arrays, Lists, Nothing, Rows, Tuples, Value, zeros
from lsm.compiler.ground.vectors import masked


@built_in("NoOverlap(tasks)")
def _no_overlap(frame: Frame, tasks: Value) -> Value:
    return _resource(frame, Op.OVERLAP, tasks, ("start", "length"), Terms.constant(1, frame.size))


@built_in("Cumulative(tasks, capacity)")
def _cumulative(frame: Frame, tasks: Value, capacity: Value) -> Value:
    limit, world = as_numbers(frame, capacity), frame.world
    if world.circuit.bounds(limit)[0].min(initial=0) < 0:  # it would be passed for all time
        frame.undefined(world.algebra.greater(zeros(frame.size), limit), "the capacity is negative")
    return _resource(frame, Op.OVERLOAD, tasks, ("start", "length", "use"), limit)


def _resource(frame: Frame, op: Op, tasks: Value, names: tuple[str, ...], capacity: Terms) -> Value:
    world = frame.world
    items = spread(world, as_collection(frame, tasks))
    inner, values = frame.child(items.owner), unmixed(world, items.values)
    expected = f"a task is written ({', '.join(names)})"
    if not isinstance(values, Tuples | Lists | Arrays | Rows | Nothing):
        raise world.error(f"{expected}, but this is {values.noun}")
    if isinstance(values, Tuples) and len(values.parts) != len(names):
        raise world.error(f"{expected}, but this has {len(values.parts)} items")
    start, length, *use = (as_amounts(inner, part) for part in bind(inner, names, values).values())
    frame.absorb(inner, items.present)
    used = masked(world, items.present, use[0] if use else Terms.constant(1, len(start)))
    return violation(world, world.algebra.resource(op, capacity, start, length, used, items.offsets))
