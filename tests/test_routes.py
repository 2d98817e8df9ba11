"""The route specialist: what it covers, and its running figures against the whole model's."""

import math

import numpy as np
import pytest

import lsm
from lsm.backends.engine.run import Limits, Run
from lsm.backends.routes import exchanges, recreate, ruin, verdict
from lsm.backends.routes.router import Router
from lsm.compiler.proximity import measures
from lsm.compiler.routes import Routes

HEAD = """
param n, K: int
param x[0..n], y[0..n], demand[0..n], ready[0..n]: int
let d[a in 0..n, b in 0..n] = round(hypot(x[a] - x[b], y[a] - y[b]))
let C = 1..n
let V = 1..K
var r[V]: list(C)
let length[k in V] = sum(d[a, b] for (a, b) in pairwise([0] + r[k] + [0]))
let load[k in V] = sum(demand[c] for c in r[k])
"""
SERVED = "constraint Partition(r)\n"
LOADED = SERVED + "constraint load[k] <= 8 * n // K for k in V\n"
STARTS = "var s[c in C]: ready[c]..ready[c] + 150\n"
TRAVEL = "constraint s[a] + 5 + d[a, b] <= s[b] for k in V for (a, b) in pairwise(r[k])\n"
ON_BOARD = """var l[c in C]: demand[c]..8 * n // K
    constraint l[a] + demand[b] <= l[b] for k in V for (a, b) in pairwise(r[k])
"""
COVERED = {
    "plain": LOADED + "minimize sum(length)",
    "indices": LOADED
    + """minimize sum(sum(d[r[k][i - 1], r[k][i]] for i in 1..len(r[k]) - 1)
        + (d[0, r[k][0]] + d[r[k][len(r[k]) - 1], 0] if len(r[k]) > 0 else 0) for k in V)""",
    "membership": SERVED
    + "constraint sum(demand[c] for c in C if c in r[k]) <= 8 * n // K for k in V\nminimize sum(length)",
    "unequal": SERVED
    + """constraint load[k] <= (4 + 2 * k) * n // K and len(r[k]) <= n // 2 for k in V
        minimize sum((1 + k / 4) * length[k] + 20 * k * (len(r[k]) > 0) for k in V)""",
    "depots": LOADED + "minimize sum(d[a, b] for k in V for (a, b) in cycle([k % 3] + r[k]))",
    "uphill": LOADED
    + "minimize sum(d[a, b] * 0.5 + max(0, y[b] - y[a]) for k in V for (a, b) in pairwise([0] + r[k]))",
    "limit": LOADED + "constraint length[k] / 3 + load[k] <= 200.5 for k in V\nminimize sum(length)",
    "overtime": SERVED
    + """soft length[k] <= 150 penalty 2 * (length[k] - 150) for k in V
        soft load[k] <= 20 penalty 35 for k in V
        minimize sum(length)""",
    "prizes": """constraint Disjoint(r)
        constraint length[k] <= 160 for k in V
        constraint any(1 in r[k] for k in V)
        maximize sum(load) - sum(length) / 100""",
    "skipped": """constraint Disjoint(r)
        soft any(c in r[k] for k in V) penalty 6 * demand[c] for c in C
        minimize sum(length)""",
    "min-max": SERVED + "minimize max(length)",
    "ranked": LOADED + "minimize sum(len(r[k]) > 0 for k in V)\nminimize sum(length)",
    "skills": LOADED + "constraint c not in r[1 + c % K] for c in C\nminimize sum(length)",
    "all used": LOADED + "constraint len(r[k]) >= 1 for k in V\nminimize sum(length)",
    "windows": LOADED + STARTS + TRAVEL + "minimize sum(length)",
    "speeds": LOADED + STARTS + TRAVEL.replace("d[a, b]", "d[a, b] / (1 + k % 2)") + "minimize sum(length)",
    "shifts": LOADED
    + STARTS
    + TRAVEL
    + """constraint len(r[k]) > 0 -> s[r[k][0]] >= 10 * k + d[0, r[k][0]] for k in V
        constraint s[r[k][len(r[k]) - 1]] <= 340 for k in V if len(r[k]) > 0
        minimize sum(length)""",
    "lateness": LOADED
    + STARTS
    + TRAVEL
    + "minimize sum(length) + sum(2 * max(0, s[c] - ready[c] - 20) for c in C)",
    "barred": LOADED
    + "constraint (a + b) % 5 != 0 for k in V for (a, b) in pairwise(r[k])\nminimize sum(length)",
    "on board": SERVED + STARTS + TRAVEL + ON_BOARD + "minimize sum(length) + sum(l)",
    "unloading": SERVED
    + STARTS
    + TRAVEL
    + ON_BOARD.replace("+ demand[b]", "+ demand[b] - 4")
    + "minimize sum(length)",
    "exact load": SERVED + ON_BOARD.replace("<= l[b]", "== l[b]") + "minimize sum(length)",
    "room left": SERVED
    + """var l[C]: 0..8 * n // K
        constraint l[b] == l[a] - demand[b] for k in V for (a, b) in pairwise(r[k])
        constraint l[r[k][0]] == 8 * n // K - demand[r[k][0]] for k in V if len(r[k]) > 0
        minimize sum(length)""",
    "battery": SERVED
    + ON_BOARD
    + """var e[c in C]: d[c, 0]..400
        constraint e[b] <= e[a] - d[a, b] for k in V for (a, b) in pairwise(r[k])
        constraint e[r[k][0]] <= 400 - d[0, r[k][0]] for k in V if len(r[k]) > 0
        minimize sum(length) - sum(e) / 50""",
    "waiting": LOADED
    + STARTS
    + """constraint s[b] == max(ready[b], s[a] + 5 + d[a, b]) for k in V for (a, b) in pairwise(r[k])
        minimize sum(length)""",
    "waiting at first": LOADED
    + """var s[c in C]: 0..ready[c] + 150
        constraint s[b] == max(s[a] + 5 + d[a, b], ready[b]) for k in V for (a, b) in pairwise(r[k])
        constraint s[r[k][0]] == max(ready[r[k][0]], d[0, r[k][0]]) for k in V if len(r[k]) > 0
        minimize sum(length)""",
    "copies": SERVED
    + """var s[V, c in C]: ready[c]..ready[c] + 150
        var l[V, c in C]: demand[c]..8 * n // K
        constraint s[k, a] + 5 + d[a, b] <= s[k, b] and l[k, a] + demand[b] <= l[k, b]
            for k in V for (a, b) in pairwise(r[k])
        constraint s[k, r[k][0]] >= d[0, r[k][0]] for k in V if len(r[k]) > 0
        minimize sum(length)""",
    "late or skipped": "constraint Disjoint(r)\n"
    + STARTS
    + TRAVEL
    + "minimize sum(length) - 9 * sum(load) + sum(max(0, s[c] - 120) for c in C)",
    "bins": LOADED + "minimize sum(k * (load[k] > 0) for k in V)",
}
PARTLY = {
    "opened": LOADED
    + """var open[0..1]: bool
        constraint len(r[k]) > 0 -> open[k % 2] for k in V
        minimize sum(length) + 90 * sum(open)""",
    "pairs": SERVED
    + """constraint c in r[k] -> c + 9 in r[k] and position(r[k], c) < position(r[k], c + 9)
            for k in V for c in 1..9
        minimize sum(length)""",
    "rides": SERVED
    + STARTS.replace("150", "400")
    + TRAVEL
    + """constraint c in r[k] -> c + 9 in r[k] and position(r[k], c) < position(r[k], c + 9)
            for k in V for c in 1..9
        let boards[c in C] = demand[c] if c <= 9 else -demand[c - 9] if c <= 18 else 0
        var l[c in C]: max(0, boards[c])..12
        constraint l[a] + boards[b] <= l[b] for k in V for (a, b) in pairwise(r[k])
        minimize sum(length)""",
    "together": LOADED + "constraint (1 in r[k]) == (2 in r[k]) for k in V\nminimize sum(length)",
    "balance": LOADED + "minimize sum(length) + sum(load[k] * load[k] for k in V)",
    "types": SERVED
    + """var big[V]: bool
        constraint load[k] <= (5 + 5 * big[k]) * n // K for k in V
        minimize sum(length) + 40 * sum(big)""",
    "makespan": LOADED + STARTS + TRAVEL + "minimize sum(length) + max(s)",
    "exact unloading": SERVED
    + ON_BOARD.replace("+ demand[b] <=", "+ demand[b] - 4 ==").replace("demand[c]..", "0..")
    + "minimize sum(length)",
    "optional": """constraint Disjoint(r)
        constraint (1 in r[1]) != (2 in r[2])
        maximize 9 * sum(load) - sum(length)""",
}
MODELS = COVERED | PARTLY


