"""Finds, from its values alone, a factor that was made from the inventory.

A high AUC proves nothing, since real factors can have one. What gives such a factor away is that it knows where each
single landslide is. So each landslide is compared with a twin: a random cell where the factor has the same value. To an
independent factor, a landslide and its twin look alike.
"""

from __future__ import annotations

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import numpy as np

from lsm_core.factors.layers import Layer
from lsm_core.runtime.arrays import Array
from lsm_core.sampling.background import sample_cells
from lsm_core.sampling.landslides import Landslides

Leak = Literal["same_file", "our_map", "copy", "nearness", "density", "fitted_map"]

_FEWEST_LANDSLIDES, _FEWEST_PLACES = 10, 6
_PAIRS = 2000
_TWIN_CHOICES = 20
# Landslides per cell that holds any. Random points give this when they fill about a third of the cells.
_CROWDED = 1.2
# The limits lie between what real factors and made ones give in benchmarks/leaks.py.
_RARE_SHARE, _COPIED_SHARE = 1e-4, 0.15
_NEARNESS_AUC, _NEARNESS, _LONE_SHARE = 0.8, 0.68, 0.04
_DENSITY_CORRELATION, _DENSITY_CONTRAST = 0.8, 0.56
_FITTED_AUC, _FITTED_PEAKS = 0.88, 0.2
_DENSITY_SIDE, _DENSITY_CELLS, _BANDWIDTHS = 200, 4000, (1, 1.5, 2, 3, 4, 6, 8, 12, 16)


def find_leak(layer: Layer, landslides: Landslides) -> Leak | None:
    """How the layer gives the landslides away, or None if it does not. `landslides` has every cell of each outline."""
    landslides = landslides.keep(~np.isnan(layer.take(landslides.cells)), "")
    if len(landslides.firsts) < _FEWEST_LANDSLIDES:
        return None
    area = sample_cells(layer.grid.size, 0, lambda cells: ~np.isnan(layer.take(cells)))[0]
    if not len(area) or np.isin(area, landslides.cells).mean() > 0.5:
        # It has data at the landslides and little elsewhere. So has any factor, if cells are so large that they crowd.
        return None if len(landslides.firsts) > _CROWDED * len(np.unique(landslides.cells)) else "copy"
    pairs = _Pairs(layer, landslides, area, np.random.default_rng(0))
    strength = abs(pairs.auc - 0.5) + 0.5
    if pairs.copied_share() >= _COPIED_SHARE:
        return "copy"
    if strength >= _NEARNESS_AUC and pairs.hugs_landslides():
        return "nearness"
    if strength >= _FITTED_AUC and pairs.peak_share() >= max(_FITTED_PEAKS, _FEWEST_LANDSLIDES / len(pairs.middles)):
        return "fitted_map"
    return "density" if strength > 0.6 and pairs.follows_density() else None


def _auc(higher: Array, lower: Array) -> float:
    ordered = np.sort(lower)
    return float((np.searchsorted(ordered, higher) + np.searchsorted(ordered, higher, "right")).mean() / 2 / len(lower))


