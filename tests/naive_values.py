"""The values that the judge computes with, beyond Python's own numbers, strings, tuples and lists."""

import datetime
import itertools
from dataclasses import dataclass


class Undefined(Exception):
    """Python would have raised here."""


@dataclass(frozen=True)
class Condition:
    """Carries the proximity of its negation too, so that pushing `not` inward is only a swap."""

    h: float
    negated_h: float
    inexact: bool = False  # A guarded operand was undefined, so only "zero or not" is specified.

    def __bool__(self):
        return self.h == 0

    def __invert__(self):
        return Condition(self.negated_h, self.h, self.inexact)


class Lazy:
    """A `let` entry, which may be undefined without harm until something uses it."""

    def __init__(self, compute):
        self.compute = compute
        self.value = None

    def force(self):
        if self.value is None:
            self.value = self.compute()
        return self.value


def force(value):
    return value.force() if isinstance(value, Lazy) else value


class Row:
    def __init__(self, fields):
        self.fields = fields
        self.key = None  # Set once its table is used as an index set, a domain or a column's type.


def keyed(members):
    for member in members if not isinstance(members, range) else ():
        if isinstance(member, Row) and member.key is None:
            member.key = plain(next(iter(member.fields.values())))
    return members


class Run(tuple):
    def __new__(cls, value, length, start, inner):
        run = super().__new__(cls, (value, length))
        run.fields = {"value": value, "length": length, "start": start, "inner": inner}
        return run


class Edge(tuple):
    """A pair that may be named in either order."""


def spellings(member):
    return [member, member[::-1]] if isinstance(member, Edge) else [member]


def plain(value):
    """The hashable Python value that stands for this one wherever only identity matters."""
    if isinstance(value, Condition):
        return bool(value)
    if isinstance(value, datetime.date):
        return value.isoformat()
    if isinstance(value, Row):
        return value if value.key is None else value.key
    if isinstance(value, tuple | list):
        return tuple(map(plain, value))
    if isinstance(value, Set | range):
        return frozenset(map(plain, value))
    return value


def parts(key):
    """A key with its tuples flattened, so that `x[e]` and `x[u, v]` agree."""
    if isinstance(key, Row) and key.key is not None:
        return parts(key.key)
    if isinstance(key, tuple):
        return tuple(part for item in key for part in parts(item))
    return (plain(key),)


class Set:
    def __init__(self, members):
        first_seen = {}
        for member in members:
            first_seen.setdefault(plain(member), member)
        self.members = list(first_seen.values())

    def __iter__(self):
        return iter(self.members)

    def __len__(self):
        return len(self.members)


class Listed(list):
    """The value of a list variable, which remembers its declared set."""

    def __init__(self, items, members):
        super().__init__(items)
        self.members = members


class Array:
    """Entries by key, in index order. A key is a tuple with one member of each index set."""

    def __init__(self, entries):
        self.entries = list(entries)
        self.lookup = {
            parts(spelling): value
            for key, value in self.entries
            for spelling in itertools.product(*map(spellings, key))
        }

    def __getitem__(self, key):
        if parts(key) not in self.lookup:
            raise Undefined
        return force(self.lookup[parts(key)])

    def __iter__(self):
        return (force(value) for _, value in self.entries)

    def __len__(self):
        return len(self.entries)


class Graph:
    edge = Edge

    def __init__(self, *nodes_and_edges):
        *nodes, edges = map(list, nodes_and_edges)
        weights = {}
        for u, v, *weight in edges:
            edge = self.edge((u, v))
            if not any(spelling in weights for spelling in spellings(edge)):
                weights[edge] = weight[0] if weight else 1
        self.nodes = Set(itertools.chain(*nodes, *weights))
        self.edges = Set(weights)
        self.fields = {
            "nodes": self.nodes,
            "edges": self.edges,
            "weight": Array(((edge,), weight) for edge, weight in weights.items()),
            "neighbors": Array(((node,), self.neighbors(node)) for node in self.nodes),
        }

    def neighbors(self, node):
        return Set(v for edge in self.edges for u, v in [edge, edge[::-1]] if u == node)


class Digraph(Graph):
    edge = tuple

    def __init__(self, *nodes_and_edges):
        super().__init__(*nodes_and_edges)
        self.fields |= {
            "successors": Array(((w,), Set(v for u, v in self.edges if u == w)) for w in self.nodes),
            "predecessors": Array(((w,), Set(u for u, v in self.edges if v == w)) for w in self.nodes),
        }


def nest(entries):
    """The JSON form of (key parts, value) pairs: one level of objects for each part."""
    root = {}
    for path, value in entries:
        level = root
        for part in path[:-1]:
            level = level.setdefault(str(part), {})
        level[str(path[-1])] = value
    return root


def to_json(value):
    if isinstance(value, Array):
        return nest((parts(key), to_json(force(entry))) for key, entry in value.entries)
    if isinstance(value, Row) and value.key is None:
        return {name: to_json(field) for name, field in value.fields.items()}
    if isinstance(value, Row):
        return to_json(value.key)
    if isinstance(value, bool | int | float | str | Condition | datetime.date):
        return plain(value)
    return [to_json(item) for item in value]
