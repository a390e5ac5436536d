"""What a user is sent can reach nothing but itself. The bait is a file and a loopback server that the test sets up."""

import contextlib
import io
import json
import sqlite3
import stat
import threading
import zipfile
from http.server import BaseHTTPRequestHandler, HTTPServer

import h5py
import numpy as np
import pytest
import rasterio
import shapely
from making import TRANSFORM, centre, write_features, write_raster

from lsm_core import InputError
from lsm_core.export.study_zip import import_study
from lsm_core.export.tables import zip_bytes
from lsm_core.storage.workspace import Workspace
from lsm_core.study import Study
from lsm_core.study_setup.intake import add_path, add_uploads


@pytest.fixture
def address():
    asked = []

    class Noting(BaseHTTPRequestHandler):
        def parse_request(self):
            asked.append(self.raw_requestline)
            return False

    server = HTTPServer(("127.0.0.1", 0), Noting)
    threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
    yield f"http://127.0.0.1:{server.server_port}"
    server.shutdown()
    assert asked == []


def raster_link(target, mask=False):
    flags = '<Metadata><MDI key="INTERNAL_MASK_FLAGS_1">2</MDI></Metadata>' * mask
    return (
        f'<VRTDataset rasterXSize="100" rasterYSize="80">{flags}<GeoTransform>{str(TRANSFORM.to_gdal())[1:-1]}'
        '</GeoTransform><VRTRasterBand dataType="Byte" '
        f'band="1"><SimpleSource><SourceFilename>{target}</SourceFilename>'
        "</SimpleSource></VRTRasterBand></VRTDataset>"
    )


def vector_link(target):
    layer = f'<OGRVRTLayer name="secret"><SrcDataSource>{target}</SrcDataSource></OGRVRTLayer>'
    return f"<OGRVRTDataSource><!-- <kml -->{layer}</OGRVRTDataSource>"


@pytest.fixture(params=["file", "network"])
def bait(request, site, tmp_path, address):
    """Gives the place of a raster or a vector file outside the study."""
    write_raster(tmp_path / "secret.tif", site.random.integers(2, size=site.shape).astype("uint8"))
    write_features(tmp_path / "secret.shp", [shapely.Point(centre(1, 1))], value=[1], name=["Secret"])
    site.ordinary()
    return lambda ending: f"{tmp_path if request.param == 'file' else f'/vsicurl/{address}'}/secret.{ending}"


@pytest.mark.parametrize(
    "name", ["link.tif", "link.asc", "link.img", "link.sdat", "link.hgt", "link.vrt", "link.nc", "link.bil", "link.rst"]
)
def test_a_raster_link_under_any_name(site, bait, name):
    (site.folder / name).write_text(raster_link(bait("tif")))
    for header in ("hdr", "rdc", "sgrd"):
        (site.folder / f"link.{header}").write_text(raster_link(bait("tif")))
    site.document["factors"]["link"] = {"path": name}
    with pytest.raises(InputError, match=r"not of the type that its extension says|not a kind of data"):
        site.run()


@pytest.mark.parametrize("way", ["storage", "link", "virtual"])
def test_a_netcdf_variable_that_lies_in_another_file(site, tmp_path, way):
    with h5py.File(secret := tmp_path / "secret.h5", "w") as file:
        file["values"] = np.ones((8, 8), "float32")
    with h5py.File(site.ordinary().folder / "link.nc", "w") as file:
        if way == "storage":
            file.create_dataset("rain", (8, 8), "float32", external=[(str(secret), 0, 256)])
        elif way == "link":
            file["rain"] = h5py.ExternalLink(str(secret), "values")
        else:
            layout = h5py.VirtualLayout((8, 8), "float32")
            layout[:] = h5py.VirtualSource(str(secret), "values", (8, 8))
            file.create_virtual_dataset("rain", layout)
    site.document["factors"]["link"] = {"path": "link.nc"}
    with pytest.raises(InputError, match="links are not followed"):
        site.run()


def test_an_idrisi_crs_in_another_folder(site):
    write_raster(site.ordinary().folder / "link.rst", site.field(), driver="RST")
    header = site.folder / "link.rdc"
    header.write_text(header.read_text().replace("utm-33n", "../secret"))
    site.document["factors"]["link"] = {"path": "link.rst"}
    with pytest.raises(InputError, match="links are not followed"):
        site.run()


