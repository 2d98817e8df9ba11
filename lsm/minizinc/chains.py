"""An amount that is carried along a circuit, such as a load or a time, worked out position by position.

Only the freedom that its links leave is then searched. The constraints themselves all stay.
"""

from typing import NamedTuple

import numpy as np

from lsm.compiler.columns import Array, offsets_of
from lsm.minizinc.parser import FALSE, TRUE, Ragged
from lsm.minizinc.relations import Kind
from lsm.minizinc.system import Part, Request


class Link(NamedTuple):
    """What is added from a node to its successor: a linear form, or at least that."""

    terms: dict[int, int]
    constant: int
    is_exact: bool


class Chain(NamedTuple):
    amounts: Array  # by node
    links: dict[int, Link]  # by node; none from the last to a variable


def carry(request: Request, chain: Chain, nodes: Array, positions: Array) -> None:
    """A constant amount starts afresh. Where links leave room, an amount waits for its least value."""
    system, size = request.out.system, len(chain.amounts)
    steps = request.read(_steps(request, chain), np.roll(nodes, 1))
    is_variable = system.is_variable[chain.amounts]
    least, is_fixed, sums, raised, carried = (system.fresh(size) for _ in range(5))
    request.define(Kind.LOOKUP, least, Part(nodes), datum=system.table(system.low[chain.amounts]))
    request.define(Kind.LOOKUP, is_fixed, Part(nodes), datum=system.table(1 - is_variable))
    request.define(Kind.SUM, sums, Part(np.append(FALSE, carried[:-1])), Part(steps))
    waits = not all(link.is_exact for link in chain.links.values())
    request.define(Kind.EXTREME, raised, Part(sums), *[Part(least)] * waits, datum=1)
    request.define(Kind.CASES, carried, Part(is_fixed), Part(TRUE), Part(least), Part(raised))
    by_node = np.append(request.read(carried, positions), carried[-1])
    request.define(Kind.SUM, chain.amounts[is_variable], Part(by_node[is_variable]))


def _steps(request: Request, chain: Chain) -> Array:
    """By node, what is added on leaving it. From the last, that is the first amount itself."""
    system, size = request.out.system, len(chain.amounts)
    low, high = system.low[chain.amounts].min().item(), system.high[chain.amounts].max().item()
    forms = []
    for node in range(size):
        terms, constant, is_exact = chain.links.get(node, Link({}, 0, False))
        if not is_exact:
            ends = (low, high) if node == size - 1 else (0 if node in chain.links else low - high, high - low)
            terms = terms | {system.fresh(1, *ends).item(): 1}
        forms.append(terms | {TRUE: constant})
    slots, coef = (
        np.array([item for form in forms for item in part(form)]) for part in (dict.keys, dict.values)
    )
    steps = system.fresh(size)
    request.define(Kind.SUM, steps, Part(Ragged(slots, offsets_of(np.array(list(map(len, forms))))), coef))
    return steps
