"""Multisets of words, each in its own stretch of one open-addressed table.

A stretch is given by its origin and a mask. An inverted mask says that keys are too close to collide.
"""

from lsm.compiler.native import Indices, Integers, Struct, high_product, kernel

_GOLDEN = -0x61C8864680B583EB


class Multisets(Struct):
    key: Integers
    count: Indices


@kernel
def home(key: int, mask: int) -> int:
    return high_product(key ^ (key >> 32), _GOLDEN) & mask


@kernel
def place_of(sets: Multisets, origin: int, mask: int, key: int) -> int:
    """Where the key is, or else would go."""
    if mask < 0:
        return key & ~mask
    at = home(key, mask)
    while sets.count[origin + at] and sets.key[origin + at] != key:
        at = (at + 1) & mask
    return at


@kernel
def recount(sets: Multisets, origin: int, mask: int, key: int, step: int) -> int:
    """Add or remove one `key`, and return the change in how many different keys there are."""
    at = place_of(sets, origin, mask, key)
    sets.key[origin + at] = key
    sets.count[origin + at] += step
    if sets.count[origin + at]:
        return int(step > 0 and sets.count[origin + at] == 1)
    if mask < 0:
        return -1
    # Close the gap, so that a probe may stop at any empty place.
    ahead = (at + 1) & mask
    while sets.count[origin + ahead]:
        if (ahead - home(sets.key[origin + ahead], mask)) & mask >= (ahead - at) & mask:
            sets.key[origin + at], sets.count[origin + at] = (
                sets.key[origin + ahead],
                sets.count[origin + ahead],
            )
            sets.count[origin + ahead], at = 0, ahead
        ahead = (ahead + 1) & mask
    return -1
