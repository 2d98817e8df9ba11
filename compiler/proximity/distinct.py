"""AllDifferent: h is items less distinct values, where each item is a function of one variable.

Each value of each AllDifferent is a *bucket*, and a constraint of its own with h = max(0, items in it - 1).
"""

import numpy as np

from lsm.compiler.circuit import Terms
from lsm.compiler.columns import filled, join, lengths, offsets_of, owners, reduce_rows
from lsm.compiler.columns import groups as grouped
from lsm.compiler.native import Indices, entry, kernel, prefetch
from lsm.compiler.proximity.block import Block, Kind, Plan, index_by
from lsm.compiler.proximity.state import State, below, offer, set_violation
from lsm.compiler.structure.analysis import Analysis
from lsm.compiler.structure.groups import Groups, all_different_atoms

_CACHED = 200_000  # buckets


class Distinct(Block):
    start: Indices  # the items by variable
    variable: Indices
    # Two numbers for each item. Its bucket is `origin + stride * value`, or else `mapped[origin + value]`.
    rule: Indices
    mapped: Indices
    taken: Indices  # buckets that items of data are in
    count: Indices
    # The items of each bucket are a linked list. Links are item numbers plus 1, so that 0 ends the list.
    head: Indices
    following: Indices


@kernel
def bucket_of(block: Distinct, item: int, value: int) -> int:
    origin, stride = block.rule[2 * item], block.rule[2 * item + 1]
    return int(origin + stride * value if stride else block.mapped[origin + value])


@kernel
def recount(block: Distinct, state: State, bucket: int, step: int) -> None:
    before = block.count[bucket]
    block.count[bucket] = before + step
    if max(before, before + step) > 1:
        set_violation(state, block.first + bucket, float(before + step - 1))


@kernel
def enter(block: Distinct, state: State, item: int, value: int) -> None:
    bucket = bucket_of(block, item, value)
    block.following[item], block.head[bucket] = block.head[bucket], item + 1
    recount(block, state, bucket, 1)


@entry
def reset(block: Distinct, state: State) -> None:
    for bucket in range(len(block.count)):
        block.count[bucket] = block.head[bucket] = 0
    for at in range(len(block.taken)):
        recount(block, state, block.taken[at], 1)
    for item in range(len(block.variable)):
        enter(block, state, item, state.value[block.variable[item]])


@entry
def price(block: Distinct, state: State) -> None:
    move, delta = state.move, 0.0
    for index in range(move.count if len(block.count) > _CACHED else 0):  # wait for all at once
        variable = move.variable[index]
        for item in range(block.start[variable], block.start[variable + 1]):
            for value in (state.value[variable], state.trial[variable]):
                prefetch(block.count, bucket_of(block, item, value))
                prefetch(state.weight, block.first + bucket_of(block, item, value))
    for step in (1, -1):  # try the move on the counts, then take it back
        for index in range(move.count):
            variable = move.variable[index]
            for item in range(block.start[variable], block.start[variable + 1]):
                left = bucket_of(block, item, state.value[variable])
                entered = bucket_of(block, item, state.trial[variable])
                block.count[left] -= step
                if step > 0 and block.count[left] > 0:
                    delta -= state.weight[block.first + left]
                if step > 0 and block.count[entered] > 0:
                    delta += state.weight[block.first + entered]
                block.count[entered] += step
                state.work += 4
    state.delta[0] += delta


@entry
def commit(block: Distinct, state: State) -> None:
    for index in range(state.move.count):
        variable = state.move.variable[index]
        for item in range(block.start[variable], block.start[variable + 1]):
            bucket = bucket_of(block, item, state.value[variable])
            if block.head[bucket] == item + 1:
                block.head[bucket] = block.following[item]
            else:
                before = block.head[bucket] - 1
                while block.following[before] != item + 1:
                    before = block.following[before] - 1
                block.following[before] = block.following[item]
            recount(block, state, bucket, -1)
            enter(block, state, item, state.trial[variable])
            state.work += 15


@entry
def suggest(block: Distinct, state: State, bucket: int, most: int) -> None:
    link, length = block.head[bucket], 0
    while link:
        link, length = block.following[link - 1], length + 1
    link = block.head[bucket]
    for _ in range(below(state, length)):
        link = block.following[link - 1]
    for _ in range(min(length, most)):
        offer(state, block.variable[link - 1], -1)
        link = block.following[link - 1] or block.head[bucket]


KIND = Kind("all different", reset, price, commit, suggest)


def recognise(analysis: Analysis, groups: Groups, terms: Terms, level: int) -> list[Plan]:
    circuit, support = analysis.circuit, analysis.support
    atoms = all_different_atoms(circuit, terms)
    if level or not len(atoms):
        return []
    items, offsets = circuit.arguments(terms.node[atoms])
    direct = ~items.symbolic | (circuit.arity[items.node] == 0)
    low, high = circuit.bounds(items)
    span = reduce_rows(np.maximum, high, offsets) - reduce_rows(np.minimum, low, offsets) + 1
    usable = reduce_rows(np.logical_and, direct | analysis.tabulated[items.node], offsets)
    usable &= (span > 0) & (span <= 16 * lengths(offsets) + 4096)  # a vast span wraps around
    if not usable.any():
        return []
    kept = usable.repeat(lengths(offsets))
    items, direct, low, offsets = items[kept], direct[kept], low[kept], offsets_of(lengths(offsets)[usable])
    buckets = offsets_of(span[usable])
    origin = items.const + (buckets[:-1] - reduce_rows(np.minimum, low, offsets))[owners(offsets)]
    variable, stride = support.first[items.node], np.where(direct, items.coef, 0)
    mapped, used, curved = [], 0, (~direct).nonzero()[0]
    for size, alike in grouped(circuit.sizes[variable[curved]]):
        rows = curved[alike]
        values = support.tabulate(items.node[rows], np.arange(size), np.arange(size))
        mapped.append((values * items.coef[rows, None] + origin[rows, None]).ravel())
        origin[rows] = used + size * np.arange(len(rows))
        used += len(mapped[-1])
    live = items.symbolic
    start, variable, origins, stride = index_by(
        variable[live], analysis.variables, variable[live], origin[live], stride[live]
    )
    block = Distinct(
        start=start,
        variable=variable,
        rule=np.column_stack([origins, stride]).ravel(),
        mapped=join(mapped),
        taken=origin[~live],
        count=int(buckets[-1]),
        head=int(buckets[-1]),
        following=len(variable),
    )
    return [Plan(KIND, block, atoms[usable], variable, filled(1.0, int(buckets[-1]), np.float64))]
