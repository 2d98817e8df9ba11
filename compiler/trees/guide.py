"""What is linear in a model's edges: costs, limits on sums, and the bounds on degrees among those."""

from dataclasses import dataclass, replace

import numpy as np

from lsm.compiler.columns import Array, filled, is_uniform, lengths, reduce_rows, sum_rows
from lsm.compiler.structure.analysis import Forms
from lsm.compiler.structure.linear import linear_atoms
from lsm.compiler.structure.outline import Outline
from lsm.compiler.trees.network import Network


@dataclass(frozen=True)
class Guide:
    level: int  # of the first objective that has costs of edges or nodes, or 0
    cost: Array  # by edge
    node_cost: Array
    least: Array  # by node, of its degree
    most: Array
    # The other rows, whose sources are edges.
    rows: Forms
    low: Array
    high: Array
    favours_fewer: bool  # whether leaving an edge out can harm nothing but connectivity


def guide(outline: Outline, network: Network, covered: Array) -> Guide:
    analysis, edges = outline.analysis, len(network.ends)
    costs, costly, is_linear = np.zeros(edges + network.nodes), 0, len(outline.levels) <= 2
    for level, atoms in enumerate(outline.levels[1:], 1):
        objective = _over_switches(outline, network, analysis.forms(atoms.terms, filled(0, len(atoms)), 1))
        known = objective.source >= 0
        costs[objective.source[known]], is_linear = objective.coef[known], is_linear and bool(known.all())
        if costs.any():
            costly = level
            break
    linear = linear_atoms(analysis, outline.levels[0].terms)
    rows = _over_switches(outline, network, replace(linear.forms, const=0 * linear.forms.const))
    usable = reduce_rows(np.logical_and, (rows.source >= 0) & (rows.source < edges), rows.offsets)
    usable &= (linear.inside == 0) & (lengths(rows.offsets) > 0)
    low, high, rows = (linear.low - rows.const)[usable], (linear.high - rows.const)[usable], rows.only(usable)
    is_linear &= len(low) + np.count_nonzero(covered) == len(covered)
    is_monotone = np.where(rows.coef > 0, low[rows.row] == -np.inf, high[rows.row] == np.inf).all()

    node, first = _degree_rows(network, rows), rows.coef[rows.offsets[:-1]]
    fixed = np.bincount(network.ends[network.variable < 0].ravel(), minlength=network.nodes)
    limits = np.sort(np.stack([low, high]) / first, axis=0) + fixed[node]
    least, most = np.zeros(network.nodes), np.full(network.nodes, float(edges))
    np.maximum.at(least, node[node >= 0], np.ceil(limits[0][node >= 0] - 1e-9))
    np.minimum.at(most, node[node >= 0], np.floor(limits[1][node >= 0] + 1e-9))
    # A count of all edges holds by itself.
    is_count = is_uniform(rows.coef, rows.offsets) & (
        lengths(rows.offsets) == np.count_nonzero(network.variable >= 0)
    )
    other = (node < 0) & ~is_count
    favours_fewer = bool(is_linear and is_monotone and costs.min() >= 0)
    limited = rows.only(other), low[other], high[other]
    return Guide(costly, costs[:edges], costs[edges:], least, most, *limited, favours_fewer)


def _over_switches(outline: Outline, network: Network, forms: Forms) -> Forms:
    """The forms in terms of what is chosen: a source is an edge, then a node, or else -1."""
    analysis = outline.analysis
    variables = np.concatenate([network.variable, network.node_variable])
    switch, live = np.full(analysis.variables + 1, -1), (variables >= 0).nonzero()[0]
    switch[variables[live]] = live
    source = switch[np.minimum(forms.source, analysis.variables)]
    negated = (source >= 0) & (np.concatenate([network.on, network.node_on])[source] == 0)
    const = forms.const + sum_rows(forms.coef * negated, forms.offsets)
    return Forms(const, forms.row, source, np.where(negated, -forms.coef, forms.coef))


def _degree_rows(network: Network, rows: Forms) -> Array:
    """For each row, the node whose undecided edges it counts, or -1."""
    offsets, ends = rows.offsets, network.ends[rows.source]
    degree = np.bincount(network.ends[network.variable >= 0].ravel(), minlength=network.nodes)
    node = np.full(len(rows.const), -1)
    for guess in ends[offsets[:-1]].T:
        touches = (ends[:, 0] == guess[rows.row]) | (ends[:, 1] == guess[rows.row])
        fits = reduce_rows(np.logical_and, touches, offsets) & (degree[guess] == lengths(offsets))
        node[fits] = guess[fits]
    return np.where(is_uniform(rows.coef, offsets), node, -1)
