"""A fitted model, mapped with other layers or in another area."""

import numpy as np
import pytest
from making import Hills, Site, read_raster, susceptibility

from lsm_core import InputError

CODES = np.array([1, 2, 3], "uint8")


@pytest.mark.parametrize("factors", [["elevation", "slope", "twi"], ["slope", "tpi_small"]])
def test_all_that_derives_from_a_swapped_elevation_model_is_derived_again(tmp_path, factors):
    site = Hills(tmp_path)
    site.reported()
    after = site.heights.copy()
    after[50:120, 60:150] = 900
    site.raster("after", after.astype("float32"))
    scenarios = {"now": {"factors": factors}, "after": {"factors": factors, "map_with": {"elevation": "after"}}}
    study = site.open(terrain_from="elevation", scenarios=scenarios)
    now, levelled = study.run("now"), study.run("after")
    assert (read_raster(now.folder / "zones.tif")[60:110, 70:140] >= 4).mean() > 0.1
    assert (read_raster(levelled.folder / "zones.tif")[60:110, 70:140] <= 2).all()
    assert (susceptibility(now)[170:] == susceptibility(levelled)[170:]).mean() > 0.95


def rocky(folder, seed, codes, keys=None):
    site = Site(folder, seed=seed)
    site.rock = np.digitize(site.field(4), [-0.5, 0.5])
    site.raster("rock", codes[site.rock], keys)
    site.landslides(1.5 * site.rock)
    site.open()
    return site


def applied(lsm, source, target, *options):
    out = target.folder.parent / "out"
    status, output, errors = lsm("apply", source.folder, "--to", target.folder, "--out", out, *options)
    ranks = None if status else read_raster(out / "susceptibility.tif")
    return output + errors, ranks is not None and np.argsort(
        [ranks[target.rock == rock].mean() for rock in range(3)]
    ).tolist()


def test_bare_codes_from_another_file_need_a_stated_match(tmp_path, lsm):
    source, target = rocky(tmp_path / "here", 0, CODES), rocky(tmp_path / "there", 1, CODES[::-1])
    said, order = applied(lsm, source, target)
    assert (order, "bare codes" in said, "--same-codes rock" in said) == (False, True, True)
    assert applied(lsm, source, target, "--same-codes", "rock")[1] == [2, 1, 0]
    target.document["factors"]["rock"]["classes"] = {"3": 1, "2": "2", "1": "3"}
    target.open()
    said, order = applied(lsm, source, target)
    assert (order, "accuracy here is unknown" in said) == ([0, 1, 2], True)


def test_a_copy_of_the_same_file_needs_none(tmp_path, lsm):
    assert applied(lsm, rocky(tmp_path / "here", 0, CODES), rocky(tmp_path / "there", 0, CODES))[1] == [0, 1, 2]


def test_classes_match_by_name_and_the_targets_notices_are_printed(tmp_path, lsm):
    source = rocky(tmp_path / "here", 0, CODES, {"classes": {"1": "Granite", "2": "Marl", "3": "Black shale"}})
    target = rocky(tmp_path / "there", 1, CODES[::-1], {"classes": {"3": "GRANITE", "2": "Tuff", "1": "black_shale"}})
    values = np.where(np.arange(100) < 3, -9999, CODES[::-1][target.rock].astype("int16"))
    target.raster("rock", values.astype("int16"), target.document["factors"]["rock"])
    said, _ = applied(lsm, source, target)
    ranks, outside = (read_raster(tmp_path / f"out/{name}.tif")[:, 3:] for name in ("susceptibility", "outside"))
    rock = target.rock[:, 3:]
    assert ranks[rock == 2].min() > ranks[rock == 0].max()
    assert np.array_equal(outside == 1, rock == 1)
    assert "Tuff" in said
    assert "the value -9999 stands well apart" in said


def test_an_edited_class_map_stands_in_but_one_with_other_codes_does_not(tmp_path):
    site = rocky(tmp_path, 0, CODES)
    site.raster("edited", np.where(np.arange(100) < 15, 3, CODES[site.rock]).astype("uint8"))
    site.raster("recoded", CODES[(site.rock + 1) % 3])
    swaps = {name: {"factors": ["rock"], "map_with": {"rock": name}} for name in ("edited", "recoded")}
    study = site.open(scenarios=swaps)
    assert (read_raster(study.run("edited").folder / "zones.tif")[:, :15] == 5).all()
    with pytest.raises(InputError, match="bare codes"):
        study.run("recoded")
