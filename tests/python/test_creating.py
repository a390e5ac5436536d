"""`create_study` gives the same study from files and from data in memory."""

import geopandas
import numpy as np
import pandas as pd
import pytest
import shapely
from making import CRS, TRANSFORM, Hills, centre, write_features

import lsm_core


@pytest.fixture(scope="module")
def hills(tmp_path_factory):
    site = Hills(tmp_path_factory.mktemp("hills"))
    site.reported(count=200)
    site.lines("faults")
    return site


@pytest.fixture(scope="module")
def from_files(hills):
    study = hills.open()
    return study.run(method="fr", factors=["elevation", "faults"])


def frame(hills):
    table = pd.read_csv(hills.folder / "landslides.csv")
    return geopandas.GeoDataFrame(geometry=shapely.points(table.x, table.y), crs=CRS)


WAYS = {
    "paths": lambda hills: (hills.folder / "landslides.csv", str(hills.folder / "elevation.tif"), {}),
    "tuple": lambda hills: (frame(hills).to_crs(4326), (hills.heights, TRANSFORM, CRS), {}),
    "pair": lambda hills: (pd.read_csv(hills.folder / "landslides.csv"), (hills.heights, TRANSFORM), {"crs": 32633}),
    "array": lambda hills: ({"path": frame(hills)}, {"path": hills.heights}, {"transform": TRANSFORM, "crs": CRS}),
}


@pytest.mark.parametrize("way", WAYS)
def test_the_same_map_however_the_data_is_given(hills, from_files, tmp_path, way):
    inventory, elevation, settings = WAYS[way](hills)
    factors = {"elevation": elevation, "faults": geopandas.read_file(hills.folder / "faults.gpkg")}
    result = lsm_core.create_study(tmp_path / "new", inventory, factors, **settings).run(method="fr")
    assert result.auc == from_files.auc
    assert np.array_equal(result.susceptibility(), from_files.susceptibility())


def test_masked_cells_classes_and_outlines(hills, tmp_path):
    halves = [shapely.box(*centre(200, left), *centre(-1, left + 126)) for left in (-1, 124)]
    rock = write_features(tmp_path / "rock.gpkg", halves, rock=["Shale", "Granite"])
    heights = np.ma.masked_where(hills.rows < 10, hills.heights.round().astype("int16"))
    study = lsm_core.create_study(
        tmp_path / "new", frame(hills).buffer(60).to_frame("geometry"), {"elevation": heights, "rock": rock},
        transform=TRANSFORM, crs=CRS, terrain_from="elevation",
    )  # fmt: skip
    assert np.array_equal(study.factor("elevation").mask, heights.mask)
    assert list(study.factor_layer("rock")[0].categories.values()) == ["Granite", "Shale"]
    assert study.inventory.cells == "source"
    assert "twi" in study.factors


def test_running_the_same_cell_again_is_safe_and_another_study_is_not_replaced(hills, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def create(heights, **settings):
        return lsm_core.create_study("valley", frame(hills), {"elevation": (heights, TRANSFORM, CRS)}, **settings)

    first = create(hills.heights)
    with first.editing() as document:
        document["scenarios"] = {"mine": {"method": "fr"}}
    assert create(hills.heights).scenarios == ["mine"]
    with pytest.raises(lsm_core.InputError, match="overwrite=True"):
        create(hills.heights + 5)
    assert first.factor("elevation").mean() == pytest.approx(hills.heights.mean())
    assert create(hills.heights + 5, overwrite=True).factor("elevation").mean() == pytest.approx(
        hills.heights.mean() + 5
    )


@pytest.mark.parametrize(
    ("factor", "settings", "words"),
    [
        (np.ones((4, 4)), {}, "needs an affine transform"),
        (np.ones(4), {"transform": TRANSFORM}, "rows and columns"),
        ("nowhere.tif", {}, "missing"),
        ((np.ones((4, 4)), TRANSFORM), {"terain_from": "height"}, 'mean "terrain_from"'),
    ],
)
def test_mistakes_are_named(tmp_path, factor, settings, words):
    with pytest.raises(lsm_core.InputError, match=words):
        lsm_core.create_study(tmp_path / "new", factors={"height": factor}, **settings)
    assert not (tmp_path / "new/study.toml").exists()


def test_slips_in_the_call_are_named(hills, tmp_path):
    def create(factors, **keys):
        return lsm_core.create_study(tmp_path, frame(hills), factors, transform=TRANSFORM, crs=CRS, **keys)

    for factors, keys, words in (
        (["elevation.tif"], {}, "Give each factor a name"),
        ({"heights": hills.heights}, {"complete": True}, "belongs to the inventory"),
        ({"heights": hills.heights, "slope": hills.slope.T}, {}, "rows come first"),
    ):
        with pytest.raises(lsm_core.InputError, match=words):
            create(factors, **keys)
    assert np.allclose(create({"heights": hills.heights[None]}).factor("heights"), hills.heights)
