"""Turns entries of data into a column of a declared type. Every function here raises `Unfit`."""

from collections.abc import Callable, Collection, Mapping, Sequence, Set
from contextlib import suppress
from itertools import chain
from operator import itemgetter
from typing import Any

import numpy as np

from lsm.compiler.circuit import Terms
from lsm.compiler.columns import Array, offsets_of, owners
from lsm.compiler.ground.coercion import key_column, numeric_view, require_key
from lsm.compiler.ground.defaults import default_entries
from lsm.compiler.ground.graphs import Graph, graph_column
from lsm.compiler.ground.inputs import Columns, EdgeList, Ragged
from lsm.compiler.ground.keys import Keys
from lsm.compiler.ground.layout import Axis
from lsm.compiler.ground.plain import (
    Entries,
    Unfit,
    brief,
    from_python,
    lists_from_python,
    ordered,
    read_dates,
    show,
    to_python,
)
from lsm.compiler.ground.progressions import Progressions
from lsm.compiler.ground.scope import Scope
from lsm.compiler.ground.sequences import spread
from lsm.compiler.ground.values import Condition, Labels, Lists, Numbers, Pool, Ranges, Table, Value
from lsm.compiler.ground.world import World
from lsm.dsl import syntax
from lsm.dsl.errors import suggest

_NUMBERS = (int, float, np.integer, np.floating)
_SCALARS: dict[str, tuple[str, tuple[type, ...]]] = {
    "int": ("an integer", _NUMBERS),
    "float": ("a number", _NUMBERS),
    "bool": ("true or false", (*_NUMBERS, np.bool_)),
    "str": ("a string", (str,)),
}


def read_typed(
    scope: Scope, name: str, kind: syntax.Type, entries: Entries, owner: Array | None = None
) -> Value:
    """`owner` gives the declaration's entry that each belongs to, if they are not those entries."""
    world = scope.world
    if kind.kind in ("set", "list"):
        return read_collections(world, entries, is_set=kind.kind == "set")
    if isinstance(entries, Ragged):
        raise Unfit(0, "must not be a list")
    if kind.kind == "date":
        return read_dates(entries)
    if kind.kind in _SCALARS:
        return read_scalars(world, kind.kind, entries)
    if kind.kind in syntax.GRAPH_TYPES:
        return graph_column(_each(entries, lambda given: _graph(world, given, kind.kind == "digraph")))
    if kind.of is None:
        return _tables(scope, name, kind, entries, owner)
    axis = scope.axis(kind.of, "a parameter's type")
    parents = Terms.data(np.arange(len(entries)) if owner is None else owner)
    where = kind.of.name if isinstance(kind.of, syntax.Name) else "its declared set"
    return axis.member(
        world, parents, ranks_in(world, axis, parents, from_python(world, entries, True), where)
    )


def ranks_in(world: World, axis: Axis, parents: Terms, values: Value, where: str) -> Terms:
    ranks, missing = axis.find(world, parents, values)
    if missing.const.any():
        position = int(missing.const.argmax())
        text, known = show(world, values, position), axis.members
        names = [] if known is None else to_python(world, known.take(slice(0, 10_000)), frozen=True)
        hint = suggest(text.strip("'"), [name for name in names if isinstance(name, str)])
        raise Unfit(position, f"is {text}, which is not in {where}{hint}")
    return ranks


def _wrong_kind(kind: str, entries: Sequence[Any] | Array, position: Any) -> Unfit:
    return Unfit(position, f"must be {_SCALARS[kind][0]}, not {brief(entries[position])}")


def _as_given(world: World, kind: str, entries: Sequence[Any] | Array) -> Value:
    """Scalars that may be read as a kind, each still in its own."""
    if isinstance(entries, np.ndarray) and entries.dtype != object:
        types = {entries.dtype.type if entries.ndim == 1 else list} if len(entries) else set()
    else:
        types = set(map(type, entries))
    if wrong := {t for t in types if not issubclass(t, _SCALARS[kind][1]) or (t is bool and kind != "bool")}:
        raise _wrong_kind(
            kind, entries, next((i for i, entry in enumerate(entries) if type(entry) in wrong), 0)
        )
    return from_python(world, entries)


def read_scalars(world: World, kind: str, entries: Sequence[Any] | Array) -> Value:
    column = _as_given(world, kind, entries)
    if not isinstance(column, Numbers):
        return column
    if kind == "float":
        return Numbers(column.terms.as_real())
    numbers = column.terms.const
    if kind == "int" and not column.terms.real:
        return column
    if (bad := (numbers != 0) & (numbers != 1) if kind == "bool" else numbers % 1 != 0).any():
        raise _wrong_kind(kind, entries, bad.argmax())
    if (huge := np.abs(numbers) > 2**53).any():
        raise Unfit(huge.argmax(), "is too large to be exact as a float; write it as an integer")
    terms = Terms.data(numbers.astype(np.int64))
    return Condition.of(terms) if kind == "bool" else Numbers(terms)


