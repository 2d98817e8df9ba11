"""The general block names the variables and values that would mend a constraint."""

import pytest

from lsm.backends.engine.run import Limits, Run
from lsm.backends.engine.search import Search, gather_candidates
from lsm.compiler.ground import ground
from lsm.compiler.lower import lower
from lsm.compiler.native import entry
from lsm.dsl import parse


@entry
def ask(search: Search) -> None:
    gather_candidates(search, search.violation[0], 12)


def begun(constraint, start):
    grounded = ground(parse(f"var x[0..3]: 0..39  constraint {constraint}"), {})
    problem = lower(grounded, derive=False)
    assert [plan.kind.name for plan in problem.plans] == ["general"]
    [worker] = Run(problem, Limits(), grounded.encode({"x": start})).workers
    worker.begin()
    return worker


@pytest.mark.parametrize(
    ("constraint", "start", "offers"),
    [
        ("x[0] * x[1] + x[2] == 20", [2, 3, 8, 0], {(0, 4), (1, 6), (2, 14)}),
        ("max(x) <= 9", [3, 12, 9, 0], {(1, 9)}),
        ("abs(x[0] - x[1]) + x[2] <= 10", [5, 20, 0, 0], {(0, 10), (1, 15), (2, -1)}),
        ("AllDifferent([x[0] + x[1], x[2], x[3]])", [1, 2, 9, 3], {(0, -1), (1, -1), (3, -1)}),
        ("[x[1], x[2], x[3]][min(x[0], 2)] == 7", [0, 30, 1, 7], {(1, 7), (0, -1)}),
        ("x[0] * x[1] + x[2] ** 2 == 31", [2, 3, 1, 0], {(0, 10), (1, 15), (2, 5)}),
    ],
)
def test_hints(constraint, start, offers):
    worker = begun(constraint, start)  # it owns the blocks, which the search knows only by address
    search, seen = worker.search, set()
    for _ in range(20):
        ask(search)
        seen |= set(zip(search.candidate[: search.candidates], search.hint[: search.candidates], strict=True))
    assert {offer for offer in seen if offer[1] >= 0} == {offer for offer in offers if offer[1] >= 0}
    assert {variable for variable, _ in seen} == {variable for variable, _ in offers}


@pytest.mark.parametrize(("calibrated", "felt"), [(True, 1), (False, 3)])
def test_a_difference_of_names_counts_in_full_but_steers_as_one(calibrated, felt):
    grounded = ground(parse("var x[0..3]: 0..3  constraint x[x[i]] == i for i in 0..3"), {})
    [worker] = Run(lower(grounded, derive=False), Limits(), grounded.encode({"x": [3, 1, 2, 3]})).workers
    worker.begin(calibrated)
    assert (worker.search.cost[0], worker.search.weighted) == (3, felt)
