import os
import shutil
import subprocess

import numpy as np
import pytest
from making import CELL, Site, read_raster
from scipy import ndimage
from scipy.stats import spearmanr

ROWS, COLUMNS = np.indices((80, 100))


def catchment_cells(site, heights):
    site.raster("elevation", heights.astype("float32"))
    site.derive("catchment_area")
    return np.round(site.layer("catchment_area") * 1e6 / CELL**2)


@pytest.mark.parametrize(
    ("heights", "expected"),
    [
        (-ROWS, ROWS + 1),
        (ROWS, 80 - ROWS),
        (-COLUMNS, COLUMNS + 1),
        (-ROWS - COLUMNS, np.minimum(ROWS, COLUMNS) + 1),
        # Under 22.5° off south, south is the steepest way, although south-east is lower.
        (-ROWS - 0.4 * COLUMNS, ROWS + 1),
    ],
    ids=["south", "north", "east", "south-east", "nearly south"],
)
def test_a_plane_drains_straight_downhill(site, heights, expected):
    assert np.array_equal(catchment_cells(site, 3000 + 7.3 * heights)[:-1, :-1][1:], expected[:-1, :-1][1:])


def test_a_cone_sheds_all_its_water_alike_to_every_side(tmp_path):
    cells = catchment_cells(Site(tmp_path, (81, 81)), 2000 - 9 * np.hypot(*np.indices((81, 81)) - 40))
    for turned in (np.rot90(cells), cells.T):
        assert np.abs(turned - cells).max() <= 1  # The summit has to choose a side.
    assert cells[40, 79] + cells[40, 1] + cells[1, 40] + cells[79, 40] > 4 * 39
    assert cells[70, 70] >= 30


def test_a_valley_with_a_dammed_floor_gives_each_flow_factor(site):
    heights = 500 - 0.5 * ROWS + 12.0 * np.abs(COLUMNS - 50)
    heights[30:35, 50] -= 3
    cells = catchment_cells(site, heights)
    site.derive("spi", "twi", "slope")
    site.derive("streams", "stream_distance", "height_above_drainage", threshold=0.0895)
    assert np.array_equal(
        cells, np.where(COLUMNS < 50, COLUMNS + 1, np.where(COLUMNS > 50, 100 - COLUMNS, 100 * (ROWS + 1)))
    )
    gradient = np.tan(np.radians(site.layer("slope")))
    assert site.layer("spi") == pytest.approx(cells * CELL * gradient, rel=1e-4)
    assert site.layer("twi") == pytest.approx(np.log(cells * CELL / np.maximum(gradient, 1e-3)), rel=1e-4)
    assert (site.layer("streams") == (COLUMNS == 50)).all()
    assert site.layer("stream_distance") == pytest.approx(np.abs(COLUMNS - 50) * CELL, abs=1e-2)
    assert site.layer("height_above_drainage") == pytest.approx(heights - heights[:, 50:51], abs=1e-3)


@pytest.mark.parametrize("seed", range(4))
def test_all_water_leaves_a_pitted_model_near_sea_level(tmp_path, seed):
    site = Site(tmp_path, seed=seed)
    heights = 20 * site.field(1) * np.abs(site.field(1)) ** 3
    heights[[0, -1]] = heights[:, [0, -1]] = 1e4
    heights[0, 50] = -1e4
    assert catchment_cells(site, heights)[0, 50] >= 78 * 98


def test_catchments_agree_with_grass(tmp_path):
    if not shutil.which("grass") and not os.environ.get("CI"):
        pytest.skip("GRASS is not installed")
    site = Site(tmp_path / "site", (160, 200))
    cells = catchment_cells(
        site, 900 + 30 * site.field(5) + 9 * np.abs(np.arange(200) - 100) + 4 * np.arange(160)[:, None]
    )
    steps = (
        "r.in.gdal elevation.tif output=heights && r.watershed -sa heights accumulation=cells && "
        "r.out.gdal -f cells output=reference.tif type=Float32"
    )
    command = ["grass", "-c", "elevation.tif", str(tmp_path / "grass"), "--exec", "sh", "-c", steps]
    subprocess.run(command, cwd=site.folder, env=os.environ | {"HOME": str(tmp_path)}, check=True, capture_output=True)
    ours, theirs = cells[2:-2, 2:-2], read_raster(site.folder / "reference.tif")[2:-2, 2:-2]
    # GRASS cuts through depressions where we fill them, and ends its flow one cell before the edge.
    assert (np.abs(ours - theirs) <= 1 + 0.1 * theirs).mean() > 0.95
    assert spearmanr(ours.ravel(), theirs.ravel())[0] > 0.98


def test_streams_end_at_the_coast(site):
    heights = np.maximum(3.0 * (COLUMNS - 59) + 6 * np.abs(ROWS - 40) * (COLUMNS > 59), 0)
    site.raster("elevation", heights.astype("float32"))
    site.derive("stream_distance", threshold=0.05)
    distances = site.layer("stream_distance")
    assert np.isnan(distances[:, :60]).all()
    assert distances[:, 60:] == pytest.approx(ndimage.distance_transform_edt(distances[:, 60:] > 0) * CELL, abs=0.01)
