"""Tiny random models made of what presolve and the choice of groups look for, and of near misses."""

import math
import random

MOST_ASSIGNMENTS = 600


def reducible_model(seed):
    rng = random.Random(seed)
    while True:
        draft = Draft(rng)
        rng.choice(FAMILIES)(draft)
        if rng.random() < 0.3:
            rng.choice([slacks, equalities, limits])(draft)
        if math.prod(draft.sizes) <= MOST_ASSIGNMENTS:
            return draft.text()


class Draft:
    def __init__(self, rng):
        self.rng = rng
        self.lines, self.sizes, self.terms = [], [], []
        self.costs = [[], []]

    def pick(self, *options):
        return self.rng.choice(options)

    def chance(self, probability):
        return self.rng.random() < probability

    def times(self, least, most):
        return range(self.rng.randint(least, most))

    def scalar(self, size, low=0, shared=True):
        """Declares an integer. Only `shared` ones appear in other pieces."""
        name = f"v{len(self.lines)}"
        self.lines.append(f"var {name}: {low}..{low + size - 1}")
        self.sizes.append(size)
        self.terms += [name] * shared
        return name

    def array(self, count, size, low=0):
        name = f"a{len(self.lines)}"
        self.lines.append(f"var {name}[0..{count - 1}]: {low}..{low + size - 1}")
        self.sizes += [size] * count
        self.terms += [f"{name}[{i}]" for i in range(count)]
        return self.terms[-count:]

    def some_terms(self, count):
        while len(self.terms) < count:
            self.scalar(self.pick(2, 3, 4), self.pick(0, 0, -1, 1))
        return self.rng.sample(self.terms, count)

    def expression(self):
        x, y = self.some_terms(2)
        linear = [x, f"{x} + {y}", f"{x} - {y}", f"2 * {x} - {y}"]
        curved = [f"{x} * {y}", f"max({x}, {y})", f"3 * ({x} == 1)", f"{x} % 2 + {y}"]
        return f"({self.pick(*linear, *linear, *curved)} + {self.rng.randint(-2, 2)})"

    def require(self, condition):
        self.lines.append(f"{'constraint' if self.chance(0.93) else 'soft'} {condition}")

    def cost(self, term):
        self.costs[self.chance(0.25)].append(term)

    def text(self):
        for term in self.terms:
            if self.chance(0.5):
                self.cost(f"{self.pick(-3, -1, 1, 2, 0.5)} * {term}")
        if self.chance(0.3):
            self.cost(f"{self.expression()} * {self.expression()}")
        for terms in filter(None, self.costs):
            total = " + ".join(terms)
            self.lines.append(self.pick(f"minimize {total}", f"maximize -({total})"))
        return "\n".join(self.lines) + "\n"


def count(d, truths, wanted):
    total = " + ".join(truths)
    either = " or ".join(f"{truth} == 1" for truth in truths)
    d.require(
        d.pick(
            *[f"{total} == {wanted}", f"{total} <= {wanted}"] * 3,
            f"{total} >= {wanted}",
            f"{total} < {wanted + 1} and ({either})",
            f"2 * ({total}) <= {2 * wanted + 1}",
            f"2 * ({total}) == {2 * wanted + d.pick(0, 0, 1)}",
            f"{' + '.join(f'(1 - {truth})' for truth in truths)} == {len(truths) - wanted}",
            f"0.5 * ({total}) == {wanted / 2}",
        )
    )


def one_hot_grid(d):
    height, width = d.pick((2, 3), (3, 2), (2, 4), (3, 3), (2, 2))
    d.lines.append(f"var m[1..{height}, 1..{width}]: {d.pick('bool', '0..1')}")
    d.sizes += [2] * height * width
    rows = [[f"m[{i + 1}, {j + 1}]" for j in range(width)] for i in range(height)]
    d.terms += [f"(0 + {cell})" for row in rows for cell in row]
    columns = list(zip(*rows, strict=True))
    for line in d.pick(rows, columns, rows + columns, columns + rows):
        count(d, line, d.pick(1, 1, 1, 1, 2))


