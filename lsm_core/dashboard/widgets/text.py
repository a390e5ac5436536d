"""Shows users' text as text. Streamlit reads most labels and messages as Markdown."""

import re
from collections.abc import Iterable

import streamlit as st

from lsm_core.errors import InputError, as_input_error
from lsm_core.notices import Notice
from lsm_core.storage.staged_uploads import UPLOAD_FOLDERS
from lsm_core.storage.workspace import Workspace

# Links, arrows and emoji are found after the escapes are undone, so each is broken by a joiner of no width.
_STILL_ACTIVE = re.compile(
    r"(?i)(?<=www)(?=\.)|(?=://)|(?<=\S)(?=@)|(?<![^ ])(?=[-<>~=]{2,3}(?![^ ]))|(?<=:)(?=[\w+/-]+:)"
)


def plain(text: object) -> str:
    return re.sub(r"([!-/:-@\[-`{-~])", r"\\\1", _STILL_ACTIVE.sub("\u2060", " ".join(str(text).split())))


def spoken(text: str) -> str:
    """For a hidden label, which a screen reader is given as it is written."""
    return re.sub(r"[^\w.-]+", " ", text)


def error_text(error: InputError | OSError) -> str:
    return about_files(as_input_error(error).page_text)


def about_files(text: str) -> str:
    """As Markdown. Of a path in the workspace, or of an upload, only the file's name is kept."""
    inside_home = re.escape(str(Workspace.default().folder)) + r"([/\\][^/\\\s]+)*[/\\]"
    return plain(re.sub(rf"{inside_home}|(?<![^ ])({'|'.join(UPLOAD_FOLDERS)})/", "", text))


def show_error(error: InputError | OSError) -> None:
    st.error(error_text(error), icon=":material/error:")


def show_notices(notices: Iterable[Notice]) -> None:
    notices = list(notices)
    for severity, show in (("warning", st.warning), ("info", st.info)):
        if lines := [about_files(notice.page_text) for notice in notices if notice.severity == severity]:
            show(
                lines[0] if len(lines) == 1 else "\n".join(f"- {line}" for line in lines), icon=f":material/{severity}:"
            )


def verdict_text(verdict: str) -> str:
    colour = {"better": "blue", "worse": "orange"}.get(verdict, "gray")
    return verdict if verdict == "reference" else f":{colour}-badge[{verdict}]"


def interval_text(bounds: Iterable[float]) -> str:
    return " to ".join(f"{bound:.3f}" for bound in bounds)


AUC_HELP = (
    "The chance that a landslide ranks above a random place near it, for landslides that the model did not learn from. "
    "0.5 is no better than chance, and 1 is perfect. It comes from spatial cross-validation: each part of the area is "
    "tested by a model that learned from the other parts."
)
SLOPING_HELP = (
    "The AUC on ground of 5° or more. Telling hills from flat ground is easy, so this figure shows how well the map "
    "tells one slope from another."
)
