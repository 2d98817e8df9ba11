"""The specialist for tours: its kernels against naive versions, and whole runs against known optima."""

import itertools

import numpy as np
import pytest

import lsm
from lsm.backends.engine.legs import new_leg
from lsm.backends.engine.run import Limits, Run
from lsm.backends.tours import SPECIALIST
from lsm.backends.tours.breeding import breed, enter, new_breeding
from lsm.backends.tours.evolution import blend
from lsm.backends.tours.population import get, new_population, put, storage
from lsm.backends.tours.ring import lay_out, new_ring, reverse, write_out
from lsm.backends.tours.solo import Solo
from lsm.compiler.proximity import distances
from lsm.compiler.tours import Tour

HEAD = """
param n: int
let C = 0..n - 1
param x[C], y[C]: float
param d[C, C], u[C, C]: int
var t: permutation(C)
"""
ROUND = "minimize sum(d[a, b] for (a, b) in cycle(t))\n"
PATH = "minimize sum(d[a, b] for (a, b) in pairwise(t))\n"
POINTS = "minimize sum(round(hypot(x[a] - x[b], y[a] - y[b])) for (a, b) in cycle(t))\n"
ONE_WAY = "minimize sum(u[a, b] for (a, b) in cycle(t))\n"
ARCS = " for (a, b) in cycle(t)\n"

# All that these say goes into the costs of arcs.
FOLDED = {
    "round": ROUND,
    "path": PATH,
    "points": POINTS,
    "floats": "minimize sum(abs(x[a] - x[b]) + abs(y[b] - y[a]) for (a, b) in cycle(t))",
    "formula": "minimize sum(abs(y[a] - y[b]) + max(x[a] - x[b], 0)**2 for (a, b) in cycle(t))",
    "longest": "maximize sum(d[a, b] for (a, b) in cycle(t))",
    "indices": "minimize sum(d[t[(i + 1) % n], t[i]] for i in C)",
    "one way": ONE_WAY,
    "one-way path": "minimize u[0, t[0]] + sum(u[a, b] for (a, b) in pairwise(t)) + u[t[n - 1], 0]",
    "stops": "minimize sum(d[a, b] + x[b] for (a, b) in pairwise(t))",
    "heights": "minimize sum(d[a, b] + max(x[a] - x[b], 0) for (a, b) in pairwise(t))",
    "pinned": ONE_WAY + "constraint t[4] == 3",
    "both ends": POINTS + "constraint t[0] == 3 and t[n - 1] == 5",
    "path from": PATH + "constraint position(t, 3) == 0",
    "path between": PATH + "constraint t[0] == 2 and t[n - 1] in {5, 6}",
    "forbidden": POINTS + "constraint not (a == 0 and b in {1, 2, 3, 4, 5, 6})" + ARCS,
    "forced": POINTS + "constraint (a == 3 -> b == 5) and (a == 7 -> b == 1)" + ARCS,
    "forced on a path": PATH
    + "constraint t[n - 1] != 3 constraint a == 3 -> b == 5 for (a, b) in pairwise(t)",
    "wanted": POINTS + "constraint any(a == 3 and b == 5" + ARCS + ") constraint (1, 2) not in cycle(t)",
    "wanted either way": ROUND + "constraint any(a == 3 and b == 5 or b == 3 and a == 5" + ARCS + ")",
    "wished for": ONE_WAY + "soft any(a == 3 and b in {5, 6}" + ARCS + ") penalty 25",
    "soft": ROUND + "soft a == 3 -> b == 5 penalty 40" + ARCS,
    "dense": ROUND + "constraint u[a, b] < 75" + ARCS,
    "ranked": "minimize sum(u[a, b] > 50 for (a, b) in cycle(t)) " + ROUND,
}
JUDGED = {
    "before": POINTS + "constraint position(t, 2 * i) < position(t, 2 * i + 1) for i in 0..3",
    "before, pinned": ROUND
    + "constraint t[0] == 0 constraint position(t, i) < position(t, i + 1) for i in 1..3",
    "before, one way": ONE_WAY + "constraint t[0] == 0 constraint position(t, 1) > position(t, 2) + 3",
    "either wish": ROUND + "soft (3, 5) in cycle(t) or (4, 6) in cycle(t) penalty 90",
    "two pins": ROUND + "constraint t[0] == 1 and t[5] == 2",
    "priced": PATH + "soft position(t, i) < 3 penalty 30 for i in 0..2",
    "weighted": "minimize sum(d[a, b] for (a, b) in pairwise(t)) + sum(i * x[t[i]] for i in C) / 20",
}


