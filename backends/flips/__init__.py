"""WalkSAT's own loops, for models that are nothing but clauses over Booleans.

Which clauses a flip makes or breaks cannot be predicted, so the loops have almost no branches.
"""

import math

import numpy as np

from lsm.backends.engine.legs import Leg
from lsm.backends.engine.worker import Worker
from lsm.backends.flips import cached, scanned
from lsm.backends.flips.common import MOST_BREAKS, Flips
from lsm.compiler.columns import lengths
from lsm.compiler.lower import Problem
from lsm.compiler.proximity.clauses import Clauses

# probSAT's tuned odds of a flip that breaks b clauses, by clause length (Balint and Schöning, 2012).
_BASES = {4: 2.85, 5: 3.7, 6: 5.1, 7: 5.4}
_MOST_REFUTED = 200  # variables of random 3-SAT, so few that deduction can show there is no solution
_MOST_RACED = 1_000_000  # clauses


def applies(problem: Problem) -> bool:
    block = problem.plans[0].block if len(problem.plans) == 1 else None
    if not isinstance(block, Clauses) or problem.levels > 1 or problem.infeasible:
        return False
    fits = int(lengths(block.start).max()).bit_length() + len(problem.sizes).bit_length() <= 32
    return (
        fits
        and not len(problem.groups.members)
        and bool((problem.sizes == 2).all() and (block.price == 1).all())
    )


def is_best_alone(problem: Problem) -> bool:
    """Whether the clauses are too many to keep several searches of, or look drawn at random.

    Random ones are nearly all of one length above 2, and spread evenly over the variables.
    """
    if not applies(problem):
        return False
    clauses = problem.plans[0].block
    assert isinstance(clauses, Clauses)
    if len(clauses.price) > _MOST_RACED:
        return True
    length, uses = round(len(clauses.literal) / len(clauses.price)), lengths(clauses.occurrences[::4])
    is_even = np.count_nonzero(lengths(clauses.start) == length) > 0.99 * len(clauses.price)
    return bool(
        length > 2 and (length - 2) * len(uses) > _MOST_REFUTED and is_even and uses.var() < 2 * uses.mean()
    )


def run(worker: Worker, noise: float, probsat: bool, leg: Leg | None = None) -> None:
    """Flip by probSAT's odds, or else by the fewest breaks with some noise, from the search's values."""
    clauses, variables = worker.problem.plans[0].block, len(worker.problem.sizes)
    assert isinstance(clauses, Clauses)
    count = len(clauses.price)
    breaks, length = np.arange(MOST_BREAKS + 1.0), round(len(clauses.literal) / count)
    flips = Flips(
        start=clauses.start,
        literal=clauses.literal,
        odds=(0.9 + breaks) ** -2.06 if length <= 3 else _BASES[min(length, 7)] ** -breaks,
        leg=leg or Leg(work=math.inf, steps=math.inf, ticks=math.inf),
        work_a_flip=30 + 2 * len(clauses.literal) // variables,
        noise=-1 if probsat else noise,
        **dict.fromkeys(("false", "listed_at"), count + scanned.WIDTH),
        **dict.fromkeys(("value", "log"), variables + 1),
    )
    (scanned if probsat and scanned.suits(clauses) else cached).run(worker, clauses, flips)
    worker.search.value[:] = flips.value[:variables]
