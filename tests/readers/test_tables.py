import numpy as np
import openpyxl
import pytest
from making import centre
from pyproj import Transformer

from lsm_core.errors import AmbiguousFileError, InputError
from lsm_core.readers.dates import parse_years
from lsm_core.readers.numbers import parse_list, parse_numbers

CELLS = [309, 1288, 4050, 5512, 7798]
X, Y = centre(*np.divmod(CELLS, 100))
X, Y = X + 0.25, Y + 0.5
LONGITUDE, LATITUDE = Transformer.from_crs(32633, 4326, always_xy=True).transform(X, Y)


def lines(template, separator="\n", first=X, second=Y):
    return separator.join(template.format(x, y) for x, y in zip(first, second, strict=True))


def sexagesimal(angles, letter):
    return [f"{int(angle)}°{int(angle * 60 % 60)}'{angle * 3600 % 60:.2f}\"{letter}" for angle in angles]


TABLES = {
    "semicolons and decimal commas": "X;Y\n" + lines("{};{}").replace(".", ","),
    "tabs": "Easting\tNorthing\n" + lines("{}\t{}"),
    "spaces": "x y\n" + lines("{} {}"),
    "title and empty rows": "Landslides, spring survey\nx is east, y is north\n\nPOINT_X,POINT_Y\n\n"
    + lines("{},{}", "\r\n,\r\n"),
    "units in the header": "Name,X (m),Y (m)\n" + lines('"a, b",{},{}'),
    "y first": "utm_n,utm_e\n" + lines("{1},{0}"),
    "thousands": "x,y\n" + lines('"{:,.2f}","{:,.2f}"'),
    "thousands with points": "x;y\n" + lines("{:_.0f};{:_.0f}").replace("_", "."),
    "metres called long and lat": "Long,Lat\n" + lines("{},{}"),
    "swapped metres": "x,y\n" + lines("{1},{0}"),
    "degrees": "LATITUDE,LONGITUDE\n" + lines("{1:.6f},{0:.6f}", "\n", LONGITUDE, LATITUDE),
    "degrees called x and y": "x,y\n" + lines("{:.6f},{:.6f}", "\n", LONGITUDE, LATITUDE),
    "swapped degrees": "lon,lat\n" + lines("{1:.6f},{0:.6f}", "\n", LONGITUDE, LATITUDE),
    "degrees, minutes and seconds": "lon,lat\n"
    + lines("{},{}", "\n", sexagesimal(LONGITUDE, "E"), sexagesimal(LATITUDE, "N")),
    "rounded degrees beside metres": "lon,lat,x,y\n" + lines("15.01,39.02,{},{}"),
    "well-known text": "id,WKT\n" + lines('1,"POINT ({} {})"'),
    "labels": "x,y,Landslide\n" + lines("{},{},1") + "\n" + lines("{},{},0", "\n", X - 60, Y),
    "labels in words": "x,y,kind\n" + lines("{},{},Landslide") + "\n" + lines("{},{},non-landslide", "\n", X - 60, Y),
    "a count that is no label": "x,y,fatalities\n" + lines("{},{},0", "\n", X[:4], Y[:4]) + f"\n{X[4]},{Y[4]},1",
    "a total at the foot": "name,x,y\n" + lines("a,{},{}") + "\nTotal 5,,",
}


def read(site, name="slides.csv", **keys):
    site.raster("measure", site.field())
    return site.open(inventory={"path": name} | keys).landslides


@pytest.mark.parametrize("form", TABLES)
def test_a_table_as_people_save_it(site, form):
    (site.folder / "slides.csv").write_text(TABLES[form], encoding="utf-8", newline="")
    assert read(site).cells.tolist() == CELLS


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_encodings(site, encoding):
    (site.folder / "slides.csv").write_text("x,y,localité\n" + lines("{},{},Près de la rivière"), encoding=encoding)
    assert read(site).cells.tolist() == CELLS


def test_a_workbook_with_a_title_and_a_sheet_of_notes(site):
    book = openpyxl.Workbook()
    book.active.append(["Surveyed in spring"])
    sheet = book.create_sheet("Data")
    for row in (["Inventory"], [], [None, "x", "y"], *([None, x, str(y)] for x, y in zip(X, Y, strict=True))):
        sheet.append(row)
    book.save(site.folder / "slides.xlsx")
    assert read(site, "slides.xlsx").cells.tolist() == CELLS


@pytest.mark.parametrize(
    ("text", "answer"),
    [
        ("a,b\n" + lines("{},{}"), {"x": "a", "y": "b"}),
        (lines("{},{}"), {"x": "column 1", "y": "column 2"}),
        (
            "toe_x,toe_y,top_x,top_y\n" + "\n".join(f"{x - 90},{y},{x},{y}" for x, y in zip(X, Y, strict=True)),
            {"x": "top_x", "y": "top_y"},
        ),
        ("x,y,flag\n" + lines("{},{},1") + "\n" + lines("{},{},0", "\n", X - 60, Y), {"label": "flag"}),
    ],
)
def test_an_ambiguous_table_names_the_key_that_settles_it(site, text, answer):
    (site.folder / "slides.csv").write_text(text)
    with pytest.raises(AmbiguousFileError, match=f'Set "?{next(iter(answer))}') as asked:
        read(site)
    assert set(answer.values()) <= set(asked.value.choices)
    assert read(site, **answer).cells.tolist() == CELLS


def test_decimal_commas_between_commas_are_refused_by_line(site):
    (site.folder / "slides.csv").write_text("x,y\n" + lines("{},{}").replace(".", ","))
    with pytest.raises(InputError, match="line 2 has 4 cells"):
        read(site)


def test_numbers_and_years():
    assert parse_numbers(["1,5", "1.234,5", "−3", "12 345,5", "n/a", "\uff17\uff0c\uff15"]) == pytest.approx(
        [1.5, 1234.5, -3, 12345.5, np.nan, 7.5], nan_ok=True
    )
    assert parse_numbers(["3°30'S", "W 76 30 36", "-3:30", "12.5E", "10°61'"]) == pytest.approx(
        [-3.5, -76.51, -3.5, 12.5, np.nan], nan_ok=True
    )
    assert [parse_list(text).tolist() for text in ("15,25,35", "15, 25", "1,5; 2", "1,5")] == [
        [15, 25, 35],
        [15, 25],
        [1.5, 2],
        [1.5],
    ]
    assert (
        parse_years([2005, "2005.0", "08/10/2005", "8-Oct-05", "2005-10-08T03:50", "20051008", 38633]).tolist()
        == [2005] * 7
    )
