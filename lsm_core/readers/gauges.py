"""Reads rain gauges as an interval for each station and month."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
import shapely

from lsm_core.errors import Answer, OpenQuestionError, UnusableDataError
from lsm_core.notices import Notice
from lsm_core.readers import names
from lsm_core.readers.dates import date_field, month_of, parse_dates
from lsm_core.readers.features import Features
from lsm_core.readers.numbers import decimal_mark, parse_numbers
from lsm_core.runtime.arrays import Array
from lsm_core.schema import MONTHS
from lsm_core.text import number_text

_TIME_NAMES = {
    "year": r"year|yr|ano|annee|jahr|tahun|yil|年份?",
    "month": r"month|mon|mo|mes|mese|mois|monat|bulan|ay|thang|月份?",
    "day": r"day|dy|dia|jour|tag|giorno|hari|gun|ngay|日",
}
_OTHER_WEATHER = r"temp|\bt ?(min|max|mean|avg|2m)\b|humid|\brh\b|wind|press|sun|evap|radia|\bdays\b|discharge"
_BOUND = f"{names.LOWER_WORDS}|{names.UPPER_WORDS}"
# Weather services write nines or eights for a missing reading.
_CODE = re.compile(r"(9{2,}|8{4,})(\.9+)?|327\d\d")
_MOST_IN_A_MONTH = 8000
# No mean temperature is higher, and wet months are.
_WARMEST = 50


@dataclass(frozen=True)
class Gauges:
    x: Array
    y: Array
    lower: Array
    upper: Array
    notices: tuple[Notice, ...]


@dataclass(frozen=True)
class Readings:
    """One quantity of the table. `rows` has x, y, month, lower and upper, and for rows in time also year and day."""

    name: str
    rows: pd.DataFrame
    fault: UnusableDataError | None

    @property
    def is_daily(self) -> bool:
        return "day" in self.rows and self.rows.groupby(["x", "y", "year", "month"])["day"].nunique().max() > 1

    @property
    def looks_like_rain(self) -> bool:
        """Most days are dry, and months differ more than temperatures or humidities do."""
        values = self.rows["upper"][self.rows["upper"].between(-_WARMEST, _MOST_IN_A_MONTH)]
        if not len(values) or (values < -1).any():
            return False
        if self.is_daily:
            return bool((values == 0).mean() > 0.05 and values.max() > 20)
        return bool(values.max() > _WARMEST and values.std() > 0.25 * values.mean())


def monthly_rainfall(features: Features) -> dict[int, float]:
    """The stations' mean for each month. Empty if this is no table of gauges."""
    if features.shape != "point" or not (found := _rainfall(features)):
        return {}
    rows = found[0].rows
    # A list of landslides may note the rain of each, but it does not come back to the same places.
    if "year" in rows and len(rows) < 1.5 * len(rows.drop_duplicates(["x", "y"])):
        return {}
    months = _months(found[0], features.name)[0].groupby("month")[["lower", "upper"]].mean().mean(axis=1)
    return dict(zip(map(int, months.index), map(float, months), strict=True))


def quantities(features: Features) -> list[str]:
    return [readings.name for readings in _quantities(features)]


def read_gauges(features: Features, month: int, field: str | None = None) -> Gauges:
    """A station's interval runs from the least to the most that it recorded for the month, over all years."""
    found = {each.name: each for each in (_quantities(features) if field else _rainfall(features) or _only(features))}
    if field:
        found = {field: found[names.find_name(field, found, features.name, "field")]}
    if len(found) > 1:
        answers = [
            Answer({"field": name}, f"{name}: values of up to {number_text(each.rows['upper'].max())}")
            for name, each in found.items()
        ]
        raise OpenQuestionError(f"{features.name}: which of its columns holds the rainfall?", answers)
    for readings in found.values():
        if readings.fault:
            raise readings.fault
        months, notices = _months(readings, features.name)
        stations = months[months["month"] == month].groupby(["x", "y"]).agg({"lower": "min", "upper": "max"})
        if len(stations):
            x, y, lower, upper = stations.reset_index().to_numpy(float).T
            return Gauges(x, y, lower, upper, (*features.notices, *notices))
    short = MONTHS[month - 1][:3].lower()
    raise UnusableDataError(
        f"{features.name}: it has no rainfall for {MONTHS[month - 1]}. Give each station columns such as {short}_min "
        f"and {short}_max, or rows with a month or a date and the rainfall."
    )


