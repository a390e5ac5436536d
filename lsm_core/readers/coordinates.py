"""Finds the columns of a table that hold its places."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import numpy as np

from lsm_core.errors import AmbiguousFileError
from lsm_core.notices import Notice
from lsm_core.readers.crs import Target, could_be_degrees
from lsm_core.readers.names import find_name, words
from lsm_core.readers.numbers import decimal_mark, parse_numbers
from lsm_core.runtime.arrays import Array
from lsm_core.schema import Reading

if TYPE_CHECKING:
    import pandas as pd

# Words for x, words for y, and whether they promise degrees.
_AXES = (
    (
        r"longitude|longitudine|longitud|long|lon|lng|boylam|bujur|经度|долгота",
        r"latitude|latitudine|latitud|lati|lat|enlem|lintang|纬度|широта",
        True,
    ),
    (r"x|xcoord|xcoordinate|coordx|utmx|xutm|pointx", r"y|ycoord|ycoordinate|coordy|utmy|yutm|pointy", False),
    (r"eastings?|east|este|est|leste|rechtswert|utme|e", r"northings?|north|norte|nord|hochwert|utmn|n", False),
)
_FILLER = r"\b(coord\w*|dd|deg\w*|decimal|dms|m|met(re|er)s?|wgs\d*|84|utm|point|gps|[en])\b"


@dataclass(frozen=True)
class Pair:
    x_name: str
    y_name: str
    promises_degrees: bool = False
    is_bare: bool = True


@dataclass(frozen=True)
class Points:
    pair: Pair
    x: Array
    y: Array
    notices: tuple[Notice, ...] = ()
    question: AmbiguousFileError | None = None

    @property
    def usable(self) -> Array:
        return np.asarray(np.isfinite(self.x) & np.isfinite(self.y))

    @property
    def in_degrees(self) -> bool:
        either_way = could_be_degrees(self.x, self.y) | could_be_degrees(self.y, self.x)
        return bool(either_way.sum() > self.usable.sum() / 2)


def geometry_column(columns: Iterable[str]) -> str | None:
    return next(
        (name for name in columns if re.fullmatch(r"(the )?(wkt|geo|geom|geometry)( wkt| geom)?", words(name))), None
    )


@np.errstate(over="ignore")
def find_shapes(table: pd.DataFrame) -> tuple[str, Array] | None:
    """The column that holds shapes as WKT, or as GeoJSON as Earth Engine writes it; and those shapes."""
    import shapely

    for name in sorted(table.columns, key=lambda name: not geometry_column([name])):
        for start, parse in ((r"[A-Za-z ]+\(", shapely.from_wkt), (r"\{", shapely.from_geojson)):
            if table[name].head(50).astype(str).str.match(start).any():
                shapes = parse(table[name].astype(str).to_numpy(object), on_invalid="ignore")
                if not (shapely.is_missing(shapes) | shapely.is_empty(shapes)).all():
                    return name, shapes
    return None


def coordinate_pairs(columns: Sequence[str]) -> list[Pair]:
    """Columns whose names differ only by an x word for a y word, such as MM2_Long and MM2_Lat."""
    pairs: list[Pair] = []
    for x_words, y_words, promises_degrees in _AXES:
        y_names = _by_remainder(columns, y_words)
        for remainder, x_names in _by_remainder(columns, x_words).items():
            for order, (x_name, y_name) in enumerate(zip(x_names, y_names.get(remainder, ()), strict=False)):
                if x_name != y_name and not any({x_name, y_name} == {pair.x_name, pair.y_name} for pair in pairs):
                    pairs.append(Pair(x_name, y_name, promises_degrees, is_bare=not remainder and order == 0))
    return sorted(pairs, key=lambda pair: columns.index(pair.x_name))


def _by_remainder(columns: Sequence[str], axis_words: str) -> dict[str, list[str]]:
    found: dict[str, list[str]] = {}
    for name in columns:
        remainder, count = re.subn(rf"\b({axis_words})(?![^\W\d])", "", words(name), count=1)
        if count:
            # Shapefile exports cut names to ten letters, so the ends of a pair's names may differ.
            found.setdefault("".join(re.sub(_FILLER, "", remainder).split())[:5], []).append(name)
    return found


def find_points(table: pd.DataFrame, name: str, reading: Reading, target: Target | None) -> Points | None:
    """The best reading of the table's coordinates, or None if it has no two columns of numbers."""
    columns = list(table.columns)
    if reading.x or reading.y:
        pair = Pair(find_name(reading.x or "x", columns, name, "x"), find_name(reading.y or "y", columns, name, "y"))
        return _repaired(_parsed(table, pair), name)
    found = [points for pair in coordinate_pairs(columns) if (points := _parsed(table, pair)).usable.any()]
    if not found:
        numeric = [column for column in columns if np.isfinite(parse_numbers(table[column].tolist())).mean() > 0.5]
        if len(numeric) < 2:
            return None
        return replace(
            _parsed(table, Pair(*numeric[:2])), question=_which_columns(name, "has no known names for", numeric)
        )
    best, *others = _likeliest(found, reading, target)
    rivals = [other for other in others if other.in_degrees == best.in_degrees and not _same_places(best, other)]
    if rivals:
        choices = [column for points in (best, *rivals) for column in (points.pair.x_name, points.pair.y_name)]
        best = replace(best, question=_which_columns(name, "has several pairs of", choices))
    elif len(found) > 1:
        notice = Notice.of("coordinate_pair", file=name, x=best.pair.x_name, y=best.pair.y_name)
        best = replace(best, notices=(notice,))
    return _repaired(best, name)


