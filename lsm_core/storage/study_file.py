"""Reads and edits `study.toml`."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import tomlkit
from tomlkit.exceptions import TOMLKitError

from lsm_core.errors import StudyFileError
from lsm_core.schema import FORMAT, StudySpec, checked
from lsm_core.storage.files import read_text, write_text

STUDY_FILE = "study.toml"
Document = dict[str, Any]


def read_study(path: Path) -> StudySpec:
    return spec_of(_parse(path), path)


def write_study(path: Path, document: Document) -> None:
    spec_of(document, path)
    write_text(path, tomlkit.dumps(document))


@contextmanager
def editing(path: Path, lock: Path) -> Iterator[Document]:
    """Yield the file as it is now, and save it if the edit leaves it valid. Comments and other edits are kept."""
    from filelock import FileLock

    lock.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(lock):
        document = _parse(path)
        yield document
        write_study(path, document)


def _parse(path: Path) -> Document:
    if not path.is_file():
        raise StudyFileError(f"{path}: there is no study file here. Check the path, or make one with `lsm init`.")
    text = read_text(path)
    try:
        return tomlkit.parse(text)
    except TOMLKitError as error:
        advice = "Write paths with / in place of \\." if "\\" in text else 'Mend that line; text goes in "quotes".'
        raise StudyFileError(f"{path}: not valid TOML. {str(error).rstrip('.')}. {advice}") from None


def spec_of(document: Document, path: Path) -> StudySpec:
    plain = tomlkit.item(document).unwrap()
    version = plain.get("format", FORMAT)
    if isinstance(version, int) and version > FORMAT:
        raise StudyFileError(
            f"{path}: this study has format {version}, from a newer LSM Workbench; this one reads format {FORMAT}. "
            "Upgrade LSM Workbench to open it."
        )
    return checked(StudySpec, plain, str(path))
