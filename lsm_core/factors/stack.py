"""The cached layers of a set of factors, read together."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from lsm_core.factors.grid import Grid, Window, shape_of
from lsm_core.factors.layers import Layer
from lsm_core.factors.table import Factor, Table
from lsm_core.runtime.arrays import Array
from lsm_core.runtime.threads import chunks


@dataclass(frozen=True)
class Stack:
    """`layers` has one entry for each column of the factors. A cell is mapped where they and `masks` all have data."""

    grid: Grid
    factors: tuple[Factor, ...]
    layers: tuple[Layer, ...]
    masks: tuple[Layer, ...] = ()

    def read(self, window: Window) -> tuple[Table, Array]:
        """The mapped cells of a window, and which they are."""
        values = np.empty((len(self.layers), *shape_of(window)), np.float32)
        missing = np.zeros(shape_of(window), bool)
        for layer, into in zip(self.layers, values, strict=True):
            layer.read(window, into)
            if layer.facts["valid"] < self.grid.size:
                missing |= np.isnan(into)
        for mask in self.masks:
            missing |= np.isnan(mask.read(window))
        table = Table(self.factors, values.reshape(len(values), -1))
        return table.rows(~missing.ravel()) if missing.any() else table, ~missing

    def blocks_of(self, compute: Callable[[Table], Array]) -> Callable[[Window], Array]:
        """Turns a function of the mapped cells into one of windows, with NaN elsewhere."""

        def block(window: Window) -> Array:
            table, mapped = self.read(window)
            values = np.full(mapped.shape, np.nan, np.float32)
            values[mapped] = np.concatenate([[], *(compute(table.rows(rows)) for rows in chunks(len(table), 2**15))])
            return values

        return block

    def take(self, cells: Array) -> Table:
        """The values at any cells, with NaN where one is missing."""
        return Table(self.factors, np.stack([layer.take(cells) for layer in self.layers]))

    def within_masks(self, cells: Array) -> Array:
        return has_data(self.masks, cells)

    def is_mapped(self, cells: Array) -> Array:
        return has_data((*self.layers, *self.masks), cells)


def has_data(layers: tuple[Layer, ...], cells: Array) -> Array:
    present = np.ones(len(cells), bool)
    for layer in layers:
        if layer.facts["valid"] < layer.grid.size:
            present &= ~np.isnan(layer.take(cells))
    return present
