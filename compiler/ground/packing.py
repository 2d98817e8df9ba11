"""Lays the arguments of a user's function out as rows of numbers. See `foreign.forms`."""

from typing import NamedTuple

import numpy as np

from lsm.compiler.circuit import Terms
from lsm.compiler.columns import Array, group_offsets, join, lengths, owners, stable_order
from lsm.compiler.foreign.forms import Form, Number, Option, Record, Series, reader
from lsm.compiler.ground.coercion import as_labels, bare, resolve
from lsm.compiler.ground.frames import Frame
from lsm.compiler.ground.plain import to_python
from lsm.compiler.ground.sequences import as_collection, spread
from lsm.compiler.ground.values import (
    Arrays,
    Condition,
    Dates,
    Graphs,
    Labels,
    Members,
    Nothing,
    Numbers,
    Rows,
    Tuples,
    Value,
    zeros,
)


class Packed(NamedTuple):
    """Rows of numbers, which `offsets` cuts up."""

    terms: Terms
    offsets: Array

    @staticmethod
    def column(terms: Terms) -> "Packed":
        return Packed(terms, np.arange(len(terms) + 1))

    @staticmethod
    def beside(parts: list["Packed"], size: int) -> "Packed":
        """Row by row, the numbers of each part in turn."""
        rows = join([owners(part.offsets) for part in parts])
        terms = Terms.concat([part.terms for part in parts])
        return Packed(terms[stable_order(rows)], group_offsets(rows, size))


def pack_constant(frame: Frame, value: Value) -> tuple[Form, Packed]:
    """Data that is the same in every row, such as a matrix, takes one number however large it is."""
    form, packed = pack(frame.child(np.arange(1)), value.take(slice(0, 1)))
    return Option([*reader([form])(packed.terms.const.tolist())]), Packed.column(zeros(frame.size))


def pack(frame: Frame, value: Value) -> tuple[Form, Packed]:
    world = frame.world
    if isinstance(value, Members) and isinstance(value.options, Labels):
        return Option(to_python(world, value.options)), Packed.column(value.terms)
    value = resolve(world, value)
    if isinstance(value, Rows) and not value.table.keyed:
        return Option(to_python(world, value.table.rows)), Packed.column(value.terms)
    value = bare(world, value)
    if isinstance(value, Condition):
        return Number(bool), Packed.column(value.truth())
    if isinstance(value, Numbers | Nothing):
        return Number(float if value.terms.real else int), Packed.column(value.terms)
    if isinstance(value, Labels | Dates | Graphs):
        coded = as_labels(world, value) if isinstance(value, Dates) else value
        count = int(world.circuit.bounds(coded.terms)[1].max(initial=-1)) + 1
        options = to_python(world, coded.like(Terms.data(np.arange(count))))
        return Option(options), Packed.column(coded.terms)
    if isinstance(value, Tuples):
        forms, parts = zip(*(pack(frame, part) for part in value.parts), strict=True)
        return Record(list(forms)), Packed.beside(list(parts), len(value))
    return _pack_collection(frame, value)


def _pack_collection(frame: Frame, value: Value) -> tuple[Form, Packed]:
    items = spread(frame.world, as_collection(frame, value))
    inner = frame.child(items.owner)
    form, packed = pack(inner, items.values)
    frame.absorb(inner, items.present)
    if items.present is not None:
        packed = Packed.beside([Packed.column(items.present), packed], inner.size)
    shape = (value.array.layout.shape or ())[len(value.ranks) - 1 :] if isinstance(value, Arrays) else ()
    counts = Packed.column(Terms.data(lengths(items.offsets)))
    rows = Packed.beside([counts, Packed(packed.terms, packed.offsets[items.offsets])], len(value))
    return Series(form, items.present is not None, shape if len(shape) > 1 else ()), rows
