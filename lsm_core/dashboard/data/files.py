"""The Data page's upload box and its table of files."""

from __future__ import annotations

from functools import partial
from typing import Any

import streamlit as st

from lsm_core.dashboard.widgets.text import error_text, plain, show_error, spoken
from lsm_core.dashboard.widgets.transfers import upload_box
from lsm_core.errors import InputError
from lsm_core.schema import KNOWN_FORMATS, NO_FIELD
from lsm_core.storage.cache import key_of
from lsm_core.storage.study_file import spec_of
from lsm_core.study import Study
from lsm_core.study_setup import roles
from lsm_core.study_setup.inspection import summary
from lsm_core.study_setup.intake import add_path, add_uploads, files_of
from lsm_core.study_setup.items import Item
from lsm_core.study_setup.review import elevation_of

_WIDTHS = (3, 4.6, 2.8, 1.2)
_CELLS = {"all": "All of its cells", "source": "Its highest part", "centre": "Its centre"}


def drop_box(study: Study) -> None:
    upload_box(
        "Drop all your files here: an elevation model, the landslides, and any other factors",
        "upload",
        partial(add_uploads, study),
        help=f"{KNOWN_FORMATS}. A shapefile needs all its parts.",
    )


def path_box(study: Study) -> None:
    if study.workspace.is_visitors:
        return
    with (
        st.popover("Use a folder on this computer", icon=":material/folder_open:"),
        st.form("path", border=False, clear_on_submit=True),
    ):
        text = st.text_input(
            "Full path of a folder or a file", help="The files are read where they are. They are not copied."
        )
        if st.form_submit_button("Add"):
            try:
                add_path(study, text)
                st.rerun()
            except InputError as error:
                show_error(error)


def file_table(study: Study) -> list[Item]:
    with st.spinner("Reading the files"):
        items = files_of(study)
    if not items:
        return items
    st.subheader("Files", anchor=False)
    elevation = elevation_of(study)
    uses = [(item, roles.use_of(item, study.spec, elevation)) for item in items]
    with st.container(border=True, gap="xsmall"):
        for column, heading in zip(st.columns(_WIDTHS), ("File", "What it holds", "Used as", ""), strict=True):
            column.caption(heading)
        for item, use in uses:
            _file_row(study, item, use, items)
    return items


def _file_row(study: Study, item: Item, use: roles.Use, items: list[Item]) -> None:
    name, holds, role, more = st.columns(_WIDTHS, vertical_alignment="center")
    name.markdown(f"**{plain(item.label)}**")
    holds.markdown(f":red[{error_text(item.fault)}]" if item.fault else f":gray[{plain(summary(item.facts))}]")
    # The key changes with the study, so that the widget always starts from what is on disk.
    key = key_of(item.path, item.keys, use.role, use.keys)

    choices = list(dict.fromkeys([use.role, *roles.roles_for(item)]))
    chosen = role.selectbox(
        f"Use {spoken(item.label)} as",
        choices,
        format_func=roles.ROLE_TITLES.__getitem__,
        key=key,
        label_visibility="collapsed",
    )
    if chosen != use.role:
        with study.editing() as document, roles.choosing_source_cells(document, lambda: items):
            if roles.use_of(item, spec_of(document, study.file)).factor == use.factor:  # Else another tab was first.
                roles.change_role(document, item, use, chosen)
        del st.session_state[key]
        st.rerun()
    if use.keys is not None and not item.fault:
        with more:
            popover = st.popover("Details", key=f"details {key}", on_change="rerun", width="stretch")
        if popover.open:
            with popover:
                _reading_form(study, item, use, key)


def _reading_form(study: Study, item: Item, use: roles.Use, key: str) -> None:
    assert use.keys is not None
    now, fields = use.keys.model_dump(), item.facts.get("fields", [])
    shown = now | {"nodata": next(iter(now["nodata"] or ()), None), "where": now["where"] or None}
    keys: dict[str, Any] = {}

    def choose(label: str, name: str, choices: list[str], empty: str) -> None:
        options = list(dict.fromkeys([None, *choices, now[name]]))
        keys[name] = st.selectbox(
            label, options, options.index(now[name]), format_func=lambda choice: empty if choice is None else choice
        )

    with st.form(f"reading {key}", border=False):
        if use.factor:
            keys["title"] = (
                st.text_input("Name", now["title"] or "", placeholder=use.factor, max_chars=80).strip() or None
            )
        if item.form == "polygon" and use.role in ("categorical", "continuous"):
            choose("Field that holds the factor", "field", fields, "Not chosen")
        if use.role == "landslides":
            choose("Field with the date or year", "date", fields, "None")
            choose("Field with 1 for a landslide and 0 for none", "label", [*fields, NO_FIELD], "Find it")
            keys["where"] = _where(now["where"], fields)
            if item.form == "point":
                choose("Field that says how far off each point may be", "accuracy", [*fields, NO_FIELD], "Find it")
            else:
                keys["cells"] = st.radio(
                    "Cells that stand for a landslide",
                    list(_CELLS),
                    list(_CELLS).index(now["cells"]),
                    format_func=_CELLS.__getitem__,
                )
        if use.factor and use.role in ("distance", "density", *("continuous", "categorical") * (item.form == "raster")):
            shown["access"] = roles.is_access(study, use.factor)
            keys["access"] = st.checkbox(
                "It is the distance to roads, paths or houses",
                bool(shown["access"]),
                help="People report the landslides that they see from there, so reports may fall off with distance.",
            )
        if item.form == "raster":
            keys["nodata"] = st.number_input(
                "Value that means no data", value=shown["nodata"], format="%g", placeholder="Find it"
            )
        if use.role == "elevation":
            choose("Unit of the heights", "height_unit", ["metres", "feet"], "Find it")
        keys["crs"] = (
            st.text_input(
                "True CRS, if the file's is wrong or missing", now["crs"] or "", placeholder="EPSG:32643"
            ).strip()
            or None
        )
        if st.form_submit_button("Save", type="primary"):
            with study.editing() as document:
                # Only what was changed here, since another tab may have changed the rest.
                roles.set_keys(document, use, {name: value for name, value in keys.items() if value != shown[name]})
            st.rerun()


def _where(now: dict[str, list[Any]], fields: list[str]) -> dict[str, list[Any]] | None:
    first = next(iter(now), None)
    options = list(dict.fromkeys([None, *fields, first]))
    field = st.selectbox(
        "Keep only landslides whose field", options, options.index(first), format_func=lambda name: name or "Keep all"
    )
    values = st.multiselect(
        "is one of",
        now.get(first or "", []),
        now.get(first or "", []),
        accept_new_options=True,
        placeholder="Type a value and press Enter",
    )
    others = {name: wanted for name, wanted in now.items() if name != first}
    return ({field: values} if field and values else {}) | others or None
