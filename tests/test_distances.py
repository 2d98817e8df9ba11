"""Arc costs from formulas, their symmetry, and each member's nearest others."""

import numpy as np
import pytest

import lsm
from lsm.compiler.native import Reals, Struct, entry
from lsm.compiler.proximity import distances
from lsm.compiler.proximity.arcs import Arcs
from lsm.compiler.proximity.distances import Distances, distance
from lsm.compiler.proximity.nearest import closest, kd_tree, nearest

SIZE = 120
DX, DY, DZ = (f"({axis}[a] - {axis}[b])" for axis in "xyz")
POINTS = [
    f"round(hypot({DX}, {DY}))",
    f"hypot({DX}, 2 * (y[b] - y[a]))",
    f"ceil(sqrt(({DX}**2 + {DY}**2) / 10))",
    f"10 * ({DX}**2 + {DY}**2 + {DZ}**2)**0.5",
    f"round(hypot({DX}, {DY}) / 0.3)",
    f"round(abs({DX}) + 3 * abs({DY}))",
    f"max(abs({DX}), abs({DY}))",
    "round(hypot(x[119 - a] - x[119 - b], y[k[b]] - y[k[a]]))",
    "hypot(a - b, 2 * z[k[a]] - 2 * z[k[b]])",
]
SYMMETRIC = [f"round(hypot({DX}, {DY}) + abs({DZ}))", f"round(hypot({DX}, {DY}) * (1 + z[a] * z[b] / 999))"]
ASYMMETRIC = [
    f"round(hypot({DX}, {DY}) + max({DZ}, 0))",
    f"round(hypot({DX}, x[a] - y[b]))",
    f"round(hypot({DX}, y[k[a]] - y[b]))",
    f"round(hypot({DX}, {DY}) + (a == 3 and b == 77))",
]


class Square(Struct):
    cost: Reals


@entry
def measure(costs: Distances, square: Square) -> None:
    for at in range(len(square.cost)):
        square.cost[at] = distance(costs, at // costs.size, at % costs.size)


def tour_block(cost):
    x, y, z = np.random.default_rng(1).integers(100, size=(3, SIZE)) / 10
    source = f"""param C: set param x[C], y[C], z[C]: float param k[C]: C var t: permutation(C)
        minimize sum({cost} for (a, b) in cycle(t))"""
    plans = lsm.compile(source, x=x, y=y, z=z, k=np.arange(SIZE) * 7 % SIZE).prepare().plans
    return next(plan.block for plan in plans if isinstance(plan.block, Arcs))


@pytest.mark.parametrize("cost", POINTS + SYMMETRIC + ASYMMETRIC)
def test_a_formula_agrees_with_its_table(cost, monkeypatch):
    table = tour_block(cost).distances.table.reshape(SIZE, SIZE)
    monkeypatch.setattr(distances, "LARGEST_TABLE", 5)
    block, square = tour_block(cost), Square(cost=SIZE**2)
    measure(block.distances, square)
    assert square.cost == pytest.approx(table.ravel(), rel=1e-13)
    assert block.closed
    assert bool(len(block.reversal)) == (cost in ASYMMETRIC)
    assert bool(len(block.distances.points.coordinates)) == (cost in POINTS)

    least = np.sort(table + np.diag(np.full(SIZE, np.inf)))[:, :6]
    near = nearest(block.distances, 6)
    assert all(len({member, *row}) == 7 for member, row in enumerate(near.tolist()))
    agreement = np.isclose(np.take_along_axis(table, near, 1), least).mean()
    assert agreement >= (1 if block.distances.points.slope > 0 else 0.8)


@pytest.mark.parametrize("quadrant", range(4))
def test_the_closest_in_a_quadrant(quadrant, monkeypatch):
    monkeypatch.setattr(distances, "LARGEST_TABLE", 5)
    points = tour_block(POINTS[0]).distances.points
    place = points.coordinates[::3] + 1j * points.coordinates[1::3]
    apart = (place - place[:, None]) * (1, -1j, -1, 1j)[quadrant]
    far = np.where((apart.real > 0) & (apart.imag >= 0), abs(apart), np.inf)
    found = closest(kd_tree(points), 1, quadrant)[:, 0]
    assert np.where(found < 0, np.inf, far[np.arange(SIZE), found]) == pytest.approx(far.min(axis=1))
