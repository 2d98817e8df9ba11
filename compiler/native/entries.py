"""The decorators that mark native functions, and the way from a function to its machine code."""

import ctypes
import hashlib
import inspect
import logging
import threading
import time
from collections.abc import Callable
from enum import EnumType
from functools import cache
from pathlib import Path
from types import FunctionType
from typing import Any, Generic, ParamSpec, TypeVar

from lsm.compiler.native.structs import Struct

Parameters = ParamSpec("Parameters")
Result = TypeVar("Result")

_kernels: set[Callable[..., Any]] = set()
_lock = threading.RLock()
_log = logging.getLogger("lsm")
_linking: tuple[float, float | None] = (0.0, None)  # seconds so far, and since when it goes on


def seconds_linking() -> float:
    """How long this process has spent compiling and loading entries. Time limits leave that out."""
    seconds, since = _linking
    return seconds if since is None else seconds + time.perf_counter() - since


def kernel(function: Callable[Parameters, Result]) -> Callable[Parameters, Result]:
    """Let native code call this function. It is inlined there."""
    _kernels.add(function)
    return function


class Entry(Generic[Parameters, Result]):
    """A native function of numbers and structs. Calling it from Python releases the GIL."""

    def __init__(self, function: Callable[Parameters, Result]) -> None:
        self.function = function
        self._address = 0
        self._native: Any = None

    def load(self) -> int:
        """The address of the machine code, which is compiled or fetched on first use."""
        global _linking
        if not self._address:
            with _lock:
                _linking = seconds_linking(), time.perf_counter()
                try:
                    self._address = self._address or self._link()
                finally:
                    _linking = seconds_linking(), None
        return self._address

    def __call__(self, *arguments: Parameters.args, **_: Parameters.kwargs) -> Result:
        self.load()
        result: Result = self._native(*(a.address if isinstance(a, Struct) else a for a in arguments))
        if self._fault is not None and self._fault[0]:
            self._fault[0] = 0
            raise IndexError(f"an index was out of bounds under {self.function.__qualname__}")
        return result

    def _link(self) -> int:
        from lsm.compiler.native import cache as store

        parts: list[object] = [_plumbing_source(), store.platform(), store.BOUNDS_CHECK]
        used: dict[object, None] = {}
        _describe(self.function, parts, used)
        name = f"{self.function.__module__.rpartition('.')[2]}_{self.function.__name__}"
        symbol = f"{name}_{hashlib.sha256(repr(parts).encode()).hexdigest()[:24]}"
        code = store.fetch(symbol)
        if code is None:
            _announce()
            from lsm.compiler.native.build import object_code

            code = object_code(self.function, _kernels.intersection(used), symbol)
            store.keep(symbol, code)
        address = store.load(symbol, code)
        declared = inspect.signature(self.function)
        kinds = [declared.return_annotation, *(p.annotation for p in declared.parameters.values())]
        c_types = [{None: None, float: ctypes.c_double}.get(kind, ctypes.c_int64) for kind in kinds]
        self._native = ctypes.CFUNCTYPE(*c_types)(address)  # type: ignore[arg-type]
        self._fault = store.fault if store.BOUNDS_CHECK else None
        return address


entry = Entry


@cache
def _announce() -> None:
    _log.info("Compiling search kernels for this machine. They are kept, so later runs start at once.")


@cache
def _plumbing_source() -> bytes:
    return hashlib.sha256(
        b"".join(p.read_bytes() for p in sorted(Path(__file__).parent.glob("*.py")))
    ).digest()


def _describe(thing: Any, parts: list[object], seen: dict[object, None]) -> None:
    """Add to `parts` all that the code of `thing` depends on: bytecode, callees, constants and layouts."""
    if isinstance(thing, int | float | tuple):
        parts.append(thing)
    elif isinstance(thing, EnumType):
        parts.append(list(thing))
    elif isinstance(thing, FunctionType) and (thing in _kernels or not seen) and thing not in seen:
        seen[thing] = None
        code = thing.__code__
        parts += [thing.__name__, code.co_code, code.co_consts, code.co_names, thing.__defaults__]
        for used in (*thing.__annotations__.values(), *map(thing.__globals__.get, code.co_names)):
            _describe(used, parts, seen)
    elif isinstance(thing, type) and issubclass(thing, Struct) and thing not in seen:
        seen[thing] = None
        for field in thing.fields.values():
            parts.append((field.name, field.word, str(field.annotation)))
            _describe(field.annotation if field.item is None else field.item, parts, seen)
