"""What a CALL node refers to: a function, the forms of its arguments, and the range of its result."""

import math
import reprlib
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from lsm.compiler.columns import Array
from lsm.compiler.foreign.forms import Form, reader
from lsm.compiler.foreign.function import Function
from lsm.dsl.errors import Error

# A result is within the routine's limit. These multiples of the limit stand for having none.
UNDEFINED, FAILED = 2, 3
LEADING = 2  # a node's arguments before those of the function: the routine's number, and the guard


@dataclass(eq=False)
class Callee:
    """A function for one layout of arguments. `native` is a C function, if Numba could make one."""

    function: Function
    forms: Sequence[Form]
    takes_floats: bool
    native: Any = None
    kind: type | None = None

    def __getstate__(self) -> tuple[Any, ...]:
        return self.function, self.forms, self.takes_floats, self.kind, self.native is not None

    def __setstate__(self, state: tuple[Any, ...]) -> None:
        """Machine code does not travel, so another process compiles its own."""
        self.function, self.forms, self.takes_floats, self.kind, is_native = state
        self.native = None
        if is_native:
            self.compile()

    def compile(self) -> None:
        """Raises whatever keeps Numba from it."""
        from lsm.compiler.foreign.jit import compiled

        self.native, self.kind = compiled(self.function, self.forms, self.takes_floats)

    @cached_property
    def read(self) -> Callable[[Any], tuple[Any, ...]]:
        return reader(self.forms)


@dataclass
class Routine:
    """With `alarm`, it stands for calls that have failed before, and fails whatever they do now."""

    callee: Callee
    limit: float
    alarm: Exception | None = None
    failure: Exception | None = field(default=None, compare=False)  # the first that `rows` met

    @property
    def is_real(self) -> bool:
        return self.callee.kind is float

    @property
    def address(self) -> int:
        return self.callee.native.address if self.callee.native else 0

    @property
    def bounds(self) -> tuple[float, float]:
        return 0 if self.callee.kind is bool else -self.limit, FAILED * self.limit

    def result(self, row: list[Any], may_call: Callable[[], bool] = lambda: True) -> float:
        """By way of Python. Raises what the function does."""
        function, arguments = self.callee.function, self.callee.read(row)
        result = function(arguments, may_call)
        if self.alarm:
            raise self.alarm
        if isinstance(result, float) and not math.isfinite(result):
            return UNDEFINED * self.limit
        if not isinstance(result, int | float):
            problem = "on variables it must give a number or a Boolean"
        elif not self.is_real and (result % 1 or (self.callee.kind is bool and result not in (0, 1))):
            problem = "it was taken to give only Booleans or integers; annotate the type of its result"
        elif abs(result) > self.limit:
            problem = f"past {self.limit:.3g} the model's arithmetic could overflow"
        else:
            return result + 0.0 if self.is_real else int(result)
        raise Error(f"{function.spelt(arguments)} gave {reprlib.repr(result)}, but {problem}")

    def rows(self, items: Array, starts: Array, counts: Array) -> Array:
        """The results for some rows of arguments. An exception counts as `FAILED`."""
        results = np.zeros(len(starts), np.float64 if self.is_real else np.int64)
        pending = np.arange(len(starts))
        if self.address:
            from lsm.compiler.foreign.batch import call_natively

            results = call_natively(self.address, items, starts, counts).view(results.dtype)
            pending = (~((results >= -self.limit) & (results <= self.limit))).nonzero()[0]
        for at in pending.tolist():
            try:
                results[at] = self.result(items[starts[at] : starts[at] + counts[at]].tolist())
            except Exception as error:
                results[at], self.failure = FAILED * self.limit, self.failure or error
        return results
