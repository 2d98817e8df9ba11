"""The walk that sends a circuit through the rules, from the variables up."""

import numpy as np

from lsm.compiler.circuit import Circuit, Op, Overflow, Terms
from lsm.compiler.circuit.evaluation import read
from lsm.compiler.columns import Array
from lsm.compiler.simplify.cases import some_rows
from lsm.compiler.simplify.rules import Rules

# The smallest change of a float argument can make these jump.
_DISCONTINUOUS = (
    Op.FLOOR,
    Op.FLOOR_DIVIDE,
    Op.MODULO,
    Op.STEP,
    Op.ZERO,
    Op.DISTINCT,
    Op.POWER,
    Op.LOG,
    Op.SQRT,
)
_TOLERANT = (Op.EXCESS, Op.EXCEEDS)
# Only recurrences are deeper than this. Flattening them would take quadratic space.
_DEEP = 40


def exact_floats(circuit: Circuit, proximities: Array) -> Array:
    """Which nodes take floats that must be rounded just as written.

    They are those that feed a discontinuous operation or make up a proximity, with no tolerance in between.
    """
    takes_floats = circuit.real_arguments & ~np.isin(circuit.op, _TOLERANT)
    if not takes_floats.any():
        return takes_floats
    jumps = (takes_floats & np.isin(circuit.op, _DISCONTINUOUS)).nonzero()[0]
    exact: Array = circuit.reachable(np.concatenate([jumps, proximities]), takes_floats) & takes_floats
    return exact


class Rebuilt:
    """A new circuit with the variables of `source`, into which its nodes are built on demand."""

    def __init__(self, source: Circuit, exact: Array) -> None:
        self._source, self._exact, self.rules = source, exact, Rules()
        self.rules.circuit.borrow_data(source)
        self._pending = source.arity > 0
        # What each node became. Coefficient and constant are a float's bits where the node is real.
        self._node = np.zeros(len(source), np.int32)
        self._coef, self._const = (np.zeros(len(source), np.int64) for _ in range(2))
        self._record(source.variable_nodes, self.rules.settle(self.rules.circuit.variables(source.sizes)))

    def replace(self, variables: Array, terms: Terms) -> None:
        """From now on, build these terms in wherever the variables stand."""
        self._record(self._source.variable_nodes[variables], terms)

    def build(self, roots: Array) -> None:
        source, exact = self._source, self._exact
        nodes = (source.reachable(roots, self._pending) & self._pending).nonzero()[0]
        self._pending[nodes] = False
        for batch in source.batches(nodes):
            verbatim = exact[batch.nodes] | (source.level[batch.nodes[0]] > _DEEP)
            for as_written in set(verbatim.tolist()) if verbatim.any() else (False,):
                rows = (verbatim == as_written).nonzero()[0]
                arguments, offsets = some_rows(batch.arguments, batch.offsets, rows)
                terms = self._build(batch.op, arguments, offsets, batch.real, as_written)
                self._record(
                    batch.nodes[rows], terms.as_real() if batch.real and batch.op is not Op.VECTOR else terms
                )

    def of(self, terms: Terms, exact: bool = False) -> Terms:
        """Terms of the source as terms of the new circuit. With `exact`, no two affine steps are joined."""
        inner = Terms(self._node[terms.node], self._coef[terms.node], self._const[terms.node])
        if terms.real:
            real = self._source.real[terms.node]
            inner = Terms(inner.node, read(inner.coef, real), read(inner.const, real))
        if exact and len(rows := self._would_round(terms, inner).nonzero()[0]):
            wrapped = self.rules.circuit.make(Op.SUM, inner[rows], np.arange(len(rows) + 1))
            inner = Terms.assemble(len(terms), [(np.arange(len(terms)), inner), (rows, wrapped)])
        terms = self.rules.algebra.affine(inner, terms.coef, terms.const)
        return terms if terms.coef.all() else Terms(terms.node * (terms.coef != 0), terms.coef, terms.const)

    @staticmethod
    def _would_round(outer: Terms, inner: Terms) -> Array:
        def is_step(terms: Terms) -> Array:
            mask: Array = (np.abs(terms.coef) != 1) | (terms.const != 0)
            return mask

        mask: Array = inner.symbolic & is_step(inner) & is_step(outer)
        return mask

    def _build(self, op: Op, arguments: Terms, offsets: Array, real: bool, as_written: bool) -> Terms:
        if not as_written:
            try:
                return self.rules.build(op, self.of(arguments), offsets, real)
            except Overflow:
                pass  # Only the rearranged form overflows: the written one has been checked.
        built = self.rules.circuit.make(op, self.of(arguments, exact=True), offsets, real)
        return built if op is Op.VECTOR else self.rules.settle(built)

    def _record(self, nodes: Array, terms: Terms) -> None:
        self._node[nodes] = terms.node
        self._coef[nodes] = np.ascontiguousarray(terms.coef).view(np.int64)
        self._const[nodes] = np.ascontiguousarray(terms.const).view(np.int64)
