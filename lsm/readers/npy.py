"""NumPy's `.npy` files. Arrays of Python objects are pickles, which could run code, so they are refused."""

import os
from tokenize import TokenError

import numpy as np

from lsm.dsl.errors import DataError
from lsm.readers.source import FilePath, reading


def read(path: FilePath) -> object:
    with reading(path) as file:
        try:
            # Mapping checks the size that the header claims before any memory is spent on it.
            with np.errstate(over="raise"):
                array = np.array(np.lib.format.open_memmap(file, mode="r"))
        except (ValueError, SyntaxError, TokenError, ArithmeticError) as error:
            message = f"{os.fspath(path)} is not a .npy file of numbers or text: {error}"
            raise DataError(message) from None
    return array.item() if array.ndim == 0 else array
