"""Grounding: the shape of the circuit, the corners of the language, and the limits."""

import random
import sys

import naive
import numpy as np
import pytest

from lsm.compiler import columns
from lsm.compiler.circuit import Op
from lsm.compiler.ground import ground, lets, loops
from lsm.dsl import ModelError, parse

VARIABLES = """var x, y: 0..3 var p: bool var a[0..3]: 0..3 var t: permutation({5, 2, 9})
let G = graph([(0, 1), (2, 1), (2, 3), (3, 3)]) var e[G.edges]: bool
"""


def grounded(source, **data):
    return ground(parse(source), data)


def operations(source, **data):
    model = grounded(source, **data)
    roots = [family.h.node for family in model.constraints] + [o.value.node for o in model.objectives]
    used = model.circuit.op[model.circuit.reachable(np.concatenate(roots))]
    return {Op(op).name for op in used} - {"NOTHING", "VARIABLE"}


def output(source):
    model = grounded(source)
    return model.assess(np.zeros(len(model.circuit.sizes), np.int64)).outputs["it"]


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ('var s: {"a", "b"} constraint s == "b"', {"ZERO"}),
        ("var c[1..2]: {3, 9, 4} constraint c[1] != c[2]", {"SUM", "ZERO"}),
        ('var c[1..3]: {"a", "b", "c"} constraint AllDifferent(c)', {"DISTINCT"}),
        ("let S = {7, 2, 4} let d[i in S, j in S] = i * j var u, v: S minimize d[u, v]", {"SUM", "LOOKUP"}),
        ("var t: permutation({7, 2, 4}) minimize position(t, 2)", set()),
        ("var x[1..3]: bool constraint any(x[i] if i > 1 else not x[i] for i in 1..3)", {"MAX"}),
        ("var x: 1..9 var y: 0..9 minimize y // x", {"FLOOR_DIVIDE"}),
    ],
)
def test_variables_stay_in_plain_sight(source, expected):
    assert operations(source) == expected


