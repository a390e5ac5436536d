"""The learning curves of any set of methods."""

from __future__ import annotations

import streamlit as st

from lsm_core.dashboard.compared import Compared
from lsm_core.dashboard.job_views import computed
from lsm_core.dashboard.tables import show_chart
from lsm_core.evaluation.learning_curve import MEASURES, LearningCurve
from lsm_core.figures.judging_charts import learning_figure
from lsm_core.methods.registry import METHODS
from lsm_core.runtime.progress import Progress
from lsm_core.schema import ScenarioSpec
from lsm_core.storage.cache import key_of
from lsm_core.study import Study
from lsm_core.study.experiments import scenario_learning_curve


def learning(study: Study, compared: Compared) -> None:
    specs = {title: study.scenario_specs[outcome.name] for title, outcome in compared.outcomes.items()}
    first = next(iter(specs.values()))
    with st.container(horizontal=True, vertical_alignment="bottom", gap="medium"):
        others = st.multiselect(
            "Add methods, on the first scenario's factors", list(METHODS), format_func=lambda name: METHODS[name].title
        )
        repeats = st.number_input("Repeats", 1, 30, 3, width=140)
        measure = st.segmented_control("Measure", MEASURES, default="AUC", required=True)
    specs |= {f"{METHODS[name].title} (defaults)": ScenarioSpec(method=name, factors=first.factors) for name in others}
    scenarios = {title: study.checked_scenario("curve", spec) for title, spec in specs.items()}

    def work(progress: Progress) -> dict[str, LearningCurve]:
        return {
            title: scenario_learning_curve(study, scenario, repeats, progress.step(index, len(scenarios), title))
            for index, (title, scenario) in enumerate(scenarios.items())
        }

    st.caption(
        "Each model learns from a random share of the landslides and is tested on the rest, as in Mao et al. A random "
        "split reads higher than the headline AUC, so compare the shapes of the curves. Bars are one standard "
        "deviation."
    )
    key = key_of("learning", repeats, {title: study.fingerprint(scenario) for title, scenario in scenarios.items()})
    if curves := computed(study, key, "Learning curves", work, "Draw the learning curves"):
        show_chart(learning_figure(curves, measure))
