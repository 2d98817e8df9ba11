"""Files of arrays and of graphs."""

import subprocess
import sys
from pathlib import Path

import networkx as nx
import numpy as np
import pytest
from sheet_samples import KNOWN, MATRIX, PATH, ROWS, TABLE, bound, csv

import lsm


@pytest.fixture(autouse=True)
def _in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def test_a_digraph_keeps_its_directions():
    assert bound("param v: digraph", csv("to,from\n1,2\n2,1\n1,3"))["edges"] == [[2, 1], [1, 2], [3, 1]]
    nx.write_graphml(nx.DiGraph([(2, 1)]), "g.graphml")
    assert bound("param v: digraph", "g.graphml")["edges"] == [[2, 1]]
    with pytest.raises(lsm.DataError, match="undirected"):
        bound("param v: digraph", csv("p edge 2 1\ne 1 2\n", "g.col"))


def test_npy_files():
    np.save("v.npy", np.arange(1, 7).reshape(2, 3))
    assert bound(KNOWN, "v.npy") == MATRIX
    np.save("v.npy", np.array([("007", 1.5, 1)], [("id", "U3"), ("size", float), ("open", bool)]))
    assert bound(TABLE, "v.npy") == ROWS[:1]
    np.save("v.npy", np.array([{}], object))
    for path in ("v.npy", csv("1,2", "text.npy"), csv("", "empty.npy")):
        with pytest.raises(lsm.DataError, match=r"not a \.npy file of numbers"):
            bound("param v: list", path)


@pytest.mark.parametrize(("name", "write"), [("g.graphml", nx.write_graphml), ("g.gml", nx.write_gml)])
def test_graph_files(name, write):
    write(nx.Graph([(1, 2, {"weight": 5}), (2, 3)]), name)
    assert bound("param v: graph", name) == PATH
    write(nx.Graph([("007", "é")]), name)
    assert bound("param v: graph", name)["nodes"] == ["007", "é"]
    with pytest.raises(lsm.DataError, match="not valid G"):
        bound("param v: graph", csv(Path(name).read_text(encoding="utf-8")[:-20], name))


def test_a_json_run_imports_no_reader_library():
    csv('{"n": 1}', "n.json")
    script = "import sys, lsm; lsm.compile('param n: int', 'n.json'); print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout
    assert {"pandas", "polars", "python_calamine", "networkx"}.isdisjoint(loaded.split())
