"""What each construct of the language costs at three sizes, through Python and through the command."""

import json
import logging
import time
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple, TypeVar

import lsm
from bench import command, wording
from bench.constructs import CONSTRUCTS, PRELUDE, Construct

SMALL, USUAL, LARGE = 100, 10_000, 100_000
MOST_GROWTH, LEAST_RATE = 12, 1e6
_NOISE = 0.02  # seconds, below which a growth says nothing
_PATIENCE = 0.7  # seconds for a whole run at the usual size
_Made = TypeVar("_Made")

LEGEND = f"""\
The models of `bench/constructs.py` at n = {SMALL:,}, {USUAL:,} and {LARGE:,}, in processor milliseconds.
Terms are counted as for `--max-terms`, at the largest size. The report is the result's text and its JSON.
Moves are `anneal`'s on one thread, unless it ends at once. Last is a whole run of one step at n = {USUAL:,}.
Flagged are times that grow over {MOST_GROWTH} times, and under {LEAST_RATE:,.0f} terms compiled a second.
"""


class Costs(NamedTuple):
    """Seconds, but for the counts of terms and of moves a second."""

    compile: float
    check: float
    report: float
    whole: float
    moves: float | None
    terms: int


def table(names: Sequence[str], seconds: float, with_command: bool) -> Iterator[str]:
    """Markdown, a line as soon as it is measured."""
    logging.getLogger("lsm").setLevel(logging.ERROR)  # few models use all of the prelude
    yield LEGEND
    heads = ["Construct", "Compile", "Million terms a second", "Check", "Report", "Million moves a second"]
    yield wording.table_head([*heads, "Python, command", "Flags"])
    for name in names or CONSTRUCTS:
        try:
            yield wording.table_row([name, *_cells(CONSTRUCTS[name], seconds, with_command)])
        except lsm.Error as error:
            yield wording.table_row([name, *[""] * len(heads), error.message])


def compiled(construct: Construct, n: int) -> Callable[[], lsm.Model]:
    text, data = PRELUDE + construct.text(n), construct.data(n)
    return lambda: lsm.compile(text, data, n=n, functions=construct.functions)


def _cells(construct: Construct, seconds: float, with_command: bool) -> list[str]:
    _costs(construct, SMALL, seconds / 10)  # loads the kernels
    costs = [_costs(construct, SMALL, seconds), usual := _costs(construct, USUAL, seconds)]
    if usual.whole < _PATIENCE:
        costs.append(_costs(construct, LARGE, seconds))
    rate = costs[-1].terms / costs[-1].compile
    flags = ["too slow for the largest size"] * (costs[-1] is usual) + ["slow to compile"] * (
        rate < LEAST_RATE
    )
    flags += [
        f"{part} grows {after / before:.0f} times"
        for part, before, after in zip(("compile", "check", "report"), usual, costs[-1], strict=False)
        if after > max(MOST_GROWTH * before, _NOISE)
    ]
    whole = [usual.whole, *([_command(construct)] if with_command and not construct.functions else [])]
    compiling, checking, reporting = (_milliseconds([each[part] for each in costs]) for part in range(3))
    moves = ", ".join("-" if each.moves is None else f"{each.moves / 1e6:.2g}" for each in costs)
    return [
        compiling,
        f"{rate / 1e6:.2g}",
        checking,
        reporting,
        moves,
        _milliseconds(whole),
        ", ".join(flags),
    ]


def _costs(construct: Construct, n: int, seconds: float) -> Costs:
    model, compiling = _timed(compiled(construct, n))
    result, solving = _timed(lambda: model.solve(backend="anneal", steps=1, threads=1))
    values = result.values
    checked, checking = _timed(lambda: model.check(values))
    reporting = _timed(lambda: (str(checked), checked.to_json()))[1]  # A search's would look for a conflict.
    idle = result.stats["search_seconds"]  # The search's own set-up is given its time, and is not counted.
    stats = model.solve(backend="anneal", time=idle + seconds, threads=1).stats
    busy = stats["search_seconds"] - idle
    moves = stats["steps"] / busy if busy > seconds / 2 else None
    terms = max(model.grounded.world.spent, n)
    return Costs(compiling, checking, reporting, compiling + solving + reporting, moves, terms)


def _command(construct: Construct) -> float:
    with TemporaryDirectory() as folder:
        model, data = Path(folder, "model.lsm"), Path(folder, "data.json")
        model.write_text(PRELUDE + construct.text(USUAL))
        data.write_text(json.dumps(construct.data(USUAL) | {"n": USUAL}))
        return command.measured("solve", model, data, "--backend=anneal", "--steps=1", "--threads=1").seconds


def _timed(work: Callable[[], _Made]) -> tuple[_Made, float]:
    began = time.process_time()
    made = work()
    return made, time.process_time() - began


def _milliseconds(times: Sequence[float]) -> str:
    return ", ".join(f"{1000 * seconds:.0f}" for seconds in times)
