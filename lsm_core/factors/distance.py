"""Exact distance from cell centres to points and line segments, also to those beyond the grid."""

from dataclasses import dataclass

import numpy as np

from lsm_core.factors.grid import Grid, Window
from lsm_core.runtime.arrays import Array
from lsm_core.runtime.compiled import vector_kernel
from lsm_core.runtime.threads import chunks

_COARSE, _FINE = 256, 16


@dataclass(frozen=True)
class Distance:
    """`segments` has rows of x, y of one end and x, y of the other. A point is a segment of no length."""

    segments: Array
    grid: Grid

    def block(self, window: Window) -> Array:
        part = self.grid.part(window)
        x, y = part.column_centres, part.row_centres
        distances = np.empty((part.height, part.width), np.float32)
        for rows in chunks(part.height, _COARSE):
            for columns in chunks(part.width, _COARSE):
                near = np.empty(len(self.segments), np.int64)
                count = _candidates(self.segments, x[columns], y[rows], np.empty(len(near)), near)
                distances[rows, columns] = _nearest(self.segments[near[:count]], x[columns], y[rows])
        return distances


@vector_kernel
def _squared_distance(segments: Array, index: int, x: float, y: float) -> float:
    run, rise = segments[index, 2] - segments[index, 0], segments[index, 3] - segments[index, 1]
    x, y = x - segments[index, 0], y - segments[index, 1]
    along = min(max((x * run + y * rise) / (run * run + rise * rise + 1e-30), 0.0), 1.0)
    return float((x - along * run) ** 2 + (y - along * rise) ** 2)


@vector_kernel
def _candidates(segments: Array, x: Array, y: Array, squares: Array, near: Array) -> int:
    """List in `near` the segments that can be the nearest to some cell of a tile, and return how many."""
    least = 1e300
    for index in range(len(segments)):
        squares[index] = _squared_distance(segments, index, (x[0] + x[-1]) / 2, (y[0] + y[-1]) / 2)
        least = min(least, squares[index])
    reach = (np.sqrt(least) + np.hypot(x[-1] - x[0], y[-1] - y[0]) + 1e-3) ** 2
    count = 0
    for index in range(len(segments)):
        if squares[index] <= reach:
            near[count] = index
            count += 1
    return count


@vector_kernel
def _nearest(segments: Array, x: Array, y: Array) -> Array:
    distances = np.empty((len(y), len(x)), np.float32)
    squares, near = np.empty(len(segments)), np.empty(len(segments), np.int64)
    for top in range(0, len(y), _FINE):
        for left in range(0, len(x), _FINE):
            count = _candidates(segments, x[left : left + _FINE], y[top : top + _FINE], squares, near)
            for row in range(top, min(top + _FINE, len(y))):
                for column in range(left, min(left + _FINE, len(x))):
                    least = 1e300
                    for position in range(count):
                        least = min(least, _squared_distance(segments, near[position], x[column], y[row]))
                    distances[row, column] = np.sqrt(least)
    return distances
