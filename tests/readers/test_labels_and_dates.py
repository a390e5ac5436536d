import json

import numpy as np
import pandas as pd
import pytest
from affine import Affine
from making import CRS, centre
from pyproj import Transformer

import lsm_core
from lsm_core.errors import OpenQuestionError
from lsm_core.readers.dates import date_field, parse_dates
from lsm_core.readers.numbers import parse_list

ROWS = 60
DATES = pd.date_range("2010-01-20", periods=ROWS, freq="40D")


def landslides(site, **fields):
    site.raster("measure", site.field())
    site.points(*centre(range(ROWS), range(ROWS)), **fields)
    return site.open().landslides


@pytest.mark.parametrize(
    ("fields", "rows"),
    [
        ({"Kelas": ["Longsor", "Tidak Longsor"] * 30}, range(0, 60, 2)),
        ({"clase": ["Sin deslizamiento", "Deslizamiento"] * 30}, range(1, 60, 2)),
        ({"类": ["滑坡", "非滑坡"] * 30}, range(0, 60, 2)),
        ({"landslide": ["?"] + [1] * 49 + [0] * 10}, range(1, 50)),
        ({"label": [1] * 40 + ["l"] + [0] * 19}, range(40)),
        ({"old": [0] * 59 + [1]}, range(60)),
        ({"type": ["shallow", "deep"] * 30}, range(60)),
        ({"kind": ["Debris flow", "Rockfall"] * 30}, range(60)),
        ({"valley": ["Kaghan", "Siran"] * 30, "seen": DATES}, range(60)),
        ({"buffer": [0, 10] * 30}, range(60)),
    ],
)
def test_a_clear_column_needs_no_question(site, fields, rows):
    assert sorted(landslides(site, **fields).cells // site.shape[1]) == list(rows)


@pytest.mark.parametrize(
    "values",
    [
        (1, 0),
        (1, -1),
        (2, 1),
        ("Có", "Không"),
        ("Osuwisko", "Brak"),
        ("Heyelan", "Heyelan yok"),
        ("Sạt lở", "Không sạt lở"),
        ("Landslide", "Flood"),
    ],
)
def test_two_values_that_may_be_a_label_are_asked_about_with_the_outcomes(site, values):
    column = [values[0]] * 20 + [values[1]] * 40
    with pytest.raises(OpenQuestionError, match="grid_code may mark") as asked:
        landslides(site, grid_code=column)
    for answer in asked.value.answers:
        site.document["inventory"] = {"path": "landslides.csv"} | answer.keys
        assert f"{len(site.open().landslides)} of 60 landslides" in answer.outcome
    (right,) = [answer for answer in asked.value.answers if "20 of 60" in answer.outcome]
    site.document["inventory"] = {"path": "landslides.csv"} | right.keys
    found = site.open().landslides
    assert (sorted(found.cells // site.shape[1]), len(found.stable_cells)) == (list(range(20)), 40)


def test_an_earth_engine_table(site):
    site.raster("measure", site.field())
    places = zip(
        *Transformer.from_crs(CRS, 4326, always_xy=True).transform(*centre(range(ROWS), range(ROWS))), strict=True
    )
    shapes = [json.dumps({"geodesic": False, "type": "Point", "coordinates": place}) for place in places]
    table = {"system:index": range(ROWS), "system:time_start": DATES.as_unit("ms").astype(int), ".geo": shapes}
    pd.DataFrame(table).to_csv(site.folder / "export.csv", index=False)
    found = site.open(inventory={"path": "export.csv"}).landslides
    assert (found.cells.tolist(), found.years.tolist()) == ([101 * row for row in range(ROWS)], list(DATES.year))


@pytest.mark.parametrize(
    "spelling", ["%Y-%m-%d", "%d/%m/%Y", "%m/%d/%Y", "%d.%m.%y", "%Y%m%d", "%d %b %Y", "%B %d, %Y", "%Y-%m-%dT03:50:00"]
)
def test_dates_are_found_by_their_values(spelling):
    texts = DATES.strftime(spelling)
    table = pd.DataFrame(
        {
            "height": DATES.year,
            "created": "2024-05-06",
            "image": "Quickbird_" + DATES.strftime("%Y%m%d") + "_pan",
            "q": texts,
        }
    )
    assert date_field(table) == "q"
    assert date_field(table[["height", "image"]]) is None
    assert parse_dates(texts.tolist()).tolist() == [[date.year, date.month, date.day] for date in DATES]


def test_months_stay_unknown_where_the_column_cannot_show_them():
    assert parse_dates(["01/02/2010", "03/04/2010"])[:, :2].tolist() == [[2010, 0], [2010, 0]]
    for months in (["01/02/2010", "01/03/2010"], ["02/01/2010", "03/01/2010"]):
        assert parse_dates(months)[:, 1].tolist() == [2, 3]


def test_landslides_of_different_earthquakes_are_no_repeats(shared, tmp_path):
    import geopandas

    file = shared / "messy/06_geojson_null_as_1e308/DeslizamientoSismo_Col.geojson"
    table = geopandas.read_file(file).cx[-90:-60, -5:15]
    heights = np.random.default_rng(0).normal(size=(150, 110)).astype("float32")
    study = lsm_core.create_study(
        tmp_path,
        {"path": file, "accuracy": "none"},
        {"any": (heights, Affine(1e4, 0, -1e5, 0, -1e4, 1.4e6), "EPSG:32618")},
    )
    repeats = table[["Id_sismo"]].assign(shape=table.geometry.to_wkb()).duplicated().sum()
    assert study.landslides.left_out["repeat another exactly"] == repeats < table.geometry.to_wkb().duplicated().sum()


@pytest.mark.parametrize(
    ("text", "numbers"),
    [
        ("1,000; 2,000", [1000, 2000]),
        ("500, 1,000, 2,500.5", [500, 1000, 2500.5]),
        ("1 000; 2 000", [1000, 2000]),
        ("1,000", [1000]),
        ("0,5; 1,250", [0.5, 1.25]),
        ("1.000; 2.5", [1, 2.5]),
        ("15,25,35", [15, 25, 35]),
        ("1,000,2,000", [1, np.nan, 2, np.nan]),
        ("10 20; 30", [np.nan, 30]),
    ],
)
def test_typed_numbers_are_read_as_the_pages_write_them(text, numbers):
    assert np.array_equal(parse_list(text), numbers, equal_nan=True)
