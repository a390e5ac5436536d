"""What any method relies on: factor importance and response curves."""

from __future__ import annotations

import streamlit as st

from lsm_core.dashboard.refits import insight_of
from lsm_core.dashboard.tables import show_chart
from lsm_core.figures.judging_charts import response_figure
from lsm_core.figures.method_charts import ranked_bars
from lsm_core.study import Study
from lsm_core.study.outcomes import Outcome


def importance(study: Study, outcome: Outcome) -> None:
    if not (insight := insight_of(study, outcome)):
        return
    titles = {factor.name: factor.label for factor in insight.refit.prepared.stack.factors}
    show_chart(
        ranked_bars(insight.importance, titles, "Fall in held-out AUC when the factor is shuffled", "One region")
    )
    st.caption("Correlated factors cover for each other, so each of them can look unimportant.")
    st.subheader("Response curves", anchor=False)
    st.caption("The mean susceptibility if the factor had each value everywhere, with the other factors as they are.")
    grid = st.grid(3)
    for name in sorted(insight.responses, key=lambda name: -insight.importance[name].mean()):
        with grid.container():
            show_chart(response_figure(insight.responses[name], titles[name]), f"response {name}")
