"""Lists what a folder offers: each file, each dataset in a zip, each layer and each band."""

from __future__ import annotations

import os
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from typing import Any

from lsm_core.errors import InputError, LimitError
from lsm_core.readers import names
from lsm_core.readers.rasters import band_names
from lsm_core.readers.sources import Sources, datasets_in, form_of, is_archive
from lsm_core.readers.vectors import read_layers
from lsm_core.schema import Reading, StudySpec
from lsm_core.storage.cache import key_of
from lsm_core.storage.results import METRICS
from lsm_core.study_setup.inspection import Facts, inspect

_MOST_ITEMS = 300


@dataclass(frozen=True)
class Item:
    """One thing that can play one role in a study. It has `facts`, or else the `fault` that kept it from being read."""

    path: str
    keys: dict[str, Any]
    name: str
    facts: Facts
    fault: InputError | None = None
    digest: str = ""

    @property
    def label(self) -> str:
        file = self.path.removeprefix("data/") if not Path(self.path).is_absolute() else Path(self.path).name
        return f"{file}: {self.name}" if self.keys else file

    @property
    def form(self) -> str:
        """raster, point, line or polygon."""
        return str(self.facts.get("geometry", self.facts.get("type", "")))


def study_paths(study: StudySpec) -> list[str]:
    inventory = study.inventory
    paths = [
        study.area,
        *([inventory.path, inventory.surveyed, inventory.stable, inventory.second] if inventory else []),
    ]
    return [path for path in (*paths, *(file for factor in study.factors.values() for file in factor.files)) if path]


def paths_in(folder: Path, base: Path) -> list[str]:
    """The data files below `folder` as a study in `base` names them. Earlier results and read-me files are left out."""
    datasets = datasets_in(folder) if folder.is_dir() and not form_of(folder) else [folder]
    kept = [
        dataset
        for dataset in datasets
        if not (dataset.parent / METRICS).exists()
        and not names.suggests(r"^(read ?me|licen[cs]e|requirements|metadata)", dataset.name)
    ]
    check_count(len(kept), folder.name)
    return [(dataset.relative_to(base) if dataset.is_relative_to(base) else dataset).as_posix() for dataset in kept]


def check_count(count: int, name: str) -> None:
    if count > _MOST_ITEMS:
        raise LimitError(f"{name}: it has over {_MOST_ITEMS} data files, bands or layers. Keep only this study's.")


def study_items(study: StudySpec, sources: Sources) -> list[Item]:
    """Everything in the study's folders, used or not, and whatever else the study names."""
    folders = [sources.folder, *(sources.folder / folder for folder in study.folders if not sources.confined)]
    found = [path for folder in folders if folder.exists() for path in paths_in(folder, sources.folder)]
    items = list_items(dict.fromkeys(found), sources)
    listed = {os.path.normpath(path).lower() for path in (*found, *(item.path for item in items))}
    return items + list_items(
        dict.fromkeys(path for path in study_paths(study) if os.path.normpath(path).lower() not in listed), sources
    )


def list_items(paths: Iterable[str], sources: Sources) -> list[Item]:
    items = []
    for written in paths:
        for path in _inside_archive(written, sources):
            name = PurePosixPath(path).stem
            try:
                parts = _parts(path, sources) or [({}, name)]
                check_count(len(parts), path)
                for keys, part in parts:
                    source = sources.find(path, Reading.model_validate(keys))
                    items.append(Item(path, keys, part, inspect(source, sources.cache), digest=source.digest))
            except InputError as error:
                items.append(Item(path, {}, name, {}, error.with_traceback(None)))
    return items


def _inside_archive(path: str, sources: Sources) -> list[str]:
    """A zip with one dataset stands for that dataset."""
    try:
        if is_archive(sources.folder / path):
            folder = sources.unpacked(sources.folder / path, path)
            if len(inner := paths_in(folder, folder)) > 1:
                return [f"{path}/{member}" for member in inner]
    except InputError:
        pass
    return [path]


def _parts(path: str, sources: Sources) -> list[tuple[dict[str, Any], str]]:
    """Bands, and layers that are not all landslides, are items of their own."""
    source = sources.find(path)
    stem = source.datasets[0].stem
    if source.is_raster:
        bands = band_names(source)
        return (
            [({"band": band}, name or f"{stem} band {band}") for band, name in bands.items()] if len(bands) > 1 else []
        )
    if source.datasets[0].suffix.lower() not in (".gpkg", ".gdb"):
        return []
    layers = sources.cache.entry(key_of("layers", source.digest), lambda _: {"names": list(read_layers(source))}).facts[
        "names"
    ]
    landslides = [layer for layer in layers if names.suggests_landslides(layer)]
    if len(layers) < 2 or (not landslides and names.suggests_landslides(stem)):
        return []
    together = [({"layer": landslides}, landslides[0])] if landslides else []
    return together + [({"layer": [layer]}, layer) for layer in layers if layer not in landslides]
