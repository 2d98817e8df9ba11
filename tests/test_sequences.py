"""Slices, steps, `zip`, `sorted` and `runs` give what Python does, on data and on variables."""

import itertools
import random
from collections import namedtuple

import numpy as np
import pytest

import lsm
from lsm.backends.engine.run import Limits, Run
from lsm.compiler.ground import ground
from lsm.compiler.lower import lower
from lsm.dsl import parse

DECLARATIONS = """
var x[0..5], a, b: 0..3
var p: permutation(0..4)
let L = [4, 1, 3, 3, 0, 2]
let X = [v for v in x]
let F = [v for v in x if v != a]
"""


class Stretch(namedtuple("Stretch", "value length")):
    start = inner = None


def runs(items):
    found, start = [], 0
    for value, group in itertools.groupby(items := list(items)):
        found.append(run := Stretch(value, len(list(group))))
        run.start, run.inner = start, start > 0 and start + run.length < len(items)
        start += run.length
    return found


SEQUENCES = ["L", "x", "X", "F", "p"]
LISTS = [
    "S[1:3]",
    "S[2:]",
    "S[:-1]",
    "S[-2:]",
    "S[:9]",
    "S[7:]",
    "S[::2]",
    "S[::-1]",
    "S[4:1:-2]",
    "S[-1:-9:-1]",
    "S[a:]",
    "S[:a]",
    "S[a : a + b]",
    "S[a :: b + 1]",
    "S[1:][1:]",
    "reversed(S)",
    "sorted(S)",
    "sorted(S, reverse=a > 1)",
    "sorted(S, key=lambda v: v % 2)",
    "sorted(S, key=lambda v: (v % 2, -v), reverse=true)",
    "sorted(S, key=lambda v: x[v] + 0.5)",
    "[10 * i + v for i, v in enumerate(S)]",
    "[10 * i + v for i, v in enumerate(S, start=a)]",
    "[10 * u + v for u, v in zip(S, S[1:])]",
    "[100 * u + 10 * v + w for u, v, w in zip(S, F, L)]",
    "[10 * v + n for v, n in runs(S)]",
    "[10 * r.start + r.length for r in runs(v > 1 for v in S) if r.value or r.inner]",
]
EXPRESSIONS = [form.replace("S", name) for form in LISTS for name in SEQUENCES] + [
    "range(a)",
    "range(a, 9, 2)",
    "range(7, a, -1 - b)",
    "[v in range(9, 0, -3) for v in x]",
    "[v in range(a, 9, 2) for v in L]",
    "[len(range(a, b)), len(range(b, 9, 3)), min(range(9, a, -2)), max(range(a, 9, 4))]",
    "[range(1, 99, 7)[a], range(1, 99, 7)[2:][b]]",
    "range(0, 6, 2) if a > 1 else range(3)",
]
TOTALS = [
    "sum(max(0, r.length - 2) for r in runs(x))",
    "sum(r.length < 3 for r in runs(v > 1 for v in x) if r.value and r.inner)",
    "sum(r.length ** 2 * (r.value + 1) for r in runs(x))",
    "sum(5 for v, n in runs(v > 1 for v in x) if n > 2)",
    "sum(r.length / 4 for r in runs(v > 1 for v in x) if not r.inner)",
    "sum(10 - r.length for r in runs(v > 1 for v in x))",
    "sum(n > k for k in range(3) if k != a for v, n in runs(x[k:]))",
    "sum(r.start for r in runs(x))",
    "sum(r.length > a for r in runs(x))",
    "all(2 <= r.length <= 3 for r in runs(v > 1 for v in x) if r.value)",
]


def assignments(count=12):
    draw = random.Random(1)
    for _ in range(count):
        scalars = {"a": draw.randrange(4), "b": draw.randrange(4)}
        yield scalars | {"p": draw.sample(range(5), 5), "x": draw.choices(range(4), [1, 3, 3, 1], k=6)}


def in_python(expression, values):
    x, a = values["x"], values["a"]
    names = {"L": [4, 1, 3, 3, 0, 2], "X": x, "F": [v for v in x if v != a], "runs": runs, "true": True}
    return eval(expression, names | values)


def grounded(statements):
    return ground(parse(DECLARATIONS + statements), {})


def in_the_circuit(model, values):
    return model.assess(model.encode(values))


MEASURES = "minimize len(it)  minimize sum(it)  minimize sum((k + 1) * it[k] for k in 0..7 if k < len(it))"


def measures(items):
    return [len(items), sum(items), sum((k + 1) * item for k, item in enumerate(items[:8]))]


@pytest.mark.parametrize("expression", [form.replace("S", "route") for form in LISTS])
def test_the_search_sees_the_same_of_a_list_variable(expression):
    problem = lower(grounded(f"var route: list(0..4)  let it = {expression}  {MEASURES}"))
    worker = Run(problem, Limits(), None).workers[0]
    worker.begin()
    for _ in range(8):
        worker.load(worker.random_values())
        values = problem.grounded.decode(problem.translation.to_model(worker.search.value))
        items = list(in_python(expression, values | {"x": list(values["x"].values())}))
        assert worker.search.cost.tolist() == [0, *measures(items)]


