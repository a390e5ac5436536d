"""The back-propagation network by itself, on the factors' values."""

from __future__ import annotations

import numpy as np
from pydantic import Field

from lsm_core.methods.base import Method, Model, Options
from lsm_core.methods.network import Network
from lsm_core.methods.training import DesignModel, Training, standard_design
from lsm_core.runtime.threads import map_in_order
from lsm_core.sampling.samples import Samples

_MOST_LANDSLIDES = 1000


class AnnOptions(Options):
    networks: int = Field(default=10, ge=1, le=100, title="Networks")
    """How many networks are trained, each with its own seed and background cells. Their outputs are averaged."""


class Ann(Method[AnnOptions]):
    name = "ann"
    title = "ANN"
    summary = "Small neural networks with one hidden layer, trained on the factors' values."
    index_name = "Mean output of the networks"
    options_type = AnnOptions

    def fit(self, samples: Samples) -> Model:
        design = standard_design(self.area)

        def train(run: int) -> Network:
            training = Training.draw(samples, self.random(run), _MOST_LANDSLIDES)
            return Network.train(design(training.table), training.targets, self.random(run))

        networks = list(map_in_order(train, range(self.options.networks)))
        return DesignModel(design, lambda columns: np.mean([network.predict(columns) for network in networks], axis=0))
