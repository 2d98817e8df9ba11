"""From a grounded model to the problem that backends search: the compiler's passes, in order."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from lsm.compiler.circuit import Terms
from lsm.compiler.columns import CHUNK, Array, join, lengths, owners, reduce_rows
from lsm.compiler.ground.model import Grounded
from lsm.compiler.native import Records
from lsm.compiler.proximity import arcs, clauses, components, distinct, general, rows, tables, unary
from lsm.compiler.proximity.block import Plan, Recogniser
from lsm.compiler.proximity.state import DERIVED, FREE, Group, Space, Variable
from lsm.compiler.simplify import Rebuilt, Rules, exact_floats
from lsm.compiler.structure.analysis import Analysis
from lsm.compiler.structure.atoms import EXACT, Atoms, hard_atoms, objective_atoms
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
    size: int  # a measure of how much there is to search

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
        return groups.members[
            (varied & (self.space.groups.columns["watchers"] != 0)).repeat(lengths(groups.offsets))
        ]

    @property
    def has_moves(self) -> bool:
        return bool(len(self.space.free) or len(self.shuffled))

    @property
    def infeasible(self) -> bool:
        """Whether simplification has shown that there is no solution."""
        return bool(self.constants[0] > 0 or self.grounded.empty_domain)

    def to_model(self, values: Array) -> Array:
        """The model's own assignment for the search's values."""
        return values[: len(self.grounded.circuit.sizes)]

    def from_model(self, assignment: Array) -> Array:
        """Values for the search, but for those that groups must still put right."""
        return np.concatenate([assignment, np.full(len(self.sizes) - len(assignment), -1)])


def lower(grounded: Grounded, derive: bool = True) -> Problem:
    """With `derive`, moves keep some constraints true. Without, the space is every assignment."""
    rules, levels, floors = _simplify(grounded)
    analysis = Analysis(rules.algebra, levels)
    groups = find_groups(analysis, levels[0].terms, derive)
    if len(groups.kept):
        levels[0] = levels[0][np.delete(np.arange(len(levels[0])), groups.kept)]
    if len(rules.circuit.sizes) > analysis.variables:
        analysis = Analysis(rules.algebra, levels)
    exact = all(_is_exact(analysis, atoms.terms) for atoms in levels)
    plans, constants = _plan_blocks(analysis, groups, levels)
    sizes = rules.circuit.sizes
    size = int(np.minimum(sizes, 64).sum()) + sum(len(plan.atoms) for plan in plans)
    return Problem(
        grounded, _space(analysis, groups, plans), groups, sizes, plans, constants, floors, exact, size
    )


def _simplify(grounded: Grounded) -> tuple[Rules, list[Atoms], Array]:
    written, rules = grounded.circuit, Rules()
    rules.circuit.borrow_data(written)
    rules.circuit.permutations = written.permutations
    variables = rules.settle(rules.circuit.variables(written.sizes))
    hard = [family.h[:0] if family.soft else family.h for family in grounded.constraints]
    proximities = join([terms.node for terms in hard], np.int32)
    roots = join([proximities, *(objective.value.node for objective in grounded.objectives)], np.int32)
    rebuilt = Rebuilt(written, rules, variables, roots, exact_floats(written, proximities))
    parts = (
        (origin, rebuilt.of(terms[start : start + CHUNK], exact=terms.real))
        for origin, terms in enumerate(hard)
        for start in range(0, len(terms), CHUNK)
    )
    levels = [hard_atoms(rules.algebra, parts)]
    floors = [levels[0].constant]
    for rank, objective in enumerate(grounded.objectives):
        cost = rules.algebra.affine(rebuilt.of(objective.value), -1 if objective.maximize else 1)
        levels.append(objective_atoms(rules.algebra, cost, len(hard) + rank))
        floor = float(rules.circuit.bounds(cost)[0][0])
        floors.append(floor if abs(floor) < EXACT / 4 else -np.inf)
    return rules, levels, np.array(floors, np.float64)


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


def _space(analysis: Analysis, groups: Groups, plans: list[Plan]) -> Space:
    sizes = analysis.circuit.sizes
    variables = Records(Variable, len(sizes), high=sizes - 1, slot=analysis.slot, group=FREE, position=-1)
    columns = variables.columns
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
        columns["group"][positions], columns["position"][positions] = DERIVED, groups.offsets[group]
    free = (columns["group"] == FREE) & (sizes > 1) & (columns["watchers"] != 0)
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
