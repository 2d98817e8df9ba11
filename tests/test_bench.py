"""The benchmark's checkers and verdicts. Nothing here is timed."""

import sys
from importlib.util import module_from_spec, spec_from_file_location
from pathlib import Path

import numpy as np
import pytest

# The benchmark is not installed, and the checkout must stay off the path.
_SPEC = spec_from_file_location("bench", Path(__file__).parent.parent / "bench" / "__init__.py")
sys.modules["bench"] = module_from_spec(_SPEC)

from bench import instances, results, rules, spellings, table  # noqa: E402
from bench.families import FAMILIES  # noqa: E402
from bench.family import Rejected  # noqa: E402
from bench.quality import is_behind  # noqa: E402
from bench.runs import Run, answer_in, compiled  # noqa: E402


def falsified(clause, x):
    wrong = {abs(literal): literal < 0 for literal in clause}
    return [wrong.get(number, value) for number, value in enumerate(x, 1)]


def clashing(clash, test):
    a, u, b, v = clash
    return [{a: u, b: v}.get(option, setting) for option, setting in enumerate(test)]


# Each keeps the answer's shape and domains, and breaks a constraint. Some families have none to break.
FREE = {"maxcut", "machines", "cohorts"}
CORRUPTIONS = dict.fromkeys(FAMILIES.keys() - FREE, lambda _, answer: answer[:1] * len(answer)) | {
    "sat": lambda data, x: falsified(data["clauses"][0], x),
    "maxsat": lambda data, x: falsified(data["hard_clauses"][0], x),
    "setcover": lambda _, use: [False] * len(use),
    "lotsizing": lambda _, make: [[0] * len(item) for item in make],
    "staffing": lambda _, agents: [0] * len(agents),
    "flexible_jobshop": lambda _, both: [both[0], both[1][:1] * len(both[1])],
    "mknap": lambda _, take: [True] * len(take),
    "landing": lambda _, both: [both[0][:1] * len(both[0]), both[1]],
    "mining": lambda _, year: [0] * len(year),
    "covering": lambda data, x: [clashing(data["clashes"][0], x[0]), *x[1:]],
    "rostering": lambda data, roster: [["E"] * data["days"], *roster[1:]],
}
SIZES = {"rostering": 4, "lotsizing": 4, "tournament": 4, "commitment": 6, "network": 4}
ROADS = {
    "dist": [[0, 2, 3], [2, 0, 4], [3, 4, 0]],
    "demand": [0, 1, 1],
    "capacity": 2,
    "vehicles": 2,
    "ready": [0, 3, 0],
    "service": [0, 1, 1],
}
SHOP = {"machine": [[0, 1], [0, 1]], "duration": [[2, 2], [2, 2]]}
PROJECT = {"duration": [2, 2, 2], "use": [[1], [1], [1]], "capacity": [1], "successors": [[1], [], []]}
KITE = {"nodes": [1, 2, 3, 4], "edges": [[1, 2], [1, 3], [2, 3], [1, 4]]}
SPELLINGS = [(name, path) for name, family in FAMILIES.items() for path in spellings.of(family)]


def solved(name, model=None):
    family = FAMILIES[name]
    data = instances.generated(family, SIZES.get(name, 16)).load()
    result = compiled(family, data, model).solve(steps=200_000, threads=1)
    assert result.feasible
    return family, data, answer_in(family, result), result.objective[0] if result.objective else 0


@pytest.mark.parametrize("name", FAMILIES)
def test_a_checker_accepts_a_right_answer_and_rejects_a_corrupted_one(name):
    family, data, answer, objective = solved(name)
    assert family.confirms(objective, family.check(data, answer))
    with pytest.raises(Rejected):
        family.check(data, answer[:-1])
    if name in CORRUPTIONS:
        with pytest.raises(Rejected):
            family.check(data, CORRUPTIONS[name](data, answer))


@pytest.mark.parametrize(("name", "path"), SPELLINGS, ids=[path.stem for _, path in SPELLINGS])
def test_a_spelling_states_the_same_problem(name, path):
    family, data, answer, objective = solved(name, path)
    assert family.check(data, answer) == objective


