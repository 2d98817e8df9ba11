"""Makes the last few states of a Metropolis walk tabu. A state is known by a 64-bit hash."""

from lsm.backends.engine.search import Search, spell_out
from lsm.backends.engine.worker import Worker
from lsm.backends.parts.metropolis import Walk
from lsm.compiler.native import Integers, Struct, entry, high_product, kernel


class Recent(Struct):
    present: int  # the XOR of the keys of all changes so far
    left: Integers  # a ring of the states before it
    moves: int


@kernel
def key(variable: int, value: int) -> int:
    one, other = (variable + 1) * 0x2D358DCCAA6C78A5, (value + 1) * 0x4B33A62ED433D4A3
    return high_product(one, other) ^ one * other


@entry
def vetoes(recent: Recent, search: Search) -> int:
    """Whether the move goes back to a recent state. If not, it is taken to be made."""
    spell_out(search)
    state = recent.present
    for index in range(search.move.count):
        variable = search.move.variable[index]
        state ^= key(variable, search.value[variable]) ^ key(variable, search.trial[variable])
    for index in range(min(recent.moves, len(recent.left))):
        if recent.left[index] == state:
            return 1
    if state != recent.present:
        recent.left[recent.moves % len(recent.left)], recent.present = recent.present, state
        recent.moves += 1
    return 0


def forbid(worker: Worker, walk: Walk, count: int) -> None:
    if count:
        recent = Recent(left=count)
        worker.retained.append(recent)
        walk.vetoes, walk.censor = vetoes.load(), recent.address
