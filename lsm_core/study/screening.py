"""Looks at each factor by itself, and at how much the factors repeat each other."""

from __future__ import annotations

import contextlib
from dataclasses import dataclass

import numpy as np

from lsm_core.errors import UnusableDataError
from lsm_core.evaluation.association import associations, redundant, variance_inflation
from lsm_core.evaluation.cross_validation import Split, cross_validate
from lsm_core.factors.classes import Classes, classes_of
from lsm_core.factors.table import Factor
from lsm_core.mapping.fitted import Fitted
from lsm_core.methods.bivariate import frequency_ratios
from lsm_core.methods.gam import Gam, GamOptions
from lsm_core.methods.ratings import class_totals
from lsm_core.runtime.arrays import Array
from lsm_core.runtime.progress import SILENT, Progress
from lsm_core.runtime.threads import working
from lsm_core.sampling.folds import Regions
from lsm_core.sampling.samples import Drawn, constant_factors, draw_samples
from lsm_core.study.study import Study

# Real factors seldom pass 0.85 alone; one that was made from the inventory does.
SUSPICIOUS_AUC = 0.9
_COMPARED_CELLS = 20_000


def _drawn(study: Study, names: list[str]) -> Drawn:
    stack, effort = study.library.stack(names), study.corrections.effort
    return draw_samples(stack, study.landslides, effort, study.spec.validation.seed)


@dataclass(frozen=True)
class Screening:
    """`aucs` is None for a factor that is constant, or too patchy to test. `redundant` lists what to drop, in order."""

    factors: tuple[Factor, ...]
    aucs: dict[str, float | None]
    associations: Array
    inflation: dict[str, float]
    redundant: list[str]

    @property
    def suspicious(self) -> list[str]:
        return [name for name, auc in self.aucs.items() if auc and auc > SUSPICIOUS_AUC]


def auc_alone(study: Study, name: str) -> float | None:
    """One smooth curve of the factor, in the study's spatial cross-validation."""
    drawn = _drawn(study, [name])
    if constant_factors(drawn):
        return None
    method = Gam(GamOptions(), drawn.area, 0)
    try:
        return cross_validate(
            lambda part: Fitted.of(method.fit(part), part), drawn.samples, Split.spatial(study.regions, drawn.samples)
        ).roc.auc
    except UnusableDataError:
        return None


def screen(study: Study, names: list[str], progress: Progress = SILENT) -> Screening:
    with working(progress):
        aucs = {}
        for index, name in enumerate(names):
            progress.step(index, len(names) + 1, f"Testing {study.library.title(name)}")
            aucs[name] = auc_alone(study, name)
        drawn = _drawn(study, names)
        constant = constant_factors(drawn)
        table = drawn.area.rows(slice(_COMPARED_CELLS)).only([name for name in names if name not in constant] or names)
        merit = {name: auc or 0.0 for name, auc in aucs.items()}
        return Screening(table.factors, aucs, associations(table), variance_inflation(table), redundant(table, merit))


@dataclass(frozen=True)
class ClassRatios:
    """`low` and `high` are 95% Poisson limits, widened by as much as the landslides cluster."""

    labels: list[str]
    edges: list[float]
    areas: Array
    landslides: Array
    ratios: Array
    low: Array
    high: Array


@dataclass(frozen=True)
class FactorProfile:
    """One factor at the landslides and over the surveyed ground, wherever it has data."""

    factor: Factor
    drawn: Drawn
    regions: Regions | None

    @staticmethod
    def of(study: Study, name: str) -> FactorProfile:
        drawn, regions = _drawn(study, [name]), None
        with contextlib.suppress(UnusableDataError):  # Too few landslides to cluster.
            regions = study.regions
        return FactorProfile(study.library.factor(name), drawn, regions)

    def _clustering(self, classes: Classes) -> Array:
        """For each class, how many times its count varies between spatial blocks as much as a Poisson count would."""
        if self.regions is None:
            return np.ones(len(classes))
        samples = self.drawn.samples
        blocks = Split.spatial(self.regions, samples).blocks
        seen, ground = np.zeros((2, max(part.max() for part in blocks[:2]) + 1, len(classes)))
        for totals, cells, block in zip((seen, ground), (samples.landslides, samples.ground), blocks[:2], strict=True):
            np.add.at(totals, (block, classes.classify(cells.table.value(self.factor))), cells.weights)
        counts = seen.sum(axis=0)
        excess = seen - ground * counts / np.maximum(ground.sum(axis=0), 1)
        # A block's extra landslides move a class's share only if they fall unlike the rest.
        pulls = excess - np.outer(excess.sum(axis=1), counts / counts.sum())
        return np.asarray(np.maximum(len(pulls) * pulls.var(axis=0, ddof=1) / np.maximum(counts, 1), 1))

    def ratios(self) -> ClassRatios:
        from scipy.special import gammaincinv

        factor, samples = self.factor, self.drawn.samples
        classes = classes_of(factor, self.drawn.area.value(factor), rule=factor.breaks or "quantile")
        landslides, areas = (class_totals(classes, cells, factor) for cells in (samples.landslides, samples.ground))
        kept = areas > 0
        expected = (landslides.sum() * areas / areas.sum())[kept]
        ratios = frequency_ratios(landslides, areas / areas.sum())[kept]
        together = self._clustering(classes)[kept]
        events = landslides[kept] / together
        low, high = together * np.nan_to_num(gammaincinv(events, 0.025)), together * gammaincinv(events + 1, 0.975)
        labels = [label for label, is_kept in zip(classes.labels, kept, strict=True) if is_kept]
        return ClassRatios(
            labels,
            classes.edges.tolist(),
            areas[kept] / areas.sum(),
            landslides[kept],
            ratios,
            low / expected,
            high / expected,
        )
