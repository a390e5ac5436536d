"""Moves uploaded files into a study together. A new .shp beside an old .dbf would read well and be wrong.

The files gather in one folder, whose appearance commits them. Whoever next opens the study finishes the move.
"""

import filecmp
import secrets
import time
from pathlib import Path

from lsm_core.storage.files import discard

DATA_FOLDER = "data"
_ARRIVING = ".arriving-"
_REPLACED = ".replaced"


def new_arrival(study_folder: Path) -> Path:
    return study_folder / DATA_FOLDER / f"{_ARRIVING}{time.strftime('%Y-%m-%d-%H%M%S')}-{secrets.token_hex(3)}"


def arrivals(study_folder: Path) -> list[Path]:
    return sorted((study_folder / DATA_FOLDER).glob(f"{_ARRIVING}*"))


def move_in(arrival: Path) -> None:
    """An earlier file of the same name is put aside, not destroyed."""
    aside = arrival.parent / _REPLACED / arrival.name.removeprefix(_ARRIVING)
    for file in list(arrival.iterdir()):
        target = arrival.parent / file.name
        if target.is_file() and filecmp.cmp(file, target, shallow=False):
            continue
        if target.exists():
            aside.mkdir(parents=True, exist_ok=True)
            target.rename(aside / file.name)
        file.rename(target)
    discard(arrival)
