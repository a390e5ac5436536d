"""True north, datums, the 180th meridian and the sea."""

import io
import re
import zipfile

import numpy as np
import pyproj
import pytest
import shapely
from affine import Affine
from making import CELL, Site, centre, read_raster, susceptibility, write_features, write_raster
from PIL import Image

from lsm_core.export.gis import zone_kmz
from lsm_core.readers.crs import normal_crs

ROWS, COLUMNS = np.indices((80, 100))


def grid_at(crs, longitude, latitude):
    x, y = pyproj.Transformer.from_crs(4326, crs, always_xy=True).transform(longitude, latitude)
    transform = Affine(CELL, 0, round(x), 0, -CELL, round(y))
    back = pyproj.Transformer.from_crs(crs, 4326, always_xy=True)
    return transform, back.transform(*(transform @ (COLUMNS + 0.5, ROWS + 0.5)))


@pytest.mark.parametrize(
    ("crs", "longitude", "latitude"), [("EPSG:3413", 15, 70), ("EPSG:3031", -120, -72), ("EPSG:32633", 17.9, 62)]
)
def test_a_slope_that_falls_towards_true_south_faces_south(site, crs, longitude, latitude):
    transform, (_, latitudes) = grid_at(crs, longitude, latitude)
    site.raster(
        "elevation", (1000 + 40_000 * (latitudes - latitudes.min())).astype("float32"), transform=transform, crs=crs
    )
    site.derive("aspect", "northness", "eastness")
    assert site.open().crs == crs
    assert site.layer("aspect") == pytest.approx(180, abs=0.05)
    assert site.layer("northness") == pytest.approx(-1, abs=1e-4)
    assert site.layer("eastness") == pytest.approx(0, abs=1e-3)


@pytest.mark.parametrize("datum", [None, "unknown", "D_unknown"])
def test_no_datum_is_invented(datum):
    text = pyproj.CRS("+proj=utm +zone=36 +ellps=intl +units=m").to_wkt("WKT1_GDAL")
    crs = normal_crs(re.sub(r'DATUM\["[^"]*"', f'DATUM["{datum}"', text) if datum else text)
    assert not crs.startswith("EPSG")
    assert pyproj.Transformer.from_crs(crs, 4326, always_xy=True).transform(500_000, 0) == pytest.approx(
        (33, 0), abs=1e-7
    )


def test_a_known_system_under_another_name_keeps_its_code():
    assert normal_crs("+proj=utm +zone=43 +datum=WGS84") == "EPSG:32643"
    assert normal_crs(pyproj.CRS(23036).to_wkt("WKT1_ESRI")) == "EPSG:23036"


@pytest.mark.parametrize(
    ("crs", "place", "amount"),
    [
        ("EPSG:2382", (111, 31), "about 100 m"),
        ("EPSG:2434", (111, 31), "about 100 m"),
        ("EPSG:3828", (121, 23.5), "about 850 m"),
        ("+proj=utm +zone=36 +ellps=intl", (33, 39), "100 m to 1 km"),
        ("EPSG:4546", (111, 31), None),
        ("EPSG:23036", (33, 39), None),
    ],
)
def test_a_ballpark_shift_is_named_with_its_size(site, crs, place, amount):
    transform, degrees = grid_at(crs, *place)
    site.raster("signal", site.field(), transform=transform, crs=crs)
    cells = site.random.choice(8000, 60, replace=False)
    write_features(site.folder / "slides.gpkg", shapely.points(*(axis.ravel()[cells] for axis in degrees)), "EPSG:4326")
    site.document["inventory"] = {"path": "slides.gpkg"}
    said = [notice for notice in site.run("fr", False).metrics["notices"] if notice.startswith("slides.gpkg")]
    assert [amount in notice for notice in said] == [True] * bool(amount)


