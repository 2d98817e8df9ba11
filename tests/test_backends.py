"""What every backend and variant must do, and what sets each apart."""

import math
import signal
from dataclasses import replace
from functools import cache
from itertools import pairwise

import numpy as np
import pytest

import lsm
from lsm.backends import BACKENDS
from lsm.backends.engine.run import Limits, search
from lsm.backends.engine.search import Search
from lsm.backends.parts import schedules
from lsm.backends.parts.common import textbook_scales
from lsm.backends.parts.metropolis import Walk
from lsm.compiler.native import Integers, Reals, Struct, entry

ANGLES = np.array([0, 5, 2, 7, 4, 1, 6, 3]) * math.tau / 8
POINTS = np.random.default_rng(1).integers(1000, size=(2, 30))
# Each with its optimum.
MODELS = {
    "clauses": (
        """var x[0..7]: bool
        constraint x[i] or x[(i + 1) % 8] or not x[(i + 3) % 8] for i in 0..7
        constraint not x[i] or not x[(i + 1) % 8] for i in 0..7
        constraint x[0] or x[2]""",
        [],
    ),
    "knapsack": (
        """let weight = [5, 4, 6, 3, 2, 7] let value = [10, 40, 30, 50, 15, 45] var take[0..5]: bool
        constraint sum(weight[i] * take[i] for i in 0..5) <= 12
        maximize sum(value[i] * take[i] for i in 0..5)""",
        [110],
    ),
    "tour": (
        f"""let x = {(100 * np.cos(ANGLES)).round().tolist()}
        let y = {(100 * np.sin(ANGLES)).round().tolist()}
        var tour: permutation(0..7)
        minimize sum(round(hypot(x[a] - x[b], y[a] - y[b])) for (a, b) in cycle(tour))""",
        [616],
    ),
    "ranked": (
        """var p: permutation(0..3) var k: 2..6
        constraint position(p, 0) > position(p, 3) constraint k >= 3
        minimize abs(k - 4) + p[0] maximize p[1] * k""",
        [1, 12],
    ),
    "counts": (
        """var c[0..4]: 0..2
        constraint sum(c[i] == v for i in 0..4) == min(v + 1, 2) for v in 0..2
        minimize sum((i + 1) * c[i] for i in 0..4)""",
        [13],
    ),
}
WIDE = "var x: 0..1000000000000000000 var y: bool minimize abs(x - 123456789012) + y"
ROUGH = """var x[0..23]: bool
    minimize sum((i * 37 % 11 - 5) * (x[i] != x[(i * 7 + 3) % 24])
                 + (i * 13 % 7 - 3) * (x[i] != x[(i + 5) % 24])
                 + (i * 5 % 9 - 4) * (x[i] != x[(i + 2) % 24]) for i in 0..23)"""

VARIANTS = [
    "anneal",
    "anneal cooling=exponential",
    "anneal cooling=linear neighbourhood=segment",
    "anneal cooling=logarithmic neighbourhood=3-opt",
    "anneal cooling=constant variant=improved",
    "anneal tabu-states=1 initial=greedy",
    "ant-colony",
    "ant-colony local-search=0",
    "ga",
    "ga variant=textbook restarts=1000 stall=3",
    "ga selection=roulette crossover=two-point elitism=0 initial=greedy",
    "hill-climb",
    "hill-climb rule=randomised neighbourhood=2-opt+segment",
    "hill-climb rule=first initial=greedy",
    "parallel-tempering",
    "parallel-tempering variant=textbook paths=3 spacing=even",
    "random-walk",
    "tabu",
    "tabu variant=textbook",
    "tempering",
    "tempering variant=textbook",
    "tree-search",
    "walksat",
]
# These may circle for ever near a local minimum.
INCOMPLETE = [
    "anneal temperature=0",
    "hill-climb rule=always-best",
    "walksat rule=gain",
    "walksat rule=breaks",
    "walksat rule=probsat initial=greedy",
]
every_variant = pytest.mark.parametrize("variant", VARIANTS + INCOMPLETE)


@cache
def compiled(source):
    return lsm.compile(MODELS[source][0] if source in MODELS else source)


@cache
def cities():
    return lsm.load("tsp_points", x=POINTS[0], y=POINTS[1])