def overlapping_counts(d):
    bits = d.array(d.pick(4, 5, 6, 7), 2)
    for _ in d.times(1, 4):
        chosen = d.rng.sample(bits, d.rng.randint(2, 4))
        for _ in d.times(1, 2):
            count(d, chosen, d.pick(1, 1, 2))


def value_counts(d):
    size, low = d.pick(2, 3, 3, 4), d.pick(0, 1)
    entries = d.array(d.pick(3, 4), size, low)
    planted = [d.rng.randrange(size) + low for _ in entries]
    relation = d.pick("==", "<=", "<=", ">=")
    for value in d.rng.sample(range(low, low + size), size - d.chance(0.3)):
        wanted = planted.count(value) + (relation == "<=") * d.pick(0, 0, 1)
        d.require(f"{' + '.join(f'({entry} == {value})' for entry in entries)} {relation} {wanted}")
    d.pick(limits, lambda _: None)(d)


def all_different(d):
    length, low = d.pick(2, 3, 3, 4), d.pick(0, 1, -2)
    size = length + d.pick(-1, 0, 0, 1, 1, 2)
    entries = d.array(length, size, low)
    for _ in d.times(1, 2):
        scale, shift = d.pick(1, 1, 1, -1, 2), d.pick(0, 0, 3)
        items = [f"{scale} * {entry} + {shift}" for entry in d.rng.sample(entries, d.rng.randint(2, length))]
        items += [str(d.rng.randint(low - 1, low + size)) for _ in range(d.pick(0, 0, 1, 2))]
        items += [d.pick(*items, d.expression())] * d.chance(0.1)
        d.rng.shuffle(items)
        d.require(
            d.pick(
                *[f"AllDifferent([{', '.join(items)}])"] * 2,
                " and ".join(f"{a} != {b}" for i, a in enumerate(items) for b in items[:i]),
            )
        )
    d.pick(limits, lambda _: None)(d)


def permutation(d):
    size = d.pick(2, 3, 4)
    d.lines.append(f"var t: permutation(0..{size - 1})")
    d.sizes.append(math.factorial(size))
    d.terms += [d.pick(f"t[{i}]", f"position(t, {i})") for i in range(size)]
    d.pick(limits, equalities, slacks)(d)


def limits(d):
    for _ in d.times(1, 3):
        x, k = d.pick(*d.some_terms(2)), d.rng.randint(-1, 3)
        left = d.pick(x, x, f"2 * {x}", f"-3 * {x}", f"{x} * {x}", f"{x} % 2", f"0.5 * {x}", f"abs({x} - 1)")
        d.require(d.pick(f"{left} {d.pick('<=', '>=', '==', '!=', '<', '>')} {k}", f"{x} in {{{k}, 2, 0}}"))


def equalities(d):
    for _ in d.times(1, 3):
        d.scalar(d.pick(2, 3, 4, 6), d.pick(0, 0, -2, 1))
    for _ in d.times(1, 4):
        x, y = d.some_terms(2)
        shift = d.pick(0, 0, 1, -1, 2)
        d.require(
            d.pick(
                *[f"{x} == {y} + {shift}", f"{x} == {d.expression()}"] * 2,
                f"{x} + {y} == {shift + 1}",
                f"2 * {x} == {d.pick(2, 3)} * {y} + {shift}",
                f"({x} > 0) == ({y} > 0)",
                f"not {x} != {y} - {shift}",
            )
        )


def chain(d):
    entries = d.array(*d.pick((4, 3), (4, 4), (3, 6), (6, 2)))
    links = list(zip(entries, entries[1:] + entries[: d.chance(0.4)], strict=False))
    d.rng.shuffle(links)
    step = d.pick("0", "0", "1", "-1", d.scalar(2))
    for x, y in links:
        d.require(d.pick(f"{y} == {x} + {step}", f"{x} == {y} + {step}", f"{x} + {y} == {d.pick(1, 2)}"))


