"""An undeclared value is missing only where it stands well apart from the rest."""

import numpy as np
import pytest
from making import write_raster
from scipy.ndimage import distance_transform_edt

from lsm_core.errors import AmbiguousFileError, InputError

ROWS, COLUMNS = np.indices((80, 100))
BORDER = np.hypot(ROWS - 40, COLUMNS - 50) > 36


def notices(site, name):
    return " ".join(map(str, site.open().library.layers(name)[0].notices))


@pytest.mark.parametrize("marker", [-9999, -32768, -3.4e38, 3.4028235e38, 0, np.nan, np.inf, 65535, -999])
@pytest.mark.parametrize("name", ["elevation", "rain"])
def test_an_undeclared_border(site, marker, name):
    values = np.round(900 + 150 * site.field(6))
    site.raster(name, np.where(BORDER, marker, values).astype("float32"))
    assert site.layer(name) == pytest.approx(np.where(BORDER, np.nan, values), nan_ok=True)
    assert ("read as no data" in notices(site, name)) == (abs(marker) < 1e30)


@pytest.mark.parametrize(
    ("marker", "dtype"), [(-1, "int16"), (255, "uint8"), (-9999, "int16"), (0, "uint8"), (-128, "int8")]
)
def test_an_undeclared_border_round_classes(site, marker, dtype):
    site.raster("geology", np.where(BORDER, marker, np.digitize(site.field(), [-1, 0, 1]) + 1).astype(dtype))
    assert (np.isnan(site.layer("geology")) == BORDER).all()
    assert list(site.open().library.factor("geology").categories) == [1, 2, 3, 4]


def real_values(site):
    return {
        "road_distance": 30 * distance_transform_edt(COLUMNS != 0),
        "stream_distance": 30 * distance_transform_edt(site.field(1) < 1.2),
        "elevation": np.maximum(4 * (COLUMNS - 30) + 6 * site.field(), 0).round(),
        "dem": np.maximum(9 * (36 - np.hypot(ROWS - 40, COLUMNS - 50)) + 3 * site.field(), 0),
        "slope": np.where(BORDER, 0, np.abs(12 * site.field())),
        "aspect": np.where(BORDER, -1, site.random.uniform(0, 360, site.shape)),
        "curvature_class": np.digitize(site.field(), [-0.5, 0.5]) - 1,
        "forest": ~BORDER,
        "landcover": np.digitize(site.field(), [-1, 0, 1]),
        "soil": np.array([1, 2, 3, 99])[np.digitize(site.field(), [-1, 0, 1])],
        "greenness": np.clip(200 + 40 * site.field(), 0, 255).round(),
        "depression": 40 * site.field() - 100,
    }


def test_real_zeros_and_flat_ground_stay_data(site):
    for name, values in real_values(site).items():
        site.document["factors"].clear()
        site.raster(name, values.astype("float32"))
        assert site.layer(name) == pytest.approx(values.astype(float)), name


def test_declared_nodata_and_its_override(site):
    values = 30 * distance_transform_edt(COLUMNS != 50).astype("float32")
    site.raster("declared", values, nodata=0)
    site.raster("overridden", values, {"nodata": -9999}, nodata=0)
    site.raster("stated", values, {"nodata": [30, 60]})
    assert [np.isnan(site.layer(name)).sum() for name in ("declared", "overridden", "stated")] == [80, 0, 320]


def test_one_void_in_a_large_raster_that_is_only_sampled(site):
    heights = np.tile(np.arange(2000, dtype="int16") + 500, (1500, 1))
    heights[77, 5] = -32768
    site.raster("elevation", heights)
    assert np.argwhere(np.isnan(site.layer("elevation"))).tolist() == [[77, 5]]


def test_a_small_footprint_is_named_with_its_cost(site):
    cells = site.landslides(site.raster("whole", site.field()))
    site.raster("patch", site.field()[:20])
    lost = (cells >= 2000).sum()
    assert (
        f"No data in Patch costs 6,000 cells (75% of the area) and {lost} of the landslides."
        in site.run(validate=False).metrics["notices"]
    )
    assert site.run(validate=False, factors=["whole"]).metrics["cells"] == 8000


def test_layers_with_no_crs_take_that_of_the_others(site):
    site.raster("elevation", 500 + site.field(), crs=None)
    site.landslides(site.raster("signal", site.field()))
    assert site.open().library.plan.grid.crs == "EPSG:32633"
    assert site.run().auc > 0.7


def test_a_mislabelled_layer_is_placed_and_can_be_relabelled(site):
    site.raster("elevation", 500 + site.field())
    values = site.raster("signal", site.field(), crs="EPSG:32635")
    with pytest.raises(InputError, match=r"lies at 39\.02° N, 27\.02° E.*grid at 39\.02° N, 15\.02° E"):
        site.layer("signal")
    site.document["factors"]["signal"]["crs"] = 32633
    assert np.array_equal(site.layer("signal"), values)


def test_bands_are_asked_about_and_class_names_come_from_the_attribute_table(site):
    site.raster("scene", np.stack([np.ones(site.shape), (COLUMNS > 50) + 1]).astype("uint8"))
    with pytest.raises(AmbiguousFileError, match='Set "band"'):
        site.layer("scene")
    site.document["factors"]["scene"]["band"] = 2
    table = "<FieldDefn><Name>Value</Name></FieldDefn><FieldDefn><Name>Class</Name></FieldDefn>"
    table += "<Row><F>1</F><F>Forest</F></Row><Row><F>2</F><F>Field</F></Row>"
    (site.folder / "scene.tif.aux.xml").write_text(
        "<PAMDataset><PAMRasterBand "
        f'band="2"><GDALRasterAttributeTable>{table}</GDALRasterAttributeTable></PAMRasterBand></PAMDataset>'
    )
    assert site.open().library.factor("scene").categories == {1: "Forest", 2: "Field"}


def test_a_file_that_points_at_another_is_refused(site):
    write_raster(site.folder / "other.tif", site.field())
    source = '<SimpleSource><SourceFilename relativeToVRT="1">other.tif</SourceFilename></SimpleSource>'
    (site.folder / "pointer.tif").write_text(
        '<VRTDataset rasterXSize="9" rasterYSize="9"><VRTRasterBand dataType="Float32" '
        f'band="1">{source}</VRTRasterBand></VRTDataset>'
    )
    site.document["factors"]["pointer"] = {"path": "pointer.tif"}
    with pytest.raises(InputError, match="not of the type that its extension says"):
        site.layer("pointer")
