"""Compares what two files hold: to find a second copy of a layer, and names for a raster's classes."""

from __future__ import annotations

import contextlib
from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
import shapely

from lsm_core.errors import InputError
from lsm_core.readers.crs import Bounds, is_degrees, overlaps, transform, transform_bounds, utm_zone
from lsm_core.readers.features import Features
from lsm_core.readers.inventory import read_places
from lsm_core.readers.sources import Sources
from lsm_core.readers.survey import survey_raster
from lsm_core.runtime.arrays import Array
from lsm_core.storage.cache import key_of
from lsm_core.study_setup.items import Item

_ROWS, _PLACES_IN_ROW = 16, 80
_SAME_CLASSES = 0.85
# A point that was moved to the centre of its cell is still the same point.
_SAME_PLACE_METRES = 22
_FEWEST_ROWS = 20
_GOOD_NAME_LETTERS = 15
Findings = dict[str, Any]


def _compared(one: Item, other: Item, sources: Sources, compare: Callable[[Item, Item, Sources], Findings]) -> Findings:
    with contextlib.suppress(InputError):
        key = key_of("comparison", compare.__name__, one.digest, other.digest)
        return sources.cache.entry(key, lambda _: compare(one, other, sources)).facts
    return {}


def is_copy(one: Item, other: Item, sources: Sources) -> bool:
    """The same layer in another format, CRS or cell size."""
    raster, second = sorted((one, other), key=lambda item: item.form != "raster")
    if raster.form != "raster":
        is_alike = all(one.facts.get(key) == other.facts.get(key) for key in ("geometry", "count"))
        is_alike = (
            is_alike
            and one.form != "series"
            and (one.facts["is_sparse"] or one.facts["classes"] == other.facts["classes"])
        )
        return is_alike and shared_places(one, other, sources) > 0.95
    if second.form == "polygon":
        return raster.facts["kind"] == "categorical" and "names" in _compared(
            raster, second, sources, _against_polygons
        )
    if second.form != "raster" or one.facts["kind"] != other.facts["kind"] or not _may_agree(one, other):
        return False
    return bool(_compared(one, other, sources, _against_raster).get("is_copy"))


def correlation(one: Item, other: Item, sources: Sources) -> float:
    """Of two rasters, or 0 if they hardly overlap."""
    return float(_compared(one, other, sources, _against_raster).get("correlation", 0))


def class_names(raster: Item, polygons: Item, sources: Sources) -> dict[str, str]:
    """By code, if the polygons are the same map."""
    return dict(_compared(raster, polygons, sources, _against_polygons).get("names", {}))


def shared_places(one: Item, other: Item, sources: Sources) -> float:
    """The share of the smaller file's features that the other has too."""
    return float(_compared(one, other, sources, _against_features).get("share", 0))


def are_tiles(one: Item, other: Item) -> bool:
    """Side by side on one lattice. Tiles often overlap at their rims."""

    def core(item: Item) -> Bounds:
        left, bottom, right, top = item.facts["bounds"]
        across, up = (right - left) / 5, (top - bottom) / 5
        return (left + across, bottom + up, right - across, top - up)

    if {one.form, other.form} != {"raster"} or (one.facts["crs"], one.keys) != (other.facts["crs"], other.keys):
        return False
    size = np.array(one.facts["cell_size"])
    offset = np.subtract(one.facts["bounds"][:2], other.facts["bounds"][:2]) / size
    on_lattice = np.allclose(size, other.facts["cell_size"], 1e-4, 0) and np.abs(offset - offset.round()).max() < 0.01
    return bool(on_lattice) and not overlaps(core(one), core(other))


def _may_agree(one: Item, other: Item) -> bool:
    """Over the same ground, copies have the same spread of values. That spares reading most pairs."""
    bounds = np.array(
        [one.facts["bounds"], transform_bounds(other.facts["bounds"], other.facts["crs"], one.facts["crs"])]
    )
    if not np.abs(bounds[0] - bounds[1]).max() < 0.1 * (bounds[0, 2] - bounds[0, 0]):
        return True
    first, second = np.array(one.facts["profile"]), np.array(other.facts["profile"])
    return bool(np.abs(first - second).max() <= 0.1 * np.ptp(first))


def _places(one: Item, other: Item) -> tuple[Array, Array]:
    """On a few rows of the ground that both cover, in the first one's CRS."""
    own, theirs = one.facts["bounds"], transform_bounds(other.facts["bounds"], other.facts["crs"], one.facts["crs"])
    if not overlaps(own, theirs):
        return np.empty(0), np.empty(0)
    (left, bottom), (right, top) = np.maximum(own[:2], theirs[:2]), np.minimum(own[2:], theirs[2:])
    x = np.random.default_rng(0).uniform(left, right, _ROWS * _PLACES_IN_ROW)
    return x, np.repeat(bottom + (top - bottom) * (np.arange(_ROWS) + 0.4321) / _ROWS, _PLACES_IN_ROW)


