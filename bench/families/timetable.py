"""University course timetabling."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import combinations

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from bench.family import MODELS, Answer, Data, Family, require, require_values
from bench.peers import cpsat

DAYS, PERIODS = 5, 6
GAP, SAME_DAY = 2, 5


def generate(rng: Generator, size: int) -> Data:
    """A course has four lectures, a group five courses and a teacher about three. Rooms are nearly full."""
    courses = size // 4
    teacher, students = (rng.permutation(courses) // 3).tolist(), rng.integers(20, 120, courses).tolist()
    lectures = [
        {"id": number, "course": c, "teacher": teacher[c], "group": c // 5, "students": students[c]}
        for number, c in enumerate(sorted([*range(courses)] * 4))
    ]
    seats = np.linspace(120, 35, 1 + size // 28).astype(int)
    return {"days": DAYS, "periods": PERIODS, "seats": seats, "Lectures": lectures}


def check(data: Data, booking: Answer) -> int:
    require_values(booking, len(data["Lectures"]), range(DAYS * PERIODS * len(data["seats"])))
    require(len(set(booking)) == len(booking), "no room is booked twice")
    slot, room = np.divmod(booking, len(data["seats"]))
    for lectures in _sharing(data, "teacher") + _sharing(data, "group"):
        require(len(set(slot[lectures])) == len(lectures), "nobody is in two places")
    cost = _standing(data)[range(len(room)), room].sum()
    for lectures in _sharing(data, "group"):
        week = "".join(".x"[t in slot[lectures]] for t in range(DAYS * PERIODS))
        cost += GAP * sum(week[t - 1 : t + 2] == "x.x" for t in _inner_slots())
    for a, b in _pairs(data):
        cost += SAME_DAY * (slot[a] // PERIODS == slot[b] // PERIODS) + (room[a] != room[b])
    return int(cost)


def for_cpsat(model: cpsat.Model, data: Data) -> cpsat.Reader:
    count, rooms = len(data["Lectures"]), len(data["seats"])
    booked = cpsat.choices(model, count, DAYS * PERIODS * rooms)
    for rivals in booked.T:
        model.add_at_most_one(*rivals)
    grid = booked.reshape(count, -1, rooms)
    slot, room = cpsat.sums(model, grid, 2), cpsat.sums(model, grid, 1)
    day = cpsat.sums(model, slot.reshape(count, DAYS, PERIODS), 2)
    costs = [cpsat.dot(_standing(data), room)]

    def charge(price: int, *clauses: tuple[object, ...]) -> None:
        costs.append(price * (broken := model.new_bool_var("")))
        for clause in clauses:
            model.add_bool_or(broken, *clause)

    for lectures in _sharing(data, "teacher"):
        cpsat.sums(model, slot[lectures], 0)
    for lectures in _sharing(data, "group"):
        busy = cpsat.sums(model, slot[lectures], 0)
        for t in _inner_slots():
            charge(GAP, (~busy[t - 1], busy[t], ~busy[t + 1]))
    for a, b in _pairs(data):
        charge(SAME_DAY, *zip(~day[a], ~day[b], strict=True))
        charge(1, *zip(~room[a], room[b], strict=True))
    model.minimize(sum(costs))
    return cpsat.choice_reader(booked)


def _sharing(data: Data, column: str) -> list[list[int]]:
    lectures = defaultdict(list)
    for lecture in data["Lectures"]:
        lectures[lecture[column]].append(lecture["id"])
    return list(lectures.values())


def _pairs(data: Data) -> Iterator[tuple[int, int]]:
    return (pair for course in _sharing(data, "course") for pair in combinations(course, 2))


def _inner_slots() -> list[int]:
    return [day * PERIODS + period for day in range(DAYS) for period in range(1, PERIODS - 1)]


def _standing(data: Data) -> NDArray[np.int64]:
    """How many students of each lecture find no seat in each room."""
    return np.subtract.outer([lecture["students"] for lecture in data["Lectures"]], data["seats"]).clip(0)


FAMILY = Family(
    name="timetable",
    goal="minimize",
    model=MODELS / "timetable.lsm",
    answer="booking",
    check=check,
    generate=generate,
    sizes=(160,),
    # Presolve takes seconds on a model of this size.
    peers=(cpsat.peer(for_cpsat, cp_model_presolve=False),),
)
