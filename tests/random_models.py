"""Seeded, self-contained random models, with one statement on each line.

`random_model` ranges over the language; `structured_model` over the structures that the engine recognises;
`reducible_model` over what presolve takes apart.
"""

import itertools
import math
import random

from random_grammar import Grammar
from random_reductions import reducible_model
from random_structures import structured_model

__all__ = ["random_model", "reducible_model", "structured_model"]

MOST_ASSIGNMENTS = 400


def random_model(seed, always=None):
    """`always` is one more declaration, which the model is sure to have."""
    rng = random.Random(seed)
    grammar = Grammar(rng, unguarded=rng.random() < 0.3)
    grammar.add_leaves("loops", "for $i in 0..2", "for $i in <set>", "for $i in 1..3 if <bool:$i>")
    lines, assignments = integer(rng, grammar)
    if always:
        more_lines, size = always(rng, grammar)
        lines, assignments = lines + more_lines, assignments * size
    for declare, most in rng.sample(DECLARATIONS, rng.randint(1, 4)):
        if assignments * most <= MOST_ASSIGNMENTS:
            more_lines, size = declare(rng, grammar)
            lines += more_lines
            assignments *= size
    for template, kind, use in rng.sample(LETS, rng.randint(0, 2)):
        lines.append(grammar.fill(template))
        grammar.add_leaves(kind, use)
    roles = ["constraint"] * rng.choice([0, 1, 1, 1, 2, 3]) + ["soft"] * rng.choice([0, 0, 1, 2])
    roles += ["objective"] * rng.choice([0, 1, 1, 2] if roles else [1, 2]) + ["output"] * rng.randint(0, 2)
    rng.shuffle(roles)
    lines += [statement(role, f"{role}_{n}", rng, grammar) for n, role in enumerate(roles)]
    return "\n".join(lines) + "\n"


def statement(role, name, rng, grammar):
    if role == "objective":
        template = f"{rng.choice(['minimize', 'maximize'])} <{rng.choice(['int', 'int', 'real'])}>"
    elif role == "output":
        template = f"output {name} = <{rng.choice(['int', 'bool', 'real', 'list', 'set'])}>"
    else:
        loops = rng.choice(grammar.leaves["loops"]) if rng.random() < 0.35 else ""
        bound = ":$i" if loops else ""
        label = rng.choice(["", f"{name}: "])
        prices = ["", "penalty <count>", "penalty 0.75", f"penalty abs(<int{bound}>)", "penalty abs(<real>)"]
        penalty = rng.choice(prices) if role == "soft" else ""
        template = " ".join(filter(None, [role, f"{label}<bool{bound}>", penalty, loops]))
    return grammar.fill(template, depth=rng.choice([1, 2, 2, 3]))


# Each declaration teaches the grammar to use its variables, and returns its lines and its number of
# assignments. In a statement's loops `$i` must be an integer.


def integer(rng, grammar):
    low, size = rng.randint(-2, 1), rng.randint(2, 4)
    grammar.add_leaves("var", "x")
    return [f"param low: int = {low}", f"var x: low..low + {size - 1}"], size


def explicit_set(rng, grammar):
    members = rng.sample(range(-3, 7), rng.randint(1, 3))
    grammar.add_leaves("var", "y")
    return [f"var y: {{{', '.join(map(str, members))}}}"], len(members)


def booleans(rng, grammar):
    grammar.add_leaves("bool", "p", "q", "(not p)")
    return ["var p, q: bool"], 4


def boolean_array(rng, grammar):
    n = rng.randint(2, 4)
    grammar.add_leaves("bool", *(f"b[{i}]" for i in range(n)))
    grammar.add_forms("bool", "<quantifier>(b)", f"b[<int> % {n}]", "(sum(b) <comparison> <int>)")
    grammar.add_forms("int", "sum(b)", f"sum(<int:$i> for $i in 0..{n - 1} if b[$i])")
    grammar.add_leaves("loops", f"for $i in 0..{n - 1} if b[$i]")
    grammar.partial.append(("b[$v]", f"0 <= $v < {n}"))
    return [f"var b[0..{n - 1}]: bool"], 2**n


