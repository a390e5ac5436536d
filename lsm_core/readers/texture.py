"""Whether a raster looks like the heights of terrain, and in which unit."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import Literal

import numpy as np

from lsm_core.errors import Answer, OpenQuestionError
from lsm_core.readers.crs import is_feet
from lsm_core.readers.rasters import Raster
from lsm_core.runtime.arrays import Array
from lsm_core.schema import HeightUnit
from lsm_core.text import number_text

Likeness = Literal["likely", "possible", "unlikely"]
METRES: dict[HeightUnit, float] = {"metres": 1, "feet": 0.3048, "decimetres": 0.1, "centimetres": 0.01}
# Texture is measured over steps of about this many metres, whatever the cells.
_STEP_METRES = 30
_WINDOW_STEPS, _LONGEST_STEP = 160, 12
_HIGHEST_METRES = 8900
# Over a whole area, hillsides steeper than this do not stand.
_STEEPEST_MEDIAN = 50


@dataclass(frozen=True)
class Texture:
    """`gradients` are in the raster's unit for each metre: the quartiles, and the 90th percentile.

    `persistence` is the change over four steps divided by that over one: 4 on a plane, and 1 in noise. `roughness` is
    the change in gradient divided by the gradient. `hollows` is the share of the cells from which no water could drain.
    """

    low: float
    high: float
    step_metres: float
    gradients: list[float]
    persistence: float
    roughness: float
    hollows: float

    def median_slope(self, unit: HeightUnit) -> float:
        return math.degrees(math.atan(self.gradients[1] * METRES[unit]))

    def fits(self, unit: HeightUnit) -> bool:
        return self.high * METRES[unit] < _HIGHEST_METRES and self.median_slope(unit) < _STEEPEST_MEDIAN

    @property
    def is_noise(self) -> bool:
        """As slope, curvature and shading are, beside heights. Large cells skip whole valleys, so they drain worse."""
        return self.persistence < 1.7 or self.hollows > (0.05 if self.step_metres > 3 * _STEP_METRES else 0.02)

    @property
    def likeness(self) -> Likeness:
        lower, median, upper, steep = self.gradients
        is_distance = self.low < self.step_metres and 0.9 < median < 1.1 and steep < 1.1
        if self.is_noise or is_distance or self.high - self.low < 10 or self.high <= 0 or not self.fits("centimetres"):
            return "unlikely"
        # Interpolated rainfall is smoother and gentler than any hills.
        has_hills = self.roughness > 0.08 and steep > 0.05 and upper - lower > 0.3 * median
        return "likely" if has_hills and self.persistence > 2.5 and self.hollows < 0.01 else "possible"

    def describe(self, unit: HeightUnit = "metres") -> str:
        low, high = (number_text(value * METRES[unit]) for value in (self.low, self.high))
        return f"heights of {low} to {high} m, and a median slope of {self.median_slope(unit):.0f}°"


def measure_texture(raster: Raster, crs: str | None = None) -> Texture | None:
    """From up to nine windows. None if they hold too few cells with data. `crs` is taken if the raster has none."""
    width, height = raster.cell_lengths(crs)
    most = max(1, min(_LONGEST_STEP, min(raster.height, raster.width) // 60))
    step = int(np.clip(round(_STEP_METRES / max(height, 1e-3)), 1, most))
    rows, columns = (_spans(length, _WINDOW_STEPS * step) for length in (raster.height, raster.width))
    values = np.array([raster.read(down, across)[::step, ::step] for down in rows for across in columns], float)
    if min(values.shape[1:]) < 6 or not min(width, height) > 0:
        return None
    gradients = np.hypot(*np.gradient(values, height * step, width * step, axis=(1, 2)))
    gradients = gradients[gradients > 0]  # A sea or a lake says nothing of the land.
    near = _changes(values, 1)
    if len(gradients) < 50 or not near:
        return None
    _, last_row, last_column = np.subtract(values.shape, 2)
    around = [values[:, row : row + last_row, column : column + last_column] for row, column in np.ndindex(3, 3)]
    middle, lowest = around.pop(4), np.minimum.reduce(around)
    return Texture(
        low=float(np.nanmin(values)),
        high=float(np.nanmax(values)),
        step_metres=height * step,
        gradients=np.percentile(gradients, [25, 50, 75, 90]).tolist(),
        persistence=_changes(values, 4) / near,
        roughness=_mean_size(np.diff(values, 2, axis=1), np.diff(values, 2, axis=2)) / near,
        hollows=float((middle < lowest).sum() / max(np.isfinite(lowest).sum(), 1)),
    )


def _spans(length: int, side: int) -> list[slice]:
    if length <= 3 * side:
        return [slice(0, length)]
    return [slice(start, start + side) for start in (round(length * at - side / 2) for at in (1 / 5, 1 / 2, 4 / 5))]


def _changes(values: Array, steps: int) -> float:
    return _mean_size(values[:, steps:] - values[:, :-steps], values[..., steps:] - values[..., :-steps])


def _mean_size(*changes: Array) -> float:
    sizes = np.abs(np.concatenate([change[np.isfinite(change)] for change in changes]))
    return float(sizes.mean()) if sizes.size else 0.0


def height_unit(raster: Raster, crs: str | None, texture: Texture | None) -> HeightUnit:
    """The unit that the band states, or the only one that the heights and the CRS leave."""
    starts: dict[HeightUnit, tuple[str, ...]] = {
        "feet": ("f", "us"), "decimetres": ("dm", "deci"), "centimetres": ("cm", "centi"), "metres": ("m",),
    }  # fmt: skip
    if stated := next((unit for unit, start in starts.items() if raster.unit.startswith(start)), None):
        return stated
    if texture is None or texture.likeness == "unlikely":
        return "feet" if is_feet(crs) else "metres"
    units: list[HeightUnit] = list(METRES)
    if texture.fits("metres"):
        if not is_feet(crs):
            return "metres"
        cause, units = "its CRS is in feet, and it does not say whether its heights are too.", units[:2]
    elif is_feet(crs) and texture.fits("feet"):
        return "feet"
    else:
        cause = f"in metres it would have {texture.describe()}, which is hardly possible."
    answers = [Answer({"height_unit": unit}, f"In {unit}: {texture.describe(unit)}") for unit in units]
    raise OpenQuestionError(f"{raster.name}: {cause} In which unit are its heights?", answers)
