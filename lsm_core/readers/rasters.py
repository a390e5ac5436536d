"""Opens one band of a raster, or of several tiles, and reads windows of it as float32 with NaN for missing cells."""

from __future__ import annotations

import math
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import rasterio
import rasterio.shutil
from affine import Affine
from rasterio._err import CPLE_BaseError
from rasterio.enums import ColorInterp, Interleaving, MaskFlags
from rasterio.errors import NotGeoreferencedWarning, RasterioError

from lsm_core.errors import AmbiguousFileError, LimitError, UnreadableFileError
from lsm_core.readers.crs import WGS84, Bounds, could_be_degrees, ground_lengths, is_degrees, nearest_turn, normal_crs
from lsm_core.readers.external_links import check_before_opening, check_raster
from lsm_core.readers.formats import check_parts, files_of, raster_driver
from lsm_core.readers.names import find_name
from lsm_core.readers.sources import Source
from lsm_core.runtime.arrays import Array
from lsm_core.runtime.limits import limits
from lsm_core.storage.cache import Cache, key_of
from lsm_core.text import counted

STRIP_CELLS = 4_000_000
_LONGEST_SIDE = 2_000_000
_MOST_BANDS = 20_000
# No real raster compresses this well. Under the second number, even an empty one is cheap to read.
_MOST_CELLS_PER_BYTE, _ALWAYS_PLAUSIBLE = 10_000, 100_000_000
# Writers round the largest float32 in many ways, and no measurement comes near it.
_HUGE = 1e30

warnings.filterwarnings("ignore", category=NotGeoreferencedWarning)


@dataclass(frozen=True)
class Tile:
    """`variable` picks one of the several rasters in a NetCDF file."""

    path: Path
    top: int
    left: int
    height: int
    width: int
    variable: str = ""


@dataclass(frozen=True)
class Raster:
    """`missing` holds the stored values that mean no data; None leaves that to what each tile declares."""

    name: str
    tiles: tuple[Tile, ...]
    band: int
    crs: str | None
    transform: Affine
    height: int
    width: int
    unit: str
    declared_nodata: float | None
    missing: tuple[float, ...] | None = None
    undeclared: tuple[float, ...] = ()

    @property
    def bounds(self) -> Bounds:
        x, y = self.transform @ (np.array([0, 0, self.width, self.width]), np.array([0, self.height, 0, self.height]))
        return (float(x.min()), float(y.min()), float(x.max()), float(y.max()))

    @property
    def looks_like_degrees(self) -> bool:
        corners = np.array(self.bounds)
        # Only climate data, which NetCDF holds, has cells of whole degrees.
        largest = 10 if raster_driver(self.tiles[0].path) == "netCDF" else 0.01
        return bool(could_be_degrees(corners[::2], corners[1::2]).all()) and abs(self.transform.determinant) < largest

    def cell_lengths(self, crs: str | None = None) -> list[float]:
        """A cell's width and height in metres on the ground. `crs` is taken if the raster shows none."""
        across, down = self.transform.column_vectors[:2]
        crs = self.crs or (WGS84 if self.looks_like_degrees else crs)
        lengths = ground_lengths(self.bounds, crs, across, down) if crs else [math.nan]
        return lengths if np.isfinite(lengths).all() else [math.hypot(*across), math.hypot(*down)]

    def read(self, rows: slice, columns: slice, scaled: bool = True) -> Array:
        """The window may reach beyond the raster. With `scaled`, the file's scale and offset are applied."""
        return self.read_bands([self.band], rows, columns, scaled)[0]  # type: ignore[no-any-return]

    def read_bands(self, bands: Sequence[int], rows: slice, columns: slice, scaled: bool = True) -> Array:
        values = np.full((len(bands), rows.stop - rows.start, columns.stop - columns.start), np.nan, np.float32)
        for tile in self.tiles:
            top, bottom = max(rows.start, tile.top), min(rows.stop, tile.top + tile.height)
            left, right = max(columns.start, tile.left), min(columns.stop, tile.left + tile.width)
            if top < bottom and left < right:
                window = ((top - tile.top, bottom - tile.top), (left - tile.left, right - tile.left))
                parts = values[:, top - rows.start : bottom - rows.start, left - columns.start : right - columns.start]
                # Looking up the file's own CRS can take longer than reading the window.
                with opened(tile.path, self.name, tile.variable, GDAL_GEOREF_SOURCES="PAM") as dataset:
                    self._read_tile(dataset, bands, window, parts, scaled)
        return values

    @np.errstate(over="ignore", invalid="ignore")
    def _read_tile(self, dataset: Any, bands: Sequence[int], window: object, parts: Array, scaled: bool) -> None:
        # Each of these asks every band, and a series has thousands.
        nodata, flags, scales, offsets = dataset.nodatavals, dataset.mask_flag_enums, dataset.scales, dataset.offsets
        has_alpha = dataset.colorinterp[-1] == ColorInterp.alpha  # GDAL makes a mask only of an unsigned one.
        for band, into, stored in zip(bands, parts, dataset.read(list(bands), window=window), strict=True):
            values = stored.astype(np.float32, copy=False)
            valid = np.abs(values) < _HUGE
            for value in (*(self.missing if self.missing is not None else [nodata[band - 1]]), *self.undeclared):
                if value is not None:
                    valid &= (values != np.float32(value)) if stored.dtype.kind == "f" else (stored != value)
            if has_alpha:
                valid &= dataset.read(dataset.count, window=window) > 0
            if MaskFlags.per_dataset in flags[band - 1]:
                valid &= dataset.read_masks(band, window=window) > 0
            scale, offset = scales[band - 1], offsets[band - 1]
            np.copyto(into, stored * scale + offset if scaled and (scale, offset) != (1, 0) else values, where=valid)

    def values_at(self, x: Array, y: Array) -> Array:
        """Of the cells that hold the places, which are in the raster's own CRS."""
        with np.errstate(invalid="ignore"):
            column, row = np.floor(~self.transform @ (x, y))
        inside = np.flatnonzero((row >= 0) & (row < self.height) & (column >= 0) & (column < self.width))
        row, column, values = row[inside].astype(int), column[inside].astype(int), np.full(len(x), np.nan)
        strips = row // max(1, STRIP_CELLS // self.width)
        for here in (strips == strip for strip in np.unique(strips)):
            rows, columns = (slice(at[here].min(), at[here].max() + 1) for at in (row, column))
            values[inside[here]] = self.read(rows, columns)[row[here] - rows.start, column[here] - columns.start]
        return values


