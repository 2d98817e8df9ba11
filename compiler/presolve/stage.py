"""A model between passes, and how a pass's findings turn it into the next."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from lsm.compiler.circuit import Circuit, Op, Overflow, Terms
from lsm.compiler.columns import Array, groups, join, stretches
from lsm.compiler.ground.model import Grounded, Objective
from lsm.compiler.presolve.translation import Translation
from lsm.compiler.simplify import Rebuilt, Rules, exact_floats
from lsm.compiler.simplify.sharing import SharedCircuit
from lsm.compiler.structure.analysis import Analysis
from lsm.compiler.structure.atoms import Atoms, hard_atoms, objective_atoms


def _no_terms() -> Terms:
    return Terms.constant(0, 0)


def _no_numbers() -> Array:
    return np.empty(0, np.int64)


@dataclass
class Rewrite:
    """What a pass found, in nodes that it has added to the stage's circuit."""

    # Variables to replace, in waves: a definition uses only variables that stay or are in earlier waves.
    waves: list[tuple[Array, Terms]] = field(default_factory=list)
    dropped: Array = field(default_factory=_no_numbers)  # constraints, as numbers of atoms
    added: Terms = field(default_factory=_no_terms)
    added_origin: Array = field(default_factory=_no_numbers)
    first_cost: Terms | None = None
    initial: Terms = field(default_factory=_no_terms)  # each new variable, in terms of the old ones
    # Variables, and the new variables that carry their choice from now on.
    successors: tuple[Array, Array] = field(default_factory=lambda: (_no_numbers(), _no_numbers()))


@dataclass
class Stage:
    """Variables keep their numbers from stage to stage, and new ones come last."""

    rules: Rules
    hard: Atoms
    costs: list[Terms]  # the objectives, to be lowered
    statements: int  # how many constraint statements there are; objectives are numbered after them
    low: Array
    high: Array
    stands_for: Array  # by variable of the model: the variable that carries its choice now
    replaced: Array = field(default_factory=_no_numbers)
    definitions: Terms = field(default_factory=_no_terms)
    newcomers: tuple[tuple[Circuit, Terms], ...] = ()  # how each stage's new variables follow from the old
    contradiction: bool = False
    is_loose: bool = False
    _analysis: Analysis | None = None

    @property
    def circuit(self) -> SharedCircuit:
        return self.rules.circuit

    @property
    def infeasible(self) -> bool:
        return self.contradiction or self.hard.constant > 0

    @cached_property
    def levels(self) -> list[Atoms]:
        algebra = self.rules.algebra
        return [
            self.hard,
            *(objective_atoms(algebra, cost, self.statements + rank) for rank, cost in enumerate(self.costs)),
        ]

    @property
    def analysis(self) -> Analysis:
        """Made anew when the circuit has grown, as it may in a pass that then finds nothing."""
        if self._analysis is None or len(self._analysis.tabulated) < len(self.circuit):
            self._analysis = Analysis(self.rules.algebra, self.levels)
        return self._analysis

    @cached_property
    def in_permutation(self) -> Array:
        """Which variables belong to a permutation or follow from one. No pass may touch them."""
        mask = np.zeros(len(self.circuit.sizes), bool)
        for permutation in self.circuit.permutations.values():
            for first in (permutation.first, permutation.positions):
                if first is not None:
                    mask[first : first + permutation.size] = True
        if self.circuit.deals:
            mask[self.circuit.deals.derived] = True
        return mask

    @cached_property
    def is_shuffled(self) -> Array:
        """Which variables have moves of their own, which would be lost if they were defined by others."""
        mask: Array = self.in_permutation | self.arguments_of(Op.DISTINCT) | self.switches_edges
        return mask

    @cached_property
    def switches_edges(self) -> Array:
        """Which variables are arguments of a count of components whose edges are not all fixed."""
        circuit, mask = self.circuit, np.zeros(len(self.circuit.sizes), bool)
        for node in (circuit.op == Op.COMPONENTS).nonzero()[0] if circuit.graphs else ():
            arguments = circuit.arguments(np.array([node]))[0]
            if arguments.symbolic[1 : 1 + len(circuit.graphs[arguments.const[0]][1])].any():
                mask[circuit.first[arguments.node[circuit.op[arguments.node] == Op.VARIABLE]]] = True
        return mask

    def arguments_of(self, op: Op) -> Array:
        """Which variables are arguments of a constraint that is this operation."""
        circuit, constraints = self.circuit, self.hard.terms.node
        mask = np.zeros(len(circuit.sizes), bool)
        for nodes in circuit.children(constraints[circuit.op.take(constraints) == op]):
            mask[circuit.first[nodes[circuit.op[nodes] == Op.VARIABLE]]] = True
        return mask

    def translation(self) -> Translation:
        circuit = self.circuit if len(self.replaced) else None
        return Translation(
            self.stands_for, self.replaced, self.definitions, circuit, self.newcomers, self.is_loose
        )

    def rewritten(self, rewrite: Rewrite) -> "Stage":
        kept = self.hard[np.delete(np.arange(len(self.hard)), rewrite.dropped)]
        costs = self.costs if rewrite.first_cost is None else [rewrite.first_cost, *self.costs[1:]]
        constraints = [
            *_by_origin(kept),
            *((o, rewrite.added[rows]) for o, rows in groups(rewrite.added_origin)),
        ]
        rebuilt = _rebuild(self.circuit, constraints, [*costs, self.definitions], rewrite.waves)
        hard = _hard_atoms(rebuilt, constraints)
        sizes, newcomers = self.circuit.sizes[len(self.low) :], self.newcomers
        successor = np.arange(len(self.low))
        successor[rewrite.successors[0]] = rewrite.successors[1]
        self.circuit.forget()
        return Stage(
            rebuilt.rules,
            replace(hard, constant=hard.constant + self.hard.constant),
            [rebuilt.of(cost) for cost in costs],
            self.statements,
            join([self.low, 0 * sizes]),
            join([self.high, sizes - 1]),
            successor[self.stands_for],
            join([self.replaced, *(variables for variables, _ in rewrite.waves)]),
            rebuilt.of(Terms.concat([self.definitions, *(terms for _, terms in rewrite.waves)])),
            (*newcomers, (self.circuit, rewrite.initial)) if len(sizes) else newcomers,
            self.contradiction,
            self.is_loose or rewrite.first_cost is not None,
        )


