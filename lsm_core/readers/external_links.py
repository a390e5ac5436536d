"""Refuses files that would make GDAL read other files or the network.

GDAL chooses a driver by content, whatever a file is called, and opens a raster's overviews and mask with any driver.
"""

import contextlib
import json
import mmap
import re
import sqlite3
import subprocess
import sys
from functools import lru_cache
from pathlib import Path
from urllib.parse import quote

import rasterio
from rasterio.errors import RasterioError
from rasterio.io import DatasetReader

from lsm_core.errors import UnreadableFileError
from lsm_core.readers.formats import raster_driver, sidecars_of

VECTOR_DRIVERS = (
    "ESRI Shapefile",
    "GPKG",
    "GeoJSON",
    "ESRIJSON",
    "TopoJSON",
    "JSONFG",
    "KML",
    "LIBKML",
    "OpenFileGDB",
    "GPX",
    "MapInfo File",
)
_JSON = rb"(\xef\xbb\xbf)?\s*\{"
_XML = rb"(\xef\xbb\xbf)?\s*(?>(?><\?.*?\?>|<!--.*?-->|<!DOCTYPE\s+\w+\s*>)\s*)*"
_SIGNATURES = {
    ".shp": rb"\0\0\x27\n",
    ".dbf": rb"[\x02-\x05\x30-\x32\x83\x8b\xf5]",
    ".gpkg": rb"SQLite format 3",
    ".geojson": _JSON,
    ".json": _JSON,
    ".kml": _XML + b"<kml",
    ".gpx": _XML + b"<gpx",
    ".tab": rb"(?i)\s*!table",
    ".mif": rb"(?i)\s*version\s+\d",
}
# A view or a seamless table is made of other tables.
_MAPINFO_LINKS = re.compile(rb"(?i)open\s+table|create\s+view|seamless")
_LINKS = re.compile(
    rb"<OGRVRT|<OGRWFS|WFS_Capabilities|gdal_streamed_alg|pds\.nasa\.gov/pds4|\A(?:(?!<kml).)*opengis\.net/gml.*<kml",
    re.IGNORECASE | re.DOTALL,
)
_TRIAL_SECONDS = 20
_TIFF = (b"II*\0", b"MM\0*", b"II+\0", b"MM\0+")


def not_what_it_says(name: str) -> UnreadableFileError:
    return UnreadableFileError(
        f"{name}: this file is damaged or not of the type that its extension says. Export it again from your GIS as a "
        "GeoPackage or a GeoTIFF, or get a fresh copy."
    )


def points_elsewhere(name: str, what: str) -> UnreadableFileError:
    return UnreadableFileError(
        f"{name}: {what}, and links are not followed. Export it again from your GIS as a GeoTIFF or a GeoPackage."
    )


def _head(file: Path, size: int) -> bytes:
    with file.open("rb") as opened:
        return opened.read(size)


def check_vector(dataset: Path, name: str) -> None:
    if dataset.is_dir():
        return
    head, signature = _head(dataset, 100_000), _SIGNATURES.get(dataset.suffix.lower())
    if not (signature and re.match(signature, head, re.DOTALL)) or _LINKS.search(head):
        raise not_what_it_says(name)
    if dataset.suffix.lower() == ".tab" and (dataset.stat().st_size > len(head) or _MAPINFO_LINKS.search(head)):
        raise points_elsewhere(name, "it is made of other tables")
    try:
        if signature == _JSON:
            _check_json_crs(dataset, name)
        elif dataset.suffix.lower() == ".gpkg":
            _check_tables(dataset, name)
    except (json.JSONDecodeError, RecursionError, sqlite3.Error) as error:
        raise not_what_it_says(name) from error


