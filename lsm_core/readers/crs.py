"""Coordinate reference systems: reading them, choosing a metric one, and placing layers that declare none."""

from __future__ import annotations

import re
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from pyproj import CRS, Geod, Transformer
from pyproj.database import get_codes
from pyproj.exceptions import CRSError, ProjError

from lsm_core import remedies
from lsm_core.errors import InputError
from lsm_core.runtime.arrays import Array

Bounds = tuple[float, float, float, float]
WGS84 = "EPSG:4326"
_MOST_SCALE_ERROR = 0.02
_NAMES_A_FILE = re.compile(
    r'(?i)(init|grids|file|model)\s*=\s*"?[^\s"]*[/\\]|(PARAMETERFILE|EXTENSION)\s*\[[^\]]*[/\\]'
)


@lru_cache(maxsize=256)
def normal_crs(text: str | None, where: str = "The study's CRS") -> str | None:
    """An EPSG code where there is one, else WKT, so that two spellings of one system compare equal."""
    if not text:
        return None
    if _NAMES_A_FILE.search(text):
        raise InputError(f"{where}: this CRS names a file, and links are not followed.", remedies.TRUE_CRS)
    try:
        crs = CRS.from_user_input(text)
    except (CRSError, UnicodeError):
        raise InputError(f'{where}: "{text[:80]}" is not a known CRS. Write a code such as "EPSG:32643".') from None
    if not (crs.is_projected or crs.is_geographic):
        return None
    flat = crs.to_2d()
    if flat.equals(WGS84, ignore_axis_order=True):
        return WGS84
    code = flat.to_epsg()
    return f"EPSG:{code}" if code and _is_same(flat, CRS(code)) else flat.to_wkt()


def _is_same(crs: CRS, match: CRS) -> bool:
    """PROJ matches an unnamed datum to any datum on its ellipsoid, and those lie hundreds of metres apart."""
    if not crs.equals(match, ignore_axis_order=True):
        return False
    return "unknown" not in str(crs.datum and crs.datum.name).lower() or _is_only_datum_on_its_ellipsoid(match)


def _is_only_datum_on_its_ellipsoid(crs: CRS) -> bool:
    others = (CRS(int(code)) for code in get_codes("EPSG", "GEOGRAPHIC_2D_CRS"))
    return not any(other.ellipsoid == crs.ellipsoid and other.datum != crs.datum for other in others)


@lru_cache(maxsize=256)
def crs_label(crs: str | None) -> str:
    if crs is None:
        return "no CRS"
    system = CRS(crs)
    if crs.startswith("EPSG"):
        return f"{system.name} ({crs})"
    system = system.source_crs if system.is_bound and system.source_crs else system
    if system.name.lower() not in ("unknown", "unnamed"):
        return system.name
    projection = system.coordinate_operation
    return projection.name if projection and projection.name.lower() not in ("unknown", "unnamed") else "a custom CRS"


@lru_cache(maxsize=256)
def is_degrees(crs: str | None) -> bool:
    return crs is not None and CRS(crs).is_geographic


def is_feet(crs: str | None) -> bool:
    return crs is not None and "foot" in CRS(crs).axis_info[0].unit_name.lower()


def could_be_degrees(x: Array, y: Array) -> Array:
    return np.asarray((np.abs(x) <= 360) & (np.abs(y) <= 90.5))


@lru_cache(maxsize=64)
def transformer(source: str, target: str) -> Transformer:
    try:
        return Transformer.from_crs(source, target, always_xy=True)
    except ProjError:
        raise InputError(
            f"Coordinates cannot be converted from {crs_label(source)} to {crs_label(target)}.", remedies.TRUE_CRS
        ) from None


def transform(x: Array, y: Array, source: str | None, target: str | None) -> tuple[Array, Array]:
    """Points that have no place in `target` become infinite."""
    if source is None or target is None or source == target:
        return x, y
    moved_x, moved_y = transformer(source, target).transform(np.ravel(x).tolist() if x.size == 1 else x, y)
    return np.reshape(moved_x, x.shape), np.reshape(moved_y, y.shape)


def nearest_turn(longitudes: Array, centre: float) -> Array:
    """The same meridians, counted so that they lie within 180° of `centre`: near 179.9, -179.9 becomes 180.1."""
    with np.errstate(invalid="ignore"):
        return np.asarray(longitudes + 360 * np.round((centre - longitudes) / 360))


