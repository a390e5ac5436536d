"""Reads rain gauges as an interval for each station and month."""

from __future__ import annotations

import re
from dataclasses import dataclass

import numpy as np
import pandas as pd
import shapely

from lsm_core.errors import UnusableDataError
from lsm_core.readers import names
from lsm_core.readers.features import Features
from lsm_core.readers.numbers import decimal_mark, parse_numbers
from lsm_core.runtime.arrays import Array
from lsm_core.schema import MONTHS

LOWER_WORDS = r"\b(min|minimum|lower|low|lo)\b"
UPPER_WORDS = r"\b(max|maximum|upper|high|hi)\b"
_AMOUNT = r"rain|precip|prcp|total|\bmm\b|lluvia|pluie|value|amount"


@dataclass(frozen=True)
class Gauges:
    x: Array
    y: Array
    lower: Array
    upper: Array


def month_of(text: str) -> int | None:
    for word in re.findall(r"[^\W\d]{3,}", names.words(text)):
        for number, month in enumerate(MONTHS, 1):
            if month.lower().startswith(word):
                return number
    return None


def gauge_months(features: Features) -> list[int]:
    """The months that the table has rainfall for. Empty if it is no table of gauges."""
    return sorted(_records(features, strict=False)["month"].unique().tolist())


def read_gauges(features: Features, month: int) -> Gauges:
    """A station's interval runs from the least to the most that it recorded for the month, over all its rows."""
    records = _records(features, strict=True)
    stations = (
        records[records["month"] == month].groupby(["x", "y"]).agg({"lower": "min", "upper": "max"}).reset_index()
    )
    if not len(stations):
        raise UnusableDataError(
            f"{features.name}: it has no rainfall for {MONTHS[month - 1]}. Give each station columns such as "
            f"{MONTHS[month - 1][:3].lower()}_min and {MONTHS[month - 1][:3].lower()}_max, or rows with a month and "
            "its total."
        )
    return Gauges(*(stations[name].to_numpy(float) for name in ("x", "y", "lower", "upper")))


def _records(features: Features, strict: bool) -> pd.DataFrame:
    """One row of x, y, month, lower and upper for each reading, whether months are columns or rows."""
    columns = list(features.fields.columns)
    groups: list[tuple[object, list[str]]] = []
    month_column = next(
        (name for name in columns if re.fullmatch(r"month|mon|mes|mois|monat", names.words(name))), None
    )
    if month_column:
        cells = features.fields[month_column].tolist()
        numbers = parse_numbers(cells)
        months = [month_of(str(cell)) or number for cell, number in zip(cells, numbers, strict=True)]
        groups.append(
            (months, [name for name in columns if names.suggests(f"{_AMOUNT}|{LOWER_WORDS}|{UPPER_WORDS}", name)])
        )
    else:
        groups += [(month, [name for name in columns if month_of(name) == month]) for month in range(1, 13)]
    amounts = [name for _, members in groups for name in members]
    decimal = decimal_mark([cell for name in amounts for cell in features.fields[name].tolist()])
    x, y = shapely.get_coordinates(shapely.centroid(features.geometry)).T
    frames = [pd.DataFrame(columns=["x", "y", "month", "lower", "upper"], dtype=float)]
    for month_or_months, members in groups:
        bounds = [
            next((name for name in members if names.suggests(word, name)), None) for word in (LOWER_WORDS, UPPER_WORDS)
        ]
        pair = [name for name in bounds if name] if all(bounds) else members * 2 if len(members) == 1 else []
        if pair:
            lower, upper = (_amounts(features, name, decimal, strict) for name in pair)
            if strict and (lower > upper).any():
                raise UnusableDataError(
                    f'{features.name}: in row {features.fields.index[np.argmax(lower > upper)]}, "{pair[0]}" is above '
                    f'"{pair[1]}". Correct that row.'
                )
            frames.append(pd.DataFrame({"x": x, "y": y, "month": month_or_months, "lower": lower, "upper": upper}))
    records = pd.concat(frames).dropna()
    return records[records["month"].isin(range(1, 13))].astype({"month": int})


def _amounts(features: Features, column: str, decimal: str | None, strict: bool) -> Array:
    cells = features.fields[column].tolist()
    values = parse_numbers(cells, decimal)
    for row, cell, value in zip(features.fields.index, cells, values, strict=True) if strict else ():
        two_ways = decimal is None and isinstance(cell, str) and re.fullmatch(r"[1-9]\d?,\d{3}", cell)
        if two_ways or (np.isnan(value) and re.search(r"\d", str(cell))):
            raise UnusableDataError(
                f'{features.name}: "{cell}" in row {row}, column "{column}", cannot be read as one number. Write it '
                "with a decimal point and no thousands separator."
            )
    # Services write -99 or -9999 for a missing reading.
    return np.where(values >= 0, values, np.nan)
