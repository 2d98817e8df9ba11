"""Damaged input gives a result or an error that says where, and never a traceback, a hang or a crash.

For more seeds: `python tests/test_fuzz.py KIND FIRST_SEED COUNT`.
"""

import contextlib
import faulthandler
import io
import itertools
import json
import logging
import os
import re
import sys
import tempfile
import threading
import traceback
import warnings
from functools import cache
from pathlib import Path
from random import Random
from unittest import mock

os.environ["LSM_BOUNDS_CHECK"] = "1"

import damage
import networkx as nx
import numpy as np
import pytest
import xlsxwriter
from odd_instances import odd_instance

import lsm
from lsm import loading, models
from lsm.backends import BACKENDS
from lsm.backends.engine.run import Run
from lsm.watching import cost_of

DOCS = Path(__file__).parent.parent / "docs"
MODELS = [
    (models.source(name), json.loads(Path(sample).read_text("utf-8")) if sample else {})
    for name in models.names()
    for sample in [models.sample(name)]
]
EXAMPLES = [
    (block or quoted, {})
    for page in sorted(DOCS.rglob("*.md"))
    for block, quoted in re.findall(
        r'(?s)```lsm\n(.*?)```|"""(.*?)"""', page.read_text("utf-8").replace("\n... ", "\n")
    )
]

POINTS = "EDGE_WEIGHT_TYPE: EUC_2D\nNODE_COORD_SECTION\n1 0 0\n2 3 4\n3 6 0\n4 2 9\n"
LOADS = "DEMAND_SECTION\n1 0\n2 3\n3 4\n4 2\nDEPOT_SECTION\n1\n-1\n"
INSTANCES = {
    "a.cnf": "c note\np cnf 3 3\n1 -2 0\n2 0\n-1 -3 0\n",
    "old.wcnf": "p wcnf 3 4 10\n10 1 -2 0\n4 3 0\n11 2 0\n1 -1 0\n",
    "new.wcnf": "h 1 -2 0\n4 3 0\nh 2 0\n2 -1 0\n",
    "a.gset": "4 3\n1 2 1\n2 3 -1\n3 4 2\n",
    "a.hcp": "TYPE: HCP\nDIMENSION: 3\nEDGE_DATA_FORMAT: ADJ_LIST\nEDGE_DATA_SECTION\n1 2 -1\n2 3 -1\n-1\n",
    "points.tsp": f"NAME: a\nTYPE: TSP\nDIMENSION: 4\n{POINTS}EOF\n",
    "earth.tsp": f"TYPE: TSP\nDIMENSION: 4\n{POINTS.replace('EUC_2D', 'GEO')}",
    "matrix.tsp": "TYPE: TSP\nDIMENSION: 4\nEDGE_WEIGHT_TYPE: EXPLICIT\nEDGE_WEIGHT_FORMAT: UPPER_ROW\n"
    "EDGE_WEIGHT_SECTION\n1 2 3\n4 5\n6\nEOF\n",
    "loads.vrp": f"TYPE: CVRP\nDIMENSION: 4\nCAPACITY: 6\n{POINTS}{LOADS}",
    "windows.vrp": f"TYPE: VRPTW\nDIMENSION: 4\nVEHICLES: 2\nCAPACITY: 6\nSERVICE_TIME: 1\n{POINTS}"
    f"TIME_WINDOW_SECTION\n1 0 99\n2 0 20\n3 5 30\n4 10 40\n{LOADS}",
    "solomon.txt": "C1\n\nVEHICLE\nNUMBER CAPACITY\n2 9\n\nCUSTOMER\n"
    "CUST NO. XCOORD. YCOORD. DEMAND READY TIME DUE DATE SERVICE TIME\n\n"
    "0 0 0 0 0 99 0\n1 3 4 5 0 20 1\n2 6 0 5 4 30 1\n",
    "a.jss": "3 2\n0 3 1 2\n1 4 0 1\n0 2 1 2\n",
    "a.sm": "****\nfile with basedata : a.bas\njobs (incl. supersource/sink ): 4\nhorizon : 9\nRESOURCES\n"
    "- renewable : 1 R\n- nonrenewable : 0 N\n- doubly constrained : 0 D\n****\nPRECEDENCE RELATIONS:\n"
    "jobnr. #modes #successors successors\n1 1 2 2 3\n2 1 1 4\n3 1 1 4\n4 1 0\n****\nREQUESTS/DURATIONS:\n"
    "jobnr. mode duration R 1\n----\n1 1 0 0\n2 1 3 2\n3 1 4 1\n4 1 0 0\n****\n"
    "RESOURCEAVAILABILITIES:\nR 1\n2\n****\n",
    "a.fzn": "array [1..2] of int: c = [2, -3];\nvar 1..3: x :: output_var;\nvar {1, 2, 4}: y;\n"
    "var 1..3: z;\nvar bool: b;\nvar int: t :: is_defined_var;\n"
    "array [1..3] of var int: a :: output_array([1..3]) = [x, y, z];\n"
    "constraint int_lin_le_reif(c, [x, y], 1, b);\nconstraint fzn_all_different_int(a);\n"
    "constraint array_var_int_element(z, a, t) :: defines_var(t);\nconstraint bool_clause([b], []);\n"
    "constraint fzn_cumulative(a, [1, 2, 1], [1, 1, 2], 2);\nconstraint set_in(x, 1..2);\n"
    "constraint int_div(y, 2, x);\nsolve :: int_search(a, first_fail, indomain_min) minimize t;\n",
}
GRAPH = nx.Graph([(1, 2, {"weight": 3}), (2, 3, {"weight": 1}), (1, 3, {"weight": 2})])
GRAPHS = {
    "a.graphml": "\n".join(nx.generate_graphml(GRAPH)),
    "a.gml": "\n".join(nx.generate_gml(GRAPH)),
    "a.col": "p edge 3 2\ne 1 2\ne 2 3\n",
    "edges.csv": "from,to,weight\n1,2,3\n2,3,1\n4\n",
}
PLANTS = """
    param Plants, Days: set
    param budget: float
    param cost[Plants, Days]: int
    param makes[Plants]: set
    param orders: table(name: str, due: date, size: float, rush: bool = false)
    var at[orders]: Plants
    minimize sum(o.size * cost[at[o], d] + len(makes[at[o]]) for o in orders for d in Days) - budget
"""
SHEETS = {
    "cost": "plant,Mon,Tue\nLyon,4,5\nRome,7,8\n",
    "makes": "plant,makes\nLyon,a;b\nRome,c\n",
    "orders": "Orders\n\nname,due,size,rush\nx,2027-04-13,2.5,yes\ny,13.04.2027,$12,\n",
    "settings": "budget,12\n",
}


