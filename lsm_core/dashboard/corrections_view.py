"""The Data page's account of what the study corrects by itself, with one click to overrule each."""

from __future__ import annotations

from typing import Any

import streamlit as st

from lsm_core.dashboard import web_maps
from lsm_core.dashboard.tables import show_chart
from lsm_core.dashboard.text import plain
from lsm_core.drafting.review import Review, data_key
from lsm_core.drafting.roles import update
from lsm_core.factors.sea import sea_sentence
from lsm_core.figures.judging_charts import falloff_figure
from lsm_core.figures.styles import UNSEARCHED_STYLE
from lsm_core.figures.web_map import Overlay
from lsm_core.sampling.access import BESIDE_METRES
from lsm_core.sampling.effort import SearchEffort
from lsm_core.storage.study_file import table_of
from lsm_core.study import Study
from lsm_core.study.notices import falloff_sentence, gap_sentence, leak_sentence


def corrections(study: Study, found: Review) -> None:
    for name, leak in found.leaks.items():
        with _row():
            st.warning(plain(leak_sentence(study.library.title(name), leak)), icon=":material/block:")
            if leak != "same_file":
                _setting(study, "It is independent: use it", ("factors", name), {"independent": True})
    for land in found.land:
        with _row():
            st.info(plain(sea_sentence(land)), icon=":material/water:")
            _setting(study, "It is land: map it", (), {"map_sea": True})
    if study.spec.map_sea:
        with _row():
            st.caption("You said that flat ground at sea level is land, so it is mapped.")
            _setting(study, "Leave out the sea", (), {"map_sea": None})
    if found.effort:
        _search(study, found, found.effort)


def _row() -> Any:
    return st.container(horizontal=True, vertical_alignment="center")


def _setting(study: Study, label: str, table: tuple[str, ...], keys: dict[str, Any]) -> None:
    if st.button(label, key=f"{label} {table}"):
        with study.editing() as document:
            update(table_of(document, *table) if table else document, keys)
        st.rerun()


def _search(study: Study, found: Review, effort: SearchEffort) -> None:
    if study.inventory.complete:
        with _row():
            st.caption("You said that the area was all searched evenly, so the inventory is not corrected.")
            _setting(study, "Check it for gaps", ("inventory",), {"complete": None})
    elif effort.is_inferred:
        with st.container(border=True):
            with _row():
                st.subheader("Not all of the area was searched alike", anchor=False)
                _setting(study, "This was all searched", ("inventory",), {"complete": True})
            _evidence(study, found, effort)
    elif any(access.falloff for access in effort.access):
        section = st.expander("No gap or road bias was found in the inventory", key="search", on_change="rerun")
        if section.open:
            with section:
                _evidence(study, found, effort)


def _evidence(study: Study, found: Review, effort: SearchEffort) -> None:
    charts = [(study.library.title(access.name), access.falloff) for access in effort.access if access.falloff]
    left, right = st.columns(2, gap="medium")
    with left:
        hatched = web_maps.blocks_url(
            study, f"search {data_key(study)}", effort.grid, effort.is_unsearched, UNSEARCHED_STYLE
        )
        overlays = [*web_maps.hillshade(study, 0.6), Overlay(hatched), *web_maps.landslide_overlay(study)]
        web_maps.show_map(effort.grid, overlays, "searched", height=380)
        st.html(UNSEARCHED_STYLE.legend() + web_maps.LANDSLIDE_LEGEND)
    with right:
        if found.gap_share:
            st.write(plain(gap_sentence(found.gap_share)))
            st.caption(
                "An empty area can also be truly stable. If you have an outline of what was searched, add it below as "
                "the Surveyed area. It replaces this guess."
            )
        for title, falloff in charts:
            show_chart(falloff_figure(falloff, title), f"falloff {title}")
            if falloff.is_clear:
                st.write(plain(falloff_sentence(title, falloff)))
            else:
                st.caption(
                    f"Beyond {BESIDE_METRES} m (the grey band), reports do not clearly fall off with this distance."
                )
