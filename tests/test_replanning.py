"""Starts, pins, few changes, checkpoints and callbacks."""

import json
import os
import subprocess
import sys
import time
from itertools import pairwise, product

import pytest

import lsm

ROSTER = """
param Staff: set
param away: list = []
var duty[Staff, 0..3]: {"day", "night", "off"}
constraint cover: sum(duty[n, d] == s for n in Staff) >= 1 for d in 0..3 for s in {"day", "night"}
constraint leave: duty[n, d] == "off" for (n, d) in away
soft rest: duty[n, d] == "off" for n in Staff for d in 0..3
"""
PLAN = {"Ann": ["day"] * 4, "Bob": ["night"] * 4, "Cy": ["off"] * 4}
ROUTES = """
param n: int
var route[1..2]: list(1..n)
constraint Partition(route)
constraint len(route[k]) <= 4 for k in 1..2
minimize sum(abs(a - b) for k in 1..2 for (a, b) in pairwise([0] + route[k] + [0]))
"""
TOUR = """
param n: int
var tour: permutation(1..n)
minimize sum(abs(a * 37 % n - b * 37 % n) for (a, b) in cycle(tour))
"""
RUN = {"steps": 60_000, "threads": 1}


def test_an_outdated_start_keeps_what_fits_and_is_filled_well(caplog):
    model = lsm.compile(ROSTER, Staff=["Ann", "Dee", "Cy"])
    start = {"duty": {n: dict(enumerate(days)) for n, days in PLAN.items()}, "gone": 1}
    start["duty"]["Cy"][0] = "late"
    seen = []
    model.solve(start=start, on_improvement=lambda result: seen.append(result) or True, time=5, threads=1)
    assert (seen[0].feasible, seen[0].objective) == (True, [8])
    assert [seen[0]["duty"]["Ann", day] for day in range(4)] == PLAN["Ann"]
    assert [seen[0]["duty"]["Dee", day] for day in range(1, 4)] == ["night"] * 3
    for note in ("no duty[Bob, 0] (and 3 more)", "duty[Cy, 0] cannot be 'late'", "no variable 'gone'"):
        assert note in caplog.text


def test_lists_lose_and_gain_members():
    tour = lsm.compile(TOUR, n=5).solve(start={"tour": [4, 9, 2, 2, 1]}, steps=0)["tour"]
    assert tour == [4, 2, 1, 3, 5]
    assert lsm.compile(ROUTES, n=6).solve(start={"route": {1: [2, 9], 3: [1]}}, **RUN).feasible


@pytest.mark.parametrize("backend", ["auto", "anneal", "random-walk", "ga", "tabu"])
def test_a_feasible_start_is_never_lost(backend):
    model = lsm.compile(TOUR + "  minimize tour[0]", n=40)
    start = model.solve(**RUN)
    assert model.solve(start=start, backend=backend, steps=300, seed=5).objective <= start.objective


@pytest.mark.parametrize(
    "fix",
    [
        "duty[Cy, 2]=night",
        ' duty["Cy"][2] = "night"',
        {"duty": {("Cy", 2): "night"}},
        ["duty[Cy,2]=night"] * 2,
    ],
)
def test_pins_hold(fix):
    result = lsm.compile(ROSTER, Staff=list(PLAN)).solve(start={"duty": PLAN}, fix=fix, **RUN)
    assert (result["duty"]["Cy", 2], result.feasible, result.objective) == ("night", True, [8])


def test_a_pin_may_cover_a_whole_row():
    pins = ["duty[Ann]=off", "duty[Bob]=[day, night, night, day]"]
    duty = lsm.compile(ROSTER, Staff=list(PLAN)).solve(fix=pins, **RUN).to_numpy()
    assert duty.tolist() == [["off"] * 4, ["day", "night", "night", "day"], ["night", "day", "day", "night"]]


def test_lists_and_their_places_can_be_pinned():
    result = lsm.compile(ROUTES, n=6).solve(fix="route[2]=[5, 1]", **RUN)
    assert (result["route"][2], sorted(result["route"][1]), result.feasible) == ([5, 1], [2, 3, 4, 6], True)
    tour = lsm.compile(TOUR, n=9).solve(fix=["tour[0]=7", {"tour": {3: 2}}], **RUN)["tour"]
    assert (tour[0], tour[3]) == (7, 2)


def test_a_pin_that_cannot_hold_stays_and_is_named():
    result = lsm.compile(ROSTER, Staff=list(PLAN), away=[("Bob", 1)]).solve(fix="duty[Bob, 1]=day", **RUN)
    assert (result["duty"]["Bob", 1], result.feasible) == ("day", False)
    assert [c["name"] for c in result.conflict["constraints"]] == ["leave", "fixed"]
    assert "fixed: duty[Bob, 1] = day" in str(result)
    assert "no solution exists with the fixed values" in str(result)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"fix": "duty[Zed, 1]=day"}, r"there is no duty\[Zed, 1\]"),
        ({"fix": "duty[Ann, 1, 2]=day"}, "takes 2 indices"),
        ({"fix": "duty[Ann, 1]=late"}, "cannot be 'late'"),
        ({"fix": "duty[Ann, 1]="}, "cannot be ''"),
        ({"fix": "dutty[Ann, 1]=day"}, "did you mean 'duty'"),
        ({"fix": ["duty[Ann, 1]=day", "duty[Ann, 1]=off"]}, "given twice"),
        ({"fix": "duty"}, "NAME=VALUE"),
        ({"start": {"other": 1}}, "no variable 'other'"),
        ({"start": {"duty": [["day"] * 4]}}, "give them by key"),
        ({"fewest_changes": True}, "no start"),
        ({"fewest_changes": True, "start": {}, "target": 1}, "target"),
        ({"on_improvement": 3}, "must be a function"),
        ({"checkpoint": "nowhere/plan.json"}, "cannot write"),
    ],
)
def test_bad_wishes_are_refused(options, cause):
    with pytest.raises(lsm.DataError, match=cause):
        lsm.compile(ROSTER, Staff=list(PLAN)).solve(**options, **RUN)