def saved(name, content):
    Path(name).write_bytes(content.encode() if isinstance(content, str) else content)
    return name


def harm(random, change, value):
    for _ in range(random.choice([1, 1, 2, 3])):
        value = change(value, random)
    return value


def built(model, *data, **named):
    return loading.build(loading.locate(model), data, named, max_terms=200_000)


def solved(model, random, **settings):
    steps, threads = random.choice([0, 1, 100, 3000, 30_000]), random.choice([1, 2])
    result = model.solve(steps=steps, threads=threads, **settings)
    if result.feasible:  # Showing any other result would search for a conflict, which takes long.
        assert model.check(json.loads(result.to_json(explain=True))).objective == result.objective
    return result


@cache
def workbook():
    content = io.BytesIO()
    with xlsxwriter.Workbook(content, {"in_memory": True, "strings_to_numbers": True}) as book:
        for title, text in SHEETS.items():
            sheet = book.add_worksheet(title)
            for row, line in enumerate(text.splitlines()):
                sheet.write_row(row, 0, line.split(","))
        book.get_worksheet_by_name("orders").merge_range("B1:D1", "", None)
        book.get_worksheet_by_name("orders").write("B4", 46490, book.add_format({"num_format": 14}))
    return content.getvalue()


def model_text(random):
    text, data = random.choice(MODELS + EXAMPLES)
    built(saved("a.lsm", harm(random, damage.garbled, re.sub("#.*", "", text))), data).prepare()


def altered(random):
    text, data = random.choice(MODELS)
    if random.random() < 0.5:
        text = harm(random, damage.reworded, text)
    if random.random() < 0.8:
        data = harm(random, damage.strained, data)
    return text, data


def written(text, data):
    return built(saved("a.lsm", text), saved("a.json", json.dumps(data)))


def model_meaning(random):
    solved(written(*altered(random)), random)


def forms(random):
    """What is shown of odd models and their results."""
    model = written(*random.choice([altered, odd_instance])(random))
    str(model.inspect())
    if (result := model.solve(steps=300, threads=1)).proximity is not None:
        result = model.check(result)
    result.explain()
    for name in ("b.csv", "b.xlsx"):
        result.save(name)
        assert result.proximity is None or model.check(name).values == result.values
    result.save("b.html")


def specialists(random):
    model = written(*odd_instance(random))
    if (first := solved(model, random)).feasible:
        assert cost_of(solved(model, random, start=first, seed=1)) <= cost_of(first)


def other_settings(random):
    model = written(*random.choice([altered, odd_instance])(random))
    start = model.solve(steps=0, threads=1)
    choices = [{"solutions": 3}, {"history": 5}, {"backend": random.choice(list(BACKENDS))}]
    if start.proximity is not None:
        choices += [{"start": start, "fewest_changes": True}, {"fix": dict([*start.values.items()][:1])}]
    model.solve(steps=random.choice([1, 500]), threads=random.choice([1, 3]), **random.choice(choices))


