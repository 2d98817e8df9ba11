"""The search methods. Each is one file with a `BACKEND`, listed here."""

from typing import Any

from lsm.backends import (
    anneal,
    ant_colony,
    auto,
    ga,
    hill_climb,
    parallel_tempering,
    random_walk,
    tabu,
    tempering,
    tree_search,
    walksat,
    weighting,
)
from lsm.backends.options import Backend

_MODULES = (
    auto,
    anneal,
    ga,
    walksat,
    weighting,
    tabu,
    tempering,
    parallel_tempering,
    ant_colony,
    hill_climb,
    tree_search,
    random_walk,
)
BACKENDS: dict[str, Backend[Any]] = {module.BACKEND.name: module.BACKEND for module in _MODULES}
