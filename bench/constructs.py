"""A small model for each construct of the language, whose loops turn about n times."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

PRELUDE = "param n: int  let I = 0..n - 1  let k = round(sqrt(n))  let K = 0..k - 1  let T = 0..n // 10 - 1\n"
_BITS, _DIGITS = "var x[I]: bool\n", "var x[I]: 0..9\n"
_ROWS = "var x[T, 0..9]: 0..9\n"
_SOME = "constraint sum(x) >= n // 3\n"
_SPARE = "\nminimize sum(i * i % 97 * v for i, v in enumerate(x))"
_GRAPH = "let G = graph([(i // 5, (i // 5 + 1 + i % 5 * 37) % (n // 5), i * i % 97) for i in I])\n"
_EDGES = _GRAPH + "var x[G.edges]: bool  minimize sum(G.weight[e] * x[e] for e in G.edges)\n"
_CUT = (
    "param G: graph  var x[G.nodes]: bool  maximize sum(G.weight[u, v] for u, v in G.edges if x[u] != x[v])"
)
_TOUR = "var p: permutation(I)\n"
_LISTS = "var r[K]: list(K)\n"
_STOCK = "constraint s[i] >= 0 for i in I  minimize sum(s)"
_TABLE = "param items: table(name: str, kind: str, size: int)\n"
_SHIFTS = 'var x[I]: {"day", "late", "night", "off"}\n'
_DATES = 'var d[I]: date("2027-01-01")..date(2027, 12, 31)\n'


class Construct(NamedTuple):
    """`text` and `data` are given n. `functions` are a user's own, which the command cannot have."""

    text: Callable[[int], str]
    data: Callable[[int], dict[str, Any]] = lambda _: {}
    functions: dict[str, Any] | None = None


def _model(text: str, *rest: Any) -> Construct:
    return Construct(lambda _: text, *rest)


def _each(term: str) -> Construct:
    """A sum of a term about `a` and `b`, the values of two neighbours."""
    return _model(
        f"{_DIGITS}{_SOME}minimize sum((i % 7 + 1) * ({term}) for i, (a, b) in enumerate(pairwise(x)))"
    )


