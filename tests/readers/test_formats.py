import io

import numpy as np
import pytest
import rasterio.shutil
import shapely
from making import CRS, centre, write_features, write_raster
from pyproj import Transformer

import lsm_core
from lsm_core.storage.workspace import Workspace
from lsm_core.study_setup.intake import add_uploads

RASTERS = {
    "a.bil": "EHdr",
    "a.flt": "EHdr",
    "a.dat": "ENVI",
    "a.img": "ENVI",
    "a": "ENVI",
    "a.bil ": "ENVI",
    "a.rst": "RST",
    "a.nc": "netCDF",
}


def uploaded(folder):
    study = Workspace.default().new_study("Formats")
    files = [(file.name, io.BytesIO(file.read_bytes())) for file in folder.iterdir()]
    assert add_uploads(lsm_core.open_study(study), files) == []
    return lsm_core.open_study(study)


@pytest.mark.parametrize("name", RASTERS)
def test_a_raster_reads_as_its_geotiff_does(site, tmp_path, name):
    values = site.field()
    values[3:9, 4:20] = -9999
    original = write_raster(tmp_path / "original.tif", values, nodata=-9999)
    rasterio.shutil.copy(original, site.folder / name.strip(), driver=RASTERS[name])
    study = uploaded(site.folder)
    assert np.array_equal(study.factor("a").filled(-9999), values)
    assert (study.crs, study.grid.bounds) == (CRS, pytest.approx((500_000, 4_317_600, 503_000, 4_320_000)))


@pytest.mark.parametrize("name", ["a.bil", "a.dat", "a.rst"])
def test_bare_cells_that_were_cut_short_are_refused(site, name):
    file = write_raster(site.folder / name, site.field(), driver=RASTERS[name])
    file.write_bytes(file.read_bytes()[:-4000])
    with pytest.raises(lsm_core.InputError, match="cut short"):
        site.open(factors={"a": {"path": name}}).factor("a")


@pytest.mark.parametrize("name", ["a.tab", "a.mif", "a.gpx"])
def test_points_keep_their_cells(site, name):
    site.raster("measure", site.field())
    x, y = centre(range(30), range(30))
    if name == "a.gpx":
        places = zip(*Transformer.from_crs(CRS, 4326, always_xy=True).transform(x, y), strict=True)
        points = [f'lon="{longitude}" lat="{latitude}"' for longitude, latitude in places]
        track = f"<trk><trkseg><trkpt {points[0]}/><trkpt {points[9]}/></trkseg></trk>"
        waypoints = "".join(f"<wpt {point}><time>2019-08-04T10:00:00Z</time></wpt>" for point in points)
        (site.folder / name).write_text(
            f'<?xml version="1.0"?><gpx version="1.1" creator="Test">{waypoints}{track}</gpx>'
        )
    else:
        write_features(site.folder / name, shapely.points(x, y), seen=["2019-08-04"] * 30)
    landslides = uploaded(site.folder).landslides
    assert (landslides.cells.tolist(), set(landslides.years)) == ([101 * row for row in range(30)], {2019})
