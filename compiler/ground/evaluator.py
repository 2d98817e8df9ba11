"""Evaluates an expression for all the rows of a frame at once."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from lsm.compiler.circuit import Terms
from lsm.compiler.ground import bags, comparison, hoisting, indexing
from lsm.compiler.ground.arithmetic import finite, operate
from lsm.compiler.ground.assertions import evaluate_text
from lsm.compiler.ground.calls import call_function
from lsm.compiler.ground.coercion import as_condition, as_numbers, choose, is_numeric, may_be_dates, resolve
from lsm.compiler.ground.dates import DATE_PARTS, date_part
from lsm.compiler.ground.frames import MANY_ROWS, Faults, Frame
from lsm.compiler.ground.graphs import graph_field
from lsm.compiler.ground.join_plans import without_zeros
from lsm.compiler.ground.keys import Keys
from lsm.compiler.ground.logic import Deferred, all_hold, quantify
from lsm.compiler.ground.loops import gather
from lsm.compiler.ground.merging import concat, concat_conditions, interleave
from lsm.compiler.ground.plain import from_python, show
from lsm.compiler.ground.ranges import span
from lsm.compiler.ground.registry import BUILT_INS
from lsm.compiler.ground.runs import call_over_runs
from lsm.compiler.ground.sequences import Items
from lsm.compiler.ground.slices import evaluate_slice
from lsm.compiler.ground.templates import Part, evaluate_alike, interleaving, left_over
from lsm.compiler.ground.values import (
    Condition,
    Graphs,
    Labels,
    Nothing,
    Numbers,
    Paths,
    Rows,
    Tuples,
    Value,
    complement,
    zeros,
)
from lsm.compiler.ground.vectors import possible
from lsm.dsl import syntax
from lsm.dsl.errors import suggest
from lsm.dsl.printing import unparse
from lsm.dsl.syntax import Expression


def evaluate(node: Expression, frame: Frame) -> Value:
    world = frame.world
    if not frame.size:
        return Nothing(zeros(0))
    is_leaf = isinstance(node, syntax.Name | syntax.Literal)
    is_invariant = frame.names and not is_leaf and frame.names.isdisjoint(node.free_names)
    if is_invariant and not (world.functions.is_called_in(node) and frame.is_guarded):
        return hoisting.once(node, frame)
    outer, world.place = world.place, node.place
    value = None if is_leaf else hoisting.once_for_each_key(node, frame)
    value = _RULES[type(node)](node, frame) if value is None else value
    world.place = outer  # An exception skips this, and so finds the place where it arose.
    return value


def _literal(node: syntax.Literal, frame: Frame) -> Value:
    value = node.value
    if isinstance(value, str):
        return Labels(Terms.constant(int(frame.world.symbols.encode([value])[0]), frame.size))
    terms = Terms.constant(value, frame.size)
    return Condition.of(terms) if isinstance(value, bool) else Numbers(terms)


def _name(node: syntax.Name, frame: Frame) -> Value:
    column = frame.column(node.name)
    return frame.world.names[node.name].select(frame, [zeros(frame.size)]) if column is None else column


def _unary(node: syntax.Unary, frame: Frame) -> Value:
    value = frame.evaluate(node.operand)
    if node.operator == "not":
        return as_condition(frame.world, value).negated()
    numbers = as_numbers(frame, value)
    return Numbers(frame.world.algebra.negate(numbers) if node.operator == "-" else numbers)


def _chain(node: syntax.Chain, frame: Frame) -> Value:
    world, operands = frame.world, node.operands
    is_sum = len(operands) > 2 and node.operators[0] in "+-"
    alike = evaluate_alike(frame, operands, Numbers | Condition) if is_sum else []
    single = {at: frame.evaluate(operands[at]) for at in left_over(alike, len(operands))}
    if is_sum and all(map(is_numeric, single.values())):
        parts = [*alike, *(Part([at], value) for at, value in single.items())]
        items = Terms.concat([as_numbers(frame, part.value) for part in parts])[interleaving(frame, parts)]
        signs = np.tile([1, *(1 if operator == "+" else -1 for operator in node.operators)], frame.size)
        offsets = np.arange(frame.size + 1) * len(operands)
        return finite(frame, world.algebra.total(world.algebra.affine(items, signs), offsets))
    values = [single[at] if at in single else frame.evaluate(operand) for at, operand in enumerate(operands)]
    result = values[0]
    for operator, place, value in zip(node.operators, node.places, values[1:], strict=True):
        world.place = place
        result = operate(frame, operator, result, value)
    return result


def _comparison(node: syntax.Comparison, frame: Frame) -> Value:
    world = frame.world
    left_node, links, faults = node.operands[0], list[Part](), {}
    left = frame.evaluate(left_node)
    for operator, place, right_node in zip(node.operators, node.places, node.operands[1:], strict=True):
        # Each comparison of a chain guards the operands after it, so their faults are kept apart.
        inner = frame.under(partial(_undecided, frame, links[:], True, len(links))) if links else frame
        right = inner.evaluate(right_node)
        if operator in ("==", "!=", "in", "not in"):
            _check_strings(frame, left, right_node)
            _check_strings(frame, right, left_node)
        world.place = place
        condition = comparison.compare(inner, operator, left, right)
        if condition.graded:
            world.numeric[place] = any(
                isinstance(side, Numbers) and side.terms.real for side in (left, right)
            )
        links.append(Part([len(links)], condition))
        faults[len(links) - 1] = None if inner is frame else inner.take_faults()
        left_node, left = right_node, right
    return links[0].value if len(links) == 1 else _combine(frame, links, faults, every=True)


def _check_strings(frame: Frame, value: Value, other: Expression) -> None:
    for part in other.items if isinstance(other, syntax.Display) and other.kind != "tuple" else [other]:
        if isinstance(part, syntax.Literal) and isinstance(part.value, str):
            frame.world.place = part.place
            comparison.check_spelling(frame.world, value, part.value)


def _logic(node: syntax.Logic, frame: Frame) -> Value:
    parts, faults = evaluate_alike(frame, node.operands, Condition), {}
    for at in left_over(parts, len(node.operands)):
        inner = frame
        if at and frame.world.functions.is_called_in(node.operands[at]):
            inner = frame.under(partial(_undecided, frame, parts[:], node.operator == "and", at))
        value, faults[at] = inner.attempt(node.operands[at])
        frame.world.place = node.operands[at].place
        parts.append(Part([at], as_condition(frame.world, value)))
    return _combine(frame, parts, faults, every=node.operator == "and")


def _undecided(frame: Frame, parts: Sequence[Part], every: bool, position: int) -> Terms:
    """The truth of the operands before a position leaving the answer open."""
    truths = Terms.concat([as_condition(frame.world, part.value).truth() for part in parts])
    before = truths[interleaving(frame, parts).reshape(frame.size, -1)[:, :position].ravel()]
    offsets = np.arange(frame.size + 1) * position
    return all_hold(frame.world, before if every else complement(before), offsets)


def _combine(frame: Frame, parts: Sequence[Part], faults: dict[int, Faults | None], every: bool) -> Condition:
    """`and` or `or` of operands, some of which have faults."""
    count = sum(len(part.positions) for part in parts)
    conditions = concat_conditions([as_condition(frame.world, part.value) for part in parts])
    items = Items(conditions.take(interleaving(frame, parts)), np.arange(frame.size + 1) * count)
    return quantify(
        frame, items, [Deferred(f, f.rows * count + at, True) for at, f in faults.items() if f], every
    )


def _range(node: syntax.Range, frame: Frame) -> Value:
    step = frame.evaluate(node.step) if node.step else None
    return span(frame, frame.evaluate(node.low), frame.evaluate(node.high), step)


def _conditional(node: syntax.Conditional, frame: Frame) -> Value:
    world = frame.world
    truth = as_condition(world, frame.evaluate(node.test)).truth()
    branches, positions, start = [], [], 0
    for branch, guard in ((node.then, truth), (node.otherwise, complement(truth))):
        inner = frame.under(guard.compact, possible(guard))
        branches.append(inner.evaluate(branch))
        frame.absorb(inner, None if guard.is_data else guard[inner.rows])
        positions.append((inner.rows, np.arange(start, start + inner.size)))
        start += inner.size
    values, chosen = concat(world, branches), np.empty(frame.size, np.int64)
    for rows, position in positions[::-1]:
        chosen[rows] = position
    if truth.is_data:
        return values.take(chosen)
    other = chosen.copy()
    other[positions[1][0]] = positions[1][1]
    return values.map(lambda terms: world.algebra.select(truth, terms[chosen], terms[other]), frame.size)


def _index(node: syntax.Index, frame: Frame) -> Value:
    return indexing.index(frame, frame.evaluate(node.base), [frame.evaluate(key) for key in node.indices])


def _field(node: syntax.Field, frame: Frame) -> Value:
    world = frame.world
    base = resolve(world, frame.evaluate(node.base))
    if isinstance(base, Nothing):
        return base
    if isinstance(base, Graphs):
        return graph_field(world, base, node.name)
    if isinstance(base, Tuples) and base.fields:
        if node.name not in base.fields:
            raise world.error(f"a run has no field '{node.name}'; it has value, length, start and inner")
        return base.fields[node.name]
    if not isinstance(base, Rows | Labels) or base.table is None:
        if node.name in DATE_PARTS and may_be_dates(world, base):
            return date_part(node.name, frame, base)
        raise world.error(
            f"{base.noun} has no field '{node.name}'; only rows, graphs, dates and runs have fields"
        )
    table, number = base.table, base.terms
    if node.name not in table.columns:
        hint = suggest(node.name, table.columns) or f"; it has {', '.join(table.columns)}"
        raise world.error(f"the table '{table.name}' has no column '{node.name}'{hint}")
    if isinstance(base, Labels):
        number, missing = Keys.of(world, table.rows).find(world, base)
        frame.undefined(missing, lambda row: f"{show(world, base, row)} is not a row of '{table.name}'")
    return choose(world, table.columns[node.name], number)


def _call(node: syntax.Call, frame: Frame) -> Value:
    if node.name in frame.world.functions:
        return call_function(node, frame)
    if value := call_over_runs(node, frame):
        return value
    if frame.world.lists and (value := bags.call(node, frame) or _zipped_neighbours(node, frame)):
        return value
    if node.name == "sum" and frame.size >= MANY_ROWS:
        node = replace(node, arguments=(without_zeros(frame, node.arguments[0]),))
    source = node.arguments[0] if node.name in ("any", "all") else None
    if isinstance(source, syntax.Comprehension) and source.kind == "generator":
        # It is run here, since each of its items guards the later ones.
        return quantify(frame, *gather(frame, source.item, source.clauses), every=node.name == "all")
    return BUILT_INS[node.name].function(frame, *[frame.evaluate(part) for part in node.arguments])


def _zipped_neighbours(node: syntax.Call, frame: Frame) -> Value | None:
    """`zip(L, L[1:])` along a list variable is `pairwise(L)`, which the search follows much faster."""
    if node.name != "zip" or len(node.arguments) != 2 or not isinstance(node.arguments[1], syntax.Index):
        return None
    first, second = map(unparse, node.arguments)
    if not second.endswith("[1:]") or first.removesuffix("[:-1]") != second.removesuffix("[1:]"):
        return None
    lists = frame.evaluate(node.arguments[1].base)
    return BUILT_INS["pairwise"].function(frame, lists) if isinstance(lists, Paths) else None


def _display(node: syntax.Display, frame: Frame) -> Value:
    world, count = frame.world, len(node.items)
    if node.kind == "tuple":
        return Tuples([frame.evaluate(item) for item in node.items])
    written = [_written_out(item) for item in node.items]
    if frame.size == 1 and None not in written:
        values = from_python(world, written)
    elif parts := evaluate_alike(frame, node.items, Numbers | Condition):
        parts += [Part([at], frame.evaluate(node.items[at])) for at in left_over(parts, count)]
        values = concat(world, [part.value for part in parts]).take(interleaving(frame, parts))
    else:
        values = interleave(world, [frame.evaluate(item) for item in node.items])
    items = Items(values, np.arange(frame.size + 1) * count)
    return items.as_sets(world) if node.kind == "set" else items.as_lists()


def _written_out(node: Expression) -> object:
    """The Python value of data written into the model, which converts all at once; else None."""
    if isinstance(node, syntax.Literal):
        return node.value
    if isinstance(node, syntax.Unary) and node.operator == "-" and isinstance(node.operand, syntax.Literal):
        return None if isinstance(node.operand.value, str) else -node.operand.value
    if isinstance(node, syntax.Display) and node.kind != "set":
        items = [_written_out(item) for item in node.items]
        return None if None in items else tuple(items) if node.kind == "tuple" else items
    return None


def _comprehension(node: syntax.Comprehension, frame: Frame) -> Value:
    items, deferred = gather(frame, node.item, node.clauses)
    for part in deferred:
        frame.report(part.faults)
    return items.as_sets(frame.world) if node.kind == "set" else items.as_lists()


_RULES: dict[type, Callable[[Any, Frame], Value]] = {
    syntax.Literal: _literal,
    syntax.Name: _name,
    syntax.Unary: _unary,
    syntax.Chain: _chain,
    syntax.Comparison: _comparison,
    syntax.Logic: _logic,
    syntax.Range: _range,
    syntax.Slice: evaluate_slice,
    syntax.Text: evaluate_text,
    syntax.Conditional: _conditional,
    syntax.Index: _index,
    syntax.Field: _field,
    syntax.Call: _call,
    syntax.Display: _display,
    syntax.Comprehension: _comprehension,
}
