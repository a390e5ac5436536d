"""Resamples a raster onto the grid, in the way that suits its kind."""

from __future__ import annotations

import math
from dataclasses import dataclass
from functools import reduce

import numpy as np
from affine import Affine
from rasterio.enums import Resampling
from rasterio.io import MemoryFile
from rasterio.vrt import WarpedVRT

from lsm_core.factors.grid import Grid, Window, shape_of
from lsm_core.readers.crs import is_degrees, nearest_turn, transform
from lsm_core.readers.rasters import Raster, lattice_offset
from lsm_core.runtime.arrays import Array
from lsm_core.runtime.threads import chunks
from lsm_core.schema import Kind

FLAT = -1.0
_MOST_SOURCE_CELLS = 8_000_000
# Where a cell of the grid spans this many source cells or more, sampling would skip some, so they are pooled.
_POOLING_RATIO = 1.5
# GDAL needs a CRS even when only the cells change.
_ANY_CRS = "EPSG:3857"


@dataclass(frozen=True)
class Alignment:
    """`crs` is the one that the raster is taken to be in. Its values are multiplied by `factor`."""

    raster: Raster
    crs: str | None
    grid: Grid
    kind: Kind
    factor: float = 1.0
    signed_angles: bool = False

    def block(self, window: Window) -> Array:
        part = self.grid.part(window)
        same_crs = self.crs == part.crs or None in (self.crs, part.crs)
        offset = lattice_offset(self.raster.transform, part.transform, part.height, part.width) if same_crs else None
        if offset:
            return self._read((slice(offset[0], offset[0] + part.height), slice(offset[1], offset[1] + part.width)))
        source = self._source_window(part)
        if source is None:
            return np.full((part.height, part.width), np.nan, np.float32)
        if math.prod(shape_of(source)) > _MOST_SOURCE_CELLS and part.size > 1:
            return self._in_quarters(window)
        return self._resample(self._read(source), source, part, same_crs)

    def _read(self, window: Window) -> Array:
        values = self.raster.read(*window)
        if self.factor != 1:
            values *= np.float32(self.factor)
        if self.kind == "circular":
            return values % 360 if self.signed_angles else np.where(values < 0, np.float32(FLAT), values % 360)
        return values

    def _in_quarters(self, window: Window) -> Array:
        def halves(span: slice) -> list[slice]:
            length = span.stop - span.start
            return [slice(span.start + half.start, span.start + half.stop) for half in chunks(length, -(-length // 2))]

        return np.block([[self.block((rows, columns)) for columns in halves(window[1])] for rows in halves(window[0])])

    def _in_source_cells(self, x: Array, y: Array) -> tuple[Array, Array]:
        x, y = transform(x, y, self.grid.crs, self.crs)
        if is_degrees(self.crs):
            x = nearest_turn(x, (self.raster.bounds[0] + self.raster.bounds[2]) / 2)
        with np.errstate(invalid="ignore"):
            column, row = ~self.raster.transform @ (x, y)
        return column, row

    def _source_window(self, part: Grid) -> Window | None:
        left, bottom, right, top = part.bounds
        column, row = self._in_source_cells(*np.meshgrid(np.linspace(left, right, 21), np.linspace(bottom, top, 21)))
        placed = np.isfinite(column) & np.isfinite(row)
        if not placed.any():
            return None
        rows, columns = (
            slice(max(0, math.floor(at[placed].min()) - 3), min(length, math.ceil(at[placed].max()) + 3))
            for at, length in ((row, self.raster.height), (column, self.raster.width))
        )
        return (rows, columns) if rows.start < rows.stop and columns.start < columns.stop else None

    def _resampling(self) -> Resampling:
        x, y = self.grid.centres(np.full(3, self.grid.height // 2 * self.grid.width + self.grid.width // 2))
        column, row = self._in_source_cells(
            x + np.array([0, 1, 0]) * self.grid.cell_width, y + np.array([0, 0, 1]) * self.grid.cell_height
        )
        pooled = np.hypot(column[1:] - column[0], row[1:] - row[0]).min() >= _POOLING_RATIO
        if self.kind == "categorical":
            return Resampling.mode if pooled else Resampling.nearest
        return Resampling.average if pooled else Resampling.bilinear

    def _resample(self, values: Array, source: Window, part: Grid, same_crs: bool) -> Array:
        if self.kind != "circular":
            return np.asarray(self._warp(values[None], source, part, same_crs)[0])
        # 350° and 10° average to north, not south.
        sloping, angle = np.where(np.isnan(values), np.nan, values != FLAT).astype(np.float32), np.radians(values)
        east, north, share = self._warp(
            np.stack([np.sin(angle), np.cos(angle), np.ones_like(angle)]) * sloping, source, part, same_crs
        )
        return np.where(share < 0.5, np.float32(FLAT), np.degrees(np.arctan2(east, north)) % 360)

    def _warp(self, bands: Array, source: Window, part: Grid, same_crs: bool) -> Array:
        """GDAL looks for longitudes from -180° to 180° only, so what lies beyond is also offered a full turn away."""
        corner = self.raster.transform @ Affine.translation(source[1].start, source[0].start)
        ends = [corner.c, (corner @ bands.shape[:0:-1])[0]] if is_degrees(self.crs) else [0]
        turns = [turn for turn in (-360, 0, 360) if min(ends) + turn < 180 and max(ends) + turn > -180]
        warped = [self._warp_from(bands, Affine.translation(turn, 0) @ corner, part, same_crs) for turn in turns]
        return reduce(np.fmax, warped)

    def _warp_from(self, bands: Array, corner: Affine, part: Grid, same_crs: bool) -> Array:
        count, height, width = bands.shape
        from_crs, to_crs = (_ANY_CRS, _ANY_CRS) if same_crs else (self.crs, part.crs)
        with MemoryFile() as memory:
            with memory.open("GTiff", width, height, count, from_crs, corner, "float32", np.nan) as copy:
                copy.write(bands)
            # GDAL's usual tolerance of 1/8 cell, and its kernel width guessed for each chunk, both stripe a slope map.
            with (
                memory.open() as dataset,
                WarpedVRT(
                    dataset, crs=to_crs, transform=part.transform, width=part.width, height=part.height,
                    resampling=self._resampling(), tolerance=1e-4, XSCALE=1, YSCALE=1,
                ) as warped,
            ):  # fmt: skip
                return np.asarray(warped.read())
