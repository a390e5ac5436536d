"""Layers made from points, lines and polygons that are already in the grid's CRS."""

from __future__ import annotations

import math
from collections.abc import Callable

import numpy as np
import pandas as pd
import shapely
from rasterio.features import rasterize

from lsm_core import remedies
from lsm_core.errors import AmbiguousFileError, UnusableDataError
from lsm_core.factors.distance import Distance
from lsm_core.factors.grid import Grid, Window, check_covered, check_reach, widened
from lsm_core.factors.layers import Recipe
from lsm_core.readers import names
from lsm_core.readers.categories import names_for_codes
from lsm_core.readers.features import Features
from lsm_core.readers.gauges import Gauges
from lsm_core.readers.numbers import parse_numbers
from lsm_core.remedies import Remedy
from lsm_core.runtime.arrays import Array
from lsm_core.schema import MOST_CLASSES, Kind

_DENSITY_RADIUS = 1000
_FEW_CLASSES = 40


def _burned(geometry: Array, values: Array, grid: Grid) -> Callable[[Window], Array]:
    """Each cell gets the value of the polygon under its centre; of the smallest, where several overlap."""
    order = np.argsort(-shapely.area(geometry), kind="stable")
    geometry, values = geometry[order], values[order]
    tree = shapely.STRtree(geometry)

    def block(window: Window) -> Array:
        part = grid.part(window)
        rows = np.sort(tree.query(shapely.box(*part.bounds)))
        cells = np.full((part.height, part.width), np.nan, np.float32)
        if len(rows):
            rasterize(zip(geometry[rows], values[rows].tolist(), strict=True), out=cells, transform=part.transform)
        return cells

    return block


def _polygons(features: Features, purpose: str, remedy: Remedy | None = None) -> Features:
    if features.shape != "polygon":
        raise UnusableDataError(f"{features.name}: it holds {features.shape}s, and {purpose}", remedy)
    return features.keep(shapely.get_dimensions(features.geometry) == 2, "are not polygons")


def mask_recipe(features: Features, grid: Grid) -> Recipe:
    polygons = _polygons(features, "an area needs polygons or a raster.")
    return Recipe(_burned(polygons.geometry, np.ones(len(polygons)), grid), True, notices=features.notices)


def _cells(column: pd.Series) -> tuple[Array, Array]:
    """A field as text and as numbers. Blank cells give "" and NaN."""
    texts = np.array(["" if pd.isna(cell) else str(cell).strip() for cell in column.tolist()])
    return texts, np.where(texts == "", np.nan, parse_numbers(column.tolist()))


def field_kind(features: Features, field: str | None, hint: str) -> Kind:
    polygons = _polygons(features, "only polygons can carry a value.", remedies.AS_DISTANCE)
    if field is None:
        choices = [str(name) for name in polygons.fields.columns]
        wanted = f"one of: {', '.join(choices)}"
        raise AmbiguousFileError(f"{features.name}: which field holds the factor?", "field", wanted, choices)
    texts, numbers = _cells(polygons.column(field, "field"))
    present = numbers[np.isfinite(numbers)]
    if len(present) < (texts != "").sum():
        return "categorical"
    most = MOST_CLASSES if names.suggests_categories(f"{hint} {field}") else _FEW_CLASSES
    measured = names.suggests(r"rain|precip|temp|depth|dist|pga", f"{hint} {field}")
    return (
        "categorical" if (present % 1 == 0).all() and len(np.unique(present)) <= most and not measured else "continuous"
    )


def field_recipe(features: Features, field: str, kind: Kind, grid: Grid) -> Recipe:
    polygons = _polygons(features, "only polygons can carry a value.")
    column = polygons.column(field, "field")
    texts, values = _cells(column)
    words = (texts != "") & np.isnan(values)
    labels: dict[float, str] = {}
    if kind != "categorical" and words.any():
        raise UnusableDataError(
            f'{features.name}: the field "{field}" holds words, such as "{texts[words][0]}", so it is no '
            "measurement. It can be used as classes.",
            remedies.AS_CLASSES,
        )
    if words.any() or (kind == "categorical" and np.nanmax(np.abs(values), initial=0) > 2**24):
        _, first, codes = np.unique(np.char.lower(texts), return_index=True, return_inverse=True)
        values = np.where(texts == "", np.nan, codes + 1.0)
        labels = {code + 1.0: str(texts[row]) for code, row in enumerate(first)}
    elif kind == "categorical":
        labels = names_for_codes(polygons.fields, str(column.name))
    values[values <= -9999] = np.nan
    return Recipe(_burned(polygons.geometry, values, grid), kind == "categorical", labels, features.notices)


