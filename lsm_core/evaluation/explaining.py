"""What a model relies on: factor importance, response curves, and one cell's contributions. For any method."""

from __future__ import annotations

import numpy as np
import pandas as pd

from lsm_core.evaluation.cross_validation import Split
from lsm_core.factors.classes import DIRECTIONS
from lsm_core.factors.table import Factor, Table
from lsm_core.mapping.predictor import Predictor
from lsm_core.mapping.scale import share_below
from lsm_core.runtime.arrays import Array
from lsm_core.runtime.progress import Progress
from lsm_core.runtime.threads import map_in_order
from lsm_core.sampling.samples import Samples

_MOST_BACKGROUND = 4000
_CURVE_CELLS = 400
_SHUFFLES = 3
_CURVE_POINTS = 25


def permutation_importance(
    predictors: dict[int, Predictor],
    samples: Samples,
    split: Split,
    progress: Progress,
    groups: dict[str, list[str]] | None = None,
) -> dict[str, Array]:
    """For each factor and fold: how far the held-out AUC falls when the factor takes values from other cells.

    With `groups`, it is for each of those, whose factors take their values from the same cells.
    """
    groups = groups or {factor.name: [factor.name] for factor in samples.factors}

    def falls(fold: int) -> list[float]:
        random, landslides = np.random.default_rng(fold), samples.landslides.rows(split.folds[0] == fold)
        background = samples.background.table.rows(np.flatnonzero(split.folds[1] == fold)[:_MOST_BACKGROUND])
        table = Table.joined([landslides.table, background])

        def auc(cells: Table) -> float:
            at_landslides, at_background = np.split(predictors[fold].model.score(cells), [len(landslides)])
            return float(np.average(share_below(np.sort(at_background), at_landslides), weights=landslides.weights))

        def shuffled(names: list[str]) -> Table:
            rows, changed = random.integers(len(background), size=len(table)), table
            for factor in (factor for factor in samples.factors if factor.name in names):
                changed = changed.with_factor(factor, background.values[background.columns_of(factor)][:, rows])
            return changed

        whole = auc(table)
        return [whole - float(np.mean([auc(shuffled(names)) for _ in range(_SHUFFLES)])) for names in groups.values()]

    by_fold = np.array(list(map_in_order(falls, list(predictors), progress)))
    return dict(zip(groups, by_fold.T, strict=True))


def response_curve(predictor: Predictor, background: Table, factor: Factor) -> pd.DataFrame:
    """The mean susceptibility of the background if the factor had each value everywhere."""
    cells = background.rows(slice(_CURVE_CELLS))
    values: list[float] | list[str]
    if factor.kind == "categorical":
        points, values = list(factor.categories), list(factor.categories.values())
    elif factor.kind == "circular":
        points, values = [45.0 * step for step in range(8)], list(DIRECTIONS)
    else:
        points = values = np.unique(
            np.quantile(background.value(factor), np.linspace(0.01, 0.99, _CURVE_POINTS))
        ).tolist()
    # An interval moves as a whole and keeps its width.
    offsets = np.array([[-1], [1]]) * cells.half_width(factor) if factor.kind == "interval" else np.zeros(1)
    means = [predictor.susceptibility(cells.with_factor(factor, point + offsets)).mean() for point in points]
    return pd.DataFrame({"value": values, "susceptibility": means})


def contributions(predictor: Predictor, background: Table, cell: Table) -> dict[str, float]:
    """How far the cell's index is above what it would be if each factor in turn had the values of the background.

    For an additive method these sum exactly to the cell's index minus the mean index of the background.
    """
    background = background.rows(slice(_MOST_BACKGROUND // 2))
    copies, own = cell.rows(np.zeros(len(background), int)), float(predictor.model.score(cell)[0])

    def mean_index(factor: Factor) -> float:
        varied = copies.with_factor(factor, background.values[background.columns_of(factor)])
        return float(predictor.model.score(varied).mean(dtype=float))

    return {factor.name: own - mean_index(factor) for factor in cell.factors}
