"""The susceptibility at uploaded places: buildings, roads, villages or slope units."""

from __future__ import annotations

import streamlit as st

from lsm_core.dashboard.widgets.jobs import computed
from lsm_core.dashboard.widgets.models import needs_current
from lsm_core.dashboard.widgets.tables import show_table
from lsm_core.dashboard.widgets.text import show_notices
from lsm_core.dashboard.widgets.transfers import Uploads, download_button, upload_box
from lsm_core.errors import InputError
from lsm_core.export.tables import csv_bytes, geopackage_bytes
from lsm_core.storage.cache import key_of
from lsm_core.study import Result, Study
from lsm_core.study_setup.intake import add_uploads, files_of


def places(study: Study, result: Result) -> None:
    if not needs_current(result):
        return

    def take(uploads: Uploads) -> list[InputError]:
        st.session_state["places stems"] = [name.split(".")[0] for name, _ in uploads]
        return add_uploads(study, uploads, guess=False)

    upload_box("Drop buildings, roads, villages or slope units here", "places", take)
    items = [item for item in files_of(study) if item.form in ("point", "line", "polygon")]
    dropped = st.session_state.get("places stems", ())
    newest = next((position for position, item in enumerate(items) if item.label.split(".")[0] in dropped), None)
    with st.container(horizontal=True, gap="medium"):
        position = st.selectbox(
            "Places",
            range(len(items)),
            newest,
            lambda position: items[position].label,
            placeholder="Or choose one of the study's files",
        )
        hint = "How far round each place to look for higher ground."
        reach = st.number_input("Distance, m", 0, 5000, 300, 50, width=200, help=hint)
    if position is None:
        return
    item = items[position]
    rated = computed(
        study,
        key_of("places", result.folder, item.digest, reach),
        "Rating the places",
        lambda progress: result.rate_places(item.path, reach, progress=progress, **item.keys),
    )
    if not rated:
        return
    st.markdown(
        f"Of {len(rated.table):,} places, **{rated.high:,}** are on high or very high ground, and "
        f"**{rated.below_high:,}** more lie below such ground within {reach:,} m."
    )
    show_notices(rated.notices)
    # The user's own fields are shown as text, and the space keeps their names apart from ours.
    shown = rated.table.head(5000).astype(dict.fromkeys(rated.fields, "string"))
    show_table(shown.rename(columns={field: f"{field} " for field in rated.fields}))
    with st.container(horizontal=True):
        download_button("Table (CSV)", lambda: csv_bytes(rated.table), "places.csv")
        download_button(
            "GeoPackage",
            lambda: geopackage_bytes(rated.geometry, rated.table, result.grid.crs, "places", str(rated.notices[0])),
            "places.gpkg",
        )
