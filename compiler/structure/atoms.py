"""Splits H and the objectives into atoms: the smallest parts that they are the sum of."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from lsm.compiler.circuit import Algebra, Op, Overflow, Terms
from lsm.compiler.columns import Array, compact, filled, is_filled, join_compactly, lengths, pick, sum_rows
from lsm.compiler.simplify.sums import merge, open_sums
from lsm.compiler.structure.products import multiplied_out

# Doubles hold integers exactly below this.
EXACT = 2.0**53
_ROUNDS = 16


@dataclass(frozen=True)
class Atoms:
    """A cost is `constant` plus the terms, which are floats. `origin` numbers the statement of each."""

    terms: Terms
    origin: Array
    is_whole: Array  # whether the term was one of integers
    constant: float

    def __len__(self) -> int:
        return len(self.terms)

    def __getitem__(self, rows: Array | slice) -> "Atoms":
        return Atoms(self.terms[rows], pick(self.origin, rows), pick(self.is_whole, rows), self.constant)

    def by_origin(self, rows: Array | slice = slice(None)) -> dict[int, int]:
        """How many of these atoms each statement has."""
        origins = pick(self.origin, rows)
        if is_filled(origins):
            return {origins.item(0): len(origins)}
        return {origin: count for origin, count in enumerate(np.bincount(origins).tolist()) if count}


def hard_atoms(algebra: Algebra, proximities: Iterable[tuple[int, Terms]]) -> Atoms:
    """Atoms of H, each at least 0 and all 0 just at a solution. A positive constant proves there is none."""
    parts, origins, whole, constant = [], [], [], 0.0
    for origin, terms in proximities:
        for rounds_left in reversed(range(_ROUNDS + 1)):
            low, high = algebra.circuit.bounds(terms)
            least = np.maximum(low, 0)
            constant += float(least.sum(dtype=np.float64))
            terms = algebra.affine(terms, shift=-least)[high > least]
            terms, summands = _split(algebra, terms) if rounds_left else (terms, terms[:0])
            if len(terms):
                parts.append(_as_floats(algebra, terms).compact())
                origins.append(filled(origin, len(terms), np.int32))
                whole.append(compact((np.abs(parts[-1].coef) < EXACT) & (not terms.real)))
            if not len(terms := summands):
                break
    if not parts:
        return Atoms(Terms.constant(0.0, 0), filled(0, 0, np.int32), filled(0, 0, bool), constant)
    return Atoms(Terms.concat(parts), join_compactly(origins), join_compactly(whole), constant)


def _split(algebra: Algebra, terms: Terms) -> tuple[Terms, Terms]:
    """The terms that stay whole, and the summands of those that are 0 just when all are at their least."""
    circuit = algebra.circuit
    sums = (circuit.op.take(terms.node) == Op.SUM).nonzero()[0]
    if not len(sums):
        return terms, terms[:0]
    summands, offsets = circuit.arguments(terms.node[sums])
    try:
        summands = algebra.affine(summands, terms.coef[sums].repeat(lengths(offsets)))
        least = circuit.bounds(summands)[0]
        summands = algebra.affine(summands, shift=-least)
    except Overflow:
        return terms, terms[:0]
    splits = sum_rows(least, offsets) + terms.const[sums] == 0
    return terms[np.delete(np.arange(len(terms)), sums[splits])], summands[splits.repeat(lengths(offsets))]


def objective_atoms(algebra: Algebra, objective: Terms, origin: int) -> Atoms:
    """Atoms of an objective to be minimised. They have no constant of their own."""
    terms, constant = objective.as_real(), 0.0
    for _ in range(_ROUNDS):
        expanded = multiplied_out(algebra, terms)
        if not (summed := algebra.circuit.op[expanded.node] == Op.SUM).any() and expanded is terms:
            break
        terms = expanded
        terms, _parents = open_sums(algebra, terms, summed)
        constant += float(terms.const.sum())
        terms = terms[terms.symbolic]
        _rows, nodes, coefs = merge(filled(0, len(terms)), terms.node, terms.coef)
        terms = Terms(nodes, coefs, filled(0, len(nodes), np.float64))
    constant += float(terms.const.sum())
    terms = terms[terms.symbolic]
    bare = Terms(terms.node, terms.coef, filled(0, len(terms), np.float64))
    return Atoms(
        bare, filled(origin, len(terms), np.int32), filled(not objective.real, len(terms), bool), constant
    )


def _as_floats(algebra: Algebra, terms: Terms) -> Terms:
    """An integer term whose constant a double would round gets a node of its own, so that 0 stays exact."""
    if not terms.real and len(rows := (np.abs(terms.const) >= EXACT / 2).nonzero()[0]):
        wrapped = algebra.circuit.make(Op.SUM, terms[rows], np.arange(len(rows) + 1))
        terms = terms.replaced(rows, wrapped)
    return terms.as_real()