def _which_columns(name: str, fault: str, choices: list[str]) -> AmbiguousFileError:
    wanted = f"the columns of x and y, from: {', '.join(choices)}"
    return AmbiguousFileError(f"{name}: the table {fault} coordinate columns.", "x", wanted, choices, also="y")


def _parsed(table: pd.DataFrame, pair: Pair) -> Points:
    x_cells, y_cells = table[pair.x_name].tolist(), table[pair.y_name].tolist()
    decimal = decimal_mark(x_cells + y_cells)
    return Points(pair, parse_numbers(x_cells, decimal), parse_numbers(y_cells, decimal))


def _likeliest(found: list[Points], reading: Reading, target: Target | None) -> list[Points]:
    """The pairs that pass the most tests, the best first."""

    def places(points: Points) -> int:
        return len(np.unique(points.x[points.usable] + 1j * points.y[points.usable]))

    def inside(points: Points) -> float:
        if target is None:
            return 1
        guesses = [reading.crs] if reading.crs else target.guesses()
        orders = ((points.x, points.y), (points.y, points.x))
        return max(target.share_inside(x, y, crs) for crs in guesses for x, y in orders)

    # A pair with few distinct values belongs to something else, such as the nearest rain gauge.
    for measure in (inside, places):
        measured = [measure(points) for points in found]
        found = [points for points, value in zip(found, measured, strict=True) if value >= 0.8 * max(measured)]
    found = [points for points in found if points.in_degrees or not points.pair.promises_degrees] or found
    found = [points for points in found if points.pair.is_bare] or found
    # Metres that fit the area are seldom rounded as coarsely as degrees; with no area, only degrees say where they are.
    return sorted(found, key=lambda points: points.in_degrees == (target is not None))


def _same_places(first: Points, second: Points) -> bool:
    both = first.usable & second.usable
    tolerance = 1e-4 if first.in_degrees else 10
    return bool((np.hypot(first.x - second.x, first.y - second.y)[both] < tolerance).all())


def _repaired(points: Points, name: str) -> Points:
    """Swap latitudes that cannot be latitudes, and restore a lone lost minus sign."""
    if not points.in_degrees:
        return points
    x, y, notices = points.x, points.y, list(points.notices)
    if could_be_degrees(y, x).sum() > could_be_degrees(x, y).sum():
        x, y = y, x
        notices.append(Notice.of("latitude_swapped", file=name))
    for axis in (x, y):
        negative, positive = axis[axis < 0], axis > 0
        # Far from 0, a few mirror images of the other values are no coincidence.
        if 0 < positive.sum() <= len(negative) / 20 and negative.max() < -2 * np.ptp(negative):
            lost = positive & (np.abs(axis + np.median(negative)) <= np.ptp(negative))
            axis[lost] *= -1
            notices += [Notice.of("minus_added", file=name, count=int(lost.sum()))] * int(lost.any())
    return replace(points, x=x, y=y, notices=tuple(notices))
