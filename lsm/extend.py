"""What a backend or a block of a user's own is written with. See docs/extending.md."""

from lsm.backends.engine.search import Search, accept, discard, price, running
from lsm.backends.options import Backend, option
from lsm.backends.parts.common import Common, begin
from lsm.backends.parts.neighbourhood import Neighbourhood, new_neighbourhood, try_neighbour
from lsm.compiler.circuit import Op
from lsm.compiler.native import Integers, Reals, Struct, entry, kernel
from lsm.compiler.proximity.block import Block, Kind, Plan
from lsm.compiler.proximity.state import State, below, uniform

__all__ = [
    "Backend",
    "Block",
    "Common",
    "Integers",
    "Kind",
    "Neighbourhood",
    "Op",
    "Plan",
    "Reals",
    "Search",
    "State",
    "Struct",
    "accept",
    "begin",
    "below",
    "discard",
    "entry",
    "kernel",
    "new_neighbourhood",
    "option",
    "price",
    "running",
    "try_neighbour",
    "uniform",
]
