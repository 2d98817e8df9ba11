"""What the compiler made of a model, as `lsm inspect` shows it."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import asdict, dataclass
from textwrap import shorten

import numpy as np

from lsm.backends import moves
from lsm.backends.engine.run import Limits, Run
from lsm.backends.engine.worker import Worker
from lsm.compiler.circuit import Terms
from lsm.compiler.columns import Array
from lsm.compiler.ground import VariableArray
from lsm.compiler.ground.formulas import MEANINGS
from lsm.compiler.ground.list_arrays import ListArray
from lsm.compiler.lower import Problem
from lsm.compiler.structure.activity import Activity
from lsm.dsl.printing import unparse
from lsm.formatting import json_lines, printable, table

FATES = ("searched", "fixed", "defined", "merged", "unused")
_SAMPLED_NODES = 10_000_000  # each sampled move evaluates the whole model
_FEWEST_SAMPLES, _MOST_SAMPLES = 4, 100
_COSTLIEST = 5
_LONGEST_FORMULA = 200


@dataclass(frozen=True)
class Statement:
    """A constraint, with `formula` its h, or an objective.

    `blocks` says how many of its parts each kind of block took, and `kept` how many the moves keep true.
    `touched` is how many of its terms change under a random change or swap, on average.
    """

    kind: str  # constraint, soft, minimize or maximize
    name: str | None
    line: int
    count: int
    formula: str
    blocks: dict[str, int]
    kept: int
    touched: float

    @property
    def label(self) -> str:
        return " ".join([f"line {self.line}:", self.kind, *filter(None, [self.name])])


@dataclass(frozen=True)
class Inspection:
    """`variables` counts the `FATES` of each declared name; `invariants` hold in all states searched.

    `specialists` has each structure with a search of its own, and the statements that it prices on the side.
    """

    sizes: dict[str, int]
    infeasible: bool
    variables: dict[str, dict[str, int]]
    statements: list[Statement]
    invariants: list[str]
    moves: list[str]
    specialists: dict[str, list[str]]

    def to_json(self) -> str:
        return json_lines(asdict(self))

    def __str__(self) -> str:
        paragraphs = [self._sizes(), self._variables(), self._statements(), self._moves(), self._costs()]
        return "\n\n".join(filter(None, ("\n".join(map(printable, lines)) for lines in paragraphs)))

    def _sizes(self) -> Iterator[str]:
        yield from table([[f"{name}:", f"{size:,}"] for name, size in self.sizes.items()])
        if self.infeasible:
            yield "The constraints contradict each other, so there is no solution."

    def _variables(self) -> list[str]:
        fates = [fate for fate in FATES if any(counts[fate] for counts in self.variables.values())]
        rows = [[name, *(f"{counts[fate]:,}" for fate in fates)] for name, counts in self.variables.items()]
        return table([["variable", *fates], *rows]) if fates else []

    def _statements(self) -> Iterator[str]:
        for statement in self.statements:
            is_objective = statement.kind in ("minimize", "maximize")
            yield statement.label + (f" ({statement.count:,})" if statement.count != 1 else "")
            yield f"  {'' if is_objective else 'h = '}{statement.formula}"
            yield f"  {', '.join(_handling(statement)) or 'settled when compiled'}"
        formulas = " ".join(statement.formula for statement in self.statements)
        for name, meaning in MEANINGS.items():
            if re.search(rf"\b{name}\(", formulas):
                yield f"{name}(...) is {meaning}."

    def _moves(self) -> Iterator[str]:
        yield f"Moves: {', '.join(self.moves) or 'none, as there is nothing to choose'}"
        for name, aside in self.specialists.items():
            yield f"Specialist: {name}" + (f"; on the side {', '.join(aside)}" if aside else "")
        if self.invariants:
            yield "True in every state searched:"
            yield from (f"  {invariant}" for invariant in self.invariants)

    def _costs(self) -> Iterator[str]:
        costly = sorted((s for s in self.statements if s.touched), key=lambda s: -s.touched)[:_COSTLIEST]
        if costly:
            yield "Costliest lines, by the terms that a sampled change or swap touches:"
            yield from (f"  {line}" for line in table([[s.label, f"{s.touched:,.1f}"] for s in costly]))


def _handling(statement: Statement) -> Iterator[str]:
    if statement.kind == "soft":
        yield "priced in the first objective"
    if statement.kept:
        yield "kept true by the moves" + (f" ({statement.kept:,})" if statement.blocks else "")
    for name, count in statement.blocks.items():
        yield f"block: {name} ({count:,})"


def inspect(problem: Problem) -> Inspection:
    grounded, worker = problem.grounded, Run(problem, Limits(), None).workers[0]
    statements = list(_statements(problem, Activity(grounded.circuit, _walk(worker))))
    searched = np.concatenate([problem.space.free, problem.shuffled])
    fates = _fates(problem, searched)
    variables = {array.name: _count_fates(array, fates) for array in grounded.arrays}
    lists = sum(array.layout.size for array in grounded.arrays if isinstance(array, ListArray))
    deals = (problem.space.groups.columns["deal"] >= 0).nonzero()[0]
    is_dealt = np.isin(problem.space.variables.columns["group"][searched], deals)
    is_spare = searched >= len(problem.sizes) - problem.groups.spares
    sizes = {
        "variables": lists + sum(array.count for array in grounded.arrays),
        "searched": lists + int(np.count_nonzero(~is_dealt & ~is_spare)),
        "constraints": sum(s.count for s in statements if s.kind == "constraint"),
        "soft constraints": sum(s.count for s in statements if s.kind == "soft"),
        "terms": int(grounded.circuit.arity.sum()),
    }
    invariants = [
        f"{array.name} is a permutation" for array in grounded.arrays if array.kind == "permutation"
    ]
    for statement in statements:
        if statement.kind == "constraint" and statement.blocks:
            invariants += [f"{statement.label}, in part"] * bool(statement.kept)
        elif statement.kind == "constraint" and statement.count and not problem.infeasible:
            invariants.append(statement.label)
    kinds = moves.available(worker) if problem.has_moves else []
    names = list(dict.fromkeys(kind.name for kind in kinds))
    specialists = {
        structure.name: [statements[origin].label for origin in _origins(rest)]
        for structure, rest in problem.structures.items()
    }
    return Inspection(sizes, problem.infeasible, variables, statements, invariants, names, specialists)


def _origins(problem: Problem) -> list[int]:
    return sorted({origin for share in problem.shares if share.kind for origin in share.atoms})


def _count_fates(array: VariableArray, fates: Array) -> dict[str, int]:
    counts = np.bincount(fates[array.first :][: array.count], minlength=len(FATES))
    counts[FATES.index("searched")] += array.layout.size * isinstance(array, ListArray)
    return dict(zip(FATES, counts.tolist(), strict=True))


def _fates(problem: Problem, searched: Array) -> Array:
    """For each variable of the model, its number in FATES."""
    translation, domains = problem.translation, problem.space.variables.columns
    fates = np.where(domains["low"] == domains["high"], FATES.index("fixed"), FATES.index("unused"))
    fates[searched] = FATES.index("searched")
    is_defined = translation.definitions.symbolic
    fates[translation.replaced] = np.where(is_defined, FATES.index("defined"), FATES.index("fixed"))
    merged = translation.replaced[is_defined & (translation.replaced < len(translation.stands_for))]
    fates[merged[translation.stands_for[merged] != merged]] = FATES.index("merged")
    return fates


def _statements(problem: Problem, activity: Activity) -> Iterator[Statement]:
    grounded = problem.grounded
    blocks: defaultdict[int, Counter[str]] = defaultdict(Counter)
    kept = Counter[int]()
    for kind, atoms in problem.shares:
        for origin, count in atoms.items():
            if kind is None:
                kept[origin] += count
            else:
                blocks[origin][kind.name] += count

    def statement(
        origin: int, kind: str, name: str | None, line: int, terms: Terms, formula: str
    ) -> Statement:
        touched = round(activity.under(terms), 2) if blocks[origin] or kind == "soft" else 0.0
        formula = shorten(formula, _LONGEST_FORMULA, placeholder=" ...")
        return Statement(kind, name, line, len(terms), formula, dict(blocks[origin]), kept[origin], touched)

    for origin, family in enumerate(grounded.constraints):
        formula = "1 where a value is undefined"
        if family.condition is not None:
            formula = unparse(grounded.formulas.proximity(family.condition))
        role = "soft" if family.soft else "constraint"
        yield statement(origin, role, family.name, family.line, family.h, formula)
    for rank, objective in enumerate(grounded.objectives):
        parts = [unparse(objective.written)] if objective.written else []
        parts += ["the penalties"] * (rank == 0 and any(family.soft for family in grounded.constraints))
        sense, joint = ("maximize", " - ") if objective.maximize else ("minimize", " + ")
        origin = len(grounded.constraints) + rank
        yield statement(origin, sense, None, objective.line, objective.value, joint.join(parts))


def _walk(worker: Worker) -> Iterator[Array]:
    """Assignments of the model, each a random change or swap away from the one before."""
    problem, rng, values = worker.problem, worker.rng, worker.random_values()
    domains, groups = problem.space.variables.columns, problem.groups
    searched = np.concatenate([problem.space.free, problem.shuffled])
    samples = min(max(_SAMPLED_NODES // len(problem.grounded.circuit), _FEWEST_SAMPLES), _MOST_SAMPLES)
    for variable in rng.choice(searched, samples + 1) if len(searched) else ():
        low, high, group = (domains[column][variable] for column in ("low", "high", "group"))
        if group < 0:
            other_value = rng.integers(low, high)
            values[variable] = other_value + (other_value >= values[variable])
        else:
            members = groups.members[groups.offsets[group] : groups.offsets[group + 1]]
            other = rng.choice(members[values[members] != values[variable]])
            values[[variable, other]] = values[[other, variable]]
        problem.grounded.circuit.complete(values)
        if problem.measures:
            worker.search.value[:] = values
            worker.begin()
            values = worker.search.value.copy()
        yield problem.translation.to_model(values)
