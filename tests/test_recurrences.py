"""Recurrences: what is found, that the kernels price as the model does, and what a move costs."""

import itertools
import math

import numpy as np
import pytest

import lsm
from lsm.backends.engine.legs import new_leg
from lsm.backends.engine.run import Limits, Run
from lsm.backends.engine.search import Search, change, discard, price
from lsm.backends.recurrences import Searcher, slopes
from lsm.backends.recurrences.annealing import anneal
from lsm.backends.recurrences.insertion import insert
from lsm.backends.recurrences.sequence import evaluate
from lsm.compiler.native import entry
from lsm.compiler.recurrences import Recurrence

DATA = """
param n: int
param p[0..n - 1], w[0..n - 1], due[0..n - 1], ready[0..n - 1], setup[0..n, 0..n], time[0..n - 1, 1..3]: int
let K = 0..n - 1
"""
ORDER = "var o: permutation(K)\n"
SHOP = """let done[k in K, m in 1..3] = time[o[k], m] + max(
    done[k - 1, m] if k > 0 else 0, done[k, m - 1] if m > 1 else 0)
"""
MACHINE = "let c[k in K] = p[o[k]] + (c[k - 1] if k > 0 else 0)\n"
SETUPS = "let c[k in K] = p[o[k]] + max(ready[o[k]], c[k - 1] + setup[o[k - 1], o[k]] if k > 0 else 0)\n"
TARDINESS = "minimize sum(w[o[k]] * max(0, c[k] - due[o[k]]) for k in K)\n"

FLOW_SHOPS = {
    "makespan": ORDER + SHOP + "minimize done[n - 1, 3]",
    "greatest end": ORDER + SHOP + "minimize max(done)",
    "in hours": ORDER + SHOP + "maximize -done[n - 1, 3] / 60",
    "machine-major from 1": """var o[1..n]: K
        constraint AllDifferent(o)
        let end[m in 0..3, k in 0..n] = 0 if m == 0 or k == 0 else
            max(end[m - 1, k], end[m, k - 1]) + time[o[k], m]
        minimize end[3, n]""",
    "backwards": ORDER
    + """let rest[k in K, m in 1..3] = time[o[k], m] + max(
            rest[k + 1, m] if k < n - 1 else 0, rest[k, m + 1] if m < 3 else 0)
        minimize rest[0, 1]""",
}
LONGEST_PATHS = {
    "set-ups": ORDER + SETUPS + "minimize c[n - 1]",
    "lateness": ORDER + SETUPS + "minimize max(c[k] - due[o[k]] for k in K)",
    "blocking": ORDER
    + """let leave[k in K, m in 0..3] = (leave[k - 1, 1] if k > 0 else 0) if m == 0 else
            max(leave[k, m - 1] + time[o[k], m], leave[k - 1, m + 1] if k > 0 and m < 3 else 0)
        minimize leave[n - 1, 3]""",
}
CONVEX = {
    "flow time": ORDER + SHOP + "minimize sum(done[k, 3] for k in K)",
    "tardiness": ORDER + MACHINE + TARDINESS,
    "tardiness with set-ups": ORDER + SETUPS + TARDINESS,
    "prefix sums": ORDER + "let c[k in K] = sum(p[o[i]] for i in 0..k)\n" + TARDINESS,
    "by job": ORDER + MACHINE + "minimize sum(w[j] * max(0, c[position(o, j)] - due[j]) for j in K)",
    "just in time": ORDER + MACHINE + "minimize sum(abs(c[k] - due[o[k]]) / 4 for k in K)",
    "latency": ORDER
    + "let at[k in K] = setup[n, o[0]] if k == 0 else at[k - 1] + setup[o[k - 1], o[k]]\nminimize sum(at)",
}
OTHERS = {
    "deadlines": ORDER + MACHINE + "constraint c[k] <= 2 * due[o[k]] for k in K\nminimize sum(c)",
    "float deadlines": ORDER + SETUPS + "constraint c[k] * 0.3 <= due[o[k]] for k in K\nminimize c[n - 1]",
    "one deadline": ORDER + SETUPS + "constraint c[position(o, 2)] <= ready[2] + 150\n" + TARDINESS,
    "late jobs": ORDER + MACHINE + "minimize sum(w[o[k]] for k in K if c[k] > due[o[k]])",
    "squares": ORDER + MACHINE + "minimize sum((c[k] - due[o[k]]) ** 2 for k in K)",
    "shifts": ORDER
    + """let c[k in K] = p[o[0]] if k == 0 else
            (c[k - 1] if c[k - 1] % 100 + p[o[k]] <= 100 else c[k - 1] + 100 - c[k - 1] % 100) + p[o[k]]
        minimize c[n - 1]""",
    "rush hours": ORDER
    + "let c[k in K] = p[o[k]] + (c[k - 1] + w[c[k - 1] % n] if k > 0 else 0)\nminimize c[n - 1]",
}
SIDES = {
    "first job": FLOW_SHOPS["makespan"] + "\nconstraint o[0] == 3",
    "precedence": CONVEX["tardiness"] + "constraint position(o, 4) + 2 < position(o, 1)",
    "soft precedence": FLOW_SHOPS["makespan"] + "\nsoft position(o, 4) < position(o, 1) penalty 9",
}
MODELS = FLOW_SHOPS | LONGEST_PATHS | CONVEX | OTHERS | SIDES
# Simplification flattens short recurrences, and leaves all but the start of long ones as written.
SHORT, LONG = 9, 48