def _values(item: Item, x: Array, y: Array, crs: str | None, sources: Sources) -> Array:
    raster = survey_raster(item.source(sources), sources.cache).raster
    return raster.values_at(*transform(x, y, crs, raster.crs)) if len(x) else x


def _against_raster(one: Item, other: Item, sources: Sources) -> Findings:
    x, y = _places(one, other)
    pairs = np.array([_values(item, x, y, one.facts["crs"], sources) for item in (one, other)])
    first, second = pairs = pairs[:, np.isfinite(pairs).all(axis=0)]
    if len(first) < 50 or not pairs.std(axis=1).all():
        return {}
    if one.facts["kind"] == "categorical":
        return {"is_copy": _agreement(first, second) > _SAME_CLASSES}
    is_resampled = any(one.facts[key] != other.facts[key] for key in ("crs", "cell_size"))
    is_same = np.abs(first - second).mean() < (0.12 if is_resampled else 0.02) * first.std()
    return {"is_copy": bool(is_same), "correlation": float(np.corrcoef(pairs)[0, 1])}


def _agreement(first: Any, second: Any) -> float:
    """Goodman and Kruskal's lambda, the lower of its two directions: 1 if each one's class gives the other's."""
    table = pd.crosstab(first, second).to_numpy()
    if min(table.shape, default=0) < 2:
        return 0.0
    commonest = [table.sum(axis=axis).max() for axis in (0, 1)]
    right = [table.max(axis=axis).sum() for axis in (1, 0)]
    return float(min((hits - base) / (table.sum() - base) for hits, base in zip(right, commonest, strict=True)))


def _against_polygons(raster: Item, other: Item, sources: Sources) -> Findings:
    polygons, crs = _features(other, sources).moved(raster.facts["crs"]), raster.facts["crs"]
    x, y = _places(raster, other)
    if not len(x) or other.facts["is_sparse"]:
        return {}
    rows, places = shapely.STRtree(shapely.points(x, y)).query(polygons.geometry, "contains")
    codes = _values(raster, x, y, crs, sources)[places]
    fields = polygons.fields.astype(str)
    same = [name for name in fields if _agreement(codes, fields[name].to_numpy()[rows]) > _SAME_CLASSES]
    if np.isfinite(codes).sum() < 50 or not same:
        return {}
    # The places miss small classes, so each polygon also votes at one point of its own, by its area.
    inner = shapely.get_coordinates(shapely.point_on_surface(polygons.geometry)).T
    votes = pd.DataFrame(
        {"code": _values(raster, inner[0], inner[1], crs, sources), "area": shapely.area(polygons.geometry)}
    )
    found = []
    for name in same:
        if polygons.fields[name].astype(str).str.contains(r"[^\W\d]").mean() > 0.5:
            areas = votes.assign(text=fields[name].str.strip().to_numpy()).groupby(["code", "text"])["area"].sum()
            found.append({f"{code:.10g}": text for code, text in areas.groupby("code").idxmax() if text})

    def merit(texts: dict[str, str]) -> tuple[int, float]:
        return len(set(texts.values())), -abs(np.log(np.mean([*map(len, texts.values()), 1]) / _GOOD_NAME_LETTERS))

    return {"names": max(found, key=merit, default={})}


def _features(item: Item, sources: Sources) -> Features:
    return replace(read_places(item.source(sources), sources.cache), crs=item.facts["crs"])


def _against_features(one: Item, other: Item, sources: Sources) -> Findings:
    fewer, more = sorted((_features(item, sources) for item in (one, other)), key=len)
    known = next((features for features in (fewer, more) if features.crs), None)
    crs = known and known.crs and (utm_zone(known.bounds, known.crs) if is_degrees(known.crs) else known.crs)
    some = fewer.moved(crs or None).geometry
    others = more.moved(crs or None).geometry
    if len(some) == len(others) >= _FEWEST_ROWS:
        # A corrected file has the same rows in the same order, each moved a little.
        left, bottom, right, top = shapely.total_bounds(others)
        if np.median(shapely.distance(some, others)) < 0.03 * np.hypot(right - left, top - bottom):
            return {"share": 1}
    some = some[:: len(some) // 500 + 1]
    near = shapely.STRtree(others).query(some, "dwithin", _SAME_PLACE_METRES)[0]
    return {"share": len(np.unique(near)) / max(len(some), 1)}
