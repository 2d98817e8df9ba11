"""The two files of docs/extending.md, on more than the page shows."""

import importlib
import re
from pathlib import Path

import pytest

import lsm

PAGE = (Path(__file__).parent.parent / "docs" / "extending.md").read_text(encoding="utf-8")
PRODUCTS = """
    var x[0..3]: -3..4  constraint sum(x) == 3
    maximize sum((i - 1.5) * x[i] * (x[i + 1] + 1) for i in 0..2)
"""


@pytest.fixture(scope="module")
def examples(tmp_path_factory):
    names, folder = {}, tmp_path_factory.mktemp("examples")
    for name, code in re.findall(r"`(\w+\.py)`:\n\n```python\n(.*?)```", PAGE, re.DOTALL):
        (folder / name).write_text(code, encoding="utf-8")
        with pytest.MonkeyPatch.context() as patch:
            patch.syspath_prepend(folder)
            names |= vars(importlib.import_module(name.removesuffix(".py")))
    return names


def kinds(model):
    return {plan.kind.name for plan in model.prepare().plans}


def test_a_block_applies_to_its_model_only_and_finds_the_same_optimum(examples):
    own, plain = lsm.compile(PRODUCTS, blocks=[examples["recognise"]]), lsm.compile(PRODUCTS)
    assert "products" in kinds(own) - kinds(plain)
    for options in ({}, {"fix": "x[0]=1"}):
        result = own.solve(steps=50_000, threads=2, **options)
        assert result.objective == plain.solve(steps=50_000, **options).objective == result.trace[-1][2:]


def test_a_backend_has_its_options_checked_and_is_repeatable(examples):
    model, backend = lsm.load("queens", n=8), examples["THRESHOLD"]
    runs = [model.solve(backend=backend, steps=300, threads=2, threshold=t).values for t in (0, 0, 9)]
    assert runs[0] == runs[1] != runs[2]
    with pytest.raises(lsm.Error, match="option threshold must be"):
        model.solve(backend=backend, threshold=-1)
    with pytest.raises(lsm.Error, match="backend threshold has no option 'noise'"):
        model.solve(backend=backend, noise=0.1)
    with pytest.raises(lsm.Error, match="there is no backend 'threshold'"):
        model.solve(backend="threshold")


def test_blocks_may_be_a_parameter_and_are_otherwise_checked():
    assert lsm.compile("param blocks: int  var x: 1..blocks  maximize x", blocks=4).solve()["x"] == 4
    with pytest.raises(lsm.DataError, match="blocks must be a list of functions"):
        lsm.compile("var x: bool", blocks=4)
