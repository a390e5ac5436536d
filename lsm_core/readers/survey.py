"""Looks at a raster's values to find undeclared no-data values and to guess what kind of factor it is."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from lsm_core.notices import Notice
from lsm_core.readers import names
from lsm_core.readers.rasters import Raster, open_raster, with_random_access
from lsm_core.readers.sources import Source
from lsm_core.readers.texture import measure_texture
from lsm_core.runtime.arrays import Array
from lsm_core.schema import MOST_CLASSES, Kind
from lsm_core.storage.cache import Cache, key_of

_SURVEYED_CELLS = 2_000_000
_STRIPS = 16
USUAL_MARKERS = (
    -2147483648, -2147483647, -999999, -99999, -32768, -32767, -9999, -9998, -999, -999.9, -128, -99,
    99, 127, 255, 999, 9999, 32767, 65535, 99999, 2147483647, 4294967295,
)  # fmt: skip
_SURELY_CLASSES = 12
_PERHAPS_CLASSES = 40
_DISORDERED = 0.4
_AMOUNT = r"rain|precip|dist|temp|depth"


@dataclass(frozen=True)
class Survey:
    raster: Raster
    kind: Kind
    low: float
    high: float
    notices: tuple[Notice, ...]

    def ignoring_zero(self) -> Survey:
        """For a raster of marks, where 0 and no data mean the same."""
        return replace(self, notices=tuple(notice for notice in self.notices if notice.values["value"] != 0))


def survey_raster(source: Source, cache: Cache, hint: str = "", kind: Kind | None = None) -> Survey:
    """`hint` is the factor's name. A stated `kind` is taken as given."""
    raster = with_random_access(open_raster(source), source, cache)
    hint = f"{hint} {source.datasets[0].stem}"
    facts = cache.entry(key_of("survey", source.digest, hint, kind), lambda _: _survey(raster, hint, kind)).facts
    notices = tuple(Notice.of("undeclared_nodata", file=source.name, value=value) for value in facts["seen"])
    return Survey(
        replace(raster, undeclared=tuple(facts["markers"])), facts["kind"], facts["low"], facts["high"], notices
    )


def _survey(raster: Raster, hint: str, kind: Kind | None) -> dict[str, object]:
    stored = _strips(raster, scaled=False)
    markers: list[float] = []
    if raster.missing is None:
        markers = _far_markers(stored, kind == "circular" or names.suggests_aspect(hint))
        rest = np.where(np.isin(stored, np.array(markers, np.float32)), np.nan, stored)
        markers += _near_markers(rest, kind or _guess_kind(rest, hint), hint, raster.declared_nodata is not None)
        # A file that declares another value means its zeros, unless they are a cliff at the edge of terrain.
        if 0 in markers and raster.declared_nodata is not None:
            texture = measure_texture(replace(raster, undeclared=tuple(markers)))
            markers = markers if texture and texture.likeness != "unlikely" else markers[:-1]
    values = _strips(replace(raster, undeclared=tuple(markers)), scaled=True)
    finite = values[np.isfinite(values)]
    return {
        "markers": markers,
        "seen": [marker for marker in markers if (stored == np.float32(marker)).any()],
        "kind": kind or _guess_kind(values, hint),
        "low": float(finite.min()) if finite.size else 0.0,
        "high": float(finite.max()) if finite.size else 0.0,
    }


