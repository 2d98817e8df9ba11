"""The judge's own parser: model text in, statements out. An expression is a tuple led by its kind."""

import ast
import re
from typing import NamedTuple

TOKEN = re.compile(
    r"""(?P<blank>\s+|\#.*)
      | (?P<number>(\d[\d_]*(\.(?!\.)\d*)?|\.\d+)([eE][+-]?\d+)?)
      | (?P<string>"(\\.|[^"\\\n])*"|'(\\.|[^'\\\n])*')
      | (?P<name>[^\W\d]\w*)
      | (?P<symbol>\.\.|->|\*\*|//|[<>=!]=|\S)""",
    re.VERBOSE,
)
COMPARISONS = ("==", "!=", "<", "<=", ">", ">=", "in")
LOOSEST_FIRST = (("|",), ("&",), ("..",), ("+", "-"), ("*", "/", "//", "%"))


class Token(NamedTuple):
    kind: str
    text: str
    line: int


class Statement(NamedTuple):
    keyword: str
    line: int
    name: str | None = None
    loops: tuple = ()  # A declaration's index sets, or the `for` and `if` clauses of a constraint.
    type: tuple | None = None
    body: tuple | None = None
    penalty: tuple | None = None


def parse(source):
    parser = Parser(source)
    statements = []
    while parser.peek().kind != "end":
        statements += parser.statement()
        parser.accept(";")
    return statements


def tokenize(source):
    line = 1
    for match in TOKEN.finditer(source):
        if match.lastgroup != "blank":
            yield Token(match.lastgroup, match.group(), line)
        line += match.group().count("\n")
    yield from [Token("end", "", line)] * 2


