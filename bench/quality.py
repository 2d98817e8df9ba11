"""Run lsm and its peers on an instance."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from bench.family import Data, Family
from bench.peers.peer import is_installed
from bench.runs import OURS, Run, compiled, run_ours, run_peer


@dataclass(frozen=True)
class Plan:
    solvers: Sequence[str]
    """Names in lower case; empty for all."""
    limit: float
    seeds: int
    threads: int
    options: Mapping[str, Any]
    shares: Sequence[float]
    """The shares of the limit that lsm gets, each in a run of its own because a search plans its time."""

    def includes(self, solver: str) -> bool:
        return not self.solvers or solver.lower() in self.solvers


def missing_peers(family: Family, plan: Plan) -> list[str]:
    return [peer.name for peer in family.peers if plan.includes(peer.name) and not is_installed(peer.needs)]


def contest(family: Family, data: Data, plan: Plan) -> Iterator[Run]:
    if plan.includes(OURS):
        model = compiled(family, data)
        for share in (1,) if family.goal == "satisfy" else plan.shares:
            for seed in range(plan.seeds):
                yield run_ours(
                    family, data, model, share * plan.limit, seed, threads=plan.threads, **plan.options
                )
    for peer in family.peers:
        if plan.includes(peer.name) and is_installed(peer.needs) and peer.suits(data):
            for seed in range(plan.seeds):
                yield run_peer(family, data, peer, plan.limit, seed, plan.threads)
