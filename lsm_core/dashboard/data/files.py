"""The Data page's upload box and its table of files."""

from __future__ import annotations

from functools import partial

import streamlit as st

from lsm_core.dashboard.data.details import Details
from lsm_core.dashboard.widgets.changes import make_edit, widget_round
from lsm_core.dashboard.widgets.text import error_text, plain, show_error, spoken
from lsm_core.dashboard.widgets.transfers import upload_box
from lsm_core.errors import InputError
from lsm_core.schema import KNOWN_FORMATS
from lsm_core.storage.cache import key_of
from lsm_core.study import Study
from lsm_core.study_setup import roles
from lsm_core.study_setup.account import other_files, unused_reasons
from lsm_core.study_setup.changes import listing
from lsm_core.study_setup.inspection import summary
from lsm_core.study_setup.intake import add_path, add_uploads, delete_upload, release_upload, upload_of
from lsm_core.study_setup.items import Item, short_path
from lsm_core.study_setup.review import elevation_of

_WIDTHS = (2.8, 4.4, 3.1, 1.3)
_WITH_AN_INVENTORY = {
    "landslides": "Landslides, in place of the others",
    "more_landslides": "Landslides, with the others",
}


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


def file_table(study: Study, items: list[Item]) -> None:
    others = other_files(study)
    if not (items or others):
        return
    st.subheader("Files", anchor=False)
    elevation, reasons = elevation_of(study), unused_reasons(study, items)
    with st.container(border=True, gap="xsmall", key="files"):
        headings = st.container(key="file-headings").columns(_WIDTHS)
        for column, heading in zip(headings, ("File", "What it holds", "Used as", ""), strict=True):
            column.caption(heading)
        for item in items:
            _file_row(study, item, roles.use_of(item, study.spec, elevation), items, reasons.get(item.identity))
    for reason in dict.fromkeys(others.values()):
        files = listing(name for name in others if others[name] == reason)
        st.caption(f"Passed over, because {reason}: {plain(files)}.")


def _file_row(study: Study, item: Item, use: roles.Use, items: list[Item], reason: str | None) -> None:
    row = st.container(key=f"file-row-{item.identity}")
    name, holds, role, more = row.columns(_WIDTHS, vertical_alignment="center")
    name.markdown(f"**{plain(item.label)}**")
    facts = roles.facts_as_read(item, use, study.library.sources)
    why = f"  \n:orange[Not used, because {plain(reason)}.]" if reason else ""
    holds.markdown(f":red[{error_text(item.fault)}]" if item.fault else f":gray[{plain(summary(facts))}]{why}")
    # The key changes with the study, so that the widget always starts from what is on disk.
    key = key_of(study.file, item.identity, item.digest, use, widget_round())
    choices = list(dict.fromkeys([use.role, *roles.roles_for(item, study.spec)]))
    titles = roles.ROLE_TITLES | (_WITH_AN_INVENTORY if "more_landslides" in choices else {})
    label = f"Use {spoken(item.label)} as"
    chosen = role.selectbox(label, choices, format_func=titles.__getitem__, key=key, label_visibility="collapsed")
    if chosen != use.role:
        make_edit(study, lambda document: roles.Roles(document, items, study.library.sources).change(item, chosen))
    upload = upload_of(item)
    if upload or (use.keys is not None and not item.fault):
        popover = more.popover("Details", key=f"details {key}", on_change="rerun", width="stretch")
        if popover.open:
            with popover:
                if use.keys is not None and not item.fault:
                    Details(study, item, use, facts, key).show(items)
                if upload and st.button(
                    f"Delete {plain(short_path(upload))}", icon=":material/delete:", key=f"delete {key}"
                ):
                    make_edit(
                        study, partial(release_upload, study, items, upload), partial(delete_upload, study, upload)
                    )
