"""DIMACS formulas and graphs."""

from collections.abc import Iterable, Sequence
from itertools import chain, groupby
from pathlib import Path

from bench.family import Data


def read_cnf(path: Path) -> Data:
    header, *lines = _lines(path)
    literals = map(int, chain.from_iterable(lines))
    return {"n": int(header[2]), "clauses": [list(run) for inside, run in groupby(literals, bool) if inside]}


def write_cnf(path: Path, count: int, clauses: Sequence[Sequence[int]]) -> None:
    lines = (" ".join(map(str, [*clause, 0])) for clause in clauses)
    path.write_text("\n".join([f"p cnf {count} {len(clauses)}", *lines, ""]))


def read_wcnf(path: Path) -> Data:
    lines = _lines(path)
    header = lines.pop(0) if lines[0][0] == "p" else []
    top = int(header[4]) if len(header) > 4 else float("inf")
    hard, soft, weights = [], [], []
    for weight, *literals, _ in lines:
        if weight == "h" or int(weight) >= top:
            hard.append(list(map(int, literals)))
        else:
            soft.append(list(map(int, literals)))
            weights.append(int(weight))
    count = max(map(abs, chain(*hard, *soft)))
    return {"n": count, "hard_clauses": hard, "soft_clauses": soft, "weights": weights}


def read_graph(path: Path) -> Data:
    header, *lines = _lines(path)
    return graph(int(header[2]), sorted({tuple(sorted(map(int, ends))) for _, *ends in lines}))


def graph(count: int, edges: Iterable[Sequence[int]]) -> Data:
    return {"nodes": list(range(1, count + 1)), "edges": list(map(list, edges))}


def _lines(path: Path) -> list[list[str]]:
    text = path.read_text(encoding="latin-1").partition("\n%")[0]  # SATLIB's files end with a trailer
    return [words for line in text.splitlines() if (words := line.split()) and words[0][0] != "c"]
