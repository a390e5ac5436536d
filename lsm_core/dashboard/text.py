"""Shows users' text as text. Streamlit reads most labels and messages as Markdown."""

import re
from collections.abc import Iterable

import streamlit as st

from lsm_core.runtime.limits import is_serving
from lsm_core.storage.visitors import without_server_paths

# Links, arrows and emoji are found after the escapes are undone, so each is broken by a joiner of no width.
_STILL_ACTIVE = re.compile(
    r"(?i)(?<=www)(?=\.)|(?=://)|(?<=\S)(?=@)|(?<![^ ])(?=[-<>~=]{2,3}(?![^ ]))|(?<=:)(?=[\w+/-]+:)"
)


def plain(text: object) -> str:
    shown = without_server_paths(str(text)) if is_serving() else str(text)
    return re.sub(r"([!-/:-@\[-`{-~])", r"\\\1", _STILL_ACTIVE.sub("\u2060", " ".join(shown.split())))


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
SLOPING_HELP = (
    "The AUC on ground of 5° or more. Telling hills from flat ground is easy, so this figure shows how well the map "
    "tells one slope from another."
)
