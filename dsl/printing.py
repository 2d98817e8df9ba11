"""An expression as text again, with no more brackets than it needs."""

import json

from lsm.dsl import syntax
from lsm.dsl.syntax import Clause, Expression, Loop, Pattern

# From the loosest to the tightest.
_LEVELS = ("if", "or", "and", "not", "==", "|", "&", "..", "+ -", "* / // %", "sign", "**", "atom")
_PRECEDENCE = {operator: level for level, operators in enumerate(_LEVELS) for operator in operators.split()}
_BRACKETS = {"tuple": "()", "generator": "()", "list": "[]", "set": "{}"}


def unparse(node: Expression) -> str:
    match node:
        case syntax.Literal(value=value):
            return json.dumps(value, ensure_ascii=False)
        case syntax.Name(name=name):
            return name
        case syntax.Unary(operator=operator, operand=operand):
            return ("not " if operator == "not" else operator) + _operand(operand, _precedence(node))
        case syntax.Chain(operands=(first, *others), operators=operators):
            level = _precedence(node)
            # Only arithmetic groups from the left, so only there may a first operand of that level go bare.
            bare = level in (_PRECEDENCE["+"], _PRECEDENCE["*"])
            rest = (f" {sign} {_operand(o, level + 1)}" for sign, o in zip(operators, others, strict=True))
            return _operand(first, level if bare else level + 1) + "".join(rest)
        case syntax.Logic(operator=operator, operands=operands):
            return f" {operator} ".join(_operand(operand, _precedence(node) + 1) for operand in operands)
        case syntax.Range():
            low, high, *step = (_operand(part, _PRECEDENCE["+"]) for part in syntax.children(node))
            return " step ".join([f"{low}..{high}", *step])
        case syntax.Slice():
            bounds = (node.start, node.stop, *([node.step] if node.step else []))
            return ":".join(unparse(bound) if bound else "" for bound in bounds)
        case syntax.Text(parts=parts):
            text = "".join(map(_piece, parts))
            return f"f'{text}'"
        case syntax.Conditional(then=then, test=test, otherwise=otherwise):
            return f"{_operand(then, 1)} if {_operand(test, 1)} else {unparse(otherwise)}"
        case syntax.Index(base=base, indices=indices):
            return f"{_operand(base, _PRECEDENCE['atom'])}[{', '.join(map(unparse, indices))}]"
        case syntax.Field(base=base, name=name):
            return f"{_operand(base, _PRECEDENCE['atom'])}.{name}"
        case syntax.Call(name=name, arguments=(syntax.Comprehension(kind="generator") as generator,)):
            return name + unparse(generator)
        case syntax.Call(name=name, arguments=arguments):
            return f"{name}({', '.join(map(unparse, arguments))})"
        case syntax.Display(kind=kind, items=items):
            comma = "," if kind == "tuple" and len(items) == 1 else ""
            return (", ".join(map(unparse, items)) + comma).join(_BRACKETS[kind])
    assert isinstance(node, syntax.Comprehension)
    return " ".join([unparse(node.item), *map(_clause, node.clauses)]).join(_BRACKETS[node.kind])


def _piece(node: Expression) -> str:
    if isinstance(node, syntax.Literal) and isinstance(node.value, str):
        return unparse(node)[1:-1].replace("'", "\\'").replace("{", "{{").replace("}", "}}")
    return f"{{{unparse(node)}}}"


def _precedence(node: Expression) -> int:
    match node:
        case syntax.Conditional():
            return _PRECEDENCE["if"]
        case syntax.Logic(operator=operator):
            return _PRECEDENCE[operator]
        case syntax.Unary(operator=operator):
            return _PRECEDENCE["not" if operator == "not" else "sign"]
        case syntax.Comparison():
            return _PRECEDENCE["=="]
        case syntax.Chain(operators=operators):
            return _PRECEDENCE[operators[0]]
        case syntax.Range():
            return _PRECEDENCE[".."]
    return _PRECEDENCE["atom"]


def _operand(node: Expression, least: int) -> str:
    return unparse(node) if _precedence(node) >= least else f"({unparse(node)})"


def _clause(clause: Clause) -> str:
    if isinstance(clause, Loop):
        return f"for {_pattern(clause.pattern or '_')} in {_operand(clause.source, 1)}"
    return f"if {_operand(clause, 1)}"


def _pattern(pattern: Pattern) -> str:
    return pattern if isinstance(pattern, str) else f"({', '.join(map(_pattern, pattern))})"
