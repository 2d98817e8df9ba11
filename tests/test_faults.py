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

import pytest

import lsm

resource = pytest.importorskip("resource")

# One for the general search, and one for each specialist.
MODELS = ["gap", "tsp_points", "vrptw", "steiner", "jobshop", "rcpsp", "flowshop"]
SOLVE = [sys.executable, "-m", "lsm", "solve", "queens", "n=200", "--threads", "1"]


@pytest.fixture(autouse=True)
def _in_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def python(script, **settings):
    return subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, **settings)


def fill_disk():
    resource.setrlimit(resource.RLIMIT_FSIZE, (500, 500))


@pytest.mark.parametrize(("option", "name"), [("-o", "a.json"), ("-o", "a.xlsx"), ("--report", "a.html")])
def test_a_full_disk_loses_neither_the_old_file_nor_the_result(option, name, tmp_path):
    (tmp_path / name).write_text("old")
    done = subprocess.run(
        [*SOLVE, "--json", option, name], capture_output=True, text=True, preexec_fn=fill_disk
    )
    assert done.returncode == 2
    assert f"error: cannot write '{name}'" in done.stderr
    assert "Traceback" not in done.stderr
    assert json.loads(done.stdout)["status"] == "feasible"
    assert (os.listdir(), (tmp_path / name).read_text()) == ([name], "old")


def test_a_search_outlives_its_checkpoint():
    script = "import lsm; print(lsm.load('queens', n=200).solve(checkpoint='a.json').status)"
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
        import gc, logging, os, random, signal, sys, threading, warnings
        import matplotlib, numba, numpy

        def state():
            return {
                "signals": [signal.getsignal(number) for number in signal.valid_signals()],
                "random": (random.getstate(), numpy.random.get_state()[1].tolist(), numpy.random.get_state()[2]),
                "numpy": (numpy.geterr(), numpy.get_printoptions()),
                "matplotlib": (matplotlib.get_backend(auto_select=False), dict(dict.items(matplotlib.rcParams))),
                "numba": {name: value for name, value in vars(numba.config).items() if name.isupper()},
                "python": (sys.getrecursionlimit(), sys.getswitchinterval(), gc.isenabled(), gc.get_threshold()),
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
    assert (done.stdout, done.stderr) == ("[]\n", "")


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
        gc.collect()
        return tracemalloc.get_traced_memory()[0]

    held_after(1)
    tracemalloc.start()
    try:
        before = held_after(1)
        assert held_after(2) - before < 40_000
    finally:
        tracemalloc.stop()
