"""The command, run as a user runs it."""

import json
import os
import signal
import stat
import subprocess
import sys
from pathlib import Path

import pytest

import lsm
from lsm import saving

COMMAND = [sys.executable, "-m", "lsm"]
PIGEONS = "var x[1..9]: 1..8\nconstraint apart: x[i] != x[j] for i in 1..9 for j in 1..i - 1"

posix_only = pytest.mark.skipif(os.name != "posix", reason="needs signals, terminals and links")


@pytest.fixture(autouse=True)
def _in_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def run(*arguments, status=0):
    done = subprocess.run([*COMMAND, *arguments], capture_output=True, encoding="utf-8")
    assert "Traceback" not in done.stderr
    assert done.returncode == status, done.stderr
    return done


def write(name, text):
    Path(name).write_text(text, encoding="utf-8")
    return name


def test_version_and_models():
    assert run("--version").stdout == f"lsm {lsm.__version__}\n"
    assert "Place n queens" in run("models").stdout
    assert "AllDifferent(row)" in run("models", "queens").stdout


def test_help_lists_every_backend_and_option():
    from lsm.backends import BACKENDS

    text = run("solve", "--help").stdout
    for name, backend in BACKENDS.items():
        assert name in text
        assert all(option.name in text for option in backend.options)


def test_solve_save_check_and_start():
    assert "9 of 15 edges chosen" in run("solve", "petersen", "-o", "path.json").stdout
    saved = json.loads(Path("path.json").read_text())
    checked = json.loads(run("check", "petersen", "--solution", "path.json", "--json").stdout)
    assert (checked["status"], checked["values"]) == ("feasible", saved["values"])
    assert checked.keys() == saved.keys()
    run("solve", "petersen", "--start", "path.json", "--steps", "0", "-o", "path.json")
    assert json.loads(Path("path.json").read_text())["values"] == saved["values"]
    assert os.listdir() == ["path.json"]


def test_a_plan_is_saved_as_a_sheet_explained_and_changed():
    model = write(
        "m.lsm", "param cap: int\nvar x[1..3]: 0..4\nconstraint sum(x) <= cap\nmaximize sum(x) + x[1]"
    )
    text = run("solve", model, "cap=12", "-o", "plan.xlsx", "--report", "plan.html", "--explain").stdout
    assert "Objective = 16:\n  12  sum(x) (line 4)\n   4  x[1] (line 4)" in text
    assert "<svg" in Path("plan.html").read_text(encoding="utf-8")
    again = ["cap=10", "--start", "plan.xlsx", "--fewest-changes", "--fix", "x[2]=4", "--steps", "50000"]
    assert "Changed from the start:\n  x[3]: 4 -> 2\n" in run("solve", model, *again, "-o", "plan.csv").stdout
    assert Path("plan.csv").read_text() == "variable,index,value\nx,1,4\nx,2,4\nx,3,2\n"


def test_a_conflict_can_prove_that_there_is_no_solution():
    edges = "[(i, i + 1) for i in 1..59] + [(20, 22)]"
    model = write("m.lsm", f"var c[1..60]: 1..2\nconstraint (c[u] + c[v]) % 2 == 1 for (u, v) in {edges}")
    result = json.loads(run("solve", model, "--steps", "5000", "--threads", "1", "--json", status=1).stdout)
    assert (result["status"], result["conflict"]["constraints"][0]["line"]) == ("infeasible", 2)


def test_warnings_are_for_the_users_own_model():
    done = run("solve", write("m.lsm", "var x: bool\nvar idle: bool\nconstraint x"), "--json")
    assert done.stderr.startswith("warning: m.lsm:2:5: ")
    assert json.loads(done.stdout)["values"]["x"]
    assert not lsm.load("coloring", G={"nodes": [1], "edges": []}, k=2).warnings


def test_several_solutions():
    saved = json.loads(run("solve", "clauses", "--solutions", "2", "--json").stdout)
    assert {solution["values"]["z"] for solution in saved["solutions"]} == {False, True}


