"""The numeric form of a model: a graph of operations over integer variables, held in NumPy columns."""

from lsm.compiler.circuit.algebra import Algebra
from lsm.compiler.circuit.evaluation import Values
from lsm.compiler.circuit.operations import LARGEST, TOLERANCE, Op, Overflow
from lsm.compiler.circuit.store import DEEP, Circuit, Permutation
from lsm.compiler.circuit.terms import Terms

__all__ = [
    "DEEP",
    "LARGEST",
    "TOLERANCE",
    "Algebra",
    "Circuit",
    "Op",
    "Overflow",
    "Permutation",
    "Terms",
    "Values",
]
