"""Input past a limit is refused by a process that may use little memory and processor time."""

import json
import os
import subprocess
import sys
import zipfile

import numpy as np
import openpyxl
import pytest
import rasterio
import shapely
import tomlkit
from making import CRS, LEFT, TOP, TRANSFORM, Site, write_features

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="needs Linux's resource limits")

CAPPED = """
import json, os, resource, sys, time
import lsm_core

lsm_core.open_study(sys.argv[1]).run(validate=False)
for folder in sys.argv[2:]:
    if not (child := os.fork()):
        held = int(open("/proc/self/statm").read().split()[0]) * resource.getpagesize()
        resource.setrlimit(resource.RLIMIT_AS, (held + 2**30, resource.RLIM_INFINITY))
        resource.setrlimit(resource.RLIMIT_CPU, (20, 20))
        os.environ["LSM_SERVE"] = str(int(folder.endswith("on_a_server")))
        try:
            lsm_core.open_study(folder).run()
        except BaseException as error:
            print(json.dumps([folder, type(error).__name__, str(error)]), flush=True)
        os._exit(0)
    os.waitpid(child, 0)
"""


def declare(site, width, height, **layout):
    with rasterio.open(
        site.folder / "signal.tif",
        "w",
        "GTiff",
        width,
        height,
        1,
        CRS,
        TRANSFORM,
        "float32",
        sparse_ok=True,
        bigtiff="yes",
        compress="deflate",
        **layout,
    ):
        pass


def a_vast_grid(site):
    (site.folder / "vast.asc").write_text("ncols 1000000\nnrows 1000000\nxllcorner 0\nyllcorner 0\ncellsize 30\n1 2 3")
    site.document["factors"]["signal"]["path"] = "vast.asc"
    return "1,000,000 × 1,000,000 cells, and the limit"


def a_vast_grid_within_the_limit(site):
    declare(site, 90_000, 90_000, tiled=True, blockxsize=1024, blockysize=1024)
    return "but holds only"


def one_long_row(site):
    declare(site, 90_000_000, 1)
    return "a side"


def one_vast_block_on_a_server(site):
    declare(site, 100, 80, tiled=True, blockxsize=16384, blockysize=16384)
    return "pieces too large"


def cells_in_degrees(site):
    site.document["cell_size"] = 0.1
    return "looks like degrees"


def too_many_cells_on_a_server(site):
    site.document["cell_size"] = 1
    site.shape = (200, 200)
    site.ordinary()
    return "the limit is 20,000,000"


def a_vast_radius(site):
    site.document["factors"]["tpi"] = {"derive": "tpi", "from": "signal", "radius": 1e6}
    return "at most 1,666 cells"


def a_vast_density(site):
    site.document["factors"]["near"] = {"derive": "density", "path": "landslides.csv", "radius": 1e6}
    return "at most 5,000 cells"


def too_many_factors(site):
    site.document["factors"] |= {f"copy{number}": {"path": "signal.tif"} for number in range(100)}
    return "at most 100 entries"


def too_many_categories(site):
    site.raster("rock", np.arange(8000, dtype="int16").reshape(site.shape), {"kind": "categorical"})
    return "over 255 classes"


def a_long_study_file(site):
    site.document["description"] = "x" * 2**20
    return "at most 1 MB"


def a_zip_of_zeros_on_a_server(site):
    with zipfile.ZipFile(site.folder / "zeros.zip", "w") as zipped:
        zipped.writestr("zeros.tif", "")
        zipped.infolist()[0].file_size = 2**30 + 1
    site.document["factors"]["signal"]["path"] = "zeros.zip"
    return "more than 1 GB"


def a_zip_of_many_files(site):
    with zipfile.ZipFile(site.folder / "many.zip", "w") as zipped:
        for number in range(20_001):
            zipped.writestr(f"{number}.tif", "")
    site.document["factors"]["signal"]["path"] = "many.zip"
    return "20,000 files"


def a_far_cell_in_a_workbook(site):
    workbook = openpyxl.Workbook()
    workbook.active["A1"], workbook.active["XFD1048576"] = "x", 1
    workbook.save(site.folder / "far.xlsx")
    site.document["inventory"]["path"] = "far.xlsx"
    return "far below or beside the data"


def a_wide_header_over_many_rows(site):
    (site.folder / "landslides.csv").write_text("x,y" + ",z" * 50_000 + "\n" + "1,2\n" * 50_000)
    return "spans over 200,000,000 cells"


def too_many_rows_on_a_server(site):
    (site.folder / "landslides.csv").write_text("x,y\n" + "1,2\n" * 201_000)
    return "over 200,000 features"


def too_many_features_on_a_server(site):
    write_features(site.folder / "many.shp", shapely.points(np.full((200_001, 2), (LEFT, TOP))))
    site.document["inventory"]["path"] = "many.shp"
    return "over 200,000 features"


def too_many_parts_on_a_server(site):
    write_features(site.folder / "many.gpkg", [shapely.multipoints(np.full((200_001, 2), (LEFT, TOP)))])
    site.document["inventory"]["path"] = "many.gpkg"
    return "over 200,000 features"


def a_long_text_on_a_server(site):
    os.truncate(site.folder / "landslides.csv", 51 * 2**20)
    return "at most 50 MB"


def shapes_that_each_cover_the_grid_on_a_server(site):
    write_features(site.folder / "wide.gpkg", shapely.box(LEFT - np.arange(20_000), TOP - 3000, LEFT + 3000, TOP))
    site.document["inventory"]["path"] = "wide.gpkg"
    return "span over 10,000,000 cells"


CASES = [
    a_vast_grid, a_vast_grid_within_the_limit, one_long_row, one_vast_block_on_a_server, cells_in_degrees,
    too_many_cells_on_a_server, a_vast_radius, a_vast_density, too_many_factors, too_many_categories, a_long_study_file,
    a_zip_of_zeros_on_a_server, a_zip_of_many_files, a_far_cell_in_a_workbook, a_wide_header_over_many_rows,
    too_many_rows_on_a_server, too_many_features_on_a_server, too_many_parts_on_a_server, a_long_text_on_a_server,
    shapes_that_each_cover_the_grid_on_a_server,
]  # fmt: skip


@pytest.fixture(scope="module")
def refusals(tmp_path_factory):
    folder, expected = tmp_path_factory.mktemp("limits"), {}
    Site(folder / "ordinary").ordinary().open()
    for case in CASES:
        site = Site(folder / case.__name__).ordinary()
        expected[str(site.folder)] = case(site)
        (site.folder / "study.toml").write_text(tomlkit.dumps(site.document))
    ran = subprocess.run(
        [sys.executable, "-c", CAPPED, folder / "ordinary", *expected], capture_output=True, check=True, timeout=200
    )
    found = {place: refusal for place, *refusal in map(json.loads, ran.stdout.splitlines())}
    return [(words, *found.get(place, ("no refusal", ""))) for place, words in expected.items()]


@pytest.mark.parametrize("case", CASES)
def test_a_quick_and_clear_refusal(refusals, case):
    words, kind, message = refusals[CASES.index(case)]
    assert kind in ("LimitError", "StudyFileError", "UnusableDataError"), message
    assert words in message
