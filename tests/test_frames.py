"""Data frames of pandas and Polars are read like sheets."""

import pandas as pd
import polars as pl
import pytest
from sheet_samples import IMPLIED, KNOWN, MATRIX, NARROW, PATH, ROWS, TABLE, bound

import lsm


@pytest.mark.parametrize("Frame", [pd.DataFrame, pl.DataFrame])
def test_frames(Frame):
    assert bound(TABLE, Frame({"ID": ["007", "New York"], "size": [1.5, 1200.0], "open": [1, 0]})) == ROWS
    long = Frame({"a": list("xxxyyy"), "b": list("pqrpqr"), "n": range(1, 7)})
    wide = Frame({"site": ["x", "y"], "p": [1, 4], "q": [2, 5], "r": [3, 6]})
    for declarations in (KNOWN, IMPLIED):
        assert bound(declarations, long) == bound(declarations, wide) == MATRIX
    assert bound(KNOWN, wide[["p", "q", "r"]]) == MATRIX
    assert bound(IMPLIED, wide[["p", "q", "r"]]) == {"0": MATRIX["x"], "1": MATRIX["y"]}
    assert bound("param v[1..2]: int", wide["p"]) == {"1": 1, "2": 4}
    assert bound("param v: set", wide["site"]) == ["x", "y"]
    assert bound("param v: graph", Frame({"source": [1, 2], "target": [2, 3], "weight": [5, 1]})) == PATH
    assert bound("param v: table(at: set)", Frame({"at": [[1, 2], []]})) == [{"at": [1, 2]}, {"at": []}]
    with pytest.raises(lsm.DataError, match="frame for v, row 1, column 'size': this cell is empty"):
        bound("param v: table(size: float)", Frame({"size": [1.0, None]}))


def test_the_index_of_a_pandas_frame():
    wide = pd.DataFrame(MATRIX).T
    assert bound(IMPLIED, wide) == bound(KNOWN, wide[::-1]) == bound(IMPLIED, wide.stack()) == MATRIX
    assert bound(IMPLIED, wide[["p", "q"]]) == NARROW
    levels = pd.DataFrame([[7, 8]], ["x"], pd.MultiIndex.from_tuples([(1, 2), (2, 3)]))
    assert bound('param v[{"x"}, {(1, 2), (2, 3)}]: int', levels) == {"x": {"1": {"2": 7}, "2": {"3": 8}}}
    assert bound(KNOWN, pd.DataFrame(wide.to_numpy())) == MATRIX
    assert bound(IMPLIED, wide.stack().reset_index()[::-1]) == MATRIX
    assert bound(TABLE, pd.DataFrame(ROWS).set_index("id")) == ROWS
    assert bound("param S: set param v[S]: int", pd.Series([5, 6], [3, 1])) == {"3": 5, "1": 6}
