"""Which variables of a network could mend a constraint, and by what values.

A random walk goes down from the sink. It carries the *need*, by how much the port or cell should change,
and turns that round through each operation. A need of 0 stands for any change, and gives no hint.
"""

import numpy as np

from lsm.compiler.circuit import Op
from lsm.compiler.native import entry, kernel
from lsm.compiler.proximity.block import OBJECTIVE
from lsm.compiler.proximity.general.arithmetic import as_float
from lsm.compiler.proximity.general.multisets import place_of
from lsm.compiler.proximity.general.network import GIVES_FLOAT, TAKES_FLOATS, Cell, Network, place_read
from lsm.compiler.proximity.general.timelines import culprit
from lsm.compiler.proximity.state import State, below, offer

_MOST_WALKS = 12
_LONGEST_SCAN = 512


@kernel
def number(net: Network, word: int, is_float: int) -> float:
    return as_float(net.settled[word]) if is_float else float(net.settled[word])


@kernel
def varies(net: Network, port: int) -> bool:
    return bool(net.inputs[port + 1] > net.inputs[port])


@kernel
def is_active(net: Network, state: State, at: int) -> bool:
    source = net.input[at]
    if source < 0:
        return bool(net.settled[len(net.owner) - 1 - source] != 0)
    return bool(net.input_value[at] < 0 or state.value[source] == net.input_value[at])


@kernel
def pick_input(net: Network, state: State, port: int) -> int:
    """One at random, preferring those that are not 0."""
    start, length = net.inputs[port], net.inputs[port + 1] - net.inputs[port]
    at = start + below(state, length)
    for _ in range(min(length - 1, 256 if port < net.sinks else 3)):
        if is_active(net, state, at):
            break
        at = start + below(state, length)
        state.work += 3
    return int(at)


@kernel
def tabled_hint(net: Network, state: State, port: int, at: int, need: float) -> int:
    """A value that meets the need, where the port has a table of a variable. Those without a wire add 0."""
    variable, first, stop = net.input[at], at, at + 1
    while first > net.inputs[port] and net.input[first - 1] == variable and net.input_value[first - 1] >= 0:
        first -= 1
    while stop < net.inputs[port + 1] and net.input[stop] == variable:
        stop += 1
    wanted, hint, unwired, matches = need, -1, 0, 0
    for at in range(first, stop):
        wanted += net.input_coef[at] * (net.input_value[at] == state.value[variable])
        unwired += net.input_value[at] == unwired
    for at in range(first, stop):
        if net.input_coef[at] == wanted:
            matches += 1
            hint = net.input_value[at] if below(state, matches) == 0 else hint
    state.work += 2 * (stop - first)
    return unwired if wanted == 0 and stop - first == state.space.variables[variable].high else hint


@kernel
def hint_for(net: Network, state: State, port: int, at: int, need: float) -> int:
    if need == 0:
        return -1
    if net.input_value[at] >= 0:
        return tabled_hint(net, state, port, at, need)
    domain, value = state.space.variables[net.input[at]], state.value[net.input[at]]
    steps = min(max(need / net.input_coef[at], domain.low - value), domain.high - value)
    step = int(np.ceil(steps) if steps > 0 else np.floor(steps))
    return min(max(value + step, domain.low), domain.high) if step else -1


@kernel
def pick_port(net: Network, state: State, cell: Cell, result: float, need: float) -> int:
    """One that varies and, if it can tell, that has to change."""
    offset, fallback = below(state, cell.ports), cell.first
    for turn in range(min(cell.ports, _LONGEST_SCAN)):
        port = cell.first + (offset + turn) % cell.ports
        state.work += 2
        if varies(net, port):
            fallback, is_at_fault = port, True
            if cell.op == Op.DISTINCT and need > 0:
                at = cell.origin + place_of(net.multisets, cell.origin, cell.extent, net.settled[port])
                is_at_fault = net.multisets.count[at] > 1
            elif cell.op == Op.MAX and need < 0:
                is_at_fault = number(net, port, cell.floats) > result + need
            if is_at_fault:
                return port
    return fallback


@kernel
def distance_to(net: Network, state: State, cell: Cell, wanted: float) -> float:
    """How far the index of a LOOKUP or an ELEMENT is from a place that holds a number; 0 if none does."""
    offset = below(state, cell.extent)
    for turn in range(cell.extent if cell.extent <= _LONGEST_SCAN and not cell.floats else 0):
        place = offset + turn - cell.extent * (offset + turn >= cell.extent)
        state.work += 1
        if (
            net.tables[cell.origin + place] if cell.op == Op.LOOKUP else net.settled[cell.origin + place]
        ) == wanted:
            return float(place - net.settled[cell.first])
    return 0.0


@kernel
def step_down(net: Network, state: State, index: int, need: float) -> tuple[int, float]:
    """A port of a cell, or the one that it reads, and the need of that."""
    cell = net.cells[index]
    result = number(net, len(net.owner) + index, cell.floats & GIVES_FLOAT)
    port, op, wanted = pick_port(net, state, cell, result, need), cell.op, result + need
    a = number(net, port, cell.floats & TAKES_FLOATS)
    if op == Op.ELEMENT:
        read = place_read(cell, net.settled[cell.first])
        if varies(net, read) and below(state, 2):
            return read, need
        port = cell.first
    elif op == Op.SELECT and port > cell.first:
        branch = cell.first + (1 if net.settled[cell.first] else 2)
        return (branch, need) if varies(net, branch) else (cell.first, 0.0)
    elif op >= Op.OVERLAP and port > cell.first:
        start = cell.first + 1 + 3 * culprit(net.timelines, state, cell.origin)
        other = start + below(state, 3)
        port = other if varies(net, other) else start if varies(net, start) else port
    if need == 0 or op == Op.SUM:
        return port, need
    if op == Op.ELEMENT or op == Op.LOOKUP:
        return port, distance_to(net, state, cell, wanted)
    if op == Op.HINGE or op == Op.MAX or (op == Op.EXCESS and port == cell.first):
        return port, wanted - a
    if op == Op.ABS:
        return port, (max(wanted, 0.0) if a > 0 else -max(wanted, 0.0)) - a
    if op == Op.STEP or op == Op.ANY:
        return port, (1.0 if wanted > 0 else 0.0) - a
    if op == Op.ZERO:
        return port, -a if wanted > 0 else 0.0
    if op == Op.MULTIPLY:
        factor = number(net, 2 * cell.first + 1 - port, cell.floats & TAKES_FLOATS)
        return port, need / factor if factor else 0.0
    return port, 0.0


@entry
def suggest(net: Network, state: State, constraint: int, most: int) -> None:
    for _ in range(min(most, _MOST_WALKS)):
        port, need = 1 + below(state, len(state.cost) - 1), 0.0
        if constraint != OBJECTIVE:
            port, need = len(state.cost) + constraint, -as_float(net.settled[len(state.cost) + constraint])
        while varies(net, port):
            at = pick_input(net, state, port)
            state.work += 10
            if net.input[at] >= 0:
                offer(state, net.input[at], hint_for(net, state, port, at, need))
                break
            port, need = step_down(net, state, -1 - net.input[at], need / net.input_coef[at])
