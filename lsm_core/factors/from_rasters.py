"""Layers made from rasters."""

from __future__ import annotations

import math
from typing import Any, Literal

import numpy as np

from lsm_core import remedies
from lsm_core.errors import UnusableDataError
from lsm_core.factors.alignment import Alignment
from lsm_core.factors.grid import Grid, Window
from lsm_core.factors.layers import Layer, Recipe
from lsm_core.factors.planning import placed_crs
from lsm_core.notices import Notice
from lsm_core.readers.crs import Target, crs_label, transform_bounds
from lsm_core.readers.datums import datum_notices
from lsm_core.readers.rasters import Raster
from lsm_core.readers.series import MonthBound
from lsm_core.readers.survey import Survey
from lsm_core.readers.texture import METRES, height_unit, measure_texture
from lsm_core.runtime.arrays import Array
from lsm_core.schema import MOST_CLASSES, HeightUnit, Kind


def _placed(raster: Raster, grid: Grid, target: Target) -> tuple[str | None, list[Notice]]:
    crs = placed_crs(raster.name, raster.bounds, raster.crs, target)
    is_guessed = bool(crs and not raster.crs and crs != target.assumed)
    notices = [Notice.of("crs_fits", file=raster.name, crs=crs_label(crs))] * is_guessed
    return crs, [*notices, *datum_notices(raster.name, crs, transform_bounds(grid.bounds, grid.crs, crs), grid.crs)]


def month_recipe(bound: MonthBound, grid: Grid, target: Target) -> Recipe:
    crs, notices = _placed(bound, grid, target)
    return Recipe(Alignment(bound, crs, grid, "continuous").block, notices=tuple(notices))


def raster_recipe(
    survey: Survey, kind: Kind, grid: Grid, target: Target, heights: HeightUnit | Literal[""] | None = None
) -> Recipe:
    """For an elevation model, `heights` is its stated unit, or "" if none is stated."""
    raster = survey.raster
    crs, notices = _placed(raster, grid, target)
    notices, factor = [*survey.notices, *notices], 1.0
    if heights is not None:
        texture = measure_texture(raster, crs)
        unit = heights or height_unit(raster, crs, texture)
        factor = METRES[unit]
        notices += [Notice.of("heights_in_feet", file=raster.name)] * (unit == "feet")
        notices += [Notice.of("unlike_heights", file=raster.name)] * bool(texture and texture.is_noise)
    if kind == "circular" and 0 < survey.high < 20:
        if survey.high % 1 == 0:
            raise UnusableDataError(
                f"{raster.name}: its values end at {survey.high:g}, so they are classes and not degrees.",
                remedies.AS_CLASSES,
            )
        factor = 180 / math.pi
        notices.append(Notice.of("angles_in_radians", file=raster.name, highest=survey.high))
    if kind == "categorical" and max(abs(survey.low), abs(survey.high)) > 2**24:
        raise UnusableDataError(f"{raster.name}: its class codes pass {2**24:,}. Reclassify it with smaller codes.")
    alignment = Alignment(raster, crs, grid, kind, factor, signed_angles=survey.low < -1.5)
    return Recipe(alignment.block, kind == "categorical", notices=tuple(notices), portable=True)


def raster_mask_recipe(survey: Survey, grid: Grid, target: Target) -> Recipe:
    notices = raster_recipe(survey.ignoring_zero(), "continuous", grid, target).notices
    nearest = Alignment(
        survey.raster,
        placed_crs(survey.raster.name, survey.raster.bounds, survey.raster.crs, target),
        grid,
        "categorical",
    )
    return Recipe(lambda window: np.where(np.abs(nearest.block(window)) > 0, 1, np.nan), True, notices=notices)


def vegetation_index_recipe(red: Recipe, near_infrared: Recipe) -> Recipe:
    def block(window: Window) -> Array:
        low, high = red.block(window), near_infrared.block(window)
        return np.asarray(np.divide(high - low, high + low, out=np.full_like(low, np.nan), where=high + low != 0))

    return Recipe(block, notices=red.notices + near_infrared.notices)


def upper_bound_recipe(upper: Recipe, lower: Layer, names: str) -> Recipe:
    """The upper bound of an interval, checked against the lower."""

    def block(window: Window) -> Array:
        high, low = upper.block(window), lower.read(window)
        crossed = low - high > 1e-4 * np.abs(low) + 1e-6
        if crossed.any():
            raise UnusableDataError(
                f"{names}: the lower bound is above the upper in places, such as {low[crossed][0]:g} against "
                f"{high[crossed][0]:g}.",
                remedies.SWAP_BOUNDS,
            )
        return np.asarray(np.maximum(high, low))

    return Recipe(block, notices=upper.notices, portable=True)


def check_levels(name: str, facts: dict[str, Any]) -> None:
    if len(facts.get("levels", ())) > MOST_CLASSES:
        raise UnusableDataError(
            f"{name}: it has over {MOST_CLASSES} classes. Merge some of them.", remedies.AS_MEASUREMENT
        )
