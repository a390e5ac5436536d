"""The cached layers of a set of factors, read together."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from lsm_core.factors.grid import Grid, Window, shape_of
from lsm_core.factors.layers import Layer
from lsm_core.factors.table import Factor, Table
from lsm_core.runtime.arrays import Array
from lsm_core.runtime.progress import check_cancelled
from lsm_core.runtime.threads import chunks, map_in_order

# Small enough for a method's working arrays to stay in the processor's cache.
_COMPUTED_AT_ONCE = 2**15
_WORTH_THREADS = 50_000


@dataclass(frozen=True)
class Stack:
    """`layers` has one entry for each column of the factors. A cell is mapped where they and `masks` all have data."""

    grid: Grid
    factors: tuple[Factor, ...]
    layers: tuple[Layer, ...]
    masks: tuple[Layer, ...] = ()

    def read(self, window: Window) -> tuple[Table, Array]:
        """All cells of a window, and which of them are mapped."""
        values = np.empty((len(self.layers), *shape_of(window)), np.float32)
        missing = np.zeros(shape_of(window), bool)
        for layer, into in zip(self.layers, values, strict=True):
            layer.read(window, into)
            if layer.has_gaps:
                missing |= np.isnan(into)
        for mask in self.masks:
            missing |= np.isnan(mask.read(window))
        return self._table(values.reshape(len(values), -1)), ~missing

    def computed(self, compute: Callable[[Table], Array], window: Window) -> tuple[Array, Array]:
        """A function's values at the mapped cells of a window, and which those are."""
        table, mapped = self.read(window)
        present = None if mapped.all() else np.flatnonzero(mapped)
        values = np.empty(len(table if present is None else present), np.float32)
        for rows in chunks(len(values), _COMPUTED_AT_ONCE):
            check_cancelled()
            values[rows] = compute(table.rows(rows if present is None else present[rows]))
        return values, mapped

    def blocks_of(self, compute: Callable[[Table], Array]) -> Callable[[Window], Array]:
        """Turns a function of the mapped cells into one of windows, with NaN elsewhere."""
        return lambda window: spread(*self.computed(compute, window), np.nan)

    def take(self, cells: Array) -> Table:
        """The values at any cells, with NaN where one is missing."""
        return self._table(np.stack(list(_taken(self.layers, cells))))

    def _table(self, values: Array) -> Table:
        table = Table(self.factors, values)
        for factor in self.factors:
            if factor.bounds:
                values[table.columns_of(factor)] = values[table.columns_of(factor)].clip(*factor.bounds)
        return table

    def take_mapped(self, cells: Array) -> tuple[Table, Array]:
        """The values at those of the cells that are mapped, and which they are."""
        table = self.take(cells)
        mapped = self.within_masks(cells) & ~np.isnan(table.values).any(axis=0)
        return table.rows(mapped), mapped

    def within_masks(self, cells: Array) -> Array:
        return has_data(self.masks, cells)

    def is_mapped(self, cells: Array) -> Array:
        return has_data((*self.layers, *self.masks), cells)


def spread(values: Array, mapped: Array, elsewhere: float) -> Array:
    """A block, from the values of its mapped cells."""
    if len(values) == mapped.size:
        return values.reshape(mapped.shape)
    block = np.full(mapped.shape, elsewhere, values.dtype)
    block[mapped] = values
    return block


def has_data(layers: Sequence[Layer], cells: Array) -> Array:
    present = np.ones(len(cells), bool)
    for values in _taken([layer for layer in layers if layer.has_gaps], cells):
        present &= ~np.isnan(values)
    return present


def _taken(layers: Sequence[Layer], cells: Array) -> Iterator[Array]:
    return (map_in_order if len(cells) >= _WORTH_THREADS else map)(lambda layer: layer.take(cells), layers)
