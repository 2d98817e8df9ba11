"""Kernels are compiled once, kept safely, and checked."""

import os
import subprocess
import sys

import numpy as np
import pytest

from lsm.compiler.native import Indices, Struct, entry, kernel

SCRIPT = """
import sys
from lsm.compiler.native import entry, kernel

FACTOR = {factor}

@kernel
def scaled(number: int) -> int:
    return FACTOR * number

@entry
def answer(number: int) -> int:
    return scaled(number) + 2

print(answer(10), "compiled" if "numba" in sys.modules else "loaded")
"""


@pytest.fixture
def run(tmp_path):
    def run(folder, factor=4):
        script = tmp_path / "script.py"
        script.write_text(SCRIPT.format(factor=factor))
        environment = os.environ | {"LSM_CACHE_DIR": str(folder)}
        return subprocess.check_output([sys.executable, script], env=environment, text=True).split()

    return run


def test_the_life_of_a_cache(run, tmp_path):
    folder = tmp_path / "cache"
    assert run(folder) == ["42", "compiled"]
    assert run(folder) == ["42", "loaded"]

    (stored,) = folder.iterdir()
    whole = stored.read_bytes()
    stored.write_bytes(whole[:-40] + bytes(b ^ 1 for b in whole[-40:]))
    assert run(folder) == ["42", "compiled"]
    assert run(folder) == ["42", "loaded"]

    stored.write_bytes(whole[: len(whole) // 2])
    assert run(folder) == ["42", "compiled"]

    assert run(folder, factor=5) == ["52", "compiled"]


def test_a_cache_that_cannot_be_written_only_costs_time(run, tmp_path):
    (tmp_path / "file").touch()
    assert run(tmp_path / "file" / "cache") == ["42", "compiled"]


class Shelf(Struct):
    items: Indices
    writes: int


@kernel
def put(shelf: Shelf, at: int, value: int) -> None:
    shelf.items[at] = value
    shelf.writes += 1


@entry
def exchange(shelf: Shelf, at: int, value: int) -> int:
    old = shelf.items[at]
    put(shelf, value=value, at=at)
    return old


@pytest.mark.parametrize("stray", [-1, 3])
def test_the_bounds_check_fires_and_spares_the_memory(stray):
    memory = np.arange(5, dtype=np.int32)
    shelf = Shelf(items=memory[1:4])
    with pytest.raises(IndexError, match="exchange"):
        exchange(shelf, stray, 9)
    assert exchange(shelf, 2, 7) == 3
    assert memory.tolist() == [0, 1, 2, 7, 4]


def test_a_fresh_struct_shares_data_but_not_scratch():
    data, scratch = Shelf(items=np.arange(3)), Shelf(items=3)
    for shelf in (data, scratch):
        exchange(shelf.fresh(), 0, 7)
    assert (data.items[0], scratch.items[0], data.writes) == (7, 0, 0)


def test_an_entry_that_could_raise_is_refused():
    @entry
    def positive(number: int) -> int:
        if number < 0:
            raise ValueError
        return number

    with pytest.raises(TypeError, match="may raise"):
        positive(1)
