"""The product among full disks, kills and other threads, and as a guest in a long-lived process."""

import gc
import json
import os
import signal
import subprocess
import sys
import threading
import tracemalloc
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path

import pytest
import xlsxwriter

import lsm

resource = pytest.importorskip("resource")

# One for the general search, and one for each specialist.
MODELS = ["gap", "tsp_points", "vrptw", "steiner", "jobshop", "rcpsp", "flowshop"]
SOLVE = [sys.executable, "-m", "lsm", "solve", "queens", "n=40", "--threads", "1"]


@pytest.fixture(autouse=True)
def _in_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def python(script, **settings):
    return subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, **settings)


@contextmanager
def at_most(size):
    tracemalloc.start()
    try:
        yield
        assert tracemalloc.get_traced_memory()[1] < size
    finally:
        tracemalloc.stop()


@pytest.fixture
def fill_disk(monkeypatch):
    """For a child process, which could keep no kernel and would leave cut-off bytecode behind."""
    lsm.load("queens", n=40).solve(threads=1)
    monkeypatch.setenv("PYTHONDONTWRITEBYTECODE", "1")
    return lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (500, 500))


@pytest.mark.parametrize(("option", "name"), [("-o", "a.json"), ("-o", "a.xlsx"), ("--report", "a.html")])
def test_a_full_disk_loses_neither_the_old_file_nor_the_result(option, name, tmp_path, fill_disk):
    (tmp_path / name).write_text("old")
    done = subprocess.run(
        [*SOLVE, "--json", option, name], capture_output=True, text=True, preexec_fn=fill_disk
    )
    assert done.returncode == 2
    assert f"error: cannot write '{name}'" in done.stderr
    assert "Traceback" not in done.stderr
    assert json.loads(done.stdout)["status"] == "feasible"
    assert (os.listdir(), (tmp_path / name).read_text()) == ([name], "old")


def test_a_search_outlives_its_checkpoint(fill_disk):
    script = "import lsm; print(lsm.load('queens', n=40).solve(checkpoint='a.json').status)"
    done = python(script, preexec_fn=fill_disk)
    assert (done.stdout, os.listdir()) == ("feasible\n", [])
    assert "cannot write 'a.json'" in done.stderr


def test_a_kill_during_a_save_leaves_the_old_file(tmp_path):
    (tmp_path / "a.json").write_text("old")
    script = """if True:
        import os, signal, lsm
        os.fsync = lambda descriptor: os.kill(os.getpid(), signal.SIGKILL)
        lsm.compile("var x: bool").check({"x": True}).save("a.json")
    """
    assert python(script).returncode == -signal.SIGKILL
    assert (tmp_path / "a.json").read_text() == "old"


def test_the_host_is_left_as_it_was():
    script = """if True:
        import gc, logging, os, pickle, random, signal, sys, threading
        import matplotlib, numba, numpy

        def state():
            return {
                "signals": [signal.getsignal(number) for number in signal.valid_signals()],
                "random": (random.getstate(), pickle.dumps(numpy.random.get_state())),
                "numpy": (numpy.geterr(), numpy.get_printoptions()),
                "matplotlib": dict(dict.items(matplotlib.rcParams)),
                "numba": {name: value for name, value in vars(numba.config).items() if name.isupper()},
                "python": (sys.getrecursionlimit(), sys.getswitchinterval()),
                "collector": (gc.isenabled(), gc.get_threshold()),
                "logging": (list(logging.root.handlers), logging.root.level),
                "process": (dict(os.environ), os.getcwd(), threading.stack_size()),
            }

        before = state()
        import lsm
        from lsm.compiler.native import entry

        lsm.load("tsp_points").solve(steps=1000).to_html()
        os.environ["LSM_CACHE_DIR"] = before["process"][0]["LSM_CACHE_DIR"] = "cache"

        @entry
        def compiled_now(number: int) -> int:
            return number + 1

        compiled_now(1)
        print([name for name, value in state().items() if value != before[name]])
    """
    done = python(script)
    assert done.stdout == "[]\n", done.stderr


@pytest.mark.parametrize("name", MODELS)
def test_solves_at_once_give_what_each_gives_alone(name):
    def solve(model, seed):
        return model.solve(steps=20_000, seed=seed, threads=1 + seed % 2).values

    shared, together = lsm.load(name), threading.Barrier(4)

    def solve_among_others(seed):
        together.wait()
        return solve(shared if seed else lsm.load(name), seed)

    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(solve_among_others, range(4))) == [solve(shared, seed) for seed in range(4)]


