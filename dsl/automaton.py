"""Runs Lark's LALR tables, several times as fast as its own loop.

An operand rises through a rule for each level of precedence, and these only hand it on. Where they end
depends on nothing but two states and the next token, so it is worked out once.
"""

from collections.abc import Callable
from functools import cache
from typing import Any, NamedTuple

from lark import Lark
from lark.grammar import Rule
from lark.parsers.lalr_analysis import Shift

END = "$END"


class Reduction(NamedTuple):
    size: int
    build: Callable[[list[Any]], Any]
    origin: str


class Tables:
    def __init__(self, lark: Lark) -> None:
        configuration: Any = lark.parse_interactive().parser_state.parse_conf
        self.actions, self._callbacks = configuration.states, configuration.callbacks
        self.start, self.end = configuration.start_state, configuration.end_state
        self.settled = cache(self._settled)

    def _settled(self, below: int, state: int, kind: str) -> tuple[int, int | Reduction | None]:
        """The state once values are handed on, and then the state to shift to, or a reduction."""
        while True:
            action, rule = self.actions[state].get(kind, (None, None))
            if action in (None, Shift):
                return state, rule
            if not _hands_on(rule):
                return state, Reduction(len(rule.expansion), self._callbacks[rule], str(rule.origin.name))
            state = self.actions[below][rule.origin.name][1]


class Automaton:
    def __init__(self, tables: Tables) -> None:
        self._tables = tables
        self._states = [tables.start, tables.start]  # twice, so that the top has always one below it
        self.values: list[Any] = []

    def expects(self, kind: str) -> bool:
        """Whether a token may fit here. Only `acceptable` looks past the reductions."""
        return kind in self._tables.actions[self._states[-1]]

    def acceptable(self) -> list[str]:
        return [
            kind for kind in self._tables.actions[self._states[-1]] if kind.isupper() and self._accepts(kind)
        ]

    def _accepts(self, kind: str) -> bool:
        tables, states = self._tables, self._states[:]
        while kind != END or states[-1] != tables.end:
            states[-1], step = tables.settled(states[-2], states[-1], kind)
            if not isinstance(step, Reduction):
                return step is not None
            del states[len(states) - step.size :]
            states.append(tables.actions[states[-1]][step.origin][1])
        return True

    def feed(self, kind: str, token: object) -> bool:
        """Whether the grammar allows the token here. After END, `values` holds just the result."""
        tables, states, values = self._tables, self._states, self.values
        while kind != END or states[-1] != tables.end:
            states[-1], step = tables.settled(states[-2], states[-1], kind)
            if isinstance(step, int):
                states.append(step)
                values.append(token)
                break
            if step is None:
                return False
            size, build, origin = step
            kept = len(values) - size
            values[kept:] = [build(values[kept:])]
            states[kept + 2 :] = [tables.actions[states[kept + 1]][origin][1]]
        return True


def _hands_on(rule: Rule) -> bool:
    """Whether this is the case of a `?rule` that consists of just one other rule."""
    if len(rule.expansion) != 1 or rule.alias or not rule.options.expand1 or rule.options.empty_indices:
        return False
    return not rule.expansion[0].is_term and not rule.expansion[0].name.startswith("_")
