"""FlatZinc files as models, and lsm as the real MiniZinc's solver."""

import json
import os
import shutil
import signal
import subprocess
import sys

import pytest
from test_minizinc_predicates import solutions_of

import lsm
from lsm.compiler.schedules import Schedule

needs_minizinc = pytest.mark.skipif(not shutil.which("minizinc"), reason="MiniZinc is not installed")

KNAPSACK = """% a comment; with a semicolon
predicate unused(array [int] of var int: x, var float: y);
int: capacity = 0x0a;
set of int: Few = {0, 1,
   2};
array [1..3] of int: weight = [3, 4, 5];
var 0..2: a; var 0..2: b;
var 0..9: c :: note("a;b]", [1.5, nested(2..3)]);
var int: value :: output_var;
var bool: many :: output_var;
var 0..1: same :: output_var = b;
array [1..3] of var 0..2: x :: output_array([0..2]) = [a, b, c];
constraint int_lin_le(weight, x, capacity);
constraint int_lin_eq([4, 7, 6, -1], [a, b, c, value], 0) :: defines_var(value);
constraint set_in_reif(value, Few, many) :: domain;
solve :: int_search(x, input_order, indomain_min, complete) maximize value;
"""


def load(tmp_path, text):
    (path := tmp_path / "model.fzn").write_text(text)
    return lsm.load(path)


def command(*words, **options):
    return subprocess.run(
        [sys.executable, "-P", "-m", "lsm", *words], capture_output=True, text=True, **options
    )


def test_a_file_is_solved_checked_and_replanned_like_any_model(tmp_path):
    model = load(tmp_path, KNAPSACK)
    result = model.solve(steps=5000, threads=1)
    assert result.objective == [15]
    assert result.values == {"x": {"0": 2, "1": 1, "2": 0}}
    assert result.outputs == {"value": 15, "many": False, "same": 1}
    broken = model.check({"x": [1, 2, 0]}).violations
    assert [(v.name, v.index["line"], v.h) for v in broken] == [("int_lin_le", 13, 1), ("domain", 11, 1)]
    assert model.solve(fix="x[2]=1", steps=5000, threads=1).objective == [13]
    assert model.solve(start={"x": {"1": 1}}, steps=5000, threads=1).objective == [15]
    assert "int_lin_le" in str(model.inspect())
    assert "int_lin_le" in str(model.check({"x": [1, 2, 0]}).explain())


def test_the_commands_take_flatzinc(tmp_path):
    (tmp_path / "k.fzn").write_text(KNAPSACK)
    assert command("solve", "k.fzn", "-o", "r.json", "--report", "r.html", cwd=tmp_path).returncode == 0
    checked = command("check", "k.fzn", "--solution", "r.json", "--json", cwd=tmp_path)
    assert json.loads(checked.stdout)["objective"] == [15]
    assert "takes no data" in command("solve", "k.fzn", "n=1", cwd=tmp_path).stderr


@pytest.mark.parametrize(
    ("item", "column", "message"),
    [
        ("var 0.0..1.0: f;", 5, "floats are not supported"),
        ("var set of 1..3: s;", 1, "set variables are not supported"),
        ("constraint int_le_imp(x, 1, true);", 12, "'int_le_imp' is not supported"),
        ("constraint int_le(x);", 12, "takes 2 arguments, not 1"),
        ("constraint int_le(x, [x]);", 22, "takes an integer here"),
        ("constraint bool_not(true, x);", 27, "takes a Boolean here"),
        ("constraint int_lin_le([x], [x], 1);", 23, "takes an array of constants here"),
        ("constraint int_lin_le([1, 2], [x], 1);", 12, "arrays of one length"),
        ("constraint int_le(x, y);", 22, "'y' is not declared"),
        ("constraint int_le(x 1);", 21, "unexpected '1'"),
        ("constraint int_le(x, é);", 22, "unexpected 'é'"),
        ("var bool: x;", 11, "declared twice"),
        ("var {1, a}: y;", 5, "not a set of integers"),
        ("constraint int_le(x, 99999999999999999999);", 22, "not an integer of 64 bits"),
        ("constraint int_pow(x, 99, x);", 12, "could overflow"),
        ("array [1..1] of var int: y :: output_array([1..2]) = [x];", 26, "do not fit"),
    ],
)
def test_bad_input_is_refused_at_its_place(tmp_path, item, column, message):
    with pytest.raises(lsm.ModelError, match=message) as caught:
        load(tmp_path, f"var 1..3: x;\n{item}\nsolve satisfy;\n")
    assert caught.value.place[1:] == (2, column, item)


