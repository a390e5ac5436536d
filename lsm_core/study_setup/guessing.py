"""Guesses what each new file is for. The upload page and `lsm init` both use this."""

from __future__ import annotations

import re
from collections import defaultdict
from itertools import combinations

from lsm_core.readers import names
from lsm_core.readers.crs import overlaps
from lsm_core.readers.gauges import LOWER_WORDS, UPPER_WORDS
from lsm_core.storage.study_file import Document
from lsm_core.study_setup.items import Item
from lsm_core.study_setup.roles import add_factor, assign

_AREA = (
    r"^(study|project|research)? ?(area|site|region|mask|extent)\b|\b(aoi|roi|boundary|border|outline|basin|"
    r"watershed)\b"
)
_SURVEYED = r"survey|searched|mapped area"
_NO_FACTOR = r"susceptib|hazard|predict|shade|ortho|\brgb\b|\bzones\b"
_NEARNESS = r"river|stream|lake|reservoir|water|road|fault|building|coast|spring|settlement|village|epicent"
_OTHER_MEASURE = (
    r"slope|aspect|curv|rain|precip|dist|ndvi|veg|\b(twi|spi|tpi|tri|pga)\b|flow|area|dens|temp|soil|depth|rough|relief"
)
# Landslides cover little of their bounding box; a geological map covers most of it.
_SPARSE = 0.25


def guess_roles(document: Document, items: list[Item]) -> None:
    """Add the items to the study in their likeliest roles. What it already says is kept."""
    waiting = [item for item in items if not item.fault and item.facts.get("valid_cells") != 0]
    if "path" not in document.get("inventory", {}) and (inventory := _inventory(waiting)):
        assign(document, inventory, "landslides")
        waiting.remove(inventory)
    rasters = [item for item in waiting if item.form == "raster"]
    # Elevation goes first, so that it heads the list of factors.
    for group in sorted(_groups(rasters), key=lambda group: not names.suggests_elevation(group[0].name)):
        _assign_rasters(document, group, rasters)
    for item in waiting:
        if item.form != "raster":
            role = _feature_role(item, document)
            taken = role in (document if role == "area" else document.get("inventory", {}))
            assign(document, item, "unused" if taken else role)


def _inventory(items: list[Item]) -> Item | None:
    def likeness(item: Item) -> tuple[bool, ...]:
        named = names.suggests_landslides(item.name) or (names.suggests_landslides(item.path) and not item.keys)
        if (
            names.suggests_stable_ground(item.name)
            or names.suggests(_NO_FACTOR, item.name)
            or item.facts.get("rainfall")
        ):
            return ()
        if item.form == "raster":
            return (True, False) if names.suggests_landslides(item.name) and item.facts["kind"] == "categorical" else ()
        other = names.suggests(
            f"{_NEARNESS}|{_AREA}|{_SURVEYED}|gauge|station", item.name
        ) or names.suggests_categories(item.name)
        plausible = item.form == "point" or (item.form == "polygon" and item.facts["cover"] < _SPARSE)
        if not names.suggests_landslides(item.name) and (other or not (plausible or named)):
            return ()
        return (named, names.suggests_landslides(item.name), plausible, "stable" not in item.facts)

    return max((item for item in items if likeness(item)), key=likeness, default=None)


def _groups(rasters: list[Item]) -> list[list[Item]]:
    """Tiles of one raster, and the two bounds of an interval, go together."""
    by_stem: dict[tuple[object, ...], list[Item]] = defaultdict(list)
    for item in rasters:
        stem, bounds = re.subn(f"{LOWER_WORDS}|{UPPER_WORDS}", "", names.words(item.name))
        tile = re.sub(
            r"\d+|\b[ns]\d+ ?[ew]\d+|\b((north|south) ?)?(north|south|east|west|left|right|top|bottom|"
            r"[ns]?[nsew]|[a-d])\b",
            "",
            stem,
        )
        key = ("interval", stem.split()) if bounds else ("tiles", tile.split(), item.facts["crs"], item.keys)
        by_stem[tuple(map(str, key))].append(item)
    groups = []
    for (sort, *_), group in by_stem.items():
        is_interval = sort == "interval" and sorted(names.suggests(UPPER_WORDS, item.name) for item in group) == [
            False,
            True,
        ]
        is_tiled = sort == "tiles" and not any(
            overlaps(_core(one), _core(other)) for one, other in combinations(group, 2)
        )
        groups += [group] if is_interval or is_tiled else [[item] for item in group]
    return groups


