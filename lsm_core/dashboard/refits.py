"""A result's model, fitted again in the background for the views that need it."""

from __future__ import annotations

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


def doubt_layers(study: Study, outcome: Outcome) -> tuple[Layer, Layer] | None:
    """The spread between refits, and the ground outside the area of applicability."""
    if not (insight := insight_of(study, outcome)):
        return None

    def work(progress: Progress) -> tuple[Layer, Layer]:
        return insight.uncertainty(progress.part(0, 0.7, "Mapping each refit")), insight.outside(
            progress.part(0.7, 1, "Finding unfamiliar ground")
        )

    return computed(study, f"doubts {insight.refit.fingerprint}", outcome.title, work)
