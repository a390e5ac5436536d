import numpy as np
import pytest
import rasterio
from affine import Affine
from making import CELL, LEFT, TOP, TRANSFORM, Site, centre, write_raster
from pyproj import CRS, Geod, Transformer
from scipy.ndimage import binary_erosion

ROWS, COLUMNS = np.indices((80, 100))


def inner(values, margin=6):
    """Away from the rim of the data, where resampling has neighbours on one side only."""
    return values[binary_erosion(np.isfinite(values), iterations=margin)]


def eastward_plane(transform, crs, shape, degrees=20):
    """Heights that rise eastwards at a known angle on the ground."""
    rows, columns = np.indices(shape)
    longitude, latitude = Transformer.from_crs(crs, 4326, always_xy=True).transform(
        *(transform @ (columns + 0.5, rows + 0.5))
    )
    metres = Geod(ellps="WGS84").inv(np.full(shape, longitude.min() - 1e-3), latitude, longitude, latitude)[2]
    return (500 + metres * np.tan(np.radians(degrees))).astype("float32")


GRIDS = {
    "degrees at 39 N": (Affine(1 / 3600, 0, 17.5, 0, -1 / 3600, 39.03), "EPSG:4326"),
    "web mercator": (Affine(40, 0, 1_700_000, 0, -40, 7_000_000), "EPSG:3857"),
    "10 by 30 m": (Affine(10, 0, LEFT, 0, -30, TOP), "EPSG:32633"),
    "south up": (Affine(30, 0, LEFT, 0, 30, TOP), "EPSG:32633"),
    "rotated": (TRANSFORM @ Affine.rotation(25), "EPSG:32633"),
}


@pytest.mark.parametrize("name", GRIDS)
def test_a_tilted_plane_has_its_true_slope_and_aspect_on_any_grid(site, name):
    transform, crs = GRIDS[name]
    site.raster("elevation", eastward_plane(transform, crs, (120, 120)), transform=transform, crs=crs)
    site.derive("slope", "aspect")
    assert inner(site.layer("slope")) == pytest.approx(20, abs=0.05)
    assert inner(site.layer("aspect")) == pytest.approx(270, abs=2)


@pytest.mark.parametrize(("keys", "unit"), [({}, 0.3048), ({"height_unit": "metres"}, 1)])
def test_a_model_in_feet(site, keys, unit):
    transform = Affine(100, 0, 6_500_000, 0, -100, 1_900_000)
    site.raster(
        "elevation",
        eastward_plane(transform, "EPSG:2229", site.shape) / np.float32(unit),
        keys,
        transform=transform,
        crs="EPSG:2229",
    )
    site.derive("slope")
    assert inner(site.layer("slope")) == pytest.approx(20, abs=0.05)
    library = site.open().library
    assert library.plan.grid.cell_size == pytest.approx(30.5)
    assert any(notice.code == "heights_in_feet" for notice in library.layers("slope")[0].notices) == (unit != 1)


def test_scale_and_offset(site):
    site.raster("rain", (ROWS * 100 + COLUMNS).astype("int16"), nodata=5)
    with rasterio.open(site.folder / "rain.tif", "r+") as dataset:
        dataset.scales, dataset.offsets = [0.1], [100]
    assert site.layer("rain")[0, 4:7] == pytest.approx([100.4, np.nan, 100.6], nan_ok=True)


def test_coarse_rainfall_is_interpolated_onto_fine_terrain(site):
    site.raster("elevation", 500 + site.field())
    coarse = Affine(1000, 0, LEFT - 2000, 0, -1000, TOP + 2000)
    site.raster("rain", np.tile(np.arange(8, dtype="float32") * 100 + 1000, (8, 1)), transform=coarse)
    assert site.layer("rain") == pytest.approx(1150 + (COLUMNS + 0.5) * 3, abs=0.01)


@pytest.mark.parametrize("size", [7, 30, 70])
def test_class_codes_are_never_mixed(site, size):
    site.raster("elevation", 500 + site.field())
    site.raster(
        "lithology",
        site.random.choice(np.array([13, 17], "uint8"), (450, 450)),
        transform=Affine(size, 0, LEFT - 11, 0, -size, TOP + 13),
    )
    assert set(np.unique(site.layer("lithology"))) == {13, 17}