@pytest.mark.parametrize("seed", range(4))
def test_changes_rank_after_the_constraints_and_before_the_objective(seed):
    source = (
        f"var x[1..5]: 0..2  constraint (x[1] + 2 * x[2] + x[3] * x[4]) % 4 == {seed}  constraint sum(x) >= 5"
    )
    model, start = lsm.compile(f"{source}  maximize x[3] - x[4]  soft x[5] == 2 penalty 3"), [1, 0, 1, 0, 0]
    checked = ((x, model.check({"x": x})) for x in product(range(3), repeat=5))
    best = min(
        (sum(a != b for a, b in zip(x, start, strict=True)), -r.objective[0])
        for x, r in checked
        if r.feasible
    )
    result = model.solve(start={"x": start}, fewest_changes=True, **RUN)
    assert (result.stats["changes"], -result.objective[0], len(result.changes)) == (*best, best[0])
    assert result.trace[-1][1:] == [0, result.objective[0]]


def test_penalties_alone_do_not_count_as_changes():
    model = lsm.compile(ROSTER, Staff=list(PLAN), away=[("Bob", 1)])
    result = model.solve(start={"duty": PLAN | {"Cy": ["day"] * 4}}, fewest_changes=True, **RUN)
    assert (result.stats["changes"], result.objective) == (2, [11])
    assert {"name": "duty", "key": ["Bob", 1], "before": "night", "after": "off"} in result.changes


def test_a_newcomer_joins_a_list_without_moving_the_others():
    former = [3, 8, 1, 6, 2, 7, 4, 5]
    tour = lsm.compile(TOUR, n=9).solve(start={"tour": former}, fewest_changes=True, **RUN)
    assert ([stop for stop in tour["tour"] if stop != 9], tour.stats["changes"]) == (former, 1)
    routes = lsm.compile(ROUTES, n=7).solve(
        start={"route": [[4, 1, 6], [2, 5, 3]]}, fewest_changes=True, **RUN
    )
    assert [[stop for stop in route if stop != 7] for route in routes["route"].values()] == [
        [4, 1, 6],
        [2, 5, 3],
    ]
    assert "gained [7]" in str(routes)


def test_a_callback_sees_whole_and_ever_better_states_and_the_last():
    model, seen = lsm.compile(TOUR, n=3001), []
    result = model.solve(backend="anneal", steps=400_000, threads=2, on_improvement=seen.append)
    assert len(seen) > 1
    assert all(later.objective < earlier.objective for earlier, later in pairwise(seen))
    assert all(
        model.check(state.values).objective == state.objective for state in seen[:: len(seen) // 5 + 1]
    )
    assert seen[-1].objective == result.objective
    assert model.solve(backend="anneal", steps=400_000, threads=2).values == result.values


def test_a_callback_stops_the_run_and_its_exception_reaches_the_caller(tmp_path):
    model = lsm.compile(TOUR, n=500)
    assert model.solve(time=600, on_improvement=lambda result: True).interrupted
    assert model.solve(time=600, on_progress=lambda progress: True).interrupted
    with pytest.raises(ZeroDivisionError):
        model.solve(time=600, on_improvement=lambda result: 1 / 0, checkpoint=tmp_path / "best.csv")
    assert model.check(tmp_path / "best.csv").feasible


def test_a_kill_leaves_the_best_so_far(tmp_path):
    (tmp_path / "m.lsm").write_text(TOUR)
    command = [sys.executable, "-m", "lsm", "solve", "m.lsm", "n=500", "--time", "600", "--threads", "1"]
    with subprocess.Popen([*command, "-o", "best.json"], cwd=tmp_path) as process:
        try:
            while process.poll() is None and not os.path.exists(tmp_path / "best.json"):
                time.sleep(0.02)
        finally:
            process.kill()
    saved = json.loads((tmp_path / "best.json").read_text())
    assert lsm.compile(TOUR, n=500).check(saved).objective == saved["objective"]


@pytest.mark.parametrize(
    "text",
    [
        "variable,day,value\nx,1.0,7.0\nx,2.0,3.0\ny,,20.0",
        "Plan for May\n\nvariable,day,value\nx,1,7\nx,2,3\ny,,20",
    ],
)
def test_a_plan_may_come_back_with_a_title_or_with_points(text, tmp_path):
    (path := tmp_path / "plan.csv").write_text(text)
    model = lsm.compile("var x[1..2]: {3, 7, 8}  var y: 0..99")
    assert model.check(path).values == {"x": {"1": 7, "2": 3}, "y": 20}
