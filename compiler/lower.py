"""From a grounded model to the problem that backends search: the compiler's passes, in order."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple, TypeVar

import numpy as np

from lsm.compiler import recurrences, routes, schedules, tours, trees
from lsm.compiler.circuit import Circuit, Terms
from lsm.compiler.columns import CHUNK, Array, is_uniform, join, lengths, release_memory, stretches
from lsm.compiler.ground.model import Grounded
from lsm.compiler.presolve import Stage, Translation, first_stage, presolve
from lsm.compiler.proximity import (
    arcs,
    boxes,
    choices,
    clauses,
    components,
    distinct,
    general,
    orders,
    rows,
    tables,
    unary,
)
from lsm.compiler.proximity.block import Kind, Plan, Recogniser
from lsm.compiler.proximity.measures import Measures, measure
from lsm.compiler.proximity.state import Space
from lsm.compiler.sets import SetTranslation, as_sets, translation_of
from lsm.compiler.space import space_of
from lsm.compiler.structure.analysis import Analysis
from lsm.compiler.structure.atoms import EXACT, Atoms
from lsm.compiler.structure.groups import Groups, find_groups
from lsm.compiler.structure.outline import Finder, Outline, Structure

Found = TypeVar("Found", bound=Structure)

FINDERS: tuple[Finder, ...] = (routes.find, schedules.find, recurrences.find, tours.find, trees.find)
# Each is offered what those before it left. The general block takes the rest.
RECOGNISERS: tuple[Recogniser, ...] = (
    unary.recognise,
    orders.recognise,
    arcs.recognise,
    clauses.recognise,
    choices.recognise,
    distinct.recognise,
    boxes.recognise,
    components.recognise,
    tables.recognise,
    rows.recognise,
)
# Lower ranks go to the general block, which keeps the blocks within the 64 bits of a set of watchers.
_LEVELS_WITH_BLOCKS = 4
_MOST_NODES_KEPT = 500_000
_FLOAT_RANGE = 1e9  # sums of floats this many times as large as their result still have seven good digits


class Share(NamedTuple):
    """Who looks after some atoms: a kind of block or, if None, the moves, which keep them true."""

    kind: Kind | None
    atoms: dict[int, int]  # how many, by `Atoms.origin`


@dataclass
class Problem:
    """Levels of cost over a space of assignments, kept up to date by blocks. See `proximity.state`."""

    grounded: Grounded
    space: Space
    groups: Groups
    sizes: Array
    plans: list[Plan]
    constants: Array  # by level
    floors: Array  # by level: no assignment costs less
    exact: bool  # whether sums of costs never round
    is_vast: bool  # whether an objective has integer terms too large for doubles, even if they cancel
    infeasible: bool  # whether simplification has shown that there is no solution
    size: int  # a measure of how much there is to search
    translation: Translation
    shares: list[Share]
    measures: Measures | None  # of its lists
    # Each with the problem of the atoms that it does not cover.
    structures: dict[Structure, "Problem"] = field(default_factory=dict)
    outline: Outline | None = None  # for deduction, unless the circuit is too large to be worth keeping

    def found(self, kind: type[Found]) -> Found | None:
        return next((structure for structure in self.structures if isinstance(structure, kind)), None)

    @property
    def levels(self) -> int:
        return len(self.constants)

    @cached_property
    def value_costs(self) -> Array:
        """By level and slot, the costs that depend on nothing else; empty if there are none."""
        slots = join([plan.level * self.space.slots + plan.slots for plan in self.plans])
        costs = join([plan.slot_costs for plan in self.plans], np.float64)
        return np.bincount(slots, costs, self.levels * self.space.slots) if costs.any() else costs[:0]

    @cached_property
    def shuffled(self) -> Array:
        """The members of the groups that have more than one arrangement, and a cost that depends on it."""
        groups = self.groups
        varied = ~is_uniform(groups.values, groups.offsets)
        watched = self.space.groups.columns["watchers"] != 0
        return groups.members.compress((varied & watched).repeat(lengths(groups.offsets)))

    @cached_property
    def arrays(self) -> list[Array]:
        """The searched variables of each declared array, in its shape, less any axis that was merged away."""
        arrays = []
        for declared in self.grounded.arrays:
            variables = self.translation.stands_for[declared.first :][: declared.count]
            if declared.shape and math.prod(declared.shape) == declared.count > 0:
                variables = variables.reshape(declared.shape)
                for axis in reversed(range(variables.ndim)):
                    if np.mean(variables.max(axis) == variables.min(axis)) > 0.5:
                        variables = variables.max(axis)
            arrays.append(np.atleast_1d(variables))
        return arrays + (self.translation.arrays if isinstance(self.translation, SetTranslation) else [])

    @property
    def has_moves(self) -> bool:
        return bool(len(self.space.free) or len(self.shuffled))


def lower(grounded: Grounded, derive: bool = True) -> Problem:
    """With `derive`, the space is cut down by what the constraints imply. Without, it is every assignment."""
    tidy(grounded)
    stage = presolve(as_sets(first_stage(grounded), grounded.circuit)) if derive else first_stage(grounded)
    stage.circuit.forget()
    tidy(grounded)
    problem = _problem(grounded, stage, derive)
    del stage
    tidy(grounded)
    return problem


def tidy(grounded: Grounded) -> None:
    """Between the steps of work on a large model, keep their peaks of memory from adding up."""
    if len(grounded.circuit) > 4 * CHUNK:
        release_memory()


def _problem(grounded: Grounded, stage: Stage, derive: bool) -> Problem:
    levels = list(stage.levels)
    groups = find_groups(stage.analysis, stage.hard.terms, derive)
    if len(groups.kept):
        levels[0] = stage.hard[np.delete(np.arange(len(stage.hard)), groups.kept)]
    analysis = Analysis(stage.rules.algebra, levels) if groups.spares else stage.analysis
    measures = measure(grounded.circuit) if stage.circuit.deals else None
    outline = Outline(analysis, groups, levels, stage.low, stage.high, measures)
    problem = _with_blocks(grounded, stage, outline, levels)
    problem.outline = outline if derive and len(stage.circuit) <= _MOST_NODES_KEPT else None
    for structure in filter(None, (find(outline) for find in FINDERS if derive)):
        rest = [atoms[~covered] for atoms, covered in zip(levels, structure.covered, strict=True)]
        problem.structures[structure] = _with_blocks(grounded, stage, outline, rest)
    return problem


def _with_blocks(grounded: Grounded, stage: Stage, outline: Outline, levels: list[Atoms]) -> Problem:
    circuit, analysis, groups = stage.circuit, outline.analysis, outline.groups
    exact = _is_exact(circuit, levels)
    tidy(grounded)
    plans, constants, shares = _plan_blocks(analysis, groups, list(levels), grounded.world.blocks)
    tidy(grounded)
    return Problem(
        grounded,
        space_of(stage, analysis, groups, plans),
        groups,
        circuit.sizes.copy(),
        plans,
        constants,
        _floors(stage),
        exact,
        not exact and any(_is_vast(circuit, atoms) for atoms in levels[1:]),
        stage.infeasible,
        size=_breadth(circuit) + sum(len(plan.atoms) for plan in plans),
        translation=translation_of(stage, grounded.circuit),
        shares=[Share(None, stage.hard.by_origin(groups.kept)), *shares],
        measures=outline.measures,
    )


def _breadth(circuit: Circuit) -> int:
    values = np.minimum(circuit.sizes, 64)
    if circuit.deals:
        values[circuit.deals.derived] = 0
    return int(values.sum())


def _floors(stage: Stage) -> Array:
    """No bound is claimed where rounding could make a worse cost pass for it."""
    floors = [stage.hard.constant]
    for cost, atoms in zip(stage.costs, stage.levels[1:], strict=True):
        least = float(stage.circuit.bounds(cost)[0][0])
        limit = _FLOAT_RANGE * max(1, abs(least)) if cost.real else EXACT / 4
        reach = _reach(stage.circuit, atoms.terms) + abs(atoms.constant) if len(atoms) > 1 else 0
        floors.append(least if reach < limit and abs(least) < EXACT / 4 else -math.inf)
    return np.array(floors)


def _reach(circuit: Circuit, terms: Terms) -> float:
    """How far from 0 a sum of some of the terms can be."""
    bounds = (circuit.bounds(terms[rows]) for rows in stretches(len(terms)))
    with np.errstate(over="ignore"):
        return sum(float(np.maximum(-low, high).sum()) for low, high in bounds)


def _is_vast(circuit: Circuit, atoms: Atoms) -> bool:
    return _reach(circuit, atoms.terms[~circuit.real[atoms.terms.node]]) + abs(atoms.constant) >= EXACT / 4


def _is_exact(circuit: Circuit, levels: list[Atoms]) -> bool:
    return not (circuit.real_arguments.any() or circuit.real.any()) and all(
        _reach(circuit, atoms.terms) + abs(atoms.constant) < EXACT / 4 and not (atoms.terms.coef % 1).any()
        for atoms in levels
    )


def _plan_blocks(
    analysis: Analysis, groups: Groups, levels: list[Atoms], users: Sequence[Recogniser]
) -> tuple[list[Plan], Array, list[Share]]:
    plans, shares, constants = [], [], np.array([atoms.constant for atoms in levels])
    for level, atoms in enumerate(levels[:_LEVELS_WITH_BLOCKS]):
        for recognise in (*users, *RECOGNISERS):
            left = np.ones(len(atoms), bool)
            for plan in recognise(analysis, groups, atoms.terms, level) if len(atoms) else ():
                plan.level, left[plan.atoms] = level, False
                plan.units = plan.units[:0] if level else plan.units  # only H has constraints
                constants[level] += plan.constant
                plans.append(plan)
                shares.append(Share(plan.kind, atoms.by_origin(plan.atoms)))
            atoms = levels[level] = atoms if left.all() else atoms[left]
    if any(len(atoms) for atoms in levels):
        plan, offsets = general.plan(analysis, [atoms.terms for atoms in levels])
        plan.level = max(level for level, atoms in enumerate(levels) if len(atoms))
        plans.append(plan)
        shares += [Share(plan.kind, atoms.by_origin()) for atoms in levels]
        constants += offsets
    # The order of pricing: what is cheap or may lower the cost first, so that the rest can often be skipped.
    plans.sort(
        key=lambda p: (p.block is None, not p.kind.reads_pieces, p.level == 0, not p.kind.keeps_scores)
    )
    return plans, constants, shares
