"""One thread's search of routes: its native state, and the ways into it and out of it."""

import math

import numpy as np

from lsm.backends.engine.definer import define
from lsm.backends.engine.reports import Reporter, report
from lsm.backends.engine.search import reset
from lsm.backends.engine.worker import Worker
from lsm.backends.parts.heat import QUANTILES
from lsm.backends.routes import couples, exchanges, fleet, layout, recreate, ruin, timing, verdict
from lsm.backends.routes.annealing import Annealer
from lsm.backends.routes.fleet import NOBODY, Fleet, Route, Timing
from lsm.backends.routes.side import Side
from lsm.compiler.columns import Array, offsets_of, owners
from lsm.compiler.native import Records
from lsm.compiler.routes import Routes
from lsm.compiler.routes.gauges import HARD, PEAK, Gauge
from lsm.compiler.routes.lags import NEVER

_FORBIDDING = 1e9  # a weight with which the first routes break a limit only if they must
_TIE_WEIGHT, _LIGHTEST = 10, 0.01  # against the weights that limits start with


class Router:
    def __init__(self, worker: Worker, routes: Routes) -> None:
        measures = worker.problem.measures
        assert measures
        self.worker, self.routes, self.deals = worker, routes, measures.deals
        self.side, self.fleet = Side(worker, routes), self._fleet()
        self.fleet.formula = measures.formula.fresh()
        self.judge = self._judge()
        self.reporter = Reporter(search=worker.search, overhead=150_000 + 200 * len(routes.required))
        self.near = worker.run.shared(
            "near", lambda: layout.neighbours(routes, measures, lambda: worker.running)
        )
        traits = worker.run.shared(
            "arcs", lambda: layout.arc_traits(routes, self.deals, measures.formula, self.near)
        )
        self.wrecker = self._wrecker(*traits.tolist())
        self.annealer = Annealer(
            wrecker=self.wrecker,
            splicer=self._splicer(),
            wreck=ruin.wreck.load(),
            recreate=recreate.recreate.load(),
            exchange=exchanges.exchange.load(),
            quantiles=QUANTILES,
            lightest=routes.width + 1,
        )

    def _fleet(self) -> Fleet:
        routes, deals, members = self.routes, self.deals, len(self.routes.required)
        gauges, lists = Records(Gauge, len(routes.gauges)), len(deals.deal_of)
        gauges.columns[:] = routes.gauges.columns
        # An odd room keeps the lists' starts from sharing lines of the cache.
        bases = offsets_of(deals.members[deals.deal_of] // 32 * 32 + 48)
        return Fleet(
            gauges=gauges,
            width=routes.width,
            table=routes.table,
            measure=fleet.measure.load() if (gauges.columns["stride"] < 0).any() else 0,
            windows=routes.windows,
            paces=routes.paces,
            chains=len(routes.paces) // lists,
            has_rates=routes.windows.columns["rate"].any(),
            retime=timing.retime.load() if len(routes.windows) else 0,
            routes=Records(Route, lists, base=bases[:-1], saved=-1),
            stop=int(bases[-1]),
            timings=Records(Timing, len(routes.windows), early=routes.windows.columns["open"]),
            saved_timings=len(routes.windows),
            touched=lists,
            **dict.fromkeys(("owner", "rank", "leg"), members),
            **dict.fromkeys(("amount", "saved_amount"), len(gauges)),
            **dict.fromkeys(("saved_stop", "saved_leg"), members + lists),
        )

    def _judge(self) -> verdict.Judge:
        side, members = self.side, len(self.routes.required)
        first = self.routes.gauges.columns[: self.routes.width]
        peak = int((first["rule"] == PEAK).argmax())
        return verdict.Judge(
            fleet=self.fleet,
            deal=self.deals.deal_of,
            recount=fleet.recount.load(),
            settle=verdict.settle.load(),
            price_side=verdict.price_side.load() if side.exists else 0,
            has_side=side.exists,
            side=side.search,
            definer=side.definer,
            side_has_costs=side.has_costs,
            peak_column=peak,
            peak_price=first["slope"][peak] * bool(peak),
            best_harm=math.inf,
            best_owner=members,
            best_rank=members,
            best_start=len(self.routes.windows),
            others=side.others,
            best_others=len(side.others),
        )

    def _wrecker(self, is_symmetric: bool, is_metric: bool) -> ruin.Wrecker:
        routes, deals, members = self.routes, self.deals, len(self.routes.required)
        gains = any(
            layout.by_member(routes, deals, "members", column).min() < 0 for column in range(routes.width)
        )
        gauges, gaps = routes.gauges.columns, routes.paces.columns["least_gap"]
        gains |= bool(len(routes.ties) or gauges["fill"].any() or ((gaps < 0) & (gaps > NEVER / 2)).any())
        first, second = couples.couples_of(routes)
        return ruin.Wrecker(
            judge=self.judge,
            near=self.near.ravel(),
            breadth=layout.BREADTH,
            deal=owners(deals.member_offsets),
            first_list=deals.list_offsets,
            vacant=deals.list_offsets[:-1].astype(np.int32),
            required=routes.required,
            keys=layout.orders(routes, deals).ravel(),
            tie_start=routes.tie_offsets,
            ties=routes.ties,
            is_symmetric=is_symmetric,
            is_metric=is_metric,
            lists_differ=(gauges.reshape(-1, routes.width) != gauges[: routes.width]).any(),
            has_spare=not routes.required.all(),
            only_adds=is_metric and not gains and routes.required.all(),
            find_place=recreate.find_place.load(),
            search=self.worker.search,
            first=first,
            second=second,
            scan_couple=couples.scan_couple.load() if (first != NOBODY).any() else 0,
            start=self.fleet.chains,
            loose=members,
            came_from=np.full(members, ruin.SETTLED),
        )

    def _splicer(self) -> exchanges.Splicer:
        return exchanges.Splicer(
            judge=self.judge,
            near=self.near.ravel(),
            breadth=layout.BREADTH,
            first_list=self.deals.list_offsets,
            sums=len(self.routes.required) * self.routes.width,
            pieces=6,
        )

    def arrange(self, owner: Array, rank: Array, others: Array) -> None:
        """Go to the routes that hold each member at a rank, with values for the other variables."""
        fleet, lists, side = self.fleet, self.fleet.routes.columns, self.side.search
        placed = (owner != NOBODY).nonzero()[0]
        lists["length"] = np.bincount(owner[placed], minlength=len(lists))
        fleet.stop[lists["base"][owner[placed]] + rank[placed]], fleet.owner[:] = placed, owner
        if self.side.exists:
            verdict.review(self.judge, self.worker.search, 0)
            is_placed = np.tile(owner != NOBODY, fleet.chains)
            starts = np.where(is_placed, fleet.timings.columns["early"], fleet.windows.columns["open"])
            side.value[:] = self._values(fleet.owner, fleet.rank, starts, others)
            define(self.side.definer, side, 1)
            reset(side)
        verdict.review(self.judge, self.worker.search, 1)

    def take_values(self) -> None:
        """Go on from the worker's values."""
        values, deals = self.worker.search.value, self.deals
        places, members = deals.read(values)
        owner, rank = np.full((2, len(self.routes.required)), NOBODY)
        members = members + deals.member_offsets[deals.deal_of[places]]
        owner[members], rank[members] = places, np.arange(len(places)) - places.searchsorted(places)
        self.arrange(owner, rank, values[self.side.others])

    def construct(self) -> None:
        """Insert the members into empty routes, the farthest first."""
        wrecker, judge, members = self.wrecker, self.judge, len(self.routes.required)
        self.weigh_limits(_FORBIDDING)
        self.fleet.routes.columns["length"], self.fleet.owner[:] = 0, NOBODY
        verdict.review(judge, self.worker.search, 0)
        order = self.worker.rng.permutation(members)
        wrecker.loose[:], wrecker.count = order[wrecker.keys[order].argsort(kind="stable")], members
        wrecker.came_from[:], judge.has_side, judge.best_harm = NOBODY, False, -1
        recreate.recreate(wrecker, self.worker.search, math.inf)
        judge.has_side, judge.best_harm = self.side.exists, math.inf
        self.arrange(
            self.fleet.owner.copy(), self.fleet.rank.copy(), self.worker.search.value[self.side.others]
        )

    def weigh_limits(self, price: float) -> None:
        """So that passing a limit by what a member typically adds costs about the price."""
        fleet, gauges, lightest = self.fleet, self.fleet.gauges.columns, self.annealer.lightest
        for column in range(1, fleet.width):
            own = gauges[column :: fleet.width]
            added = np.abs(fleet.amount[column :: fleet.width] - own["const"]).sum() / len(fleet.owner)
            own["slope"][own["rule"] == HARD] = lightest[column] = price / (added or 1)
        windows = fleet.windows.columns[: len(fleet.owner)]
        fleet.warp_weight = (
            price / max(1, np.median(windows["close"] - windows["open"]) / 10) if len(windows) else 0
        )
        lightest[-1], self.side.search.scale[0] = fleet.warp_weight, price
        self.wrecker.tie_price = price * _TIE_WEIGHT
        lightest *= _LIGHTEST

    def report(self) -> None:
        """Have the whole model judge the best routes."""
        judge = self.judge
        values = self._values(judge.best_owner, judge.best_rank, judge.best_start, judge.best_others)
        report(self.reporter, self.worker, values)
        judge.is_news = False

    def _values(self, owner: Array, rank: Array, starts: Array, others: Array) -> Array:
        worker, deals, windows = self.worker, self.deals, self.routes.windows.columns
        variables = windows["variable"]
        values, placed = worker.search.value.copy(), (owner != NOBODY).nonzero()[0]
        placed = placed[np.lexsort((rank[placed], owner[placed]))]
        deals.write(values, owner[placed], placed - deals.member_offsets[self.wrecker.deal[placed]])
        starts = (starts - windows["origin"]) * windows["direction"]
        values[variables[variables >= 0]], values[self.side.others] = starts[variables >= 0], others
        values[self.routes.copies[0]] = values[self.routes.copies[1]]
        values[self.routes.pinned] = worker.problem.space.variables.columns["low"][self.routes.pinned]
        return worker.with_positions(values)