def _only(features: Features) -> list[Readings]:
    found = [each for each in _quantities(features) if not names.suggests(_OTHER_WEATHER, each.name)]
    return found if len(found) == 1 else []


def _rainfall(features: Features) -> list[Readings]:
    """The quantities that may be rainfall. A few readings show little, so a name can also speak for one."""
    found = [each for each in _quantities(features) if not names.suggests(_OTHER_WEATHER, each.name)]
    named = [each for each in found if names.suggests_rainfall(each.name) or each.name in ("", "mm")]
    return [each for each in named if each.looks_like_rain] or named or [each for each in found if each.looks_like_rain]


def _months(readings: Readings, file: str) -> tuple[pd.DataFrame, list[Notice]]:
    """Without missing readings, and with days summed."""
    rows, notices = readings.rows.copy(), []
    values = np.unique(rows[["lower", "upper"]].dropna())
    is_code = np.array([bool(_CODE.fullmatch(f"{value:g}")) for value in values], bool)
    apart = values > min(_MOST_IN_A_MONTH, 1.5 * values[~is_code].max(initial=0)) if not is_code.all() else is_code
    if len(codes := values[(values < 0) | (is_code & apart & (values > 900))]):
        rows[["lower", "upper"]] = rows[["lower", "upper"]].mask(rows[["lower", "upper"]].isin(codes))
        notices.append(Notice.of("missing_readings", file=file, codes=" or ".join(f"{code:g}" for code in codes[:4])))
    if not readings.is_daily:
        return rows.dropna(subset=["lower", "upper"]), notices
    days = rows.dropna().drop_duplicates().groupby(["x", "y", "year", "month"])
    months = days.agg(lower=("lower", "sum"), upper=("upper", "sum"), days=("day", "nunique")).reset_index()
    starts = ((months["year"] - 1970) * 12 + months["month"] - 1).to_numpy(int).astype("datetime64[M]")
    lengths = ((starts + 1).astype("datetime64[D]") - starts).astype(int)
    # A table with no dry day lists only the wet ones.
    whole = months[months["days"] >= lengths] if (rows["upper"] == 0).any() else months
    return whole, [*notices, Notice.of("days_summed", file=file, count=len(months) - len(whole))]


def _as_months(labels: Sequence[str]) -> list[int | None]:
    """Twelve labels in another language are months if they stand in order, as some that read like English show."""
    found = [month_of(label) for label in labels]
    numbers = [int(number[0]) if (number := re.findall(r"\d+", label)[-1:]) else None for label in labels]
    in_order = list(range(1, 13))
    if len(labels) == 12 and (numbers == in_order or sum(a == b for a, b in zip(found, in_order, strict=True)) >= 3):
        return list(in_order)
    return found


