"""What a file is used for: read from the study file, and written to it."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from lsm_core.errors import InputError
from lsm_core.readers import names
from lsm_core.readers.crs import WGS84, transform
from lsm_core.readers.series import open_series
from lsm_core.readers.sources import Source, Sources
from lsm_core.schema import MONTHLY_DERIVATIONS, Reading, StudySpec, listed
from lsm_core.storage.study_file import Document, update
from lsm_core.study import Study
from lsm_core.study_setup import factor_edits, inventory_edits
from lsm_core.study_setup.copies import are_tiles
from lsm_core.study_setup.inspection import Facts, inspect
from lsm_core.study_setup.items import Item, same_path

ROLE_TITLES = {
    "landslides": "Landslides",
    "more_landslides": "More landslides",
    "elevation": "Elevation model",
    "continuous": "Factor: measurement",
    "categorical": "Factor: classes",
    "circular": "Factor: direction",
    "bound": "Factor: bound of an interval",
    "band": "Band of a vegetation index",
    "distance": "Factor: distance to it",
    "density": "Factor: its density",
    "gauges": "Factor: rain gauges",
    "monthly": "Factor: monthly series",
    "area": "Study area",
    "surveyed": "Surveyed area",
    "stable": "Stable ground",
    "second": "Second inventory, for testing",
    "unused": "Not used",
}
_BESIDE_INVENTORY = ("surveyed", "stable", "second")
_NAMING_KEYS = ("layer", "x", "y", "where", "field", "label", "date", "accuracy")
_LANDSLIDES = ("landslides", "more_landslides")
_ROLES_BY_FORM = {
    "raster": ("elevation", "continuous", "categorical", "circular", "distance", *_LANDSLIDES, "area", "surveyed"),
    "series": ("monthly",),
    "point": (*_LANDSLIDES, "distance", "density", "gauges", "stable", "second"),
    "line": ("distance", "density", *_LANDSLIDES),
    "polygon": (*_LANDSLIDES, "categorical", "continuous", "distance", "area", "surveyed", "stable", "second"),
}


@dataclass(frozen=True)
class Use:
    """`factors` are those that the file makes. `keys` is the table that says how it is read."""

    role: str
    factors: tuple[str, ...] = ()
    keys: Reading | None = None


def roles_for(item: Item, study: StudySpec) -> list[str]:
    """Those that would work."""
    can_join = bool(study.inventory and study.inventory.path) and use_of(item, study).role != "landslides"
    has_fields = item.form != "polygon" or bool(item.facts["fields"])
    needs = {
        "more_landslides": can_join,
        "gauges": item.facts.get("rainfall"),
        "categorical": has_fields,
        "continuous": has_fields,
    }
    return [*(role for role in _ROLES_BY_FORM.get(item.form, ()) if needs.get(role, True)), "unused"]


def _is_part(path: str, reading: Reading, item: Item) -> bool:
    layers = item.keys.get("layer", ())
    has_layers = not layers or reading.layer is None or bool(set(layers) & set(reading.layer))
    has_band = "band" not in item.keys or reading.band in (item.keys["band"], None)
    return (same_path(path, item.path) and has_layers and has_band) or (bool(layers) and same_path(path, item.place))


def use_of(item: Item, study: StudySpec, elevation: str | None = None) -> Use:
    inventory = study.inventory
    for path, keys in inventory.parts.items() if inventory else ():
        # With no layer named, those that are named for landslides are read.
        is_read = "layer" not in item.keys or keys.layer or path != item.path or names.suggests_landslides(item.name)
        if _is_part(path, keys, item) and is_read:
            return Use("landslides", keys=keys)
    own = {name: spec for name, spec in study.factors.items() if any(_is_part(path, spec, item) for path in spec.files)}
    for name in sorted(own, key=lambda name: (name != elevation, bool(own[name].lower or own[name].red)))[:1]:
        spec, guessed = own[name], item.facts.get("kind", "categorical")
        role = "bound" if spec.lower else "band" if spec.derive == "ndvi" else spec.derive or spec.kind or guessed
        return Use("elevation" if name == elevation else role, (name, *(other for other in own if other != name)), spec)
    outlines = {"area": study.area} | ({key: getattr(inventory, key) for key in _BESIDE_INVENTORY} if inventory else {})
    return Use(next((role for role, path in outlines.items() if same_path(path, item.place)), "unused"))


@dataclass(frozen=True)
class Roles:
    """Edits `document`. `items` are all the study's files."""

    document: Document
    items: Sequence[Item]
    sources: Sources

    def change(self, item: Item, role: str) -> None:
        with inventory_edits.choosing_source_cells(self.document, lambda: self.items):
            is_kind = role in ("continuous", "categorical", "circular", "elevation")
            self.release(item, keep_combined=is_kind)
            self.assign([item], role)

    def release(self, item: Item, keep_combined: bool = False) -> None:
        """With `keep_combined`, the intervals and indices that it is a part of stay."""
        document = self.document
        if "inventory" in document and self._is_inventory(item):
            inventory_edits.remove_landslides(document, item)
        for name, table in factor_edits.tables_of(document, item).items():
            if not (keep_combined and table.keys() & {"lower", "red"}):
                factor_edits.remove_factor(document, name)
        for table, key in ((document, "area"), *((document.get("inventory", {}), key) for key in _BESIDE_INVENTORY)):
            if same_path(table.get(key), item.place):
                del table[key]

    def _is_inventory(self, item: Item) -> bool:
        spec = StudySpec.model_validate({"inventory": self.document["inventory"]})
        return use_of(item, spec).role == "landslides"

    def assign(self, tiles: Sequence[Item], role: str) -> None:
        """Give a role to an unused item, or to the tiles of one raster."""
        document, item = self.document, tiles[0]
        table = factor_edits.reading_of(document, item) | {"path": self._paths(tiles)}
        if role == "area":
            document["area"] = item.place
        elif role in _LANDSLIDES:
            inventory_edits.add_landslides(document, item, alone=role == "landslides")
        elif role in _BESIDE_INVENTORY:
            document.setdefault("inventory", {})[role] = item.place
        elif role == "elevation":
            self._set_elevation(tiles, table)
        elif role in MONTHLY_DERIVATIONS:
            earlier = [name for name, each in factor_edits.tables_of(document, item).items() if "month" in each]
            for name in earlier or [factor_edits.add_month(document, item, self._wettest_month(item))]:
                factor_edits.restore_factor(document, name)
        elif role in ("distance", "density"):
            title = f"{'Distance to' if role == 'distance' else 'Density of'} {names.words(item.name)}"
            factor_edits.add_factor(document, f"{item.name} {role}", {"title": title} | table | {"derive": role})
        elif role != "unused":
            field = item.facts["class_field"] or item.facts["fields"][0] if item.form == "polygon" else None
            # Else its name alone would make it the elevation model.
            denial = False if names.suggests_elevation(item.name) and role == "continuous" else None
            name = factor_edits.add_factor(
                document, item.name, table | {"field": field, "kind": role, "elevation": denial}
            )
            update(document["factors"][name], {"elevation": denial} if denial is False else {})

    def _paths(self, tiles: Sequence[Item]) -> str | list[str]:
        """One tile stands for all those that it was used with."""
        earlier = (
            table["path"] for table in factor_edits.tables_of(self.document, tiles[0]).values() if "path" in table
        )
        return [tile.path for tile in tiles] if len(tiles) > 1 else next(earlier, tiles[0].path)

    def elevation_tiles(self) -> list[Item]:
        name = factor_edits.elevation_name(self.document) if factor_edits.has_elevation(self.document) else None
        return [item for item in self.items if name in factor_edits.tables_of(self.document, item) and not item.fault]

    def _set_elevation(self, tiles: Sequence[Item], table: dict[str, Any]) -> None:
        document, item, beside = self.document, tiles[0], self.elevation_tiles()
        name = factor_edits.elevation_name(document)
        if name is None:
            name = document["terrain_from"] = factor_edits.add_factor(
                document, "elevation", table | {"kind": "continuous"}
            )
            document["factors"][name].pop("elevation", None)
        elif beside and all(are_tiles(tile, other) for tile in tiles for other in beside):
            own = document["factors"][name]
            own["path"] = [*listed(own["path"]), *listed(table["path"])]
        else:
            factor_edits.replace_file(document, name, item)
            document["factors"][name].update(path=table["path"])
        document.get("undecided", {}).pop("elevation", None)

    def _wettest_month(self, item: Item) -> int:
        if item.form != "series":
            return int(max(item.facts["rainfall"], key=item.facts["rainfall"].get))
        # A series may cover the world, so it is asked where the study's other files lie.
        series = open_series(item.source(self.sources), first_month=1)
        crs = series.first.crs or (WGS84 if series.first.looks_like_degrees else None)
        placed = (other for other in (*self.elevation_tiles(), *self.items) if other.facts.get("crs"))
        near = next((other for other in placed if other.form != "series"), item)
        left, bottom, right, top = near.facts["bounds"]
        x, y = np.linspace(left, right, 5)[1:-1], np.linspace(bottom, top, 5)[1:-1]
        return series.wettest(*transform(x, y, near.facts["crs"], crs))