@pytest.mark.parametrize("expression", EXPRESSIONS)
def test_a_list_is_that_of_python(expression):
    model = grounded(f"let it = {expression}  output items = it  {MEASURES}")
    for number, values in enumerate(assignments(4)):
        items = list(in_python(expression, values))
        assert in_the_circuit(model, values).objective == measures(items)
        if not number:
            assert model.assess(model.encode(values)).outputs["items"] == items


@pytest.mark.parametrize("expression", TOTALS)
def test_a_total_over_runs_is_that_of_python(expression):
    model = grounded(f"minimize {expression}")
    for values in assignments(60):
        assert in_the_circuit(model, values).objective == [in_python(expression, values)]


def test_bounds_on_runs_are_graded():
    model = grounded("constraint 2 <= r.length <= 3 for r in runs(v > 1 for v in x) if r.value")
    for values in assignments(60):
        sizes = [r.length for r in runs(v > 1 for v in values["x"]) if r.value]
        assert in_the_circuit(model, values).proximity == sum(max(2 - n, n - 3, 0) for n in sizes)


@pytest.mark.parametrize(
    "statement",
    [
        'constraint 2 <= r.length <= 5 for n in 1..3 for r in runs(d != "off" for d in duty[n]) if r.value',
        'constraint all(k <= 3 for n in 1..3 for v, k in runs(duty[n]) if v == "night")',
        "soft r.length >= 3 penalty 7 for n in 1..3 for r in runs(duty[n]) if r.inner",
    ],
)
def test_bounds_on_runs_need_no_general_block(statement):
    model = ground(parse('var duty[1..3, 1..14]: {"day", "night", "off"} ' + statement), {})
    assert "general" not in {plan.kind.name for plan in lower(model).plans}


@pytest.mark.parametrize("size", [1, 2, 3, 7, 16, 21])
def test_variables_are_sorted_at_any_length(size):
    model = lsm.compile(f"var x[1..{size}]: 0..99  minimize sum(k * v for k, v in enumerate(sorted(x)))")
    for seed in range(20):
        values = np.random.default_rng(seed).integers(100, size=size)
        assert model.check({"x": values}).objective == [np.sort(values) @ np.arange(size)]


ARRAYS = """
let m[i in 1..3, j in 1..4] = 10 * i + j
let name[s in {"mon", "tue", "wed"}] = s + "!"
let slot[t in 0..60 step 15] = t
let signed[k in -2..2] = k
"""


@pytest.mark.parametrize(
    ("expression", "value"),
    [
        ("m[2, 2:4]", [22, 23]),
        ("m[:, 1]", [11, 21, 31]),
        ("m[2:, -2:]", [23, 24, 33, 34]),
        ("m[:2]", [11, 12, 13, 14]),
        ("m[1][0:99]", [11, 12, 13, 14]),
        ("m[1, 2..3]", [12, 13]),
        ("m[{3, 1}, 4]", [34, 14]),
        ('name["tue":]', ["tue!", "wed!"]),
        ("name[:-1]", ["mon!", "tue!"]),
        ("slot[10:45]", [15, 30]),
        ("slot[50::-1]", [45, 30, 15, 0]),
        ("signed[-1:]", [-1, 0, 1, 2]),
        ("[[1, 2], [3, 4]][:, 1]", [2, 4]),
        ("10..1 step -4", [10, 6, 2]),
        ("1..0 step 2", []),
        ("(0..9 step 3) | (0..4 step 2)", [0, 3, 6, 9, 2, 4]),
        ("position(0..10 ** 15 step 5, 10 ** 14)", 2 * 10**13),
        ('sorted(["pear", "fig", "Kiwi"])', ["Kiwi", "fig", "pear"]),
        ("sorted([[2, 1], [1, 5, 3], [], [1]])", [[], [1], [1, 5, 3], [2, 1]]),
        ("sorted([-3, 1, -2], key=abs)", [1, -2, -3]),
        ("sorted([(2, 1), (1, 5), (1, 2)])", [[1, 2], [1, 5], [2, 1]]),
        ("[sorted([]), zip([], [1]), runs([]), enumerate([]), [][1:]]", [[]] * 5),
        ('runs(["a", "a", "b"])', [["a", 2], ["b", 1]]),
        ('f"{m[1, 1]} of {{{name["mon"]}}}"'.replace('"mon"', "'mon'"), "11 of {mon!}"),
    ],
)
def test_value(expression, value):
    assert lsm.compile(f"{ARRAYS} output it = {expression}").check({}).outputs["it"] == value


def test_a_range_with_a_step_is_not_expanded_to_be_a_domain():
    model = lsm.compile("var t: 3..10 ** 15 step 7  constraint t >= 10 ** 12  minimize t")
    assert model.check({"t": 3 + 7 * 10**12}).status == "feasible"
    with pytest.raises(lsm.DataError, match="not in its domain"):
        model.check({"t": 4})


def test_a_computed_negative_bound_is_undefined():
    model = lsm.compile("var k: 0..3  constraint len([1, 2, 3][k - 1 :]) > 0")
    assert [v.name for v in model.check({"k": 0}).violations] == ["defined"]


def test_evenly_spaced_numbers_are_such_a_range():
    model = ground(parse("var t: {15 * k for k in 0..95}  minimize t"), {})
    assert not model.circuit.tables
    assert model.assess(model.encode({"t": 45})).objective == [45]
