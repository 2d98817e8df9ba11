"""Anneals on the side search, with moves that keep the trees whole.

Methods take legs in turn, and the last to have found a better state gets the longest.
"""

import math
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from lsm.backends import moves
from lsm.backends.engine import legs
from lsm.backends.engine.specialist import side_worker, withholding
from lsm.backends.engine.team import Team, take_turns
from lsm.backends.engine.worker import Worker
from lsm.backends.moves.mover import Moves, mask_of
from lsm.backends.parts import cooling, penalty
from lsm.backends.parts.cooling import Range, Style
from lsm.backends.parts.metropolis import Walk, new_walk
from lsm.backends.parts.repertoire import repertoire
from lsm.backends.trees.chains import kick, new_chains
from lsm.backends.trees.exchanges import exchange
from lsm.backends.trees.paths import regraft
from lsm.backends.trees.proposals import Editor, Relay, propose
from lsm.backends.trees.relief import relieve
from lsm.backends.trees.starts import Builder
from lsm.backends.weighting import Weighting, new_weighting
from lsm.compiler.columns import Array
from lsm.compiler.native import Entry, Struct
from lsm.compiler.trees import Trees

_HOT, _COLD = 0.15, 0.02  # for long moves, against the cost of a promising exchange
_GROWTH = 1.6


@dataclass(eq=False)
class Method:
    walk: Walk
    style: Style
    temperatures: Range
    learns: bool  # its temperatures
    scale: Array
    weights: Array
    held: int = 0  # so many objectives may not get worse
    squeezer: Weighting | None = None  # it lowers the first at each solution


