import io
import json
import zipfile

import numpy as np
import pytest
import shapely
from affine import Affine
from making import TRANSFORM, centre, write_features, write_raster

import lsm_core
from lsm_core.storage.workspace import Workspace
from lsm_core.study_setup.intake import add_uploads

FEATURES = {
    "01_semicolon_decimal_comma/Landslide.csv": (4493, (7239819.70, 2262837.18, 7276444.70, 2278987.18), ["crs"]),
    "03_xlsx_swapped_lat_lon/landslide.xlsx": (5, (101.2472, 1.2406, 110.6923, 4.3716), ["layer"]),
    "05_kml_with_sightseeing_tour/LANSLIDE_INVENTORY_NIGULSARI.kml": (5, (76.8914, 31.5485, 78.1402, 31.9140), []),
    "06_geojson_null_as_1e308/DeslizamientoSismo_Col.geojson": (178, (-79.9, 0.799, -71.06, 11.24), []),
    "07_zip_no_prj_two_layers/inventoryShape.zip": (47, (17.237, 1896.747, 15016.084, 14966.863), ["crs"]),
    "08_shp_no_prj_invalid_polygons/landslides.shp": (209, (712367.5, 9557247.5, 715717.5, 9561367.5), ["crs"]),
    "09_one_multipolygon/all_slides_multip.shp": (767, (750828.6, 1669079.3, 854016.7, 1792136.8), []),
    "14_csv_lost_decimal_points/Eventos_SI_MM.csv": (547, (-76.6349, 3.3153, -76.5337, 3.5019), []),
    "15_csv_not_utf8/NasaDS.csv": (1692, (-117.3092, -10.1258, -45.601, 45.4257), []),
}
RASTERS = {
    "11_arcinfo_grid/spi_rc": (2364, 1288, 364_903, 1, 9, "EPSG:24345"),
    "16_dem_zero_as_nodata/Elevasi.tif": (706, 1312, 634_629, 245, 3172, "EPSG:32749"),
}


@pytest.fixture
def inspect(lsm):
    def run(path):
        status, output, errors = lsm("inspect", path, "--json")
        assert (status, lsm("inspect", path)[0]) == (0, 0), errors
        return json.loads(output)

    return run


@pytest.mark.parametrize("name", FEATURES)
def test_awkward_features(shared, inspect, name):
    count, bounds, questions = FEATURES[name]
    facts = inspect(shared / "messy" / name)
    assert (facts["count"], [question["key"] for question in facts["questions"]]) == (count, questions)
    assert facts["bounds"] == pytest.approx(bounds, rel=1e-7, abs=1e-3 if questions == ["crs"] else 1e-4)


@pytest.mark.parametrize("name", RASTERS)
def test_awkward_rasters(shared, inspect, name):
    facts = inspect(shared / "messy" / name)
    assert tuple(facts[key] for key in ("width", "height", "valid_cells", "min", "max", "crs")) == RASTERS[name]


def test_an_export_that_was_cut_short(shared, lsm):
    status, _, errors = lsm("inspect", shared / "messy/12_zip_macosx_empty_shx/auckland_landcover.zip")
    assert (status, "empty or damaged" in errors) == (2, True)


@pytest.mark.parametrize(
    ("name", "factors", "landslides"), [("ecuador", 20, 175), ("pakistan_balakot", 20, 3815), ("india_raigad", 10, 125)]
)
def test_init_then_run_on_real_folders(copy_of, lsm, tmp_path, name, factors, landslides):
    folder = copy_of(name)
    status, output, _ = lsm("init", folder)
    assert (status, output.count("Question")) == (0, 0)
    assert lsm("init", folder)[0] == 2
    assert lsm("run", folder, "--out", tmp_path / "out")[0] == 0
    metrics = json.loads((tmp_path / "out/default/metrics.json").read_text())
    assert (len(metrics["factors"]), metrics["landslides"]) == (factors, landslides)
    assert metrics["auc"] > metrics["slope_auc"] + 0.02


