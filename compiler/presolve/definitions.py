"""Variables that the others determine become expressions, and are not searched.

An equality defines one of its variables. A variable that only an objective pushes one way, and only a
constraint or two hold back, is defined as going as far as they let it.
"""

from dataclasses import dataclass

import numpy as np

from lsm.compiler.circuit import Circuit, Op, Terms
from lsm.compiler.columns import (
    Array,
    chunks,
    group_offsets,
    groups,
    join,
    lengths,
    offsets_of,
    owners,
    reduce_rows,
    spans,
    stable_order,
    sum_rows,
)
from lsm.compiler.presolve.stage import Rewrite, Stage
from lsm.compiler.simplify.sums import open_sums

_MOST_LIMITS = 2  # a variable under more constraints is a bound that the search steers by
_MOST_WAVES = 500
_MOST_PAIRS = 5_000_000


@dataclass(frozen=True)
class Sums:
    """Constraints on integers that a sum is 0, or at most 0: h is `scale` times its size or its excess."""

    atoms: Array
    is_equality: Array
    scale: Array
    items: Terms
    offsets: Array
    row: Array
    variable: Array  # by item: the variable that it is, if that may be defined, or -1
    alone: Array  # by row: whether nothing else uses its nodes


def _sums(stage: Stage, ops: tuple[Op, ...], uses: Array | None = None) -> Sums:
    circuit, algebra, terms = stage.circuit, stage.rules.algebra, stage.hard.terms
    op = circuit.op[terms.node]
    usable = np.where(op == Op.ANY, terms.coef + terms.const == 0, (terms.const == 0) & (terms.coef > 0))
    usable &= np.isin(op, ops) & stage.hard.is_whole & ~circuit.real_arguments[terms.node]
    atoms = (usable & stage.analysis.is_modest(terms)).nonzero()[0]
    nodes, is_clause = terms.node[atoms], op[atoms] == Op.ANY
    items, offsets = circuit.arguments(nodes)
    rows = owners(offsets)
    inline = (circuit.op[items.node] == Op.SUM) & ~is_clause[rows]
    alone = np.ones(len(atoms), bool)
    if uses is not None:
        alone = (uses[nodes] == 1) & reduce_rows(np.logical_and, ~inline | (uses[items.node] == 1), offsets)
    items, parent = open_sums(algebra, algebra.affine(items, np.where(is_clause[rows], -1, 1)), inline)
    items, rows = Terms.concat([items, Terms.data(is_clause)]), join([rows[parent], np.arange(len(atoms))])
    order = stable_order(rows)
    items, rows = items[order], rows[order]
    variable = np.where(circuit.op[items.node] == Op.VARIABLE, circuit.first[items.node], -1)
    shuffled = stage.in_permutation | stage.arguments_of(Op.DISTINCT) | stage.arguments_of(Op.COMPONENTS)
    variable[shuffled[variable]] = -1
    scale = np.abs(terms.coef[atoms]).astype(np.int64)
    return Sums(
        atoms, op[atoms] == Op.ABS, scale, items, group_offsets(rows, len(atoms)), rows, variable, alone
    )


def _rest(stage: Stage, sums: Sums, rows: Array, left_out: Array) -> Terms:
    """The given rows' sums, without the variables of the marked items."""
    counts = lengths(sums.offsets)[rows]
    at = spans(sums.offsets[rows], counts)
    items = sums.items[at]
    return stage.rules.total(Terms.where(left_out[at], Terms.data(items.const), items), offsets_of(counts))


def _clipped(stage: Stage, terms: Terms, variables: Array) -> Terms:
    rules, low, high = stage.rules, stage.low[variables], stage.high[variables]
    raised = rules.algebra.affine(rules.hinge(rules.algebra.affine(terms, shift=-low)), -1, high - low)
    return rules.algebra.affine(rules.hinge(raised), -1, high)


