"""What Ctrl-C and SIGTERM do to the command, which depends on how far it has come."""

import os
import signal
from enum import Enum, auto
from types import FrameType

_STOPPING = (signal.SIGINT, signal.SIGTERM)


class _Phase(Enum):
    PREPARING = auto()
    SEARCHING = auto()
    REPORTING = auto()


class Signals:
    """Leave at once before the search, stop the search during it, and let the report finish after it."""

    def __init__(self) -> None:
        self._phase = _Phase.PREPARING

    def install(self) -> None:
        for number in _STOPPING:
            signal.signal(number, self._handle)

    def ignore(self) -> None:
        """Python drops its handlers as it exits, and a late signal would then change the exit status."""
        for number in _STOPPING:
            signal.signal(number, signal.SIG_IGN)

    def search_is_running(self) -> None:
        if self._phase is _Phase.PREPARING:
            self._phase = _Phase.SEARCHING

    def search_is_over(self) -> None:
        self._phase = _Phase.REPORTING

    def _handle(self, number: int, frame: FrameType | None) -> None:
        if self._phase is _Phase.PREPARING:
            # There is nothing to save, and the native compiler's callbacks would swallow an exception.
            os._exit(1)
        if self._phase is _Phase.SEARCHING:
            self.search_is_over()
            raise KeyboardInterrupt