def data(n, lists, seed=0):
    rng = np.random.default_rng(seed)
    columns = {"x": 100, "y": 100, "demand": 9, "ready": 200}
    return {"n": n, "K": lists} | {name: 1 + rng.integers(top, size=n + 1) for name, top in columns.items()}


def router_of(name, n=24, lists=4):
    problem = lsm.compile(HEAD + MODELS[name], **data(n, lists)).prepare()
    worker = Run(problem, Limits(), None).workers[0]
    worker.begin()
    router = Router(worker, problem.found(Routes))
    router.construct()
    router.weigh_limits(30)
    router.wrecker.longest = 4
    return router


def figures(router):
    fleet, lists = router.fleet, router.fleet.routes.columns
    placed = fleet.owner >= 0
    times = fleet.timings.columns[np.tile(placed, fleet.chains)].tolist()
    parts = (
        fleet.amount,
        fleet.leg[placed],
        fleet.rank[placed],
        lists["warp"],
        lists["lateness"],
        lists["home"],
    )
    return np.concatenate([*parts, np.ravel(times), [router.judge.cost, router.judge.harm]])


def energy(router):
    fleet, gauges, lists = router.fleet, router.fleet.gauges.columns, router.fleet.routes.columns
    over = fleet.amount - gauges["limit"]
    charges = np.where(
        gauges["rule"] == 0,
        fleet.amount,
        np.where(
            over > 0,
            gauges["slope"] * over + gauges["step"],
            gauges["fill"] * over * (2 * gauges["const"] - over),
        ),
    )
    return charges.sum() + fleet.warp_weight * lists["warp"].sum()


