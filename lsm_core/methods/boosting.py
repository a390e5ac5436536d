"""Gradient boosting of small trees."""

from __future__ import annotations

import numpy as np
from pydantic import Field

from lsm_core.methods.base import Method, Model, Options
from lsm_core.methods.training import DesignModel, Training, standard_design
from lsm_core.methods.trees import Trees
from lsm_core.runtime.progress import check_cancelled
from lsm_core.sampling.samples import Samples

_MOST_LANDSLIDES = 4000
_BACKGROUND = 6000
# Each leaf holds at least this much weight, counted in landslides.
_LEAF_WEIGHT = 8


class BoostingOptions(Options):
    trees: int = Field(default=200, ge=1, le=5000, title="Trees")
    """How many trees are added, each correcting those before it."""

    depth: int | None = Field(default=None, ge=1, le=10, title="Depth")
    """How many factors can act together in one tree. Default: from 2 to 5, by the number of landslides."""

    rate: float = Field(default=0.03, ge=0.001, le=1, title="Learning rate")
    """How much of each tree's correction is taken."""


class Boosting(Method[BoostingOptions]):
    name = "boosting"
    title = "Boosting"
    summary = "Adds up many small decision trees, each correcting the errors of those before it."
    index_name = "Log odds, for equal numbers of landslides and background cells"
    options_type = BoostingOptions

    def fit(self, samples: Samples) -> Model:
        from sklearn.ensemble import GradientBoostingClassifier

        design, training = (
            standard_design(self.area),
            Training.draw(samples, self.random(), _MOST_LANDSLIDES, _BACKGROUND),
        )
        boosted = GradientBoostingClassifier(
            n_estimators=self.options.trees,
            learning_rate=self.options.rate,
            max_depth=self.options.depth or int(np.clip(np.log2(samples.landslide_count / 50) + 0.5, 2, 5)),
            min_weight_fraction_leaf=min(0.25, 2 * _LEAF_WEIGHT / training.weights.sum()),
            subsample=0.5,
            max_features="sqrt",
            init="zero",
            random_state=self.seed,
        ).fit(design(training.table).T, training.targets, training.weights, monitor=lambda *_: check_cancelled())
        return DesignModel(design, Trees.of(boosted.estimators_[:, 0], self.options.rate))
