"""The confusion matrix and its measures, at a threshold that the user moves."""

from __future__ import annotations

import pandas as pd
import streamlit as st

from lsm_core.dashboard.widgets.tables import show_chart, show_matrix
from lsm_core.dashboard.widgets.text import plain
from lsm_core.study import Study
from lsm_core.study.comparison import Comparison

_OTHERS = {False: "Background", True: "My stable points"}
_MEASURES = ("kappa", "sensitivity", "specificity", "accuracy", "precision", "f1")


def threshold(study: Study, comparison: Comparison) -> None:
    if not comparison.tested:
        st.info("No landslide has tested these maps. Choose another scenario above.", icon=":material/arrow_upward:")
        return
    with st.container(horizontal=True, vertical_alignment="bottom", gap="large"):
        level = st.slider("Predict a landslide where the susceptibility is at least", 0, 100, 70, 1, "%d%%") / 100
        stable = comparison.has_stable_points & st.radio(
            "Non-landslides",
            list(_OTHERS),
            format_func=_OTHERS.__getitem__,
            horizontal=True,
            disabled=not comparison.has_stable_points,
            help="The background is random cells. To test against stable points, add a file of them on the Data page.",
        )
        name = st.selectbox("Confusion matrix of", comparison.tested, format_func=comparison.titles.__getitem__)
    table = comparison.thresholds(level, stable).set_index("scenario")
    left, right = st.columns((3, 2), gap="medium", vertical_alignment="center")
    with left:
        show_chart(comparison.threshold_figure(name, level, stable))
    with right:
        show_matrix(table.loc[name], _OTHERS[stable])
        st.caption(
            "The non-landslides are scaled to the number of landslides, since kappa, accuracy and F1 depend on how "
            "many there are of each."
        )
    rows = [
        {"Scenario": f"**{plain(row['title'])}**"}
        | {measure.title(): "undefined" if pd.isna(row[measure]) else f"{row[measure]:.3f}" for measure in _MEASURES}
        for row in table.to_dict("records")
    ]
    st.table(rows, hide_index=True, border="horizontal")