def _core(item: Item) -> tuple[float, float, float, float]:
    """The bounds without the rim, where tiles often overlap."""
    left, bottom, right, top = item.facts["bounds"]
    across, up = (right - left) / 5, (top - bottom) / 5
    return (left + across, bottom + up, right - across, top - up)


def _assign_rasters(document: Document, group: list[Item], rasters: list[Item]) -> None:
    first = group[0]
    if len(group) == 2 and names.suggests(f"{LOWER_WORDS}|{UPPER_WORDS}", first.name) and not first.keys:
        lower, upper = sorted(group, key=lambda item: names.suggests(UPPER_WORDS, item.name))
        stem = re.sub(LOWER_WORDS, "", names.words(lower.name))
        add_factor(document, stem, {"kind": "interval", "lower": lower.path, "upper": upper.path})
        return
    before = set(document.get("factors", {}))
    assign(document, first, _raster_role(first, document, is_only=len(group) == len(rasters)))
    for name in set(document.get("factors", {})) - before if len(group) > 1 else ():
        document["factors"][name]["path"] = [item.path for item in group]


def _raster_role(item: Item, document: Document, is_only: bool) -> str:
    facts, factors = item.facts, document.get("factors", {})
    is_mask = (
        facts["kind"] == "categorical" and facts["min"] >= 0 and (facts["max"] == 1 or facts["min"] == facts["max"])
    )
    if names.suggests(_SURVEYED, item.name) and is_mask:
        return "surveyed"
    if names.suggests(_AREA, item.name) and is_mask:
        return "area"
    # A layer made from the landslides would predict them perfectly, and tell nothing.
    if names.suggests(_NO_FACTOR, item.name) or names.suggests_landslides(item.name) or facts["min"] == facts["max"]:
        return "unused"
    if is_mask and names.suggests(_NEARNESS, item.name):
        return "distance"
    like_heights = facts["kind"] == "continuous" and -500 < facts["min"] < facts["max"] < 30_000
    alone = is_only and not factors and facts["max"] > 100 and not names.suggests(_OTHER_MEASURE, item.name)
    has_elevation = "terrain_from" in document or any(names.suggests_elevation(name) for name in factors)
    if like_heights and not has_elevation and (names.suggests_elevation(item.name) or alone):
        return "elevation"
    return str(facts["kind"])


def _feature_role(item: Item, document: Document) -> str:
    facts = item.facts
    if names.suggests_stable_ground(item.name):
        return "stable"
    if facts["rainfall"]:
        return (
            "unused"
            if any(table.get("derive") == "gauges" for table in document.get("factors", {}).values())
            else "gauges"
        )
    if item.form == "polygon" and names.suggests(_SURVEYED, item.name):
        return "surveyed"
    if names.suggests_landslides(item.name):
        return "unused"
    if item.form == "line":
        return "unused" if names.suggests(rf"contour|{_AREA}", item.name) else "distance"
    if item.form == "polygon" and names.suggests(_AREA, item.name):
        return "area"
    if names.suggests(_NEARNESS, item.name):
        return "distance"
    if item.form == "polygon" and facts["count"] == 1:
        return "area"
    # The same map is often supplied both as polygons and as a raster.
    repeated = any(names.words(name) == names.words(item.name) for name in document.get("factors", {}))
    return "categorical" if facts["class_field"] and facts["cover"] >= _SPARSE and not repeated else "unused"
