"""A user's function, called as plain Python, with its results cached."""

import inspect
import marshal
import reprlib
import threading
from collections import OrderedDict
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from hashlib import blake2b
from typing import Any, get_origin

import numpy as np

from lsm.dsl.errors import Error

MOST_CACHED = 1 << 18
_KINDS: dict[object, type] = {key: kind for kind in (bool, int, float) for key in (kind, kind.__name__)}
_forgiving = ContextVar("forgiving", default=False)


@contextmanager
def forgiving() -> Iterator[None]:
    """In here a call that raises is merely undefined."""
    token = _forgiving.set(True)
    try:
        yield
    finally:
        _forgiving.reset(token)


def is_forgiving() -> bool:
    return _forgiving.get()


class Function:
    """`declared` is the annotated type of its result, if that is bool, int or float."""

    def __init__(self, name: str, callable: Callable[..., Any]) -> None:
        self.name, self.callable = name, callable
        self.is_jitted = hasattr(callable, "py_func")
        try:
            self.signature: inspect.Signature | None = inspect.signature(callable)
        except (TypeError, ValueError):  # some that are written in C have none
            self.signature = None
        self.declared = _KINDS.get(self.signature and self.signature.return_annotation)
        parameters = self.signature.parameters.values() if self.signature else ()
        self._arrays = {at for at, parameter in enumerate(parameters) if _is_array(parameter.annotation)}
        self.gave_float = False
        self._results: OrderedDict[bytes, Any] = OrderedDict()
        self._lock = threading.RLock()  # a simulator need not be safe for threads

    def __reduce__(self) -> tuple[Any, ...]:
        """Another process starts with a cache and a lock of its own."""
        return Function, (self.name, self.callable)

    def takes_array(self, position: int) -> bool:
        """Whether a list is passed there as a NumPy array."""
        return self.is_jitted or position in self._arrays

    def __call__(self, arguments: tuple[Any, ...], may_call: Callable[[], bool] = lambda: True) -> Any:
        """The result as a plain value. One that is not cached is NaN unless `may_call`."""
        # A digest, so that the cache's size does not depend on the arguments'. Version 2 ignores identity.
        key = blake2b(marshal.dumps(arguments, 2), digest_size=16).digest()
        with self._lock:
            if key in self._results:
                self._results.move_to_end(key)
                return self._results[key]
            if not may_call():
                return np.nan
            result = self._results[key] = self._result(arguments)
            if len(self._results) > MOST_CACHED:
                self._results.popitem(last=False)
            return result

    def spelt(self, arguments: tuple[Any, ...]) -> str:
        return f"{self.name}({', '.join(map(reprlib.repr, arguments))})"

    def _result(self, arguments: tuple[Any, ...]) -> Any:
        passed = [
            np.array(item) if isinstance(item, list) and self.takes_array(at) else item
            for at, item in enumerate(arguments)
        ]
        try:
            result = self.callable(*passed)
        except Exception as error:
            error.add_note(f"The model called {self.spelt(arguments)}.")
            raise
        result = result.tolist() if isinstance(result, np.generic | np.ndarray) else result
        self.gave_float |= isinstance(result, float)
        if self.declared is None or (isinstance(result, float) and not np.isfinite(result)):
            return result
        if not isinstance(result, int | float) or (self.declared is int and result % 1):
            kind = self.declared.__name__
            raise Error(f"{self.spelt(arguments)} gave {reprlib.repr(result)}, but it is annotated as {kind}")
        return self.declared(result)


def _is_array(annotation: object) -> bool:
    if isinstance(annotation, str):
        return "ndarray" in annotation.lower()
    return np.ndarray in (annotation, get_origin(annotation)) or "NDArray" in repr(annotation)