def slacks(d):
    for _ in d.times(1, 2):
        slack = d.scalar(d.pick(2, 3, 4, 5), d.pick(0, 0, 0, -1, 1), shared=d.chance(0.2))
        scaled, amount = f"{d.pick(1, 1, 1, 2, 3)} * {slack}", d.expression()
        pull = d.pick(1, 1, 1, 2, 0.5, -1)
        d.cost(f"{pull} * {slack}")
        if d.chance(0.15):
            d.cost(d.pick(f"{-pull} * {slack}", f"{slack} * {slack}"))
        if d.chance(0.25):
            other = d.scalar(d.pick(2, 3, 4), d.pick(0, 0, 1), shared=d.chance(0.1))
            d.cost(f"{d.pick(1, 1, 3, -1)} * {other}")
            sides = f"{amount} + {d.pick(slack, scaled)} {d.pick('-', '-', '+')} {other}"
            d.require(f"{sides} {d.pick('==', '==', '==', '<=', '>=')} {d.pick(0, 1, 2)}")
            if d.chance(0.8):
                continue
        for _ in range(d.pick(1, 1, 1, 2, 3)):
            d.require(
                d.pick(
                    *[f"{amount} <= {scaled}", f"{d.expression()} <= {scaled}"] * 2,
                    f"{amount} >= {scaled}",
                    f"abs({amount}) <= {scaled}",
                    f"-{scaled} <= {amount} <= {scaled}",
                    f"max({amount}, {d.expression()}) < {scaled}",
                    f"{amount} == {scaled}",
                    f"{amount} <= {scaled} - {slack} % 2",
                )
            )


def integer_program(d):
    """Every variable has a price, so any may look like a slack."""
    columns = [d.scalar(d.pick(2, 2, 2, 3)) for _ in d.times(3, 5)]
    for column in columns:
        d.cost(f"{d.pick(-7, -2, 1, 4)} * {column}")
    for _ in d.times(1, 3):
        terms = (
            f"{d.pick(1, 1, 1, -1, 2)} * {c}" for c in d.rng.sample(columns, d.rng.randint(2, len(columns)))
        )
        d.require(f"{' + '.join(terms)} {d.pick('==', '==', '<=', '>=')} {d.pick(0, 1, 1, 2, 2, 3)}")


def relaxed_clauses(d):
    bits, excuses = d.array(d.pick(2, 3, 4), 2), [d.scalar(2, shared=False) for _ in d.times(1, 4)]
    for excuse in excuses:
        d.cost(f"{d.pick(1, 2, 5, -1)} * {excuse}")
    for _ in d.times(2, 7):
        literals = [f"{bit} == {d.pick(0, 1)}" for bit in d.rng.sample(bits, d.pick(1, 2))]
        literals += [f"{d.pick(*excuses)} == {d.pick(1, 1, 1, 0)}" for _ in range(d.pick(0, 1, 1, 1, 2))]
        d.require(" or ".join(literals))


def plateaus(d):
    entries = d.array(4, d.pick(2, 3))
    items = [f"{d.pick(*entries)} + {d.pick(*entries, 0, 1)}" for _ in range(9)]
    d.cost(f"{d.pick(1, 3, 0.5, -1)} * {d.pick('max([{}])', 'len(set([{}]))').format(', '.join(items))}")
    d.pick(limits, equalities)(d)


def joins(d):
    name = d.array(3, d.pick(2, 3, 4))[0].partition("[")[0]
    rows = [tuple(d.rng.randrange(3) for _ in range(3)) for _ in d.times(0, 6)]
    d.lines.append(f"let rows = {rows}")
    for _ in d.times(1, 2):
        test = d.pick(
            "p == i",
            "i == q and r != 1",
            "p == i and q == (i + 1) % 3",
            "p + q == 2 * i",
            "p == i or q == i",
            "p == q if r == i",
            f"p == i and {name}[q] == r",
            f"{name}[p] == i",
            "(p, q) == (i, i)",
            "p / 2 == i",
        )
        inner = f"for (p, q, r) in rows if {test}"
        d.require(
            d.pick(
                f"sum({name}[q] + r {inner}) {d.pick('<=', '>=', '==')} {d.pick(0, 2, 3)} for i in 0..2",
                f"{name}[i] != {name}[r] + q for i in 0..2 {inner}",
                f"{name}[j] <= {name}[q] + 1 for i in 0..2 {inner} for j in 0..2 if j == r",
            )
        )


