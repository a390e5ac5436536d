"""A scenario fitted again in memory, to answer questions about it. Fits are seeded, so it is the same model."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from lsm_core.evaluation.applicability import Applicability
from lsm_core.evaluation.explaining import Response, permutation_importance, response_curve
from lsm_core.factors.layers import Layer, Recipe, cached_layer
from lsm_core.factors.stack import Stack
from lsm_core.factors.table import Table
from lsm_core.mapping.fitted import Fitted
from lsm_core.methods.groups import GroupModel
from lsm_core.runtime.arrays import Array
from lsm_core.runtime.progress import SILENT, Progress
from lsm_core.runtime.threads import map_in_order, working
from lsm_core.storage.cache import key_of
from lsm_core.study.preparing import Prepared, prepare
from lsm_core.study.study import Study


@dataclass(frozen=True)
class Refit:
    """`stack` holds the layers that the map was drawn from."""

    prepared: Prepared
    fitted: Fitted
    stack: Stack
    fingerprint: str

    @staticmethod
    def of(study: Study, name: str, progress: Progress = SILENT) -> Refit:
        scenario = study.scenario(name)
        with working(progress):
            prepared = prepare(study, scenario, progress.part(0, 0.5))
            fitting, result = progress.part(0.5, 1, "Fitting the model again"), study.result(name)

            def breaks(fitted: Fitted) -> Array:
                if result and study.matches(name, result):
                    return np.array(result.metrics["zone_breaks"], np.float32)
                return prepared.zone_breaks(fitted, prepared.validate_for_zones(fitting))

            fitted, chosen = prepared.final(breaks, fitting)
        return Refit(prepared, fitted, prepared.map_stack(chosen), study.fingerprint(scenario))

    @property
    def ground(self) -> Table:
        return self.prepared.samples.ground.table.only(factor.name for factor in self.stack.factors)

    def layer(self, name: str, recipe: Recipe, progress: Progress) -> Layer:
        with working(progress):
            return cached_layer(
                self.prepared.study.workspace.cache,
                key_of(name, self.fingerprint),
                self.stack.grid,
                lambda: recipe,
                progress,
            )

    def group_layer(self, progress: Progress = SILENT) -> Layer:
        """Each cell's group, from 1."""
        model = self.fitted.model
        assert isinstance(model, GroupModel)
        return self.layer(
            "groups", Recipe(self.stack.blocks_of(lambda table: model.grouping.label(table) + 1)), progress
        )


@dataclass(frozen=True)
class Insight:
    """What comes of fitting once more for each fold. `importance` has, for each factor, one value for each fold."""

    refit: Refit
    refits: dict[int, Fitted]
    importance: dict[str, Array]
    responses: dict[str, Response]
    applicability: Applicability

    @staticmethod
    def of(refit: Refit, progress: Progress = SILENT) -> Insight:
        prepared = refit.prepared
        samples, split = prepared.samples, prepared.split
        with working(progress):
            fits = map_in_order(
                lambda fold: prepared.fit(split.without(fold, samples)),
                split.tested(),
                progress.part(0, 0.6, "Fitting without each region"),
            )
            refits = dict(zip(split.tested(), fits, strict=True))
            importance = permutation_importance(
                refits, samples, split, progress.part(0.6, 0.9, "Shuffling each factor")
            )
            responses = {
                factor.name: response_curve(refit.fitted, refit.ground, factor) for factor in refit.stack.factors
            }
            used = samples.only(responses)
            applicability = Applicability.of(used, split, {name: float(importance[name].mean()) for name in responses})
        return Insight(refit, refits, importance, responses, applicability)

    def uncertainty(self, progress: Progress = SILENT) -> Layer:
        """The highest susceptibility that a refit gives each cell, minus the lowest."""

        def spread(table: Table) -> Array:
            return np.asarray(np.ptp([fitted.susceptibility(table) for fitted in self.refits.values()], axis=0))

        stack = self.refit.prepared.map_stack(self.refit.prepared.names)
        return self.refit.layer("uncertainty", Recipe(stack.blocks_of(spread)), progress)

    def outside(self, progress: Progress = SILENT) -> Layer:
        """1 outside the area of applicability, and 0 inside."""
        return self.refit.layer("outside", Recipe(self.refit.stack.blocks_of(self.applicability.is_outside)), progress)