def transform_bounds(bounds: Bounds, source: str | None, target: str | None) -> Bounds:
    """Across the 180th meridian, longitudes count on past 180."""
    mesh = np.meshgrid(np.linspace(bounds[0], bounds[2], 21), np.linspace(bounds[1], bounds[3], 21))
    x, y = transform(mesh[0], mesh[1], source, target)
    placed = np.isfinite(x) & np.isfinite(y)
    if not placed.any():
        return (np.inf, np.inf, np.inf, np.inf)
    x, y = x[placed], y[placed]
    if source != target and is_degrees(target) and np.ptp(x) > 180 > np.ptp(x % 360):
        x = x % 360
    return (float(x.min()), float(y.min()), float(x.max()), float(y.max()))


def overlaps(first: Bounds, second: Bounds, crs: str | None = None) -> bool:
    """If `crs` is in degrees, longitudes a full turn apart are the same."""
    turns = (-360, 0, 360) if is_degrees(crs) else (0,)
    across = any(first[0] < second[2] + turn and second[0] + turn < first[2] for turn in turns)
    return across and first[1] < second[3] and second[1] < first[3]


def centre_in_degrees(bounds: Bounds, crs: str) -> tuple[float, float]:
    x, y = np.full(2, (bounds[0] + bounds[2]) / 2), np.full(2, (bounds[1] + bounds[3]) / 2)
    longitude, latitude = transform(x, y, crs, WGS84)
    return (float(longitude[0]) + 180) % 360 - 180, float(latitude[0])


def whereabouts(bounds: Bounds, crs: str | None) -> str:
    """Where a layer lies, in words for a message."""
    longitude, latitude = centre_in_degrees(bounds, crs) if crs else (np.nan, np.nan)
    if not abs(latitude) <= 90:
        return f"x {bounds[0]:,.7g} to {bounds[2]:,.7g}, y {bounds[1]:,.7g} to {bounds[3]:,.7g} ({crs_label(crs)})"
    north, east = "N" if latitude >= 0 else "S", "E" if longitude >= 0 else "W"
    return f"{abs(latitude):.2f}° {north}, {abs(longitude):.2f}° {east} by its CRS, {crs_label(crs)}"


def ground_lengths(bounds: Bounds, crs: str, across: tuple[float, float], down: tuple[float, float]) -> list[float]:
    """Metres on the ground of two small steps (in the units of `crs`) from the centre of `bounds`."""
    x = (bounds[0] + bounds[2]) / 2 + np.array([0, across[0], down[0]])
    y = (bounds[1] + bounds[3]) / 2 + np.array([0, across[1], down[1]])
    longitude, latitude = transform(x, y, crs, WGS84)
    earth = Geod(ellps="WGS84")
    return [float(earth.inv(longitude[0], latitude[0], longitude[end], latitude[end])[2]) for end in (1, 2)]


def is_metric(bounds: Bounds, crs: str) -> bool:
    """Whether the unit is a true metre here, which in Web Mercator or in feet it is not."""
    lengths = [np.inf] if is_degrees(crs) else ground_lengths(bounds, crs, (1, 0), (0, 1))
    return all(abs(length - 1) < _MOST_SCALE_ERROR for length in lengths)


def utm_zone(bounds: Bounds, crs: str) -> str:
    longitude, latitude = centre_in_degrees(bounds, crs)
    return f"EPSG:{(32601 if latitude >= 0 else 32701) + int((longitude + 180) // 6)}"


@dataclass(frozen=True)
class Target:
    """The ground that layers are brought to. `assumed` is the CRS of files that declare none."""

    crs: str | None
    bounds: Bounds
    assumed: str | None = None

    def guesses(self) -> list[str | None]:
        """What a file with no CRS may be in, the likeliest first."""
        return list(dict.fromkeys([self.assumed or self.crs, self.crs, WGS84])) if self.crs else [None]

    def overlaps(self, bounds: Bounds, crs: str | None) -> bool:
        # Compared in the CRS of the layer, since one for the whole world has no bounds in a local CRS.
        return overlaps(bounds, transform_bounds(self.bounds, self.crs, crs), crs)

    def share_inside(self, x: Array, y: Array, crs: str | None, margin: float = 0) -> float:
        """The share of the points within `margin` metres of the bounds."""
        x, y = transform(x, y, crs, self.crs)
        left, bottom, right, top = self.bounds
        inside = (x >= left - margin) & (x <= right + margin) & (y >= bottom - margin) & (y <= top + margin)
        return float(inside.mean()) if inside.size else 0.0
