"""The Compare page's ROC curves and table."""

from __future__ import annotations

import streamlit as st

from lsm_core.dashboard.compared import SLOPE, Compared
from lsm_core.dashboard.tables import show_chart
from lsm_core.dashboard.text import AUC_HELP, interval_text, plain
from lsm_core.evaluation.comparison import paired_difference
from lsm_core.evaluation.held_out import HeldOut
from lsm_core.figures.curves import roc_figure
from lsm_core.study import Study
from lsm_core.study.notices import sloping_auc


def ranking(study: Study, compared: Compared) -> None:
    scores = compared.scores | ({SLOPE: compared.slope} if compared.slope else {})
    left, right = st.columns((5, 2), gap="medium")
    curves = {title: held_out.roc for title, held_out in compared.scores.items()}
    with left:
        show_chart(roc_figure(curves, compared.slope.roc if compared.slope else None, 470))
    with right:
        st.markdown("**How to read the curves**")
        st.caption(
            "Each region was held out in turn, and mapped by a model that had not seen its landslides. A curve "
            "shows how "
            "many of them are caught as more and more of the ground is flagged. Higher is better, and the "
            "diagonal is chance. The ground is random, so this is also the prediction-rate curve."
        )
        st.caption(f"**AUC** is the area under a curve. {AUC_HELP}")
        reference = st.selectbox("Compare with", list(scores), len(scores) - 1 if compared.slope else 0)
    st.table(_table(compared, scores, reference), hide_index=True, border="horizontal")
    tested = round(next(iter(scores.values())).landslides.weights.sum())
    st.caption(
        f"All are tested on the same {tested:,} landslides and the same random ground. Intervals are 95%, from "
        "resampling spatial blocks."
    )


def _table(compared: Compared, scores: dict[str, HeldOut], reference: str) -> list[dict[str, str]]:
    rows, differs = [], any(sloping_auc(outcome.metrics) is not None for outcome in compared.outcomes.values())
    for title, held_out in sorted(scores.items(), key=lambda item: -item[1].roc.auc):
        outcome, difference = compared.outcomes.get(title), paired_difference(held_out, scores[reference])
        factors = list(outcome.titles.values()) if outcome else ["Slope"]
        sloping = outcome.metrics.get("auc_sloping") if outcome else None
        colour = {"better": "blue", "worse": "orange"}.get(difference.verdict, "gray")
        rows.append(
            {
                "Scenario": f"**{plain(title)}**",
                "Method": outcome.method_title if outcome else "",
                "Factors": f":small[{plain(', '.join(factors)) if len(factors) < 12 else f'{len(factors)} factors'}]",
                "AUC": f"**{held_out.roc.auc:.3f}**",
                **({"On sloping ground": "" if sloping is None else f"{sloping:.3f}"} if differs else {}),
                "Interval": interval_text(held_out.interval()).replace(" ", "\u00a0"),
                "Difference": ""
                if title == reference
                else f"{difference.value:+.3f}\u00a0±\u00a0{difference.margin:.3f}",
                "Verdict": "reference" if title == reference else f":{colour}-badge[{difference.verdict}]",
            }
        )
    return rows
