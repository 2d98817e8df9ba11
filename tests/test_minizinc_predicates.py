"""Every FlatZinc predicate against its definition, on all assignments of small domains."""

import itertools
import math
import random

import numpy as np
import pytest

from lsm.minizinc.model import FlatModel
from lsm.minizinc.predicates import _PREDICATES
from lsm.readers.source import Source

DOMAINS = {
    "x": range(-3, 4),
    "y": [-2, -1, 0, 2],
    "z": range(-3, 5),
    "w": [-9, 0, 1, 3],
    "u": range(3),
    "v": range(3),
}
DOMAINS |= dict.fromkeys("abc", (False, True))


def div(a, b):
    return math.trunc(a / b)


def power(x, y):
    return x**y if y >= 0 else div(1, x**-y) if x else None


def peak(tasks):
    return max(sum(use for start, length, use in tasks if start <= t < start + length) for t in range(5))


def is_cycle(successors, nodes):
    """Whether the successors, from 0, are a permutation that takes just these nodes round in one cycle."""
    if sorted(successors) != list(range(len(successors))):
        return False
    walk = itertools.accumulate(
        range(len(nodes)), lambda node, _: successors[node], initial=min(nodes, default=0)
    )
    return not nodes or set(walk) == set(nodes)


REIFIABLE = {
    "int_eq(x, y)": "x == y",
    "int_ne(x, y)": "x != y",
    "int_le(x, y)": "x <= y",
    "int_lt(x, 2)": "x < 2",
    "int_lin_eq([2, -1, 0], [x, z, u], 1)": "2 * x - z == 1",
    "int_lin_eq([1, 1], [x, x], 2)": "x == 1",
    "int_lin_le([2, -3], [x, y], -1)": "2 * x - 3 * y <= -1",
    "int_lin_ne([2, 1], [x, w], 3)": "2 * x + w != 3",
    "bool_eq(a, b)": "a == b",
    "bool_ne(a, b)": "a != b",
    "bool_le(a, b)": "a <= b",
    "bool_lt(a, b)": "a < b",
    "bool_lin_eq([2, 1], [a, b], u)": "2 * a + b == u",
    "bool_lin_le([2, -1], [a, b], 0)": "2 * a - b <= 0",
    "bool_lin_ne([2, -1], [a, b], 1)": "2 * a - b != 1",
    "bool_clause([a, false], [b])": "a or not b",
    "bool_clause([], [])": "False",
    "set_in(x, -1..2)": "-1 <= x <= 2",
    "set_in(x, {-2, 0, 2, 3})": "x in (-2, 0, 2, 3)",
    "set_in(x, {1, 9000, -3})": "x in (1, -3)",
    "set_in(x, {})": "False",
}
CASES = {
    **REIFIABLE,
    **{
        f"{call.replace('(', '_reif(')[:-1]}, {r})": f"({meaning}) == {r.title() if r != 'c' else r}"
        for call, meaning in REIFIABLE.items()
        for r in ("c", "false")
    },
    "int_plus(x, y, z)": "x + y == z",
    "int_times(x, y, z)": "x * y == z",
    "int_times(x, x, z)": "x * x == z",
    "int_div(x, y, z)": "y != 0 and div(x, y) == z",
    "int_mod(x, y, z)": "y != 0 and x - y * div(x, y) == z",
    "int_pow(x, y, z)": "power(x, y) == z",
    "int_pow_fixed(x, 3, z)": "x ** 3 == z",
    "int_abs(x, w)": "abs(x) == w",
    "int_max(x, y, z)": "max(x, y) == z",
    "int_min(x, y, w)": "min(x, y) == w",
    "array_int_maximum(z, [x, y, -1])": "max(x, y, -1) == z",
    "array_int_minimum(z, [x, y, 1])": "min(x, y, 1) == z",
    "bool2int(a, x)": "a == x",
    "bool_not(a, b)": "a != b",
    "bool_xor(a, b)": "a != b",
    "bool_xor(a, b, c)": "(a != b) == c",
    "bool_and(a, b, c)": "(a and b) == c",
    "bool_or(a, b, c)": "(a or b) == c",
    "array_bool_and([a, b], c)": "(a and b) == c",
    "array_bool_and([], c)": "c",
    "array_bool_or([a, b], false)": "not (a or b)",
    "array_bool_xor([a, b, c, true])": "(a + b + c) % 2 == 0",
    "array_int_element(x, [3, 2], w)": "x == 1 and w == 3",
    "array_int_element(z, [3, 1, 0], w)": "1 <= z <= 3 and [3, 1, 0][z - 1] == w",
    "array_int_element(x, [], w)": "False",
    "array_bool_element(x, [true, false], a)": "(x, a) in ((1, True), (2, False))",
    "array_var_int_element(x, [y, 2], z)": "1 <= x <= 2 and [y, 2][x - 1] == z",
    "array_var_int_element(x, [y, z, x], z)": "x >= 1 and [y, z, x][x - 1] == z",
    "array_var_bool_element(u, [a, b], c)": "u >= 1 and [a, b][u - 1] == c",
    "fzn_all_different_int([x, y, u, 1])": "len({x, y, u, 1}) == 4",
    "fzn_alldifferent_except([x, u, v], {0, -3})": "not ((x > 0 and x in (u, v)) or u == v > 0)",
    "fzn_among(u, [x, y, 2], {-2, 2})": "u == 1 + (abs(x) == 2) + (abs(y) == 2)",
    "fzn_count_eq([x, 0, 2], y, u)": "[x, 0, 2].count(y) == u",
    "fzn_nvalue(u, [x, y, 2])": "len({x, y, 2}) == u",
    "fzn_disjunctive([u, v], [y, 2])": "y >= 0 and peak([(u, y, 1), (v, 2, 1)]) < 2",
    "fzn_cumulative([u, 1], [2, v], [1, 2], x)": "peak([(u, 2, 1), (1, v, 2)]) <= x",
    "lsm_diffn([x, 0], [u, 1], [v, 2], [1, 2])": "not (v and -v < x < 2 and u >= 1)",
    "lsm_cases([a, b, true], [u, 4, v], z)": "z == (u if a else 4 if b else v)",
    "lsm_load([u, v, 1], [3, 1, -1], 1, z)": "z == 3 * (u == 1) + (v == 1) - 1",
    "fzn_table_int([x, y], [1, 2, -1, 0, 1, 0])": "(x, y) in ((1, 2), (-1, 0), (1, 0))",
    "fzn_table_int([x, w], [1, 3, 2, 0, 3, 2])": "(x, w) in ((1, 3), (2, 0))",
    "fzn_table_int([x, y], [1, 2, -1, 0, 900, 900])": "(x, y) in ((1, 2), (-1, 0))",
    "fzn_table_int([x, y], [1, 2])": "(x, y) == (1, 2)",
    "fzn_table_int([w, u, v], [3, 0, 1, -9, 2, 2, 5, 0, 2])": "(w, u, v) in ((3, 0, 1), (-9, 2, 2))",
    "fzn_table_int([x], [])": "False",
    "fzn_table_bool([a, b], [true, true, false, true, true, false])": "a or b",
    "lsm_circuit([u, v, x, z], 0)": "is_cycle([u, v, x, z], range(4))",
    "lsm_circuit([2, x, z], 1)": "is_cycle([1, x - 1, z - 1], range(3))",
    "lsm_circuit([u], 1)": "False",
    "lsm_subcircuit([u, v, x, z], 0)": "is_cycle(s := [u, v, x, z], [i for i in range(4) if s[i] != i])",
    "lsm_inverse([u, v], [x, z], -1, 1)": "(u, v, x, z) in ((1, 2, -1, 0), (2, 1, 0, -1))",
}