def test_a_file_that_is_cut_or_loses_a_character_is_read_or_refused(tmp_path):
    for at in range(0, len(KNAPSACK) - 1, 3):
        with pytest.raises(lsm.ModelError):
            load(tmp_path, KNAPSACK[:at])
    for at in range(0, len(KNAPSACK), 7):
        try:
            load(tmp_path, KNAPSACK[:at] + KNAPSACK[at + 1 :]).solve(steps=10, threads=1)
        except lsm.ModelError as error:
            place = error.place
            assert place


def test_nothing_is_proved_about_a_variable_without_bounds(tmp_path):
    text = "var int: x; constraint int_le(2000000000, x); solve satisfy;"
    assert load(tmp_path, text).solve(steps=100).status == "unknown"
    assert load(tmp_path, text.replace("var int", "var 1..9")).solve(steps=100).status == "infeasible"
    assert load(tmp_path, "var int: x; solve minimize x;").solve(steps=50_000).status == "feasible"


def test_a_cycle_of_definitions_frees_one_variable(tmp_path):
    declared = "var 0..99: total; var 0..9: x; var 0..9: y; var 0..9: z;"
    cycle = "constraint int_abs(x, y); constraint int_max(y, 3, z); constraint int_min(z, 7, x);"
    result = load(
        tmp_path, f"{declared} constraint int_times(x, z, total); {cycle} solve maximize total;"
    ).solve()
    assert (result.values, result.objective) == ({"others": {"x": 7}}, [49])


@pytest.fixture
def minizinc(tmp_path):
    """Runs the real MiniZinc on a model, for a user who has installed lsm."""
    environment = {"XDG_CACHE_HOME": os.path.expanduser("~/.cache"), **os.environ, "HOME": str(tmp_path)}
    assert command("minizinc", "install", env=environment).returncode == 0

    def run(text, *flags, solver="lsm"):
        (tmp_path / "model.mzn").write_text(f'include "globals.mzn";\n{text}')
        words = ["minizinc", "--solver", solver, *flags, "model.mzn"]
        done = subprocess.run(
            words, capture_output=True, text=True, env=environment, cwd=tmp_path, timeout=200
        )
        return done.stdout + done.stderr * bool(done.returncode)

    return run


@needs_minizinc
def test_the_output_protocol(minizinc):
    pair = "var 1..3: x; var 1..3: y; constraint x < y;"
    assert (
        minizinc(f"{pair} solve maximize x;", "-f", "-p", "1", "-r", "7")
        == "x = 2;\ny = 3;\n----------\n==========\n"
    )
    assert minizinc(f"{pair} constraint x * y = 5;") == "=====UNSATISFIABLE=====\n"
    several = minizinc(pair, "-n", "3", "-s", "-v")
    assert len(set(several.split("----------")[:-1])) == 3
    assert "solutions=3" in several
    assert "====" not in several
    assert "floats are not supported" in minizinc("var 0.0..1.0: f; solve maximize f * f;")


GOLOMB = """array[1..11] of var 0..300: mark;
constraint increasing(mark) /\\ all_different([mark[j] - mark[i] | i, j in 1..11 where i < j]);
solve minimize mark[11];"""


@needs_minizinc
@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_solutions_come_as_they_are_found_until_a_signal(minizinc, tmp_path, number):
    minizinc(GOLOMB, "-c")
    words = [sys.executable, "-P", "-m", "lsm", "minizinc", "run", "-i", "-v", "-t", "100000", "model.fzn"]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen(words, cwd=tmp_path, text=True, **pipes) as process:
        first = process.stdout.readline()
        next(line for line in process.stderr if line.startswith("%"))
        process.send_signal(number)
        printed = first + process.stdout.read()
    assert process.returncode == 0
    assert printed.endswith("]);\n----------\n")
    lengths = [int(part.split()[-1].rstrip("]);")) for part in printed.split("----------")[:-1]]
    assert lengths == sorted(set(lengths), reverse=True)


