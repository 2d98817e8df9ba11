"""Random models made of the structures that the engine has special code for, each in several spellings."""

import itertools
import random

from random_grammar import Grammar


def structured_model(seed, tiny=False, families=None):
    """Has 10 to 60 variables, counting each place of a permutation; if tiny, under 1,000 assignments."""
    writer = Writer(random.Random(seed), tiny)
    rng = writer.rng
    for family in dict.fromkeys(rng.choices(families or FAMILIES, k=1 if tiny else rng.choice([1, 1, 2]))):
        family(writer)
    if rng.random() < 0.3:
        writer.require(writer.grammar.fill("<bool>"))
    if rng.random() < 0.2:
        writer.cost(writer.grammar.fill(rng.choice(["<int>", "<real>"])))
    return writer.text()


class Writer:
    def __init__(self, rng, tiny):
        self.rng = rng
        self.tiny = tiny
        self.grammar = Grammar(rng)
        self.lines = []
        self.costs = []

    def size(self, tiny, mid):
        return self.rng.randint(*(tiny if self.tiny else mid))

    def pick(self, *options):
        return self.rng.choice(options)

    def several(self, *pieces):
        """Writes one to three of the pieces."""
        for piece in self.rng.sample(pieces, self.rng.randint(1, min(3, len(pieces)))):
            piece()

    def let(self, value):
        name = f"data{len(self.lines)}"
        self.lines.append(f"let {name} = {value}")
        return name

    def declare(self, declaration, kind, entries):
        self.lines.append(f"var {declaration}")
        self.grammar.add_leaves("var", *(entry if kind == "var" else f"(0 + {entry})" for entry in entries))
        if kind == "bool":
            self.grammar.add_leaves("bool", *entries)

    def numbers(self, n, low=0, high=9):
        """Integers, or now and then floats."""
        scale = self.pick(1, 1, 1, 0.25, 0.1)
        return [round(self.rng.randint(low, high) * scale, 2) for _ in range(n)]

    def matrix(self, n):
        flat = self.numbers(n * n)
        symmetric, diagonal = self.pick(True, False), self.pick(0, 0, 1)
        return [
            [
                flat[min(i, j) * n + max(i, j) if symmetric else i * n + j] * (i != j or diagonal)
                for j in range(n)
            ]
            for i in range(n)
        ]

    def pairs(self, n, count):
        candidates = list(itertools.combinations(range(n), 2))
        return self.rng.sample(candidates, min(count, len(candidates)))

    def hard(self, condition, loops=""):
        self.lines.append(f"constraint c{len(self.lines)}: {condition} {loops}".rstrip())

    def require(self, condition, loops="", hard=0.65):
        """States a condition as a hard constraint, as a soft one, or as a count in an objective."""
        if self.rng.random() < hard:
            self.hard(condition, loops)
        elif self.rng.random() < 0.7:
            penalty = self.pick("", " penalty 3", " penalty 7", " penalty 1.5")
            self.lines.append(f"soft c{len(self.lines)}: {condition}{penalty} {loops}".rstrip())
        else:
            self.cost(f"sum(not ({condition}) {loops})" if loops else f"5 * (not ({condition}))")

    def cost(self, term):
        self.costs.append(term)

    def row(self, weights, terms, planted):
        """A linear row that holds when its terms have the planted values."""
        total = round(sum(w * value for w, value in zip(weights, planted, strict=True)), 2)
        products = [f"{w} * {term}" for w, term in zip(weights, terms, strict=True)]
        left, slack = " + ".join(products), self.rng.randint(0, 3)
        self.require(
            self.pick(
                f"{left} <= {total + slack}",
                f"{total - slack} <= sum([{', '.join(products)}])",
                f"{left} < {total + slack + 1}",
                f"{left} == {total}",
                f"{left} != {total + 1}",
                f"{total - slack} <= {left} <= {total + slack}",
                f"{' + '.join(products[1:])} >= {total} - {products[0]}",
            )
        )

    def rows(self, terms, planted):
        for _ in range(self.size((1, 2), (2, 8))):
            chosen = self.rng.sample(range(len(terms)), self.rng.randint(2, min(len(terms), 12)))
            weights = self.numbers(len(chosen), low=self.pick(1, -5))
            self.row(weights, [terms[i] for i in chosen], [planted[i] for i in chosen])

    def text(self):
        split = self.rng.randint(1, len(self.costs) + 2)
        for terms in filter(None, [self.costs[:split], self.costs[split:]]):
            total = " + ".join(terms)
            self.lines.append(self.pick(f"minimize {total}", f"minimize {total}", f"maximize -({total})"))
        return "\n".join(self.lines) + "\n"