@pytest.mark.parametrize(
    "statements",
    [
        "constraint a[i] <= a[j] for i in 0..3 for j in 0..3 if j % 2 == i % 2 and i != j",
        "minimize sum(a[i] * j for k in 0..2 for i in 0..3 for j in 0..i if i + j == k)",
        'let N = ["a", "b", "a", 7] minimize sum(a[j] for n in ["a", "z"] for j in 0..3 if N[j] == n)',
        "minimize sum(e[u, v] * i for i in 0..3 for (u, v) in G.edges if u == i and v == 3 - i // 2)",
        "minimize sum(a[j] for i in 0..3 if a[i] > 1 for j in 0..3 if (j // 2, 1) == (i, 1))",
        "minimize sum(e[f] for i in 0..3 for f in G.edges if f == (i, 1))",
        "minimize sum(a[j] for i in 0..3 for j in 0..3 if j * 0.1 == i / 10)",
        "minimize sum(a[j] for i in 0..3 for j in 0..3 if j > 0 and 3 // j == i)",
        "minimize sum(a[u.n] for r in T for u in U if u.at == r)",
        "minimize sum(i * a[i] for i in x..y)",
        "minimize sum(v for v in G.neighbors[x]) + degree(G, e, y)",
        "minimize G.weight[x, y] + e[y, x]",
        "minimize [v for v in a if v > 1][x]",
        "minimize sum(u * v for (u, v) in cycle([v + 1 for v in a if v != x]))",
        "minimize position([v for v in a if v != y], x)",
        "minimize sum({v for v in a}) + sum({i % 2 + 5 for i in 0..3 if a[i] > 1})",
        "minimize len({(a[i], a[3 - i] > 1) for i in 0..3})",
        "minimize sum(([1, 2] if p else [x, y, 7]) + t)",
        "let far[k in {1, 10 ** 12, 2, -10 ** 13}] = k % 7 minimize far[x * 10 ** 12 + y]",
        "let m[i in 0..3, j in 0..i] = a[i] * j minimize m[x, y]",
        "let m[i in 0..3, j in {i, 3, 0}] = a[i] + j minimize m[x, y]",
        "constraint (x, y) < (a[0], a[1]) or {x, y} == {1, 2} or [v for v in a if v > 1] == [2, 3]",
        "constraint any(6 // a[i] > 2 for i in 0..3 if 4 // (x + i) > 1)",
        "constraint 0 < x < 6 // x",
        "let s[i in 0..3] = a[i] + (s[i - 1 - p] if i > 1 else 0) minimize s[3]",
        "let ok[i in 0..3] = i == 0 or a[i] > 0 and ok[(i - 1) // 2] minimize sum(ok)",
        "let f[i in 0..6] = 0 if i == 0 else i - f[f[i - 1]] minimize f[x + y]",
        "let q[i in 0..3] = 6 // (i - 1) constraint x == 1 or q[x] > 0",
        "let H[k in 1..2] = graph([(0, k), (1, 3)]) minimize sum(len(H[k].neighbors[1]) for k in 1..2)",
        "var b[0..3]: 0..1 minimize (a if p else b)[x] + sum(c[1] for c in [a, b])",
        "constraint u < v for (u, v) in pairwise(t) if u != 2",
        "soft a[i] <= 1 penalty 6 // a[i] for i in 0..3 if a[i] != x",
    ],
)
@pytest.mark.parametrize("chunk", [3, 1 << 16])
def test_agrees_with_the_judge(statements, chunk, monkeypatch):
    monkeypatch.setattr(loops, "_FEWEST_PAIRS", 0)
    monkeypatch.setattr(columns, "CHUNK", chunk)
    monkeypatch.setattr(lets, "CHUNK", chunk)
    source = f"param T: table(id: str) param U: table(at: T, n: int) {VARIABLES} {statements}"
    data = {"T": [{"id": "a"}, {"id": "b"}], "U": [{"at": "b", "n": 1}, {"at": "b", "n": 2}]}
    model, judge, rng = grounded(source, **data), naive.Model(source, data), random.Random(0)
    for _ in range(25):
        values = judge.draw(rng)
        ours, theirs = model.assess(model.encode(values)), judge.judge(values)
        assert any(violation["name"] == "defined" for violation in ours.violations) == theirs.undefined
        assert ours.objective == theirs.objective
        if not theirs.undefined:
            assert [v["index"] for v in ours.violations] == [v.index for v in theirs.violations]
            assert theirs.inexact or ours.proximity == theirs.proximity


@pytest.mark.parametrize(
    ("source", "value"),
    [
        (
            "let m[i in 1..2, j in 1..2] = 2 * i + j output it = (m[2], m[1][2], sum(m[2]))",
            [{"1": 5, "2": 6}, 4, 11],
        ),
        ('output it = (min("pear", "fig"), "a" + "b", "a" < "b")', ["fig", "ab", True]),
        ('let L = [1, [2, 3], "a"] output it = (L[0] + 1, sum(L[1]), L)', [2, 5, [1, [2, 3], "a"]]),
        ("output it = {{1, 2}, {2, 1}, {3}}", [[1, 2], [3]]),
        ("output it = ({1} < {1, 2}, {1} <= {1}, {1} > {1}, {3} >= {1})", [True, True, False, False]),
        ("output it = (len(1..10 ** 15), 7 in 1..10 ** 15, max(0..10 ** 15 & 5..9))", [10**15, True, 9]),
        ("output it = graph([(1, 2, 0.5), (2, 3)])", {"nodes": [1, 2, 3], "edges": [[1, 2, 0.5], [2, 3, 1]]}),
        ("let P[i in 0..2] = [0] if i == 0 else P[i - 1] + [i] output it = P[2]", [0, 1, 2]),
        ("let ok[i in 0..3] = i == 0 or ok[i // 2] output it = all(ok)", True),
        ('var x: 0..9 output it = "n" + ("o" if x == 0 else "ew")', "no"),
        ("var x: 0..1 let big = exp(800 - 800 * x) output it = big", None),
    ],
)
def test_outputs(source, value):
    assert output(source) == value


