"""The built-in functions by name. To add one, mark it `@built_in` in a module that `__init__` lists."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import TypeVar

from lsm.compiler.foreign import Function
from lsm.compiler.ground.values import Value
from lsm.dsl import hints, syntax
from lsm.dsl.errors import ModelError

_Function = TypeVar("_Function", bound=Callable[..., Value])


@dataclass(frozen=True)
class BuiltIn:
    """`function` takes a frame and a column for each argument."""

    usage: str
    least: int
    most: int | None
    function: Callable[..., Value]
    takes_bag: bool
    measure: str | None


BUILT_INS: dict[str, BuiltIn] = {}
MEASURES: dict[str, str] = {}


def built_in(usage: str, takes_bag: bool = False, h: str = "") -> Callable[[_Function], _Function]:
    """Register a function. `usage` spells a call: `x?` may be left out, and `...` stands for any more.

    It `takes_bag` if the order of its first argument's items does not matter. A constraint names its `h`
    for `lsm inspect`, as in "overlap: the total length by which pairs of tasks overlap".
    """
    measure, _, meaning = h.partition(": ")
    name, _, parameters = usage.partition("(")
    names = parameters.rstrip(")").split(", ")
    required = [name for name in names if name != "..." and not name.endswith("?")]

    def register(function: _Function) -> _Function:
        most = None if "..." in names else len(names)
        BUILT_INS[name] = BuiltIn(usage, len(required), most, function, takes_bag, measure or None)
        MEASURES.update({measure: meaning} if measure else {})
        return function

    return register


def check_call(call: syntax.Call, functions: Mapping[str, Function]) -> None:
    """Refuse an unknown function or a wrong number of arguments, even where no loop ever reaches it."""
    known, given = BUILT_INS.get(call.name), len(call.arguments)
    if function := functions.get(call.name):
        try:
            if function.signature:
                function.signature.bind(*call.arguments)
        except TypeError as error:
            raise ModelError(f"{call.name} cannot be called like this: {error}", call.place) from None
        return
    if known is None:
        hint = hints.for_function(call.name, [*BUILT_INS, *functions])
        raise ModelError(f"unknown function '{call.name}'{hint}", call.place)
    if given < known.least or given > (known.most or given):
        message = f"{call.name} cannot take {given} argument{'s' * (given != 1)}; the form is {known.usage}"
        raise ModelError(message, call.place)
