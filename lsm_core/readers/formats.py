"""The formats that are read, and the files that each is made of."""

from __future__ import annotations

import os
from pathlib import Path
from typing import Literal

from lsm_core.errors import MissingPartsError

Form = Literal["raster", "vector", "table"]

# Naming the driver keeps out formats that point at other files, whatever they are called.
_RASTER_DRIVERS = {
    ".tif": "GTiff", ".tiff": "GTiff", ".geotiff": "GTiff", ".asc": "AAIGrid", ".sdat": "SAGA", ".img": "HFA",
    ".hgt": "SRTMHGT", ".nc": "netCDF", ".nc4": "netCDF", ".rst": "RST",
    ".bil": "EHdr", ".bip": "EHdr", ".bsq": "EHdr", ".flt": "EHdr",
}  # fmt: skip
# Bare cells, which only the header beside them makes a raster.
_ENVI_SUFFIXES = ("", ".dat", ".img", ".bil", ".bip", ".bsq", ".envi", ".raw", ".bin")
_VECTOR_SUFFIXES = (".shp", ".gpkg", ".geojson", ".json", ".kml", ".gdb", ".gpx", ".tab", ".mif")
SHEET_SUFFIXES = (".xlsx", ".xlsm", ".xls", ".ods")
_TABLE_SUFFIXES = (".csv", ".tsv", ".txt", *SHEET_SUFFIXES)
_RASTER_PARTS = (".tfw", ".wld", ".xml", ".aux", ".aux.xml", ".msk", ".vat.dbf", ".vat.cpg")
# By driver or suffix: the parts that it needs, and those that it may have.
_PARTS: dict[str, tuple[tuple[str, ...], tuple[str, ...]]] = {
    ".shp": ((".shx", ".dbf"), (".prj", ".cpg", ".xml")),
    ".tab": ((".dat", ".map", ".id"), (".ind",)),
    ".mif": ((), (".mid",)),
    ".gpkg": ((), (".gpkg-wal",)),
    "AAIGrid": ((), (".prj",)),
    "SAGA": ((".sgrd",), (".prj", ".mgrd")),
    "HFA": ((), (".ige",)),
    "EHdr": ((".hdr",), (".prj", ".blw", ".bpw", ".bqw", ".stx", ".clr")),
    "ENVI": ((), (".hdr", ".sta")),
    "RST": ((".rdc",), (".ref", ".smp")),
}
PART_SUFFIXES = (*_RASTER_PARTS, *(suffix for needed, others in _PARTS.values() for suffix in needed + others))
# A GIS makes these again, and they are never read.
INDEX_SUFFIXES = (".sbn", ".sbx", ".qix", ".qmd", ".qml", ".lock", ".ovr", ".rrd", ".gpkg-shm", ".lyr", ".csvt")


def _begins(file: Path, start: bytes) -> bool:
    with file.open("rb") as opened:
        return opened.read(len(start)).lower() == start


def _beside(dataset: Path, suffixes: tuple[str, ...]) -> list[Path]:
    """In any letter case, after the dataset's stem or its whole name."""
    names = {stem + suffix for stem in (dataset.stem.lower(), dataset.name.lower()) for suffix in suffixes}
    found = (dataset.parent / name for name in os.listdir(dataset.parent) if name.lower() in names)  # noqa: PTH208
    return sorted(path for path in found if path.is_file() and path != dataset)


def raster_driver(path: Path) -> str | None:
    suffix = path.suffix.lower()
    if path.is_dir():
        return "AIG" if any(file.name.lower() == "hdr.adf" for file in path.iterdir()) else None
    if suffix == ".txt":  # ArcGIS gives ESRI ASCII grids this ending.
        return "AAIGrid" if _begins(path, b"ncols") else None
    if suffix in _ENVI_SUFFIXES and any(_begins(header, b"envi") for header in _beside(path, (".hdr",))):
        return "ENVI"
    return _RASTER_DRIVERS.get(suffix)


def form_of(path: Path) -> Form | None:
    if raster_driver(path):
        return "raster"
    if path.is_dir() and path.suffix.lower() != ".gdb":
        return None
    if path.suffix.lower() in _VECTOR_SUFFIXES:
        return "vector"
    return "table" if path.suffix.lower() in _TABLE_SUFFIXES else None


def is_archive(path: Path) -> bool:
    return path.suffix.lower() in (".zip", ".kmz") and path.is_file()


def entries_in(folder: Path) -> list[Path]:
    """Every file below `folder` that is not hidden. A grid folder or a geodatabase counts as one."""
    found: list[Path] = []
    for path in sorted(folder.iterdir()):
        if path.name.startswith((".", "__MACOSX", "~$")) or not path.exists():
            continue
        if not path.is_dir() or form_of(path):
            found.append(path)
        elif not path.is_symlink():
            found += entries_in(path)
    return found


def datasets_in(folder: Path) -> list[Path]:
    """Every dataset and zip below `folder`."""
    return [path for path in entries_in(folder) if form_of(path) or is_archive(path)]


def sidecars_of(dataset: Path) -> list[Path]:
    """The files beside a dataset that are part of it."""
    driver = raster_driver(dataset)
    needed, others = _PARTS.get(driver or dataset.suffix.lower(), ((), ()))
    return _beside(dataset, needed + others + _RASTER_PARTS * bool(driver))


def files_of(dataset: Path) -> list[Path]:
    return (
        [file for file in sorted(dataset.rglob("*")) if file.is_file()]
        if dataset.is_dir()
        else [dataset, *sidecars_of(dataset)]
    )


def check_parts(dataset: Path, name: str) -> None:
    needed, _ = _PARTS.get(raster_driver(dataset) or dataset.suffix.lower(), ((), ()))
    if missing := [suffix for suffix in needed if not _beside(dataset, (suffix,))]:
        kind = "a shapefile" if dataset.suffix.lower() == ".shp" else "this format"
        raise MissingPartsError(
            f"{name}: {kind} is several files, and this one lacks its {' and '.join(sorted(missing))}. "
            "Add all the files that have its name, or a zip of them."
        )
