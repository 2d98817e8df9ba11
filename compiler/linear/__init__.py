"""A model's constraints and first objective as an integer linear program.

It is read from the simplified circuit before presolve, whose definitions suit moves but bend straight rows.
"""

import numpy as np

from lsm.compiler.circuit import Op, Terms
from lsm.compiler.columns import Array, distinct, filled, join
from lsm.compiler.ground.model import Grounded
from lsm.compiler.linear.assembly import assemble
from lsm.compiler.linear.indicators import Indicators
from lsm.compiler.linear.program import Linearised, Rows
from lsm.compiler.linear.relations import Relations, has_rule
from lsm.compiler.presolve import first_stage
from lsm.compiler.structure.analysis import Analysis

_MOST_HELD = 0.5  # of the variables
_MOST_IGNORED = 0.02  # nodes without a rule, for each variable
_MOST_INDICATORS = 1_000_000
_ALL_CELLS = 2**62  # a table that is not written out would have no rows
_LARGEST = 1e12  # doubles tell larger numbers apart too coarsely to pivot on


@np.errstate(all="ignore")  # numbers that are too large are refused at the end
def linearise(grounded: Grounded) -> Linearised | None:
    """None if too little of the model is linear."""
    stage = first_stage(grounded)
    circuit, indicators = stage.circuit, Indicators(stage)
    if circuit.sizes[indicators.is_spread].sum() > _MOST_INDICATORS:
        return None
    hard, is_table = stage.hard.terms[~indicators.covers], indicators.is_table
    objective = stage.levels[1].terms if stage.costs else hard[:0]

    relations = Relations(circuit)
    relations.push_down(objective)
    is_row = is_table[hard.node] | np.isin(circuit.op[hard.node], (Op.VARIABLE, Op.SUM))
    relations.add(filled(0, int(is_row.sum())), hard[is_row], np.arange(is_row.sum()))
    relations.bound(hard[~is_row])
    unruly = _relate(relations, is_table)

    # What has no rule is held as it is. Where that leaves too little, a few constraints may be ignored.
    is_held = circuit.reachable(join([unruly, circuit.variable_nodes[indicators.is_held]]))
    if is_held[circuit.variable_nodes].mean() > _MOST_HELD:
        is_few = len(unruly) <= 1 + _MOST_IGNORED * len(circuit.sizes)
        if not is_few or indicators.is_held.any() or circuit.reachable(objective.node)[unruly].any():
            return None
        is_held[:] = False

    analysis = stage.analysis  # anew, if choices have joined the nodes
    analysis.tabulated[:], analysis.exact[:] = np.pad(is_table, (0, len(circuit) - len(is_table))), False
    rows = indicators.written_into(_rows(analysis, relations, objective))
    linearised = assemble(analysis, relations, rows, is_held, bool(stage.costs and stage.costs[0].real))
    program = linearised.program
    numbers = (program.low, program.high, program.cost, program.limit, program.rows.coef)
    is_tame = all((np.abs(column) < _LARGEST).all() for column in numbers)
    return linearised if is_tame and len(program.limit) and not program.is_held.all() else None


def _relate(relations: Relations, is_table: Array) -> Array:
    """Add the rows of all nodes that matter, from the top down. Returns the nodes that have no rule."""
    circuit, unruly = relations.circuit, []
    for batch in reversed(list(circuit.batches(~is_table))):
        matters = relations.needs_floor[batch.nodes] | relations.needs_roof[batch.nodes]
        is_ruled = has_rule(circuit, batch)
        unruly.append(batch.nodes[matters & ~is_ruled])
        if (matters & is_ruled).any():
            relations.relate(batch.op, batch.nodes[matters & is_ruled])
    return join(unruly, np.int32)


def _rows(analysis: Analysis, relations: Relations, objective: Terms) -> Rows:
    """A sum that is used too often to be written out becomes a column with a row of its own."""
    circuit, is_defined = analysis.circuit, np.zeros(len(analysis.circuit), bool)
    items = Terms.concat([objective, *relations.items])
    rows, verbatim, parts = join([filled(-1, len(objective)), *relations.rows]), None, []
    while True:
        parts.append(analysis.forms(items, rows + 1, relations.count + 1, verbatim, _ALL_CELLS))
        nodes = distinct(parts[-1].source[parts[-1].source >= analysis.first_node_source])
        nodes = nodes - analysis.first_node_source
        if not len(nodes := nodes[(circuit.op[nodes] == Op.SUM) & ~is_defined[nodes]]):
            break
        relations.define_sums(nodes)
        items, rows, is_defined[nodes] = relations.items[-1], relations.rows[-1], True
        verbatim = is_defined[items.node]
    return Rows(
        row=join([part.row for part in parts]) - 1,
        source=join([part.source for part in parts]),
        coef=join([part.coef for part in parts], np.float64),
        limit=-np.sum(
            [np.pad(part.const[1:], (0, len(parts[-1].const) - len(part.const))) for part in parts], 0
        ),
        is_equality=join(relations.is_equality, bool),
        defines=analysis.first_node_source + join(relations.defines),
    )
