import numpy as np

import lsm
from lsm.backends.engine.run import Limits, Run
from lsm.backends.moves import pour

LOTS = """
param demand[0..7]: int = [31, 47, 23, 59, 37, 41, 29, 53]
var make[0..7]: 0..400
let stock[t in 0..7] = (stock[t - 1] if t > 0 else 0) + make[t] - demand[t]
constraint stock[t] >= 0 for t in 0..7
minimize sum(stock) + sum(100 for amount in make if amount > 0)
"""


def test_pouring_keeps_the_total_and_splits_a_lot_where_its_stock_runs_out():
    start, seen = np.array([160, 0, 0, 0, 160, 0, 0, 0]), set()
    problem = lsm.compile(LOTS).prepare()
    for seed in range(150):
        worker = Run(problem, Limits(steps=1, seed=seed), start).workers[0]
        worker.begin()
        (moves,) = pour.offers(worker)
        moves.propose(moves.mover, worker.search, 4, -1)
        seen.add(tuple(worker.search.trial.tolist()))
    assert all(sum(lots) == 320 and min(lots) >= 0 for lots in seen)
    merged, split, postponed = (
        (320, 0, 0, 0, 0, 0, 0, 0),
        (160, 0, 0, 0, 37, 123, 0, 0),
        (197, 0, 0, 0, 0, 123, 0, 0),
    )
    assert {merged, split, postponed, (101, 0, 0, 219, 0, 0, 0, 0)} <= seen
