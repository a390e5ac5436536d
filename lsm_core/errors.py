"""Errors that a user can correct. Each message names the cause and the remedy."""

import difflib
import errno
import json
import re
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

from lsm_core import remedies
from lsm_core.remedies import Remedy

# How the names of files and folders begin while they are being written.
UNFINISHED = ".unfinished-"


class InputError(Exception):
    """Bad input. Its text names the cause and the remedy, so it needs no traceback.

    The dashboard shows `page_text`, which leaves out `where` (a path or a key) and names a control as the remedy.
    """

    def __init__(self, cause: str, remedy: Remedy | None = None, where: object = "") -> None:
        by_key, by_control = remedy or ("", "")
        super().__init__(" ".join(filter(None, [f"{where}:" if where else "", cause, by_key])).strip())
        self.cause, self.page_text = cause, f"{cause} {by_control}".strip()


class StudyFileError(InputError):
    """`study.toml` is missing or says something invalid."""


class ChangedGroupsError(StudyFileError):
    """Zones were set by hand for groups that no longer exist."""


class UnmatchedClassesError(StudyFileError):
    """Nothing says which of the classes `found` in another file are which of those `known` to the model's `factor`."""

    factor: str
    known: dict[float, str]
    found: dict[float, str]


class UnreadableFileError(InputError):
    """A data file is missing, damaged, empty or of an unknown type."""


class MissingPartsError(UnreadableFileError):
    """A dataset of several files, such as a shapefile, lacks some of them."""


class AmbiguousFileError(InputError):
    """A file can be read in several ways. Setting `key` of the study file to one of `choices` settles it.

    Where several files were being read, `path` says which is meant.
    """

    path: str | None = None

    def __init__(self, cause: str, key: str, wanted: str, choices: Iterable[str] = (), also: str = "") -> None:
        keys = " and ".join(f'"{name}"' for name in (key, also) if name)
        super().__init__(cause, remedies.CHOOSE.format(keys=keys, wanted=wanted))
        self.key, self.choices = key, list(choices)


class Answer(NamedTuple):
    """`keys` are what the study file then holds, and `outcome` says what they give."""

    keys: dict[str, Any]
    outcome: str


class OpenQuestionError(AmbiguousFileError):
    """The contents allow each of the `answers`, so none is taken."""

    def __init__(self, cause: str, answers: Sequence[Answer]) -> None:
        settings = (
            " and ".join(f"{key} = {json.dumps(value, ensure_ascii=False)}" for key, value in answer.keys.items())
            + f" ({answer.outcome})"
            for answer in answers
        )
        InputError.__init__(self, cause, remedies.ANSWER.format(settings="; or ".join(settings)))
        self.answers, self.key = list(answers), next(iter(answers[0].keys))
        self.choices = list(dict.fromkeys(str(answer.keys[self.key]) for answer in answers))


class CoverageError(InputError):
    """Layers or landslides do not cover the same ground."""


class UnusableDataError(InputError):
    """The data was read, but no model can be learned from it."""


class LimitError(InputError):
    """The input is larger than a stated limit."""


def nearest_hint(word: object, valid: Iterable[str]) -> str:
    """Lists the valid words, after any that is near enough to have been mistyped."""
    by_lower = {choice.lower(): choice for choice in valid}
    if not by_lower:
        return "There are none to choose from."
    nearest = difflib.get_close_matches(str(word).lower(), by_lower, n=1)
    guess = "".join(f'Did you mean "{by_lower[each]}"? ' for each in nearest)
    return f"{guess}Valid: {', '.join(list(by_lower.values())[:30])}."


def as_input_error(error: InputError | OSError) -> InputError:
    """A fault of the disk is also one that the user can correct."""
    if isinstance(error, InputError):
        return error
    if error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
        return InputError("The disk is full. Earlier work is intact.", remedies.FREE_SPACE)
    # A draft's name would mean nothing to the user, so its folder is named.
    names = [str(name) for name in (error.filename, error.filename2) if name] or [""]
    place = re.split(rf"[/\\]{re.escape(UNFINISHED)}", min(names, key=lambda name: UNFINISHED in name))[0]
    return InputError(
        f"A file could not be read or written ({error.strerror or error}). Check that you may read and write there, "
        "and that no other program has the file open. Earlier work is intact.",
        where=place,
    )