def check_trials(router):
    """After any trial, kept or not, all figures are a recount's, and the model's up to one constant."""
    search, judge, offsets = router.worker.search, router.judge, []
    for trial in range(120):
        before, bound = energy(router), (math.inf, 20.0, -1e6)[trial % 3]
        if trial % 2:
            ruin.wreck(router.wrecker, search)
            recreate.recreate(router.wrecker, search, bound)
        elif exchanges.exchange(router.annealer.splicer, search, bound) and not router.fleet.has_rates:
            assert energy(router) - before == pytest.approx(router.annealer.splicer.promise, abs=1e-6)
        running, judge.best_harm = figures(router), math.inf
        verdict.review(judge, search, 1)
        assert running == pytest.approx(figures(router), abs=1e-6)
        router.report()
        assert (judge.best_harm == 0) == (search.cost[0] == 0)
        offsets.append(search.cost[1:] @ router.routes.scales[1:] - judge.best_cost)
    assert np.ptp(offsets) < 1e-5


@pytest.mark.parametrize("name", MODELS)
def test_running_figures(name):
    router = router_of(name)
    assert router.side.exists == (name in PARTLY)
    check_trials(router)


@pytest.mark.parametrize("lists", [1, 2, 16])
@pytest.mark.parametrize("name", ["membership", "skipped", "windows"])
def test_any_number_of_lists(name, lists):
    check_trials(router_of(name, n=50, lists=lists))


