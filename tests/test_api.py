"""The Python interface."""

import json
import math
import os
import pickle
import signal
import subprocess
import sys

import networkx
import numpy as np
import pytest

import lsm
from lsm import models

PICK = "param n: int = 5\nvar x: 0..n\nmaximize x\noutput double = 2 * x"
# More pigeons than holes, in a form that only a search of every case could refute.
PIGEONS = "var x[1..9]: 1..8\nconstraint apart: x[i] != x[j] for i in 1..9 for j in 1..i - 1"
TOUR = "TYPE: TSP\nDIMENSION: 3\nEDGE_WEIGHT_TYPE: EUC_2D\nNODE_COORD_SECTION\n1 0 0\n2 3 4\n3 6 0\n"


def output_of(declaration, expression, *data, **named):
    model = lsm.compile(f"{declaration}\nvar z: bool\noutput it = {expression}", *data, **named)
    return model.check({"z": True}).outputs["it"]


def test_import_is_lazy(tmp_path):
    script = "import sys, lsm, lsm.cli; lsm.Error; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", script], cwd=tmp_path, text=True).split()
    assert not {"numpy", "numba", "networkx", "lark", "rich"} & set(loaded)


def test_a_hamilton_path_from_a_networkx_graph():
    graph = networkx.petersen_graph()
    result = lsm.compile(models.source("hamilton_path"), G=graph).solve(backend="anneal", seed=1)
    assert (result.status, result.objective, result.violations) == ("feasible", [], [])
    assert result["x"][0, 1] == result["x"][1, 0]
    path = networkx.Graph(edge for edge in graph.edges if result["x"][edge])
    assert networkx.is_tree(path)
    assert sorted(degree for _, degree in path.degree) == [1, 1] + [2] * 8


def test_check_gives_each_proximity():
    model = lsm.load("petersen")
    chosen = {(1, 6), (6, 8), (9, 6), (1, 2), (2, 3), (3, 4), (4, 5)}
    others = {(5, 1), (2, 7), (3, 8), (4, 9), (5, 10), (8, 10), (10, 7), (7, 9)}
    result = model.check({"x": {edge: edge in chosen for edge in chosen | others}})
    assert (result.status, result.proximity) == ("violated", 23)
    assert json.loads(result.to_json())["violations"] == [
        {"name": "spanning", "index": {}, "line": 8, "h": 22, "soft": False},
        {"name": "degree_bound", "index": {"v": 6}, "line": 9, "h": 1, "soft": False},
    ]
    assert "7 of 15 edges chosen" in str(result)
    assert "degree_bound [v = 6] (line 9): h = 1" in str(result)


def test_the_json_has_the_documented_shape(tmp_path):
    result = lsm.compile(PICK).solve(steps=1000, seed=np.int64(3))
    result.save(tmp_path / "result.json")
    saved = json.loads((tmp_path / "result.json").read_text())
    assert " ".join(saved) == "status objective proximity values outputs violations trace stats"
    assert (saved["objective"], saved["values"], saved["outputs"]) == ([5], {"x": 5}, {"double": 10})
    assert saved["trace"][-1][1:] == [0, 5]
    assert {"backend", "seed", "steps", "compile_seconds", "search_seconds"} <= set(saved["stats"])
    assert (result["x"], result["double"], saved["stats"]["seed"]) == (5, 10, 3)
    assert list(result) == ["x", "double"]
    with pytest.raises(KeyError, match="did you mean 'double'"):
        result["duble"]


def test_an_assignment_may_be_a_result_its_values_or_a_file(tmp_path):
    model = lsm.load("queens")
    result = model.solve()
    result.save(tmp_path / "queens.json")
    for given in (result, result.values, json.loads(result.to_json()), tmp_path / "queens.json"):
        assert model.check(given).status == "feasible"
        assert model.solve(start=given, steps=0).values == result.values


def test_variables_may_be_named_like_the_fields_of_a_result():
    model = lsm.compile("var values[1..1]: 0..3\nvar status: 0..3")
    result = model.check({"values": {1: 2}, "status": 3})
    assert model.check(json.loads(result.to_json())).values == result.values


def test_a_result_pickles_without_its_model():
    result = lsm.load("petersen").solve(solutions=2, steps=10**6)
    copy = pickle.loads(pickle.dumps(pickle.loads(pickle.dumps(result))))
    assert (str(copy), copy.to_json()) == (str(result), result.to_json())
    assert copy["x"] == dict(result["x"])
    assert all(copy["x"][v, u] == chosen for (u, v), chosen in result["x"].items())


def test_printing_builds_only_the_violations_that_it_shows():
    result = lsm.compile("var x: bool\nconstraint x or i < 0 for i in 1..200000").check({"x": False})
    assert "Violated (200,000)" in str(result)
    assert "... and 199,995 more on line 2" in str(result)
    assert "violations" not in vars(result)


