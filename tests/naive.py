"""The judge: a slow, obvious interpreter of legal models that shares no code with the product.

    model = naive.Model(source, data)
    for values in model.assignments():
        verdict = model.judge(values)

Assignments are in the JSON form of a result's `values`. Illegal models are not diagnosed.
"""

import itertools
import math
from dataclasses import dataclass, field
from functools import partial
from typing import NamedTuple

from naive_data import bind, by_key, member_named
from naive_expressions import evaluate, index_keys, turns
from naive_functions import BUILT_INS, condition, number
from naive_parser import parse
from naive_values import Array, Lazy, Listed, Undefined, keyed, nest, parts, plain, to_json


class Choice:
    """The domain of a variable that takes one member of a set."""

    def __init__(self, members):
        self.members = members if isinstance(members, range) else list(keyed(members))

    def size(self):
        return len(self.members)

    def options(self):
        return map(to_json, self.members)

    def draw(self, rng):
        return to_json(rng.choice(self.members))

    def read(self, given):
        return member_named(given, self.members)


class Lists:
    """The domain of a variable that lists distinct members of a set: all of them, or any number."""

    def __init__(self, members, whole):
        self.members = list(keyed(members))
        self.lengths = range(len(self.members) if whole else 0, len(self.members) + 1)

    def size(self):
        return sum(math.perm(len(self.members), length) for length in self.lengths)

    def options(self):
        return (to_json(items) for n in self.lengths for items in itertools.permutations(self.members, n))

    def draw(self, rng):
        return to_json(rng.sample(self.members, rng.choice(self.lengths)))

    def read(self, given):
        distinct = set(plain(given)) & set(plain(self.members))
        if len(given) not in self.lengths or len(distinct) != len(given):
            raise ValueError(f"{given} is not such a list of {self.members}")
        return Listed([member_named(item, self.members) for item in given], self.members)


def domain(declared, scope):
    match declared:
        case ("name", "bool"):
            return Choice([False, True])
        case ("call", ("name", "permutation" | "list" as kind), [members]):
            return Lists(evaluate(members, scope), whole=kind == "permutation")
    return Choice(evaluate(declared, scope))


class Variable(NamedTuple):
    name: str
    key: tuple
    domain: Choice | Lists

    def read(self, values):
        given = values[self.name]
        for member in self.key:
            given = by_key(given, member)
        return self.domain.read(given)


class Violation(NamedTuple):
    name: str | None
    line: int
    h: float
    soft: bool
    index: dict


@dataclass
class Verdict:
    violations: list = field(default_factory=list)
    objective: list = field(default_factory=list)
    outputs: dict = field(default_factory=dict)
    inexact: bool = False  # Which constraints are violated is specified, but not by how much.
    undefined: bool = False  # Nothing is specified but that `defined` is violated.

    @property
    def proximity(self):
        return sum(violation.h for violation in self.violations if not violation.soft)

    @property
    def feasible(self):
        return self.proximity == 0

    def break_defined(self, statement):
        self.undefined = True
        self.violations.append(Violation("defined", statement.line, 1, False, {}))


