"""The specialist for schedules: what it recognises, that it prices as the model does, and what it finds."""

import math

import naive
import numpy as np
import pytest
from random_schedules import schedule_model

import lsm
from lsm.backends.engine.run import Limits, Run
from lsm.backends.schedules import SPECIALIST, ledger
from lsm.backends.schedules.alignment import align, new_aligner
from lsm.backends.schedules.graph import graph_of
from lsm.backends.schedules.methods import Cooling
from lsm.backends.schedules.workshop import Workshop
from lsm.compiler.ground import ground
from lsm.compiler.lower import lower
from lsm.compiler.schedules import Schedule
from lsm.dsl import parse

SHOP = """
let J = 1..5 let K = 1..4 let M = 0..3
let on[j in J, k in K] = (j + k * (1 + 2 * (j % 2))) % 4
let p[j in J, k in K] = 2 + (7 * j * k + j) % 9
"""
STARTS = "var s[J, K]: 0..200 let e[j in J, k in K] = s[j, k] + p[j, k] "
JOBS = "constraint e[j, k] <= s[j, k + 1] for j in J for k in 1..3 "
MACHINES = "constraint NoOverlap((s[j, k], p[j, k]) for j in J for k in K if on[j, k] == m) for m in M "
PAIRS = "for i in J for j in J if i < j for a in K for b in K if on[i, a] == on[j, b] "
ORDERS = "var o[M]: permutation(J) let step[j in J, m in M] = sum(k for k in K if on[j, k] == m) "
PLAIN = STARTS + JOBS + MACHINES
MAKESPAN = " minimize max(e) "

JOB_SHOPS = {
    "plain": f"{PLAIN} {MAKESPAN}",
    "bound": f"{PLAIN} var c: 0..200 constraint c - s[j, 4] >= p[j, 4] for j in J minimize c",
    "rearranged": f"""
        {STARTS}
        constraint 2 * s[j, k + 1] - 2 * p[j, k] + 1 > 2 * s[j, k] for j in J for k in 1..3 {MACHINES}
            {MAKESPAN}""",
    "ends": f"""
        var s[J, K], e[J, K]: 0..200
        constraint e[j, k] - s[j, k] == p[j, k] for j in J for k in K {JOBS} {MACHINES} {MAKESPAN}""",
    "heads": f"""
        {STARTS.replace("s[J, K]: 0", "s[j in J, k in K]: sum(p[j, i] for i in 1..k - 1)")} {JOBS}
        constraint e[i, a] <= s[j, b] or e[j, b] <= s[i, a] {PAIRS} {MAKESPAN}""",
    "implied": f"{STARTS} {JOBS} constraint e[i, a] > s[j, b] -> e[j, b] <= s[i, a] {PAIRS} {MAKESPAN}",
    "no overlap": f"""
        {STARTS} {JOBS} constraint min(e[i, a], e[j, b]) - max(s[i, a], s[j, b]) <= 0 {PAIRS} {MAKESPAN}""",
    "span": f"""
        {STARTS} {JOBS} {MAKESPAN}
        constraint max(e[i, a], e[j, b]) - min(s[i, a], s[j, b]) >= p[i, a] + p[j, b] {PAIRS}""",
    "big M": f"""
        {STARTS} {JOBS} var y[J, J, K]: bool
        constraint e[i, a] <= s[j, b] + 300 * y[i, j, a] and e[j, b] <= s[i, a] + 300 * (1 - y[i, j, a])
            {PAIRS} {MAKESPAN}""",
    "cumulative": f"""
        {STARTS} {JOBS}
        constraint Cumulative([(s[j, k], p[j, k], on[j, k] == m) for j in J for k in K], 1) for m in M
            {MAKESPAN}""",
    "orders": f"""
        {STARTS} {JOBS} {ORDERS}
        constraint e[a, step[a, m]] <= s[b, step[b, m]] for m in M for (a, b) in pairwise(o[m]) {MAKESPAN}""",
    "orders too": f"""
        {PLAIN} {ORDERS}
        constraint s[a, step[a, m]] <= s[b, step[b, m]] for m in M for (a, b) in pairwise(o[m]) {MAKESPAN}""",
}