def test_compare_prints_and_plots():
    arguments = ["--backend", "random-walk", "--backend", "walksat:noise=0.2,rule=gain", "--seeds", "2"]
    rows = run("compare", "clauses", *arguments, "--steps", "999", "--plot", "a.svg").stdout.splitlines()[1:3]
    assert [row.split()[:2] for row in rows] == [
        ["random-walk", "2/2"],
        ["walksat:noise=0.2,rule=gain", "2/2"],
    ]
    assert "<svg" in Path("a.svg").read_text()


def test_chain_reports_its_settings():
    text = run("chain", "clauses", "--temperature", "0.25").stdout
    assert "anneal at T = 0.25" in text
    assert "walksat with noise 0.5" in text


def test_check_names_what_is_violated():
    solution = write("s.json", '{"x": false, "y": true, "z": false}')
    text = run("check", "clauses", "--solution", solution, status=1).stdout
    assert "violated" in text
    assert "(line 4): h = 1" in text


def test_finding_nothing_claims_nothing():
    text = run("solve", write("m.lsm", PIGEONS), "--steps", "1000", status=1).stdout
    assert "no solution was found" in text
    assert "may still exist" in text
    assert "apart [i = " in text


@pytest.mark.parametrize(
    ("name", "text", "data", "objective"),
    [
        ("a.cnf", "p cnf 2 2\n1 0\n-1 -2 0\n", [], []),
        ("a.wcnf", "h 1 2 0\n3 -1 0\n4 -2 0\n", [], [3]),
        ("a.col", "p edge 3 3\ne 1 2\ne 2 3\ne 3 1\n", ["k=3"], []),
        ("G1.txt", "3 3\n1 2 1\n2 3 2\n1 3 4\n", [], [6]),
        ("a.hcp", "TYPE: HCP\nDIMENSION: 3\nEDGE_DATA_SECTION\n1 2\n2 3\n-1\n", [], []),
    ],
)
def test_instance_files_bring_their_models(name, text, data, objective):
    result = json.loads(run("solve", write(name, text), *data, "--steps", "1000", "--json").stdout)
    assert result["objective"] == objective


def test_values_are_read_by_type():
    model = """
        param n: int  param r: float  param b: bool  param s: str  param S, T: set  param m: S  param L: list
        var z: bool
        output all = (n, r, b, s, m, len(T), L)
    """
    data = ["n=-3", "r=2.5", "b=True", "s=007", "S=[1, 2]", "m=2", "T=1..4", f"L={write('l.json', '[8]')}"]
    done = run("check", write("m.lsm", model), *data, "--solution", write("s.json", '{"z": true}'), "--json")
    assert json.loads(done.stdout)["outputs"] == {"all": [-3, 2.5, True, "007", 2, 4, [8]]}


def test_text_fits_a_narrow_terminal(monkeypatch):
    monkeypatch.setenv("COLUMNS", "50")
    values = run("solve", "queens", "n=20").stdout.partition("row = ")[2].splitlines()
    assert 40 < max(map(len, values)) <= 50


