"""Chooses the study's grid."""

from __future__ import annotations

import contextlib
import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from typing import Any

import numpy as np

from lsm_core import remedies
from lsm_core.errors import AmbiguousFileError, CoverageError, InputError, LimitError, StudyFileError
from lsm_core.factors.grid import Grid
from lsm_core.notices import Notice, restored
from lsm_core.readers import crs as systems
from lsm_core.readers import names
from lsm_core.readers.crs import WGS84, Bounds, Target
from lsm_core.readers.datums import datum_notices
from lsm_core.readers.rasters import Raster, open_raster
from lsm_core.readers.sources import Source, Sources
from lsm_core.readers.survey import survey_raster
from lsm_core.runtime.limits import limits
from lsm_core.schema import StudySpec
from lsm_core.storage.cache import key_of

_SMALLEST_CELL = 0.05
# Cells under a metre that are also this much finer than the data were not meant as metres.
_MOST_REFINEMENT = 20
_SAME_SIZE = 1.02
_LEAST_MARGIN = 10_000
_CELLS_WITHOUT_RASTER = 1_000_000


@dataclass(frozen=True)
class Plan:
    """`frame` is the grid with a margin round the study area, where terrain and flow are derived before clipping."""

    grid: Grid
    frame: Grid
    assumed_crs: str | None
    reference: str | None
    elevation: str | None
    notices: Sequence[Notice]

    def target(self, grid: Grid | None = None) -> Target:
        return Target(self.grid.crs, (grid or self.grid).bounds, self.assumed_crs)


def plan_grid(study: StudySpec, sources: Sources) -> Plan:
    if not study.factors:
        raise StudyFileError("The study has no factors. Add at least one, such as an elevation model.")
    files = {
        name: sources.find(spec.path or spec.files[0], spec)
        for name, spec in study.factors.items()
        if spec.derive in (None, "ndvi")
    }
    area = sources.find(study.area) if study.area else None
    inventory = None
    with contextlib.suppress(InputError):  # Only a last resort for the CRS here; its faults are reported later.
        inventory = next(
            (sources.find(*part) for part in (study.inventory.parts if study.inventory else {}).items()), None
        )
    settings = study.model_dump(include={"crs", "cell_size", "terrain_from", "factors"})
    key = key_of(
        "plan", list(files), settings, [source and source.digest for source in (*files.values(), area, inventory)]
    )
    facts: dict[str, Any] = sources.cache.entry(
        key, lambda _: asdict(_plan(study, sources, files, area, inventory))
    ).facts
    grid, frame = Grid(**facts["grid"]), Grid(**facts["frame"])
    return replace(Plan(**facts), grid=grid, frame=frame, notices=restored(facts["notices"]))


def _plan(
    study: StudySpec, sources: Sources, files: dict[str, Source], area: Source | None, inventory: Source | None
) -> Plan:
    assumed = systems.normal_crs(study.crs)
    rasters = {name: _header(source, study.factors[name].derive) for name, source in files.items() if source.is_raster}
    elevation = _elevation_model(study, sources, {name: files[name] for name in rasters})
    notices: list[Notice] = []
    reference: str | None
    if rasters:
        reference = elevation or _finest(rasters, assumed)
        raster = rasters[reference]
        own_crs = raster.crs or _missing_crs(raster, assumed, rasters, inventory, sources, notices)
        frame = _grid_for(raster.name, raster.bounds, own_crs, assumed, study.cell_size, raster, notices)
    else:
        reference, outline = next(iter(files), None), area or next(iter(files.values()), None)
        if outline is None:
            raise StudyFileError("No factor is a raster, so the study has no grid.", remedies.GRID_WITHOUT_RASTER)
        bounds, declared = _extent(outline, sources)
        own_crs = declared or assumed
        frame = _grid_for(outline.name, bounds, own_crs, assumed, study.cell_size, None, notices)
    assumed = assumed or own_crs
    notices += datum_notices("The map", frame.crs, frame.bounds, WGS84, "street maps and Google Earth")
    grid = frame
    if area:
        bounds, declared = _extent(area, sources)
        crs = placed_crs(area.name, bounds, declared, Target(frame.crs, frame.bounds, assumed))
        left, bottom, right, top = bounds = systems.transform_bounds(bounds, crs, frame.crs)
        margin = max(right - left, top - bottom, _LEAST_MARGIN)
        grid = frame.part(frame.window_of(bounds))
        if not grid.size:
            raise CoverageError(f"{area.name}: it covers no cell of the grid.", remedies.SMALLER_CELLS)
        for room in (margin / 2**halvings for halvings in range(40)):
            around = frame.part(frame.window_of((left - room, bottom - room, right + room, top + room)))
            if around.size <= limits().grid_cells:
                break
        if room < margin:
            notices.append(Notice.of("short_margin", metres=room))
        frame = around
    if frame.size > (most := limits().grid_cells):
        raise LimitError(
            f"At {frame.cell_size:g} m the grid would have {frame.size:,} cells, and the limit is {most:,}.",
            remedies.SMALLER_GRID,
        )
    return Plan(grid, frame, assumed, reference, elevation, notices)


def placed_crs(name: str, bounds: Bounds, declared: str | None, target: Target) -> str | None:
    """The CRS in which a layer overlaps the target: its own if it declares one, else the first guess that fits."""
    guesses = [declared] if declared else target.guesses()
    for crs in guesses:
        if target.overlaps(bounds, crs):
            return crs
    raise CoverageError(
        f"{name}: this layer does not overlap the study's grid. It lies at {systems.whereabouts(bounds, guesses[0])}, "
        f"and the grid at {systems.whereabouts(target.bounds, target.crs)}. Use a file for this area.",
        remedies.TRUE_CRS,
    )


