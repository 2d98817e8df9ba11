"""The language's operators and built-in functions, each written as its definition reads."""

import datetime
import itertools
import math
import operator

from naive_values import Array, Condition, Digraph, Graph, Run, Set, Undefined, plain, spellings

ARITHMETIC = {
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "/": operator.truediv,
    "//": operator.floordiv,
    "%": operator.mod,
    "**": operator.pow,
}


def is_number(value):
    return isinstance(value, int | float | Condition)


def number(value):
    value = plain(value)
    if not is_number(value):
        raise TypeError(f"{value!r} is not a number")
    return value + 0


def condition(value):
    if isinstance(value, Condition):
        return value
    if not isinstance(value, bool):
        raise TypeError(f"{value!r} is not a Boolean")
    return Condition(int(not value), int(value))


def numeric(function):
    """Lifts a Python function on numbers: it is undefined wherever it has no finite real value."""

    def lifted(*arguments):
        try:
            result = function(*map(number, arguments))
        except (ArithmeticError, ValueError):
            raise Undefined from None
        if isinstance(result, complex) or not math.isfinite(result):
            raise Undefined
        return result

    return lifted


def date(*parts):
    return datetime.date(*parts) if len(parts) == 3 else datetime.date.fromisoformat(plain(parts[0]))


def is_date(value):
    return isinstance(value, datetime.date)


def span(first, last, step=1):
    if not is_number(first):
        days = span(date(first).toordinal(), date(last).toordinal(), step)
        return Set(map(datetime.date.fromordinal, days))
    if not (step := number(step)):
        raise Undefined
    return range(number(first), number(last) + (1 if step > 0 else -1), step)


def binary(symbol, left, right):
    if symbol == "..":
        return span(left, right)
    if is_date(left) and is_number(right):
        return ARITHMETIC[symbol](left, datetime.timedelta(number(right)))
    if is_date(left):
        return (left - date(right)).days
    if symbol == "|":
        return Set([*left, *right])
    if symbol == "&":
        return Set(item for item in left if contains(right, item))
    if symbol == "-" and isinstance(left, Set | range | list):
        return Set(item for item in left if not contains(right, item))
    if symbol == "+" and isinstance(left, list | tuple | str):
        return left + right
    return numeric(ARITHMETIC[symbol])(left, right)


def every(conditions):
    """`and`: once an operand has failed, it guards those that follow."""
    seen, inexact = [], False
    try:
        for item in conditions:
            seen.append(condition(item))
    except Undefined:
        if all(seen):
            raise
        inexact = True
    return Condition(
        sum(item.h for item in seen),
        min((item.negated_h for item in seen), default=1),
        inexact or any(item.inexact for item in seen),
    )


def some(conditions):
    return ~every(~condition(item) for item in conditions)


def tolerance(a, b):
    """0 between integers, which are exact."""
    return 1e-9 * max(1, abs(a), abs(b)) if isinstance(a, float) or isinstance(b, float) else 0


def at_most(a, b):
    slack = tolerance(a, b)
    if a - b > slack:
        return Condition(a - b, 0)
    return Condition(0, max(b - a, slack) if slack else b - a + 1)


def equal(left, right):
    if is_number(left) and is_number(right):
        a, b = number(left), number(right)
        return Condition(abs(a - b), 0) if abs(a - b) > tolerance(a, b) else Condition(0, 1)
    if isinstance(left, tuple | list) and isinstance(right, tuple | list):
        return condition(len(left) == len(right) and all(map(equal, left, right)))
    return condition(plain(left) == plain(right))


def contains(collection, item):
    if isinstance(collection, range) and isinstance(item, int):
        return item in collection
    return any(equal(item, spelling) for member in collection for spelling in spellings(member))


def compare(symbol, left, right):
    if "in" not in symbol and (is_date(left) or is_date(right)):
        left, right = date(left).toordinal(), date(right).toordinal()
    match symbol:
        case "==":
            return equal(left, right)
        case "!=":
            return ~equal(left, right)
        case "in":
            return condition(contains(right, left))
        case "not in":
            return condition(not contains(right, left))
        case "<=" if is_number(left) and is_number(right):
            return at_most(number(left), number(right))
        case "<=":
            return condition(plain(left) <= plain(right))
        case ">=":
            return compare("<=", right, left)
        case ">":
            return ~compare("<=", left, right)
        case "<":
            return ~compare("<=", right, left)


def extreme(pick):
    def function(*arguments):
        items = list(arguments[0] if len(arguments) == 1 else arguments)
        if not items:
            raise Undefined
        return pick(items if is_date(items[0]) else map(plain, items))

    return function


def cycle(items):
    items = list(items)
    return list(itertools.pairwise(items + items[:1]))


def runs(items):
    groups = [list(group) for _, group in itertools.groupby(items, plain)]
    starts = itertools.accumulate(map(len, groups), initial=0)
    return [
        Run(group[0], len(group), start, 0 < at < len(groups) - 1)
        for at, (group, start) in enumerate(zip(groups, starts, strict=False))
    ]


def in_order(items, key=lambda item: item, reverse=False):
    return sorted(items, key=lambda item: plain(key(item)), reverse=bool(reverse))


