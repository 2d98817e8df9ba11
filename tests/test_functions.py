"""Users' Python functions in models."""

import _thread
import itertools
import json
import math
import pickle
import subprocess
import sys
import time

import numba
import numpy as np
import pytest

import lsm
from lsm.backends import BACKENDS
from lsm.compiler.foreign import function as function_module


class Slow:
    """What Numba cannot compile. It keeps its calls."""

    def __init__(self, function):
        self.function, self.calls = function, []

    def __call__(self, *arguments):
        self.calls.append(arguments)
        return self.function(*arguments)


def compiled(source, **functions):
    return lsm.compile(source, functions=functions)


def solved(source, **functions):
    return compiled(source, **functions).solve(steps=20_000, threads=1)


def kinds(model):
    return {plan.kind.name for plan in model.prepare().plans}


def bumpy(a, b, c):
    return (a * 7 + b * b * 3 + c * a) % 11 - c / 4


BUMPY = """
    var x[0..4]: 0..3  constraint sum(x) >= 7
    minimize sum(max(f(x[i], x[i + 1], x[i + 2]), 1) for i in 0..2)
"""
LEAST = min(
    sum(max(bumpy(*x[i : i + 3]), 1) for i in range(3))
    for x in itertools.product(range(4), repeat=5)
    if sum(x) >= 7
)


@pytest.mark.parametrize("is_native", [True, False])
def test_every_backend_agrees_with_the_final_check(is_native, caplog):
    model = compiled(BUMPY, f=bumpy if is_native else Slow(bumpy))
    assert ("'f' takes the slow path" in caplog.text) != is_native
    assert all(bool(routine.address) == is_native for routine in model.grounded.circuit.routines)
    for backend in BACKENDS:
        result = model.solve(backend=backend, steps=3000, threads=2)
        assert result.trace[-1][1:] == [result.proximity, pytest.approx(result.objective[0])], backend
    assert model.solve(steps=20_000).objective == [LEAST]
    assert model.solve(steps=20_000, fix="x[0]=3")["x"][0] == 3


@pytest.mark.parametrize("function", [bumpy, Slow(bumpy)])
def test_functions_can_be_sent_to_another_process(function):
    circuit = compiled(BUMPY, f=function).grounded.circuit
    routine = circuit.routines[-1]
    routine.result([1, 2, 3])
    copy = pickle.loads(pickle.dumps(routine))
    assert bool(copy.address) == bool(routine.address)
    assert copy.rows(np.array([3, 2, 1]), np.array([0]), np.array([3])) == [bumpy(3, 2, 1)]


def test_results_are_cached_within_a_bound(monkeypatch):
    solved(BUMPY, f=(slow := Slow(bumpy)))
    assert len(slow.calls) == len(set(slow.calls))
    monkeypatch.setattr(function_module, "MOST_CACHED", 5)
    model = compiled(BUMPY, f=Slow(bumpy))
    assert model.solve(steps=5000).objective == [LEAST]
    assert len(model.grounded.world.functions["f"]._results) == 5


def test_arguments_are_the_same_in_the_search_and_in_the_check():
    source = """
        param d[0..1, 0..1]: int = [[1, 2], [3, 4]]
        var grid[1..2, 1..2]: bool  var shift: {"day", "night"}  var route: list({"a", "b"})  var n: 1..2
        minimize f(grid, shift, route, (n, n / 2), [i for i in 1..2 if grid[i, 1]], d, grid[2])
    """
    result = solved(source, f=(slow := Slow(lambda *arguments: -len(repr(arguments)))))
    assert result.objective == result.trace[-1][2:]
    wanted = (
        [[True, False], [False, True]],
        "night",
        ["b", "a"],
        (1, 0.5),
        [1],
        [[1, 2], [3, 4]],
        [False, True],
    )
    assert repr(wanted) in map(repr, slow.calls)
    assert len(slow.calls) == len(set(map(repr, slow.calls)))