def define_by_equalities(stage: Stage) -> Rewrite | None:
    circuit, rules = stage.circuit, stage.rules
    if not (circuit.op[stage.hard.terms.node] == Op.ABS).any():
        return None
    sums = _sums(stage, (Op.ABS,))
    low, high = circuit.bounds(sums.items)
    reach, count = high - low, sum_rows(sums.items.symbolic, sums.offsets)[sums.row]
    # The variable must be able to absorb a step of any other term. One of many Booleans cannot absorb much.
    able = (sums.variable >= 0) & (np.abs(sums.items.coef) == 1) & (count > 1) & ((reach > 1) | (count == 2))
    able &= reach >= reduce_rows(np.maximum, np.abs(sums.items.coef), sums.offsets)[sums.row]
    able &= (reach > 4) | (count <= 4) | (reach == reduce_rows(np.maximum, reach, sums.offsets)[sums.row])
    items = able.nonzero()[0]
    items = items[np.lexsort((-sums.variable[items], -reach[items], sums.row[items]))]
    items = items[np.unique(sums.row[items], return_index=True)[1]]
    items = np.sort(items[np.unique(sums.variable[items], return_index=True)[1]])
    if not len(items):
        return None
    left_out = np.zeros(len(sums.row), bool)
    left_out[items] = True
    rows, variables = sums.row[items], sums.variable[items]
    wanted = rules.algebra.affine(_rest(stage, sums, rows, left_out), -sums.items.coef[items])
    wave = _waves(circuit, variables, wanted.node)
    rows, variables, wanted, wave = rows[wave >= 0], variables[wave >= 0], wanted[wave >= 0], wave[wave >= 0]
    if not len(rows):
        return None
    definitions = _clipped(stage, wanted, variables)
    below = rules.hinge(rules.algebra.affine(wanted, -1, stage.low[variables]))
    above = rules.hinge(rules.algebra.affine(wanted, shift=-stage.high[variables]))
    return Rewrite(
        [(variables[some], definitions[some]) for _, some in groups(wave)],
        dropped=sums.atoms[rows],
        added=rules.algebra.affine(Terms.concat([below, above]), np.tile(sums.scale[rows], 2)),
        added_origin=np.tile(stage.hard.origin[sums.atoms[rows]], 2),
    )


def _waves(circuit: Circuit, variables: Array, nodes: Array) -> Array:
    """For each definition a number above those of the definitions it uses, or -1 to break a cycle."""
    number = np.full(len(circuit), -1)
    number[circuit.variable_nodes[variables]] = np.arange(len(variables))
    users, used, user, total = [], [], np.arange(len(nodes)), 0
    wave = np.zeros(len(nodes), np.int64)
    while len(nodes):
        users.append(user[number[nodes] >= 0])
        used.append(number[nodes][number[nodes] >= 0])
        total += int(circuit.arity[nodes].sum())
        if total > _MOST_PAIRS:
            wave[user[circuit.arity[nodes] > 0]] = -1
            break
        arguments, offsets = circuit.arguments(nodes)
        user, nodes = np.divmod(
            np.unique(user[owners(offsets)] * len(circuit) + arguments.node), len(circuit)
        )
    user, needed = join(users), join(used)
    pending, release = wave == 0, 1
    for depth in range(_MOST_WAVES):
        user, needed = (side[pending[user] & pending[needed]] for side in (user, needed))
        ready = pending.copy()
        ready[user] = False
        wave[ready] = depth
        if not ready.any():
            ready[pending.nonzero()[0][:release]] = True
            wave[ready], release = -1, 2 * release
        if not (pending := pending & ~ready).any():
            break
    wave[pending] = -1
    return wave


