"""Logistic regression."""

from __future__ import annotations

import numpy as np
from pydantic import Field

from lsm_core.methods.base import Method, Model, Options
from lsm_core.methods.training import DesignModel, Training, fit_logistic, standard_design
from lsm_core.sampling.samples import Samples

MOST_LANDSLIDES = 10_000
BACKGROUND = 10_000


class LogisticOptions(Options):
    penalty: float = Field(default=2.0, ge=0.001, le=10_000, title="Penalty")
    """The ridge penalty on the standardised coefficients. It steadies factors that are correlated."""


class Logistic(Method[LogisticOptions]):
    name = "logistic"
    title = "Logistic regression"
    summary = "Log odds that rise or fall in a straight line with each factor."
    index_name = "Log odds, for equal numbers of landslides and background cells"
    options_type = LogisticOptions
    additive = True

    def fit(self, samples: Samples) -> Model:
        design, training = (
            standard_design(self.area),
            Training.draw(samples, self.random(), MOST_LANDSLIDES, BACKGROUND),
        )
        columns = design(training.table)
        coefficients, intercept = fit_logistic(columns, training, self.options.penalty * np.eye(len(columns)))
        return DesignModel(design, lambda values: (values * coefficients[:, None]).sum(axis=0) + intercept)
