"""Reads the sheets of a CSV or spreadsheet file as cells, and finds the header of a table of places."""

from __future__ import annotations

import csv
import io
import re
import subprocess
import sys
from collections import Counter
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

import numpy as np
import pandas as pd

from lsm_core.errors import LimitError, UnreadableFileError
from lsm_core.readers.coordinates import coordinate_pairs, geometry_column
from lsm_core.readers.formats import SHEET_SUFFIXES
from lsm_core.readers.numbers import parse_numbers
from lsm_core.runtime.limits import MB, limits, size_text
from lsm_core.storage.files import read_text

Row = list[object]
Numbered = list[tuple[int, Row]]
_CELL_BYTES = 64
_MOST_WORKBOOK_CELLS = 100_000_000  # The reader's own limit.
_HEADER_SEARCH_ROWS = 50

csv.field_size_limit(2**27)  # A WKT polygon is one long cell.


def read_sheets(path: Path, name: str) -> dict[str, pd.DataFrame]:
    """Each sheet that has rows, indexed by its row numbers in the file."""
    sheets = (
        _workbook_rows(path, name) if path.suffix.lower() in SHEET_SUFFIXES else {path.stem: _text_rows(path, name)}
    )
    tables = {sheet: _table(rows, name, path.suffix.lower() not in SHEET_SUFFIXES) for sheet, rows in sheets.items()}
    return {sheet: table for sheet, table in tables.items() if len(table)}


def check_text_size(path: Path, name: str) -> None:
    if path.stat().st_size > limits().text_bytes:
        raise LimitError(
            f"{name}: a text file can be at most {size_text(limits().text_bytes)}. Clip it to your area, or save "
            "it as a "
            "GeoPackage."
        )


def check_table_size(rows: int, cells: float, name: str) -> None:
    if rows > limits().features:
        raise LimitError(f"{name}: it has over {limits().features:,} features or rows. Clip it to your area.")
    if cells > limits().table_cells:
        raise _too_many_cells(name, limits().table_cells)


def _too_many_cells(name: str, most: int) -> LimitError:
    return LimitError(
        f"{name}: its table spans over {most:,} cells. Delete the rows and columns that you do not need, also any far "
        "below or beside the data."
    )


def _workbook_rows(path: Path, name: str) -> dict[str, Numbered]:
    from python_calamine import CalamineError

    damaged = UnreadableFileError(f"{name}: this workbook is damaged or has a password. Save it again as xlsx or CSV.")
    script, most = Path(__file__).with_name("workbook_size.py"), min(limits().table_cells, _MOST_WORKBOOK_CELLS)
    memory = 500 * MB + _CELL_BYTES * most
    trial = subprocess.run([sys.executable, "-P", script, path, str(memory)], capture_output=True, check=False)
    if b"Traceback" in trial.stderr:
        raise damaged
    if trial.returncode or int(trial.stdout) > most:
        raise _too_many_cells(name, most)
    try:
        sheets = pd.read_excel(path, sheet_name=None, header=None, dtype=object, na_filter=False, engine="calamine")
    except (CalamineError, ValueError) as error:
        raise damaged from error
    return {sheet: list(enumerate(cells.to_numpy().tolist(), 1)) for sheet, cells in sheets.items()}


def _text_rows(path: Path, name: str) -> Numbered:
    import clevercsv

    check_text_size(path, name)
    text = read_text(path).rstrip("\0").replace("\0", "\N{REPLACEMENT CHARACTER}")
    lines = [line for line in text[:200_000].splitlines() if line.strip()]
    # The later lines show the separator best, since a title or notes may stand above the header.
    sample = "\n".join(lines[len(lines) // 3 :][:60] if len(lines) > 6 else lines)
    sample = re.sub(r"(['′]\s*[\d.,]+)\"", r"\1", sample)  # Seconds of arc are no quotes.
    dialect = clevercsv.Detector().detect(sample, delimiters=list(",;\t| ")) if sample else None
    separator = (dialect.delimiter if dialect else "") or ","

    def rows() -> Iterator[list[str]]:
        return csv.reader(io.StringIO(text, newline=""), delimiter=separator, skipinitialspace=True)

    try:
        # Counted before they are kept, since a cell of one byte takes many in memory.
        widths = [len(row) for row in islice(filter(any, rows()), limits().features + _HEADER_SEARCH_ROWS + 1)]
        check_table_size(len(widths) - _HEADER_SEARCH_ROWS, len(widths) * max(widths, default=0), name)
        return [(number, list(row)) for number, row in enumerate(rows(), 1) if any(row)]
    except csv.Error as error:
        raise UnreadableFileError(f"{name}: this is not a table ({error}). Save it again as CSV or xlsx.") from error


def _table(rows: Numbered, name: str, is_text: bool) -> pd.DataFrame:
    tidy = ((number, [cell.strip() if isinstance(cell, str) else cell for cell in row]) for number, row in rows)
    filled = [(number, row) for number, row in tidy if any(cell != "" for cell in row)]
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