def test_native_code_takes_lists_arrays_strings_and_data(caplog):
    def cost(route, d, shift, grid):
        length = sum([d[route[i]][route[i + 1]] for i in range(len(route) - 1)])
        return length - 9 * len(route) + len(shift) + grid[1][0]

    source = """
        param d[0..2, 0..2]: int = [[0, 5, 1], [2, 0, 7], [9, 3, 0]]
        var route: list(0..2)  var shift: {"day", "night"}  var grid[0..1, 0..1]: 1..2  var y[0..2]: 0..3
        minimize cost(route, d, shift, grid) + dot(y)
    """
    result = solved(source, cost=cost, dot=numba.njit(lambda y: ((y - 2) ** 2).sum()))
    assert (result.objective, result["route"], caplog.text) == ([-20], [1, 0, 2], "")


def test_small_calls_are_tables_that_reach_tours_and_routes():
    gap = Slow(lambda a, b: (a - b) % 7 + 1 // abs(a - b))  # raises where a tour never goes
    tour = compiled("var t: permutation(0..19)  minimize sum(f(a, b) for a, b in cycle(t))", f=gap)
    assert kinds(tour) == {"tour length"}
    assert len(gap.calls) <= 20 * 20
    source = """
        var r[0..1]: list(1..6)  constraint Partition(r)
        minimize sum(f(a, b) for k in 0..1 for a, b in pairwise([0] + r[k] + [0]))
    """
    routes = compiled(source, f=Slow(lambda a, b: abs(a - b)))
    assert [structure.name for structure in routes.prepare().structures] == ["routes"]
    assert routes.solve(steps=5000).objective == [12]


def test_a_slow_function_is_not_tabulated_at_length():
    slow = Slow(lambda a, b: time.sleep(0.01) or a + b)
    assert "general" in kinds(compiled("var x, y: 0..99  minimize f(x, y)", f=slow))
    assert len(slow.calls) < 30


@pytest.mark.parametrize("spread", ["x", "x + y + z"])
@pytest.mark.parametrize(
    "statement",
    [
        "minimize f(v) if v > 0 else 9",
        "minimize sum(f(v) for i in 1..2 if v >= i)",
        "minimize sum(f(v + i) for i in 0..1 if y > 0 and v > 0)",
        "constraint v > 0 -> f(v) > 1  maximize v",
        "constraint v <= 0 or y == 1 or f(v) > 1  maximize v",
        "constraint 0 < v < f(v) + 9  maximize v",
        "soft v <= 0 penalty f(v)",
        "minimize f([1, 2, 3][v] * (1 if 0 <= v <= 2 else -1))",
        "minimize f(0) if v > 99 else v",
        "let w[i in 0..3] = 1 if i == 0 else f(w[i - 1] + abs(v))  minimize w[3]",
    ],
)
def test_guards_keep_exceptions_away(statement, spread):
    def root(v):
        return math.sqrt(v - 1) + 1

    source = f"var x, y, z: -2..2  let v = {spread}  {statement}"
    plain = lsm.compile(source.replace("f(", "1 + sqrt(-1 + "))
    result = solved(source, f=Slow(root))
    assert result.feasible
    assert result.objective == pytest.approx(plain.check(result).objective)


def test_a_narrowed_domain_keeps_exceptions_away():
    assert solved("var x: -5..5  constraint x > 1  minimize f(x)", f=Slow(math.log))["x"] == 2


def brittle(x):
    if x[0] + x[1] + x[2] == 29:
        raise KeyError("worn out")
    return x[0] + x[1] + x[2]


@pytest.mark.parametrize("function", [brittle, numba.njit(brittle), Slow(brittle)])
def test_an_exception_reaches_the_caller_with_the_best_so_far(function, tmp_path):
    model = compiled("var x[0..2]: 0..10  constraint sum(x) < 30  maximize f(x)", f=function)
    with pytest.raises(KeyError, match="worn out") as raised:
        model.solve(threads=2, start={"x": [9, 9, 9]}, checkpoint=tmp_path / "best.json")
    result = raised.value.result
    assert result.feasible
    assert result.objective[0] in (27, 28)
    assert json.loads((tmp_path / "best.json").read_text())["objective"] == result.objective
    with pytest.raises(KeyError):
        model.check({"x": [10, 10, 9]})
    with pytest.raises(KeyError):
        model.solve(solutions=3, steps=20_000)


@pytest.mark.parametrize(
    "source", ["var x: -5..5  minimize f(x)", "var x: bool  minimize f(x)", "var x: 0..0  minimize f(x)"]
)
def test_an_exception_in_a_table_is_raised_when_it_is_reached(source):
    with pytest.raises(ZeroDivisionError):
        solved(source, f=Slow(lambda x: 1 / x))


def test_an_output_that_raises_does_not_cost_the_solution():
    with pytest.raises(ZeroDivisionError) as raised:
        solved("var x: 0..5  minimize x  output y = f(x)", f=lambda x: 1 / x)
    assert (raised.value.result["x"], raised.value.result.outputs) == (0, {"y": None})


@pytest.mark.parametrize("argument", ["x", "x + y + z"])
def test_nan_and_infinity_are_undefined(argument):
    function = Slow(lambda v: math.nan if v < 2 else -math.inf if v == 2 else v)
    model = compiled(f"var x, y, z: 0..5  minimize f({argument})", f=function)
    assert model.solve(steps=5000).objective == [3]
    verdict = model.check({"x": 2, "y": 0, "z": 0})
    assert (verdict.objective, verdict.violations[0].name) == ([None], "defined")


def test_results_take_part_in_ordinary_arithmetic_and_logic():
    def whole(x) -> int:
        return sum(x)

    source = """
        var x[0..2]: 0..3  constraint odd(x)
        minimize 1000 * f(x) * f(x) + [5, 4, 3][f(x) % 3] + round(g(x)) + max(f(x), 2)
    """
    result = solved(source, f=whole, g=Slow(lambda x: x[0] / 2), odd=Slow(lambda x: np.sum(x) % 2 == 1))
    assert result.objective == result.trace[-1][2:] == [1006]
    with pytest.raises(lsm.Error, match=r"f\(.*\) gave .* could overflow"):
        solved("var x, y, z: 1..9  minimize f(x, y, z) ** 2", f=lambda x, y, z: 10**12 * x)


def test_data_and_outputs_take_any_result():
    source = "var x: set(f(2))  maximize x  output word = name(x)"
    result = solved(source, f=lambda n: [n, n + 5], name=lambda x: "=" * (x - 4))
    assert result.outputs == {"word": "==="}


def test_time_and_interrupts_do_not_wait_for_a_move_of_many_calls():
    source = "var x[0..2]: 0..999999  minimize sum(f(x, i) for i in 1..40)"
    slow = Slow(lambda x, i: time.sleep(0.003) or x[0] + i)
    assert compiled(source, f=slow).solve(time=0.2, threads=2).feasible
    assert len(slow.calls) < 400

    def interrupting(x, i):
        if len(slow.calls) == 200:
            _thread.interrupt_main()
        return x[0] + i

    result = compiled(source, f=(slow := Slow(interrupting))).solve(time=60)
    assert result.interrupted
    assert result.feasible


@pytest.mark.parametrize(
    ("source", "functions", "message"),
    [
        ("minimize wearr(x)", {"wear": abs}, "unknown function 'wearr'; did you mean 'wear'"),
        ("minimize f(x, x)", {"f": lambda x: x}, "f cannot be called like this"),
        ("minimize f(x)", {"f": Slow(str)}, "must give a number or a Boolean"),
        ("minimize f(1) * x", {"f": lambda x: None}, "the result of f must be"),
        ("minimize x", {"f": 3}, "must be callable"),
        ("minimize x", {"sum": abs}, "is a built-in function"),
        ("minimize x", [abs], "must be a dict"),
    ],
)
def test_mistakes_are_explained(source, functions, message):
    with pytest.raises(lsm.Error, match=message):
        lsm.compile(f"var x: 0..3  {source}", functions=functions)


def test_a_parameter_may_be_named_functions():
    source = "param functions: int  var x: 0..functions  maximize "
    assert lsm.compile(source + "x", functions=3).solve()["x"] == 3
    assert lsm.compile(source + "x * f(2)", {"functions": 3}, functions={"f": abs}).solve()["x"] == 3


def test_calls_on_data_do_not_import_numba(tmp_path):
    code = (
        "lsm.compile('var x: 0..f(2)  maximize x', functions={'f': abs}); assert 'numba' not in sys.modules"
    )
    subprocess.run([sys.executable, "-c", f"import lsm, sys; {code}"], check=True, cwd=tmp_path)
