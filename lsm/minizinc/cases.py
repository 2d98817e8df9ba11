"""Defines a variable by implications such as `a -> y = 1` and `b -> y = x + 2`. It is free if none applies.

The implications stay, so no solution is gained or lost. The variables that a search annotation begins with
are not taken, since the model's author expects the others to follow from those.
"""

from dataclasses import replace

import numpy as np

from lsm.compiler.columns import Array, lengths, offsets_of, owners, runs, spans, stable_order, sum_rows
from lsm.minizinc.parser import TRUE
from lsm.minizinc.relations import OPTIONAL, Kind, Relations
from lsm.minizinc.system import System

_MOST_CASES = 100


def define_by_cases(system: System, relations: Relations) -> None:
    follows = system.is_variable & ~system.is_boolean & (system.declared_at >= 0)
    follows[system.flat.is_leading.nonzero()[0]] = False
    follows[relations.result] = follows[relations.defines[relations.defines >= 0]] = False
    follows[relations.inputs[(relations.kind == Kind.REPEATS).repeat(lengths(relations.offsets))]] = False
    equations = relations[
        ((relations.kind == Kind.EQUAL) & system.is_variable[relations.result]).nonzero()[0]
    ]
    rows, unknown = _sole(equations, follows[equations.inputs] & (np.abs(equations.coef) == 1))
    number = np.full(len(follows), -1)
    number[equations.result[rows]] = np.arange(len(rows))

    clauses = relations[((relations.kind == Kind.ANY) & system.must_hold(relations)).nonzero()[0]]
    found = number[clauses.inputs]
    is_negated = np.append(equations.negated[rows], False)[found]
    implications, literal = _sole(clauses, (found >= 0) & ((clauses.coef < 0) == is_negated))
    targets = equations.inputs[unknown[found[literal]]]
    counts, order = np.bincount(targets)[targets], stable_order(targets)
    if not len(order := order[(counts[order] > 1) & (counts[order] <= _MOST_CASES)]):
        return
    implications, literal, targets = implications[order], literal[order], targets[order]
    conditions = clauses[implications].without(literal - clauses.offsets[implications])
    conditions = replace(conditions, result=system.fresh(len(order), 0, 1), negated=np.ones(len(order), bool))
    rows, unknown = rows[found[literal]], unknown[found[literal]]
    values = replace(
        equations[rows].solved(unknown - equations.offsets[rows]), result=system.fresh(len(order))
    )
    system.parts += [conditions, values, _cases(system, targets, conditions, values.result)]


def _sole(relations: Relations, is_wanted: Array) -> tuple[Array, Array]:
    """The rows that have just one wanted input, and those inputs."""
    row = owners(relations.offsets)
    items = (is_wanted & (sum_rows(is_wanted, relations.offsets) == 1)[row]).nonzero()[0]
    return row[items], items


def _cases(system: System, targets: Array, conditions: Relations, values: Array) -> Relations:
    first, counts = runs(targets)[:-1], lengths(runs(targets))
    targets, offsets = targets[first], offsets_of(2 * counts + 2)
    inputs = np.full(offsets[-1], TRUE)
    inputs[spans(offsets[:-1], counts)] = conditions.result
    inputs[spans(offsets[:-1] + counts + 1, counts)] = values
    inputs[offsets[1:] - 1] = system.fresh(len(targets), system.low[targets], system.high[targets])
    kind, datum, negated = (np.full(len(targets), value) for value in (Kind.CASES, OPTIONAL, False))
    cases = replace(conditions[first], kind=kind, datum=datum, negated=negated, result=targets)
    return replace(cases, inputs=inputs, coef=np.ones_like(inputs), offsets=offsets)
