"""The confusion matrix and its measures, at a threshold that the user moves."""

from __future__ import annotations

import streamlit as st

from lsm_core.dashboard.compared import Compared
from lsm_core.dashboard.tables import show_chart
from lsm_core.dashboard.text import plain
from lsm_core.evaluation.confusion import Confusion
from lsm_core.evaluation.held_out import HeldOut
from lsm_core.figures.judging_charts import two_histograms
from lsm_core.study import Study

_GROUND, _STABLE = "Random ground", "My stable points"


def _confusion(tested: HeldOut, threshold: float, against: str) -> Confusion:
    others, weights = (tested.ground, tested.ground_weights) if against == _GROUND else (tested.stable, None)
    return Confusion.of(
        tested.landslide_shares >= threshold,
        (tested.ground_shares if against == _GROUND else tested.shares(others)) >= threshold,
        tested.landslides.weights,
        weights,
    )


def threshold(study: Study, compared: Compared) -> None:
    has_stable = all(len(tested.stable) for tested in compared.scores.values())
    with st.container(horizontal=True, vertical_alignment="bottom", gap="large"):
        level = st.slider("Call it a landslide from this rank in its region", 0, 100, 70, 1, "%d%%") / 100
        against = st.radio(
            "Non-landslides",
            [_GROUND, _STABLE],
            horizontal=True,
            disabled=not has_stable,
            help="Add a file of surveyed stable points on the Data page to test against those.",
        )
        title = st.selectbox("Matrix of", list(compared.scores))
    against = against if has_stable else _GROUND
    matrices = {name: _confusion(tested, level, against) for name, tested in compared.scores.items()}
    tested, matrix = compared.scores[title], matrices[title]
    left, right = st.columns((3, 2), gap="medium", vertical_alignment="center")
    with left:
        others = tested.ground_shares if against == _GROUND else tested.shares(tested.stable)
        figure = two_histograms(
            tested.landslide_shares, tested.landslides.weights, others, against, "Rank in its region", (0, 1)
        )
        show_chart(figure.add_vline(level, line={"dash": "dash", "color": "gray"}).update_xaxes(tickformat=".0%"))
    with right:
        matrix_table(matrix, against)
    right.caption(
        "The non-landslides are scaled to weigh as much as the landslides, since kappa, accuracy and F1 depend "
        "on that ratio."
    )
    rows = [
        {"Scenario": f"**{plain(name)}**"}
        | {measure: "undefined" if value is None else f"{value:.3f}" for measure, value in found.measures().items()}
        for name, found in matrices.items()
    ]
    st.table(rows, hide_index=True, border="horizontal")


def matrix_table(matrix: Confusion, others: str) -> None:
    cells = {
        "": ["**Held-out landslide**", f"**{others}**"],
        "Flagged": [f"{matrix.true_positives:,.0f} caught", f"{matrix.false_positives:,.0f} false alarms"],
        "Not flagged": [f"{matrix.false_negatives:,.0f} missed", f"{matrix.true_negatives:,.0f} cleared"],
    }
    st.table(cells, hide_index=True)
