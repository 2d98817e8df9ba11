"""The complete search. Each solution rules out all that are no better, until none is left."""

from lsm.backends.deduction.descent import OPEN, REFUTED, Incumbent, assume, costs_at_most, has_room
from lsm.backends.deduction.propagation import CONFLICT, OVERRUN
from lsm.backends.deduction.solver import MOST_LEARNED, Solver
from lsm.backends.engine.legs import progress
from lsm.backends.engine.search import Search
from lsm.compiler.deduction.formula import TRUE
from lsm.compiler.native import Struct, call, entry, kernel, lowest_bit

STUCK = 3
_RESTART = 50  # conflicts, times a term of Luby's sequence
_FIRST_LEARNED, _MORE_LEARNED = 2000, 200


class Prover(Struct):
    solver: Solver
    restarts: int
    luby: int
    tidied: int


@kernel
def next_luby(prover: Prover) -> int:
    """By Knuth's reluctant doubling."""
    if prover.luby == 0 or prover.luby == 1 << lowest_bit(prover.restarts):
        prover.restarts, prover.luby = prover.restarts + 1, 1
    else:
        prover.luby *= 2
    return prover.luby


@entry
def prove(prover: Prover, search: Search, incumbent: Incumbent) -> int:
    """REFUTED if nothing beats the incumbent, STUCK if the facts overran the trail, and otherwise OPEN."""
    solver = prover.solver
    while progress(incumbent.leg, search) < 1:
        state = assume(solver, search, costs_at_most(solver, incumbent.cost - 1) if incumbent.is_known else TRUE)
        if state == CONFLICT or state == OVERRUN:
            return REFUTED if state == CONFLICT else STUCK
        learned = solver.count - solver.given
        if learned > min(_FIRST_LEARNED + _MORE_LEARNED * prover.tidied, MOST_LEARNED) or not has_room(solver):
            call(solver.tidy, solver, search, learned // 2)
            prover.tidied += 1
        solver.is_guided = incumbent.is_known
        if call(solver.descend, solver, search, incumbent, _RESTART * next_luby(prover)) == REFUTED:
            return REFUTED
    return OPEN
