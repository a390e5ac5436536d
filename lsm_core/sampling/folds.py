"""Cuts the area into compact spatial folds with similar numbers of landslides."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from lsm_core import remedies
from lsm_core.errors import UnusableDataError
from lsm_core.factors.grid import Grid
from lsm_core.runtime.arrays import Array
from lsm_core.sampling.landslides import Landslides
from lsm_core.text import counted

BLOCKS_PER_FOLD = 6
_LEAST_PER_FOLD = 2


@dataclass(frozen=True)
class _Cut:
    axis: int
    at: float
    below: _Cut | int
    above: _Cut | int


@dataclass(frozen=True)
class SpatialFolds:
    """Folds, each cut again into blocks for the AUC's interval. Block `b` lies in fold `b // BLOCKS_PER_FOLD`."""

    count: int
    angle: float
    tree: _Cut | int

    def blocks_of_landslides(self, landslide_ids: Array, x: Array, y: Array) -> Array:
        """For each sample, the block of its landslide's centre, so that no landslide is split."""
        x, y, position = _centres(landslide_ids, x, y)
        return np.asarray(self.blocks_at(x, y)[position])

    def folds_at(self, x: Array, y: Array) -> Array:
        return self.blocks_at(x, y) // BLOCKS_PER_FOLD

    def blocks_at(self, x: Array, y: Array) -> Array:
        points, blocks = _turned(x, y, self.angle), np.empty(len(x), int)
        pending = [(self.tree, np.arange(len(x)))]
        while pending:
            node, rows = pending.pop()
            if isinstance(node, int):
                blocks[rows] = node
            else:
                below = points[node.axis, rows] < node.at
                pending += [(node.below, rows[below]), (node.above, rows[~below])]
        return blocks


def make_folds(landslides: Landslides, grid: Grid, count: int, seed: int) -> SpatialFolds:
    """Halve the landslides across their longer side, again and again. The seed turns the axes."""
    x, y, _ = _centres(landslides.landslide_ids, *grid.centres(landslides.cells))
    places = len(np.unique(x + 1j * y))
    if places < _LEAST_PER_FOLD * count:
        raise UnusableDataError(
            f"{landslides.name}: landslides at {counted(places, 'place')} are too few for {count} folds, which need at "
            f"least {_LEAST_PER_FOLD * count} places. {landslides.account()}",
            remedies.FEWER_FOLDS,
        )
    angle = float(np.random.default_rng(seed).uniform(0, np.pi / 2))
    return SpatialFolds(count, angle, _split(_turned(x, y, angle), 0, count * BLOCKS_PER_FOLD))


def _centres(landslide_ids: Array, x: Array, y: Array) -> tuple[Array, Array, Array]:
    _, position, sizes = np.unique(landslide_ids, return_inverse=True, return_counts=True)
    x, y = (np.bincount(position, axis) / sizes for axis in (x, y))
    return x, y, position


def _turned(x: Array, y: Array, angle: float) -> Array:
    return np.stack([x * np.cos(angle) + y * np.sin(angle), y * np.cos(angle) - x * np.sin(angle)])


def _split(points: Array, first: int, count: int) -> _Cut | int:
    """A tree over the blocks `first` to `first + count`. Whole folds are separated before blocks are."""
    axis = int(points.std(axis=1).argmax())
    distinct, repeats = np.unique(points[axis], return_counts=True)
    if count == 1 or len(distinct) < 2:
        return first
    unit = BLOCKS_PER_FOLD if count > BLOCKS_PER_FOLD else 1
    lower = count // unit // 2 * unit
    gap = int(np.abs(np.cumsum(repeats)[:-1] - points.shape[1] * lower / count).argmin())
    if unit > 1:  # Many landslides at one place must not leave a fold with none.
        gap = int(
            np.clip(gap, min(lower // unit, len(distinct) - 1) - 1, max(0, len(distinct) - (count - lower) // unit - 1))
        )
    at = float(distinct[gap] + distinct[gap + 1]) / 2
    below = points[axis] < at
    return _Cut(
        axis, at, _split(points[:, below], first, lower), _split(points[:, ~below], first + lower, count - lower)
    )
