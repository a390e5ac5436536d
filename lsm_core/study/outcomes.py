"""A scenario's last result, read back for display."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import rasterio

from lsm_core.evaluation.held_out import HeldOut
from lsm_core.factors.grid import Grid, Window
from lsm_core.methods.registry import METHODS
from lsm_core.runtime.arrays import Array
from lsm_core.storage.results import UNSEARCHED, ZONES, Result
from lsm_core.study.study import Study


@dataclass(frozen=True)
class Outcome:
    """It is `current` only if the data and the settings are still those that made it."""

    name: str
    title: str
    result: Result
    current: bool

    @property
    def metrics(self) -> dict[str, Any]:
        return self.result.metrics

    @property
    def model(self) -> dict[str, Any]:
        return dict(self.result.details["model"])

    @property
    def titles(self) -> dict[str, str]:
        """Of the factors that the map rests on."""
        return {
            name: self.result.details["titles"][name] for name in self.metrics.get("weights", self.metrics["factors"])
        }

    @property
    def method_title(self) -> str:
        title = METHODS[self.metrics["method"]].title
        return f"{title}, as published" if self.metrics.get("form") == "as published" else title

    @property
    def grid(self) -> Grid:
        return Grid(**self.result.details["grid"])

    @property
    def unsearched(self) -> Path | None:
        """The map of the ground where landslides were not looked for, if there is any."""
        file = self.result.folder / UNSEARCHED
        return file if file.is_file() else None

    @cached_property
    def held_out(self) -> HeldOut | None:
        arrays = self.result.arrays("held_out")
        return HeldOut.from_arrays(arrays) if arrays else None

    @cached_property
    def slope(self) -> HeldOut | None:
        """The same cells, scored by slope alone."""
        scores = self.result.arrays("slope")
        if not (scores and self.held_out):
            return None
        return HeldOut(
            *(replace(getattr(self.held_out, part), scores=scores[part]) for part in ("landslides", "ground", "stable"))
        )

    def read(self, file: str, window: Window) -> Array:
        """Part of one of the result's maps, with NaN where nothing is mapped. The window may reach beyond the grid."""
        inside = [
            (max(span.start, 0), min(span.stop, length))
            for span, length in zip(window, (self.grid.height, self.grid.width), strict=True)
        ]
        with rasterio.open(self.result.folder / file, GEOREF_SOURCES="NONE") as dataset:
            values = dataset.read(1, window=tuple(inside), masked=True).astype(np.float32).filled(np.nan)
        margins = [(start - span.start, span.stop - stop) for span, (start, stop) in zip(window, inside, strict=True)]
        return np.pad(values, margins, constant_values=np.nan)

    def value_at(self, file: str, cell: int) -> float:
        row, column = divmod(cell, self.grid.width)
        return float(self.read(file, (slice(row, row + 1), slice(column, column + 1)))[0, 0])


def outcomes(study: Study) -> dict[str, Outcome]:
    """For the scenarios that have been run."""
    return {
        name: Outcome(name, spec.title or name, result, study.matches(name, result))
        for name, spec in study.scenario_specs.items()
        if (result := study.result(name))
    }


def zone_moves(first: Outcome, second: Outcome) -> Array:
    """km² in each zone of the first map (rows) and of the second (columns), where both are mapped."""
    cells = np.zeros(36)
    for window in first.grid.blocks():
        before, after = (np.nan_to_num(outcome.read(ZONES, window)).astype(int).ravel() for outcome in (first, second))
        cells += np.bincount(6 * before + after, minlength=36)
    return cells.reshape(6, 6)[1:, 1:] * first.grid.cell_km2