def _damaged(name: str) -> UnreadableFileError:
    return UnreadableFileError(
        f"{name}: this raster is damaged, cut short or not of the type that its extension says. "
        "Export it again from your GIS as a GeoTIFF, or get a fresh copy."
    )


@contextmanager
def opened(path: Path, name: str, variable: str = "", **settings: str) -> Iterator[Any]:
    try:
        with (
            rasterio.Env(GDAL_CACHEMAX=64 * 2**20, **settings),
            rasterio.open(f'NETCDF:"{path}":{variable}' if variable else path, driver=raster_driver(path)) as dataset,
        ):
            yield dataset
    except (RasterioError, CPLE_BaseError, UnicodeDecodeError, rasterio.errors.CRSError) as error:
        raise _damaged(name) from error


def variables_of(source: Source) -> list[str]:
    """The rasters in a NetCDF file that has several."""
    path = source.datasets[0]
    check_parts(path, source.name)
    check_before_opening(path, source.name)
    if raster_driver(path) != "netCDF":
        return []
    with opened(path, source.name) as dataset:
        found = [
            text.rpartition(":")[2] for key, text in dataset.tags(ns="SUBDATASETS").items() if key.endswith("NAME")
        ]
    return [name for name in found if not name.endswith(("bnds", "bounds"))]


def _variable(source: Source) -> str:
    variables = variables_of(source)
    if variables and source.reading.layer:
        return find_name(source.reading.layer[0], variables, source.name, "layer")
    if len(variables) > 1:
        cause = f"{source.name}: it holds several variables."
        raise AmbiguousFileError(cause, "layer", f"one of: {', '.join(variables)}", variables)
    return "".join(variables)


@contextmanager
def opened_first(source: Source) -> Iterator[Any]:
    """The source's first dataset, checked."""
    with opened(source.datasets[0], source.name, _variable(source)) as dataset:
        if not 0 < dataset.count <= _MOST_BANDS:
            raise LimitError(
                f"{source.name}: a raster must have from 1 to {_MOST_BANDS:,} bands. Export those you need."
            )
        yield dataset


def band_names(source: Source) -> dict[int, str]:
    """The data bands by number. A band with no description has an empty name."""
    with opened_first(source) as dataset:
        bands = zip(dataset.indexes, dataset.descriptions, dataset.colorinterp, strict=True)
        return {number: name or "" for number, name, colour in bands if colour != ColorInterp.alpha}


def has_colour_bands(source: Source) -> bool:
    with opened_first(source) as dataset:
        return ColorInterp.green in dataset.colorinterp and dataset.dtypes[0] == "uint8" and dataset.count <= 4


def open_raster(source: Source) -> Raster:
    bands = band_names(source)
    band = source.reading.band or 1
    if band not in bands or (len(bands) > 1 and source.reading.band is None):
        wanted = "the number of the band that you mean, from 1"
        raise AmbiguousFileError(
            f"{source.name}: it has {counted(len(bands), 'band')}.", "band", wanted, map(str, bands)
        )
    parts = [_open_tile(source, path, band) for path in source.datasets]
    raster = parts[0] if len(parts) == 1 else _join_tiles(source, parts)
    size, most = f"{raster.width:,} × {raster.height:,} cells", limits().raster_cells
    if raster.height * raster.width > most or max(raster.height, raster.width) > _LONGEST_SIDE:
        raise LimitError(
            f"{source.name}: it has {size}, and the limit is {most:,} in all and {_LONGEST_SIDE:,} a side. Clip it to "
            "your area."
        )
    cells = sum(tile.height * tile.width for tile in raster.tiles)
    if cells > _ALWAYS_PLAUSIBLE and cells > _MOST_CELLS_PER_BYTE * (stored := _stored_bytes(source)):
        raise LimitError(
            f"{source.name}: it declares {size} but holds only {stored:,} bytes, so it is damaged or nearly empty. "
            "Clip it to your area, or get a fresh copy."
        )
    return raster


