"""Every reader, form of result and backend at three sizes, by Python and by the command.

Times are the processor's, so other work on the machine matters little. Only an overrun is by the clock.
"""

import json
import logging
import math
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import chdir, contextmanager
from functools import partial
from importlib import import_module
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

import lsm
from bench import command, files
from bench.measures import Check, Measure, Setting, at_most, duration
from lsm.backends import BACKENDS

SIZES = (100, 10_000, 100_000)
"""In rows, edges, clauses, cells or variables."""
MOST_GROWTH, MOST_OVERRUN = 12, 0.2
_NOTICEABLE = 0.05  # seconds, below which a ratio is noise

# A result with a grid of values, violations, penalties and an output.
ROSTER = """
param n: int
var duty[1..n, 1..20]: {"early", "late", "off"}
constraint load: sum(duty[s, d] != "off" for d in 1..20) <= 13 for s in 1..n
soft rest: duty[s, d] == "late" -> duty[s, d + 1] != "early" for s in 1..n for d in 1..19
minimize sum(duty[s, d] == "off" for s in 1..n for d in 1..20)
output worked = [sum(duty[s, d] != "off" for d in 1..20) for s in 1..n]
"""
# No search proves this optimal, so each runs until its limit.
COLOURS = """
param G: graph
var colour[G.nodes]: 1..7
constraint colour[u] != colour[v] for (u, v) in G.edges
minimize sum(colour)
"""


class Job(NamedTuple):
    """The same work as a call, and as the arguments of a command if there is one."""

    call: Callable[[], object]
    arguments: Sequence[object] = ()


def readers(formats: Mapping[str, files.Format], _: Setting) -> Iterator[Measure]:
    """The model only declares the data, so that compiling it takes no time."""

    def job(form: files.Format, size: int) -> Job:
        form.write(path := Path(f"input{form.suffix}"), size)
        Path("model.lsm").write_text(f"{form.params}  var b: bool")
        Path("plan.json").write_text('{"b": true}')
        data, word = ({form.name: path}, f"{form.name}={path}") if form.name else (path, path)
        return Job(partial(lsm.load, "model.lsm", data), ["check", "model.lsm", word, "--solution=plan.json"])

    for name, form in formats.items():
        yield from _growth(f"Read {name}", partial(job, form))


def frames(_: Setting) -> Iterator[Measure]:
    def job(library: Any, params: str, name: str, rows: Callable[[int], files.Rows], size: int) -> Job:
        frame = library.DataFrame({heading: cells for heading, *cells in zip(*rows(size), strict=True)})
        return Job(partial(lsm.compile, params, {name: frame}))

    layouts = {
        "table": (files.ITEMS, "items", files.items),
        "array, long": (files.MATRIX, "cost", files.long),
        "array, wide": (files.MATRIX, "cost", files.wide),
    }
    for library in ("pandas", "polars"):
        for name, layout in layouts.items():
            yield from _growth(f"Read {library} {name}", partial(job, import_module(library), *layout))


def flatzinc(_: Setting) -> Iterator[Measure]:
    def job(size: int) -> Job:
        Path("model.fzn").write_text(files.flatzinc(size))
        return Job(partial(lsm.load, "model.fzn"), ["solve", "model.fzn", "--steps=0"])

    yield from _growth("Read and compile FlatZinc", job)


def starts(_: Setting) -> Iterator[Measure]:
    def job(path: str, options: Mapping[str, Any], flags: Sequence[str], size: int) -> Job:
        model, plan, arguments = _roster(size)
        model.check(plan).save(path)
        call = partial(model.solve, start=path, steps=0, threads=1, **options)
        return Job(call, ["solve", *arguments, "--start", path, "--steps=0", "--threads=1", *flags])

    for path in ("start.json", "start.csv", "start.xlsx"):
        yield from _growth(f"Solve from {path}", partial(job, path, {}, []))
    for name, options, flags in (
        ("a pin", {"fix": "duty[1]=off"}, ["--fix=duty[1]=off"]),
        ("fewest changes", {"fewest_changes": True}, ["--fewest-changes"]),
    ):
        yield from _growth(f"Solve from start.json with {name}", partial(job, "start.json", options, flags))


# How Python asks for each, and the flags that make the command give it.
FORMS: dict[str, tuple[Callable[[lsm.Result], object], list[str] | None]] = {
    "text": (str, []),
    "explained text": (lambda result: str(result.explain()), ["--explain"]),
    "JSON": (lambda result: result.to_json(), ["--json"]),
    "explained JSON": (lambda result: result.to_json(explain=True), ["--json", "--explain"]),
    "CSV": (lambda result: result.save("a.csv"), ["-o", "a.csv"]),
    "a workbook": (lambda result: result.save("a.xlsx"), ["-o", "a.xlsx"]),
    "HTML": (lambda result: result.to_html(), ["--report", "a.html"]),
    "a picture": (lambda result: result.plot("a.png"), None),
    "NumPy": (lambda result: result.to_numpy(), None),
    "pandas": (lambda result: result.to_pandas(), None),
    "polars": (lambda result: result.to_polars(), None),
}


