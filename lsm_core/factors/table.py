"""The values of some factors at some cells: what a method learns from and scores."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from lsm_core.runtime.arrays import Array
from lsm_core.schema import Kind


@dataclass(frozen=True)
class Factor:
    """`categories` maps each class code of a categorical factor to its name, in rising order of code.

    `has_names` is false if those are only the codes again. Values beyond `bounds` are read as the bound.
    """

    name: str
    kind: Kind
    title: str = ""
    unit: str = ""
    categories: dict[float, str] = field(default_factory=dict)
    breaks: str | list[float] | None = None
    has_names: bool = False
    bounds: tuple[float, float] | None = None

    @property
    def columns(self) -> int:
        return 2 if self.kind == "interval" else 1

    @property
    def label(self) -> str:
        return self.title or self.name


@dataclass(frozen=True)
class Table:
    """`values` is float32 of shape (columns, cells). An interval has two columns, its lower and its upper bound."""

    factors: tuple[Factor, ...]
    values: Array

    def __len__(self) -> int:
        return int(self.values.shape[1])

    @cached_property
    def _starts(self) -> dict[str, int]:
        ends = np.cumsum([factor.columns for factor in self.factors]).tolist()
        return {factor.name: end - factor.columns for factor, end in zip(self.factors, ends, strict=True)}

    def lower(self, factor: Factor) -> Array:
        return np.asarray(self.values[self._starts[factor.name]])

    def upper(self, factor: Factor) -> Array:
        return np.asarray(self.values[self._starts[factor.name] + factor.columns - 1])

    def value(self, factor: Factor) -> Array:
        """The factor's one number for each cell: for an interval, its midpoint."""
        return (self.lower(factor) + self.upper(factor)) / 2 if factor.kind == "interval" else self.lower(factor)

    def half_width(self, factor: Factor) -> Array:
        return np.asarray((self.upper(factor) - self.lower(factor)) / 2)

    def named_columns(self) -> dict[str, Array]:
        """One for each factor. An interval gives its midpoint, and its bounds as NAME_lower and NAME_upper."""
        columns = {factor.name: self.value(factor) for factor in self.factors}
        for factor in [factor for factor in self.factors if factor.kind == "interval"]:
            columns.setdefault(f"{factor.name}_lower", self.lower(factor))
            columns.setdefault(f"{factor.name}_upper", self.upper(factor))
        return columns

    def rows(self, which: Array | slice) -> Table:
        if isinstance(which, slice):
            return Table(self.factors, np.ascontiguousarray(self.values[:, which]))
        return Table(self.factors, self.values.take(np.flatnonzero(which) if which.dtype == bool else which, axis=1))

    def columns_of(self, factor: Factor) -> slice:
        return slice(self._starts[factor.name], self._starts[factor.name] + factor.columns)

    def only(self, names: Iterable[str]) -> Table:
        by_name = {factor.name: factor for factor in self.factors}
        factors = tuple(by_name[name] for name in names)
        if factors == self.factors:
            return self
        return Table(factors, np.vstack([self.values[self.columns_of(factor)] for factor in factors]))

    def with_factor(self, factor: Factor, values: Array) -> Table:
        """A copy with other values for one factor."""
        changed = self.values.copy()
        changed[self.columns_of(factor)] = values
        return Table(self.factors, changed)

    @staticmethod
    def joined(tables: Sequence[Table]) -> Table:
        return Table(tables[0].factors, np.hstack([table.values for table in tables]))
