"""The confusion matrix at one threshold, and the measures made from it."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from lsm_core.runtime.arrays import Array


@dataclass(frozen=True)
class Confusion:
    true_positives: float
    false_negatives: float
    true_negatives: float
    false_positives: float

    @staticmethod
    def of(
        landslides: Array, others: Array, weights: Array | None = None, other_weights: Array | None = None
    ) -> Confusion:
        """From which landslides and which other cells were flagged. The others are scaled to weigh as much in all."""
        total = len(landslides) if weights is None else float(weights.sum())
        caught, alarms = (
            float(np.average(landslides, weights=weights)),
            float(np.average(others, weights=other_weights)),
        )
        return Confusion(total * caught, total * (1 - caught), total * (1 - alarms), total * alarms)

    def measures(self) -> dict[str, float | None]:
        """A measure whose denominator is 0 is None."""
        hits, misses, clears, alarms = (
            self.true_positives,
            self.false_negatives,
            self.true_negatives,
            self.false_positives,
        )
        total = hits + misses + clears + alarms
        by_chance = ((hits + alarms) * (hits + misses) + (clears + misses) * (clears + alarms)) / total
        fractions = {
            "kappa": (hits + clears - by_chance, total - by_chance),
            "sensitivity": (hits, hits + misses),
            "specificity": (clears, clears + alarms),
            "accuracy": (hits + clears, total),
            "precision": (hits, hits + alarms),
            "f1": (2 * hits, 2 * hits + alarms + misses),
        }
        return {name: top / bottom if bottom else None for name, (top, bottom) in fractions.items()}
