"""Each trip in turn is crossed with the next, and gives way to the best of its children.

The best is not the shortest, but the one that gains most for the variety of arcs that the population loses.
"""

from lsm.backends.engine.idioms import shuffle
from lsm.backends.engine.legs import Leg, progress
from lsm.backends.engine.search import running
from lsm.backends.tours.assembly import conceive
from lsm.backends.tours.chains import Chains
from lsm.backends.tours.cycles import find_cycles, new_cycles
from lsm.backends.tours.judge import toll_of
from lsm.backends.tours.offspring import Offspring, new_offspring, spell, take_back
from lsm.backends.tours.population import Population, bucket
from lsm.compiler.native import Indices, Reals, Records, Struct, call, entry, kernel
from lsm.compiler.proximity.state import below

_CHILDREN = 30
# Children change little at first, which is quick and keeps the population varied. For each stage: the most
# cities in a child's first cycle, the most cycles that it has besides, and how many cycles it chooses from.
STAGES = ((60, 0, 40), (400, 0, 60), (2**31, 3, 200))
_MOST_JUDGED = 4


class Trial(Struct):
    """All that it takes to make a child again."""

    cycle: int
    more: int
    random: int
    merit: float


class Breeding(Struct):
    chains: Chains
    child: Offspring
    find_cycles: int
    conceive: int
    take_back: int
    spell: int
    mate: int

    trips: Indices  # the first `count` are this thread's
    count: int
    turn: int
    entropy: Reals  # by how often an arc occurs; all 0 to choose by length alone
    trials: Records[Trial]
    longest: int
    more: int
    leeway: float  # by how much a child's first cycle may lengthen it
    # Running totals.
    matings: int
    births: int
    differences: int


def new_breeding(chains: Chains, population: Population) -> Breeding:
    cycles, trips = new_cycles(chains.costs, population, chains.search), len(population.length)
    breeding = Breeding(
        chains=chains,
        child=new_offspring(chains.costs, chains.near, cycles, chains.ring.order),
        **{part.function.__name__: part.load() for part in (find_cycles, conceive, take_back, spell, mate)},
        trips=trips,
        entropy=4 * trips,
        trials=_CHILDREN,
    )
    enter(breeding, 0)
    return breeding


def enter(breeding: Breeding, stage: int) -> None:
    breeding.longest, breeding.more, breeding.child.cycles.most = STAGES[stage]
    breeding.leeway = breeding.chains.near.spread if breeding.more else 0


@kernel
def recount(breeding: Breeding, sign: int) -> float:
    """Count the child in place of its parent, or the reverse. Returns the change in entropy."""
    child, tally, change = breeding.child, breeding.child.population.tally, 0.0
    for index in range(child.logged // 2):
        at = bucket(child.population, child.log[2 * index], child.log[2 * index + 1])
        for now in range(2):
            tally[at] += now * (sign if index & 1 else -sign)
            entropy = breeding.entropy[min(max(tally[at], 0), len(breeding.entropy) - 1)]
            change += entropy if now else -entropy
    child.cycles.search.work += 5 * child.logged
    return change


@kernel
def adopt(breeding: Breeding, trip: int) -> None:
    child, population = breeding.child, breeding.child.population
    for place in range(population.size):
        city = population.order[child.base + place] = child.order[place]
        population.place[child.base + city] = place
    population.length[trip] += child.change
    recount(breeding, 1)
    breeding.births += 1
    child.cycles.search.work += population.size


@entry
def mate(breeding: Breeding, trip: int, other: int) -> int:
    """Returns whether a child took the first trip's place."""
    child, chains, cycles, trials = breeding.child, breeding.chains, breeding.child.cycles, breeding.trials
    population, judge, ring, search = child.population, chains.judge, chains.ring, chains.search
    call(breeding.find_cycles, cycles, trip, other)
    breeding.matings, breeding.differences = breeding.matings + 1, breeding.differences + cycles.differences
    child.base = trip * population.size
    # A child may be longer by as much toll as it could inherit to lose.
    slack = max(population.toll[trip] - population.toll[other], 0.0)
    children, child.bound = 0, slack + breeding.leeway
    for cycle in range(cycles.count):
        is_small = cycles.start[cycle + 1] - cycles.start[cycle] <= breeding.longest
        is_promising = is_small and cycles.change[cycle] < child.bound
        if is_promising and running(search) and children < _CHILDREN:
            trial = trials[children]
            trial.cycle, trial.more, trial.merit = cycle, below(search, breeding.more + 1), 0.0
            trial.random, children = search.random, children + 1
            search.steps += 1
            if call(breeding.conceive, child, cycle, trial.more) and child.change < slack - chains.least_gain:
                lost = -recount(breeding, 1)
                recount(breeding, -1)
                trial.merit = (slack - child.change) / max(lost, 1e-9)
            call(breeding.take_back, child)
    for _ in range(min(_MOST_JUDGED, children)):
        best = trials[0]
        for number in range(children):
            best = trials[number] if trials[number].merit > best.merit else best
        if best.merit <= 0:
            break
        best.merit, random, search.random = 0.0, search.random, best.random
        call(breeding.conceive, child, best.cycle, best.more)
        search.random = random
        call(breeding.spell, child)
        if judge.assess:
            call(ring.lay_out, ring)
            judge.anchor = population.anchor[trip]
            toll = toll_of(judge, ring)
            search.work, ring.work = search.work + ring.work, 0
            if child.change + (toll - population.toll[trip]) >= -chains.least_gain:
                call(breeding.take_back, child)
                continue
            population.toll[trip], population.anchor[trip] = toll, judge.anchor
        adopt(breeding, trip)
        return 1
    return 0


@entry
def breed(breeding: Breeding, leg: Leg) -> None:
    trips, count, search = breeding.trips, breeding.count, breeding.chains.search
    while progress(leg, search) < 1:
        if breeding.turn >= count:
            breeding.turn = 0
            shuffle(search, trips, count)
        search.steps += 1
        call(breeding.mate, breeding, trips[breeding.turn], trips[(breeding.turn + 1) % count])
        breeding.turn += 1
