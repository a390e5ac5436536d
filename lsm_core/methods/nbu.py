"""NBU: naive Bayes for uncertain data, whose normal distributions take the widths of intervals into account."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from lsm_core.factors.classes import classes_of
from lsm_core.factors.table import Factor, Table
from lsm_core.methods.base import Method, Model, Options
from lsm_core.methods.ratings import class_totals
from lsm_core.runtime.arrays import Array
from lsm_core.sampling.samples import Samples, SampleSet


@dataclass(frozen=True)
class Normal:
    mean: float
    variance: float

    @staticmethod
    def of(lower: Array, upper: Array, weights: Array | None = None) -> Normal:
        """Each interval counts as a uniform distribution."""
        middles = (lower.astype(float) + upper) / 2
        mean = float(np.average(middles, weights=weights))
        return Normal(
            mean, max(float(np.average((middles - mean) ** 2 + (upper - lower) ** 2 / 12, weights=weights)), 1e-9)
        )

    def log_likelihood(self, lower: Array, upper: Array) -> Array:
        """Of the mean density over each interval; for a point, of the density."""
        deviation = np.sqrt(self.variance)
        # Mirrored into the lower tail, where the normal's distribution function keeps its precision.
        middle, half = (
            -np.abs((lower.astype(float) + upper) / 2 - self.mean) / deviation,
            (upper - lower) / (2 * deviation),
        )
        found = -0.5 * (middle**2 + np.log(2 * np.pi))
        if (wide := half > 1e-4).any():
            from scipy.special import log_ndtr

            top, bottom = log_ndtr((middle + half)[wide]), log_ndtr((middle - half)[wide])
            found[wide] = top + np.log(-np.expm1(bottom - top)) - np.log(2 * half[wide])
        return np.asarray(found - np.log(deviation))


@dataclass
class NbuModel(Model):
    terms: list[Callable[[Table], Array]]

    def score(self, table: Table) -> Array:
        return np.asarray(sum(term(table) for term in self.terms), np.float32)


class Nbu(Method[Options]):
    name = "nbu"
    title = "NBU"
    summary = (
        "Naive Bayes for uncertain data: one bell curve for each factor, which allows for the widths of intervals."
    )
    index_name = "Log likelihood ratio"
    additive = separable = True

    def fit(self, samples: Samples) -> Model:
        others = samples.background.rows(samples.landslide_free())
        return NbuModel([_term(factor, samples.landslides, others) for factor in samples.factors])


def _term(factor: Factor, *classes: SampleSet) -> Callable[[Table], Array]:
    if factor.kind in ("categorical", "circular"):
        levels = classes_of(factor, np.empty(0))
        landslides, others = (class_totals(levels, cells, factor) for cells in classes)
        # Both are scaled to one count before adding 1, so that a level that neither has counts for nothing.
        ratios = np.log((landslides + 1) / (others * landslides.sum() / others.sum() + 1))
        return lambda table: np.asarray(ratios[levels.classify(table.value(factor))])
    first, second = (
        Normal.of(cells.table.lower(factor), cells.table.upper(factor), cells.weights) for cells in classes
    )

    def term(table: Table) -> Array:
        bounds = table.lower(factor), table.upper(factor)
        return np.asarray(first.log_likelihood(*bounds) - second.log_likelihood(*bounds))

    return term
