"""Helsgaun's LKH, through elkai's low-level call, which takes LKH's own parameters."""

import ctypes
import os
import re
from tempfile import TemporaryFile

from bench.formats import tsplib
from bench.peers.peer import Attempt, Data, Peer

_TICK = 0.01  # seconds, the least that the log can show


def run(problem: str, attempt: Attempt, **parameters: object) -> tuple[list[int], list[tuple[float, int]]]:
    """A tour of the nodes from 1, empty if time ran out first, and each new best's seconds and length."""
    from elkai import _elkai

    parameters = {"PROBLEM_FILE": ":stdin:", "SEED": attempt.seed, "TRACE_LEVEL": 1} | parameters
    parameters |= {"RUNS": 1, "MAX_TRIALS": 10**9, "TOTAL_TIME_LIMIT": attempt.limit}
    settings = "".join(f"{name} = {value}\n" for name, value in parameters.items())
    with TemporaryFile("w+") as output:
        os.dup2(output.fileno(), 1)  # the process ends with this run, so nothing needs restoring
        attempt.start()
        tour = _elkai.solve_problem(settings, problem)
        ctypes.CDLL(None).fflush(None)
        output.seek(0)
        log = output.read()
    preparation = sum(map(float, re.findall(r"Preprocessing time = ([\d.]+)", log)))
    improvements = re.findall(r"^\* \d+: Cost = (\d+), .*?Time = ([\d.]+)", log, re.MULTILINE)
    return tour, [(max(preparation + float(seconds), _TICK), int(length)) for length, seconds in improvements]


def _solve(data: Data, attempt: Attempt) -> None:
    # The default preprocessing would take all the time on thousands of points.
    quick = {"CANDIDATE_SET_TYPE": "DELAUNAY", "INITIAL_PERIOD": 100} if "x" in data else {}
    tour, attempt.claims = run(tsplib.text(data), attempt, **quick)
    if tour:
        attempt.offer([city - 1 for city in tour])


PEER = Peer("LKH", "elkai", _solve)
