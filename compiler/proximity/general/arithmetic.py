"""The scalar operations of `circuit.operations`, for kernels. A *word* is an integer or a float's bits."""

import math

import numpy as np

from lsm.compiler.circuit import LARGEST, Op
from lsm.compiler.native import kernel


@kernel
def as_float(word: int) -> float:
    return float(np.int64(word).view(np.float64))


@kernel
def as_word(value: float) -> int:
    return int(np.float64(value).view(np.int64))


@kernel
def held(value: float) -> float:
    """Within the finite doubles, and with one spelling of zero."""
    return min(max(value, -LARGEST), LARGEST) + 0.0


@kernel
def exceeds(word: int, other: int, floats: int) -> bool:
    return as_float(word) > as_float(other) if floats else word > other


@kernel
def on_integers(op: int, a: int, b: int) -> int:
    if op == Op.HINGE:
        return max(a, 0)
    if op == Op.STEP or op == Op.ANY:
        return int(a > 0)
    if op == Op.ABS:
        return abs(a)
    if op == Op.ZERO:
        return int(a == 0)
    if op == Op.MULTIPLY:
        return a * b
    if op == Op.FLOOR_DIVIDE:
        return a // b
    if op == Op.MODULO:
        return a % b
    if op == Op.POWER:
        result = 1
        while b > 0:
            result, a, b = result * a if b & 1 else result, a * a, b >> 1
        return result
    return a


@kernel
def on_floats(op: int, a: float, b: float) -> float:
    if op == Op.HINGE:
        return max(a, 0.0)
    if op == Op.ABS:
        return abs(a)
    if op == Op.STEP:
        return float(int(a > 0))
    if op == Op.ZERO:
        return float(int(a == 0))
    if op == Op.EXCESS:
        return a if a > b else 0.0
    if op == Op.EXCEEDS:
        return float(int(a > b))
    if op == Op.FLOOR:
        return float(np.floor(a))
    if op == Op.SQRT:
        return math.sqrt(max(a, 0.0))
    if op == Op.HYPOT:
        return math.hypot(a, b)
    if op == Op.MULTIPLY:
        return a * b
    if op == Op.EXP:
        return math.exp(a)
    if op == Op.LOG:
        return math.log(a) if a > 0 else 0.0
    if op == Op.POWER:
        power = a * a if b == 2 else math.pow(a, b)
        return 0.0 if math.isnan(power) or (a == 0 and b < 0) else power
    if b == 0:
        return 0.0
    return a / b if op == Op.DIVIDE else a // b if op == Op.FLOOR_DIVIDE else a % b
