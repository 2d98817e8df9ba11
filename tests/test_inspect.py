"""`lsm inspect` tells the truth about a model."""

import json

import naive
import pytest
from click.testing import CliRunner
from random_models import reducible_model

import lsm
from lsm.cli import cli

SOURCE = """var pick[1..2, 1..3]: bool
var x, total, known, idle: 0..20
var order[1..4]: 1..4
constraint once: sum(pick[i, j] for j in 1..3) == 1 for i in 1..2
constraint total == x + 2 * pick[1, 1] + 3 * pick[2, 2]
constraint known == 5
constraint apart: AllDifferent(order)
soft early: order[i] <= i for i in 1..4
maximize total * order[1] + x * order[2]
"""


@pytest.fixture(scope="module")
def inspection():
    return lsm.compile(SOURCE).inspect()


def test_each_variable_has_its_fate(inspection):
    fates = {name: {f: n for f, n in counts.items() if n} for name, counts in inspection.variables.items()}
    assert fates == {
        "pick": {"merged": 6},
        "x": {"searched": 1},
        "total": {"defined": 1},
        "known": {"fixed": 1},
        "idle": {"unused": 1},
        "order": {"searched": 4},
    }
    assert (inspection.sizes["variables"], inspection.sizes["searched"]) == (14, 7)


def test_each_statement_has_its_blocks(inspection):
    assert [(s.kind, s.name, s.line, s.count, bool(s.blocks), s.kept) for s in inspection.statements] == [
        ("constraint", "once", 4, 2, False, 0),
        ("constraint", None, 5, 1, True, 0),
        ("constraint", None, 6, 1, False, 0),
        ("constraint", "apart", 7, 1, False, 1),
        ("soft", "early", 8, 4, False, 0),
        ("maximize", None, 9, 1, True, 0),
    ]
    assert inspection.invariants == [
        "line 4: constraint once",
        "line 6: constraint",
        "line 7: constraint apart",
    ]
    assert {"change", "swap"} <= set(inspection.moves)


def test_the_costliest_line_comes_first():
    source = """var x[1..20]: 0..9
    constraint few: x[i] + x[i + 1] <= 12 for i in 1..19
    constraint many: x[i] * x[j] <= 70 for i in 1..20 for j in 1..i - 1"""
    inspection = lsm.compile(source).inspect()
    few, many = (statement.touched for statement in inspection.statements)
    assert 2 <= few <= 6
    assert many > 5 * few
    assert "many" in str(inspection).splitlines()[-2]


@pytest.mark.parametrize(
    "condition",
    [
        "x < y",
        "x - 1 >= y - (x - 2)",
        "not x == y",
        "not x != 2 * y",
        "0 < x <= y",
        "not 0 < x <= y",
        "p == (x > 1)",
        "x > 1 and not p -> y in {0, 3}",
        "not (p or x == 3)",
        "x == 0 if p else y > 2",
        "all(x + i > y for i in 0..2 if i != 1)",
        "not all(x + i > y for i in 0..2)",
        "x / 2 < y + 0.25",
        "(x, y) <= (1, 2)",
    ],
)
def test_the_formula_is_the_proximity(condition):
    declarations = "var x, y: 0..3 var p: bool\n"
    (statement,) = lsm.compile(f"{declarations}constraint {condition}").inspect().statements
    judge = naive.Model(f"{declarations}constraint {condition}\noutput h = {statement.formula}")
    for verdict in map(judge.judge, judge.assignments()):
        assert verdict.outputs["h"] == pytest.approx(verdict.proximity)


@pytest.mark.parametrize("seed", range(20))
def test_invariants_hold_wherever_a_search_stops(seed):
    model = lsm.compile(reducible_model(seed))
    inspection = model.inspect()
    kept = {s.line for s in inspection.statements if s.label in inspection.invariants}
    result = model.solve(backend="anneal", steps=seed % 3, threads=1)
    assert kept.isdisjoint(violation.line for violation in result.violations)


def test_the_command():
    text, as_json = (
        CliRunner().invoke(cli, ["inspect", "queens", "n=9", *flags]) for flags in ([], ["--json"])
    )
    assert "line 7: constraint rising\n  h = repeats(row[c] + c for c in 1..n)\n" in text.stdout
    assert json.loads(as_json.stdout)["sizes"]["searched"] == 9


def test_a_model_without_choices():
    assert "no solution" in str(lsm.compile("var x: 0..3 constraint x > 5").inspect())
    assert "Moves: none" in str(lsm.compile("minimize 3").inspect())
    with pytest.raises(lsm.DataError, match="empty domain"):
        lsm.compile("var x: 1..0").inspect()
