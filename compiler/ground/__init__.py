"""Binds a model to its data and grounds it, an array at a time, into a circuit."""

# The modules that register built-in functions.
from lsm.compiler.ground import (  # noqa: F401
    assertions,
    connectivity,
    dates,
    functions,
    graphs,
    ordering,
    partitions,
    ranges,
    rectangles,
    runs,
    scheduling,
)
from lsm.compiler.ground.model import Assessment, Family, Grounded, Objective
from lsm.compiler.ground.statements import MAX_TERMS, ground, ground_again
from lsm.compiler.ground.variables import VariableArray

__all__ = [
    "MAX_TERMS",
    "Assessment",
    "Family",
    "Grounded",
    "Objective",
    "VariableArray",
    "ground",
    "ground_again",
]
