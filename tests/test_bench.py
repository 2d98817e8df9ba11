"""The benchmark's checkers and verdicts. Nothing here is timed."""

import sys
from importlib.util import module_from_spec, spec_from_file_location
from pathlib import Path

import pytest

# The benchmark is not installed, and the checkout must stay off the path.
_SPEC = spec_from_file_location("bench", Path(__file__).parent.parent / "bench" / "__init__.py")
sys.modules["bench"] = module_from_spec(_SPEC)

from bench import instances, results, rules, spellings, table  # noqa: E402
from bench.families import FAMILIES  # noqa: E402
from bench.family import Rejected  # noqa: E402
from bench.runs import Run, answer_in, compiled  # noqa: E402


def falsified(clause, x):
    wrong = {abs(literal): literal < 0 for literal in clause}
    return [wrong.get(number, value) for number, value in enumerate(x, 1)]


# Each keeps the answer's shape and domains, and breaks a constraint. Some families have none to break.
FREE = {"maxcut", "machines"}
CORRUPTIONS = dict.fromkeys(FAMILIES.keys() - FREE, lambda _, answer: answer[:1] * len(answer)) | {
    "sat": lambda data, x: falsified(data["clauses"][0], x),
    "maxsat": lambda data, x: falsified(data["hard_clauses"][0], x),
    "setcover": lambda _, use: [False] * len(use),
    "lotsizing": lambda _, make: [[0] * len(item) for item in make],
    "staffing": lambda _, agents: [0] * len(agents),
    "mknap": lambda _, take: [True] * len(take),
    "rostering": lambda data, roster: [["E"] * data["days"], *roster[1:]],
}
SPELLINGS = [(name, path) for name, family in FAMILIES.items() for path in spellings.of(family)]


def solved(name, model=None):
    family = FAMILIES[name]
    data = instances.generated(family, 4 if name in ("rostering", "lotsizing") else 16).load()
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
