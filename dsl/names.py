"""Checks that need no data: every name is declared once and before it is used, and every type is one."""

from dataclasses import replace

from lsm.dsl import syntax
from lsm.dsl.errors import Caution, ModelError, suggest
from lsm.dsl.nesting import MAX_NESTING, TOO_DEEP, room_to_recurse
from lsm.dsl.shorthands import total_name, total_penalty
from lsm.dsl.syntax import GRAPH_TYPES, Clause, Declaration, Expression, Loop, Statement, Type

_SCALAR_TYPES = ("int", "float", "bool", "str", "date")
_COLUMN_TYPES = (*_SCALAR_TYPES, "set", "list")
_PARAM_TYPES = (*_COLUMN_TYPES, *GRAPH_TYPES)
_DOMAINS = "bool, a set such as 1..n, or permutation(S)"
# These nest without brackets, which the lexer counts.
_NESTING = (syntax.Unary, syntax.Conditional, syntax.Field, syntax.Index)


def check_names(statements: list[Statement]) -> syntax.Program:
    """Check the statements, and settle which of their types are built in."""
    checker = _Checker(statements)
    checked = checker.checked
    for statement in statements:
        checked.append(checker.statement(statement))
    if any(total in checker.declared for total in checker.soft):
        ranked = syntax.rested_on(checked, [node for node in checked if isinstance(node, syntax.Objective)])
        for at, node in enumerate(checked):
            if isinstance(node, syntax.Constraint) and node.penalty and total_name(node.name or "") in ranked:
                checked[at] = replace(node, is_ranked=True)
    return syntax.Program(tuple(checked), tuple(checker.calls), frozenset(checker.recursive))


def unused(program: syntax.Program) -> list[Caution]:
    """A warning for each variable and parameter that makes no difference to any result."""
    users = [node for node in program.statements if not isinstance(node, syntax.Param | syntax.Let)]
    with room_to_recurse():
        used = syntax.rested_on(program.statements, users)
    return [
        Caution(f"nothing uses the {kind} '{node.name}'", node.place)
        for node in program.statements
        for kind, declaration in (("parameter", syntax.Param), ("variable", syntax.Var))
        if isinstance(node, declaration) and node.name not in used
    ]


