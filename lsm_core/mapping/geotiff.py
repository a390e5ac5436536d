"""Writes tiled GeoTIFFs on a grid."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import rasterio
from rasterio.enums import Resampling

from lsm_core.factors.grid import TILE, Grid
from lsm_core.runtime.threads import thread_count

NODATA = -9999.0
# A smaller raster is read whole about as fast as its overviews are written.
_OVERVIEW_CELLS = 16_000_000
# Up to 32 MB. Compressing saves about a third of a ranking, and takes as long as all the rest of a quick run.
_UNCOMPRESSED_CELLS = 8_000_000


@contextmanager
def new_geotiff(path: Path, grid: Grid, dtype: str, nodata: float | None, description: str = "") -> Iterator[Any]:
    profile = {"width": grid.width, "height": grid.height, "count": 1, "crs": grid.crs, "transform": grid.transform}
    layout: dict[str, object] = {"tiled": True, "blockxsize": TILE, "blockysize": TILE}
    if dtype != "float32" or grid.size > _UNCOMPRESSED_CELLS:
        layout |= {"compress": "deflate", "zlevel": 1}
    with (
        rasterio.Env(GDAL_CACHEMAX=128 * 2**20, GDAL_PAM_ENABLED=False, ZLEVEL_OVERVIEW=1),
        rasterio.open(
            path, "w", "GTiff", dtype=dtype, nodata=nodata, bigtiff="if_safer", num_threads=thread_count(),
            **profile, **layout,
        ) as dataset,
    ):  # fmt: skip
        dataset.set_band_description(1, description)
        yield dataset
        if grid.size > _OVERVIEW_CELLS:
            steps = [4**level for level in range(1, 8) if max(grid.width, grid.height) / 4**level >= TILE / 2]
            dataset.build_overviews(steps, Resampling.nearest)


def write_block(dataset: Any, window: tuple[slice, slice], values: Any) -> None:
    dataset.write(values[None], window=tuple((span.start, span.stop) for span in window))
