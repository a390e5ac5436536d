"""The Data page's controls for making factors and for the grid."""

from __future__ import annotations

import streamlit as st

from lsm_core.factors.catalogue import DERIVATION_TITLES, TERRAIN_SET
from lsm_core.schema import MONTHS
from lsm_core.storage.cache import key_of
from lsm_core.study import Study
from lsm_core.study_setup import roles
from lsm_core.study_setup.items import Item
from lsm_core.study_setup.review import elevation_of


def terrain_controls(study: Study) -> None:
    elevation, factors = elevation_of(study), study.spec.factors
    if elevation is None:
        st.caption("Add an elevation model to derive slope, aspect and the other terrain factors from it.")
        return
    own = {
        spec.derive: name for name, spec in factors.items() if spec.source and not (spec.radius or spec.radius_cells)
    }
    # No callbacks: Streamlit can call one again, with a stale value, when a run of the page is cut short.
    key = key_of("terrain", study.spec.terrain_from, list(own))
    wants_set = st.toggle(
        f"Recommended terrain set ({len(TERRAIN_SET)} factors)",
        bool(study.spec.terrain_from),
        key=f"set {key}",
        help="Slope and topographic position at four scales, relief, wetness and more.",
    )
    chosen = st.pills(
        "Derive from the elevation model",
        list(DERIVATION_TITLES),
        selection_mode="multi",
        default=list(own),
        format_func=DERIVATION_TITLES.__getitem__,
        key=key,
    )
    if wants_set == bool(study.spec.terrain_from) and set(chosen) == set(own):
        return
    with study.editing() as document:
        if wants_set:
            document.setdefault("terrain_from", elevation)
        else:
            document.pop("terrain_from", None)
        for name in [name for derive, name in own.items() if derive not in chosen]:
            roles.remove_factor(document, name)
        for added in [derive for derive in chosen if derive not in own]:
            table = {"derive": added, "from": elevation}
            if table not in document["factors"].values():
                roles.add_factor(document, str(added), table)
    st.rerun()


def combining_controls(study: Study, items: list[Item]) -> None:
    rasters = [item for item in items if item.form == "raster"]
    whole = [item for item in rasters if not item.keys]
    gauges = [item for item in items if item.facts.get("rainfall")]
    if len(whole) > 1:
        with st.popover("Interval from two rasters"), st.form("interval", border=False):
            name = st.text_input("Name", "Rainfall", max_chars=80)
            lower, upper = _pick("Lower bound", whole, 0), _pick("Upper bound", whole, 1)
            if st.form_submit_button("Add the interval", type="primary"):
                _add(study, [lower, upper], name, {"kind": "interval", "lower": lower.path, "upper": upper.path})
    if len(rasters) > 1:
        with st.popover("Vegetation index"), st.form("vegetation", border=False):
            red, infrared = _pick("Red band", rasters, 0), _pick("Near-infrared band", rasters, 1)
            if st.form_submit_button("Add NDVI", type="primary"):
                bands = {
                    "red": red.keys.get("band", red.path),
                    "near_infrared": infrared.keys.get("band", infrared.path),
                }
                path = next((item.path for item in (red, infrared) if item.keys), None)
                _add(study, [red, infrared], "NDVI", {"derive": "ndvi", "path": path} | bands)
    if gauges:
        with st.popover("Rainfall for a month"), st.form("gauges", border=False):
            item = _pick("Gauges", gauges, 0)
            month = st.selectbox("Month", range(1, 13), format_func=lambda month: MONTHS[month - 1])
            if st.form_submit_button("Add the month", type="primary"):
                reading = roles.use_of(item, study.spec).keys
                known = (
                    reading.model_dump(include={"crs", "x", "y", "layer"}, exclude_none=True) if reading else item.keys
                )
                with study.editing() as document:
                    roles.add_gauge_month(document, {"path": item.path} | known, month)
                st.rerun()


def _pick(label: str, items: list[Item], index: int) -> Item:
    return items[st.selectbox(label, range(len(items)), index, format_func=lambda position: items[position].label)]


def _add(study: Study, parts: list[Item], name: str, table: dict[str, object]) -> None:
    """The rasters that are combined stop being factors of their own."""
    with study.editing() as document:
        for use in (roles.use_of(item, study.spec, elevation_of(study)) for item in parts):
            if use.factor and use.role in ("continuous", "categorical"):
                roles.remove_factor(document, use.factor)
        roles.add_factor(document, name, {"title": name.strip() or None} | table)
    st.rerun()


def settings_controls(study: Study) -> None:
    spec, size_key = study.spec, f"cell size {study.file} {study.spec.cell_size}"
    st.session_state.setdefault(size_key, spec.cell_size)  # A box that is given a value cannot be emptied.
    with (
        st.popover("Study settings", icon=":material/tune:"),
        st.form("settings", border=False),
    ):
        keys = {
            "name": st.text_input("Name", spec.name, max_chars=100).strip() or spec.name,
            "cell_size": st.number_input(
                "Cell size in metres", 0.05, 1e5, None, format="%g", key=size_key, placeholder="The elevation model's"
            ),
            "crs": st.text_input(
                "CRS",
                spec.crs or "",
                placeholder="The elevation model's",
                help="The coordinate reference system, such as EPSG:32643. It is also used for files that have none.",
            ).strip()
            or None,
        }
        folds = st.number_input(
            "Number of spatial folds",
            2,
            20,
            spec.validation.folds,
            help="For cross-validation, the area is cut into this many parts. Each is tested by a model that learned "
            "from the others.",
        )
        scheduler = (
            None
            if study.workspace.is_visitors
            else st.text_input(
                "Cluster address, for all studies",
                study.workspace.scheduler,
                placeholder="None: work on this computer",
                help="A Dask scheduler, such as tcp://127.0.0.1:8786. Its workers must see the same files as you.",
            )
        )
        if st.form_submit_button("Save", type="primary"):
            if scheduler is not None and scheduler.strip() != study.workspace.scheduler:
                study.workspace.set_scheduler(scheduler.strip())
            with study.editing() as document:
                # Only what was changed here, since another tab may have changed the rest.
                roles.update(document, {key: value for key, value in keys.items() if value != getattr(spec, key)})
                if folds != spec.validation.folds:
                    document.setdefault("validation", {})["folds"] = folds
            st.rerun()
