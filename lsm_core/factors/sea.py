"""Finds the sea in an elevation model that gives it a height and not "no data"."""

from __future__ import annotations

import math
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from lsm_core.factors.grid import Grid, Window
from lsm_core.factors.layers import Layer, Recipe, cached_layer
from lsm_core.notices import Notice
from lsm_core.runtime.arrays import Array
from lsm_core.runtime.progress import SILENT
from lsm_core.storage.cache import Cache, key_of

_SEARCHED_CELLS = 4_000_000
# Land, even in whole metres, does not keep exactly to sea level over a square this wide. A small grid needs less.
_OPEN_WATER_METRES, _OPEN_WATER_SHARE, _LEAST_CELLS = 1000, 0.15, 10
_SEA = "sea.npy"


def land_layer(heights: Layer, grid: Grid, cache: Cache) -> Layer | None:
    """1 on land and no data on the sea, or None if there is no sea. `grid` is that of `heights`, or a part of it."""
    if heights.percentile(0) > 0:
        return None
    step = math.ceil(math.sqrt(heights.grid.size / _SEARCHED_CELLS))
    found = cache.entry(key_of("sea", heights.key), partial(_search, heights, step))
    if not found.facts:
        return None

    def recipe() -> Recipe:
        near_sea = np.load(found.folder / _SEA)

        def block(window: Window) -> Array:
            window = heights.grid.window_of(grid.part(window).bounds)
            rows, columns = (np.arange(span.start, span.stop) // step for span in window)
            return np.where(near_sea[np.ix_(rows, columns)] & (heights.read(window) == found.facts["level"]), np.nan, 1)

        return Recipe(block, is_categorical=True)

    land = cached_layer(cache, key_of("land", heights.key, grid), grid, recipe, SILENT)
    # A model that is level all over has no coast, and is refused elsewhere for what it is.
    return land if 0 < land.facts["valid"] < grid.size else None


def sea_notice(land: Layer) -> Notice:
    return Notice.of("sea", km2=sea_km2(land), share=1 - land.facts["valid"] / land.grid.size)


def sea_km2(land: Layer) -> float:
    return float((land.grid.size - land.facts["valid"]) * land.grid.cell_km2)


def _search(heights: Layer, step: int, folder: Path) -> dict[str, Any]:
    """Sea is all the ground at sea level that is joined to open water. It is sought on every `step`-th cell."""
    from scipy import ndimage

    grid = heights.grid
    rows, columns = np.arange(0, grid.height, step), np.arange(0, grid.width, step)
    values = heights.take((rows[:, None] * grid.width + columns).ravel()).reshape(len(rows), -1)
    metres = min(_OPEN_WATER_METRES, _OPEN_WATER_SHARE * math.sqrt(grid.size) * grid.cell_size)
    side = math.ceil(max(metres / grid.cell_size, _LEAST_CELLS) / step)
    # Some models put the sea a little below 0, as their lowest value.
    for level in dict.fromkeys([0.0, heights.percentile(0)]):
        is_level = values == level
        # The sea goes on beyond the edge of the data, so a narrow strip of it there is open water too.
        is_open = is_level & ndimage.minimum_filter(is_level | np.isnan(values), side, mode="constant", cval=True)
        is_open &= ndimage.uniform_filter(is_level.astype(np.float32), side, mode="constant") > 0.4
        if is_open.any():
            patches = ndimage.label(is_level, np.ones((3, 3)))[0]
            sea = np.isin(patches, np.unique(patches[is_open]))
            np.save(folder / _SEA, ndimage.maximum_filter(sea, 3) if step > 1 else sea)
            return {"level": level}
    return {}
