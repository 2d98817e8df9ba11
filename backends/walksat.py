"""WalkSAT (Selman, Kautz and Cohen), on any constraint: draw a violated one and change a variable of it.

What a change makes and breaks is measured in h, which for clauses is their count. While nothing is violated,
a costly term of an objective stands in for the constraint.
"""

import math
from dataclasses import dataclass

from lsm.backends import flips, penalty
from lsm.backends.engine import (
    Search,
    discard,
    force,
    gather_candidates,
    is_empty,
    mark,
    price,
    random_violation,
    roll_back,
    running,
)
from lsm.backends.moves.change import propose_change
from lsm.backends.moves.swap import propose_swap
from lsm.backends.options import Backend, option
from lsm.backends.repertoire import Repertoire, choose, propose, repertoire
from lsm.backends.worker import Worker
from lsm.compiler.native import Struct, call, entry, kernel
from lsm.compiler.proximity.block import OBJECTIVE
from lsm.compiler.proximity.state import below, uniform

GAIN, BREAKS, PROBSAT = range(3)
_RULES = ("gain", "breaks", "probsat")
_MOST_VARIABLES, _MOST_TRIALS = 32, 64
_PENALTY = 8.0  # a constraint's step, against an objective's


@dataclass(frozen=True)
class Settings:
    rule: str | None = option(
        None,
        "how to pick the change: most made less broken, fewest broken, or by probSAT's odds."
        " Left out, probsat for plain clauses and gain otherwise",
        *_RULES,
    )
    noise: float | None = option(None, "the probability of a random change, for gain and breaks", high=1)


class Walker(Struct):
    rule: int
    noise: float
    adaptive: int
    change: int
    swap: int
    repertoire: Repertoire


@kernel
def try_out(walker: Walker, search: Search, candidate: int, seed: int) -> None:
    """Put a move on trial. The same seed gives the same move, so the best need not be stored."""
    stream, search.random = search.random, seed
    if search.candidates:
        variable = search.candidate[candidate]
        hint = search.hint[candidate] if seed & 3 or search.space.variables[variable].high == 1 else -1
        call(
            walker.swap if search.space.variables[variable].group >= 0 else walker.change,
            0,
            search,
            variable,
            hint,
        )
    if is_empty(search):
        propose(walker.repertoire, choose(walker.repertoire, search), search)
    search.random = stream


@kernel
def broken_by(search: Search) -> float:
    harm, marked = search.harm, mark(search)
    force(search)
    harm = search.harm - harm
    roll_back(search, marked)
    return harm


@kernel
def trials(search: Search) -> int:
    """One for a Boolean, and more for a variable that has more ways to move."""
    count = 0
    for index in range(search.candidates):
        domain = search.space.variables[search.candidate[index]]
        count += min(2 * (domain.high - domain.low) - 1 if domain.group < 0 else _MOST_TRIALS, _MOST_TRIALS)
    return min(count, _MOST_TRIALS) if count > 0 else 8


@entry
def walk(walker: Walker, search: Search) -> None:
    lowest, stalled = math.inf, 0
    while running(search):
        search.steps += 1
        constraint = random_violation(search) if search.violated else OBJECTIVE
        gather_candidates(search, constraint, _MOST_VARIABLES)
        if constraint == OBJECTIVE and below(search, 2):
            search.candidates = 0
        noisy = walker.rule != PROBSAT and uniform(search) < walker.noise
        best, chosen, chosen_seed, total = math.inf, 0, 0, 0.0
        for trial in range(1 if noisy and walker.rule == GAIN else trials(search)):
            candidate, seed = trial % max(search.candidates, 1), below(search, 2**62)
            try_out(walker, search, candidate, seed)
            if walker.rule == GAIN or constraint == OBJECTIVE:
                merit = price(search, best) if not is_empty(search) else math.inf
                discard(search)
            else:
                merit = broken_by(search)
            if walker.rule == PROBSAT and constraint != OBJECTIVE:
                odds = math.pow(0.9 + merit, -2.06)
                total += odds
                wins = uniform(search) * total <= odds
            else:
                # Under noise any change will do, but one that breaks nothing is always taken.
                merit = 1.0 if noisy and merit > 0 else merit
                total = 1.0 if merit < best else total + (merit == best)
                wins = merit <= best and uniform(search) * total < 1
            if wins or trial == 0:
                best, chosen, chosen_seed = merit, candidate, seed
        try_out(walker, search, chosen, chosen_seed)
        force(search)
        if walker.adaptive:  # Hoos's rule: more noise while there is no progress, less when there is
            level, stalled = (
                search.cost[0] if search.violated else search.cost[len(search.cost) - 1],
                stalled + 1,
            )
            if level < lowest or stalled > 20 + len(search.value):
                walker.noise = (
                    walker.noise * 0.9 if level < lowest else walker.noise + (0.6 - walker.noise) * 0.05
                )
                lowest, stalled = level, 0


def run(worker: Worker, settings: Settings) -> None:
    plain = flips.applies(worker.problem)
    rule = _RULES.index(settings.rule or ("probsat" if plain and settings.noise is None else "gain"))
    if plain and rule != GAIN:
        flips.run(worker, 0.567 if settings.noise is None else settings.noise, probsat=rule == PROBSAT)
        return
    worker.begin()
    penalty.calibrate(worker)
    worker.search.scale[0] = _PENALTY
    walker = Walker(
        rule=rule,
        noise=settings.noise or 0,
        adaptive=settings.noise is None,
        change=propose_change.load(),
        swap=propose_swap.load(),
        repertoire=repertoire(worker, focus=False),
    )
    walk(walker, worker.search)


BACKEND = Backend("walksat", "Changes a variable of a violated constraint, again and again", Settings, run)
