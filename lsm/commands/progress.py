"""The live line that shows a search's progress on a terminal."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from rich.console import Console
from rich.live import Live
from rich.text import Text

from lsm.formatting import show

if TYPE_CHECKING:
    from lsm.backends.engine.run import Progress


@contextmanager
def progress_line() -> Iterator[Callable[[Progress], None]]:
    live = Live(console=Console(stderr=True), auto_refresh=False, transient=True, redirect_stdout=False)

    def update(progress: Progress) -> None:
        live.start()  # Not sooner: a command that leaves before the search must leave the cursor visible.
        live.update(Text(_describe(progress), no_wrap=True, overflow="ellipsis"), refresh=True)

    try:
        yield update
    finally:
        live.stop()


def _describe(progress: Progress) -> str:
    parts = [f"{progress.seconds:5.1f} s", f"{progress.steps:,} steps"]
    if progress.proximity:
        parts.append(f"no solution yet, H = {show(progress.proximity)}")
    elif progress.objective is not None:
        parts.append(f"best {show(progress.objective)}")
    return "   ".join([*parts, "(Ctrl-C stops and keeps the best)"])
