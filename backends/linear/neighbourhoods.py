"""Which columns a subproblem frees."""

import numpy as np

from lsm.backends.engine.search import Search
from lsm.backends.linear.relaxation import Relaxation
from lsm.backends.linear.subproblem import Subproblem, violation
from lsm.compiler.columns import reduce_rows
from lsm.compiler.native import Bytes, Indices, Reals, Records, Struct, entry, kernel
from lsm.compiler.proximity.state import below, uniform

# The columns of least reduced cost; or a region that grows through all rows, or through short ones first.
CORE, SPREAD, CHAIN = 0, 1, 2
_SHORT = 6  # entries
_DRAWS = 64
_FIRST_SIZE = 50
NARROW, WIDE, ALL = 0, 1, 2
# Shape, reach and rounds of cuts. The first is only for a dive from the relaxation.
DIVE = 0
_KINDS = (
    (CORE, ALL, 0),
    (CORE, ALL, 0),
    (CORE, ALL, 3),
    (SPREAD, NARROW, 0),
    (SPREAD, WIDE, 0),
    (SPREAD, WIDE, 3),
    (SPREAD, ALL, 0),
    (SPREAD, ALL, 3),
    (CHAIN, WIDE, 0),
    (CHAIN, ALL, 0),
    (CHAIN, ALL, 3),
)


class Kind(Struct):
    shape: int
    reach: int
    rounds: int  # of cuts
    size: float
    # Lately.
    gains: float
    work: float


class Picker(Struct):
    part: Subproblem
    kinds: Records[Kind]
    relaxed: Reals
    by_rank: Indices  # the columns by the size of their reduced costs
    rank: Indices
    breadth: Indices  # by reach: the rank from which a column is taken only if the relaxation would change it
    is_choice: Bytes  # by row: whether it allows only one of its columns

    closed: int  # how many of the picked have brought along what they need
    stamp: int
    column_stamp: Indices
    row_stamp: Indices
    choice_stamp: Indices


@kernel
def take(picker: Picker, column: int) -> None:
    part = picker.part
    if picker.column_stamp[column] != picker.stamp and part.picks < len(part.picked):
        picker.column_stamp[column], part.picked[part.picks] = picker.stamp, column
        part.picks += 1 - part.program.is_held[column]


@kernel
def close(picker: Picker, search: Search) -> None:
    """A column cannot change without the nodes that depend on it, nor without the one it would replace."""
    part, program = picker.part, picker.part.program
    while picker.closed < part.picks:
        column = part.picked[picker.closed]
        picker.closed += 1
        for at in range(program.columns.start[column], program.columns.start[column + 1]):
            row = program.columns.index[at]
            if program.defines[row] >= 0:
                take(picker, program.defines[row])
            elif picker.is_choice[row] and picker.choice_stamp[row] != picker.stamp:
                picker.choice_stamp[row] = picker.stamp
                for within in range(program.rows.start[row], program.rows.start[row + 1]):
                    if part.point[program.rows.index[within]] > 0.5:
                        take(picker, program.rows.index[within])
                search.work += program.rows.start[row + 1] - program.rows.start[row]
        search.work += 10 + 2 * (program.columns.start[column + 1] - program.columns.start[column])


@kernel
def differs(picker: Picker, column: int) -> bool:
    return bool(abs(picker.relaxed[column] - picker.part.point[column]) > 0.1)


@kernel
def is_eligible(picker: Picker, kind: Kind, column: int) -> bool:
    return bool(picker.rank[column] < picker.breadth[kind.reach] or differs(picker, column))


@kernel
def take_from_row(picker: Picker, search: Search, kind: Kind, row: int, most: int) -> None:
    """Eligible columns that follow a random one, as neighbours in a row tend to be along an array's axis."""
    rows, part = picker.part.program.rows, picker.part
    first, count, enough = rows.start[row], rows.start[row + 1] - rows.start[row], part.picks + most
    at = below(search, count)
    for _ in range(count):
        if is_eligible(picker, kind, rows.index[first + at]):
            take(picker, rows.index[first + at])
        if part.picks >= enough:
            break
        at = at + 1 if at + 1 < count else 0
        search.work += 3