def names_in(calls):
    return [
        name
        for name in DOMAINS
        if any(name in call.replace(",", " ").translate(SPACED).split() for call in calls)
    ]


SPACED = str.maketrans("()[]", "    ")


def model_of(calls):
    types = {
        name: "bool" if name in "abc" else "{" + ",".join(map(str, DOMAINS[name])) + "}" for name in DOMAINS
    }
    lines = [f"var {types[name]}: {name} :: output_var;" for name in names_in(calls)]
    text = "\n".join([*lines, *(f"constraint {call};" for call in calls), "solve satisfy;"])
    return FlatModel(Source("test.fzn", text))


def states(grounded):
    """Every assignment of a model's own variables."""
    choices = []
    for array in grounded.arrays:
        if array.layout.axes:
            ranks = itertools.product(*map(range, grounded.circuit.sizes[array.first :][: array.count]))
            choices.append([array.decode(np.array([0] * array.first + list(r))) for r in ranks])
        else:
            size = int(array.domain.sizes[0])
            counts = range(size + 1) if array.name.startswith("sub") else [size]
            choices.append([list(p) for count in counts for p in itertools.permutations(range(size), count)])
    for values in itertools.product(*choices):
        yield grounded.encode(
            {array.name: value for array, value in zip(grounded.arrays, values, strict=True)}
        )


