"""The circuit itself: nodes and their arguments in flat, growing columns."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from lsm.compiler.circuit.evaluation import Values, compute, read
from lsm.compiler.circuit.intervals import Interval, aggregate_bounds, scalar_bounds
from lsm.compiler.circuit.operations import INTEGER_VALUED, SCALAR, Op, finite
from lsm.compiler.circuit.terms import Terms
from lsm.compiler.columns import (
    Array,
    Pool,
    chunks,
    filled,
    groups,
    lengths,
    offsets_of,
    reduce_rows,
    spans,
)


@dataclass
class Permutation:
    """Variables `first .. first + size - 1` hold each of 0 .. size - 1 once.

    If the model asks where a member stands, the variables from `positions` on hold the inverse.
    """

    first: int
    size: int
    positions: int | None = None


@dataclass(frozen=True)
class Batch:
    """Nodes of one operation and kind, with their arguments."""

    op: Op
    nodes: Array
    arguments: Terms
    offsets: Array
    real: bool


class Circuit:
    """A node's arguments are earlier nodes. Every variable takes the values 0 .. size - 1."""

    def __init__(self) -> None:
        self.tables: list[Array] = []
        self.graphs: list[tuple[int, Array]] = []
        self.permutations: dict[int, Permutation] = {}
        self._table_bounds: list[tuple[float, float]] = []
        self._sizes, self._variable_nodes = Pool(np.int64), Pool(np.int32)
        self._op, self._real, self._real_arguments = Pool(np.uint8), Pool(np.bool_), Pool(np.bool_)
        self._first, self._arity, self._level = Pool(np.int32), Pool(np.int32), Pool(np.int32)
        self._low, self._high = Pool(np.int8), Pool(np.int8)  # a float's bits, for a node that is real
        # (node, coef, const) of the arguments: of nodes that take integers, and of those that take floats.
        self._edges = [(Pool(np.int32), Pool(dtype), Pool(dtype)) for dtype in (np.int8, np.float64)]
        zero = filled(0, 1)
        self._append(Op.NOTHING, False, zero, zero, zero, (zero, zero))

    def __len__(self) -> int:
        return len(self.op)

    @property
    def op(self) -> Array:
        return self._op.items

    @property
    def real(self) -> Array:
        return self._real.items

    @property
    def real_arguments(self) -> Array:
        return self._real_arguments.items

    @property
    def first(self) -> Array:
        """Where a node's arguments start; for a variable's node, the variable's number."""
        return self._first.items

    @property
    def arity(self) -> Array:
        return self._arity.items

    @property
    def level(self) -> Array:
        """The longest path down to a variable."""
        return self._level.items

    @property
    def sizes(self) -> Array:
        """How many values each variable has."""
        return self._sizes.items

    @property
    def variable_nodes(self) -> Array:
        return self._variable_nodes.items

    def variables(self, sizes: Array) -> Terms:
        """New variables, numbered on from `len(self.sizes)`."""
        zero = filled(0, len(sizes))
        numbers = len(self.sizes) + np.arange(len(sizes))
        nodes = self._append(Op.VARIABLE, False, numbers, zero, zero, (zero, sizes - 1))
        self._sizes.extend(sizes)
        self._variable_nodes.extend(nodes)
        return Terms.nodes(nodes)

    def permutation(self, size: int) -> Terms:
        """New variables that hold each of 0 .. size - 1 once."""
        if size:
            self.permutations[len(self.sizes)] = Permutation(len(self.sizes), size)
        return self.variables(filled(size, size))

    def positions(self, first: int) -> Terms:
        """Where each of 0 .. size - 1 stands in the permutation whose first variable is `first`."""
        permutation = self.permutations[first]
        if permutation.positions is None:
            permutation.positions = len(self.sizes)
            self.variables(filled(permutation.size, permutation.size))
        return Terms.nodes(self.variable_nodes[permutation.positions :][: permutation.size])

    def complete(self, assignment: Array) -> None:
        """Fill in the position variables of an assignment from its permutations."""
        for permutation in self.permutations.values():
            if permutation.positions is not None:
                members = assignment[permutation.first :][: permutation.size]
                assignment[permutation.positions + members] = np.arange(permutation.size)

    def table(self, values: Array) -> int:
        """Register a non-empty, flat array of numbers for LOOKUP. It is kept, not copied."""
        self.tables.append(values)
        self._table_bounds.append((values.min().item(), values.max().item()))
        return len(self.tables) - 1

    def graph(self, size: int, ends: Array) -> int:
        """Register a graph for COMPONENTS: `ends` has two node numbers below `size` for each edge."""
        self.graphs.append((size, ends))
        return len(self.graphs) - 1

    def borrow_data(self, other: "Circuit") -> None:
        """Refer to the tables, graphs and permutations of `other` by the same numbers."""
        self.tables, self._table_bounds = list(other.tables), list(other._table_bounds)
        self.graphs, self.permutations = list(other.graphs), other.permutations

    def make(self, op: Op, arguments: Terms, offsets: Array, real: bool | None = None) -> Terms:
        """A node for each row of arguments, or its value where they are all data.

        The result is real if the arguments are, unless the operation or `real` says otherwise.
        """
        if real is None:
            real = arguments.real and op not in INTEGER_VALUED
        live = reduce_rows(np.logical_or, arguments.symbolic, offsets) | (op is Op.VECTOR)
        if live.all() and len(live):
            return Terms.nodes(self._add(op, arguments, offsets, real), real and op is not Op.VECTOR)
        counts = lengths(offsets)
        inner = live.repeat(counts)
        known = compute(self, op, arguments.const[~inner], offsets_of(counts[~live]), real, check=True)
        if not live.any():
            return Terms.data(known)
        nodes = self._add(op, arguments[inner], offsets_of(counts[live]), real)
        return Terms.assemble(len(live), [(~live, Terms.data(known)), (live, Terms.nodes(nodes, real))])

    def bounds(self, terms: Terms) -> Interval:
        """The least and the greatest value that each row can take."""
        if terms.is_data:
            return terms.const, terms.const
        one, other = (self.affine(terms, end) for end in (self._low.items, self._high.items))
        return np.minimum(one, other), np.maximum(one, other)

    def affine(self, terms: Terms, words: Array) -> Array:
        """The terms' values, from a word for each node."""
        if not terms.real:
            values: Array = terms.coef * words[terms.node] + terms.const
            return values
        with np.errstate(all="ignore"):
            return finite(terms.coef * read(words[terms.node], self.real[terms.node]) + terms.const)

    def edges(self, indices: Array, real: bool) -> Terms:
        node, coef, const = (pool.items[indices] for pool in self._edges[real])
        dtype = np.float64 if real else np.int64
        return Terms(node, coef.astype(dtype, copy=False), const.astype(dtype, copy=False))

    def arguments(self, nodes: Array) -> tuple[Terms, Array]:
        """The nodes' arguments and their offsets. They are floats if any of the nodes takes floats."""
        counts = self.arity[nodes]
        indices, real = spans(self.first[nodes], counts), self.real_arguments[nodes]
        if real.any() and not real.all():
            real = real.repeat(counts)
            parts = [(real, self.edges(indices[real], True)), (~real, self.edges(indices[~real], False))]
            return Terms.assemble(len(indices), parts), offsets_of(counts)
        return self.edges(indices, bool(real.any())), offsets_of(counts)

    def argument(self, nodes: Array, place: int, real: bool = False) -> Terms:
        """One argument of each node; all of them must take floats, or none."""
        return self.edges(self.first[nodes] + place, real)

    def batches(self, nodes: Array) -> Iterator[Batch]:
        """The nodes that have arguments, in batches of bounded size, each after its arguments."""
        nodes = nodes[self.op[nodes] > Op.VARIABLE]
        kind = self.op[nodes] * 4 + self.real[nodes] * np.uint8(2) + self.real_arguments[nodes]
        for key, rows in groups(self.level[nodes] * np.int64(256) + kind):
            alike = nodes[rows]
            for part in chunks(self.arity[alike]):
                yield Batch(Op(key % 256 // 4), alike[part], *self.arguments(alike[part]), bool(key & 2))

    def reachable(self, roots: Array, through: Array | None = None) -> Array:
        """A mask of the roots and the nodes they depend on, looking below only those marked `through`."""
        seen = np.zeros(len(self), bool)
        while len(roots):
            seen[roots] = True
            roots = roots[self.arity[roots] > 0 if through is None else through[roots]]
            below = []
            for part in chunks(self.arity[roots]):
                children = self.arguments(roots[part])[0].node
                below.append(np.unique(children[~seen[children]]))
                seen[below[-1]] = True
            roots = np.concatenate(below) if below else roots
        return seen

    def evaluate(self, assignment: Array) -> Values:
        """The value of every node, from scratch."""
        return Values(self, assignment)

    def _add(self, op: Op, arguments: Terms, offsets: Array, real: bool) -> Array:
        bounds = self._bounds_of(op, arguments, offsets, real)
        level = reduce_rows(np.maximum, self.level[arguments.node], offsets) + 1
        pools = self._edges[arguments.real]
        first = len(pools[0].items) + offsets[:-1]
        for pool, column in zip(pools, (arguments.node, arguments.coef, arguments.const), strict=True):
            pool.extend(column)
        return self._append(op, arguments.real, first, lengths(offsets), level, bounds)

    def _append(
        self, op: Op, real_arguments: bool, first: Array, arity: Array, level: Array, bounds: Interval
    ) -> Array:
        start, count, real = len(self), len(first), bounds[0].dtype.kind == "f"
        self._op.extend(filled(op, count, np.uint8))
        self._real.extend(filled(real, count, np.bool_))
        self._real_arguments.extend(filled(real_arguments, count, np.bool_))
        self._first.extend(first)
        self._arity.extend(arity)
        self._level.extend(level)
        for pool, end in zip((self._low, self._high), bounds, strict=True):
            pool.extend(np.ascontiguousarray(end).view(np.int64) if real else end)
        return np.arange(start, start + count, dtype=np.int32)

    def _bounds_of(self, op: Op, arguments: Terms, offsets: Array, real: bool) -> Interval:
        if op is Op.LOOKUP:
            numbers, rows = np.unique(arguments.const[1::2], return_inverse=True)
            ends = np.array([self._table_bounds[n] for n in numbers], np.float64 if real else np.int64)
            return ends[rows, 0], ends[rows, 1]
        if op is Op.ELEMENT:
            return self.bounds(Terms.nodes(arguments.node[1::2], real))
        if op is Op.COMPONENTS:
            sizes = np.array([self.graphs[number][0] for number in arguments.const[offsets[:-1]]])
            return np.minimum(sizes, 1), sizes
        low, high = self.bounds(arguments)
        if op not in SCALAR:
            return aggregate_bounds(op, low, high, offsets)
        whole = filled(True, len(low), np.bool_)
        if arguments.real:
            whole = ~self.real[arguments.node] & (arguments.coef % 1 == 0) & (arguments.const % 1 == 0)
        places = [slice(place, None, int(offsets[1])) for place in range(offsets[1])]
        return scalar_bounds(op, [(low[at], high[at]) for at in places], [whole[at] for at in places])