@pytest.mark.parametrize(
    ("name", "data", "answer", "rule"),
    [
        ("cvrp", ROADS | {"capacity": 1}, [[1, 2], []], "overloaded"),
        ("vrptw", ROADS | {"due": [99, 99, 6]}, [[1, 2], []], "late"),
        ("vrptw", ROADS | {"due": [11, 99, 99]}, [[1, 2], []], "late"),
        ("jobshop", SHOP, [[0, 1], [9, 11]], "follow"),
        ("jobshop", SHOP, [[0, 2], [1, 4]], "one step at a time"),
        (
            "flexible_jobshop",
            {"jobs": 1, "steps": 1, "machines": 2, "duration": [[[0, 1]]]},
            [[[1]], [[0]]],
            "suits",
        ),
        ("rcpsp", PROJECT, [2, 0, 4], "successors"),
        ("rcpsp", PROJECT, [0, 2, 3], "overused"),
        ("hcp", {"G": KITE}, [True, True, False, True], "more than 2"),
        ("hcp", {"G": KITE}, [True, True, True, False], "spanning"),
    ],
)
def test_a_checker_names_the_one_rule_that_is_broken(name, data, answer, rule):
    arrays = {
        key: np.array(value) if key != "successors" and isinstance(value, list) else value
        for key, value in data.items()
    }
    with pytest.raises(Rejected, match=rule):
        FAMILIES[name].check(arrays, answer)


@pytest.mark.parametrize("name", ["hcp", "cvrp", "vrptw", "jobshop", "rcpsp"])
def test_every_published_instance_is_read(shared, name):
    published = instances.published(FAMILIES[name], shared / "instances")
    assert FAMILIES[name].floors.keys() <= published.keys()
    assert all(instance.load() for instance in published.values())


def runs(solver, limit, *values):
    return [
        Run(solver, seed, limit, [] if value is None else [(0.5, value)]) for seed, value in enumerate(values)
    ]


def test_the_rule_compares_medians_and_gives_less_time_against_cpsat(tmp_path):
    ours = runs("lsm", 1, 13300, 13310, None) + runs("lsm", 5, 13350, 13355, 13359) + runs("lsm", 10, 13358)
    peers = runs("dwave-samplers", 10, 13355) + runs("CP-SAT", 10, 13320)
    results.save(tmp_path, results.Contest(FAMILIES["maxcut"], "G22", 13359, 2, ours + peers))
    [contest] = results.load(tmp_path, FAMILIES["maxcut"])
    assert rules.floor_holds(contest)
    assert table.markdown([contest]).endswith("| holds | **fails**<br>20 behind against CP-SAT |\n")


def test_a_satisfaction_problem_must_take_half_the_time():
    def verdicts(seconds):
        both = [Run("lsm", 0, 10, [(seconds, 0)]), Run("YalSAT", 0, 10, [(4, 0)]), *runs("CP-SAT", 10, None)]
        return table.markdown([results.Contest(FAMILIES["sat"], "f600", 0, 2, both)])

    assert verdicts(2).endswith("| holds | holds |\n")
    assert verdicts(3).endswith("| holds | **fails**<br>1.5 times too slow against YalSAT |\n")


def test_a_floor_may_be_a_time_or_a_peer():
    def holds(name, instance, best, *all_runs):
        return rules.floor_holds(results.Contest(FAMILIES[name], instance, best, 2, list(all_runs)))

    assert [holds("hcp", name, 0, *runs("lsm", 10, 0)) for name in ("alb1000", "alb5000")] == [False, True]
    peer = runs("CP-SAT", 10, 50)
    assert [holds("bounded_tree", "size-9", None, *runs("lsm", 10, v), *peer) for v in (50, 51)] == [
        True,
        False,
    ]


def test_milestones_are_the_first_times_within_each_gap():
    both = [Run("lsm", 0, 10, [(0.1, 1011), (0.2, 1010), (3, 1001)]), Run("LKH", 0, 10, [(2, 1000)])]
    assert table.milestones([results.Contest(FAMILIES["tsp"], "a", 1000, 2, both)]).splitlines()[2:] == [
        "| a | lsm | 0.2 s | 3 s | over 10 s |",
        "| a | LKH | 2 s | 2 s | 2 s |",
    ]


def test_a_peer_is_hopeless_only_when_far_behind_every_run():
    peers, ours = runs("CP-SAT", 10, 104, 110, None), runs("lsm", 1, 90, 100)
    assert [is_behind(FAMILIES["tsp"], run, ours, 5) for run in peers] == [False, True, True]
    assert not is_behind(FAMILIES["tsp"], peers[1], ours + runs("lsm", 1, None), 5)
