"""Native code from typed Python.

A `Struct` lays out state that Python and kernels share. A `@kernel` is a function that kernels call, and an
`@entry` one that Python calls or that is called through its address. Numba compiles an entry once, whatever
the model; later runs load its object code from the cache and do not import Numba at all.
"""

from lsm.compiler.native.entries import Entry, entry, kernel, seconds_linking
from lsm.compiler.native.primitives import call, high_product, lowest_bit, prefetch
from lsm.compiler.native.structs import (
    Bytes,
    Indices,
    Integers,
    Reals,
    Records,
    Struct,
    Volatile,
    Words,
    private,
)

__all__ = [
    "Bytes",
    "Entry",
    "Indices",
    "Integers",
    "Reals",
    "Records",
    "Struct",
    "Volatile",
    "Words",
    "call",
    "entry",
    "high_product",
    "kernel",
    "lowest_bit",
    "prefetch",
    "private",
    "seconds_linking",
]
