"""From rows over the sources of a circuit to a program: numbered, strengthened and scaled."""

import numpy as np

from lsm.compiler.columns import Array, filled, group_offsets, join, reduce_rows, stable_order
from lsm.compiler.linear.program import Linearised, Matrix, Program, Rows
from lsm.compiler.linear.relations import INTEGRAL, Relations
from lsm.compiler.linear.strengthening import strengthened
from lsm.compiler.structure.analysis import Analysis


def assemble(
    analysis: Analysis, relations: Relations, rows: Rows, is_held: Array, is_real: bool
) -> Linearised:
    circuit, first_node = analysis.circuit, analysis.first_node_source
    low, high = np.zeros(first_node + len(circuit)), np.ones(first_node + len(circuit))
    high[: analysis.variables] = circuit.sizes - 1
    low[first_node:][: len(relations.low)], high[first_node:][: len(relations.low)] = (
        relations.low,
        relations.high,
    )
    is_column = (np.bincount(rows.source, minlength=len(low)) > 0) & (low < high)
    sources, column = is_column.nonzero()[0], np.where(is_column, is_column.cumsum() - 1, -1)
    variable, value = analysis.describe(sources[sources < first_node])
    nodes = (sources[len(variable) :] - first_node).astype(np.int32)

    priced, kept = (is_column[rows.source] & where for where in (rows.row < 0, rows.row >= 0))
    cost = np.bincount(column[rows.source[priced]], rows.coef[priced], len(sources))
    fixed = np.bincount(
        rows.row + 1, rows.coef * np.where(is_column, 0, low)[rows.source], len(rows.limit) + 1
    )
    rows = Rows(
        rows.row[kept],
        column[rows.source[kept]],
        rows.coef[kept],
        rows.limit - fixed[1:],
        rows.is_equality,
        np.where(rows.defines < 0, -1, column[rows.defines]),
    )
    low, high = low[sources], high[sources]
    is_integer = join([filled(True, len(variable), bool), np.isin(circuit.op[nodes], INTEGRAL)], bool)
    rows = strengthened(rows, cost, low, high, is_integer)

    start, order = group_offsets(rows.row, len(rows.limit)), stable_order(rows.source)
    least, most = (reduce_rows(end, np.abs(rows.coef), start, 1) for end in (np.minimum, np.maximum))
    scale = least**-0.5 * most**-0.5
    coef = rows.coef * scale[rows.row]
    program = Program(
        rows=Matrix(start=start, index=rows.source, coef=coef),
        limit=rows.limit * scale,
        is_equality=rows.is_equality,
        defines=rows.defines,
        columns=Matrix(start=group_offsets(rows.source, len(cost)), index=rows.row[order], coef=coef[order]),
        cost=cost,
        low=low,
        high=high,
        is_integer=is_integer,
        is_held=np.isin(join([circuit.variable_nodes[variable], nodes]), is_held.nonzero()[0]),
        grain=0 if is_real or (np.abs(cost) >= 2**53).any() else np.gcd.reduce(cost.astype(np.int64)),
    )
    return Linearised(program, circuit, variable, value, nodes, bool(is_held.any()))