def define_slacks(stage: Stage) -> Rewrite | None:
    circuit, rules = stage.circuit, stage.rules
    pull = _pull(stage)
    if not pull.any():
        return None
    uses = _uses(stage)
    sums = _sums(stage, (Op.HINGE, Op.ABS, Op.ANY), uses)
    variable, row, coef = sums.variable, sums.row, sums.items.coef
    direct = (variable >= 0) & sums.alone[row]
    pull[np.bincount(variable[direct], minlength=len(pull)) != uses[circuit.variable_nodes]] = 0
    limiting = direct & (pull[variable] != 0) & (sums.is_equality[row] | (pull[variable] * coef > 0))
    limits = np.bincount(variable[limiting], minlength=len(pull))
    # An equality is two limits, and may hold back one variable on each side that is in nothing else.
    usable = (limits > 0) & (limits <= _MOST_LIMITS)
    limiting &= usable[variable]
    side = (pull[variable] * coef > 0).astype(np.int64)
    rivals = np.bincount(2 * row[limiting] + side[limiting], minlength=2 * len(sums.atoms)).reshape(-1, 2)
    fits = np.where(sums.is_equality, (rivals == 1).all(axis=1), rivals[:, 1] == 1)[row]
    fits &= ~sums.is_equality[row] | ((np.abs(coef) == 1) & (uses[sums.items.node] == 1))
    fits &= ~sums.is_equality[row] | reduce_rows(np.logical_and, fits | ~limiting, sums.offsets)[row]
    fits &= (np.abs(coef) == 1) | (circuit.sizes[variable] > 2)  # a big M hides how far off the sum is
    usable[variable[limiting & ~fits]] = False
    # No definition may use another.
    usable[
        variable[
            direct & ~limiting & reduce_rows(np.logical_or, limiting & usable[variable], sums.offsets)[row]
        ]
    ] = False
    limiting &= usable[variable]
    if not limiting.any():
        return None

    items = limiting.nonzero()[0]
    items = items[stable_order(variable[items])]
    variables, per_variable = np.unique(variable[items], return_counts=True)
    sign, step = np.where(side[items], 1, -1), np.abs(coef[items])
    # With every slack where the objective would have it, by how much is each limit passed?
    wish = np.where(pull > 0, stage.high, stage.low)
    at_wish = sum_rows(np.where(limiting, coef * wish[variable], 0), sums.offsets)
    rest = rules.algebra.affine(_rest(stage, sums, row[items], limiting), shift=at_wish[row[items]])
    excess = rules.algebra.affine(rest, sign)
    retreat = excess
    if len(wide := (step > 1).nonzero()[0]):
        divided = rules.algebra.apply(
            Op.FLOOR_DIVIDE, rules.algebra.affine(excess[wide], shift=step[wide] - 1), Terms.data(step[wide])
        )
        retreat = Terms.assemble(len(items), [(np.arange(len(items)), excess), (wide, divided)])
    furthest = rules.algebra.affine(
        rules.maximum(retreat, offsets_of(per_variable)), -pull[variables], wish[variables]
    )
    room = (stage.high - stage.low)[variable[items]] * step
    return Rewrite(
        [(variables, _clipped(stage, furthest, variables))],
        dropped=sums.atoms[np.unique(row[items])],
        added=rules.algebra.affine(
            rules.hinge(rules.algebra.affine(excess, shift=-room)), sums.scale[row[items]]
        ),
        added_origin=stage.hard.origin[sums.atoms[row[items]]],
    )


def _pull(stage: Stage) -> Array:
    """By variable: 1 if the objectives are linear in it and all want it high, -1 if low, else 0."""
    circuit = stage.circuit
    up, down = (np.zeros(len(circuit.sizes), bool) for _ in range(2))
    for atoms in stage.levels[1:]:
        linear = atoms.terms[circuit.op[atoms.terms.node] == Op.VARIABLE]
        up[circuit.first[linear.node[linear.coef < 0]]] = down[
            circuit.first[linear.node[linear.coef > 0]]
        ] = True
    return up.astype(np.int64) - down


def _uses(stage: Stage) -> Array:
    """By node: how many live nodes and atoms refer to it, leaving out the linear terms of objectives."""
    circuit = stage.circuit
    roots = join(
        [stage.hard.terms.node, *(a.terms.node[circuit.arity[a.terms.node] > 0] for a in stage.levels[1:])]
    )
    live = circuit.reachable(roots).nonzero()[0]
    uses = np.bincount(roots, minlength=len(circuit))
    for part in chunks(circuit.arity[live]):
        np.add.at(uses, circuit.arguments(live[part])[0].node, 1)
    return uses