def integer_array(rng, grammar):
    low, size = rng.randint(-1, 1), rng.randint(2, 3)
    grammar.add_leaves("var", "a[1]", "a[2]", "a[3]")
    grammar.add_forms("bool", "AllDifferent(a)", "AllDifferent(a[$i] - $i for $i in I)", "(<int> in a)")
    grammar.add_forms("bool", "Table(a, [[0, 1, 1], [1, 1, 0], [2, 1, <digit>]])")
    grammar.add_forms("int", "sum(a)", "<extreme>(a)", "len(set(a))", "a[1 + <int> % 3]")
    grammar.add_forms("int", "sum(w[$i] * <int:a[$i]> for $i in I)", "w[1 + <int> % 3]")
    grammar.add_forms("list", "[a[$i] for $i in I if <bool:$i;a[$i]>]")
    grammar.add_leaves("loops", "for $j in I for $i in [a[$j], $j]")
    grammar.partial += [("a[$v]", "$v in I"), ("w[$v]", "$v in I")]
    weights = [rng.randint(-3, 5) for _ in range(3)]
    return ["let I = 1..3", f"param w[I]: int = {weights}", f"var a[I]: {low}..{low + size - 1}"], size**3


def dependent_array(rng, grammar):
    grammar.add_leaves("var", "s[1, 1]", "s[2, 1]", "s[2, 2]")
    grammar.add_forms("int", "sum(s)", "s[2, 1 + <bool>]", "<extreme>(s[$j, $j] for $j in 1..2)")
    grammar.add_leaves("loops", "for $j in 1..2 for $i in 1..$j if s[$j, $i] > 1")
    grammar.partial.append(("s[$v, 2]", "$v == 2"))
    return ["var s[j in 1..2, k in 1..j]: k..j + 1"], 12


def strings(rng, grammar):
    grammar.add_leaves("shift", 'duty["ann"]', 'duty["bo"]')
    grammar.add_leaves("word", '"day"', '"night"', '"off"')
    grammar.add_leaves("bool", "(<shift> == <word>)", "(<shift> != <word>)")
    grammar.add_forms("bool", "(<shift> == <shift>)", "(<shift> in {<word>, <word>})", "AllDifferent(duty)")
    grammar.add_forms("bool", '((<shift> if <bool> else "off") == <shift>)')
    grammar.add_forms("bool", 'Table(duty, [("day", "off"), (<word>, "night")])')
    grammar.add_forms("int", "pay[<shift>]", "len(set(duty))", "sum($d == <word> for $d in duty)")
    return [
        'let Shifts = {"day", "night"} | {"off"}',
        'let pay[k in Shifts] = 2 * position(["off", "day", "night"], k)',
        'var duty[{"ann", "bo"}]: Shifts',
    ], 9


def mixed(rng, grammar):
    # The proximity of `m == 1` is left open, so it appears only where its truth alone matters.
    grammar.add_leaves("bool", '(m == "none")', '(m != "none")', '(m in {2, "none"})')
    grammar.add_forms("int", "(0 + (m == 1))", "(0 + (m != 2))", "bonus[m]")
    return ['let M = 1..2 | {"none"}', 'let bonus[k in M] = position([2, "none", 1], k)', "var m: M"], 3


def permutation(rng, grammar):
    n = rng.choice([1, 2, 3, 3, 4, 4])
    members = rng.sample(range(5), n)
    grammar.add_leaves("stop", *map(str, members))
    grammar.add_leaves("var", *(f"t[{i}]" for i in range(n)))
    grammar.add_leaves("list", "t")
    grammar.add_leaves("arcs", "cycle(t)", "pairwise(t)", "pairwise([0] + t + [0])")
    grammar.add_forms("bool", "(position(t, <stop>) < position(t, <stop>))", "((<stop>, <stop>) in <arcs>)")
    grammar.add_forms("bool", "<quantifier>(<bool:$a;$b> for ($a, $b) in <arcs>)", f"(t == {members})")
    grammar.add_forms("int", "position(t, <stop>)", f"t[<int> % {n}]")
    grammar.add_forms("int", "sum(d[$a][$b] for ($a, $b) in <arcs>)")
    grammar.add_forms("int", "sum(<int:$a;$b> for ($a, $b) in <arcs> if <bool:$a;$b>)")
    grammar.add_leaves("loops", "for $i in t", "for ($i, $j) in <arcs> if $i < $j")
    grammar.partial += [("position(t, $v)", "$v in t"), ("t[$v]", "0 <= $v < len(t)")]
    distances = [[rng.randint(0, 9) for _ in range(5)] for _ in range(5)]
    listed = ", ".join(map(str, members))
    return [f"let d = {distances}", f"var t: permutation({{{listed}}})"], math.factorial(n)


