"""The circuit itself: nodes and their arguments in flat, growing columns."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np

from lsm.compiler.circuit.deals import Deals
from lsm.compiler.circuit.evaluation import Values, compute, read
from lsm.compiler.circuit.intervals import Interval, aggregate_bounds, scalar_bounds
from lsm.compiler.circuit.operations import INTEGER_VALUED, SCALAR, Op, finite
from lsm.compiler.circuit.terms import Terms
from lsm.compiler.columns import (
    Array,
    Pool,
    chunks,
    distinct,
    filled,
    is_sorted,
    join,
    lengths,
    magnitude,
    offsets_of,
    pick,
    reduce_rows,
    runs,
    spans,
    stable_order,
)
from lsm.compiler.foreign import Routine

# Only recurrences have more levels than this. What looks into nodes leaves such deep ones as they are.
DEEP = 40
_THIN = 60  # arguments, which take Python as long as a level takes NumPy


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
        self.routines: list[Routine] = []
        self.largest = 1  # no integer node is ever further from 0
        self.spare_arguments = 1 << 18  # how many more `simplify` may copy from node to node
        self.permutations: dict[int, Permutation] = {}
        self.deals: Deals | None = None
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

    def terms_of(self, variables: Array) -> Terms:
        return Terms.nodes(self.variable_nodes[variables])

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

    def routine(self, routine: Routine) -> int:
        """Register a routine for CALL. Equal ones share a number, so that equal calls can be shared."""
        if routine not in self.routines:
            self.routines.append(routine)
        return self.routines.index(routine)

    def borrow_data(self, other: "Circuit") -> None:
        """Refer to the tables, graphs, routines, permutations and deals of `other` by the same numbers."""
        self.tables, self._table_bounds = list(other.tables), list(other._table_bounds)
        self.graphs, self.permutations, self.deals = list(other.graphs), other.permutations, other.deals
        self.routines = other.routines

    def make(self, op: Op, arguments: Terms, offsets: Array, real: bool | None = None) -> Terms:
        """A node for each row of arguments, or its value where they are all data.

        The result is real if the arguments are, unless the operation or `real` says otherwise.
        """
        if real is None:
            real = arguments.real and op not in INTEGER_VALUED
        live = reduce_rows(np.logical_or, arguments.symbolic, offsets) | (op is Op.VECTOR)
        if np.count_nonzero(live) == len(live) > 0:
            return Terms.nodes(self._add(op, arguments, offsets, real), real and op is not Op.VECTOR)
        counts = lengths(offsets)
        inner = live.repeat(counts)
        known = compute(self, op, arguments.const[~inner], offsets_of(counts[~live]), real, check=True)
        if not live.any():
            return Terms.data(known)
        nodes = self._add(op, arguments[inner], offsets_of(counts[live]), real)
        return Terms.assemble(len(live), [(~live, Terms.data(known)), (live, Terms.nodes(nodes, real))])

    def adopt(
        self,
        source: "Circuit",
        nodes: Array,
        translate: Callable[[Terms], Terms],
        measures: tuple[Array, Array, Array] | None = None,
    ) -> None:
        """Append copies of nodes of `source`, each after its arguments, however deep they are.

        `translate` gives their arguments in this circuit, and makes no node. The copies keep the bounds of
        the originals, which may be looser than their new arguments imply, unless `measures` gives their
        levels and the words of their bounds.
        """
        first = np.empty(len(nodes), np.int64)
        for real in (False, True):
            rows = source.real_arguments[nodes] == real
            arguments, offsets = source.arguments(nodes[rows])
            first[rows] = self._add_edges(translate(arguments)) + offsets[:-1]
        self._first.extend(first)
        kept = source.level[nodes] + self.level.max(), source._low.items[nodes], source._high.items[nodes]
        for pool, column in zip((self._level, self._low, self._high), measures or kept, strict=True):
            pool.extend(column)
        for name in ("_op", "_real", "_real_arguments", "_arity"):
            getattr(self, name).extend(getattr(source, name).items[nodes])
        self.largest = max(self.largest, source.largest)

    def bounds(self, terms: Terms) -> Interval:
        """The least and the greatest value that each row can take."""
        if terms.is_data:
            return terms.const, terms.const
        one, other = self.affine(terms, self._low.items), self.affine(terms, self._high.items)
        return np.minimum(one, other), np.maximum(one, other)

    def affine(self, terms: Terms, words: Array) -> Array:
        """The terms' values, from a word for each node."""
        if not terms.real:
            values: Array = terms.coef * words.take(terms.node)
            values += terms.const
            return values
        with np.errstate(all="ignore"):
            return finite(terms.coef * read(words.take(terms.node), self.real.take(terms.node)) + terms.const)

    def edges(self, indices: Array | slice, real: bool) -> Terms:
        node, coef, const = [pick(pool.items, indices) for pool in self._edges[real]]
        dtype, copy = np.float64 if real else np.int64, isinstance(indices, slice)
        return Terms(
            node.astype(np.int32, copy=copy), coef.astype(dtype, copy=copy), const.astype(dtype, copy=copy)
        )

    def _edges_of(self, nodes: Array) -> tuple[Array | slice, Array]:
        """Where the nodes' arguments are, as a slice if they lie end to end, and their offsets."""
        first, offsets = self.first.take(nodes), offsets_of(counts := self.arity.take(nodes))
        if len(nodes) and offsets[-1] > 256 and (first - offsets[:-1] == first[0]).all():
            return slice(first.item(0), first.item(0) + offsets.item(-1)), offsets
        return spans(first, counts), offsets

    def arguments(self, nodes: Array) -> tuple[Terms, Array]:
        """The nodes' arguments and their offsets. They are floats if any of the nodes takes floats."""
        real = self.real_arguments[nodes]
        if real.any() and not real.all():
            counts = self.arity[nodes]
            indices, real = spans(self.first[nodes], counts), real.repeat(counts)
            parts = [(real, self.edges(indices[real], True)), (~real, self.edges(indices[~real], False))]
            return Terms.assemble(len(indices), parts), offsets_of(counts)
        edges, offsets = self._edges_of(nodes)
        return self.edges(edges, bool(real.any())), offsets

    def argument(self, nodes: Array, place: int, real: bool = False) -> Terms:
        """One argument of each node; all of them must take floats, or none."""
        return self.edges(self.first[nodes] + place, real)

    def batches(self, wanted: Array) -> Iterator[Batch]:
        """The nodes of a mask that have arguments, in batches of bounded size, each after its arguments."""
        nodes = (wanted & (self.op > Op.VARIABLE)).nonzero()[0].astype(np.int32)
        keys: Array = self.level.take(nodes).astype(np.int32 if self.level.max() < 2**23 else np.int64)
        keys <<= 8
        keys |= self.kinds(nodes)
        if not is_sorted(keys):
            order = stable_order(keys)
            nodes, keys = nodes.take(order), keys.take(order)
            del order
        for start, stop in pairwise(runs(keys).tolist()):
            for part in chunks(self.arity.take(alike := nodes[start:stop])):
                yield self.batch(alike[part])

    def batch(self, nodes: Array) -> Batch:
        """Of nodes that are all of one kind."""
        (edges, offsets), one = self._edges_of(nodes), nodes.item(0)
        arguments = self.edges(edges, self.real_arguments.item(one))
        return Batch(Op(self.op.item(one)), nodes, arguments, offsets, self.real.item(one))

    def thin_chain(self, wanted: Array) -> Array:
        """The mask's deep nodes, if they have only a few arguments for each level; or else none."""
        deep: Array = wanted & (self.level > DEEP)
        levels = self.level[deep].max(initial=0) - DEEP
        return deep if self.arity[deep].sum() <= _THIN * levels else np.zeros(len(self), bool)

    def edge_views(self) -> list[list[Any]]:
        """For Python's loops: the (node, coef, const) of integer arguments, and then those of floats."""
        return [[pool.items.data for pool in pools] for pools in self._edges]

    def kinds(self, nodes: Array) -> Array:
        """For each node `4 * op + 2 * real + real_arguments`."""
        kinds: Array = self.op.take(nodes) * 4 + self.real.take(nodes) * np.uint8(2)
        kinds += self.real_arguments.take(nodes)
        return kinds

    def children(self, nodes: Array) -> Iterator[Array]:
        """The nodes of the nodes' arguments, some at a time."""
        for part in chunks(self.arity.take(nodes)):
            real = self.real_arguments.take(nodes[part])
            for (pool, _, _), some in zip(self._edges, (nodes[part][~real], nodes[part][real]), strict=True):
                if len(some):
                    yield pick(pool.items, self._edges_of(some)[0])

    def reachable(self, roots: Array, through: Array | None = None) -> Array:
        """A mask of the roots and the nodes they depend on, looking below only those marked `through`."""
        through = self.arity > 0 if through is None else through
        seen = np.zeros(len(self), bool)
        seen[roots] = True
        for _ in range(DEEP):
            if not len(roots := roots[through.take(roots)]):
                return seen
            below = []
            for children in self.children(roots):
                below.append(distinct(children[~seen.take(children)]))
                seen[below[-1]] = True
            roots = join(below, np.int32)
        self._descend(roots.tolist(), through.data, seen.data)
        return seen

    def _descend(self, stack: list[int], through: memoryview, seen: memoryview) -> None:
        """Finish `reachable` a node at a time, which on a long thin chain is far quicker than by arrays."""
        first, arity, real = self.first.data, self.arity.data, self.real_arguments.data
        edges = [views[0] for views in self.edge_views()]
        while stack:
            if through[node := stack.pop()]:
                for child in edges[real[node]][first[node] : first[node] + arity[node]]:
                    if not seen[child]:
                        seen[child] = True
                        stack.append(child)

    def evaluate(self, assignment: Array, roots: Array | None = None) -> Values:
        """The value of every node, or of those that `roots` depend on, from scratch."""
        return Values(self, assignment, np.ones(len(self), bool) if roots is None else self.reachable(roots))

    def _add(self, op: Op, arguments: Terms, offsets: Array, real: bool) -> Array:
        bounds = self._bounds_of(op, arguments, offsets, real)
        level = reduce_rows(np.maximum, self.level.take(arguments.node), offsets) + 1
        first = self._add_edges(arguments) + offsets[:-1]
        return self._append(op, arguments.real, first, lengths(offsets), level, bounds)

    def _add_edges(self, arguments: Terms) -> int:
        """Returns where they start."""
        pools = self._edges[arguments.real]
        start = len(pools[0].items)
        for pool, column in zip(pools, (arguments.node, arguments.coef, arguments.const), strict=True):
            pool.extend(column)
        return start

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
        if not real:
            self.largest = max(self.largest, *map(magnitude, bounds))
        return np.arange(start, start + count, dtype=np.int32)

    def _bounds_of(self, op: Op, arguments: Terms, offsets: Array, real: bool) -> Interval:
        if op is Op.LOOKUP or op is Op.CALL:
            named = (
                arguments.const[1::2] if op is Op.LOOKUP else arguments.const[offsets[:-1]].astype(np.int64)
            )
            numbers, rows = np.unique(named, return_inverse=True)
            known = [self._table_bounds[n] if op is Op.LOOKUP else self.routines[n].bounds for n in numbers]
            ends = np.array(known, np.float64 if real else np.int64)
            return ends[rows, 0], ends[rows, 1]
        if op is Op.ELEMENT:
            return self.bounds(Terms.nodes(arguments.node[1::2], real))
        if op is Op.COMPONENTS:
            graphs = [self.graphs[number] for number in arguments.const[offsets[:-1]]]
            sizes, edges = np.array([(size, len(ends)) for size, ends in graphs]).T
            return np.minimum(sizes, offsets[1:] - offsets[:-1] == edges + 1), sizes
        low, high = self.bounds(arguments)
        if op not in SCALAR:
            return aggregate_bounds(op, low, high, offsets)
        whole = filled(True, len(low), np.bool_)
        if arguments.real:
            whole = ~self.real[arguments.node] & (arguments.coef % 1 == 0) & (arguments.const % 1 == 0)
        places = [slice(place, None, int(offsets[1])) for place in range(offsets[1])]
        least, most = scalar_bounds(op, [(low[at], high[at]) for at in places], [whole[at] for at in places])
        if op is Op.MULTIPLY:
            one, other = arguments[::2], arguments[1::2]
            is_square = (one.node == other.node) & (one.coef == other.coef) & (one.const == other.const)
            least = np.where(is_square, np.maximum(least, 0), least)
        return least, most
