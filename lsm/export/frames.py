"""Variables and outputs as the data frames of pandas and Polars, and as NetworkX graphs."""

from importlib import import_module
from itertools import pairwise
from typing import Any

from lsm.compiler.explain.graphs import graph_of
from lsm.compiler.ground.model import Grounded
from lsm.compiler.ground.plain import to_python
from lsm.dsl.errors import DataError, Error
from lsm.export.tables import Table, as_cell, distinct_names


def to_pandas(table: Table, columns: dict[str, list[Any]], wide: bool) -> Any:
    pandas = _library("pandas")
    if not wide:
        return pandas.DataFrame(columns)
    rows, headings, cells = _grid(table)
    down, across = table.headings
    return pandas.DataFrame(cells, pandas.Index(rows, name=down), pandas.Index(headings, name=across))


def to_polars(table: Table, columns: dict[str, list[Any]], wide: bool) -> Any:
    if wide:
        rows, headings, cells = _grid(table)
        first = distinct_names(table.headings[:1], *map(str, headings))[0]
        columns = {first: rows} | {str(h): [row[at] for row in cells] for at, h in enumerate(headings)}
    return _library("polars").DataFrame({name: _uniform(column) for name, column in columns.items()})


def to_networkx(model: Grounded, table: Table) -> Any:
    import networkx

    if table.holds_lists:
        return _paths(networkx.DiGraph(), table)
    array = next((array for array in model.arrays if array.name == table.name), None)
    if array is None or (found := graph_of(model.world, array)) is None:
        raise DataError(f"{table.name} is not a list variable, nor one over a graph's nodes or edges")
    graph, over_edges = found
    nodes = to_python(model.world, graph.nodes, frozen=True)
    network: networkx.Graph[Any] = networkx.DiGraph() if graph.directed else networkx.Graph()
    network.add_nodes_from(nodes)
    weights = graph.weights.terms.const.tolist()
    edges = [
        (nodes[u], nodes[v], {"weight": w}) for (u, v), w in zip(graph.ends.tolist(), weights, strict=True)
    ]
    if over_edges:
        pairs = zip(edges, table.values, strict=True)
        edges = [(u, v, data | {table.name: value}) for (u, v, data), value in pairs if value is not False]
    else:
        networkx.set_node_attributes(network, dict(zip(nodes, table.values, strict=True)), table.name)
    network.add_edges_from(edges)
    return network


def _paths(network: Any, table: Table) -> Any:
    keys = table.keys[0] if len(table.keys) == 1 else list(zip(*table.keys, strict=True)) or [()]
    for key, members in zip(keys, table.values, strict=False):
        network.add_nodes_from(
            (member, {table.name: key, "position": at}) for at, member in enumerate(members)
        )
        network.add_edges_from(pairwise(members))
    return network


def _grid(table: Table) -> tuple[list[Any], list[Any], list[list[Any]]]:
    if len(table.keys) != 2 or table.holds_lists:
        raise DataError(f"only an array with two indices has a wide form, and {table.name} is not one")
    return table.grid()


def _uniform(column: list[Any]) -> list[Any]:
    """Polars holds one type in a column, so numbers among strings become strings."""
    kinds = set(map(type, column)) - {type(None)}
    if kinds == {int, float}:
        return [None if cell is None else float(cell) for cell in column]
    if len(kinds) > 1 or kinds & {tuple, list, dict}:
        return [None if cell is None else str(as_cell(cell)) for cell in column]
    return column


def _library(name: str) -> Any:
    try:
        return import_module(name)
    except ImportError:
        raise Error(f"this needs {name}; install it with: pip install {name}") from None