def _check_json_crs(dataset: Path, name: str) -> None:
    """The GeoJSON of 2008 may give its CRS as a web address."""

    def check(pairs: list[tuple[str, object]]) -> None:
        members = [(key.lower().partition("\0")[0], value) for key, value in pairs]
        kinds = [value.lower() for key, value in members if key == "type" and isinstance(value, str)]
        if any(kind.startswith(("link", "url")) for kind in kinds) and "properties" in dict(members):
            raise points_elsewhere(name, "it gives its coordinate system as a web link")

    with dataset.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as content:
        may_link = re.search(rb"""["'](?i:link|url)|\\u00[4-7]""", content) is not None
    if may_link:
        json.loads(dataset.read_text("utf-8-sig", "replace"), object_pairs_hook=check, strict=False)


def _check_tables(dataset: Path, name: str) -> None:
    # Not `as_uri`, since SQLite takes a Windows share only after an empty host.
    place = dataset.absolute().as_posix()
    address = f"file://{'/' * (not place.startswith('/'))}{quote(place, safe='/:')}?immutable=1"
    with contextlib.closing(sqlite3.connect(address, uri=True)) as database:
        statements = [str(row[0]).encode() for row in database.execute("select sql from sqlite_master")]
    pending = dataset.with_name(f"{dataset.name}-wal")
    statements += [pending.read_bytes()] if pending.is_file() else []
    if any(re.search(rb"(?i)\bVirtual(OGR|Shape|Dbf|Text|XL|GeoJSON)\b|ogr_datasource", text) for text in statements):
        raise points_elsewhere(name, "it has a table that stands for another file")


def check_before_opening(dataset: Path, name: str) -> None:
    """For the rasters whose links are followed as they are opened."""
    driver = raster_driver(dataset)
    if driver == "netCDF":
        status = dataset.stat()
        verdict = _netcdf_verdict(dataset, status.st_size, status.st_ctime_ns, status.st_mtime_ns)
        if verdict != b"sound":
            raise (
                points_elsewhere(name, "part of it lies in another place")
                if verdict == b"linked"
                else not_what_it_says(name)
            )
    for header in sidecars_of(dataset) if driver == "RST" else ():
        if header.suffix.lower() == ".rdc" and re.search(rb"(?i)ref\. *system[^\r\n]*[/\\]", header.read_bytes()):
            raise points_elsewhere(name, "its coordinate system is a file in another place")


@lru_cache(maxsize=512)
def _netcdf_verdict(dataset: Path, *version: int) -> bytes:
    command = [sys.executable, "-P", str(Path(__file__).with_name("netcdf_trial.py")), str(dataset)]
    try:
        return subprocess.run(command, capture_output=True, check=False, timeout=_TRIAL_SECONDS).stdout.strip()
    except subprocess.TimeoutExpired:
        return b""


def check_raster(opened: DatasetReader, dataset: Path, name: str) -> None:
    """Before any cell is read, which is when GDAL follows links."""
    named = [file for file in dataset.parent.iterdir() if file.name.lower().startswith(f"{dataset.name.lower()}.")]
    for file in (*named, *(dataset.iterdir() if dataset.is_dir() else ())):
        if file.suffix.lower() in (".ovr", ".msk") and (file.is_dir() or file.stat().st_size):
            if file.is_dir() or _head(file, 4) not in _TIFF:
                raise UnreadableFileError(
                    f"{name}: {file.name} beside it is no TIFF, so it may be a link, and links are not followed. "
                    "Delete that file."
                )
            # GDAL too ignores one that cannot be opened.
            with contextlib.suppress(RasterioError), rasterio.open(file, driver="GTiff") as beside:
                _check_parts(beside, file, name)
    _check_parts(opened, dataset, name)


def _check_parts(opened: DatasetReader, file: Path, name: str) -> None:
    if opened.tags(ns="OVERVIEWS") or (
        opened.driver == "HFA" and any(Path(part).parent.resolve() != file.parent.resolve() for part in opened.files)
    ):
        raise points_elsewhere(name, "part of it lies in another place")
