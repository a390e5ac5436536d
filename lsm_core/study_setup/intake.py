"""Takes files into a study: uploads, a named folder, or the folder that `lsm init` is given."""

from __future__ import annotations

import os
import shutil
from collections.abc import Iterable
from pathlib import Path, PurePosixPath
from typing import IO

from lsm_core.errors import InputError, MissingPartsError, UnreadableFileError
from lsm_core.readers.archives import plain_name
from lsm_core.readers.sources import SIDECAR_SUFFIXES, Sources, datasets_in, sidecars_of
from lsm_core.schema import FORMAT, KNOWN_FORMATS
from lsm_core.storage.files import new_folder
from lsm_core.storage.staged_uploads import DATA_FOLDER, new_staging_folder, replaces, retire
from lsm_core.storage.study_file import STUDY_FILE, Document, spec_of, write_study
from lsm_core.storage.workspace import Workspace
from lsm_core.study import Study
from lsm_core.study_setup.guessing import guess_roles
from lsm_core.study_setup.items import Item, check_count, list_items, paths_in, study_items
from lsm_core.study_setup.roles import choosing_source_cells, set_keys, use_of

_HARMLESS = (
    *SIDECAR_SUFFIXES,
    ".sbn",
    ".sbx",
    ".qix",
    ".qmd",
    ".qml",
    ".lock",
    ".md",
    ".adf",
    ".mgrd",
    ".toml",
)


def initialise(folder: Path, workspace: Workspace) -> list[Item]:
    """Write a study file for the data in `folder`, and return what was found there."""
    if not folder.is_dir():
        raise InputError(f"{folder}: this is not a folder. Name the folder that holds the data.")
    if (folder / STUDY_FILE).exists():
        raise InputError(f"{folder / STUDY_FILE}: there is a study here already. Edit it, or move it away first.")
    items = list_items(paths_in(folder, folder), Sources(folder, workspace.cache))
    if not items:
        raise UnreadableFileError(f"{folder}: it holds no data that can be read. Use {KNOWN_FORMATS}.")
    document: Document = {"format": FORMAT, "name": folder.name}
    with choosing_source_cells(document, lambda: items):
        guess_roles(document, items)
    write_study(folder / STUDY_FILE, document)
    return items


def add_uploads(study: Study, uploads: Iterable[tuple[str, IO[bytes]]], guess: bool = True) -> list[InputError]:
    """Store files in the study's folder and guess their roles. Returns an error for each file that was refused."""
    folder, workspace = study.file.parent, study.workspace
    with new_folder(new_staging_folder(folder)) as staged:
        for file_name, content in uploads:
            workspace.cache.require_room(content.seek(0, os.SEEK_END))
            content.seek(0)
            plain = plain_name(file_name.replace("\\", "/").rpartition("/")[2])
            if plain.lower().endswith(".ovr"):  # Overviews are never read.
                continue
            # The parts of an Arc/Info grid mean something only inside a folder.
            target = staged / "arcinfo_grid" / plain if plain.lower().endswith(".adf") else staged / plain
            target.parent.mkdir(exist_ok=True)
            with target.open("wb") as file:
                shutil.copyfileobj(content, file)
        refusals = _refuse_unreadable(staged, folder / DATA_FOLDER, Sources(staged, workspace.cache))
        stems = {file.name.lower().split(".")[0] for file in staged.iterdir()}
        before = {item.path: item.digest for item in _items_named(study, stems) if not item.fault}
        _refuse_too_many(study, staged)
        _retire_sidecars(staged, folder / DATA_FOLDER)
    study = study.afresh()
    if guess:
        items = _items_named(study, stems)
        now = {item.path: item.digest for item in items}
        _guess(study, [item for item in items if item.path not in before])
        _check_again(study, [item for item in items if before.get(item.path) not in (None, now[item.path])])
    return refusals


