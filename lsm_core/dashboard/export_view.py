"""The Export page's downloads. Each file is made only when its button is pressed."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial

import pandas as pd
import streamlit as st

from lsm_core.dashboard.refits import needs_current
from lsm_core.dashboard.transfers import download_button, heavy_work, show_picture
from lsm_core.export import gis
from lsm_core.export.report import report_html
from lsm_core.export.result_tables import outcome_tables, scenario_table
from lsm_core.export.study_zip import study_zip
from lsm_core.export.tables import csv_bytes, workbook_bytes, zip_bytes
from lsm_core.figures.printed import figure_bytes, printed_map
from lsm_core.storage.results import SUSCEPTIBILITY, ZONES
from lsm_core.storage.workspace import folder_name
from lsm_core.study import Study
from lsm_core.study.outcomes import Outcome, outcomes


def _offer(label: str, make: Callable[[], bytes], name: str, why_not: str = "") -> None:
    download_button(label, make, name, disabled=bool(why_not), help=why_not or None)


def downloads(study: Study, outcome: Outcome) -> None:
    if not needs_current(outcome):
        return
    whole = folder_name(study.name) or "study"
    stem = f"{'synthetic-' * study.spec.synthetic}{outcome.name}"
    left, right = st.columns((3, 2), gap="medium")
    with left.container(border=True):
        _printed_map(study, outcome, stem)
    with right.container(border=True):
        st.subheader("The whole study", anchor=False)
        st.caption(
            "The report is one page with methods, maps, curves and limits. The zip holds the data and the settings."
        )
        with st.container(horizontal=True):
            _offer("Report (HTML)", lambda: report_html(study).encode(), f"{whole}.html")
            _offer("Study (zip)", partial(study_zip, study), f"{whole}.zip")
    with right.container(border=True):
        st.subheader("For a GIS", anchor=False)
        st.caption("The GeoTIFFs are cloud-optimised. Unpack the zip, and they open styled in QGIS.")
        large = "This map is too large for this form. Use the GeoTIFFs." * (outcome.grid.size > gis.MOST_VECTOR_CELLS)
        with st.container(horizontal=True):
            _offer("GeoTIFFs", partial(gis.styled_geotiffs, outcome), f"{stem}-geotiffs.zip")
            _offer("Zones (GeoPackage)", partial(gis.zone_geopackage, outcome), f"{stem}-zones.gpkg", large)
            _offer(
                "Zones (KMZ)",
                partial(gis.zone_kmz, outcome),
                f"{stem}-zones.kmz",
                large if outcome.grid.crs else "The study has no CRS.",
            )

    def tables() -> dict[str, pd.DataFrame]:
        return {
            "Scenarios": scenario_table([other for other in outcomes(study).values() if other.current])
        } | outcome_tables(outcome)

    with right.container(border=True):
        st.subheader("Tables", anchor=False)
        st.caption("All scenarios' scores, and this one's zones, curve, and ratings or groups.")
        with st.container(horizontal=True):
            _offer("Workbook (xlsx)", lambda: workbook_bytes(tables()), f"{stem}.xlsx")
            _offer(
                "CSV files",
                lambda: zip_bytes({f"{name.lower()}.csv": csv_bytes(table) for name, table in tables().items()}),
                f"{stem}-tables.zip",
            )


def _printed_map(study: Study, outcome: Outcome, stem: str) -> None:
    st.subheader("A map for print", anchor=False)
    with st.container(horizontal=True, vertical_alignment="center"):
        titles = {SUSCEPTIBILITY: "Susceptibility", ZONES: "Five zones"}
        file = st.segmented_control(
            "Map",
            list(titles),
            default=ZONES,
            required=True,
            format_func=titles.__getitem__,
            label_visibility="collapsed",
        )
        landslides = st.toggle("Landslides", True)

        def make(ending: str, dpi: int = 300) -> bytes:
            return figure_bytes(printed_map(study, outcome, file, landslides), ending, dpi)

        for ending in ("png", "svg", "pdf"):
            _offer(ending.upper(), partial(make, ending), f"{stem}-{file.removesuffix('.tif')}.{ending}")
    with st.spinner("Drawing the map"), heavy_work:
        preview = make("png", 120)
    show_picture(preview, "The map as it will print")
