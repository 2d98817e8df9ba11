"""Simplification keeps every value, and makes different spellings the same nodes."""

import numpy as np
import pytest
from random_models import random_model, reducible_model

from lsm.compiler.circuit import Op, Terms
from lsm.compiler.ground import ground
from lsm.compiler.presolve import first_stage
from lsm.compiler.simplify.sharing import SharedCircuit
from lsm.dsl import parse


@pytest.mark.parametrize("generate", [random_model, reducible_model])
@pytest.mark.parametrize("seed", range(40))
def test_values_are_kept(generate, seed):
    grounded = ground(parse(generate(seed)), {})
    stage, rng = first_stage(grounded), np.random.default_rng(seed)
    for _ in range(5):
        assignment = rng.integers(grounded.circuit.sizes)
        written, simplified = grounded.circuit.evaluate(assignment), stage.circuit.evaluate(assignment)
        proximity = sum(written.of(f.h).sum(dtype=float) for f in grounded.constraints if not f.soft)
        atoms = simplified.of(stage.hard.terms)
        assert (atoms >= 0).all()
        assert atoms.sum() + stage.hard.constant == pytest.approx(proximity, rel=1e-9, abs=0)
        for objective, cost in zip(grounded.objectives, stage.costs, strict=True):
            expected = written.of(objective.value).item() * (-1 if objective.maximize else 1)
            assert simplified.of(cost).item() == (pytest.approx(expected) if cost.real else expected)


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("2 * x + 4 * y - x", "(y + x) + 3 * y"),
        ("p and q", "p * q"),
        ("p or q or r", "p + q + r >= 1"),
        ("min(p, q)", "not (p -> not q)"),
        ("x > 2", "2 * x >= 5"),
        ("x - y if x > y else 0", "max(0, x - y)"),
        ("abs(y - x)", "abs(x - y)"),
        ("3 * p * p", "[0, 3][p]"),
        ("x < 0 or p", "p"),
    ],
)
def test_spellings_meet(one, other):
    source = f"var x, y: 0..5 var p, q, r: bool minimize {one} minimize {other}"
    first, second = (
        (t.node.item(), t.coef.item(), t.const.item()) for t in first_stage(ground(parse(source), {})).costs
    )
    assert first == second


def test_nodes_stay_shared_while_the_table_grows():
    circuit = SharedCircuit()
    node = circuit.variables(np.array([10**6])).node

    def tests_for(values):
        arguments = Terms(node.repeat(len(values)), np.ones_like(values), -values)
        return circuit.make(Op.ZERO, arguments, np.arange(len(values) + 1)).node

    values = np.random.default_rng(0).integers(5000, size=20_000)
    nodes = np.concatenate([tests_for(part) for part in np.split(values, 50)])
    assert len(circuit) == 2 + len(set(values))
    assert (circuit.argument(nodes, 0).const == -values).all()
    assert (tests_for(values) == nodes).all()