def _header(source: Source, derive: str | None) -> Raster:
    try:
        return open_raster(replace(source, reading=source.reading.model_copy(update={"band": 1})) if derive else source)
    except AmbiguousFileError as question:
        question.path = source.name
        raise


def _elevation_model(study: StudySpec, sources: Sources, rasters: dict[str, Source]) -> str | None:
    stated = (spec.source or (name if spec.elevation else None) for name, spec in study.factors.items())
    for name in (study.terrain_from, *stated):
        if name and name not in rasters:
            raise StudyFileError(f'Terrain is derived from "{name}", which is not a raster. Name an elevation model.')
        if name:
            return name
    for name, source in rasters.items():
        spec = study.factors[name]
        is_named = names.suggests_elevation(name) and spec.elevation is None and not spec.lower and not spec.derive
        if is_named and survey_raster(source, sources.cache, name, spec.kind).kind == "continuous":
            return name
    return None


def _finest(rasters: dict[str, Raster], assumed: str | None) -> str:
    """Among rasters about as fine as the finest, one whose grid the most share, so that the fewest are resampled."""
    sizes = {name: math.prod(raster.cell_lengths(assumed)) ** 0.5 for name, raster in rasters.items()}
    grids = {
        name: (raster.width, raster.height, round(sizes[name], 3))
        for name, raster in rasters.items()
        if sizes[name] <= _SAME_SIZE * min(sizes.values())
    }
    shared = Counter(grids.values())
    return max(grids, key=lambda name: (shared[grids[name]], grids[name][0] * grids[name][1]))


def _missing_crs(
    raster: Raster,
    assumed: str | None,
    rasters: dict[str, Raster],
    inventory: Source | None,
    sources: Sources,
    notices: list[Notice],
) -> str | None:
    if raster.looks_like_degrees and not systems.is_degrees(assumed):
        notices.append(Notice.of("crs_degrees", file=raster.name))
        return WGS84
    if assumed:
        return assumed
    others = [(other.name, other.bounds, other.crs) for other in rasters.values()]
    with contextlib.suppress(InputError):
        others += [(inventory.name, *_extent(inventory, sources))] if inventory else []
    for name, (left, bottom, right, top), crs in others:
        if crs and systems.overlaps((left - 1e-9, bottom - 1e-9, right + 1e-9, top + 1e-9), raster.bounds):
            notices.append(Notice.of("crs_borrowed", file=raster.name, other=name, crs=systems.crs_label(crs)))
            return crs
    notices.append(Notice.of("crs_missing", file=raster.name))
    return None


def _extent(source: Source, sources: Sources) -> tuple[Bounds, str | None]:
    from lsm_core.readers.vectors import read_features

    layer = open_raster(source) if source.is_raster else read_features(source, sources.cache)
    left, bottom, right, top = layer.bounds
    if not isinstance(layer, Raster) and systems.is_degrees(layer.crs) and right - left > 180:
        import shapely

        longitudes = shapely.get_coordinates(layer.geometry)[:, 0] % 360
        if np.ptp(longitudes) < 180:  # It lies on both sides of the 180th meridian.
            left, right = float(longitudes.min()), float(longitudes.max())
    return (left, bottom, right, top), layer.crs


def _grid_for(
    name: str,
    bounds: Bounds,
    own_crs: str | None,
    wanted_crs: str | None,
    cell_size: float | None,
    raster: Raster | None,
    notices: list[Notice],
) -> Grid:
    own_size = min(raster.cell_lengths(own_crs)) if raster else 0
    if cell_size and cell_size < max(_SMALLEST_CELL, min(1, own_size / _MOST_REFINEMENT)):
        raise LimitError(f"The cell size is {cell_size:g}, which looks like degrees.", remedies.CELLS_IN_METRES)
    if own_crs and not abs(systems.centre_in_degrees(bounds, own_crs)[1]) <= 90:
        raise CoverageError(
            f"{name}: its coordinates are no place on Earth in {systems.crs_label(own_crs)}.", remedies.TRUE_CRS
        )
    crs = wanted_crs or own_crs
    if crs and own_crs:
        in_wanted = systems.transform_bounds(bounds, own_crs, crs)
        if not systems.is_metric(in_wanted, crs):
            asked, crs = crs, systems.utm_zone(bounds, own_crs)
            notices.append(Notice.of("crs_replaced", asked=systems.crs_label(asked), crs=systems.crs_label(crs)))
    if raster and crs == own_crs and raster.transform.b == raster.transform.d == 0:
        width, height = abs(raster.transform.a), abs(raster.transform.e)
        if max(width, height) < 1.05 * min(width, height) and math.isclose(cell_size or width, width, rel_tol=1e-4):
            return Grid(crs, bounds[0], bounds[3], width, height, raster.width, raster.height)
    left, bottom, right, top = systems.transform_bounds(bounds, own_crs, crs)
    if cell_size is None and raster is None:
        cell_size = float(f"{max(1, math.sqrt((right - left) * (top - bottom) / _CELLS_WITHOUT_RASTER)):.1g}")
        notices.append(Notice.of("cells_chosen", metres=cell_size))
    if cell_size is None:
        assert raster is not None
        lengths = raster.cell_lengths(own_crs)
        # A cell in degrees narrows towards the poles, and gains no detail by it.
        cell_size = float(f"{lengths[1] if systems.is_degrees(own_crs) else min(lengths):.3g}")
    columns, rows = (max(1, math.ceil(length / cell_size - 1e-6)) for length in (right - left, top - bottom))
    return Grid(crs, left, top, cell_size, cell_size, columns, rows)
