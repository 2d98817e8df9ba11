"""Hill climbing: go to a better neighbour until there is none, then start afresh."""

from dataclasses import dataclass

from lsm.backends.engine.search import Search, running
from lsm.backends.engine.worker import ENDLESS, Worker
from lsm.backends.options import Backend, option
from lsm.backends.parts.common import Common, begin, restarts_option
from lsm.backends.parts.descent import NONE, any_better, best_neighbour, go_to, next_better
from lsm.backends.parts.neighbourhood import Neighbourhood, new_neighbourhood
from lsm.backends.parts.starts import Starts, new_starts, restart
from lsm.compiler.native import Struct, call, entry

STEEPEST, RANDOMISED, FIRST, ALWAYS_BEST = range(4)
_RULES = ("steepest", "randomised", "first", "always-best")
_FINDERS = (best_neighbour, any_better, next_better, best_neighbour)


@dataclass(frozen=True)
class Settings(Common):
    rule: str = option(
        "steepest",
        "which neighbour to take: the best if it is better, any better one, the first better one in turn,"
        " or the best even if it is worse",
        *_RULES,
    )
    restarts: int | None = restarts_option("at every local minimum")


class Climber(Struct):
    neighbourhood: Neighbourhood
    starts: Starts
    rule: int
    find: int
    go_to: int
    restarts: int


@entry
def climb(climber: Climber, search: Search) -> None:
    neighbourhood, number = climber.neighbourhood, NONE
    while running(search):
        if climber.rule == RANDOMISED:
            number = call(climber.find, neighbourhood, search)
        elif climber.rule == FIRST:
            number = call(climber.find, neighbourhood, search, number + 1)
        else:
            number = call(climber.find, neighbourhood, search, int(climber.rule == ALWAYS_BEST))
        if number != NONE:
            call(climber.go_to, neighbourhood, search, number)
        elif climber.restarts and running(search):
            climber.restarts -= 1
            restart(climber.starts, search)
        else:
            return


def run(worker: Worker, settings: Settings) -> None:
    begin(worker, settings)
    rule = _RULES.index(settings.rule)
    climber = Climber(
        neighbourhood=new_neighbourhood(worker.problem, settings.neighbourhood),
        starts=new_starts(worker, settings.initial),
        rule=rule,
        find=_FINDERS[rule].load(),
        go_to=go_to.load(),
        restarts=ENDLESS if settings.restarts is None else settings.restarts,
    )
    climb(climber, worker.search)


BACKEND = Backend("hill-climb", "Goes to a better neighbour until there is none", Settings, run)
