"""Dates, however they are spelt: in the cells of a table, and in the names of files and bands."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from lsm_core.readers import names
from lsm_core.runtime.arrays import Array
from lsm_core.schema import MONTHS

if TYPE_CHECKING:
    import pandas as pd

_YEAR = r"(?P<year>1[6-9]\d\d|20\d\d)"
_MONTH_WORD = "(?<![a-z])(?P<word>" + "|".join(f"{month[:3]}(?:{month[3:]})?" for month in MONTHS) + "|sept)(?![a-z])"
_GAP = r"[-_./ 年月]"
_NUMBER = r"(?P<month>1[0-2]|0?[1-9])"
_DAY = r"(?P<day>[12]\d|3[01]|0?[1-9])"
# The fullest first. Where the day and the month could change places, the month is called "second".
_SPELLINGS = [
    re.compile(rf"(?<!\d){spelling}(?!\d)", re.IGNORECASE)
    for spelling in (
        rf"{_YEAR}{_GAP}{_NUMBER}(?:{_GAP}{_DAY})?",
        rf"{_YEAR}(?P<month>0[1-9]|1[0-2])(?P<day>[0-2]\d|3[01])?",
        rf"{_DAY}{_GAP}(?P<second>\d\d?){_GAP}{_YEAR}",
        rf"(?:{_DAY}{_GAP}*)?{_MONTH_WORD}{_GAP}*{_YEAR}",
        rf"{_MONTH_WORD}{_GAP}*{_DAY}[a-z]*,? {_YEAR}",
        rf"{_YEAR}{_GAP}*{_MONTH_WORD}",
        rf"{_DAY}{_GAP}[^\W\d]{{3,}}\.?{_GAP}{_YEAR}",
        rf"{_NUMBER}{_GAP}{_YEAR}",
        rf"^{_DAY}[-/. ](?:(?P<second>\d\d?)|{_MONTH_WORD}|[^\W\d]{{3,}})[-/. ](?P<short>\d\d)",
        _YEAR,
        _MONTH_WORD,
    )
]
_SPREADSHEET_DAY = re.compile(r"[2-5]\d{4}(\.\d+)?")
# Earth Engine and ArcGIS Online count milliseconds since 1970.
_MILLISECONDS = re.compile(r"-?\d{11,13}(\.0*)?")
_NAMED = r"date|\b(year|yr|time|fecha|datum|data|ano|annee|jahr|tanggal|tahun|tarih)|日期|时间|年份|дата"
_BOOKKEEPING = r"creat|edit|updat|modif|submit|import|entry|entered"
_MONTH_NUMBER = re.compile(rf"(?<![\d.]){_NUMBER}$")


class Date(NamedTuple):
    """0 where a part is not known. With `may_swap`, the month may have been written first."""

    year: int = 0
    month: int = 0
    day: int = 0
    may_swap: bool = False


def month_of(text: str) -> int | None:
    found = re.search(_MONTH_WORD, names.words(text), re.IGNORECASE)
    return [month[:3].lower() for month in MONTHS].index(found["word"][:3]) + 1 if found else None


def _search(text: str) -> re.Match[str] | None:
    return next(filter(None, (spelling.search(text) for spelling in _SPELLINGS)), None)


def date_in(text: str) -> Date:
    parts = {key: part for key, part in found.groupdict().items() if part} if (found := _search(text)) else {}
    short = int(parts.get("short", 0))
    year = int(parts.get("year", 0)) or ("short" in parts) * (short + (2000 if short < 50 else 1900))
    month = int(parts.get("month") or parts.get("second") or month_of(parts.get("word", "")) or 0)
    return Date(year, month, int(parts.get("day", 0)), "second" in parts)


def date_after(origin: str, count: float, unit: str) -> Date:
    """`unit` is one of NumPy's, such as "D" for days."""
    day = (np.datetime64(origin) + np.timedelta64(int(count), unit)).astype("datetime64[D]").item()  # type: ignore[call-overload]
    return Date(day.year, day.month, day.day)


def _cell_date(text: str) -> Date:
    if _SPREADSHEET_DAY.fullmatch(text):
        return date_after("1899-12-30", float(text), "D")
    return date_after("1970-01-01", float(text), "ms") if _MILLISECONDS.fullmatch(text) else date_in(text)


def parse_dates(cells: Sequence[object]) -> Array:
    """Year, month and day of each cell, with 0 where unknown. The whole column shows whether days or months are first.

    If it does not, the months are unknown.
    """
    texts, rows = np.unique([str(cell).strip() for cell in cells] or [""], return_inverse=True)
    dates = np.array([_cell_date(text) for text in texts.tolist()], int)
    unsure = dates[:, 3] == 1
    second, first = dates[unsure, 1], dates[unsure, 2]
    if unsure.any() and first.max() <= 12:
        if second.max() > 12 or np.ptp(second) == 0 < np.ptp(first):
            dates[unsure, 1], dates[unsure, 2] = first, second
        elif np.ptp(first):
            dates[unsure, 1] = 0
    dates[dates[:, 1] > 12, 1] = 0
    return np.asarray(dates[rows[: len(cells)], :3])


def parse_years(cells: Sequence[object]) -> Array:
    """NaN where there is none."""
    years = parse_dates(cells)[:, 0]
    return np.where(years > 0, years, np.nan)


def date_field(fields: pd.DataFrame) -> str | None:
    """The field whose values are dates. Bare numbers are often something else, so the name must then agree."""
    merits = {}
    for name, column in fields.items():
        texts = [text for cell in column.dropna()[:: len(column) // 500 + 1] if (text := str(cell).strip())]
        is_named = names.suggests(_NAMED, str(name))
        kinds = Counter(_kind_of_date(text) for text in texts)
        full, bare = kinds["full"] / max(len(texts), 1), kinds["bare"] / max(len(texts), 1)
        if full > 0.8 or (is_named and full + bare > 0.5):
            is_of_event = not names.suggests(_BOOKKEEPING, str(name))
            merits[str(name)] = (is_of_event, column.nunique() > 1, is_named, round(full * len(texts), -1), len(texts))
    return max(merits, key=merits.__getitem__, default=None)


def _kind_of_date(text: str) -> str:
    date = _cell_date(text)
    if not 1600 <= date.year <= 2100:
        return ""
    if _MILLISECONDS.fullmatch(text):
        return "full" if float(text) % 1000 == 0 else "bare"
    if re.fullmatch(r"[-+\d.]+", text) and text.count(".") < 2 and "-" not in text[1:]:
        return "full" if re.fullmatch(r"\d{8}(\.0)?", text) else "bare"
    # A date within a longer text, such as the name of an image, is not the landslide's.
    return (
        "full" if date.day and len(re.findall(r"[^\W\d]", text)) <= 9 and re.match(r"\d|[a-zA-Z]+ ", text) else "bare"
    )


def series_pattern(file_name: str) -> str | None:
    """The name with * in place of its date. A bare 1 to 12 counts as a month only in a name of rainfall."""
    stem, dot, suffix = file_name.rpartition(".")
    found = _search(stem) or (_MONTH_NUMBER.search(stem) if names.suggests_rainfall(stem) else None)
    return f"{stem[: found.start()]}*{stem[found.end() :]}{dot}{suffix}" if found else None


def date_of_file(file_name: str) -> Date:
    stem = file_name.rpartition(".")[0]
    number = _MONTH_NUMBER.search(stem)
    return date_in(stem) if _search(stem) or not number else Date(month=int(number[0]))