def with_random_access(raster: Raster, source: Source, cache: Cache) -> Raster:
    """To reach a row of an ESRI ASCII grid, all rows before it must be parsed. So it is read from a cached copy."""

    def copied(number: int, tile: Tile) -> Tile:
        def build(folder: Path) -> dict[str, Any]:
            cache.require_room(4 * tile.height * tile.width)
            with opened(tile.path, raster.name) as dataset:
                rasterio.shutil.copy(dataset, folder / "copy.tif", driver="GTiff")
            return {}

        return replace(tile, path=cache.entry(key_of("copy", source.digest, number), build).folder / "copy.tif")

    tiles = (
        copied(number, tile) if raster_driver(tile.path) == "AAIGrid" else tile
        for number, tile in enumerate(raster.tiles)
    )
    return replace(raster, tiles=tuple(tiles))


def _stored_bytes(source: Source) -> int:
    return sum(file.stat().st_size for path in source.datasets for file in files_of(path))


def _open_tile(source: Source, path: Path, band: int) -> Raster:
    variable = _variable(replace(source, datasets=(path,)))
    with opened(path, source.name, variable) as dataset:
        check_raster(dataset, path, source.name)
        if band > dataset.count or "complex" in dataset.dtypes[band - 1]:
            raise _damaged(source.name)
        # GDAL reads what is lacking of bare cells as zeros.
        size = dataset.count * dataset.height * dataset.width * np.dtype(dataset.dtypes[0]).itemsize
        if dataset.driver in ("ENVI", "EHdr", "RST") and path.stat().st_size < size:
            raise _damaged(source.name)
        # GDAL decodes a whole block, of all bands if they are interleaved, to read one cell of it.
        together = dataset.count if dataset.interleaving == Interleaving.pixel else 1
        if math.prod(dataset.block_shapes[band - 1]) * together > limits().block_cells:
            raise LimitError(f"{source.name}: it is stored in pieces too large to read. Export it as a tiled GeoTIFF.")
        if (
            dataset.transform.is_identity
            or dataset.transform.is_degenerate
            or not np.isfinite(dataset.transform[:6]).all()
        ):
            raise UnreadableFileError(
                f"{source.name}: this is a plain picture with no coordinates. Export it from your GIS as a GeoTIFF, "
                "or add its world file (.tfw)."
            )
        declared = dataset.crs.to_wkt(version="WKT2_2019") if dataset.crs else None
        return Raster(
            name=source.name,
            tiles=(Tile(path, 0, 0, dataset.height, dataset.width, variable),),
            band=band,
            crs=normal_crs(source.reading.crs or declared, source.name),
            transform=dataset.transform,
            height=dataset.height,
            width=dataset.width,
            unit=(dataset.units[band - 1] or "").lower(),
            declared_nodata=dataset.nodatavals[band - 1],
            missing=None if source.reading.nodata is None else tuple(source.reading.nodata),
        )


def lattice_offset(first: Affine, second: Affine, height: int, width: int) -> tuple[int, int] | None:
    """Row and column in `first` of the corner of `second`, if the cells of the two coincide."""
    corners = np.array([0.0, width, 0]), np.array([0.0, 0, height])
    column, row = ~first @ (second @ corners)
    left, top = round(column[0]), round(row[0])
    drift = max(np.abs(column - corners[0] - left).max(), np.abs(row - corners[1] - top).max())
    return (top, left) if drift < 0.01 else None


def _join_tiles(source: Source, parts: list[Raster]) -> Raster:
    first = parts[0]
    if is_degrees(first.crs):  # Tiles either side of the 180th meridian are neighbours.
        lefts = np.array([part.transform.c for part in parts])
        shifts = nearest_turn(lefts, lefts[0]) - lefts
        parts = [
            replace(part, transform=Affine.translation(shift, 0) @ part.transform)
            for part, shift in zip(parts, shifts, strict=True)
        ]
    offsets = [lattice_offset(first.transform, part.transform, part.height, part.width) for part in parts]
    placed = [offset for offset, part in zip(offsets, parts, strict=True) if offset and part.crs == first.crs]
    if len(set(placed)) < len(parts):
        raise AmbiguousFileError(
            f"{source.name}: these rasters are not tiles of one grid. Merge them in your GIS, or use one.",
            "layer",
            "the one that you mean",
            [path.stem for path in source.datasets],
        )
    top, left = min(offset[0] for offset in placed), min(offset[1] for offset in placed)
    tiles = tuple(
        replace(part.tiles[0], top=row - top, left=column - left)
        for (row, column), part in zip(placed, parts, strict=True)
    )
    return replace(
        first,
        tiles=tiles,
        transform=first.transform @ Affine.translation(left, top),
        height=max(tile.top + tile.height for tile in tiles),
        width=max(tile.left + tile.width for tile in tiles),
    )
