"""Peers for vehicle routing, with or without time windows."""

import math
from collections.abc import Iterator
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from bench.peers import cpsat
from bench.peers.peer import Attempt, Data, Peer

NEIGHBOURS = 10


def _pyvrp(data: Data, attempt: Attempt) -> None:
    import pyvrp

    class Listener(pyvrp.IteratedLocalSearchCallbacks):
        def on_best(self, best: pyvrp.Solution) -> None:
            if best.is_feasible():
                attempt.claims.append((attempt.elapsed, best.distance()))

    def times(stop: int, **names: str) -> dict[str, int]:
        return {theirs: int(data[ours][stop]) for theirs, ours in names.items() if ours in data}

    stops, window = range(len(data["dist"])), {"tw_early": "ready", "tw_late": "due"}
    problem = pyvrp.ProblemData(
        [pyvrp.Location(0, 0) for _ in stops],
        [
            pyvrp.Client(stop, [data["demand"][stop]], **times(stop, service_duration="service", **window))
            for stop in stops[1:]
        ],
        [pyvrp.Depot(0, **times(0, **window))],
        [pyvrp.VehicleType(data["vehicles"], [data["capacity"]], **times(0, **window))],
        [data["dist"]],
        [data["dist"] if "due" in data else np.zeros_like(data["dist"])],
    )
    settings = pyvrp.SolveParams(pyvrp.IteratedLocalSearchParams(callbacks=Listener()))
    attempt.start()
    best = pyvrp.solve(problem, lambda _: attempt.left <= 0, attempt.seed, False, params=settings).best
    if best.is_feasible():
        routes = [[visit.idx + 1 for visit in route if visit.is_client()] for route in best.routes()]
        attempt.offer(_with_idle_vehicles(data, routes))


def _for_cpsat(model: cpsat.Model, data: Data) -> cpsat.Reader:
    """Circuits on short arcs and on those of greedy routes, which are the hint."""
    data = _with_windows(data)
    dist, demand, service = data["dist"], data["demand"], data["service"]
    is_timed, greedy = service.any(), list(_greedy_routes(data))
    hinted = {arc for route in greedy for arc in pairwise([0, *route, 0])}
    arcs = sorted(hinted | _short_arcs(data))
    used = cpsat.booleans(model, len(arcs))
    model.add_multiple_circuit([(*arc, literal) for arc, literal in zip(arcs, used, strict=True)])
    tails, heads = np.array(arcs).T
    model.add(sum(used[tails == 0]) <= data["vehicles"])
    load = [model.new_int_var(amount, data["capacity"], "") for amount in demand]
    earliest = np.maximum(data["ready"], data["ready"][0] + dist[0])
    latest = np.minimum(data["due"], data["due"][0] - dist[:, 0] - service)
    start = [model.new_int_var(*window, "") for window in zip(earliest, latest, strict=True) if is_timed]
    for (a, b), literal in zip(arcs, used, strict=True):
        model.add_hint(literal, (a, b) in hinted)
        if a and b:
            model.add(load[a] + demand[b] <= load[b]).only_enforce_if(literal)
            if is_timed:
                model.add(start[a] + service[a] + dist[a, b] <= start[b]).only_enforce_if(literal)
    for route in [{0: earliest[0]}, *greedy]:
        for stop, carried in zip(route, demand[list(route)].cumsum(), strict=True):
            model.add_hint(load[stop], carried)
            if is_timed:
                model.add_hint(start[stop], route[stop])
    model.minimize(cpsat.dot(dist[tails, heads], used))

    def follow(values: NDArray[np.int64]) -> list[list[int]]:
        chosen = [arcs[index] for index in np.flatnonzero(values[: len(arcs)])]
        after, routes = dict(chosen), [[b] for a, b in chosen if a == 0]
        for route in routes:
            while after[route[-1]]:
                route.append(after[route[-1]])
        return _with_idle_vehicles(data, routes)

    return follow


def _with_idle_vehicles(data: Data, routes: list[list[int]]) -> list[list[int]]:
    return routes + [[]] * (data["vehicles"] - len(routes))


def _with_windows(data: Data) -> Data:
    zeros = np.zeros_like(data["demand"])
    return {"ready": zeros, "due": zeros + data["dist"].sum(), "service": zeros} | data


def _remoteness(data: Data, stop: int, start: int, latest: int) -> NDArray[Any]:
    """Distance and some of the wait, from a stop served between two times. Infinite if too late."""
    travel = data["service"][stop] + data["dist"][stop]
    begin = np.maximum(start + travel, data["ready"])
    in_time = (begin <= data["due"]) & (begin + data["service"] + data["dist"][:, 0] <= data["due"][0])
    return np.where(in_time, data["dist"][stop] + 0.2 * (data["ready"] - latest - travel).clip(0), math.inf)


def _short_arcs(data: Data) -> set[tuple[int, int]]:
    arcs = set()
    for a in range(1, len(data["dist"])):
        remoteness = _remoteness(data, a, data["ready"][a], data["due"][a])
        near = [b for b in remoteness.argsort()[: NEIGHBOURS + 1].tolist() if b != a]
        arcs |= {(0, a), (a, 0), *((a, b) for b in near), *((b, a) for b in near)}
    return arcs


def _greedy_routes(data: Data) -> Iterator[dict[int, int]]:
    """Each vehicle goes on to the nearest stop that it can still serve. Yields start times by stop."""
    is_left = np.arange(len(data["dist"])) > 0
    while is_left.any():
        route, stop, now, room = {}, 0, data["ready"][0], data["capacity"]
        while True:
            fits = is_left & (data["demand"] <= room)
            remoteness = np.where(fits, _remoteness(data, stop, now, now), math.inf)
            if remoteness[nearest := int(remoteness.argmin())] == math.inf:
                break
            now = max(now + data["service"][stop] + data["dist"][stop, nearest], data["ready"][nearest])
            stop, room = nearest, room - data["demand"][nearest]
            route[stop], is_left[stop] = now, False
        if not route:
            raise ValueError("some stop cannot be served at all")
        yield route


PEERS = (Peer("PyVRP", "pyvrp", _pyvrp), cpsat.peer(_for_cpsat))