def data(n):
    rng = np.random.default_rng(n)
    return {
        "n": n,
        "p": rng.integers(1, 60, n),
        "w": rng.integers(1, 9, n),
        "due": rng.integers(5 * n, 25 * n, n),
        "ready": rng.integers(0, 20 * n, n),
        "setup": rng.integers(0, 30, (n + 1, n + 1)),
        "time": rng.integers(1, 60, (n, 3)),
    }


def compiled(source, n):
    return lsm.compile(DATA + source, **data(n))


def judged(model, order):
    result = model.check({"o": [int(member) for member in order]})
    return result.proximity, result.objective[0]


class Trial:
    """A searcher whose sequence can be held against the model."""

    def __init__(self, source, n):
        self.model, self.sign = compiled(source, n), -1 if "maximize" in source else 1
        self.worker = Run(self.model.prepare(), Limits(steps=10**9), None).workers[0]
        self.worker.begin()
        self.searcher = Searcher(self.worker, self.worker.problem.found(Recurrence))
        self.sequence, members = self.searcher.sequence, self.searcher.recurrence.members
        self.step = 1 if members[0] < members[1] else -1
        self.sequence.now.order[:] = self.worker.search.value[members]
        evaluate(self.sequence, self.worker.search)
        self.offset = self.judge(self.sequence.now.order)[1] - self.own()[1]

    def judge(self, order):
        proximity, objective = judged(self.model, order[:: self.step])
        return proximity, self.sign * objective

    def own(self):
        side = self.sequence.side.cost
        return self.sequence.hard + side[0], self.sequence.cost + side[1]

    def assert_agrees(self):
        proximity, cost = self.own()
        assert (proximity, cost + self.offset) == pytest.approx(self.judge(self.sequence.now.order), abs=1e-3)

    def search(self, work):
        searcher, search = self.searcher, self.worker.search
        loop, state = (insert, searcher.inserter) if searcher.inserter else (anneal, searcher.annealer)
        evaluate(self.sequence, search)
        loop(state, self.sequence, search, new_leg(self.worker, 2 * work), search.work + work)


@pytest.mark.parametrize("n", [SHORT, LONG])
@pytest.mark.parametrize("name", MODELS)
def test_running_costs_are_those_of_the_model(name, n):
    trial, seen = Trial(MODELS[name], n), set()
    inserter = trial.searcher.inserter
    if name not in SIDES:
        assert not trial.sequence.has_side
    if name in FLOW_SHOPS | LONGEST_PATHS:
        assert inserter.machines == (3 if name in FLOW_SHOPS else 0)
    for _ in range(4):
        trial.search(100_000)
        trial.assert_agrees()
        seen.add(tuple(trial.sequence.now.order))
    assert len(seen) > 1 or n == SHORT


@pytest.mark.parametrize("name", CONVEX)
def test_slopes_give_a_lower_bound_for_every_place(name):
    trial = Trial(MODELS[name], 12)
    trial.search(20_000)
    sequence = trial.sequence
    order = sequence.now.order.tolist()
    present = trial.judge(order)[1]
    for anchor in (0, 5, 11):
        sequence.anchor, rest = anchor, order[:anchor] + order[anchor + 1 :]
        slopes.find_place(sequence, trial.worker.search, 0, 11)
        exact = (
            np.array([trial.judge([*rest[:at], order[anchor], *rest[at:]])[1] for at in range(12)]) - present
        )
        assert sequence.trial.order.tolist() == order
        assert (sequence.estimate <= exact + 1e-6).all()
        if name in ("tardiness", "prefix sums", "latency"):  # their state rejoins, or acts linearly
            assert sequence.estimate == pytest.approx(exact)


def makespan(order, time):
    done = [0, 0, 0]
    for job in order:
        for machine in range(3):
            done[machine] = max(done[machine], done[machine - 1] if machine else 0) + time[job][machine]
    return done[-1]


def test_a_flow_shop_with_a_constraint_on_the_side_reaches_its_optimum():
    time = data(8)["time"].tolist()
    best = min(makespan(order, time) for order in itertools.permutations(range(8)) if order[0] == 3)
    worker = Run(compiled(SIDES["first job"], 8).prepare(), Limits(steps=20_000), None).workers[0]
    worker.begin()
    Searcher(worker, worker.problem.found(Recurrence))(math.inf)
    assert worker.search.best_cost.tolist() == [0, best]


def test_completion_times_end_in_the_order_of_smiths_rule():
    model, values = compiled(ORDER + MACHINE + "minimize sum(w[o[k]] * c[k] for k in K)", 60), data(60)
    best = judged(model, np.argsort(values["p"] / values["w"]))[1]
    assert model.solve(steps=100_000, threads=1).objective == [best]


