"""Tells the programs whose cost is a longest path, and among those the plain flow shops."""

from collections.abc import Callable

import numpy as np

from lsm.compiler.circuit import Op
from lsm.compiler.columns import Array
from lsm.compiler.native import Records
from lsm.compiler.recurrences.program import Cell, Program

_PROBES = 12


def is_longest_path(program: Program) -> bool:
    cells, sinks = program.cells.columns, program.cost.nonzero()[0]
    is_max_plus = (cells["op"] == Op.MAX) & (cells["left_coef"] == 1) & (cells["right_coef"] == 1)
    has_sink = len(sinks) == 1 and sinks[0] >= program.start[-2] and program.cost[sinks[0]] > 0
    return bool(has_sink and is_max_plus.all() and not program.hard.any())


def as_flow_shop(program: Program, order: Array, cost: Callable[[Program, Array], float]) -> Program | None:
    """A flow shop through the tables that one layer reads, if random orders cost the same there.

    That spares a proof that would have to undo all that simplification did to the first positions.
    """
    rng = np.random.default_rng(0)
    orders = [rng.permutation(order) for _ in range(_PROBES)]
    tables = program.tables[: program.size * program.columns].reshape(program.size, -1)
    for layer in () if program.pair_columns else (len(order) - 1, len(order) // 2):
        cells = program.cells.columns[program.start[layer] : program.start[layer + 1]]
        cells = cells[cells["column"] != 0]
        cells = cells[np.sort(np.unique(cells["column"], return_index=True)[1])]
        durations = tables[:, cells["column"]] * cells["scale"] * program.cost.max()
        if durations.size and durations.min() >= 0:
            shop = _flow_shop(durations, len(order))
            costs = np.array([(cost(program, order), cost(shop, order)) for order in orders])
            if np.ptp(costs[:, 0] - costs[:, 1]) <= 1e-12 * np.abs(costs).max() < np.ptp(costs[:, 0]):
                return shop
    return None


def _flow_shop(durations: Array, count: int) -> Program:
    size, machines = durations.shape
    at = np.arange(1 + count * machines)
    machine = (at - 1) % machines
    cells = Records(Cell, len(at), op=Op.MAX, left_coef=1, right_coef=1, scale=1, column=machine)
    cells.columns["left"], cells.columns["right"] = np.maximum(at - machines, 0), (at - 1) * (machine > 0)
    return Program(
        cells=cells,
        start=1 + machines * np.arange(count + 1),
        tables=durations.ravel(),
        size=size,
        columns=machines,
        hard=len(at),
        cost=at == at[-1],
    )
