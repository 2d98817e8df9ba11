"""`assert`, and the text that its messages are made of."""

import json

import numpy as np

from lsm.compiler.ground.arithmetic import joined_texts
from lsm.compiler.ground.coercion import as_condition
from lsm.compiler.ground.frames import Frame
from lsm.compiler.ground.loops import Turns
from lsm.compiler.ground.plain import from_python, to_python
from lsm.compiler.ground.registry import built_in
from lsm.compiler.ground.values import Value
from lsm.compiler.ground.world import World
from lsm.dsl import syntax
from lsm.dsl.errors import DataError
from lsm.dsl.printing import unparse


def check_assertion(world: World, node: syntax.Assert) -> None:
    if varying := sorted(world.varying & syntax.names_in(node)):
        raise world.error(
            f"an assert checks data, but '{varying[0]}' depends on a variable; use a constraint"
        )
    turns = Turns(Frame(world), node.clauses)
    for frame in turns:
        value = frame.evaluate(node.condition)
        world.place = node.condition.place
        failing = np.flatnonzero(as_condition(world, value).truth().const == 0)
        frame.insist()
        if len(failing):
            first, message = (
                frame.child(failing[:1]),
                f"the data breaks the assertion {unparse(node.condition)}",
            )
            if node.message:
                message = _texts(world, first.evaluate(node.message))[0]
                first.insist()
            raise DataError(first.with_turn(message, 0), node.place)
    for part in turns.deferred:
        part.faults.refuse_certain(world)


def evaluate_text(node: syntax.Text, frame: Frame) -> Value:
    parts = [_texts(frame.world, frame.evaluate(part)) for part in node.parts] or [[""] * frame.size]
    return joined_texts(frame.world, parts)


@built_in("str(x)")
def _str(frame: Frame, value: Value) -> Value:
    return from_python(frame.world, _texts(frame.world, value))


def _texts(world: World, value: Value) -> list[str]:
    if not value.is_data:
        raise world.needs_data("a value that is turned into text")
    things = to_python(world, value)
    return [thing if isinstance(thing, str) else json.dumps(thing, ensure_ascii=False) for thing in things]
