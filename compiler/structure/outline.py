"""Structures that span constraints and objectives, such as routes or a schedule, and how they are found."""

from collections.abc import Callable
from dataclasses import dataclass

from lsm.compiler.columns import Array
from lsm.compiler.proximity.measures import Measures
from lsm.compiler.structure.analysis import Analysis
from lsm.compiler.structure.atoms import Atoms
from lsm.compiler.structure.groups import Groups


@dataclass(frozen=True)
class Outline:
    """The model after presolve: the atoms of H and of each objective, over variables from `low` to `high`."""

    analysis: Analysis
    groups: Groups
    levels: list[Atoms]
    low: Array
    high: Array
    measures: Measures | None


@dataclass(frozen=True, eq=False)
class Structure:
    """What a specialist searches by itself. The atoms that it does not cover are priced on the side."""

    name: str
    covered: list[Array]  # by level, a mask of the atoms


Finder = Callable[[Outline], Structure | None]
