"""The learning curves of any set of methods."""

from __future__ import annotations

from typing import Any

import pandas as pd
import streamlit as st

from lsm_core.dashboard.widgets.jobs import computed
from lsm_core.dashboard.widgets.tables import show_chart
from lsm_core.figures.judging_charts import learning_figure
from lsm_core.methods.registry import all_methods
from lsm_core.runtime.progress import Progress
from lsm_core.storage.cache import key_of
from lsm_core.study import Study
from lsm_core.study.comparison import Comparison

_MEASURES = {"auc": "AUC", "kappa": "Kappa", "accuracy": "Accuracy"}


def learning(study: Study, comparison: Comparison) -> None:
    methods, results = all_methods(), comparison.results
    with st.container(horizontal=True, vertical_alignment="bottom", gap="medium"):
        others = st.multiselect(
            "Add methods, on the first scenario's factors", list(methods), format_func=lambda name: methods[name].title
        )
        repeats = st.number_input("Repeats", 1, 30, 3, width=140)
        measure = st.segmented_control(
            "Measure", _MEASURES, default="auc", required=True, format_func=_MEASURES.__getitem__
        )
    factors = next(iter(results.values())).scenario.factors
    curves: list[tuple[str, dict[str, Any]]] = [(comparison.titles[name], {"scenario": name}) for name in results]
    curves += [(f"{methods[name].title} (defaults)", {"method": name, "factors": factors}) for name in others]

    def work(progress: Progress) -> dict[str, pd.DataFrame]:
        return {
            title: study.learning_curve(repeats=repeats, progress=progress.step(index, len(curves), title), **settings)
            for index, (title, settings) in enumerate(curves)
        }

    st.caption(
        "Each model learns from a random share of the landslides and is tested on the rest, as in Mao et al. A random "
        "split gives higher AUCs than spatial cross-validation, so compare only the shapes of the curves. The bars are "
        "one standard deviation."
    )
    key = key_of("learning", repeats, curves, [result.details.fingerprint for result in results.values()])
    if found := computed(study, key, "Learning curves", work, "Draw the learning curves"):
        show_chart(learning_figure(found, measure, _MEASURES[measure]))
