"""Distances for generated instances."""

import numpy as np
from numpy.typing import NDArray


def distances(these: NDArray[np.float64], those: NDArray[np.float64]) -> NDArray[np.float64]:
    return np.linalg.norm(these[:, None] - those, axis=2)
