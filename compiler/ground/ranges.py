"""`a..b step c` and `range`."""

from lsm.compiler.circuit import Terms
from lsm.compiler.ground.coercion import as_days, as_numbers, may_be_dates
from lsm.compiler.ground.frames import Frame
from lsm.compiler.ground.progressions import Progressions
from lsm.compiler.ground.registry import built_in
from lsm.compiler.ground.values import Numbers, Ranges, Value, zeros
from lsm.compiler.ground.vectors import exceeds, vanishes


def span(frame: Frame, first: Value, last: Value, step: Value | None = None, closed: bool = True) -> Value:
    world, algebra = frame.world, frame.world.algebra
    dated = may_be_dates(world, first) or may_be_dates(world, last)
    low, high = ((as_days if dated else as_numbers)(frame, end) for end in (first, last))
    stride = Terms.constant(1, frame.size) if step is None else as_numbers(frame, step)
    if low.real or high.real or stride.real:  # Even whole ones, since 0.0..1.0 looks continuous.
        raise world.error(
            "a range holds only integers, so its ends and its step cannot be floats; use //, floor, ceil "
            "or round, or count a continuous quantity in small units"
        )
    frame.undefined(vanishes(world, stride), "the step of a range cannot be 0")
    if not closed:
        high = algebra.add(high, algebra.affine(exceeds(world, zeros(frame.size), stride), 2, -1))
    if not dated and stride.is_data and (stride.const == 1).all():
        return Ranges(low, high)
    return Progressions.between(world, low, high, stride, dated)


@built_in("range(start, stop?, step?)")
def _range(frame: Frame, start: Value, stop: Value | None = None, step: Value | None = None) -> Value:
    if stop is None:
        start, stop = Numbers(zeros(frame.size)), start
    return span(frame, start, stop, step, closed=False)
