"""A variable that objectives push, and only a constraint or two hold back, goes as far as they let it."""

import numpy as np

from lsm.compiler.circuit import Op, Terms
from lsm.compiler.columns import Array, distinct, join, offsets_of, reduce_rows, stable_order, sum_rows
from lsm.compiler.presolve.equations import Equations, clipped, equations
from lsm.compiler.presolve.stage import Rewrite, Stage

_MOST_LIMITS = 2  # a variable under more constraints is a bound that the search steers by


def define_slacks(stage: Stage) -> Rewrite | None:
    pull = _pull(stage)
    if not pull.any() or not (pull := pull * ~stage.is_shuffled).any():
        return None
    sums = equations(stage, (Op.HINGE, Op.ABS, Op.ANY))
    limiting = _limits(stage, sums, pull)
    return _definitions(stage, sums, pull, limiting) if limiting.any() else None


def _pull(stage: Stage) -> Array:
    """By variable: 1 if the objectives' linear terms all want it high, -1 if low, else 0."""
    circuit = stage.circuit
    up, down = (np.zeros(len(circuit.sizes), bool) for _ in range(2))
    for atoms in stage.levels[1:]:
        linear = atoms.terms[circuit.op[atoms.terms.node] == Op.VARIABLE]
        up[circuit.first[linear.node[linear.coef < 0]]] = True
        down[circuit.first[linear.node[linear.coef > 0]]] = True
    return up.astype(np.int8) - down


def _uses(stage: Stage) -> Array:
    """By node: how many live nodes and atoms refer to it, leaving out the linear terms of objectives."""
    circuit = stage.circuit
    curved = (atoms.terms.node[circuit.arity[atoms.terms.node] > 0] for atoms in stage.levels[1:])
    roots = join([stage.hard.terms.node, *curved], np.int32)
    uses = np.bincount(roots, minlength=len(circuit))
    for children in circuit.children(circuit.reachable(roots).nonzero()[0]):
        np.add.at(uses, children, 1)
    return uses


def _limits(stage: Stage, sums: Equations, pull: Array) -> Array:
    """A mask of the items in which a constraint holds back a variable that can be defined."""
    circuit, uses, variables = stage.circuit, _uses(stage), len(pull)
    variable, row, coef = sums.variable, sums.row, sums.items.coef
    in_equality = sums.is_equality[row]

    def throughout(mask: Array) -> Array:
        return reduce_rows(np.logical_and, mask, sums.offsets).take(row)

    # All uses of a slack are in plain sight, in constraints whose nodes serve nothing else.
    direct = (variable >= 0) & throughout(uses[sums.within] == 1)
    in_sight = np.bincount(variable[direct], minlength=variables) == uses[circuit.variable_nodes]
    raises_sum = pull[variable] * coef > 0
    limiting = direct & (in_sight & (pull != 0))[variable] & (in_equality | raises_sum)
    usable = np.bincount(variable[limiting], minlength=variables) <= _MOST_LIMITS
    limiting &= usable[variable]

    # An inequality may hold back one slack; an equality one on each side, that is in nothing else.
    raisers, lowerers = (sum_rows(limiting & side, sums.offsets)[row] for side in (raises_sum, ~raises_sum))
    is_unit = np.abs(coef) == 1
    is_pair = (lowerers == 1) & throughout(~limiting | (is_unit & (uses[sums.items.node] == 1)))
    fits = (raisers == 1) & (is_pair | ~in_equality)
    # A Boolean with a big M would hide how far off a sum is, which matters if many terms make it up.
    fits &= is_unit | (circuit.sizes[variable] > 2) | (sum_rows(sums.items.symbolic, sums.offsets)[row] == 2)
    # Nor is a Boolean a slack among others that have a price: it is one of the options, as in a covering.
    is_option = (variable >= 0) & raises_sum & (circuit.sizes[variable] == 2)
    fits &= ~is_option | (sum_rows(is_option, sums.offsets)[row] == 1)
    usable[variable[limiting & ~fits]] = False

    # No definition may use another.
    defines = ~throughout(~(limiting & usable[variable]))
    usable[variable[direct & ~limiting & defines]] = False
    # One slack alone would make an equality an inequality.
    usable[variable[limiting & in_equality & ~throughout(~limiting | usable[variable])]] = False
    mask: Array = limiting & usable[variable]
    return mask


def _definitions(stage: Stage, sums: Equations, pull: Array, limiting: Array) -> Rewrite:
    rules, affine = stage.rules, stage.rules.algebra.affine
    items = limiting.nonzero()[0]
    items = items[stable_order(sums.variable[items])]
    variable, row, coef = sums.variable[items], sums.row[items], sums.items.coef[items]
    variables, limits = np.unique(variable, return_counts=True)
    step = np.abs(coef)

    # With every slack where the objectives would have it, by how much is each limit passed?
    wish = np.where(pull > 0, stage.high, stage.low)
    at_wish = np.zeros(len(sums.atoms), np.int64)
    np.add.at(at_wish, row, coef * wish[variable])
    total = affine(sums.rest(stage, row, limiting), shift=at_wish[row])
    excess = retreat = affine(total, np.sign(pull[variable] * coef))
    if len(wide := (step > 1).nonzero()[0]):
        rounded_up = affine(excess[wide], shift=step[wide] - 1)
        retreat = excess.replaced(
            wide, rules.algebra.apply(Op.FLOOR_DIVIDE, rounded_up, Terms.data(step[wide]))
        )
    furthest = affine(rules.maximum(retreat, offsets_of(limits)), -pull[variables], wish[variables])
    room = (stage.high - stage.low)[variable] * step
    return Rewrite(
        [(variables, clipped(stage, furthest, variables))],
        dropped=sums.atoms[distinct(row)],
        added=affine(rules.hinge(affine(excess, shift=-room)), sums.scale[row]),
        added_origin=stage.hard.origin[sums.atoms[row]],
    )
