"""Cells that call a user's function: directly if it is compiled, and otherwise through Python."""

import numpy as np

from lsm.compiler.circuit import Circuit
from lsm.compiler.columns import Array
from lsm.compiler.foreign.routine import LEADING
from lsm.compiler.native import Integers, Reals, Struct, Volatile, call, kernel
from lsm.compiler.proximity.general.arithmetic import as_float
from lsm.compiler.proximity.state import State


class Calls(Struct):
    word: Integers  # the arguments at hand; first, where a compiled function looks for them
    native: Integers  # by routine, an address or 0
    limit: Reals  # by routine
    cost: Integers  # by routine, the work of a native call, once it is known
    # Set by the run's `Supervisor`. Both are called with `(calls, routine, count)`.
    python: int  # gives the result, and sets `work`
    gauge: int  # gives the `cost`
    work: int
    halted: Volatile


def new_calls(circuit: Circuit, nodes: Array) -> Calls:
    routines = circuit.routines if len(nodes) else []
    return Calls(
        word=int(circuit.arity[nodes].max(initial=0)),
        native=np.array([routine.address for routine in routines]),
        cost=len(routines),
        limit=np.array([routine.limit for routine in routines], np.float64),
    )


@kernel
def invoke(
    calls: Calls, state: State, routine: int, word: Integers, first: int, ports: int, real: int
) -> int:
    """Python has the last word on whatever is not a result within the limit."""
    if not word[first + LEADING - 1]:
        return 0
    count = ports - LEADING
    for at in range(count):
        calls.word[at] = word[first + LEADING + at]
    state.work += 3 * count
    if calls.native[routine] and not calls.halted:
        if not calls.cost[routine]:
            calls.cost[routine] = call(calls.gauge, calls, routine, count)
        state.work += calls.cost[routine]
        result = call(calls.native[routine], calls, 0, count)
        if abs(as_float(result) if real else float(result)) <= calls.limit[routine]:
            return result
    result = call(calls.python, calls, routine, count)
    state.work += calls.work
    return result
