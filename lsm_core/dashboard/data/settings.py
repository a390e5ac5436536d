"""The Data page's controls for the whole study."""

from __future__ import annotations

import streamlit as st

from lsm_core.storage.study_file import update
from lsm_core.study import Study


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
                update(document, {key: value for key, value in keys.items() if value != getattr(spec, key)})
                if folds != spec.validation.folds:
                    document.setdefault("validation", {})["folds"] = folds
            st.rerun()
