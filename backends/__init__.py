"""The search methods. Each is one file with a `BACKEND`, listed here."""

from typing import Any

from lsm.backends import anneal, auto, random_walk, walksat, weighting
from lsm.backends.options import Backend

BACKENDS: dict[str, Backend[Any]] = {
    module.BACKEND.name: module.BACKEND for module in (auto, anneal, walksat, weighting, random_walk)
}
