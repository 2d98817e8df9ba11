"""Answers the calls that a run's kernels make to users' functions in Python, and keeps their exception."""

import ctypes
import threading
from collections.abc import Callable, Iterable
from time import perf_counter_ns

import numpy as np

from lsm.compiler.foreign import Routine, is_forgiving
from lsm.compiler.foreign.routine import FAILED
from lsm.compiler.proximity.block import Block
from lsm.compiler.proximity.general.calls import Calls
from lsm.compiler.proximity.general.network import Network

_CALLBACK = ctypes.CFUNCTYPE(*[ctypes.c_int64] * 4)
_GRACE = 0.05  # seconds that a stopped search has to report its best state
_WORK, _NATIVE_WORK = 5000, 20  # of a call, where no clock may be read
_OVERHEAD = 2000  # nanoseconds that a call through ctypes may add


class Supervisor:
    """A call that fails stops the run. Like any after a halt, it leaves its state undefined."""

    def __init__(self, routines: list[Routine], stop: Callable[[], None], is_timed: bool) -> None:
        self._routines, self._stop, self._is_timed = routines, stop, is_timed
        self._forgives, self._is_halting, self._is_halted = is_forgiving(), False, False
        self._calls: dict[int, Calls] = {}
        self._callbacks = [_CALLBACK(self._answer), _CALLBACK(self._gauge)] if routines else []
        self.failure: BaseException | None = None
        self.has_skipped = False  # whether some state was not really judged

    def attach(self, blocks: Iterable[Block]) -> None:
        for block in blocks:
            if self._callbacks and isinstance(block, Network):
                addresses = (
                    ctypes.cast(callback, ctypes.c_void_p).value or 0 for callback in self._callbacks
                )
                block.calls.python, block.calls.gauge = addresses
                block.calls.halted = self._is_halted
                self._calls[block.calls.address] = block.calls

    def halt_soon(self) -> None:
        """One move can need any number of slow calls, so the end of a run must not wait for it."""
        if self._calls and not self._is_halting:
            self._is_halting = True
            timer = threading.Timer(_GRACE, self._halt)
            timer.daemon = True
            timer.start()

    def _halt(self) -> None:
        self._is_halted = True
        for calls in list(self._calls.values()):
            calls.halted = 1

    def _may_call(self) -> bool:
        refuses = self._is_halted or self.failure is not None
        self.has_skipped |= refuses
        return not refuses

    def _gauge(self, address: int, number: int, count: int) -> int:
        """Legs are planned in work, so a compiled simulator must not pass for a formula."""
        if not self._is_timed:
            return _NATIVE_WORK
        native, times = _CALLBACK(self._routines[number].address), list[int]()
        while len(times) < 5 and sum(times) < 1e6:
            began = perf_counter_ns()
            native(address, 0, count)
            times.append(perf_counter_ns() - began)
        return max(min(times) - _OVERHEAD, _NATIVE_WORK)

    def _answer(self, address: int, number: int, count: int) -> int:
        calls, routine, began = self._calls[address], self._routines[number], perf_counter_ns()
        try:
            words = calls.word[:count]
            row = words.view(np.float64) if routine.callee.takes_floats else words
            result = routine.result(row.tolist(), self._may_call)
        except BaseException as error:
            result, self.has_skipped = FAILED * routine.limit, True
            if not (self._forgives or self.failure):
                self.failure = error
                self._stop()
        calls.work = perf_counter_ns() - began if self._is_timed else _WORK
        return int(np.float64(result).view(np.int64)) if routine.is_real else int(result)
