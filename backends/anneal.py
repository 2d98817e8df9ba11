"""Simulated annealing."""

from dataclasses import dataclass

from lsm.backends import cooling, penalty
from lsm.backends.metropolis import new_walk
from lsm.backends.options import Backend
from lsm.backends.repertoire import repertoire
from lsm.backends.worker import Worker


@dataclass(frozen=True)
class Settings:
    pass


def run(worker: Worker, settings: Settings) -> None:
    worker.begin()
    penalty.calibrate(worker)
    cooling.anneal(worker, new_walk(repertoire(worker, sweep=True)))


BACKEND = Backend("anneal", "Simulated annealing", Settings, run)
