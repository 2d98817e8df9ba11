"""Routing and scheduling files give the data of their models, and what a model would ignore is refused."""

import re

import numpy as np
import pytest

import lsm
from lsm.compiler.ground.inputs import Labelled, Ragged
from lsm.readers import find_format
from lsm.readers.source import Source

CVRP = """NAME : tiny-n3-k1
TYPE : CVRP
DIMENSION : 3
EDGE_WEIGHT_TYPE : EUC_2D
CAPACITY : 10
NODE_COORD_SECTION
1 0 0
2 3 4
3 2 2
DEMAND_SECTION
1 4
3 6
2 0
DEPOT_SECTION
2
-1
"""
WINDOWS = CVRP.replace("CVRP", "VRPTW") + "TIME_WINDOW_SECTION\n1 5 9.5\n2 0 99\n3 0 20\n"
SOLOMON = """T1

VEHICLE
NUMBER     CAPACITY
  4         50

CUSTOMER
CUST NO.  XCOORD.   YCOORD.    DEMAND   READY TIME  DUE DATE   SERVICE   TIME

 0   0   0    0   0   99   0
 1   2  -2   10   5    9   3
"""
PROJECT = """****
file with basedata : x.bas
****
projects : 1
jobs (incl. supersource/sink ): 3
horizon : 9
RESOURCES
  - renewable : 2 R
  - nonrenewable : 0 N
  - doubly constrained : 0 D
****
PROJECT INFORMATION:
pronr. #jobs rel.date duedate tardcost MPM-Time
 1 1 0 7 2 7
****
PRECEDENCE RELATIONS:
jobnr. #modes #successors successors
 1 1 2 2 3
 2 1 1 3
 3 1 0
****
REQUESTS/DURATIONS:
jobnr. mode duration R 1 R 2
------
 1 1 0 0 0
 2 1 7 4 5
 3 1 0 0 0
****
RESOURCEAVAILABILITIES:
 R 1 R 2
 6 8
****
"""
SHOP = "2 2\n0 5 1 6\n1 7 0 8\n"


def plain(value):
    if isinstance(value, Ragged):
        return [part.tolist() for part in np.split(value.items, value.offsets[1:-1])]
    return value.values.tolist() if isinstance(value, Labelled) else value


def read(name, text):
    source = Source(name, text)
    instance = find_format(source).read(source)
    return instance.model, {name: plain(build()) for name, build in instance.data.items()}


@pytest.mark.parametrize("name", ["a.vrp", "a.txt"])
def test_capacitated_routes(name):
    model, data = read(name, CVRP)
    assert (model, data["Stops"], data["depot"], data["capacity"]) == ("cvrp", range(1, 4), 2, 10)
    assert (data["demand"], data["dist"][0]) == ([4, 0, 6], [0, 5, 3])


def test_the_fleet_is_the_files_or_else_ample():
    def fleet(loads, more=""):
        stops = range(1, len(loads) + 2)
        points = "".join(f"{stop} 0 0\n" for stop in stops)
        demands = "".join(f"{stop} {load}\n" for stop, load in zip(stops, [0, *loads], strict=True))
        head = f"DIMENSION: {len(stops)}\nEDGE_WEIGHT_TYPE: EUC_2D\nCAPACITY: 100\nDEPOT_SECTION\n1\n{more}"
        return read("a.vrp", f"{head}NODE_COORD_SECTION\n{points}DEMAND_SECTION\n{demands}")[1]["vehicles"]

    assert fleet([10] * 100) == 16
    assert fleet([34] * 200) == 100
    assert fleet([1, 1]) == 2
    assert fleet([10] * 100, "VEHICLES: 11\n") == 11


@pytest.mark.parametrize("service", ["SERVICE_TIME : 2\n", "SERVICE_TIME_SECTION\n1 2\n2 0\n3 2\n"])
def test_windows_are_in_tenths_cut_off(service):
    model, data = read("a.vrp", WINDOWS + service)
    assert (model, data["dist"][0], data["demand"]) == ("vrptw", [0, 50, 28], [4, 0, 6])
    assert (data["ready"], data["due"], data["service"]) == ([50, 0, 0], [95, 990, 200], [20, 0, 20])


def test_a_given_matrix_keeps_its_unit():
    matrix = "EXPLICIT\nEDGE_WEIGHT_FORMAT: LOWER_ROW\nEDGE_WEIGHT_SECTION\n1 2 3"
    _, data = read("a.vrp", WINDOWS.replace("EUC_2D", matrix).replace("9.5", "9"))
    assert (data["dist"][0], data["due"]) == ([0, 1, 2], [9, 99, 20])


def test_solomon():
    model, data = read("T1.txt", SOLOMON)
    assert (model, data["Stops"], data["depot"], data["vehicles"]) == ("vrptw", range(2), 0, 4)
    assert (data["dist"], data["demand"], data["capacity"]) == ([[0, 28], [28, 0]], [0, 10], 50)
    assert (data["ready"], data["due"], data["service"]) == ([0, 50], [990, 90], [0, 30])


