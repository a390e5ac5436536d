"""What a file's contents, and then its name, show of its role."""

from __future__ import annotations

import re
from collections import defaultdict
from itertools import combinations
from pathlib import Path

from lsm_core.readers import names
from lsm_core.study_setup import copies
from lsm_core.study_setup.items import Item

AREA = (
    r"^(study|project|research)? ?(area|site|region|mask|extent)\b|\b(aoi|roi|boundary|border|outline|basin|"
    r"watershed)\b"
)
SURVEYED = r"survey|searched|mapped area"
NO_FACTOR = r"susceptib|hazard|predict|shade|ortho|\brgb\b|\bzones\b"
NEARNESS = r"river|stream|lake|reservoir|water|road|fault|building|coast|spring|settlement|village|epicent"
_OTHER_MEASURE = (
    r"slope|aspect|curv|rain|precip|dist|ndvi|veg|\b(twi|spi|tpi|tri|pga)\b|flow|dens|temp|soil|depth|rough|relief|"
    r"above|canopy|shade"
)
_BOUND = f"{names.LOWER_WORDS}|{names.UPPER_WORDS}"
_TILE_WORDS = (
    r"\d+|\b[ns]\d+ ?[ew]\d+|\b((north|south) ?)?(north|south|east|west|left|right|top|bottom|[ns]?[nsew]|[a-d])\b"
)
# Below this range of heights, terrain cannot be told from a percentage.
_CLEAR_RELIEF = 100
Tiles = list[Item]


def why_unfit(item: Item) -> str | None:
    """Why it can have no role, unless the user gives it one."""
    if item.facts["is_ours"]:
        return "it is a result of LSM Workbench"
    if item.facts.get("valid_cells") == 0:
        return "it has no data"
    if item.facts.get("is_picture"):
        return "it is a colour picture, and colours are no classes or measurements. Use the data that it was drawn from"
    if item.facts.get("bands", 1) > 1 and "band" not in item.keys:
        return f"it has {item.facts['bands']} bands, and they have no dates. Choose a role, and then a band"
    return None


def may_be_landslides(item: Item) -> bool:
    """An inventory is sparse: points, small polygons that lie apart, or patches of marked cells."""
    facts, is_named = item.facts, names.suggests_landslides(item.hint)
    if item.form == "series" or facts.get("rainfall") or names.suggests_stable_ground(item.hint):
        return False
    if item.form == "raster":
        is_mask = facts["kind"] == "categorical" and facts["classes"] <= 2
        return (facts["patches"] >= 5 or (is_named and is_mask)) and not names.suggests(NO_FACTOR, item.name)
    # A few landslides can fill much of their bounding box, and scarps are lines.
    is_map = names.suggests(f"{NO_FACTOR}|{SURVEYED}", item.name) or facts["cover"] > 0.6 or facts["count"] == 1
    return bool(facts["is_sparse"] or (is_named and not is_map))


def is_named_otherwise(item: Item) -> bool:
    other = names.suggests(f"{NEARNESS}|{AREA}|{SURVEYED}|gauge|station", item.hint)
    return (
        other or names.suggests_access(item.hint) or names.suggests_categories(item.hint)
    ) and not names.suggests_landslides(item.hint)


def has_landslide_words(item: Item) -> bool:
    return any(map(names.suggests_landslides, (*Path(item.path).parts[-2:-1], *item.facts.get("fields", ()))))


def landslide_count(item: Item) -> int:
    facts = item.facts
    return int(facts["patches"] if item.form == "raster" else facts["landslides" if "stable" in facts else "count"])


def elevation_rank(item: Item) -> int:
    """0 if it is no elevation model, and 1 if only the user can say. Of the others, the highest is taken."""
    facts = item.facts
    likeness, relief = facts["terrain"], facts["max"] - facts["min"]
    if names.suggests_elevation(item.hint):
        return {"likely": 4, "possible": 3}.get(likeness, int(facts["kind"] == "continuous" and relief > 10))
    if names.suggests(f"{_OTHER_MEASURE}|{NO_FACTOR}", item.hint):
        return int(likeness == "likely" and relief > 5 * _CLEAR_RELIEF)
    if relief < _CLEAR_RELIEF:
        return int(likeness == "likely")
    return {"likely": 2, "possible": 1}.get(likeness, 0)


def intervals(items: list[Item]) -> dict[str, list[Item]]:
    """By name, the lower and the upper bound. Only names can say that two rasters are bounds of one quantity."""
    pairs: dict[str, list[Item]] = defaultdict(list)
    for item in sorted(items, key=lambda item: names.suggests(names.UPPER_WORDS, item.name)):
        if item.form == "raster" and names.suggests(_BOUND, item.name) and not item.keys:
            pairs[" ".join(re.sub(_BOUND, "", names.words(item.name)).split())].append(item)
    sides = {stem: [names.suggests(names.UPPER_WORDS, item.name) for item in pair] for stem, pair in pairs.items()}
    return {stem: pair for stem, pair in pairs.items() if sides[stem] == [False, True]}


def tiled(rasters: list[Item]) -> list[Tiles]:
    """Rasters that lie side by side are tiles if their names differ only by a place, or if all are terrain."""

    def grouped(items: list[Item], by_name: bool) -> list[Tiles]:
        alike: dict[str, Tiles] = defaultdict(list)
        for item in items:
            stem = " ".join(re.sub(_TILE_WORDS, "", names.words(item.name)).split())
            alike[stem if by_name else "" if item.facts["terrain"] == "likely" else item.identity].append(item)
        fit = [all(copies.are_tiles(*pair) for pair in combinations(tiles, 2)) for tiles in alike.values()]
        return [
            each
            for tiles, fits in zip(alike.values(), fit, strict=True)
            for each in ([tiles] if fits else [[item] for item in tiles])
        ]

    named = grouped(rasters, by_name=True)
    groups = [tiles for tiles in named if len(tiles) > 1] + grouped(
        [tiles[0] for tiles in named if len(tiles) == 1], False
    )
    return sorted(groups, key=lambda tiles: rasters.index(tiles[0]))
