"""Plans how long and how hot the routes are annealed, and when threads meet and report."""

import math

import numpy as np

from lsm.backends import moves
from lsm.backends.engine import legs
from lsm.backends.engine.reports import is_due, postpone
from lsm.backends.engine.team import Team
from lsm.backends.engine.worker import Worker
from lsm.backends.parts.metropolis import metropolis, new_walk
from lsm.backends.parts.repertoire import repertoire
from lsm.backends.routes import districts, layout, verdict
from lsm.backends.routes.annealing import anneal
from lsm.backends.routes.router import Router
from lsm.backends.routes.ruin import REMOVALS
from lsm.backends.routes.side import reads_starts
from lsm.compiler.columns import Array
from lsm.compiler.routes import Routes

_GROWTH = 4
_FIRST_WORK, _MOST_WORK = 3e4, 250  # of one cooling: times the members, and times their cube
_PRELUDE = 0.02  # the share of a limited run that short coolings may take, for an early answer
# In typical changes. With less than ample work for each member, a cooling starts colder.
_HOT, _COLD, _LIMIT_WEIGHT, _AMPLE_WORK = 2, 0.03, 10, 3e7
_PRIZE_HEAT, _LIST_HEAT, _RANK_HEAT = 0.5, 0.004, 0.15
_DIVIDED_WORK = 5000  # for each member, before the threads draw new districts
_POLISH, _UNBREAKABLE = 0.1, 1e6  # the share of a leg for putting off starts, and the weight of H then
_STAGE, _STAGE_WITH_SIDE = 2_000_000, 400_000  # work between returns to Python
_LAST_DIVIDED = 0.97  # of a cooling; the rest mends what each district has left broken


def _mean_size(values: Array) -> float:
    return float(np.abs(values).sum() / max(np.count_nonzero(values), 1))


class Coolings:
    """Called with finite work it cools once, and else again and again until the run ends."""

    def __init__(self, worker: Worker, routes: Routes) -> None:
        self.worker, self.router, self.members = worker, Router(worker, routes), len(routes.required)
        self.team, self.unit, self._least_hot = Team(worker), 0.0, 0.0
        self._common = np.random.default_rng(worker.run.limits.seed % 2**64)  # the same on all threads

    def __call__(self, work: float) -> None:
        worker, router = self.worker, self.router
        if self.unit or worker.run.start is not None:
            router.judge.best_harm = math.inf
            router.take_values()
        else:
            router.construct()
        self._report()
        if not self.unit:
            self.unit = self._typical_change()
            router.weigh_limits(_LIMIT_WEIGHT * max(self.unit, self._least_hot))
            router.annealer.splicer.side_margin = self.unit
        if math.isfinite(work):
            polish = work * _POLISH * reads_starts(worker.problem, router.routes)
            self._cool(work - polish, together=False)
            router.report()
            if polish:
                self._put_off_starts(polish)
            return
        work, limits = _FIRST_WORK * self.members, worker.run.limits
        while worker.running:
            left = self._meet()
            if (limits.time is not None or limits.steps is not None) and work > left * _PRELUDE:
                work = left / max(1, left // (_MOST_WORK * self.members**3))
            self._cool(math.inf if work >= left else work, districts.can_divide(router))
            work *= _GROWTH

    def _typical_change(self) -> float:
        """What an arc typically costs, or a share of a prize; else a member, or a share of a list."""
        router, fleet, gauges = self.router, self.router.fleet, self.router.fleet.gauges.columns
        costs = fleet.leg[(fleet.owner >= 0) & (fleet.rank > 0)]
        # Of ranked objectives the last sets the pace, but arcs that count in an earlier one need heat too.
        for scale in router.routes.scales[1:-1]:
            units = np.round(costs / scale)
            costs = costs - units * scale
            self._least_hot = max(self._least_hot, _RANK_HEAT * scale * units.any())
        arcs = _mean_size(costs - costs.min(initial=np.inf))
        members = _mean_size(layout.by_member(router.routes, router.deals, "members", 0))
        prizes = _PRIZE_HEAT * members * router.wrecker.has_spare
        lists = _mean_size((gauges["const"] - gauges["empty"])[:: fleet.width]) + _mean_size(gauges["step"])
        return max(arcs, prizes) or members or lists * _LIST_HEAT or 1.0

    def _cool(self, work: float, together: bool) -> None:
        worker, router, annealer = self.worker, self.router, self.router.annealer
        leg, lengths = legs.new_leg(worker, work), router.fleet.routes.columns["length"]
        effort = min(work, legs.left(worker)) / self.members
        annealer.hot = self.unit * _HOT * min(1, (max(effort, 1) / _AMPLE_WORK) ** 0.3)
        # Few members are best kept warm, where they keep passing through their optimum.
        annealer.cold = min(self.unit * _COLD * max(1, min(400 / self.members, 4)), annealer.hot)
        annealer.hot = max(annealer.hot, self._least_hot)
        router.wrecker.longest = min(REMOVALS, lengths.sum() / max(np.count_nonzero(lengths), 1) or 1)
        while together:
            districts.divide(router, self._common)
            goes_on = anneal(annealer, worker.search, leg, _DIVIDED_WORK * self.members)
            together = districts.reunite(router, self.team, bool(goes_on) and annealer.done < _LAST_DIVIDED)
            self._report_when_due()
        while anneal(annealer, worker.search, leg, _STAGE_WITH_SIDE if router.side.exists else _STAGE):
            if router.side.exists:
                router.side.step(worker.search, annealer.temperature)
            self._report_when_due()
        self._report()

    def _put_off_starts(self, work: float) -> None:
        """Where something else reads the starts, later ones may be better. The ordinary moves find out."""
        worker, search, free = self.worker, self.worker.search, self.worker.problem.space.free
        kinds = [kind for kind in moves.available(worker) if np.isin(kind.anchors, free).all()]
        walk, end = new_walk(repertoire(worker, kinds, focus=False)), search.work + work
        former = search.scale.copy()
        search.scale[:] = _UNBREAKABLE * self.unit, *self.router.routes.scales[1:]
        while worker.running and search.work < end:
            metropolis(walk, search, 1000)
        search.scale[:] = former

    def _report_when_due(self) -> None:
        if is_due(self.router.reporter):
            verdict.review(self.router.judge, self.worker.search, 1)
            self._report()

    def _report(self) -> None:
        if self.router.judge.is_news:
            self.router.report()
        else:
            postpone(self.router.reporter, self.worker.search.work)

    def _meet(self) -> float:
        """All threads go on from the best routes of any. Returns the work that is left."""
        judge = self.router.judge
        if self.worker.welcome():
            judge.best_harm = math.inf
            self.router.take_values()
        best = judge.best_owner.copy(), judge.best_rank.copy(), judge.best_others.copy()
        self.router.arrange(*self.team.best((judge.best_harm, judge.best_cost), best))
        return self.team.left
