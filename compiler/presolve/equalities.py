"""An equality defines one of its variables, which becomes an expression and is not searched."""

import numpy as np

from lsm.compiler.circuit import DEEP, Circuit, Op, Terms
from lsm.compiler.columns import (
    Array,
    distinct,
    group_offsets,
    groups,
    join,
    owners,
    reduce_rows,
    spans,
    stable_order,
    sum_rows,
)
from lsm.compiler.presolve.equations import Equations, clipped, equations
from lsm.compiler.presolve.stage import Rewrite, Stage

# A longer chain of definitions is cut by a variable that stays, since a change runs down all of it.
_LONGEST_CHAIN = 400
_WAVE_BUDGET = 100_000_000  # each wave of definitions costs a glance at every node
_MOST_STEPS = 50_000
_MOST_PAIRS = 5_000_000


def define_by_equalities(stage: Stage) -> Rewrite | None:
    circuit, rules, affine = stage.circuit, stage.rules, stage.rules.algebra.affine
    if not (circuit.op.take(stage.hard.terms.node) == Op.ABS).any():
        return None
    sums = equations(stage, (Op.ABS,))
    if not len(items := _items_to_define(circuit, sums)):
        return None
    left_out = np.zeros(len(sums.row), bool)
    left_out[items] = True
    rows, variables = sums.row[items], sums.variable[items]
    wanted = affine(sums.rest(stage, rows, left_out), -sums.items.coef[items])
    longest = min(_LONGEST_CHAIN, _WAVE_BUDGET // len(circuit))
    wave = _waves(*_dependencies(circuit, variables, wanted.node), longest)
    if not len(kept := (wave >= 0).nonzero()[0]):
        return None
    rows, variables, wanted = rows[kept], variables[kept], wanted[kept]
    definitions = clipped(stage, wanted, variables)
    below = rules.hinge(affine(wanted, -1, stage.low[variables]))
    above = rules.hinge(affine(wanted, shift=-stage.high[variables]))
    return Rewrite(
        [(variables[some], definitions[some]) for _, some in groups(wave[kept])],
        dropped=sums.atoms[rows],
        added=affine(Terms.concat([below, above]), np.tile(sums.scale[rows], 2)),
        added_origin=np.tile(stage.hard.origin[sums.atoms[rows]], 2),
    )


def _items_to_define(circuit: Circuit, sums: Equations) -> Array:
    """At most one for each row and for each variable: the widest, and of those the last declared."""

    def greatest(column: Array) -> Array:
        return reduce_rows(np.maximum, column, sums.offsets).take(sums.row)

    low, high = circuit.bounds(sums.items)
    reach, step = high - low, np.abs(sums.items.coef)
    count = sum_rows(sums.items.symbolic, sums.offsets)[sums.row]
    able = (
        (sums.variable >= 0) & (step == 1) & (count > 1) & (greatest(circuit.level[sums.items.node]) < DEEP)
    )
    # The variable must be able to absorb a step of any other term. One of many Booleans cannot absorb much.
    able &= (reach >= greatest(step)) & ((reach > 1) | (count == 2))
    able &= (reach > 4) | (count <= 4) | (reach == greatest(reach))
    # At a network's node each flow has another end. To define one would hide the paths that moves follow.
    is_arc = np.bincount(sums.variable + 1)[sums.variable + 1] * (sums.variable >= 0) > 1
    able &= (count < 3) | (sum_rows(is_arc, sums.offsets)[sums.row] < count)
    items = able.nonzero()[0]
    items = items[np.lexsort((-sums.variable[items], -reach[items], sums.row[items]))]
    items = items[np.unique(sums.row[items], return_index=True)[1]]
    return np.sort(items[np.unique(sums.variable[items], return_index=True)[1]])


def _dependencies(circuit: Circuit, variables: Array, nodes: Array) -> tuple[Array, Array, Array]:
    """Pairs of a definition and one that it uses, and a mask of the definitions too large to look through."""
    number = np.full(len(circuit), -1)
    number[circuit.variable_nodes[variables]] = np.arange(len(variables))
    users, used, user, pairs = [], [], np.arange(len(nodes)), 0
    too_large = np.zeros(len(nodes), bool)
    while len(nodes):
        defined = number[nodes] >= 0
        users.append(user[defined])
        used.append(number[nodes[defined]])
        pairs += int(circuit.arity[nodes].sum())
        if pairs > _MOST_PAIRS:
            too_large[user[circuit.arity[nodes] > 0]] = True
            break
        arguments, offsets = circuit.arguments(nodes)
        user, nodes = np.divmod(distinct(user[owners(offsets)] * len(circuit) + arguments.node), len(circuit))
    user = join(users)
    return user[~too_large[user]], join(used)[~too_large[user]], too_large


def _waves(user: Array, used: Array, refused: Array, longest: int) -> Array:
    """For each definition a number above those of the definitions it uses, or -1 if it is not to be made."""
    count = len(refused)
    offsets, user = group_offsets(used, count), user[stable_order(used)]
    wave, waiting, done = np.where(refused, -1, 0), np.bincount(user, minlength=count), np.zeros(count, bool)
    ready, cycle_breakers = (waiting == 0).nonzero()[0], 1
    for _ in range(_MOST_STEPS):
        if not len(ready):
            if done.all():
                break
            ready = (~done).nonzero()[0][:cycle_breakers]
            wave[ready], cycle_breakers = -1, 2 * cycle_breakers
        wave[ready[wave[ready] >= longest]], done[ready] = -1, True
        counts = offsets[ready + 1] - offsets[ready]
        woken, after = user[spans(offsets[ready], counts)], wave[ready].repeat(counts)
        woken, after = woken[~done[woken]], after[~done[woken]]
        np.maximum.at(wave, woken, after + 1)
        np.subtract.at(waiting, woken, 1)
        ready = distinct(woken[waiting[woken] == 0])
    return np.where(done, wave, -1)
