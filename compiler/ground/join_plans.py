"""Which loops of a comprehension are the same for all rows, and which filters may be moved up to them."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from lsm.compiler.ground.arrays import Stored
from lsm.compiler.ground.frames import Frame
from lsm.compiler.ground.world import World
from lsm.dsl import syntax
from lsm.dsl.syntax import Clause, Expression, Loop


class Plan(NamedTuple):
    """The `leading` clauses are run once for all rows, and the `filters` choose among their turns."""

    leading: Sequence[Clause]
    filters: list[Expression]
    is_shared: bool


def plan_join(frame: Frame, clauses: Sequence[Clause]) -> Plan | None:
    """The fewest clauses from the first on for which some filter is of use."""
    if all(isinstance(clause, Loop) for clause in clauses):
        return None
    world, varying = frame.world, _varying(frame, syntax.names_used(clauses))
    shared = 0
    while shared < len(clauses) and not _calls(world, clauses[shared]):
        if not syntax.names_used(clauses[: shared + 1]).isdisjoint(frame.names | varying):
            break
        shared += 1
    first = clauses[0]
    assert isinstance(first, Loop)
    if not shared and (_calls(world, first) or not first.source.free_names.isdisjoint(varying)):
        return None
    # Even a loop that differs from row to row may be over ranges, which are all parts of one.
    ends = [at for at in range(1, shared) if isinstance(clauses[at], Loop)]
    for end in (*ends, max(shared, 1)):
        leading, filters = clauses[:end], list(_usable(world, clauses[end:], varying))
        # The turns of several loops are many, and only worth listing for a filter that will reject most.
        ties = filters if not ends or end == ends[0] else [*filter(_is_narrow, filters)]
        is_tied = not syntax.names_used(ties).isdisjoint(syntax.pattern_names(first.pattern))
        if is_tied or (end > 1 and not isinstance(clauses[1], Loop)):
            return Plan(leading, filters, bool(shared))
    return None


def without_zeros(frame: Frame, items: Expression) -> Expression:
    """The argument of a sum, with a filter for the tests on data in `a if test else 0` and `a * (test)`."""
    if not isinstance(items, syntax.Comprehension) or items.kind == "set":
        return items
    world, varying = frame.world, _varying(frame, items.free_names)
    match items.item:
        case syntax.Conditional(test=test, otherwise=syntax.Literal(value=0)):
            tests: Sequence[Expression] = [test]
        case syntax.Chain(operands=tests, operators=signs) if set(signs) == {"*"}:
            if not _is_total(world, items.item, varying):
                return items
        case _:
            return items
    return replace(items, clauses=_with_ties(world, items.clauses, tests, varying))


def with_premise(world: World, node: syntax.Constraint) -> tuple[Clause, ...]:
    """The clauses of a constraint, with a filter for a test on data in `test -> ...`."""
    match node.condition:
        case syntax.Logic(operator="or", operands=(syntax.Unary(operator="not", operand=test), *_)):
            if sum(isinstance(clause, Loop) for clause in node.clauses) > 1:
                return _with_ties(world, node.clauses, [test], world.varying)
    return node.clauses


def _with_ties(
    world: World, clauses: tuple[Clause, ...], tests: Sequence[Expression], varying: set[str]
) -> tuple[Clause, ...]:
    if not syntax.names_used(clauses).isdisjoint(varying):
        return clauses
    on_data = (test for test in tests if test.free_names.isdisjoint(varying) and not _calls(world, test))
    return (*clauses, *filter(_can_tie, on_data))


def _varying(frame: Frame, names: frozenset[str]) -> set[str]:
    """The declared names that depend on variables, and such loop variables among some names."""
    columns = {name: frame.column(name) for name in frame.names & names}
    return frame.world.varying | {
        name for name, column in columns.items() if column is None or not column.is_data
    }


def _calls(world: World, clause: Clause) -> bool:
    return world.functions.is_called_in(clause.source if isinstance(clause, Loop) else clause)


def _usable(world: World, clauses: Sequence[Clause], varying: set[str]) -> Iterator[Expression]:
    """The filters on data that could stand first, with no change to which assignments are defined."""
    later: set[str] = set()
    for clause in clauses:
        if isinstance(clause, Loop):
            if not clause.source.free_names.isdisjoint(varying):
                return
            later.update(syntax.pattern_names(clause.pattern))
        elif not _is_total(world, clause, varying):
            return
        elif clause.free_names.isdisjoint(varying | later) and _can_tie(clause) and not _calls(world, clause):
            yield clause


def _can_tie(node: Expression) -> bool:
    if isinstance(node, syntax.Logic):
        return (all if node.operator == "or" else any)(map(_can_tie, node.operands))
    return isinstance(node, syntax.Comparison) and not {"!=", "not in"}.issuperset(node.operators)


def _is_narrow(node: Expression) -> bool:
    return not isinstance(node, syntax.Comparison) or not {"==", "in"}.isdisjoint(node.operators)


def _is_total(world: World, node: Expression, varying: set[str]) -> bool:
    """Whether it is plain that no variable can make the expression undefined."""
    if node.free_names.isdisjoint(varying):
        return True
    match node:
        case syntax.Name(name=name):
            array = world.names.get(name)
            return array is None or (isinstance(array, Stored) and array.undefined is None)
        case syntax.Index(base=syntax.Name(name=name), indices=indices):
            axes = world.names[name].layout.axes if name in world.names else []
            is_plain = len(indices) <= sum(axis.width(world) for axis in axes)
            is_plain &= syntax.names_used(indices).isdisjoint(varying)
        case syntax.Chain(operators=operators):
            is_plain = {"/", "//", "%", "**"}.isdisjoint(operators)
        case syntax.Call(name=name):
            is_plain = name in ("abs", "sum", "len", "any", "all")
        case _:
            is_plain = isinstance(node, syntax.Logic | syntax.Unary | syntax.Display | syntax.Field)
    return is_plain and all(_is_total(world, child, varying) for child in syntax.children(node))
