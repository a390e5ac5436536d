"""What a study corrects in its data by itself. It does so for all its scenarios alike, so that they stay paired."""

from __future__ import annotations

import contextlib
from collections.abc import Collection, Iterable
from dataclasses import asdict, dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from lsm_core.errors import InputError
from lsm_core.factors.layers import Layer
from lsm_core.factors.library import FactorLibrary
from lsm_core.factors.sea import sea_km2, sea_notice
from lsm_core.factors.stack import Stack, has_data
from lsm_core.factors.table import Factor
from lsm_core.notices import Notice
from lsm_core.readers.sources import Source
from lsm_core.runtime.arrays import Array
from lsm_core.sampling.access import BESIDE_METRES, Falloff, Ruler, falls_clearly, measured_ruler
from lsm_core.sampling.background import sample_cells
from lsm_core.sampling.effort import Access, Explanation, SearchEffort, expected_by_slope, infer_effort
from lsm_core.sampling.expected import Census
from lsm_core.sampling.landslides import inventory_key, inventory_sources, load_landslides
from lsm_core.sampling.leakage import Leak, find_leak
from lsm_core.schema import InventorySpec
from lsm_core.storage.cache import Entry, key_of
from lsm_core.storage.outputs import is_ours

FACTOR_SETS = 2
_DISTANCES = ("distance", "stream_distance")
_GAPS = "gaps.npy"
_METRES = Ruler([0, 1e9], [0, 1e9])


