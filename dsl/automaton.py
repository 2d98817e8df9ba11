"""Runs Lark's LALR tables, several times as fast as its own loop.

An operand rises through a rule for each level of precedence, and these only hand it on. Where they end
depends on nothing but two states and the next token, so it is worked out once.
"""

from functools import cache
from typing import Any

from lark import Lark, Token
from lark.grammar import Rule
from lark.parsers.lalr_analysis import Shift

END = "$END"


class Tables:
    def __init__(self, lark: Lark) -> None:
        configuration: Any = lark.parse_interactive().parser_state.parse_conf
        self.actions, self.callbacks = configuration.states, configuration.callbacks
        self.start, self.end = configuration.start_state, configuration.end_state
        self.settled = cache(self._settled)

    def _settled(self, below: int, state: int, kind: str) -> tuple[int, Any, Any]:
        """The state after all reductions that hand a value on, and its action: None if it has none."""
        while True:
            action, argument = self.actions[state].get(kind, (None, None))
            if action in (None, Shift) or not _hands_on(argument):
                return state, action, argument
            state = self.actions[below][argument.origin.name][1]


class Automaton:
    def __init__(self, tables: Tables) -> None:
        self._tables = tables
        self._states = [tables.start, tables.start]  # twice, so that the top has always one below it
        self.values: list[Any] = []

    def expects(self, kind: str) -> bool:
        return kind in self._tables.actions[self._states[-1]]

    def feed(self, token: Token) -> bool:
        """Whether the grammar allows the token here. After END, `values` holds just the result."""
        tables, states, values, kind = self._tables, self._states, self.values, token.type
        while kind != END or states[-1] != tables.end:
            states[-1], action, argument = tables.settled(states[-2], states[-1], kind)
            if action is None:
                return False
            if action is Shift:
                states.append(argument)
                values.append(token)
                break
            kept = len(values) - len(argument.expansion)
            values[kept:] = [tables.callbacks[argument](values[kept:])]
            states[kept + 2 :] = [tables.actions[states[kept + 1]][argument.origin.name][1]]
        return True


def _hands_on(rule: Rule) -> bool:
    """Whether this is the case of a `?rule` that consists of just one other rule."""
    if len(rule.expansion) != 1 or rule.alias or not rule.options.expand1 or rule.options.empty_indices:
        return False
    return not rule.expansion[0].is_term and not rule.expansion[0].name.startswith("_")