def graph(rng, grammar):
    nodes = list(range(1, rng.randint(3, 4) + 1))
    pairs = list(itertools.combinations(nodes, 2)) + [(1, 1)] * (rng.random() < 0.3)
    edges = [rng.sample(pair, 2) for pair in rng.sample(pairs, rng.randint(2, min(5, len(pairs))))]
    grammar.add_leaves("node", *map(str, nodes))
    grammar.add_leaves("bool", *(f"e[{u}, {v}]" for u, v in map(sorted, edges)))
    grammar.add_leaves("bool", "Tree(G, e)", "Connected(G, e)")
    grammar.add_forms("bool", "Tree(G, e)", "Connected(G, e)", "Connected(G, unused)")
    grammar.add_forms("bool", "((<int>, <node>) in G.edges)", "(<var> in G.neighbors[<node>])")
    grammar.add_forms("int", "degree(G, e, <node>)", "sum(G.weight[$e] * e[$e] for $e in G.edges)")
    grammar.add_forms("int", "sum(e[2, $u] for $u in G.neighbors[2])", "degree(G, e, 1 + <int> % 3)")
    grammar.add_leaves("loops", "for $i in G.nodes if degree(G, e, $i) > 1", "for ($i, $j) in G.edges")
    grammar.partial.append(("e[$v, 2]", "($v, 2) in G.edges"))
    weighted = [(u, v, rng.randint(1, 5)) for u, v in edges]
    return [
        f"let G = graph({nodes}, {weighted})",
        "var e[G.edges]: bool",
        "let unused[edge in G.edges] = not e[edge]",
    ], 2 ** len(edges)


def subgraph(rng, grammar):
    """Chosen nodes as well as edges, which may have a direction."""
    kind = rng.choice(["graph", "digraph"])
    pairs = list(itertools.product(range(1, 4), repeat=2))
    edges = rng.sample([(u, v) for u, v in pairs if u <= v or kind == "digraph"], rng.randint(1, 4))
    grammar.add_leaves("bool", "on[1]", "on[3]", *(f"arc[{u}, {v}]" for u, v in edges))
    grammar.add_leaves(
        "bool", "Tree(D, arc, on)", "Connected(D, arc, on)", "Tree(D, arc)", "Connected(D, arc)"
    )
    grammar.add_leaves("side", "neighbors", *["successors", "predecessors"] * (kind == "digraph"))
    grammar.add_forms("bool", "Tree(D, arc, [<bool:$i> for $i in D.nodes])", "((<int>, <count>) in D.edges)")
    grammar.add_forms("bool", "Connected(D, [<bool:$i;$j> for ($i, $j) in D.edges], on)")
    grammar.add_forms("int", "degree(D, arc, <count>)", "sum(on[$u] for $u in D.<side>[1 + <int> % 3])")
    head = edges[0][1]  # if no value of $v gave an edge, the model would be refused
    grammar.partial.append((f"arc[$v, {head}]", f"($v, {head}) in D.edges"))
    return [f"let D = {kind}(1..3, {edges})", "var arc[D.edges], on[D.nodes]: bool"], 2 ** (3 + len(edges))


# With the most assignments that each can have.
DECLARATIONS = [
    (explicit_set, 3),
    (booleans, 4),
    (boolean_array, 16),
    (integer_array, 27),
    (dependent_array, 12),
    (strings, 9),
    (mixed, 3),
    (permutation, 24),
    (graph, 32),
]

# A definition, the kind of its use, and its use.
LETS = [
    ("let total = <int>", "int", "total"),
    ("let ratio = <real>", "real", "ratio"),
    ("let fine = <bool>", "bool", "fine"),
    ("let picked = <list>", "list", "picked"),
    ("let ok[n in 0..3] = <bool:n>", "bool", "ok[<digit>]"),
    ("let cell[r in 0..1, c in r..3] = <int:r;c>", "int", "cell[<var> % 2, <count>]"),
    ("let stock[n in 0..3] = <int> if n == 0 else stock[n - 1] + <int:n>", "int", "stock[<digit>]"),
    ("let later[n in 0..3] = <bool:n> or n < 3 and later[n + 1]", "bool", "later[<digit>]"),
]