def _check_again(study: Study, replaced: list[Item]) -> None:
    """What the user said of a file, to overrule a check, does not hold for the file that replaces it."""
    for use in (use_of(item, study.spec) for item in replaced):
        if getattr(use.keys, "independent", False) or getattr(use.keys, "complete", False):
            with study.editing() as document:
                set_keys(document, use, {"independent": None, "complete": None})


def files_of(study: Study) -> list[Item]:
    return study_items(study.spec, study.library.sources)


def _items_named(study: Study, stems: set[str]) -> list[Item]:
    paths = paths_in(study.file.parent / DATA_FOLDER, study.file.parent)
    return list_items(
        [path for path in paths if PurePosixPath(path).name.lower().split(".")[0] in stems], study.library.sources
    )


def _fault_of_all(items: list[Item]) -> InputError | None:
    return items[0].fault if items and all(item.fault for item in items) else None


def _refuse_unreadable(staged: Path, data: Path, sources: Sources) -> list[InputError]:
    """Delete what cannot be read, so that it never replaces a good file. A shapefile may arrive in several goes."""
    refusals: list[InputError] = []
    datasets = datasets_in(staged)
    for dataset in datasets:
        items = list_items([dataset.name], sources)
        awaits_parts = dataset.suffix.lower() == ".shp" and not (data / dataset.name).exists()
        fault = _fault_of_all(items)
        if fault and not (awaits_parts and isinstance(fault, MissingPartsError)):
            refusals.append(fault)
            for file in sidecars_of(dataset):
                file.unlink()
            shutil.rmtree(dataset) if dataset.is_dir() else dataset.unlink()
    for file in sorted(set(staged.iterdir()) - set(datasets)):
        if not file.name.lower().endswith(_HARMLESS):
            cause = f"{file.name}: this is not a kind of data that can be read. Use {KNOWN_FORMATS}."
            refusals.append(UnreadableFileError(cause))
            shutil.rmtree(file) if file.is_dir() else file.unlink()
    return refusals


def _retire_sidecars(staged: Path, data: Path) -> None:
    """The old file's CRS, world file or mask would put the new one in the wrong place."""
    replaced = [data / new.name for new in datasets_in(staged) if replaces(new, data / new.name)]
    others = [dataset for dataset in datasets_in(data) if dataset not in replaced] if replaced else []
    shared = {file for dataset in others for file in sidecars_of(dataset)}
    for dataset in replaced:
        for file in {*sidecars_of(dataset), dataset.with_name(f"{dataset.name}.ovr")} - shared:
            if not (staged / file.name).exists():
                retire(staged, file.name)


def _refuse_too_many(study: Study, staged: Path) -> None:
    """Before the files arrive, since past the limit the Data page could list none of them."""
    present = {PurePosixPath(path).name for path in paths_in(study.file.parent, study.file.parent)}
    check_count(len(present | {dataset.name for dataset in datasets_in(staged)}), study.name)


def add_path(study: Study, text: str) -> None:
    """Use a file or a folder of this machine where it lies."""
    if study.workspace.is_visitors:
        raise InputError("A study on this server can use only its own files. Upload them.")
    path = Path(text.strip().strip('"')).expanduser()
    if not path.is_absolute() or not path.exists():
        raise UnreadableFileError(f"{text}: there is no such file or folder. Paste its full path.")
    items = list_items(paths_in(path, study.file.parent), study.library.sources)
    if all(item.fault for item in items):
        raise _fault_of_all(items) or UnreadableFileError(f"{text}: it holds no data. Use {KNOWN_FORMATS}.")
    with study.editing() as document:
        document["folders"] = list(dict.fromkeys([*document.get("folders", []), path.as_posix()]))
    _guess(study, items)


def _guess(study: Study, items: list[Item]) -> None:
    def all_items() -> list[Item]:
        return study_items(spec_of(document, study.file), study.library.sources)

    with study.editing() as document, choosing_source_cells(document, all_items):
        current = spec_of(document, study.file)
        guess_roles(document, [item for item in items if use_of(item, current).role == "unused"])
