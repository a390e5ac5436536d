"""Mao et al.'s learning curve: train on a growing share of the landslides, and test on the rest."""

from __future__ import annotations

import numpy as np
import pandas as pd

from lsm_core.errors import UnusableDataError
from lsm_core.evaluation.confusion import Confusion
from lsm_core.evaluation.cross_validation import Fit, Split, cross_validate
from lsm_core.runtime.progress import Progress
from lsm_core.runtime.threads import map_in_order
from lsm_core.sampling.samples import Samples

SHARES = (0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8)
_HIGH_ZONE = 4


def training_size(share: float, count: int) -> int:
    return int(share * count + 0.5)


def learning_curve(fit: Fit, samples: Samples, repeats: int, seed: int, progress: Progress) -> pd.DataFrame:
    """Splits are random, as in the paper, and nested. One seed gives every method the same ones.

    For kappa and accuracy, the zones high and very high count as a predicted landslide.
    """
    landslide_ids, landslide = np.unique(samples.landslides.landslide_ids, return_inverse=True)
    if len(landslide_ids) < 10:
        raise UnusableDataError(
            f"A learning curve needs at least 10 landslides, and there are {len(landslide_ids)}. Add more."
        )

    def test(trial: tuple[float, int]) -> dict[str, float | None]:
        share, repeat = trial
        size = training_size(share, len(landslide_ids))
        places = np.random.default_rng([seed, repeat]).permutation(len(landslide_ids))[landslide]
        # The background is in random order, so alternate cells are two random halves. The fold -1 is never tested.
        folds = (
            -(places < size).astype(int),
            -(np.arange(len(samples.background)) % 2),
            np.full(len(samples.stable), -1),
        )
        tested = cross_validate(fit, samples, Split(folds, folds))
        flagged = tested.landslides.zones >= _HIGH_ZONE, tested.background.zones >= _HIGH_ZONE
        measures = Confusion.of(*flagged, tested.landslides.weights).measures()
        scores = {"auc": tested.roc.auc, "kappa": measures["kappa"], "accuracy": measures["accuracy"]}
        return {"training_share": share, "landslides": size, "repeat": repeat + 1, **scores}

    return pd.DataFrame(
        map_in_order(test, [(share, repeat) for share in SHARES for repeat in range(repeats)], progress)
    )