def _each(entries: Sequence[Any] | Array, read: Callable[[Any], Any]) -> list[Any]:
    results = []
    for position, entry in enumerate(entries):
        try:
            results.append(read(entry))
        except Unfit as unfit:
            raise Unfit(position, unfit.problem, unfit.path) from None
    return results


def _items(given: Any) -> Any:
    """The items of anything that Python would call a collection, in a form that `from_python` takes."""
    if isinstance(given, list | tuple | range | Ragged):
        return given
    if hasattr(given, "__array__") and np.ndim(given):
        return np.array(given)
    is_text_or_dict = isinstance(given, str | bytes | Mapping | np.ndarray) and not isinstance(given, Set)
    if is_text_or_dict or not isinstance(given, Collection):
        raise Unfit(0, f"must be a list, not {brief(given)}")
    return list(ordered(given))


def read_collections(world: World, entries: Entries, is_set: bool, frozen: bool = False) -> Lists | Ranges:
    items: Entries
    if isinstance(entries, Ragged):
        items, offsets = entries.items, entries.offsets
    else:
        rows = _each(entries, _items)
        if any(isinstance(row, range) and max(abs(row.start), abs(row.stop)) >= 2**62 for row in rows):
            raise Unfit(0, "is too large: it overflows 64 bits")
        if is_set and all(isinstance(row, range) and row.step == 1 for row in rows):
            ends = np.array([(row.start, row.stop - 1) for row in rows], np.int64).reshape(-1, 2)
            return Ranges(Terms.data(ends[:, 0]), Terms.data(ends[:, 1]))
        if is_set and all(isinstance(row, range) for row in rows):
            first, step, count = map(
                Terms.data, np.array([(r.start, r.step if len(r) > 1 else 1, len(r)) for r in rows]).T
            )
            return Progressions(world, first, step, count)
        counts = np.array(
            [len(row.offsets) - 1 if isinstance(row, Ragged) else len(row) for row in rows], int
        )
        world.spend(0, int(counts.sum(dtype=np.float64)))
        items, offsets = (
            rows[0] if len(rows) == 1 else [item for row in rows for item in row],
            offsets_of(counts),
        )
    lists = lists_from_python(world, items, offsets, frozen or is_set)
    return spread(world, lists).as_sets(world) if is_set else lists


def _tables(
    scope: Scope, name: str, kind: syntax.Type, entries: Sequence[Any] | Array, owner: Array | None
) -> Value:
    world = scope.world
    tables = _each(entries, lambda given: _columns(list(kind.columns), kind.defaults.keys(), given))
    offsets = offsets_of(np.array([len(table[0]) for table in tables], np.int64))
    columns: dict[str, Value] = {}
    owner = owners(offsets) if owner is None else owner[owners(offsets)]
    for place, (column, column_type) in enumerate(kind.columns.items()):
        cells = tables[0][place] if len(tables) == 1 else [cell for table in tables for cell in table[place]]
        if column in kind.defaults:
            cells = _with_default(scope, owner, columns, cells, kind.defaults[column])
        try:
            columns[column] = read_typed(scope, name, column_type, cells, owner)
        except Unfit as unfit:
            raise Unfit(unfit.position, unfit.problem, f".{column}{unfit.path}").within(offsets) from None
    key = key_column(columns, names := kind.key or tuple(columns)[:1])
    unique = len(Keys.of(world, key).distinct) == len(key)
    if not unique:
        key = Labels(Terms.data(world.symbols.encode((name, row) for row in range(len(key)))), mixed=True)
    table = Table(name, columns, names, key, unique)
    if kind.key:
        require_key(world, table)
    return Lists.cut(Pool(table.rows), offsets)


def _with_default(
    scope: Scope, owner: Array, earlier: dict[str, Value], cells: Any, default: syntax.Expression
) -> Any:
    """The cells, with a default in those that are None. It may use the earlier columns of its row."""
    if not len(empty := np.flatnonzero([cell is None for cell in cells])):
        return cells
    frame, cells = scope.frame(owner[empty]), list(cells)
    frame.define({name: column.take(empty) for name, column in earlier.items()})
    for row, cell in zip(empty.tolist(), default_entries(frame, default), strict=True):
        cells[row] = cell
    return cells


