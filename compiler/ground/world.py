"""What one grounding of a model shares: the circuit, the declared names, the strings and the budget."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from itertools import islice
from typing import TYPE_CHECKING, Any

import numpy as np

from lsm.compiler import columns
from lsm.compiler.circuit import Algebra, Circuit, Overflow
from lsm.compiler.columns import Array
from lsm.compiler.foreign.library import Library
from lsm.compiler.ground.days import day_number
from lsm.dsl.errors import ModelError, Place
from lsm.dsl.nesting import room_to_recurse
from lsm.dsl.syntax import Expression

if TYPE_CHECKING:
    from lsm.compiler.ground.arrays import Indexed
    from lsm.compiler.ground.frames import Frame
    from lsm.compiler.ground.lists import ListVariables
    from lsm.compiler.ground.values import Value
    from lsm.compiler.proximity.block import Recogniser

Evaluator = Callable[[Expression, "Frame"], "Value"]


class Undefined(ModelError):
    """Python would have raised here, whatever the variables are."""


class NeedsData(ModelError):
    """This can be worked out from data, but not from variables."""


def _symbol(item: Any) -> Any:
    """1, 1.0 and true are one symbol, so which came first must not show."""
    return int(item) if isinstance(item, bool | float) and item % 1 == 0 and abs(item) < 2**63 else item


class Symbols:
    """Integer codes for strings, and for anything else that shares a column with them."""

    def __init__(self) -> None:
        self.objects: list[Any] = []
        self._codes: dict[Hashable, int] = {}
        self._kinds, self._integers = columns.Pool(np.uint8), columns.Pool(np.int64)
        self._floats, self._days = columns.Pool(np.float64), columns.Pool(np.int64)

    def encode(self, objects: Iterable[Hashable]) -> Array:
        known = self._codes  # Hashing takes most of the time, so each object is looked up only once.
        try:
            return np.fromiter((known.setdefault(item, len(known)) for item in objects), np.int64)
        finally:
            new = list(islice(reversed(known), len(known) - len(self.objects)))[::-1]
            self.objects += new if set(map(type, new)) <= {str} else map(_symbol, new)

    def decode(self, codes: Array) -> list[Any]:
        return list(map(self.objects.__getitem__, codes.tolist()))

    def days(self) -> Array:
        """By code: the number of the date that it spells, or 0."""
        self._days.extend(np.fromiter(map(day_number, self.objects[len(self._days.items) :]), np.int64))
        return self._days.items

    def numeric(self) -> tuple[Array, Array, Array]:
        """By code: 1 for an integer, 2 for a float and else 0; its value as an integer; and as a float."""
        new = self.objects[len(self._kinds.items) :]
        kinds = [{int: 1, float: 2}.get(type(item), 0) for item in new]
        self._kinds.extend(np.array(kinds))
        self._integers.extend(np.array([item if type(item) is int else 0 for item in new], np.int64))
        self._floats.extend(np.array([item if kind else 0 for item, kind in zip(new, kinds, strict=True)]))
        return self._kinds.items, self._integers.items, self._floats.items


class World:
    """`place` follows the expression at hand, so that errors deep in an operation are located."""

    def __init__(self, evaluate: Evaluator, symbols: Symbols, max_terms: int, place: Place) -> None:
        self.evaluate, self.symbols, self.max_terms, self.place = evaluate, symbols, max_terms, place
        self.circuit = Circuit()
        self.algebra = Algebra(self.circuit)
        self.names: dict[str, Indexed] = {}
        self.varying: set[str] = set()  # The names whose definitions mention a variable.
        self.functions = Library({})
        self.tabulated = Counter[str]()  # By function, the cells of its tables.
        self.blocks: Sequence[Recogniser] = ()  # The user's own.
        self.lists: ListVariables | None = None
        self.is_bound = False  # Whether variables stand as data, so that no fault is the model's error.
        self.implied_links: list[Array] = []  # See `compiler.linking`.
        self.causes: list[Callable[[int], Undefined]] = []
        self.memo: dict[object, Any] = {}  # Work that the chunks of one statement share.
        self.numeric: dict[Place, bool] = {}  # See `Formulas`.
        self._tables: dict[int, int] = {}
        self.spent = 0

    def fork(self) -> World:
        """A world with the same data and an empty circuit."""
        world = World(self.evaluate, self.symbols, self.max_terms, self.place)
        world.names, world.varying, world.causes = dict(self.names), self.varying, list(self.causes)
        world.functions, world.blocks = self.functions, self.blocks
        world.implied_links = self.implied_links
        return world

    @contextmanager
    def statement(self, place: Place) -> Iterator[None]:
        """Around the work on one statement, so that whatever goes wrong in it has a place."""
        self.place = place
        try:
            with room_to_recurse(), np.errstate(all="ignore"):
                yield
        except Overflow:
            message = "this could overflow: integers must fit in 64 bits, and floats must be finite"
            raise Undefined(message, self.place) from None
        except RecursionError:
            raise self.error("this rests on too long a chain of lets; make them one array") from None
        self.memo.clear()

    def error(self, message: str) -> ModelError:
        return ModelError(message, self.place)

    def needs_data(self, what: str) -> NeedsData:
        return NeedsData(f"{what} must be known from data, but this depends on a variable", self.place)

    def table(self, values: Array) -> int:
        """The circuit's number for a table; one array is registered only once."""
        if id(values) not in self._tables:
            self._tables[id(values)] = self.circuit.table(values)
        return self._tables[id(values)]

    def spend(self, counts: Array | int, foreseen: int = 0) -> None:
        """Count terms before they are made. `foreseen` is how many all the chunks of a loop will make."""
        terms = counts if isinstance(counts, int) else int(counts.sum(dtype=np.float64))
        self.spent += terms
        if (needed := max(self.spent, foreseen)) > self.max_terms:
            raise self.error(
                f"the model is too large: this takes it to at least {needed:,} terms, "
                f"and the limit (max_terms) is {self.max_terms:,}"
            )
