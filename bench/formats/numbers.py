"""Files that are nothing but integers, as in the OR-Library, QAPLIB and Gset."""

import math
from pathlib import Path

import numpy as np
from numpy.typing import NDArray


class Numbers:
    def __init__(self, path: Path) -> None:
        self._rest = np.array(path.read_text().split(), np.int64)

    def one(self) -> int:
        return int(self.take(1)[0])

    def take(self, *shape: int) -> NDArray[np.int64]:
        taken, self._rest = np.split(self._rest, [math.prod(shape)])
        return taken.reshape(shape)
