"""Splits H and the objectives into atoms: the smallest parts that they are the sum of."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from lsm.compiler.circuit import Algebra, Op, Terms
from lsm.compiler.columns import Array, filled, join, lengths, pick
from lsm.compiler.simplify.sums import merge, open_sums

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


def hard_atoms(algebra: Algebra, proximities: Iterable[tuple[int, Terms]]) -> Atoms:
    """Atoms of H, each at least 0 and all 0 just at a solution. A positive constant proves there is none."""
    circuit = algebra.circuit
    parts, origins, whole, constant = [], [], [], 0.0
    for origin, terms in proximities:
        for depth in range(_ROUNDS + 1):
            low, high = circuit.bounds(terms)
            constant += float(np.maximum(low, 0).sum(dtype=np.float64))
            terms = algebra.affine(terms, shift=-np.maximum(low, 0))
            live = high > np.maximum(low, 0)
            split = live & (low >= 0) & (circuit.op[terms.node] == Op.SUM) & (depth < _ROUNDS)
            parts.append(_as_floats(algebra, terms[live & ~split]))
            origins.append(filled(origin, len(parts[-1]), np.int32))
            whole.append(filled(not terms.real, len(parts[-1]), bool) & (np.abs(parts[-1].coef) < EXACT))
            if not split.any():
                break
            inner, offsets = circuit.arguments(terms.node[split])
            inner = algebra.affine(inner, terms.coef[split].repeat(lengths(offsets)))
            terms = algebra.affine(inner, shift=-circuit.bounds(inner)[0])
    return Atoms(Terms.concat(parts).as_real(), join(origins, np.int32), join(whole, bool), constant)


def objective_atoms(algebra: Algebra, objective: Terms, origin: int) -> Atoms:
    """Atoms of an objective to be minimised. They have no constant of their own."""
    terms, constant = objective.as_real(), 0.0
    for _ in range(_ROUNDS):
        if not (summed := algebra.circuit.op[terms.node] == Op.SUM).any():
            break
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
        terms = Terms.assemble(len(terms), [(np.arange(len(terms)), terms), (rows, wrapped)])
    return terms.as_real()
