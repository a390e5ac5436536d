"""Factors that were made from the inventory."""

import shutil

import numpy as np
import pytest
import shapely
from making import CELL, Hills, Site, centre, susceptibility, write_features, write_raster
from scipy import ndimage
from sklearn.ensemble import RandomForestClassifier

import lsm_core
from lsm_core import InputError
from lsm_core.sampling import background
from lsm_core.study_setup.intake import add_uploads


def earlier_map(site, marks):
    table = np.column_stack([site.slope.ravel(), site.heights.ravel(), *map(np.ravel, np.gradient(site.heights))])
    rows = np.append(np.flatnonzero(marks), site.random.choice(marks.size, 600))
    forest = RandomForestClassifier(40, random_state=0).fit(table[rows], marks.ravel()[rows])
    return forest.predict_proba(table)[:, 1].reshape(marks.shape)


MADE = {
    "copy": lambda site, marks: marks,
    "copy of a third": lambda site, marks: marks * (site.random.random(site.shape) < 0.35),
    "numbers, and no data elsewhere": lambda site, marks: np.where(marks, 1 + site.rows, np.nan),
    "buffer": lambda site, marks: ndimage.distance_transform_edt(marks == 0) < 3,
    "distance": lambda site, marks: ndimage.distance_transform_edt(marks == 0),
    "classes of distance": lambda site, marks: np.digitize(ndimage.distance_transform_edt(marks == 0), [4, 8, 16]),
    "narrow density": lambda site, marks: ndimage.gaussian_filter(marks, 1.5),
    "wide density": lambda site, marks: ndimage.gaussian_filter(marks, 9),
    "earlier map": earlier_map,
}


@pytest.fixture
def hills(tmp_path):
    site = Hills(tmp_path / "hills", seed=3)
    site.marks = np.isin(np.arange(site.law.size), site.reported(count=300)).reshape(site.shape).astype(float)
    return site


@pytest.mark.parametrize("kind", MADE)
def test_it_is_found_whatever_its_name_and_changes_nothing(hills, kind):
    clean = hills.run()
    hills.raster("soil_depth", MADE[kind](hills, hills.marks).astype("float32"))
    result = hills.run()
    assert list(result.metrics["corrections"]["factors_left_out"]) == ["soil_depth"]
    assert (result.metrics["factors"], result.auc) == (["elevation", "slope"], clean.auc)
    assert np.array_equal(susceptibility(result), susceptibility(clean))


def test_a_copy_is_found_on_a_grid_too_large_for_a_sample_to_hold_a_landslide(hills, monkeypatch):
    monkeypatch.setattr(background, "WHOLE_AREA_CELLS", 200)
    monkeypatch.setattr(background, "SAMPLE_CELLS", 100)
    hills.raster("soil", hills.marks.astype("uint8"))
    assert hills.open().corrections.leaks(["soil"]) == {"soil": "copy"}


def test_the_user_can_keep_it(hills):
    hills.raster("old", ndimage.gaussian_filter(hills.marks, 2).astype("float32"))
    left_out = hills.run("fr")
    with pytest.raises(InputError, match="No factor is left"):
        hills.run("fr", factors=["old"])
    hills.document["factors"]["old"]["independent"] = True
    kept = hills.run("fr")
    assert "old" in kept.metrics["factors"]
    assert kept.auc > left_out.auc + 0.1


def test_one_of_our_own_maps_is_known_under_any_name(hills):
    shutil.copyfile(hills.run().folder / "susceptibility.tif", hills.folder / "wetness.tif")
    hills.document["factors"]["wetness"] = {"path": "wetness.tif"}
    assert hills.run().metrics["corrections"]["factors_left_out"] == {"wetness": "our_map"}


def test_a_file_is_never_both_inventory_and_factor(hills):
    hills.document["factors"]["near"] = {"path": "landslides.csv", "derive": "density", "independent": True}
    assert hills.run().metrics["corrections"]["factors_left_out"] == {"near": "same_file"}


def test_other_layers_and_bands_of_the_inventorys_file_are_factors(hills):
    write_raster(hills.folder / "stack.tif", np.stack([hills.marks, hills.field()]).astype("float32"))
    hills.document["inventory"] = {"path": "stack.tif", "band": 1}
    hills.document["factors"] |= {f"band{band}": {"path": "stack.tif", "band": band} for band in (1, 2)}
    assert hills.run("fr").metrics["factors"] == ["elevation", "slope", "band2"]


def test_a_raster_of_whole_outlines_is_found_when_models_learn_from_their_tops(hills, lsm):
    rows, columns = np.nonzero(hills.marks)
    outlines = shapely.buffer(shapely.points(*centre(rows[::3], columns[::3])), 80)
    (hills.folder / "landslides.csv").unlink()
    write_features(hills.folder / "landslides.gpkg", outlines)
    inside = shapely.contains_xy(shapely.union_all(outlines), *centre(hills.rows, hills.columns))
    write_raster(hills.folder / "variables.tif", np.stack([hills.field(), inside]).astype("float32"))
    assert "because it holds the same landslides as landslides.gpkg" in lsm("init", hills.folder)[1]
    with lsm_core.open_study(hills.folder).editing() as document:
        document["factors"]["variables_band_2"] = {"path": "variables.tif", "band": 2}
    result = lsm_core.open_study(hills.folder).run()
    assert (result.metrics["learned_from"], list(result.metrics["corrections"]["factors_left_out"])) == (
        "source",
        ["variables_band_2"],
    )


@pytest.mark.parametrize("seed", range(4))
def test_strong_real_factors_are_kept(tmp_path, seed):
    site = Site(tmp_path, (200, 250), seed)
    count, lines = (50, 200, 400, 1000)[seed], np.abs(site.field(15)) < 0.04
    to_lines = ndimage.distance_transform_edt(~lines)
    for values, log_rate in [
        *((field, 2 * field) for field in map(site.field, (3, 10, 30))),
        *((rock, 6.0 * rock) for rock in (lines, site.field(3) > 1.8, site.field(20) > 1.3)),
        (to_lines, -to_lines / 2),
    ]:
        site.raster("real", values.astype("float32"))
        site.landslides(log_rate, count)
        assert site.open().corrections.leaks(["real"]) == {}


def test_a_result_says_what_was_overruled_and_a_new_upload_is_checked_again(site):
    def distance(cells):
        return ndimage.distance_transform_edt(~np.isin(np.arange(8000), cells).reshape(site.shape)).astype("float32")

    cells = site.landslides(site.raster("signal", site.field()))
    write_raster(site.folder / "data/near.tif", distance(cells))
    site.document["factors"]["near"] = {"path": "data/near.tif", "independent": True}
    site.document["inventory"]["complete"] = True
    assert [notice.code for notice in site.run("fr").notices[:2]] == ["kept_leak", "stated_complete"]
    for values, is_kept in ((distance(cells), True), (2 * distance(cells), False)):
        with write_raster(site.folder.parent / "near.tif", values).open("rb") as file:
            add_uploads(site.open(), [("near.tif", file)])
        assert lsm_core.open_study(site.folder).spec.factors["near"].independent == is_kept


def test_real_factors_are_kept_where_landslides_fill_most_of_the_large_cells(site):
    site.ordinary(count=200)
    result = site.open(cell_size=8 * CELL).run(method="fr")
    assert result.metrics["factors"] == ["noise", "signal"]
