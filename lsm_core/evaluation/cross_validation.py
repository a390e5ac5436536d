"""Fits a method once for each fold, and scores the fold that it did not see."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from lsm_core.errors import UnusableDataError
from lsm_core.evaluation.held_out import HeldOut, Scored
from lsm_core.mapping.fitted import Fitted
from lsm_core.runtime.arrays import Array
from lsm_core.runtime.progress import SILENT, Progress
from lsm_core.runtime.threads import map_in_order
from lsm_core.sampling.folds import BLOCKS_PER_FOLD, Regions
from lsm_core.sampling.samples import Cells, Samples

Fit = Callable[[Samples], Fitted]


@dataclass(frozen=True)
class Split:
    """For the landslides, the ground and the stable cells in turn: each cell's fold, and its spatial block."""

    folds: tuple[Array, ...]
    blocks: tuple[Array, ...]

    @staticmethod
    def spatial(regions: Regions, samples: Samples) -> Split:
        others = (regions.blocks_of_cells(cells.cells) for cells in (samples.ground, samples.stable))
        blocks = (regions.blocks_of_landslides(samples.landslides.owners, samples.landslides.cells), *others)
        return Split(tuple(block // BLOCKS_PER_FOLD for block in blocks), blocks)

    def shuffled(self, samples: Samples, count: int, random: np.random.Generator) -> Split:
        """Whole landslides and single cells of ground, dealt into `count` folds at random."""
        dealt = (
            random.permutation(cells.owners.max(initial=0) + 1)[cells.owners] % count for cells in parts_of(samples)
        )
        return Split(tuple(dealt), self.blocks)

    def tested(self) -> list[int]:
        return [int(fold) for fold in np.intersect1d(self.folds[0], self.folds[1]) if fold >= 0]

    def without(self, fold: int, samples: Samples) -> Samples:
        landslides, ground, stable = (
            cells.rows(folds != fold) for cells, folds in zip(parts_of(samples), self.folds, strict=True)
        )
        return replace(samples, landslides=landslides, ground=ground, stable=stable)


def parts_of(samples: Samples) -> tuple[Cells, Cells, Cells]:
    return samples.landslides, samples.ground, samples.stable


def cross_validate(fit: Fit, samples: Samples, split: Split, progress: Progress = SILENT) -> HeldOut:
    folds = split.tested()
    if not folds or any(np.all(part == folds[0]) for part in split.folds[:2]):
        raise UnusableDataError(
            "These factors have data in too small a part of the area for the folds to test each other. Leave out the "
            'factor with the smallest footprint, or set "area" to that footprint.'
        )

    def test(fold: int) -> list[Scored]:
        progress.check()
        fitted = fit(split.without(fold, samples))
        parts = zip(parts_of(samples), split.folds, split.blocks, strict=True)
        return [
            scored(fitted, cells.rows(folds == fold), fold, blocks[folds == fold]) for cells, folds, blocks in parts
        ]

    return HeldOut(*(Scored.joined(list(part)) for part in zip(*map_in_order(test, folds, progress), strict=True)))


def scored(fitted: Fitted, cells: Cells, fold: int, blocks: Array) -> Scored:
    scores = fitted.model.score(cells.table)
    return Scored(
        cells.cells,
        cells.owners,
        np.full(len(cells), fold, np.int16),
        blocks.astype(np.int16),
        scores,
        fitted.scale(scores),
        fitted.zones(scores),
    )


def rescored(held_out: HeldOut, values_at: Callable[[Array], Array]) -> HeldOut:
    """The same cells and folds, scored by a layer as it is. Cells that it lacks count as the lowest."""
    parts = (held_out.landslides, held_out.ground, held_out.stable)
    return HeldOut(*(replace(part, scores=np.nan_to_num(values_at(part.cells), nan=-np.inf)) for part in parts))
