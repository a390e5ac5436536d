"""Synthetic studies of any size: eight factors of every kind, as files on disk."""

import geopandas
import numpy as np
import rasterio
import shapely
from affine import Affine
from scipy.ndimage import gaussian_filter

from lsm_core.runtime.threads import map_in_order

MAO_SHAPE = (2095, 2709)
MAO_CELLS = 5_672_922
FACTORS = ("elevation", "slope", "aspect", "curvature", "lithology", "road_distance", "vegetation", "rain")
_PATCH = 1500
_STRIP = 256


def make_study(folder, shape, cells, landslides, methods, compress=False, seed=0):
    """The first `cells` cells have data. Each field is two repeating patches of unequal size, so it never repeats."""
    folder.mkdir(parents=True, exist_ok=True)
    random, (height, width) = np.random.default_rng(seed), shape
    transform = Affine(25, 0, 300_000, 0, -25, 4_200_000)

    def field(smoothness: float):
        patches = [gaussian_filter(random.normal(size=(size, size)), smoothness, mode="wrap") for size in (_PATCH, 701)]
        patches = [(patch / patch.std() / np.sqrt(2)).astype("float32") for patch in patches]

        def values(rows, columns):
            if rows.ndim == 1:
                return sum(patch[rows % len(patch), columns % len(patch)] for patch in patches)
            return sum(np.tile(patch[rows[:, 0] % len(patch)], width // len(patch) + 1)[:, :width] for patch in patches)

        return values

    hills, steep, facing, bend, rock, road, green, wet, swing = map(field, (30, 3, 4, 1.5, 40, 25, 8, 60, 50))
    layers = {
        "elevation": lambda *at: 1200 + 200 * hills(*at),
        "slope": lambda *at: np.abs(22 + 9 * steep(*at)),
        "aspect": lambda *at: 150 * facing(*at) % 360,
        "curvature": bend,
        "lithology": lambda *at: np.digitize(rock(*at), [-1, -0.3, 0.3, 1]) + 1,
        "road_distance": lambda *at: 900 * np.abs(road(*at)),
        "vegetation": lambda *at: 55 + 12 * green(*at),
        "rain_lower": lambda *at: 130 + 15 * wet(*at),
        "rain_upper": lambda *at: 190 + 15 * wet(*at) + 20 * np.abs(swing(*at)),
    }
    profile = {"width": width, "height": height, "count": 1, "crs": "EPSG:32649", "transform": transform, "tiled": True}
    # To fit on a disk, a compressed study is stored as whole numbers with a scale.
    profile |= {"compress": "zstd", "zstd_level": 1, "predictor": 2} if compress else {}

    def write(name):
        dtype, nodata = ("uint8", 0) if name == "lithology" else ("int16" if compress else "float32", -9999)
        scale = 0.1 if compress and name == "curvature" else 1
        with rasterio.open(
            folder / f"{name}.tif", "w", "GTiff", dtype=dtype, nodata=nodata, bigtiff="if_safer", **profile
        ) as out:
            out.scales = [scale]
            for top in range(0, height, _STRIP):
                rows, columns = np.arange(top, min(top + _STRIP, height))[:, None], np.arange(width)
                strip = (layers[name](rows, columns) / scale).astype(dtype)
                strip.ravel()[max(0, cells - top * width) :] = nodata
                out.write(strip, 1, window=((top, top + len(rows)), (0, width)))

    list(map_in_order(write, list(layers)))
    at = np.divmod(random.integers(cells, size=30 * landslides), width)
    rate = np.exp(steep(*at) + (layers["lithology"](*at) == 2) - np.abs(road(*at)) + 0.4 * wet(*at)).astype(float)
    chosen = random.choice(len(rate), landslides, replace=False, p=rate / rate.sum())
    points = np.column_stack(transform @ (at[1][chosen] + 0.5, at[0][chosen] + 0.5))
    np.savetxt(folder / "landslides.csv", points, "%.1f", ",", header="x,y", comments="")
    inventory = "landslides.gpkg" if landslides >= 100_000 else "landslides.csv"
    if inventory.endswith("gpkg"):
        polygons = shapely.buffer(shapely.points(points), random.uniform(8, 50, landslides), quad_segs=3)
        geopandas.GeoSeries(polygons, crs=profile["crs"]).to_file(folder / inventory)
    lines = ['name = "Benchmark"', "synthetic = true", "[inventory]", f'path = "{inventory}"']
    lines += [f'[factors.{name}]\npath = "{name}.tif"' for name in FACTORS[:-1]]
    lines += ['[factors.rain]\nlower = "rain_lower.tif"\nupper = "rain_upper.tif"']
    lines += [f'[scenarios.{method}]\nmethod = "{method}"' for method in methods]
    (folder / "study.toml").write_text("\n".join(lines) + "\n")
    return folder


def tile_at(latitude, longitude, zoom):
    """The column and row of a web map tile."""
    north = np.arcsinh(np.tan(np.radians(latitude))) / np.pi
    return int((longitude + 180) / 360 * 2**zoom), int((1 - north) / 2 * 2**zoom)
