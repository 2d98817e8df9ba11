"""Other ways to write a family's model, with the same answer and objective."""

import math
from collections.abc import Iterator, Sequence
from pathlib import Path

from bench.family import MODELS, Data, Family
from bench.measures import Measure, Setting, at_most, typical
from bench.runs import compiled, run_ours


def of(family: Family) -> list[Path]:
    return sorted((MODELS / "spellings").glob(f"{family.name}_*.lsm"))


def compare(families: Sequence[Family], setting: Setting) -> Iterator[Measure]:
    for family in families:
        name, data = setting.instance(family)
        plain = cost(family, data, None, setting.seconds)
        for path in of(family):
            behind = (cost(family, data, path, setting.seconds) - plain) / abs(plain)
            yield at_most(f"{path.name} behind the plain model, {name}", 100 * behind, 1, "%")


def cost(family: Family, data: Data, path: Path | None, seconds: float) -> float:
    model = compiled(family, data, path)

    def reached(seed: int) -> float:
        value = run_ours(family, data, model, seconds, seed).value
        return math.inf if value is None else family.sign * value

    return typical(reached)