def set_reading(document: Document, item: Item, use: Use, keys: dict[str, Any]) -> None:
    """Change how a file is read, in all the factors that it makes. None removes a key."""
    if use.role == "landslides":
        whole = {key: keys.pop(key) for key in ("cells",) if key in keys}
        path = next(
            (path for path in inventory_edits.inventory_paths(document) if same_path(path, item.place)), item.path
        )
        inventory_edits.set_file_keys(document, path, keys)
        update(document["inventory"], whole)
        return
    for name, table in factor_edits.tables_of(document, item).items():
        is_same_role = table.get("derive") == getattr(use.keys, "derive", None)
        shared = {
            key: value
            for key, value in keys.items()
            if key in factor_edits.FILE_KEYS and (key != "field" or is_same_role)
        }
        update(table, keys if name == use.factors[0] else shared if "path" in table else {})


def forget_overrides(document: Document, item: Item, is_gone: bool = False) -> None:
    """For a file that has been replaced, or that `is_gone`. The choice of a column stays if the new file has it too."""
    parts = [*item.facts.get("fields", ()), *item.facts.get("columns", ()), *item.facts.get("layers", ())]
    present = set() if is_gone else {names.words(name) for name in (*parts, *item.facts.get("quantities", ()))}

    def cleared(table: dict[str, Any]) -> dict[str, None]:
        named = {key: table[key] for key in _NAMING_KEYS if key in table and key not in item.keys}
        lost = {
            key
            for key, value in named.items()
            if not {*map(names.words, value if isinstance(value, dict) else listed(value))} <= present
        }
        return dict.fromkeys([*factor_edits.OVERRIDES, *lost, *["label_value"] * ("label" in lost)])

    for table in factor_edits.tables_of(document, item).values():
        update(table, cleared({key: value for key, value in table.items() if key != "field" or "month" in table}))
    if inventory := document.get("inventory"):
        is_used = any(same_path(path, item.path) for path in inventory_edits.inventory_paths(document))
        own = (inventory if is_used else {}) | inventory.get("files", {}).get(item.path, {})
        inventory_edits.set_file_keys(document, item.path, cleared(own))
        if is_used:
            inventory.pop("complete", None)


