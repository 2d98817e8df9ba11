"""The walk that sends a circuit through the rules, from the variables up."""

import numpy as np

from lsm.compiler.circuit import DEEP, Circuit, Op, Overflow, Terms
from lsm.compiler.circuit.evaluation import read
from lsm.compiler.columns import Array, distinct, join, widened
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
    Op.CALL,
)
_TOLERANT = (Op.EXCESS, Op.EXCEEDS)


def exact_floats(circuit: Circuit, proximities: Array) -> Array:
    """Which nodes take floats that must be rounded just as written.

    They are those that feed a discontinuous operation or make up a proximity, with no tolerance in between.
    """
    takes_floats = circuit.real_arguments & ~np.isin(circuit.op, _TOLERANT)
    if not takes_floats.any():
        return takes_floats
    jumps = (takes_floats & np.isin(circuit.op, _DISCONTINUOUS)).nonzero()[0]
    powers = (circuit.op[jumps] == Op.POWER).nonzero()[0]
    exponent = circuit.argument(jumps[powers], 1, True)
    jumps = np.delete(jumps, powers[~exponent.symbolic & (exponent.const > 0) & (exponent.const % 1 == 0)])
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
        self._coef, self._const = (np.zeros(len(source), np.int8) for _ in range(2))
        self._record(source.variable_nodes, self.rules.settle(self.rules.circuit.variables(source.sizes)))

    def replace(self, variables: Array, terms: Terms) -> None:
        """From now on, build these terms in wherever the variables stand."""
        self._record(self._source.variable_nodes[variables], terms)

    def build(self, roots: Array) -> None:
        source = self._source
        wanted = source.reachable(roots, self._pending) & self._pending
        self._pending &= ~wanted
        deep = wanted & (source.level > DEEP)
        self.rules.circuit.reserve(int(np.count_nonzero(wanted & ~deep)) // 2)  # a guess, to grow less often
        for batch in source.batches(wanted & ~deep):
            exact = self._exact.take(batch.nodes)
            for as_written in set(exact.tolist()) if exact.any() else (False,):
                rows = (exact == as_written).nonzero()[0]
                arguments, offsets = some_rows(batch.arguments, batch.offsets, rows)
                terms = self._build(batch.op, arguments, offsets, batch.real, as_written)
                is_real = batch.real and batch.op is not Op.VECTOR
                self._record(batch.nodes[rows], terms.as_real() if is_real else terms)
        if deep.any():
            self._copy(deep.nonzero()[0])

    def of(self, terms: Terms, exact: bool = False) -> Terms:
        """Terms of the source as terms of the new circuit. With `exact`, no two affine steps are joined."""
        inner = self._recorded(terms.node, terms.real)
        if exact and len(rows := (inner.symbolic & _is_step(inner) & _is_step(terms)).nonzero()[0]):
            inner = inner.replaced(rows, self._wrapped(inner[rows]))
        terms = self.rules.algebra.affine(inner, terms.coef, terms.const)
        return terms if terms.coef.all() else Terms(terms.node * (terms.coef != 0), terms.coef, terms.const)

    def _copy(self, nodes: Array) -> None:
        """Take over a recurrence whole. The rules would need a step a level, and quadratic space."""
        source, circuit = self._source, self.rules.circuit
        inputs = distinct(join(list(source.children(nodes)), np.int32))
        inputs = inputs[source.level[inputs] <= DEEP]
        holds_floats = source.real & (source.op != Op.VECTOR)
        for real in (False, True):
            some = inputs[holds_floats[inputs] == real]
            terms = self._recorded(some, real)
            # A step that became part of an input gets a node, so that it need not be joined with the next.
            stepped = (terms.symbolic & _is_step(terms)).nonzero()[0]
            self._record(some[stepped], self._wrapped(terms[stepped]))
            some = nodes[holds_floats[nodes] == real]
            self._record(some, Terms.nodes(some, real))
        self._node[nodes] = len(circuit) + np.arange(len(nodes))
        circuit.adopt(source, nodes, self._plainly)

    def _plainly(self, terms: Terms) -> Terms:
        """`of` where no input is a step, so that nothing is joined that could round or overflow."""
        inner = self._recorded(terms.node, terms.real)
        return Terms(inner.node, inner.coef * terms.coef, inner.const * terms.coef + terms.const)

    def _wrapped(self, terms: Terms) -> Terms:
        return self.rules.circuit.make(Op.SUM, terms, np.arange(len(terms) + 1))

    def _recorded(self, nodes: Array, real: bool) -> Terms:
        coef, const = (
            column.take(nodes).astype(np.int64, copy=False) for column in (self._coef, self._const)
        )
        if real:
            is_real = self._source.real.take(nodes)
            coef, const = read(coef, is_real), read(const, is_real)
        return Terms(self._node.take(nodes), coef, const)

    def _build(self, op: Op, arguments: Terms, offsets: Array, real: bool, as_written: bool) -> Terms:
        if not as_written:
            try:
                return self.rules.build(op, self.of(arguments), offsets, real)
            except Overflow:
                pass  # Only the rearranged form overflows: the written one has been checked.
        built = self.rules.circuit.make(op, self.of(arguments, exact=True), offsets, real)
        return built if op is Op.VECTOR else self.rules.settle(built)

    def _record(self, nodes: Array, terms: Terms) -> None:
        coef, const = (np.ascontiguousarray(column).view(np.int64) for column in (terms.coef, terms.const))
        self._coef, self._const = widened(self._coef, coef), widened(self._const, const)
        self._node[nodes], self._coef[nodes], self._const[nodes] = terms.node, coef, const


def _is_step(terms: Terms) -> Array:
    """Which rows do more to their node than change its sign."""
    mask: Array = (np.abs(terms.coef) != 1) | (terms.const != 0)
    return mask
