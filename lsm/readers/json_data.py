"""JSON, held to its strict meaning: no repeated keys, and finite numbers only."""

import json
import math
import re
from collections.abc import Iterator

from lsm.readers.source import Source, quote

_MAX_DEPTH = 200
_TOKEN = re.compile(
    r'(?P<string>"(?:[^"\\]++|\\.)*+")(?P<colon>\s*:)?|(?P<open>[{\[])|(?P<close>[}\]])'
    r"|(?P<number>NaN|-?Infinity|-?\d[\d.eE+-]*)"
)


def read(source: Source) -> object:
    try:
        return json.loads(source.text, object_pairs_hook=_unique, parse_float=_finite, parse_constant=_finite)
    except json.JSONDecodeError as error:
        cause = error.msg[0].lower() + error.msg[1:].removesuffix(" at").removesuffix(" starting")
        raise source.error(error.pos, f"this is not valid JSON: {cause}") from None
    except (ValueError, RecursionError):
        # The parser does not tell its hooks where it is, so a slower pass finds the place.
        raise source.error(*next(_faults(source.text), (0, "this JSON is nested too deeply"))) from None


def _unique(pairs: list[tuple[str, object]]) -> dict[str, object]:
    entries = dict(pairs)
    if len(entries) < len(pairs):
        raise ValueError("repeated key")
    return entries


def _finite(text: str) -> float:
    number = float(text)
    if not math.isfinite(number):
        raise ValueError("not finite")
    return number


def _faults(text: str) -> Iterator[tuple[int, str]]:
    keys_by_level: list[set[str]] = []
    for token in _TOKEN.finditer(text):
        if token["open"]:
            keys_by_level.append(set())
            if len(keys_by_level) > _MAX_DEPTH:
                yield token.start(), f"this JSON is nested more than {_MAX_DEPTH} levels deep"
        elif token["close"]:
            keys_by_level.pop()
        elif token["colon"]:
            key = json.loads(token["string"])
            if key in keys_by_level[-1]:
                yield token.start(), f"the key {quote(key)} is repeated"
            keys_by_level[-1].add(key)
        elif token["number"] and not math.isfinite(float(token["number"])):
            yield token.start(), f"{quote(token['number'])} is not a finite number"
