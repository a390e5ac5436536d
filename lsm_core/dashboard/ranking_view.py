"""The Compare page's ROC curves and table."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path

import streamlit as st

from lsm_core.dashboard.job_views import start_run
from lsm_core.dashboard.text import AUC_HELP, interval_text, plain
from lsm_core.evaluation.comparison import on_shared_cells, paired_difference
from lsm_core.evaluation.held_out import HeldOut
from lsm_core.figures.curves import roc_figure
from lsm_core.study import Study
from lsm_core.study.outcomes import Outcome

SLOPE = "Slope alone"
CHART = {"displaylogo": False, "modeBarButtonsToRemove": ["select2d", "lasso2d"]}


@dataclass(frozen=True)
class Compared:
    """Held-out scores by scenario title, all on the same cells."""

    outcomes: dict[str, Outcome]
    scores: dict[str, HeldOut]
    slope: HeldOut | None


def choose_scenarios(study: Study, done: dict[str, Outcome]) -> Compared:
    """Only current, validated results share their folds, so only they can be compared."""
    usable = {name: outcome for name, outcome in done.items() if outcome.current and outcome.result.auc is not None}
    if others := [name for name in done if name not in usable]:
        with st.container(horizontal=True, vertical_alignment="center"):
            titles = plain(", ".join(done[name].title for name in others))
            st.warning(f"Left out, being out of date or not validated: {titles}.", icon=":material/history:")
            if st.button("Run them again", type="primary"):
                for name in others:
                    start_run(study, name)
                st.rerun()
    if not usable:
        st.stop()
    names = st.multiselect(
        "Scenarios",
        list(usable),
        list(usable),
        format_func=lambda name: usable[name].title,
        key=f"compared {list(usable)}",
    )
    if not names:
        st.info("Choose at least one scenario above.", icon=":material/arrow_upward:")
        st.stop()
    chosen = [usable[name] for name in names]
    titles_ = [outcome.title for outcome in chosen]
    by_title = {
        outcome.title
        if titles_.count(outcome.title) == 1 and outcome.title != SLOPE
        else f"{outcome.title} ({outcome.name})": outcome
        for outcome in chosen
    }
    *scores, slope = _shared(tuple(outcome.result.folder for outcome in chosen), chosen)
    if not all(score and len(score.landslides) for score in scores):
        st.info(
            "These scenarios map no common ground, so they cannot be compared. Choose fewer.",
            icon=":material/arrow_upward:",
        )
        st.stop()
    return Compared(by_title, {title: score for title, score in zip(by_title, scores, strict=True) if score}, slope)


@st.cache_resource(max_entries=4, show_spinner="Comparing")
def _shared(folders: tuple[Path, ...], _outcomes: list[Outcome]) -> list[HeldOut | None]:
    slope = _outcomes[0].slope
    shared = on_shared_cells([scores for scores in (*(outcome.held_out for outcome in _outcomes), slope) if scores])
    return [*shared, *([] if slope else [None])]


def ranking(compared: Compared) -> None:
    scores = compared.scores | ({SLOPE: compared.slope} if compared.slope else {})
    left, right = st.columns((5, 2), gap="medium")
    curves = {title: held_out.roc for title, held_out in compared.scores.items()}
    left.plotly_chart(roc_figure(curves, compared.slope.roc if compared.slope else None, 470), config=CHART, key="roc")
    with right:
        st.markdown("**How to read the curves**")
        st.caption(
            "Each region was held out in turn, and mapped by a model that had not seen its landslides. A curve "
            "shows how "
            "many of them are caught as more and more of the ground is flagged. Higher is better, and the "
            "diagonal is chance."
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
    rows = []
    for title, held_out in sorted(scores.items(), key=lambda item: -item[1].roc.auc):
        outcome, difference = compared.outcomes.get(title), paired_difference(held_out, scores[reference])
        factors = list(outcome.titles.values()) if outcome else ["Slope"]
        colour = {"better": "blue", "worse": "orange"}.get(difference.verdict, "gray")
        rows.append({
            "Scenario": f"**{plain(title)}**",
            "Method": outcome.method_title if outcome else "",
            "Factors": f":small[{plain(', '.join(factors)) if len(factors) < 12 else f'{len(factors)} factors'}]",
            "AUC": f"**{held_out.roc.auc:.3f}**",
            "Interval": interval_text(held_out.interval()).replace(" ", "\u00a0"),
            "Difference": "" if title == reference else f"{difference.value:+.3f}\u00a0±\u00a0{difference.margin:.3f}",
            "Verdict": "reference" if title == reference else f":{colour}-badge[{difference.verdict}]",
        })  # fmt: skip
    return rows
