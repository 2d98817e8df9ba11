"""The random walk: go to a uniformly drawn neighbour, whatever it costs."""

from lsm.backends.engine.search import Search, force, running
from lsm.backends.engine.worker import Worker
from lsm.backends.options import Backend
from lsm.backends.parts.common import Common, begin
from lsm.backends.parts.neighbourhood import Neighbourhood, new_neighbourhood, try_neighbour
from lsm.compiler.native import entry
from lsm.compiler.proximity.state import below


@entry
def wander(neighbourhood: Neighbourhood, search: Search) -> None:
    while running(search):
        search.steps += 1
        try_neighbour(neighbourhood, search, below(search, neighbourhood.size))
        force(search)


def run(worker: Worker, settings: Common) -> None:
    begin(worker, settings)
    wander(new_neighbourhood(worker.problem, settings.neighbourhood), worker.search)


BACKEND = Backend("random-walk", "Goes to a uniformly drawn neighbour", Common, run)