def _quantities(features: Features) -> list[Readings]:
    """Whether the months are columns or rows."""
    table = features.fields
    x, y = shapely.get_coordinates(shapely.centroid(features.geometry)).T
    by_month = _month_columns([str(name) for name in table.columns])
    times, used = ({}, []) if by_month else _times(table)
    members: dict[str, dict[int, list[str]]] = defaultdict(lambda: defaultdict(list))
    for column, (rest, month) in (
        by_month or {name: (name, 0) for name in table if times and name not in used}
    ).items():
        members[" ".join(re.sub(_BOUND, "", names.words(rest)).split())][month].append(column)
    found = []
    for name, columns in members.items():
        decimal = decimal_mark(
            [cell for each in columns.values() for column in each for cell in table[column].tolist()]
        )
        frames, faults = [], []
        for month, each in columns.items():
            pair = sorted(each, key=lambda column: names.suggests(names.UPPER_WORDS, column))
            lower, upper = (parse_numbers(table[column].tolist(), decimal) for column in (pair[0], pair[-1]))
            faults += [_fault(features, pair, lower, upper, decimal)]
            frames.append(pd.DataFrame({"x": x, "y": y, "month": month, "lower": lower, "upper": upper} | times))
        rows = pd.concat(frames, ignore_index=True)
        rows = rows[rows["month"].isin(range(1, 13))]
        # What is the same in all of a station's rows describes the station.
        varies = len(rows) < 24 or rows.groupby(["x", "y"])["upper"].nunique().max() > 1
        if rows["upper"].notna().any() and (by_month or varies or names.suggests_rainfall(name)):
            found.append(Readings(name, rows, next(filter(None, faults), None)))
    return found


def _month_columns(columns: list[str]) -> dict[str, tuple[str, int]]:
    """For each column of a month: the rest of its name, and that month."""
    found = {}
    for column in columns:
        if month := month_of(column):
            found[column] = (" ".join(word for word in names.words(column).split() if not month_of(word)), month)
    for start in range(len(columns) - 11):
        run = columns[start : start + 12]
        if _as_months(run) == list(range(1, 13)) and not all(column in found for column in run):
            shared = set.intersection(*(set(re.sub(r"\d", " ", names.words(column)).split()) for column in run))
            found |= {column: (" ".join(sorted(shared)), month) for month, column in enumerate(run, 1)}
    return found


def _times(table: pd.DataFrame) -> tuple[dict[str, Array], list[str]]:
    """Each row's year, month and day, with 0 where unknown; and the columns that say so."""
    named = {
        part: name
        for part, pattern in _TIME_NAMES.items()
        for name in table.columns
        if re.fullmatch(pattern, names.words(str(name)))
    }
    times = {part: np.nan_to_num(parse_numbers(table[name].tolist())) for part, name in named.items()}
    if "month" in named:
        codes, labels = pd.factorize(table[named["month"]].astype(str))
        in_words = np.array([month or 0 for month in _as_months(labels.tolist())] + [0])[codes]
        times["month"] = np.where(np.isin(times["month"], range(1, 13)), times["month"], in_words)
    dated = date_field(table.drop(columns=[named["year"]] if "year" in named else []))
    if dated and (dates := parse_dates(table[dated].tolist()))[:, 1].any():
        times = dict(zip(_TIME_NAMES, dates.T, strict=True))
    zeros = dict.fromkeys(_TIME_NAMES, np.zeros(len(table)))
    return (zeros | times, [*named.values(), dated or ""]) if "month" in times else ({}, [])


def _fault(
    features: Features, pair: list[str], lower: Array, upper: Array, decimal: str | None
) -> UnusableDataError | None:
    for column, values in ((pair[0], lower), (pair[-1], upper)):
        for row, cell, value in zip(features.fields.index, features.fields[column].tolist(), values, strict=True):
            two_ways = decimal is None and isinstance(cell, str) and re.fullmatch(r"[1-9]\d?,\d{3}", cell)
            if two_ways or (np.isnan(value) and re.search(r"\d", str(cell))):
                return UnusableDataError(
                    f'{features.name}: "{cell}" in row {row}, column "{column}", cannot be read as one number. Write '
                    "it with a decimal point and no thousands separator."
                )
    if (crossed := (lower > upper) & (upper >= 0) & (lower < _MOST_IN_A_MONTH)).any():
        return UnusableDataError(
            f'{features.name}: in row {features.fields.index[np.argmax(crossed)]}, "{pair[0]}" is above '
            f'"{pair[-1]}". Correct that row.'
        )
    return None
