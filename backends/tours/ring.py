"""A round trip in which any stretch can be reversed in about the square root of its size.

The cities lie in slots, which are cut into blocks. A long reversal splits two blocks, and turns and relinks
those between. Once there are too many blocks, the cities are laid out afresh.

Side 0 of a city is what comes after it, and side 1 what comes before.
"""

import math

import numpy as np

from lsm.compiler.native import Indices, Records, Struct, call, entry, kernel

_JOURNAL = 1 << 13  # reversals


class Block(Struct):
    """The city in slot s has the place `origin + sign * s`."""

    low: int
    high: int
    origin: int
    sign: int
    after: int
    before: int


class Ring(Struct):
    # Its own entries.
    reverse: int
    lay_out: int
    write_out: int
    size: int
    city: Indices  # by slot
    slot: Indices
    block: Indices  # by city
    blocks: Records[Block]
    used: int  # blocks
    shift: int  # a fresh block has 2 ** shift slots
    mirrored: int  # whether the trip runs against the places
    order: Indices  # the cities, for `lay_out` and from `write_out`
    journal: Indices  # the ends of each reversal since it was last emptied
    journaled: int
    work: int


def new_ring(size: int) -> Ring:
    shift = max(3, round(math.log2(size) / 2))
    return Ring(
        reverse=reverse.load(),
        lay_out=lay_out.load(),
        write_out=write_out.load(),
        size=size,
        **dict.fromkeys(("city", "slot", "block"), size),
        order=np.arange(size),
        blocks=3 * (size >> shift) + 16,
        shift=shift,
        journal=2 * _JOURNAL,
    )


@kernel
def place(ring: Ring, city: int) -> int:
    block = ring.blocks[ring.block[city]]
    return int(block.origin + block.sign * ring.slot[city])


@kernel
def ahead(ring: Ring, start: int, city: int, side: int) -> int:
    """How many steps to that side lead from the place `start` to the city."""
    steps = start - place(ring, city) if side ^ ring.mirrored else place(ring, city) - start
    return steps + ring.size if steps < 0 else steps


@kernel
def beside(ring: Ring, city: int, side: int) -> int:
    block, back = ring.blocks[ring.block[city]], side ^ ring.mirrored
    slot = ring.slot[city] + (-block.sign if back else block.sign)
    if slot < block.low or slot > block.high:
        block = ring.blocks[block.before if back else block.after]
        slot = block.low if (block.sign < 0) == back else block.high
    return int(ring.city[slot])


@kernel
def fill(ring: Ring) -> None:
    for slot in range(ring.size):
        city = ring.city[slot] = ring.order[slot]
        ring.slot[city], ring.block[city] = slot, slot >> ring.shift
    ring.used, ring.mirrored = ((ring.size - 1) >> ring.shift) + 1, 0
    for number in range(ring.used):
        block = ring.blocks[number]
        block.low, block.high = number << ring.shift, min((number + 1) << ring.shift, ring.size) - 1
        block.origin, block.sign = 0, 1
        block.after, block.before = (number + 1) % ring.used, (number + ring.used - 1) % ring.used
    ring.work += ring.size


@entry
def lay_out(ring: Ring) -> None:
    """Take the trip in `order`."""
    fill(ring)


@kernel
def list_by_place(ring: Ring, backwards: int) -> None:
    for number in range(ring.used):
        block = ring.blocks[number]
        origin = ring.size - 1 - block.origin if backwards else block.origin
        sign = -block.sign if backwards else block.sign
        for slot in range(block.low, block.high + 1):
            ring.order[origin + sign * slot] = ring.city[slot]
    ring.work += ring.size // 2


@entry
def write_out(ring: Ring) -> None:
    list_by_place(ring, ring.mirrored)


@kernel
def split(ring: Ring, city: int, back: int) -> None:
    """Make the city the last of its block by place or, with `back`, the first."""
    number = ring.block[city]
    old, new = ring.blocks[number], ring.blocks[ring.used]
    cut = ring.slot[city] + ((old.sign < 0) == back)  # the first slot of the upper part
    if cut == old.low or cut > old.high:
        return
    is_lower = cut - old.low <= old.high - cut  # the smaller part is the new block
    if is_lower:
        new.low, new.high, old.low = old.low, cut - 1, cut
    else:
        new.low, new.high, old.high = cut, old.high, cut - 1
    for slot in range(new.low, new.high + 1):
        ring.block[ring.city[slot]] = ring.used
    new.origin, new.sign = old.origin, old.sign
    new.before, new.after = (old.before, number) if is_lower == (old.sign > 0) else (number, old.after)
    ring.blocks[new.before].after = ring.blocks[new.after].before = ring.used
    ring.used += 1
    ring.work += 20 + (new.high - new.low) // 2


@kernel
def reverse_slots(ring: Ring, low: int, high: int) -> None:
    ring.work += high - low
    while low < high:
        one, other = ring.city[low], ring.city[high]
        ring.city[low], ring.city[high], ring.slot[one], ring.slot[other] = other, one, high, low
        low, high = low + 1, high - 1


@kernel
def reverse_blocks(ring: Ring, first: int, last: int) -> None:
    mirror = place(ring, first) + place(ring, last)
    for back in range(2):
        split(ring, first if back else last, back)
    first, last = ring.block[first], ring.block[last]
    before, after, number = ring.blocks[first].before, ring.blocks[last].after, first
    while number != after:
        block = ring.blocks[number]
        number, block.after, block.before = block.after, block.before, block.after
        block.origin, block.sign = mirror - block.origin, -block.sign
        ring.work += 2
    ring.blocks[before].after, ring.blocks[last].before = last, before
    ring.blocks[after].before, ring.blocks[first].after = first, after


@entry
def reverse(ring: Ring, first: int, last: int) -> None:
    """Reverse the stretch that runs from one city on to the other."""
    at = ring.journaled
    ring.journal[at], ring.journal[at + 1] = first, last
    ring.journaled += 2
    ring.work += 20
    if ring.mirrored:
        first, last = last, first
    after, before = beside(ring, last, ring.mirrored), beside(ring, first, 1 - ring.mirrored)
    # Reversing all the rest gives the mirror image, and then the stretch does not wrap around.
    if after == first or place(ring, first) > place(ring, last):
        ring.mirrored ^= 1
        if after == first:
            return
        first, last = after, before
    if ring.block[first] == ring.block[last]:
        reverse_slots(ring, min(ring.slot[first], ring.slot[last]), max(ring.slot[first], ring.slot[last]))
    else:
        reverse_blocks(ring, first, last)
    if ring.used + 2 > len(ring.blocks):
        mirrored = ring.mirrored
        list_by_place(ring, 0)
        fill(ring)
        ring.mirrored = mirrored


@kernel
def has_room(ring: Ring) -> bool:
    """Whether the journal surely holds another move."""
    return ring.journaled < len(ring.journal) // 2


@kernel
def undo(ring: Ring, journaled: int) -> None:
    """Go back to when the journal was so long."""
    while ring.journaled > journaled:
        at = ring.journaled = ring.journaled - 2
        call(ring.reverse, ring, ring.journal[at + 1], ring.journal[at])
        ring.journaled = at