def model_of(text, size, head=HEAD):
    random = np.random.default_rng(size)
    x, y = random.random((2, size)) * 100
    d = np.hypot(x - x[:, None], y - y[:, None]).round().astype(int)
    return lsm.compile(head + text, n=size, x=x, y=y, d=d, u=random.integers(100, size=(size, size)))


def solo_of(model):
    problem = model.prepare()
    worker = Run(problem, Limits(steps=10**9), None).workers[0]
    worker.begin()
    return Solo(worker, problem.found(Tour))


def shown(solo, trip):
    """The whole model's cost of a trip, after checking the trip's own figures."""
    assert sorted(trip.order) == list(range(solo.size))
    solo.take(trip)
    assert solo.chains.length == pytest.approx(trip.length, rel=1e-9)
    solo.best = solo.trip()
    solo.report(at_once=True)
    return solo.search.cost.copy(), solo.best


@pytest.mark.parametrize("size", [11, 70, 300])
def test_reversals_in_a_ring(size):
    ring, random, plain = new_ring(size), np.random.default_rng(size), np.arange(size)
    lay_out(ring)
    for _ in range(1000):
        plain, length = np.roll(plain, random.integers(size)), random.choice([3, size])
        last = random.integers(length)
        reverse(ring, int(plain[0]), int(plain[last]))
        plain[: last + 1] = plain[last::-1].copy()
        write_out(ring)
        assert np.roll(ring.order, -(ring.order == plain[0]).argmax()).tolist() == plain.tolist()


@pytest.mark.parametrize("name", FOLDED | JUDGED)
def test_trips_cost_what_the_model_says(name, monkeypatch):
    """Up to a constant, through descents, kicks and crossings."""
    monkeypatch.setattr(distances, "LARGEST_TABLE", 5)
    solo = solo_of(model_of((FOLDED | JUDGED)[name], 90))
    assert bool(solo.worker.problem.structures[solo.tour].plans) == (name in JUDGED)
    population = new_population(solo.chains.costs, storage(solo.chains.costs, 8))
    for number in range(8):
        solo.sow(3e6)
        solo.iterate(2e5 * (number % 2))
        if number < 3:
            solo._build(0.5)  # leaves room for children
        put(population, number, solo.trip())
    trips, breeding = [get(population, number) for number in range(8)], new_breeding(solo.chains, population)
    breeding.trips[:], breeding.count = np.arange(8), 8
    for _ in range(2):
        breed(breeding, new_leg(solo.worker, 3e5))
        trips += [get(population, number) for number in range(8)]
        enter(breeding, 2)
    assert breeding.births
    solo.take(trips[0])
    blend(solo, trips[2])
    trips.append(solo.trip())
    assert trips[-1].total <= min(trips[0].total, trips[2].total) + 1e-6
    figures = [shown(solo, trip) for trip in trips]
    # A report may find a better first city for a trip with faults, so their tolls are left out.
    sound = [(cost, trip.total) for cost, trip in figures if cost[0] == 0 and trip.toll < solo.tour.scales[0]]
    assert all(trip.total > sound[-1][1] for cost, trip in figures if cost[0])
    offsets = [total - cost @ solo.tour.scales for cost, total in sound]
    assert len(offsets) > 8
    assert np.ptp(offsets) < 1e-4


@pytest.mark.parametrize("name", FOLDED | JUDGED)
def test_small_tours_are_as_good_as_a_long_anneal(name):
    model = model_of((FOLDED | JUDGED)[name], 13)
    ours, annealed = (
        model.solve(backend=b, steps=s, threads=1) for b, s in (("auto", 60_000), ("anneal", 200_000))
    )
    sign = -1 if name == "longest" else 1
    assert ours.status == "feasible"
    assert annealed.status != "feasible" or sign * ours.objective[0] <= sign * annealed.objective[0] + 1e-9


@pytest.mark.parametrize(
    ("name", "optimum"),
    [
        ("gr17.tsp", 2085),
        ("ftv64.atsp", 1839),
        ("si175.tsp", 21407),
        ("a280.tsp", 2579),
        ("gr666.tsp", 294358),
    ],
)
def test_public_optima(shared, name, optimum):
    model = lsm.load(shared / "instances/tsp" / name)
    assert SPECIALIST.is_best_alone(model.prepare())
    assert model.solve(steps=5_000_000, target=optimum, threads=1).objective == [optimum]


