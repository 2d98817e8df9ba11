"""The specialist for recurrences along a permutation. `insertion` and `annealing` are its two searches."""

import math
from functools import partial

import numpy as np

from lsm.backends.engine import legs
from lsm.backends.engine.reports import Reporter, report
from lsm.backends.engine.specialist import Specialist, side_worker
from lsm.backends.engine.team import Team
from lsm.backends.engine.worker import Worker
from lsm.backends.parts.heat import QUANTILES
from lsm.backends.recurrences import moves, paths, slopes
from lsm.backends.recurrences.annealing import Annealer, anneal
from lsm.backends.recurrences.insertion import Inserter, insert
from lsm.backends.recurrences.sequence import Sequence, Track, evaluate, price_side
from lsm.compiler.columns import Array
from lsm.compiler.lower import Problem
from lsm.compiler.recurrences import Recurrence
from lsm.compiler.recurrences.program import Program

_HOT, _PROBES = 0.2, 24  # typical changes; and how many random orders measure those
_FROZEN_MOVES, _FROZEN_INSERTIONS = 0.002, 0.007
_WARM = 0.3  # the span of a cooling that is to build on the user's start
_LEAST_SLICE = 1_000_000  # work between returns to Python
_FIRST_COOLING, _LONGEST_COOLING = 2000, 3000  # work: for each cell; and for each cell and two positions


class Searcher:
    def __init__(self, worker: Worker, recurrence: Recurrence) -> None:
        self.worker, self.recurrence = worker, recurrence
        rest, program = worker.problem.structures[recurrence], recurrence.program
        self.side = side_worker(worker, rest)
        self.side_has_cost = any(plan.level > 0 for plan in rest.plans)
        self.sequence = self._new_sequence(program)
        self.inserter: Inserter | None = None
        if paths.is_longest_path(program):
            shop = paths.as_flow_shop(program, worker.search.value[recurrence.members], self._cost)
            self.sequence = self._new_sequence(program := shop or program)
            self.inserter = self._new_inserter(program, machines=shop.columns if shop else 0)
        self.sequence.hot = _HOT * self._typical_change(program)
        self.sequence.cold = self.sequence.hot / 10
        self.sequence.frozen = _FROZEN_INSERTIONS if self.inserter else _FROZEN_MOVES
        self.sequence.span = 1 if worker.run.start is None else _WARM
        self.sequence.has_side = bool(rest.plans)
        self.sequence.consult = price_side.load() if rest.plans else 0
        self.annealer = self._new_annealer(program)
        self.reporter = Reporter(search=worker.search, overhead=100_000)

    def __call__(self, work: float) -> None:
        """One cooling or, given all that is left, ever longer ones from the best state of all threads."""
        worker, search = self.worker, self.worker.search
        if work < math.inf:
            self._cool(work)
            return
        limits, cells = worker.run.limits, len(self.sequence.program.cells)
        work, longest = _FIRST_COOLING * cells, _LONGEST_COOLING * cells * len(self.recurrence.members) ** 2
        team = Team(worker)
        growth = 2 if limits.time is None and limits.steps is None else 6
        while worker.running:
            worker.welcome()
            worker.load(team.best(search.best_cost.tolist(), search.best.copy()))
            following = min(growth * work, longest)
            self._cool(work if team.left > 2 * following else math.inf)
            work = following

    def _cool(self, work: float) -> None:
        sequence, search = self.sequence, self.worker.search
        sequence.now.order[:], sequence.best_hard = search.value[self.recurrence.members], math.inf
        self.side.load(search.value)
        former = search.best_cost.tolist()
        leg, turn, goes_on = legs.new_leg(self.worker, work), 0, True
        while goes_on:
            bests, turn = sequence.bests, turn + 1
            evaluate(sequence, search)
            until = max(search.work + _LEAST_SLICE, self.reporter.due)
            # Places are drawn by the recurrence alone, so it takes annealing to gain on the side.
            if self.inserter and not (self.side.search.violated or (self.side_has_cost and turn % 2)):
                goes_on = bool(insert(self.inserter, sequence, search, leg, until))
            else:
                goes_on = bool(anneal(self.annealer, sequence, search, leg, until))
            if sequence.bests > bests:
                self._report()
        if self.worker.run.start is not None:
            is_spent = sequence.span < 1 and search.best_cost.tolist() == former
            sequence.span = 1 if is_spent else _WARM

    def _report(self) -> None:
        recurrence, values = self.recurrence, self.worker.search.value.copy()
        values[recurrence.members] = self.sequence.best
        if len(recurrence.bounds):
            written = self._evaluated(recurrence.program, self.sequence.best)
            values[recurrence.bounds] = written.now.value[recurrence.bound_cells].round()
        report(self.reporter, self.worker, self.worker.fitted(values))

    def _typical_change(self, program: Program) -> float:
        """One position's share in how much the energy varies among random orders."""
        order = self.worker.search.value[self.recurrence.members]
        probes = (self._evaluated(program, self.worker.rng.permutation(order)) for _ in range(_PROBES))
        spreads = np.array([(probe.cost, probe.hard) for probe in probes]).std(axis=0)
        return float(spreads[0] or spreads[1] or 1) / math.sqrt(len(order))

    def _evaluated(self, program: Program, order: Array) -> Sequence:
        sequence = self._new_sequence(program)
        sequence.now.order[:] = order
        evaluate(sequence, self.worker.search)
        return sequence

    def _cost(self, program: Program, order: Array) -> float:
        return self._evaluated(program, order).cost

    def _new_sequence(self, program: Program) -> Sequence:
        members, cells = self.recurrence.members, len(program.cells)
        return Sequence(
            program=program,
            **{name: Track(order=len(members), value=cells, back=cells) for name in ("now", "trial")},
            **dict.fromkeys(("best", "estimate"), len(members)),
            **dict.fromkeys(("weight", "scratch"), cells),
            quantiles=QUANTILES,
            side=self.side.search,
            members=members,
        )

    def _new_inserter(self, program: Program, machines: int) -> Inserter:
        return Inserter(
            machines=machines,
            sink=int(program.cost.argmax()),
            factor=program.cost.max(),
            **dict.fromkeys(("late_path", "trial_late_path"), len(self.recurrence.members)),
        )

    def _new_annealer(self, program: Program) -> Annealer:
        near = self.worker.run.shared("near in a recurrence", partial(moves.near_members, program))
        has_slopes = bool(np.isin(program.cells.columns["op"], slopes.SLOPED).all())
        return Annealer(
            shuffler=moves.new_shuffler(len(self.recurrence.members), program.size, near, has_slopes),
            swap_is_hopeless=slopes.swap_is_hopeless.load() if has_slopes else 0,
            penalty=max(np.abs(program.cost).sum(), 1),
            weighs_hard=program.hard.any() and (program.cost.any() or self.side_has_cost),
            has_slopes=has_slopes,
            side_has_cost=self.side_has_cost,
        )


def _is_best_alone(problem: Problem, recurrence: Recurrence) -> bool:
    """If there is nothing else to decide, and the objective is its own."""
    others = np.setdiff1d(np.append(problem.space.free, problem.shuffled), recurrence.members)
    has_objective = problem.levels == 1 or (problem.levels == 2 and recurrence.program.cost.any())
    return bool(has_objective and np.isin(others, recurrence.bounds).all())


SPECIALIST = Specialist.of("recurrences", Recurrence, _is_best_alone, Searcher)
