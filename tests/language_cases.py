"""Expressions with values worked by hand from the manual. Both the product and the judge must meet them."""

import json
import math

DECLARATIONS = """\
var x, y, z: -5..9
var p, q: bool
var a[1..4]: 0..3
var t: permutation(1..4)
var s: {"day", "night"}
let G = graph(1..4, [(1, 2, 5), (2, 3), (3, 1), (3, 4), (2, 1, 5)])
var e[G.edges]: bool
"""
NEXT_LINE = DECLARATIONS.count("\n") + 1
ASSIGNMENT = {
    "x": 7,
    "y": 0,
    "z": -2,
    "p": True,
    "q": False,
    "a": {"1": 2, "2": 0, "3": 2, "4": 3},
    "t": [3, 1, 4, 2],
    "s": "day",
    "e": {"1": {"2": True}, "2": {"3": True}, "3": {"1": True, "4": False}},
}


def spelled(value):
    """Tells 1 from 1.0 and from true, which `==` does not."""
    return json.dumps(json.loads(json.dumps(value), parse_float=lambda text: round(float(text), 9) + 0.0))


VALUES = [
    # Arithmetic is Python's.
    ("x + z * 3 - 1", 0),
    ("x - z - 1", 8),
    ("-z ** 2", -4),
    ("2 ** 3 ** 2", 512),
    ("2 ** x", 128),
    ("x / 2", 3.5),
    ("x / 7", 1.0),
    ("[x // 2, x // z, -x // 2]", [3, -4, -4]),
    ("[x % 3, x % z, -x % 3]", [1, -1, 2]),
    ("[7.5 // 2, -7.5 % 2]", [3.0, 0.5]),
    ("true + p + q", 2),
    ("2 ** 62 + x", 4611686018427387911),
    # Comparisons and logic.
    ("[z < y < x, z < x < y]", [True, False]),
    ("not x == 7 or p and q", False),
    ("p or q -> q", False),
    ("q -> p -> q", True),
    ("q -> q -> q", True),
    ("1 if q else 2 if p else 3", 2),
    ("0.1 + 0.2 == 0.3", True),
    ("[x * 0.1 == 0.7, x * 0.1 <= 0.7, x * 0.1 > 0.7, x * 0.1 != 0.7]", [True, True, False, False]),
    ("[1e12 + x == 1e12, 1e6 + x == 1e6, y + 1e-10 == 0, y + 1e-8 == 0]", [True, False, True, False]),
    ("10 ** 12 + x == 10 ** 12", False),
    ('[s == "day", s != "day", s in {"night"}]', [True, False, False]),
    ("(x, y) == (7, 0)", True),
    # Sets.
    ("{3, 1, 3, 2}", [3, 1, 2]),
    ("1..1 + 2", [1, 2, 3]),
    ("len(3..2)", 0),
    ("4..5 | 1..4", [4, 5, 1, 2, 3]),
    ("{3, 1, 2} & {2, 3}", [3, 2]),
    ("(1..4) - {2}", [1, 3, 4]),
    ("[x in 1..7, x in {1, 2}, x not in 8..9]", [True, False, True]),
    ("{i % 2 for i in 1..4}", [1, 0]),
    # Lists and arrays.
    ("[5, 6, 7][y]", 5),
    ("[0] + t + [x]", [0, 3, 1, 4, 2, 7]),
    ("[v for v in a]", [2, 0, 2, 3]),
    ("a[a[4]]", 2),
    ("t[a[1]]", 4),
    ("[(i, j) for i in 1..2 for j in i..2]", [[1, 1], [1, 2], [2, 2]]),
    ("[i for i in 1..4 if a[i] == 2]", [1, 3]),
    ("sum(i for i in 1..x)", 28),
    ("sum(c * a[c] for c in t if c > 1)", 18),
    # Graphs.
    ("G.nodes", [1, 2, 3, 4]),
    ("len(G.edges)", 4),
    ("G.neighbors[3] == {1, 2, 4}", True),
    ("[G.weight[1, 2], G.weight[2, 1], G.weight[3, 4]]", [5, 5, 1]),
    ("[e[1, 3], e[3, 1], e[4, 3]]", [True, True, False]),
    ("sum(e[k] for k in G.edges)", 3),
    ("[(2, 1) in G.edges, (1, 2) in G.edges, (1, 4) in G.edges]", [True, True, False]),
    ("[degree(G, e, v) for v in G.nodes]", [2, 2, 2, 0]),
    ("graph([(7, 3), (3, 5)]).nodes", [7, 3, 5]),
    # Functions.
    ("[sum(a), min(a), max(a), len(a), len(set(a))]", [7, 0, 3, 4, 3]),
    ("[min(x, z), max(x, y, z)]", [-2, 7]),
    ("[any(v > 2 for v in a), all(v > 2 for v in a)]", [True, False]),
    ("sum(v for v in a if v > x)", 0),
    ("[any(p for v in a if v > x), all(q for v in a if v > x)]", [False, True]),
    ("max([v for v in a if v > x] + [-1])", -1),
    ("abs(z)", 2),
    ("[sqrt(x + 2), exp(y), log(x), hypot(x - 4, 4)]", [3.0, 1.0, math.log(7), 5.0]),
    ("[floor(x / z), ceil(x / z)]", [-4, -3]),
    ("[round(y + 0.5), round(y + 2.5), round(y - 2.5), round(y + 2.4)]", [1, 3, -2, 2]),
    ("pairwise(t)", [[3, 1], [1, 4], [4, 2]]),
    ("cycle(t)", [[3, 1], [1, 4], [4, 2], [2, 3]]),
    ("cycle([x])", [[7, 7]]),
    ("len(pairwise([x]))", 0),
    ("[position(t, 3), position(t, a[1])]", [0, 3]),
    ("AllDifferent(a) + AllDifferent(t) + Tree(G, e)", 1),
]

