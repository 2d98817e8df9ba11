"""Operations that exist only in kernels. `lowering` says what each becomes."""

from lsm.compiler.columns import Array
from lsm.compiler.native.structs import Struct


def call(address: int, *arguments: int | float | Struct) -> int:
    """Call the entry at `address`. A struct may be passed as itself or by its address."""
    raise RuntimeError("only kernels can call this")


def high_product(left: int, right: int) -> int:
    """The upper 64 bits of the product of two unsigned words."""
    raise RuntimeError("only kernels can call this")


def lowest_bit(word: int) -> int:
    """The place of the lowest bit that is set, or 64."""
    raise RuntimeError("only kernels can call this")


def prefetch(vector: Array, index: int) -> None:
    """Start fetching an item into the cache."""
    raise RuntimeError("only kernels can call this")
