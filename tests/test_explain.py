"""Why a result is as it is: the breakdown, the sides of violations, and conflicts."""

import json
import pickle

import pytest

import lsm

SHOP = """
param price[1..3]: int = [5, 7, 2]
var buy[1..3]: 0..9
let goods = sum(price[i] * buy[i] for i in 1..3)
maximize goods - (2 * sum(buy[i] for i in 1..3) - 4) + -max(buy)
soft few: buy[i] <= 2 penalty 10 * (buy[i] - 2) for i in 1..3
soft buy[1] == 0
minimize buy[1] / 2
"""
HARMLESS = "var z[1..100]: 0..9\n" + "".join(
    f"constraint z[{i}] + z[{i % 100 + 1}] >= {i % 7}\n" for i in range(1, 101)
)


def test_the_breakdown_adds_up_by_term_and_soft_constraint():
    result = lsm.compile(SHOP).check({"buy": [3, 0, 5]})
    assert [(e["objective"], e["term"], e["value"]) for e in result.breakdown] == [
        (0, "goods", 25),
        (0, "-2 * sum(buy[i] for i in 1..3)", -16),
        (0, "4", 4),
        (0, "-max(buy)", -5),
        (0, "few", -40),
        (0, "buy[1] == 0", -1),
        (1, "buy[1] / 2", 1.5),
    ]
    assert result.objective == [-33, 1.5]
    goods, scaled, *_, few, _, _ = result.breakdown
    assert goods["parts"] == [{"index": {"i": 1}, "value": 15}, {"index": {"i": 3}, "value": 10}]
    assert [part["value"] for part in scaled["parts"]] == [-10, -6]
    assert (few["soft"], few["broken"], few["line"]) == (True, 2, 6)


def test_a_ranked_penalty_counts_once():
    source = "var x: 0..9  soft low: x < 2 penalty 7  soft x < 3  minimize x  minimize penalty(low)"
    entries = lsm.compile(source).check({"x": 5}).breakdown
    assert [(e["objective"], e["term"], e["value"]) for e in entries] == [
        (0, "x", 5),
        (0, "x < 3", 1),
        (1, "penalty(low)", 7),
    ]


def test_a_long_or_undefined_objective_is_broken_down_too():
    long = lsm.compile("var x: 0..3  minimize " + " - ".join(["x"] * 500)).check({"x": 2})
    assert len(long.breakdown) < 60
    assert sum(entry["value"] for entry in long.breakdown) == long.objective[0]
    undefined = lsm.compile("var x: 0..3  minimize 6 // x + 1").check({"x": 0})
    assert [entry["value"] for entry in undefined.breakdown] == [None, 1]


@pytest.mark.parametrize(
    ("condition", "sides"),
    [
        ("x + 1 <= 2", [(4, "<=", 2)]),
        ("0 <= x <= 2", [(3, "<=", 2)]),
        ("not x == 3", [(3, "!=", 3)]),
        ("x > 0 and s == 'b'", [("a", "==", "b")]),
        ("x == 3 -> s != 'a'", [(3, "!=", 3), ("a", "!=", "a")]),
        ("all(x != i for i in 1..5)", [(3, "!=", 3)]),
        ("small[2]", [(3, "<", 2)]),
        ("(x == 3) == false", [(3, "!=", 3)]),
        ("x in {1, 2}", [(3, "in", [1, 2])]),
        ("x in 10..1000000000", [(3, "in", "10..1000000000")]),
        ("x < 1 if s == 'a' else x > 7", [(3, "<", 1)]),
        ("AllDifferent([x, 3])", []),
    ],
)
def test_a_violation_has_the_values_on_both_sides(condition, sides):
    source = f"var x: 0..9  var s: {{'a', 'b'}}  let small[n in 1..2] = x < n  constraint {condition}"
    (violation,) = lsm.compile(source.replace("'", '"')).check({"x": 3, "s": "a"}).explain().violations
    assert [(side["left"], side["operator"], side["right"]) for side in violation.sides] == sides


def test_only_an_explanation_adds_to_the_json():
    result = lsm.compile(SHOP).check({"buy": [3, 0, 5]})
    plain, explained = (json.loads(result.to_json(explain=explain)) for explain in (False, True))
    assert list(plain["violations"][1]) == ["name", "index", "line", "h", "soft"]
    assert explained["violations"][1] == plain["violations"][1] | {
        "sides": [{"left": 5, "operator": "<=", "right": 2, "text": "buy[i] <= 2"}],
        "penalty": 30,
    }
    assert explained.keys() - plain.keys() == {"breakdown"}
    assert "few [i = 3] (line 6): h = 3, penalty 30, needs 5 <= 2" in str(result)
    assert "-40  soft few (line 6, 2 broken)" in str(result.explain())


def conflict_of(source, **options):
    result = lsm.compile(source).solve(steps=20_000, threads=1, **options)
    return result, [(c["line"], c["indices"]) for c in result.conflict["constraints"]]


def test_two_lines_are_named_among_a_hundred():
    result, named = conflict_of(f"var x: 0..99\nconstraint x > 5\n{HARMLESS}constraint x < 3")
    assert (named, result.conflict["proved"]) == ([(2, [{}]), (104, [{}])], True)
    assert "These constraints cannot all hold:\n  line 2: x > 5\n  line 104: x < 3\n" in str(result)
    assert pickle.loads(pickle.dumps(result)).conflict == json.loads(result.to_json())["conflict"]


def test_a_conflict_that_only_search_shows_is_not_called_proved():
    source = f"var a, b, c: 0..9999\nconstraint a < b\nconstraint b < c\n{HARMLESS}constraint c < a"
    result, named = conflict_of(source)
    assert [line for line, _ in named] == [2, 3, 105]
    assert (result.status, result.conflict["proved"]) == ("unknown", False)
    assert "no proof" in str(result)


def test_the_turns_that_conflict_are_named_and_may_prove_the_status():
    edges = "[(i, i + 1) for i in 1..59] + [(20, 22)]"
    source = f"var c[1..60]: 1..2\nconstraint (c[u] + c[v]) % 2 == 1 for (u, v) in {edges}"
    result, [(_, turns)] = conflict_of(source, diagnose=True)
    assert [(turn["u"], turn["v"]) for turn in turns] == [(20, 21), (21, 22), (20, 22)]
    assert result.status == "infeasible"


def test_lists_conflict_with_what_keeps_them_apart():
    source = "var r[1..2]: list(1..5)\nconstraint Partition(r)\nconstraint len(r[k]) <= 2 for k in 1..2"
    assert [line for line, _ in conflict_of(source)[1]] == [2, 3]
    assert [
        line for line, _ in conflict_of(f"var x: 0..5  constraint x > 7\n{source.replace('<= 2', '<= 3')}")[1]
    ] == [1]


def test_there_is_no_conflict_where_there_is_a_solution():
    model = lsm.load("queens", n=12)
    assert model.solve().conflict is None
    unlucky = model.solve(steps=0)
    assert (unlucky.conflict, unlucky.status) == (None, "unknown")