def late_stop(random):
    """The time runs out at some look at the clock, and on a busy machine the stop comes a while later."""
    model, looks = (
        written(*odd_instance(random)),
        itertools.count(-random.choice([1, 2, 3, 5, 8, 13, 21, 34])),
    )
    true_seconds, lateness = Run.seconds.fget, random.choice([0, 0.01])

    def seconds(run):
        is_searching = "_work" in threading.current_thread().name
        return run.deadline + lateness if is_searching and next(looks) >= 0 else true_seconds(run)

    with mock.patch.object(Run, "seconds", property(seconds)):
        model.solve(time=0.04, threads=random.choice([1, 2]))


def json_data(random):
    text, data = random.choice(MODELS)
    change = random.choice([damage.misshapen, damage.misshapen, damage.garbled])
    built(saved("a.lsm", text), saved("a.json", harm(random, change, json.dumps(data))))


def instance(random):
    name, text = random.choice(list(INSTANCES.items()))
    solved(built(saved(name, harm(random, damage.garbled, text))), random)


def graph(random):
    name, text = random.choice(list(GRAPHS.items()))
    built("maxcut", G=saved(name, harm(random, damage.garbled, text)))


def sheets(random):
    victim = random.choice(list(SHEETS))
    texts = SHEETS | {victim: harm(random, damage.garbled, SHEETS[victim])}
    built(saved("a.lsm", PLANTS), *(saved(f"{title}.csv", text) for title, text in texts.items()))


def book(random):
    built(saved("a.lsm", PLANTS), saved("a.xlsx", damage.scrambled(workbook(), random)))


def array(random):
    content = io.BytesIO()
    np.save(content, np.arange(9).reshape(3, 3).astype(random.choice(["i8", "f4", "u8", ">i2"])))
    built("tsp", dist=saved("a.npy", harm(random, damage.scrambled, content.getvalue())))


@cache
def plan(name):
    model = lsm.load(name)
    return model, model.solve(steps=1000, threads=1)


def start(random):
    model, result = plan(random.choice(["knapsack", "tsp", "cvrp", "jobshop", "roster", "steiner"]))
    name = random.choice(["a.json", "a.json", "a.csv", "a.xlsx"])
    if name == "a.json":
        saved(name, harm(random, damage.misshapen, json.dumps({"values": result.values})))
    else:
        result.save(name)
        content = Path(name).read_bytes()
        saved(
            name,
            harm(random, damage.garbled, content.decode())
            if name == "a.csv"
            else damage.scrambled(content, random),
        )
    with contextlib.suppress(lsm.Error):
        model.check(name)
    use = random.choice([{"start": name}, {"fix": name}, {"start": name, "fewest_changes": True}])
    solved(model, random, **use)


OF_MODELS = (model_text, model_meaning, specialists, other_settings, late_stop, forms)
OF_FILES = (json_data, instance, graph, sheets, book, array, start)
KINDS = {kind.__name__: kind for kind in (*OF_MODELS, *OF_FILES)}


def attempt(kind, seed):
    """The error that the damaged input gets, if any."""
    try:
        KINDS[kind](Random(seed))
    except lsm.Error as error:
        return error
    return None


def is_located(error):
    """By a line, by a file, or else by the name of the data or of the variable."""
    names = "data for|empty domain|assignment|variable|take|tour|route|start|duty|link|used"
    return error.place is not None or re.search(rf"\w\.[a-z]{{2,7}}\b|\b({names})\b", error.message)


@pytest.mark.parametrize("kind", KINDS)
def test_damage_gives_a_result_or_a_located_error(kind, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    errors = {
        seed: attempt(kind, seed)
        for seed in range({"forms": 4, "specialists": 12, "other_settings": 8, "late_stop": 40}.get(kind, 30))
    }
    assert {seed: error for seed, error in errors.items() if error and not is_located(error)} == {}
    assert not all(errors.values())


if __name__ == "__main__":
    kind, first, count = sys.argv[1], int(sys.argv[2]), int(sys.argv[3])
    warnings.simplefilter("error")
    logging.disable()
    faulthandler.enable()
    os.chdir(tempfile.mkdtemp())
    print("The latest input stays in", os.getcwd())
    for seed in range(first, first + count):
        faulthandler.dump_traceback_later(60, exit=True)
        try:
            if (error := attempt(kind, seed)) and not is_located(error):
                print(f"seed {seed}: no place in: {error}")
        except Exception:
            print(f"seed {seed}:", traceback.format_exc(limit=-3))