LENGTHS = "let A = 0..1 let d[j in J, k in K, a in A] = p[j, k] + a * (j - k) % 3 "
CHOICE = LENGTHS + "var c[J, K]: A "
BOOLEANS = LENGTHS + "var x[J, K, A]: bool constraint sum(x[j, k]) == 1 for j in J for k in K "
CHOSEN = "var s[J, K]: 0..200 let e[j in J, k in K] = s[j, k] + d[j, k, c[j, k]] "
USING = "for j in J for k in K for a in A if (on[j, k] + a) % 4 == m and "
BY_CHOICE = f"constraint NoOverlap((s[j, k], d[j, k, a]) {USING} c[j, k] == a) for m in M "
OWN_STARTS = (
    f"var t[J, K, A]: 0..200 constraint NoOverlap((t[j, k, a], d[j, k, a]) {USING} x[j, k, a]) for m in M "
)
FLEXIBLE_SHOPS = {
    "plain": f"{CHOICE} {CHOSEN} {JOBS} {BY_CHOICE}",
    "ends": f"""
        {CHOICE} var s[J, K], e[J, K]: 0..200
        constraint e[j, k] == s[j, k] + d[j, k, c[j, k]] for j in J for k in K {JOBS} {BY_CHOICE}""",
    "pairs": f"""
        {CHOICE} {CHOSEN} {JOBS}
        constraint (on[i, a] + c[i, a]) % 4 == (on[j, b] + c[j, b]) % 4 -> e[i, a] <= s[j, b] or e[j, b]
            <= s[i, a] for i in J for j in J if i < j for a in K for b in K""",
    "linked starts": f"""
        {BOOLEANS} {OWN_STARTS} var s[J, K], e[J, K]: 0..200 {JOBS}
        constraint x[j, k, a] -> t[j, k, a] == s[j, k] and e[j, k] == t[j, k, a] + d[j, k, a]
            for j in J for k in K for a in A""",
    "own starts": f"""
        {BOOLEANS} {OWN_STARTS} let s[j in J, k in K] = sum(x[j, k, a] * t[j, k, a] for a in A) let e[j in
            J, k in K] = sum(t[j, k, a] + d[j, k, a] for a in A if x[j, k, a]) {JOBS}""",
}

LANDINGS = """
    let P = 0..11 let aim[a in P] = 60 + a * 37 % 100 let wake[a in P, b in P] = 3 + 8 * (a % 3 < b % 3)
    var s[a in P]: aim[a] - 9 - a..aim[a] + 30 var way[P]: 1..2
    constraint way[a] == way[b] -> s[a] + wake[a, b] <= s[b] or s[b] + wake[b, a] <= s[a]
        for a in P for b in P if a < b
    minimize sum((1 + a % 4) * abs(s[a] - aim[a] - 0.3) for a in P)"""

VARIANTS = {
    "landings": LANDINGS,
    "spare values": LANDINGS + " var gate[0..2]: 0..7 constraint AllDifferent(gate) minimize sum(gate)",
    "one runway": LANDINGS.replace("1..2", "1..1"),
    "tardiness": f"{PLAIN} minimize sum(j * max(0, e[j, 4] - 8 * j) for j in J)",
    "earliness": f"{PLAIN} minimize sum(abs(e[j, 4] - 12 * j) for j in J)",
    "squares": f"{PLAIN} minimize sum((e[j, 4] - 12 * j) ** 2 for j in J)",
    "calendar": f"""
        {PLAIN} {MAKESPAN}
        constraint s[j, k] % 3 != 1 and (e[j, k] <= 20 or s[j, k] >= 25) for j in J for k in K""",
    "side": f"{PLAIN} {MAKESPAN} constraint s[1, 1] + s[2, 1] + s[3, 1] == 40",
    "spread": f"{PLAIN} minimize max(e) + sum(max(0, s[j, 4] - s[5, 4]) + (s[j, 4] > s[5, 3]) for j in J)",
    "lags": f"{PLAIN} {MAKESPAN} constraint s[j, k + 1] <= e[j, k] + 3 for j in J for k in 1..3",
    "no wait": f"{STARTS} {JOBS.replace('<=', '==')} {MACHINES} {MAKESPAN}",
    "tools": f"{PLAIN} {MAKESPAN} constraint NoOverlap((s[j, k], p[j, k]) for j in 1..3 for k in 1..2)",
    "crew": f"""
        {PLAIN} {MAKESPAN}
        constraint Cumulative([(s[j, k], p[j, k], 0.1 * k) for j in J for k in K] + [(9, 4, 0.3)], 0.7)""",
    "closed": f"""
        {STARTS} {JOBS} {MAKESPAN}
        constraint NoOverlap([(s[j, k], p[j, k] - 0.5) for j in J for k in K if on[j, k] == m] + [(9, 4)])
            for m in M""",
    "set-ups": f"""
        {STARTS} {JOBS} {MAKESPAN}
        constraint e[i, a] + i * j % 3 * 9 <= s[j, b] or e[j, b] <= s[i, a] {PAIRS}""",
    "slots": f"""
        {STARTS.replace("= s[j, k] +", "= 3 * s[j, k] +")} {JOBS.replace("<= s", "<= 3 * s")}
            {MACHINES.replace("(s[", "(3 * s[")} {MAKESPAN}""",
    "optional": f"""
        {STARTS} var x[J]: bool
        constraint x[j] -> e[j, k] <= (s[j, k + 1] if k < 4 else 40) for j in J for k in K
        {MACHINES.replace("== m)", "== m and x[j])")} maximize sum(j * x[j] for j in J)
        minimize sum(e[j, 4] for j in J if x[j])""",
    "shifts": f"""
        {CHOICE} {CHOSEN} {JOBS} {BY_CHOICE} {MAKESPAN}
        constraint Cumulative([(s[j, k], p[j, k], k) for j in J for k in K if c[j, k] == 0], 6)""",
    "modes": f"""
        {CHOICE} {CHOSEN} {JOBS} var r: 2..6 constraint sum(c) >= 6 minimize max(e) + 5 * r
        constraint Cumulative([(s[j, k], d[j, k, c[j, k]], 3 - c[j, k]) for j in J for k in K], r)""",
    "first set-up": """
        var s[J]: 0..99 var o: permutation(J) minimize max(s[j] + p[j, 1] for j in J)
        constraint s[a] + p[a, 1] + a * b % 4 <= s[b] for (a, b) in pairwise(o)
        constraint s[o[0]] >= p[o[0], 2]""",
    "lists": """
        var s[J]: 0..99 var q[1..2]: list(J) constraint Disjoint(q)
        constraint s[a] + p[a, m] + a * b % 4 <= s[b] for m in 1..2 for (a, b) in pairwise(q[m])
        constraint len(q[m]) > 0 -> s[q[m][0]] >= p[q[m][0], 3] for m in 1..2
        minimize sum(s) - 12 * sum(len(q[m]) for m in 1..2) + sum(a for (a, b) in pairwise(q[1]))""",
}


