"""Holds the product to the naive judge on random models.

The tests take the first few seeds. `python tests/test_brute_force.py 0 5000` takes as many as you like.
"""

import argparse
import itertools
import json
import logging
import math
import random
import traceback
from functools import partial

import conftest  # noqa: F401 (it turns bounds checks on, also for a run as a script)
import naive
import pytest
from census import Census, near
from random_lists import list_model, route_model
from random_models import random_model, reducible_model, structured_model, subgraph
from random_planning import packing_model, plan_model
from random_schedules import schedule_model, task_model
from test_engine import walk_and_compare
from test_presolve import compare_space

import lsm
from lsm.backends import BACKENDS

TINY = {"random": random_model, "tiny": partial(structured_model, tiny=True), "reducible": reducible_model}
TINY |= {"subgraph": partial(random_model, always=subgraph)}
TINY |= {"tasks": task_model, "tiny_schedule": partial(schedule_model, tiny=True)}
TINY |= {"lists": list_model, "tiny_routes": partial(route_model, tiny=True)}
TINY |= {"plan": plan_model, "packing": packing_model}
GENERATORS = TINY | {"structured": structured_model, "routes": route_model, "schedule": schedule_model}
SAMPLE = 24


def as_json(result):
    return json.loads(result.to_json())


def assert_same_output(reported, expected):
    if isinstance(expected, list):
        for pair in zip(reported, expected, strict=True):
            assert_same_output(*pair)
    else:
        assert reported == (near(expected) if isinstance(expected, float) else expected)


def assert_agrees(report, judge, values):
    """`report` is the JSON form of the product's result for `values`."""
    verdict = judge.judge(values)
    assert (report["status"] in ("feasible", "optimal")) == verdict.feasible, values
    assert (report["proximity"] == 0) == verdict.feasible, values
    assert any(v["name"] == "defined" for v in report["violations"]) == verdict.undefined, values
    if verdict.undefined:
        return
    assert report["objective"] == near(verdict.objective), values
    assert report["outputs"].keys() == verdict.outputs.keys()
    for name, expected in verdict.outputs.items():
        assert_same_output(report["outputs"][name], expected)

    def order(violation):
        # Among numbers, a Boolean may be shown as 0 or 1.
        index = json.dumps(violation.index, sort_keys=True).replace("true", "1").replace("false", "0")
        return violation.line, index, violation.h

    reported = sorted((naive.Violation(**violation) for violation in report["violations"]), key=order)
    expected = sorted(verdict.violations, key=order)
    assert [(v.line, v.index, v.soft) for v in reported] == [(v.line, v.index, v.soft) for v in expected], (
        values
    )
    assert all(ours.name in (None, theirs.name) for ours, theirs in zip(expected, reported, strict=True))
    if not verdict.inexact:
        assert [v.h for v in reported] == near([v.h for v in expected]), values
        assert report["proximity"] == near(verdict.proximity), values


def assert_truthful(report, judge, optimum):
    if report["status"] == "infeasible":
        assert optimum is None
        return
    assert_agrees(report, judge, report["values"])
    if report["status"] == "optimal":
        assert report["objective"] == near(optimum)


def compare_checks(source, seed):
    model, judge, rng = lsm.compile(source), naive.Model(source), random.Random(seed)
    sample = judge.assignments() if judge.size() <= SAMPLE else (judge.draw(rng) for _ in range(SAMPLE))
    for values in sample:
        assert_agrees(as_json(model.check(values)), judge, values)


def compare_backends(source, seed):
    model, judge = lsm.compile(source), naive.Model(source)
    reports = [as_json(model.solve(backend=name, steps=2_000, seed=seed, threads=1)) for name in BACKENDS]
    assignments = [report["values"] for report in reports if report["status"] != "infeasible"]
    # Too large to enumerate, a model still lets one backend's solution refute another's proof.
    optimum = judge.optimum(None if judge.size() <= 1_000 else assignments)
    for report in reports:
        assert_truthful(report, judge, optimum)


def compare_optimum(source, seed):
    Census(source, seed).holds_search("auto", steps=30_000, is_complete=True)


def compare_census(source, seed):
    census = Census(source, seed)
    census.holds()
    values = json.loads(census.rng.choice(list(census.verdicts)))
    assert_agrees(as_json(census.model.check(values)), census.judge, values)


def cases(**counts):
    return pytest.mark.parametrize(("kind", "seed"), [(k, s) for k, n in counts.items() for s in range(n)])


@cases(
    random=120,
    tiny=20,
    structured=10,
    subgraph=15,
    tasks=20,
    schedule=5,
    lists=25,
    routes=5,
    plan=25,
    packing=10,
)
def test_check_agrees_with_the_judge(kind, seed):
    compare_checks(GENERATORS[kind](seed), seed)


@cases(random=20, tiny=15, structured=15, tasks=4, schedule=6, lists=4, routes=6, plan=2, packing=3)
def test_every_backend_reports_the_truth(kind, seed):
    compare_backends(GENERATORS[kind](seed), seed)


@cases(random=40, tiny=30, subgraph=5, tasks=5, tiny_schedule=15, lists=8, tiny_routes=12, plan=6, packing=3)
def test_every_stage_agrees_with_brute_force(kind, seed):
    compare_census(GENERATORS[kind](seed), seed)


@pytest.mark.parametrize(
    "corruption",
    [
        {"status": "feasible"},
        {"proximity": 1},
        {"objective": [4]},
        {"violations": []},
        {"outputs": {"twice": 5}},
    ],
)
def test_the_comparison_objects_to_a_corrupted_report(corruption):
    source, values = "var x: 0..3 constraint x <= 1 minimize x output twice = 2 * x", {"x": 3}
    report = as_json(lsm.compile(source).check(values))
    assert_agrees(report, naive.Model(source), values)
    with pytest.raises(AssertionError):
        assert_agrees(report | corruption, naive.Model(source), values)


COMPARISONS = {
    "checks": compare_checks,
    "backends": compare_backends,
    "walk": walk_and_compare,
    "census": compare_census,
    "space": compare_space,
}
EXHAUSTIVE = ("census", "space")


def main():
    parser = argparse.ArgumentParser(description="Print each random model on which the judge disagrees.")
    parser.add_argument("start", type=int, help="the first seed")
    parser.add_argument("stop", type=int, help="one past the last seed")
    parser.add_argument("--kinds", nargs="+", choices=GENERATORS, default=list(GENERATORS))
    parser.add_argument("--compare", nargs="+", choices=COMPARISONS, default=list(COMPARISONS)[:-1])
    parser.add_argument("--largest", type=int, default=math.inf, help="skip models with more assignments")
    arguments = parser.parse_args()
    logging.disable()  # random models leave many names unused
    seen, failures = set(), 0
    for seed, kind in itertools.product(range(arguments.start, arguments.stop), arguments.kinds):
        source = GENERATORS[kind](seed)
        if source in seen or naive.Model(source).size() > arguments.largest:
            continue
        seen.add(source)
        for name in arguments.compare:
            try:
                if kind in TINY or name not in EXHAUSTIVE:
                    COMPARISONS[name](source, seed=seed)
            except Exception:
                failures += 1
                print(f"# {name}, {kind} model, seed {seed}\n{source}\n{traceback.format_exc(-2)}")
    print(f"{len(seen)} models, {failures} disagreements")
    return 1 if failures else 0


if __name__ == "__main__":
    raise SystemExit(main())