class Parser:
    def __init__(self, source):
        self.tokens = list(tokenize(source))
        self.at = 0

    def peek(self, ahead=0):
        return self.tokens[self.at + ahead]

    def take(self):
        self.at += 1
        return self.tokens[self.at - 1]

    def accept(self, *texts):
        return self.take().text if self.peek().text in texts else None

    def expect(self, text):
        if not self.accept(text):
            raise SyntaxError(f"expected {text!r}, found {self.peek()}")

    def until(self, closer, item):
        """Comma-separated items, up to and including the closing bracket."""
        items = []
        while not self.accept(closer):
            items.append(item())
            if self.peek().text != closer:
                self.expect(",")
        return items

    def statement(self):
        _, keyword, line = self.take()
        match keyword:
            case "param" | "var":
                heads = self.until(":", self.head)
                declared = self.type()
                default = self.expression() if self.accept("=") else None
                return [Statement(keyword, line, name, loops, declared, default) for name, loops in heads]
            case "let" | "output":
                name, loops = self.head()
                self.expect("=")
                return [Statement(keyword, line, name, loops, body=self.expression())]
            case "constraint" | "soft":
                name = self.label() if self.peek(1).text == ":" else None
                body = self.expression()
                penalty = self.expression() if self.accept("penalty") else ("constant", 1)
                return [Statement(keyword, line, name, self.loops(), body=body, penalty=penalty)]
            case "assert":
                body = self.expression()
                if self.accept(","):
                    self.expression()
                return [Statement(keyword, line, loops=self.loops(), body=body)]
            case "minimize" | "maximize":
                return [Statement(keyword, line, body=self.expression())]
        raise SyntaxError(f"line {line}: no statement starts with {keyword!r}")

    def label(self):
        name = self.take().text
        self.expect(":")
        return name

    def head(self):
        name = self.take().text
        return name, tuple(self.until("]", self.index_set)) if self.accept("[") else ()

    def index_set(self):
        value, test = self.implication(), self.implication() if self.accept("if") else None
        if self.accept("else"):
            value, test = ("choice", test, value, self.expression()), None
        match value:
            case ("compare", [pattern, members], ["in"]):
                return ("for", pattern, ("filtered", members, pattern, test) if test else members)
            case members:
                return ("for", None, ("filtered", members, None, test) if test else members)

    def type(self):
        if (self.peek().text, self.peek(1).text) == ("table", "("):
            self.at += 2
            columns = self.until(")", self.column)
            key = self.until(")", lambda: self.take().text) if self.accept("key") and self.take() else None
            return ("table", columns, key)
        return self.expression()

    def column(self):
        return self.label(), self.type(), self.expression() if self.accept("=") else None

    def loops(self):
        clauses = []
        while word := self.accept("for", "if"):
            if word == "if":
                clauses.append(("if", self.implication()))
            else:
                targets = self.until("in", self.atom)
                pattern = targets[0] if len(targets) == 1 else ("tuple", targets)
                clauses.append(("for", pattern, self.implication()))
        return tuple(clauses)

    def expression(self):
        value = self.implication()
        if not self.accept("if"):
            return value
        condition = self.implication()
        self.expect("else")
        return ("choice", condition, value, self.expression())

    def implication(self):
        premise = self.chain("or", lambda: self.chain("and", self.negation))
        return ("or", [("not", premise), self.implication()]) if self.accept("->") else premise

    def chain(self, word, operand):
        operands = [operand()]
        while self.accept(word):
            operands.append(operand())
        return operands[0] if len(operands) == 1 else (word, operands)

    def negation(self):
        return ("not", self.negation()) if self.accept("not") else self.comparison()

    def comparison(self):
        operands, symbols = [self.binary()], []
        while symbol := self.accept(*COMPARISONS, "not"):
            if symbol == "not":
                self.expect("in")
                symbol = "not in"
            symbols.append(symbol)
            operands.append(self.binary())
        return ("compare", operands, symbols) if symbols else operands[0]

    def binary(self, level=0):
        if level == len(LOOSEST_FIRST):
            return self.signed()
        left = self.binary(level + 1)
        while symbol := self.accept(*LOOSEST_FIRST[level]):
            left = ("binary", symbol, left, self.binary(level + 1))
            if symbol == ".." and self.accept("step"):
                left = ("stepped", *left[2:], self.binary(level + 1))
        return left

    def signed(self):
        if sign := self.accept("-", "+"):
            return ("binary", sign, ("constant", 0), self.signed())
        base = self.postfix()
        return ("binary", "**", base, self.signed()) if self.accept("**") else base

    def postfix(self):
        value = self.atom()
        while opener := self.accept("(", "[", "."):
            if opener == "(":
                value = ("call", value, self.until(")", self.argument))
            elif opener == "[":
                value = ("index", value, self.until("]", self.subscript))
            else:
                value = ("field", value, self.take().text)
        return value

    def subscript(self):
        parts = [None if self.peek().text == ":" else self.expression()]
        while self.accept(":"):
            parts.append(None if self.peek().text in (":", ",", "]") else self.expression())
        return parts[0] if len(parts) == 1 else ("slice", *parts, None)[:4]

    def argument(self):
        if self.peek(1).text != "=":
            return self.item()
        name, _ = self.take().text, self.take()
        return (
            "named",
            name,
            ("lambda", self.label(), self.item()) if self.accept("lambda") else self.item(),
        )

    def item(self):
        value = self.expression()
        return ("generator", value, self.loops()) if self.peek().text == "for" else value

    def atom(self):
        kind, text, line = self.take()
        if kind in ("number", "string"):
            return ("constant", ast.literal_eval(text))
        if text in ("true", "false"):
            return ("constant", text == "true")
        if kind == "name":
            return ("name", text)
        if text == "(":
            items = self.until(")", self.item)
            trailing_comma = self.peek(-2).text == ","
            return items[0] if len(items) == 1 and not trailing_comma else ("tuple", items)
        if text in ("[", "{"):
            items = self.until("]" if text == "[" else "}", self.item)
            listed = ("gather", items[0]) if items and items[0][0] == "generator" else ("list", items)
            return listed if text == "[" else ("set", listed)
        raise SyntaxError(f"line {line}: no expression starts with {text!r}")