def solutions_of(model):
    grounded = model.grounded
    feasible = (state for state in states(grounded) if grounded.assess(state).proximity == 0)
    return {
        tuple(v for _, values in model.program.shown(grounded, state) for v in values) for state in feasible
    }


def expected(calls):
    names, tests = names_in(calls), [compile(CASES[call], "", "eval") for call in calls]
    return {
        values
        for values in itertools.product(*(DOMAINS[name] for name in names))
        if all(eval(test, globals() | dict(zip(names, values, strict=True))) for test in tests)
    }


def test_every_predicate_has_a_case():
    assert {call.partition("(")[0] for call in CASES} == set(_PREDICATES)


@pytest.mark.parametrize("call", CASES)
def test_a_predicate_has_just_the_solutions_of_its_definition(call):
    assert solutions_of(model_of([call])) == expected([call])


@pytest.mark.parametrize("seed", range(40))
def test_the_search_agrees_on_predicates_that_define_each_other(seed):
    rng, calls = random.Random(seed), []
    while len(calls) < 4:
        more = [*calls, rng.choice(list(CASES))]
        is_small = math.prod(len(DOMAINS[name]) for name in names_in(more)) < 3000
        if is_small and (len(calls) == 3 or expected(more)):
            calls = more
    model, solutions = model_of(calls), expected(calls)
    result = model.solve(steps=20_000, threads=1)
    assert result.feasible == bool(solutions), calls
    if solutions:
        assert tuple(result[name] for name in names_in(calls)) in solutions, calls


@pytest.mark.parametrize("seed", range(3))
def test_costs_and_bans_of_arcs_are_searched_along_the_circuit(seed):
    rng, nodes = random.Random(seed), range(8)
    cost = [[rng.randint(-20, 99) for _ in nodes] for _ in nodes]
    allowed = [sorted({(i + 1) % 8, *rng.sample(nodes, 5)}) for i in nodes]
    lines = [f"var {{{str([j + 1 for j in allowed[i]])[1:-1]}}}: s{i}; var int: c{i};" for i in nodes]
    lines += [f"constraint array_int_element(s{i}, {cost[i]}, c{i});" for i in nodes]
    successors, costs = (", ".join(f"{letter}{i}" for i in nodes) for letter in "sc")
    lines += [
        f"var 150..999: total; constraint int_lin_eq({[2] * 8 + [-1]}, [{costs}, total], 0);",
        f"constraint int_ne(s7, 3); constraint lsm_circuit([{successors}], 1); solve minimize total;",
    ]
    tours = [list(itertools.pairwise([7, *order, 7])) for order in itertools.permutations(range(7))]
    legal = [arcs for arcs in tours if arcs[0] != (7, 2) and all(j in allowed[i] for i, j in arcs)]
    totals = [2 * sum(cost[i][j] for i, j in arcs) for arcs in legal]
    model = FlatModel(Source("tour.fzn", "\n".join(lines)))
    assert len(model.grounded.circuit.deals.totals) == 2
    assert model.solve(steps=100_000, threads=1).objective == [min(t for t in totals if t >= 150)]


@pytest.mark.parametrize(("guard", "is_defined"), [("x", True), ("y", False)])
def test_implications_define_a_variable_unless_they_depend_on_it(guard, is_defined):
    text = f"""var 0..3: x :: output_var; var 0..4: y :: output_var;
    var bool: low; var bool: high; var bool: one; var bool: off;
    constraint int_le_reif({guard}, 1, low); constraint int_le_reif(1, x, high);
    constraint int_eq_reif(y, 2, one); constraint int_lin_ne_reif([2, -1], [x, y], 0, off);
    constraint bool_clause([one], [low]); constraint bool_clause([], [off, high, low]);
    solve :: int_search([x], input_order, indomain_min, complete) satisfy;"""
    model = FlatModel(Source("cases.fzn", text))
    assert ("y" not in model.solve(steps=0).values["others"]) == is_defined
    pairs = itertools.product(range(4), range(5))
    lows = {(x, y): {"x": x, "y": y}[guard] <= 1 for x, y in pairs}
    assert solutions_of(model) == {(x, y) for (x, y), low in lows.items() if not low or (y == 2 and x < 2)}