class Model:
    def __init__(self, source, data=None):
        self.statements = parse(source)
        self.parameters = {}
        self.variables = []
        # Only what an objective names itself: the judge does not look through lets.
        objectives = repr([statement.body for statement in self.having("minimize", "maximize")])
        self.ranked = {s.name for s in self.having("soft") if repr([("name", s.name)]) in objectives}
        scope = BUILT_INS
        for statement in self.statements:
            name = statement.name
            if statement.keyword == "param":
                self.parameters[name] = bind(statement, self.statements, data or {}, scope)
                scope = scope | {name: self.parameters[name]}
            elif statement.keyword == "let":
                scope = define(statement, scope)
            elif statement.keyword == "var":
                for key, inner in index_keys(statement.loops, scope):
                    self.variables.append(Variable(name, key, domain(statement.type, inner)))

    def having(self, *keywords):
        return [statement for statement in self.statements if statement.keyword in keywords]

    def size(self):
        return math.prod(variable.domain.size() for variable in self.variables)

    def assignments(self):
        return map(self.values, itertools.product(*(v.domain.options() for v in self.variables)))

    def draw(self, rng):
        return self.values([variable.domain.draw(rng) for variable in self.variables])

    def values(self, choices):
        paths = [(variable.name, *parts(variable.key)) for variable in self.variables]
        empty_arrays = {statement.name: {} for statement in self.having("var")}
        return empty_arrays | nest(zip(paths, choices, strict=True))

    def judge(self, values):
        verdict, penalties, totals, scope = Verdict(), [], {}, BUILT_INS
        for statement in self.statements:
            name = statement.name
            match statement.keyword:
                case "param":
                    scope = scope | {name: self.parameters[name]}
                case "let":
                    scope = define(statement, scope)
                case "var":
                    entries = [(v.key, v.read(values)) for v in self.variables if v.name == name]
                    scope = scope | {name: Array(entries) if statement.loops else entries[0][1]}
                case "constraint" | "soft":
                    due = enforce(statement, scope, verdict)
                    totals.setdefault(name, []).extend(due)
                    scope = scope | {("penalty", name): Lazy(partial(total, totals[name]))}
                    penalties += [] if name in self.ranked else due
                case "minimize" | "maximize":
                    verdict.objective.append(value_or_null(number, statement, scope))
                    if verdict.objective[-1] is None:
                        verdict.break_defined(statement)
                case "output":
                    verdict.outputs[name] = value_or_null(to_json, statement, scope)
        if self.having("soft"):
            first, *rest = verdict.objective or [0]
            undefined = first is None or None in penalties
            verdict.objective = [None if undefined else first + self.senses()[0] * sum(penalties), *rest]
        return verdict

    def senses(self):
        """For each objective, the sign that makes smaller better."""
        stated = [1 if s.keyword == "minimize" else -1 for s in self.having("minimize", "maximize")]
        return stated or ([1] if self.having("soft") else [])

    def rank(self, objective):
        # Rounded, so that noise in one float objective cannot overrule the next objective.
        return [round(sense * value, 7) for sense, value in zip(self.senses(), objective, strict=True)]

    def optimum(self, among=None):
        """The best objective of any solution among these assignments or all, or None if there is none."""
        verdicts = map(self.judge, self.assignments() if among is None else among)
        return min((v.objective for v in verdicts if v.feasible), key=self.rank, default=None)


def define(let, outer):
    """The scope that follows a `let`. An array's entries can see the array itself."""
    if not let.loops:
        return outer | {let.name: Lazy(partial(evaluate, let.body, outer))}
    scope = outer | {let.name: Lazy(lambda: array)}
    keys = index_keys(let.loops, scope)
    array = Array((key, Lazy(partial(evaluate, let.body, inner))) for key, inner in keys)
    return scope


def total(penalties):
    if None in penalties:
        raise Undefined
    return sum(penalties)


def value_or_null(convert, statement, scope):
    try:
        return convert(evaluate(statement.body, scope))
    except Undefined:
        return None


def enforce(statement, scope, verdict):
    """Records a constraint's violations and returns the penalties due, None standing for undefined."""
    soft, penalties, loops = statement.keyword == "soft", [], statement.loops
    last = max((at for at, clause in enumerate(loops) if clause[0] == "for"), default=None)
    if not soft and last is not None and loops[last][2][:2] == ("call", ("name", "runs")):
        together = ("call", ("name", "all"), [("generator", statement.body, loops[last:])])
        statement = statement._replace(loops=loops[:last], body=together)
    try:
        for names in turns(statement.loops, scope):
            holds = condition(evaluate(statement.body, scope | names))
            if not holds:
                index = {name: to_json(value) for name, value in names.items()}
                verdict.violations.append(Violation(statement.name, statement.line, holds.h, soft, index))
                verdict.inexact |= holds.inexact
                if soft:
                    penalties.append(number(evaluate(statement.penalty, scope | names)))
    except Undefined:
        verdict.break_defined(statement)
        return [None] if soft else []
    return penalties
