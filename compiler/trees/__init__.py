"""Finds the graphs that are to be connected and whose edges have variables of their own."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from lsm.compiler.circuit import Op, Terms
from lsm.compiler.columns import Array, join, owners
from lsm.compiler.structure.connectivity import Connectivity, connectivity
from lsm.compiler.structure.outline import Outline, Structure
from lsm.compiler.trees.guide import Guide, guide
from lsm.compiler.trees.network import Network, join_networks, network


@dataclass(frozen=True, eq=False)
class Trees(Structure):
    """It covers only connectivity. Costs and degree bounds guide the moves, but are priced on the side."""

    network: Network
    guide: Guide
    is_exhaustive: bool  # whether some best solution is made of its trees


def find(outline: Outline) -> Trees | None:
    if not outline.analysis.circuit.graphs:
        return None
    hard = outline.levels[0].terms
    found = connectivity(outline.analysis, hard)
    if not (parts := dict(_networks(outline, found))):
        return None
    coef = hard.coef[found.atoms]
    is_kept = (coef > 0) & (coef * (1 - found.least).clip(0) + hard.const[found.atoms] == 0)
    covered = [np.zeros(len(atoms), bool) for atoms in outline.levels]
    covered[0][found.atoms] = is_kept & found.is_literal & np.isin(found.nodes, list(parts))
    whole = join_networks(list(parts.values()))
    linear = guide(outline, whole, covered[0])

    def needs_tree(node: int, part: Network) -> bool:
        # In `Tree` a component weighs as much as all nodes. A group is an exact count of the edges.
        weight = coef[is_kept & (found.nodes == node)].max(initial=0)
        is_counted = weight >= part.nodes or np.isin(part.held, outline.groups.members).any()
        return bool(weight and (is_counted or linear.favours_fewer))

    return Trees("trees", covered, whole, linear, all(needs_tree(*pair) for pair in parts.items()))


def _networks(outline: Outline, hard: Connectivity) -> Iterator[tuple[int, Network]]:
    """By COMPONENTS node, with no variable in two. Trees are worth a try even where none is demanded."""
    circuit = outline.analysis.circuit
    live = circuit.reachable(join([atoms.terms.node for atoms in outline.levels], np.int32))
    nodes = (live & (circuit.op == Op.COMPONENTS)).nonzero()[0]
    nodes = nodes[np.argsort(~np.isin(nodes, hard.nodes), kind="stable")]
    found, taken = connectivity(outline.analysis, Terms.nodes(nodes)), np.zeros(len(circuit.sizes), bool)
    for row, node in enumerate(nodes.tolist()):
        part = network(outline, found, row)
        if part and not taken[part.held].any() and _keeps_groups(outline, part):
            taken[part.held] = True
            yield node, part


def _keeps_groups(outline: Outline, part: Network) -> bool:
    """Whether its variables are in no group, or are one that has as many edges as every spanning tree."""
    groups = outline.groups
    group = owners(groups.offsets)
    touched: Array = group[np.isin(groups.members, part.held)]
    if not len(touched):
        return True
    values, on = groups.values[group == touched[0]], part.on[part.variable >= 0]
    is_whole = len(values) == len(touched) == len(part.held) and (touched == touched[0]).all()
    if not (is_whole and part.required.all() and (part.node_variable < 0).all() and (on == on[0]).all()):
        return False
    chosen = (values == on[0]).sum() - (part.idle_value == on[0]).sum() + (part.variable < 0).sum()
    return bool(chosen == part.nodes - 1)
