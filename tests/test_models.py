"""Every bundled model solves a small instance whose answer is known."""

import pytest

import lsm
from lsm import models

SQUARE = {"nodes": [1, 2, 3, 4], "edges": [[1, 2, 1], [2, 3, 5], [3, 4, 6], [4, 1, 2], [1, 3, 3]]}
LIMITS = {"min_minutes": 0, "max_minutes": 960, "min_run": 1, "max_run": 2, "min_rest": 1, "max_weekends": 1}
ROADS = {
    "depot": 0,
    "dist": [[0, 2, 3, 4], [2, 0, 1, 5], [3, 1, 0, 2], [4, 5, 2, 0]],
    "demand": [0, 2, 2, 2],
    "capacity": 4,
    "vehicles": 2,
}

# The data, and the best objective.
CASES = {
    "bounded_tree": ({"G": SQUARE, "ports": 2}, [8]),
    "carseq": ({"demand": [3, 1], "needs": [[True], [False]], "most": [1], "window": [2]}, [1]),
    "clauses": ({}, []),
    "coloring": ({"G": SQUARE, "k": 3}, []),
    "cvrp": (ROADS, [13]),
    "deliveries": (
        {"orders": [["a", 3, 4, 5], ["b", 0, 4, 5], ["far", 90, 0, 1, 7]], "vans": [["v", 10, 2], ["w", 5]]},
        [21],
    ),
    "districts": ({"G": SQUARE, "k": 2}, [10]),
    "flexible_jobshop": (
        {"jobs": 2, "steps": 2, "machines": 2, "duration": [[[2, 5], [3, 0]], [[1, 2], [4, 4]]]},
        [6],
    ),
    "floorplan": (
        {"width": 4, "height": 3, "parts": [["a", 1, 4], ["b", 2]], "wires": {"a": {"b": 2}}},
        [3],
    ),
    "flowshop": ({}, [43]),
    "gap": ({"cost": [[1, 1, 1], [2, 3, 4]], "size": [[1, 1, 1], [1, 1, 1]], "capacity": [2, 2]}, [4]),
    "hamilton_path": ({"G": SQUARE}, []),
    "jobshop": ({"jobs": 2, "machines": 2, "machine": [[0, 1], [0, 1]], "duration": [[3, 2], [2, 4]]}, [8]),
    "knapsack": (
        {
            "items": [
                {"name": "tent", "weight": 3.5, "value": 5},
                {"name": "stove", "weight": 2, "value": 3},
                {"name": "rope", "weight": 2, "value": 3},
            ],
            "capacity": 4,
        },
        [6],
    ),
    "maxcut": ({"G": SQUARE}, [14]),
    "maxsat": (
        {"n": 2, "hard_clauses": [[1, 2]], "soft_clauses": [[-1], [-2], []], "weights": [3, 4, 10]},
        [13],
    ),
    "petersen": ({}, []),
    "qap": ({"flow": [[0, 1, 5], [1, 0, 0], [5, 0, 0]], "dist": [[0, 1, 3], [1, 0, 2], [3, 2, 0]]}, [14]),
    "queens": ({}, []),
    "rcpsp": (
        {"duration": [2, 3, 2], "use": [[2], [1], [2]], "capacity": [3], "successors": [[1], [], []]},
        [5],
    ),
    "roster": (
        {
            "first": "2027-01-01",
            "last": "2027-01-04",
            "Shifts": ["day"],
            "staff": [["A", 3], ["B"]],
            "leave": [["B", "2027-01-01"]],
            "wishes": [["A", "2027-01-03", "day", 4]],
        },
        [4, 0],
    ),
    "rostering": (
        {
            "days": 3,
            "shifts": [{"id": "E", "minutes": 480}],
            "staff": [{"id": "Ann", **LIMITS}, {"id": "Bo", **LIMITS}],
            "banned": [],
            "quota": [{"nurse": "Bo", "shift": "E", "most": 1}],
            "leave": [{"nurse": "Ann", "day": 0}],
            "wishes": [{"nurse": "Bo", "day": 1, "shift": "E", "wanted": True, "weight": 2}],
            "cover": [{"day": day, "shift": "E", "need": 1, "under": 100, "over": 1} for day in range(3)],
        },
        [2],
    ),
    "sat": ({"n": 3, "clauses": [[1, -2], [2], [-1, 3]]}, []),
    "setcover": ({"cost": [3, 1, 1], "covered_by": [[0, 1], [0, 2]]}, [2]),
    "steiner": ({"G": SQUARE, "terminals": [2, 4]}, [3]),
    "sudoku": ({"given": [[0] * 9] * 9}, []),
    "timetable": ({"days": 2, "periods": 2, "courses": [["g", "art", "T", 2], ["h", "art", "T"]]}, [1]),
    "tsp": ({"dist": [[0, 1, 9, 9], [9, 0, 9, 1], [1, 9, 0, 9], [9, 9, 1, 0]]}, [4]),
    "tsp_points": ({"x": [0, 3, 0, 3], "y": [0, 4, 4, 0]}, [14]),
    "vrptw": (ROADS | {"ready": [0, 0, 0, 0], "due": [20, 9, 4, 4], "service": [0, 1, 1, 1]}, [14]),
}


def test_every_model_has_a_case_and_a_summary():
    assert models.names() == sorted(CASES)
    assert all(models.source(name).startswith(f"# {models.summary(name)}\n") for name in CASES)


@pytest.mark.parametrize("name", CASES)
def test_model_reaches_the_known_answer(name):
    data, objective = CASES[name]
    model = lsm.load(name, data)
    result = model.solve(steps=50_000, threads=1)
    assert (result.feasible, result.objective) == (True, objective)
    checked = model.check(result.values)
    assert (checked.status, checked.objective) == ("feasible", objective)


@pytest.mark.parametrize("name", CASES)
def test_model_solves_its_sample_with_no_warning(name):
    model = lsm.load(name, models.sample(name) or {})
    assert not model.prepare().grounded.warnings
    assert model.solve(steps=20_000, threads=1).feasible


@pytest.mark.parametrize(
    ("file", "data", "best"),
    [
        ("sat/uf20-01.cnf", {}, None),
        ("coloring/myciel5.col", {"k": 6}, None),
        ("tsp/burma14.tsp", {}, 3323),
        ("tsp/gr17.tsp", {}, 2085),
        ("tsp/br17.atsp", {}, 39),
        ("tsp/berlin52.tsp", {}, 7542),
        ("maxsat/maxcut-johnson8-4-4.clq.wcnf", {}, 4154),
    ],
)
def test_published_instances_reach_their_optima(shared, file, data, best):
    result = lsm.load(shared / "instances" / file, **data).solve(steps=20_000_000, target=best, threads=2)
    assert (result.feasible, result.objective) == (True, [best] if best else [])