def test_a_history_samples_the_course_of_a_run():
    model = lsm.compile("var x: 0..99\nconstraint x * x % 7 != 1\nmaximize x % 10 - x % 5")
    run = {"backend": "random-walk", "steps": 1000, "threads": 1, "start": {"x": 8}}
    every, few = (model.solve(history=samples, **run).history for samples in (2000, 100))
    assert every["steps"] == list(range(1001))
    assert (every["proximity"][0], every["objective"][0], set(every["objective"])) == (1, 5, {0, 5})
    assert few == {name: column[::16] for name, column in every.items()}


def test_the_same_seed_gives_the_same_result():
    model = lsm.load("queens", n=30)
    first, second = (model.solve(seed=7, steps=2000, threads=2) for _ in range(2))
    assert first.values == second.values


def test_failing_to_find_is_not_a_proof():
    result = lsm.compile(PIGEONS).solve(steps=2000)
    assert (result.status, result.feasible) == ("unknown", False)
    assert {violation.name for violation in result.violations} == {"apart"}


def test_an_empty_domain_is_a_proof():
    result = lsm.compile("var x: 1..0").solve()
    assert (result.status, result.values) == ("infeasible", {})


@pytest.mark.skipif(os.name != "posix", reason="sends a signal")
def test_an_interrupt_keeps_the_best_so_far():
    result = lsm.compile(PIGEONS).solve(time=60, on_progress=lambda _: signal.raise_signal(signal.SIGINT))
    assert result.interrupted
    assert len(result.values["x"]) == 9


@pytest.mark.parametrize("name", ["source", "model", "time", "data", "self", "max_terms"])
def test_a_parameter_may_have_any_name(name):
    assert output_of(f"param {name}: int", name, **{name: 3}) == 3


def test_the_term_limit_is_adjustable():
    with pytest.raises(lsm.ModelError):
        lsm.load("queens", n=1000, max_terms=100)


def test_data_comes_from_dicts_files_and_keywords(tmp_path):
    (tmp_path / "data.json").write_text('{"a": 1, "b": 2}')
    declaration = "param a, b, c: int"
    assert output_of(declaration, "[a, b, c]", tmp_path / "data.json", {"c": 3}, b=5) == [1, 5, 3]
    with pytest.raises(lsm.DataError, match="given twice"):
        output_of(declaration, "a", tmp_path / "data.json", {"b": 3})


def test_a_path_is_read_by_the_parameters_type(tmp_path):
    path = tmp_path / "three.tsp"
    path.write_text(TOUR)
    assert output_of("param C: set\nparam far[C, C]: int", "far[1, 3]", far=path) == 6
    assert output_of("param roads: graph", "roads.weight[2, 3]", roads=str(path)) == 5
    assert output_of("param label: str", "label", label="three.tsp") == "three.tsp"
    with pytest.raises(lsm.DataError, match="nothing that fits"):
        output_of("param S: set", "S", S=path)


def test_an_instance_file_brings_its_model_or_feeds_another(tmp_path):
    path = tmp_path / "three.tsp"
    path.write_text(TOUR)
    for model in (lsm.load(path), lsm.load("tsp", path)):
        assert model.check({"tour": [3, 1, 2]}).objective == [16]


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"time": -1}, "time must be at least 0"),
        ({"time": math.nan}, "time must be finite"),
        ({"time": "5"}, "time must be a number"),
        ({"steps": 1.5}, "whole number"),
        ({"steps": 10**400}, "64 bits"),
        ({"threads": 0}, "threads must be at least 1"),
        ({"threads": 10**6}, "threads must be at most"),
        ({"seed": -1}, "seed must be at least 0"),
        ({"target": 3}, "no objective"),
        ({"backend": "aneal"}, "did you mean 'anneal'"),
        ({"nonsense": 1}, "nonsense"),
        ({"time_limit": 1}, "did you mean 'time'"),
        ({"temperature": 1}, "it is for anneal"),
        ({"backend": "anneal", "temprature": 1}, "did you mean 'temperature'"),
        ({"history": 1}, "history must be at least 2"),
        ({"history": 9, "solutions": 2}, "together"),
        ({"start": 5}, "assignment"),
    ],
)
def test_bad_settings_are_refused(settings, cause):
    with pytest.raises(lsm.Error, match=cause):
        lsm.load("clauses").solve(**settings)


def test_errors_say_whose_fault_it_is():
    with pytest.raises(lsm.ModelError, match="<model>:1:"):
        lsm.compile("var x bool")
    with pytest.raises(lsm.ModelError, match="did you mean 'queens'"):
        lsm.load("quens")
    with pytest.raises(lsm.ModelError, match="load reads files"):
        lsm.compile("queens.lsm")
    with pytest.raises(lsm.ModelError, match="compile takes"):
        lsm.load(PICK)
    with pytest.raises(lsm.DataError):
        lsm.load("queens", m=3)


def test_plain_text_has_grids_and_cuts_long_values():
    model = lsm.compile('var on[{"a", "bc"}, 1..3]: bool\nvar long[1..999]: 0..1')
    values = {"on": [[True, False, True], [False, True, False]], "long": [0] * 999}
    text = str(model.check(values))
    assert "on =\n     1 2 3\n  a  X . X\n  bc . X .\n" in text
    assert "more}" in text
    assert len(text) < 1000
