"""Turns factors of every kind into numeric coordinates."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from lsm_core.clustering.quadratic import Attributes
from lsm_core.factors.table import Factor, Table
from lsm_core.runtime.arrays import Array
from lsm_core.runtime.compiled import kernel

Column = Callable[[Table], Array]
_KNOTS = 16
_TILE = 2048


def direction_parts(degrees: Array) -> list[Array]:
    """East and north parts of a direction. Flat ground, which is -1, has neither."""
    angle, sloping = degrees * np.float32(np.pi / 180), degrees >= 0
    return [np.sin(angle) * sloping, np.cos(angle) * sloping]


@dataclass(frozen=True)
class Ranks:
    """Maps a value to about the share of the area that is lower, from 0 to 1. An outlier then squeezes nothing."""

    knots: Array
    shares: Array

    @staticmethod
    def of(values: Array) -> Ranks:
        ordered = np.sort(values)
        knots = np.unique(ordered[np.linspace(0, len(ordered) - 1, _KNOTS + 1).astype(int)])
        middle = (np.searchsorted(ordered, knots) + np.searchsorted(ordered, knots, side="right")) / (2 * len(ordered))
        return Ranks(knots, middle.astype(np.float32))

    def __call__(self, values: Array) -> Array:
        mapped = np.full(len(values), self.shares[0])
        _add_ramps(values, self.knots, np.diff(self.shares) / np.diff(self.knots), mapped)
        return mapped


@kernel
def _add_ramps(values: Array, knots: Array, slopes: Array, total: Array) -> None:
    for start in range(0, len(values), _TILE):
        tile, sums = values[start : start + _TILE], total[start : start + _TILE]
        for ramp in range(len(slopes)):
            low, high, slope = knots[ramp], knots[ramp + 1], slopes[ramp]
            for cell in range(len(tile)):
                sums[cell] += (min(max(tile[cell], low), high) - low) * slope


@dataclass(frozen=True)
class Coding:
    """Numeric factors have a centre, and intervals also a radius. The rest give extra coordinates, in groups."""

    numeric: tuple[Factor, ...]
    centres: tuple[Column, ...]
    radii: dict[int, Column]
    extras: tuple[Callable[[Table], list[Array]], ...]

    def attributes(self, table: Table) -> Attributes:
        def stacked(rows: list[Array]) -> Array:
            return np.array(rows, np.float32).reshape(len(rows), len(table))

        return Attributes(
            stacked([centre(table) for centre in self.centres]),
            stacked([radius(table) for radius in self.radii.values()]),
            tuple(self.radii),
            stacked([row for extra in self.extras for row in extra(table)]),
        )


def numeric_factors(table: Table) -> tuple[Factor, ...]:
    return tuple(factor for factor in table.factors if factor.kind in ("continuous", "interval"))


def plain_coding(area: Table, intervals: bool, ranks: bool = False) -> Coding:
    """Mao et al.'s coding: numbers scaled to 0 to 1, one coordinate for each category, and a direction's two parts."""
    numeric = numeric_factors(area)
    centres: list[Column] = []
    radii: dict[int, Column] = {}
    for position, factor in enumerate(numeric):
        low, high = (
            (area.lower(factor).min(), area.upper(factor).max())
            if intervals
            else (area.value(factor).min(), area.value(factor).max())
        )
        span = float(high - low) or 1.0
        centres.append(ranked(Table.value, factor, area) if ranks else _scaled(Table.value, factor, low, span))
        if intervals and factor.kind == "interval":
            radii[position] = (
                ranked(Table.half_width, factor, area) if ranks else _scaled(Table.half_width, factor, 0, span)
            )
    extras = tuple(_extra(factor) for factor in area.factors if factor not in numeric)
    return Coding(numeric, tuple(centres), radii, extras)


def _scaled(part: Callable[[Table, Factor], Array], factor: Factor, low: float, span: float) -> Column:
    return lambda table: (part(table, factor) - low) / span


def ranked(part: Callable[[Table, Factor], Array], factor: Factor, area: Table, times: float = 1) -> Column:
    values = part(area, factor)
    # A width that is the same everywhere still differs by float32's rounding, which ranks would blow up.
    is_level = np.ptp(values) <= 1e-6 * np.abs(area.upper(factor)).max()
    ranks = Ranks.of(values[:1] if is_level else values)
    scaled = Ranks(ranks.knots, ranks.shares * np.float32(times))
    return lambda table: scaled(part(table, factor))


def _extra(factor: Factor) -> Callable[[Table], list[Array]]:
    if factor.kind == "circular":
        return lambda table: [part * np.float32(np.sqrt(0.5)) for part in direction_parts(table.value(factor))]
    return lambda table: [table.value(factor) == np.float32(code) for code in factor.categories]
