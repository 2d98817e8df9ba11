"""Islands on a real Dask cluster, whose processes these tests start on loopback and kill."""

import json
import logging
import os
import pickle
import signal
import socket
import subprocess
import sys
import threading
import time
from contextlib import ExitStack
from dataclasses import replace

import numpy as np
import pytest
from distributed import Client, default_client

import lsm
from lsm import models
from lsm.backends import BACKENDS
from lsm.backends.engine.run import Limits, Outcome, search
from lsm.backends.engine.worker import Migrant
from lsm.cluster import archipelago
from lsm.cluster.finds import Finds
from lsm.cluster.parcel import pack

pytestmark = pytest.mark.skipif(os.name != "posix", reason="needs signals")

LONG = 300  # seconds; a callback ends such a run
RNG = np.random.default_rng(0)
SQUARE = "var x: 1..9  constraint x * x == 49"
CUT = """
param pairs[0..1499, 0..1]: int
var side[0..299]: bool
maximize sum(side[pairs[e, 0]] != side[pairs[e, 1]] for e in 0..1499)
"""
PAIRS = RNG.integers(300, size=(1500, 2)).tolist()


def until(condition):
    end = time.monotonic() + LONG
    while not condition():
        assert time.monotonic() < end
        time.sleep(0.02)


class Cluster(ExitStack):
    def __init__(self, folder):
        super().__init__()
        self.folder, self.workers = folder, []
        file = folder / "scheduler.json"
        self.scheduler = self._start("scheduler", "--port", "0", "--scheduler-file", file)
        until(lambda: file.exists() and file.read_text().endswith("}"))
        self.address = json.loads(file.read_text())["address"]
        self.client = self.enter_context(Client(self.address, set_as_default=False))

    def _start(self, role, *arguments):
        local = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
        command = [sys.executable, "-m", f"distributed.cli.dask_{role}", *local, *arguments]
        environment = os.environ | {"DASK_TEMPORARY_DIRECTORY": str(self.folder)}
        process = subprocess.Popen(command, cwd=self.folder, env=environment, stderr=subprocess.DEVNULL)
        self.enter_context(process)
        self.callback(process.kill)
        return process

    def add_worker(self):
        self.workers.append(self._start("worker", self.address, "--no-nanny", "--nthreads", "1"))

    def kill_worker(self):
        worker = self.workers.pop(0)
        worker.kill()
        worker.wait()

    def have(self, count):
        while len(self.workers) < count:
            self.add_worker()
        until(lambda: len(self.client.nthreads()) == count)
        return self

    def searching(self):
        """How many islands have taken a step."""

        def count():
            island = sys.modules.get("lsm.cluster.island")
            islands = list(getattr(island, "_islands", {}).values())
            return sum(any(worker.search.steps for worker in island._workers) for island in islands)

        return sum(self.client.run(count, on_error="ignore").values())


@pytest.fixture(scope="module")
def running(tmp_path_factory):
    with Cluster(tmp_path_factory.mktemp("cluster")) as cluster:
        yield cluster


@pytest.fixture
def cluster(running):
    yield running.have(2)
    until(lambda: not (any(running.client.processing().values()) or running.searching()))


@pytest.fixture(scope="module")
def cut():
    return lsm.compile(CUT, pairs=PAIRS)


def script(*stages):
    """A callback that waits for each stage in turn to return true, and then stops the search."""
    left = list(stages)

    def on_progress(progress):
        if left and left[0](progress):
            del left[0]
        return not left

    return on_progress


def do(action):
    return lambda _: action() or True


def running_as(run):
    return replace(BACKENDS["anneal"], run=run)


def assert_checked(model, result):
    again = model.check(result)
    assert result.feasible
    assert (again.proximity, again.objective) == (0, result.objective)
    assert result.trace[-1][1:] == [0, result.objective[0]]


def test_a_timed_run_uses_every_worker_and_sends_the_model_once(cluster, cut, tmp_path):
    cut.solve(cluster=cluster.client, steps=100_000)  # both workers then have their kernels
    found = []
    result = cut.solve(
        cluster=cluster.address, time=1, on_improvement=found.append, checkpoint=tmp_path / "best.json"
    )
    assert_checked(cut, result)
    assert not result.interrupted
    assert [result.stats[name] for name in ("islands", "islands_lost", "model_uploads")] == [2, 0, 1]
    assert result.stats["coordination_seconds"] > 0
    assert found[-1].objective == result.objective == cut.check(tmp_path / "best.json").objective
    with pytest.raises(ValueError, match="No clients found"):
        default_client()
    # The fixture's client is left, and Dask's own for forgotten tasks.
    until(lambda: cluster.client.run_on_scheduler(lambda dask_scheduler: len(dask_scheduler.clients)) == 2)