@pytest.mark.parametrize("lefts", [(179.9,), (-180.1,), (179.9, -180.0)], ids=["past 180", "before -180", "two tiles"])
def test_a_raster_in_degrees_across_180_is_mapped_whole(site, lefts):
    east = np.broadcast_to(179.9 + 0.002 * (np.arange(100) + 0.5), (80, 100))
    for number, (left, part) in enumerate(zip(lefts, np.split(east, len(lefts), axis=1), strict=True)):
        write_raster(
            site.folder / f"{number}.tif",
            (1000 * (part - 179)).astype("float32"),
            Affine(0.002, 0, left, 0, -0.002, -16.7),
            "EPSG:4326",
        )
    site.document["factors"]["east"] = {"path": [f"{number}.tif" for number in range(len(lefts))]}
    world = np.broadcast_to(np.abs(np.arange(720) - 359.5), (360, 720)).astype("float32")
    site.raster(
        "world",
        world + np.arange(360, dtype="float32")[:, None],
        transform=Affine(0.5, 0, -180, 0, -0.5, 90),
        crs="EPSG:4326",
    )
    halves = [shapely.box(179.91, -16.85, 180, -16.71), shapely.box(-180, -16.85, -179.91, -16.71)]
    write_features(site.folder / "area.gpkg", halves, "EPSG:4326")
    longitudes = site.random.uniform(179.92, 180.08, 100)
    site.points((longitudes + 180) % 360 - 180, site.random.uniform(-16.84, -16.72, 100))
    study = site.open(area="area.gpkg")
    result, values = study.run(validate=False), study.factor("east")
    assert result.metrics["landslides"] == 100
    assert result.metrics["cells"] * study.grid.cell_km2 == pytest.approx(0.18 * 106.6 * 0.14 * 110.7, rel=0.03)
    x, y = study.transform @ tuple(np.indices(values.shape)[::-1] + 0.5)
    true = pyproj.Transformer.from_crs(study.crs, 4326, always_xy=True).transform(x, y)[0] % 360
    assert np.abs(values - 1000 * (true - 179)).max() < 0.5
    with zipfile.ZipFile(io.BytesIO(zone_kmz(study.results()["default"]))) as kmz:
        west, east = (float(re.search(f"<{side}>(.*?)<", kmz.read("doc.kml").decode())[1]) for side in ("west", "east"))
        assert (west, east) == pytest.approx((179.91, 180.09), abs=0.01)
        assert (np.asarray(Image.open(kmz.open("zones-0.png")))[..., 3] > 0).mean() > 0.9


def coast(site, sea_level=0):
    heights = np.maximum((300 + 60 * site.field(4)) * np.clip((ROWS - 45 + 5 * site.field(6)) / 15, 0, 1), 0).round()
    site.raster("elevation", np.where(heights > 0, heights, sea_level).astype("int16"))
    site.raster("soil", site.field())
    site.derive("slope")
    site.landslides(np.where(heights > 0, 0, np.nan), 200)
    return heights == 0


@pytest.mark.parametrize("sea_level", [0, -2])
@pytest.mark.parametrize("factors", [None, ["soil"]])
def test_the_sea_is_not_mapped_by_any_scenario(site, factors, sea_level):
    sea = coast(site, sea_level)
    result = site.run("fr", factors=factors)
    assert np.array_equal(np.isnan(read_raster(result.folder / "zones.tif")), sea)
    assert result.metrics["corrections"]["sea_km2"] == pytest.approx(sea.sum() * 0.0009)
    assert np.array_equal(site.open().factor("soil").mask, sea)


def test_the_user_can_say_that_it_is_land(site):
    coast(site)
    site.run("fr")
    assert not site.open(map_sea=True).result("test").is_current
    assert not np.isnan(susceptibility(site.run("fr"))).any()


def test_a_report_in_the_sea_is_left_out_and_counted(site):
    coast(site)
    site.points(*centre([2, *range(66, 78)], [5, *range(20, 80, 5)]))
    assert site.run("fr", False).metrics["landslides_left_out"] == {"lie in the sea": 1}


@pytest.mark.parametrize("kind", ["plain at 3 m", "polder in whole metres"])
def test_real_plains_are_mapped(tmp_path, kind):
    site = Site(tmp_path)
    plain = np.full(site.shape, 3.0) if kind == "plain at 3 m" else (0.7 * site.field(2)).round()
    site.raster("elevation", np.where(ROWS < 50, plain, 200 + 50 * site.field()).astype("int16"))
    assert not site.open().factor("elevation").mask.any()
