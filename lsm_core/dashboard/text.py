"""Shows users' text as text. Streamlit reads most labels and messages as Markdown."""

import re
from collections.abc import Iterable

import streamlit as st


def plain(text: object) -> str:
    return re.sub(r"([!-/:-@\[-`{-~])", r"\\\1", " ".join(str(text).split()))


def spoken(text: str) -> str:
    """For a hidden label, which a screen reader is given as it is written."""
    return re.sub(r"[^\w.-]+", " ", text)


def show_fault(message: object) -> None:
    st.error(plain(message), icon=":material/error:")


def show_notices(notices: Iterable[str]) -> None:
    if lines := [plain(notice) for notice in notices]:
        st.info(lines[0] if len(lines) == 1 else "\n".join(f"- {line}" for line in lines), icon=":material/info:")


def interval_text(bounds: Iterable[float]) -> str:
    return " to ".join(f"{bound:.3f}" for bound in bounds)


AUC_HELP = (
    "The chance that a landslide which the model never saw ranks above a random spot in the same region. "
    "0.5 is a coin toss and 1 is perfect. Whole regions are held out in turn."
)