class Annealing:
    def __init__(self, worker: Worker, trees: Trees) -> None:
        self.worker, self.trees, self.has_begun = worker, trees, False
        self.relay = Relay(search=worker.search)
        self.work = 3e5 + 3000.0 * trees.network.nodes + 20 * worker.problem.size

    @cached_property
    def builder(self) -> Builder:
        return Builder(self.worker, self.trees)

    @cached_property
    def side(self) -> Worker:
        side = side_worker(self.worker, self.worker.problem.structures[self.trees])
        side.search.leg_cost[:] = math.inf
        side.load(self.worker.search.value)
        return side

    @cached_property
    def methods(self) -> list[Method]:
        side, builder = self.side, self.builder
        self.unit, changes = side.search.weight.copy(), penalty.calibrate(side)
        scale, others = side.search.scale.copy(), self._other_moves()
        short = [self._moves("exchange", exchange, builder.forest, roams) for roams in (True, False)]
        long = [self._moves("relief", relieve, builder.relief)] if builder.relief else []
        if builder.relief or not builder.paths:
            long.append(self._moves("kick", kick, new_chains(builder.forest, builder.prices)))
        if builder.paths:
            long.append(self._moves("regraft", regraft, builder.paths))
            short.append(long[-1])
            if builder.forest.node_cost.any():
                long.append(self._moves("regraft", regraft, builder.paths, roams=False))
        leaps = new_walk(repertoire(side, long + others, focus=bool(others)), burst=2)
        steps = new_walk(repertoire(side, short + others, focus=bool(others)))
        gap = builder.prices.gap * scale[self.trees.guide.level or min(1, len(scale) - 1)]
        wide = Range.wide(min(changes.finest(scale), gap / 4))
        has_costs, strict = self.trees.guide.level == 1, scale.copy()
        strict[0] = max(scale[0], 100 * gap) if has_costs else scale[0]
        cold = replace(wide, hot=_HOT * gap, cold=_COLD * gap)
        methods = [
            Method(leaps, Style(loosen=0), cold, False, strict, self.unit),
            Method(
                steps, Style(), replace(wide, hot=min(gap, 1)) if has_costs else wide, True, scale, self.unit
            ),
        ]
        if others and len(scale) > 1 and not has_costs:  # as when the objective is a bound on something
            only_hard = np.eye(len(scale))[0]
            frozen = Range(*changes.finest(only_hard) / np.array([12, 20, 12, 20]))
            squeezer = new_weighting(side, self.unit)
            methods.append(
                Method(steps, Style(rise=0.05, pace=20), frozen, False, only_hard, self.unit, 1, squeezer)
            )
        for level in range(2, len(scale)):
            finer = scale.copy()
            finer[1:] /= scale[level] * changes.typical[level]
            finer[1:level] = 0
            known = Range.wide(changes.finest(finer))
            methods.append(Method(steps, Style(span=0.5), known, True, finer, self.unit, held=level - 1))
        return methods

    def _moves(self, name: str, edit: Entry[Any, int], tool: Struct, roams: bool = True) -> Moves:
        forest = self.builder.forest
        self.side.retained.append(tool)
        editor = Editor(forest=forest, relay=self.relay, edit=edit.load(), tool=tool.address, roams=roams)
        return Moves(name, propose, editor, (forest.switch >= 0).nonzero()[0])

    def _other_moves(self) -> list[Moves]:
        """The usual ones, for the variables that are not the trees'."""
        side, problem = self.side, self.side.problem
        is_held = mask_of(problem, self.trees.network.held)
        if is_held[problem.space.free].all() and is_held[problem.shuffled].all():
            return []
        side.search.space = withholding(problem.space, is_held)
        kinds = (
            replace(kind, anchors=kind.anchors[~is_held[kind.anchors]]) for kind in moves.available(side)
        )
        return [kind for kind in kinds if len(kind.anchors)]

    def search(self, work: float) -> None:
        worker = self.worker
        given: Array | None = worker.search.value.copy()
        if not self.has_begun:
            self.has_begun, given = True, None if worker.run.start is None else given
            self.begin(in_turn=work == math.inf and not self.trees.guide.level)
        while worker.running:
            methods = self.methods
            if given is not None:
                self.side.load(self.builder.mended(given))
            given, whole = None, min(work if work < math.inf else self.work, legs.left(worker))
            take_turns(methods, max(whole, 1e5), self._improves)
            self.work *= _GROWTH
            if work < math.inf:
                break

    def begin(self, in_turn: bool = False) -> None:
        """Load first trees. Without costs they often end the run, so at first one thread has the GIL."""
        worker, team, values = self.worker, Team(self.worker), self.worker.search.value.copy()
        if in_turn and worker.index:
            team.meet(None)
            if not worker.running:
                return
        if np.bincount(self.trees.network.tree, self.builder.forest.required).min() == 0:
            worker.load(self.builder.least(values))
        worker.load(self.builder.fresh(values))
        if in_turn and not worker.index and worker.running:
            team.meet(None)

    def _improves(self, method: Method, work: float) -> bool:
        if not self.worker.running:
            return False
        main, side = self.worker.search, self.side.search
        side.weight[:], side.scale[:], side.leg_cost[:] = method.weights, method.scale, math.inf
        side.steps, side.limit, side.finished_at = main.steps, main.limit, -1
        # Short of a solution, a state about as good as the best is likelier to lead to one.
        goes_on = side.best_cost[0] > 0 and side.cost[0] <= 1.2 * side.best_cost[0] + 2
        self.side.load(self.builder.mended(side.value if goes_on else side.best))
        side.capped, side.ceiling[:] = method.held, math.inf if side.violated else side.cost
        bests, self.relay.counted, leg = side.bests, side.work, legs.new_leg(self.side, work)
        revised = cooling.run_leg(
            self.side, method.walk, method.style, self.unit, method.temperatures, leg, method.squeezer
        )
        method.temperatures = revised if method.learns else method.temperatures
        method.weights, method.scale = side.weight.copy(), side.scale.copy()
        main.steps, main.work = side.steps, main.work + side.work - self.relay.counted
        self.worker.load(side.best)
        if side.finished_at >= 0:  # if the whole model does not agree, it must not stop every leg at once
            side.floors, side.target = np.full(len(side.floors), -math.inf), -math.inf
        return side.bests > bests
