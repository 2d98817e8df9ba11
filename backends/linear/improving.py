"""Large-neighbourhood search: free some columns, solve for them, and go on from the result.

Each kind of neighbourhood keeps its size where branch and bound mostly just finishes, and gets work by what
it has lately gained. The longer nothing is gained, the more work a subproblem may take.
"""

import math

from lsm.backends.engine.legs import Leg, progress
from lsm.backends.engine.search import Search
from lsm.backends.linear.branching import branch_and_bound
from lsm.backends.linear.neighbourhoods import DIVE, Kind, Picker, new_picker, pick
from lsm.backends.linear.subproblem import Subproblem, extract, new_subproblem, violation
from lsm.backends.linear.tree import Tree, new_tree
from lsm.compiler.linear.program import Program
from lsm.compiler.native import Struct, call, entry, kernel

_FEWEST_PICKS = 8.0
_LEAST_WORK = 2e5  # for a subproblem
_PATIENCE = 0.012  # the share of a stall that it may take on top
_EVEN_SHARE = 0.15
_MEMORY = 0.995


class Improver(Struct):
    part: Subproblem
    picker: Picker
    tree: Tree
    pick: int
    extract: int
    branch_and_bound: int

    dive: float  # if not 0, the work for the next subproblem, which is to be a dive
    stall: float  # the work since the last gain, roughly
    is_news: int


@kernel
def apply_found(improver: Improver) -> float:
    """Returns the gain."""
    part, program, gain = improver.part, improver.part.program, 0.0
    for number in range(part.picks):
        column, step = part.picked[number], improver.tree.found[number]
        if step != 0:
            part.point[column] += step
            gain -= step * program.cost[column]
            for at in range(program.columns.start[column], program.columns.start[column + 1]):
                row = program.columns.index[at]
                gain += part.penalty * abs(violation(program, row, part.slack[row]))
                part.slack[row] -= step * program.columns.coef[at]
                gain -= part.penalty * abs(violation(program, row, part.slack[row]))
    return gain


@kernel
def next_kind(improver: Improver) -> int:
    """The one furthest behind its share, which is partly even and partly by its rate of gains."""
    kinds, best_rate, chosen, least = improver.picker.kinds, 1e-300, 0, math.inf
    for number in range(DIVE + 1, len(kinds)):
        best_rate = max(best_rate, kinds[number].gains / (kinds[number].work + 1))
    for number in range(DIVE + 1, len(kinds)):
        kind = kinds[number]
        lead = kind.work / (_EVEN_SHARE + kind.gains / (kind.work + 1) / best_rate)
        if lead < least:
            chosen, least = number, lead
        kind.gains, kind.work = _MEMORY * kind.gains, _MEMORY * kind.work
    return chosen


@kernel
def attempt(improver: Improver, search: Search, kind: Kind, allowed: float) -> None:
    part, tree, began = improver.part, improver.tree, search.work
    call(improver.pick, improver.picker, search, kind)
    call(improver.extract, part, search)
    part.tableau.cutoff, part.tableau.until = -tree.grain, search.work + int(allowed)
    is_complete = call(improver.branch_and_bound, tree, search, kind.rounds)
    has_gained, work = tree.is_found != 0 and apply_found(improver) > 0, search.work - began
    growth = 0.85 if not is_complete else 1.25 if work < allowed / 8 else 1.05
    kind.size = min(max(kind.size * growth, _FEWEST_PICKS), len(part.picked))
    kind.gains += has_gained
    kind.work += work
    improver.is_news |= has_gained
    improver.stall = improver.stall / 2 if has_gained else improver.stall + work


@entry
def improve(improver: Improver, search: Search, leg: Leg, pause: int) -> int:
    """Go on until the work `pause`. Returns whether there is more of the leg."""
    while progress(leg, search) < 1:
        if search.work >= pause:
            return 1
        allowed = improver.dive or _LEAST_WORK + _PATIENCE * improver.stall
        attempt(
            improver, search, improver.picker.kinds[DIVE if improver.dive else next_kind(improver)], allowed
        )
        improver.stall, improver.dive = 0.0 if improver.dive else improver.stall, 0.0
    return 0


def new_improver(program: Program) -> Improver:
    part = new_subproblem(program)
    return Improver(
        part=part,
        picker=new_picker(part),
        tree=new_tree(part),
        pick=pick.load(),
        extract=extract.load(),
        branch_and_bound=branch_and_bound.load(),
    )
