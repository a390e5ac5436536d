"""How many landslides each part of the area should have, if all of it had been searched alike."""

from __future__ import annotations

import functools
import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from lsm_core.factors.classes import classes_of
from lsm_core.factors.grid import Grid
from lsm_core.factors.stack import Stack
from lsm_core.runtime.arrays import Array

_ROUNDS = 6
_BLOCKS_A_SIDE, _MOST_REGIONAL_SHARE = 8, 0.4
_FINE_CLASSES = 48
_PSEUDO_LANDSLIDES = 1
# Landslides nearer to each other than this share of their mean spacing, and than these metres, are one bunch.
_BUNCH_SPACING, _BUNCH_METRES = 0.2, 500


@dataclass(frozen=True)
class Census:
    """`cells` lists one cell of each landslide and then random cells of the area. Other arrays follow that order.

    `weights` has one entry for each landslide. A tight bunch weighs 1 in all, since it may be one large landslide.
    """

    grid: Grid
    cells: Array
    weights: Array
    area_km2: float

    @staticmethod
    def of(grid: Grid, landslide_cells: Array, area_cells: Array, area_km2: float) -> Census:
        reach = min(_BUNCH_SPACING * math.sqrt(area_km2 * 1e6 / len(landslide_cells)), _BUNCH_METRES)
        return Census(
            grid,
            np.append(landslide_cells, area_cells),
            _bunch_weights(landslide_cells, grid, max(reach, 1.5 * grid.cell_size)),
            area_km2,
        )

    def parts(self, values: Array) -> tuple[Array, Array]:
        """The values at the landslides, and over the area."""
        return values[: len(self.weights)], values[len(self.weights) :]

    def steady_rates(self, stack: Stack, exposure: Array, rising: bool) -> Array:
        """For each cell of the area, a multiple of its `exposure` that only rises, or only falls, with one factor.

        So by slope a plain expects next to nothing, and steep ground that happens to be empty still expects much.
        """
        from scipy.optimize import isotonic_regression

        factor = stack.factors[0]
        values = stack.take(self.cells).value(factor)
        area = self.parts(values)[1]
        classes = classes_of(factor, area[~np.isnan(area)], _FINE_CLASSES)
        at_landslides, at_area = self.parts(classes.classify(np.nan_to_num(values, nan=float(np.nanmedian(area)))))
        seen = np.bincount(at_landslides, self.weights, len(classes))
        expected = np.bincount(at_area, exposure, len(classes)) * self.weights.sum() / exposure.sum() + 1e-9
        rates = (seen + 0.01) / (expected + 0.01)
        if factor.kind != "categorical":
            rates = isotonic_regression(rates, weights=expected, increasing=rising).x
        return np.asarray(rates[at_area])

    def classes(self, stack: Stack, searched: Array) -> list[Array]:
        """Each cell's class of each factor, cut by the area that is `searched`. Missing values are a class too."""
        table, found = stack.take(self.cells), []
        for factor in stack.factors:
            values = table.value(factor)
            known = self.parts(values)[1][searched]
            if (known := known[~np.isnan(known)]).size:
                classes = classes_of(factor, known)
                found.append(np.where(np.isnan(values), len(classes), classes.classify(values)))
        return found

    def ratings(self, classes: Sequence[Array], exposure: Array) -> list[Array]:
        """For each factor, how many times the usual rate each cell's class has, with the other factors allowed for.

        A Poisson model, fitted one factor at a time. `exposure` is the rate of each cell of the area before that.
        """
        ratings = [np.ones(len(self.cells)) for _ in classes]
        rates = np.array(exposure, float)
        for _ in range(_ROUNDS if len(classes) > 1 else 1):
            for position, labels in enumerate(classes):
                at_landslides, at_area = self.parts(labels)
                rates /= self.parts(ratings[position])[1]
                seen = np.bincount(at_landslides, self.weights, labels.max() + 1)
                expected = np.bincount(at_area, rates, labels.max() + 1) * self.weights.sum() / rates.sum()
                ratings[position] = ((seen + _PSEUDO_LANDSLIDES) / (expected + _PSEUDO_LANDSLIDES))[labels]
                rates *= self.parts(ratings[position])[1]
        return ratings

    def is_local(self, stack: Stack) -> bool:
        """Whether a factor varies from slope to slope, as terrain does, more than from one region to another."""
        area = self.parts(self.cells)[1]
        blocks = self.blocks_of(area)
        sizes = np.maximum(np.bincount(blocks), 1)
        for labels in (self.parts(each)[1] for each in self.classes(stack, np.ones(len(area), bool))):
            if (np.bincount(blocks, labels) / sizes)[blocks].var() < _MOST_REGIONAL_SHARE * labels.var():
                return True
        return False

    def blocks_of(self, cells: Array) -> Array:
        coarse = self.grid.coarser(math.ceil(math.sqrt(self.grid.size) / _BLOCKS_A_SIDE))
        return coarse.cells_at(*self.grid.centres(cells))

    def product(self, ratings: Sequence[Array]) -> Array:
        """For each cell of the area."""
        return self.parts(functools.reduce(np.multiply, ratings, np.ones(len(self.cells))))[1]


def _bunch_weights(cells: Array, grid: Grid, reach: float) -> Array:
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components
    from scipy.spatial import KDTree

    x, y = grid.centres(cells)
    # Snapping bounds the number of pairs in a crowd.
    places, place = np.unique(np.round(4 * (x + 1j * y) / reach), return_inverse=True)
    pairs = KDTree(np.column_stack([places.real, places.imag])).query_pairs(4, output_type="ndarray").T
    links = coo_array((np.ones(pairs.shape[1]), tuple(pairs)), shape=(len(places),) * 2)
    bunch = connected_components(links, directed=False)[1][place]
    return np.asarray(1 / np.bincount(bunch)[bunch])
