"""Experiments that fit a scenario many times over."""

from __future__ import annotations

from dataclasses import dataclass

from lsm_core.evaluation.held_out import HeldOut
from lsm_core.evaluation.learning_curve import LearningCurve, learning_curve
from lsm_core.evaluation.search import Searched
from lsm_core.runtime.progress import SILENT, Progress
from lsm_core.runtime.threads import working
from lsm_core.study.preparing import prepare
from lsm_core.study.study import Scenario, Study


def validate(study: Study, scenario: Scenario, progress: Progress = SILENT) -> HeldOut:
    """The spatial cross-validation of a run, without its map."""
    with working(progress):
        return prepare(study, scenario, progress.part(0, 0.1)).validate(progress.part(0.1, 1))


def scenario_learning_curve(
    study: Study, scenario: Scenario, repeats: int = 3, progress: Progress = SILENT
) -> LearningCurve:
    with working(progress):
        prepared = prepare(study, scenario)
        return learning_curve(prepared.fit, prepared.samples, repeats, study.spec.validation.seed, progress)


@dataclass(frozen=True)
class SearchOutcome:
    """`tested` judges the search as a whole, on folds that it never saw."""

    searched: Searched
    tested: HeldOut


def run_search(study: Study, scenario: Scenario, progress: Progress = SILENT) -> SearchOutcome:
    with working(progress):
        prepared = prepare(study, scenario, progress.part(0, 0.05))
        searched = prepared.search(prepared.samples, progress.part(0.05, 0.25, "Searching"))
        again = progress.part(0.25, 1, "Searching again without each region")
        return SearchOutcome(searched, prepared.validate(again))
