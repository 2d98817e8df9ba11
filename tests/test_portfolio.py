"""What the default search promises beyond finding good solutions."""

import threading

import numpy as np
import pytest

import lsm
from lsm.backends import linear
from lsm.backends.parts import relaxation
from lsm.backends.portfolio.arms import Arm, Memory, arms_for
from lsm.backends.portfolio.standings import Standings


def solve(source, steps=200_000, threads=1, **data):
    return lsm.compile(source, **data).solve(steps=steps, threads=threads)


def generalised_assignment(jobs=60, agents=5):
    rng = np.random.default_rng(0)
    size = rng.integers(1, 101, (agents, jobs))
    cost = 111 - size + rng.integers(-10, 11, size.shape)
    return lsm.load("gap", cost=cost, size=size, capacity=4 * size.sum(axis=1) // (5 * agents))


def test_an_equation_over_a_huge_range_needs_no_search():
    result = solve("var x: 0..10**12 constraint 3 * x == 2999999999997")
    assert (result.status, result["x"], result.stats["steps"]) == ("feasible", 999_999_999_999, 0)


@pytest.mark.parametrize(
    ("source", "objective"),
    [
        ("var x: 0..10**15 minimize abs(x - 123456789012)", 0),
        (
            "var x, y: 0..10**9 constraint x + 2 * y >= 1000001 constraint x <= y minimize 3 * x + 5 * y",
            2_500_003,
        ),
        ("var x, y: 0..10**6 constraint x * y > 10**8 minimize x + y", 20_001),
    ],
)
def test_wide_variables_reach_the_exact_optimum(source, objective):
    assert solve(source).objective == [objective]


@pytest.mark.parametrize("threads", [1, 2])
@pytest.mark.parametrize(
    ("source", "status"),
    [
        ("var x[1..300]: 0..9 minimize sum(abs(x[i] - x[i + 1]) for i in 1..299) * 0 + sum(x)", "optimal"),
        ("var x[1..300]: 0..9 constraint x[7] > 5 constraint x[7] < 3", "infeasible"),
        ("var p: permutation(1..7) minimize sum((a * b) % 5 + a for (a, b) in cycle(p))", "optimal"),
        ("var x[1..6]: 1..5 constraint x[i] != x[j] for i in 1..6 for j in 1..i - 1", "infeasible"),
        ("var x[1..40]: 1..39 constraint x[i] != x[j] for i in 1..40 for j in 1..i - 1", "unknown"),
    ],
)
def test_a_bound_a_contradiction_or_a_small_space_is_a_proof(source, status, threads):
    result = solve(source, steps=400_000, threads=threads)
    assert result.status == status
    assert (result.stats["steps"] < 400_000 * threads) == (status != "unknown")


def test_a_later_objective_is_lowered_without_giving_up_the_first():
    result = solve(
        """
        var x[1..60]: 0..20
        constraint x[i] + x[i + 1] >= 10 for i in 1..59
        minimize sum(x)
        minimize sum((x[i] - 3 - 4 * (i % 2)) ** 2 for i in 1..60)
        """,
        steps=3_000_000,
    )
    assert result.objective == [300, 0]


def test_the_fewest_bins():
    sizes = [size for low in range(21, 41) for size in (low, 45 - low // 2, 55 - low + low // 2)]
    result = solve(
        """
        param size[0..59]: int
        var bin[0..59]: 1..40
        constraint sum(size[i] for i in 0..59 if bin[i] == b) <= 103 for b in 1..40
        minimize len(set(bin))
        """,
        steps=1_500_000,
        size=sizes,
    )
    assert result.objective == [20]
    assert result.trace[-1][1:] == [0, 20]


def test_reduced_costs_single_out_the_values_of_good_solutions():
    model = generalised_assignment()
    problem = model.prepare()
    assert any(arm.name.startswith("core") for arm in arms_for(problem))
    reduced = relaxation.reduced_costs(problem).reshape(60, 5)
    chosen = reduced[
        range(60), list(model.solve(backend="anneal", steps=2_000_000, threads=1)["agent"].values())
    ]
    assert (reduced.min(axis=1) == 0).all()
    assert chosen.mean() < reduced.mean() / 3


@pytest.mark.parametrize("threads", [1, 2, 3])
def test_a_race_is_repeatable(threads):
    model = generalised_assignment()
    first, second = (model.solve(steps=300_000, threads=threads, seed=4) for _ in range(2))
    assert (first.values, first.stats["steps"]) == (second.values, second.stats["steps"])


def test_a_race_ends_when_one_thread_has_spent_its_steps_first():
    source = """
        let p = [1, 1, 4, 4, 4, 1, 4, 2, 2, 1, 2, 1, 1, 2]
        var s[0..13]: 0..56
        var m[0..13]: 0..1
        constraint Cumulative([(s[t], p[t] + m[t], t % 4) for t in 0..13], 3)
        minimize max(s[t] + p[t] + m[t] for t in 0..13)
        minimize sum(t * m[t] for t in 0..13)
    """
    assert lsm.compile(source).solve(steps=20_000, threads=2, time=60).stats["steps"] == 40_000


@pytest.mark.parametrize("threads", [1, 2])
def test_a_leader_with_nothing_more_to_do_makes_way(threads, monkeypatch):
    def boast(kit, known, work):
        kit.worker.search.leg_cost[:] = 0
        kit.worker.search.steps += 2 * (work < np.inf)

    monkeypatch.setattr("lsm.backends.portfolio.arms_for", lambda p: [Arm("boast", boast), *arms_for(p)])
    monkeypatch.setattr("lsm.backends.portfolio.Deduction.take_turn", lambda *_: None)
    result = generalised_assignment().solve(steps=300_000, threads=threads, time=20)
    assert result.stats["steps"] == 300_000 * threads


def test_an_arm_that_gains_fast_outlasts_better_ones_that_have_stalled():
    costs = {"leader": (100, 100), "second": (101, 101), "stalled": (102, 102), "climber": (150, 104)}
    memories = {
        Arm(name, None): Memory(None, None, 1, None, (0, now), (0, before))
        for name, (before, now) in costs.items()
    }
    standings = Standings(list(memories), memories, threads=1)
    standings.thin_out(keeps_rival=True)
    assert [arm.name for arm in standings.arms] == ["leader", "second", "climber"]
    standings.pick_finalists()
    assert [arm.name for arm in standings.arms] == ["climber"]


def test_a_stopped_run_does_not_wait_for_a_set_up(monkeypatch):
    entered, release, ended = (threading.Event() for _ in range(3))

    def linearise(grounded):
        entered.set()
        release.wait(60)
        ended.set()

    monkeypatch.setattr(linear, "linearise", linearise)
    source = """var x[0..99]: 0..9
    constraint sum(((i * 7 + r * r * i) % 11) * x[i] for i in 0..99) <= 900 + r for r in 1..5
    maximize sum((i * i % 17) * x[i] for i in 0..99)"""
    result = lsm.compile(source).solve(time=30, threads=1, on_progress=lambda progress: entered.is_set())
    assert result.feasible
    assert entered.is_set()
    assert not ended.is_set()
    release.set()


def test_vast_terms_that_cancel_prove_nothing_false():
    source = "var x, y: 0..2  minimize x + y - (2 ** 61 - 1 + y) // 2 + (2 ** 60 - 1)"
    results = [lsm.compile(source).solve(steps=2000, seed=seed, threads=1) for seed in range(5)]
    assert all(result.status == "feasible" or result.objective == [0] for result in results)


def test_what_rounding_leaves_of_one_objective_does_not_overrule_the_next():
    result = solve("var x, y: 0..1  minimize x / (0.5 + sqrt(y))  maximize exp(y)")
    assert (result.status, result.values) == ("optimal", {"x": 0, "y": 1})
