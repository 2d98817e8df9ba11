"""Rebuilds a circuit in a normal form, so that different spellings of a thing become the same nodes.

Every value is kept, but for the rounding of floats where a tolerance absorbs it.
"""

from lsm.compiler.simplify.rebuild import Rebuilt, exact_floats
from lsm.compiler.simplify.rules import Rules

__all__ = ["Rebuilt", "Rules", "exact_floats"]
