"""What a file is used for: read from the study file, and written to it."""

from __future__ import annotations

import os
import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

from lsm_core.readers import names
from lsm_core.schema import MONTHS, Reading, StudySpec
from lsm_core.storage.study_file import Document, table_of
from lsm_core.study import Study
from lsm_core.study_setup.items import Item

ROLE_TITLES = {
    "landslides": "Landslides",
    "elevation": "Elevation model",
    "continuous": "Factor: measurement",
    "categorical": "Factor: classes",
    "circular": "Factor: direction",
    "bound": "Factor: bound of an interval",
    "band": "Band of a vegetation index",
    "distance": "Factor: distance to it",
    "density": "Factor: its density",
    "gauges": "Factor: rain gauges",
    "area": "Study area",
    "surveyed": "Surveyed area",
    "stable": "Stable ground",
    "second": "Second inventory, for testing",
    "unused": "Not used",
}
_BESIDE_INVENTORY = ("surveyed", "stable", "second")
_ROLES_BY_FORM = {
    "raster": ("elevation", "continuous", "categorical", "circular", "distance", "landslides", "area", "surveyed"),
    "point": ("landslides", "distance", "density", "gauges", "stable", "second"),
    "line": ("distance", "density", "landslides"),
    "polygon": ("landslides", "categorical", "continuous", "distance", "area", "surveyed", "stable", "second"),
}


@dataclass(frozen=True)
class Use:
    """`factor` names the factor that the file makes, if it makes one. `keys` is the table that says how it is read."""

    role: str
    factor: str | None = None
    keys: Reading | None = None


def roles_for(item: Item) -> list[str]:
    roles = [role for role in _ROLES_BY_FORM.get(item.form, ()) if role != "gauges" or item.facts["rainfall"]]
    return [*roles, "unused"]


def _place(item: Item) -> str:
    """The item as one path, for the keys that take nothing else: a layer follows its file."""
    return "/".join([item.path, *item.keys.get("layer", ())[:1]])


def _same(path: str | None, other: str) -> bool:
    return path is not None and os.path.normpath(path).lower() == os.path.normpath(other).lower()


def _is_part(reading: Reading, item: Item) -> bool:
    return all(getattr(reading, key) in (value, None) for key, value in item.keys.items())


def use_of(item: Item, study: StudySpec, elevation: str | None = None) -> Use:
    inventory = study.inventory
    is_its_part = inventory and all(getattr(inventory, key) == value for key, value in item.keys.items())
    if inventory and _same(inventory.path, item.path) and is_its_part:
        return Use("landslides", keys=inventory)
    for name, spec in study.factors.items():
        if any(_same(file, item.path) for file in spec.files) and _is_part(spec, item):
            guessed = item.facts.get("kind", "categorical")
            role = "bound" if spec.lower else "band" if spec.derive == "ndvi" else spec.derive or spec.kind or guessed
            return Use("elevation" if name == elevation else role, name, spec)
    outlines = {"area": study.area} | ({key: getattr(inventory, key) for key in _BESIDE_INVENTORY} if inventory else {})
    return Use(next((role for role, path in outlines.items() if _same(path, _place(item))), "unused"))


def factor_name(text: str, document: Document) -> str:
    """A name for the study file, made from any text, that no factor has yet."""
    stem = re.sub(r"\W+", "_", text.lower()).strip("_")[:48] or "factor"
    taken = document.get("factors", {})
    return next(name for name in (stem, *(f"{stem}_{number}" for number in range(2, 1000))) if name not in taken)


def add_factor(document: Document, text: str, table: dict[str, Any]) -> str:
    name = factor_name(text, document)
    document.setdefault("factors", {})[name] = {key: value for key, value in table.items() if value is not None}
    return name


def remove_factor(document: Document, name: str) -> None:
    """Also removes what is derived from it. Scenarios that use it stay, marked out of date."""
    factors = document.get("factors", {})
    for other in [other for other, table in factors.items() if name in (other, table.get("from"))]:
        del factors[other]
    if document.get("terrain_from") == name:
        del document["terrain_from"]
    if document.get("inventory", {}).get("cells") == "source" and not has_elevation(document):
        del document["inventory"]["cells"]


def has_elevation(document: Document) -> bool:
    factors = document.get("factors", {})
    is_named = (
        names.suggests_elevation(name) and table.get("kind") != "categorical" for name, table in factors.items()
    )
    return "terrain_from" in document or any("from" in table for table in factors.values()) or any(is_named)