def is_access(study: Study, factor: str) -> bool:
    return bool(study.library.is_access(factor))


def facts_as_read(item: Item, use: Use, sources: Sources) -> Facts:
    """With the user's answers, such as the sheet and the columns, but with no filter."""
    if use.keys is None or item.fault or item.form in ("raster", "series"):
        return item.facts
    try:
        return inspect(source_as_read(item, use, sources), sources.cache)
    except InputError:
        return item.facts


def source_as_read(item: Item, use: Use, sources: Sources) -> Source:
    keys = use.keys.model_dump(include={"layer", "crs", "x", "y"}) if use.keys else {}
    return sources.find(item.path, Reading.model_validate(keys | item.keys))


def combine(document: Document, name: str, table: dict[str, Any]) -> str:
    """Add a factor of several rasters, which then stop being factors of their own. Returns its name."""
    if table.get("lower") and table["lower"] == table["upper"]:
        raise InputError("The two bounds are the same raster. Choose two different ones.")
    bands = {table.get("red"), table.get("near_infrared"), None}
    for other, own in document.get("factors", {}).items():
        is_part = own.get("path") in factor_edits.files_in(table) and own.get("band") in bands
        if is_part and "derive" not in own and other != factor_edits.elevation_name(document):
            factor_edits.remove_factor(document, other)
    return factor_edits.add_factor(document, name, {"title": name.strip() or None} | table)
