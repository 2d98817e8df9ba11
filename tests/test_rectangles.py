"""`NoOverlap2D` and its block."""

import random

import pytest
from random_planning import packing_model
from test_engine import walk_and_compare

import lsm

TURNING = """
param R: table(id: int, w: int, h: int)
param side: int
var x[R], y[R]: 0..side
var turned[R]: bool
var sheet[R]: 1..2
let w[r in R] = r.h if turned[r] else r.w
let h[r in R] = r.w if turned[r] else r.h
constraint x[r] + w[r] <= side and y[r] + h[r] <= side for r in R
constraint NoOverlap2D((x[r], y[r], w[r], h[r]) for r in R if sheet[r] == s) for s in 1..2
"""


@pytest.mark.parametrize("seed", range(15))
def test_moves_are_priced_as_from_scratch(seed):
    walk_and_compare(packing_model(seed), seed=seed, actions=40)


def test_turned_and_optional_rectangles_are_packed_by_the_block():
    draw = random.Random(0)
    rows = [[number, draw.randint(2, 9), draw.randint(2, 9)] for number in range(60)]
    side = round((sum(w * h for _, w, h in rows) / 2 / 0.8) ** 0.5)
    model = lsm.compile(TURNING, R=rows, side=side)
    kinds = {plan.kind.name for plan in model.prepare().plans}
    assert "rectangles" in kinds
    assert "general" not in kinds
    assert model.solve(steps=2_000_000, threads=2).feasible


def test_the_proximity_is_the_area_that_pairs_share():
    source = "var x: 0..9  constraint NoOverlap2D([(x, 0, 4, 3), (2, 1, 5, 5), (3, 2, 1, 1), (0, 0, -2, 9)])"
    assert [lsm.compile(source).check({"x": x}).proximity for x in (0, 3, 7)] == [6, 10, 1]
