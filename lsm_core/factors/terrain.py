"""Terrain factors that need only the cells nearby. Each block is read with a margin, so there are no seams."""

from __future__ import annotations

import math
from dataclasses import dataclass

import numpy as np

from lsm_core.factors.alignment import FLAT
from lsm_core.factors.grid import Window, widened
from lsm_core.factors.layers import Layer
from lsm_core.factors.north import is_turned, to_true_axes
from lsm_core.runtime.arrays import Array
from lsm_core.runtime.compiled import kernel

# The radius in cells where the study gives none. The other factors look at 3 by 3 cells, unsmoothed.
_DEFAULT_RADII = {"relief": 5, "relative_height": 15, "steepest_slope": 2}
_GAUSSIAN_REACH = 3


@dataclass(frozen=True)
class Terrain:
    """`radius`, in cells, is the Gaussian's sigma; for relief, relative height and steepest slope, the window's."""

    elevation: Layer
    derive: str
    radius: float | None = None

    def block(self, window: Window) -> Array:
        radius = self.radius or _DEFAULT_RADII.get(self.derive, 0)
        reach = max(1, round(radius)) if self.derive in _DEFAULT_RADII else math.ceil(_GAUSSIAN_REACH * radius)
        margin = reach + 1
        window = widened(window, margin)
        heights = self.elevation.read(window)
        if self.derive in _DEFAULT_RADII:
            values = self._in_window(heights, reach, window)
        elif self.derive == "tpi" and radius:
            values = heights - _smoothed(heights, radius, reach)
        else:
            values = self._local(_smoothed(heights, radius, reach) if radius else heights, self.derive, window)
        return values[margin:-margin, margin:-margin]

    def _in_window(self, heights: Array, reach: int, window: Window) -> Array:
        if self.derive == "steepest_slope":
            return _highest(self._local(heights, "slope", window), reach)
        lowest = -_highest(-heights, reach)
        relief = _highest(heights, reach) - lowest
        if self.derive == "relief":
            return relief
        return np.asarray(np.divide(heights - lowest, relief, out=relief + 0.5, where=relief > 0))

    def _local(self, heights: Array, derive: str, window: Window) -> Array:
        grid = self.elevation.grid
        first, second = surface_measures(
            heights.astype(np.float64), grid.cell_width, grid.cell_height, _MEASURES[derive]
        )
        if _MEASURES[derive] != _GRADIENT:
            return first
        steepness = np.hypot(first, second)
        if derive == "slope":
            return np.asarray(np.degrees(np.arctan(steepness)))
        if derive == "hillshade":  # The sun stands in the north-west, 45° up.
            return np.asarray(np.maximum((first - second) / 2 + np.sqrt(0.5), 0) / np.sqrt(1 + steepness**2))
        if is_turned(grid):
            first, second = to_true_axes(first, second, grid.part(window))
        if derive == "aspect":
            return np.where(steepness == 0, np.float32(FLAT), np.degrees(np.arctan2(-first, -second)) % 360)
        return np.asarray(-(first if derive == "eastness" else second) / np.maximum(steepness, np.float32(1e-12)))


def _smoothed(heights: Array, sigma: float, reach: int) -> Array:
    from scipy.ndimage import gaussian_filter

    present = ~np.isnan(heights)
    total, weight = (
        gaussian_filter(values, sigma, radius=reach, mode="constant", output=np.float64)
        for values in (np.nan_to_num(heights), present.astype(np.float32))
    )
    return np.asarray(np.divide(total, weight, out=np.full(heights.shape, np.nan), where=present))


def _highest(values: Array, reach: int) -> Array:
    from scipy.ndimage import maximum_filter

    missing = np.isnan(values)
    return np.where(missing, values, maximum_filter(np.where(missing, -np.inf, values), 2 * reach + 1))


_GRADIENT, _CURVATURE, _PLAN, _PROFILE, _POSITION, _ROUGHNESS = range(6)
_MEASURES = {
    **dict.fromkeys(("slope", "aspect", "northness", "eastness", "hillshade"), _GRADIENT),
    "curvature": _CURVATURE,
    "plan_curvature": _PLAN,
    "profile_curvature": _PROFILE,
    "tpi": _POSITION,
    "roughness": _ROUGHNESS,
}


@kernel
def _known(value: float, opposite: float, centre: float) -> float:
    if not np.isnan(value):
        return value
    return centre if np.isnan(opposite) else 2 * centre - opposite


@kernel
def _corner(value: float, beside: float, above: float, centre: float) -> float:
    return beside + above - centre if np.isnan(value) else value


@kernel
def surface_measures(heights: Array, width: float, height: float, measure: int) -> tuple[Array, Array]:
    """One measure of each 3 by 3 neighbourhood; for the gradient, its east and north parts.

    The gradient is Horn's, as in gdaldem. Curvatures are Zevenbergen and Thorne's, per 100 m and positive where
    convex. A missing neighbour is extrapolated, so a plane keeps its slope up to the edge of the data.
    """
    first = np.empty(heights.shape, np.float32)
    second = np.empty(heights.shape, np.float32)
    for row in range(heights.shape[0]):
        for column in range(heights.shape[1]):
            centre = heights[row, column]
            on_rim = row == 0 or column == 0 or row == heights.shape[0] - 1 or column == heights.shape[1] - 1
            first[row, column] = second[row, column] = np.nan
            if on_rim or np.isnan(centre):
                continue
            north = _known(heights[row - 1, column], heights[row + 1, column], centre)
            south = _known(heights[row + 1, column], heights[row - 1, column], centre)
            west = _known(heights[row, column - 1], heights[row, column + 1], centre)
            east = _known(heights[row, column + 1], heights[row, column - 1], centre)
            north_west = _corner(heights[row - 1, column - 1], west, north, centre)
            north_east = _corner(heights[row - 1, column + 1], east, north, centre)
            south_west = _corner(heights[row + 1, column - 1], west, south, centre)
            south_east = _corner(heights[row + 1, column + 1], east, south, centre)
            if measure == _GRADIENT:
                value = ((north_east + 2 * east + south_east) - (north_west + 2 * west + south_west)) / (8 * width)
                rise = (north_west + 2 * north + north_east) - (south_west + 2 * south + south_east)
                second[row, column] = rise / (8 * height)
            elif measure == _POSITION:
                value = centre - (north + south + west + east + north_west + north_east + south_west + south_east) / 8
            elif measure == _ROUGHNESS:
                around = (centre, north, south, west, east, north_west, north_east, south_west, south_east)
                value = max(around) - min(around)
            else:
                along_x, along_y = (east - west) / (2 * width), (north - south) / (2 * height)
                bend_x, bend_y = (east - 2 * centre + west) / width**2, (north - 2 * centre + south) / height**2
                twist = (north_east + south_west - north_west - south_east) / (4 * width * height)
                squared = max(along_x**2 + along_y**2, 1e-30)
                downhill = (bend_x * along_x**2 + 2 * twist * along_x * along_y + bend_y * along_y**2) / squared
                sideways = (bend_x * along_y**2 - 2 * twist * along_x * along_y + bend_y * along_x**2) / squared
                value = -100 * (
                    bend_x + bend_y if measure == _CURVATURE else sideways if measure == _PLAN else downhill
                )
            first[row, column] = value
    return first, second