def position(items, wanted):
    for place, item in enumerate(items):
        if equal(item, wanted):
            return place
    raise Undefined


def degree(graph, chosen, node):
    if not contains(graph.nodes, node):
        raise Undefined
    return sum(edge.count(node) for edge in graph.edges if node in edge and chosen[edge])


def picked(members, chosen):
    """The members whose Boolean holds, in an array over them or a list in their order."""
    if isinstance(chosen, Array):
        return [member for member in members if chosen[(member,)]]
    return [member for member, is_chosen in zip(members, chosen, strict=True) if is_chosen]


def subgraph(graph, chosen_edges, chosen_nodes=None):
    nodes = list(graph.nodes) if chosen_nodes is None else picked(graph.nodes, chosen_nodes)
    return nodes, picked(graph.edges, chosen_edges)


def extra_components(nodes, edges):
    label = {node: node for node in nodes}
    for u, v in edges:
        if u in label and v in label:
            label = {node: label[u] if old == label[v] else old for node, old in label.items()}
    return max(0, len(set(label.values())) - 1)


def global_constraint(proximity):
    def function(*arguments):
        h = proximity(*arguments)
        return Condition(h, int(h == 0))

    return function


@global_constraint
def all_different(items):
    items = list(items)
    return len(items) - len(Set(items))


@global_constraint
def tree(graph, *chosen):
    nodes, edges = subgraph(graph, *chosen)
    loose_ends = sum(end not in nodes for edge in edges for end in edge)
    return (
        len(graph.nodes) * extra_components(nodes, edges)
        + abs(len(edges) - max(0, len(nodes) - 1))
        + loose_ends
    )


@global_constraint
def connected(graph, *chosen):
    return extra_components(*subgraph(graph, *chosen))


@global_constraint
def table(items, rows):
    items = list(items)
    rows = [row.fields.values() if hasattr(row, "fields") else row for row in rows]
    return min((sum(not equal(a, b) for a, b in zip(items, row, strict=True)) for row in rows), default=1)


def times_used(lists, member):
    return sum(plain(item) == plain(member) for items in lists for item in items)


@global_constraint
def partition(lists):
    lists = list(lists)
    common = Set(member for items in lists for member in items.members)
    return sum(abs(times_used(lists, member) - 1) for member in common)


@global_constraint
def disjoint(lists):
    lists = [list(items) for items in lists]
    return sum(times_used(lists, member) - 1 for member in Set(itertools.chain(*lists)))


@global_constraint
def no_overlap(tasks):
    spans = [(number(start), number(start) + number(length)) for start, length in tasks]
    return sum(at_most(min(b, d), max(a, c)).h for (a, b), (c, d) in itertools.combinations(spans, 2))


@global_constraint
def no_overlap_2d(rectangles):
    cells = [
        set(itertools.product(range(x, x + width), range(y, y + height)))
        for x, y, width, height in (map(number, rectangle) for rectangle in rectangles)
    ]
    return sum(len(one & other) for one, other in itertools.combinations(cells, 2))


@global_constraint
def cumulative(tasks, capacity):
    spans = [(number(start), number(start) + number(length), number(use)) for start, length, use in tasks]
    moments = sorted({moment for start, end, _ in spans if start < end for moment in (start, end)})
    return sum(
        at_most(later, now).h * at_most(sum(use for a, b, use in spans if a <= now < b), number(capacity)).h
        for now, later in itertools.pairwise(moments)
    )


BUILT_INS = {
    "sum": lambda items: sum(map(number, items)),
    "min": extreme(min),
    "max": extreme(max),
    "any": some,
    "all": every,
    "len": lambda items: len(items if hasattr(items, "__len__") else list(items)),
    "set": Set,
    "abs": numeric(abs),
    "sqrt": numeric(math.sqrt),
    "exp": numeric(math.exp),
    "log": numeric(math.log),
    "hypot": numeric(math.hypot),
    "floor": numeric(math.floor),
    "ceil": numeric(math.ceil),
    "round": numeric(lambda x: x if isinstance(x, int) else math.floor(x + 0.5)),
    "pairwise": lambda items: list(itertools.pairwise(items)),
    "cycle": cycle,
    "position": position,
    "range": lambda *ends: range(*map(number, ends)),
    "enumerate": lambda items, start=0: list(enumerate(items, number(start))),
    "zip": lambda *lists: list(zip(*map(list, lists), strict=False)),
    "reversed": lambda items: list(items)[::-1],
    "sorted": in_order,
    "runs": runs,
    "date": date,
    "weekday": lambda day: date(day).weekday(),
    "day": lambda day: date(day).day,
    "month": lambda day: date(day).month,
    "year": lambda day: date(day).year,
    "week": lambda day: date(day).isocalendar().week,
    "str": lambda value: str(plain(value)),
    "NoOverlap2D": no_overlap_2d,
    "graph": Graph,
    "digraph": Digraph,
    "degree": degree,
    "AllDifferent": all_different,
    "Tree": tree,
    "Connected": connected,
    "Table": table,
    "Partition": partition,
    "Disjoint": disjoint,
    "NoOverlap": no_overlap,
    "Cumulative": cumulative,
}
