"""Mao et al.'s learning curve: train on a growing share of the landslides, and test on the rest."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from lsm_core.errors import UnusableDataError
from lsm_core.evaluation.confusion import Confusion
from lsm_core.evaluation.cross_validation import Fit, Split, cross_validate
from lsm_core.runtime.progress import Progress
from lsm_core.runtime.threads import map_in_order
from lsm_core.sampling.samples import Samples

SHARES = (0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8)
MEASURES = ("AUC", "Kappa", "Accuracy")
_HIGH_ZONE = 4


def training_size(share: float, count: int) -> int:
    return int(share * count + 0.5)


@dataclass(frozen=True)
class LearningCurve:
    """`values[measure]` has shape (shares, repeats)."""

    sizes: list[int]
    values: dict[str, np.ndarray]


def learning_curve(fit: Fit, samples: Samples, repeats: int, seed: int, progress: Progress) -> LearningCurve:
    """Splits are random, as in the paper, and nested. One seed gives every method the same ones.

    For kappa and accuracy, the zones high and very high count as a predicted landslide.
    """
    owners, owner = np.unique(samples.landslides.owners, return_inverse=True)
    if len(owners) < 10:
        raise UnusableDataError(
            f"A learning curve needs at least 10 landslides, and there are {len(owners)}. Add more."
        )
    sizes = [training_size(share, len(owners)) for share in SHARES]

    def test(trial: tuple[int, int]) -> list[float]:
        size, repeat = trial
        places = np.random.default_rng([seed, repeat]).permutation(len(owners))[owner]
        # Ground is in random order, so alternate cells are two random halves. The fold -1 is never tested.
        folds = (-(places < size).astype(int), -(np.arange(len(samples.ground)) % 2), np.full(len(samples.stable), -1))
        tested = cross_validate(fit, samples, Split(folds, folds))
        flagged = tested.landslides.zones >= _HIGH_ZONE, tested.ground.zones >= _HIGH_ZONE
        measures = Confusion.of(*flagged, tested.landslides.weights).measures()
        return [tested.roc.auc, measures["Kappa"] or 0.0, measures["Accuracy"] or 0.0]

    found = np.array(
        list(map_in_order(test, [(size, repeat) for size in sizes for repeat in range(repeats)], progress))
    )
    return LearningCurve(sizes, dict(zip(MEASURES, found.T.reshape(len(MEASURES), len(sizes), repeats), strict=True)))
