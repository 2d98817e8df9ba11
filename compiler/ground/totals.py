"""A sum along list variables, of data about each member or each two neighbours, is one variable a list."""

from collections.abc import Sequence

import numpy as np

from lsm.compiler.circuit import Terms
from lsm.compiler.circuit.deals import Totals
from lsm.compiler.columns import Array, filled
from lsm.compiler.ground.arithmetic import finite
from lsm.compiler.ground.coercion import as_numbers
from lsm.compiler.ground.frames import Frame
from lsm.compiler.ground.loops import Turns, looped, visiting
from lsm.compiler.ground.values import Paths, zeros
from lsm.compiler.ground.vectors import exceeds, masked, total_by_row
from lsm.compiler.ground.walks import Visit, Walk, permutation_indexed, walk_of
from lsm.compiler.structure.support import Support
from lsm.dsl import syntax
from lsm.dsl.syntax import Clause, Expression, Loop

_LARGEST_WHOLE = 2.0**51  # so that doubles add integers exactly
_LARGEST_REAL = 1e200
_PRECISION = 60  # bits in which a sum of floats is held


def total(frame: Frame, item: Expression, clauses: Sequence[Clause]) -> Terms:
    """`sum(item for clauses)`."""
    world, sums = frame.world, []
    at = next((at for at in range(len(clauses)) if _may_walk(frame, item, clauses, at)), len(clauses))
    turns = Turns(frame, clauses[:at], [looped(item, clauses[at:])])
    for inner in turns:
        if at == len(clauses):
            terms = as_numbers(inner, inner.evaluate(item))
        else:
            terms = _along(inner, item, clauses[at:], turns.kinds(inner, clauses, at, [item]))
        sums.append((inner.rows_in(frame), masked(world, inner.present, terms)))
    for part in turns.deferred:
        frame.report(part.faults)
    return finite(frame, total_by_row(world, sums, frame.size)).terms


def _may_walk(frame: Frame, item: Expression, clauses: Sequence[Clause], at: int) -> bool:
    """Whether a clause is a loop over something that variables decide, other than a whole array."""
    world, loop, names = frame.world, clauses[at], syntax.names_used(clauses[: at + 1])
    if not isinstance(loop, Loop):
        return False
    if permutation_indexed(frame, loop, looped(item, clauses[at + 1 :])):
        return True
    source = loop.source
    if (
        isinstance(source, syntax.Name)
        and source.name in names - frame.names
        and world.names[source.name].layout.axes
    ):
        return False
    return any(name in world.varying or isinstance(frame.column(name), Paths) for name in names)


def _along(frame: Frame, item: Expression, clauses: Sequence[Clause], kinds: Array | None) -> Terms:
    world, loop, rest, sums = frame.world, clauses[0], clauses[1:], []
    assert isinstance(loop, Loop)
    source, faults = frame.attempt(loop.source)
    if not (walk := walk_of(frame, loop, source, looped(item, rest))):
        turns = Turns(frame, [loop], [looped(item, rest)])
        sums = [(t.rows_in(frame), masked(world, t.present, total(t, item, rest))) for t in turns]
        frame.faults += [part.faults for part in turns.deferred]
        return total_by_row(world, sums, frame.size)
    frame.faults += [faults] if faults else []
    visits = list(walk.ends())
    if (inner := _summarised(frame, walk, loop, item, rest)) is None:
        visits.append(walk.members(kinds))
    else:
        sums.append((walk.rows, inner))
    for child in (visiting(frame, visit, loop.pattern) for visit in visits):
        if child.size:
            sums.append((child.rows, masked(world, child.present, total(child, item, rest))))
            frame.absorb(child, child.present)
    return total_by_row(world, sums, frame.size)


def _summarised(
    frame: Frame, walk: Walk, loop: Loop, item: Expression, clauses: Sequence[Clause]
) -> Terms | None:
    """The sum of the inner turns, if their terms depend on nothing but their members."""
    world, circuit, deals = frame.world, frame.world.circuit, walk.variables.deals
    probe, size = len(circuit.sizes), max(deals.members[walk.variables.deal_of(walk.numbers)].max(), 1)
    probes = circuit.variables(filled(size, 3))
    one, other, position = (probes[filled(at, frame.size)] for at in range(3))
    items = walk.inner(walk.rows, [one, other] if walk.of_pairs else [one], lambda: position)
    child = visiting(frame, Visit(walk.rows, items), loop.pattern)
    terms, faults = total(child, item, clauses), child.take_faults()
    undefined = faults.by_row(world, frame.size)[0] if faults else zeros(0)
    nodes = np.concatenate([terms.node, undefined.node])
    support = Support(circuit, circuit.reachable(nodes))
    is_plain = (nodes == 0) | ((support.first[nodes] >= probe) & (support.second[nodes] <= probe + 1))
    reach = max(np.abs(end, dtype=np.float64).max() for end in circuit.bounds(Terms.nodes(nodes, True)))
    if not is_plain.all() or reach * size >= (_LARGEST_REAL if circuit.real[nodes].any() else _LARGEST_WHOLE):
        return None
    if faults:
        frame.undefined(exceeds(world, _sums(walk, undefined, probe), zeros(frame.size)), "undefined")
    return _sums(walk, terms, probe)


def _sums(walk: Walk, terms: Terms, probe: int) -> Terms:
    algebra, circuit, variables = walk.world.algebra, walk.world.circuit, walk.variables
    rows = terms.symbolic.nonzero()[0]
    nodes, numbers = terms.node[rows], walk.numbers[rows]
    members = variables.deals.members[variables.deal_of(numbers)]
    low, high = circuit.bounds(Terms.nodes(nodes, True))
    low, high = np.minimum(low, 0) * members, np.maximum(high, 0) * members
    unit = np.where(circuit.real[nodes], 2.0 ** np.maximum(np.frexp(high - low)[1] - _PRECISION, -900), 1)
    least, most = (np.floor(low / unit).astype(np.int64), np.ceil(high / unit).astype(np.int64))
    # Rounding may carry a sum of floats a little past its bounds.
    margin = circuit.real[nodes] * 2**20
    least, most = least - margin * (least < 0), most + margin * (most > 0)
    first, places = len(circuit.sizes), variables.places[numbers]
    variables.deals.totals.append(Totals(first, places, nodes, probe, walk.of_pairs, unit, least))
    sums = algebra.affine(circuit.variables(most - least + 1), shift=least)
    sums = algebra.affine(sums, terms.coef[rows] * unit if terms.real else terms.coef[rows])
    length = variables.length(walk.numbers)
    turns = algebra.subtract(length, variables.is_used(walk.numbers)) if walk.of_pairs else length
    parts = [(rows, sums), (walk.rows, algebra.multiply(turns, Terms.data(terms.const)))]
    return total_by_row(walk.world, parts if terms.const.any() else parts[:1], len(terms))