def _segments(geometry: Array, longest: float) -> Array:
    parts = shapely.get_parts(shapely.get_parts(geometry))
    dimensions = shapely.get_dimensions(parts)
    lines = np.concatenate([parts[dimensions == 1], shapely.get_rings(parts[dimensions == 2])])
    lines = shapely.segmentize(lines, longest) if math.isfinite(longest) else lines
    ends, feature_row = shapely.get_coordinates(lines, return_index=True)
    points = shapely.get_coordinates(parts[dimensions == 0])
    return np.vstack(
        [np.hstack([ends[:-1], ends[1:]])[feature_row[:-1] == feature_row[1:]], np.hstack([points, points])]
    )


def distance_recipe(features: Features, grid: Grid) -> Recipe:
    """Inside a polygon the distance is 0."""
    distance = Distance(_segments(features.geometry, math.inf), grid)
    polygons = features.geometry[shapely.get_dimensions(features.geometry) == 2]
    inside = _burned(polygons, np.zeros(len(polygons)), grid)
    return Recipe(lambda window: np.fmin(inside(window), distance.block(window)), notices=features.notices)


def density_recipe(features: Features, radius: float | None, grid: Grid) -> Recipe:
    """Kilometres of line, or the number of points, for each km² within `radius` metres."""
    from scipy.signal import fftconvolve

    radius = max(radius or _DENSITY_RADIUS, grid.cell_size)
    check_reach(radius / grid.cell_size, grid, f"{features.name}: the radius of its density")
    reach = math.ceil(radius / min(grid.cell_width, grid.cell_height))
    offsets = np.arange(-reach, reach + 1)
    disc = np.hypot(offsets[:, None] * grid.cell_height, offsets * grid.cell_width) <= radius
    outlines = np.where(
        shapely.get_dimensions(features.geometry) == 2, shapely.boundary(features.geometry), features.geometry
    )
    near = shapely.clip_by_rect(outlines, *grid.part(widened(grid.whole, reach + 1)).bounds)
    check_covered(4 * shapely.length(near).sum() / grid.cell_size, features.name)
    pieces = _segments(near, grid.cell_size / 4)
    x, y = (pieces[:, :2] + pieces[:, 2:]).T / 2
    amounts = np.ones(len(x)) if features.shape == "point" else np.hypot(*(pieces[:, 2:] - pieces[:, :2]).T) / 1000

    def block(window: Window) -> Array:
        part = grid.part(widened(window, reach))
        cells = part.cells_at(x, y)
        totals = np.bincount(cells[cells >= 0], amounts[cells >= 0], part.size).reshape(part.height, part.width)
        # Rounding clears the noise that the FFT leaves where there is nothing.
        return np.asarray(np.abs(fftconvolve(totals, disc, mode="valid").round(9)) / (disc.sum() * grid.cell_km2))

    return Recipe(block, notices=features.notices)


def gauge_recipe(gauges: Gauges, readings: Array, grid: Grid) -> Recipe:
    """Inverse squared distance over all stations. Both bounds get the same weights, so they never cross."""

    def block(window: Window) -> Array:
        part = grid.part(window)
        total, weights = np.zeros((2, part.height, part.width))
        for x, y, reading in zip(gauges.x, gauges.y, readings, strict=True):
            weight = 1 / (((part.row_centres - y) ** 2 + 1e-12)[:, None] + (part.column_centres - x) ** 2)
            weights += weight
            total += weight * reading
        return np.asarray(total / weights)

    return Recipe(block, notices=gauges.notices)
