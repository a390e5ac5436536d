import geopandas
import numpy as np
import pytest
import shapely
from making import CELL, LEFT, TOP, TRANSFORM, centre, susceptibility, write_features, write_raster
from rasterio.features import rasterize

import lsm_core
from lsm_core.readers import patches


@pytest.fixture
def hill(site):
    site.raster("elevation", np.tile(np.arange(100, dtype="float32") * 10 + 500, (80, 1)))
    return site


def load(site, geometry, name="slides.gpkg", keys=None, **options):
    write_features(site.folder / name, geometry, **options)
    return site.open(inventory={"path": name} | (keys or {})).landslides


def cell_box(top, left, bottom, right):
    return shapely.box(LEFT + left * CELL, TOP - bottom * CELL, LEFT + right * CELL, TOP - top * CELL)


def test_polygons_get_the_cells_that_gdal_gives_them(hill):
    polygons = shapely.buffer(
        shapely.points(*centre(*hill.random.uniform(0, 80, (2, 30)))), hill.random.uniform(40, 200, 30)
    )
    landslides = load(hill, polygons)
    ours = {tuple(landslides.cells[landslides.landslide_ids == feature_row]) for feature_row in range(30)}
    assert ours == {
        tuple(np.flatnonzero(rasterize([polygon], hill.shape, transform=TRANSFORM))) for polygon in polygons
    }
    assert np.bincount(landslides.landslide_ids, landslides.weights) == pytest.approx(1)


def test_every_landslide_gets_a_cell_and_the_rest_are_accounted_for(hill):
    tiny, on_the_rim = cell_box(3.1, 4.1, 3.2, 4.2), cell_box(10, -5, 11, 0.2)
    bow_tie = shapely.Polygon([centre(20, 20), centre(24, 24), centre(20, 24), centre(24, 20)])
    in_3d = shapely.force_3d(shapely.Point(centre(50, 50)), 900)
    outside = [shapely.Point(centre(*place)) for place in ((-1, 5), (5, -1), (80, 5), (5, 100))]
    landslides = load(hill, [tiny, tiny, on_the_rim, bow_tie, in_3d, None, *outside])
    assert {304, 1000, 5050} <= set(landslides.cells)
    assert landslides.left_out == {"have no coordinates": 1, "repeat another exactly": 1, "lie outside the grid": 4}
    assert landslides.account().startswith("4 of 10 landslides are used.")


@pytest.mark.parametrize(("cells", "columns"), [("all", range(10, 19)), ("source", range(16, 19)), ("centre", [14])])
def test_which_cells_stand_for_a_polygon(hill, cells, columns):
    assert load(hill, [cell_box(5, 10, 6, 19)], keys={"cells": cells}).cells.tolist() == [
        500 + column for column in columns
    ]


def test_lines_multipoints_and_one_multipolygon(hill):
    assert load(hill, [shapely.LineString([centre(7, 3), centre(7, 6)])] * 2).cells.tolist() == [703, 704, 705, 706]
    spots = [centre(row, 9) for row in range(4)]
    assert len(load(hill, [shapely.MultiPoint(spots[:3]), shapely.MultiPoint(spots[3:])], "points.gpkg")) == 4
    parts = [cell_box(row, 1, row + 1, 2) for row in (0, 5, 10)]
    assert len(load(hill, [shapely.MultiPolygon(parts)], "one.shp")) == 3
    assert len(load(hill, [shapely.MultiPolygon(parts[:2]), parts[2]], "two.shp")) == 2


@pytest.mark.parametrize("strip", [16_000_000, 1000])
@pytest.mark.parametrize(("background", "marked"), [(0, 1), (-1, 1), (0, 255)])
def test_a_raster_inventory_counts_patches_and_never_zeros(hill, monkeypatch, strip, background, marked):
    monkeypatch.setattr(patches, "_STRIP_CELLS", strip)
    cells = np.zeros(hill.shape, "int16")
    cells[:, 90:] = background
    cells[5:25, 5] = cells[25, 6] = cells[60, 60] = marked
    write_raster(hill.folder / f"slides{strip}.tif", cells)
    landslides = hill.open(inventory={"path": f"slides{strip}.tif"}).landslides
    assert np.bincount(landslides.landslide_ids).tolist() == [21, 1]
    assert landslides.cells.tolist() == np.flatnonzero(cells == marked).tolist()


@pytest.mark.parametrize("name", ["a.shp", "a.gpkg", "a.geojson", "a.kml", "a.gdb"])
def test_any_format_and_crs_gives_the_same_cells(hill, name):
    points = geopandas.GeoSeries(shapely.points(*centre([3, 40, 77], [9, 50, 98])), crs=32633).to_crs(4326)
    assert load(hill, points, name, crs=4326).cells.tolist() == [
        309,
        4050,
        7798,
    ]


def test_where_keeps_values_however_they_are_typed(hill):
    fields = {"Year": [2005.0, 2006.0, 2010.0, 2005.0], "Type": ["Fall", "fall", "fall", "Flow"]}
    landslides = load(
        hill,
        shapely.points(*centre(range(4), [0] * 4)),
        keys={"where": {"year": ["2005", 2006], "Type": "FALL"}},
        **fields,
    )
    assert landslides.cells.tolist() == [0, 100]
    assert landslides.left_out.total() == 2


def test_the_area_clips_the_map_and_the_landslides(site):
    cells = site.landslides(site.raster("signal", site.field()))
    write_features(site.folder / "area.gpkg", [cell_box(10, 10, 70, 90) - cell_box(10, 10, 30, 30)])
    site.document["area"] = "area.gpkg"
    inside = np.zeros(site.shape, bool)
    inside[10:70, 10:90], inside[10:30, 10:30] = True, False
    result = site.run()
    assert (np.isfinite(susceptibility(result)) == inside[10:70, 10:90]).all()
    assert result.metrics["landslides"] == inside.ravel()[cells].sum()


def test_balakots_small_landslides_all_get_a_cell(shared, tmp_path):
    folder = (shared / "pakistan_balakot").as_posix()
    (tmp_path / "study.toml").write_text(
        f'[inventory]\npath = "{folder}/landslides.shp"\n[factors.elevation]\npath = "{folder}/AW3D30.tif"'
    )
    landslides = lsm_core.open_study(tmp_path).landslides
    table = geopandas.read_file(f"{folder}/landslides.shp")
    repeats = table[["Year_obs"]].assign(shape=table.force_2d().normalize().to_wkb()).duplicated().sum()
    assert landslides.left_out == {"repeat another exactly": repeats}
    assert len(landslides) == 3820 - repeats
