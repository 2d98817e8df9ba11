"""What the totals along lists add up: a table by member or by pair of members, or else one formula."""

from dataclasses import dataclass

import numpy as np

from lsm.compiler.circuit import Circuit
from lsm.compiler.circuit.deals import Deals
from lsm.compiler.columns import Array, filled, fingerprint, groups, join, offsets_of
from lsm.compiler.proximity.distances import LARGEST_TABLE, Distances, can_be_computed, distances
from lsm.compiler.structure.support import Support
from lsm.dsl.errors import Error

FORMULA = -1
_MOST_CELLS = 400_000_000


@dataclass(frozen=True)
class Measures:
    """A row for each total. Its terms start at `origin` in `table`, row after row, or are the `formula`'s."""

    deals: Deals
    variable: Array
    place: Array  # of its list
    of_pairs: Array
    unit: Array
    least: Array
    origin: Array
    table: Array
    formula: Distances


def measure(circuit: Circuit) -> Measures | None:
    if not (deals := circuit.deals):
        return None
    parts = deals.totals
    node, place, least = (
        join([getattr(part, name) for part in parts]) for name in ("node", "lists", "least")
    )
    probe = join([filled(part.probe, len(part.node)) for part in parts])
    of_pairs = join([filled(part.of_pairs, len(part.node)) for part in parts])
    support, size = Support(circuit, circuit.reachable(node)), deals.members[deals.deal_of[place]]
    is_head_only = support.first[node] > probe
    keys = fingerprint(support.shape[node], size, of_pairs, is_head_only)
    origin, formula, tables = np.zeros(len(node), np.int64), None, list[Array]()
    for _, rows in groups(np.unique(keys, return_inverse=True)[1]):
        row, members = rows[0], np.arange(size[rows[0]], dtype=np.int32)
        is_large = len(members) == circuit.sizes[probe[row]] > LARGEST_TABLE and support.is_binary(node[row])
        if is_large and not formula and can_be_computed(support, node[row]):
            formula, origin[rows] = distances(support, node[row]), FORMULA
            continue
        origin[rows] = offsets_of(np.array([len(table) for table in tables]))[-1]
        if origin[row] + len(members) ** (1 + of_pairs[row]) > _MOST_CELLS:
            raise Error("the model is too large: its sums along lists need too many different tables")
        tails, heads = members, members
        if of_pairs[row]:
            tails, heads = members.repeat(len(members)), np.tile(members, len(members))
        leading = heads if is_head_only[row] else tails
        tables.append(support.tabulate(node[rows[:1]], leading, heads)[0] if len(members) else members)
    return Measures(
        deals,
        join([part.first + np.arange(len(part.node)) for part in parts]),
        place,
        of_pairs,
        join([part.unit for part in parts], np.float64),
        least,
        origin,
        join(tables, np.float64),
        formula or Distances(),
    )