def results(_: Setting) -> Iterator[Measure]:
    def job(convert: Callable[[lsm.Result], object], flags: list[str] | None, size: int) -> Job:
        model, plan, arguments = _roster(size)
        Path("plan.json").write_text(json.dumps(plan))
        words = [] if flags is None else ["check", *arguments, "--solution=plan.json", *flags]
        return Job(lambda: convert(model.check(plan)), words)

    for name, form in FORMS.items():
        yield from _growth(f"Check and give as {name}", partial(job, *form))


def backends(setting: Setting) -> Iterator[Measure]:
    graphs = {size: {"G": {"edges": files.edges(size)}} for size in SIZES}
    models = {size: lsm.compile(COLOURS, graph) for size, graph in graphs.items()}

    def job(name: str, size: int) -> Job:
        Path("model.lsm").write_text(COLOURS)
        Path("graph.json").write_text(json.dumps(graphs[size]))
        arguments = ["solve", "model.lsm", "graph.json", "--backend", name, "--steps=1", "--threads=1"]
        return Job(partial(models[size].solve, backend=name, steps=1, threads=1), arguments)

    for name in BACKENDS:
        yield from _growth(f"First step of {name}", partial(job, name))
        rates, overruns = zip(*(_run(model, name, setting.seconds) for model in models.values()), strict=True)
        yield Measure(f"Steps a second of {name}", "; ".join(f"{rate:,.0f}" for rate in rates))
        yield at_most(f"Overrun of {name}, at worst", max(overruns), MOST_OVERRUN, "s")


def _run(model: lsm.Model, backend: str, seconds: float) -> tuple[float, float]:
    """Steps a second, and the overrun without any time spent on kernels."""
    before, found = model.solve(steps=0).stats["compile_seconds"], list[lsm.Result]()
    taken = duration(lambda: found.append(model.solve(backend=backend, time=seconds, threads=1)))
    stats = found[0].stats
    overrun = taken - seconds - (stats["compile_seconds"] - before)
    return stats["steps"] / stats["search_seconds"], max(overrun, 0)


def _roster(size: int) -> tuple[lsm.Model, dict[str, Any], list[str]]:
    """The model, an assignment that breaks some of it, and the command's arguments for the model."""
    staff, shifts = size // 20, ("early", "late", "off")
    duty = {s: {d: shifts[(s * d + d // 7) % 3] for d in range(1, 21)} for s in range(1, staff + 1)}
    Path("model.lsm").write_text(ROSTER)
    return lsm.compile(ROSTER, n=staff), json.loads(json.dumps({"duty": duty})), ["model.lsm", f"n={staff}"]


def _growth(what: str, job_of: Callable[[int], Job]) -> Iterator[Measure]:
    calls, commands = [], []
    with _in_scratch():
        for size in SIZES:
            job = job_of(size)
            calls.append(_processor_seconds(job.call))
            commands += [command.measured(*job.arguments)] if job.arguments else []
    yield _compared(f"{what}, by Python", calls)
    if commands:
        seconds, memory = [usage.processor_seconds for usage in commands], commands[-1].megabytes
        yield _compared(f"{what}, by command", seconds, f"; {memory:,.0f} MB")


def _compared(what: str, seconds: Sequence[float], more: str = "") -> Measure:
    *_, usual, large = seconds
    figure = f"{', '.join(f'{1000 * each:,.0f}' for each in seconds)} ms: {large / usual:.1f} times{more}"
    holds = large <= max(MOST_GROWTH * usual, _NOTICEABLE)
    return Measure(what, figure, f"at most {MOST_GROWTH} times", holds)


def _processor_seconds(call: Callable[[], object]) -> float:
    """The better of two, since the first may import modules or compile kernels."""
    least = math.inf
    for _ in range(2):
        began = time.process_time()
        call()
        least = min(least, time.process_time() - began)
    return least


@contextmanager
def _in_scratch() -> Iterator[None]:
    """Also without warnings, since most of these models never use their data."""
    logging.disable(logging.WARNING)
    try:
        with TemporaryDirectory() as folder, chdir(folder):
            yield
    finally:
        logging.disable(logging.NOTSET)


CHECKS: dict[str, Check] = {
    "data": partial(readers, files.DATA),
    "instances": partial(readers, files.INSTANCES),
    "frames": frames,
    "flatzinc": flatzinc,
    "starts": starts,
    "results": results,
    "backends": backends,
}