def lowered(source):
    return lower(ground(parse(source), {}))


def new_worker(problem, steps, seed=0):
    worker = Run(problem, Limits(steps=steps, seed=seed), None).workers[0]
    worker.begin()
    return worker


def on_its_own(problem, steps):
    """The best that the specialist finds, as the model itself judges it."""
    worker = new_worker(problem, steps)
    SPECIALIST.start(worker)(math.inf)
    return problem.grounded.assess(problem.translation.to_model(worker.search.best))


def assert_same_optimum(source, plain):
    problem = lowered(source)
    assert all(covered.all() for covered in problem.found(Schedule).covered)
    assert not graph_of(problem.found(Schedule)).is_listed
    found, expected = on_its_own(problem, 6000), on_its_own(lowered(plain), 6000)
    assert (found.proximity, found.objective) == (0, expected.objective)


@pytest.mark.parametrize("spelling", JOB_SHOPS)
def test_a_job_shop_in_any_spelling(spelling):
    assert_same_optimum(SHOP + JOB_SHOPS[spelling], SHOP + JOB_SHOPS["plain"])


@pytest.mark.parametrize("spelling", FLEXIBLE_SHOPS)
def test_a_flexible_job_shop_in_any_spelling(spelling):
    assert_same_optimum(SHOP + FLEXIBLE_SHOPS[spelling] + MAKESPAN, SHOP + FLEXIBLE_SHOPS["plain"] + MAKESPAN)


@pytest.mark.parametrize("variant", VARIANTS)
def test_variants_are_solved(variant):
    assert on_its_own(lowered(SHOP + VARIANTS[variant]), 3000).proximity == 0


def walk_and_compare(problem, seed, legs=12):
    """After each few moves, the running cost is that of a fresh start, and that of the model."""
    schedule, worker = problem.found(Schedule), new_worker(problem, 10**9, seed)
    worker.search.floors = np.full(problem.levels, -math.inf)
    workshop = Workshop(worker, schedule, graph_of(schedule), problem.structures[schedule])
    cooling, shop, own = (
        Cooling(workshop, problem.levels - 1, sticks=seed % 2 == 0),
        workshop.shop,
        workshop.ledger,
    )
    for _ in range(legs):
        cooling(30_000)
        times, total = shop.time.copy(), own.total.copy()
        own.best_total[:] = math.inf
        ledger.appraise(own)
        assert shop.time == pytest.approx(times)
        assert own.total == pytest.approx(total)
        assert total[0] >= 0
        ledger.report(own)
        if total[0] == 0:
            assert worker.search.violated == 0
            assert worker.search.cost[1:] == pytest.approx(total[1:])


@pytest.mark.parametrize("seed", range(2))
@pytest.mark.parametrize(
    "source",
    [*VARIANTS.values(), *(s + MAKESPAN for s in FLEXIBLE_SHOPS.values())],
    ids=[*VARIANTS, *FLEXIBLE_SHOPS],
)
def test_moves_are_priced_as_the_model_says(source, seed):
    walk_and_compare(lowered(SHOP + source), seed)


