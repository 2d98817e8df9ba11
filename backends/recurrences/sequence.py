"""An order of members with the values of its cells, and the steps forward and back that both searches use."""

import math

from lsm.backends.engine.idioms import larger
from lsm.backends.engine.legs import Leg, progress
from lsm.backends.engine.search import Search, assign, discard, price
from lsm.backends.parts.heat import Heat
from lsm.compiler.circuit import Op
from lsm.compiler.native import Indices, Reals, Struct, entry, kernel
from lsm.compiler.proximity.general.arithmetic import held, on_floats
from lsm.compiler.proximity.state import uniform
from lsm.compiler.recurrences.program import Cell, Program

FEASIBLE = 1e-10  # an H below this is rounding
OUT_OF_REACH = 7.0  # temperatures
_WORK_A_CELL = 2
_QUENCH = 0.1  # the last part of a leg, in which the temperature falls to nothing
_HEAT_STEP, _LEAST_RANGE, _EXTREME = 0.01, 4.0, 1e30


class Track(Struct):
    """What an order makes of each cell. `back` is what the layers after a cell's own make of it."""

    order: Indices
    value: Reals
    back: Reals


class Sequence(Heat):
    """`trial.order` is `now.order` between moves. The other vectors of `trial` are scratch."""

    program: Program
    now: Track
    trial: Track
    anchor: int  # moves go through the positions from last to first
    backed: int  # `now.back` is valid from this layer on
    weight: Reals  # of each cell in the energy
    scratch: Reals  # by cell
    estimate: Reals  # by place: the energy, up to a constant, if the member at the anchor stood there
    bound: float  # the most that the move on trial may raise the energy

    hard: float
    cost: float
    best: Indices
    best_hard: float
    best_cost: float
    bests: int

    # A leg cools to `cold`, which is kept where a share `frozen` of the uphill moves would pass. It starts
    # at `hot` or some way above `cold`, whichever is higher.
    hot: float
    cold: float
    span: float  # how much of that range it goes through
    frozen: float
    surplus: float  # how many more moves than that share would lately have passed

    side: Search
    members: Indices
    has_side: int
    side_delta: float
    consult: int  # the address of `price_side`


@kernel
def row_of(program: Program, order: Indices, layer: int) -> int:
    return int(order[layer] * program.columns)


@kernel
def to_pair_row(program: Program, order: Indices, layer: int) -> int:
    """How far it is from `row_of` to the row for this member and the one before."""
    pair = order[max(layer - 1, 0)] * program.size + order[layer]
    return int((program.size - order[layer]) * program.columns + pair * program.pair_columns)


@kernel
def leaf(program: Program, cell: Cell, row: int, to_pair: int) -> float:
    return float(cell.scale * program.tables[row + cell.column + (to_pair & -cell.is_pair)])


@kernel
def operands(cell: Cell, value: Reals) -> tuple[float, float]:
    return (
        cell.left_coef * value[cell.left] + cell.left_const,
        cell.right_coef * value[cell.right] + cell.right_const,
    )


@kernel
def advance(program: Program, order: Indices, value: Reals, layer: int) -> None:
    """Compute a layer from the one before it."""
    row, to_pair = row_of(program, order, layer), to_pair_row(program, order, layer)
    for at in range(program.start[layer], program.start[layer + 1]):
        cell = program.cells[at]
        a, b = operands(cell, value)
        if cell.op == Op.MAX:
            value[at] = larger(a, b) + leaf(program, cell, row, to_pair)
        elif cell.op == Op.MULTIPLY:
            value[at] = a * b
        elif cell.op == Op.SUM:
            value[at] = a + b
        elif cell.op == Op.LOOKUP:
            value[at] = program.tables[int(b + min(max(a, 0.0), cell.right_coef))]
        else:
            value[at] = held(on_floats(cell.op, a, b))


@kernel
def copy_layers(program: Program, source: Reals, target: Reals, first: int, last: int) -> None:
    for at in range(program.start[max(first, 0)], program.start[last + 1]):
        target[at] = source[at]


@kernel
def work_of(program: Program, first: int, last: int) -> int:
    return int(_WORK_A_CELL * (program.start[last + 1] - program.start[first]) + 4 * (last + 1 - first))


@kernel
def shift(order: Indices, source: int, target: int) -> None:
    member = order[source]
    for position in range(source, target):
        order[position] = order[position + 1]
    for position in range(source, target, -1):
        order[position] = order[position - 1]
    order[target] = member


@kernel
def draw_place(sequence: Sequence, search: Search, low: int, high: int) -> int:
    """By Boltzmann's distribution over the estimates."""
    least = math.inf
    for place in range(low, high + 1):
        least = min(least, sequence.estimate[place])
    chosen, total = sequence.anchor, 0.0
    for place in range(low, high + 1):
        if sequence.estimate[place] <= least + OUT_OF_REACH * sequence.temperature:
            odds = math.exp((least - sequence.estimate[place]) / sequence.temperature)
            total += odds
            chosen = place if uniform(search) * total <= odds else chosen
    return chosen


@entry
def evaluate(sequence: Sequence, search: Search) -> None:
    """Work everything out afresh from `now.order`."""
    program, now = sequence.program, sequence.now
    for layer in range(len(now.order)):
        sequence.trial.order[layer] = now.order[layer]
        advance(program, now.order, now.value, layer)
    hard, cost = program.hard_constant, 0.0
    for at in range(len(now.value)):
        hard += program.hard[at] * now.value[at]
        cost += program.cost[at] * now.value[at]
    sequence.hard, sequence.cost, sequence.backed = hard, cost, len(now.order) - 1
    search.work += work_of(program, 0, len(now.order) - 1)


@entry
def price_side(sequence: Sequence, search: Search, first: int, last: int) -> None:
    """Show the side search a stretch of the trial order. Its move is then to be accepted or discarded."""
    side = sequence.side
    discard(side)
    for position in range(first, last + 1):
        assign(side, sequence.members[position], sequence.trial.order[position])
    sequence.side_delta = price(side, math.inf)
    search.work, side.work = search.work + side.work + 4 * (last - first), 0


@kernel
def keep_if_best(sequence: Sequence, search: Search) -> None:
    side = sequence.side
    hard = (sequence.hard if sequence.hard > FEASIBLE else 0.0) + (side.cost[0] if side.violated else 0.0)
    cost = sequence.cost + (side.cost[1] if len(side.cost) > 1 else 0.0)
    if hard < sequence.best_hard or (
        hard == sequence.best_hard and cost < sequence.best_cost - 1e-13 * abs(cost)
    ):
        sequence.best_hard, sequence.best_cost = hard, cost
        sequence.bests += 1
        for position in range(len(sequence.best)):
            sequence.best[position] = sequence.now.order[position]
        search.work += len(sequence.best) // 8


@kernel
def temper(sequence: Sequence, search: Search, leg: Leg) -> bool:
    """Set the temperature. Returns whether the leg goes on."""
    done = min(progress(leg, search), 1.0)
    cold = min(max(sequence.cold * math.exp(-_HEAT_STEP * sequence.surplus), 1 / _EXTREME), _EXTREME)
    sequence.cold, sequence.surplus = cold, 0.0
    above = max(sequence.hot / cold, _LEAST_RANGE) ** (sequence.span * (1 - done))
    sequence.temperature = cold * above * min((1.001 - done) / _QUENCH, 1.0)
    return done < 1


@kernel
def note_rise(sequence: Sequence, rise: float, luck: float) -> None:
    """Count an uphill move that was tried. `luck` is a draw from `exponential`."""
    sequence.surplus += (rise <= sequence.cold * luck) - sequence.frozen
