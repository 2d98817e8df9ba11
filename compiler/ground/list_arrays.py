"""Declared arrays of list variables, and their way to and from assignments.

Lists that a user hands in may overlap, which no deal can hold. So an assignment may go on past the circuit's
variables, with the length of every list and then all their items, each by its rank in its list's own set.
"""

import numpy as np

from lsm.compiler.circuit import Terms
from lsm.compiler.columns import Array, group_offsets, join, lengths, offsets_of, owners, stable_order
from lsm.compiler.ground.arrays import Stored
from lsm.compiler.ground.lists import ListVariables
from lsm.compiler.ground.nested import read_entries
from lsm.compiler.ground.plain import Unfit
from lsm.compiler.ground.values import Lists, Paths, Pool
from lsm.compiler.ground.variables import VariableArray
from lsm.compiler.ground.world import World
from lsm.dsl import syntax

Contents = tuple[Array, Array]  # the offsets of some lists, and their items


class ListArray(VariableArray):
    """It holds none of the circuit's variables itself. A permutation that needs facts is one too."""

    def __init__(self, world: World, node: syntax.Var) -> None:
        super().__init__(world, node)
        self.count = 0
        self._variables = world.lists = world.lists or ListVariables(world)
        self.numbers = world.lists.declare(self.domain, self.layout.size, self.kind == "permutation")
        world.lists.chained |= {self.name} if self.kind == "permutation" else set()

    def declare(self, world: World) -> Stored:
        if world.lists is None:
            world.lists = self._variables.within(world)
        return Stored(self.name, self.layout, Paths(world.lists, self.numbers), False)

    def assigned(self, world: World, assignment: Array) -> Stored:
        if world.lists is None:
            offsets, ranks = contents(self._variables, assignment)
            world.lists = self._variables.within(world)
            members = world.lists.members(world.lists.declared[owners(offsets)], Terms.data(ranks))
            world.lists.known = Lists.cut(Pool(members), offsets)
        return Stored(self.name, self.layout, Paths(world.lists, self.numbers))

    def encode_lists(self, given: object) -> Contents:
        world = self._world.fork()
        try:
            return self._encode_sequences(world, read_entries(world, self.name, self.layout, given))
        except Unfit as unfit:
            raise self._refusal(world, unfit) from None


def contents(variables: ListVariables, assignment: Array) -> Contents:
    """All lists of an assignment."""
    count = len(variables.numbers)
    if len(tail := assignment[len(variables.world.circuit.sizes) :]):
        return offsets_of(tail[:count]), tail[count:]
    places, ranks = variables.deals.read(assignment)
    order = stable_order(numbers := variables.numbers[places])
    numbers, ranks = numbers[order], ranks[order]
    if variables.dealt is not variables.declared:
        members = variables.members(variables.dealt[numbers], Terms.data(ranks))
        ranks, is_stray = (terms.const for terms in variables.find(variables.declared[numbers], members))
        numbers, ranks = numbers[is_stray == 0], ranks[is_stray == 0]
    return group_offsets(numbers, count), ranks


def with_contents(variables: ListVariables, assignment: Array, parts: list[Contents]) -> Array:
    """The assignment with the given lists, and with its deals as close to them as can be."""
    counts, items = join([lengths(offsets) for offsets, _ in parts]), join([ranks for _, ranks in parts])
    numbers, ranks = np.arange(len(counts)).repeat(counts), items
    if variables.dealt is not variables.declared:
        members = variables.members(variables.declared[numbers], Terms.data(items))
        ranks = variables.find(variables.dealt[numbers], members)[0].const
    assignment = np.concatenate([assignment[: len(variables.world.circuit.sizes)], counts, items])
    variables.deals.write(assignment, variables.places[numbers], ranks)
    return assignment