class _Checker:
    def __init__(self, statements: list[Statement]) -> None:
        self.everything = {s.name: s for s in reversed(statements) if isinstance(s, Declaration)}
        self.declared: dict[str, Declaration] = {}
        self.outputs: dict[str, syntax.Output] = {}
        self.calls: list[syntax.Call] = []
        self.recursive: set[str] = set()
        self.current: Statement | None = None
        self.checked: list[Statement] = []
        self.soft: dict[str, list[syntax.Constraint]] = {}  # by the name of their total
        for node in statements:
            if isinstance(node, syntax.Constraint) and node.penalty and node.name:
                self.soft.setdefault(total_name(node.name), []).append(node)

    def statement(self, node: Statement) -> Statement:
        self.current = node
        if isinstance(node, Declaration):
            return self.declaration(node)
        if isinstance(node, syntax.Constraint | syntax.Assert):
            scope = self.clauses(node.clauses, frozenset())
            self.expression(node.condition, scope)
            if last := node.message if isinstance(node, syntax.Assert) else node.penalty:
                self.expression(last, scope)
            return node
        self.expression(node.value, frozenset())
        if isinstance(node, syntax.Output) and self.outputs.setdefault(node.name, node) is not node:
            line = self.outputs[node.name].place.line
            raise ModelError(f"the output '{node.name}' is already declared, on line {line}", node.place)
        return node

    def declaration(self, node: syntax.Param | syntax.Var | syntax.Let) -> Statement:
        if node.name in self.declared:
            line = self.declared[node.name].place.line
            raise ModelError(f"'{node.name}' is already declared, on line {line}", node.place)
        scope = self.clauses(node.indices, frozenset())
        if isinstance(node, syntax.Let):
            if node.indices:
                self.declared[node.name] = node
            self.expression(node.value, scope)
        elif isinstance(node, syntax.Var):
            node = replace(node, type=self.domain(node.type, scope))
        else:
            node = replace(node, type=self.type(node.type, scope, _PARAM_TYPES))
            if node.default:
                self.expression(node.default, scope)
        self.declared[node.name] = node
        return node

    def type_word(self, node: Type, scope: frozenset[str]) -> str | None:
        """The bare word that a type consists of, unless it is the user's name for something like a set."""
        if not isinstance(node.of, syntax.Name) or node.of.name in scope:
            return None
        owner = self.declared.get(node.of.name)
        no_set = isinstance(owner, syntax.Param) and owner.type.kind in (*_SCALAR_TYPES, *GRAPH_TYPES)
        return node.of.name if owner is None or (no_set and owner.name in _PARAM_TYPES) else None

    def type(self, node: Type, scope: frozenset[str], words: tuple[str, ...]) -> Type:
        if node.of is None:
            if "graph" not in words:
                raise ModelError("a table cannot be declared here; declare it as a parameter", node.place)
            columns = {name: self.type(kind, scope, _COLUMN_TYPES) for name, kind in node.columns.items()}
            for at, name in enumerate(columns):
                if name in node.defaults:
                    self.expression(node.defaults[name], scope.union(list(columns)[:at]))
            return replace(node, columns=columns)
        word = self.type_word(node, scope)
        if word in words:
            return Type(node.place, str(word))
        if word is not None and word not in self.everything:
            hint = suggest(word, [*words, *self.declared]) or f"; expected {', '.join(words)} or a set"
            raise ModelError(f"unknown type '{word}'{hint}", node.place)
        self.expression(node.of, scope)
        return node

    def domain(self, node: Type, scope: frozenset[str]) -> Type:
        word = self.type_word(node, scope)
        if word != "bool" and word in (*_PARAM_TYPES, "permutation"):
            raise ModelError(f"a variable needs a finite domain, not '{word}': {_DOMAINS}", node.place)
        call = node.of
        if not isinstance(call, syntax.Call) or call.name not in ("permutation", "list"):
            return self.type(node, scope, ("bool",))
        if len(call.arguments) != 1:
            raise ModelError(f"{call.name}(S) takes one set", node.place)
        self.expression(call.arguments[0], scope)
        return Type(node.place, call.name, call.arguments[0])

    def clauses(self, clauses: tuple[Clause, ...], scope: frozenset[str], depth: int = 0) -> frozenset[str]:
        for clause in clauses:
            if isinstance(clause, Loop):
                self.expression(clause.source, scope, depth)
                scope = scope.union(syntax.pattern_names(clause.pattern))
                if clause.filter:
                    self.expression(clause.filter, scope, depth)
            else:
                self.expression(clause, scope, depth)
        return scope

    def expression(self, node: Expression, scope: frozenset[str], depth: int = 0) -> None:
        if isinstance(node, syntax.Name):
            return self.name(node, scope)
        if isinstance(node, syntax.Comprehension):
            return self.expression(node.item, self.clauses(node.clauses, scope, depth), depth)
        if isinstance(node, syntax.Call):
            if node.name in scope or node.name in self.declared:
                message = f"'{node.name}' is a name in this model, not a function; index it with [...]"
                raise ModelError(message, node.place)
            self.calls.append(node)
        nests = isinstance(node, _NESTING) or (isinstance(node, syntax.Chain) and node.operators[0] == "**")
        if nests and depth > MAX_NESTING:
            raise ModelError(TOO_DEEP, node.place)
        for child in syntax.children(node):
            self.expression(child, scope, depth + nests)

    def name(self, node: syntax.Name, scope: frozenset[str]) -> None:
        name = node.name
        if name in scope:
            return
        if name in self.declared:
            if self.declared[name] is self.current:
                self.recursive.add(name)
            return
        if name.endswith(")"):
            return self.total(node)
        owner = self.everything.get(name)
        if owner is None and total_name(name) in self.soft:
            raise ModelError(f"'{name}' is a soft constraint; its total is {total_name(name)}", node.place)
        if owner is None and name in self.outputs:
            raise ModelError(
                f"'{name}' is an output, which nothing else can use; name it with 'let'", node.place
            )
        if owner is self.current:
            raise ModelError(f"'{name}' is defined in terms of itself, which is a cycle", node.place)
        if owner is not None:
            raise ModelError(
                f"'{name}' is used before it is declared, on line {owner.place.line}", node.place
            )
        hint = suggest(name, [*sorted(scope), *self.declared, "true", "false"])
        raise ModelError(f"unknown name '{name}'{hint}", node.place)

    def total(self, node: syntax.Name) -> None:
        """The first use of `penalty(label)` declares it, as a let."""
        if node.name not in self.soft:
            hint = suggest(node.name, self.soft, likeness=0.8)
            raise ModelError(f"{node.name} names no soft constraint{hint}", node.place)
        parts = self.soft[node.name]
        if parts[-1] not in self.checked:
            message = f"{node.name} is used before its constraint is complete, on line {parts[-1].place.line}"
            raise ModelError(message, node.place)
        place, joints = parts[0].place, len(parts) - 1
        totals = tuple(map(total_penalty, parts))
        value = syntax.Chain(place, totals, ("+",) * joints, (place,) * joints) if joints else totals[0]
        self.declared[node.name] = let = syntax.Let(place, node.name, (), value)
        self.checked.append(let)
