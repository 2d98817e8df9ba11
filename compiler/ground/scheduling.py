"""The constraints on tasks that take time."""

from lsm.compiler.circuit import Op, Terms
from lsm.compiler.ground.coercion import as_numbers
from lsm.compiler.ground.frames import Frame
from lsm.compiler.ground.logic import violation
from lsm.compiler.ground.patterns import unpack_records
from lsm.compiler.ground.registry import built_in
from lsm.compiler.ground.values import Value, zeros
from lsm.compiler.ground.vectors import masked


@built_in("NoOverlap(tasks)", takes_bag=True, h="overlap: the total length by which pairs of tasks overlap")
def _no_overlap(frame: Frame, tasks: Value) -> Value:
    return _resource(frame, Op.OVERLAP, tasks, ("start", "length"), Terms.constant(1, frame.size))


@built_in(
    "Cumulative(tasks, capacity)", takes_bag=True, h="overload: the use above the capacity, summed over time"
)
def _cumulative(frame: Frame, tasks: Value, capacity: Value) -> Value:
    limit, world = as_numbers(frame, capacity), frame.world
    if world.circuit.bounds(limit)[0].min(initial=0) < 0:  # it would be passed for all time
        frame.undefined(world.algebra.greater(zeros(frame.size), limit), "the capacity is negative")
    return _resource(frame, Op.OVERLOAD, tasks, ("start", "length", "use"), limit)


def _resource(frame: Frame, op: Op, tasks: Value, names: tuple[str, ...], capacity: Terms) -> Value:
    world = frame.world
    items, (start, length, *use) = unpack_records(frame, tasks, "task", names)
    used = masked(world, items.present, use[0] if use else Terms.constant(1, len(start)))
    return violation(world, world.algebra.resource(op, capacity, start, length, used, items.offsets))
