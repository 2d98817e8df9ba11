"""Helsgaun's LKH, through elkai's low-level call, which takes LKH's own parameters."""

import ctypes
import os
import re
from tempfile import TemporaryFile

from bench.formats import tsplib
from bench.peers.peer import Attempt, Data, Peer


def _solve(data: Data, attempt: Attempt) -> None:
    from elkai import _elkai

    parameters = {"PROBLEM_FILE": ":stdin:", "SEED": attempt.seed, "TRACE_LEVEL": 1}
    parameters |= {"RUNS": 1, "MAX_TRIALS": 10**9, "TOTAL_TIME_LIMIT": attempt.limit}
    if "x" in data:  # the default preprocessing would take all the time on thousands of points
        parameters |= {"CANDIDATE_SET_TYPE": "DELAUNAY", "INITIAL_PERIOD": 100}
    settings, problem = (
        "".join(f"{name} = {value}\n" for name, value in parameters.items()),
        tsplib.text(data),
    )
    with TemporaryFile("w+") as output:
        os.dup2(output.fileno(), 1)  # the process ends with this run, so nothing needs restoring
        attempt.start()
        attempt.offer([city - 1 for city in _elkai.solve_problem(settings, problem)])
        ctypes.CDLL(None).fflush(None)
        output.seek(0)
        log = output.read()
    preparation = sum(map(float, re.findall(r"Preprocessing time = ([\d.]+)", log)))
    improvements = re.findall(r"^\* \d+: Cost = (\d+), Time = ([\d.]+)", log, re.MULTILINE)
    attempt.claims = [(preparation + float(seconds), int(length)) for length, seconds in improvements]


PEER = Peer("LKH", "elkai", _solve)
