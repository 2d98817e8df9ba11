"""Grounds a model statement by statement."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np

from lsm.compiler.circuit import Overflow, Terms
from lsm.compiler.columns import Array
from lsm.compiler.foreign.library import LIMITS, Library
from lsm.compiler.ground import lets
from lsm.compiler.ground.arrays import Indexed
from lsm.compiler.ground.assertions import check_assertion
from lsm.compiler.ground.coercion import as_condition, as_numbers
from lsm.compiler.ground.data import bind_param, complete
from lsm.compiler.ground.evaluator import evaluate
from lsm.compiler.ground.formulas import Formulas
from lsm.compiler.ground.frames import Faults, Frame
from lsm.compiler.ground.join_plans import with_premise
from lsm.compiler.ground.layout import Layout
from lsm.compiler.ground.links import Link, chained_permutations, link, with_links_first
from lsm.compiler.ground.list_arrays import ListArray
from lsm.compiler.ground.loops import Turns
from lsm.compiler.ground.model import Family, Grounded, Objective
from lsm.compiler.ground.outputs import Lost, Outputs
from lsm.compiler.ground.registry import BUILT_INS, check_call
from lsm.compiler.ground.runs import total_over_runs
from lsm.compiler.ground.templates import evaluate_alike
from lsm.compiler.ground.values import Condition, complement, zeros
from lsm.compiler.ground.variables import VariableArray
from lsm.compiler.ground.vectors import masked, possible
from lsm.compiler.ground.world import Symbols, Undefined, World
from lsm.dsl import syntax
from lsm.dsl.errors import Caution, DataError, Place
from lsm.dsl.names import unused
from lsm.dsl.shorthands import penalty_due

MAX_TERMS = 10**8


def ground(
    program: syntax.Program,
    data: Mapping[str, object],
    max_terms: int = MAX_TERMS,
    functions: Mapping[str, Any] | None = None,
    blocks: Sequence[Any] = (),
) -> Grounded:
    """Bind a model to its data and lower it to a circuit. Raises `ModelError` or `DataError`."""
    library = Library(functions or {})
    for name in library.keys() & {*BUILT_INS, "permutation"}:
        raise DataError(f"'{name}' is a built-in function; give yours another name")
    for call in program.calls:
        check_call(call, library)
    data, limits = complete(program.params, data), list(LIMITS)
    while True:
        world = World(evaluate, Symbols(), max_terms, Place("<model>", 1, 1, ""))
        world.functions, world.blocks, library.limit = library, blocks, limits.pop(0)
        try:
            return _ground(program, world, data)
        except Undefined as error:
            if not (isinstance(error.__context__, Overflow) and library.is_limit_used and limits):
                raise


def ground_again(
    model: Grounded, statements: Sequence[syntax.Statement], names: dict[str, Indexed]
) -> Grounded:
    """Other statements over a model's parameters, and over more data by name."""
    world = model.world.fork()
    world.names, world.varying = world.names | names, set()
    kept = tuple(node for node in statements if not isinstance(node, syntax.Param))
    return _ground(replace(model.program, statements=kept), world, {})


def _ground(program: syntax.Program, world: World, data: Mapping[str, object]) -> Grounded:
    grounder, chained = _Grounder(program, world), chained_permutations(program)
    statements = list(program.statements)
    has_lists = chained or any(isinstance(s, syntax.Var) and s.type.kind == "list" for s in statements)
    steps: list[syntax.Statement | Link] = [*statements]
    for step in with_links_first(statements) if has_lists else steps:
        with world.statement(step.place):
            if isinstance(step, Link):
                link(world, step)
            elif isinstance(step, syntax.Param):
                world.names[step.name] = bind_param(world, step, data)
            elif isinstance(step, syntax.Var):
                grounder.declare(step, step.type.kind == "list" or step.name in chained)
            elif isinstance(step, syntax.Assert):
                check_assertion(world, step)
            else:
                grounder.run(step)
    return grounder.finish()


def _series(statements: Sequence[syntax.Statement]) -> dict[syntax.Statement, list[syntax.Constraint]]:
    """The stretches of hard constraints with no loops, as a program would write them out, by their first."""
    series: list[list[syntax.Constraint]] = [[]]
    for node in statements:
        if not isinstance(node, syntax.Constraint):
            series += [[]] if series[-1] else []
        elif not (node.clauses or node.penalty):
            series[-1].append(node)
    return {nodes[0]: nodes for nodes in series if nodes}


