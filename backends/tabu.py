"""Tabu search (Glover): take the best neighbour that is not tabu, unless a tabu one beats the best so far.

For some turns after a move, it is tabu to give variables back the values that it took from them. After one
that cuts a sequence, as 2-opt does, it is tabu to rejoin the items that it parted.
"""

import math
from dataclasses import dataclass

import numpy as np

from lsm.backends.engine.search import Search, beats, discard, force, running
from lsm.backends.engine.states import gene_count
from lsm.backends.engine.worker import Worker
from lsm.backends.options import Backend, option
from lsm.backends.parts.common import Varied, adapt_penalty, begin, noise_floor, penalty_rate
from lsm.backends.parts.descent import NONE, try_priced
from lsm.backends.parts.greedy import Choice, bar_of, bar_return, new_choice
from lsm.backends.parts.neighbourhood import Neighbourhood, new_neighbourhood, try_neighbour
from lsm.compiler.native import Integers, Reals, Struct, entry, kernel
from lsm.compiler.proximity.state import below, uniform

_MOST_JOINS = 1_048_573  # a prime; beyond that, pairs of items share their places
_TURNS_A_TENURE = 200


@dataclass(frozen=True)
class Settings(Varied):
    tenure: int | None = option(
        None, "for how many turns undoing a move is tabu. Left out, it varies at random"
    )
    sample: int = option(
        10_000, "of a larger neighbourhood, a turn looks at so many random neighbours", low=1
    )


class Tabu(Struct):
    neighbourhood: Neighbourhood
    choice: Choice
    parted_until: Integers  # by pair of items
    tenure: int  # or -1
    genes: int
    sample: int
    penalty_rate: float
    # By level, with H weighted.
    record: Reals
    reached: Reals


@kernel
def join_of(tabu: Tabu, search: Search, one: int, other: int) -> int:
    """The pair of items at two positions, either of which may be one beyond an end of the move's group."""
    space = search.space
    group = space.groups[space.variables[space.members[search.move.start]].group]
    size = group.stop - group.start
    one = search.value[space.members[group.start + (one - group.start) % size]]
    other = search.value[space.members[group.start + (other - group.start) % size]]
    pair: int = (group.start + min(one, other)) * len(space.members) + max(one, other)
    return pair % len(tabu.parted_until)


@kernel
def is_tabu(tabu: Tabu, search: Search) -> bool:
    move, choice = search.move, tabu.choice
    if move.pieces == 0:
        for index in range(move.count):
            variable = move.variable[index]
            if choice.barred_until[bar_of(search, variable, search.trial[variable])] <= choice.turn:
                return False
        return True
    tail, stop = move.start - 1, move.start
    for index in range(move.pieces):
        piece = move.piece[index]
        if tabu.parted_until[join_of(tabu, search, tail, piece.first)] > choice.turn:
            return True
        tail, stop = piece.last, stop + abs(piece.last - piece.first) + 1
    return bool(tabu.parted_until[join_of(tabu, search, tail, stop)] > choice.turn)


@kernel
def forbid_undoing(tabu: Tabu, search: Search, tenure: int) -> None:
    bar_return(tabu.choice, search, tenure)
    for index in range(search.move.pieces):
        piece, until = search.move.piece[index], tabu.choice.turn + 1 + tenure
        low, high = min(piece.first, piece.last), max(piece.first, piece.last)
        tabu.parted_until[join_of(tabu, search, low - 1, low)] = until
        tabu.parted_until[join_of(tabu, search, high, high + 1)] = until


@kernel
def sets_record(tabu: Tabu, search: Search, of_trial: bool) -> bool:
    for level in range(len(search.cost)):
        now = search.cost[level] if level else search.weighted
        tabu.reached[level] = now + search.delta[level] if of_trial else now
    tabu.reached[0] = round(tabu.reached[0] * 1e6)  # sums of weights are not exact
    return beats(search, tabu.reached, tabu.record)


@kernel
def best_allowed(tabu: Tabu, search: Search) -> int:
    size, noise = tabu.neighbourhood.size, noise_floor(search) + 1e-12 * search.scale[0] * search.weighted
    least, chosen, ties = math.inf, NONE, 0
    for index in range(min(size, tabu.sample)):
        if not running(search):
            break
        number = index if size <= tabu.sample else below(search, size)
        delta = try_priced(tabu.neighbourhood, search, number, least + noise)
        is_contender = delta <= least + noise and delta < math.inf
        if is_contender and (not is_tabu(tabu, search) or sets_record(tabu, search, True)):
            least, ties = min(least, delta), 1 if delta < least - noise else ties + 1
            chosen = number if below(search, ties) == 0 else chosen
        discard(search)
    return chosen


@entry
def tabu_search(tabu: Tabu, search: Search) -> None:
    longest = 1
    while running(search):
        if sets_record(tabu, search, False):
            for level in range(len(search.cost)):
                tabu.record[level] = tabu.reached[level]
        # No one tenure suits all models, so each order of magnitude gets its share of the turns.
        if tabu.choice.turn % _TURNS_A_TENURE == 1:
            longest = int(4 * math.pow(max(tabu.genes / 4, 2), uniform(search)))
        number = best_allowed(tabu, search)
        if number != NONE:
            try_neighbour(tabu.neighbourhood, search, number)
            forbid_undoing(tabu, search, tabu.tenure if tabu.tenure >= 0 else 1 + below(search, longest))
            force(search)
            adapt_penalty(search, tabu.penalty_rate)
        tabu.choice.turn += 1


def run(worker: Worker, settings: Settings) -> None:
    begin(worker, settings)
    problem = worker.problem
    tabu = Tabu(
        neighbourhood=new_neighbourhood(problem, settings.neighbourhood),
        choice=new_choice(worker, 0),
        parted_until=min(len(problem.space.members) ** 2, _MOST_JOINS),
        tenure=-1 if settings.tenure is None else settings.tenure,
        genes=gene_count(worker),
        sample=settings.sample,
        penalty_rate=penalty_rate(worker, settings, 1.1),
        record=np.full(problem.levels, math.inf),
        reached=problem.levels,
    )
    tabu_search(tabu, worker.search)


BACKEND = Backend("tabu", "Takes the best move that does not undo a recent one", Settings, run)