@dataclass
class Corrections:
    """Each finding is worked out when it is first asked for, and kept in the cache."""

    library: FactorLibrary
    inventory: InventorySpec
    _leaks: dict[str, Leak | None] = field(default_factory=dict)

    def leaks(self, names: Iterable[str]) -> dict[str, Leak]:
        """Those of the factors that were made from the inventory, each with the sign that gave it away."""
        return {name: leak for name in names if (leak := self._leak(name))}

    def _leak(self, name: str) -> Leak | None:
        sign = self._sign(name)
        return None if self.library.specs[name].independent and sign != "same_file" else sign

    def _sign(self, name: str) -> Leak | None:
        if name not in self._leaks:
            self._leaks[name] = self._find_leak(name)
        return self._leaks[name]

    @cached_property
    def _outlines(self) -> tuple[InventorySpec, list[Source], str]:
        """The inventory with every cell of each landslide: its settings, its files and its key."""
        whole = self.inventory.model_copy(update={"cells": "all"})
        return whole, inventory_sources(self.library, whole), inventory_key(self.library, whole)

    def _find_leak(self, name: str) -> Leak | None:
        library, spec = self.library, self.library.specs[name]
        if spec.source or name == library.plan.elevation:
            return None
        source, (whole, files, outlines_key) = library.source(name), self._outlines
        if not spec.red and any(source.is_same_part(file) for file in files):
            return "same_file"

        def search(_: Path) -> dict[str, Any]:
            if source.is_raster and is_ours(source.datasets[0], ".tif"):
                return {"leak": "our_map"}
            return {"leak": find_leak(library.layers(name)[0], load_landslides(library, whole))}

        key = key_of("leak", library.tasks(name)[0].key, outlines_key)
        leak: Leak | None = library.cache.entry(key, search).facts["leak"]
        # On a narrow cliff beside a plain, slope itself peaks at the landslides.
        return None if leak == "fitted_map" and name == library.slope_factor() else leak

    def clipped(self, stack: Stack) -> Stack:
        """The factors as models see them: a corrected distance says no more than how near a cell is beside a road."""
        bounds = {
            access.name: access.ruler.bounds(access.is_classed)
            for access in self.effort.access
            if access.is_corrected and self.library.specs[access.name].derive != "density"
        }
        return replace(stack, factors=tuple(replace(each, bounds=bounds.get(each.name)) for each in stack.factors))

    def leak_notices(self, names: Collection[str]) -> dict[str, Notice]:
        leaks = self.leaks(name for name in self.library.specs if name in names)
        return {name: Notice.of(f"leak_{leak}", factor=self.library.title(name)) for name, leak in leaks.items()}

    def doubt_notices(self, names: Collection[str]) -> dict[str, Notice]:
        """By factor: it was kept against the check, or it may be a road although nothing says so."""
        unnamed = self._inferred.facts["like_roads"] if self._inferred else []
        codes = {name: "maybe_roads" for name in names if name in unnamed}
        codes |= {name: "kept_leak" for name in names if self._sign(name) and not self._leak(name)}
        return {name: Notice.of(code, factor=self.library.title(name)) for name, code in codes.items()}

    def gap_notice(self) -> Notice | None:
        return Notice.of("gaps", share=self.gap_share) if self.gap_share else None

    def road_notice(self, access: Access) -> Notice | None:
        if not (access.falloff and access.is_corrected):
            return None
        metres, effort = access.falloff.metres, np.array(access.falloff.effort)
        half = int(np.argmax(effort < 0.5)) or len(effort) - 1
        bands = [half, len(effort) - 1] if effort[-1] < 0.8 * effort[half] else [half]
        efforts = " and ".join(f"{max(effort[band], 0.01):.0%} at {metres[band]:,.0f} m" for band in bands)
        return Notice.of("road_bias", factor=self.library.title(access.name), metres=BESIDE_METRES, efforts=efforts)

    def notices(self, names: Collection[str]) -> list[Notice]:
        """What was corrected and by how much, for scenarios with these factors."""
        search = filter(None, [self.gap_notice(), *map(self.road_notice, self.effort.access)])
        stated = [Notice.of("stated_complete")] * self.inventory.complete
        factors = self.leak_notices(names) | self.doubt_notices(names)
        return [*factors.values(), *stated, *search, *map(sea_notice, self.library.land)]

    def figures(self, names: Collection[str]) -> dict[str, Any]:
        """The same, as numbers."""
        found = {
            "gap_share": self.gap_share,
            "access": {
                access.name: {"metres": access.falloff.metres, "effort": access.falloff.effort}
                for access in self.effort.access
                if access.falloff and access.is_corrected
            },
            "factors_left_out": self.leaks(names),
            "sea_km2": sum(map(sea_km2, self.library.land)),
        }
        return {key: value for key, value in found.items() if value}

    @cached_property
    def surveyed(self) -> tuple[Layer, ...]:
        path = self.inventory.surveyed
        return (self.library.build(self.library.outline(path)),) if path else ()

    def key(self, sets: int = FACTOR_SETS) -> str:
        """Of all that the search effort depends on, if it had to ask so many `sets` of the other factors."""
        library, inventory = self.library, self.inventory
        outlines = [library.outline(path).key for path in (inventory.surveyed, library.study.area) if path]
        names = [library.plan.elevation, library.slope_factor(), *self._access_names]
        names += [name for others in self._other_names[: 0 if inventory.complete else sets] for name in others]
        factors = []
        for name in filter(None, names):
            with contextlib.suppress(InputError):
                factors.append([name, library.specs[name].independent, [task.key for task in library.tasks(name)]])
        settings = inventory.complete, library.study.map_sea, self._access_names
        return key_of(self._outlines[2], inventory.cells, outlines, factors, settings)

    @property
    def _access_names(self) -> list[str]:
        return [] if self.inventory.complete else [name for name in self.library.specs if self.library.is_access(name)]

    @property
    def _unnamed_distances(self) -> list[str]:
        return [name for name in self.library.specs if self.library.is_access(name) is None]

    @property
    def _other_names(self) -> tuple[list[str], list[str]]:
        """What roads follow and what empties ground far from it: heights, streams and faults. Then all other files."""
        library = self.library
        specs = {name: spec for name, spec in library.specs.items() if name != library.slope_factor()}
        specs = {name: spec for name, spec in specs.items() if not library.is_access(name)}
        first = [name for name, spec in specs.items() if name == library.plan.elevation or spec.derive in _DISTANCES]
        return first, [name for name, spec in specs.items() if name not in first and not spec.source]

    def _usable(self, names: Iterable[str]) -> list[str]:
        return [name for name in self.readable(names) if not self._leak(name)]

    def readable(self, names: Iterable[str]) -> list[str]:
        """A faulty factor stops only the scenarios that use it."""
        found = []
        for name in names:
            with contextlib.suppress(InputError):
                self.library.layers(name)
                found.append(name)
        return found

    @cached_property
    def effort(self) -> SearchEffort:
        stated, found = SearchEffort(self.library.plan.grid, self.surveyed), self._inferred
        if not found:
            return stated
        access = tuple(
            Access(name, self._distances(name), Ruler(**ruler), is_classed, falloff and Falloff(**falloff))
            for name, ruler, is_classed, falloff in found.facts["access"]
        )
        return replace(stated, gaps=np.load(found.folder / _GAPS) if self.gap_share else None, access=access)

    @property
    def gap_share(self) -> float:
        """Of the study area."""
        return float(self._inferred.facts["gap_share"]) if self._inferred else 0.0

    @property
    def sets_asked(self) -> int:
        return int(self._inferred.facts["sets_asked"]) if self._inferred else 0

    @cached_property
    def _inferred(self) -> Entry | None:
        if self.inventory.complete or (self.surveyed and not (self._access_names or self._unnamed_distances)):
            return None
        return self.library.cache.entry(
            key_of("effort", self.key(), self._unnamed_distances, [mask.key for mask in self.extent]), self._infer
        )

    def _distances(self, name: str) -> Layer:
        library = self.library
        return library.build(library.distance(name) if library.specs[name].derive else library.tasks(name)[0])

    def _infer(self, folder: Path) -> dict[str, Any]:
        library, grid = self.library, self.library.plan.grid
        masks = (*self.extent, *self.surveyed)
        landslides = load_landslides(library, self.inventory)
        landslides = landslides.keep(has_data(masks, landslides.cells), "")
        area, stands_for = sample_cells(grid.size, 0, lambda cells: has_data(masks, cells))
        others = (
            [
                Explanation(library.stack([name]), library.specs[name].derive in _DISTANCES)
                for name in self._usable(names)
            ]
            for names in self._other_names
        )
        effort, asked, share = SearchEffort(grid, self.surveyed), 0, 0.0
        like_roads = []
        if len(landslides) and len(area):
            census = Census.of(grid, landslides.middle_cells, area, len(area) * stands_for * grid.cell_km2)
            stated = replace(effort, access=tuple(self._access(area)))
            slope = self._slope()
            effort, asked = infer_effort(stated, census, landslides.cells, slope, others)
            share = float(effort.in_gap(area).mean())
            for name in self._usable(self._unnamed_distances):
                metres = library.layers(name)[0].take(census.cells)
                like_roads += [name] * falls_clearly(census, metres, expected_by_slope(census, slope))
        if effort.gaps is not None:
            np.save(folder / _GAPS, effort.gaps)
        access = [
            [each.name, asdict(each.ruler), each.is_classed, each.falloff and asdict(each.falloff)]
            for each in effort.access
        ]
        return {"gap_share": share, "access": access, "sets_asked": asked, "like_roads": like_roads}

    @cached_property
    def extent(self) -> tuple[Layer, ...]:
        """Masks of the land in the study area that the grid's own factor covers."""
        library = self.library
        with contextlib.suppress(InputError):
            if reference := library.plan.reference:
                return (library.layers(reference)[0], *library.masks([reference]))
        return library.land

    def _slope(self) -> Stack | None:
        library = self.library
        if names := self._usable(filter(None, [library.slope_factor()])):
            return library.stack(names)
        with contextlib.suppress(InputError):
            if task := library.from_elevation("slope"):
                return Stack(task.grid, (Factor("slope", "continuous"),), (library.build(task),))
        return None

    def _access(self, area: Array) -> Iterable[Access]:
        for name in self._usable(self._access_names):
            layer = self._distances(name)
            if self.library.specs[name].derive:
                yield Access(name, layer, _METRES)
            elif measured := measured_ruler(layer, area):
                yield Access(name, layer, *measured)
            elif self.library.specs[name].access:
                yield Access(name, layer, _METRES)
