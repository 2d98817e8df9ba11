"""Says why the parser refused a token, in the user's terms."""

from collections.abc import Collection

from lsm.dsl import hints
from lsm.dsl.errors import ModelError, suggest
from lsm.dsl.lexer import CLOSERS, RESERVED, Word

STATEMENTS = ("param", "assert", "let", "var", "constraint", "soft", "minimize", "maximize", "output")

_FOREIGN = {
    "&&": "and",
    "||": "or",
    "!": "not",
    "~": "not",
    "^": "**",
    "<>": "!=",
    "=<": "<=",
    "=>": "->",
}
_STATEMENT_FORMS = {
    "param": "param name: type",
    "var": "var name: domain",
    "let": "let name = value",
    "output": "output name = value",
}


def diagnose(statement: list[Word], expected: Collection[str]) -> ModelError:
    """The error for the last word of `statement`. `expected` holds spellings, and kinds such as NAME."""
    word = statement[-1]
    bracket = word.inside
    starts_statement = word.text in STATEMENTS or (len(statement) > 1 and statement[-2].text in STATEMENTS)
    if bracket and (word.kind == "END" or (starts_statement and word.place.line > bracket.place.line)):
        return ModelError(f"this '{bracket.text}' is never closed", bracket.place)
    if len(statement) > 2 and _swallowed(statement[-3], statement[-2]):
        message = f"the statement is unfinished: expected more after '{statement[-3].text}'"
        return ModelError(message, statement[-3].place)
    return ModelError(_cause(statement, expected), word.place)


def _swallowed(before: Word, word: Word) -> bool:
    """Whether the keyword of the next statement was taken for a name that this one lacks."""
    return word.text in STATEMENTS and word.place.line > before.place.line


def _cause(statement: list[Word], expected: Collection[str]) -> str:
    word = statement[-1]
    text = word.text
    found = "the end of the model" if word.kind == "END" else f"'{text[:40]}'"
    if hint := hints.for_statement(statement):
        return f"unexpected {found}; {hint}"
    if text in _FOREIGN:
        return f"{found} is not an operator; did you mean '{_FOREIGN[text]}'?"
    if text in ('"', "'"):
        return "this string is never closed"
    if text == "=" and "==" in expected:
        return "'=' only gives a name its value; did you mean '=='?"
    if text == "//":
        return "unexpected '//'; a comment starts with '#'"
    if text in CLOSERS.values():
        if word.inside is None:
            return f"{found} closes nothing"
        if CLOSERS[word.inside.text] != text:
            return f"{found} does not match the '{word.inside.text}' on line {word.inside.place.line}"
    if "NAME" in expected:
        wanted = "an expression" if "NUMBER" in expected else "a name"
        return f"expected {wanted}, found {found}" + (", which is reserved" if text in RESERVED else "")
    if "else" in expected:
        return f"expected 'else', found {found}; an 'if' that filters comes after a 'for'"
    if ":" in expected and statement[0].text in ("constraint", "soft") and word.kind != "SYMBOL":
        keyword = suggest(text, STATEMENTS)
        return f"unexpected {found}" + (keyword or f"; if '{statement[1].text}' is a label, add ':' after it")
    if "param" in expected:
        keywords = [spelling for spelling in expected if spelling.islower()]
        hint = suggest(text, keywords) if word.kind == "NAME" and text not in RESERVED else ""
        return f"unexpected {found}" + (hint or f"; a statement starts with one of {', '.join(STATEMENTS)}")
    marks = [":", "=", ",", ")", "]", "}"] if "==" in expected else ["in", ":", "=", ",", ")", "]"]
    options = " or ".join(f"'{mark}'" for mark in marks if mark in expected)
    form = None if word.inside else _STATEMENT_FORMS.get(statement[0].text)
    hint = suggest(text, RESERVED) if word.inside and word.kind == "NAME" and text not in RESERVED else ""
    return f"expected {options}, found {found}" + (f"; the form is '{form}'" if form else hint)
