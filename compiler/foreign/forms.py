"""How the arguments of a call are laid out as a row of numbers, and the code that reads them back.

The code is written out from the forms alone, once for Python and once for Numba. No text of a model is in it.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np

Form: TypeAlias = "Number | Option | Record | Series"


@dataclass(frozen=True)
class Number:
    kind: type


@dataclass(frozen=True)
class Option:
    """One of some values, by its number."""

    options: list[Any]


@dataclass(frozen=True)
class Record:
    parts: list[Form]


@dataclass(frozen=True)
class Series:
    """A count, then so many items. If `is_masked`, each comes after the truth of its being there."""

    item: Form
    is_masked: bool
    shape: tuple[int, ...] = ()  # if it has several axes


def reader(forms: Sequence[Form], arrays: Sequence[bool] | None = None) -> Callable[[Any], tuple[Any, ...]]:
    """A function from a row to the arguments. Given which are to be `arrays`, it is one for Numba."""
    lines = ["def read(row):", "    at = 0"]
    names: dict[str, Any] = {"np": np, "nested": _nested}

    def read(form: Form, indent: str, as_array: bool = False) -> str:
        name = f"v{len(names)}"
        names[f"_{name}"] = None
        if isinstance(form, Record):
            lines.append(f"{indent}{name} = ({''.join(read(part, indent) + ', ' for part in form.parts)})")
        elif isinstance(form, Number):
            lines.append(f"{indent}{name} = {form.kind.__name__}(row[at]); at += 1")
        elif isinstance(form, Option):
            names[f"_{name}"] = form.options if arrays is None else _constant(form.options)
            lines.append(f"{indent}{name} = _{name}[int(row[at])]; at += 1")
        else:
            lines.append(f"{indent}{name} = []")
            lines.append(f"{indent}for _ in range({read(Number(int), indent)}):")
            there = read(Number(bool), indent + "    ") if form.is_masked else "True"
            item = read(form.item, indent + "    ")
            lines.append(f"{indent}    if {there}: {name}.append({item})")
            if form.shape and arrays is None:
                return f"nested({name}, {form.shape})"
            if form.shape or as_array:
                return f"np.array({name})" + f".reshape({form.shape})" * bool(form.shape)
        return name

    arguments = [read(form, "    ", bool(arrays and arrays[at])) for at, form in enumerate(forms)]
    lines.append(f"    return ({''.join(argument + ', ' for argument in arguments)})")
    exec("\n".join(lines), names)
    function: Callable[[Any], tuple[Any, ...]] = names["read"]
    return function


def _nested(items: list[Any], shape: tuple[int, ...]) -> list[Any]:
    if len(shape) == 1:
        return items
    size = len(items) // max(shape[0], 1)
    return [_nested(items[at * size : (at + 1) * size], shape[1:]) for at in range(shape[0])]


def _constant(options: list[Any]) -> Any:
    """As something that Numba can index."""
    if all(isinstance(option, str | tuple) for option in options):
        return tuple(options)
    if (array := np.array(options)).dtype.kind not in "bif":
        raise TypeError("an argument is not made of numbers only")
    return array
