"""Tables and features as files. Users' text stays text."""

from __future__ import annotations

import io
import re
import zipfile
from collections.abc import Mapping
from typing import TypeVar

import numpy as np
import pandas as pd
import shapely

from lsm_core.runtime.arrays import Array

Cell = TypeVar("Cell")


def csv_bytes(table: pd.DataFrame) -> bytes:
    """A spreadsheet would run text that begins like a formula, so such text gets a leading apostrophe."""

    def inert(cell: object) -> object:
        is_risky = (
            isinstance(cell, str)
            and cell.lstrip().startswith(("=", "+", "-", "@"))
            and pd.isna(pd.to_numeric(cell, errors="coerce"))
        )
        return f"'{cell}" if is_risky else cell

    return str(table.map(inert).rename(columns=inert).to_csv(index=False)).encode("utf-8-sig")


def zip_bytes(files: Mapping[str, bytes]) -> bytes:
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as zipped:
        for name, content in files.items():
            zipped.writestr(name, content)
    return buffer.getvalue()


def xml_safe(cell: Cell) -> Cell | str:
    """Without the characters that XML cannot hold."""
    return re.sub(r"[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]", "", cell) if isinstance(cell, str) else cell


def workbook_bytes(tables: Mapping[str, pd.DataFrame]) -> bytes:
    """One sheet for each table. Text is stored as text, so none of it is a formula."""
    buffer = io.BytesIO()
    with pd.ExcelWriter(buffer, engine="openpyxl") as writer:
        for name, table in tables.items():
            table.map(xml_safe).rename(columns=xml_safe).to_excel(
                writer, sheet_name=name, index=False, freeze_panes=(1, 0)
            )
            for cell in (
                cell for row in writer.sheets[name].iter_rows() for cell in row if isinstance(cell.value, str)
            ):
                cell.data_type = "s"
    return buffer.getvalue()


def geopackage_bytes(geometry: Array, table: pd.DataFrame, crs: str | None, layer: str, description: str) -> bytes:
    from pyogrio.raw import write

    columns = [
        column.to_numpy()
        if column.dtype.kind in "bif"
        else np.array([None if pd.isna(cell) else str(cell) for cell in column], object)
        for _, column in table.items()
    ]
    # A GeoPackage keeps these two names for itself.
    names = [f"{name}_original" if str(name).lower() in ("fid", "geom") else str(name) for name in table.columns]
    buffer = io.BytesIO()
    write(
        buffer, shapely.to_wkb(geometry), columns, names, layer=layer, driver="GPKG", geometry_type="Unknown", crs=crs,
        layer_options={"DESCRIPTION": description}, dataset_options={"VERSION": "1.2"},
    )  # fmt: skip
    return buffer.getvalue()
