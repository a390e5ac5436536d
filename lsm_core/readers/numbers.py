"""Numbers as people type them: decimal commas, thousands separators, and degrees, minutes and seconds."""

import re
from collections.abc import Sequence

import numpy as np

from lsm_core.runtime.arrays import Array

_SPACERS = re.compile(r"(?<=\d)[\s'’_](?=\d{3}(?!\d))")
_UNIT = re.compile(r"\s*(mm|m)$")
_PLAIN_WIDTH = {wide: wide - 0xFEE0 for wide in range(0xFF01, 0xFF5F)} | {ord("−"): ord("-")}
_PART = r"(\d+(?:[.,]\d+)?)"
_ANGLE = re.compile(
    rf"([NSEWO])?\s*([-+])?\s*{_PART}\s*(?:[°º˚d:\s]\s*(?:{_PART}\s*(?:['′’´m:\s]\s*(?:{_PART}\s*[\"″”'′’´]{{0,2}})?)?)?)?"
    r"\s*([NSEWO])?",
    re.IGNORECASE,
)


def _tidy(cell: object) -> str:
    return _UNIT.sub("", str(cell).strip().lstrip("'").translate(_PLAIN_WIDTH))


def _grouped(mark: str) -> re.Pattern[str]:
    return re.compile(rf"[-+]?[1-9]\d{{0,2}}(?:[{mark}]\d{{3}})+")


def decimal_mark(cells: Sequence[object]) -> str | None:
    """The mark that most of the telling cells use, or None where all are like 1,234 and could be read both ways."""
    votes = {".": 0, ",": 0}
    grouped = {mark: _grouped(mark) for mark in votes}
    for cell in cells[:: max(1, len(cells) // 5000)]:
        text = _SPACERS.sub("", _tidy(cell)) if isinstance(cell, str) else ""
        last = max(votes, key=text.rfind)
        if last in text and re.fullmatch(r"[-+\d.,eE]+", text):
            if not grouped[last].fullmatch(text):
                votes[last] += 1
            elif text.count(last) > 1:
                votes["," if last == "." else "."] += 1
    return max(votes, key=votes.__getitem__) if any(votes.values()) else None


def parse_numbers(cells: Sequence[object], decimal: str | None = None) -> Array:
    """NaN where a cell holds no number. With no telling cell and no `decimal`, a lone mark is the decimal one."""
    decimal = decimal or decimal_mark(cells)
    grouped = _grouped("," if decimal == "." else ".") if decimal else None
    return np.array([_number(cell, decimal, grouped) for cell in cells], dtype=float)


def parse_list(text: str) -> Array:
    """Typed numbers, separated by semicolons, or else by spaces or commas. NaN where one cannot be read.

    The pages write a thousand as 1,000, so that is how it is read, unless another number shows a decimal comma.
    """
    text = text.strip()
    separator = ";" if ";" in text else r",?\s+" if re.search(r"\s", text) or text.count(",") < 2 else ","
    parts = [_SPACERS.sub("", part.strip()) for part in re.split(separator, text) if part.strip()]
    # "1,000,2,000" and "10 20; 30" can be read in two ways.
    is_clear = [not re.search(r"\s|^0\d", part) for part in parts]
    return np.where(is_clear, parse_numbers(parts, decimal_mark(parts) or "."), np.nan)


def _number(cell: object, decimal: str | None, grouped: re.Pattern[str] | None) -> float:
    if isinstance(cell, int | float | np.number):
        return float(cell)
    if decimal != ",":
        try:
            return float(str(cell))
        except ValueError:
            pass
    text = _tidy(cell)
    digits = _SPACERS.sub("", text)
    if grouped and grouped.match(digits) and grouped.fullmatch(digits.split(decimal)[0]):
        digits = digits.replace("," if decimal == "." else ".", "")
    try:
        return float(digits.replace(",", "."))
    except ValueError:
        return _angle(text)


def _angle(text: str) -> float:
    match = _ANGLE.fullmatch(text)
    if not match:
        return np.nan
    before, sign, *parts, after = match.groups()
    degrees, minutes, seconds = (float((part or "0").replace(",", ".")) for part in parts)
    if minutes > 60 or seconds > 60:
        return np.nan
    # O is west in Spanish, French and Portuguese.
    negative = sign == "-" or (before or after or "N").upper() in "SWO"
    return (degrees + minutes / 60 + seconds / 3600) * (-1 if negative else 1)
