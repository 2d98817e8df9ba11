"""Circuits and inverses hold by construction: their values are read off a list or a permutation."""

import numpy as np

from lsm.compiler.circuit import Terms
from lsm.compiler.circuit.deals import Fact
from lsm.compiler.ground.coercion import as_numbers
from lsm.compiler.ground.frames import Frame
from lsm.compiler.ground.sequences import as_collection, spread
from lsm.compiler.ground.values import Paths, Value
from lsm.minizinc.arcs import Arcs
from lsm.minizinc.system import Arrangement

_TABULATED = range(8, 3000)


def declaration(arrangement: Arrangement, name: str) -> str:
    """A circuit lists the nodes that follow its last one, which stays in place."""
    size = len(arrangement.slots)
    if arrangement.kind == "inverse":
        return f"var {name}: permutation(0..{size // 2 - 1})"
    if arrangement.kind == "subcircuit":
        return f"var {name}: list(0..{size - 1})"
    return f"var {name}: list(0..{size - 2}) constraint Partition([{name}])"


def values(arrangement: Arrangement, frame: Frame, variable: Value) -> Terms:
    """Of its `slots`, and then of its `order`."""
    world, nodes = frame.world, np.arange(len(arrangement.slots))
    if isinstance(variable, Paths) and variable.variables.known is None:
        return Terms.concat([_successors(arrangement, variable), _order(arrangement, variable)])
    order = as_numbers(frame, spread(world, as_collection(frame, variable)).values)
    if arrangement.kind == "inverse" and order.is_data:
        return Terms.concat([order, Terms.data(order.const.argsort())])
    if arrangement.kind == "inverse":
        return Terms.concat([order, world.circuit.positions(world.circuit.first.item(order.node[0]))])
    cycle = np.append(order.const, nodes[-1:] if arrangement.kind == "circuit" else nodes[:0])
    nodes[cycle] = np.roll(cycle, -1)
    places = np.append(order.const, order.const.argsort())
    return Terms.data(np.append(nodes, places[: len(arrangement.order)]))


def arcs(arrangement: Arrangement, variable: Value) -> Arcs | None:
    """Those of a circuit that is searched, unless they are too few to matter or too many to tabulate."""
    size = len(arrangement.slots)
    if arrangement.kind == "circuit" and isinstance(variable, Paths) and variable.variables.known is None:
        return Arcs(variable, size) if size in _TABULATED else None
    return None


def _successors(arrangement: Arrangement, path: Paths) -> Terms:
    lists, algebra = path.variables, path.variables.world.algebra
    size = len(arrangement.slots) - (arrangement.kind == "circuit")
    if not size:
        return Terms.constant(0, 1)
    members, numbers = Terms.data(np.arange(size)), path.numbers.repeat(size)
    following = lists.of_members(Fact.NEXT, numbers, members)
    first = lists.fact(Fact.FIRST, lists.places[numbers])
    is_last = algebra.equal(following, members)
    if arrangement.kind == "circuit":  # each is a function of one variable, so its costs can be tabulated
        return Terms.concat([algebra.select(is_last, Terms.constant(size, size), following), first[:1]])
    return algebra.select(is_last, algebra.select(lists.holds(numbers, members), first, members), following)


def _order(arrangement: Arrangement, path: Paths) -> Terms:
    lists, members = path.variables, np.arange(len(arrangement.order) // 2)
    if not len(members):
        return Terms.constant(0, 0)
    lists.length(path.numbers)  # the search keeps items only together with their number
    nodes = lists.fact(Fact.ITEM, lists.deals.item_offsets[lists.places[path.numbers]] + members)
    ranks = lists.of_members(Fact.RANK, path.numbers.repeat(len(members)), Terms.data(members))
    return Terms.concat([nodes, ranks])
