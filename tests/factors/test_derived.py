import os
import shutil
import subprocess

import numpy as np
import pytest
import shapely
from making import CELL, LEFT, TOP, Site, centre, read_raster, write_features, write_raster
from scipy import ndimage

from lsm_core.factors.catalogue import TERRAIN_SET
from lsm_core.factors.classes import classes_of
from lsm_core.factors.table import Factor
from lsm_core.factors.terrain import Terrain
from lsm_core.methods.coding import Ranks

ROWS, COLUMNS = np.indices((80, 100))
CENTRES = shapely.points(*centre(ROWS, COLUMNS))


def hills(site):
    return site.raster(
        "elevation",
        900 + 60 * site.field(5) + 4 * site.field(1) + np.float32(2) * np.arange(site.shape[1], dtype="float32"),
    )


@pytest.mark.parametrize(
    ("derive", "mode"), [("slope", "slope"), ("aspect", "aspect"), ("tpi", "TPI"), ("roughness", "roughness")]
)
def test_agrees_with_gdaldem(site, derive, mode):
    if not shutil.which("gdaldem") and not os.environ.get("CI"):
        pytest.skip("gdaldem is not installed")
    hills(site)
    site.derive(derive)
    subprocess.run(["gdaldem", mode, "-q", "elevation.tif", "reference.tif"], cwd=site.folder, check=True)
    difference = (site.layer(derive) - read_raster(site.folder / "reference.tif"))[1:-1, 1:-1]
    assert np.abs((difference + 180) % 360 - 180).max() < (0.1 if derive == "aspect" else 1e-3)


def test_curvatures_of_a_dome(site):
    x, y = (COLUMNS - 50.3) * CELL, (ROWS - 40.3) * CELL
    site.raster("elevation", (2000 - 3e-4 * x**2 - 1e-4 * y**2).astype("float32"))
    site.derive("curvature", "plan_curvature", "profile_curvature")
    assert site.layer("curvature")[1:-1, 1:-1] == pytest.approx(0.08, abs=1e-4)
    # On the east flank the fall line runs east, and the contours north.
    assert (site.layer("profile_curvature")[40, 90], site.layer("plan_curvature")[40, 90]) == pytest.approx(
        (0.06, 0.02), abs=1e-4
    )


def test_slope_holds_to_the_edge_and_round_holes_and_level_ground_is_flat(site):
    heights = (100 + CELL * np.minimum(COLUMNS, 60)).astype("float32")
    heights[20:25, 20:25] = np.nan
    site.raster("elevation", heights)
    site.derive("slope", "aspect", "eastness")
    assert site.layer("slope")[:, :59] == pytest.approx(45 + 0 * heights[:, :59], nan_ok=True)
    assert site.layer("aspect")[5, [5, 80]].tolist() == [270, -1]
    assert site.layer("eastness")[5, [5, 80]].tolist() == [-1, 0]


def test_windowed_factors_agree_with_scipy(site):
    heights = hills(site).astype(float)
    site.derive("tpi", "relief", "relative_height", radius=60)
    lowest, highest = ndimage.minimum_filter(heights, 5), ndimage.maximum_filter(heights, 5)
    assert site.layer("tpi")[6:-6, 6:-6] == pytest.approx(
        (heights - ndimage.gaussian_filter(heights, 2, truncate=3))[6:-6, 6:-6], abs=1e-3
    )
    assert site.layer("relief") == pytest.approx(highest - lowest, abs=1e-3)
    assert site.layer("relative_height") == pytest.approx((heights - lowest) / (highest - lowest), abs=1e-3)
    assert site.open().library.title("tpi") == "Topographic position, 60 m"


@pytest.mark.parametrize(
    ("derive", "radius"), sorted({part for part in TERRAIN_SET.values() if part[1]} | {("curvature", 0), ("aspect", 0)})
)
def test_blocks_leave_no_seams(site, derive, radius):
    hills(site)
    terrain = Terrain(site.open().library.layers("elevation")[0], derive, radius)
    parts = [
        [terrain.block((rows, columns)) for columns in (slice(0, 37), slice(37, 100))]
        for rows in (slice(0, 51), slice(51, 80))
    ]
    assert np.block(parts) == pytest.approx(terrain.block((slice(0, 80), slice(0, 100))), abs=1e-4)


def test_a_grid_wider_than_a_block_is_whole(tmp_path):
    site = Site(tmp_path, (300, 4300))
    values = site.raster("measure", site.random.random(site.shape, "float32"))
    assert len(site.open().library.plan.grid.blocks()) == 4
    assert np.array_equal(site.layer("measure"), values)


def test_terrain_and_flow_are_derived_before_clipping(site):
    hills(site)
    site.document["terrain_from"] = "elevation"
    whole = {name: site.layer(name) for name in TERRAIN_SET}
    write_features(site.folder / "area.gpkg", [shapely.box(LEFT + 600, TOP - 1500, LEFT + 2100, TOP - 300)])
    site.document["area"] = "area.gpkg"
    for name, values in whole.items():
        assert site.layer(name) == pytest.approx(values[10:50, 20:70], abs=1e-4), name


def test_a_factor_of_the_study_wins_over_the_terrain_set(site):
    hills(site)
    own = site.raster("slope", site.field())
    assert len(site.open(terrain_from="elevation").scenario().factors) == len(TERRAIN_SET) + 1
    assert np.array_equal(site.layer("slope"), own)


