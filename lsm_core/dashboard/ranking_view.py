"""The Compare page's ROC curves and table."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import streamlit as st

from lsm_core.dashboard import web_maps
from lsm_core.dashboard.job_views import start_run
from lsm_core.dashboard.tables import show_chart
from lsm_core.dashboard.text import AUC_HELP, interval_text, plain
from lsm_core.evaluation.comparison import on_shared_cells, paired_difference
from lsm_core.evaluation.held_out import HeldOut
from lsm_core.factors.grid import Window
from lsm_core.figures.curves import roc_figure
from lsm_core.figures.judging_charts import fold_figure
from lsm_core.figures.styles import DISTINCT, Swatches
from lsm_core.figures.web_map import Overlay
from lsm_core.runtime.arrays import Array
from lsm_core.sampling.folds import BLOCKS_PER_FOLD
from lsm_core.storage.cache import key_of
from lsm_core.storage.results import ZONES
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
    rows = []
    for title, held_out in sorted(scores.items(), key=lambda item: -item[1].roc.auc):
        outcome, difference = compared.outcomes.get(title), paired_difference(held_out, scores[reference])
        factors = list(outcome.titles.values()) if outcome else ["Slope"]
        colour = {"better": "blue", "worse": "orange"}.get(difference.verdict, "gray")
        rows.append(
            {
                "Scenario": f"**{plain(title)}**",
                "Method": outcome.method_title if outcome else "",
                "Factors": f":small[{plain(', '.join(factors)) if len(factors) < 12 else f'{len(factors)} factors'}]",
                "AUC": f"**{held_out.roc.auc:.3f}**",
                "Interval": interval_text(held_out.interval()).replace(" ", "\u00a0"),
                "Difference": ""
                if title == reference
                else f"{difference.value:+.3f}\u00a0±\u00a0{difference.margin:.3f}",
                "Verdict": "reference" if title == reference else f":{colour}-badge[{difference.verdict}]",
            }
        )
    return rows


def regions(study: Study, compared: Compared) -> None:
    grid, folds = study.library.plan.grid, study.regions
    style = Swatches(
        tuple(range(folds.count)),
        (DISTINCT * 2)[: folds.count],
        tuple(f"Region {fold + 1}" for fold in range(folds.count)),
    )
    outcome = next(iter(compared.outcomes.values()))

    def block(window: Window) -> Array:
        cells = np.arange(grid.height)[window[0], None] * grid.width + np.arange(grid.width)[window[1]]
        return np.asarray(
            folds.blocks_of_cells(cells.ravel()).reshape(cells.shape) // BLOCKS_PER_FOLD
            + 0 * outcome.read(ZONES, window)
        )

    left, middle, right = st.columns((5, 5, 1.3), gap="medium")
    with left:
        show_chart(fold_figure({title: tested.fold_aucs() for title, tested in compared.scores.items()}))
    with middle:
        url = web_maps.blocks_url(study, key_of("regions", outcome.result.folder), grid, block, style)
        web_maps.show_map(
            grid,
            [*web_maps.hillshade(study), Overlay(url, 0.55), *web_maps.landslide_overlay(study)],
            "regions",
            height=440,
        )
    right.html(style.legend())
    st.caption(
        "The regions hold about equal numbers of landslides, and all scenarios share them. One that scores low "
        "is unlike the others."
    )
