"""Keeps an expression from being worked out again at turns that cannot change it."""

from lsm.compiler.circuit import Terms
from lsm.compiler.columns import Array
from lsm.compiler.ground.comparison import is_exact
from lsm.compiler.ground.frames import MANY_ROWS, Faults, Frame
from lsm.compiler.ground.keys import Keys
from lsm.compiler.ground.values import Scalars, Tuples, Value, zeros
from lsm.dsl import syntax
from lsm.dsl.syntax import Expression

_AGGREGATES = ("sum", "min", "max", "any", "all", "len", "set", "sorted")


def once(node: Expression, frame: Frame) -> Value:
    """An expression that uses no loop variable is worked out once for the statement."""
    world, every = frame.world, zeros(frame.size).const
    if node not in world.memo:
        value, faults = Frame(world).attempt(node)
        world.memo[node] = value, faults and faults.by_row(world, 1)
    known: tuple[Value, tuple[Terms, Array] | None] = world.memo[node]
    return _handed_out(frame, *known, every)


def _loops(node: Expression) -> bool:
    is_aggregate = isinstance(node, syntax.Call) and node.name in _AGGREGATES and len(node.arguments) == 1
    return is_aggregate or isinstance(node, syntax.Comprehension)


def once_for_each_key(node: Expression, frame: Frame) -> Value | None:
    """An inner loop that uses only some of the loop variables runs once for each of their values."""
    if frame.size < MANY_ROWS or not _loops(node):
        return None
    world, used = frame.world, sorted(frame.names & node.free_names)
    if not 0 < len(used) < len(frame.names) or world.functions.is_called_in(node):
        return None
    columns = [column for name in used if (column := frame.column(name)) is not None]
    if len(columns) < len(used) or not all(map(_is_key, columns)):
        return None
    keys = Keys(world, Tuples(columns))
    if 2 * len(leaders := keys.distinct) > frame.size:
        return None
    value, faults = frame.child(leaders).attempt(node)
    undefined = faults.by_row(world, len(leaders)) if faults else None
    return _handed_out(frame, value, undefined, leaders.searchsorted(keys.first))


def _is_key(column: Value) -> bool:
    """Whether rows that are equal are alike in every way, unlike conditions with their h, or runs."""
    if isinstance(column, Tuples):
        return not column.fields and not column.unordered and all(map(_is_key, column.parts))
    return isinstance(column, Scalars) and column.is_data and is_exact(column)


def _handed_out(frame: Frame, value: Value, undefined: tuple[Terms, Array] | None, rows: Array) -> Value:
    if undefined:
        frame.report(Faults.where(undefined[0][rows], undefined[1][rows]))
    return value.take(rows)
