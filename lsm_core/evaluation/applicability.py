"""The area of applicability (Meyer and Pebesma 2021): ground that is like some that the model learned from."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass

import numpy as np

from lsm_core.clustering.neighbours import NeighbourIndex
from lsm_core.evaluation.cross_validation import Split
from lsm_core.factors.table import Factor, Table
from lsm_core.methods.coding import direction_parts
from lsm_core.runtime.arrays import Array
from lsm_core.sampling.samples import Samples

_TRAINING_CELLS = 4000


@dataclass(frozen=True)
class Applicability:
    """A cell is outside if it is farther from every training cell than held-out cells ever were, outliers apart."""

    encode: Callable[[Table], Array]
    index: NeighbourIndex
    threshold: float

    @staticmethod
    def of(samples: Samples, split: Split, importance: Mapping[str, float]) -> Applicability:
        """Factors are standardised and weighted by their importance. The training cells are background samples."""
        training, folds = samples.background.table.rows(slice(_TRAINING_CELLS)), split.folds[1][:_TRAINING_CELLS]
        weights = {name: max(value, 0.0) for name, value in importance.items()}
        if not any(weights.values()):
            weights = dict.fromkeys(weights, 1.0)
        factors = [factor for factor in training.factors if weights[factor.name] > 0]
        spreads = [float(np.sqrt(_columns(training, factor).var(axis=1).sum())) for factor in factors]

        def encode(table: Table) -> Array:
            scales = (weights[factor.name] / (spread or 1e-6) for factor, spread in zip(factors, spreads, strict=True))
            return np.vstack([_columns(table, factor) * scale for factor, scale in zip(factors, scales, strict=True)])

        points = encode(training)
        apart = np.concatenate(
            [
                NeighbourIndex.of(points[:, folds != fold].T).nearest(points[:, folds == fold])[1]
                for fold in np.unique(folds)
            ]
        )
        low, high = np.quantile(apart, [0.25, 0.75])
        return Applicability(encode, NeighbourIndex.of(points.T), float(min(high + 1.5 * (high - low), apart.max())))

    def is_outside(self, table: Table) -> Array:
        """So is a cell of a class that the model has never seen, however little its factor counts."""
        outside = self.index.nearest(self.encode(table))[1][:, 0] > self.threshold * (1 + 1e-4) + 1e-7
        for factor in table.factors:
            if factor.kind == "categorical":
                outside |= ~np.isin(table.value(factor), np.array(list(factor.categories), np.float32))
        return np.asarray(outside)


def _columns(table: Table, factor: Factor) -> Array:
    if factor.kind == "categorical":
        return np.array([table.value(factor) == np.float32(code) for code in factor.categories], np.float32)
    return (
        np.array(direction_parts(table.value(factor)))
        if factor.kind == "circular"
        else np.asarray(table.values[table.columns_of(factor)])
    )
