"""A constraint-modelling language with local-search solvers.

>>> import lsm
>>> lsm.compile("var x: 1..9  constraint x * x == 49").solve()["x"]
7
"""

from importlib import import_module
from pkgutil import extend_path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from lsm.dsl.errors import DataError, Error, ModelError
    from lsm.loading import compile, load
    from lsm.model import Model
    from lsm.result import Result, Violation

__all__ = ["DataError", "Error", "Model", "ModelError", "Result", "Violation", "compile", "load"]

# In a checkout, this folder hides the installed package and lacks the subpackages that live beside it.
__path__ = extend_path(__path__, __name__)

_HOMES = {
    "DataError": "lsm.dsl.errors",
    "Error": "lsm.dsl.errors",
    "Model": "lsm.model",
    "ModelError": "lsm.dsl.errors",
    "Result": "lsm.result",
    "Violation": "lsm.result",
    "compile": "lsm.loading",
    "load": "lsm.loading",
}

if not TYPE_CHECKING:
    # Names load on first use, so that `import lsm` and `lsm --help` do not wait for NumPy and Numba.
    def __getattr__(name):
        if name == "__version__":
            return import_module("importlib.metadata").version("lsm-solver")
        if name not in _HOMES:
            raise AttributeError(f"module 'lsm' has no attribute {name!r}")
        return getattr(import_module(_HOMES[name]), name)

    def __dir__():
        return [*__all__, "__version__"]
