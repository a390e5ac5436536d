"""The susceptibility at uploaded places: buildings, roads, villages or slope units."""

from __future__ import annotations

import streamlit as st

from lsm_core.dashboard.job_views import computed
from lsm_core.dashboard.refits import needs_current
from lsm_core.dashboard.tables import show_table
from lsm_core.dashboard.text import show_notices
from lsm_core.dashboard.transfers import Uploads, download_button, upload_box
from lsm_core.drafting.intake import add_uploads
from lsm_core.drafting.items import study_items
from lsm_core.export.tables import csv_bytes, geopackage_bytes
from lsm_core.mapping.fitted import ZONE_NAMES
from lsm_core.schema import Reading
from lsm_core.storage.cache import key_of
from lsm_core.study import Study
from lsm_core.study.outcomes import Outcome
from lsm_core.study.places import RUNOUT, rate_places

_TITLES = {
    "susceptibility": "Susceptibility",
    "zone": "Zone",
    "highest_zone_upslope": "Highest zone upslope",
    "reach_m": "Reach, m",
    "unmapped_ground_in_reach": "Unmapped ground in reach",
}


def places(study: Study, outcome: Outcome) -> None:
    if not needs_current(outcome):
        return

    def take(uploads: Uploads) -> list[str]:
        st.session_state["places stems"] = [name.split(".")[0] for name, _ in uploads]
        return add_uploads(study, uploads, guess=False)

    upload_box("Drop buildings, roads, villages or slope units here", "places", take)
    items = {
        item.label: item
        for item in study_items(study.spec, study.library.sources)
        if item.form in ("point", "line", "polygon")
    }
    newest = next(
        (
            position
            for position, label in enumerate(items)
            if label.split(".")[0] in st.session_state.get("places stems", ())
        ),
        None,
    )
    with st.container(horizontal=True, gap="medium"):
        label = st.selectbox("Places", list(items), newest, placeholder="Or choose one of the study's files")
        reach = st.number_input(
            "Reach, m", 0, 5000, 300, 50, width=200, help="How far round each place to look for higher ground."
        )
    if label is None:
        return
    source = study.library.sources.find(items[label].path, Reading.model_validate(items[label].keys))
    key = key_of("places", outcome.result.folder, source.digest, reach)
    if not (
        rated := computed(
            study, key, "Rating the places", lambda progress: rate_places(study, outcome, source, reach, progress)
        )
    ):
        return
    table, high = rated.table, ZONE_NAMES[3:]
    below = (~table["zone"].isin(high) & table["highest_zone_upslope"].isin(high)).sum()
    st.markdown(
        f"Of {len(table):,} places, **{table['zone'].isin(high).sum():,}** are on high or very high ground, and "
        f"**{below:,}** more lie below such ground within {reach:,} m."
    )
    flat = (
        "" if rated.has_heights else " The study has no elevation model, so all ground within reach counts as upslope."
    )
    st.warning(RUNOUT + flat, icon=":material/warning:")
    show_notices(
        [
            *rated.features.notices,
            *(f"Left out: {count:,} that {reason}." for reason, count in rated.features.left_out.items()),
        ]
    )
    shown = {
        _TITLES.get(name, f"{name} "): column if name in _TITLES else column.astype("string")
        for name, column in table.head(5000).items()
    }
    show_table(shown, {"Susceptibility": "percent"})
    with st.container(horizontal=True):
        download_button("Table (CSV)", lambda: csv_bytes(table), "places.csv")
        download_button(
            "GeoPackage",
            lambda: geopackage_bytes(rated.features.geometry, table, outcome.grid.crs, "places", RUNOUT),
            "places.gpkg",
        )
