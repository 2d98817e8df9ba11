"""The default search. See `portfolio`."""

from dataclasses import dataclass

from lsm.backends import portfolio
from lsm.backends.options import Backend


@dataclass(frozen=True)
class Settings:
    pass


BACKEND = Backend(
    "auto",
    "Races annealing, weighting and tabu search, and gives the time to what pays",
    Settings,
    lambda worker, settings: portfolio.run(worker),
)
