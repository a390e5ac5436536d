"""The Data page's account of what the study corrects by itself, with one click to overrule each."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import streamlit as st

from lsm_core.dashboard.widgets import web_maps
from lsm_core.dashboard.widgets.tables import show_chart
from lsm_core.dashboard.widgets.text import plain
from lsm_core.figures.judging_charts import falloff_figure
from lsm_core.figures.styles import UNSEARCHED_STYLE
from lsm_core.figures.web_map import Overlay
from lsm_core.storage.study_file import table_of, update
from lsm_core.study import Study
from lsm_core.study_setup.review import Review, data_key

if TYPE_CHECKING:
    from lsm_core.sampling.effort import SearchEffort

# By notice: each button, and the keys that it sets for the factor.
_ANSWERS: dict[str, dict[str, dict[str, Any]]] = {
    "leak_same_file": {},
    "kept_leak": {"Leave it out": {"independent": None}},
    "maybe_roads": {"It is a road or a settlement": {"access": True}, "It is natural": {"access": False}},
}


def corrections(study: Study, found: Review) -> None:
    for name, notice in (found.left_out | found.doubts).items():
        with _row():
            st.warning(plain(notice.statement), icon=":material/warning:")
            for label, keys in _ANSWERS.get(notice.code, {"It is independent: use it": {"independent": True}}).items():
                _setting(study, label, ("factors", name), keys)
    for notice in found.sea:
        with _row():
            st.info(plain(notice.statement), icon=":material/water:")
            _setting(study, "It is land: map it", (), {"map_sea": True})
    if study.spec.map_sea:
        with _row():
            st.caption("You said that flat ground at sea level is land, so it is mapped.")
            _setting(study, "Leave out the sea", (), {"map_sea": None})
    if found.effort:
        _search(study, found.effort)


def _row() -> Any:
    return st.container(horizontal=True, vertical_alignment="center")


def _setting(study: Study, label: str, table: tuple[str, ...], keys: dict[str, Any]) -> None:
    if st.button(label, key=f"{label} {table}"):
        with study.editing() as document:
            update(table_of(document, *table) if table else document, keys)
        st.rerun()


def _search(study: Study, effort: SearchEffort) -> None:
    if study.inventory.complete:
        with _row():
            st.caption("You said that the area was all searched evenly, so the inventory is not corrected.")
            _setting(study, "Check it for gaps", ("inventory",), {"complete": None})
    elif effort.is_inferred:
        with st.container(border=True):
            with _row():
                st.subheader("Some parts of the area were searched less", anchor=False)
                _setting(study, "This was all searched", ("inventory",), {"complete": True})
            _evidence(study, effort)
    elif any(access.falloff for access in effort.access):
        section = st.expander("No gap or road bias was found in the inventory", key="search", on_change="rerun")
        if section.open:
            with section:
                _evidence(study, effort)


def _evidence(study: Study, effort: SearchEffort) -> None:
    left, right = st.columns(2, gap="medium")
    with left:
        hatched = web_maps.blocks_url(
            study, f"search {data_key(study)}", effort.grid, effort.is_unsearched, UNSEARCHED_STYLE
        )
        overlays = [*web_maps.hillshade(study, 0.6), Overlay(hatched), *web_maps.landslide_overlay(study)]
        web_maps.show_map(effort.grid, overlays, "searched", height=380)
        st.html(UNSEARCHED_STYLE.legend() + web_maps.LANDSLIDE_LEGEND)
    with right:
        if gaps := study.corrections.gap_notice():
            st.write(plain(gaps.statement))
            st.caption(
                "An empty area can also be truly stable. If you have an outline of what was searched, upload it and "
                "use it as the Surveyed area. It replaces this guess."
            )
        for access in effort.access:
            if access.falloff:
                show_chart(falloff_figure(access.falloff, study.title(access.name)), f"falloff {access.name}")
                notice = study.corrections.road_notice(access)
                st.write(plain(notice.statement) if notice else "Reports do not clearly fall off with this distance.")
                st.caption("In the grey band, a road can really cause landslides, so nothing is corrected there.")
