"""Turns JSON-like data into the judge's values. The data is trusted to be well formed."""

import re
from contextlib import suppress

from naive_expressions import evaluate, unpack
from naive_functions import date
from naive_values import Array, Digraph, Graph, Row, Set, keyed, parts, plain, spellings


def bind(parameter, statements, data, scope):
    if parameter.name in data:
        given = data[parameter.name]
    elif parameter.body:
        given = (
            evaluate(parameter.body, scope) if not parameter.loops or parameter.body[0] == "list" else None
        )
    else:
        given = implied_members(parameter.name, statements, data)
    entries = list(read_entries(parameter.loops, parameter, given, scope))
    return Array(entries) if parameter.loops else entries[0][1]


def implied_members(name, statements, data):
    """A set that is given no value takes the keys of the first array it indexes."""
    for statement in statements:
        index_sets = [members for _, _, members in statement.loops] if statement.name in data else []
        if statement.keyword == "param" and ("name", name) in index_sets:
            level = data[statement.name]
            for _ in range(index_sets.index(("name", name))):
                level = next(iter(level.values() if isinstance(level, dict) else level))
            if isinstance(level, list):
                return range(len(level))
            integers = all(re.fullmatch(r"0|-?[1-9][0-9]*", str(key)) for key in level)
            return [int(key) if integers else key for key in level]
    raise KeyError(f"no data for {name}")


def read_entries(index_sets, parameter, given, scope):
    """None stands for what the data leaves out."""
    if not index_sets:
        yield (), convert(parameter.type, evaluate(parameter.body, scope) if given is None else given, scope)
        return
    (_, pattern, members), *rest = index_sets
    for place, member in enumerate(keyed(evaluate(members, scope))):
        entry = given[place] if isinstance(given, list | tuple) else None
        with suppress(KeyError):
            entry = by_key(given, member) if isinstance(given, dict) else entry
        for key, value in read_entries(rest, parameter, entry, scope | unpack(pattern, member)):
            yield (member, *key), value


def by_key(nested, member):
    for spelling in spellings(member):
        level = nested
        try:
            for part in parts(spelling):
                level = level[part if part in level else str(part)]
        except KeyError:
            continue
        return level
    raise KeyError(member)


def convert(declared, given, scope):
    match declared:
        case ("name", "int" | "bool" | "str" | "list"):
            return plain(given) if declared[1] == "bool" else given
        case ("name", "float"):
            return float(given)
        case ("name", "set"):
            return Set(tuple(item) if isinstance(item, list) else item for item in given)
        case ("name", "graph" | "digraph" as kind):
            build = Graph if kind == "graph" else Digraph
            return given if isinstance(given, Graph) else build(given.get("nodes", []), given["edges"])
        case ("name", "date"):
            return date(given)
        case ("table", columns, key):
            return [read_row(columns, key, row, scope) for row in given]
    return member_named(given, keyed(evaluate(declared, scope)))


def read_row(columns, key, given, scope):
    given = (
        given
        if isinstance(given, dict)
        else {column[0]: cell for column, cell in zip(columns, given, strict=False)}
    )
    row = Row({})
    for name, kind, default in columns:
        cell = given[name] if name in given else evaluate(default, scope | row.fields)
        row.fields[name] = convert(kind, cell, scope)
    if key:
        row.key = plain(tuple(row.fields[name] for name in key) if len(key) > 1 else row.fields[key[0]])
    return row


def member_named(key, members):
    """The member that a JSON value stands for: a row, when given its key."""
    if isinstance(members, range):
        return members[members.index(key)]
    return {plain(member): member for member in members}[plain(key)]
