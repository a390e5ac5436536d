import io

import numpy as np
import pytest
from grids import tile_at
from making import write_raster
from PIL import Image
from rasterio.warp import transform

from lsm_core.factors.grid import Grid
from lsm_core.figures.styles import Swatches
from lsm_core.figures.tiles import RasterTiles, tile_corner
from lsm_core.figures.web_map import corners_of

STYLE = Swatches(tuple(range(1, 10)), tuple(f"#0{code}0000" for code in range(1, 10)), ("",) * 9)
PLACES = {
    "EPSG:32643": (73.3, 34.5),
    "EPSG:32717": (-79.1, -4.0),
    "EPSG:3413": (-20.0, 72.0),
    "EPSG:32760": (180.0, -16.8),
}


@pytest.mark.parametrize(("zoom", "patch", "agreement"), [(16, 1, 0.999), (13, 1, 0.99), (8, 150, 0.95)])
@pytest.mark.parametrize("crs", PLACES)
def test_each_pixel_shows_the_cell_under_it(tmp_path, crs, zoom, patch, agreement):
    (x,), (y,) = transform("EPSG:4326", crs, [PLACES[crs][0]], [PLACES[crs][1]])
    grid = Grid(crs, x - 22_000, y + 13_000, 30, 30, 1500, 900)
    codes = np.random.default_rng(0).integers(10, size=(900 // patch, 1500 // patch)).repeat(patch, 0).repeat(patch, 1)
    tiles = RasterTiles(
        write_raster(tmp_path / "a.tif", codes.astype("uint8"), grid.transform, crs, nodata=0), grid, STYLE
    )
    for offset in (-0.01, 0.01):
        column, row = tile_at(PLACES[crs][1], PLACES[crs][0] + offset, zoom)
        left, top, span = tile_corner(zoom, column % 2**zoom, row)
        pixels = (np.arange(256) + 0.5) * span / 256
        east, north = transform("EPSG:3857", crs, *(axis.ravel() for axis in np.meshgrid(left + pixels, top - pixels)))
        cells = grid.cells_at(np.array(east), np.array(north))
        expected = np.where(cells < 0, 0, codes.ravel()[cells])
        shown = np.asarray(Image.open(io.BytesIO(tiles.tile(zoom, column % 2**zoom, row))))[..., 0].ravel()
        assert (shown == expected)[(shown > 0) | (expected > 0)].mean() > agreement
    (_, west), (_, east) = corners_of(grid)
    assert west < PLACES[crs][0] < east < west + 3
