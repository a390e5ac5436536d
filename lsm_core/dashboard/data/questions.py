"""Shows a fault of a file, and where a choice would settle it, asks for that choice."""

from __future__ import annotations

from typing import Any

import streamlit as st

from lsm_core.dashboard.widgets.text import plain, show_error
from lsm_core.errors import AmbiguousFileError, InputError
from lsm_core.study import Study
from lsm_core.study_setup.roles import Use, set_keys

_PROMPTS = {
    "layer": "Layers or sheets to read",
    "label": "Column with 1 for a landslide and 0 for none",
    "field": "Field that holds the factor",
    "date": "Field with the date",
    "band": "Band to read",
}


def show_or_ask(study: Study, error: InputError, factor: str | None = None) -> None:
    """`factor` is the one whose file is at fault, or None for the inventory."""
    if not isinstance(error, AmbiguousFileError) or not error.choices or error.key not in (*_PROMPTS, "x", "y"):
        show_error(error)
        return
    with st.form(f"question {factor}"):
        st.warning(plain(error.cause), icon=":material/help:")
        keys: dict[str, Any]
        if error.key in ("x", "y"):
            keys = {
                "x": st.selectbox("Column with x (east, or longitude)", error.choices),
                "y": st.selectbox("Column with y (north, or latitude)", error.choices, min(1, len(error.choices) - 1)),
            }
        elif error.key == "layer":
            keys = {"layer": st.multiselect(_PROMPTS["layer"], error.choices) or None}
        else:
            answer = st.selectbox(_PROMPTS[error.key], error.choices)
            keys = {error.key: int(answer) if error.key == "band" else answer}
        if st.form_submit_button("Use this", type="primary"):
            with study.editing() as document:
                set_keys(document, Use("", factor), keys)
            st.rerun()
