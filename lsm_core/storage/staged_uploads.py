"""Moves uploaded files into a study together. A new .shp beside an old .dbf would read well and be wrong.

The files gather in one folder, whose appearance commits them. Whoever next opens the study finishes the move.
"""

import filecmp
import secrets
import time
from pathlib import Path

from lsm_core.storage.files import discard

DATA_FOLDER = "data"
# Places to rate have a folder of their own, so that they can never replace a factor's file.
PLACES_FOLDER = "rated_places"
UPLOAD_FOLDERS = (DATA_FOLDER, PLACES_FOLDER)
REPLACED = ".replaced"
_ARRIVING = ".arriving-"
_RETIRED = ".retired"


def new_staging_folder(upload_folder: Path) -> Path:
    return upload_folder / f"{_ARRIVING}{time.strftime('%Y-%m-%d-%H%M%S')}-{secrets.token_hex(3)}"


def staged_uploads(study_folder: Path) -> list[Path]:
    return sorted(staged for folder in UPLOAD_FOLDERS for staged in (study_folder / folder).glob(f"{_ARRIVING}*"))


def retire(staged: Path, name: str) -> None:
    """Note a file of the study that must go when these arrive, although none of them has its name."""
    (staged / _RETIRED).mkdir(exist_ok=True)
    (staged / _RETIRED / name).touch()


def replaces(file: Path, target: Path) -> bool:
    return target.exists() and not _is_same(file, target)


def _is_same(first: Path, second: Path) -> bool:
    if first.is_dir() and second.is_dir():
        names = {path.name for folder in (first, second) for path in folder.iterdir()}
        return all(_is_same(first / name, second / name) for name in names)
    return first.is_file() and second.is_file() and filecmp.cmp(first, second, shallow=False)


def move_in(staged: Path) -> None:
    """Earlier files are put aside, not destroyed."""
    data, files = staged.parent, list(staged.glob("[!.]*"))
    aside = data / REPLACED / staged.name.removeprefix(_ARRIVING)
    for file in [*staged.glob(f"{_RETIRED}/*"), *(file for file in files if replaces(file, data / file.name))]:
        if (data / file.name).exists():
            aside.mkdir(parents=True, exist_ok=True)
            (data / file.name).rename(aside / file.name)
    for file in files:
        if not (data / file.name).exists():
            file.rename(data / file.name)
    discard(staged)
