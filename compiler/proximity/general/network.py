"""Cells, ports and wires, and how a change spreads through them.

A *cell* computes one operation of its *ports*. A port is a linear form, which *wires* keep current as their
sources change: a variable, a slot or another cell. So a sum costs one addition for each term that changed,
and needs no cell. The first ports are *sinks*, with no cell: one for each level, then one a constraint.

Pricing writes in place and keeps a log. The next price undoes it, unless a commit came between.
"""

from lsm.compiler.circuit import Op
from lsm.compiler.native import Bytes, Indices, Integers, Reals, Records, Struct, entry, kernel, lowest_bit
from lsm.compiler.proximity.block import Block
from lsm.compiler.proximity.general.arithmetic import (
    as_float,
    as_word,
    exceeds,
    held,
    on_floats,
    on_integers,
)
from lsm.compiler.proximity.general.calls import Calls, invoke
from lsm.compiler.proximity.general.multisets import Multisets, recount
from lsm.compiler.proximity.general.timelines import Timelines, move_task, rebuild
from lsm.compiler.proximity.state import State, set_violation
from lsm.compiler.proximity.subgraphs import Subgraphs, clear_edges, switch_edge

# How a wire updates a port. A float port with one wire is worked out afresh, so that it cannot drift.
INTEGER, RUNNING, AFRESH = range(3)
TAKES_FLOATS, GIVES_FLOAT = 1, 2
_MOST_TASK_MOVES = 24  # more take longer than sorting a timeline afresh


class Cell(Struct):
    op: int
    floats: int
    first: int  # port
    ports: int
    depth: int
    # LOOKUP: a table. ELEMENT: the ports of a vector. DISTINCT: a multiset. COMPONENTS: edges and node count.
    # OVERLAP and OVERLOAD: a timeline. CALL: a routine.
    origin: int
    extent: int


class Network(Block):
    cells: Records[Cell]
    sinks: int
    owner: Indices  # by port
    mode: Bytes
    base: Integers
    first_cell_source: int
    wires: Indices  # offsets by source
    wire_port: Indices
    wire_coef: Integers
    inputs: Indices  # offsets by port
    input: Indices  # a variable, or -1 - cell
    input_value: Indices  # a slot's value, or -1
    input_coef: Reals
    tables: Integers
    multisets: Multisets
    graphs: Subgraphs
    timelines: Timelines
    calls: Calls
    # By constraint: past this, h still counts in H but is no reason to steer. Heeded only if `saturates`.
    ceiling: Reals
    saturates: int

    word: Integers  # the ports, then the cells' results
    settled: Integers
    marked: Bytes
    log: Indices
    logged: int
    tally: Integers  # by cell, for those that count
    counting: Indices  # those of them in the log
    counted: int
    # Linked lists, by number plus 1: the waiting cells of each depth, and the touched ports of each cell.
    waiting: Indices
    next_cell: Indices
    touched: Indices
    next_port: Indices
    # The depths at which cells wait, as bits, and as bits again the words of those that are not 0.
    busy: Integers
    busy_words: Integers
    # By word, rings of a vector's port and the ELEMENT cells whose settled index points at it.
    next_reader: Indices
    previous_reader: Indices
    repointing: Indices  # the ELEMENT cells in the log whose index has changed
    repointed: int
    resetting: int


@kernel
def mark(net: Network, word: int) -> None:
    net.marked[word] = 1
    net.log[net.logged] = word
    net.logged += 1


@kernel
def wake(net: Network, cell: int) -> None:
    mark(net, len(net.owner) + cell)
    depth = net.cells[cell].depth
    net.touched[cell], net.next_cell[cell], net.waiting[depth] = 0, net.waiting[depth], cell + 1
    net.busy[depth >> 6] |= 1 << (depth & 63)
    net.busy_words[depth >> 12] |= 1 << (depth >> 6 & 63)


@kernel
def push(net: Network, source: int, old: int, new: int, floats: int) -> None:
    for wire in range(net.wires[source], net.wires[source + 1]):
        port, coef = net.wire_port[wire], net.wire_coef[wire]
        if not net.marked[port]:
            mark(net, port)
            cell = net.owner[port]
            if not net.marked[len(net.owner) + cell]:
                wake(net, cell)
            net.next_port[port], net.touched[cell] = net.touched[cell], port + 1
        if net.mode[port] == INTEGER:
            net.word[port] += coef * (new - old)
        elif net.mode[port] == RUNNING:
            change = as_float(new) - as_float(old) if floats else float(new - old)
            net.word[port] = as_word(as_float(net.word[port]) + as_float(coef) * change)
        else:
            value = as_float(new) if floats else float(new)
            net.word[port] = as_word(held(as_float(coef) * value + as_float(net.base[port])))


@kernel
def count_in(net: Network, state: State, number: int, port: int, word: int, step: int) -> None:
    """Add a port's word to what its cell counts, or take it out."""
    cell = net.cells[number]
    if cell.op == Op.DISTINCT:
        net.tally[number] += recount(net.multisets, cell.origin, cell.extent, word, step)
    elif word and port > cell.first:
        net.tally[number] += switch_edge(
            net.graphs, state, cell.origin + port - cell.first - 1, int(step > 0)
        )