def test_strings_stay_text():
    model = write("m.lsm", "param s: str\nvar z: bool\noutput echo = s")
    text = run("check", model, "s=[red]\x1b[2Jé", "--solution", write("s.json", '{"z": true}')).stdout
    assert r"[red]\x1b[2Jé" in text


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["solve", "quens"], "did you mean 'queens'"),
        (["solve", "queens.lsm"], "did you mean 'queens'"),
        (["solve", "bad"], "did you mean 'bad.lsm'"),
        (["solve", "folder/missing.lsm"], "cannot read"),
        (["solve", "data.json", "queens"], "name a model before it"),
        (["solve", "bad.lsm"], "bad.lsm:1:"),
        (["solve", "queens", "8"], "NAME=VALUE"),
        (["solve", "queens", "n=many"], "n must be an integer"),
        (["solve", "queens", "n=4", "n=5"], "given twice"),
        (["solve", "queens", "size=4"], "size"),
        (["solve", "queens", "n=1000", "--max-terms", "10"], "terms"),
        (["solve", "queens", "data.json"], "data.json:1:10"),
        (["solve", "queens", "--time", "nan"], "finite"),
        (["solve", "queens", "--steps", "soon"], "not a number"),
        (["solve", "queens", "--backend", "aneal"], "did you mean 'anneal'"),
        (["solve", "queens", "--set", "time"], "OPTION=VALUE"),
        (["solve", "queens", "--set", "time=3"], "time"),
        (["solve", "queens", "-o", "nowhere/out.json"], "cannot write"),
        (["solve", "queens", "-o", "."], "folder"),
        (["solve", "bad.lsm", "-o", "./bad.lsm"], "would overwrite"),
        (["solve", "sat", "clauses=data.json", "-o", "data.json"], "would overwrite"),
        (["solve", "queens", "--fix", "data.json", "-o", "data.json"], "would overwrite"),
        (["check", "queens", "--solution", "data.json", "-o", "data.json"], "would overwrite"),
        (["solve", "queens", "-o", "plan.ods"], ".xlsx"),
        (["solve", "queens", "--report", "plan.pdf"], "must end in .html"),
        (["solve", "queens", "--solutions", "0"], "solutions must be at least 1"),
        (["compare", "queens", "--plot", "a.txt"], "must end in"),
        (["chain", "queens"], "16,777,216 states"),
        (["models", "sta"], "no bundled model"),
    ],
)
def test_bad_input(arguments, cause):
    write("bad.lsm", "var x bool")
    write("data.json", '{"n": 4, "n": 5}')
    done = run(*arguments, status=2)
    assert cause in done.stderr
    assert not done.stdout


@posix_only
def test_saving_keeps_links_and_permissions():
    Path(write("real.json", "old")).chmod(0o640)
    os.symlink("real.json", "link.json")
    saving.write_whole("link.json", "new")
    assert Path("link.json").is_symlink()
    assert (Path("real.json").read_text(), stat.S_IMODE(os.stat("real.json").st_mode)) == ("new", 0o640)


def test_a_failed_save_leaves_the_old_file(monkeypatch):
    def fail(descriptor):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(os, "fsync", fail)
    with pytest.raises(lsm.Error, match="No space"):
        saving.write_whole(write("out.json", "old"), "new")
    assert (os.listdir(), Path("out.json").read_text()) == (["out.json"], "old")


@pytest.mark.skipif(not os.path.exists("/dev/full"), reason="needs a device that is always full")
def test_a_result_that_cannot_be_saved_is_printed():
    assert json.loads(run("solve", "clauses", "-o", "/dev/full", status=2).stdout)["status"] == "feasible"


@posix_only
def test_saving_to_standard_output():
    assert json.loads(run("solve", "clauses", "-o", "/dev/stdout").stdout)["status"] == "feasible"


@posix_only
def test_a_closed_pipe_is_quiet():
    reader, writer = os.pipe()
    os.close(reader)
    done = subprocess.run([*COMMAND, "models"], stdout=writer, stderr=subprocess.PIPE)
    os.close(writer)
    assert (done.returncode, done.stderr) == (0, b"")


@posix_only
@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_signals_end_the_search_and_keep_its_best(number):
    screen, terminal = os.openpty()
    command = [*COMMAND, "solve", write("m.lsm", PIGEONS), "--time", "120", "-o", "best.json"]
    environment = os.environ | {"TERM": "xterm"}
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=terminal, env=environment) as process:
        os.close(terminal)
        shown = b""
        while b"steps" not in shown:
            shown += os.read(screen, 4096)
        for _ in range(3):
            process.send_signal(number)
        printed = process.communicate()[0]
    os.close(screen)
    assert process.returncode == 1
    assert b"interrupted" in printed
    assert len(json.loads(Path("best.json").read_text())["values"]["x"]) == 9


@posix_only
def test_a_signal_before_the_search_is_quiet():
    os.mkfifo("m.lsm")
    # Opening the pipe waits until the command is reading its model.
    with (
        subprocess.Popen([*COMMAND, "solve", "m.lsm"], stderr=subprocess.PIPE) as process,
        open("m.lsm", "w"),
    ):
        process.send_signal(signal.SIGINT)
        assert process.communicate()[1] == b""
    assert process.returncode == 1
