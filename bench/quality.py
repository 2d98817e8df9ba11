"""Run lsm and its peers on an instance."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from bench import rules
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
    hopeless: float | None = None
    """A peer that is this many percent behind every run of lsm gets no further seed."""

    def includes(self, solver: str) -> bool:
        return not self.solvers or solver.lower() in self.solvers


def missing_peers(family: Family, plan: Plan) -> list[str]:
    return [peer.name for peer in family.peers if plan.includes(peer.name) and not is_installed(peer.needs)]


def contest(family: Family, data: Data, plan: Plan) -> Iterator[Run]:
    ours = []
    if plan.includes(OURS):
        model = compiled(family, data)
        for share in (1,) if family.goal == "satisfy" else plan.shares:
            is_judged = share in rules.judged_shares(family) or len(plan.shares) == 1
            for seed in range(plan.seeds if is_judged else 1):
                limit = share * plan.limit
                ours.append(run_ours(family, data, model, limit, seed, threads=plan.threads, **plan.options))
                yield ours[-1]
    for peer in family.peers:
        if plan.includes(peer.name) and is_installed(peer.needs) and peer.suits(data):
            for seed in range(plan.seeds):
                yield (run := run_peer(family, data, peer, plan.limit, seed, plan.threads))
                if seed == 0 and plan.hopeless is not None and is_behind(family, run, ours, plan.hopeless):
                    break


def is_behind(family: Family, run: Run, ours: Sequence[Run], percent: float) -> bool:
    values = [each.value for each in ours]
    if family.goal == "satisfy" or not values or None in values:
        return False
    return run.value is None or all(
        family.sign * (run.value - value) > abs(value) * percent / 100 for value in values
    )