def parsed(variant):
    name, *options = variant.split()
    return name, dict(option.split("=") for option in options)


def solve(model, variant, **limits):
    name, options = parsed(variant)
    return model.solve(backend=name, **{"threads": 1} | limits, **options)


class Diary(Struct):
    values: Integers
    costs: Reals
    steps: Integers
    count: int


@entry
def write_down(diary: Diary, search: Search) -> None:
    if diary.count < len(diary.costs):
        for variable in range(len(search.value)):
            diary.values[diary.count * len(search.value) + variable] = search.value[variable]
        diary.costs[diary.count], diary.steps[diary.count] = search.cost[len(search.cost) - 1], search.steps
        diary.count += 1


@entry
def record_stage(walk: Walk, search: Search, steps: int) -> None:
    """Stands in for the move loop, and notes each step's temperature in the walk's quantiles."""
    for _ in range(min(steps, search.limit - search.steps)):
        walk.quantiles[search.steps] = walk.temperature
        search.steps += 1


def path_of(model, variant, steps, seed=0):
    """The states that a run is at, their costs on the last level, and the steps at which it gets there."""
    name, options = parsed(variant)
    backend, diaries = BACKENDS[name], []

    def watched(worker, settings):
        diaries.append(Diary(values=20_000 * len(worker.search.value), costs=20_000, steps=20_000))
        worker.search.observe, worker.search.observer = write_down.load(), diaries[0].address
        backend.run(worker, settings)

    search(
        model.prepare(),
        replace(backend, run=watched),
        backend.configure(options),
        Limits(None, steps, None, seed),
    )
    (diary,) = diaries
    return (
        diary.values.reshape(20_000, -1)[: diary.count],
        diary.costs[: diary.count],
        diary.steps[: diary.count],
    )


def flips_of(state):
    """The cost of each neighbour of a state of ROUGH."""
    flipped = state.astype(bool) ^ np.eye(len(state), dtype=bool)
    return np.array([compiled(ROUGH).check({"x": row.tolist()}).objective[0] for row in flipped])


def test_every_classical_backend_is_covered():
    assert {parsed(variant)[0] for variant in VARIANTS} >= set(BACKENDS) - {"auto", "weighting"}


@pytest.mark.parametrize("variant", VARIANTS)
@pytest.mark.parametrize("name", MODELS)
def test_finds_the_optimum(name, variant):
    result = solve(compiled(name), variant, steps=60_000)
    assert (result.proximity, list(result.objective)) == (0, MODELS[name][1])
    assert list(result.trace[-1][1:]) == [0, *(MODELS[name][1][:1] or [None])]


@pytest.mark.parametrize("variant", ["ant-colony", "ga", "hill-climb", "tabu", "tree-search"])
def test_finds_a_needle_in_a_wide_range(variant):
    assert solve(compiled(WIDE), variant, steps=300_000)["x"] == 123456789012


@every_variant
@pytest.mark.parametrize("threads", [1, 2])
def test_repeats_itself(variant, threads):
    for model, steps in ((cities(), 3000), (compiled("clauses"), 3000), (compiled(WIDE), 300)):
        one, other = (solve(model, variant, steps=steps, threads=threads, seed=5) for _ in range(2))
        assert (one.values, one.stats["steps"]) == (other.values, other.stats["steps"])
        assert one.stats["steps"] <= steps * threads


def test_parallel_tempering_repeats_itself_across_meetings():
    model = lsm.load(
        "tsp_points", **dict(zip("xy", np.random.default_rng(0).random((2, 200)) * 1e4, strict=True))
    )
    tours = [solve(model, "parallel-tempering paths=5", steps=10**6, threads=3)["tour"] for _ in range(2)]
    assert tours[0] == tours[1]


@every_variant
@pytest.mark.parametrize("limit", [{"steps": 0}, {"time": 0}, {"steps": 50}])
def test_never_makes_a_start_worse(variant, limit):
    for name in ("tour", "ranked"):
        best = solve(compiled(name), "hill-climb", steps=10_000)
        assert solve(compiled(name), variant, start=best, threads=2, **limit).objective == best.objective


