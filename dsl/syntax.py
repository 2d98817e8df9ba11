"""The syntax tree. Chains of one precedence are flat, so a long one costs no depth."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from operator import attrgetter
from typing import Any, TypeAlias, TypeVar, dataclass_transform

from lsm.dsl.errors import Place

GRAPH_TYPES = ("graph", "digraph")
OPPOSITES = {"==": "!=", "<": ">=", ">": "<=", "in": "not in"}
OPPOSITES |= {opposite: operator for operator, opposite in OPPOSITES.items()}
_T = TypeVar("_T")


@dataclass_transform(frozen_default=True)
def _node(cls: type[_T]) -> type[_T]:
    # Nodes compare by identity, and only the type checker freezes them: anything more would slow every parse.
    return dataclass(eq=False, repr=False)(cls)


@_node
class Expression:
    """`free_names` are those that it takes from its surroundings."""

    place: Place
    free_names = frozenset[str]()

    def __post_init__(self) -> None:
        names = self.free_names
        for child in children(self):
            if not (used := child.free_names) <= names:  # Most nodes can share the set of a child.
                names = used if names <= used else names | used
        self.free_names = names


@_node
class Literal(Expression):
    value: bool | int | float | str

    def __post_init__(self) -> None:
        pass


@_node
class Name(Expression):
    name: str

    def __post_init__(self) -> None:
        self.free_names = _only(self.name)


@lru_cache(maxsize=1024)
def _only(name: str) -> frozenset[str]:
    return frozenset([name])


@_node
class Unary(Expression):
    """`-a`, `+a` or `not a`."""

    operator: str
    operand: Expression


@_node
class Chain(Expression):
    """Operators of one precedence, applied from the left: `+ -`, `* / // %`, `|`, `&`, or one `**`."""

    operands: tuple[Expression, ...]
    operators: tuple[str, ...]
    places: tuple[Place, ...]


@_node
class Comparison(Chain):
    """`a < b <= c`, with `== != < <= > >=`, `in` and `not in`."""


@_node
class Logic(Expression):
    """`and` or `or` over any number of operands; `a -> b` stands as `not a or b`."""

    operator: str
    operands: tuple[Expression, ...]


@_node
class Range(Expression):
    low: Expression
    high: Expression
    step: Expression | None = None


@_node
class Slice(Expression):
    """`start:stop:step`, which stands only among the indices of an `Index`."""

    start: Expression | None
    stop: Expression | None
    step: Expression | None


@_node
class Text(Expression):
    """An f-string: its parts as text, joined."""

    parts: tuple[Expression, ...]


@_node
class Conditional(Expression):
    then: Expression
    test: Expression
    otherwise: Expression


@_node
class Index(Expression):
    base: Expression
    indices: tuple[Expression, ...]


@_node
class Field(Expression):
    base: Expression
    name: str


@_node
class Call(Expression):
    name: str
    arguments: tuple[Expression, ...]


@_node
class Display(Expression):
    """Items written out; `kind` is "tuple", "list" or "set"."""

    kind: str
    items: tuple[Expression, ...]


Pattern: TypeAlias = str | tuple["Pattern", ...]


@_node
class Loop:
    """`for pattern in source`, or an index set of a declaration, where the pattern may be left out.

    Only an index set has a `filter` of its own.
    """

    pattern: Pattern | None
    source: Expression
    filter: Expression | None = None


Clause: TypeAlias = Loop | Expression  # A bare expression is a filter.


@_node
class Comprehension(Expression):
    """`kind` is "list", "set" or "generator"."""

    kind: str
    item: Expression
    clauses: tuple[Clause, ...]

    def __post_init__(self) -> None:
        self.free_names = names_used(self.clauses, self.item)


@_node
class Type:
    """`kind` is int, float, bool, str, date, set, list, graph, digraph, table, member or permutation.

    `of` is the set in `member`, `permutation(S)` and `list(S)`; the rest is a table's.
    """

    place: Place
    kind: str
    of: Expression | None = None
    columns: dict[str, Type] = field(default_factory=dict)
    defaults: dict[str, Expression] = field(default_factory=dict)
    key: tuple[str, ...] = ()


@_node
class Declaration:
    place: Place
    name: str
    indices: tuple[Loop, ...]

    @cached_property
    def free_names(self) -> frozenset[str]:
        """The names that any part of the declaration uses."""
        parts = list(vars(self).values())
        for part in parts:
            parts += [part.of, *part.columns.values()] if isinstance(part, Type) else []
            for at, column in enumerate(part.columns if isinstance(part, Type) else ()):
                if default := part.defaults.get(column):
                    used = default.free_names.difference(list(part.columns)[:at])
                    parts += [Name(default.place, name) for name in used]
        return names_used(self.indices, *(part for part in parts if isinstance(part, Expression)))


@_node
class Param(Declaration):
    type: Type
    default: Expression | None


@_node
class Var(Declaration):
    type: Type


@_node
class Let(Declaration):
    value: Expression


@_node
class Constraint:
    """Hard if `penalty` is None. It `is_ranked` if an objective uses its total, which counts only there."""

    place: Place
    name: str | None
    condition: Expression
    penalty: Expression | None
    clauses: tuple[Clause, ...]
    is_ranked: bool = False


@_node
class Assert:
    place: Place
    condition: Expression
    message: Expression | None
    clauses: tuple[Clause, ...]


@_node
class Objective:
    place: Place
    maximize: bool
    value: Expression


@_node
class Output:
    place: Place
    name: str
    value: Expression


Statement: TypeAlias = Param | Var | Let | Constraint | Assert | Objective | Output


@_node
class Program:
    """A checked model, with every call of a built-in and the names of the lets that use themselves."""

    statements: tuple[Statement, ...]
    calls: tuple[Call, ...]
    recursive: frozenset[str]

    @property
    def params(self) -> list[Param]:
        return [statement for statement in self.statements if isinstance(statement, Param)]


def pattern_names(pattern: Pattern | None) -> list[str]:
    """The names that a pattern binds, from left to right."""
    if isinstance(pattern, str):
        return [pattern]
    return [name for part in pattern or () for name in pattern_names(part)]


def names_in(node: Statement) -> frozenset[str]:
    """The declared names that a statement uses."""
    match node:
        case Constraint(penalty=last) | Assert(message=last):
            return names_used(node.clauses, node.condition, *([last] if last else []))
        case Objective() | Output():
            return node.value.free_names
    return node.free_names


def rested_on(statements: Sequence[Statement], users: Sequence[Statement]) -> set[str]:
    """The names that some statements use, directly or through declarations."""
    names = set[str]().union(*map(names_in, users))
    for node in reversed(statements):
        if isinstance(node, Declaration) and node.name in names:
            names |= node.free_names
    return names


def names_used(clauses: Sequence[Clause], *bodies: Expression) -> frozenset[str]:
    """The names that some clauses, and the expressions inside them, take from their surroundings."""
    names = frozenset[str]().union(*[body.free_names for body in bodies])
    for clause in reversed(clauses):
        if isinstance(clause, Loop):
            names |= clause.filter.free_names if clause.filter else frozenset()
            names = names.difference(pattern_names(clause.pattern)) | clause.source.free_names
        else:
            names |= clause.free_names
    return names


_CHILDREN: dict[type, Callable[[Any], tuple[Expression, ...]]] = {
    Literal: lambda _: (),
    Name: lambda _: (),
    Unary: lambda node: (node.operand,),
    Chain: attrgetter("operands"),
    Comparison: attrgetter("operands"),
    Logic: attrgetter("operands"),
    Range: lambda node: tuple(filter(None, (node.low, node.high, node.step))),
    Slice: lambda node: tuple(filter(None, (node.start, node.stop, node.step))),
    Text: attrgetter("parts"),
    Conditional: attrgetter("then", "test", "otherwise"),
    Index: lambda node: (node.base, *node.indices),
    Field: lambda node: (node.base,),
    Call: attrgetter("arguments"),
    Display: attrgetter("items"),
    Comprehension: lambda node: (*(c.source if isinstance(c, Loop) else c for c in node.clauses), node.item),
}


def children(node: Expression) -> tuple[Expression, ...]:
    """The expressions directly inside one."""
    return _CHILDREN[type(node)](node)


def descendants(node: Expression) -> Iterator[Expression]:
    """An expression and all those inside it."""
    stack = [node]
    while stack:
        yield (node := stack.pop())
        stack += reversed(children(node))