def booleans(w):
    n = w.size((4, 8), (10, 30))
    names = [f"b[{i}]" for i in range(1, n + 1)]
    planted = [w.pick(False, True) for _ in names]
    w.declare(f"b[1..{n}]: bool", "bool", names)

    def clause():
        # Drawn with replacement, so that literals repeat and some clauses are tautologies.
        literals = [w.pick(1, -1) * w.rng.randint(1, n) for _ in range(w.pick(1, 2, 3, 3, 3, 3, 5))]
        return literals if any(planted[abs(k) - 1] == (k > 0) for k in literals) else clause()

    def clauses_as_data():
        data = w.let([clause() for _ in range(w.pick(1, 2, 4) * n)])
        spelling = w.pick(
            "any(b[k] if k > 0 else not b[-k] for k in c)",
            "not all(b[abs(k)] != (k > 0) for k in c)",
            "sum(b[k] if k > 0 else 1 - b[-k] for k in c) >= 1",
        )
        w.require(spelling, f"for c in {data}")

    def clauses_written_out():
        for _ in range(n):
            first, *rest = (f"b[{k}]" if k > 0 else f"not b[{-k}]" for k in clause())
            implication = f"not ({first}) -> {' or '.join(rest) or 'false'}"
            w.require(w.pick(" or ".join([first, *rest]), implication), hard=0.85)

    def exact_count():
        count = w.pick("sum(b)", f"sum(1 for i in 1..{n} if b[i])", f"{n} - sum(not v for v in b)")
        w.require(f"{count} == {sum(planted)}")
        w.pick(cut, linear_cost)()

    def cut():
        pairs = w.pairs(n, 2 * n)
        weights = w.numbers(len(pairs), low=-9, high=3)
        edges = w.let([(u + 1, v + 1, weight) for (u, v), weight in zip(pairs, weights, strict=True)])
        term = w.pick(
            "c * (b[u] != b[v])",
            "c * (b[u] + b[v] - 2 * b[u] * b[v])",
            "c * abs(b[u] - b[v])",
            "c * (b[u] and not b[v])",
            "(c if b[u] == b[v] else 0)",
        )
        w.cost(f"sum({term} for (u, v, c) in {edges})")

    def linear_cost():
        w.cost(f"sum({w.let(w.numbers(n, low=-9))}[i - 1] * b[i] for i in 1..{n})")

    w.several(
        clauses_as_data, clauses_written_out, exact_count, cut, linear_cost, lambda: w.rows(names, planted)
    )


def one_hot(w):
    n, k = (w.pick((2, 3), (3, 2), (3, 3))) if w.tiny else (w.rng.randint(4, 6), w.rng.randint(3, 5))
    rows, columns = f"0..{n - 1}", f"0..{k - 1}"
    w.declare(f"m[{rows}, {columns}]: bool", "bool", [f"m[{i}, {j}]" for i in range(n) for j in range(k)])
    count = f"sum(m[i, j] for j in {columns})"
    w.require(w.pick(f"{count} == 1", f"1 == {count}", f"1 <= {count} <= 1"), f"for i in {rows}", hard=0.9)

    def column_counts():
        bound = "== 1" if n == k else f"<= {-(-n // k)}"
        w.require(f"sum(m[i, j] for i in {rows}) {bound}", f"for j in {columns}")

    def conflicts():
        w.require("not (m[u, j] and m[v, j])", f"for (u, v) in {w.let(w.pairs(n, n - 1))} for j in {columns}")

    def prices():
        w.cost(f"sum({w.let(w.matrix(max(n, k)))}[i][j] * m[i, j] for i in {rows} for j in {columns})")

    w.several(column_counts, conflicts, prices)