class _Grounder:
    def __init__(self, program: syntax.Program, world: World) -> None:
        self.program, self.world = program, world
        self.arrays: list[VariableArray] = []
        self.families: list[Family] = []
        self.objectives: list[Objective] = []
        self.penalties: list[Terms] | None = None
        self.undefined_penalties: list[Terms] = []
        self.warnings: list[Caution] = []
        self._series = _series(program.statements)
        self._ready: dict[syntax.Constraint, Terms] = {}  # h of those that were ground with an earlier one

    def declare(self, node: syntax.Var, is_dealt: bool) -> None:
        self.arrays.append((ListArray if is_dealt else VariableArray)(self.world, node))
        self.world.names[node.name] = self.arrays[-1].declare(self.world)
        self.world.varying.add(node.name)

    def run(self, node: syntax.Statement) -> None:
        world = self.world
        if isinstance(node, syntax.Let):
            if not world.varying.isdisjoint(syntax.names_used(node.indices, node.value)):
                world.varying.add(node.name)
            world.names[node.name] = lets.define(world, node, node.name in self.program.recursive)
        elif isinstance(node, syntax.Constraint):
            if node in self._series:
                self._ground_alike(self._series[node])
            if (h := self._ready.pop(node, None)) is None:
                self._constraint(node)
            else:
                self.families.append(
                    Family(node.name, node.place.line, False, h, [Frame(world)], node.condition)
                )
        elif isinstance(node, syntax.Objective):
            self._objective(node)

    def _ground_alike(self, nodes: Sequence[syntax.Constraint]) -> None:
        for part in evaluate_alike(Frame(self.world), [node.condition for node in nodes], Condition):
            with suppress(Overflow):  # which each will report for itself
                h = as_condition(self.world, part.value).h()
                self._ready |= {nodes[at]: h[row : row + 1] for row, at in enumerate(part.positions)}

    def _constraint(self, node: syntax.Constraint) -> None:
        world, outer = self.world, Frame(self.world)
        bodies = [node.condition, *([node.penalty] if node.penalty else [])]
        clauses = with_premise(world, node)
        turns, defined = Turns(outer, clauses, bodies), _Defined(node.place.line)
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
        if node.clauses and not len(h) and len(clauses) == len(node.clauses):
            what = f"'{node.name}'" if node.name else "this constraint"
            self.warnings.append(Caution(f"the loops of {what} never turn, so it has no effect", node.place))
        if soft and not node.is_ranked:
            total = total_over_runs(Frame(world), penalty_due(node), node.clauses, of_proximity=False)
            self.penalties = [*(self.penalties or []), *(penalties if total is None else [total])]
            self.undefined_penalties += defined.truths

    def _penalty(self, frame: Frame, node: syntax.Expression, due: Terms, defined: "_Defined") -> Terms:
        inner = frame.under(lambda: due, possible(due))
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
        self._add_penalties()
        if world.lists:
            with world.statement(world.place):
                world.circuit.deals = world.lists.deals
        outputs = Outputs(world, self.program, self.arrays)
        outputs.check()
        empty = next(filter(None, (array.empty_domain() for array in self.arrays)), None)
        plain = frozenset(s.name for s in self.program.statements if isinstance(s, syntax.Var | syntax.Param))
        formulas = Formulas(world.numeric, plain)
        parts = self.arrays, self.families, self.objectives, empty, outputs, formulas
        warnings = sorted([*self.warnings, *unused(self.program)], key=lambda warning: warning.place or ())
        model: Grounded = Grounded(self.program, world, *parts, lambda a: self._bound(model, a), warnings)
        return model

    def _bound(self, model: Grounded, assignment: Array) -> Grounded:
        again = _Grounder(self.program, world := self.world.fork())
        world.is_bound = True
        world.names |= {array.name: array.assigned(world, assignment) for array in self.arrays}
        for node in self.program.statements:
            if not isinstance(node, syntax.Let) or node.name in world.varying:
                try:
                    with world.statement(node.place):
                        again.run(node)
                except Undefined:  # a float overflowed
                    again._lose(node)
        again._add_penalties()
        return replace(model, world=world, constraints=again.families, objectives=again.objectives)

    def _lose(self, node: syntax.Statement) -> None:
        line, one = node.place.line, Terms.constant(1, 1)
        if isinstance(node, syntax.Let):
            self.world.names[node.name] = Lost(node.name, Layout(), True)
            return
        self.families.append(Family("defined", line, False, one, [Frame(self.world)]))
        if isinstance(node, syntax.Objective):
            self.objectives.append(Objective(zeros(1), node.maximize, one, line, node.value))
        elif isinstance(node, syntax.Constraint) and node.penalty and not node.is_ranked:
            self.penalties, self.undefined_penalties = self.penalties or [], [one]

    def _add_penalties(self) -> None:
        if self.penalties is not None:
            soft = next(s for s in self.program.statements if isinstance(s, syntax.Constraint) and s.penalty)
            with self.world.statement(soft.place):
                self.objectives[:1] = [self._with_penalties(self.penalties)]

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
        if not world.is_bound:
            faults.refuse_certain(world)
        undefined = faults.by_row(world, frame.size)[0]
        self._frames.append(frame.child(rows := possible(undefined)))
        self.truths.append(undefined[rows])
        return undefined

    def families(self) -> list[Family]:
        h = Terms.concat(self.truths)
        return [Family("defined", self.line, False, h, self._frames)] if len(h) else []
