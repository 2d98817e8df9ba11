"""The defaults of parameters and columns, as data that is then checked like any other."""

from typing import Any

from lsm.compiler.ground.frames import Frame
from lsm.compiler.ground.plain import to_python
from lsm.compiler.ground.progressions import Progressions
from lsm.compiler.ground.values import Graphs, Ranges
from lsm.dsl.syntax import Expression


def default_entries(frame: Frame, default: Expression) -> list[Any]:
    """One for each row."""
    world, value = frame.world, frame.evaluate(default)
    world.place = default.place
    if not value.is_data:
        raise world.needs_data("a default")
    frame.insist()
    if isinstance(value, Graphs):
        return [value.graphs[number] for number in value.terms.const]
    if isinstance(value, Ranges):
        return list(map(range, value.low.const.tolist(), (high + 1 for high in value.high.const.tolist())))
    if isinstance(value, Progressions) and not value.dated:
        parts = (terms.const.tolist() for terms in (value.first, value.step, value.count))
        return [range(first, first + step * count, step) for first, step, count in zip(*parts, strict=True)]
    return to_python(world, value)
