"""The functions that a model was given, and what has been found out about them."""

import logging
import re
from collections.abc import Mapping, Sequence
from typing import Any

from lsm.compiler.foreign.forms import Form
from lsm.compiler.foreign.function import Function
from lsm.compiler.foreign.routine import Callee, Routine
from lsm.dsl import syntax

# Nothing is known of a result, but the circuit needs bounds. It gets the widest with which nothing overflows.
LIMITS = (1e100, 2**46, 2**38, 2**29, 2**24, 2**19, 2**14, 2**10)

_log = logging.getLogger("lsm")


class Library(dict[str, Function]):
    def __init__(self, callables: Mapping[str, Any]) -> None:
        super().__init__({name: Function(name, function) for name, function in callables.items()})
        self.limit = LIMITS[0]
        self.is_limit_used = False
        self.too_slow: set[str] = set()  # to tabulate
        self._callees: list[Callee] = []
        self._slow: set[str] = set()

    def is_called_in(self, *nodes: syntax.Expression) -> bool:
        parts = (part for node in (nodes if self else ()) for part in syntax.descendants(node))
        return any(isinstance(part, syntax.Call) and part.name in self for part in parts)

    def callee(self, function: Function, forms: Sequence[Form], takes_floats: bool) -> Callee:
        """Compiled on first use, if it can be."""
        for known in self._callees:
            if (known.function, known.forms, known.takes_floats) == (function, forms, takes_floats):
                return known
        self._callees.append(callee := Callee(function, forms, takes_floats, kind=function.declared))
        try:
            callee.compile()
        except Exception as error:
            if function.name not in self._slow:
                self._slow.add(function.name)
                _log.warning(
                    "note: '%s' takes the slow path: it runs as Python, with its results cached, "
                    "since Numba cannot compile it (%s)",
                    function.name,
                    _reason(error),
                )
        return callee

    def give_up_tabulating(self, name: str) -> None:
        self.too_slow.add(name)
        _log.warning("note: '%s' would take too long to tabulate, so the search calls it instead", name)

    def routine(self, callee: Callee) -> Routine:
        if callee.kind is bool:
            return Routine(callee, 1)
        self.is_limit_used = True
        return Routine(callee, float(self.limit) if callee.kind is float else min(self.limit, LIMITS[1]))


def _reason(error: Exception) -> str:
    if "Untyped global name 'target'" in str(error):
        return "it is not a plain function"
    lines = re.sub(r"\x1b\[[\d;]*m", "", str(error)).splitlines()
    telling = (line for line in lines if line.strip() and not line.startswith("Failed in"))
    return next(telling, type(error).__name__).strip()[:160]
