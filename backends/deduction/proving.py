"""The complete search. Each solution rules out all that are no better, until none is left."""

from lsm.backends.deduction.descent import (
    OPEN,
    REFUTED,
    SOLVED,
    Incumbent,
    adapt_stride,
    aim_at,
    ambition,
    assume,
    costs_at_most,
    has_room,
    must_restart,
)
from lsm.backends.deduction.propagation import CONFLICT, QUIET
from lsm.backends.deduction.solver import Solver, holds
from lsm.backends.engine.legs import Leg, progress
from lsm.backends.engine.search import Search
from lsm.compiler.deduction.formula import TRUE
from lsm.compiler.native import Integers, Struct, call, entry, kernel, lowest_bit
from lsm.compiler.proximity.state import below

STUCK = 3
_RESTART = 50  # conflicts, times a term of Luby's sequence
_REPHASE = 200
_FIRST_LEARNED, _MORE_LEARNED = 2000, 200


class Prover(Struct):
    solver: Solver
    restarts: int
    luby: int
    tidied: int
    rephased: int
    hints: Integers  # the race's best state
    zeros: Integers


@kernel
def next_luby(prover: Prover) -> int:
    """By Knuth's reluctant doubling."""
    if prover.luby == 0 or prover.luby == 1 << lowest_bit(prover.restarts):
        prover.restarts, prover.luby = prover.restarts + 1, 1
    else:
        prover.luby *= 2
    return prover.luby


@kernel
def rephase(prover: Prover, search: Search, incumbent: Incumbent) -> None:
    """Aim near the incumbent. Without one, keep the saved phases but now and then."""
    solver = prover.solver
    if incumbent.is_known:
        aim_at(solver, search, incumbent.value, below(search, 2) == 0)
    elif solver.conflicts >= _REPHASE * prover.rephased * (prover.rephased + 1):
        prover.rephased += 1
        aim_at(
            solver, search, prover.hints if prover.rephased & 1 else prover.zeros, prover.rephased & 3 == 0
        )


@entry
def prove(prover: Prover, search: Search, incumbent: Incumbent, leg: Leg) -> int:
    """REFUTED if nothing beats the incumbent, STUCK if the facts overran the trail, and otherwise OPEN."""
    solver = prover.solver
    while progress(leg, search) < 1:
        bound = costs_at_most(solver, incumbent.cost - 1) if incumbent.is_known else TRUE
        if must_restart(solver) or not holds(solver, bound):
            call(solver.backtrack, solver, 0)
            state = assume(solver, search, bound)
            if state != QUIET:
                return REFUTED if state == CONFLICT else STUCK
            learned = solver.count - solver.given
            is_due = learned > _FIRST_LEARNED + _MORE_LEARNED * prover.tidied or not prover.tidied
            if is_due or not has_room(solver):
                call(solver.tidy, solver, search, learned // 2)
                prover.tidied += 1
            solver.restart_at = solver.conflicts + _RESTART * next_luby(prover)
            solver.ambition = ambition(solver, incumbent) if incumbent.is_known else TRUE
            rephase(prover, search, incumbent)
        outcome = call(solver.descend, solver, search, incumbent, leg)
        if outcome == REFUTED:
            return REFUTED
        if outcome == SOLVED or must_restart(solver):
            adapt_stride(incumbent, outcome)
    return OPEN
