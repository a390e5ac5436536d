"""The scenarios that the Compare page compares, on the cells that they share."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path

import streamlit as st

from lsm_core.dashboard.job_views import start_run
from lsm_core.dashboard.text import plain
from lsm_core.evaluation.comparison import on_shared_cells
from lsm_core.evaluation.held_out import HeldOut
from lsm_core.study import Study
from lsm_core.study.outcomes import Outcome

SLOPE = "Slope alone"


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
    first = [name for name in st.session_state.get("compare first", ()) if name in usable] or list(usable)
    names = st.multiselect(
        "Scenarios",
        list(usable),
        first,
        format_func=lambda name: usable[name].title,
        key=f"compared {list(usable)} {first}",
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
