"""The year of a date, however the date is spelt."""

import re
from collections.abc import Sequence

import numpy as np

from lsm_core.runtime.arrays import Array

_YEAR = re.compile(r"(?<!\d)(1[6-9]\d\d|20\d\d)(?:[01]\d[0-3]\d)?(?!\d)")
_SHORT_DATE = re.compile(r"(\d{1,2})[-/. ](?:\d{1,2}|[^\W\d]{3,})[-/. ](\d\d)(?!\d)")
_SPREADSHEET_DAY = re.compile(r"[2-5]\d{4}(\.\d+)?")


def parse_years(cells: Sequence[object]) -> Array:
    """NaN where there is none. Only the year is used, so it does not matter whether the day or the month is first."""
    return np.array([_year(str(cell).strip()) for cell in cells], float)


def _year(text: str) -> float:
    if _SPREADSHEET_DAY.fullmatch(text):
        return float((np.datetime64("1899-12-30") + int(float(text))).astype("datetime64[Y]").astype(int) + 1970)
    if match := _YEAR.search(text):
        return float(match[1])
    if match := _SHORT_DATE.match(text):
        return float(int(match[2]) + (2000 if int(match[2]) < 50 else 1900))
    return np.nan