@pytest.mark.parametrize(("variant", "runways"), [("landings", 2), ("one runway", 1)])
def test_windows_do_not_break_a_machine_up(variant, runways):
    schedule = lowered(VARIANTS[variant]).found(Schedule)
    assert schedule.is_faithful
    assert np.bincount(schedule.resources.tasks.resource).tolist() == [12] * runways


@pytest.mark.parametrize("seed", range(10))
def test_aligned_times_are_the_best_for_their_order(seed):
    length, due, early, late = np.random.default_rng(seed).integers(1, [[8], [30], [6], [6]], (4, 5))
    problem = lowered(f"""
        let p = {length.tolist()} let due = {due.tolist()} let a = {early.tolist()} let b = {late.tolist()}
        var s[0..4]: 0..99 constraint NoOverlap((s[j], p[j]) for j in 0..4)
        minimize sum(a[j] * max(0, due[j] - s[j]) + b[j] * max(0, s[j] - due[j]) for j in 0..4)""")
    schedule, worker = problem.found(Schedule), new_worker(problem, 10**9, seed)
    workshop = Workshop(worker, schedule, graph_of(schedule), problem.structures[schedule])
    align(new_aligner(1), workshop.shop, 0)
    workshop.ledger.best_total[:] = math.inf
    ledger.appraise(workshop.ledger)
    ledger.report(workshop.ledger)
    time, least = np.arange(100), np.zeros(100)
    for j in worker.search.value[:5].argsort():
        cost = least + early[j] * (due[j] - time).clip(0) + late[j] * (time - due[j]).clip(0)
        least = np.append(np.full(length[j], np.inf), np.minimum.accumulate(cost))[:100]
    assert worker.search.cost.tolist() == [0, least[-1]]


def scheduled(source):
    problem = lowered(source)
    if not problem.found(Schedule) or not problem.has_moves or problem.infeasible:
        pytest.skip("there is no schedule to search")
    return problem


@pytest.mark.parametrize("seed", range(20))
def test_moves_on_random_schedules(seed):
    walk_and_compare(scheduled(schedule_model(seed)), seed, legs=4)


@pytest.mark.parametrize("seed", range(40))
def test_it_finds_the_optimum_without_help(seed):
    """Most of these reward lateness or have rules on their starts, so the earliest times are wrong."""
    source = schedule_model(seed, tiny=True)
    found, optimum = on_its_own(scheduled(source), 20_000), naive.Model(source).optimum()
    assert (found.proximity == 0) == (optimum is not None)
    assert optimum is None or list(found.objective) == pytest.approx(optimum)


def test_the_horizon_does_not_matter():
    def solve(factor):
        source = SHOP.replace("2 + (7 * j * k + j) % 9", f"{factor} * (2 + (7 * j * k + j) % 9)")
        model = lsm.compile(source + JOB_SHOPS["plain"].replace("0..200", f"0..{200 * factor}"))
        return model.solve(steps=3000, threads=1).objective[0]

    assert solve(10**9) == 10**9 * solve(1)


@pytest.mark.parametrize("stride", [3, 0.1])
def test_starts_on_a_grid_in_a_vast_range(stride):
    source = f"""var x[0..2]: 10**9..10**17 let s[t in 0..2] = {stride} * x[t]
        constraint x[1] + x[2] != 7 + x[0]
        constraint NoOverlap((s[t], 2 * {stride}) for t in 0..2) minimize sum(x)"""
    assert on_its_own(lowered(source), 2000).objective[0] <= 3 * 10**9 + 9


@pytest.mark.parametrize(("low", "rest"), [(0, 0), (-7, 3), (9, 1)])
def test_a_period_becomes_a_stride(low, rest):
    problem = lowered(f"""var s[0..2]: {low}..10**12 constraint NoOverlap((x, 7) for x in s)
        constraint x % 5 == {rest} for x in s minimize max(s)""")
    assert not problem.structures[problem.found(Schedule)].plans
    assert on_its_own(problem, 100).objective[0] == low + (rest - low) % 5 + 20


def test_a_run_is_repeatable_and_builds_on_its_start():
    model = lsm.compile(SHOP.replace("1..5", "1..14") + VARIANTS["tardiness"].replace("0..200", "0..900"))
    first, again = (model.solve(steps=30_000, threads=2) for _ in range(2))
    assert first.values == again.values
    assert model.solve(steps=20, start=first.values, seed=5).objective <= first.objective


@pytest.mark.parametrize(("name", "best"), [("jobshop/la21", 1046), ("rcpsp/j3013_1.sm", 58)])
def test_published_instances(shared, name, best):
    model = lsm.load(name.partition("/")[0], shared / "instances" / name)
    assert best <= model.solve(steps=60_000, threads=1).objective[0] <= 1.02 * best