@pytest.mark.parametrize("name", ["anneal", "ga", "tabu"])
def test_a_start_outside_the_searched_space_is_not_made_worse(name):
    model = compiled("var x[0..2]: 0..2 constraint AllDifferent(x) constraint 9 * (x[0] + x[1]) ** 2 <= 0")
    assert solve(model, name, start={"x": [0, 0, 1]}, steps=100).proximity == 1


@every_variant
def test_stops_at_the_target(variant):
    result = solve(cities(), variant, steps=10**9, target=13_500)
    assert result.objective[0] <= 13_500
    assert result.stats["steps"] < 10**7


@pytest.mark.parametrize("name", sorted({parsed(variant)[0] for variant in VARIANTS}))
def test_an_interrupt_keeps_the_best_so_far(name):
    result = solve(
        cities(), name, time=60, threads=2, on_progress=lambda _: signal.raise_signal(signal.SIGINT)
    )
    assert result.interrupted
    assert result.objective[0] == result.trace[-1][2]


def test_the_random_walk_moves_at_every_step():
    states, _, steps = path_of(compiled(ROUGH), "random-walk", 5000)
    changes = np.diff(states, axis=0) != 0
    assert (steps == range(5001)).all()
    assert (changes.sum(axis=1) == 1).all()
    assert changes.sum(axis=0) == pytest.approx(5000 / 24, rel=0.25)


@pytest.mark.parametrize("rule", ["steepest", "randomised", "first"])
def test_a_climb_ends_at_a_local_minimum(rule):
    states, costs, _ = path_of(compiled(ROUGH), f"hill-climb rule={rule} restarts=0", 10**6)
    best = [flips_of(state).min() for state in states]
    assert (np.diff(costs) < 0).all()
    assert best[-1] >= costs[-1]
    assert (best[:-1] == costs[1:]).all() == (rule == "steepest")


def test_always_best_goes_uphill_from_a_local_minimum():
    states, costs, _ = path_of(compiled(ROUGH), "hill-climb rule=always-best", 24 * 20)
    assert [flips_of(state).min() for state in states[:-1]] == costs[1:].tolist()
    assert len(states) == 21


def test_each_restart_is_one_jump():
    states, _, _ = path_of(compiled(ROUGH), "hill-climb restarts=7", 10**6)
    assert np.count_nonzero(np.abs(np.diff(states, axis=0)).sum(axis=1) > 1) == 7


def test_tabu_takes_the_best_move_allowed():
    states, costs, _ = path_of(compiled(ROUGH), "tabu tenure=5 variant=textbook", 24 * 40)
    moved = np.abs(np.diff(states, axis=0)).argmax(axis=1)
    for turn, state in enumerate(states[:-1]):
        offers = flips_of(state)
        allowed = ~np.isin(range(24), moved[max(turn - 5, 0) : turn]) | (offers < costs[: turn + 1].min())
        assert allowed[moved[turn]]
        assert costs[turn + 1] == offers[allowed].min()


def test_tabu_does_not_rejoin_cities_that_it_parted():
    tours, costs, _ = path_of(cities(), "tabu tenure=6 neighbourhood=2-opt", 405 * 150)
    edges = [{frozenset(pair) for pair in zip(tour, np.roll(tour, 1), strict=True)} for tour in tours]
    parted = [old - new for old, new in pairwise(edges)]
    for turn in range(6, len(parted)):
        rejoined = (edges[turn + 1] - edges[turn]) & set().union(*parted[turn - 6 : turn])
        assert not rejoined or costs[turn + 1] < costs[: turn + 1].min()


def test_tree_search_goes_to_a_child_or_back_to_the_parent():
    states, costs, _ = path_of(compiled(ROUGH), "tree-search descent=0.9 restarts=0", 10**6)
    line = [0]
    for turn in range(1, len(states)):
        if costs[turn] < costs[turn - 1]:
            assert np.abs(states[turn] - states[turn - 1]).sum() == 1
            line.append(turn)
        else:
            line.pop()
            assert (states[turn] == states[line[-1]]).all()
    assert len(line) < len(states) - 10


