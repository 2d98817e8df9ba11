"""A FlatZinc file in columns. Every integer, Boolean, set and array is known by a number, its *slot*."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from lsm.compiler.columns import Array, distinct, groups, join, lengths, offsets_of, runs, spans
from lsm.minizinc.tokens import INTEGER, Text, scan
from lsm.readers.source import Source, quote

FALSE, TRUE = 0, 1  # the slots of those values
UNBOUNDED = 2**63 - 1
_SEARCHES = ("int_search", "bool_search")
_SET = re.compile(rf"\{{\s*(?:{INTEGER}\s*(?:,\s*{INTEGER}\s*)*,?\s*)?\}}")


class Ragged(NamedTuple):
    items: Array
    offsets: Array

    def take(self, rows: Array) -> "Ragged":
        counts = self.offsets[rows + 1] - self.offsets[rows]
        return Ragged(self.items[spans(self.offsets[rows], counts)], offsets_of(counts))

    def row(self, number: int) -> Array:
        return self.items[self.offsets[number] : self.offsets[number + 1]]


class Calls(NamedTuple):
    """The constraints of one predicate and arity. A token is a place in `Flat.text`."""

    name: str
    arguments: Array  # a row of slots for each
    tokens: Array  # of the arguments
    token: Array
    defines: Array  # a slot, or -1


class Named(NamedTuple):
    """A declared variable or array. `ranges` are an array's index sets."""

    name: str
    slots: Array
    ranges: list[tuple[int, int]]
    is_boolean: bool


@dataclass
class Flat:
    """The first slots are the words of the text. A constant is a slot whose `low` is its `high`."""

    text: Text
    sort: Array  # b, i, e or A as a byte: a Boolean, an integer, a set or an array; 0 if undeclared
    low: Array
    high: Array
    holes: Array  # the set that is a variable's domain, unless that is a range; else -1
    declared_at: Array  # a variable's token, else -1
    is_decision: Array  # whether the search annotation names it
    is_leading: Array  # whether its first search does
    ranges: Ragged  # of a set: pairs of ends, in rising order
    members: Ragged  # of an array
    calls: list[Calls]
    outputs: list[Named]
    arrays: list[Named]  # the user's arrays of variables that are not output
    objective: int | None
    maximize: bool


def parse(source: Source) -> Flat:
    """Raises `ModelError`."""
    return _Parser(*scan(source)).flat


