"""Makes edits to a study's data: asks first where something depends on one, and then tells it and offers it back."""

from __future__ import annotations

from collections.abc import Callable
from typing import NoReturn

import streamlit as st

from lsm_core.dashboard.widgets.text import plain, show_error
from lsm_core.errors import InputError
from lsm_core.runtime.limits import size_text
from lsm_core.study import Study
from lsm_core.study_setup.changes import Dependants, Edit, dependants, describe, listing

_ROUND, _PENDING = "data round", "pending change"


def widget_round() -> int:
    """Part of a widget's key, so that a choice which was not made after all leaves the widget as the study has it."""
    return int(st.session_state.get(_ROUND, 0))


def _again() -> NoReturn:
    st.session_state[_ROUND] = widget_round() + 1
    st.rerun()


def make_edit(study: Study, edit: Edit, action: Callable[[], None] | None = None) -> NoReturn:
    """`action` makes the change, where that is more than the edit of the study file."""

    def save() -> None:
        with study.editing() as document:
            edit(document)

    try:
        found = dependants(study, edit)
        if found.need_asking:
            st.session_state[_PENDING] = (found, action or save)
        else:
            (action or save)()
    finally:
        st.session_state[_ROUND] = widget_round() + 1
    st.rerun()


def _forget_pending() -> None:
    st.session_state.pop(_PENDING, None)


@st.dialog("Other things depend on this", on_dismiss=_forget_pending)
def _confirm(study: Study, found: Dependants, action: Callable[[], None]) -> None:
    if found.factors:
        st.write(f"These factors will no longer be used: **{plain(listing(found.factors))}**.")
    if found.loses_landslides:
        st.write("The study will have no landslides.")
    if found.scenarios:
        st.write(f"These scenarios will be out of date: **{plain(listing(found.scenarios))}**. Their maps are kept.")
    st.caption("You can undo this.")
    with st.container(horizontal=True):
        agreed, declined = st.button("Go on", type="primary"), st.button("Keep it")
    if agreed or declined:
        _forget_pending()
        if agreed and study.file.exists():
            action()
        st.rerun()


def last_change(study: Study, within: str = "") -> None:
    """With `within`, only a change that replaced or deleted a file of that folder."""
    if _PENDING in st.session_state:
        _confirm(study, *st.session_state[_PENDING])
    change, shown = study.history.last(), st.session_state.get("change shown")
    st.session_state["change shown"] = change and change.identity
    if change and (not within or any(path.startswith(within) for path in change.put_aside)):
        with st.container(horizontal=True, vertical_alignment="center", key="last-change"):
            told = f"**Last change.** {plain(' '.join(describe(change)))}"
            (st.warning if change.replaced else st.caption)(told, width="stretch")
            label = "Undo: bring it back" if change.put_aside else "Undo"
            pressed = st.button(label, icon=":material/undo:", key="undo")
        if pressed:
            try:
                study.history.undo(shown or "")
            except InputError as error:
                show_error(error)
                return
            _again()


def earlier_files(study: Study) -> None:
    if size := study.history.earlier_bytes():
        with st.popover("Replaced and deleted files", icon=":material/delete:"):
            st.write(
                f"They are kept, so that you can undo. They take {size_text(max(size, 10**5))}. If you delete them, "
                "you cannot undo back past their replacement."
            )
            if st.button("Delete them for good"):
                study.history.discard_earlier()
                _again()
