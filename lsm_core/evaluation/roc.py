"""The ROC curve and its area."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from lsm_core.runtime.arrays import Array


@dataclass(frozen=True)
class Roc:
    """`ranks` is the share of negatives below each positive, and `leads` that of positives above each negative.

    Ties count half in both. They are DeLong's V1 and V0, and the mean of either is the AUC.
    """

    false_rates: Array
    true_rates: Array
    ranks: Array
    leads: Array

    @staticmethod
    def of(
        positives: Array, negatives: Array, positive_weights: Array | None = None, negative_weights: Array | None = None
    ) -> Roc:
        thresholds, level = np.unique(-np.concatenate([positives, negatives]), return_inverse=True)
        levels = level[: len(positives)], level[len(positives) :]
        true_rates, false_rates = (
            np.append(0, np.cumsum(np.bincount(rows, weights, len(thresholds))))
            for rows, weights in zip(levels, (positive_weights, negative_weights), strict=True)
        )
        true_rates, false_rates = true_rates / true_rates[-1], false_rates / false_rates[-1]
        ranks = 1 - (false_rates[levels[0]] + false_rates[levels[0] + 1]) / 2
        return Roc(false_rates, true_rates, ranks, (true_rates[levels[1]] + true_rates[levels[1] + 1]) / 2)

    @property
    def auc(self) -> float:
        return float(np.trapezoid(self.true_rates, self.false_rates))

    def corners(self) -> tuple[Array, Array]:
        """The same curve without the points inside its level stretches."""
        rises = np.diff(self.true_rates) > 0
        kept = np.append(True, rises) | np.append(rises, True)
        return self.false_rates[kept], self.true_rates[kept]
