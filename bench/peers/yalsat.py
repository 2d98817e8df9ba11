"""Biere's YalSAT, if it is on PATH."""

import re
import subprocess
from collections.abc import Callable, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory

from bench.formats import dimacs
from bench.peers.peer import Attempt, Data, Peer

PROGRAM = "yalsat"


def peer(solve: Callable[[Data, Attempt], None]) -> Peer:
    return Peer("YalSAT", PROGRAM, solve)


def satisfy(count: int, clauses: Sequence[Sequence[int]], attempt: Attempt) -> list[bool] | None:
    with TemporaryDirectory() as folder:
        path = Path(folder, "formula.cnf")
        dimacs.write_cnf(path, count, clauses)
        attempt.start()
        try:
            command = [PROGRAM, path, str(attempt.seed)]
            output = subprocess.run(command, capture_output=True, text=True, timeout=attempt.limit).stdout
        except subprocess.TimeoutExpired:
            return None
    if "s SATISFIABLE" not in output:
        return None
    true = {int(word) for line in output.splitlines() if line.startswith("v") for word in line.split()[1:]}
    return [variable in true for variable in range(1, count + 1)]


def flips_a_second(path: Path, flips: int, seed: int) -> float:
    """By YalSAT's own count and clock, which leave out reading the file."""
    output = subprocess.run(
        [PROGRAM, "-v", "-n", path, str(seed), str(flips)], capture_output=True, text=True
    ).stdout
    return 1000 * float(re.findall(r"([\d.]+) thousand flips per second", output)[-1])
