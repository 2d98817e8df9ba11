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


def capped(*arguments):
    """The command, with 1 GB of address space and 20 s of the processor."""

    def cap():
        resource.setrlimit(resource.RLIMIT_AS, (2**30, 2**30))
        resource.setrlimit(resource.RLIMIT_CPU, (20, 20))

    environment = os.environ | {"OPENBLAS_NUM_THREADS": "1"}  # each of its threads reserves address space
    command = [sys.executable, "-m", "lsm", *arguments]
    return subprocess.run(command, capture_output=True, text=True, preexec_fn=cap, env=environment)


def text_file(name, text):
    Path(name).write_text(text)
    return name


def book_with(cell, value="stray", style=None):
    with xlsxwriter.Workbook("a.xlsx") as book:
        sheet = book.add_worksheet("items")
        sheet.write_row("A1", ["name", "weight", "value"])
        sheet.write_row("A2", ["tent", 1, 2])
        sheet.write(cell, value, style and book.add_format(style))
    return "a.xlsx"


def cities(count):
    points = "".join(f"{city} {city} 0\n" for city in range(1, count + 1))
    return text_file("a.tsp", f"DIMENSION: {count}\nEDGE_WEIGHT_TYPE: ATT\nNODE_COORD_SECTION\n{points}")


def items(text):
    return ["knapsack", f"items={text_file('a.csv', text)}", "capacity=1"]


HEADER = "name,weight,value\n"
# The command's arguments, which may write files, and the limit that its message states.
PAST_A_LIMIT = {
    "terms": (lambda: ["queens", "n=1000000000"], "the limit (max_terms) is 100,000,000"),
    "nesting": (lambda: [text_file("a.lsm", f"output a = {'(' * 9000}1{')' * 9000}")], "200 levels"),
    "JSON": (lambda: ["sat", text_file("a.json", "[" * 10**6)], "200 levels"),
    "nodes": (lambda: [text_file("a.gset", "99999999 1\n1 2 1\n")], "a.gset:1:1: expected a count"),
    "dimension": (lambda: [text_file("a.hcp", "DIMENSION: 99999999\n")], "0 to 10,000,000"),
    "variables": (lambda: [text_file("a.wcnf", "1 99999999 0\n")], "only up to 10000000"),
    "cities": (lambda: [cities(8001)], "limited to 8,000 cities"),
    "stray cell": (lambda: ["knapsack", book_with("XFD5000"), "capacity=1"], "as far out as XFD5000"),
    "long cell": (lambda: items(HEADER + "a" * 131_073 + ",1,1"), "(131072)"),
    "long row": (lambda: items(HEADER + "a,1,1\n" * 20_000 + "," * 20_000), "row 20002: 20,001 cells"),
    "titles": (lambda: items("A title\n" * 50 + HEADER + "a,1,1"), "there is no column 'name'"),
    "threads": (lambda: ["queens", "--threads=1025"], "at most 1024"),
    "history": (lambda: ["queens", "--history=10000001"], "at most 10000000"),
    "sheet": (lambda: [text_file("a.lsm", "var x[1..2 ** 20]: bool"), "-o", "a.xlsx"], "than a sheet holds"),
    "memory": (lambda: ["queens", "n=90000000"], "not enough memory"),
}


@pytest.mark.parametrize("limit", PAST_A_LIMIT)
def test_input_past_a_limit_is_refused_under_a_cap(limit):
    arguments, message = PAST_A_LIMIT[limit]
    done = capped("solve", *arguments())
    assert (done.returncode, done.stdout) == (2, ""), done.stderr
    assert message in done.stderr
    assert "Traceback" not in done.stderr


def test_too_many_states_are_not_listed():
    done = capped("chain", "queens", "n=30")
    assert (done.returncode, "50,000" in done.stderr) == (2, True), done.stderr


