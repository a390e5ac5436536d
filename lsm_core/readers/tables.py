"""Reads the sheets of a CSV or spreadsheet file as cells, and finds the header of a table of places."""

from __future__ import annotations

import csv
import io
import re
from collections import Counter
from pathlib import Path

import numpy as np
import pandas as pd

from lsm_core.errors import UnreadableFileError
from lsm_core.readers.coordinates import coordinate_pairs, geometry_column
from lsm_core.readers.numbers import parse_numbers
from lsm_core.readers.sources import SHEET_SUFFIXES
from lsm_core.storage.files import read_text

Row = list[object]
_HEADER_SEARCH_ROWS = 50

csv.field_size_limit(2**27)  # A WKT polygon is one long cell.


def read_sheets(path: Path, name: str) -> dict[str, pd.DataFrame]:
    """Each sheet that has rows, indexed by its row numbers in the file."""
    sheets = (
        _workbook_rows(path, name) if path.suffix.lower() in SHEET_SUFFIXES else {path.stem: _text_rows(path, name)}
    )
    tables = {sheet: _table(rows, name, path.suffix.lower() not in SHEET_SUFFIXES) for sheet, rows in sheets.items()}
    return {sheet: table for sheet, table in tables.items() if len(table)}


def _workbook_rows(path: Path, name: str) -> dict[str, list[Row]]:
    from python_calamine import CalamineError

    try:
        sheets = pd.read_excel(path, sheet_name=None, header=None, dtype=object, na_filter=False, engine="calamine")
    except (CalamineError, ValueError) as error:
        raise UnreadableFileError(
            f"{name}: this workbook is damaged or has a password. Save it again as xlsx or CSV."
        ) from error
    return {sheet: cells.to_numpy().tolist() for sheet, cells in sheets.items()}


def _text_rows(path: Path, name: str) -> list[Row]:
    import clevercsv

    text = read_text(path)
    lines = [line for line in text[:200_000].splitlines() if line.strip()]
    # The later lines show the separator best, since a title or notes may stand above the header.
    sample = "\n".join(lines[len(lines) // 3 :][:60] if len(lines) > 6 else lines)
    sample = re.sub(r"(['′]\s*[\d.,]+)\"", r"\1", sample)  # Seconds of arc are no quotes.
    dialect = clevercsv.Detector().detect(sample, delimiters=list(",;\t| ")) if sample else None
    separator = (dialect.delimiter if dialect else "") or ","
    try:
        reader = csv.reader(io.StringIO(text, newline=""), delimiter=separator, skipinitialspace=True)
        return [list(row) for row in reader]
    except csv.Error as error:
        raise UnreadableFileError(f"{name}: this is not a table ({error}). Save it again as CSV or xlsx.") from error


def _table(rows: list[Row], name: str, is_text: bool) -> pd.DataFrame:
    tidy = ([cell.strip() if isinstance(cell, str) else cell for cell in row] for row in rows)
    filled = [(number, row) for number, row in enumerate(tidy, 1) if any(cell != "" for cell in row)]
    if not filled:
        return pd.DataFrame()
    start = _header_position([row for _, row in filled[:_HEADER_SEARCH_ROWS]])
    if start is None:
        header, body = _column_names([""] * max(len(row) for _, row in filled)), filled
    else:
        header = _column_names(filled[start][1])
        body = [(number, row) for number, row in filled[start + 1 :] if row != filled[start][1]]
    for number, row in body if is_text else ():
        if any(cell != "" for cell in row[len(header) :]):
            raise UnreadableFileError(
                f"{name}: line {number} has {len(row)} cells but the header has {len(header)}, so its values may sit "
                "in the wrong columns. Put quotes round any cell that holds the separator, such as a decimal comma."
            )
    cells = [row[: len(header)] + [""] * (len(header) - len(row)) for _, row in body]
    return pd.DataFrame(cells, columns=header, index=[number for number, _ in body], dtype=object)


def _header_position(rows: list[Row]) -> int | None:
    """The first row that names coordinates; else the last row of words before the numbers begin."""
    numbers = [int(np.isfinite(parse_numbers(row)).sum()) for row in rows]
    named = [
        position
        for position, row in enumerate(rows)
        if coordinate_pairs(header := _column_names(row)) or geometry_column(header)
    ]
    first_data = next((position for position, count in enumerate(numbers) if count >= 2), len(rows))
    # A note such as "x is easting, y is northing" may stand above the true header.
    if named:
        return max((position for position in named if position <= first_data), default=named[0])
    return 0 if first_data == len(rows) else first_data - 1 if first_data else None


def _column_names(row: Row) -> list[str]:
    seen: Counter[str] = Counter()
    header = []
    for position, cell in enumerate(row, 1):
        name = str(cell) or f"column {position}"
        seen[name] += 1
        header.append(name if seen[name] == 1 else f"{name} ({seen[name]})")
    return header
