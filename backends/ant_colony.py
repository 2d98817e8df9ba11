"""An ant colony, after Stützle and Hoos's MAX-MIN ant system.

Each ant builds a state a piece at a time, drawing each piece in proportion to trail^alpha * appeal^beta, and
improves it by local search. Then the trails evaporate, and those of the best state are reinforced. On a tour
an arc's appeal is 1 / length; elsewhere a piece's is exp(-change in energy).
"""

import math
from dataclasses import dataclass

import numpy as np

from lsm.backends.engine.search import Search, running
from lsm.backends.engine.states import States, gene_count, new_states, save
from lsm.backends.engine.worker import Worker
from lsm.backends.options import Backend, option
from lsm.backends.parts.common import Common, begin, ranked, textbook_scales
from lsm.backends.parts.heat import exponential
from lsm.backends.parts.local_search import LocalSearch, improve, local_search_option, new_local_search
from lsm.backends.parts.starts import Builder, build, new_builder
from lsm.compiler.columns import offsets_of
from lsm.compiler.native import Integers, Reals, Struct, call, entry, kernel

_MOST_TRAILS = 2**22  # beyond that, values share them
_ROUND_BEST, _BEST = range(2)  # rows of the states
_ROUNDS_A_BEST = 3  # the best since the trails were fresh is reinforced this often, and else the round's


@dataclass(frozen=True)
class Settings(Common):
    ants: int = option(10, "how many states are built in each round", low=1)
    alpha: float = option(1.0, "the power to which a trail is raised", high=100)
    beta: float = option(2.0, "the power to which a piece's appeal is raised", high=100)
    evaporation: float = option(0.2, "the share of each trail that is lost in a round", high=1)
    local_search: int | None = local_search_option("in proportion to the number of variables")
    stall: int = option(100, "after so many rounds without a better state the trails are made fresh", low=1)

    @property
    def textbook(self) -> bool:
        return False


class Colony(Struct):
    builder: Builder
    build: int
    local: LocalSearch
    states: States
    scales: Reals
    ants: int
    alpha: float
    beta: float
    evaporation: float
    stall: int
    # By variable and value, from `faintest` to 1. On a tour, the i-th variable has the arcs from city i.
    trail: Reals
    start: Integers
    faintest: float


@kernel
def trail_of(colony: Colony, search: Search, variable: int, value: int, previous: int) -> int:
    space = search.space
    if previous >= 0:
        variable = space.members[space.groups[space.variables[variable].group].start + previous]
    return int(colony.start[variable] + value % (colony.start[variable + 1] - colony.start[variable]))


@entry
def advise(colony: Colony, search: Search) -> None:
    """An exponential race: the least of (exponential draw / odds) falls to each in proportion to its odds."""
    piece = colony.builder
    cost = piece.cost if piece.previous < 0 else math.copysign(math.log1p(1e6 * abs(piece.cost)), piece.cost)
    trail = colony.trail[trail_of(colony, search, piece.variable, piece.value, piece.previous)]
    draw = exponential(colony.local.walk, search)
    piece.cost = math.log(draw) + colony.beta * cost - colony.alpha * math.log(trail)


@kernel
def reinforce(colony: Colony, search: Search, row: int) -> None:
    for at in range(len(colony.trail)):
        colony.trail[at] = max(colony.trail[at] * (1 - colony.evaporation), colony.faintest)
    states = colony.states
    for gene in range(len(states.variable)):
        variable, at = states.variable[gene], row * len(states.variable) + gene
        member, value = search.space.variables[variable], states.genes[at]
        if member.group < 0 or not colony.builder.tour[member.group]:
            deposit(colony, trail_of(colony, search, variable, value, -1))
            continue
        group = search.space.groups[member.group]
        previous = states.genes[at - 1 + (group.stop - group.start) * (member.position == group.start)]
        deposit(colony, trail_of(colony, search, variable, value, previous))
        deposit(colony, trail_of(colony, search, variable, previous, value))


@kernel
def deposit(colony: Colony, at: int) -> None:
    colony.trail[at] = min(colony.trail[at] + colony.evaporation, 1.0)


@entry
def forage(colony: Colony, search: Search) -> None:
    best, stalled = math.inf, colony.stall
    while running(search):
        if stalled == colony.stall:
            best = math.inf
            for at in range(len(colony.trail)):
                colony.trail[at] = 1.0
        round_best, stalled = math.inf, stalled + 1
        for _ in range(colony.ants):
            search.steps += 1
            call(colony.build, colony.builder, search)
            improve(colony.local, search)
            cost = ranked(search, colony.scales)
            if cost <= round_best:
                round_best = cost
                save(colony.states, search, _ROUND_BEST)
            if cost <= best:
                best, stalled = cost, 0 if cost < best else stalled
                save(colony.states, search, _BEST)
            if not running(search):
                return
        reinforce(colony, search, _ROUND_BEST if stalled % _ROUNDS_A_BEST else _BEST)


def run(worker: Worker, settings: Settings) -> None:
    begin(worker, settings)
    sizes = worker.problem.sizes
    start = offsets_of(np.minimum(sizes, max(_MOST_TRAILS // len(sizes), 2)).clip(max=2**12))
    colony = Colony(
        builder=new_builder(worker),
        build=build.load(),
        local=new_local_search(worker, settings, settings.local_search),
        states=new_states(worker, 2),
        scales=textbook_scales(worker.problem, settings.penalty),
        **{name: getattr(settings, name) for name in ("ants", "alpha", "beta", "evaporation", "stall")},
        trail=int(start[-1]),
        start=start,
        # When the trails have settled, an ant still strays from them in a few places.
        faintest=min(5 * len(sizes) / (gene_count(worker) * int(start[-1])), 0.2),
    )
    colony.builder.advise, colony.builder.guide = advise.load(), colony.address
    forage(colony, worker.search)


BACKEND = Backend("ant-colony", "Builds states along trails that good ones reinforce", Settings, run)