@pytest.mark.parametrize("threads", [1, 3])
def test_a_run_is_repeatable(threads):
    model = model_of(POINTS + "constraint position(t, 1) < position(t, 2)", 400)
    one, other = (model.solve(steps=150_000, threads=threads, seed=3) for _ in range(2))
    assert one["t"] == other["t"]
    assert one.stats["steps"] == other.stats["steps"] == 150_000 * threads


def test_prices_of_cities_do_not_hide_the_good_arcs():
    random = np.random.default_rng(0)
    hidden, costs = random.permutation(200), random.integers(20, 1000, size=(200, 200))
    costs[hidden, np.roll(hidden, -1)] = 0
    costs += random.integers(10_000, size=200) + random.integers(10_000, size=(200, 1))
    result = lsm.load("tsp", dist=costs).solve(steps=1, threads=1)
    assert result.objective == [costs[hidden, np.roll(hidden, -1)].sum()]


SUCCESSORS = "var next[C]: C constraint AllDifferent(next) minimize sum(u[i, next[i]] for i in C) "
ASSIGNMENT = """
    var z[i in C, j in C - {i}]: bool
    constraint sum(z[i, j] for j in C - {i}) == 1 and sum(z[j, i] for j in C - {i}) == 1 for i in C
    minimize sum(u[i, j] * z[i, j] for i in C for j in C - {i})
"""
LINKED = {
    "ranks": SUCCESSORS
    + """var at[C]: C constraint at[0] == 0 constraint next[i] != i for i in C
        constraint next[i] != 0 -> at[next[i]] == at[i] + 1 for i in C""",
    "walk": SUCCESSORS + "let at[k in C] = next[at[k - 1]] if k > 0 else 0 constraint AllDifferent(at)",
    "Miller, Tucker and Zemlin": ASSIGNMENT
    + """var at[0..n - 2]: 2..n
        constraint at[i] - at[j] + n * z[i, j] <= n - 1 for i in 0..n - 2 for j in 0..n - 2 if i != j""",
    "edges": """
        let G = graph([(i, j) for i in C for j in C if i < j]) var z[G.edges]: bool
        constraint Connected(G, z) constraint degree(G, z, v) == 2 for v in C
        minimize sum(d[i, j] * z[i, j] for (i, j) in G.edges)""",
}


@pytest.mark.parametrize("name", LINKED)
def test_a_tour_spelt_by_its_arcs_is_as_short(name):
    model = model_of(LINKED[name], 30, HEAD.partition("var t")[0])
    assert model.prepare().found(Tour)
    shortest = model_of(ROUND if name == "edges" else ONE_WAY, 30).solve(steps=50_000, threads=1).objective
    result = model.solve(steps=500_000, target=shortest[0], threads=1)
    assert (result.status, result.objective) == ("feasible", shortest)
    links = model.prepare().found(Tour).spelling
    values, order = np.zeros(len(model.prepare().sizes), int), np.append(0, np.arange(29, 0, -1))
    links.write(values, order)
    assert links.read(values).tolist() in (order.tolist(), list(range(30)))


@pytest.mark.parametrize(
    "source", [SUCCESSORS, ASSIGNMENT, SUCCESSORS + "constraint next[next[i]] != i for i in C"]
)
def test_an_assignment_is_no_tour(source):
    assert model_of(source, 30, HEAD.partition("var t")[0]).prepare().found(Tour) is None


def test_costs_of_all_pairs_make_no_tour():
    model = model_of("minimize sum((j - i) * u[t[i], t[j]] for i in C for j in C if i < j)", 20)
    assert model.prepare().found(Tour) is None


def test_a_start_is_built_on():
    model = model_of(POINTS, 500)
    good = model.solve(steps=200_000, threads=1)
    spoilt = list(good["t"])
    spoilt[100:105] = spoilt[104:99:-1]
    assert model.check({"t": spoilt}).objective > good.objective
    assert model.solve(steps=1500, threads=1, start={"t": spoilt}).objective <= good.objective


def test_points_that_coincide_or_lie_on_a_line():
    places = np.array(list(itertools.chain(*([place] * 40 for place in range(0, 100, 10)))), float)
    places = np.random.default_rng(0).permutation(places)
    assert lsm.load("tsp_points", x=places, y=0 * places).solve(steps=50_000, threads=1).objective == [180]
