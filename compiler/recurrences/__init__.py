"""Finds costs that are a recurrence along a permutation: a small state, handed from position to position."""

from dataclasses import dataclass

import numpy as np

from lsm.compiler.circuit import Op, Terms
from lsm.compiler.columns import Array, distinct, join, lengths
from lsm.compiler.recurrences.bounds import Bound, find_bounds
from lsm.compiler.recurrences.by_member import ByMember
from lsm.compiler.recurrences.graph import COST, HARD, Graph
from lsm.compiler.recurrences.program import Program, lay_out
from lsm.compiler.recurrences.survey import Survey
from lsm.compiler.structure.outline import Outline, Structure
from lsm.compiler.tabular import TooLarge

_FEWEST_POSITIONS = 4
_WIDEST_STATE = 100  # cells. With more, variables that share their values are assigned rather than ordered.


@dataclass(frozen=True, eq=False)
class Recurrence(Structure):
    """It covers the later objectives only in that they are no concern of the side search."""

    members: Array  # the variable at each position
    program: Program
    bounds: Array  # variables, which are to take the values of `bound_cells`
    bound_cells: Array


def find(outline: Outline) -> Recurrence | None:
    groups = outline.groups
    sizes = lengths(groups.offsets)
    if sizes.max(initial=0) < _FEWEST_POSITIONS or not _is_worth_surveying(outline):
        return None
    group = int(sizes.argmax())
    kinds = len(distinct(groups.values[groups.offsets[group] : groups.offsets[group + 1]]))
    if kinds <= 2:  # that is a choice of some, and no order
        return None
    bounds = find_bounds(outline)
    variables = np.array([bound.variable for bound in bounds], np.int64)
    survey = Survey(outline, groups.members[groups.offsets[group] : groups.offsets[group + 1]], variables)
    if any(survey.foreign[bound.excesses.node].any() for bound in bounds) or not _recurs(outline, survey):
        return None
    graph = Graph(survey)
    covered, hard_constant = _weigh(outline, graph, int(groups.inverse[group]), bounds)
    maxima = join([_stand_in(graph, bound) for bound in bounds])
    survey.spread(graph.weights[COST, : len(survey.circuit)], graph.is_leaf)
    if not graph.weights.any():
        return None
    try:
        graph.complete()
        graph.total_by_layer()
        program, cells = lay_out(graph, maxima)
    except TooLarge:
        return None
    if kinds < sizes[group] and len(program.cells) > _WIDEST_STATE * sizes[group]:
        return None
    program.hard_constant = hard_constant
    return Recurrence("recurrence", covered, survey.members, program, variables, cells)


def _is_worth_surveying(outline: Outline) -> bool:
    circuit, support = outline.analysis.circuit, outline.analysis.support
    nodes = join([atoms.terms.node for atoms in outline.levels[:2]])
    is_wide = (support.first[nodes] < 0) & (circuit.op[nodes] != Op.DISTINCT)
    return bool(is_wide.any()) or _has_graded_arcs(outline)


def _has_graded_arcs(outline: Outline) -> bool:
    """Whether the objective weighs each two neighbours by their place, as a sum of arrival times does."""
    support, count = outline.analysis.support, lengths(outline.groups.offsets).max()
    costs = Terms.concat([atoms.terms for atoms in outline.levels[1:2]])
    arcs = costs[support.is_binary(costs.node)]
    is_path = np.abs(support.second[arcs.node] - support.first[arcs.node]) == 1
    return bool(len(arcs) <= 2 * is_path.sum() and 2 * len(distinct(arcs.coef[is_path])) >= count)


def _recurs(outline: Outline, survey: Survey) -> bool:
    """Whether many nodes depend on much of the group. One total over all of it is not yet a recurrence."""
    many = 4 * np.count_nonzero(survey.is_long & (survey.circuit.arity > 0)) >= len(survey.members)
    return bool(many) or _has_graded_arcs(outline)


def _weigh(outline: Outline, graph: Graph, positions: int, bounds: list[Bound]) -> tuple[list[Array], float]:
    """Put the atoms on the graph as weights. Returns which they are, by level, and the constant of H."""
    survey, hard_constant = graph.survey, 0.0
    covered = [np.ones(len(atoms), bool) for atoms in outline.levels]
    for level, atoms in enumerate(outline.levels[:2]):
        terms, nodes = atoms.terms, atoms.terms.node
        by_member = ByMember(survey, positions, terms)
        by_member.add_to(graph, level)
        is_wide = ~survey.foreign[nodes] & (survey.support.first[nodes] < 0)
        taken = is_wide | survey.is_unary[nodes] | survey.is_pair[nodes]
        held = join([bound.constraints for bound in bounds if level == HARD])
        taken[held] = False
        if level == HARD:
            # On the side, constraints on single positions leave a makespan its fast moves.
            taken &= bool((taken & is_wide).any())
            hard_constant = float(terms.const[taken].sum())
        else:
            taken |= np.isin(nodes, survey.circuit.variable_nodes[[bound.variable for bound in bounds]])
        np.add.at(graph.weights[level], nodes[taken], terms.coef[taken])
        taken[held] = taken[by_member.atoms] = True
        covered[level] = taken
    return covered, hard_constant


def _stand_in(graph: Graph, bound: Bound) -> Array:
    """Put the maximum that a bound stands for in its place."""
    items = Terms.concat([bound.excesses, Terms.constant(bound.low, 1)])
    maximum = graph.add(Op.MAX, items, np.array([0, len(items)])).node
    node = graph.survey.circuit.variable_nodes[bound.variable]
    graph.weights[COST, maximum], graph.weights[COST, node] = graph.weights[COST, node], 0
    return maximum
