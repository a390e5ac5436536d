"""Tables and features as files. Users' text stays text."""

from __future__ import annotations

import io

import numpy as np
import pandas as pd
import shapely

from lsm_core.runtime.arrays import Array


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
