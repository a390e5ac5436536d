"""Finds the datasets behind a path of the study file, and fingerprints their content."""

from __future__ import annotations

import difflib
import os
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path, PureWindowsPath
from typing import Any

from lsm_core import remedies
from lsm_core.errors import UnreadableFileError
from lsm_core.readers.archives import plain_name, unpack
from lsm_core.readers.dates import series_pattern
from lsm_core.readers.formats import datasets_in, files_of, form_of, is_archive, raster_driver
from lsm_core.schema import KNOWN_FORMATS, Reading
from lsm_core.storage.cache import Cache, key_of

WITH_LAYERS = (".gpkg", ".gdb", ".gpx", ".nc")


def leads_outside(written: str) -> bool:
    """On any system. Windows ignores dots and spaces at the end of a name."""
    path = PureWindowsPath(written)
    return (
        bool(path.anchor)
        or "://" in written
        or any(not part.strip(". ") or PureWindowsPath(part).drive for part in path.parts)
    )


def _exists(path: Path) -> bool:
    return os.path.exists(path)  # noqa: PTH110  Path.exists raises an error for a name that is too long.


def members_of(path: Path) -> list[Path]:
    """The datasets that a path stands for. In the name of a series, * stands for each file's date."""
    if "*" not in path.name or _exists(path):
        return [path]
    beside = sorted(path.parent.iterdir()) if path.parent.is_dir() else []
    return [file for file in beside if series_pattern(file.name) == path.name and form_of(file) == "raster"]


@dataclass(frozen=True)
class Source:
    """The datasets behind one key of the study file: usually one, but a zip may hold several and a DEM have tiles."""

    name: str
    datasets: tuple[Path, ...]
    reading: Reading
    digest: str

    @property
    def is_raster(self) -> bool:
        return all(form_of(dataset) == "raster" for dataset in self.datasets)

    def is_same_part(self, other: Source) -> bool:
        """Of one file, and not told apart by a layer, a band or a filter."""
        pairs = ((getattr(self.reading, key), getattr(other.reading, key)) for key in ("layer", "band", "where"))
        return self.datasets == other.datasets and not any(mine and theirs and mine != theirs for mine, theirs in pairs)


@dataclass(frozen=True)
class Sources:
    """Resolves the paths of a study, which are relative to `folder` and may lead into a zip."""

    folder: Path
    cache: Cache
    confined: bool = False

    def find(self, paths: str | Sequence[str], reading: Reading | None = None) -> Source:
        listed = [paths] if isinstance(paths, str) else list(paths)
        name = listed[0] if len(listed) == 1 else f"{listed[0]} and {len(listed) - 1} more"
        keys = Reading.model_validate({key: getattr(reading, key) for key in Reading.model_fields} if reading else {})
        # A layer may follow its file, as in "site.gpkg/boundary".
        if len(listed) == 1 and Path(listed[0]).parent.suffix.lower() in WITH_LAYERS:
            keys, listed = (
                keys.model_copy(update={"layer": [Path(listed[0]).name]}),
                [Path(listed[0]).parent.as_posix()],
            )
        datasets = [dataset for path in listed for dataset in self._datasets(path)]
        # In a zip or a folder, `layer` may pick datasets by name; otherwise it names layers inside them.
        wanted = {layer.lower() for layer in keys.layer or ()}
        picked = [dataset for dataset in datasets if wanted & {dataset.stem.lower(), dataset.name.lower()}]
        if len(datasets) > 1 and picked:
            datasets, keys = picked, keys.model_copy(update={"layer": None})
        contents = [(dataset.name, self.digests(dataset)) for dataset in datasets]
        return Source(name, tuple(datasets), keys, key_of(name, contents, keys.plain()))

    def stored_part(self, written: str) -> tuple[Path, Path]:
        """The file or folder on disk that a path needs, and the rest of the path: a member of a zip, or a layer."""
        parts = Path(written.replace("\\", "/")).parts
        holders = (
            end for end, part in enumerate(parts, 1) if Path(part).suffix.lower() in (".zip", ".kmz", *WITH_LAYERS)
        )
        end = next(holders, len(parts))
        stored = self._locate(str(Path(*parts[:end])), unpacking=False)
        if stored.suffix.lower() == ".adf":
            return stored.parent, Path(stored.name)
        return stored.with_suffix(".sdat") if stored.suffix == ".sgrd" else stored, Path(*parts[end:])

    def digests(self, dataset: Path) -> list[str]:
        return [self.cache.digest(file) for file in files_of(dataset)]

    def _datasets(self, written: str) -> list[Path]:
        path = self._locate(written)
        if not _exists(path):
            return members_of(path)
        if path.suffix.lower() == ".adf":
            path = path.parent
        elif path.suffix.lower() == ".sgrd":
            path = self._locate(str(Path(written).with_suffix(".sdat")))
        if form_of(path):
            return [path]
        found = [dataset for dataset in datasets_in(path) if form_of(dataset)] if path.is_dir() else []
        # Beside real layers, a text file is a read-me.
        found = [dataset for dataset in found if dataset.suffix.lower() != ".txt" or raster_driver(dataset)] or found
        if not found:
            raise UnreadableFileError(f"{written}: this is not a kind of data that can be read. Use {KNOWN_FORMATS}.")
        return found

    def _locate(self, written: str, unpacking: bool = True) -> Path:
        if self.confined and leads_outside(written):
            raise UnreadableFileError(f"{written}: a study on this server can use only its own files. Upload this one.")
        path = self.folder
        for part in Path(written).parts:
            beside = [child.name for child in path.iterdir()] if path.is_dir() and not _exists(path / part) else []
            # A study written on Windows may spell a name in another case.
            path = path / next(
                (name for name in beside if name.lower() in (part.lower(), plain_name(part).lower())), part
            )
            if not (_exists(path) or ("*" in part and part == Path(written).name and members_of(path))):
                hint = "".join(f'Did you mean "{name}"?' for name in difflib.get_close_matches(part, beside, 1, 0.8))
                raise UnreadableFileError(
                    f"{written}: this file is missing.", remedies.CORRECT_PATH.format(folder=self.folder, hint=hint)
                )
            if unpacking and is_archive(path):
                path = self.unpacked(path, written)
        return path

    def unpacked(self, archive: Path, name: str) -> Path:
        def build(folder: Path) -> dict[str, Any]:
            (folder / "files").mkdir()
            unpack(archive, folder / "files", name, self.cache.require_room)
            return {}

        return self.cache.entry(key_of("zip", self.cache.digest(archive)), build).folder / "files"
