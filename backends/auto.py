"""The default search."""

from dataclasses import dataclass

from lsm.backends import anneal, flips, walksat
from lsm.backends.options import Backend
from lsm.backends.worker import Worker


@dataclass(frozen=True)
class Settings:
    pass


def run(worker: Worker, settings: Settings) -> None:
    if flips.applies(worker.problem):
        walksat.run(worker, walksat.Settings())
    else:
        anneal.run(worker, anneal.Settings())


BACKEND = Backend("auto", "Picks a method that suits the model", Settings, run)
