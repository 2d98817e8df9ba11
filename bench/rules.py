"""What lsm is held to: a floor for each family, and a rule against the peers."""

import math

from bench.family import Family
from bench.peers import cpsat
from bench.results import Contest
from bench.runs import OURS

SHARE = 0.5
"""lsm must reach in this share of the time what a peer reaches in all of it."""
SHARE_AGAINST_CPSAT = 0.1
SHARES = (SHARE_AGAINST_CPSAT, SHARE, 1)


def share_against(peer: str) -> float:
    return SHARE_AGAINST_CPSAT if peer == cpsat.NAME else SHARE


def judged_shares(family: Family) -> set[float]:
    """The shares of the time on which the rule or a floor rests."""
    whole = {1} if family.floors or family.goal == "satisfy" else set()
    return {share_against(peer.name) for peer in family.peers} | whole


def floor_holds(contest: Contest) -> bool | None:
    family, ours = contest.family, contest.median(OURS)
    floor = family.floor(contest.instance)
    if floor is None or ours is None:
        return None
    if floor.peer:
        return ours <= contest.median(floor.peer) if floor.peer in contest.peers else None
    if contest.best is None:
        return None
    if family.goal == "satisfy":
        return ours < floor.seconds
    return ours <= family.sign * contest.best + floor.allowance(contest.best)


def comparisons(contest: Contest) -> dict[str, tuple[float, float]]:
    """For each peer that the rule applies to, lsm's cost and the most that it may be."""
    pairs = {}
    for peer in contest.peers:
        if contest.family.goal == "satisfy":
            ours, allowed = contest.median(OURS), SHARE * contest.median(peer)
        else:
            ours, allowed = contest.median(OURS, share_against(peer)), contest.median(peer)
        if ours is not None and min(ours, allowed) < math.inf:
            pairs[peer] = ours, allowed
    return pairs
