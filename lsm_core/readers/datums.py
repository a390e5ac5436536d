"""Says when a layer cannot be placed exactly, because no shift between two datums is known."""

import numpy as np
from pyproj import CRS
from pyproj.exceptions import ProjError

from lsm_core.notices import Notice
from lsm_core.readers.crs import Bounds, transform, transformer

# About how far each lies from WGS 84, in metres. PROJ has no shift for these, or none for most of their area.
_KNOWN_OFFSETS = {"Xian 1980": 100, "Beijing 1954": 100, "New Beijing": 100, "Taiwan Datum 1967": 850}
# Datums on the ellipsoid of GRS 80 or WGS 84 are centred on the Earth, and agree to a few metres.
_GEOCENTRIC_AXES = (6_378_137.0, 6_356_752.3)


def datum_notices(
    name: str, crs: str | None, bounds: Bounds, to: str | None, what: str = "the other layers"
) -> list[Notice]:
    """For a layer with `bounds` in `crs` that is moved to `to`. `what` names the layers that are in `to`."""
    if crs is None or to is None or crs == to or not _is_ballpark(crs, bounds, to):
        return []
    local = [_datum_name(system) for system in map(CRS, (crs, to)) if not _is_geocentric(system)]
    if not local:
        return []
    offsets = [_KNOWN_OFFSETS.get(datum, 0) for datum in local]
    amount = f"about {max(offsets)} m" if all(offsets) else "100 m to 1 km"
    datums = {"datum": _datum_name(CRS(crs)), "target": _datum_name(CRS(to))}
    return [Notice.of("datum_shift", file=name, amount=amount, others=what, **datums)]


def _is_ballpark(crs: str, bounds: Bounds, to: str) -> bool:
    """PROJ chooses a shift by place, so a point is moved first."""
    transform(np.full(2, (bounds[0] + bounds[2]) / 2), np.full(2, (bounds[1] + bounds[3]) / 2), crs, to)
    try:
        used = transformer(crs, to).get_last_used_operation()
    except ProjError:  # There was only one to choose from.
        used = transformer(crs, to)
    return "ballpark" in used.description.lower()


def _is_geocentric(crs: CRS) -> bool:
    earth = crs.ellipsoid
    return bool(earth and np.allclose((earth.semi_major_metre, earth.semi_minor_metre), _GEOCENTRIC_AXES, 0, 0.5))


def _datum_name(crs: CRS) -> str:
    name = crs.datum.name if crs.datum else "unknown"
    return "WGS 84" if name.startswith("World Geodetic System 1984") else name