@kernel
def recount_ports(net: Network, state: State, number: int, before: Integers, after: Integers) -> None:
    link = net.touched[number]
    while link:
        for step in (-1, 1):
            count_in(net, state, number, link - 1, before[link - 1] if step < 0 else after[link - 1], step)
        link = net.next_port[link - 1]


@kernel
def retime(net: Network, state: State, number: int, words: Integers) -> None:
    """Bring a resource's timeline up to its touched ports, one task at a time if they are few."""
    cell, link, touched = net.cells[number], net.touched[number], 0
    while link:
        touched += _MOST_TASK_MOVES if link - 1 == cell.first else 1
        link = net.next_port[link - 1]
    if net.resetting or touched >= _MOST_TASK_MOVES:
        rebuild(net.timelines, state, cell.origin, words, cell.first)
        return
    link = net.touched[number]
    while link:
        task = (link - 2 - cell.first) // 3
        move_task(net.timelines, state, cell.origin, task, words, cell.first + 1 + 3 * task)
        link = net.next_port[link - 1]


@kernel
def follow(net: Network, state: State, number: int, before: Integers, after: Integers) -> None:
    """Take what a cell keeps besides its result from one set of words to another."""
    if net.cells[number].op >= Op.OVERLAP:
        retime(net, state, number, after)
    else:
        recount_ports(net, state, number, before, after)


@kernel
def place_read(cell: Cell, index: int) -> int:
    return cell.origin + min(max(index, 0), cell.extent - 1)


@kernel
def wake_readers(net: Network, vector: int) -> None:
    """Those whose index is changing too are awake already."""
    link = net.touched[vector]
    while link:
        reader = net.next_reader[link - 1]
        while reader != link - 1:
            if not net.marked[reader]:
                wake(net, reader - len(net.owner))
            reader = net.next_reader[reader]
        link = net.next_port[link - 1]


@kernel
def repoint(net: Network, number: int) -> None:
    """Move an ELEMENT cell to the ring of the port that it reads now."""
    cell, reader = net.cells[number], len(net.owner) + number
    before, after = net.previous_reader[reader], net.next_reader[reader]
    net.next_reader[before], net.previous_reader[after] = after, before
    port = place_read(cell, net.word[cell.first])
    after = net.next_reader[port]
    net.previous_reader[reader], net.next_reader[reader] = port, after
    net.next_reader[port] = net.previous_reader[after] = reader


@kernel
def greatest(net: Network, state: State, number: int) -> int:
    """All ports are looked at only if the one that was greatest has fallen, and none has risen past it."""
    cell = net.cells[number]
    best = former = net.word[len(net.owner) + number]
    link, has_fallen = net.touched[number], False
    while link:
        has_fallen |= net.settled[link - 1] == former != net.word[link - 1]
        best = net.word[link - 1] if exceeds(net.word[link - 1], best, cell.floats) else best
        link = net.next_port[link - 1]
    if net.resetting or (has_fallen and best == former):
        best = net.word[cell.first]
        state.work += cell.ports
        for port in range(cell.first + 1, cell.first + cell.ports):
            best = net.word[port] if exceeds(net.word[port], best, cell.floats) else best
    return int(best)


@kernel
def evaluate(net: Network, state: State, number: int) -> int:
    cell = net.cells[number]
    op, a, b = cell.op, net.word[cell.first], net.word[cell.first + cell.ports - 1]
    if op < Op.SELECT or op == Op.ANY:
        if not cell.floats:
            return on_integers(op, a, b)
        result = held(on_floats(op, as_float(a), as_float(b)))
        return as_word(result) if cell.floats & GIVES_FLOAT else int(result)
    if op == Op.SUM:
        if cell.ports == 1:
            return int(a)
        result = 0.0
        for port in range(cell.first, cell.first + cell.ports):
            result += as_float(net.word[port])
        return as_word(held(result))
    if op == Op.SELECT:
        return int(net.word[cell.first + 1] if a else b)
    if op == Op.MAX:
        return greatest(net, state, number)
    if op == Op.VECTOR:
        wake_readers(net, number)
        return 1
    if op == Op.LOOKUP:
        return int(net.tables[place_read(cell, a)])
    if op == Op.ELEMENT:
        net.repointing[net.repointed] = number
        net.repointed += net.resetting or a != net.settled[cell.first]
        return int(net.word[place_read(cell, a)])
    if op == Op.CALL:
        return invoke(
            net.calls, state, cell.origin, net.word, cell.first, cell.ports, cell.floats & GIVES_FLOAT
        )
    follow(net, state, number, net.settled, net.word)
    net.counting[net.counted] = number
    net.counted += 1
    if op >= Op.OVERLAP:
        area = net.timelines.area[cell.origin]
        return as_word(held(area)) if cell.floats else int(area)
    return int(net.tally[number])


