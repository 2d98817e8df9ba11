"""NoOverlap and Cumulative: their h, from scratch and incrementally."""

import numpy as np
import pytest
from test_engine import walk_and_compare

import lsm

DECLARED = "let T = 0..{n} var s[T]: -3..25 var d[T]: -1..6 var u[T]: 0..3 var on[T]: bool var cap: 0..5 "


def by_unit_of_time(values, cost):
    tasks = [[values[name][t] for name in ("s", "d", "u", "on")] for t in values["s"]]
    running = ([u for s, d, u, on in tasks if on and s <= now < s + d] for now in range(-5, 40))
    return sum(map(cost, running))


@pytest.mark.parametrize("scale", [1, 10**12, 0.1])
def test_h_is_an_integral_over_time(scale):
    task = f"s[t] * {scale}, d[t] * {scale}"
    model = lsm.compile(
        DECLARED.format(n=7)
        + f"constraint alone: NoOverlap(({task}) for t in T if on[t]) "
        + f"constraint shared: Cumulative([({task}, u[t]) for t in T if on[t]], cap)"
    )
    rng = np.random.default_rng(0)
    for cap in list(range(6)) * 5:
        ranges = {"s": (-3, 26), "d": (-1, 7), "u": (0, 4), "on": (0, 2)}
        values = {name: dict(enumerate(rng.integers(*r, 8).tolist())) for name, r in ranges.items()}
        values["on"] = {t: bool(on) for t, on in values["on"].items()}
        found = {v.name: v.h for v in model.check({**values, "cap": cap}).violations}
        expected = {
            "alone": by_unit_of_time(values, lambda uses: len(uses) * (len(uses) - 1) // 2),
            "shared": by_unit_of_time(values, lambda uses, cap=cap: max(0, sum(uses) - cap)),
        }
        assert found == pytest.approx({name: h * scale for name, h in expected.items() if h})


@pytest.mark.parametrize("n", [1, 6, 30])
@pytest.mark.parametrize(
    "statements",
    [
        "constraint NoOverlap((s[t], d[t]) for t in T if on[t]) minimize sum(s)",
        "constraint Cumulative([(s[t], d[t], u[t] - 1) for t in T if on[t]], cap)",
        "constraint NoOverlap((s[t] + 2 * cap, 2) for t in T if u[t] == m) for m in 0..3",
        "constraint Cumulative([(s[t] / 10, d[t] * 0.1, u[t] * 0.1) for t in T], cap / 10)",
        "constraint NoOverlap((s[t] * 10**15, d[t] * 10**14) for t in T if t < 7)",
        "soft NoOverlap((s[t], 1) for t in T if on[t]) penalty 3 constraint not NoOverlap((x, 1) for x in d)",
        "constraint on[0] -> Cumulative([(s[t], 3, 1) for t in T], 2) or NoOverlap([[s[0], 4], [s[1], 2]])",
        "minimize sum(s[u[t] % 2] * d[(cap + t) % len(T)] + s[(s[t] + 3) % len(T)] for t in T)",
    ],
)
def test_incremental_h(statements, n):
    walk_and_compare(DECLARED.format(n=n) + statements, seed=n, actions=80)


@pytest.mark.parametrize(
    ("condition", "message"),
    [
        ("NoOverlap([s, s])", r"a task is written \(start, length\), but this is a number"),
        ("Cumulative([(s, 1)], 2)", r"\(start, length, use\), but this has 2 items"),
        ("Cumulative([(s, 1, 1)], -2)", "capacity is negative"),
        ('NoOverlap([(s, "a")])', "expected a number"),
        ("NoOverlap([(s, 2**62), (s + 2**62, 2**62)])", "64 bits"),
    ],
)
def test_refusals(condition, message):
    with pytest.raises(lsm.ModelError, match=message):
        lsm.compile(f"var s: 0..5 constraint {condition}")


def test_no_tasks_and_tasks_that_only_rounding_makes_overlap():
    source = "var s: 0..1 constraint NoOverlap([]) and Cumulative([], s)"
    source += " and NoOverlap([(0.1, 0.2), (0.3 * s, 1)])"
    assert lsm.compile(source).check({"s": 1}).proximity == 0
