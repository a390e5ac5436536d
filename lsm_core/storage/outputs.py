"""Writes results where the user asks for them. No file is replaced or removed unless it is one of ours."""

import contextlib
import shutil
from collections.abc import Mapping
from pathlib import Path

from lsm_core.errors import InputError
from lsm_core.storage.files import discard_abandoned, new_file

# What each kind of file that we write says of itself. In a GeoTIFF, that is in its description.
_MARKS = {
    ".tif": ("where landslides tend to start", "unlike any ground that the model learned from"),
    ".json": ('"landslides_left_out"',),
    ".html": ("Made with LSM Workbench",),
}


def is_ours(file: Path, kind: str | None = None) -> bool:
    import rasterio

    kind, text = kind or file.suffix, ""
    with contextlib.suppress(OSError):
        if kind == ".tif":
            with rasterio.open(file, driver="GTiff") as dataset:
                text = f"{dataset.tags()} {dataset.descriptions}"
        else:
            text = file.read_text("utf-8", "replace")
    return any(mark in text for mark in _MARKS[kind])


def check_replaceable(file: Path, kind: str | None = None) -> None:
    if file.exists() and not (file.is_file() and (file.stat().st_size == 0 or is_ours(file, kind))):
        raise InputError(f"{file}: this is not a file that LSM Workbench wrote. Move it, or name another place.")


def save_together(files: Mapping[str, Path], folder: Path, outdated: tuple[str, ...] = ()) -> Path:
    """Copy files into a folder, under their keys. Wherever this is cut short, no new file stands beside an old one.

    The last of `files` is the first to go and the last to come. Our own files with an `outdated` name go too.
    """
    for name in files:
        check_replaceable(folder / name)
    discard_abandoned(folder)
    with contextlib.ExitStack() as drafts:
        for name in reversed(list(files)):
            shutil.copyfile(files[name], drafts.enter_context(new_file(folder / name)))
        for name in [*reversed(list(files)), *(name for name in outdated if is_ours(folder / name))]:
            (folder / name).unlink(missing_ok=True)
            # A GIS would show the old map from these overviews when zoomed out.
            if (overviews := folder / f"{name}.ovr").is_file():
                overviews.rename(folder / f"{name}.ovr.{overviews.stat().st_mtime_ns}.old")
    return folder