@pytest.mark.parametrize(
    "text", [SHOP, "#+++\n# instance a\n" + SHOP, f" +++\n\n instance a\n\n +++\n A 2x2 shop\n {SHOP} +++\n"]
)
def test_job_shops(text):
    data = {"jobs": 2, "machines": 2, "machine": [[0, 1], [1, 0]], "duration": [[5, 6], [7, 8]]}
    assert read("ta00", text) == ("jobshop", data)


def test_projects():
    model, data = read("a.sm", PROJECT)
    assert (model, data["duration"], data["successors"]) == ("rcpsp", [0, 7, 0], [[2, 3], [3], []])
    assert (data["use"], data["capacity"]) == ([[0, 0], [4, 5], [0, 0]], [6, 8])


@pytest.mark.parametrize(
    ("name", "text", "place", "cause"),
    [
        ("a.vrp", CVRP + "DISTANCE : 50\n", "17:1", "a limit on a route's length"),
        ("a.vrp", CVRP + "SERVICE_TIME : 5\n", "17:1", "'SERVICE_TIME' is not supported"),
        ("a.vrp", WINDOWS + "PRIZE_SECTION\n1 1\n", "21:1", "'PRIZE_SECTION' is not supported"),
        ("a.vrp", CVRP.replace("2\n-1", "2\n1\n-1"), "16:1", "several depots"),
        ("a.vrp", CVRP.replace("2\n-1", "1\n-1"), "10:1", "demand at the depot"),
        ("a.vrp", CVRP.replace("3 6\n", "3 6.5\n"), "12:3", "decimals"),
        ("a.vrp", CVRP.replace("3 6\n", "3 -6\n"), "12:3", "negative"),
        ("a.vrp", CVRP.replace("3 6\n", ""), "3:1", "lists 2 nodes, each with its demand"),
        ("a.vrp", CVRP.replace(": CVRP", ": VRPB"), "2:8", "'VRPB' is not supported"),
        ("a.vrp", CVRP.replace(": CVRP", ": VRPTW"), "16:3", "no TIME_WINDOW_SECTION"),
        ("a.vrp", WINDOWS.replace("9.5", "9.55"), "18:5", "decimals"),
        ("a.txt", SOLOMON.replace("99   0", "99   1"), "10:28", "service time at the depot"),
        ("a.txt", SOLOMON.replace("9   3", "9"), "11:2", "READY DUE SERVICE"),
        ("a.txt", SOLOMON.replace(" 1   2", " 2   2"), "11:2", "numbered"),
        ("a", SHOP.replace("2 2", "3 2"), "1:1", "promises 3 jobs"),
        ("a", SHOP.replace("1 7", "2 7"), "3:1", "only up to 1"),
        ("a", SHOP.replace(" 8", ""), "3:1", "2 pairs"),
        ("a.jss", "# nothing\nx", "2:1", "JOBS MACHINES"),
        ("a.mm", PROJECT.replace("2 1 1 3", "2 3 1 3"), "19:2", "several modes"),
        ("a.sm", PROJECT.replace("0 N", "2 N"), "9:20", "non-renewable"),
        ("a.sm", PROJECT.replace("1 1 0 7", "1 1 4 7"), "14:6", "release date"),
        ("a.sm", PROJECT.replace("2 1 1 3", "2 1 1 4"), "19:8", "from 1 to 3"),
        ("a.sm", PROJECT.replace("2 1 1 3", "2 1 2 3"), "19:2", "not as many"),
        ("a.sm", PROJECT + "TIME LAGS:\n", "33:1", "'TIME LAGS' is not supported"),
        ("a.sm", PROJECT[: PROJECT.index("RESOURCEAV")], "28:5", "cut short"),
    ],
    ids=lambda value: value[:20],
)
def test_refusals(name, text, place, cause):
    with pytest.raises(lsm.DataError, match=re.escape(f"{name}:{place}: ") + ".*" + re.escape(cause)):
        read(name, text)


def test_a_model_takes_the_parts_that_it_declares(tmp_path):
    path = tmp_path / "a.vrp"
    path.write_text(CVRP)
    model = "param S: set param far[S, S], vehicles: int output it = (far[1, 2], vehicles)"
    assert lsm.compile(model, path, far=path).check({}).outputs["it"] == [5, 2]
    assert lsm.compile(model, path, far=path, vehicles=7).check({}).outputs["it"] == [5, 7]


@pytest.mark.parametrize("family", ["cvrp", "vrptw", "jobshop", "rcpsp"])
def test_published_files_fit_their_models(shared, family):
    model = (shared / "examples" / f"{family}.lsm").read_text()
    params = "\n".join(re.findall("^param.*", model, re.MULTILINE))
    for path in (shared / "instances" / family).iterdir():
        source = Source.read(path)
        assert find_format(source).read(source).model == family
        lsm.compile(params, path)
