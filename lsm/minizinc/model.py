"""FlatZinc as a model like any other.

A short text declares the searched variables, and has a constraint for each predicate. Those read arrays whose
entries are translated from the file in whichever circuit is being ground, so checks and re-planning work too.
None of the file's text is parsed as part of that model.
"""

import re
import time
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np

from lsm import dsl
from lsm.compiler.circuit import Terms
from lsm.compiler.columns import Array, groups, join, runs
from lsm.compiler.ground import Grounded, ground, ground_again
from lsm.compiler.ground.arrays import Indexed
from lsm.compiler.ground.coercion import as_numbers
from lsm.compiler.ground.frames import Frame
from lsm.compiler.ground.layout import Axis, Layout
from lsm.compiler.ground.logic import violation
from lsm.compiler.ground.outputs import Outputs
from lsm.compiler.ground.values import Numbers, Value, zeros
from lsm.compiler.ground.world import World
from lsm.dsl import syntax
from lsm.dsl.errors import ModelError, Place
from lsm.minizinc import arrangements
from lsm.minizinc.data import Data
from lsm.minizinc.declarations import Block, Declarations
from lsm.minizinc.definitions import plan
from lsm.minizinc.parser import Named, parse
from lsm.minizinc.predicates import relate
from lsm.minizinc.translation import Translation
from lsm.model import Model
from lsm.readers.source import Source
from lsm.settings import DEFAULT_MAX_TERMS


class FlatModel(Model):
    def __init__(self, source: Source, max_terms: int = DEFAULT_MAX_TERMS) -> None:
        started, self.program = time.perf_counter(), FlatProgram(source)
        grounded = self.program.ground(max_terms)
        # Where a variable has no bounds only some of its values are searched, which proves nothing.
        super().__init__(
            grounded, time.perf_counter() - started, can_prove=not self.program.declarations.is_cut
        )


@dataclass(frozen=True)
class _Family:
    """Relations, or the domains of variables, in the order of their lines."""

    name: str
    numbers: Array
    lines: Array
    translate: Callable[[Translation, Array], Terms]


