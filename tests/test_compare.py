"""Comparing backends."""

import json
import sys

import pytest

import lsm
from lsm.backends import BACKENDS
from lsm.study.comparison import Comparison, Row, Trial

PEAK = "var x, y: 0..30  constraint x + y <= 40  maximize x * y"


def trial(objective, proximity=0):
    return Trial(0, proximity == 0, proximity, [objective], 10, 0.5, 0.25, [])


def test_each_run_is_a_solve_with_that_seed_and_those_options():
    model = lsm.load("queens")
    comparison = model.compare(["walksat:noise=0.1", ("walksat", {"noise": 0.9})], seeds=3, steps=300)
    for noise in (0.1, 0.9):
        alone = [model.solve(backend="walksat", noise=noise, seed=s, steps=300, threads=1) for s in range(3)]
        assert [(run.success, run.steps) for run in comparison[f"walksat:noise={noise}"].runs] == [
            (result.feasible, result.stats["steps"]) for result in alone
        ]


def test_all_backends_run_by_default():
    saved = json.loads(lsm.load("clauses").compare(seeds=1, steps=100).to_json())
    assert [method["label"] for method in saved["methods"]] == list(BACKENDS)


@pytest.mark.parametrize(("target", "rate"), [(400, 1), (401, 0)])
def test_success_means_reaching_the_target(target, rate):
    row = lsm.compile(PEAK).compare("random-walk", seeds=2, steps=50_000, target=target)["random-walk"]
    assert (row.success_rate, row.qualities) == (rate, [400, 400])


def test_quality_counts_only_solutions():
    row = Row("a", "anneal", {}, True, [trial(5), trial(9), trial(99, proximity=2), trial(6)])
    cells = str(Comparison([row], "objective")).splitlines()[1].split()
    assert cells == ["a", "3/4", "9", "6", "5", "10", "0.500", "0.250"]


def test_an_interrupt_keeps_the_finished_runs():
    def interrupt(label, run):
        if run.seed == 1:
            raise KeyboardInterrupt

    comparison = lsm.load("clauses").compare(["random-walk", "walksat"], steps=10, on_run=interrupt)
    assert [len(row.runs) for row in comparison.rows] == [2, 1]
    assert "Interrupted" in str(comparison)


def test_labels_are_plotted_as_plain_text(tmp_path):
    Comparison([Row(r"$\nonsense{$", "anneal", {}, False, [trial(5)])], "objective").plot(tmp_path / "a.png")
    assert (tmp_path / "a.png").read_bytes().startswith(b"\x89PNG")


def test_plotting_without_matplotlib_says_what_to_install(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "matplotlib", None)
    with pytest.raises(lsm.Error, match="pip install matplotlib"):
        Comparison([], "H").plot(tmp_path / "a.png")


@pytest.mark.parametrize(
    ("backends", "cause"),
    [
        (["anneal", "aneal"], "did you mean 'anneal'"),
        (["walksat:noise"], "OPTION=VALUE"),
        (["walksat:noise=2"], "noise must be"),
        (["anneal", "anneal"], "given twice"),
        ([7], "expected a backend"),
        ([], "no backend"),
    ],
)
def test_bad_backends_are_refused_before_any_run(backends, cause):
    with pytest.raises(lsm.Error, match=cause):
        lsm.load("clauses").compare(backends, on_run=lambda *_: pytest.fail("it ran"))
