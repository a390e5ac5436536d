"""Edits the inventory of a study file. Each file keeps the keys that say how it is read, also while it is unused."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import Any

from lsm_core.schema import InventoryFile, listed
from lsm_core.storage.study_file import Document, update
from lsm_core.study_setup.factor_edits import has_elevation
from lsm_core.study_setup.items import Item, same_path


def inventory_paths(document: Document) -> list[str]:
    return listed(document.get("inventory", {}).get("path"))


@contextmanager
def _by_file(document: Document) -> Iterator[tuple[list[str], dict[str, dict[str, Any]]]]:
    """Yields the paths in use, and each file's keys. Those of a lone file are then written beside its path."""
    table, before = document.setdefault("inventory", {}), inventory_paths(document)
    paths, files = list(before), table.pop("files", {})
    shared = {key: table.pop(key) for key in InventoryFile.model_fields if key in table}
    files |= {path: shared | files.get(path, {}) for path in paths}
    yield paths, files
    table.update(files.pop(paths[0], {}) if len(paths) == 1 else {})
    kept = {path: keys for path, keys in files.items() if keys}
    update(table, {"path": paths[0] if len(paths) == 1 else paths or None, "files": kept or None})
    if paths != before:
        table.pop("complete", None)


def add_landslides(document: Document, item: Item, alone: bool = False) -> None:
    with _by_file(document) as (paths, files):
        if alone:
            paths.clear()
        keys = files.setdefault(item.path, {})
        layers = listed(keys.get("layer")) if item.path in paths else []
        keys |= item.keys | (
            {"layer": [*dict.fromkeys([*layers, *item.keys["layer"]])]} if "layer" in item.keys else {}
        )
        paths += [item.path] * (item.path not in paths)
    document.get("undecided", {}).pop("landslides", None)


def remove_landslides(document: Document, item: Item) -> None:
    with _by_file(document) as (paths, files):
        for path in [path for path in paths if same_path(path, item.path) or same_path(path, item.place)]:
            layers = listed(files[path].get("layer")) if "layer" in item.keys else []
            if others := [layer for layer in layers if layer not in item.keys["layer"]]:
                files[path]["layer"] = others
            else:
                paths.remove(path)


def set_file_keys(document: Document, path: str, keys: dict[str, Any]) -> None:
    """None removes a key."""
    with _by_file(document) as (_, files):
        update(files.setdefault(next((each for each in files if same_path(each, path)), path), {}), keys)


@contextmanager
def choosing_source_cells(document: Document, items: Callable[[], Iterable[Item]]) -> Iterator[None]:
    """When an edit brings outlines and heights together, models learn from each landslide's highest part."""
    before = inventory_paths(document), has_elevation(document)
    yield
    paths, table = inventory_paths(document), document.get("inventory", {})
    if table.get("cells") == "source" and before[1] and not has_elevation(document):
        del table["cells"]
    if paths and has_elevation(document) and (paths, True) != before and "cells" not in table:
        layers = listed(table.get("layer"))
        own = [item for item in items() if any(same_path(path, item.path) for path in paths)]
        if any(item.form != "point" and set(item.keys.get("layer", ())) <= set(layers) for item in own):
            table["cells"] = "source"