def _edges(n: int) -> list[list[int]]:
    return [[i // 5, (i // 5 + 1 + i % 5) % (n // 5), i % 9 + 1] for i in range(n)]


def _items(n: int) -> dict[str, Any]:
    return {"items": [{"name": f"item {i}", "kind": f"kind {i // 10}", "size": i * i % 97} for i in range(n)]}


def _bend(a: int, b: int) -> int:
    return (a - b) ** 2 % 7


def _spread(values: np.ndarray) -> int:
    return int(values.max() - values.min())


CONSTRUCTS = {
    # Statements
    "constraint": _model(_BITS + "constraint x[i] or not x[i * 7 % n] or x[i * i % n] for i in I"),
    "soft": _model(_DIGITS + "soft x[i] != x[i * i % n] penalty i % 5 + 1 for i in I"),
    "penalty": _model(
        _DIGITS + "soft low: x[i] <= 4 penalty x[i] for i in I  minimize penalty(low)  maximize sum(x)"
    ),
    "assert": _model(_BITS + 'assert i * i >= i, f"{i} is odd" for i in I  maximize sum(x)'),
    "output": _model(_DIGITS + _SOME + "output high = [(i, x[i]) for i in I if x[i] > 0]"),
    "let": _model(
        _ROWS + "let s[t in T] = sum(x[t])  constraint s[t] <= s[(t + j) % len(T)] for t in T for j in 1..9"
    ),
    "let-reused": _model(_DIGITS + "let s = sum(x)  constraint n * x[i] <= s + n for i in I  maximize s"),
    "let-recursive": _model(_DIGITS + "let s[i in I] = (s[i - 1] if i > 0 else 0) + x[i] - 4\n" + _STOCK),
    "let-of-data": _model(
        _BITS
        + "let w[i in I] = (w[i - 1] * 7 + 3) % 101 if i > 0 else 1  maximize sum(w[i] * x[i] for i in I)"
    ),
    "written-sum": Construct(
        lambda n: _DIGITS + "minimize " + " + ".join(f"{i % 9} * x[{i}]" for i in range(n))
    ),
    "written-or": Construct(
        lambda n: _DIGITS + "constraint " + " or ".join(f"x[{i}] == 3" for i in range(n))
    ),
    "written-list": Construct(
        lambda n: f"{_BITS}let w = {[i % 97 for i in range(n)]}  maximize sum(w[i] * x[i] for i in I)"
    ),
    "written-rules": Construct(
        lambda n: _DIGITS + "".join(f"constraint x[{i}] + 2 * x[{i + 1}] >= 9\n" for i in range(0, n, 20))
    ),
    # Data and domains
    "matrix": _model(
        "param c[K, K]: float  var x[K]: K  constraint AllDifferent(x)  minimize sum(c[i, x[i]] for i in K)",
        lambda n: {"c": np.random.default_rng(0).random((round(n**0.5),) * 2).tolist()},
    ),
    "default": _model(
        "param c[i in I]: int = i % 7\n" + _BITS + _SOME + "minimize sum(c[i] * x[i] for i in I)",
        lambda n: {"c": {str(i): 9 for i in range(0, n, 2)}},
    ),
    "string-keys": _model(
        "param S: set  param c[S]: int  var x[S]: bool\n" + _SOME + "minimize sum(c[s] * x[s] for s in S)",
        lambda n: {"c": {f"key {i}": i % 97 for i in range(n)}},
    ),
    "tuple-keys": _model(
        "let P = {(i // 5, i * i % 1009) for i in I}  var x[P]: bool\n"
        + _SOME
        + "minimize sum(b * x[a, b] for a, b in P)"
    ),
    "table": _model(
        _TABLE + "var x[items]: bool\n" + _SOME + "minimize sum(i.size * x[i] for i in items)", _items
    ),
    "row-domain": _model(_TABLE + "var x[T]: items  minimize sum(x[t].size * (t % 7) for t in T)", _items),
    "graph-data": _model(_CUT, lambda n: {"G": {"edges": _edges(n)}}),
    "ragged": _model("var x[t in T, j in 0..t % 19]: j..j + t  constraint sum(x[t]) >= 2 * t for t in T"),
    "index-filter": _model(
        "var x[i in K, j in K if i != j]: bool  constraint sum(x[i]) == 3 for i in K" + _SPARE
    ),
    "strings": _model(
        _SHIFTS + 'constraint x[i] == "night" -> x[i + 1] in {"night", "off"} for i in 0..n - 2'
    ),
    "str": _model(_BITS + 'maximize sum(x[i] for i in I if str(i) + "!" < f"{n - i}")'),
    "wide-domain": _model("var x[I]: 0..10 ** 9 step 5  constraint x[i] >= x[i // 2] + i for i in 1..n - 1"),
    "dates": _model(_DATES + "constraint d[i] - d[i // 2] >= 2 and weekday(d[i]) < 5 for i in 1..n - 1"),
    "date-parts": _model(_DATES + "minimize sum(year(e) + month(e) + day(e) + week(e) for e in d)"),
    # Loops and indices
    "join": _model(
        _TABLE + "var x[items]: bool  constraint sum(x[i] for i in items if i.kind == g) == 2"
        " for g in {i.kind for i in items}" + _SPARE,
        _items,
    ),
    "join-by-range": _model(
        _BITS + "constraint sum(x[i] for i in I if 10 * t <= i < 10 * t + 10) == 2 for t in T" + _SPARE
    ),
    "join-by-member": _model(
        _BITS
        + "let S[i in I] = {i // 10, i * i % len(T)}  constraint any(x[i] for i in I if t in S[i]) for t in T"
    ),
    "join-by-either": _model(
        _GRAPH + "var x[G.edges]: bool  constraint sum(x[a, b] for a, b in G.edges if a == v or b == v) == 2"
        " for v in G.nodes"
    ),
    "nested": _model(
        _ROWS + "minimize sum(max([sum([x[t, j] for j in 0..9 if j % 2 == h]) for h in 0..1]) for t in T)"
    ),
    "variable-filter": _model("var x[K]: K  constraint sum(i % 5 for i in K if x[i] == j) <= 4 for j in K"),
    "variable-range": _model("var x[K]: K  minimize sum((j * i) % 7 - 3 for i in K for j in 0..x[i])"),
    "variable-index": _model(
        "var x[I]: I  let c[i in I] = i * i % 97  minimize sum((i % 7) * c[x[i]] for i in I)"
    ),
    "element": _model("var x[I]: I  constraint x[x[i]] == i for i in I"),
    "slice": _model(_BITS + _SOME + "constraint sum(x[i:i + 10]) <= 4 for i in range(0, n, 2)"),
    "column": _model("var x[K, K]: bool  constraint sum(x[:, j]) == 2 and sum(x[j]) == 2 for j in K"),
    "sets": _model(
        _BITS + "maximize sum(x[i] for i in ({3 * i % n for i in I} | T) - (K & {i * i for i in I}))"
    ),
    # Operators and functions of numbers
    "product": _each("a * b"),
    "division": _each("a // (b + 1) + a % 3 + a / (b + 1)"),
    "power": _each("(a - b) ** 2"),
    "conditional": _each("a if a > b else 2 * b"),
    "comparisons": _each("2 <= a < b != 7"),
    "undefined": _each("a // b"),
    "abs": _each("abs(a - b)"),
    "sqrt-exp-log": _each("sqrt(a) + exp(b / 9) + log(a + 1)"),
    "hypot": _each("hypot(a, b)"),
    "rounding": _each("floor(a / 2) + ceil(b / 3) + round(a / 4)"),
    "min-max": _each("max(a, b) - min(a, b, 5)"),
    "function-table": _model(
        _DIGITS + "minimize sum(bend(a, b) for a, b in pairwise(x))", lambda _: {}, {"bend": _bend}
    ),
    "function-call": _model(
        _ROWS + "maximize sum(spread(x[t]) for t in T)", lambda _: {}, {"spread": _spread}
    ),
    # Functions of collections
    "max": _model(_DIGITS + _SOME + "minimize max(x[i] * (i % 97) for i in I)"),
    "any-all": _model(
        _ROWS + "constraint any(all(x[t, j] > h for j in h..h + 4) for h in {0, 5}) for t in T"
    ),
    "set": _model(_ROWS + "maximize sum(len(set(x[t])) for t in T)"),
    "in": _model(_ROWS + "constraint t % 10 in x[t] for t in T"),
    "zip": _model(
        _DIGITS + "maximize sum(i % 3 * abs(a - b) for i, (a, b) in enumerate(zip(x, reversed(x))))"
    ),
    "list-order": _model("var x[K, K]: 0..9  constraint x[i, :] < x[i + 1, :] for i in 0..k - 2"),
    "sorted": _model(_ROWS + "maximize sum(sorted(x[t])[5] - max(x[t]) for t in T)"),
    "sorted-data": _model(
        _DIGITS + "constraint x[a] <= x[b] for a, b in pairwise(sorted(I, key=lambda i: i * i % 97))"
    ),
    "runs": _model(_BITS + _SOME + "constraint 2 <= r.length <= 4 for r in runs(x) if r.value"),
    # Lists and graphs
    "cycle": _model(_TOUR + "minimize sum(hypot(a % k - b % k, a // k - b // k) for a, b in cycle(p))"),
    "position": _model(_TOUR + "constraint position(p, i // 2) < position(p, i) for i in 1..n - 1"),
    "list": _model("var r: list(I)  constraint len(r) <= n // 2  maximize sum(i * i % 97 for i in r)"),
    "Partition": _model(
        _LISTS + "constraint Partition(r)  minimize max(sum(i * j % 97 for i in r[j]) for j in K)"
    ),
    "Disjoint": _model(_LISTS + "constraint Disjoint(r)  maximize sum(i * j % 97 for j in K for i in r[j])"),
    "neighbors": _model(
        _GRAPH
        + "var x[G.nodes]: 1..5  constraint x[v] != x[u] for v in G.nodes for u in G.neighbors[v] if u != v"
    ),
    "digraph": _model(
        "let G = digraph([(i // 5, i * i % (n // 5)) for i in I])  var x[G.edges]: bool  maximize sum(x)\n"
        "constraint sum(x[u, v] for u in G.predecessors[v]) == sum(x[v, u] for u in G.successors[v])"
        " for v in G.nodes"
    ),
    "degree": _model(_EDGES + "constraint degree(G, x, v) >= 2 for v in G.nodes"),
    # Capitalised conditions
    "AllDifferent": _model("var x[I]: I  constraint AllDifferent(x[i] + i % 7 for i in I)"),
    "Tree": _model(_EDGES + "constraint Tree(G, x)"),
    "Connected": _model(_EDGES + "constraint Connected(G, x)"),
    "NoOverlap": _model(
        "var s[I]: 0..9 * n  constraint NoOverlap((s[i], i % 7 + 1) for i in I)  minimize sum(s)"
    ),
    "NoOverlap2D": _model(
        "var x[K], y[K]: 0..k  constraint NoOverlap2D((x[i], y[i], i % 3 + 1, i % 4 + 1) for i in K)"
        "  minimize sum(y)"
    ),
    "Cumulative": _model(
        "var s[I]: 0..2 * n\n"
        "constraint Cumulative([(s[i], i % 7 + 1, i % 3 + 1) for i in I], 9)  minimize sum(s)"
    ),
    "Table": _model(
        "var x[0..n // 30 + 2]: 0..9\n"
        "constraint Table(x[i:i + 3], [(j, j * j % 10, 9 - j) for j in 0..9]) for i in 0..n // 30"
    ),
}
