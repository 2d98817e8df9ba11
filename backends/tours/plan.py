"""What to do with the time: first one trip is kicked, then ever larger populations are bred."""

from collections.abc import Iterator

from lsm.backends.tours.evolution import Evolution, blend
from lsm.backends.tours.solo import Solo
from lsm.backends.tours.team import Team

_SMALLEST, _FIRST, _AMPLE, _LARGEST = 10, 16, 40, 400  # populations
_GROWTH = 4
_MOST_CITIES = 20_000_000  # in all trips of a population
_OPENING = 0.02  # of the run, for kicks
_SAFETY = 0.85


def plan(solo: Solo, team: Team) -> Iterator[None]:
    """Yields whenever the search may pause."""
    solo.begin()
    yield
    team.meet(None)
    began, work, size = team.now, team.work, solo.size
    trip_work = size * (3000 + 0.35 * size)  # what one more trip adds to an evolution
    yield from _kick(solo, team, min(2 * trip_work, _OPENING * team.left))
    while any(team.meet(solo.kicks.faults > 0)) and team.now - began < team.left:
        yield from _kick(solo, team, max(team.now - began, 1e5))
    trip_time = trip_work * max((team.now - began) / max(team.work - work, 1), 1)
    wanted, halfway = _FIRST, team.now + 0.47 * team.left
    while True:
        # It pays to have a good trip early, unless the time is too short for two good populations.
        early = (halfway - team.now) * team.size / trip_time >= _AMPLE
        allowed = halfway - team.now if early else team.left
        most = min(_SAFETY * allowed * team.size / trip_time, _LARGEST, _MOST_CITIES / size)
        trips = int(max(wanted, 4 * team.size) if _GROWTH * wanted < most else most)
        if trips < max(_SMALLEST, 3 * team.size):
            break
        began, evolution = team.now, Evolution(solo, team, trips)
        yield from evolution.run(trips * trip_time / team.size, allowed)
        del evolution
        trip_time, wanted = max((team.now - began) * team.size / trips, trip_work / 4), _GROWTH * trips
    solo.take(min(team.meet(solo.best), key=lambda trip: trip.total))
    while True:
        yield from _kick(solo, team, min(max(team.left / 4, 200 * trip_work / size), trip_work))
        trips_of_all = team.meet(solo.trip())
        if team.size > 1:
            blend(solo, trips_of_all[team.index - 1])
            solo.offer(solo.trip())


def _kick(solo: Solo, team: Team, work: float) -> Iterator[None]:
    end, turn = solo.search.work + work, 1e5
    while True:
        solo.iterate(turn)
        solo.offer(solo.trip())
        yield
        if solo.search.work >= end:
            return
        turn = min(1.2 * turn + 10 * solo.size, 2e7, end - solo.search.work)
