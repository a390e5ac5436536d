"""The Export page's downloads. Each file is made only when its button is pressed."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial

import streamlit as st

from lsm_core import export
from lsm_core.dashboard.widgets.models import needs_current
from lsm_core.dashboard.widgets.transfers import download_button, heavy_work, show_picture
from lsm_core.export.gis import MOST_VECTOR_CELLS
from lsm_core.figures.printed import figure_bytes
from lsm_core.storage.workspace import folder_name
from lsm_core.study import Result, Study
from lsm_core.study.result import MapName


def _offer(label: str, make: Callable[[], bytes], name: str, why_not: str = "") -> None:
    download_button(label, make, name, disabled=bool(why_not), help=why_not or None)


def downloads(study: Study, result: Result) -> None:
    if not needs_current(result):
        return
    whole = folder_name(study.name) or "study"
    stem = f"{'synthetic-' * study.spec.synthetic}{result.name}"
    left, right = st.columns((3, 2), gap="medium")
    with left.container(border=True):
        _printed_map(result, stem)
    with right.container(border=True):
        st.subheader("The whole study", anchor=False)
        st.caption(
            "The report is one page with methods, maps, curves and limits. The zip holds the data and the settings."
        )
        with st.container(horizontal=True):
            _offer("Report (HTML)", lambda: export.report_html(study).encode(), f"{whole}.html")
            _offer("Study (zip)", partial(export.study_zip, study), f"{whole}.zip")
    with right.container(border=True):
        st.subheader("For a GIS", anchor=False)
        st.caption("The GeoTIFFs are cloud-optimised. Unpack the zip, and they open styled in QGIS.")
        large = "This map is too large for this format. Use the GeoTIFFs." * (result.grid.size > MOST_VECTOR_CELLS)
        with st.container(horizontal=True):
            _offer("GeoTIFFs", partial(export.styled_geotiffs, result), f"{stem}-geotiffs.zip")
            _offer("Zones (GeoPackage)", partial(export.zone_geopackage, result), f"{stem}-zones.gpkg", large)
            _offer(
                "Zones (KMZ)",
                partial(export.zone_kmz, result),
                f"{stem}-zones.kmz",
                large if result.grid.crs else "The study has no CRS.",
            )

    def current() -> list[Result]:
        return [other for other in study.results().values() if other.is_current]

    with right.container(border=True):
        st.subheader("Tables", anchor=False)
        st.caption("They hold the AUC of every scenario, and this scenario's zones, ROC curve, and ratings or groups.")
        with st.container(horizontal=True):
            _offer("Workbook (xlsx)", lambda: export.workbook(result, current()), f"{stem}.xlsx")
            _offer(
                "CSV files",
                lambda: export.csv_tables(result, current()),
                f"{stem}-tables.zip",
            )


def _printed_map(result: Result, stem: str) -> None:
    st.subheader("A map for print", anchor=False)
    with st.container(horizontal=True, vertical_alignment="center"):
        titles: dict[MapName, str] = {"susceptibility": "Susceptibility", "zones": "Five zones"}
        name = st.segmented_control(
            "Map",
            list(titles),
            default="zones",
            required=True,
            format_func=titles.__getitem__,
            label_visibility="collapsed",
        )
        landslides = st.toggle("Landslides", True)

        def make(ending: str, dpi: int = 300) -> bytes:
            return figure_bytes(result.printed_map(name, landslides), ending, dpi)

        for ending in ("png", "svg", "pdf"):
            _offer(ending.upper(), partial(make, ending), f"{stem}-{name}.{ending}")
    with st.spinner("Drawing the map"), heavy_work:
        preview = make("png", 120)
    show_picture(preview, "The map as it will print")
