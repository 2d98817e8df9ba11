"""State that Python builds and kernels use in place."""

import contextlib
import inspect
import mmap
from dataclasses import dataclass
from typing import Annotated, Any, ClassVar, Generic, Self, TypeVar, get_args, get_origin

import numpy as np

from lsm.compiler.columns import Array

# Vectors. Kernels read an item as a 64-bit number and index without wrapping around.
Bytes = Annotated[Array, np.dtype(np.uint8)]
Indices = Annotated[Array, np.dtype(np.int32)]
Words = Annotated[Array, np.dtype(np.uint32)]
Integers = Annotated[Array, np.dtype(np.int64)]
Reals = Annotated[Array, np.dtype(np.float64)]

# An integer that another thread may write while a kernel runs.
Volatile = Annotated[int, "volatile"]

_CACHE_LINE_WORDS = 8
_MAPPED_BYTES = 1 << 21


@dataclass(frozen=True)
class Field:
    """Where a field lies in its struct and what it holds; also its descriptor on the Python side."""

    name: str
    word: int
    annotation: Any
    item: "np.dtype[Any] | type[Struct] | None"
    is_number: bool

    def __get__(self, struct: "Struct", owner: type) -> Any:
        if self.name in struct.__dict__:
            return struct.__dict__[self.name]
        word = struct._words[self.word]
        return float(word.view(np.float64)) if self.annotation is float else int(word)

    def __set__(self, struct: "Struct", value: Any) -> None:
        if self.annotation is float:
            struct._words.view(np.float64)[self.word] = value
            return
        if self.is_number:
            struct._words[self.word] = value
            return
        if isinstance(value, int) and self.item is not None:
            struct._scratch[self.name] = value
            value = (
                private(value, self.item) if isinstance(self.item, np.dtype) else Records(self.item, value)
            )
        if isinstance(self.item, np.dtype):
            value = np.ascontiguousarray(value, self.item)
            struct._words[self.word : self.word + 2] = _address(value), value.size
        elif self.item is not None and value.record is self.item:
            struct._words[self.word : self.word + 2] = _address(value.columns), len(value)
        elif self.item is None and type(value) is self.annotation:
            struct._words[self.word] = value.address
        else:
            raise TypeError(f"{type(struct).__name__}.{self.name} cannot hold {type(value).__name__}")
        struct.__dict__[self.name] = value  # which also keeps its memory alive


class Struct:
    """Fields are declared by annotation: `int`, `float`, a vector, `Records`, or another struct.

    Those left out at construction are zero or empty, and a vector given as a length is that many zeros:
    scratch. Kernels may write numbers and items, never a vector or struct field itself.
    """

    fields: ClassVar[dict[str, Field]] = {}
    word_count: ClassVar[int] = 0

    def __init_subclass__(cls) -> None:
        cls.fields = dict(cls.fields)
        for name, annotation in inspect.get_annotations(cls).items():
            item, is_number = item_type(annotation), annotation in (int, float, Volatile)
            cls.fields[name] = Field(name, cls.word_count, annotation, item, is_number)
            cls.word_count += 1 if item is None else 2
            setattr(cls, name, cls.fields[name])

    def __init__(self, **values: Any) -> None:
        self._words = private(self.word_count, np.int64)
        self.address = _address(self._words)
        self._scratch: dict[str, int] = {}
        for name, value in values.items():
            self.fields[name].__set__(self, value)

    def fresh(self) -> Self:
        """A copy for another thread, with scratch and inner structs of its own. Other vectors are shared."""
        given = [name for name, field in self.fields.items() if field.is_number or name in self.__dict__]
        values = {name: getattr(self, name) for name in given}
        inner = {name: value.fresh() for name, value in values.items() if isinstance(value, Struct)}
        return type(self)(**values | inner | self._scratch)


Record = TypeVar("Record", bound=Struct)


class Records(Generic[Record]):
    """A vector of structs that have only `int` and `float` fields, so that a record is one cache line."""

    def __init__(self, record: type[Record], length: int, **columns: Any) -> None:
        self.record = record
        layout = [(name, field.annotation) for name, field in record.fields.items()]
        self.columns = private(length * record.word_count, np.int64).view(layout)
        for name, column in columns.items():
            self.columns[name] = column

    def __len__(self) -> int:
        return len(self.columns)

    def __getitem__(self, index: int) -> Record:
        record = object.__new__(self.record)
        record._words = self.columns[index : index + 1].view(np.int64)
        return record


def item_type(annotation: Any) -> "np.dtype[Any] | type[Struct] | None":
    """What a vector holds, or None if the annotation is not a vector's."""
    if get_origin(annotation) is None or annotation == Volatile:
        return None
    item: np.dtype[Any] | type[Struct] = get_args(annotation)[-1]
    return item


def private(length: int, dtype: Any) -> Array:
    """Zeros on cache lines of their own, so that one thread's writes never stall another's."""
    line = _CACHE_LINE_WORDS * 8
    size = length * np.dtype(dtype).itemsize
    memory = np.zeros(size + 4 * line, np.uint8) if size < _MAPPED_BYTES else _mapped(size + 4 * line)
    aligned: Array = memory[line + -_address(memory) % line :][:size].view(dtype)
    return aligned


def _mapped(size: int) -> Array:
    """Fresh pages. Unlike the allocator's they take no memory until used, and go back to the system."""
    pages = mmap.mmap(-1, size, access=mmap.ACCESS_COPY)
    with contextlib.suppress(AttributeError, OSError):  # only a hint, which not all systems take
        pages.madvise(mmap.MADV_HUGEPAGE)
    return np.frombuffer(pages, np.uint8)


def _address(array: Array) -> int:
    address: int = array.__array_interface__["data"][0]
    return address