def test_a_couple_is_placed_at_the_promised_price():
    router, rng = router_of("rides"), np.random.default_rng(0)
    fleet, wrecker = router.fleet, router.wrecker
    assert wrecker.second[:9].tolist() == list(range(9, 18))
    for first in rng.integers(9, size=40):
        owner, rank = fleet.owner.copy(), fleet.rank.copy()
        for member in (first, first + 9):
            rank -= (owner == owner[member]) & (rank > rank[member])
            owner[member] = -1
        router.fleet.warp_weight, router.judge.has_side, router.side.exists = rng.random(), False, False
        router.arrange(owner, rank, router.judge.best_others)
        before, wrecker.loose[0], wrecker.count = energy(router), first + 9, 1
        assert recreate.recreate(wrecker, router.worker.search, math.inf)
        assert energy(router) - before == pytest.approx(wrecker.least)
        assert fleet.owner[first] == fleet.owner[first + 9]
        assert fleet.rank[first] < fleet.rank[first + 9]


def test_arcs_from_a_formula(monkeypatch):
    monkeypatch.setattr(measures, "LARGEST_TABLE", 4)
    router = router_of("plain")
    assert (router.fleet.gauges.columns["stride"] < 0).any()
    check_trials(router)


@pytest.mark.parametrize("name", ["unequal", "prizes", "min-max", "together"])
def test_it_reaches_the_optimum_that_enumeration_proves(name, monkeypatch):
    model = lsm.compile(HEAD + MODELS[name], **data(6, 2))
    proof = model.solve(steps=3_000_000, threads=1)
    assert proof.status == "optimal"
    monkeypatch.setattr("lsm.backends.portfolio._MOST_EXHAUSTED", 0)
    assert model.solve(steps=20_000, threads=1).objective == pytest.approx(proof.objective)


@pytest.mark.parametrize("name", PARTLY)
def test_side_constraints_are_met(name):
    assert lsm.compile(HEAD + MODELS[name], **data(30, 6)).solve(steps=100_000, threads=1).proximity == 0


def test_threads_that_share_the_routes_repeat_a_run():
    model = lsm.compile(HEAD + MODELS["plain"], **data(300, 20))
    one, other = (model.solve(steps=60_000, threads=2) for _ in range(2))
    assert one.status == "feasible"
    assert one.values == other.values
    assert model.solve(steps=100, start=one).objective <= one.objective


def test_the_example_solves_a_published_instance(shared):
    assert lsm.load(shared / "instances/cvrp/A-n32-k5.vrp").solve(steps=200_000).objective == [784]


def test_a_member_that_is_never_placed_keeps_a_start_in_its_domain():
    source = """
        var r[0..3]: list(1..12)
        var at[1..12]: 5..144
        constraint at[a] + 3 <= at[b] for k in 0..3 for (a, b) in pairwise(r[k])
        soft Partition(r)
    """
    result = lsm.compile(source).solve(steps=20_000, threads=1)
    assert result.proximity == 0
    assert min(result["at"].values()) >= 5


def test_starts_are_put_off_where_lateness_is_rewarded():
    source = HEAD + LOADED + STARTS.replace("150", "900") + TRAVEL + "minimize sum(length) - sum(s)"
    given = data(24, 4)
    result = lsm.compile(source, **given).solve(steps=300_000, threads=1)
    assert result.status == "feasible"
    assert sum(result["s"].values()) > given["ready"][1:].sum() + 24 * 700


def test_a_start_that_is_an_expression_is_left_to_the_blocks():
    source = """
        var r: permutation(0..3)
        var x[0..3], y: 0..50
        let s[t in 0..3] = x[t] * (1 + y % 2)
        constraint s[a] + 2 <= s[b] for (a, b) in pairwise(r)
        minimize sum(s)
    """
    assert lsm.compile(source).solve(steps=50_000, threads=1).objective == [12]
