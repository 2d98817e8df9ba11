"""The events of each resource in the order of time, and the area by which its load is too high.

A task has two events, numbered `2 * task` and one more. Moving it sweeps only the events between its old and
new times, so nothing depends on the horizon. See `operations.excess_area` for what is computed.
"""

from lsm.compiler.circuit import TOLERANCE
from lsm.compiler.native import Indices, Integers, Reals, Records, Struct, kernel
from lsm.compiler.proximity.general.arithmetic import as_float, as_word, exceeds, held
from lsm.compiler.proximity.state import State, below

_EXACT = 2.0**52


class Line(Struct):
    first: int  # event
    stop: int
    floats: int
    counts_pairs: int


class Timelines(Struct):
    lines: Records[Line]
    capacity: Reals  # by line
    area: Reals
    time: Integers  # by event, as a word
    rise: Reals
    place: Indices
    event: Indices  # by place
    load: Reals  # from this place to the next


@kernel
def number_of(word: int, floats: int) -> float:
    return as_float(word) if floats else float(word)


@kernel
def area_at(times: Timelines, number: int, place: int) -> float:
    line, load, capacity = times.lines[number], times.load[place], times.capacity[number]
    if load - capacity <= (TOLERANCE * max(1.0, capacity) if line.floats else 0.0) or place + 1 == line.stop:
        return 0.0
    begin, end = times.time[times.event[place]], times.time[times.event[place + 1]]
    width = as_float(end) - as_float(begin) if line.floats else float(end - begin)
    if line.floats and width <= TOLERANCE * max(1.0, abs(as_float(end))):
        return 0.0
    return float(width * (load * (load - 1) / 2 if line.counts_pairs else load - capacity))


@kernel
def set_task(times: Timelines, event: int, floats: int, word: Integers, port: int) -> None:
    start, length = word[port], word[port + 1]
    end = as_word(held(as_float(start) + max(as_float(length), 0.0))) if floats else start + max(length, 0)
    use = number_of(word[port + 2], floats) if end != start else 0.0
    times.time[event], times.time[event + 1], times.rise[event], times.rise[event + 1] = start, end, use, -use


@kernel
def sort(times: Timelines, first: int, stop: int, floats: int, gap: int) -> None:
    """Shell sort, which from a gap of 1 is insertion sort."""
    while gap:
        for place in range(first + gap, stop):
            event, at = times.event[place], place
            while at - gap >= first and exceeds(times.time[times.event[at - gap]], times.time[event], floats):
                times.event[at] = times.event[at - gap]
                at -= gap
            times.event[at] = event
        gap = 1 if gap == 2 else gap * 5 // 11


@kernel
def sweep(times: Timelines, state: State, number: int, first: int, stop: int) -> float:
    """Work out the loads at some places, and return the area from the place before them on."""
    is_inner = first > times.lines[number].first
    load, area = times.load[first - 1] if is_inner else 0.0, 0.0
    for place in range(first - is_inner, stop):
        if place >= first:
            load += times.rise[times.event[place]]
            times.place[times.event[place]], times.load[place] = place, load
        area += area_at(times, number, place)
    state.work += 4 * (stop - first)
    return area


@kernel
def rebuild(times: Timelines, state: State, number: int, word: Integers, port: int) -> None:
    """Read all of a line from its ports: the capacity, then the start, length and use of each task."""
    line = times.lines[number]
    times.capacity[number] = max(number_of(word[port], line.floats), 0.0)
    for task in range((line.stop - line.first) // 2):
        set_task(times, line.first + 2 * task, line.floats, word, port + 1 + 3 * task)
    for event in range(line.first, line.stop):
        times.event[event] = event
    sort(times, line.first, line.stop, line.floats, (line.stop - line.first) // 2)
    state.work += 40 * (line.stop - line.first)
    times.area[number] = sweep(times, state, number, line.first, line.stop)


@kernel
def move_task(times: Timelines, state: State, number: int, task: int, word: Integers, port: int) -> None:
    line = times.lines[number]
    event, floats = line.first + 2 * task, line.floats
    if times.rise[event] == 0 and word[port + 2] == 0:
        return
    first = min(times.place[event], times.place[event + 1])
    stop = max(times.place[event], times.place[event + 1]) + 1
    old = times.time[event], times.time[event + 1]
    set_task(times, event, floats, word, port)
    start, end = times.time[event], times.time[event + 1]
    while first > line.first and exceeds(times.time[times.event[first - 1]], start, floats):
        first -= 1
    while stop < line.stop and exceeds(end, times.time[times.event[stop]], floats):
        stop += 1
    times.time[event], times.time[event + 1] = old
    area = times.area[number]
    for place in range(max(first - 1, line.first), stop):
        area -= area_at(times, number, place)
    times.time[event], times.time[event + 1] = start, end
    sort(times, first, stop, floats, 1)
    if floats or times.area[number] > _EXACT:  # a running total would round
        first, stop, area = line.first, line.stop, 0.0
    times.area[number] = area + sweep(times, state, number, first, stop)


@kernel
def culprit(times: Timelines, state: State, number: int) -> int:
    """A task that runs while the load is too high, if there is one."""
    line = times.lines[number]
    place = line.first + below(state, line.stop - line.first)
    for _ in range(line.stop - line.first):
        if area_at(times, number, place):
            break
        place = place + 1 if place + 1 < line.stop else line.first
        state.work += 1
    chosen, running, left = line.first, 0, times.load[place]
    at = place
    while at >= line.first and left > 0:
        event = times.event[at]
        if event % 2 == 0 and times.rise[event] > 0 and times.place[event + 1] > place:
            running, left = running + 1, left - times.rise[event]
            chosen = event if below(state, running) == 0 else chosen
        at -= 1
    state.work += place - at
    return int((chosen - line.first) // 2)
