"""Shift scheduling, as Curtois and Qu define it."""

from itertools import groupby, pairwise, product
from typing import Any

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from bench.family import Answer, Data, Family, Floor, require, require_values
from bench.formats import rosters
from bench.peers import cpsat

OFF = "off"


def generate(rng: Generator, size: int) -> Data:
    days, shifts, nurses = 14 if size < 15 else 28, ["E", "D", "L"], [f"N{number}" for number in range(size)]
    return rosters.tables(
        days,
        shifts=((shift, 480) for shift in shifts),
        staff=((nurse, 310 * days, 240 * days, 5, 2, 2, days // 14) for nurse in nurses),
        banned=[("D", "E"), ("L", "E"), ("L", "D")],
        quota=((nurse, "L", days // 4) for nurse in nurses),
        leave=((nurse, int(rng.integers(days))) for nurse in nurses),
        wishes=(
            (nurse, day, shifts[rng.integers(3)], int(rng.integers(1, 4)), bool(rng.integers(2)))
            for nurse in nurses
            for day in rng.choice(days, days // 4, replace=False).tolist()
        ),
        cover=((day, shift, int(rng.binomial(size, 0.2)), 100, 1) for day in range(days) for shift in shifts),
    )


def check(data: Data, roster: Answer) -> int:
    require(len(roster) == len(data["staff"]), "each nurse has a row")
    duty = {nurse["id"]: row for nurse, row in zip(data["staff"], roster, strict=True)}
    for nurse in data["staff"]:
        _check_contract(data, nurse, duty[nurse["id"]])
    require(all(duty[leave["nurse"]][leave["day"]] == OFF for leave in data["leave"]), "leave is granted")
    require(all(duty[q["nurse"]].count(q["shift"]) <= q["most"] for q in data["quota"]), "quotas are kept")
    cost = sum(
        w["weight"] for w in data["wishes"] if (duty[w["nurse"]][w["day"]] == w["shift"]) != w["wanted"]
    )
    for cover in data["cover"]:
        surplus = sum(row[cover["day"]] == cover["shift"] for row in roster) - cover["need"]
        cost += max(cover["over"] * surplus, -cover["under"] * surplus)
    return cost


def _check_contract(data: Data, nurse: Data, row: list[str]) -> None:
    minutes = {shift["id"]: shift["minutes"] for shift in data["shifts"]} | {OFF: 0}
    require_values(row, data["days"], minutes)
    require(nurse["min_minutes"] <= sum(map(minutes.get, row)) <= nurse["max_minutes"], "hours are kept")
    require(
        {(ban["first"], ban["second"]) for ban in data["banned"]}.isdisjoint(pairwise(row)), "shifts rotate"
    )
    works = [shift != OFF for shift in row]
    runs = [(working, len(list(run))) for working, run in groupby(works)]
    require(all(length <= nurse["max_run"] for working, length in runs if working), "no run is too long")
    for working, length in runs[1:-1]:  # the outer ones may go on beyond the horizon
        require(length >= nurse["min_run" if working else "min_rest"], "no run or rest is too short")
    weekends = sum(any(works[saturday : saturday + 2]) for saturday in range(5, len(row), 7))
    require(weekends <= nurse["max_weekends"], "enough weekends are free")


def for_cpsat(model: cpsat.Model, data: Data) -> cpsat.Reader:
    names = [*(shift["id"] for shift in data["shifts"]), OFF]
    roster = cpsat.choices(model, len(data["staff"]), data["days"], len(names))
    duty = {
        nurse["id"]: dict(zip(names, row.T, strict=True))
        for nurse, row in zip(data["staff"], roster, strict=True)
    }
    for nurse in data["staff"]:
        _add_contract(model, data, nurse, duty[nurse["id"]])
    for leave in data["leave"]:
        model.add(duty[leave["nurse"]][OFF][leave["day"]] == 1)
    for quota in data["quota"]:
        model.add(sum(duty[quota["nurse"]][quota["shift"]]) <= quota["most"])
    costs = []
    for wish in data["wishes"]:
        given = duty[wish["nurse"]][wish["shift"]][wish["day"]]
        costs.append(wish["weight"] * (~given if wish["wanted"] else given))
    for cover in data["cover"]:
        under, over = model.new_int_var(0, cover["need"], ""), model.new_int_var(0, len(roster), "")
        model.add(
            sum(row[cover["shift"]][cover["day"]] for row in duty.values()) + under - over == cover["need"]
        )
        costs.append(cover["under"] * under + cover["over"] * over)
    model.minimize(sum(costs))
    return cpsat.reader(roster, lambda chosen: np.array(names)[chosen.argmax(axis=2)])


def _add_contract(model: cpsat.Model, data: Data, nurse: Data, on: dict[str, NDArray[Any]]) -> None:
    days, rests, works = data["days"], on[OFF], ~on[OFF]
    minutes = sum(shift["minutes"] * sum(on[shift["id"]]) for shift in data["shifts"])
    model.add_linear_constraint(minutes, nurse["min_minutes"], nurse["max_minutes"])
    for ban, day in product(data["banned"], range(days - 1)):
        model.add_at_most_one(on[ban["first"]][day], on[ban["second"]][day + 1])
    for day in range(days - nurse["max_run"]):
        model.add_bool_or(*rests[day : day + nurse["max_run"] + 1])
    for state, shortest in ((works, nurse["min_run"]), (rests, nurse["min_rest"])):
        for day in range(1, days):
            for later in state[day + 1 : day + shortest]:
                model.add_bool_or(state[day - 1], ~state[day], later)
    weekends = cpsat.booleans(model, days // 7)
    for week, weekday in product(range(days // 7), (5, 6)):
        model.add_implication(works[7 * week + weekday], weekends[week])
    model.add(sum(weekends) <= nurse["max_weekends"])


FAMILY = Family(
    name="rostering",
    goal="minimize",
    model="rostering",
    answer="duty",
    check=check,
    read=lambda path, _: rosters.read(path),
    generate=generate,
    sizes=(30,),
    floors={"Instance8": Floor(percent=8), "Instance15": Floor(percent=18)},
    peers=(cpsat.peer(for_cpsat),),
)
