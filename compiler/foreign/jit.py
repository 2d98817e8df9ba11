"""Compiles a user's function with Numba. Only a model that calls one on variables imports this."""

# Numba has no types.
# mypy: allow-untyped-decorators

import math
import warnings
from collections.abc import Sequence
from types import FunctionType
from typing import Any

import numba
import numpy as np
from numba import types

from lsm.compiler.foreign.forms import Form, reader
from lsm.compiler.foreign.function import Function

_NO_INTEGER = -(2**63)


def compiled(function: Function, forms: Sequence[Form], takes_floats: bool) -> tuple[Any, type]:
    """A C function and the type of its result. Raises whatever keeps Numba from making one.

    It takes a struct that begins with a vector, and the start and length of a row in that. It returns a word,
    which is out of any range if the function raised: Python then repeats the call, for the real exception.
    """
    word = types.float64 if takes_floats else types.int64
    target = function.callable
    if isinstance(target, FunctionType):
        target = numba.njit(target, boundscheck=True)
    read = numba.njit(reader(forms, [function.takes_array(at) for at in range(len(forms))]), boundscheck=True)

    @numba.njit
    def apply(row: Any) -> Any:
        return target(*read(row))

    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        apply.compile((word[::1],))
        inferred = _kind(apply.nopython_signatures[0].return_type)
        kind = function.declared or inferred
        is_float, is_bool = kind is float, kind is bool
        nothing = np.float64(math.nan).view(np.int64) if is_float else _NO_INTEGER

        @numba.cfunc(types.int64(types.CPointer(types.CPointer(word)), types.int64, types.int64))
        def native(struct: Any, start: Any, length: Any) -> Any:
            try:
                result = apply(numba.carray(struct[0], start + length)[start:])
            except Exception:
                return nothing
            number = np.float64(result) + 0.0
            if is_float:
                return np.float64(number).view(np.int64)
            if not abs(number) < 2.0**62 or number != math.floor(number):
                return nothing
            return np.int64(number != 0) if is_bool else np.int64(result)

    return native, kind


def _kind(inferred: Any) -> type:
    for family, kind in ((types.Boolean, bool), (types.Integer, int), (types.Float, float)):
        if isinstance(inferred, family):
            return kind
    raise TypeError(f"its result is {inferred}, not a number")
