"""Simulated annealing: take a proposed neighbour if E does not rise, else with probability exp(-rise / T)."""

from dataclasses import dataclass

from lsm.backends.engine.worker import Worker
from lsm.backends.moves import change
from lsm.backends.options import Backend, option
from lsm.backends.parts import cooling, recent_states, schedules, temperatures
from lsm.backends.parts.common import Varied, begin, walk_for
from lsm.backends.parts.metropolis import Walk, new_walk
from lsm.backends.parts.neighbourhood import WIDE
from lsm.backends.parts.repertoire import repertoire
from lsm.dsl.errors import Error

_SPAN = 100  # between the first and the final temperature, if only one is given


@dataclass(frozen=True)
class Settings(Varied):
    cooling: str | None = option(
        None,
        "T after t moves: a * b^t, a - b * t, a / (b + log t), or constant. Left out, constant if only a"
        " temperature is given, exponential if more is, and otherwise self-calibrating",
        *schedules.NAMES,
    )
    temperature: float | None = option(None, "T at the first move, in the units of the model's cost")
    final_temperature: float | None = option(None, "T at the end of the run; with a rate, the least T")
    rate: float | None = option(None, "b in the schedule. Left out, the schedule is fitted to the run")
    tabu_states: int = option(0, "the walk may not return to so many of its last states", high=10_000)

    def __post_init__(self) -> None:
        hot, cold, rate, schedule = self.temperature, self.final_temperature, self.rate, self.schedule
        if schedule == "constant" and (cold, rate) != (None, None):
            raise Error("constant cooling takes neither a final-temperature nor a rate")
        if hot is not None and cold is not None and cold > hot:
            raise Error("option final-temperature must not be above temperature")
        if schedule == "exponential" and rate is not None and not 0 < rate <= 1:
            raise Error(f"exponential cooling needs a rate above 0 and at most 1, not {rate:g}")
        if schedule == "logarithmic" and rate == 0:
            raise Error("logarithmic cooling needs a rate above 0")
        if schedule != "linear" and cold == 0 and rate is None:
            raise Error(f"{schedule} cooling never reaches 0; give a final-temperature above it")

    @property
    def is_pinned(self) -> bool:
        given = (self.cooling, self.temperature, self.final_temperature, self.rate)
        return super().is_pinned or any(value is not None for value in given)

    @property
    def schedule(self) -> str:
        is_held = self.temperature is not None and (self.final_temperature, self.rate) == (None, None)
        return self.cooling or ("constant" if is_held else "exponential")


def _walk(worker: Worker, settings: Settings) -> Walk:
    """While T falls there is no equilibrium to keep, so single changes may go in turn, which is faster."""
    problem = worker.problem
    only_changes = not len(problem.shuffled) and (problem.sizes[problem.space.free] <= WIDE).all()
    may_sweep = settings.schedule != "constant" and not settings.tabu_states
    if (
        may_sweep
        and only_changes
        and settings.variant is None
        and settings.is_pinned
        and settings.neighbourhood == "auto"
    ):
        return new_walk(repertoire(worker, [next(change.offers(worker))], focus=False, sweep=True))
    return walk_for(worker, settings, may_sweep)


def run(worker: Worker, settings: Settings) -> None:
    begin(worker, settings)
    walk, schedule = _walk(worker, settings), settings.schedule
    if not settings.plain:
        recent_states.forbid(worker, walk, settings.tabu_states)
        cooling.anneal(worker, walk)
        return
    hot, cold = temperatures.ends(worker, walk, settings.temperature, settings.final_temperature, _SPAN)
    if schedule == "constant" and settings.temperature is None:
        hot = (hot * cold**2) ** (1 / 3)
    if settings.final_temperature is None and (schedule == "linear" or settings.rate is not None):
        cold = 0
    recent_states.forbid(worker, walk, settings.tabu_states)
    schedules.follow(worker, walk, schedule, hot, cold, settings.rate)


BACKEND = Backend("anneal", "Simulated annealing", Settings, run)
