"""The limit on nesting, and what building and walking large trees asks of the interpreter."""

import gc
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager

MAX_NESTING = 200
TOO_DEEP = f"this is nested more than {MAX_NESTING} levels deep; name its parts with 'let'"

# One level can hold an operator of every precedence, and each of those takes a few calls.
_FRAMES = 60 * MAX_NESTING
_limit_lock = threading.Lock()


@contextmanager
def room_to_recurse() -> Iterator[None]:
    """Raise the recursion limit for a while. Adding and subtracting lets threads overlap in any order."""
    _move_limit(_FRAMES)
    try:
        yield
    finally:
        _move_limit(-_FRAMES)


@contextmanager
def collector_paused() -> Iterator[None]:
    """A tree has no cycles, yet looking for them would take most of the time that building one needs."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()


def _move_limit(frames: int) -> None:
    with _limit_lock:
        sys.setrecursionlimit(sys.getrecursionlimit() + frames)
