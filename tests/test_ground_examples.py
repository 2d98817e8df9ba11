"""Every bundled model, on a small instance, means what the naive judge says it means."""

import random
from importlib.resources import files

import naive
import pytest

from lsm.compiler.ground import ground
from lsm.dsl import parse

GRAPH = {"nodes": ["a", "b", "c", "d"], "edges": [["a", "b", 2], ["c", "b", 3], ["c", "a", 1], ["d", "c", 5]]}
SQUARE = [[0, 2, 7], [3, 0, 4], [9, 1, 0]]
LIMITS = {
    "min_minutes": 900,
    "max_minutes": 2000,
    "min_run": 2,
    "max_run": 3,
    "min_rest": 2,
    "max_weekends": 0,
}
ROADS = {"depot": 1, "dist": SQUARE, "demand": [2, 0, 3], "capacity": 4, "vehicles": 2}
INSTANCES = {
    "bounded_tree": {"G": GRAPH, "ports": 2},
    "carseq": {"demand": [2, 3], "needs": [[True, False], [True, True]], "most": [1, 1], "window": [2, 3]},
    "clauses": {},
    "coloring": {"G": GRAPH, "k": 3},
    "cvrp": ROADS,
    "flexible_jobshop": {"jobs": 2, "steps": 3, "machines": 3, "duration": [SQUARE, SQUARE[::-1]]},
    "flowshop": {"jobs": 3, "machines": 3, "duration": SQUARE},
    "gap": {"cost": SQUARE, "size": SQUARE[::-1], "capacity": [5, 5, 5]},
    "hamilton_path": {"G": GRAPH},
    "jobshop": {"jobs": 3, "machines": 3, "machine": [[0, 1, 2], [1, 0, 2], [2, 0, 1]], "duration": SQUARE},
    "knapsack": {
        "items": [{"name": "tent", "weight": 2.5, "value": 7}, {"name": "pan", "weight": 1, "value": 2}],
        "capacity": 3,
    },
    "maxcut": {"G": GRAPH},
    "petersen": {},
    "qap": {"Slots": ["x", "y", "z"], "flow": SQUARE, "dist": SQUARE[::-1]},
    "queens": {},
    "rcpsp": {"duration": [2, 3, 4], "use": SQUARE, "capacity": [9, 2, 7], "successors": [[1, 2], [], []]},
    "rostering": {
        "days": 7,
        "shifts": [{"id": "E", "minutes": 480}, {"id": "L", "minutes": 400}],
        "staff": [{"id": "Ann", **LIMITS}, {"id": "Bo", **LIMITS}],
        "banned": [{"first": "L", "second": "E"}],
        "quota": [{"nurse": "Bo", "shift": "L", "most": 1}],
        "leave": [{"nurse": "Ann", "day": 2}],
        "wishes": [{"nurse": "Bo", "day": 1, "shift": "E", "wanted": False, "weight": 3}],
        "cover": [{"day": d, "shift": s, "need": 1, "under": 9, "over": 2} for d in range(7) for s in "EL"],
    },
    "sat": {"n": 3, "clauses": [[1, -2], [], [2, 3, -1], [-3]]},
    "setcover": {"cost": [3, 1, 2], "covered_by": {"p": [0, 2], "q": [1], "r": []}},
    "tsp": {"Cities": [9, 4, 6], "dist": SQUARE},
    "tsp_points": {"x": {"p": 0, "q": 3.5, "r": 1}, "y": {"p": 1, "q": 4, "r": 9}},
    "vrptw": ROADS | {"ready": [0, 1, 6], "due": [9, 15, 12], "service": [1, 0, 2]},
}


@pytest.mark.parametrize("name", INSTANCES)
def test_agrees_with_the_judge(name):
    source = (files("lsm.models") / f"{name}.lsm").read_text()
    model, judge, rng = (
        ground(parse(source), INSTANCES[name]),
        naive.Model(source, INSTANCES[name]),
        random.Random(0),
    )
    assert "defined" not in [family.name for family in model.constraints]
    for _ in range(10):
        values = judge.draw(rng)
        assignment, verdict = model.encode(values), judge.judge(values)
        assessment = model.assess(assignment)
        assert model.decode(assignment) == values
        assert (assessment.proximity, assessment.objective) == (verdict.proximity, verdict.objective)
        assert assessment.outputs == verdict.outputs
        assert [naive.Violation(**violation) for violation in assessment.violations] == verdict.violations