class FlatProgram:
    def __init__(self, source: Source) -> None:
        self.flat = parse(source)
        self.system, relations = relate(self.flat)
        self.plan = plan(self.system, relations)
        self.declarations = Declarations(self.system, self.plan)
        self._data = Data(self.system)
        self._families = self._find_families()
        self._lists = [f"{a.kind}{number}" for number, a in enumerate(self.system.arrangements, 1)]
        self._names: list[str] = []  # of the blocks
        self._translated = WeakKeyDictionary[World, list[Terms]]()

    def ground(self, max_terms: int) -> Grounded:
        blocks, data = self.declarations.blocks, dict[str, object]()
        texts = [self._declaration(number, block, data) for number, block in enumerate(blocks)]
        texts += map(arrangements.declaration, self.system.arrangements, self._lists)
        hooks: dict[str, Indexed] = {}
        for number, family in enumerate(self._families):
            texts.append(f"param lines{number}: list param holds{number}[lines{number}]: bool")
            texts.append(f"constraint holds{number}[line] for line in lines{number}")
            data[f"lines{number}"] = lines = family.lines[runs(family.lines)[:-1]]
            hooks[f"holds{number}"] = _Translated(self, number, lines)
        if self.flat.objective is not None:
            texts.append(f"param objective: int {'maximize' if self.flat.maximize else 'minimize'} objective")
            hooks["objective"] = _Translated(self, len(self._families), None)
        program = dsl.parse(text := "\n".join(texts), self.flat.text.source.name)
        self._name_blocks(set(re.findall(r"\w+", text)) - {"others"})
        params = tuple(node for node in program.params if node.name not in hooks)
        base = ground(replace(program, statements=params), data, max_terms)
        grounded = ground_again(base, self._relabelled(program), hooks)
        outputs = _Outputs(self, grounded)

        def bound(assignment: Array) -> Grounded:
            return replace(grounded.bound(assignment), outputs=outputs)

        return replace(grounded, outputs=outputs, bound=bound, warnings=[])

    def shown(self, grounded: Grounded, assignment: Array) -> list[tuple[Named, list[Any]]]:
        """The values of the file's outputs."""
        world = grounded.world.fork()
        world.names |= {array.name: array.assigned(world, assignment) for array in grounded.arrays}
        values = self._translation(world, self._output_waves).values.const
        return [
            (named, values[named.slots].astype(bool if named.is_boolean else np.int64).tolist())
            for named in self.flat.outputs
        ]

    def translated(self, world: World) -> list[Terms]:
        """For each family the proximity of each line, and last the objective."""
        if world not in self._translated:
            world.spend(len(self.plan.relations.inputs))
            translation = self._translation(world, self.plan.waves)
            totals = [
                world.algebra.total(family.translate(translation, family.numbers), runs(family.lines))
                for family in self._families
            ]
            self._translated[world] = [*totals, translation.values[np.array([self.flat.objective or 0])]]
        return self._translated[world]

    @cached_property
    def _output_waves(self) -> list[Array]:
        return self.plan.needed_for(join([named.slots for named in self.flat.outputs]))

    def _translation(self, world: World, waves: list[Array]) -> Translation:
        translation, frame = Translation(world, self.system, self.plan, self._data), Frame(world)
        for name, block in zip(self._names, self.declarations.blocks, strict=True):
            entries = (block.slots >= 0).nonzero()[0]
            inner, slots = Frame(world, len(entries)), block.slots[entries]
            values = as_numbers(inner, world.names[name].fetch_entries(inner, entries))
            tables = self.declarations.listed[slots]
            ranked = (tables >= 0).nonzero()[0]
            listed = translation.lookups.entries(tables[ranked], values[ranked])
            translation.give(slots, values.replaced(ranked, listed))
        for number, arrangement in enumerate(self.system.arrangements):
            variable = world.names[self._lists[number]].select(frame, [zeros(1)])
            slots = np.append(arrangement.slots, arrangement.order)
            translation.give(slots, arrangements.values(arrangement, frame, variable))
            if arcs := arrangements.arcs(arrangement, variable):
                translation.arcs[number] = arcs
        translation.define(waves)
        return translation

    def _find_families(self) -> list[_Family]:
        relations, line, numbers = self.plan.relations, self.flat.text.line, self.plan.constraints
        parts: list[tuple[str, Array, Array, Callable[[Translation, Array], Terms]]] = [
            (self.system.families[family], numbers[rows], relations.token, Translation.constraints)
            for family, rows in groups(relations.family[numbers])
        ]
        if len(slots := (self.system.is_variable & (self.system.declared_at >= 0)).nonzero()[0]):
            parts.append(("domain", slots, self.system.declared_at, Translation.domains))
        if len(circuits := np.flatnonzero([a.kind == "circuit" for a in self.system.arrangements])):
            tokens = np.array([arrangement.token for arrangement in self.system.arrangements])
            parts.append(("allowed_arcs", circuits, tokens, Translation.forbidden_arcs))
        families = []
        for name, numbers, tokens, translate in parts:
            numbers = numbers[tokens[numbers].argsort(kind="stable")]
            families.append(_Family(name, numbers, line[tokens[numbers]].astype(np.int64), translate))
        return families

    def _declaration(self, number: int, block: Block, data: dict[str, object]) -> str:
        sets = [f"{first}..{last}" for first, last in block.ranges] or ["names"]
        loops = ", ".join(f"i{axis} in {members}" for axis, members in enumerate(sets))
        index = ", ".join(f"i{axis}" for axis in range(len(sets)))
        if block.is_boolean:
            return f"var block{number}[{loops}]: bool"
        shape = [last - first + 1 for first, last in block.ranges] or [-1]
        data |= {f"low{number}": block.low.reshape(shape), f"high{number}": block.high.reshape(shape)}
        if not block.ranges:
            words = self.flat.text.words
            data["names"] = [
                words[slot] if slot < len(words) else f"#{slot}" for slot in block.slots.tolist()
            ]
        low, high = f"low{number}", f"high{number}"
        params = "param names: list " * (not block.ranges) + f"param {low}[{loops}], {high}[{loops}]: int"
        return f"{params} var block{number}[{loops}]: {low}[{index}]..{high}[{index}]"

    def _name_blocks(self, taken: set[str]) -> None:
        outputs = {named.name for named in self.flat.outputs}
        for block in self.declarations.blocks:
            name = block.name
            while name in taken or (name in outputs and not (block.is_faithful and name == block.name)):
                name += "_"
            taken.add(name)
            self._names.append(name)

    def _relabelled(self, program: syntax.Program) -> list[syntax.Statement]:
        """The statements, with the file's names and lines."""
        names, families, statements = iter(self._names), iter(self._families), list[syntax.Statement]()
        for node in program.statements:
            if isinstance(node, syntax.Var) and node.indices:
                node = replace(node, name=next(names))
            elif isinstance(node, syntax.Constraint) and node.clauses:
                family = next(families)
                place = Place(node.place.file, family.lines.item(0), 1, "")
                node = replace(node, name=family.name, place=place)
            statements.append(node)
        return statements


class _Translated(Indexed):
    """Whether each line of a family holds, or without `lines` the objective."""

    def __init__(self, program: FlatProgram, number: int, lines: Array | None) -> None:
        axes = [] if lines is None else [Axis(lines[-1:], shared=True, low=np.array([1]))]
        super().__init__(f"holds{number}", Layout(axes), False)
        self._program, self._number, self._lines = program, number, lines

    def fetch(self, frame: Frame, ranks: list[Terms]) -> Value:
        terms = self._program.translated(frame.world)[self._number]
        if self._lines is None:
            return Numbers(terms[ranks[0].const])
        return violation(frame.world, terms[self._lines.searchsorted(ranks[1].const + 1)])


class _Outputs(Outputs):
    """Those that are not among the variables already."""

    def __init__(self, program: FlatProgram, grounded: Grounded) -> None:
        super().__init__(grounded.world, grounded.program, grounded.arrays)
        self._program, self._grounded = program, grounded

    def values(self, assignment: Array, tolerated: type[ModelError] = ModelError) -> dict[str, Any]:
        outputs = {}
        for named, values in self._program.shown(self._grounded, assignment):
            axes = [
                Axis(np.array([max(b - a + 1, 0)]), shared=True, low=np.array([a])) for a, b in named.ranges
            ]
            if named.name not in self._arrays:
                outputs[named.name] = Layout(axes).nest(self._world, values)
        return outputs