def test_proofs_targets_pins_and_starts(cluster, cut):
    client = cluster.client
    assert lsm.compile(SQUARE).solve(cluster=client)["x"] == 7
    assert lsm.compile(SQUARE.replace("49", "50")).solve(cluster=client).status == "infeasible"
    best = lsm.compile("var x: 1..9  var y: 1..9  constraint x + y == 9  maximize x * y").solve(
        cluster=client
    )
    assert (best.status, best.objective) == ("optimal", [20])
    assert cut.solve(cluster=client, time=LONG, target=900).objective[0] >= 900
    good = cut.solve(steps=300_000)
    assert cut.solve(cluster=client, start=good, steps=10).objective >= good.objective
    pinned = cut.solve(cluster=client, fix=["side[0]=true", "side[1]=false"], steps=1000)
    assert (pinned["side"][0], pinned["side"][1]) == (True, False)


@pytest.mark.parametrize("options", [{}, {"target": 950}, {"backend": "walksat", "noise": 0.1, "threads": 2}])
def test_steps_repeat(cluster, cut, options):
    options = {"steps": 20_000, "seed": 5, "threads": 1} | options
    one, two = (cut.solve(cluster=cluster.client, **options) for _ in range(2))
    assert (one.values, one.stats["steps"]) == (two.values, two.stats["steps"])
    assert one.stats["threads"] == options["threads"]
    if "target" not in options:  # the first island is the run on one machine
        alone = cut.solve(**options)
        assert one.objective >= alone.objective
        assert one.stats["steps"] == 2 * alone.stats["steps"]


def test_lists_and_flatzinc(cluster, tmp_path):
    routes = lsm.load("cvrp", models.sample("cvrp"))
    assert_checked(routes, routes.solve(cluster=cluster.client, time=0.3))
    file = tmp_path / "m.fzn"
    file.write_text("var 1..9: x :: output_var;\nconstraint int_times(x, x, 49);\nsolve satisfy;\n")
    assert lsm.load(file).solve(cluster=cluster.client).values == lsm.load(file).solve().values


def test_users_functions(cluster):
    def native(x, y):
        return abs(x * y - 1234567)

    def slow(x):
        return len(json.dumps([0] * (x % 5)))

    def brittle(x, y):
        if os.getpid() != client and x + y < 1000:
            raise LookupError(x + y)
        return x + y

    client, source = os.getpid(), "var x: 1..9999  var y: 1..9999  minimize "
    model = lsm.compile(source + "f(x, y) + g(x + y)", functions={"f": native, "g": slow})
    result = model.solve(cluster=cluster.client, steps=2000)
    assert result.objective == [native(result["x"], result["y"]) + slow(result["x"] + result["y"])]
    with pytest.raises(LookupError) as raised:
        lsm.compile(source + "f(x, y)", functions={"f": brittle}).solve(cluster=cluster.client, time=LONG)
    assert raised.value.result.feasible


def test_what_cannot_travel_is_refused():
    lock = threading.Lock()
    model = lsm.compile("var x: 1..9  minimize f(x)", functions={"f": lambda x: x + lock.locked()})
    with pytest.raises(lsm.Error, match="cannot be sent to a cluster: cannot pickle "):
        model.solve(cluster="nonsense://")


def test_an_islands_error_reaches_the_caller(cluster, cut):
    def run(worker, settings):
        raise lsm.Error("not for this model")

    with pytest.raises(lsm.Error, match="not for this model"):
        cut.solve(cluster=cluster.client, backend=running_as(run), time=LONG)


def test_the_best_state_travels(cluster, cut):
    """These islands do nothing but take what arrives, which only the one that began worse has reason to."""

    def run(worker, settings):
        worker.begin()
        while worker.running:
            worker.search.steps += worker.welcome()
            time.sleep(0.005)

    stop = script(lambda progress: progress.steps)
    result = cut.solve(cluster=cluster.client, backend=running_as(run), time=LONG, on_progress=stop)
    assert result.stats["migrations"] == 1