@kernel
def pick_core(picker: Picker, search: Search, kind: Kind) -> None:
    part, count = picker.part, len(picker.by_rank)
    share = 1.0 if kind.work == 0 else 0.4 + 0.6 * uniform(search)
    disputed = 0
    for column in range(count):
        disputed += differs(picker, column)
    chance = min(share, 0.75 * kind.size / (disputed + 1))
    for turn in range(3 * count):
        column = picker.by_rank[turn % count]
        if part.picks >= kind.size:
            break
        if turn < count:
            is_wanted = differs(picker, column) and uniform(search) < chance
        else:
            is_wanted = turn >= 2 * count or uniform(search) < share
        if is_wanted:
            take(picker, column)
            close(picker, search)
    search.work += 4 * count


@kernel
def seed_row(picker: Picker, search: Search) -> int:
    """A row of a picked column. At first, if one is seen, a violated one or one of a column in use."""
    part, program = picker.part, picker.part.program
    row = below(search, len(program.limit))
    for _ in range(0 if part.picks else min(len(program.limit), 16 * _DRAWS)):
        if violation(program, row, part.slack[row]) != 0:
            return row
        row = row + 1 if row + 1 < len(program.limit) else 0
    column = part.picked[below(search, part.picks)] if part.picks else below(search, len(program.cost))
    for _ in range(0 if part.picks else _DRAWS):
        if part.point[column] > program.low[column] or differs(picker, column):
            break
        column = below(search, len(program.cost))
    first, count = (
        program.columns.start[column],
        program.columns.start[column + 1] - program.columns.start[column],
    )
    return int(program.columns.index[first + below(search, count)]) if count else row


@kernel
def pick_region(picker: Picker, search: Search, kind: Kind) -> None:
    part, program, visited, misses = picker.part, picker.part.program, 0, 0
    most = 1 if kind.shape == CHAIN else 2 + int(kind.size ** (0.3 + 0.5 * uniform(search)))
    while part.picks < kind.size and misses < _DRAWS:
        close(picker, search)
        if visited == part.picks:
            take_from_row(picker, search, kind, seed_row(picker, search), most)
            misses += visited == part.picks
            continue
        column = part.picked[visited]
        visited += 1
        first, count = (
            program.columns.start[column],
            program.columns.start[column + 1] - program.columns.start[column],
        )
        turn = below(search, count)
        for at in range(count):
            row = program.columns.index[first + (at + turn) % count]
            is_short = program.rows.start[row + 1] - program.rows.start[row] <= _SHORT
            if (
                picker.row_stamp[row] != picker.stamp
                and (is_short or kind.shape == SPREAD)
                and part.picks < kind.size
            ):
                picker.row_stamp[row] = picker.stamp
                take_from_row(picker, search, kind, row, _SHORT if is_short else most)
        search.work += 8 * count


@entry
def pick(picker: Picker, search: Search, kind: Kind) -> None:
    picker.stamp += 1
    picker.part.picks = picker.closed = 0
    if kind.shape == CORE:
        pick_core(picker, search, kind)
    else:
        pick_region(picker, search, kind)
    close(picker, search)


def new_picker(part: Subproblem) -> Picker:
    program, rows = part.program, part.program.rows
    is_unit = (rows.coef == 1) & (program.low == 0)[rows.index]
    shape, reach, rounds = zip(*_KINDS, strict=True)
    return Picker(
        part=part,
        kinds=Records(Kind, len(_KINDS), shape=shape, reach=reach, rounds=rounds, size=_FIRST_SIZE),
        is_choice=reduce_rows(np.logical_and, is_unit, rows.start) & (program.limit == 1),
        **dict.fromkeys(("relaxed", "by_rank", "rank", "column_stamp"), len(program.cost)),
        **dict.fromkeys(("row_stamp", "choice_stamp"), len(program.limit)),
        breadth=3,
    )


def guide(picker: Picker, relaxation: Relaxation) -> None:
    program, every = picker.part.program, len(picker.relaxed)
    picker.relaxed[:], picker.by_rank[:] = relaxation.point, np.abs(relaxation.reduced).argsort(kind="stable")
    picker.rank[picker.by_rank] = np.arange(every)
    is_used = program.low < picker.relaxed
    used, inside = int(is_used.sum()), int((is_used & (picker.relaxed < program.high)).sum())
    picker.breadth[:] = min(2 * used + inside, every // 4), min(6 * used, every // 2), every
    picker.kinds[DIVE].size, picker.kinds[DIVE].work = 3 * used + 100, 0
