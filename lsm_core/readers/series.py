"""Reads a series of rasters, of months or of days, as the least and the most that a month has had."""

from __future__ import annotations

import calendar
import re
from collections import defaultdict
from dataclasses import dataclass, fields, replace
from typing import Any

import numpy as np

from lsm_core.errors import Answer, OpenQuestionError, UnusableDataError
from lsm_core.readers.dates import Date, date_after, date_in, date_of_file
from lsm_core.readers.rasters import STRIP_CELLS, Raster, open_raster, opened_first
from lsm_core.readers.sources import Source
from lsm_core.readers.survey import USUAL_MARKERS
from lsm_core.runtime.arrays import Array
from lsm_core.runtime.threads import chunks
from lsm_core.schema import MONTHS

_SECONDS = {"second": 1, "minute": 60, "hour": 3600, "day": 86_400}
# Climate models may have years of a fixed length.
_YEAR_DAYS = {"360_day": 360, "360": 360, "noleap": 365, "365_day": 365}
_MARKERS = tuple(marker for marker in USUAL_MARKERS if not 0 <= marker < 9999)
# The bands of each file that add up to one month of one year.
Total = list[tuple[Raster, list[int]]]


@dataclass(frozen=True)
class MonthBound(Raster):
    """Read as a raster, it gives the least of its `totals`, or the most."""

    totals: tuple[Total, ...] = ()
    is_upper: bool = False

    def read(self, rows: slice, columns: slice, scaled: bool = True) -> Array:
        bound = np.full((rows.stop - rows.start, columns.stop - columns.start), np.nan, np.float32)
        for parts in self.totals:
            total = sum(
                raster.read_bands(bands[some], rows, columns).sum(axis=0)
                for raster, bands in parts
                for some in chunks(len(bands), max(1, STRIP_CELLS // max(bound.size, 1)))
            )
            bound = (np.fmax if self.is_upper else np.fmin)(bound, total)
        return bound


def band_dates(source: Source) -> list[Date]:
    """Of the source's first file, from its time axis or from the names of its bands."""
    with opened_first(source) as dataset:
        tags = dataset.tags()
        for axis in re.findall(r"\w+", tags.get("NETCDF_DIM_EXTRA", "")):
            if " since " in (units := tags.get(f"{axis}#units", "").lower()):
                times = [dataset.tags(band).get(f"NETCDF_DIM_{axis}", "") for band in dataset.indexes]
                return [_date_on_axis(time, units, tags.get(f"{axis}#calendar", "")) for time in times]
        return [date_in(name or "") for name in dataset.descriptions]


def _date_on_axis(time: str, units: str, calendar_name: str) -> Date:
    since = re.match(r"(\w+?)s? since (\d{1,4})-(\d\d?)(?:-(\d\d?))?", units)
    try:
        unit, year, month, day = since.groups("1") if since else ()
        start = f"{year:0>4}-{month:0>2}"
        if unit == "month":
            return date_after(start, float(time), "M")
        days = float(time) * _SECONDS[unit] / 86_400 + int(day) - 1
        if not (length := _YEAR_DAYS.get(calendar_name)):
            return date_after(start, days, "D")
        years, days = divmod(days + (int(month) - 1) * length / 12, length)
        date = date_after("2001", days, "D") if length == 365 else Date(0, int(days // 30) + 1, int(days % 30) + 1)
        return date._replace(year=int(year) + int(years))
    except (ValueError, KeyError, OverflowError, AttributeError):
        return Date()


def is_series(dates: list[Date]) -> bool:
    """A dozen dated bands or more, or whole years of bands with no dates."""
    months = {date.month for date in dates}
    is_dated = len(dates) >= 12 and 0 not in months and len({date[:2] for date in dates}) > 1
    return is_dated or (months == {0} and len(dates) >= 24 and len(dates) % 12 == 0)


@dataclass(frozen=True)
class Series:
    """`totals` are by year and month. A month that lacks some of its days is not among them."""

    first: Raster
    totals: dict[tuple[int, int], Total]

    @property
    def months(self) -> list[int]:
        return sorted({month for _, month in self.totals})

    def bound(self, month: int, is_upper: bool) -> MonthBound:
        if month not in self.months:
            known = ", ".join(MONTHS[each - 1] for each in self.months) or "no whole month"
            raise UnusableDataError(f"{self.first.name}: it has nothing for {MONTHS[month - 1]}. It has {known}.")
        totals = tuple(total for (_, each), total in self.totals.items() if each == month)
        return MonthBound(**_fields_of(self.first), totals=totals, is_upper=is_upper)

    def wettest(self, x: Array, y: Array) -> int:
        """At the places, which are in the raster's own CRS."""

        def amount(month: int) -> float:
            bounds = np.array([self.bound(month, is_upper).values_at(x, y) for is_upper in (False, True)])
            return float(np.nansum(bounds))

        return max(self.months or [1], key=amount)


def _fields_of(raster: Raster) -> dict[str, Any]:
    return {field.name: getattr(raster, field.name) for field in fields(Raster)}


def open_series(source: Source, first_month: int | None = None) -> Series:
    if not source.is_raster:
        raise UnusableDataError(f"{source.name}: a monthly series must be rasters. A table of stations is rain gauges.")
    steps: dict[tuple[int, int], list[tuple[Raster, int, int]]] = defaultdict(list)
    rasters = []
    for path in source.datasets:
        file = replace(source, datasets=(path,), reading=source.reading.model_copy(update={"band": 1}))
        raster, dates = open_raster(file), band_dates(file)
        rasters.append(replace(raster, undeclared=_MARKERS if raster.missing is None else ()))
        if len(dates) == 1 and date_of_file(path.name).month:
            dates = [date_of_file(path.name)]
        elif not all(date.month for date in dates):
            dates = _counted_on(source, len(dates), first_month, date_of_file(path.name).year)
        for band, date in enumerate(dates, 1):
            steps[date.year, date.month].append((rasters[-1], band, date.day))
    if len({(raster.transform, raster.height, raster.width, raster.crs) for raster in rasters}) > 1:
        raise UnusableDataError(f"{source.name}: its files do not share one grid. Export them all with the same cells.")
    days = {key: len({day for *_, day in found}) for key, found in steps.items()}
    if max(days.values()) == 1 < max(map(len, steps.values())):
        raise UnusableDataError(f"{source.name}: it has several layers for one month. Keep one for each month or day.")
    # Some services give pentads or dekads, so a whole month has as many steps as the fullest, or as it has days.
    whole = [key for key in steps if days[key] >= min(max(days.values()), calendar.monthrange(key[0] or 1, key[1])[1])]
    return Series(rasters[0], {key: _by_file(steps[key]) for key in whole})


def _by_file(steps: list[tuple[Raster, int, int]]) -> Total:
    bands: dict[Raster, list[int]] = defaultdict(list)
    for raster, band, _ in steps:
        bands[raster].append(band)
    return list(bands.items())


def _counted_on(source: Source, count: int, first_month: int | None, year: int) -> list[Date]:
    if first_month is None:
        answers = [Answer({"first_month": number}, f"Band 1 is {month}") for number, month in enumerate(MONTHS, 1)]
        raise OpenQuestionError(f"{source.name}: its {count} bands have no dates. Which month is the first?", answers)
    return [Date(year + step // 12, step % 12 + 1) for step in range(first_month - 1, first_month - 1 + count)]
