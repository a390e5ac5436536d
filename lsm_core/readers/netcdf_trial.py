"""Opens a NetCDF file in a process of its own, since a damaged one can crash the library that reads it.

It prints "sound", or "linked" if a part lies in another file. NetCDF 4 is HDF5, which allows that for any variable.
"""

import sys
from pathlib import Path
from typing import Any


def _is_linked(path: str) -> bool:
    import h5py

    def leads_away(name: str, link: Any) -> bool | None:
        if not isinstance(link, h5py.HardLink):
            return True
        return (isinstance(file[name], h5py.Dataset) and bool(file[name].external or file[name].is_virtual)) or None

    with h5py.File(path, "r", locking=False) as file:
        return bool(file.visititems_links(leads_away))


def _read_corners(path: str) -> None:
    import rasterio

    with rasterio.open(path, driver="netCDF") as whole:
        variables = [text for key, text in whole.tags(ns="SUBDATASETS").items() if key.endswith("NAME")]
    for variable in variables or [path]:
        with rasterio.open(variable, driver="netCDF") as dataset:
            for band in {*dataset.indexes[:1], *dataset.indexes[-1:]}:
                dataset.read(band, window=((0, 1), (0, 1)))


def main(path: str) -> str:
    with Path(path).open("rb") as file:
        if file.read(3) != b"CDF" and _is_linked(path):
            return "linked"
    _read_corners(path)
    return "sound"


if __name__ == "__main__":
    print(main(sys.argv[1]))
