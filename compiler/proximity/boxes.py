"""Pairs of rectangles, each a constraint whose h is the area that they share.

A rectangle has five *parts*: x, width, whether it is there, y, height. Each depends on one variable at most.
"""

import numpy as np

from lsm.compiler.circuit import Op, Terms
from lsm.compiler.columns import Array, distinct, fingerprint, join
from lsm.compiler.columns import groups as grouped
from lsm.compiler.native import Indices, Integers, Reals, Records, Struct, entry, kernel
from lsm.compiler.proximity.block import Block, Kind, Plan, index_by
from lsm.compiler.proximity.state import State, below, offer, set_violation
from lsm.compiler.structure.analysis import Analysis
from lsm.compiler.structure.groups import Groups

_PARTS = 5
_X, _WIDTH, _THERE, _Y, _HEIGHT = range(_PARTS)
_TWO_TASKS = 7  # arguments


class Part(Struct):
    """Its value is `origin + stride * value`, or else `mapped[origin + value]`. Data has no variable."""

    variable: int
    origin: int
    stride: int


class Boxes(Block):
    parts: Records[Part]
    mapped: Integers
    start: Indices  # the rectangles by variable
    moved: Indices
    link_start: Indices  # the pairs by rectangle
    other: Indices
    pair: Indices
    ends: Indices  # the rectangles by pair
    factor: Reals
    box: Integers  # left, right, bottom and top of each rectangle, and of one more for scratch


@kernel
def part_of(block: Boxes, values: Integers, number: int) -> int:
    part = block.parts[number]
    if part.variable < 0:
        return part.origin
    value = values[part.variable]
    return int(part.origin + part.stride * value if part.stride else block.mapped[part.origin + value])


@kernel
def place(block: Boxes, values: Integers, rectangle: int) -> None:
    at, first = 4 * rectangle, _PARTS * rectangle
    x, y = part_of(block, values, first + _X), part_of(block, values, first + _Y)
    block.box[at], block.box[at + 2] = x, y
    block.box[at + 1] = x + part_of(block, values, first + _WIDTH) * part_of(block, values, first + _THERE)
    block.box[at + 3] = y + part_of(block, values, first + _HEIGHT)


@kernel
def shared(box: Integers, one: int, other: int) -> int:
    width = min(box[4 * one + 1], box[4 * other + 1]) - max(box[4 * one], box[4 * other])
    height = min(box[4 * one + 3], box[4 * other + 3]) - max(box[4 * one + 2], box[4 * other + 2])
    return int(max(width, 0) * max(height, 0))


@kernel
def shift(block: Boxes, state: State, rectangle: int, commits: bool) -> None:
    """Take a rectangle to its trial place."""
    box, former = block.box, len(block.box) // 4 - 1
    new, old, stays = 4 * rectangle, 4 * former, True
    for side in range(4):
        box[old + side] = box[new + side]
    place(block, state.trial, rectangle)
    for side in range(4):
        stays &= box[old + side] == box[new + side]
    state.work += 15
    if stays or (box[old + 1] <= box[old] and box[new + 1] <= box[new]):
        return
    left, right = min(box[old], box[new]), max(box[old + 1], box[new + 1])
    bottom, top = min(box[old + 2], box[new + 2]), max(box[old + 3], box[new + 3])
    state.work += 2 * (block.link_start[rectangle + 1] - block.link_start[rectangle])
    for link in range(block.link_start[rectangle], block.link_start[rectangle + 1]):
        other = block.other[link]
        at = 4 * other
        if (box[at] < right) & (box[at + 1] > left) & (box[at + 2] < top) & (box[at + 3] > bottom):
            area, before = shared(box, rectangle, other), shared(box, former, other)
            if area != before:
                pair = block.pair[link]
                if commits:
                    set_violation(state, block.first + pair, block.factor[pair] * area)
                else:
                    state.delta[0] += state.weight[block.first + pair] * block.factor[pair] * (area - before)


@kernel
def follow(block: Boxes, state: State, commits: bool) -> None:
    for index in range(state.move.count):
        variable = state.move.variable[index]
        for at in range(block.start[variable], block.start[variable + 1]):
            shift(block, state, block.moved[at], commits)


