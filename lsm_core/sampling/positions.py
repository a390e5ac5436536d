"""Corrects what people do to the places of landslides: they repeat them, round them, and pile them on a village."""

from __future__ import annotations

import math
from dataclasses import dataclass

import numpy as np
import pandas as pd
import shapely

from lsm_core import remedies
from lsm_core.errors import UnusableDataError
from lsm_core.factors.grid import Grid
from lsm_core.readers.accuracy import position_errors, rounding_steps
from lsm_core.readers.crs import WGS84, transform
from lsm_core.readers.features import Features
from lsm_core.runtime.arrays import Array
from lsm_core.schema import NO_FIELD
from lsm_core.text import number_text

# A place is too coarse if it may be off by more than both of these. It then lies on another slope.
_MOST_ERROR_CELLS, _MOST_ERROR_METRES = 3, 100
_FEWEST_LEFT = 20
# Two landslides rounded to a step this long can well share their coordinates.
_SHARED_STEP = 100
# A pile has so many reports within so many metres, and at least this share of the inventory.
_PILES, _PILE_SHARE = ((10, 40), (20, 100), (30, 200)), 0.02
_PILE_PROBES = 1000


@dataclass(frozen=True)
class Reports:
    """Reports that stand on one spot have the same number in `spots`, and share the weight of one landslide."""

    features: Features
    spots: Array


def well_placed(features: Features, own_crs: str | None, accuracy: str | None, grid: Grid) -> tuple[Features, Array]:
    """Also gives the step to which each was rounded. `features` are in the grid's CRS, and their file in `own_crs`."""
    if (accuracy or "").lower() == NO_FIELD:
        return features, np.zeros(len(features))
    steps = _rounding(features, own_crs, grid)
    features, kept = _without_coarse(features, steps, accuracy, grid)
    return features, steps[kept]


def distinct_reports(features: Features, steps: Array) -> Reports:
    """A report repeats another if its shape and its fields are the same."""
    shapes = pd.factorize(shapely.to_wkb(shapely.normalize(features.geometry)))[0]
    shapes = np.where(steps < _SHARED_STEP, shapes, len(features) + np.arange(len(features)))
    first = ~features.fields.assign(shape=shapes).duplicated().to_numpy()
    features = features.keep(first, "repeat another exactly")
    return Reports(features, _with_piles(shapes[first], features.geometry, steps.max(initial=0)))


def _rounding(features: Features, own_crs: str | None, grid: Grid) -> Array:
    """Points are often rounded in degrees and projected afterwards, so WGS 84 is tried too."""
    steps, points = np.zeros(len(features)), shapely.get_type_id(features.geometry) == 0
    x, y = shapely.get_coordinates(features.geometry[points]).T
    for crs in {grid.crs, own_crs or grid.crs, grid.crs and WGS84} if points.any() else ():
        steps[points] = np.maximum(steps[points], rounding_steps(*transform(x, y, grid.crs, crs), crs))
    return steps


def _without_coarse(features: Features, steps: Array, field: str | None, grid: Grid) -> tuple[Features, Array]:
    stated, field = position_errors(features, field)
    most = max(_MOST_ERROR_CELLS * grid.cell_size, _MOST_ERROR_METRES)
    on_grid = shapely.intersects(features.geometry, shapely.box(*grid.bounds))
    errors = np.maximum(stated, steps / 2)
    coarse = (errors > most) & on_grid
    by_field = coarse & (stated > most)
    left = int((on_grid & ~coarse).sum())
    if left < min(_FEWEST_LEFT, coarse.sum()):
        cause = (
            f'the field "{field}" says that {by_field.sum():,} of its places may be'
            if 2 * by_field.sum() > coarse.sum()
            else f"the coordinates of {coarse.sum():,} of its points are rounded, so they may be"
        )
        needed = np.sort(errors[on_grid])[on_grid.sum() // 2]
        raise UnusableDataError(
            f"{features.name}: {cause} {_length(float(np.median(errors[coarse])))} off, and the cells are "
            f"{number_text(grid.cell_size)} m. Too few landslides are placed well enough ({left}).",
            remedies.CELLS_THAT_SERVE.format(metres=_rounded_up(needed)),
        )
    features = features.keep(~by_field, f'may be over {_length(most)} off, by their field "{field}"')
    rounded = f"have rounded coordinates, and may be over {_length(most)} off"
    return features.keep(~coarse[~by_field], rounded), ~coarse


def _length(metres: float) -> str:
    return f"{number_text(metres / 1000)} km" if metres >= 1000 else f"{metres:.0f} m"


def _rounded_up(metres: float) -> float:
    power = 10 ** math.floor(math.log10(metres))
    return float(math.ceil(metres / power - 1e-9) * power)


def _with_piles(spots: Array, geometry: Array, least_radius: float) -> Array:
    """A pile is many points close together, with far fewer all round them. Each pile becomes one spot."""
    from scipy.spatial import KDTree

    rows = np.flatnonzero(shapely.get_type_id(geometry) == 0)
    if len(rows) < _PILES[0][0]:
        return spots
    points = shapely.get_coordinates(geometry[rows])
    tree, spots = KDTree(points), spots.copy()
    probes = points[np.lexsort(points.T)][:: math.ceil(len(rows) / _PILE_PROBES)]
    for least, radius in np.maximum(_PILES, [_PILE_SHARE * len(geometry), least_radius]):
        inside, around = (tree.query_ball_point(probes, reach, return_length=True) for reach in (radius, 4 * radius))
        # Half of an inventory in one place is a small study area or one large slide, and not a misplaced address.
        for probe in probes[(inside >= least) & (inside >= 2 * (around - inside)) & (inside < len(geometry) / 2)]:
            joined = spots[rows[tree.query_ball_point(probe, radius)]]
            spots[np.isin(spots, joined)] = joined.min()
    return spots