def test_an_output_adds_nothing_to_the_circuit():
    model = grounded("var t: permutation(1..5) output it = position(t, 3) * t[0]")
    assert (len(model.circuit), len(model.circuit.sizes)) == (6, 5)


def test_an_undefined_turn_costs_one_and_is_named():
    model = grounded("var x[1..2]: 0..3\nconstraint 6 // x[i] + 6 % x[i] > 99 for i in 1..2 if i == 2")
    violation = {"name": "defined", "index": {"i": 2}, "line": 2, "h": 1, "soft": False}
    assert model.assess(model.encode({"x": [1, 0]})).violations == [violation]


def test_an_equality_filter_is_a_join():
    source = "var x[1..9000]: bool constraint x[i] or x[j] for i in 1..9000 for j in 1..9000 if j // 2 == i"
    assert len(ground(parse(source), {}, max_terms=100_000).constraints[0].h) == 8999


def test_a_large_formula_is_not_stored():
    source = """let S = 1..10 ** 5 let d[a in S, b in S] = abs(a - b)
        var u, v: S minimize d[u, v] + d[7, 2]"""
    model = grounded(source)
    assert not model.circuit.tables
    assert model.assess(model.encode({"u": 3, "v": 90_003})).objective == [90_005]


def test_a_long_recurrence_needs_no_recursion():
    model = grounded("var x: 0..9 let ok[t in 0..1500] = t == 0 or ok[t - 1] and x > 4 constraint ok[1500]")
    assert model.assess(model.encode({"x": 5})).proximity == 0


@pytest.mark.parametrize("opening", ["(x > 0 and not ", "any([x == 0, ", "(p if x > 1 else x == 1 + 2 * -"])
def test_the_deepest_nesting_works(opening):
    limit, closing = sys.getrecursionlimit(), "])" if "[" in opening else ")"
    depth = 200 // len(closing) // (2 if "if" in opening else 1)
    model = grounded(f"var x: 0..2 var p: bool constraint {opening * depth}p{closing * depth}")
    assert model.assess(model.encode({"x": 0, "p": True})).proximity >= 0
    assert sys.getrecursionlimit() == limit


def test_an_empty_domain_is_reported():
    model = grounded("var x[i in 1..3]: i..2 minimize sum(x)")
    assert (model.empty_domain, model.circuit.sizes.tolist()) == ("x[3] has an empty domain", [2, 1, 1])


def test_views():
    model = grounded(VARIABLES + "var m[1..2, {(1, 2)}]: 4..5")
    assignment = model.encode(naive.Model(VARIABLES).draw(random.Random(1)) | {"m": np.array([[5], [4]])})
    views = {array.name: model.view(array.name, assignment) for array in model.arrays}
    assert dict(views["m"]) == {(1, (1, 2)): 5, (2, (1, 2)): 4}
    assert (views["m"][2, 1, 2], views["e"][1, 2], sorted(views["t"])) == (4, views["e"][2, 1], [2, 5, 9])
    assert (0, 2) not in views["e"]
    assert (model.encode(views) == assignment).all()


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ("minimize sum(summ([]) for i in [])", "did you mean 'sum'"),
        ("minimize abs(1, 2)", r"the form is abs\(x\)"),
        ("var x: {0.5, 1}", "not floats"),
        ("var x: {{1}, {2}}", "a member of this one is a set"),
        ("var x[1..3]: bool constraint x[i + 1] for i in 1..3", r"index 4 .* takes 1..3 .*where i = 3"),
        ('let c[k in {"red"}] = 1 minimize c["rad"]', "did you mean 'red'"),
        ('var s: {"on", "off"} constraint s in {"of"}', "did you mean 'off'"),
        ("let s[t in 0..3] = s[t - 1] minimize s[3]", "index -1 is out of range"),
        ("let f[i in 0..2] = f[1 + i % 2] minimize f[0]", r"f\[1\] needs f\[2\] needs f\[1\]"),
        ("var x: bool output it = x + [1][3]", "out of range"),
        ("var x: bool constraint x & x", "did you mean 'and'"),
        ("let G = graph([(1, 2)]) var x[G.edge]: bool", "did you mean 'edges'"),
        ("let G = graph(1..2, [(1, 3)])", "not among the nodes"),
        ("constraint true for i in 1..1000 for j in 1..1000 for k in 1..1000", "1,000,000,000 terms"),
        ("constraint sum(i + j for j in 1..1000) > 0 for i in 1..10 ** 6", "too large"),
    ],
)
def test_refusals(source, message):
    with pytest.raises(ModelError, match=message) as caught:
        grounded(source)
    assert caught.value.place is not None


