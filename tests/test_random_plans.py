"""Explanations, sheets and re-planning on random models. `python FILE 0 500` takes more seeds."""

import random
import sys
import tempfile
import traceback
from pathlib import Path

import naive
import pytest
from test_brute_force import TINY, near

import lsm


def compare_forms(source, seed, folder):
    model, rng = lsm.compile(source), random.Random(seed)
    result = model.check(naive.Model(source).draw(rng))
    for rank, total in enumerate(result.objective):
        if total is not None:
            assert sum(e["value"] for e in result.breakdown if e["objective"] == rank) == near(total)
    for violation in result.explain().violations:
        assert not violation.soft or violation.penalty is not None or result.proximity
    assert result._pictures is not None
    for suffix in ("csv", "xlsx"):
        result.save(path := folder / f"plan.{suffix}")
        assert model.check(path).values == result.values


def compare_replanning(source, seed, folder):
    """Against the judge: a pin holds, a proof is true, and a solution is not changed."""
    model, judge, rng = lsm.compile(source), naive.Model(source), random.Random(seed)
    start, other = (model.check(judge.draw(rng)) for _ in range(2))
    name, run = rng.choice(list(other.values)), {"steps": 3000, "threads": 1, "diagnose": True}
    pinned = model.solve(start=start, fix={name: other.values[name]}, **run)
    assert pinned.values[name] == other.values[name]
    assert pinned.feasible == judge.judge(pinned.values).feasible
    if pinned.status == "infeasible" and judge.size() <= 2000:
        alike = (
            values for values in judge.assignments() if model.check(values).values[name] == other.values[name]
        )
        assert not any(judge.judge(values).feasible for values in alike)
    near_by = model.solve(start=start, fewest_changes=True, **run)
    assert not start.feasible or near_by.stats["changes"] == 0
    assert (near_by.stats["changes"] == 0) == (near_by.values == start.values) == (near_by.changes == [])


@pytest.mark.parametrize("compare", [compare_forms, compare_replanning])
@pytest.mark.parametrize("kind", TINY)
@pytest.mark.parametrize("seed", range(2))
def test_on_random_models(compare, kind, seed, tmp_path):
    compare(TINY[kind](seed), seed, tmp_path)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        for seed in range(*map(int, sys.argv[1:])):
            for kind, generate in TINY.items():
                for compare in (compare_forms, compare_replanning):
                    try:
                        compare(generate(seed), seed, Path(scratch))
                    except Exception:
                        print(
                            f"{compare.__name__}, {kind} {seed}:\n{traceback.format_exc(limit=-2)}",
                            flush=True,
                        )
