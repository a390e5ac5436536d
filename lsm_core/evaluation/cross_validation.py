"""Fits a method once for each fold, and scores the fold that it did not see."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from lsm_core import remedies
from lsm_core.errors import UnusableDataError
from lsm_core.evaluation.held_out import HeldOut, Scored
from lsm_core.mapping.predictor import Predictor
from lsm_core.runtime.arrays import Array
from lsm_core.runtime.progress import SILENT, Progress
from lsm_core.runtime.threads import map_in_order
from lsm_core.sampling.folds import BLOCKS_PER_FOLD, SpatialFolds
from lsm_core.sampling.samples import Samples, SampleSet

Fit = Callable[[Samples], Predictor]


@dataclass(frozen=True)
class Split:
    """For the landslides, the background and the stable cells in turn: each cell's fold, and its spatial block."""

    folds: tuple[Array, ...]
    blocks: tuple[Array, ...]

    @staticmethod
    def spatial(spatial_folds: SpatialFolds, samples: Samples) -> Split:
        landslides = samples.landslides
        others = (spatial_folds.blocks_at(part.x, part.y) for part in (samples.background, samples.stable))
        blocks = (spatial_folds.blocks_of_landslides(landslides.landslide_ids, landslides.x, landslides.y), *others)
        return Split(tuple(block // BLOCKS_PER_FOLD for block in blocks), blocks)

    def shuffled(self, samples: Samples, count: int, random: np.random.Generator) -> Split:
        """Whole landslides and single background cells, dealt into `count` folds at random."""
        dealt = (
            random.permutation(cells.landslide_ids.max(initial=0) + 1)[cells.landslide_ids] % count
            for cells in parts_of(samples)
        )
        return Split(tuple(dealt), self.blocks)

    def tested(self) -> list[int]:
        return [int(fold) for fold in np.intersect1d(self.folds[0], self.folds[1]) if fold >= 0]

    def without(self, fold: int, samples: Samples) -> Samples:
        landslides, background, stable = (
            cells.rows(folds != fold) for cells, folds in zip(parts_of(samples), self.folds, strict=True)
        )
        return replace(samples, landslides=landslides, background=background, stable=stable)


def parts_of(samples: Samples) -> tuple[SampleSet, SampleSet, SampleSet]:
    return samples.landslides, samples.background, samples.stable


def cross_validate(fit: Fit, samples: Samples, split: Split, progress: Progress = SILENT) -> HeldOut:
    folds = split.tested()
    if not folds or any(np.all(part == folds[0]) for part in split.folds[:2]):
        raise UnusableDataError(
            "These factors have data in too small a part of the area for the folds to test each other.",
            remedies.SMALLER_AREA,
        )

    def test(fold: int) -> list[Scored]:
        progress.check()
        predictor = fit(split.without(fold, samples))
        parts = zip(parts_of(samples), split.folds, split.blocks, strict=True)
        return [
            scored(predictor, cells.rows(folds == fold), fold, blocks[folds == fold]) for cells, folds, blocks in parts
        ]

    return HeldOut(*(Scored.joined(list(part)) for part in zip(*map_in_order(test, folds, progress), strict=True)))


def scored(predictor: Predictor, cells: SampleSet, fold: int, blocks: Array) -> Scored:
    scores = predictor.model.score(cells.table) if len(cells) else np.empty(0, np.float32)
    return Scored(
        cells.ids,
        cells.landslide_ids,
        np.full(len(cells), fold, np.int16),
        blocks.astype(np.int16),
        scores,
        predictor.scale(scores),
        predictor.zones(scores),
    )