class _Parser:
    def __init__(self, text: Text, notes: Text) -> None:
        self.text, self.notes = text, notes
        opens, closes = text.has("["), text.has("]")
        words, lists = len(text.words), int(np.count_nonzero(opens))
        size, inside = words + lists, (opens.cumsum() > closes.cumsum()) & ~opens
        self.sort = np.zeros(size, np.uint8)
        self.sort[words:] = ord("A")
        self.low, self.high = np.zeros(size, np.int64), np.zeros(size, np.int64)
        self.ranges = self._read_literals(size)
        # What each token stands for, once names are resolved. A list is known by its opening bracket.
        self.slot = text.word.astype(np.int64)
        self.slot[opens] = words + np.arange(lists)
        self.starts = np.append(0, text.has(";").nonzero()[0] + 1)[:-1]
        self.declared_at, self.holes = np.full(size, -1), np.full(size, -1)

        names = text.has(":").nonzero()[0] + 1
        is_array = text.has("a")[self._start_of(names)]
        is_variable = text.has("v")[names - 3]
        self.meaning = self._declare(names, is_variable & ~is_array)
        self._resolve(names)
        listed = (inside & ~text.has(",")).nonzero()[0]
        counts = np.bincount(opens.cumsum()[listed] - 1 + words, minlength=size)
        self.members = Ragged(self.slot[listed], offsets_of(counts))
        calls = [
            *self._calls(text.has("nite[") & ~inside),
            *self._assignments(names[is_variable & ~is_array]),
            *self._memberships(names[is_variable & is_array]),
        ]
        outputs, arrays = self._named(names[is_variable], is_array[is_variable])
        hints = notes.word[notes.number > text.number[self.starts[-1]]]
        searches = [word for word in distinct(hints).tolist() if text.words[word] in _SEARCHES]
        is_decision = self._mentioned(hints)
        is_leading = self._mentioned(hints[np.isin(hints, searches).cumsum() == 1])
        goal, objective = text.spelling(self.starts[-1] + 1), self.slot.item(-2)
        if goal != "satisfy" and chr(self.sort[objective]) not in "bi":
            raise text.error(len(self.slot) - 2, "the objective must be an integer")
        self.flat = Flat(
            *(text, self.sort, self.low, self.high, self.holes, self.declared_at, is_decision, is_leading),
            *(self.ranges, self.members, calls, outputs, arrays),
            objective=None if goal == "satisfy" else objective,
            maximize=goal == "maximize",
        )

    def _mentioned(self, words: Array) -> Array:
        """Which slots these words name, by themselves or in an array."""
        mask, slots = np.zeros(len(self.sort), bool), self.meaning[distinct(words)]
        mask[slots] = mask[self.members.take(slots).items] = True
        return mask

    def _start_of(self, tokens: Array) -> Array:
        starts: Array = self.starts[self.starts.searchsorted(tokens, "right") - 1]
        return starts

    def _read_literals(self, size: int) -> Ragged:
        """Give the literals their sorts and values, and return the ranges of the sets."""
        text, counts, ranges = self.text, np.zeros(size, np.int64), []
        for word in distinct(np.append(text.word[text.has("ite")], [FALSE, TRUE])).tolist():
            spelling, kind = text.words[word], chr(text.kinds[word])
            self.sort[word] = ord("b" if kind == "t" else kind)
            try:
                if kind == "e":
                    ranges.append(_ranges(spelling))
                    counts[word] = len(ranges[-1])
                    self.low[word], self.high[word] = ranges[-1].flat[[0, -1]] if counts[word] else (1, 0)
                else:
                    value = _integer(spelling) if kind == "i" else spelling == "true"
                    self.low[word] = self.high[word] = value
            except (ValueError, OverflowError):
                what = "a set of integers" if kind == "e" else "an integer"
                token = (text.word == word).argmax().item()
                raise text.error(token, f"{quote(spelling)} is not {what} of 64 bits") from None
        return Ragged(join([np.empty((0, 2), np.int64), *ranges]), offsets_of(counts))

    def _declare(self, names: Array, is_variable: Array) -> Array:
        """Give the variables their domains. Returns the slot that each word stands for."""
        text, meaning = self.text, np.arange(len(self.sort))
        words = text.word[names]
        if len(again := np.delete(names, np.unique(words, return_index=True)[1])):
            raise text.error(again[0], f"'{text.spelling(again[0])}' is declared twice")
        meaning[words[~is_variable]] = self.slot[names[~is_variable] + 2]
        names, words = names[is_variable], words[is_variable]
        domain, is_boolean, is_set = text.word[names - 2], text.has("B")[names - 2], text.has("e")[names - 2]
        self.sort[words], self.declared_at[words] = np.where(is_boolean, ord("b"), ord("i")), names
        self.low[words] = np.select([is_set, is_boolean], [self.low[domain], 0], -UNBOUNDED)
        self.high[words] = np.select([is_set, is_boolean], [self.high[domain], 1], UNBOUNDED)
        self.holes[words] = np.where(lengths(self.ranges.offsets)[domain] > 1, domain, -1)
        return meaning

    def _resolve(self, declared: Array) -> None:
        self.slot = self.meaning[self.slot]
        is_unknown = self.text.has("n") & (self.sort[self.slot] == 0)
        is_unknown[declared] = is_unknown[self.text.has("c").nonzero()[0] + 1] = False
        if is_unknown.any():
            token = is_unknown.argmax().item()
            raise self.text.error(token, f"'{self.text.spelling(token)}' is not declared")

    def _noted(self, annotation: str) -> tuple[Array, Array]:
        """Where an annotation stands among the notes, and the first token of its item."""
        notes, words = self.notes, self.text.words
        at = (notes.word == (words.index(annotation) if annotation in words else -1)).nonzero()[0]
        return at, self._start_of(self.text.number.searchsorted(notes.number[at]))

    def _calls(self, is_value: Array) -> Iterator[Calls]:
        text, starts = self.text, self.text.has("c").nonzero()[0]
        values = is_value.nonzero()[0]
        first = values.searchsorted(starts + 2)
        arity = values.searchsorted(text.has(")").nonzero()[0]) - first
        defines = np.full(len(self.slot), -1, np.int32)
        at, start = self._noted("defines_var")
        defines[start] = self.notes.word.take(at + 2, mode="clip")
        for key, rows in groups(text.word[starts + 1].astype(np.int64) << 32 | arity):
            tokens = values[first[rows, None] + np.arange(key % 2**32)]
            name, own = text.words[key >> 32], starts[rows]
            yield Calls(name, self.slot[tokens], tokens, own + 1, defines[own])

    def _assignments(self, names: Array) -> Iterator[Calls]:
        if len(names := names[self.text.has("=")[names + 1]]):
            tokens = np.column_stack([names, names + 2])
            yield Calls("int_eq", self.slot[tokens], tokens, names, self.slot[names])

    def _memberships(self, names: Array) -> Iterator[Calls]:
        """The type of an array constrains its members."""
        names = names[self.text.has("e")[names - 2]]
        members, offsets = self.members.take(self.slot[names])
        if len(names := names.repeat(lengths(offsets))):
            arguments, tokens = np.column_stack([members, self.slot[names - 2]]), names[:, None] - [0, 2]
            yield Calls("set_in", arguments, tokens, names, np.full(len(names), -1))

    def _named(self, names: Array, is_array: Array) -> tuple[list[Named], list[Named]]:
        text, starts, is_boolean = self.text, self._start_of(names), self.text.has("B")
        notes, noted_starts = self._noted("output_array")
        noted = dict(zip(noted_starts.tolist(), notes.tolist(), strict=True))
        is_output = np.isin(starts, join([self._noted("output_var")[1], noted_starts]))
        is_own = is_array & ~np.isin(starts, self._noted("var_is_introduced")[1])
        outputs, arrays = list[Named](), list[Named]()
        for at in (is_output | is_own).nonzero()[0].tolist():
            token, slots, ranges = names.item(at), self.slot[names[at : at + 1]], []
            if is_array[at]:
                slots = self.members.row(slots.item())
                ranges = self._index_sets(noted[starts[at]]) if starts[at] in noted else [(1, len(slots))]
                if np.prod([max(last - first + 1, 0) for first, last in ranges], dtype=object) != len(slots):
                    raise text.error(token, "the index sets of this output do not fit its members")
                if not np.isin(self.sort[slots], list(b"bi")).all():
                    raise text.error(token, "the members of this array must be integers or Booleans")
            named = Named(text.spelling(token), slots, ranges, is_boolean.item(token - 2))
            (outputs if is_output[at] else arrays).append(named)
        return outputs, arrays

    def _index_sets(self, at: int) -> list[tuple[int, int]]:
        """Those of `output_array([1..2, 1..3])`."""
        ranges = []
        for token in range(at + 3, len(self.notes.word), 2):
            spelling = self.notes.spelling(token)
            if not re.fullmatch(r"-?\d{1,18}\s*\.\.\s*-?\d{1,18}|\{\s*\}", spelling):
                break
            first, last = map(int, spelling.split("..")) if ".." in spelling else (1, 0)
            ranges.append((first, last))
            if token + 1 == len(self.notes.word) or self.notes.spelling(token + 1) != ",":
                break
        return ranges or [(1, 0)]


def _integer(spelling: str) -> int:
    return int(spelling, 0 if "x" in spelling or "o" in spelling else 10)


def _ranges(spelling: str) -> Array:
    spelling = re.sub("%.*", "", spelling)
    numbers = np.array([_integer(number) for number in re.findall(INTEGER, spelling)], np.int64)
    if spelling[0] != "{":
        return numbers[None, :][: int(numbers[0] <= numbers[1])]
    if not _SET.fullmatch(spelling):
        raise ValueError
    numbers = distinct(numbers)
    ends = runs(numbers - np.arange(len(numbers)))
    return np.column_stack([numbers[ends[:-1]], numbers[ends[1:] - 1]])
