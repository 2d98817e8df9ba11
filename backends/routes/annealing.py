"""The loop that draws trials, accepts them by Metropolis's rule, and adapts the weights of the limits."""

import math

from lsm.backends.engine.legs import Leg, progress
from lsm.backends.engine.search import Search, running
from lsm.backends.parts.heat import Heat, exponential
from lsm.backends.routes.exchanges import Splicer
from lsm.backends.routes.ruin import Wrecker
from lsm.backends.routes.verdict import Judge, highest_peak
from lsm.compiler.native import Reals, call, entry, kernel
from lsm.compiler.proximity.state import uniform
from lsm.compiler.routes.gauges import HARD

_ROUND = 24  # ruins between two looks at the weights
_EXCHANGES = 8  # for each ruin
# The share of the lists that may pass a limit at first, and when in a cooling that has come down to none.
_LAXITY, _STRICT_FROM = 0.1, 0.7
# After that, weights only rise: each time that they sink too far and come back, good routes are torn apart.
_TIGHTEN, _URGENT = 1.01, 1.2
_HEAVIEST = 1e15
_QUENCH = 0.1  # the last share of a cooling, in which the temperature falls to 0
_FIRST_PEAK_PRICE = 0.05  # of the true one, so that short routes come before even ones


class Annealer(Heat):
    wrecker: Wrecker
    splicer: Splicer
    wreck: int
    recreate: int
    exchange: int
    lightest: Reals  # by column, and last for warp
    done: float
    hot: float
    cold: float


@kernel
def adapt_weights(annealer: Annealer, judge: Judge) -> None:
    """A kind of limit grows heavier while too many lists pass it. Toward the end of a cooling none may."""
    fleet, allowed = judge.fleet, _LAXITY * max(1 - annealer.done / _STRICT_FROM, 0.0)
    for column in range(1, fleet.width + (len(fleet.windows) > 0)):
        surplus = 0.0
        for place in range(len(fleet.routes)):
            route, at = fleet.routes[place], place * fleet.width + column
            if not route.is_frozen:
                is_passed = route.warp > 0 if column == fleet.width else fleet.amount[at] > 0
                surplus += int(is_passed) - allowed * (route.length > 0)
        factor = 1 / _TIGHTEN if surplus <= -1 else 1.0
        if surplus > 0:
            factor = _URGENT if judge.best_harm else _TIGHTEN
        if column == fleet.width:
            fleet.warp_weight = min(max(fleet.warp_weight * factor, annealer.lightest[column]), _HEAVIEST)
        for place in range(len(fleet.routes) if column < fleet.width else 0):
            gauge = fleet.gauges[place * fleet.width + column]
            if gauge.rule == HARD:
                gauge.slope = min(max(gauge.slope * factor, annealer.lightest[column]), _HEAVIEST)


@kernel
def level_peaks(annealer: Annealer, judge: Judge, search: Search) -> None:
    """Price each list above some level as if it were the highest. The level is drawn above the mean."""
    fleet, peak, mean = judge.fleet, highest_peak(judge), 0.0
    for place in range(len(fleet.routes)):
        mean += fleet.amount[place * fleet.width + judge.peak_column] / len(fleet.routes)
    level = peak - uniform(search) ** 2 * (peak - mean) - annealer.temperature / judge.peak_price
    slope = judge.peak_price * math.pow(_FIRST_PEAK_PRICE, max(1 - annealer.done / _STRICT_FROM, 0.0))
    for place in range(len(fleet.routes)):
        gauge = fleet.gauges[place * fleet.width + judge.peak_column]
        gauge.limit, gauge.slope = level, slope


@entry
def anneal(annealer: Annealer, search: Search, leg: Leg, work: int) -> int:
    """Go on cooling for about so much work. Returns whether the leg has more to it."""
    judge, end = annealer.wrecker.judge, search.work + work
    while search.work < end:
        annealer.done = done = progress(leg, search)
        if done >= 1:
            return 0
        quench = min((1 - done) / _QUENCH, 1.0)
        annealer.temperature = annealer.hot * math.pow(annealer.cold / annealer.hot, done) * quench
        if judge.peak_column:
            level_peaks(annealer, judge, search)
        for trial in range(_ROUND * (1 + _EXCHANGES)):
            if not running(search):
                break
            search.steps += 1
            bound = annealer.temperature * exponential(annealer, search)
            if trial < _ROUND:
                call(annealer.wreck, annealer.wrecker, search)
                call(annealer.recreate, annealer.wrecker, search, bound)
            else:
                call(annealer.exchange, annealer.splicer, search, bound)
        adapt_weights(annealer, judge)
        search.work += 2 * len(judge.fleet.gauges)
    return 1