@kernel
def pop_depth(net: Network, page: int) -> int:
    """The least depth at which cells wait, of the 4096 of a page. A long recurrence has few that do."""
    word = page << 6 | lowest_bit(net.busy_words[page])
    depth = word << 6 | lowest_bit(net.busy[word])
    net.busy[word] &= net.busy[word] - 1
    if not net.busy[word]:
        net.busy_words[page] &= net.busy_words[page] - 1
    return depth


@kernel
def propagate(net: Network, state: State) -> None:
    for page in range(len(net.busy_words)):
        while net.busy_words[page]:
            depth = pop_depth(net, page)
            link, net.waiting[depth] = net.waiting[depth], 0
            while link:
                cell, result = link - 1, len(net.owner) + link - 1
                old, new = net.word[result], evaluate(net, state, cell)
                if new != old:
                    net.word[result] = new
                    push(net, net.first_cell_source + cell, old, new, net.cells[cell].floats & GIVES_FLOAT)
                link = net.next_cell[cell]
    state.work += 4 * net.logged + 2


@kernel
def begin(net: Network) -> None:
    """Start an empty log. The sinks belong to one more cell, which is always marked and so never wakes."""
    net.logged = net.counted = net.repointed = net.touched[len(net.cells)] = 0
    net.marked[len(net.word) - 1] = 1


@kernel
def push_variable(net: Network, state: State, variable: int, old: int, new: int, leaves: int) -> None:
    slot = state.space.variables[variable].slot if net.first_cell_source > len(state.value) else -1
    for turn in range(2 + leaves if slot >= 0 else 1):
        source = variable if turn == 0 else len(state.value) + slot + (new if turn == 1 else old)
        push(net, source, old if turn == 0 else turn - 1, new if turn == 0 else 2 - turn, 0)


@kernel
def felt(net: Network, constraint: int, h: float) -> float:
    return min(h, net.ceiling[constraint]) if net.saturates else h


@kernel
def report(net: Network, state: State, sink: int, before: float) -> None:
    constraint, h = sink - len(state.cost), as_float(net.word[sink])
    set_violation(state, net.first + constraint, felt(net, constraint, h))
    if net.saturates:
        state.cost[0] += (h - felt(net, constraint, h)) - (before - felt(net, constraint, before))


@kernel
def settle(net: Network, state: State) -> None:
    for level in range(len(state.cost)):
        net.word[level] = 0
    link = net.touched[len(net.cells)]
    while link:
        if link > len(state.cost):
            report(net, state, link - 1, as_float(net.settled[link - 1]))
        link = net.next_port[link - 1]
    for index in range(net.repointed):
        repoint(net, net.repointing[index])
    for index in range(net.logged):
        net.settled[net.log[index]], net.marked[net.log[index]] = net.word[net.log[index]], 0
    begin(net)


@entry
def reset(net: Network, state: State) -> None:
    """Start from a network whose sources are all 0, and move it to the present values."""
    for word in range(len(net.word)):
        net.word[word] = net.settled[word] = net.base[word] if word < len(net.base) else 0
        net.marked[word] = 0
    for word in range(len(net.next_reader)):
        net.next_reader[word] = net.previous_reader[word] = word
    for place in range(len(net.multisets.count)):
        net.multisets.count[place] = 0
    clear_edges(net.graphs)
    begin(net)
    for number in range(len(net.cells)):
        cell = net.cells[number]
        net.tally[number] = cell.extent if cell.op == Op.COMPONENTS else 0
        for port in range(
            cell.first, cell.first + cell.ports if cell.op == Op.DISTINCT or cell.op == Op.COMPONENTS else 0
        ):
            count_in(net, state, number, port, net.word[port], 1)
        wake(net, number)
    for variable in range(len(state.value)):
        push_variable(net, state, variable, 0, state.value[variable], 0)
    net.resetting = 1
    propagate(net, state)
    net.resetting = 0
    for sink in range(1, net.sinks):
        if sink < len(state.cost):
            state.cost[sink] += as_float(net.word[sink])
        else:
            report(net, state, sink, 0.0)
        net.settled[sink] = net.word[sink] if sink >= len(state.cost) else 0
    settle(net, state)


@entry
def price(net: Network, state: State) -> None:
    for index in range(net.counted):
        follow(net, state, net.counting[index], net.word, net.settled)
    for index in range(net.logged):
        net.word[net.log[index]], net.marked[net.log[index]] = net.settled[net.log[index]], 0
    begin(net)
    for index in range(state.move.count):
        variable = state.move.variable[index]
        push_variable(net, state, variable, state.value[variable], state.trial[variable], 1)
    propagate(net, state)
    link = net.touched[len(net.cells)]
    while link:
        sink, constraint = link - 1, net.first + link - 1 - len(state.cost)
        if sink < len(state.cost):
            state.delta[sink] += as_float(net.word[sink])
        else:
            h = felt(net, constraint - net.first, as_float(net.word[sink]))
            state.delta[0] += state.weight[constraint] * (h - state.h[constraint])
        link = net.next_port[sink]


@entry
def commit(net: Network, state: State) -> None:
    settle(net, state)