@pytest.mark.parametrize("name", ["vrptw", "jobshop"])
def test_nothing_is_kept_of_a_model_or_its_solves(name):
    def held_after(rounds):
        for _ in range(rounds):
            lsm.load(name).solve(steps=300, threads=1, solutions=2)
        gc.collect()  # The first pass only makes weak dictionaries let go.
        gc.collect()
        return sum(str(type(thing).__module__).startswith("lsm.") for thing in gc.get_objects())

    assert held_after(1) >= held_after(3)


def test_two_first_runs_at_once_share_a_cache(tmp_path):
    script = """if True:
        from lsm.compiler.native import entry

        @entry
        def answer(number: int) -> int:
            return number + 2

        print(answer(40))
    """
    environment = os.environ | {"LSM_CACHE_DIR": "cache"}
    with ThreadPoolExecutor(2) as pool:
        runs = pool.map(lambda _: python(script, env=environment), range(2))
    assert [(done.stdout, done.stderr) for done in runs] == [("42\n", "")] * 2
    assert len(os.listdir("cache")) == 1


@pytest.mark.parametrize(
    "text",
    [
        "var x[1..10 ** 9]: bool",
        "var p: list(1..10 ** 9)  minimize len(p)",
        "var s: 0..9  constraint NoOverlap((s + i, 3) for i in 1..10 ** 9)",
        "var x[1..3000], y[1..3000]: 0..99  constraint NoOverlap2D((x[i], y[i], 2, 2) for i in 1..3000)",
        "var x[1..30000]: 0..99  minimize sorted(x)[5]",
        "var x[1..3000]: bool  constraint any(x[i:]) for i in 1..3000",
        "param a[1..10 ** 6, 1..10 ** 6]: int = 0  output total = sum(a)",
        'let s[i in 0..25] = "ab" if i == 0 else s[i - 1] + s[i - 1]  output size = s[25] == ""',
        'let s[i in 0..25] = "ab" if i == 0 else f"{s[i - 1]}{s[i - 1]}"  output size = s[25] == ""',
    ],
)
def test_too_large_a_model_is_refused_in_little_memory(text):
    lsm.compile("var x: bool  constraint x")
    with at_most(15_000_000), pytest.raises(lsm.Error, match=r"<model>:1:\d+: the model is too large"):
        lsm.compile(text, max_terms=10**6)


def test_nodes_that_a_header_declares_count_as_terms(tmp_path):
    (tmp_path / "a.gset").write_text("1000000 1\n1 2 1\n")
    with at_most(15_000_000), pytest.raises(lsm.Error, match="the model is too large"):
        lsm.load("a.gset", max_terms=1000)


def test_the_empty_rows_above_a_stray_cell_are_not_held():
    with xlsxwriter.Workbook("a.xlsx") as book:
        sheet = book.add_worksheet()
        sheet.write_row("A1", ["name", "weight", "value"])
        sheet.write("Z50000", "stray")
    with at_most(5_000_000), pytest.raises(lsm.DataError, match="row 50000"):
        lsm.load("knapsack", items="a.xlsx", capacity=1)


@pytest.mark.parametrize("value", [[1, 1e300], [{(1, 2): 3}], [[b"a"]]])
def test_a_start_may_hold_what_no_domain_does(value):
    model = lsm.compile("var x: list(1..3)  maximize len(x)")
    assert model.solve(start={"x": value}, steps=1000, threads=1).objective == [3]
    with pytest.raises(lsm.DataError):
        model.check({"x": value})


@pytest.mark.parametrize("number", [-1e18, -700_000, 3e6, 1e300])
@pytest.mark.parametrize("style", ["yyyy-mm-dd", "[h]:mm"])
def test_a_date_cell_out_of_range_is_refused(number, style):
    with xlsxwriter.Workbook("a.xlsx") as book:
        book.add_worksheet().write("A1", number, book.add_format({"num_format": style}))
    with pytest.raises(lsm.DataError, match=r"a\.xlsx"):
        lsm.compile("param d: date", d=Path("a.xlsx"))


@pytest.mark.parametrize("name", ["a.json", "a.csv", "a.xlsx"])
def test_keys_that_are_whole_floats_come_back(name):
    model = lsm.compile("var x[{0.5, 2.0, 1e16}]: 1..9  maximize sum(x)")
    model.check({"x": [1, 2, 3]}).save(name)
    assert model.check(name).objective == model.solve(fix=name, threads=1).objective == [6]