def _columns(names: list[str], optional: Set[str], given: Any) -> list[Any]:
    """A table's cells by column: from a data frame, or from rows that are objects or tuples."""
    if isinstance(given, Columns):
        empty = [None] * max(map(len, given.cells.values()), default=0)
        return [given.cells.get(name, empty) for name in names]
    if hasattr(given, "columns") and hasattr(given, "to_numpy"):
        for name in names:
            if name not in given.columns:
                raise Unfit(0, f"has no column '{name}'{suggest(name, map(str, given.columns))}")
        return [np.array(given[name].to_numpy()) for name in names]
    items, rows = [] if isinstance(given, Ragged) else _items(given), []
    if isinstance(items, np.ndarray):
        items = items.tolist()
    if columns := _by_column(items, [len(names)]):
        return columns
    if set(map(type, items)) == {dict}:
        with suppress(KeyError):
            return [list(map(itemgetter(name), items)) for name in names]
    for number, row in enumerate(items):
        if isinstance(row, Mapping):
            if lacking := [name for name in names if name not in row and name not in optional]:
                raise Unfit(
                    0, f"has no field '{lacking[0]}'{suggest(lacking[0], map(str, row))}", f"[{number}]"
                )
            row = [row.get(name) for name in names]
        elif (
            not isinstance(row, list | tuple)
            or len(row) > len(names)
            or not optional >= set(names[len(row) :])
        ):
            raise Unfit(0, f"must be an object with {', '.join(names)}, not {brief(row)}", f"[{number}]")
        rows.append(row if len(row) == len(names) else [*row, *[None] * (len(names) - len(row))])
    return list(zip(*rows, strict=True)) if rows else [[] for _ in names]


def _by_column(rows: Any, widths: Collection[int]) -> list[list[Any]] | None:
    """The cells of lists or tuples that are all of one of the widths, with no Python step for each."""
    if not set(map(type, rows)) <= {list, tuple} or len(found := set(map(len, rows))) != 1:
        return None
    if (width := found.pop()) not in widths:
        return None
    cells = list(chain.from_iterable(rows))
    return [cells[place::width] for place in range(width)]


def _graph(world: World, given: Any, directed: bool) -> Graph:
    if isinstance(given, Graph):
        if given.directed != directed:
            raise Unfit(0, "must be a digraph, not a graph" if directed else "must be a graph, not a digraph")
        return given
    nodes, tails, heads, weights = _graph_parts(given, directed)
    if isinstance(given, EdgeList) and nodes is not None:  # A file's header alone may declare them.
        world.spend(len(nodes))
    path = ".nodes"
    try:
        listed = None if nodes is None else from_python(world, nodes, frozen=True)
        path = ".edges"
        numbers = Terms.constant(1, len(tails)) if weights is None else _weights(world, weights)
        tails, heads = from_python(world, tails, True), from_python(world, heads, True)
        return Graph(world, listed, tails, heads, numbers, directed)
    except Unfit as unfit:
        raise Unfit(0, unfit.problem, f"{path}[{unfit.position}]") from None


def _weights(world: World, weights: Any) -> Terms:
    try:
        return numeric_view(world, _as_given(world, "float", weights))[0]
    except Unfit as unfit:
        raise Unfit(unfit.position, f"has a weight that {unfit.problem}") from None


def _graph_parts(given: Any, directed: bool) -> tuple[Any, Any, Any, Any]:
    """Nodes, the two ends of each edge, and weights; the first and the last may be None."""
    if isinstance(given, EdgeList):
        return given.nodes, given.ends[:, 0], given.ends[:, 1], given.weights
    nodes: Any
    if hasattr(given, "is_directed") and hasattr(given, "edges"):  # NetworkX, without importing it.
        if directed and not given.is_directed():
            raise Unfit(0, "is undirected, but a digraph is directed; convert it with to_directed()")
        if given.is_directed() and not directed:
            raise Unfit(
                0, "is directed, but a graph is undirected; declare a digraph, or use to_undirected()"
            )
        nodes, edges = list(given.nodes), list(given.edges(data="weight", default=1))
    elif isinstance(given, Mapping) and "edges" in given:
        for key in given.keys() - {"nodes", "edges"}:
            raise Unfit(0, f"has the key {brief(key)}, but a graph has only 'nodes' and 'edges'")
        nodes, edges = _items(given["nodes"]) if "nodes" in given else None, _items(given["edges"])
    else:
        raise Unfit(0, f'must be a graph such as {{"nodes": [1, 2], "edges": [[1, 2]]}}, not {brief(given)}')
    if isinstance(edges, np.ndarray):
        edges = edges.tolist()
    if columns := _by_column(edges, (2, 3)):
        return nodes, columns[0], columns[1], columns[2] if len(columns) == 3 else None
    for number, edge in enumerate(edges):
        if not isinstance(edge, list | tuple) or len(edge) not in (2, 3):
            raise Unfit(0, f"must be [u, v] or [u, v, weight], not {brief(edge)}", f".edges[{number}]")
    return nodes, [e[0] for e in edges], [e[1] for e in edges], [e[2] if len(e) > 2 else 1 for e in edges]
