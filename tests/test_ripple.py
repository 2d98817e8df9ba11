"""Compound moves lead from a solution to a solution where no single change does."""

import numpy as np
import pytest

from lsm.backends.engine.run import Limits, Run
from lsm.backends.engine.search import Search, discard, force, is_empty, price
from lsm.backends.moves import paths, ripple, rotation
from lsm.backends.parts.repertoire import Repertoire, choose, propose, repertoire
from lsm.compiler.ground import ground
from lsm.compiler.labels import Labels, label_of, value_of
from lsm.compiler.lower import lower
from lsm.compiler.native import entry
from lsm.dsl import parse


@entry
def step_if_feasible(moves: Repertoire, search: Search) -> None:
    propose(moves, choose(moves, search), search)
    if not is_empty(search):
        price(search, 1e300)
        if search.delta[0] < 1e-9:
            force(search)
        discard(search)


@entry
def carry(labels: Labels, giver: int, value: int, taker: int) -> int:
    return value_of(labels, taker, label_of(labels, giver, value))


def solutions_reached(source, start, kinds, name):
    grounded = ground(parse(source), {})
    problem = lower(grounded, derive=False)
    [worker] = Run(problem, Limits(), grounded.encode({"x": start})).workers
    worker.begin()
    worker.search.floors = np.full(problem.levels, -np.inf)
    moves = repertoire(worker, [kind for kind in kinds.offers(worker) if kind.name == name], focus=False)
    reached = set()
    for _ in range(2000):
        step_if_feasible(moves, worker.search)
        assert worker.search.violated == 0
        reached.add(tuple(worker.search.value))
    return len(reached)


def test_trading_values_recolours_a_ring():
    source = "var x[0..7]: 0..1  constraint x[i] != x[(i + 1) % 8] for i in 0..7"
    assert solutions_reached(source, [0, 1] * 4, ripple, "value ripple") == 2


def test_trading_columns_reorders_a_latin_square():
    source = """var x[0..2, 0..2]: 0..2
        constraint AllDifferent(x[i]) and AllDifferent(x[:, i]) for i in 0..2"""
    assert solutions_reached(source, [[0, 1, 2], [1, 2, 0], [2, 0, 1]], ripple, "column ripple") == 12


def test_a_shift_moves_a_rigid_train():
    source = "var x[0..5]: 0..19  constraint x[i] + 3 == x[i + 1] for i in 0..4"
    assert solutions_reached(source, [0, 3, 6, 9, 12, 15], ripple, "shift ripple") == 5


def test_a_path_reroutes_a_shipment():
    source = """var x[0..2, 0..2]: 0..2
        constraint sum(x[i]) == 2 and sum(x[:, i]) == 2 for i in 0..2"""
    assert solutions_reached(source, [[2, 0, 0], [0, 2, 0], [0, 0, 2]], paths, "path") == 21


def test_flows_start_from_nothing():
    source = "var x[0..29, 0..29]: 0..99  constraint sum(x[i]) == 9 and sum(x[:, i]) == 9 for i in 0..29"
    for demand, is_empty_start in (("9", True), ("2000", False)):
        [worker] = Run(
            lower(ground(parse(source.replace("== 9", f"== {demand}")), {}), derive=False), Limits(), None
        ).workers
        worker.begin()
        worker.try_from_nothing()
        assert worker.search.value.any() != is_empty_start


def test_a_rotation_goes_round_a_ring_of_sparse_domains():
    source = "var x[i in 0..4]: {i, (i + 2) % 5}  constraint AllDifferent(x)"
    assert solutions_reached(source, [0, 1, 2, 3, 4], rotation, "rotation") == 2


@pytest.mark.parametrize(
    "domain",
    ["i..2 * i + 3", "{7, 9 - i, 1, i}", '{"a", "b", "c", "d"} - {["a", "d", "b"][i]}', "2 * i..12 step 2"],
)
def test_a_label_names_the_same_member_in_every_domain(domain):
    grounded = ground(parse(f"var x[i in 0..2]: {domain}"), {})
    sizes = grounded.circuit.sizes
    labels = Run(lower(grounded, derive=False), Limits(), None).labels
    members = [
        [grounded.arrays[0].values(np.minimum(value, sizes - 1))[i] for value in range(sizes[i])]
        for i in range(3)
    ]
    for giver, taker in np.ndindex(3, 3):
        for value, member in enumerate(members[giver]):
            carried = carry(labels, giver, value, taker)
            assert (
                members[taker][carried] == member
                if member in members[taker]
                else not 0 <= carried < sizes[taker]
            )