def _strips(raster: Raster, scaled: bool) -> Array:
    """All of a small raster; of a large one, evenly spaced strips that include its first and last rows."""
    columns = slice(0, raster.width)
    rows = max(2, _SURVEYED_CELLS // (raster.width * _STRIPS))
    if raster.height <= rows * _STRIPS:
        return raster.read(slice(0, raster.height), columns, scaled)
    tops = np.linspace(0, raster.height - rows, _STRIPS).astype(int).tolist()
    return np.vstack([raster.read(slice(top, top + rows), columns, scaled) for top in tops])


def _far_markers(values: Array, is_aspect: bool) -> list[float]:
    """The usual markers that lie far from the data. They count even if the strips missed them, as small voids do."""
    distinct = np.unique(values[np.isfinite(values)])
    rest = distinct[~np.isin(distinct, np.array(USUAL_MARKERS, np.float32))]
    if len(rest) < 2:
        # With one value to go by, 255 may be the "yes" of a mask.
        return [marker for marker in USUAL_MARKERS if marker < 0 or marker > 255]
    low, high = float(rest[0]), float(rest[-1])
    found = []
    for marker in USUAL_MARKERS:
        gap = max(low - marker, marker - high)
        # Among class codes, 99 and 999 are often "other"; among measurements they must be seen to be doubted.
        ordinary = marker in (99, 127, 999) or (is_aspect and 0 <= marker <= 360)
        doubtful = (abs(marker) < 9000 and np.float32(marker) not in distinct) or (ordinary and marker != 127)
        if gap > (high - low) * (0.25 if marker < 0 <= low else 4 if ordinary else 1) and not doubtful:
            found.append(marker)
    return found


def _near_markers(values: Array, kind: Kind, hint: str, has_declared: bool) -> list[float]:
    """-1 and 0 are real values more often than not, so they need evidence from where they lie."""
    distinct = np.unique(values[np.isfinite(values)])
    if kind == "circular" or names.suggests_aspect(hint) or len(distinct) < 3:
        return []
    marker, rest = float(distinct[0]), distinct[1:]
    if marker not in (-1, 0):
        return []
    rim = np.concatenate([values[0], values[-1], values[:, 0], values[:, -1]]) == marker
    is_marker = values == marker
    is_frame = rim.mean() > 0.8 and not has_declared
    if kind == "categorical":
        # -1, 0 and 1 are a common coding of concave, straight and convex.
        apart = is_frame or (marker == -1 and rest.tolist() != [0, 1])
        return [marker] if apart else []
    # A coast or a distance runs down to 0 by its usual steps. No data begins with a cliff.
    steps = np.abs(np.concatenate([np.diff(values, axis=0).ravel(), np.diff(values, axis=1).ravel()]))
    touches = np.concatenate([(is_marker[1:] | is_marker[:-1]).ravel(), (is_marker[:, 1:] | is_marker[:, :-1]).ravel()])
    cliff, usual = steps[touches & (steps > 0)], steps[~touches & (steps > 0)]
    if not cliff.size or not usual.size:
        return []
    gap = float(rest[0]) - marker
    closest = float(np.median(np.diff(rest)))
    if marker == -1:
        return [marker] if gap >= 1 and gap > 10 * closest else []
    is_cliff = np.median(cliff) > 4 * np.quantile(usual, 0.9) and gap > 10 * closest and gap > np.quantile(usual, 0.9)
    return [marker] if is_cliff or (is_frame and gap > 4 * max(np.median(usual), 2.5 * closest)) else []


def _guess_kind(values: Array, hint: str) -> Kind:
    distinct = np.unique(values[np.isfinite(values)])
    whole = bool(np.all(distinct == np.round(distinct)))
    if distinct.size and distinct[0] >= -180 and distinct[-1] <= 360:
        in_radians = not whole and 3 < distinct[-1] < 6.3
        if (distinct[-1] > 45 or in_radians) and (names.suggests_aspect(hint) or _wraps_round(values, distinct)):
            return "circular"
    if not whole or len(distinct) > MOST_CLASSES:
        return "continuous"
    named_classes = names.suggests_categories(hint) and not names.suggests(_AMOUNT, hint)
    if not named_classes and names.suggests(_AMOUNT, hint) and distinct.size and distinct[-1] > _PERHAPS_CLASSES:
        return "continuous"
    if len(distinct) <= _SURELY_CLASSES:
        return "categorical"
    ranks = np.where(np.isfinite(values), np.searchsorted(distinct, values), np.nan)
    jumps = np.abs(np.diff(ranks, axis=1))
    in_patches = (jumps == 0).sum() > (jumps > 0).sum()
    # Rounded measurements pass through neighbouring values. Class codes jump as far as two picked at random would.
    present = ranks[np.isfinite(ranks)]
    at_random = np.abs(present - np.random.default_rng(0).permutation(present))
    disorder = (jumps[jumps > 0] - 1).sum() / max((jumps > 0).sum(), 1) / max(at_random[at_random > 0].mean() - 1, 1)
    if in_patches and disorder > _DISORDERED:
        return "categorical"
    if not in_patches and disorder < _DISORDERED:
        return "continuous"
    if named_classes:
        return "categorical"
    if len(distinct) > _PERHAPS_CLASSES or names.suggests_elevation(hint) or names.suggests_slope(hint):
        return "continuous"
    return "continuous" if (jumps == 1).sum() > 2 * (jumps > 1).sum() else "categorical"


def _wraps_round(values: Array, distinct: Array) -> bool:
    """A direction spans a full turn, and jumps from its top to its bottom more often than by most of the way."""
    turn = 360 if distinct[-1] > 45 else 2 * np.pi
    if len(distinct) < 100 or not 0.98 < (distinct[-1] - distinct[0]) / turn < 1.2:
        return False
    jumps = np.abs(np.diff(values, axis=1)) / turn
    return bool((jumps > 0.9).sum() > 1.5 * ((jumps > 0.6) & (jumps < 0.7)).sum() + 10)
