"""Binds a model to its data and grounds it, an array at a time, into a circuit."""

from lsm.compiler.ground import scheduling  # noqa: F401 (importing it registers its functions)
from lsm.compiler.ground.model import Assessment, Family, Grounded, Objective
from lsm.compiler.ground.statements import MAX_TERMS, ground
from lsm.compiler.ground.variables import VariableArray

__all__ = ["MAX_TERMS", "Assessment", "Family", "Grounded", "Objective", "VariableArray", "ground"]
