"""Tabu search on the critical path, for machines and an objective that is the time of one point.

That point is due just before the best time so far, and every other at its deadline. The search lowers the
greatest lateness, so deadlines steer it too.
"""

import math

from lsm.backends.engine.idioms import larger
from lsm.backends.engine.legs import Leg
from lsm.backends.schedules.edits import keep
from lsm.backends.schedules.estimates import Survey, ban_of, begin
from lsm.backends.schedules.ledger import Ledger, deadline, goes_on, retime, time_all
from lsm.backends.schedules.paths import trace
from lsm.backends.schedules.population import Population, hold_if_better
from lsm.backends.schedules.shop import NEVER, Shop, tail_of
from lsm.compiler.native import Reals, Struct, call, entry, kernel
from lsm.compiler.proximity.state import State, below


class Tabu(Struct):
    survey: Survey
    goal: int  # the point, or 0 if there is no objective
    limit: float  # its due
    lateness: Reals  # by place: the greatest so far in the order
    tenure: int
    patience: int  # turns without a better schedule
    # Entries.
    survey_blocks: int
    survey_choices: int


@kernel
def refresh(tabu: Tabu, shop: Shop, state: State, first: int, last: int) -> None:
    """Heads may have changed from place `first` on, and tails up to `last`."""
    lateness = tabu.lateness[first - 1]
    for place in range(first, len(shop.points)):
        point = shop.order[place]
        retime(shop, point)
        lateness = tabu.lateness[place] = larger(lateness, shop.time[point] - shop.due[point])
    for place in range(last, 0, -1):
        shop.tail[shop.order[place]] = tail_of(shop, shop.order[place])
    state.work += 3 * (len(shop.points) - first + last)


@kernel
def latest_point(tabu: Tabu, shop: Shop) -> int:
    first, last = 1, len(shop.points) - 1
    while first < last:
        middle = (first + last) >> 1
        is_reached = tabu.lateness[middle] == tabu.lateness[last]
        first, last = (first, middle) if is_reached else (middle + 1, last)
    return int(shop.order[last])


@kernel
def make_move(tabu: Tabu, shop: Shop, state: State) -> bool:
    """Make the survey's move, and ban its reversal. If it is not possible, ban the move itself."""
    survey = tabu.survey
    number, until = survey.seat, survey.turn + tabu.tenure + below(state, tabu.tenure + 1)
    seat, is_forward = shop.seats[number], survey.count > 0
    task, other = seat.task, seat.next if is_forward else seat.previous
    if survey.value >= 0:
        call(shop.choose, shop, seat.first, survey.value)
    is_made = survey.previous < 0 or call(shop.reseat, shop, number, survey.previous) != 0
    if survey.value >= 0:
        survey.banned_until[ban_of(survey, number, ~(task if is_made else seat.task))] = until + tabu.tenure
    for _ in range(abs(survey.count)):
        ban = ban_of(survey, number, other) if is_forward == is_made else ban_of(survey, other, number)
        survey.banned_until[ban] = until
        other = shop.seats[other].next if is_forward else shop.seats[other].previous
    if not is_made:
        call(shop.undo, shop)
    return is_made


@entry
def improve(tabu: Tabu, population: Population, ledger: Ledger, leg: Leg) -> None:
    shop, search, survey, count = ledger.shop, ledger.search, tabu.survey, len(ledger.shop.points)
    survey.turn += 4 * tabu.tenure
    tabu.lateness[0], survey.record, improved = NEVER, math.inf, survey.turn
    time_all(shop)
    call(ledger.assess, ledger)
    hold_if_better(population, ledger)
    is_aimed, is_stuck, first, last = False, False, 1, count - 1
    while survey.turn - improved < tabu.patience and goes_on(ledger, leg):
        if not is_aimed:
            if ledger.total[0] == 0 and tabu.goal:
                gained = larger(ledger.total[1] - ledger.best_total[1], 0.0) / ledger.worth[1] * shop.unit
                tabu.limit = min(tabu.limit, shop.time[tabu.goal] - gained - 1e-6 * shop.unit)
            for point in range(count):
                shop.due[point] = deadline(shop, point)
            shop.due[tabu.goal] = min(shop.due[tabu.goal], tabu.limit)
            first, last = 1, count - 1
        refresh(tabu, shop, search, first, last)
        lateness = tabu.lateness[count - 1]
        survey.record, is_aimed = survey.record if is_aimed else lateness, True
        if lateness < survey.record:
            is_aimed = not call(ledger.assess, ledger)
            if hold_if_better(population, ledger):
                survey.record, improved = lateness, survey.turn

        survey.turn, search.steps = survey.turn + 1, search.steps + 1
        trace(survey.path, shop, search, latest_point(tabu, shop))
        begin(survey)
        call(tabu.survey_blocks, survey, shop, search)
        if tabu.survey_choices:
            call(tabu.survey_choices, survey, shop, search)
        if (survey.seat < 0 or is_stuck) and survey.path.seats:
            survey.previous = survey.path.seat[below(search, survey.path.seats)]
            survey.seat, survey.count, survey.value = shop.seats[survey.previous].previous, 1, -1
        elif survey.seat < 0:
            improved -= tabu.patience // 16
        is_stuck = survey.seat >= 0 and not make_move(tabu, shop, search)
        first, last = shop.first_moved, shop.last_moved
        for index in range(shop.touches):
            point = shop.touched[index]
            first, last = min(first, max(shop.place[point], 1)), max(last, shop.place[point])
            if shop.changes and point != tabu.goal:
                shop.due[point] = deadline(shop, point)
        keep(shop)
        search.work += 250
