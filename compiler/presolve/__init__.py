"""Passes that change which variables are searched. None loses all of the best solutions."""

from lsm.compiler.presolve.definitions import define_by_equalities, define_slacks
from lsm.compiler.presolve.domains import tighten_domains
from lsm.compiler.presolve.one_hot import merge_one_hot
from lsm.compiler.presolve.stage import Stage, first_stage
from lsm.compiler.presolve.translation import Translation

__all__ = ["Stage", "Translation", "first_stage", "presolve"]

PASSES = (tighten_domains, merge_one_hot, define_slacks, define_by_equalities)
_MOST_ROUNDS = 6
_NODE_BUDGET = 3_000_000  # each pass that finds something rebuilds the circuit


def presolve(stage: Stage) -> Stage:
    budget = _NODE_BUDGET
    for _ in range(_MOST_ROUNDS):
        before = stage
        for find in PASSES:
            if budget > len(stage.circuit) and not stage.infeasible and (rewrite := find(stage)):
                budget -= len(stage.circuit)
                stage = stage.rewritten(rewrite)
        if stage is before:
            break
    return stage
