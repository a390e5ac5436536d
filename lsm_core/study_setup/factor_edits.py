"""Edits the factors of a study file. A factor that is removed is only marked as unused, so that it can come back."""

from __future__ import annotations

import re
from typing import Any

from lsm_core.readers import names
from lsm_core.schema import MONTHS, Reading, listed
from lsm_core.storage.study_file import Document, spec_of, table_of, update
from lsm_core.study import Study
from lsm_core.study_setup.items import Item, same_path

Table = dict[str, Any]
# What a user says of one file's contents, and so not of the file that takes its place.
OVERRIDES = ("crs", "nodata", "height_unit", "first_month", "independent", "classes")
# These also depend on the file, but still hold if it is saved again with the same columns and layers.
FILE_KEYS = tuple(dict.fromkeys((*OVERRIDES, *Reading.model_fields, "field")))
_ORIGIN = ("path", "derive", "from", "lower", "upper", "red", "near_infrared", "month", "radius", "radius_cells")


def files_in(table: Table) -> list[str]:
    paths = (*listed(table.get("path")), *(table.get(key) for key in ("lower", "upper", "red", "near_infrared")))
    return [path for path in paths if isinstance(path, str)]


def tables_of(document: Document, item: Item) -> dict[str, Table]:
    """The factors that are read from the item, in use or not."""

    def reads(table: Table) -> bool:
        is_part = all(listed(table.get(key, value)) == listed(value) for key, value in item.keys.items())
        return any((is_part and same_path(path, item.path)) or same_path(path, item.place) for path in files_in(table))

    return {name: table for name, table in document.get("factors", {}).items() if reads(table)}


def reading_of(document: Document, item: Item) -> Table:
    """What the user has said of how the item is read, in any role."""
    own = [table for table in tables_of(document, item).values() if "path" in table]
    keys = {key: value for table in own for key, value in table.items() if key in FILE_KEYS and key != "field"}
    return {"path": item.path} | keys | item.keys


def factor_name(text: str, document: Document) -> str:
    """A name for the study file, made from any text, that no factor has yet."""
    stem = re.sub(r"\W+", "_", text.lower()).strip("_")[:48] or "factor"
    taken = document.get("factors", {})
    return next(name for name in (stem, *(f"{stem}_{number}" for number in range(2, 1000))) if name not in taken)


def add_factor(document: Document, text: str, table: Table) -> str:
    """Returns its name. A factor that is made in the same way is not added twice: it is used again, as it was."""
    factors = document.setdefault("factors", {})
    for name, other in factors.items():
        is_same_part = all(listed(other.get(key)) == listed(table.get(key)) for key in ("band", "layer"))
        if (
            all(other.get(key) == table.get(key) for key in _ORIGIN)
            and is_same_part
            and name != elevation_name(document)
        ):
            update(other, {"unused": None, "kind": table.get("kind")})
            return str(name)
    name = factor_name(text, document)
    factors[name] = {key: value for key, value in table.items() if value is not None}
    return name


def remove_factor(document: Document, name: str) -> None:
    """What is derived from it is then unused too. Scenarios that name it stay, and are out of date."""
    table_of(document, "factors", name)["unused"] = True


def restore_factor(document: Document, name: str) -> None:
    table_of(document, "factors", name).pop("unused", None)


def elevation_name(document: Document) -> str | None:
    """The factor that is the elevation model, or would be if it were in use."""
    factors = document.get("factors", {})
    stated = (table.get("from") or (table.get("elevation") and name) for name, table in factors.items())
    named = (
        name
        for name, table in factors.items()
        if names.suggests_elevation(name)
        and table.get("kind", "continuous") == "continuous"
        and not table.keys() & {"elevation", "derive", "field", "lower"}
    )
    return next(filter(None, (document.get("terrain_from"), *stated, *named)), None)


def has_elevation(document: Document) -> bool:
    name = elevation_name(document)
    return name in document.get("factors", {}) and not document["factors"][name].get("unused")


def replace_file(document: Document, name: str, item: Item) -> None:
    """The item takes over the factor, with all that is derived from it. The old file keeps what was said of it."""
    table, new = table_of(document, "factors", name), reading_of(document, item)
    for other in tables_of(document, item).values():
        if other is not table and all(other.get(key) == table.get(key) for key in ("derive", "lower", "month")):
            other["unused"] = True
    table.pop("unused", None)
    if name in tables_of(document, item):
        return
    old = {key: table.pop(key) for key in ("path", *FILE_KEYS) if key in table}
    table.update(new)
    if "field" in old and item.facts.get("class_field"):
        table["field"] = old["field"] if old["field"] in item.facts["fields"] else item.facts["class_field"]
    if old.keys() & set(OVERRIDES):
        kept = old | {key: table[key] for key in ("kind", "derive", "month") if key in table} | {"elevation": False}
        earlier = add_factor(document, f"earlier {name}", kept)
        update(document["factors"][earlier], dict.fromkeys(FILE_KEYS) | kept | {"unused": True})


def add_month(document: Document, item: Item, month: int) -> str:
    name, derive = MONTHS[month - 1], "monthly" if item.form == "series" else "gauges"
    is_other = derive == "monthly" and names.suggests(r"ndvi|temp|snow|moist|veg", item.name)
    title = f"{item.name} in {name}" if is_other else f"{name} rainfall"
    field = next((table["field"] for table in tables_of(document, item).values() if "field" in table), None)
    table = {"title": title} | reading_of(document, item) | {"derive": derive, "month": month, "field": field}
    return add_factor(document, f"{item.name if is_other else 'rain'} {name}", table)


def set_month(document: Document, name: str, month: int) -> None:
    table = table_of(document, "factors", name)
    if "title" in table:
        table["title"] = table["title"].replace(MONTHS[table["month"] - 1], MONTHS[month - 1])
    table["month"] = month


def set_terrain(document: Document, elevation: str, wants_set: bool, added: list[str], removed: list[str]) -> None:
    """`added` are derivations, and `removed` are factors."""
    update(document, {"terrain_from": elevation if wants_set else None})
    if not wants_set and not names.suggests_elevation(elevation):
        table_of(document, "factors", elevation)["elevation"] = True
    for name in removed:
        remove_factor(document, name)
    for derive in added:
        add_factor(document, derive, {"derive": derive, "from": elevation})


def set_breaks(study: Study, name: str, breaks: str | list[float]) -> None:
    """A factor of the terrain set is written out first, so that it has a table to hold its breaks."""
    with study.editing() as document:
        factors = document["factors"]
        if name not in study.spec.factors and name in study.factors:
            if factors.get(name, {}).get("unused"):
                factors[factor_name(f"earlier {name}", document)] = factors.pop(name)
            factors.setdefault(name, study.library.specs[name].plain())
        update(table_of(document, "factors", name), {"breaks": None if breaks == "quantile" else breaks})


def check_factor(study: Study, document: Document, name: str) -> None:
    """Make a factor as the edited document would have it, so that a faulty one is never saved."""
    Study(study.file, study.workspace, spec_of(document, study.file)).library.layers(name)
