"""The susceptibility at the user's own places, and above them."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
import shapely

from lsm_core.factors.grid import Grid, Window, check_reach, widened
from lsm_core.factors.layers import Layer
from lsm_core.mapping.geotiff import read_window
from lsm_core.notices import Notice
from lsm_core.readers.sources import Source
from lsm_core.runtime.arrays import Array
from lsm_core.runtime.compiled import kernel
from lsm_core.runtime.progress import Progress
from lsm_core.sampling.footprints import covered_cells
from lsm_core.schema import ZONE_NAMES
from lsm_core.storage.results import SUSCEPTIBILITY, ZONES
from lsm_core.study.inputs import StudyInputs


@dataclass(frozen=True, repr=False)
class RatedPlaces:
    """`table` has the ratings and the file's own `fields`. `geometry` has each row's shape, in the study's CRS."""

    table: pd.DataFrame
    fields: list[str]
    geometry: Array
    notices: list[Notice]

    @property
    def high(self) -> int:
        """How many lie on high or very high ground."""
        return int(self.table["zone"].isin(ZONE_NAMES[-2:]).sum())

    @property
    def unmapped(self) -> int:
        """How many lie off the map."""
        return int((~self.table["zone"].isin(ZONE_NAMES)).sum())

    @property
    def below_high(self) -> int:
        """How many more lie below such ground."""
        return int(self.table[["zone", "highest_zone_upslope"]].isin(ZONE_NAMES[-2:]).any(axis=1).sum()) - self.high

    def __repr__(self) -> str:
        return f"<RatedPlaces: of {len(self.table):,}, {self.high:,} are in the two highest zones; see .table>"


def rate_places(study: StudyInputs, maps: Path, source: Source, reach: float, progress: Progress) -> RatedPlaces:
    """A place takes the worst of its cells. Upslope is all ground within `reach` metres that is at least as high."""
    library, grid = study.library, study.grid
    check_reach(reach / grid.cell_size, grid, "The distance", weight=10)
    features = library.features(source)
    heights = library.layers(library.plan.elevation)[0] if library.plan.elevation else None
    feature_rows, cells = covered_cells(features.geometry, grid, source.name)
    if features.shape == "polygon":  # A wall may stand on a cell whose centre is outside the house.
        rows = np.flatnonzero(shapely.get_dimensions(features.geometry) == 2)
        rims = covered_cells(shapely.boundary(features.geometry[rows]), grid, source.name)
        feature_rows, cells = np.append(feature_rows, rows[rims[0]]), np.append(cells, rims[1])
    worst = np.full((4, len(features)), np.nan)
    row, column = np.divmod(cells, grid.width)
    for done, window in enumerate(grid.blocks()):
        progress.report(done / len(grid.blocks()))
        here = (
            (row >= window[0].start) & (row < window[0].stop) & (column >= window[1].start) & (column < window[1].stop)
        )
        if here.any():
            for into, values in zip(
                worst, _read_block(maps, grid, heights, window, row[here], column[here], reach), strict=True
            ):
                np.fmax.at(into, feature_rows[here], values)
    share, zone, upslope, gaps = worst
    names = np.array(["Not mapped", *ZONE_NAMES])
    own = pd.DataFrame({
        "susceptibility": share.round(4),
        "zone": names[np.nan_to_num(zone).astype(int)],
        "highest_zone_upslope": names[np.nan_to_num(upslope).astype(int)],
        "reach_m": reach,
        "unmapped_ground_in_reach": gaps != 0,
    })  # fmt: skip
    fields = features.fields.reset_index(drop=True).rename(
        columns=lambda name: f"{name}_original" if str(name).lower() in own else name
    )
    notices = [Notice.of("no_runout"), *[Notice.of("no_heights")] * (heights is None), *features.notices]
    notices += [
        Notice.of("features_left_out", count=count, reason=reason) for reason, count in features.left_out.items()
    ]
    return RatedPlaces(
        pd.concat([fields.iloc[:, :1], own, fields.iloc[:, 1:]], axis=1), list(fields), features.geometry, notices
    )


def _read_block(
    maps: Path, grid: Grid, heights: Layer | None, window: Window, rows: Array, columns: Array, reach: float
) -> list[Array]:
    margin = int(reach / min(grid.cell_width, grid.cell_height))
    wide = widened(window, margin)
    zones = read_window(maps / ZONES, wide)
    offsets = np.arange(-margin, margin + 1)
    steps = np.argwhere(np.hypot(offsets[:, None] * grid.cell_height, offsets * grid.cell_width) <= reach) - margin
    at = (rows - wide[0].start) * zones.shape[1] + columns - wide[1].start
    upslope, gaps = np.zeros((2, len(at)))
    elevations = heights.read(wide) if heights else np.zeros_like(zones)
    _look_upslope(zones.ravel(), elevations.ravel(), at, steps[:, 0] * zones.shape[1] + steps[:, 1], upslope, gaps)
    return [read_window(maps / SUSCEPTIBILITY, wide).ravel()[at], zones.ravel()[at], upslope, gaps]


@kernel
def _look_upslope(zones: Array, heights: Array, cells: Array, steps: Array, highest: Array, gaps: Array) -> None:
    for place in range(len(cells)):
        for step in steps:
            other = cells[place] + step
            # Written so that an unknown height counts as upslope.
            if not heights[other] < heights[cells[place]]:
                if np.isnan(zones[other]):
                    gaps[place] = 1
                else:
                    highest[place] = max(highest[place], zones[other])