def recurrence(d):
    steps, real = d.pick(15, 45), d.chance(0.3)
    inputs = d.some_terms(3)
    now = f"[{', '.join(inputs)}][t % 3]"
    rule = d.pick(
        f"s[t - 1] + {now} - 1",
        f"max(0, s[t - 1] + {now} - t % 3)",
        f"min(5, max(0, 2 - s[t - 1] + {now}))",
        f"(2 * s[t - 1] + {now}) % 5",
        f"s[t - 1] + 1 if {now} > 0 else 0",
        f"[s[t - 1], {inputs[0]}, 2][{now} % 3] + abs({now})",
    )
    first = d.expression()
    first, rule = (f"0.5 * {first}", f"0.75 * ({rule})") if real else (first, rule)
    d.lines.append(f"let s[t in 0..{steps}] = {first} if t == 0 else ({rule})")
    limit = d.pick(0, 2, 4)
    d.pick(d.cost, lambda _: None)(d.pick("sum(s)", f"s[{steps}]", f"floor(s[{steps}])"))
    d.require(
        d.pick(
            f"s[t] <= {limit} for t in 1..{steps}",
            f"all(s[t] >= {limit - 2} for t in 1..{steps})",
            f"s[{steps}] > {limit} or s[{steps - 1}] == 1",
            f"s[{steps}] {d.pick('==', '<=')} {d.scalar(5)}",
        )
    )
    d.pick(limits, equalities)(d)


def huge(d):
    big = d.pick(2**31, 2**50, 2**53 - 2, 2**53, 2**53 + 1, 2**59 + 1, 2**61 - 1)
    low = d.pick(0, 0, big, -big, 2**63 - 5)
    x, y, z = (d.scalar(d.pick(2, 3, 4), start, shared=False) for start in (low, low, 0))
    near, gap = f"({x} - {low})", f"({x} - {y})"
    for _ in d.times(1, 2):
        d.require(
            d.pick(
                f"{x} {d.pick('<=', '==', '!=', '>')} {d.pick(y, low + 1)}",
                f"{gap} == {z}",
                f"AllDifferent([{x}, {y}, {low + d.pick(1, 2)}])",
                f"AllDifferent([{near} + {big}, {z} + {big + 1}, {big + 2}])",
                f"{big} * {near} + {z} {d.pick('<=', '==', '>=')} {big + d.pick(-1, 0, 1)}",
                f"{big} * {near} {d.pick('<', '==', '>')} {big - 1} * {z} + 1",
                f"{big} * {gap} <= {z}",
                f"({big} * {z} + {near}) % 3 == 1",
                f"({big} + {z}) // 2 >= {big // 2} + {near}",
                f"max({x}, {y}) == {low + 1}",
            )
        )
    d.cost(d.pick(z, f"{z} - {gap}", f"({x} - 999)", f"{big} * {near} + {z}", f"abs({big} * {gap}) - {z}"))


def floors(d):
    x, y = (d.scalar(d.pick(4, 7, 11), d.pick(0, -3, 27)) for _ in range(2))
    for _ in d.times(1, 3):
        a, b = (d.pick(0.1, 0.2, 0.3, 0.7, 1.1) for _ in range(2))
        real = d.pick(
            f"{a} * {x} * 10",
            f"({x} * {a} + {y} * {b}) * 10",
            f"({x} + 1) * {a} / {b}",
            f"{x} / 3 + {y} / 3 + 1 / 3",
            f"{x} / 49 * 49",
            f"{a} * {x} - {b} + {a} * {y} + {b}",
            f"({a} * {x} if {y} % 2 == 0 else {b}) / {a}",
            f"max({a} * {x}, {b} * {y}) / {a}",
        )
        whole = d.pick(*(f"{name}({real})" for name in ("floor", "ceil", "round")), f"floor(({real}) // 1)")
        d.pick(d.cost, lambda term: d.require(f"{term} % 3 != {d.pick(0, 1, f'{y} % 3')}"))(whole)


FAMILIES = [
    *[one_hot_grid, equalities, slacks, slacks, all_different, integer_program] * 2,
    overlapping_counts,
    value_counts,
    permutation,
    limits,
    chain,
    relaxed_clauses,
    plateaus,
    joins,
    recurrence,
    huge,
    huge,
    floors,
]
