"""Shows a fault of a file, and where a choice would settle it, asks for that choice. No answer is chosen beforehand."""

from __future__ import annotations

from typing import Any

import streamlit as st

from lsm_core.dashboard.widgets.changes import make_edit
from lsm_core.dashboard.widgets.text import about_files, plain, show_error
from lsm_core.errors import AmbiguousFileError, InputError, OpenQuestionError
from lsm_core.storage.cache import key_of
from lsm_core.study import Study
from lsm_core.study_setup.items import Item
from lsm_core.study_setup.questions import answer_for_file, role_questions

_PROMPTS = {
    "label": "Field that tells landslides from other rows",
    "field": "Field that holds the factor",
    "date": "Field with the date",
    "accuracy": "Field that says how far off each point may be",
    "band": "Band to read",
    "x": "Column with x (east, or longitude)",
    "y": "Column with y (north, or latitude)",
    "layer": "Layers or sheets to read",
}


def _pick(text: str, outcomes: list[str]) -> int | None:
    with st.form(f"question {key_of(text, outcomes)}"):
        st.warning(about_files(text), icon=":material/help:")
        labels = list(map(plain, outcomes))
        chosen = st.radio("Your answer", range(len(outcomes)), None, labels.__getitem__, label_visibility="collapsed")
        return chosen if _answered(chosen is not None) else None


def _answered(is_complete: bool) -> bool:
    pressed = st.form_submit_button("Use this", type="primary")
    if pressed and not is_complete:
        st.caption("Choose an answer first.")
    return pressed and is_complete


def ask_roles(study: Study, items: list[Item]) -> bool:
    """Returns whether anything was asked."""
    questions = role_questions(study, items)
    for question in questions:
        if (chosen := _pick(question.text, [outcome for outcome, _ in question.answers])) is not None:
            make_edit(study, question.answers[chosen][1])
    return bool(questions)


def show_or_ask(study: Study, items: list[Item], error: InputError, factor: str | None = None) -> None:
    """`factor` is the one whose file is at fault, or None for the inventory."""
    keys: dict[str, Any] = {}
    if isinstance(error, OpenQuestionError):
        chosen = _pick(error.cause, [answer.outcome for answer in error.answers])
        keys = {} if chosen is None else error.answers[chosen].keys
    elif isinstance(error, AmbiguousFileError) and error.choices and error.key in _PROMPTS:
        keys = _choose(error, factor)
    else:
        show_error(error)
        return
    if keys:
        answer_for_file(study, items, error, factor, keys)
        st.rerun()


def _choose(error: AmbiguousFileError, factor: str | None) -> dict[str, Any]:
    with st.form(f"question {key_of(factor, error.cause)}"):
        st.warning(about_files(error.cause), icon=":material/help:")
        keys: dict[str, Any]
        if error.key == "layer":
            keys = {"layer": st.multiselect(_PROMPTS["layer"], error.choices)}
        else:
            choices: list[Any] = list(map(int, error.choices)) if error.key == "band" else error.choices
            asked = ("x", "y") if error.key in ("x", "y") else (error.key,)
            keys = {key: st.selectbox(_PROMPTS[key], choices, None) for key in asked}
        return keys if _answered(all(keys.values())) else {}
