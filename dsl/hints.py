"""What people write out of habit from other languages, and how lsm says the same."""

import re
from collections.abc import Collection, Sequence
from itertools import pairwise

from lsm.dsl.errors import suggest
from lsm.dsl.lexer import CLOSERS, RESERVED, Word

_ONE_LOOP = "each loop has its own 'for', as in 'for i in S for j in S'"
_FALLBACK = "a fallback goes in the list, as in max([x[i] for i in S] + [0])"

# Patterns for the `_outline` of a statement, which ends at the word refused. The first that fits wins.
_FORMS = {
    r".* (<->|<=>)": "for 'if and only if', compare two conditions in parentheses: (a > 1) == (b > 2)",
    r".* \.\. .* (by|\.\.)": "a range takes a step as in 0..60 step 15",
    r".* \. \w+ \(": "there are no methods or modules; write sqrt(x), len(x) or sum(v == 1 for v in x)",
    # Inside a bracket.
    r"\w+ (min|max) \( .* for .* ,": f"{_ONE_LOOP}, and {_FALLBACK}",
    r".* for .* ,": _ONE_LOOP,
    r"""\w+ (f["']|""|\}) \{ .* [:!=]""": "braces in an f-string hold just an expression, with no format",
    r"\w+ \S+ \{ .* :": "there are no dicts; index an array by its keys, as in 'let cost[k in S] = ...'",
    r"\w+ \S+ [({[] .*": "",
    # Outside any.
    r"for|(constraint|soft)( \w+ :)? for|.* for .* :": (
        "loops follow the condition, as in 'constraint x[i] > 0 for i in S'"
    ),
    r"if|(constraint|soft)( \w+ :)? if": "'if a then b' is written 'constraint a -> b'",
    r"(constraint|soft) \w+ \[\] :": "a label has no indices; write 'constraint c: x[i] > 0 for i in S'",
    r"constraint .* penalty": "only a soft constraint has a penalty; write 'soft' for 'constraint'",
    r"soft .* (penalty|weight|cost|price)": "the form is 'soft x[i] > 0 penalty 3 for i in S'",
    r"m..imize \w+ [:=]": "an objective has no label; name its value first, as in 'let cost = ...'",
    r"m..imize .* ,": "write one statement for each objective, the most important first",
    r"m..imize .* for": "an objective is one number; loop inside it, as in sum(x[i] for i in S)",
    r"(param|var|let) .* for": "an array names its indices on the left, as in y[i in S]",
    r"output (\w+ \[|.* for)": "an output has no indices; write 'output o = [x[i] for i in S]'",
    r"output \w+ \S*": "the form is 'output name = value', and variables are reported without one",
}

_FUNCTIONS = {
    "groupby": "runs(xs) gives the value and the length of each stretch of equal items",
    "timedelta": "add or subtract a number of days, as in start + 7",
    "combinations": "loop twice, as in 'for i in S for j in S if i < j'",
    "permutations": "loop twice, as in 'for i in S for j in S if i != j', or declare a permutation(S)",
    "product": "loop twice, as in 'for i in A for j in B', or multiply with '*'",
    "count": "add up conditions, as in sum(v == 1 for v in x)",
    "mean": "write sum(x) / len(x)",
    "int": "a condition already counts as 0 or 1, and floor, ceil and round give integers",
    "float": "an integer serves as a float, and '/' gives one",
    "bool": "compare, as in 'x != 0'",
    "pow": "write a ** b",
    "forall": "write all(x[i] > 0 for i in S)",
    "exists": "write any(x[i] > 0 for i in S)",
    "implies": "write a -> b",
}


def for_statement(statement: Sequence[Word]) -> str:
    """The right form for a statement whose last word the parser refused, or "" if none is known."""
    outline = _outline(statement)
    return next((hint for form, hint in _FORMS.items() if re.fullmatch(form, outline)), "")


def for_function(name: str, known: Collection[str]) -> str:
    """The end of the message on an unknown function."""
    if name in _FUNCTIONS:
        return f"; {_FUNCTIONS[name]}"
    # Short names resemble each other by chance, as `sin` does `min`.
    return suggest(name, known, likeness=0.7) or f"; there are {', '.join(sorted(known, key=str.lower))}"


def for_option(function: str, name: str, known: Collection[str]) -> str:
    """The end of the message on a named argument that a function lacks."""
    if function in ("min", "max"):
        return "write sorted(xs, key=...)[0]" if name == "key" else _FALLBACK
    return f"it has {' and '.join(known)}" if known else "give arguments by position, and compare with '=='"


def _outline(statement: Sequence[Word]) -> str:
    """The statement's keyword, and its words from the innermost open bracket on, less any finished ones.

    So `minimize sum(x[i]) for` gives `minimize sum () for`, and `let a = 1 + L[f(2):` gives `let L [ f () :`.
    """
    *accepted, refused = statement
    bracket = refused.inside
    if not bracket and refused.place.column == 1 and refused.text in RESERVED:
        return refused.text  # It is meant to start a statement.
    parts = [
        '""' if word.kind == "STRING" else word.text + CLOSERS.get(word.text, "")
        for word in accepted
        if word.inside is bracket
    ]
    if bracket:
        before = next(word for word, after in pairwise(accepted) if after is bracket)
        parts[:0] = [accepted[0].text, '""' if before.kind == "STRING" else before.text, bracket.text]
    return " ".join([*parts, refused.text])