def test_init_on_a_folder_of_mismatched_layers(site, lsm):
    folder, heights = site.folder, 800 + 50 * site.field(4)
    write_raster(folder / "tiles/dem_west.tif", heights[:, :60])
    write_raster(folder / "tiles/dem_east.tif", heights[:, 60:], TRANSFORM @ Affine.translation(60, 0))
    for name in ("rain 2.5km.tif", "pente_é.tif", "坡度.tif"):
        write_raster(folder / name, 20 + site.field())
    write_raster(folder / "scene.tif", np.stack([site.field(), site.field()]))
    for bound, shift in (("min", 0), ("max", 9)):
        write_raster(folder / f"wet_{bound}.tif", heights + np.float32(shift))
    write_raster(folder / "landslide_density.tif", site.field())
    spots = shapely.points(*centre(*site.random.integers(80, size=(2, 40))))
    write_features(folder / "site.gpkg", spots[:25], layer="landslides_2019")
    write_features(folder / "site.gpkg", shapely.buffer(spots[25:], 20), layer="landslides_2020")
    write_features(folder / "site.gpkg", [shapely.LineString([centre(0, 0), centre(70, 90)])], layer="roads")
    write_features(folder / "site.gpkg", [shapely.box(*centre(79.5, -0.5), *centre(-0.5, 89.5))], layer="boundary")
    with zipfile.ZipFile(folder / "more.zip", "w") as zipped:
        for name in ("soil.tif", "depth.tif"):
            zipped.write(write_raster(folder.parent / name, site.field()), f"deep/down/{name}")
    (folder / "broken.tif").write_bytes(b"")
    status, output, _ = lsm("init", folder)
    assert (status, output.count("Not read")) == (0, 1)
    study = lsm_core.open_study(folder)
    assert set(study.spec.factors) == {
        "elevation",
        "rain_2_5km",
        "pente_é",
        "坡度",
        "scene_band_1",
        "scene_band_2",
        "wet",
        "roads_distance",
        "soil",
        "depth",
    }
    assert study.library.kind("wet") == "interval"
    metrics = study.run().metrics
    assert (metrics["cells"], metrics["landslides"]) == (80 * 90, 40)


def test_a_kmz(site, inspect):
    write_features(site.folder / "doc.kml", [shapely.Point(15, 39), shapely.Point(15.1, 39.1)], 4326)
    with zipfile.ZipFile(site.folder / "places.kmz", "w") as zipped:
        zipped.write(site.folder / "doc.kml", "doc.kml")
    assert inspect(site.folder / "places.kmz")["bounds"] == pytest.approx([15, 39, 15.1, 39.1])


def test_uploads_in_several_goes_and_a_replacement(site):
    def upload(*files):
        return add_uploads(
            lsm_core.open_study(study), [(name, io.BytesIO((site.folder / file).read_bytes())) for name, file in files]
        )

    study = Workspace.default().new_study("Uploads")
    site.ordinary()
    write_features(site.folder / "slides.shp", shapely.points(*centre(range(20), range(20))))
    assert upload(("../../rain.tif", "signal.tif"), ("slides.shp", "slides.shp")) == []
    assert lsm_core.open_study(study).spec.inventory is None
    assert upload(*((f"slides.{suffix}",) * 2 for suffix in ("shx", "dbf", "prj"))) == []
    assert len(lsm_core.open_study(study).landslides) == 20
    assert len(upload(("rain.tif", "landslides.csv"), ("notes.docx", "landslides.csv"))) == 2
    assert (study.parent / "data/rain.tif").read_bytes() == (site.folder / "signal.tif").read_bytes()
    assert upload(("rain.tif", "noise.tif")) == []
    assert list(lsm_core.open_study(study).spec.factors) == ["rain"]
    assert (
        next((study.parent / "data/.replaced").glob("*/rain.tif")).read_bytes()
        == (site.folder / "signal.tif").read_bytes()
    )
