"""A long recurrence that is unrolled is the same as one that is made in waves."""

import numpy as np
import pytest

import lsm
from lsm.compiler.circuit import Terms, store
from lsm.compiler.ground import ground, lets
from lsm.dsl import parse

PERIODS = 40
MODEL = """
param d[0..{last}]: int
var x[0..{last}]: 0..9
let s[t in 0..{last}] = {first} if t < 2 else {step}
let total[t in 0..{last}] = d[t] + (total[t - 1] if t > 0 else 0)
constraint s[t] <= total[t] for t in 0..{last}
minimize sum(s)
output s = s
"""
UNROLLED = [
    ("x[t]", "s[t - 1] + x[t] - d[t]"),
    ("x[t]", "s[t - 1] + 1"),
    ("x[t]", "3 - s[t - 1] if t % 2 == 1 else 2 * x[t] + s[t - 1] + (s[t - 2] > 3)"),
    ("x[t]", "max(0, min(50, s[t - 1] + x[t] - d[t]))"),
    ("x[t] / 1", "0.9 * s[t - 1] + 0.3"),
    ("x[t] / 1", "abs(s[t - 1] / 1.1 - x[t]) + floor(s[t - 2] / 50)"),
    ("x[t]", "s[t - 1] * 2 // 3 + x[t] if s[t - 1] < d[t] + 9 else d[s[t - 1] % 7]"),
    ("d[t]", "max(s[t - 1] - d[t], 0) + d[t] * (t % 3)"),
    ("d[t] / 3", "s[t - 1] * 0.7 + d[t] / 7"),
    ("d[t]", "s[t - 1] + (1 if s[t - 1] % 2 == 1 else d[t])"),
    ("d[t]", "(s[t - 1] * 1103515245 + 12345) % 2**31"),
    ("d[t]", "d[s[t - 1] + t % 5] + 60 // (s[t - 2] + 1) % 3"),
    ("d[t] / 3", "sqrt(s[t - 1] + d[t]) + (s[t - 2] > 1.5) + log(2 + s[t - 1]) ** 1.5 + s[t - 1] % 0.7"),
    ("x[t] + 1", "x[t] + 1 + 60 // s[t - 1]"),
]
IN_WAVES = [
    ("x[t]", "[s[t - 1], s[t - 2] + 1, d[t]][x[t] % 3]"),
    ("x[t]", "x[t] + 60 // s[t - 1]"),
    ("x[t]", "s[t - 1] + x[t] * 10**11"),
    ("d[t]", "sum(1 for _ in 0..s[t - 1]) % 7 + d[t]"),
]


@pytest.fixture(autouse=True)
def early(monkeypatch):
    monkeypatch.setattr(lets, "_TRIAL_WAVES", 8)


def compiled(first, step):
    d = np.random.default_rng(0).integers(0, 9, PERIODS)
    return lsm.compile(MODEL.format(last=PERIODS - 1, first=first, step=step), d=d)


@pytest.mark.parametrize(("first", "step"), UNROLLED + IN_WAVES)
def test_values_and_bounds_are_those_of_the_waves(first, step, monkeypatch):
    outcomes, unrolls = [], lets._Growing._unrolls
    monkeypatch.setattr(
        lets._Growing, "_unrolls", lambda self: outcomes.append(unrolls(self)) or outcomes[-1]
    )
    model = compiled(first, step)
    assert outcomes[:2] == [(first, step) in UNROLLED, True]
    monkeypatch.setattr(lets._Growing, "_unrolls", lambda self: False)
    in_waves, rng = compiled(first, step), np.random.default_rng(1)
    grounded = model.prepare().grounded
    low, high = grounded.circuit.bounds(grounded.objectives[0].value)
    for x in (rng.integers(0, 10, PERIODS), [0] * PERIODS, [9] * PERIODS):
        one, other = (m.check({"x": list(map(int, x))}) for m in (model, in_waves))
        assert (one.proximity, one.objective, one.outputs) == (
            other.proximity,
            other.objective,
            other.outputs,
        )
        assert one.objective[0] is None or low[0] <= one.objective[0] <= high[0]


@pytest.mark.parametrize(
    ("step", "message"),
    [
        ("s[t - 1] + x[t] if t < 30 else s[t - 1] + s[39 if t < 39 else 30]", "is defined in a cycle"),
        ("s[t - 1] + x[t] + d[t + 1]", "out of range"),
        ("s[t - 1] * (9 if t > 10 else 1) + x[t]", "could overflow"),
    ],
)
def test_a_fault_late_in_the_chain_is_reported(step, message):
    with pytest.raises(lsm.ModelError, match=message):
        compiled("x[t]", step)


@pytest.mark.parametrize(
    ("first", "step"), [*UNROLLED, *IN_WAVES, ("x[t] / 1", "s[t - 1] * (x[t] + 0.5) * 1e30")]
)
def test_a_chain_has_the_same_values_a_node_at_a_time(first, step, monkeypatch):
    source = MODEL.format(last=PERIODS - 1, first=first, step=step)
    circuit = ground(parse(source), {"d": np.arange(PERIODS) % 9}).circuit
    assignment = np.random.default_rng(0).integers(0, 10, PERIODS)
    monkeypatch.setattr(store, "DEEP", 0)
    values = []
    for thin in (0, 10**6):
        monkeypatch.setattr(store, "_THIN", thin)
        values.append(circuit.evaluate(assignment).of(Terms.nodes(np.arange(len(circuit)), real=True)))
    assert (values[0] == values[1]).all()