def many_valued(w):
    n, k = w.size((3, 5), (10, 30)), w.size((2, 3), (3, 6))
    items, values = f"0..{n - 1}", f"0..{k - 1}"
    names = [f"v[{i}]" for i in range(n)]
    planted = [w.rng.randrange(k) for _ in names]
    w.declare(f"v[{items}]: {values}", "var", names)

    def colouring():
        edges = [(i, j) for i, j in w.pairs(n, 2 * n) if planted[i] != planted[j]]
        spelling = w.pick(
            "v[i] != v[j]",
            "not v[i] == v[j]",
            "abs(v[i] - v[j]) >= 1",
            "AllDifferent([v[i], v[j]])",
            f"all(v[i] == c -> v[j] != c for c in {values})",
        )
        w.require(spelling, f"for (i, j) in {w.let(edges)}")

    def allowed_pairs():
        allowed = w.let(w.rng.sample(list(itertools.product(range(k), repeat=2)), k * k * 3 // 4))
        spelling = w.pick(f"Table([v[i], v[j]], {allowed})", f"(v[i], v[j]) in {allowed}", "v[i] <= v[j]")
        w.require(spelling, f"for (i, j) in {w.let(w.pairs(n, n // 2))}")

    def pair_costs():
        w.cost(f"sum({w.let(w.matrix(k))}[v[i]][v[j]] for (i, j) in {w.let(w.pairs(n, 2 * n))})")

    def counts():
        wanted = w.let([planted.count(c) for c in range(k)])
        count = w.pick(f"sum(v[i] == c for i in {items})", f"len([i for i in {items} if v[i] == c])")
        w.require(f"{count} {w.pick('==', '==', '<=', '>=')} {wanted}[c]", f"for c in {values}")
        w.pick(pair_costs, windows)()

    def capacities():
        sizes = w.numbers(n, low=1)
        room = w.let([1 + sum(s for s, p in zip(sizes, planted, strict=True) if p == c) for c in range(k)])
        w.require(f"sum({w.let(sizes)}[i] for i in {items} if v[i] == c) <= {room}[c]", f"for c in {values}")
        w.cost(f"sum({w.let([w.numbers(k)] * n)}[i][(v[i] + i) % {k}] for i in {items})")

    def windows():
        w.cost(f"sum(max(0, sum(v[j] % 2 for j in i..i + 2) - 1) for i in 0..{n - 3})")

    def literal_rows():
        tested = [w.rng.randrange(k) for _ in names]
        literals = [f"({name} == {c})" for name, c in zip(names, tested, strict=True)]
        w.rows(literals, [c == p for c, p in zip(tested, planted, strict=True)])

    w.several(
        colouring,
        allowed_pairs,
        pair_costs,
        counts,
        capacities,
        literal_rows,
        lambda: w.rows(names, planted),
        lambda: w.cost("len(set(v))"),
    )


def assignment(w):
    n = w.size((3, 4), (10, 16))
    k = n + w.pick(0, 0, 1, 1 if w.tiny else 5)
    items = f"0..{n - 1}"
    names = [f"q[{i}]" for i in range(n)]
    w.declare(f"q[{items}]: 0..{k - 1}", "var", names)
    w.require(
        *w.pick(
            ("AllDifferent(q)",),
            ("AllDifferent(q)",),
            (f"AllDifferent([q[i] + 1 for i in {items}])",),
            (f"len(set(q)) == {n}",),
            ("q[i] != q[j]", f"for i in {items} for j in {items} if i < j"),
            (f"AllDifferent(q[j] for j in i..i + {n - 2})", "for i in 0..1"),
        ),
        hard=0.85,
    )

    def diagonals():
        w.require(f"AllDifferent(q[i] + slope * i for i in {items})", "for slope in [1, -1]")

    def quadratic():
        flow, distance = w.let(w.matrix(n)), w.let(w.matrix(k))
        partners = w.pick(items, f"i + 1..{n - 1}")
        w.cost(f"sum({flow}[i][j] * {distance}[q[i]][q[j]] for i in {items} for j in {partners})")

    def linear_cost():
        w.cost(f"sum({w.let(w.matrix(k))}[i][q[i]] for i in {items})")

    w.several(diagonals, quadratic, linear_cost, lambda: w.rows(names, w.rng.sample(range(k), n)))


def wide(w):
    n, top = w.size((2, 3), (9, 25)), 3 if w.tiny else w.pick(50, 1000, 10**6)
    low = w.pick(0, 0, -1 if w.tiny else -top)
    names = [f"y[{i}]" for i in range(n)]
    # General expressions multiply what they are given, which would overflow at the full width.
    w.declare(f"y[0..{n - 1}]: {low}..{top}", "var", [f"({name} % 5)" for name in names])
    w.lines.append(f"var z: {w.pick(0, 1)}..{2 * top}")
    definition = w.pick("y[0] + y[1]", "2 * y[0] - y[1] + 1", "max(y)", "abs(y[0] - y[1])", "sum(y)")
    w.require(w.pick(f"z == {definition}", f"{definition} == z", f"z - ({definition}) == 0"), hard=0.9)
    w.several(
        lambda: w.rows(names, [w.rng.randint(low, top) for _ in names]),
        lambda: w.require("y[i] + 1 <= y[j]", f"for (i, j) in {w.let(w.pairs(n, n))}"),
        lambda: w.require("y[i] == y[i - 1] + i % 2", f"for i in 1..{n - 1}"),
        lambda: w.cost(w.pick("z", "-z", f"abs(z - {top})")),
        lambda: w.cost(f"sum({w.let(w.numbers(n, low=-5))}[i] * y[i] for i in 0..{n - 1})"),
    )


def network(w):
    n = w.size((4, 5), (7, 14))
    path = itertools.pairwise(w.rng.sample(range(n), n))
    pairs = list(
        dict.fromkeys([*(tuple(sorted(pair)) for pair in path), *w.pairs(n, w.size((2, 4), (10, 16)))])
    )
    weights = w.numbers(len(pairs), low=w.pick(1, 1, -3))
    w.lines.append(f"let G = graph({[(*pair, c) for pair, c in zip(pairs, weights, strict=True)]})")
    w.declare("e[G.edges]: bool", "bool", [f"e[{v}, {u}]" for u, v in pairs])
    spanning = w.pick("Tree(G, e)", "Tree(G, e)", "Connected(G, e)", f"Connected(G, e) and sum(e) == {n - 1}")
    w.require(spanning, hard=0.85)
    degree = w.pick("degree(G, e, u)", "sum(e[u, k] for k in G.neighbors[u])")
    w.several(
        lambda: w.require(f"{degree} <= {w.pick(2, 2, 3)}", "for u in G.nodes"),
        lambda: w.cost("sum(G.weight[k] * e[k] for k in G.edges)"),
        lambda: w.cost(w.pick(f"max({degree} for u in G.nodes)", f"sum({degree} == 1 for u in G.nodes)")),
    )


def tour(w):
    n = w.size((3, 5), (10, 30))
    depot = w.rng.random() < 0.3
    stops = range(int(depot), n + depot)
    w.declare(f"t: permutation({stops[0]}..{stops[-1]})", "var", [f"t[{i}]" for i in range(n)])
    arcs = w.pick("pairwise([0] + t + [0])", "cycle([0] + t)") if depot else w.pick("cycle(t)", "pairwise(t)")
    d = w.let(w.matrix(n + depot))
    by_arc = f"sum({d}[i][j] for (i, j) in {arcs})"
    length = w.pick(by_arc, by_arc, by_arc, f"sum({d}[t[i]][t[(i + 1) % {n}]] for i in 0..{n - 1})")
    if w.rng.random() < 0.85:
        w.cost(length)
    else:
        w.require(f"{length} <= {3 * n}")
    first, second = w.rng.sample(stops, 2)
    if w.rng.random() < 0.6:
        w.several(
            lambda: w.require(f"position(t, {first}) < position(t, {second})"),
            lambda: w.require(f"t[0] == {first}"),
            lambda: w.require(f"{d}[i][j] <= 8", f"for (i, j) in {arcs}"),
            lambda: w.require(f"({second}, {first}) in {arcs}"),
            lambda: w.cost(f"sum(i % 3 * position(t, i) for i in {stops[0]}..{stops[-1]})"),
            lambda: w.cost(f"max({d}[i][j] for (i, j) in {arcs})"),
        )


FAMILIES = [booleans, booleans, one_hot, many_valued, many_valued, assignment, wide, network, tour]
