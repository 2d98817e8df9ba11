"""A variable's time is a multiple of its stride. Rounding lags and lengths up to that keeps tails exact."""

from dataclasses import replace

import numpy as np

from lsm.compiler.circuit import Circuit
from lsm.compiler.columns import Array
from lsm.compiler.schedules.precedences import Arcs
from lsm.compiler.schedules.resources import Resources


def rounded_up(amount: Array, stride: Array | float) -> Array:
    """A stride of 0 leaves the amount as it is."""
    steps = np.ceil((amount - 5e-10) / np.where(stride, stride, 1))
    return np.where(stride, steps * stride, amount)


def rounded_arcs(arcs: Arcs, stride: Array) -> Arcs:
    is_even = arcs.lag.is_constant & (stride[arcs.source] == stride[arcs.target])
    return replace(
        arcs, lag=replace(arcs.lag, const=rounded_up(arcs.lag.const, stride[arcs.target] * is_even))
    )


def rounded_resources(resources: Resources, stride: Array) -> Resources:
    """It takes one stride for all tasks, and starts that are multiples of it."""
    tasks = resources.tasks
    step = float(stride[tasks.point].max())
    if not step or (stride[tasks.point[tasks.point > 0]] != step).any() or (tasks.offset % step).any():
        return resources
    length, setups = rounded_up(tasks.length, step), dict(resources.setups)
    added = length - tasks.length
    for number, own in setups.items():
        if added.any() or (own.times % step).any():
            rows, spare = tasks.resource == number, np.zeros(len(own.times))
            spare[tasks.rank[rows]] = added[rows]
            setups[number] = replace(own, times=rounded_up(own.times - spare[:, None], step))
    return replace(resources, tasks=replace(tasks, length=length), setups=setups)


def is_off_grid(circuit: Circuit, arcs: Arcs, resources: Resources, stride: Array) -> Array:
    """The points whose earliest times may still have to be rounded up."""
    if not ((stride[arcs.source] == 0) & (arcs.source > 0) & (stride[arcs.target] > 0)).any():
        arcs = arcs[stride[arcs.target] > 0]
    parts, tasks = arcs.lag.parts, resources.tasks
    tables = {id(own.times): own.times for own in resources.setups.values()}
    numbers = arcs.lag.const, parts.coef, parts.const, tasks.offset, tasks.length, stride, *tables.values()
    is_whole = not circuit.real[parts.node].any() and not any((column % 1).any() for column in numbers)
    mask: Array = (stride > 0) & ((stride != 1) | (not is_whole))
    return mask
