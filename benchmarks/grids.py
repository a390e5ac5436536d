"""Synthetic studies of any size: eight factors of every kind, as files on disk."""

from pathlib import Path

import numpy as np
import rasterio
from affine import Affine
from scipy.ndimage import gaussian_filter

MAO_SHAPE = (2095, 2709)
MAO_CELLS = 5_672_922
FACTORS = ("elevation", "slope", "aspect", "curvature", "lithology", "road_distance", "vegetation", "rain")
_PATCH = 1500
_STRIP = 512


def make_study(folder: Path, shape: tuple[int, int], cells: int, landslides: int, methods: list[str]) -> Path:
    """The first `cells` cells have data. Each field is two repeating patches of unequal size, so it never repeats."""
    folder.mkdir(parents=True, exist_ok=True)
    random, (height, width) = np.random.default_rng(0), shape
    transform = Affine(25, 0, 300_000, 0, -25, 4_200_000)

    def field(smoothness: float):
        patches = [gaussian_filter(random.normal(size=(size, size)), smoothness, mode="wrap") for size in (_PATCH, 701)]
        patches = [(patch / patch.std() / np.sqrt(2)).astype("float32") for patch in patches]
        return lambda rows, columns: sum(patch[rows % len(patch), columns % len(patch)] for patch in patches)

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
    for name, values in layers.items():
        dtype, nodata = ("uint8", 0) if name == "lithology" else ("float32", -9999)
        with rasterio.open(
            folder / f"{name}.tif", "w", "GTiff", dtype=dtype, nodata=nodata, bigtiff="if_safer", **profile
        ) as out:
            for top in range(0, height, _STRIP):
                rows, columns = np.arange(top, min(top + _STRIP, height))[:, None], np.arange(width)
                strip = np.where(rows * width + columns < cells, values(rows, columns), nodata)
                out.write(strip.astype(dtype), 1, window=((top, top + len(rows)), (0, width)))
    at = np.divmod(random.integers(cells, size=30 * landslides), width)
    rate = np.exp(steep(*at) + (layers["lithology"](*at) == 2) - np.abs(road(*at)) + 0.4 * wet(*at)).astype(float)
    chosen = random.choice(len(rate), landslides, replace=False, p=rate / rate.sum())
    points = np.column_stack(transform @ (at[1][chosen] + 0.5, at[0][chosen] + 0.5))
    np.savetxt(folder / "landslides.csv", points, "%.1f", ",", header="x,y", comments="")
    lines = ['name = "Benchmark"', "synthetic = true", "[inventory]", 'path = "landslides.csv"']
    lines += [f'[factors.{name}]\npath = "{name}.tif"' for name in FACTORS[:-1]]
    lines += ['[factors.rain]\nlower = "rain_lower.tif"\nupper = "rain_upper.tif"']
    lines += [f'[scenarios.{method}]\nmethod = "{method}"' for method in methods]
    (folder / "study.toml").write_text("\n".join(lines) + "\n")
    return folder