# Each is over `x`, whose four entries are from 0 to 3.
LIBRARY = [
    "circuit(x)",
    "subcircuit(x)",
    "inverse(x, array1d(0..3, [x[1], x[0], x[3], x[2]]))",
    "alldifferent_except_0(x) /\\ nvalue(3, x) /\\ among(1, x, {1, 2})",
    "global_cardinality(x, [1, 2], [x[0], x[1]]) \\/ all_different(x)",
    "global_cardinality(x, [0, 3], [1, 0], [2, 1]) /\\ count(x, x[0], x[1])",
    "disjunctive_strict([x[0], x[1]], [x[2], x[3]])",
    "cumulative([x[0], 1, x[1]], [2, 2, 1], [1, x[2], 2], 3)",
    "diffn([x[0], 1], [x[1], 0], [x[2], 2], [1, x[3]])",
    "diffn_nonstrict([x[0], 1], [x[1], 0], [x[2] - 1, 2], [1, x[3]])",
    "bin_packing_load([x[0], x[1] + 1], [x[2], x[3]], [1, 3])",
    "bin_packing(3, x, array1d(0..3, [2, 1, 1, 2]))",
    "bin_packing_capa([2, 3, 1], array1d(x), [1, 2, 2, 1])",
    "regular([v + 1 | v in x], 3, 4, [| 1, 2, 0, 0 | 0, 3, 1, 0 | 2, 0, 3, 1 |], 1, {1, 3})",
    "table([x[0], x[1]], [| 0, 1 | 2, 2 | 3, 1 |]) /\\ lex_less([x[1], x[2]], [x[3], x[0]])",
    "lex_lesseq([x[0], x[1]], [x[2], x[3], 1]) /\\ lex_less([x[0] > 1, x[3] > 1], [x[1] > 1, x[2] > 1])",
    "x[0] = (if x[1] > 1 then x[2] elseif x[2] = 0 then 3 else x[x[3]] endif)",
    "let { var bool: b = if x[0] = 1 then x[1] < x[2] else x[3] = 2 endif } in b xor x[1] = 0",
    "x[0] < 2 /\\ redundant_constraint(x[1] = x[0] + 1)",
    "(x[0] - 2) div (x[1] - 2) = (x[2] - 3) mod 2 /\\ min(x) < max(x)",
    "let { var set of 0..3: s; constraint card(s) = x[0] /\\ x[1] in s /\\ not (x[2] in s) } in true",
]


@needs_minizinc
@pytest.mark.parametrize("constraint", LIBRARY)
def test_the_solver_library_means_what_the_standard_one_does(minizinc, tmp_path, constraint):
    compared(
        minizinc, tmp_path, f"array[0..3] of var 0..3: x; constraint {constraint}; output [show(array1d(x))];"
    )


def compared(minizinc, tmp_path, text):
    """The model, once it has shown just the solutions that Gecode finds with the standard library."""
    standard = minizinc(text, "-G", "std", "-a", solver="gecode")
    minizinc(text, "-c")
    model = lsm.load(tmp_path / "model.fzn")
    assert (
        solutions_of(model)
        == {tuple(json.loads(part)) for part in standard.split("----------")[:-1]}
        != set()
    )
    return model


@needs_minizinc
@pytest.mark.parametrize(
    ("first", "constraint"),
    [
        (0, "inverse(next, y) /\\ circuit(y)"),
        (1, "forall(i in N)(next[y[i]] = i) /\\ circuit(y)"),
        (1, "y[1] = 0 /\\ forall(i in 1..2)(y[next[i]] = y[i] + [1, 0, 1][next[i]])"),
        (0, "y[0] = 0 /\\ forall(i in 0..1)(y[i] + i <= y[next[i]])"),
        (1, "y[1] = 0 /\\ y[next[2]] = y[2] /\\ y[next[1]] = 1"),
    ],
)
def test_what_follows_from_a_circuit_is_not_searched_and_loses_nothing(minizinc, tmp_path, first, constraint):
    text = f"""set of int: N = {first}..{first + 2}; array[N] of var N: next; array[N] of var 0..max(N): y;
    constraint circuit(next) /\\ {constraint}; output [show(array1d(next) ++ array1d(y))];"""
    model = compared(minizinc, tmp_path, text)
    assert [array.name for array in model.grounded.arrays if array.name != "others"] == ["circuit1"]
    assert not any(model.program.plan.searched[named.slots].any() for named in model.program.flat.outputs)
    assert model.solve(steps=50_000, threads=1).feasible


@needs_minizinc
def test_structure_reaches_the_fast_paths(minizinc, tmp_path):
    def problem(text):
        minizinc(text, "-c")
        return lsm.load(tmp_path / "model.fzn").prepare()

    queens = """array[1..9] of var 1..9: q; constraint q[1] != 4 /\\ q[2] > 1;
    constraint all_different(q) /\\ all_different([q[i] + i | i in 1..9]);
    constraint symmetry_breaking_constraint(q[1] < q[9]);"""
    assert len(problem(queens).shuffled) == 9
    assert "int_lin_le" not in (tmp_path / "model.fzn").read_text()
    shop = """array[1..4, 1..3] of var 0..99: s; var 0..120: last;
    constraint forall(j in 1..4)(s[j, 1] + j <= s[j, 2] /\\ s[j, 2] + 2 <= s[j, 3] /\\ s[j, 3] + 5 <= last);
    constraint disjunctive(s[.., 1], [1, 2, 3, 4]) /\\ cumulative(s[.., 3], [5, 5, 5, 5], [1, 2, 1, 1], 3);
    solve minimize last;"""
    assert problem(shop).found(Schedule)
