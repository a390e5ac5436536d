"""What a model relies on: factor importance, response curves, and one cell's contributions. For any method."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from lsm_core.evaluation.cross_validation import Split
from lsm_core.factors.classes import DIRECTIONS
from lsm_core.factors.table import Factor, Table
from lsm_core.mapping.fitted import Fitted
from lsm_core.mapping.scale import share_below
from lsm_core.runtime.arrays import Array
from lsm_core.runtime.progress import Progress
from lsm_core.runtime.threads import map_in_order
from lsm_core.sampling.samples import Samples

_GROUND_CELLS = 4000
_BACKGROUND_CELLS = 400
_SHUFFLES = 3
_CURVE_POINTS = 25


def permutation_importance(
    refits: dict[int, Fitted], samples: Samples, split: Split, progress: Progress
) -> dict[str, Array]:
    """For each factor and fold: how far the held-out AUC falls when the factor takes values from other cells."""

    def falls(fold: int) -> list[float]:
        random, landslides = np.random.default_rng(fold), samples.landslides.rows(split.folds[0] == fold)
        ground = samples.ground.table.rows(np.flatnonzero(split.folds[1] == fold)[:_GROUND_CELLS])
        table = Table.joined([landslides.table, ground])

        def auc(cells: Table) -> float:
            at_landslides, at_ground = np.split(refits[fold].model.score(cells), [len(landslides)])
            return float(np.average(share_below(np.sort(at_ground), at_landslides), weights=landslides.weights))

        def shuffled(factor: Factor) -> Table:
            return table.with_factor(
                factor, ground.values[ground.columns_of(factor)][:, random.integers(len(ground), size=len(table))]
            )

        whole = auc(table)
        return [whole - float(np.mean([auc(shuffled(factor)) for _ in range(_SHUFFLES)])) for factor in samples.factors]

    by_fold = np.array(list(map_in_order(falls, list(refits), progress)))
    return {factor.name: column for factor, column in zip(samples.factors, by_fold.T, strict=True)}


@dataclass(frozen=True)
class Response:
    """The mean susceptibility of random ground if the factor had each of these values everywhere."""

    values: list[float] | list[str]
    susceptibility: list[float]


def response_curve(fitted: Fitted, ground: Table, factor: Factor) -> Response:
    background = ground.rows(slice(_BACKGROUND_CELLS))
    values: list[float] | list[str]
    if factor.kind == "categorical":
        points, values = list(factor.categories), list(factor.categories.values())
    elif factor.kind == "circular":
        points, values = [45.0 * step for step in range(8)], list(DIRECTIONS)
    else:
        points = values = np.unique(np.quantile(ground.value(factor), np.linspace(0.01, 0.99, _CURVE_POINTS))).tolist()
    # An interval moves as a whole and keeps its width.
    offsets = np.array([[-1], [1]]) * background.half_width(factor) if factor.kind == "interval" else np.zeros(1)
    return Response(
        values,
        [float(fitted.susceptibility(background.with_factor(factor, point + offsets)).mean()) for point in points],
    )


def contributions(fitted: Fitted, ground: Table, cell: Table) -> dict[str, float]:
    """How far the cell's index is above what it would be if each factor in turn had the values of random ground.

    For an additive method these sum exactly to the cell's index minus the mean index of that ground.
    """
    background = ground.rows(slice(_GROUND_CELLS // 2))
    copies, own = cell.rows(np.zeros(len(background), int)), float(fitted.model.score(cell)[0])
    return {
        factor.name: own
        - float(
            fitted.model.score(copies.with_factor(factor, background.values[ground.columns_of(factor)])).mean(
                dtype=float
            )
        )
        for factor in cell.factors
    }