@pytest.mark.parametrize("name", ["greatest end", "deadlines", "precedence"])
def test_a_run_is_repeatable_and_its_trace_ends_at_its_result(name):
    model = compiled(MODELS[name], 20)
    one, other = (model.solve(steps=30_000, threads=2, seed=3) for _ in range(2))
    assert one.feasible
    assert one.values == other.values
    assert one.trace[-1][2] == one.objective[0]


def test_a_later_objective_is_lowered_too():
    flat = ORDER + MACHINE + "minimize sum(max(0, c[k] - 100 * due[o[k]] // 8) for k in K)\n"
    result = compiled(flat + "minimize sum(abs(o[k] - k) for k in K)", 14).solve(steps=300_000, threads=1)
    assert result.objective == [0, 0]


@pytest.mark.parametrize(
    "source",
    [
        "minimize sum(setup[a, b] for a, b in cycle(o))",
        "minimize sum(setup[a, b] for a, b in cycle(o))\nconstraint sum(k * p[o[k]] for k in K) <= 5000",
        "minimize sum(setup[i, j] * setup[o[i], o[j]] for i in K for j in K)",
        "minimize sum(max(0, p[o[k]] + p[o[k + 1]] + p[o[k + 2]] - 90) for k in 0..n - 3)",
    ],
)
def test_tours_assignments_and_windows_are_no_recurrence(source):
    assert compiled(ORDER + source, 20).prepare().found(Recurrence) is None


def test_a_choice_of_some_sites_is_no_recurrence():
    source = """
        var open[0..39]: bool
        constraint sum(open) == 5
        minimize sum(min((3 * i + j * j) % 41 if open[j] else 99 for j in 0..39) for i in 0..39)
    """
    assert lsm.compile(source).prepare().found(Recurrence) is None


def random_step(rng, depth):
    """An expression of the state before, the member here and the one before it."""
    if depth == 0:
        return rng.choice(
            [
                "c[k - 1]",
                "c[k - 1]",
                "p[o[k]]",
                "w[o[k - 1]]",
                "setup[o[k - 1], o[k]]",
                "o[k]",
                "k",
                "7",
                "0.5",
            ]
        )
    a, b, c = (random_step(rng, rng.integers(depth)) for _ in range(3))
    forms = [f"{a} + {b}", f"{a} - {b}", f"max({a}, {b})", f"min({a}, {b}, {c})", f"abs({a} - 9)", f"{a} / 2"]
    return f"({rng.choice([*forms, f'{a} if {b} > 20 else {c}', f'{a} % 16 * w[o[k]]', f'-{a}'])})"


@pytest.mark.parametrize("seed", [*range(30), 196, 240])
def test_random_recurrences_are_priced_as_the_model_does(seed):
    rng = np.random.default_rng(seed)
    step = f"max(-900, min(900, c[k - 1] + {random_step(rng, 3)}))"
    cost = rng.choice(
        ["sum(c)", "max(c)", "-min(c) + o[1]", "c[n - 1]", "sum(abs(c[k] - p[o[k]]) for k in K)"]
    )
    limit = rng.choice(["", "constraint c[k] <= due[o[k]] for k in K", "constraint c[n - 1] != 30"])
    source = f"{ORDER} let c[k in K] = ready[o[0]] if k == 0 else {step}\nminimize {cost}\n{limit}"
    n = int(rng.choice([4, 7, 16]))
    if compiled(source, n).prepare().found(Recurrence):
        trial = Trial(source, n)
        for _ in range(3):
            trial.search(5000)
            trial.assert_agrees()


@entry
def price_changes(search: Search, one: int, value: int, other: int, other_value: int) -> None:
    change(search, one, value)
    change(search, other, other_value)
    price(search, math.inf)
    discard(search)


STOCK = """
param T: int
var make[0..T - 1]: 0..20
let stock[t in 0..T - 1] = {}
constraint stock[t] >= 0 for t in 0..T - 1
constraint stock[t] <= 60 for t in 0..T - 1
minimize sum(stock)
"""
BALANCE = "(stock[t - 1] if t > 0 else 0) + make[t] - 10"


@pytest.mark.parametrize("balance", [BALANCE, f"max(0, {BALANCE})"])
def test_a_change_over_time_costs_only_the_periods_that_it_reaches(balance):
    def work(periods, changes):
        problem = lsm.compile(STOCK.format(balance), T=periods).prepare()
        worker = Run(problem, Limits(steps=1), np.full(periods, 10)).workers[0]
        worker.begin()
        search = worker.search
        began = search.work
        price_changes(search, *changes)
        assert search.delta[1] > 0
        return search.work - began

    transfers = [work(periods, (100, 12, 104, 8)) for periods in (200, 800)]
    last_periods = [work(periods, (periods - 10, 12, 0, 10)) for periods in (200, 800)]
    assert transfers[0] == transfers[1] < work(200, (100, 12, 140, 8)) / 4
    assert last_periods[0] == last_periods[1] < work(200, (100, 12, 0, 10)) / 4