@pytest.mark.parametrize("shape", ["points", "lines", "polygons"])
def test_distance_is_exact_also_to_features_beyond_the_grid(site, shape):
    hills(site)
    spots = np.stack(centre(*site.random.uniform(-40, 130, (2, 6, 4))), axis=-1)
    features = {
        "points": shapely.multipoints,
        "lines": shapely.linestrings,
        "polygons": lambda spots: shapely.buffer(shapely.points(spots[:, 0]), 500),
    }[shape](spots)
    write_features(site.folder / "near.gpkg", features)
    site.document["factors"]["near"] = {"path": "near.gpkg", "derive": "distance"}
    assert site.layer("near") == pytest.approx(shapely.distance(CENTRES, shapely.union_all(features)), abs=1e-2)


def test_line_density(site):
    hills(site)
    line = shapely.LineString([centre(40, -100), centre(40, 200)])
    write_features(site.folder / "roads.gpkg", [line])
    site.document["factors"]["roads"] = {"path": "roads.gpkg", "derive": "density", "radius": 600}
    assert site.layer("roads")[40] == pytest.approx(1.2 / (np.pi * 0.36), rel=0.04)
    assert (site.layer("roads")[:15] == 0).all()


def test_polygons_with_a_field(site):
    hills(site)
    boxes = [
        shapely.box(LEFT + 300 * left, TOP - 2400, LEFT + 300 * right, TOP) for left, right in ((0, 2), (2, 5), (5, 9))
    ]
    write_features(
        site.folder / "rocks.shp", boxes, rock=["Shale", "Granite", "shale "], code=[13, 17, 13], depth=[0.5, 1.5, 2.5]
    )
    site.document["factors"] |= {
        field: {"path": "rocks.shp", "field": field.upper()} for field in ("rock", "code", "depth")
    }
    library = site.open().library
    assert [library.factor("rock").categories[code] for code in site.layer("rock")[0, [0, 30, 60]]] == [
        "Shale",
        "Granite",
        "Shale",
    ]
    assert library.factor("code").categories.keys() == {13, 17}
    assert library.kind("depth") == "continuous"
    assert site.layer("depth")[0, [19, 20, 89, 90]] == pytest.approx([0.5, 1.5, 2.5, np.nan], nan_ok=True)


def test_vegetation_index_from_two_bands_or_two_files(site):
    hills(site)
    red, infrared = bands = site.random.integers(300, 4000, (2, 80, 100)).astype("uint16")
    for name, values in (("scene", bands), ("red", red), ("infrared", infrared)):
        write_raster(site.folder / f"{name}.tif", values)
    site.document["factors"]["bands"] = {"derive": "ndvi", "path": "scene.tif", "red": 1, "near_infrared": 2}
    site.document["factors"]["files"] = {"derive": "ndvi", "red": "red.tif", "near_infrared": "infrared.tif"}
    for name in ("bands", "files"):
        assert site.layer(name) == pytest.approx((infrared - red.astype(float)) / (infrared + red), abs=1e-6)


def test_known_rainfall_between_and_at_gauges(site):
    hills(site)
    x, y = centre(40, 50)
    rows = [(x + 1000, y, 20, 100), (x - 2000, y, 40, 160), (x, y + 2000, 60, 130)]
    (site.folder / "gauges.csv").write_text(
        "x,y,Jul min,Jul max\n" + "".join(",".join(map(str, row)) + "\n" for row in rows)
    )
    site.document["factors"]["rain"] = {"path": "gauges.csv", "derive": "gauges", "month": 7}
    assert (site.layer("rain")[40, 50], site.layer("rain", 1)[40, 50]) == pytest.approx((30, 115))
    (site.folder / "gauges.csv").write_text(
        f"x,y,year,month,rain\n{x},{y},2001,7,55\n{x},{y},2002,July,95\n{x},{y},2002,8,500\n{x + 900},{y},2001,7,10\n"
    )
    assert (site.layer("rain")[40, 50], site.layer("rain", 1)[40, 50]) == pytest.approx((55, 95))


@pytest.mark.parametrize("rule", ["quantile", "equal", "natural"])
def test_classes_match_numpy(rule):
    values = np.random.default_rng(0).gamma(2, size=5000).astype("float32")
    classes = classes_of(Factor("factor", "continuous"), values, 8, rule)
    assert len(classes) == 8
    assert classes.classify(values).tolist() == np.digitize(values, classes.edges).tolist()
    assert (set(np.bincount(classes.classify(values))) == {625}) == (rule == "quantile")


def test_a_value_that_fills_most_of_the_area_still_leaves_other_classes():
    values = np.append(np.zeros(950), np.arange(1, 51)).astype("float32")
    assert classes_of(Factor("factor", "continuous"), values).classify(np.float32([0, 1, 50])).tolist() == [0, 1, 1]


def test_directions_and_categories_have_their_own_classes():
    directions = classes_of(Factor("aspect", "circular"), None)
    assert [directions.labels[step] for step in directions.classify(np.float32([350, 10, 90, -1]))] == [
        "North",
        "North",
        "East",
        "Flat",
    ]
    rocks = classes_of(Factor("rock", "categorical", categories={13: "a", 17: "b"}), None)
    assert rocks.classify(np.float32([13, 15, 17, 2])).tolist() == [0, 2, 1, 2]


def test_ranks_match_numpy_interpolation():
    values = np.random.default_rng(0).lognormal(size=3000).astype("float32")
    ranks = Ranks.of(values[:2000])
    assert ranks(values) == pytest.approx(np.interp(values, ranks.knots, ranks.shares), abs=1e-5)
