"""Faults that a user can mend. Each message names the cause and the remedy."""

import difflib
import errno
import re
from collections.abc import Iterable

# How the names of files and folders begin while they are being written.
UNFINISHED = ".unfinished-"


class InputError(Exception):
    """Bad input. Shown as it is, with no traceback."""


class StudyFileError(InputError):
    """`study.toml` is missing or says something invalid."""


class UnreadableFileError(InputError):
    """A data file is missing, damaged, empty or of an unknown type."""


class AmbiguousFileError(InputError):
    """A file can be read in several ways. Setting `key` of the study file to one of `choices` settles it."""

    def __init__(self, message: str, key: str, choices: Iterable[str] = ()) -> None:
        super().__init__(message)
        self.key = key
        self.choices = list(choices)


class CoverageError(InputError):
    """Layers or landslides do not cover the same ground."""


class UnusableDataError(InputError):
    """The data was read, but no model can be learned from it."""


class LimitError(InputError):
    """The input is larger than a stated limit."""


def nearest_hint(word: object, valid: Iterable[str]) -> str:
    """A sentence that names the valid word nearest to a mistyped one."""
    by_lower = {choice.lower(): choice for choice in valid}
    if not by_lower:
        return "There is none to choose from."
    nearest = difflib.get_close_matches(str(word).lower(), by_lower, n=1, cutoff=0)[0]
    return f'Did you mean "{by_lower[nearest]}"? Valid: {", ".join(list(by_lower.values())[:30])}.'


def explain(error: InputError | OSError) -> str:
    """The message to show for a fault of the input or of the disk."""
    if isinstance(error, InputError):
        return str(error)
    if error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
        return (
            "The disk is full. Free some space, or point LSM_HOME and the output at a larger disk. Earlier work is "
            "intact."
        )
    # A draft's name would mean nothing to the user, so its folder is named.
    names = [str(name) for name in (error.filename, error.filename2) if name] or ["A file"]
    place = re.split(rf"[/\\]{re.escape(UNFINISHED)}", min(names, key=lambda name: UNFINISHED in name))[0]
    return (
        f"{place}: {error.strerror or error}. Check that you may read and write there, and that no other program has "
        "the file open. Earlier work is intact."
    )
