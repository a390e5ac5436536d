"""Reports that are piled on one spot, rounded, or said to be far off."""

import re

import numpy as np
import pandas as pd
import pyproj
import pytest
import shapely
from making import CRS, Hills, centre, read_raster, write_features

from lsm_core import InputError
from lsm_core.readers.accuracy import rounding_steps, stated_errors

TO_DEGREES = pyproj.Transformer.from_crs(CRS, 4326, always_xy=True)


@pytest.fixture
def hills(tmp_path):
    site = Hills(tmp_path / "hills", seed=1)
    site.x, site.y = (axis + site.random.uniform(-14, 14, 400) for axis in centre(*np.divmod(site.reported(), 250)))
    return site


@pytest.mark.parametrize("scatter", [0, 40])
def test_one_spot_cannot_outweigh_the_rest(hills, scatter):
    village = np.unravel_index(hills.slope[20:-20, 20:-20].argmin(), (160, 210))
    for axis, at in zip((hills.x, hills.y), centre(*np.add(village, 20)), strict=True):
        axis[:130] = at + hills.random.normal(0, scatter, 130)
    hills.points(hills.x, hills.y, date=pd.date_range("2001-01-01", periods=400, freq="5D"))
    hills.document["inventory"]["date"] = "date"
    result = hills.run()
    assert (
        result.metrics["landslides"]
        == 400
        == pytest.approx(sum(zone["landslides"] for zone in result.metrics["zones"]))
    )
    assert len(np.unique(result.held_out.landslides.landslide_ids)) == pytest.approx(271, abs=5)
    assert hills.true_auc(result) > hills.best_auc - 0.015
    assert (read_raster(result.folder / "zones.tif")[hills.slope < 5] <= 2).all()


@pytest.mark.parametrize(
    ("field", "near", "far"),
    [
        ("location_accuracy", ["exact", "unknown", "50m"], ["1km", "5 km", "25km"]),
        ("location_a", ["Exact"], ["5km", "10km"]),
        ("Uncertainty (km)", [0.01, 0.05], [2, 10]),
        ("Precisión", ["± 20 m", ""], ["1,5 km", "500-1000 m"]),
    ],
)
def test_points_that_may_be_far_off_are_left_out_and_counted(hills, field, near, far):
    hills.points(
        hills.x,
        hills.y,
        **{field: [*np.resize(near, 250), *np.resize(far, 150)], "length": "900 m", "date_accuracy": 365},
    )
    metrics = hills.run("fr", False).metrics
    assert (metrics["landslides"], list(metrics["landslides_left_out"].values())) == (250, [150])
    hills.document["inventory"]["accuracy"] = "none"
    assert hills.run("fr", False).metrics["landslides"] == 400


def test_the_field_can_be_named(hills):
    hills.points(hills.x, hills.y, how=np.resize([10, 3000], 400), who="me")
    assert len(hills.open().landslides) == 400
    hills.document["inventory"]["accuracy"] = "How"
    assert len(hills.open().landslides) == 200
    hills.document["inventory"]["accuracy"] = "who"
    with pytest.raises(InputError, match="holds no distances"):
        hills.run()


def test_lengths_as_people_write_them():
    cells = {"exact": 0, "5km": 5000, "1,000 m": 1000, "1.500 km": 1500, "0,5 km": 500, "<2 miles": 3218.688, 30: 30}
    assert stated_errors(pd.Series(list(cells), name="accuracy")) == pytest.approx(list(cells.values()))


@pytest.mark.parametrize("form", ["degrees", "minutes", "degrees, then projected", "metres"])
def test_rounded_coordinates_are_refused_with_a_cell_size_that_serves(hills, form):
    step = 1 / 60 if form == "minutes" else 0.01
    degrees = [(np.round(axis / step) * step).round(5) for axis in TO_DEGREES.transform(hills.x, hills.y)]
    hills.points(*((hills.x.round(-3), hills.y.round(-3)) if form == "metres" else degrees))
    if form == "degrees, then projected":
        write_features(
            hills.folder / "slides.gpkg", shapely.points(*TO_DEGREES.transform(*degrees, direction="INVERSE"))
        )
        hills.document["inventory"]["path"] = "slides.gpkg"
    with pytest.raises(InputError, match="are rounded") as refusal:
        hills.run()
    hills.document["cell_size"] = int(re.search(r"cell_size = (\d+)", str(refusal.value))[1])
    metrics = hills.run("fr", False).metrics
    assert 500 <= hills.document["cell_size"] <= 1000
    assert set(metrics["landslides_left_out"]) <= {"lie outside the grid", "lie where a factor has no data"}


def test_of_a_mixed_inventory_only_the_rounded_points_go(hills):
    longitude, latitude = (
        np.append(axis[:300].round(5), axis[300:].round(2)) for axis in TO_DEGREES.transform(hills.x, hills.y)
    )
    hills.points(longitude, latitude)
    assert len(hills.open().landslides) == 300


def test_a_slight_rounding_keeps_every_landslide(hills):
    hills.points(*(axis.round(3) for axis in TO_DEGREES.transform(hills.x, hills.y)))
    assert set(hills.open().landslides.left_out) <= {"lie outside the grid"}


@pytest.mark.parametrize("seed", range(5))
def test_a_fine_rounding_is_never_taken_for_a_coarse_one(seed):
    random = np.random.default_rng(seed)
    x, y = random.uniform(10, 11, (2, 10 ** (1 + seed)))
    assert not rounding_steps(x, y, "EPSG:4326").any()
    assert rounding_steps(x.round(3), y.round(3), "EPSG:4326") == pytest.approx(111.2)
    assert rounding_steps(*(np.array([x, y]) * 1e5).round(-1), CRS) == pytest.approx(10)