def test_workers_of_another_version_are_left_out(cluster, cut, caplog):
    def pretend(version):
        import importlib.metadata as metadata

        def told():
            if not version:
                raise metadata.PackageNotFoundError("lsm-solver")
            return version

        metadata.real = getattr(metadata, "real", metadata.distribution)
        fake = type("Distribution", (), {"version": property(lambda _: told())})
        metadata.distribution = metadata.real if version is None else lambda name: fake()

    first, second = cluster.client.nthreads()
    try:
        cluster.client.run(pretend, "0.0.1", workers=[first])
        assert cut.solve(cluster=cluster.client, steps=1000).stats["islands"] == 1
        assert f"{first} is left out: it has lsm-solver 0.0.1" in caplog.text
        cluster.client.run(pretend, "", workers=[second])
        with pytest.raises(lsm.Error, match=f"{second}: it lacks lsm-solver"):
            cut.solve(cluster=cluster.client)
    finally:
        cluster.client.run(pretend, None)


def test_ctrl_c_stops_the_command_and_its_islands(cluster, tmp_path):
    (tmp_path / "cut.lsm").write_text(CUT)
    (tmp_path / "cut.json").write_text(json.dumps({"pairs": PAIRS}))
    options = ["--cluster", cluster.address, "--time", str(LONG), "-o", "best.json", "--json"]
    command = [sys.executable, "-m", "lsm", "solve", "cut.lsm", "cut.json", *options]
    with subprocess.Popen(command, cwd=tmp_path, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        until(lambda: (tmp_path / "best.json").exists() or process.poll() is not None)
        process.send_signal(signal.SIGINT)
        printed, messages = process.communicate()
    assert b"Traceback" not in messages
    assert json.loads(printed)["objective"] == json.loads((tmp_path / "best.json").read_text())["objective"]


def test_a_worker_dies_and_another_joins(cluster, cut, caplog):
    stages = script(
        lambda _: cluster.searching() == 2,
        do(cluster.kill_worker),
        lambda _: "was lost" in caplog.text,
        do(cluster.add_worker),
        lambda _: cluster.searching() == 2,
    )
    result = cut.solve(cluster=cluster.client, time=LONG, on_progress=stages)
    assert_checked(cut, result)
    assert [result.stats[name] for name in ("islands", "islands_lost", "model_uploads")] == [3, 1, 1]


def test_under_steps_a_lost_island_is_run_again(cluster, cut, tmp_path):
    anneal, gate = BACKENDS["anneal"], tmp_path / "gate"
    whole = cut.solve(cluster=cluster.client, backend="anneal", steps=5000)

    def run(worker, settings):
        anneal.run(worker, settings)
        while not gate.exists():
            time.sleep(0.01)

    stages = script(
        lambda _: cluster.searching() == 2, do(cluster.kill_worker), do(gate.touch), lambda _: False
    )
    result = cut.solve(cluster=cluster.client, backend=running_as(run), steps=5000, on_progress=stages)
    assert (result.values, result.stats["steps"]) == (whole.values, whole.stats["steps"])
    assert result.stats["islands_lost"] == 1


def test_no_workers_and_then_no_scheduler(cut, tmp_path, caplog, monkeypatch):
    monkeypatch.setattr(logging.getLogger("distributed"), "propagate", True)
    with Cluster(tmp_path) as cluster:
        with pytest.raises(lsm.Error, match="has no worker"):
            cut.solve(cluster=cluster.address, time=0.1)
        cluster.client.close()
        cluster.add_worker()
        found, stages = [], script(do(cluster.scheduler.kill), lambda _: False)
        with caplog.at_level(logging.WARNING):
            result = cut.solve(
                cluster=cluster.address, time=LONG, on_progress=stages, on_improvement=found.append
            )
    assert_checked(cut, result)
    assert result.objective >= found[0].objective
    assert f"the scheduler at {cluster.address} was lost" in caplog.text
    assert "Traceback" not in caplog.text


@pytest.mark.parametrize("listens", [False, True])
def test_nobody_at_the_address(cut, listens, monkeypatch):
    monkeypatch.setattr(archipelago, "_LEAST_PATIENCE", 0.2)
    with socket.socket() as unheard:
        unheard.bind(("127.0.0.1", 0))
        if listens:
            unheard.listen()
        with pytest.raises(lsm.Error, match="no Dask scheduler answered"):
            cut.solve(cluster=f"tcp://127.0.0.1:{unheard.getsockname()[1]}", time=0.1)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"cluster": 8786}, "must be a Dask client or a scheduler's address"),
        ({"cluster": " "}, "must be a Dask client or a scheduler's address"),
        ({"cluster": "nonsense://"}, "is not a scheduler's address"),
        ({"cluster": "nonsense://", "solutions": 2}, "solutions cannot be had from a cluster"),
        ({"cluster": "nonsense://", "history": 9}, "history cannot be had from a cluster"),
    ],
)
def test_refusals(cut, options, message):
    with pytest.raises(lsm.Error, match=message):
        cut.solve(**options)


