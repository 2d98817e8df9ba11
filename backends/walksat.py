"""WalkSAT (Selman, Kautz and Cohen), on any constraint: draw a violated one and change a variable of it.

What a change makes and breaks is measured in h, which for clauses is their count. While nothing is violated,
the walk lowers the objective where that breaks least.
"""

import math
from dataclasses import dataclass

from lsm.backends import flips
from lsm.backends.engine.search import (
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
from lsm.backends.engine.worker import MOST_CANDIDATES, Worker
from lsm.backends.moves.change import propose_change
from lsm.backends.moves.swap import propose_swap
from lsm.backends.options import Backend, option
from lsm.backends.parts.common import Basics, begin
from lsm.backends.parts.repertoire import Repertoire, choose, propose, repertoire
from lsm.compiler.native import Struct, call, entry, kernel
from lsm.compiler.proximity.block import OBJECTIVE
from lsm.compiler.proximity.state import below, uniform
from lsm.dsl.errors import Error

GAIN, BREAKS, PROBSAT = range(3)
_RULES = ("gain", "breaks", "probsat")
_NOISE = 0.567  # the best for random 3-SAT by fewest breaks (Kroc, Sabharwal and Selman, 2010)
_MOST_VARIABLES, _MOST_TRIALS, _BLIND_TRIALS = 32, 64, 8
_PENALTY = 8.0  # a constraint's step, against an objective's


@dataclass(frozen=True)
class Settings(Basics):
    rule: str | None = option(
        None,
        "how to pick the change: most made less broken, fewest broken, or by probSAT's odds."
        " Left out, probsat for plain clauses and gain otherwise",
        *_RULES,
    )
    noise: float | None = option(
        None,
        f"the probability of a random change, for gain and breaks. Left out, {_NOISE} if a rule is named, and"
        " otherwise it adapts",
        high=1,
    )

    def __post_init__(self) -> None:
        if self.rule == "probsat" and self.noise is not None:
            raise Error("the probsat rule takes no noise")

    @property
    def textbook(self) -> bool:
        return self.is_pinned or self.rule is not None or self.noise is not None


class Walker(Struct):
    rule: int
    noise: float
    most_variables: int
    change: int
    swap: int
    repertoire: Repertoire
    # For noise that adapts.
    adaptive: int
    lowest: float
    stalled: int


@kernel
def try_out(walker: Walker, search: Search, trial: int, seed: int) -> None:
    """Put a move on trial. The same seed gives the same move, so the best need not be stored."""
    stream, search.random = search.random, seed
    if search.candidates:
        variable = search.candidate[trial % search.candidates]
        domain = search.space.variables[variable]
        hint = search.hint[trial % search.candidates] if seed & 3 or domain.high == 1 else -1
        call(walker.swap if domain.group >= 0 else walker.change, 0, search, variable, hint)
    if is_empty(search):
        propose(walker.repertoire, choose(walker.repertoire, search), search)
    search.random = stream


@kernel
def trials(search: Search) -> int:
    """One for a Boolean, and more for a variable that has more ways to move."""
    count = 0
    for index in range(search.candidates):
        domain = search.space.variables[search.candidate[index]]
        count += min(2 * min(domain.high - domain.low, _MOST_TRIALS) - 1, _MOST_TRIALS)
    return max(min(count, _MOST_TRIALS), search.candidates) if count > 0 else _BLIND_TRIALS


@kernel
def merit_of(walker: Walker, search: Search, bound: float) -> float:
    """Take the move off trial, and say how bad it is by the rule."""
    if is_empty(search):
        return math.inf
    if search.violated and walker.rule != GAIN:
        harm, marked = search.harm, mark(search)
        force(search)
        harm = search.harm - harm
        roll_back(search, marked)
        return harm
    delta = price(search, bound if search.violated else math.inf)
    discard(search)
    if search.violated:
        return delta
    soft = delta - search.scale[0] * search.delta[0]
    return soft / (1 + search.delta[0]) if soft < 0 else delta


@kernel
def step(walker: Walker, search: Search) -> None:
    mending = search.violated > 0
    gather_candidates(search, random_violation(search) if mending else OBJECTIVE, walker.most_variables)
    if not mending and below(search, 2):
        search.candidates = 0
    noisy = mending and walker.rule != PROBSAT and uniform(search) < walker.noise
    best, total, chosen, chosen_seed = math.inf, 0.0, below(search, trials(search)), below(search, 2**62)
    for trial in range(0 if noisy and walker.rule == GAIN else trials(search)):
        seed = below(search, 2**62)
        try_out(walker, search, trial, seed)
        merit = merit_of(walker, search, best)
        if mending and walker.rule == PROBSAT:
            odds = math.pow(0.9 + merit, -2.06)
            total += odds
            wins = uniform(search) * total < odds
        else:
            # Under noise any change will do, but one that breaks nothing is always taken.
            merit = 1.0 if noisy and merit > 0 else merit
            total = 1.0 if merit < best else total + (merit == best)
            wins = merit <= best and uniform(search) * total < 1
        if wins:
            best, chosen, chosen_seed = merit, trial, seed
    # Nothing forces a solution to move, and most moves harm it, so it takes much noise to go uphill.
    if mending or best <= 0 or uniform(search) < math.pow(walker.noise, 3.0):
        try_out(walker, search, chosen, chosen_seed)
        force(search)


@kernel
def adapt_noise(walker: Walker, search: Search) -> None:
    """Hoos's rule: more noise while there is no progress, less when there is."""
    walker.stalled += 1
    level = search.cost[min(1, len(search.cost) - 1)] if search.best_cost[0] == 0 else search.cost[0]
    improved = level < walker.lowest and (search.violated == 0 or search.best_cost[0] > 0)
    if improved or walker.stalled > 20 + len(search.value):
        walker.noise = walker.noise * 0.9 if improved else walker.noise + (0.6 - walker.noise) * 0.05
        walker.lowest, walker.stalled = level if search.violated == 0 or search.best_cost[0] else math.inf, 0


@entry
def walk(walker: Walker, search: Search) -> None:
    while running(search):
        search.steps += 1
        step(walker, search)
        if walker.adaptive:
            adapt_noise(walker, search)


def run(worker: Worker, settings: Settings) -> None:
    is_sat, noise = flips.applies(worker.problem), _NOISE if settings.noise is None else settings.noise
    rule = _RULES.index(settings.rule or ("probsat" if is_sat and settings.noise is None else "gain"))
    if is_sat and rule != GAIN:
        if settings.initial != "random":
            begin(worker, settings)
        if worker.search.finished_at < 0:
            flips.run(worker, noise, probsat=rule == PROBSAT)
        return
    begin(worker, settings)
    if not settings.textbook and worker.problem.levels > 1:
        worker.search.scale[0] = _PENALTY
    walker = Walker(
        rule=rule,
        noise=noise if settings.textbook else 0,
        most_variables=MOST_CANDIDATES if settings.textbook else _MOST_VARIABLES,
        change=propose_change.load(),
        swap=propose_swap.load(),
        repertoire=repertoire(worker, focus=False),
        adaptive=not settings.textbook,
        lowest=math.inf,
    )
    walk(walker, worker.search)


BACKEND = Backend("walksat", "Changes a variable of a violated constraint, again and again", Settings, run)
