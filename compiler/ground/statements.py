"""Grounds a model statement by statement."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from lsm.compiler.circuit import Terms
from lsm.compiler.ground import lets
from lsm.compiler.ground.coercion import as_condition, as_numbers
from lsm.compiler.ground.data import bind_param, complete
from lsm.compiler.ground.evaluator import evaluate
from lsm.compiler.ground.formulas import Formulas
from lsm.compiler.ground.frames import Faults, Frame
from lsm.compiler.ground.loops import Turns
from lsm.compiler.ground.model import Family, Grounded, Objective
from lsm.compiler.ground.outputs import Outputs
from lsm.compiler.ground.registry import check_call
from lsm.compiler.ground.values import complement, zeros
from lsm.compiler.ground.variables import VariableArray
from lsm.compiler.ground.vectors import masked, possible
from lsm.compiler.ground.world import Symbols, World
from lsm.dsl import syntax
from lsm.dsl.errors import Place

MAX_TERMS = 10**8


def ground(program: syntax.Program, data: Mapping[str, object], max_terms: int = MAX_TERMS) -> Grounded:
    """Bind a model to its data and lower it to a circuit. Raises `ModelError` or `DataError`."""
    for call in program.calls:
        check_call(call)
    grounder = _Grounder(program, complete(program.params, data), max_terms)
    for statement in program.statements:
        with grounder.world.statement(statement.place):
            grounder.run(statement)
    return grounder.finish()


class _Grounder:
    def __init__(self, program: syntax.Program, data: Mapping[str, object], max_terms: int) -> None:
        self.program, self.data = program, data
        self.world = World(evaluate, Symbols(), max_terms, Place("<model>", 1, 1, ""))
        self.arrays: list[VariableArray] = []
        self.families: list[Family] = []
        self.objectives: list[Objective] = []
        self.penalties: list[Terms] | None = None
        self.undefined_penalties: list[Terms] = []

    def run(self, node: syntax.Statement) -> None:
        world = self.world
        if isinstance(node, syntax.Param):
            world.names[node.name] = bind_param(world, node, self.data)
        elif isinstance(node, syntax.Var):
            self.arrays.append(VariableArray(world, node))
            world.names[node.name] = self.arrays[-1].declare(world)
            world.varying.add(node.name)
        elif isinstance(node, syntax.Let):
            if not world.varying.isdisjoint(syntax.names_used(node.indices, node.value)):
                world.varying.add(node.name)
            world.names[node.name] = lets.define(world, node, node.name in self.program.recursive)
        elif isinstance(node, syntax.Constraint):
            self._constraint(node)
        elif isinstance(node, syntax.Objective):
            self._objective(node)

    def _constraint(self, node: syntax.Constraint) -> None:
        world, outer = self.world, Frame(self.world)
        turns, defined = Turns(outer, node.clauses), _Defined(node.place.line)
        frames, proximities, penalties = [], [], []
        for frame in turns:
            value = frame.evaluate(node.condition)
            world.place = node.condition.place
            condition = as_condition(world, value)
            h = masked(world, frame.present, condition.h())
            if faults := frame.take_faults():
                h = masked(world, complement(defined.require(frame, faults)), h)
            if node.penalty:
                due = masked(world, frame.present, complement(condition.truth()))
                penalties.append(self._penalty(frame, node.penalty, due, defined))
            frames.append(frame)
            proximities.append(h.compact())
        if turns.deferred:
            defined.require(outer, Faults.merge([part.faults for part in turns.deferred]))
        soft = node.penalty is not None
        h = Terms.concat(proximities)
        self.families.append(Family(node.name, node.place.line, soft, h, frames, node.condition))
        self.families += defined.families()
        if soft:
            self.penalties = [*(self.penalties or []), *penalties]
            self.undefined_penalties += defined.truths

    def _penalty(self, frame: Frame, node: syntax.Expression, due: Terms, defined: "_Defined") -> Terms:
        inner = frame.child(possible(due))
        value = inner.evaluate(node)
        self.world.place = node.place
        price = as_numbers(inner, value)
        frame.absorb(inner, due[inner.rows])
        if faults := frame.take_faults():
            defined.require(frame, faults)
        return masked(self.world, due[inner.rows], price)

    def _objective(self, node: syntax.Objective) -> None:
        frame, defined = Frame(self.world), _Defined(node.place.line)
        value = frame.evaluate(node.value)
        self.world.place = node.value.place
        number, faults = as_numbers(frame, value), frame.take_faults()
        undefined = defined.require(frame, faults) if faults else zeros(1)
        self.objectives.append(Objective(number, node.maximize, undefined, node.place.line, node.value))
        self.families += defined.families()

    def finish(self) -> Grounded:
        world = self.world
        if self.penalties is not None:
            soft = next(s for s in self.program.statements if isinstance(s, syntax.Constraint) and s.penalty)
            with world.statement(soft.place):
                self.objectives[:1] = [self._with_penalties(self.penalties)]
        outputs = Outputs(world, self.program, self.arrays)
        outputs.check()
        empty = next(filter(None, (array.empty_domain() for array in self.arrays)), None)
        plain = frozenset(s.name for s in self.program.statements if isinstance(s, syntax.Var | syntax.Param))
        formulas = Formulas(world.numeric, plain)
        return Grounded(world.circuit, self.arrays, self.families, self.objectives, empty, outputs, formulas)

    def _with_penalties(self, penalties: list[Terms]) -> Objective:
        algebra = self.world.algebra
        nothing = Objective(zeros(1), False, zeros(1), self.world.place.line, None)
        first = self.objectives[0] if self.objectives else nothing
        prices = algebra.affine(Terms.concat(penalties), -1 if first.maximize else 1)
        parts = Terms.concat([first.value, prices])
        faults = Terms.concat([first.undefined, *self.undefined_penalties])
        value = algebra.total(parts, np.array([0, len(parts)]))
        return replace(first, value=value, undefined=algebra.maximum(faults, np.array([0, len(faults)])))


class _Defined:
    """The hard constraints that keep the turns of one statement defined."""

    def __init__(self, line: int) -> None:
        self.line = line
        self.truths: list[Terms] = []
        self._frames: list[Frame] = []

    def require(self, frame: Frame, faults: Faults) -> Terms:
        """Refuse the faults that data decides and forbid the others. Returns which rows are undefined."""
        world = frame.world
        faults = faults.given(world, None if frame.present is None else frame.present[faults.rows])
        faults.refuse_certain(world)
        undefined = faults.by_row(world, frame.size)[0]
        self._frames.append(frame.child(rows := possible(undefined)))
        self.truths.append(undefined[rows])
        return undefined

    def families(self) -> list[Family]:
        h = Terms.concat(self.truths)
        return [Family("defined", self.line, False, h, self._frames)] if len(h) else []
