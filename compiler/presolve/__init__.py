"""Passes that change which variables are searched. None loses all of the best solutions."""

from collections.abc import Callable, Sequence

from lsm.compiler.circuit import Overflow
from lsm.compiler.presolve.domains import tighten_domains
from lsm.compiler.presolve.equalities import define_by_equalities
from lsm.compiler.presolve.lifting import lift_plateaus
from lsm.compiler.presolve.one_hot import merge_one_hot
from lsm.compiler.presolve.slacks import define_slacks
from lsm.compiler.presolve.stage import Rewrite, Stage, first_stage
from lsm.compiler.presolve.ties import merge_ties
from lsm.compiler.presolve.translation import Translation

__all__ = ["Stage", "Translation", "first_stage", "presolve"]

PASSES = (tighten_domains, merge_one_hot, merge_ties, define_slacks, define_by_equalities)
_MOST_ROUNDS = 6
_NODE_BUDGET = 3_000_000  # each pass that finds something rebuilds the circuit


def presolve(stage: Stage) -> Stage:
    stage = _repeat(stage, PASSES, _MOST_ROUNDS)
    if stage.circuit.deals:  # a bound would hide the structure of its lists
        return stage
    return _repeat(stage, (lift_plateaus,), 1)  # last, or the passes would define its bounds away again


def _repeat(stage: Stage, passes: Sequence[Callable[[Stage], Rewrite | None]], rounds: int) -> Stage:
    budget = _NODE_BUDGET
    for _ in range(rounds):
        before = stage
        for find in passes:
            if budget < len(stage.circuit) or stage.infeasible:
                return stage
            try:
                if rewrite := find(stage):
                    budget -= len(stage.circuit)
                    stage = stage.rewritten(rewrite)
            except Overflow:  # Only what the pass would make overflows, so the model goes on without it.
                return stage
        if stage is before:
            break
    return stage
