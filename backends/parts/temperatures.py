"""The range of temperatures that suits a model, and ladders across it for the two temperings."""

import math
from dataclasses import dataclass

import numpy as np

from lsm.backends.engine.search import Search, energy
from lsm.backends.engine.states import gene_count
from lsm.backends.engine.worker import Worker
from lsm.backends.options import option
from lsm.backends.parts.common import Varied
from lsm.backends.parts.metropolis import Walk, metropolis
from lsm.backends.parts.repertoire import rebalance
from lsm.compiler.columns import Array
from lsm.compiler.native import call, entry
from lsm.dsl.errors import Error

_MELTED = 0.08  # the share of moves tried that go uphill
_PROBES = 10
_FALL, _MOST_STAGES = 0.7, 150
_LADDER_SPAN = 10


def survey(worker: Worker, walk: Walk) -> tuple[float, float]:
    """Cool quickly, and return the temperatures at which the walk starts and ceases to be choosy."""
    search, first = worker.search, worker.search.value.copy()
    stage = max(min(10 * gene_count(worker) + 500, 4000, (worker.run.limits.steps or 10**9) // 200), 10)
    walk.temperature, energies = 1e300, []
    for _ in range(_PROBES):
        energies.append(energy(search))
        probe(walk, search, metropolis.load(), stage // _PROBES)
    hot = walk.temperature = max(energies) - min(energies) or 1.0
    for _ in range(_MOST_STAGES):
        walk.uphill = 0
        probe(walk, search, metropolis.load(), stage)
        if walk.uphill > _MELTED * stage:
            hot = walk.temperature
        walk.temperature *= _FALL
        if not walk.uphill:
            break
    if worker.running:
        worker.load(first)
    return hot, walk.temperature


@entry
def probe(walk: Walk, search: Search, move_loop: int, steps: int) -> None:
    """A hot walk takes even moves that change everything, so these must be made rare from the first burst."""
    for burst in range((steps + walk.burst - 1) // walk.burst):
        call(move_loop, walk, search, min(walk.burst, steps - burst * walk.burst))
        rebalance(walk.repertoire, 0.995)


def ends(
    worker: Worker, walk: Walk, hot: float | None, cold: float | None, span: float
) -> tuple[float, float]:
    """Work out what is missing. If only one end is given, the other is a factor of `span` from it."""
    if hot is not None:
        return hot, hot / span if cold is None else cold
    if cold:
        return cold * span, cold
    found = survey(worker, walk)
    return found if cold is None else (found[0], cold)


@dataclass(frozen=True)
class Laddered(Varied):
    hottest: float | None = option(None, "the highest temperature", low=1e-300)
    coldest: float | None = option(None, "the lowest temperature", low=1e-300)
    spacing: str = option("geometric", "how the temperatures are spread between those", "geometric", "even")
    round: int | None = option(None, "how many moves are tried between changes of temperature", low=1)

    def __post_init__(self) -> None:
        if (self.hottest or math.inf) < (self.coldest or 0):
            raise Error("option hottest must not be below coldest")

    @property
    def is_pinned(self) -> bool:
        return super().is_pinned or self.hottest is not None or self.coldest is not None


def ladder(worker: Worker, walk: Walk, settings: Laddered, rungs: int) -> Array:
    """Temperatures from the hottest to the coldest."""
    hot, cold = ends(worker, walk, settings.hottest, settings.coldest, _LADDER_SPAN)
    return (np.geomspace if settings.spacing == "geometric" else np.linspace)(hot, cold, rungs)


def round_length(worker: Worker, settings: Laddered) -> int:
    return settings.round or min(10 * gene_count(worker) + 100, 100_000)
