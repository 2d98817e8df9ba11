"""The command's standard streams: results on one, messages on the other."""

import io
import logging
import os
import sys
from contextlib import suppress

from lsm.dsl.errors import Error
from lsm.formatting import printable


def set_up() -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    logger = logging.getLogger("lsm")
    logger.addHandler(_Notes())
    logger.setLevel(logging.INFO)


def write(text: str) -> None:
    try:
        print(text, end="", flush=True)
    except OSError as error:
        give_up_output()
        if not isinstance(error, BrokenPipeError):
            raise Error(f"cannot write to standard output: {error.strerror}") from None


def give_up_output() -> None:
    """Python flushes once more on its way out, and would complain again."""
    if sys.stdout is not None:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


def note(message: str) -> None:
    if sys.stderr is not None:
        with suppress(OSError):
            print("\n".join(map(printable, message.split("\n"))), file=sys.stderr, flush=True)


class _Notes(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        note(record.getMessage())
