"""Writes a model as clauses and linear rows, for a search that propagates and learns. See `formula`."""

import numpy as np

from lsm.compiler.circuit import Circuit, Op, Overflow, Terms
from lsm.compiler.columns import Array, groups, join
from lsm.compiler.deduction import costs, operations, sharing
from lsm.compiler.deduction.builder import Builder
from lsm.compiler.deduction.formula import Formula, Unfit
from lsm.compiler.structure.atoms import Atoms
from lsm.compiler.structure.outline import Outline

_DEFINITIONS = operations.DEFINITIONS | sharing.DEFINITIONS
_BY_VALUE = (Op.DISTINCT, Op.LOOKUP, Op.ELEMENT, Op.POWER)
_ENTRIES_A_BATCH = 1500  # what a batch of nodes counts for, however small


def encode(outline: Outline, budget: float, with_objectives: bool = True) -> Formula:
    """Raises `Unfit` if some constraint has no clauses and rows, or if their entries pass the budget."""
    try:
        return _encode(outline, outline.levels if with_objectives else outline.levels[:1], budget)
    except Overflow:
        raise Unfit from None


def _encode(outline: Outline, levels: list[Atoms], budget: float) -> Formula:
    analysis, circuit = outline.analysis, outline.analysis.circuit
    roots = join([atoms.terms.node for atoms in levels])
    live = circuit.reachable(roots)
    if circuit.deals:
        raise Unfit
    live[circuit.variable_nodes] = True
    by_value = _uses(circuit, live & np.isin(circuit.op, _BY_VALUE)) > 0
    is_cheap = (_uses(circuit, live) <= 2) | (circuit.arity <= 2)
    builder = Builder(circuit, live, (circuit.op == Op.SUM) & is_cheap & ~by_value, budget)

    builder.spend(0, _ENTRIES_A_BATCH * float(circuit.level[live].max()) / 2)
    decisions = np.arange(len(outline.low))
    if len(outline.groups.members):
        sharing.keep_groups(builder, outline.groups)
    nodes = circuit.variable_nodes[decisions]
    builder.low[nodes] = np.maximum(builder.low[nodes], outline.low)
    builder.high[nodes] = np.minimum(builder.high[nodes], outline.high)
    is_exact = costs.require(builder, analysis, levels[0])
    cost, is_in_order = costs.price(builder, analysis, levels[1:])
    _define(builder, live & (circuit.op > Op.VARIABLE), by_value)
    return builder.finish(decisions, cost, is_exact, is_in_order and len(levels) == len(outline.levels))


def _uses(circuit: Circuit, parents: Array) -> Array:
    return np.bincount(join(list(circuit.children(parents.nonzero()[0]))), minlength=len(circuit))


def _define(builder: Builder, wanted: Array, by_value: Array) -> None:
    """From the top down, so that a node's range is final, and it is known whether anything mentions it."""
    circuit, candidates = builder.circuit, wanted.nonzero()[0]
    height = circuit.level.max() - circuit.level[candidates].astype(np.int64)
    for key, rows in groups(height << 8 | circuit.op[candidates]):
        op, nodes = Op(key & 255), candidates[rows]
        if not len(nodes := nodes[builder.mentioned[nodes]]):
            continue
        if op not in _DEFINITIONS or circuit.real_arguments[nodes].any():
            raise Unfit
        builder.spend(_ENTRIES_A_BATCH)
        builder.inlined[nodes] = False
        _DEFINITIONS[op](builder, Terms.nodes(nodes), *circuit.arguments(nodes))
        if op is Op.SUM and len(nodes := nodes[by_value[nodes]]):
            operations.split_indices(builder, Terms.nodes(nodes), *circuit.arguments(nodes))