@pytest.mark.parametrize("name", ["view.tab", "seamless.tab", "link.tab", "link.mif", "link.gpx", "entity.gpx"])
def test_mapinfo_and_gpx_that_point_elsewhere(site, bait, name):
    texts = {
        "view.tab": f'!Table\n!Version 100\nOpen Table "{bait("tab")}" Hide\nCreate View view As\nSelect * From secret',
        "seamless.tab": '!table\n!version 300\nbegin_metadata\n"\\IsSeamless" = "TRUE"\nend_metadata',
        "entity.gpx": f'<!DOCTYPE gpx [<!ENTITY a SYSTEM "{bait("shp")}">]><gpx><wpt lat="1" lon="1">&a;</wpt></gpx>',
    }
    (site.folder / name).write_text(texts.get(name, vector_link(bait("shp"))))
    for part in (".dat", ".map", ".id"):
        (site.folder / name).with_suffix(part).touch()
    with pytest.raises(InputError, match=r"links are not followed|not of the type that its extension says"):
        site.open(inventory={"path": name}).run()


@pytest.mark.parametrize("name", ["signal.tif.msk", "signal.tif.MSK", "signal.tif.ovr", "signal.tif.aux.xml", "tag"])
def test_a_link_in_a_rasters_mask_or_overviews(site, bait, name):
    if name == "tag":
        with rasterio.open(site.folder / "signal.tif", "r+") as dataset:
            dataset.update_tags(ns="OVERVIEWS", OVERVIEW_FILE=bait("tif"))
    elif name.endswith("xml"):
        item = f'<MDI key="OVERVIEW_FILE">{bait("tif")}</MDI>'
        (site.folder / name).write_text(f'<PAMDataset><Metadata domain="OVERVIEWS">{item}</Metadata></PAMDataset>')
    else:
        (site.folder / name).write_text(raster_link(bait("tif"), mask=True))
    with pytest.raises(InputError, match="links are not followed"):
        site.run()


def test_broken_overviews_and_another_rasters_do_no_harm(site):
    values = site.raster("signal", site.field())
    for name, content in (("signal_2.tif.ovr", b"other"), ("signal.tif.ovr", b"II*\0cut"), ("signal.tif.msk", b"")):
        (site.folder / name).write_bytes(content)
    assert np.array_equal(site.layer("signal"), values)


def test_a_layer_may_have_a_colon_in_its_name(tmp_path):
    archive = zip_bytes({"study.toml": b"area = 'site.gpkg/admin:district'"})
    assert import_study(io.BytesIO(archive), "study.zip", Workspace(tmp_path)).is_file()


def test_true_masks_and_overviews_beside_a_raster_are_read(site):
    values, file = site.raster("signal", site.field()), site.folder / "signal.tif"
    with rasterio.Env(GDAL_TIFF_INTERNAL_MASK=False, TIFF_USE_OVR=True), rasterio.open(file, "r+") as dataset:
        dataset.write_mask(values > 0)
        dataset.build_overviews([2])
    assert {".msk", ".ovr"} <= {path.suffix for path in site.folder.iterdir()}
    assert np.array_equal(np.isnan(site.layer("signal")), values <= 0)


@pytest.mark.parametrize("ending", ["geojson", "json", "kml", "gpkg", "gdb", "csv", "xlsx"])
def test_a_vector_link_under_any_name(site, bait, ending):
    (site.folder / f"link.{ending}").write_text(vector_link(bait("shp")))
    with pytest.raises(
        InputError, match=r"not of the type that its extension says|no rows with coordinates|workbook is damaged"
    ):
        site.open(inventory={"path": f"link.{ending}"}).run()


def test_a_link_as_a_rasters_class_names(site, bait):
    site.raster("rock", site.random.integers(1, 3, site.shape).astype("uint8"))
    (site.folder / "rock.tif.vat.dbf").write_text(vector_link(bait("shp")))
    assert site.open().library.factor("rock").categories == {1: "1", 2: "2"}


def test_a_link_as_a_table_of_a_geopackage(site, bait):
    file = write_features(site.folder / "link.gpkg", [shapely.Point(centre(1, 1))])
    with contextlib.closing(sqlite3.connect(file)) as database, database:
        database.execute("pragma writable_schema = on")
        statement = f"CREATE VIRTUAL TABLE secret USING VirtualOGR('{bait('shp')}')"
        database.execute("insert into sqlite_master values ('table', 'secret', 'secret', 0, ?)", [statement])
    with pytest.raises(InputError, match="links are not followed"):
        site.open(inventory={"path": file.name}).run()


