"""How far a map can be trusted: test designs, folds, uncertainty and applicability."""

from __future__ import annotations

import numpy as np
import streamlit as st

from lsm_core.dashboard import web_maps
from lsm_core.dashboard.job_views import computed
from lsm_core.dashboard.refits import outside_layer, refit_of, spread_layer
from lsm_core.dashboard.tables import show_chart
from lsm_core.dashboard.text import interval_text, plain
from lsm_core.figures.curves import roc_figure
from lsm_core.figures.styles import SUSCEPTIBILITY_STYLE, Hatching, Ramp
from lsm_core.figures.web_map import Overlay
from lsm_core.storage.results import SUSCEPTIBILITY
from lsm_core.study import Study
from lsm_core.study.designs import designs, split_years
from lsm_core.study.outcomes import Outcome

_SPREAD = Ramp("colorbrewer:Purples", (0, 0.5), ("refits agree", "25 points", "50 or more"))


def by_design(study: Study, outcome: Outcome) -> None:
    if not (refit := refit_of(study, outcome)):
        return
    years = split_years(refit.prepared)
    year = (
        st.selectbox(
            "For the test in time, learn from landslides up to", sorted(years), sorted(years).index(years[0]), width=360
        )
        if years
        else None
    )
    key = (
        f"designs {refit.fingerprint} {year} "
        f"{study.inventory.second and study.library.sources.find(study.inventory.second).digest}"
    )
    if not (found := computed(study, key, outcome.title, lambda progress: designs(refit.prepared, year, progress))):
        return
    left, right = st.columns(2, gap="medium")
    with left:
        show_chart(roc_figure({design.title: design.roc for design in found}, height=470))
    rows = [
        {
            "Design": f"**{design.title}**  \n:small[{plain(design.meaning)}]",
            "AUC": f"**{design.roc.auc:.3f}**",
            "Interval": interval_text(design.interval or ()).replace(" ", "\u00a0"),
        }
        for design in found
    ]
    right.table(rows, hide_index=True, border="horizontal")
    missing = ["give the landslides a date field"] * (not years) + ["add a second inventory"] * (
        not study.inventory.second
    )
    if missing:
        right.caption(f"For more designs, {' or '.join(missing)} on the Data page.")


def doubts(study: Study, outcome: Outcome) -> None:
    if not ((outside := outside_layer(study, outcome)) and (spread := spread_layer(study, outcome))):
        return
    hatched = Overlay(web_maps.layer_url(study, outside, Hatching()))
    left, right = st.columns(2, gap="medium")
    with left:
        st.markdown("**Where the model does not apply**")
        ranking = Overlay(web_maps.result_url(study, outcome, SUSCEPTIBILITY, SUSCEPTIBILITY_STYLE), 0.75)
        web_maps.show_map(outcome.grid, [*web_maps.hillshade(study), ranking, hatched], "applicability", height=460)
        st.html(SUSCEPTIBILITY_STYLE.legend() + Hatching().legend())
        share = np.mean(outside.facts["percentiles"])
        st.caption(
            f"About {share:.0%} of the area is unlike any ground that the model learned from (Meyer and Pebesma "
            "2021). The AUC says nothing about it."
        )
    with right:
        st.markdown("**Where refits disagree**")
        web_maps.show_map(
            outcome.grid,
            [*web_maps.hillshade(study), Overlay(web_maps.layer_url(study, spread, _SPREAD), 0.85)],
            "uncertainty",
            height=460,
        )
        st.html(_SPREAD.legend())
        st.caption(
            "The model was fitted again without each region. A cell's highest and lowest susceptibility "
            "typically differ by "
            f"{100 * spread.facts['percentiles'][50]:.0f} points. Refits can agree and all be wrong."
        )