@contextmanager
def choosing_source_cells(document: Document, items: Callable[[], Iterable[Item]]) -> Iterator[None]:
    """When an edit brings outlines and heights together, models learn from each landslide's highest part."""

    def state() -> tuple[object, bool]:
        return document.get("inventory", {}).get("path"), has_elevation(document)

    before = state()
    yield
    path, has_heights = state()
    if path and has_heights and state() != before and "cells" not in document["inventory"]:
        layer = document["inventory"].get("layer")
        own = [item for item in items() if _same(str(path), item.path) and item.keys.get("layer") in (layer, None)]
        if own and own[0].form != "point":
            document["inventory"]["cells"] = "source"


def release(document: Document, item: Item, use: Use) -> None:
    if use.role == "landslides":
        for key in [key for key in document["inventory"] if key not in _BESIDE_INVENTORY]:
            del document["inventory"][key]
    elif use.factor:
        factors = document["factors"]
        siblings = [name for name in factors if use.role == "gauges" and _same(factors[name].get("path"), item.path)]
        for name in siblings or [use.factor]:
            remove_factor(document, name)
    elif use.role != "unused":
        del (document if use.role == "area" else document["inventory"])[use.role]


def assign(document: Document, item: Item, role: str, name: str | None = None) -> None:
    """Give an unused item a role. A factor keeps `name` if one is given."""
    table: dict[str, Any] = {"path": item.path, **item.keys}
    if role == "area":
        document["area"] = _place(item)
    elif role in ("landslides", *_BESIDE_INVENTORY):
        document.setdefault("inventory", {})
        if role == "landslides":
            release(document, item, Use("landslides"))
            dated = [
                field
                for field in item.facts.get("fields", ())
                if names.suggests(r"\b(date|year|fecha|datum|ano|annee)\b", field)
            ]
            table |= {"date": dated[0]} if dated else {}
        document["inventory"].update(table if role == "landslides" else {role: _place(item)})
    elif role == "elevation":
        document["terrain_from"] = add_factor(document, name or "elevation", table | {"kind": "continuous"})
    elif role == "gauges":
        rainfall = item.facts["rainfall"]
        add_gauge_month(document, table, int(max(rainfall, key=rainfall.get)))
    elif role in ("distance", "density"):
        subject = names.words(item.name)
        title = f"Distance to {subject}" if role == "distance" else f"Density of {subject}"
        add_factor(document, f"{item.name} {role}", {"title": title} | table | {"derive": role})
    elif role != "unused":
        field = (
            (item.facts["class_field"] or next(iter(item.facts["fields"]), None)) if item.form == "polygon" else None
        )
        add_factor(document, name or item.name, table | {"field": field, "kind": role})


def change_role(document: Document, item: Item, use: Use, role: str) -> None:
    kinds = ("continuous", "categorical", "circular")
    if use.factor and use.role in kinds and role in (*kinds, "elevation"):
        document["factors"][use.factor]["kind"] = "continuous" if role == "elevation" else role
        document.update({"terrain_from": use.factor} if role == "elevation" else {})
    else:
        release(document, item, use)
        assign(
            document,
            item,
            role,
            use.factor if use.role == "elevation" and not names.suggests_elevation(use.factor or "") else None,
        )


def add_gauge_month(document: Document, table: dict[str, Any], month: int) -> None:
    name = MONTHS[month - 1]
    add_factor(document, f"rain {name}", {"title": f"{name} rainfall"} | table | {"derive": "gauges", "month": month})


def update(table: dict[str, Any], keys: dict[str, Any]) -> None:
    """None removes a key."""
    for key, value in keys.items():
        if value is None:
            table.pop(key, None)
        else:
            table[key] = value


def set_keys(document: Document, use: Use, keys: dict[str, Any]) -> None:
    """Change how a file is read."""
    update(table_of(document, "factors", use.factor) if use.factor else table_of(document, "inventory"), keys)


def set_breaks(study: Study, name: str, breaks: str | list[float]) -> None:
    """A factor of the terrain set is written out first, so that it has a table to hold its breaks."""
    with study.editing() as document:
        document["factors"].setdefault(name, study.library.specs[name].plain())
        set_keys(document, Use("", name), {"breaks": None if breaks == "quantile" else breaks})


def is_access(study: Study, factor: str) -> bool:
    return bool(study.library.is_access(factor))