@entry
def reset(block: Boxes, state: State) -> None:
    for rectangle in range(len(block.parts) // _PARTS):
        place(block, state.value, rectangle)
    for pair in range(len(block.factor)):
        area = shared(block.box, block.ends[2 * pair], block.ends[2 * pair + 1])
        set_violation(state, block.first + pair, block.factor[pair] * area)


@entry
def price(block: Boxes, state: State) -> None:
    follow(block, state, False)
    for index in range(state.move.count):
        variable = state.move.variable[index]
        for at in range(block.start[variable], block.start[variable + 1]):
            place(block, state.value, block.moved[at])


@entry
def commit(block: Boxes, state: State) -> None:
    follow(block, state, True)


@entry
def suggest(block: Boxes, state: State, pair: int, most: int) -> None:
    """A coordinate comes with the value that would just take its rectangle clear of the other."""
    turn, offered = below(state, 2 * _PARTS), 0
    for step in range(2 * _PARTS):
        side, kind = (turn + step) % 2, (turn + step) % _PARTS
        rectangle = block.ends[2 * pair + side]
        part = block.parts[_PARTS * rectangle + kind]
        if part.variable < 0 or offered == most:
            continue
        hint, axis = -1, 2 * kind // _Y
        if part.stride and kind % _Y == _X:
            own, other = 4 * rectangle + axis, 4 * block.ends[2 * pair + 1 - side] + axis
            forward, back = block.box[other + 1] - block.box[own], block.box[own + 1] - block.box[other]
            way = forward if below(state, forward + back) >= forward else -back  # mostly the shorter
            steps = (abs(way) + abs(part.stride) - 1) // abs(part.stride)
            hint = state.value[part.variable] + (steps if way * part.stride > 0 else -steps)
        offer(state, part.variable, hint)
        offered += 1


KIND = Kind("rectangles", reset, price, commit, suggest)


def recognise(analysis: Analysis, groups: Groups, terms: Terms, level: int) -> list[Plan]:
    circuit = analysis.circuit
    atoms, parts = _pairs(analysis, terms[: 0 if level else len(terms)])
    if not len(atoms):
        return []
    keys = fingerprint(*(column for part in parts for column in (part.node, part.coef, part.const)))
    _, firsts, ends = np.unique(keys, return_index=True, return_inverse=True)
    items, count = Terms.interleave([part[firsts] for part in parts]), len(firsts)
    variable = np.where(items.symbolic, analysis.support.first[items.node], -1)
    origin, stride, mapped = _rules(analysis, items, variable)
    uses = distinct((variable.astype(np.int64) * count + np.arange(len(items)) // _PARTS)[variable >= 0])
    start, moved = index_by(uses // count, analysis.variables, uses % count)
    link_start, other, pair = index_by(
        ends, count, ends.reshape(-1, 2)[:, ::-1].ravel(), np.arange(len(ends)) // 2
    )
    block = Boxes(
        parts=Records(Part, len(items), variable=variable, origin=origin, stride=stride),
        mapped=mapped,
        start=start,
        moved=moved,
        link_start=link_start,
        other=other,
        pair=pair,
        ends=ends,
        factor=terms.coef[atoms],
        box=4 * (count + 1),
    )
    width, height = (circuit.bounds(parts[kind])[1].reshape(-1, 2).min(axis=1) for kind in (_WIDTH, _HEIGHT))
    units = terms.coef[atoms] * np.maximum(width * height / 4, 1)
    return [Plan(KIND, block, atoms, uses // count, units)]


def _pairs(analysis: Analysis, terms: Terms) -> tuple[Array, list[Terms]]:
    """The atoms that are products of two overlaps, and a column for each part, with two rows an atom."""
    circuit = analysis.circuit
    is_product = (circuit.op[terms.node] == Op.MULTIPLY) & ~circuit.real[terms.node]
    atoms = np.flatnonzero(is_product & (terms.const == 0) & (terms.coef > 0))
    sides = circuit.arguments(terms.node[atoms])[0]
    fits = (circuit.op[sides.node] == Op.OVERLAP) & (circuit.arity[sides.node] == _TWO_TASKS)
    fits = (fits & (sides.coef == 1) & (sides.const == 0)).reshape(-1, 2).all(axis=1)
    atoms, nodes = atoms[fits], sides.node.reshape(-1, 2)[fits]

    def of_tasks(side: int, place: int) -> Terms:
        return Terms.interleave([circuit.argument(nodes[:, side], 1 + 3 * task + place) for task in range(2)])

    x, width, along, y, height, across = (of_tasks(side, place) for side in range(2) for place in range(3))
    is_sure = ~across.symbolic & (across.const == 1)
    parts = [x, width, Terms.where(is_sure, along, across), y, height]
    usable = is_sure | (~along.symbolic & (along.const == 1))
    for part in parts:
        low, high = circuit.bounds(part)
        usable &= ~part.symbolic | (circuit.arity[part.node] == 0) | analysis.tabulated[part.node]
        usable &= (low >= 0) & (high <= 1) if part is parts[_THERE] else (low > -(2**30)) & (high < 2**30)
    usable = usable.reshape(-1, 2).all(axis=1)
    for side in range(2):
        capacity = circuit.argument(nodes[:, side], 0)
        usable &= ~capacity.symbolic & (capacity.const == 1)
    return atoms[usable], [part[usable.repeat(2)] for part in parts]


def _rules(analysis: Analysis, items: Terms, variable: Array) -> tuple[Array, Array, Array]:
    """The origin and stride of each `Part`, and the tables of those that have none."""
    circuit = analysis.circuit
    curved = np.flatnonzero(items.symbolic & (circuit.arity[items.node] > 0))
    origin, stride, tables = items.const.copy(), items.coef.copy(), list[Array]()
    for size, alike in grouped(circuit.sizes[variable[curved]]):
        rows = curved[alike]
        values = analysis.support.tabulate(items.node[rows], np.arange(size), np.arange(size))
        origin[rows], stride[rows] = sum(map(len, tables)) + size * np.arange(len(rows)), 0
        tables.append((values * items.coef[rows, None] + items.const[rows, None]).ravel())
    return origin, stride, join(tables)
