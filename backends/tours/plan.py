"""What to do with the time: first one trip is kicked, then ever larger populations are bred."""

from collections.abc import Iterator

from lsm.backends.engine.team import Team
from lsm.backends.tours.evolution import Evolution, blend
from lsm.backends.tours.solo import Solo

_SMALLEST, _FIRST, _AMPLE, _LARGEST = 10, 20, 24, 400  # populations
_GROWTH = 3
_MOST_CITIES = 20_000_000  # in all trips of a population
_OPENING = 0.02  # of the run, for kicks
_MENDING = 0.15  # of the run, for the faults of the first trip
_SAFETY = 0.85


def plan(solo: Solo, team: Team) -> Iterator[None]:
    """Yields whenever the search may pause."""
    solo.begin()
    yield
    team.meet(None)
    began, work, size = team.now, team.work, solo.size
    while any(team.meet(solo.count_faults() > 0)) and team.now - began < _MENDING * team.left:
        yield from _kick(solo, max((team.work - work) / 2, 1e5))
    mending = team.work - work
    if solo.count_faults():
        solo.resume(solo.best)
    trip_work = size * (3500 + 0.5 * size)  # what one more trip adds to an evolution
    yield from _kick(solo, min(2 * trip_work, _OPENING * team.left))
    team.meet(None)
    pace = max((team.now - began) / max(team.work - work, 1), 1)
    yield from _breed(solo, team, pace * (trip_work + mending), trip_work + 3 * mending)
    solo.take(team.best(solo.best.total, solo.best))
    while True:
        yield from _kick(solo, min(max(team.left / 4, 1e6), trip_work))
        trips = team.meet(solo.trip())
        if team.size > 1:
            blend(solo, trips[team.index - 1])
            solo.offer(solo.trip())


def _breed(solo: Solo, team: Team, trip_time: float, mending: float) -> Iterator[None]:
    """For as long as the time allows a population that is worth it."""
    wanted, halfway = _FIRST, team.now + 0.47 * team.left
    while True:
        # It pays to have a good trip early, unless the time is too short for two good populations.
        early = (halfway - team.now) * team.size / trip_time >= _AMPLE
        allowed = halfway - team.now if early else team.left
        most = min(_SAFETY * allowed * team.size / trip_time, _LARGEST, _MOST_CITIES / solo.size)
        trips = int(max(wanted, 4 * team.size) if _GROWTH * wanted < most else most)
        if trips < max(_SMALLEST, 3 * team.size):
            return
        began = team.now
        yield from Evolution(solo, team, trips).run(trips * trip_time / team.size, allowed, mending)
        team.meet(None)
        trip_time, wanted = max((team.now - began) * team.size / trips, trip_time / 2), _GROWTH * trips


def _kick(solo: Solo, work: float) -> Iterator[None]:
    end, turn = solo.search.work + work, 1e5
    while True:
        solo.iterate(turn)
        solo.offer(solo.trip())
        yield
        if solo.search.work >= end:
            return
        turn = min(1.2 * turn + 10 * solo.size, 2e7, end - solo.search.work)
