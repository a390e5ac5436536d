"""Finds what each new file is for, from what it holds. A name only breaks a tie, and what is still open is asked."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from lsm_core.readers import names
from lsm_core.readers.sources import Sources
from lsm_core.storage.study_file import Document, spec_of
from lsm_core.study_setup import copies, factor_edits, signs
from lsm_core.study_setup.inventory_edits import choosing_source_cells, inventory_paths
from lsm_core.study_setup.items import Item
from lsm_core.study_setup.roles import Roles, use_of
from lsm_core.study_setup.signs import Tiles


class Guess(NamedTuple):
    """`reason` says why an item is unused."""

    role: str
    reason: str = ""


def _unused(reason: str) -> Guess:
    return Guess("unused", reason)


class Guesser:
    """`items` are all the study's files. What the study already says is kept."""

    def __init__(self, document: Document, items: Sequence[Item], sources: Sources) -> None:
        self.document, self.sources = document, sources
        self.items = [item for item in items if not item.fault]
        self.roles = Roles(document, self.items, sources)
        spec = spec_of(document, Path())
        elevation = factor_edits.elevation_name(document)
        self.used = {
            item.identity: role for item in self.items if (role := use_of(item, spec, elevation).role) != "unused"
        }

    def add(self, new: Sequence[Item]) -> None:
        with choosing_source_cells(self.document, lambda: self.items):
            wanted = {item.identity for item in new}
            waiting = [
                item for item in self.items if item.identity in wanted - self.used.keys() and not signs.why_unfit(item)
            ]
            asked = self._add_inventory(waiting)
            waiting = [item for item in waiting if item.identity not in self.used and item not in asked]
            intervals = signs.intervals(waiting)
            bounds = [item for pair in intervals.values() for item in pair]
            rasters = [item for item in waiting if item.form == "raster" and item not in bounds]
            # Of two copies, the one with the finer cells and the plainer name comes first, and so is used.
            groups = sorted(signs.tiled(rasters), key=lambda tiles: bool(self._better_copy(tiles[0], rasters)))
            unsure = self._add_elevation(groups)
            for stem, (lower, upper) in intervals.items():
                factor_edits.add_factor(
                    self.document, stem, {"kind": "interval", "lower": lower.path, "upper": upper.path}
                )
                self.used |= {lower.identity: "bound", upper.identity: "bound"}
            self._add_others([*groups, *([item] for item in waiting if item.form != "raster")])
            if doubted := [name for item in unsure for name in factor_edits.tables_of(self.document, item)]:
                undecided = self.document.setdefault("undecided", {})
                undecided["elevation"] = [*dict.fromkeys([*undecided.get("elevation", []), *doubted])]
            self.name_classes()

    def add_factors(self, items: Sequence[Item]) -> None:
        """Of items that are known to be neither the inventory nor the elevation model."""
        self._add_others([[item] for item in items])

    def _add_others(self, groups: list[Tiles]) -> None:
        for tiles in groups:
            if tiles[0].identity not in self.used:
                self._assign(tiles, self.guess(tiles[0]).role)

    def _assign(self, tiles: Tiles, role: str) -> None:
        if role != "unused":
            self.roles.assign(tiles, role)
            self.used |= dict.fromkeys((tile.identity for tile in tiles), role.removeprefix("more_"))

    def _used_as(self, *roles: str) -> list[Item]:
        return [item for item in self.items if self.used.get(item.identity) in roles]

    def guess(self, item: Item) -> Guess:
        """For an item that is neither the inventory nor the elevation model."""
        if reason := signs.why_unfit(item):
            return _unused(reason)
        if item.form == "series":
            rain = (other for other in self.items if other.path == item.path and names.suggests_rainfall(other.name))
            if (variable := next(rain, item)) != item:
                return _unused(f'the rainfall of this file is in "{variable.name}"')
            return Guess("monthly") if item.facts["months"] else _unused("it has no whole month")
        guess = self._raster_role(item) if item.form == "raster" else self._feature_role(item)
        others = [other for other in self.items if other.identity in self.used and other.identity != item.identity]
        for other in others:
            is_inventory = self.used[other.identity] == "landslides" and signs.may_be_landslides(item)
            if is_inventory and copies.shared_places(item, other, self.sources) > 0.5:
                return _unused(f"it holds the same landslides as {other.label}")
            if guess.role != "unused" and copies.is_copy(item, other, self.sources):
                return _unused(f"it is a second copy of {other.label}")
        if guess.role in ("area", "surveyed", "stable") and (first := self._used_as(guess.role)):
            return _unused(f"{first[0].label} has that role already")
        return guess

    def _add_inventory(self, waiting: list[Item]) -> list[Item]:
        """Returns the items that the user is asked about."""
        if inventory_paths(self.document):  # A later file may add to it or correct it, and only the user knows.
            return []
        open_paths = self.document.get("undecided", {}).get("landslides", [])
        earlier = [item for item in self.items if item.place in open_paths and item.identity not in self.used]
        found = [item for item in self.items if (item in waiting or item in earlier) and signs.may_be_landslides(item)]
        named = [item for item in found if names.suggests_landslides(item.hint)]
        found = [item for item in found if not signs.is_named_otherwise(item)]
        found = self._distinct(named or [item for item in found if signs.has_landslide_words(item)] or found)
        if len(found) > 1 and not named:
            self.document.setdefault("undecided", {})["landslides"] = [item.place for item in found]
            return found
        for item in found:
            self._assign([item], "more_landslides")
        return []

    def _distinct(self, items: list[Item]) -> list[Item]:
        """Of files with the same landslides, one is kept: that with the most, or with outlines, or with no labels."""

        def merit(item: Item) -> tuple[object, ...]:
            return (
                item.form != "raster",
                signs.landslide_count(item),
                item.form == "polygon",
                "stable" not in item.facts,
            )

        kept: list[Item] = []
        for item in sorted(items, key=merit, reverse=True):
            if all(copies.shared_places(item, other, self.sources) <= 0.5 for other in kept):
                kept.append(item)
        return [item for item in items if item in kept]

    def _better_copy(self, item: Item, rasters: list[Item]) -> Item | None:
        def merit(each: Item) -> tuple[object, ...]:
            return -round(each.facts["valid_cells"] / item.facts["valid_cells"], 1), len(each.path), each.path

        better = (other for other in rasters if merit(other) < merit(item))
        return next((other for other in better if copies.is_copy(item, other, self.sources)), None)

    def _add_elevation(self, groups: list[Tiles]) -> list[Item]:
        """Returns the items that the user is asked about."""
        heights = [tiles for tiles in groups if tiles[0].facts["kind"] == "continuous"]
        if factor_edits.has_elevation(self.document):
            for tiles in heights:
                beside = self.roles.elevation_tiles()
                if (
                    signs.elevation_rank(tiles[0]) > 1
                    and beside
                    and all(copies.are_tiles(tiles[0], each) for each in beside)
                ):
                    self._assign(tiles, "elevation")
            return []
        firsts = [tiles[0] for tiles in heights if signs.elevation_rank(tiles[0])]
        ranks = {item.identity: signs.elevation_rank(item) for item in firsts if not self._better_copy(item, firsts)}
        best = [tiles for tiles in heights if ranks.get(tiles[0].identity) == max(ranks.values(), default=-1)]
        if len(best) == 1 and max(ranks.values()) > 1:
            self._assign(best[0], "elevation")
            return []
        return [tiles[0] for tiles in best]

    def _raster_role(self, item: Item) -> Guess:
        facts = item.facts
        is_mask = facts["kind"] == "categorical" and facts["min"] >= 0 and facts["max"] in (1, facts["min"])
        if is_mask and names.suggests(signs.SURVEYED, item.name):
            return Guess("surveyed")
        if is_mask and names.suggests(signs.AREA, item.name) and not facts["patches"]:
            return Guess("area")
        if is_mask and names.suggests(signs.NEARNESS, item.name):
            return Guess("distance")
        if facts["min"] == facts["max"]:
            return _unused("it has one value everywhere")
        for heights in self._used_as("elevation")[:1] if facts["terrain"] != "unlikely" else ():
            if names.suggests_elevation(item.hint) or (
                facts["terrain"] == "likely"
                and copies.correlation(item, heights, self.sources) > 0.98
                and signs.elevation_rank(item) > 1
            ):
                return _unused(
                    f'it is another elevation model. To use it in place of {heights.label}, choose "Elevation model"'
                )
        # A layer made from the landslides would predict them perfectly, and tell nothing.
        if not signs.elevation_rank(item) and (
            names.suggests(signs.NO_FACTOR, item.name) or names.suggests_landslides(item.name)
        ):
            return _unused("its name says that it is a picture, or a map made from landslides")
        return Guess(facts["kind"])

    def _feature_role(self, item: Item) -> Guess:
        facts, name = item.facts, item.hint
        if facts["rainfall"]:
            first = self._used_as("gauges")
            return (
                _unused(f"the rain gauges of {first[0].label} are used. To use these instead, open that file's Details")
                if first
                else Guess("gauges")
            )
        if names.suggests_stable_ground(name) and item.form != "line":
            return Guess("stable")
        if item.form == "polygon" and names.suggests(signs.SURVEYED, name):
            return Guess("surveyed")
        is_outline = item.form == "polygon" and not facts["is_sparse"]
        if is_outline and names.suggests(signs.AREA, name):
            return Guess("area")
        if names.suggests_landslides(name) and not (is_outline and facts["count"] == 1):
            return _unused(
                "the study has landslides already. Choose whether these go with the others, or in their place"
            )
        if item.form == "line":
            is_drawing = names.suggests(rf"contour|{signs.AREA}", name)
            return _unused("its lines are contours or a border") if is_drawing else Guess("distance")
        if names.suggests(signs.NEARNESS, name):
            return Guess("distance")
        if is_outline and facts["count"] == 1:
            return Guess("area")
        if is_outline and facts["class_field"]:
            return Guess("categorical")
        return _unused("what it holds does not show what it is for")

    def name_classes(self) -> None:
        """A raster of bare codes takes their names from the polygons that it was made from."""
        polygons = [item for item in self.items if item.form == "polygon" and item.facts["class_field"]]
        for raster in (item for item in self._used_as("categorical") if item.form == "raster"):
            for table in factor_edits.tables_of(self.document, raster).values():
                found = (copies.class_names(raster, each, self.sources) for each in polygons)
                if "classes" not in table and (classes := next(filter(None, found), None)):
                    table["classes"] = classes