def test_a_format_far_away_is_no_stray_cell():
    assert lsm.load("knapsack", book_with("XFD5000", None, {"bold": True}), capacity=1).check(
        {"take": [True]}
    ).objective == [2]


@pytest.mark.skipif(not os.path.exists("/dev/full"), reason="needs a device that is always full")
@pytest.mark.parametrize("arguments", [["--help"], ["check", "--help"], ["--version"], ["models"], SOLVE[3:]])
def test_output_that_cannot_be_written(arguments):
    with open("/dev/full", "w") as full:
        done = subprocess.run([*SOLVE[:3], *arguments], stdout=full, stderr=subprocess.PIPE, text=True)
    assert done.returncode == 2
    assert done.stderr.splitlines()[-1].startswith("error: ")
    assert "No space left" in done.stderr
    assert "Traceback" not in done.stderr


def test_closed_pipes_do_not_cost_the_file():
    reader, writer = os.pipe()
    os.close(reader)
    done = subprocess.run(
        [*SOLVE[:3], "solve", "gap", "--steps=999", "-o", "a.json"], stdout=writer, stderr=writer
    )
    os.close(writer)
    assert (done.returncode, json.loads(Path("a.json").read_text())["proximity"]) == (0, 0)


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
def test_a_thousand_solves_do_not_grow_the_process():
    script = """if True:
        import gc, lsm, sys
        model = lsm.load("gap")

        def held_after(solves):
            for seed in range(solves):
                model.solve(backend="anneal", steps=20, seed=seed, threads=1)
            gc.collect()
            return int(open("/proc/self/statm").read().split()[1]), sys.getallocatedblocks()

        print(*held_after(200), *held_after(1000))
    """
    pages, objects, later_pages, later_objects = map(int, python(script).stdout.split())
    assert later_objects - objects < 1000
    assert (later_pages - pages) * resource.getpagesize() < 8_000_000  # garbage comes and goes


@pytest.mark.parametrize("text", ['{"row": [1, 2]}', '{"rows": {"1": 1}}', "[1, 2]"])
def test_a_faulty_assignment_names_its_file(text):
    model, path = lsm.compile("var row[1..3]: 1..3"), text_file("a.json", text)
    for use in (model.check, lambda path: model.solve(start=path), lambda path: model.solve(fix=path)):
        with pytest.raises(lsm.DataError, match=r"^a\.json: "):
            use(path)


def test_faulty_data_names_its_file():
    model, path = "param n: int  param w[1..2]: int", text_file("a.json", '{"w": [1, 2.5]}')
    with pytest.raises(lsm.DataError, match=r"1:21: in a\.json, w\[2\] must be an integer"):
        lsm.compile(model, path, n=1)
    with pytest.raises(lsm.DataError, match="1:7: n must be an integer"):
        lsm.compile(model, path, n=0.5)


def test_a_whole_tour_is_pinned_in_terms_that_grow_with_its_length():
    model = lsm.compile("var tour: permutation(0..499)  minimize tour[0] - tour[9]", max_terms=100_000)
    tour = list(range(500))[::-1]
    assert model.solve(fix={"tour": tour}, steps=100, threads=1)["tour"] == tour


def test_a_checkpoint_claims_no_proof_from_a_part_of_the_integers():
    text = "var int: x :: output_var;\nconstraint int_le(2000000000, x);\nsolve satisfy;\n"
    lsm.load(text_file("a.fzn", text)).solve(steps=1000, threads=1, checkpoint="a.json")
    assert json.loads(Path("a.json").read_text())["status"] == "unknown"


def test_nodes_that_a_header_declares_count_as_terms(tmp_path):
    (tmp_path / "a.gset").write_text("1000000 1\n1 2 1\n")
    with at_most(15_000_000), pytest.raises(lsm.Error, match="the model is too large"):
        lsm.load("a.gset", max_terms=1000)


def test_the_empty_rows_above_a_stray_cell_are_not_held():
    book_with("Z50000")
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
