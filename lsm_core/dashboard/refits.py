"""A result's model, fitted again in the background for the views that need it."""

from __future__ import annotations

from collections.abc import Callable

import streamlit as st

from lsm_core.dashboard.job_views import computed
from lsm_core.factors.layers import Layer
from lsm_core.runtime.progress import Progress
from lsm_core.study import Study
from lsm_core.study.insight import Insight, Refit
from lsm_core.study.outcomes import Outcome


def needs_current(outcome: Outcome) -> bool:
    if not outcome.current:
        st.info("Run the scenario again to see this.", icon=":material/history:")
    return outcome.current


def refit_of(study: Study, outcome: Outcome) -> Refit | None:
    key = f"refit {outcome.result.details['fingerprint']}"
    return (
        computed(study, key, outcome.title, lambda progress: Refit.of(study, outcome.name, progress))
        if needs_current(outcome)
        else None
    )


def insight_of(study: Study, outcome: Outcome) -> Insight | None:
    refit = refit_of(study, outcome)
    if refit is None:
        return None
    return computed(study, f"insight {refit.fingerprint}", outcome.title, lambda progress: Insight.of(refit, progress))


def outside_layer(study: Study, outcome: Outcome) -> Layer | None:
    """The ground outside the area of applicability."""
    return _layer(study, outcome, "Finding unfamiliar ground", Insight.outside)


def spread_layer(study: Study, outcome: Outcome) -> Layer | None:
    """How far the refits disagree."""
    return _layer(study, outcome, "Mapping each refit", Insight.uncertainty)


def _layer(study: Study, outcome: Outcome, step: str, make: Callable[[Insight, Progress], Layer]) -> Layer | None:
    if not (insight := insight_of(study, outcome)):
        return None
    key = f"{step} {insight.refit.fingerprint}"
    return computed(study, key, outcome.title, lambda progress: make(insight, progress.part(0, 1, step)))
