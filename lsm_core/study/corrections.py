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
from lsm_core.factors.sea import sea_notice
from lsm_core.factors.stack import Stack, has_data
from lsm_core.factors.table import Factor
from lsm_core.readers.sources import Source
from lsm_core.runtime.arrays import Array
from lsm_core.sampling.access import Falloff, Ruler, measured_ruler
from lsm_core.sampling.effort import Access, Explanation, SearchEffort, infer_effort
from lsm_core.sampling.expected import Census
from lsm_core.sampling.ground import sample_cells
from lsm_core.sampling.landslides import inventory_key, load_landslides
from lsm_core.sampling.leakage import Leak, find_leak
from lsm_core.schema import InventorySpec
from lsm_core.storage.cache import Entry, key_of
from lsm_core.storage.outputs import is_ours
from lsm_core.study.notices import effort_notices, leak_notice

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
        if name not in self._leaks:
            self._leaks[name] = self._find_leak(name)
        return self._leaks[name]

    @cached_property
    def _outlines(self) -> tuple[InventorySpec, Source, str]:
        """The inventory with every cell of each landslide: its settings, its file and its key."""
        whole = self.inventory.model_copy(update={"cells": "all"})
        return whole, self.library.sources.find(whole.path, whole), inventory_key(self.library, whole)

    def _find_leak(self, name: str) -> Leak | None:
        library, spec = self.library, self.library.specs[name]
        if spec.source or name == library.plan.elevation:
            return None
        source, (whole, inventory, outlines_key) = library.source(name), self._outlines
        is_other_part = any(
            mine and theirs and mine != theirs
            for mine, theirs in (
                (source.reading.layer, inventory.reading.layer),
                (source.reading.band, inventory.reading.band),
                (spec.where, whole.where),
                (spec.red, True),
            )
        )
        if source.datasets == inventory.datasets and not is_other_part:
            return "same_file"
        if spec.independent:
            return None

        def search(_: Path) -> dict[str, Any]:
            if source.is_raster and is_ours(source.datasets[0], ".tif"):
                return {"leak": "our_map"}
            return {"leak": find_leak(library.layers(name)[0], load_landslides(library, whole))}

        key = key_of("leak", library.orders(name)[0].key, outlines_key)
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

    def notices(self, names: Collection[str]) -> list[str]:
        """What was corrected and by how much, for scenarios with these factors."""
        library = self.library
        leaks = self.leaks(name for name in library.specs if name in names)
        sentences = [leak_notice(library.title(name), leak) for name, leak in leaks.items()]
        sentences += effort_notices(self.gap_share, self.effort.access, library.title)
        return [*sentences, *map(sea_notice, library.land)]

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
                factors.append([name, library.specs[name].independent, [order.key for order in library.orders(name)]])
        settings = inventory.complete, library.study.map_sea, self._access_names
        return key_of(self._outlines[2], inventory.cells, outlines, factors, settings)

    @property
    def _access_names(self) -> list[str]:
        return [] if self.inventory.complete else [name for name in self.library.specs if self.library.is_access(name)]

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
        if self.inventory.complete or (self.surveyed and not self._access_names):
            return None
        return self.library.cache.entry(key_of("effort", self.key(), [mask.key for mask in self.extent]), self._infer)

    def _distances(self, name: str) -> Layer:
        library = self.library
        return library.build(library.distance(name) if library.specs[name].derive else library.orders(name)[0])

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
        if len(landslides) and len(area):
            census = Census.of(grid, landslides.middle_cells, area, len(area) * stands_for * grid.cell_km2)
            stated = replace(effort, access=tuple(self._access(area)))
            effort, asked = infer_effort(stated, census, landslides.cells, self._slope(), others)
            share = float(effort.in_gap(area).mean())
        if effort.gaps is not None:
            np.save(folder / _GAPS, effort.gaps)
        access = [
            [each.name, asdict(each.ruler), each.is_classed, each.falloff and asdict(each.falloff)]
            for each in effort.access
        ]
        return {"gap_share": share, "access": access, "sets_asked": asked}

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
            if order := library.from_elevation("slope"):
                return Stack(order.grid, (Factor("slope", "continuous"),), (library.build(order),))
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