def first_stage(grounded: Grounded) -> Stage:
    written = grounded.circuit
    constraints = [
        (origin, family.h) for origin, family in enumerate(grounded.constraints) if not family.soft
    ]
    rebuilt = _rebuild(written, constraints, [objective.value for objective in grounded.objectives], [])
    costs = [_cost(rebuilt, objective) for objective in grounded.objectives]
    return Stage(
        rebuilt.rules,
        _hard_atoms(rebuilt, constraints),
        costs,
        len(grounded.constraints),
        np.zeros(len(written.sizes), np.int64),
        written.sizes - 1,
        np.arange(len(written.sizes)),
        contradiction=bool(grounded.empty_domain),
    )


def _cost(rebuilt: Rebuilt, objective: Objective) -> Terms:
    sign = -1 if objective.maximize else 1
    try:
        return rebuilt.rules.algebra.affine(rebuilt.of(objective.value), sign)
    except Overflow:  # The search adds up costs as floats anyway.
        return rebuilt.rules.algebra.affine(rebuilt.of(objective.value.as_real()), sign)


def _rebuild(
    source: Circuit,
    constraints: list[tuple[int, Terms]],
    others: list[Terms],
    waves: list[tuple[Array, Terms]],
) -> Rebuilt:
    proximities = join([terms.node for _, terms in constraints], np.int32)
    rebuilt = Rebuilt(source, exact_floats(source, proximities))
    for variables, definitions in waves:
        rebuilt.build(definitions.node)
        rebuilt.replace(variables, rebuilt.of(definitions))
    rebuilt.build(join([proximities, *(terms.node for terms in others)], np.int32))
    return rebuilt


def _hard_atoms(rebuilt: Rebuilt, constraints: list[tuple[int, Terms]]) -> Atoms:
    parts = (
        (origin, rebuilt.of(terms[rows], exact=terms.real))
        for origin, terms in constraints
        for rows in stretches(len(terms))
    )
    return hard_atoms(rebuilt.rules.algebra, parts)


def _by_origin(atoms: Atoms) -> Iterator[tuple[int, Terms]]:
    """Atoms as proximities again: integers where they are."""
    for key, rows in groups(2 * atoms.origin + atoms.is_whole):
        origin, is_whole = divmod(key, 2)
        terms = atoms.terms[rows]
        if is_whole:
            terms = Terms(terms.node, terms.coef.astype(np.int64), terms.const.astype(np.int64))
        yield origin, terms
