"""TSPLIB's distance functions, as section 2 of Reinelt's "TSPLIB 95" defines them."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.floating[Any]]


class Metric(NamedTuple):
    dimensions: int
    measure: Callable[[Floats, Floats], Floats]
    """The distances from one point to each of many."""

    def matrix(self, points: Floats) -> NDArray[np.int64]:
        distances = np.empty((len(points), len(points)), np.int64)
        for row, point in zip(distances, points, strict=True):
            row[:] = self.measure(point, points)
        np.fill_diagonal(distances, 0)
        return distances


def _nearest(values: Floats) -> Floats:
    rounded: Floats = np.floor(values + 0.5)
    return rounded


def _squared(point: Floats, points: Floats) -> Floats:
    squares: Floats = np.square(points - point).sum(axis=1)
    return squares


def _euclidean(point: Floats, points: Floats) -> Floats:
    return _nearest(np.sqrt(_squared(point, points)))


def _tenths(point: Floats, points: Floats) -> Floats:
    return np.floor(np.sqrt(100 * _squared(point, points)))


def _ceiling(point: Floats, points: Floats) -> Floats:
    return np.ceil(np.sqrt(_squared(point, points)))


def _pseudo_euclidean(point: Floats, points: Floats) -> Floats:
    return np.ceil(np.sqrt(_squared(point, points) / 10))


def _manhattan(point: Floats, points: Floats) -> Floats:
    return _nearest(np.abs(points - point).sum(axis=1))


def _maximum(point: Floats, points: Floats) -> Floats:
    return _nearest(np.abs(points - point).max(axis=1))


def _radians(angles: Floats) -> Floats:
    """From DDD.MM. The published optima rest on truncated degrees and on this short value of pi."""
    degrees = np.trunc(angles)
    return 3.141592 * (degrees + 5 * (angles - degrees) / 3) / 180


def _geographical(point: Floats, points: Floats) -> Floats:
    latitude, longitude = _radians(point)
    latitudes, longitudes = _radians(points).T
    q1 = np.cos(longitude - longitudes)
    q2 = np.cos(latitude - latitudes)
    q3 = np.cos(latitude + latitudes)
    cosines: Floats = np.clip(0.5 * ((1 + q1) * q2 - (1 - q1) * q3), -1, 1)
    return np.trunc(6378.388 * np.arccos(cosines) + 1)


METRICS = {
    "EUC_2D": Metric(2, _euclidean),
    "EUC_3D": Metric(3, _euclidean),
    "CEIL_2D": Metric(2, _ceiling),
    "ATT": Metric(2, _pseudo_euclidean),
    "MAN_2D": Metric(2, _manhattan),
    "MAN_3D": Metric(3, _manhattan),
    "MAX_2D": Metric(2, _maximum),
    "MAX_3D": Metric(3, _maximum),
    "GEO": Metric(2, _geographical),
}

# The published records for routes with time windows count tenths, and cut off what is below.
TENTHS = Metric(2, _tenths)