@pytest.mark.parametrize(
    "whole",
    [
        lambda terms: " - ".join(terms),
        lambda terms: f"sum(k * [{', '.join(terms)}][k] for k in 0..19)",
        lambda terms: " or ".join(f"{term} > 8" for term in terms),
    ],
)
@pytest.mark.parametrize(
    "term",
    ["{0} * a[{1}]", "a[(i + {0}) % 4] / {0}.5", "(a[{1}] == {1})", "{0} // (a[{1}] + {1})", "x ** {1}"],
)
def test_operands_written_alike_mean_what_they_say(term, whole):
    terms = [term.format(n + 1, n % 4) if n % 7 else "abs(y - i)" for n in range(20)]
    source = f"var x, y: 0..3 var a[0..3]: 0..3 minimize sum((i + 1) * ({whole(terms)}) for i in 0..2)"
    model, judge, rng = grounded(source), naive.Model(source), random.Random(0)
    for values in (judge.draw(rng) for _ in range(5)):
        assert model.assess(model.encode(values)).objective == pytest.approx(judge.judge(values).objective)


def test_an_error_among_operands_written_alike_has_its_own_place():
    source = "var a[0..19]: bool minimize\n" + " +\n".join(f"2 * a[{n + 1}]" for n in range(20))
    with pytest.raises(ModelError, match="index 20 is out of range") as caught:
        grounded(source)
    assert caught.value.place.line == 21


def test_constraints_written_alike_keep_their_own_lines_and_formulas():
    forms = ['x["{0}"] + {1} * x["{2}"] >= 5', 'x["{0}"] == {1} or not x["{2}"] < 2', '6 // x["{0}"] > {1}']
    rules = [
        f"constraint c{n}: " + forms[n % 3].format("abc"[n // 9], n % 4, "abc"[n % 2]) for n in range(27)
    ]
    source = "\n".join(['var x[{"a", "b", "c"}]: 0..3', *rules])
    model, judge, rng = grounded(source), naive.Model(source), random.Random(0)
    for values in (judge.draw(rng) for _ in range(10)):
        alone = [
            grounded(source[: source.index("\n")] + "\n" * at + rule) for at, rule in enumerate(rules, 1)
        ]
        expected = [v for one in alone for v in one.assess(one.encode(values)).violations]
        assert model.assess(model.encode(values)).violations == expected
    assert len(model.formulas.numeric) == 36


def test_a_table_may_come_as_a_matrix():
    source = "param T: table(id: int, size: float) output it = [t.size for t in T if t.id > 1]"
    model = grounded(source, T=np.array([[1, 0.5], [2, 1.5]]))
    assert model.assess(np.zeros(0, np.int64)).outputs == {"it": [1.5]}


@pytest.mark.parametrize("operation", [np.add, np.maximum, np.logical_or])
@pytest.mark.parametrize("counts", [[1], [3], [2, 1, 3], [9]])
def test_many_short_rows_reduce_like_any_others(operation, counts):
    offsets = columns.offsets_of(np.array(counts * 300))
    items = np.random.default_rng(0).integers(-2, 3, offsets[-1])
    items = items > 0 if operation is np.logical_or else items
    assert (columns.reduce_rows(operation, items, offsets) == operation.reduceat(items, offsets[:-1])).all()
