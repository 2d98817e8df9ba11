"""An input in each format that lsm reads, with any number of rows, edges, clauses or cells."""

import json
import math
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import xlsxwriter

ITEMS = "param items: table(name: str, weight: float, value: int)"
MATRIX = "param A, B: set  param cost[A, B]: int"
GRAPH = "param G: graph"
STOPS = "param Stops: set  param x[Stops], y[Stops], demand[Stops]: int"

Rows = Sequence[Sequence[Any]]


class Format(NamedTuple):
    """`params` declare what the file holds. It is given as `NAME=FILE` if there is a `name`."""

    suffix: str
    params: str
    write: Callable[[Path, int], object]
    name: str = ""


def items(size: int) -> Rows:
    rows = ((f"item {at}", weight / 4, value) for at, (weight, value) in enumerate(_numbers(size, 2, 1000)))
    return [("name", "weight", "value"), *rows]


def wide(size: int) -> Rows:
    side = math.isqrt(size)
    rows = ((f"a{at}", *row) for at, row in enumerate(_numbers(side, side, 1000)))
    return [("A", *(f"b{at}" for at in range(side))), *rows]


def long(size: int) -> Rows:
    (_, *keys), *rows = wide(size)
    cells = ((a, b, cost) for a, *costs in rows for b, cost in zip(keys, costs, strict=True))
    return [("A", "B", "cost"), *cells]


def edges(size: int) -> Rows:
    """Each node, from 1 to a fifth of `size`, is joined to the next five."""
    nodes = size // 5
    return [(u + 1, (u + step) % nodes + 1, step) for u in range(nodes) for step in range(1, 6)]


def _numbers(rows: int, columns: int, most: int) -> Rows:
    return np.random.default_rng(0).integers(1, most + 1, (rows, columns)).tolist()


def _lines(rows: Iterable[Sequence[Any]], before: str = "", after: str = "", between: str = " ") -> str:
    return "".join(f"{before}{between.join(map(str, row))}{after}\n" for row in rows)


def _numbered(rows: Rows, first: int = 1) -> str:
    return _lines((at, *row) for at, row in enumerate(rows, first))


def _text(text: Callable[[int], str]) -> Callable[[Path, int], object]:
    return lambda path, size: path.write_text(text(size))


def _json(value: Callable[[int], object]) -> Callable[[Path, int], object]:
    return _text(lambda size: json.dumps(value(size)))


def _csv(rows: Callable[[int], Rows]) -> Callable[[Path, int], object]:
    return _text(lambda size: _lines(rows(size), between=","))


def _workbook(rows: Callable[[int], Rows]) -> Callable[[Path, int], object]:
    def write(path: Path, size: int) -> None:
        with xlsxwriter.Workbook(path) as book:
            sheet = book.add_worksheet()
            for at, row in enumerate(rows(size)):
                sheet.write_row(at, 0, row)

    return write


def _records(size: int) -> object:
    names, *rows = items(size)
    return [dict(zip(names, row, strict=True)) for row in rows]


def _by_key(size: int) -> object:
    (_, *keys), *rows = wide(size)
    return {key: dict(zip(keys, row, strict=True)) for key, *row in rows}


def _dressed(size: int) -> str:
    """Amounts and dates as a spreadsheet shows them."""
    days = (np.datetime64("2000-01-01") + np.arange(size) % 5000).tolist()
    prices = (price for (price,) in _numbers(size, 1, 10**7))
    rows = ((f"{day:%d %b %Y}", f'"${price / 100:,.2f}"') for day, price in zip(days, prices, strict=True))
    return _lines([("day", "price"), *rows], between=",")