def test_dask_is_optional(cut, monkeypatch, tmp_path):
    code = f"import lsm, sys; lsm.compile({SQUARE!r}).solve(); assert 'dask' not in sys.modules"
    subprocess.run([sys.executable, "-c", code], cwd=tmp_path, check=True)
    monkeypatch.setitem(sys.modules, "distributed", None)
    with pytest.raises(lsm.Error, match="its 'cluster' extra"):
        cut.solve(cluster="nonsense://")


def test_an_islands_word_is_not_taken():
    model = lsm.compile("var x: 0..9  constraint x != 1  minimize x").grounded
    finds = Finds(model)

    def bears_out(value, *figures):
        finds.offer(assignment := model.encode({"x": value}), 0, "island")
        return finds.bears_out(Outcome(assignment, [[0, *figures]], 0, 0, 0, True, False), "island")

    assert not bears_out(1, 0, 1)
    assert not bears_out(5, 0, 0)
    assert bears_out(0, 0, 0)
    assert not bears_out(5, 0, 5)
    assert not bears_out(1, 1, 1)
    assert finds.trace[-1][1:] == [0, 0]
    for stray in ([10], [-1], [0, 0]):
        with pytest.raises(lsm.Error, match="not of this model"):
            finds.offer(np.array(stray), 0, "island")


@pytest.mark.parametrize("name", models.names())
def test_every_bundled_model_travels(name):
    model = lsm.load(name, *filter(None, [models.sample(name)]))
    arrived = lsm.Model(pickle.loads(pack(model.grounded))[0], 0)
    there, here = arrived.inspect(), model.inspect()
    assert str(there).splitlines()[:-1] == str(here).splitlines()[:-1]


def test_a_parcel_has_no_spare_room():
    assert len(pack(lsm.load("queens", n=100_000).grounded)) < 20e6


def test_every_backend_travels():
    assert list(pickle.loads(pack(BACKENDS))[0]) == list(BACKENDS)


def points(count):
    where = RNG.integers(1000, size=(count, 2))
    return np.abs(where[:, None] - where).sum(axis=2)


STEPS = {"race": 200_000, "tours": 1000, "routes": 2000, "schedules": 5000, "recurrences": 2000}
HOSTS = {
    "race": lambda: lsm.compile(CUT, pairs=PAIRS),
    "tours": lambda: lsm.load("tsp", Cities=range(300), dist=points(300)),
    "routes": lambda: lsm.load(
        "cvrp", Stops=range(80), depot=0, dist=points(80), demand=[0] + [1] * 79, capacity=9, vehicles=12
    ),
    "schedules": lambda: lsm.load(
        "jobshop",
        jobs=12,
        machines=12,
        duration=RNG.integers(1, 99, (12, 12)),
        machine=RNG.random((12, 12)).argsort() + 1,
    ),
    "recurrences": lambda: lsm.load("flowshop", jobs=40, machines=15, duration=RNG.integers(1, 99, (40, 15))),
}


@pytest.mark.parametrize("name", HOSTS)
def test_a_running_search_takes_a_migrant_in(name):
    model, auto = HOSTS[name](), BACKENDS["auto"]
    problem, workers = model.prepare(), []
    good = model.solve(steps=STEPS[name] * 10, threads=1)
    sign = -1 if model.grounded.objectives[0].maximize else 1

    def run(worker, settings):
        workers.append(worker)
        worker.run.migrant = Migrant([0, sign * good.objective[0]], good.assignment)
        auto.run(worker, settings)

    outcome = search(problem, replace(auto, run=run), auto.configure({}), Limits(steps=STEPS[name], seed=1))
    assert workers[0].migrations == 1
    assert sign * model.grounded.assess(outcome.assignment).objective[0] <= sign * good.objective[0]