PROXIMITIES = [
    ("x <= 3", 4),
    ("x <= 7", 0),
    ("x < 7", 1),
    ("z >= 3", 5),
    ("z > 3", 6),
    ("x == z", 9),
    ("9 <= 4", 5),
    ("x <= z <= -5", 9 + 3),
    ("x * 0.5 <= 1", 2.5),
    ("x * 0.5 < 1", 2.5),
    ("x * 0.5 == 4", 0.5),
    ("x * 0.1 <= 0.7", 0),
    ("q", 1),
    ("not p", 1),
    ("x != 7", 1),
    ("x in {1, 2}", 1),
    ("x in 0..2", 1),
    ('s == "night"', 1),
    ("(x, y) == (1, 5)", 1),
    ("(x <= 3) == p", 1),
    ("x <= 3 and z >= 0", 4 + 2),
    ("x <= 3 or z >= 0", 2),
    ("all(v <= 0 for v in a)", 7),
    ("any(v >= 5 for v in a)", 2),
    ("all(v <= 0 for v in a if v != 3)", 4),
    ("any(v >= 5 for v in a if v != 3)", 3),
    ("any(v >= 5 for v in a if v > x)", 1),
    ("any(x > i for i in 1..0)", 1),
    ("not x >= 3", 5),
    ("not x != 3", 4),
    ("not x == 7", 1),
    ("not (x > 3 or z < 0)", 4 + 2),
    ("not (x > 3 and z < 0)", 2),
    ("not any(v > 0 for v in a)", 7),
    ("x > 3 -> z >= 9", 4),
    ("x > 3 -> z >= 0", 2),
    ("x <= 3 if p else x <= 0", 4),
    ("not (x > 3 if q else x > 0)", 7),
    ("[x <= 3, x <= 5][y]", 4),
    ("AllDifferent(a)", 1),
    ("AllDifferent([x, x, x, y])", 2),
    ("AllDifferent(v for v in a if v != 2)", 0),
    ("not AllDifferent(t)", 1),
    ("Tree(G, e)", 4 * 1 + 0),
    ("not Tree(G, e)", 0),
    ("Connected(G, e)", 1),
    ("Tree(G, e) or x <= 5", 2),
    ("Tree(G, e) and AllDifferent(a)", 5),
    ("Table([x, y, z], [(7, 1, 1), (1, 1, 1)])", 2),
    ("Table(a, [[0, 0, 0, 0], [2, 0, 2, 3]])", 0),
    ("not Table([x, y], [(7, 0)])", 1),
]

# Conditions that hold, although an operand in each is undefined.
GUARDED = [
    "y != 0 -> x // y > 2",
    "y == 0 or x // y > 2",
    "not (y != 0 and x // y > 2)",
    "not 1 <= y <= x // y",
    "(x // y if y != 0 else 3) == 3",
    "any(x // v > 0 for v in a)",
    "not all(x // v < 0 for v in a)",
    "sum(x // v for v in a if v != 0) == 8",
    "all(a[i - 1] >= 0 for i in 1..4 if i > 1)",
    "all(i > 1 -> a[i - 1] >= 0 for i in 1..4)",
]

UNDEFINED = [
    "x // y",
    "x % y",
    "x / y",
    "0 * (x // y)",
    "a[y]",
    "a[x]",
    "t[z]",
    "[1, 2, 3][z]",
    "e[x - 6, 4]",
    "sqrt(z)",
    "log(y)",
    "min(v for v in a if v > x)",
    "position(t, x)",
    "(x // y > 2 or y == 0)",
    "all(x // v > 0 for v in a)",
    "(1 if x // y > 0 else 1)",
]
