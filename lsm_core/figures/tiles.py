"""Web map tiles. They are warped from the study's grid, so every cell lies in its true place."""

from __future__ import annotations

import shutil
import warnings
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np
import rasterio
import shapely
from PIL import Image, ImageDraw

from lsm_core.factors.grid import TILE, Grid, Window
from lsm_core.figures.pictures import png
from lsm_core.figures.styles import Style
from lsm_core.mapping.geotiff import map_bytes, new_geotiff, write_block
from lsm_core.readers.crs import transform
from lsm_core.runtime.arrays import Array
from lsm_core.runtime.threads import map_in_order
from lsm_core.storage.cache import Cache, key_of

WEB_MERCATOR = "EPSG:3857"
_WORLD = 2 * 20037508.342789244
_BLANK = png(np.zeros((1, 1, 4), np.uint8))
_VIEW = "view.tif"

warnings.filterwarnings("ignore", "The dataset has no Overviews")  # A small raster needs none.


def display_crs(grid: Grid) -> str:
    """A grid with no CRS is shown at 0° N, 0° E, where the web map's metres are true."""
    left, bottom, right, top = grid.bounds
    return grid.crs or f"+proj=merc +R=6378137 +x_0={(left + right) / 2} +y_0={(bottom + top) / 2} +units=m"


def viewable_blocks(cache: Cache, key: str, grid: Grid, block: Callable[[Window], Array]) -> Path:
    """A GeoTIFF of any layer for the tile server, made once."""

    def build(folder: Path) -> dict[str, Any]:
        cache.require_room(map_bytes(grid))
        with new_geotiff(folder / _VIEW, replace(grid, crs=display_crs(grid)), "float32", np.nan) as dataset:
            for window, values in zip(grid.blocks(), map_in_order(block, grid.blocks()), strict=True):
                write_block(dataset, window, values.astype(np.float32, copy=False))
        return {}

    return cache.entry(key_of("view", key), build).folder / _VIEW


def viewable_cells(cache: Cache, grid: Grid, cells: list[int]) -> Path:
    def build(folder: Path) -> dict[str, Any]:
        (folder / "cells.wkb").write_bytes(
            shapely.to_wkb(shapely.multipoints(np.column_stack(grid.centres(np.array(cells)))))
        )
        return {}

    return cache.entry(key_of("cells", grid, cells), build).folder / "cells.wkb"


def viewable_result(cache: Cache, file: Path, grid: Grid) -> Path:
    def build(folder: Path) -> dict[str, Any]:
        with rasterio.open(shutil.copyfile(file, folder / _VIEW), "r+") as dataset:
            dataset.crs = display_crs(grid)
        return {}

    return file if grid.crs else cache.entry(key_of("view", file), build).folder / _VIEW


@dataclass(frozen=True)
class RasterTiles:
    file: Path
    style: Style

    def tile(self, zoom: int, x: int, y: int) -> bytes:
        from rio_tiler.errors import TileOutsideBounds
        from rio_tiler.io import Reader

        try:
            with Reader(str(self.file)) as reader:
                cells = reader.tile(x, y, zoom, tilesize=TILE).array[0]
        except TileOutsideBounds:
            return _BLANK
        return png(self.style.paint(cells.astype(np.float32).filled(np.nan)))


@dataclass(frozen=True)
class OutlineTiles:
    """Shapes drawn on the server, so that a hundred thousand of them cost the browser nothing. `file` holds WKB."""

    file: Path
    crs: str
    colour: str = "#10151c"

    def tile(self, zoom: int, x: int, y: int) -> bytes:
        # Drawn at twice the size and reduced, for smooth edges.
        size, span = 2 * TILE, _WORLD / 2**zoom
        left, top, pixel = x * span - _WORLD / 2, _WORLD / 2 - y * span, span / size
        reach = shapely.box(left - 8 * pixel, top - span - 8 * pixel, left + span + 8 * pixel, top + 8 * pixel)
        shapes = web_shapes(self.file, self.crs)
        near = shapes.geometries[np.sort(shapes.query(reach))]
        if not len(near):
            return _BLANK
        image = Image.new("RGBA", (size, size))
        pen = ImageDraw.Draw(image)
        bounds = (shapely.bounds(near) - [left, top, left, top]) / [pixel, -pixel, pixel, -pixel]
        small = np.abs(bounds[:, 2:] - bounds[:, :2]).max(axis=1) < 10
        radius = 6 if len(shapes) < 1000 else 4 if zoom > 12 else 3
        for column, row in (np.unique(((bounds[small, :2] + bounds[small, 2:]) / 4).round(), axis=0) * 2).tolist():
            pen.circle((column, row), radius, self.colour, "white", 1 + (radius > 4))
        for shape in near[~small]:
            outline = (shapely.get_coordinates(getattr(shape, "exterior", shape)) - [left, top]) / [pixel, -pixel]
            pen.line(outline.ravel().tolist(), self.colour, 3)
        return png(np.asarray(image.reduce(2)))


@lru_cache(maxsize=32)
def web_shapes(file: Path, crs: str) -> shapely.STRtree:
    parts = shapely.get_parts(shapely.get_parts(shapely.from_wkb(file.read_bytes())))
    return shapely.STRtree(
        shapely.transform(
            parts, lambda points: np.column_stack(transform(points[:, 0], points[:, 1], crs, WEB_MERCATOR))
        )
    )


Tiles = RasterTiles | OutlineTiles
