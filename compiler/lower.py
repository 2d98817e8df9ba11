"""From a grounded model to the problem that backends search: the compiler's passes, in order."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from lsm.compiler.circuit import Terms
from lsm.compiler.columns import CHUNK, Array, join, lengths, owners, reduce_rows
from lsm.compiler.ground.model import Grounded
from lsm.compiler.native import Records
from lsm.compiler.presolve import Stage, Translation, first_stage, presolve
from lsm.compiler.proximity import arcs, clauses, components, distinct, general, rows, tables, unary
from lsm.compiler.proximity.block import Plan, Recogniser
from lsm.compiler.proximity.state import DERIVED, FREE, Group, Space, Variable
from lsm.compiler.structure.analysis import Analysis
from lsm.compiler.structure.atoms import EXACT, Atoms
from lsm.compiler.structure.groups import Groups, find_groups

# Each is offered what those before it left. The general block takes the rest.
RECOGNISERS: tuple[Recogniser, ...] = (
    unary.recognise,
    arcs.recognise,
    clauses.recognise,
    distinct.recognise,
    components.recognise,
    tables.recognise,
    rows.recognise,
)
# Lower ranks go to the general block, which keeps the blocks within the 64 bits of a set of watchers.
_LEVELS_WITH_BLOCKS = 4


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
    infeasible: bool  # whether simplification has shown that there is no solution
    size: int  # a measure of how much there is to search
    translation: Translation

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
        varied = reduce_rows(np.minimum, groups.values, groups.offsets) < reduce_rows(
            np.maximum, groups.values, groups.offsets
        )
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
        return arrays

    @property
    def has_moves(self) -> bool:
        return bool(len(self.space.free) or len(self.shuffled))


def lower(grounded: Grounded, derive: bool = True) -> Problem:
    """With `derive`, the space is cut down by what the constraints imply. Without, it is every assignment."""
    stage = presolve(first_stage(grounded)) if derive else first_stage(grounded)
    analysis, levels, circuit = stage.analysis, list(stage.levels), stage.circuit
    groups = find_groups(analysis, stage.hard.terms, derive)
    if len(groups.kept):
        levels[0] = stage.hard[np.delete(np.arange(len(stage.hard)), groups.kept)]
    if len(circuit.sizes) > analysis.variables:
        analysis = Analysis(stage.rules.algebra, levels)
    floors = np.array(
        [stage.hard.constant, *(circuit.bounds(cost)[0][0] for cost in stage.costs)], np.float64
    )
    floors[1:][np.abs(floors[1:]) >= EXACT / 4] = -np.inf
    exact = all(_is_exact(analysis, atoms.terms) for atoms in levels)
    plans, constants = _plan_blocks(analysis, groups, levels)
    return Problem(
        grounded,
        _space(stage, analysis, groups, plans),
        groups,
        circuit.sizes,
        plans,
        constants,
        floors,
        exact,
        stage.infeasible,
        size=int(np.minimum(circuit.sizes, 64).sum()) + sum(len(plan.atoms) for plan in plans),
        translation=stage.translation(),
    )


def _is_exact(analysis: Analysis, terms: Terms) -> bool:
    circuit = analysis.circuit
    for start in range(0, len(terms), CHUNK):
        part = terms[start : start + CHUNK]
        low, high = circuit.bounds(part)
        if np.maximum(-low, high).sum() * (len(terms) // CHUNK + 1) >= EXACT / 4 or (part.coef % 1).any():
            return False
    return not circuit.real_arguments.any() and not circuit.real.any()


def _plan_blocks(analysis: Analysis, groups: Groups, levels: list[Atoms]) -> tuple[list[Plan], Array]:
    plans, constants = [], np.array([atoms.constant for atoms in levels])
    for level, atoms in enumerate(levels[:_LEVELS_WITH_BLOCKS]):
        for recognise in RECOGNISERS:
            left = np.ones(len(atoms), bool)
            for plan in recognise(analysis, groups, atoms.terms, level) if len(atoms) else ():
                plan.level, left[plan.atoms] = level, False
                plan.units = plan.units[:0] if level else plan.units  # only H has constraints
                constants[level] += plan.constant
                plans.append(plan)
            atoms = levels[level] = atoms if left.all() else atoms[left]
    if any(len(atoms) for atoms in levels):
        plan, offsets = general.plan(analysis, [atoms.terms for atoms in levels])
        plan.level = max(level for level, atoms in enumerate(levels) if len(atoms))
        plans.append(plan)
        constants += offsets
    # The order of pricing: what is cheap or may lower the cost first, so that the rest can often be skipped.
    plans.sort(
        key=lambda p: (p.block is None, not p.kind.reads_pieces, p.level == 0, not p.kind.keeps_scores)
    )
    return plans, constants


def _space(stage: Stage, analysis: Analysis, groups: Groups, plans: list[Plan]) -> Space:
    sizes = analysis.circuit.sizes
    variables = Records(Variable, len(sizes), high=sizes - 1, slot=analysis.slot, group=FREE, position=-1)
    columns = variables.columns
    columns["low"][: len(stage.low)], columns["high"][: len(stage.high)] = stage.low, stage.high
    columns["group"][stage.replaced] = np.where(stage.low == stage.high, FREE, DERIVED)[stage.replaced]
    for number, plan in enumerate(plans):
        watched = np.zeros(len(sizes), bool)
        watched[plan.watched] = True
        columns["watchers"] |= watched * (1 << number)
    columns["group"][groups.members] = owners(groups.offsets)
    columns["position"][groups.members] = np.arange(len(groups.members))
    watchers = np.zeros(len(groups.inverse), np.int64)
    np.bitwise_or.at(watchers, owners(groups.offsets), columns["watchers"][groups.members])
    for group in (groups.inverse >= 0).nonzero()[0]:
        positions = slice(groups.inverse[group], groups.inverse[group] + lengths(groups.offsets)[group])
        watchers[group] |= np.bitwise_or.reduce(columns["watchers"][positions])
        columns["group"][positions], columns["position"][positions] = DERIVED, ~groups.offsets[group]
    free = (columns["group"] == FREE) & (columns["low"] < columns["high"]) & (columns["watchers"] != 0)
    records = Records(
        Group,
        len(watchers),
        start=groups.offsets[:-1],
        stop=groups.offsets[1:],
        inverse=groups.inverse,
        watchers=watchers,
    )
    return Space(
        variables=variables,
        free=free.nonzero()[0],
        groups=records,
        members=groups.members,
        slots=analysis.slots,
    )
