"""The results as a Markdown table."""

import math
from collections.abc import Sequence
from itertools import groupby

from bench import rules, wording
from bench.results import Contest
from bench.runs import OURS


def markdown(contests: Sequence[Contest]) -> str:
    """One table for each time limit and number of cores."""

    def conditions(contest: Contest) -> tuple[float, int]:
        return contest.limit, contest.threads

    tables = []
    for (limit, threads), alike in groupby(sorted(contests, key=conditions), conditions):
        ours = [f"lsm, {share * limit:g} s" for share in rules.SHARES]
        head = wording.table_head(["Family", "Instance", *ours, f"Peers, {limit:g} s", "Floor", "Rule"])
        caption = f"Cores for each side: {threads}. Medians over seeds, with the gap to the best-known value."
        tables.append("\n".join([caption, "", head, *map(_row, alike), ""]))
    return "\n".join(tables)


def milestones(contests: Sequence[Contest]) -> str:
    """For contests of one family, the time that each side needs to come near the best-known value."""
    percents = contests[0].family.milestones
    rows = [
        [contest.instance, solver, *(_wait(contest, solver, percent) for percent in percents)]
        for contest in contests
        for solver in [OURS, *contest.peers]
        if contest.best is not None and contest.runs_of(solver)
    ]
    head = wording.table_head(["Instance", "Solver", *(f"Within {percent:g}%" for percent in percents)])
    return "\n".join([head, *map(wording.table_row, rows), ""]) if rows and percents else ""


def _wait(contest: Contest, solver: str, percent: float) -> str:
    seconds = contest.seconds_to(solver, percent)
    return f"over {contest.limit:g} s" if seconds == math.inf else f"{seconds:.3g} s"


def _row(contest: Contest) -> str:
    ours = [_figure(contest, contest.median(OURS, share)) for share in rules.SHARES]
    peers = "<br>".join(f"{peer} {_figure(contest, contest.median(peer))}" for peer in contest.peers)
    floor = wording.verdict(rules.floor_holds(contest))
    return wording.table_row([contest.family.name, contest.instance, *ours, peers, floor, _rule(contest)])


def _figure(contest: Contest, cost: float | None) -> str:
    if cost is None:
        return ""
    if cost == math.inf:
        return "none"
    if contest.family.goal == "satisfy":
        return f"solved in {cost:.2g} s"
    return wording.value_and_gap(contest.family, contest.family.sign * cost, contest.best)


def _rule(contest: Contest) -> str:
    comparisons = rules.comparisons(contest)
    losses = [
        f"{_shortfall(contest, ours, allowed)} against {peer}"
        for peer, (ours, allowed) in comparisons.items()
        if ours > allowed
    ]
    return "<br>".join([wording.verdict(not losses if comparisons else None), *losses])


def _shortfall(contest: Contest, ours: float, allowed: float) -> str:
    if ours == math.inf:
        return "no solution"
    if contest.family.goal == "satisfy":
        return f"{ours / allowed:.1f} times too slow"
    return f"{ours - allowed:.0f} behind"