def _cnf(size: int) -> str:
    return f"p cnf {size // 4} {size}\n" + _lines(_numbers(size, 3, size // 4), after=" 0")


def _graphml(size: int) -> str:
    links = "".join(f'<edge source="{u}" target="{v}"/>\n' for u, v, _ in edges(size))
    space = "http://graphml.graphdrawing.org/xmlns"
    return f'<graphml xmlns="{space}"><graph edgedefault="undirected">\n{links}</graph></graphml>'


def _gml(size: int) -> str:
    nodes = "".join(f"node [ id {node} ]\n" for node in range(1, size // 5 + 1))
    return f"graph [\n{nodes}" + "".join(f"edge [ source {u} target {v} ]\n" for u, v, _ in edges(size)) + "]"


def _points(size: int, kind: str = "TSP") -> str:
    header = f"TYPE: {kind}\nDIMENSION: {size}\nEDGE_WEIGHT_TYPE: EUC_2D\nNODE_COORD_SECTION\n"
    return header + _numbered(_numbers(size, 2, 10**6))


def _distances(size: int) -> str:
    side = math.isqrt(size)
    header = f"TYPE: ATSP\nDIMENSION: {side}\nEDGE_WEIGHT_TYPE: EXPLICIT\nEDGE_WEIGHT_FORMAT: FULL_MATRIX\n"
    return f"{header}EDGE_WEIGHT_SECTION\n{_lines(_numbers(side, side, 1000))}"


def _hcp(size: int) -> str:
    return f"TYPE: HCP\nDIMENSION: {size // 5}\nEDGE_DATA_SECTION\n{_lines(e[:2] for e in edges(size))}-1\n"


def _vrp(size: int) -> str:
    demands = _numbered([[0], *_numbers(size - 1, 1, 20)])
    return f"{_points(size, 'CVRP')}CAPACITY: 100\nDEMAND_SECTION\n{demands}DEPOT_SECTION\n1\n-1\n"


def _solomon(size: int) -> str:
    stops = [(x, y, min(at, 5), 0, 9000, min(at, 9)) for at, (x, y) in enumerate(_numbers(size, 2, 1000))]
    return f"VEHICLE\nNUMBER CAPACITY\n25 200\nCUSTOMER\nCUST NO.\n{_numbered(stops, 0)}"


def _jobshop(size: int) -> str:
    jobs = ([number for step in enumerate(row) for number in step] for row in _numbers(size // 20, 20, 99))
    return f"{size // 20} 20\n{_lines(jobs)}"


def _psplib(size: int) -> str:
    counts = f"projects : 1\njobs : {size}\nrenewable : 2\nnonrenewable : 0\ndoubly constrained : 0\n"
    sections = {
        "PROJECT INFORMATION": f"1 {size} 0\n",
        "PRECEDENCE RELATIONS": _numbered([*((1, 1, task) for task in range(2, size + 1)), (1, 0)]),
        "REQUESTS/DURATIONS": _numbered([(1, *row) for row in _numbers(size, 3, 9)]),
        "RESOURCEAVAILABILITIES": "20 20\n",
    }
    return counts + "".join(f"***\n{title}:\nheadings\n{rows}" for title, rows in sections.items())


def flatzinc(size: int) -> str:
    variables = "".join(f"var 1..9: x{node} :: output_var;\n" for node in range(1, size // 5 + 1))
    rows = (f"constraint int_lin_ne([1,-1],[x{u},x{v}],{gap});\n" for u, v, gap in edges(size))
    return f"{variables}{''.join(rows)}solve satisfy;\n"


DATA = {
    "JSON table": Format(".json", ITEMS, _json(_records), "items"),
    "JSON array by key": Format(".json", MATRIX, _json(_by_key), "cost"),
    "JSON graph": Format(".json", GRAPH, _json(lambda size: {"edges": edges(size)}), "G"),
    "CSV table": Format(".csv", ITEMS, _csv(items), "items"),
    "CSV dates and prices": Format(".csv", "param t: table(day: date, price: float)", _text(_dressed), "t"),
    "CSV array, long": Format(".csv", MATRIX, _csv(long), "cost"),
    "CSV array, wide": Format(".csv", MATRIX, _csv(wide), "cost"),
    "CSV graph": Format(".csv", GRAPH, _csv(edges), "G"),
    "workbook table": Format(".xlsx", ITEMS, _workbook(items), "items"),
    "workbook array": Format(".xlsx", MATRIX, _workbook(wide), "cost"),
    "NumPy array": Format(".npy", MATRIX, lambda path, size: np.save(path, np.eye(size // 10, 10)), "cost"),
}

INSTANCES = {
    "DIMACS CNF": Format(".cnf", "param clauses: list", _text(_cnf)),
    "WCNF": Format(
        ".wcnf", "param soft_clauses: list", _text(lambda size: _lines(_numbers(size, 4, size), after=" 0"))
    ),
    "DIMACS graph": Format(
        ".col", GRAPH, _text(lambda size: f"p edge {size // 5} {size}\n{_lines(edges(size), 'e ')}")
    ),
    "Gset": Format(".gset", GRAPH, _text(lambda size: f"{size // 5} {size}\n{_lines(edges(size))}")),
    "GraphML": Format(".graphml", GRAPH, _text(_graphml)),
    "GML": Format(".gml", GRAPH, _text(_gml)),
    "TSPLIB points": Format(".tsp", "param Cities: set  param x[Cities], y[Cities]: float", _text(_points)),
    "TSPLIB matrix": Format(".atsp", "param Cities: set  param dist[Cities, Cities]: int", _text(_distances)),
    "TSPLIB graph": Format(".hcp", GRAPH, _text(_hcp)),
    "VRPLIB": Format(".vrp", STOPS, _text(_vrp)),
    "Solomon": Format(".txt", STOPS, _text(_solomon)),
    "job shop": Format(".jss", "param J, M: set  param machine[J, M], duration[J, M]: int", _text(_jobshop)),
    "PSPLIB": Format(".sm", "param Tasks: set  param successors[Tasks]: set", _text(_psplib)),
}