@pytest.mark.parametrize("kind", ["link", "URL", "\\u006cink"])
def test_a_crs_given_as_a_link(site, address, kind):
    crs = {"type": "KIND", "properties": {"href": address, "url": address} if kind == "URL" else {"href": address}}
    point = {"type": "Feature", "properties": {}, "geometry": {"type": "Point", "coordinates": [0, 0]}}
    text = json.dumps({"type": "FeatureCollection", "features": [point], "crs": crs}).replace("KIND", kind)
    (site.ordinary().folder / "link.geojson").write_text(text)
    with pytest.raises(InputError, match="links are not followed"):
        site.open(inventory={"path": "link.geojson"}).run()


def test_a_crs_that_names_a_file(site, tmp_path, address):
    for crs in (f"+init={tmp_path}/secret:1", f"+proj=utm +zone=33 +nadgrids={address}/grid.tif"):
        with pytest.raises(InputError, match="links are not followed"):
            site.ordinary().open(crs=crs).run()


def test_the_links_in_a_kml_are_not_followed(site, address):
    x, y = centre(1, 1)
    point = f"<Point><coordinates>{x},{y}</coordinates></Point>"
    place = f"<Placemark><styleUrl>{address}/a.kml#b</styleUrl>{point}</Placemark>"
    link = f"<NetworkLink><Link><href>{address}/more.kml</href></Link></NetworkLink>"
    (site.ordinary().folder / "places.kml").write_text(
        f'<!DOCTYPE kml><kml xmlns="http://www.opengis.net/kml/2.2"><Document>{link}{place}</Document></kml>'
    )
    assert len(site.open(inventory={"path": "places.kml"}).landslides) == 1


OUTSIDE = [
    "/secret.tif",
    "../secret.tif",
    "a/../../b.tif",
    "C:\\b.tif",
    "C:b.tif",
    "a/C:b.tif",
    "\\\\host\\b.tif",
    ".. /b.tif",
    "/vsizip/a.zip/b.tif",
    "zip://a.zip",
]


@pytest.mark.parametrize("path", OUTSIDE)
@pytest.mark.parametrize("key", ["factors.a.path", "area", "inventory.path", "inventory.stable", "inventory.second"])
def test_an_imported_study_cannot_point_outside_itself(tmp_path, key, path):
    workspace = Workspace(tmp_path)
    with pytest.raises(InputError, match="points outside itself"):
        import_study(io.BytesIO(zip_bytes({"study.toml": f"{key} = '{path}'".encode()})), "study.zip", workspace)
    assert not list(tmp_path.glob("studies/*"))


def test_an_imported_study_lists_no_folder_of_this_computer(tmp_path):
    archive = zip_bytes({"study.toml": f"# Mine\nname = 'Sent'\nfolders = ['{tmp_path}']".encode()})
    file = import_study(io.BytesIO(archive), "study.zip", Workspace(tmp_path))
    assert file.read_text().strip() == "# Mine\nname = 'Sent'"


def test_a_visitors_study_cannot_name_the_servers_files(site, tmp_path):
    site.ordinary().document["factors"]["signal"]["path"] = str(site.folder / "signal.tif")
    site.open().run(validate=False)
    study = Study(site.folder, Workspace(tmp_path / "visitor", quota=1e9))
    for reach in (study.run, lambda: add_path(study, str(site.folder))):
        with pytest.raises(InputError, match="only its own files"):
            reach()


def test_zips_and_uploads_write_only_inside_the_study(tmp_path):
    workspace, table = Workspace(tmp_path / "deep/home"), b"x,y\n1,2\n3,4\n"
    names = [
        "../a.csv",
        "../../../b.csv",
        f"{tmp_path}/c.csv",
        "..\\..\\d.csv",
        "C:/e.csv",
        "f/../../g.csv",
        "link/h.csv",
    ]
    archive = io.BytesIO()
    with zipfile.ZipFile(archive, "w") as zipped:
        link = zipfile.ZipInfo("link")
        link.external_attr = (stat.S_IFLNK | 0o777) << 16
        zipped.writestr(link, str(tmp_path))
        zipped.writestr("study.toml", "")
        for name in names:
            zipped.writestr(name, table)
    study = Study(import_study(archive, "../../sent.zip", workspace), workspace)
    add_uploads(study, [("data.zip", archive), *((name, io.BytesIO(table)) for name in names)])
    written = [path for path in tmp_path.rglob("*") if path.suffix == ".csv" or path.is_symlink()]
    assert len(written) > len(names)
    assert all(study.file.parent in path.parents or workspace.cache.folder in path.parents for path in written)
    assert not any(path.is_symlink() for path in written)