def test_finer_cells_are_pooled_by_mean_and_by_mode(site):
    site.raster("elevation", 500 + site.field())
    fine = site.random.random((240, 300)).astype("float32")
    site.raster("measure", fine, transform=TRANSFORM @ Affine.scale(1 / 3))
    classes = np.full((240, 300), 4, "uint8")
    classes[1::3, 1::3] = 9
    classes[:120] = 9
    site.raster("classes", classes, transform=TRANSFORM @ Affine.scale(1 / 3))
    assert site.layer("measure") == pytest.approx(fine.reshape(80, 3, 100, 3).mean(axis=(1, 3)), abs=1e-5)
    assert (site.layer("classes") == np.where(ROWS < 40, 9, 4)).all()


def test_directions_average_through_north_and_flat_stays_flat(site):
    site.raster("elevation", 500 + site.field())
    angles = np.tile(np.array([350, 30], "float32"), (160, 100))
    angles[:20] = -1
    site.raster("aspect", angles, transform=TRANSFORM @ Affine.scale(0.5))
    assert site.layer("aspect") == pytest.approx(np.where(ROWS < 10, -1, 10), abs=1e-3)


def test_a_layer_in_another_crs_lands_in_its_true_place(site):
    site.raster("elevation", 500 + site.field())
    transform = Affine(0.0003, 0, 14.99, 0, -0.0003, 39.04)
    rows, columns = np.indices((200, 200))
    x, y = Transformer.from_crs(4326, 32633, always_xy=True).transform(*(transform @ (columns + 0.5, rows + 0.5)))
    site.raster("place", (x - LEFT + 2 * (TOP - y)).astype("float32"), transform=transform, crs="EPSG:4326")
    x, y = centre(ROWS, COLUMNS)
    assert site.layer("place") == pytest.approx(x - LEFT + 2 * (TOP - y), abs=0.05)


SPELLINGS = ["EPSG:32633", CRS(32633).to_wkt("WKT1_ESRI"), "+proj=utm +zone=33 +datum=WGS84 +units=m"]


@pytest.mark.parametrize("seed", range(8))
def test_the_same_data_in_any_format_tiling_or_row_order_gives_the_same_layer(tmp_path, seed):
    site = Site(tmp_path, seed=seed)
    heights = np.round(800 + 90 * site.field())
    heights[site.random.random(site.shape) < 0.02] = np.nan
    site.raster("elevation", heights)
    site.derive("slope")
    site.document["cell_size"] = [30, 45][seed % 2]
    expected = site.layer("elevation"), site.layer("slope")
    driver, suffix = [("GTiff", "tif"), ("AAIGrid", "asc"), ("HFA", "img"), ("SAGA", "sdat")][seed // 2]
    row, column = site.random.integers(10, 70, 2)
    paths = []
    for top, bottom, left, right in site.random.permutation(
        [(0, row + 1, 0, 100), (row, 80, 0, column), (row, 80, column, 100)]
    ):
        part, transform = (
            np.nan_to_num(heights[top:bottom, left:right], nan=-9999),
            TRANSFORM @ Affine.translation(left, top),
        )
        if driver == "GTiff":
            part, transform = part[::-1], transform @ Affine.translation(0, len(part)) @ Affine.scale(1, -1)
        paths.append(
            write_raster(
                tmp_path / f"tile_{top}_{left}.{suffix}",
                part,
                transform,
                site.random.choice(SPELLINGS),
                driver,
                nodata=-9999,
            ).name
        )
    site.document["factors"]["elevation"]["path"] = paths
    assert site.open().library.plan.grid.left == LEFT
    assert site.layer("elevation") == pytest.approx(expected[0], abs=1e-3, nan_ok=True)
    assert site.layer("slope") == pytest.approx(expected[1], abs=1e-3, nan_ok=True)


def test_srtm_tiles(site):
    heights = np.tile(np.arange(300, 1501), (1201, 1)).astype(">i2")
    heights[600, 600] = -32768
    for name in ("N38E015.hgt", "N38E016.hgt"):
        heights.tofile(site.folder / name)
    site.document |= {"cell_size": 500, "factors": {"elevation": {"path": ["N38E015.hgt", "N38E016.hgt"]}}}
    grid, values = site.open().library.plan.grid, site.layer("elevation")
    assert (grid.crs, grid.width) == ("EPSG:32633", pytest.approx(352, abs=2))
    assert (np.nanmin(values), np.nanmax(values)) == pytest.approx((300, 1500), abs=8)


def test_the_grid_is_the_elevation_models_else_the_finest(site):
    site.raster("coarse", site.field(), transform=TRANSFORM @ Affine.scale(2))
    site.raster("fine", site.field())
    assert site.open().library.plan.grid.cell_size == CELL
    site.raster("dem", 500 + site.field(), transform=TRANSFORM @ Affine.scale(3))
    assert site.open().library.plan.grid.cell_size == 3 * CELL
    assert site.open(cell_size=50).library.plan.grid.cell_size == 50
