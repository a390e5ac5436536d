"""Makes a study's folder from files, tables and arrays."""

from __future__ import annotations

import io
import os
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import joblib
import numpy as np
import pandas as pd
import rasterio

from lsm_core.errors import InputError, StudyFileError
from lsm_core.readers.crs import normal_crs
from lsm_core.readers.sources import Sources
from lsm_core.schema import FORMAT, PATH_KEYS, InventorySpec, Reading, StudySpec, listed
from lsm_core.storage.files import new_file
from lsm_core.storage.staged_uploads import DATA_FOLDER
from lsm_core.storage.study_file import STUDY_FILE, Document, read_study, spec_of, write_study
from lsm_core.storage.workspace import Workspace
from lsm_core.study_setup.inventory_edits import choosing_source_cells
from lsm_core.study_setup.items import Item, list_items


@dataclass
class NewStudy:
    """`transform` and `crs` place any array that comes without its own."""

    folder: Path
    transform: Any
    crs: Any
    workspace: Workspace = field(default_factory=Workspace.default)
    _shape: tuple[int, ...] = ()

    def write(self, inventory: Any, factors: Mapping[str, Any], settings: Mapping[str, Any], overwrite: bool) -> Path:
        if not isinstance(factors, Mapping):
            raise InputError('Give each factor a name, such as factors={"elevation": "dem.tif"}.')
        for key in settings.keys() & InventorySpec.model_fields.keys() - StudySpec.model_fields.keys():
            raise InputError(f'"{key}" belongs to the inventory. Give inventory={{"path": ..., "{key}": ...}}.')
        file = self.folder / STUDY_FILE
        document: Document = {"format": FORMAT, "name": self.folder.name} | self._stored(settings, "area")
        document |= {"crs": normal_crs(str(self.crs))} if self.crs else {}
        items: list[Item] = []
        with choosing_source_cells(document, lambda: items):
            document["factors"] = {name: self._factor(name, given) for name, given in factors.items()}
            if inventory is not None:
                table = self._stored(inventory if isinstance(inventory, Mapping) else {"path": inventory}, "landslides")
                items += [self._item(table | {"path": path}) for path in listed(table.get("path")) or [""]]
                document["inventory"] = table
        spec = spec_of(document, file)
        if file.exists() and not overwrite:
            ignored = set() if spec.scenarios else {"scenarios"}
            if read_study(file).model_dump(exclude=ignored) != spec.model_dump(exclude=ignored):
                cause = "Another study is here already. Name another folder, or replace it with overwrite=True."
                raise StudyFileError(cause, where=file)
        else:
            self.folder.mkdir(parents=True, exist_ok=True)
            write_study(file, document)
        return file

    def _factor(self, name: str, given: Any) -> dict[str, Any]:
        """Lines and points give their distance, and polygons their classes, unless the keys say otherwise."""
        table = self._stored(given if isinstance(given, Mapping) else {"path": given}, name)
        if not isinstance(table.get("path"), str) or {"derive", "field"} & table.keys():
            return table
        item = self._item(table)
        if item.form in ("raster", "series"):
            return table
        if item.facts["class_field"]:
            return table | {"field": item.facts["class_field"]}
        return table if item.form == "polygon" else table | {"derive": "distance"}

    def _item(self, table: Mapping[str, Any]) -> Item:
        """Only to see what kind of file it is, so its first band or layer will do."""
        self.folder.mkdir(parents=True, exist_ok=True)
        items = list_items([table.get("path", "")], Sources(self.folder, self.workspace.cache))
        wanted = Reading.model_validate({"layer": table["layer"]} if "layer" in table else {}).layer
        item = next((item for item in items if item.keys.get("layer") == wanted), items[0])
        if item.fault:
            raise item.fault
        return replace(item, keys={})

    def _stored(self, table: Mapping[str, Any], name: str) -> dict[str, Any]:
        return {
            key: self._path(value, name if key in ("path", "area") else f"{name}_{key}") if key in PATH_KEYS else value
            for key, value in table.items()
            if value is not None
        }

    def _path(self, given: Any, name: str) -> Any:
        """As the study file names it. Data in memory is saved under its hash, so that no file is ever replaced."""
        if isinstance(given, int):  # A band's number.
            return given
        if isinstance(given, list):
            return [self._path(tile, name) for tile in given]
        if isinstance(given, str | os.PathLike):
            path = Path(os.path.abspath(Path(given).expanduser()))  # noqa: PTH100  A link keeps its own name.
            is_near = path.is_relative_to(self.folder.parent)
            return Path(os.path.relpath(path, self.folder) if is_near else path).as_posix()
        if isinstance(given, pd.DataFrame):
            is_spatial = hasattr(given, "to_file")
            ending, content = (".gpkg", [given.to_wkb(), str(given.crs)]) if is_spatial else (".csv", given)
        else:
            ending, content = ".tif", self._raster(given, name)
        stem = "".join(letter if letter.isalnum() else "_" for letter in name)
        file = self.folder / DATA_FOLDER / joblib.hash(content)[:8] / f"{stem}{ending}"
        if not file.exists():
            file.parent.mkdir(parents=True, exist_ok=True)
            with new_file(file) as draft:
                _save(given, content, ending, draft)
        return file.relative_to(self.folder).as_posix()

    def _raster(self, given: Any, name: str) -> tuple[Any, ...]:
        values, transform, crs = (
            (*given, self.crs)[:3] if isinstance(given, tuple) else (given, self.transform, self.crs)
        )
        values = np.ma.asarray(values)  # type: ignore[no-untyped-call]
        values = values[0] if values.ndim == 3 and len(values) == 1 else values  # As rasterio reads one band.
        if values.ndim != 2 or values.dtype.kind not in "biuf":
            raise InputError(f'"{name}" is not a path, a table or an array of rows and columns. Give one of those.')
        if not isinstance(given, tuple):
            self._shape = self._shape or values.shape
            if values.shape != self._shape:
                raise InputError(
                    f'The array "{name}" has the shape {values.shape}, and the others {self._shape}. Check that its '
                    "rows come first, or give it as (array, transform)."
                )
        if not isinstance(transform, rasterio.Affine):
            raise InputError(f'The array "{name}" needs an affine transform. Give (array, transform), or transform=.')
        return values.astype(np.float32).filled(np.nan), tuple(transform)[:6], crs and normal_crs(str(crs), name)


def _save(given: Any, content: Any, ending: str, file: Path) -> None:
    if ending == ".csv":
        given.to_csv(file, index=False)
    elif ending == ".gpkg":
        given.to_file(buffer := io.BytesIO(), driver="GPKG", layer="features")
        file.write_bytes(buffer.getvalue())
    else:
        values, transform, crs = content
        height, width = values.shape
        with rasterio.open(
            file, "w", "GTiff", width, height, 1, crs, rasterio.Affine(*transform), "float32", np.nan
        ) as dataset:
            dataset.write(values, 1)
