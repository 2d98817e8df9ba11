"""Outputs are worked out from a solution as data, so they add nothing to the circuit that is searched."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any

import numpy as np

from lsm.compiler.circuit import Terms
from lsm.compiler.columns import Array
from lsm.compiler.ground import lets
from lsm.compiler.ground.arrays import Indexed
from lsm.compiler.ground.frames import Frame
from lsm.compiler.ground.layout import Layout
from lsm.compiler.ground.plain import to_python
from lsm.compiler.ground.values import Value
from lsm.compiler.ground.variables import VariableArray
from lsm.compiler.ground.world import NeedsData, Undefined, World
from lsm.dsl import syntax
from lsm.dsl.errors import ModelError


class Outputs:
    def __init__(self, world: World, program: syntax.Program, arrays: list[VariableArray]) -> None:
        self._world, self._recursive = world, program.recursive
        self._arrays = {array.name: array for array in arrays}
        # The outputs, and the statements they rest on that have to be done again for each solution.
        self._steps: list[syntax.Var | syntax.Let | syntax.Output] = []
        needed: set[str] = set()
        for node in reversed(program.statements):
            if isinstance(node, syntax.Output):
                needed |= node.value.free_names
            elif isinstance(node, syntax.Var | syntax.Let) and node.name in needed & world.varying:
                needed |= (
                    syntax.names_used(node.indices, node.value) if isinstance(node, syntax.Let) else set()
                )
            else:
                continue
            self._steps.insert(0, node)

    def check(self) -> None:
        """Find the outputs' errors before any search, by grounding them in a circuit of their own."""
        world, unchecked = self._world.fork(), False
        if world.functions.is_called_in(*(n.value for n in self._steps if not isinstance(n, syntax.Var))):
            return  # A function that only reports is called on solutions alone, and may give anything.
        for node in self._steps:
            with world.statement(node.place):
                if not isinstance(node, syntax.Output):
                    self._declare(world, node, lambda array: array.declare(world))
                    continue
                try:
                    if faults := Frame(world).attempt(node.value)[1]:
                        faults.refuse_certain(world)
                except NeedsData:
                    unchecked = True
        if unchecked:  # What only data can express is tried on one assignment instead.
            self.values(np.zeros(len(self._world.circuit.sizes), np.int64), tolerated=Undefined)

    def values(self, assignment: Array, tolerated: type[ModelError] = ModelError) -> dict[str, Any]:
        """An output that fails is null, so that it cannot cost the solution it belongs to."""
        world, values = self._world.fork(), dict[str, Any]()
        for node in self._steps:
            with suppress(tolerated), world.statement(node.place):
                if isinstance(node, syntax.Output):
                    values[node.name] = None
                    values[node.name] = _json(Frame(world), node.value)
                else:
                    # If a float in it overflows, a let has no value.
                    world.names[node.name] = Lost(node.name, Layout(), True)
                    self._declare(world, node, lambda array: array.assigned(world, assignment))
        return values

    def _declare(
        self, world: World, node: syntax.Var | syntax.Let, bind: Callable[[VariableArray], Indexed]
    ) -> None:
        if isinstance(node, syntax.Var):
            world.names[node.name] = bind(self._arrays[node.name])
        else:
            world.names[node.name] = lets.define(world, node, node.name in self._recursive)


class Lost(Indexed):
    def fetch(self, frame: Frame, ranks: list[Terms]) -> Value:
        raise Undefined(f"'{self.name}' is undefined", frame.world.place)


def _json(frame: Frame, node: syntax.Expression) -> Any:
    """Lists that are written out convert item by item, so that an integer beside a float stays one."""
    if isinstance(node, syntax.Display) and node.kind != "set":
        return [_json(frame, item) for item in node.items]
    value = frame.evaluate(node)
    frame.insist()
    return to_python(frame.world, value)[0]
