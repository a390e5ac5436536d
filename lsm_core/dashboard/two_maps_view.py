"""Two maps under a swipe, their difference, and the area that moved between zones."""

from __future__ import annotations

import streamlit as st

from lsm_core.dashboard import web_maps
from lsm_core.dashboard.compared import Compared
from lsm_core.dashboard.text import plain
from lsm_core.figures.method_charts import DIVERGING
from lsm_core.figures.styles import SUSCEPTIBILITY_STYLE, ZONE_STYLE, Ramp, Style
from lsm_core.figures.web_map import Overlay
from lsm_core.mapping.fitted import ZONE_NAMES
from lsm_core.storage.cache import key_of
from lsm_core.storage.results import SUSCEPTIBILITY, ZONES
from lsm_core.study import Study
from lsm_core.study.outcomes import Outcome, zone_moves

_DIFFERENCE = Ramp(DIVERGING, (-0.5, 0.5), ("50 points lower", "same", "50 higher"))


def two_maps(study: Study, compared: Compared) -> None:
    titles = list(compared.outcomes)
    if len(titles) < 2:
        st.info("Choose two scenarios above, or run another on the Model page.", icon=":material/arrow_upward:")
        return
    with st.container(horizontal=True, vertical_alignment="bottom", gap="medium"):
        first = compared.outcomes[st.selectbox("Left", titles)]
        second = compared.outcomes[st.selectbox("Right", titles, 1)]
        view = st.segmented_control("Show", ["Swipe", "Swipe zones", "Difference"], default="Swipe", required=True)
    map_pair(study, first, second, view)


def map_pair(study: Study, first: Outcome, second: Outcome, view: str) -> None:
    style: Style
    if view == "Difference":
        key = key_of("difference", first.result.folder, second.result.folder)
        style = _DIFFERENCE
        url = web_maps.blocks_url(
            study,
            key,
            first.grid,
            lambda window: second.read(SUSCEPTIBILITY, window) - first.read(SUSCEPTIBILITY, window),
            style,
        )
        overlays = [Overlay(url, 0.85)]
    else:
        file, style = (ZONES, ZONE_STYLE) if view == "Swipe zones" else (SUSCEPTIBILITY, SUSCEPTIBILITY_STYLE)
        overlays = [
            Overlay(web_maps.result_url(study, outcome, file, style), 0.75, side)
            for outcome, side in ((first, "left"), (second, "right"))
        ]
    left, right = st.columns((7, 2.4), gap="medium")
    with left:
        web_maps.show_map(first.grid, [*web_maps.hillshade(study), *overlays], "pair", height=520)
    with right:
        st.markdown("**Right minus left**" if view == "Difference" else "**Drag the handle to swipe**")
        st.html(style.legend())
        for side, outcome in (("Left", first), ("Right", second)):
            outside = outcome.metrics.get("outside_fitted_range")
            st.markdown(
                f"{side}: **{plain(outcome.title)}**"
                + ("" if outside is None else f"  \n{outside:.0%} of its cells lie outside the fitted range.")
            )
    moves = zone_moves(first, second)
    st.markdown(
        f"**Area by zone, km².** {1 - moves.trace() / max(moves.sum(), 1e-30):.0%} of it is in another zone on "
        "the right."
    )
    rows = [
        {"Left ↓, right →": f"**{before}**"}
        | {
            after: f"**{area:,.1f}**" if after == before else f"{area:,.1f}"
            for after, area in zip(ZONE_NAMES, row, strict=True)
        }
        for before, row in zip(ZONE_NAMES, moves, strict=True)
    ]
    st.table(rows, hide_index=True, border="horizontal")
