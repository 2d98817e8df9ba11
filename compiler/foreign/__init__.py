"""Users' Python functions: how a call's arguments travel as numbers, and the two ways to make the call."""

from lsm.compiler.foreign.function import Function, forgiving, is_forgiving
from lsm.compiler.foreign.routine import Routine

__all__ = ["Function", "Routine", "forgiving", "is_forgiving"]