@dataclass
class _Pairs:
    """`area` is random cells where the layer has data."""

    layer: Layer
    landslides: Landslides
    area: Array
    random: np.random.Generator

    def __post_init__(self) -> None:
        self.middles, self.area_values = self.landslides.middle_cells, self.layer.take(self.area)
        self.chosen = np.resize(self.random.permutation(len(self.middles)), _PAIRS)
        self.cells = self.middles[self.chosen]
        self.values = self.layer.take(self.cells)
        self.auc = _auc(self.values, self.area_values)
        self.sign = 1 if self.auc >= 0.5 else -1
        # Three standard errors above one half, for a share among this many landslides.
        self.beyond_chance = 0.5 + 1 / math.sqrt(min(len(self.middles), _PAIRS))

    @cached_property
    def _by_value(self) -> Array:
        return np.argsort(self.area_values, kind="stable")

    def twins_of(self, cells: Array) -> Array:
        ordered, values = self.area_values[self._by_value], self.layer.take(cells)
        first, end = np.searchsorted(ordered, values), np.searchsorted(ordered, values, "right")
        margin = np.where(end - first < _TWIN_CHOICES // 4, _TWIN_CHOICES // 2, 0)
        rows = self.random.integers((first - margin).clip(0), (end + margin).clip(max=len(ordered)))
        return np.asarray(self.area[self._by_value[rows]])

    def copied_share(self) -> float:
        """The share of the landslides with a value that hardly any other cell reaches."""
        free = self.area_values[~np.isin(self.area, self.landslides.cells)]
        low, high = np.quantile(free, [_RARE_SHARE, 1 - _RARE_SHARE])
        is_rare, grid = (self.values < low) | (self.values > high), self.layer.grid
        # One extreme spot of a real factor may well be full of landslides.
        squares = grid.coarser(math.ceil(math.sqrt(grid.size) / 20)).cells_at(*grid.centres(self.cells[is_rare]))
        return float(is_rare.mean()) if len(np.unique(squares)) >= _FEWEST_PLACES else 0.0

    def hugs_landslides(self) -> bool:
        """Whether twins lie nearer to a landslide than landslides do to each other: as a rule, or without fail."""
        from scipy.spatial import KDTree

        def places(cells: Array) -> Array:
            return np.column_stack(np.divmod(cells, self.layer.grid.width))

        # An eighth of the inventory is left out at a time, so that no landslide finds its own cells.
        landslide_ids, own = (
            self.landslides.landslide_ids,
            self.landslides.landslide_ids[self.landslides.firsts][self.chosen],
        )
        twins, distances = self.twins_of(self.cells), np.empty((2, _PAIRS))
        for group in range(8):
            tree, rows = KDTree(places(self.landslides.cells[landslide_ids % 8 != group])), own % 8 == group
            for into, cells in zip(distances, (self.cells, twins), strict=True):
                into[rows] = tree.query(places(cells[rows]))[0]
        apart, from_twins = np.maximum(distances, 1.5)
        # Where landslides crowd together, only the lone ones show it.
        farthest = np.quantile(KDTree(places(self.landslides.cells)).query(places(twins))[0], 0.99)
        lone = (apart > max(farthest, 1.5)).mean() >= _LONE_SHARE + (self.beyond_chance - 0.5)
        return bool(lone or _auc(apart, from_twins) >= max(_NEARNESS, self.beyond_chance))

    def _around(self, cells: Array, steps: int) -> Array:
        """How far each cell's value passes those of eight cells round it, towards the values that landslides have."""
        grid = self.layer.grid
        row, column = np.divmod(cells, grid.width)
        down, across = np.delete(np.mgrid[-1:2, -1:2].reshape(2, 9), 4, axis=1)[..., None] * steps
        others = (row + down).clip(0, grid.height - 1) * grid.width + (column + across).clip(0, grid.width - 1)
        leads = self.layer.take(cells) - self.layer.take(others.ravel()).reshape(8, -1)
        return np.asarray(np.nan_to_num(self.sign * leads))

    def peak_share(self) -> float:
        """A model that has learned its landslides by heart rates each above all the cells that touch it."""
        return float((self._around(self.cells, 1) > 0).all(axis=0).mean())

    def follows_density(self) -> bool:
        """Whether the layer ranks cells as a smoothed count of the landslides does, down to its accidents."""
        correlation, bandwidth = max((self._correlation(self.middles, width), width) for width in _BANDWIDTHS)
        if correlation < _DENSITY_CORRELATION:
            return False
        by_chance = max(self._correlation(self.twins_of(self.middles), bandwidth) for _ in range(10))
        contrasts = (self._around(cells, 3).mean(axis=0) for cells in (self.cells, self.twins_of(self.cells)))
        return 1 - correlation < 0.6 * (1 - by_chance) or _auc(*contrasts) >= max(_DENSITY_CONTRAST, self.beyond_chance)

    def _correlation(self, cells: Array, bandwidth: float) -> float:
        from scipy.ndimage import gaussian_filter

        grid = self.layer.grid
        coarse = grid.coarser(max(1, int(math.sqrt(grid.size) / _DENSITY_SIDE)))
        counts = np.bincount(coarse.cells_at(*grid.centres(cells)), minlength=coarse.size).reshape(coarse.height, -1)
        density = gaussian_filter(counts.astype(np.float32), bandwidth).ravel()
        at_area = density[coarse.cells_at(*grid.centres(self.area[:_DENSITY_CELLS]))]
        first, second = (_ranks(values) for values in (at_area, self.area_values[:_DENSITY_CELLS]))
        return abs(float(first @ second))


def _ranks(values: Array) -> Array:
    """Centred and of length 1, with ties sharing a rank."""
    ordered = np.sort(values)
    ranks = np.searchsorted(ordered, values) + np.searchsorted(ordered, values, "right") - float(len(values))
    return np.asarray(ranks / max(np.linalg.norm(ranks), 1e-9))
