"""Calls a compiled function on many rows of arguments."""

import numpy as np

from lsm.compiler.columns import Array
from lsm.compiler.native import Integers, Struct, call, entry


class Batch(Struct):
    word: Integers  # first, where the function looks for it
    start: Integers
    count: Integers
    result: Integers


@entry
def run(batch: Batch, address: int) -> None:
    for row in range(len(batch.start)):
        batch.result[row] = call(address, batch, batch.start[row], batch.count[row])


def call_natively(address: int, items: Array, starts: Array, counts: Array) -> Array:
    """The words of the results."""
    words = np.ascontiguousarray(items).view(np.int64)
    batch = Batch(word=words, start=starts, count=counts, result=np.zeros(len(starts), np.int64))
    run(batch, address)
    return batch.result