@pytest.mark.parametrize(("count", "returns"), [(0, True), (4, False)])
def test_tabu_states_are_not_revisited(count, returns):
    states, _, _ = path_of(compiled(ROUGH), f"anneal temperature=5 tabu-states={count}", 5000)
    assert any((states[gap:] == states[:-gap]).all(axis=1).any() for gap in range(1, 6)) == returns
    assert (states[6:] == states[:-6]).all(axis=1).any()


@pytest.mark.parametrize(
    ("options", "formula"),
    [
        ("temperature=3", lambda t: 3 + 0 * t),
        ("temperature=8 rate=0.999", lambda t: 8 * 0.999**t),
        ("temperature=8 final-temperature=2", lambda t: 8 * 0.25 ** (t / 4000)),
        ("temperature=8 rate=0.999 final-temperature=4", lambda t: np.maximum(8 * 0.999**t, 4)),
        ("cooling=linear temperature=8", lambda t: 8 - t / 500),
        ("cooling=linear temperature=8 rate=0.004", lambda t: np.maximum(8 - 0.004 * t, 0)),
        ("cooling=logarithmic temperature=8 rate=2", lambda t: 16 / (2 + np.log(t + 1))),
        (
            "cooling=logarithmic temperature=8 final-temperature=4",
            lambda t: 8 / (1 + np.log(t + 1) / np.log(4001)),
        ),
    ],
)
def test_the_temperature_follows_the_schedule(options, formula, monkeypatch):
    def follow(worker, walk, *arguments):
        walk.quantiles = np.full(4000, math.nan)
        original(worker, walk, *arguments)
        seen.append(walk.quantiles)

    seen, original = [], schedules.follow
    monkeypatch.setattr(schedules, "metropolis", record_stage)
    monkeypatch.setattr(schedules, "follow", follow)
    solve(compiled(ROUGH), f"anneal {options}", steps=4000)
    assert seen[0] == pytest.approx(formula(np.arange(4000)), rel=0.0051, abs=1e-9)


def test_the_greedy_start_of_a_tour_goes_to_the_nearest_city():
    tour = path_of(cities(), "random-walk initial=greedy", 1)[0][-2]
    distance = np.hypot(*(POINTS[:, :, None] - POINTS[:, None])).round()
    assert all(distance[tour[i], tour[i + 1]] == distance[tour[i], tour[i + 1 :]].min() for i in range(29))


def test_ants_learn_from_their_trails():
    blind, guided = (
        solve(cities(), f"ant-colony local-search=0 beta=0 alpha={alpha}", steps=5000).objective[0]
        for alpha in (0, 1)
    )
    assert guided < 0.7 * blind


def test_only_a_shuffling_neighbourhood_keeps_the_counts():
    def keeps_counts(variant):
        return (np.sort(path_of(compiled("counts"), variant, 200)[0]) == [0, 1, 1, 2, 2]).all()

    assert keeps_counts("anneal temperature=100 neighbourhood=swap")
    assert not keeps_counts("anneal temperature=100")


def test_each_level_of_the_textbook_energy_outweighs_the_next():
    problem = compiled("var a: 0..4 var b: 0..9 constraint a != b minimize a maximize b").prepare()
    assert textbook_scales(problem) == pytest.approx([5, 1, 0.1])
    assert textbook_scales(problem, 0.5) == pytest.approx([0.5, 1, 0.1])


@pytest.mark.parametrize(
    ("variant", "message"),
    [
        ("anneal neighbourhood=2opt", "did you mean '2-opt'"),
        ("anneal temperature=-1", "a number from 0 up"),
        ("anneal temperature=1 final-temperature=2", "must not be above"),
        ("anneal temperature=1 final-temperature=0", "never reaches 0"),
        ("anneal rate=1.5", "at most 1"),
        ("anneal cooling=logarithmic rate=0", "above 0"),
        ("anneal cooling=constant rate=1", "takes neither"),
        ("ga population=1", "a whole number from 2"),
        ("ga population=10000000", "too much memory"),
        ("ga crosover=uniform", "did you mean 'crossover'"),
        ("tempering hottest=1 coldest=2", "must not be below"),
        ("walksat rule=probsat noise=0.1", "takes no noise"),
    ],
)
def test_bad_options_are_refused(variant, message):
    with pytest.raises(lsm.Error, match=message):
        solve(compiled(ROUGH), variant, steps=10)
