"""Says how a file is read. `lsm inspect` and the Data page both show this."""

from __future__ import annotations

from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import shapely

from lsm_core.errors import AmbiguousFileError, InputError
from lsm_core.factors.classes import number_text
from lsm_core.readers import names
from lsm_core.readers.crs import WGS84, could_be_degrees, crs_label, is_degrees, is_feet
from lsm_core.readers.features import Features
from lsm_core.readers.gauges import gauge_months, read_gauges
from lsm_core.readers.inventory import read_places, split_labels
from lsm_core.readers.rasters import band_names, open_raster
from lsm_core.readers.sources import Source, Sources, form_of
from lsm_core.readers.survey import survey_raster
from lsm_core.runtime.threads import chunks, map_in_order
from lsm_core.schema import MOST_CLASSES
from lsm_core.storage.cache import Cache, key_of
from lsm_core.storage.workspace import Workspace

Facts = dict[str, Any]
_STRIP_CELLS = 4_000_000


def inspect(source: Source, cache: Cache) -> Facts:
    """The best reading. What could not be settled is under "questions"."""
    describe = _raster_facts if source.is_raster else _feature_facts
    return cache.entry(
        key_of("inspection", source.digest), lambda _: {"file": source.name} | describe(source, cache)
    ).facts


def inspect_file(file: Path) -> Facts:
    cache = Workspace.default().cache
    return inspect(Sources(Path.cwd(), cache).find(file.as_posix()), cache)


def _question(question: AmbiguousFileError) -> Facts:
    return {"question": str(question), "key": question.key, "choices": question.choices}


def _crs_facts(name: str, crs: str | None) -> tuple[str | None, list[AmbiguousFileError]]:
    if crs is None:
        cause = f"{name}: it declares no CRS, so that of the study will be taken."
        return None, [AmbiguousFileError(cause, "crs", "its true CRS, if it is in another")]
    return crs, []


def _raster_facts(source: Source, cache: Cache) -> Facts:
    questions = []
    for _ in ("band", "layer"):
        try:
            open_raster(source)
        except AmbiguousFileError as question:
            questions.append(question)
            first_band = source.reading.model_copy(update={"band": 1})
            source = (
                replace(source, reading=first_band)
                if question.key == "band"
                else replace(source, datasets=source.datasets[:1])
            )
            source = replace(source, digest=key_of(source.digest, question.key))
    survey = survey_raster(source, cache)
    raster = survey.raster

    def count(rows: slice) -> tuple[int, float, float]:
        values = raster.read(rows, slice(0, raster.width))
        return int(np.isfinite(values).sum()), np.fmin.reduce(values, None), np.fmax.reduce(values, None)

    counts, lows, highs = zip(
        *map_in_order(count, chunks(raster.height, max(1, _STRIP_CELLS // raster.width))), strict=True
    )
    crs, crs_questions = _crs_facts(source.name, raster.crs)
    across, down = raster.transform.column_vectors[:2]
    return {
        "type": "raster",
        "kind": survey.kind,
        "width": raster.width,
        "height": raster.height,
        "bands": len(band_names(source)),
        "cell_size": [float(np.hypot(*across)), float(np.hypot(*down))],
        "valid_cells": sum(counts),
        "missing_cells": raster.width * raster.height - sum(counts),
        "min": float(np.nanmin(lows)) if sum(counts) else None,
        "max": float(np.nanmax(highs)) if sum(counts) else None,
        "bounds": raster.bounds,
        "crs": crs,
        "notices": list(map(str, survey.notices)),
        "questions": [_question(question) for question in (*questions, *crs_questions)],
    }


def _feature_facts(source: Source, cache: Cache) -> Facts:
    features = read_places(source, cache)
    corners = np.array(features.bounds)
    is_table = all(form_of(dataset) == "table" for dataset in source.datasets)
    in_degrees = is_table and could_be_degrees(corners[::2], corners[1::2]).all()
    crs, crs_questions = _crs_facts(source.name, features.crs or (WGS84 if in_degrees else None))
    box = (corners[2] - corners[0]) * (corners[3] - corners[1])
    facts = {
        "type": "features",
        "geometry": features.shape,
        "count": len(features),
        "bounds": features.bounds,
        "crs": crs,
        "is_table": is_table,
        "cover": float(shapely.area(features.geometry).sum() / box) if box else 0.0,
        "fields": [str(name) for name in features.fields.columns],
        "class_field": _class_field(features),
        "rainfall": _rainfall(features),
        "left_out": dict(features.left_out),
        "notices": list(map(str, features.notices)),
    }
    questions = features.questions
    if not facts["rainfall"] and (is_table or names.suggests_landslides(source.name)):
        try:
            landslides, stable = split_labels(features, None)
            questions = landslides.questions
            facts |= {"landslides": len(landslides), "stable": int(stable.sum())} if stable.any() else {}
        except InputError:
            pass
    return facts | {"questions": [_question(question) for question in (*questions, *crs_questions)]}


def _class_field(features: Features) -> str | None:
    """The field most like a set of classes: well named, in words, repeated, and short."""
    candidates = []
    for name in features.fields.columns if features.shape == "polygon" else ():
        values = features.fields[name].dropna().astype(str)
        count = values.nunique()
        if 1 < count <= MOST_CLASSES and not names.suggests(r"\b\w{0,6}id\b|area|leng|perim", name):
            in_words = bool(values.str.contains(r"[^\W\d]{2}").all())
            merit = (len(values) == len(features), count < len(features), in_words, names.suggests_categories(name))
            candidates.append((merit, -values.str.len().mean(), str(name)))
    return max(candidates)[-1] if candidates else None


def _rainfall(features: Features) -> dict[str, float]:
    """Mean rainfall by month, if this is a table of gauges."""
    if features.shape != "point" or names.suggests_landslides(features.name):
        return {}
    gauges = {month: read_gauges(features, month) for month in gauge_months(features)}
    return {str(month): float((readings.lower + readings.upper).mean() / 2) for month, readings in gauges.items()}


def summary(facts: Facts) -> str:
    """What the file holds, in one line."""
    crs = facts["crs"]
    where = "no CRS" if crs is None else crs if crs.startswith("EPSG") else crs_label(crs)
    if facts["type"] == "features":
        return f"{facts['count']:,} {facts['geometry']}{'s' * (facts['count'] != 1)}, {where}"
    size = (
        f"{facts['cell_size'][0]:.4g}{'°' if is_degrees(crs) else ' ft' if is_feet(crs) else ' m' if crs else ' units'}"
    )
    values = f"{number_text(facts['min'])} to {number_text(facts['max'])}" if facts["valid_cells"] else "no data"
    return f"{facts['width']:,} by {facts['height']:,} cells of {size}, values {values}, {where}"


def report(facts: Facts) -> str:
    """All of the reading, for a terminal."""
    lines = [f"{facts['file']}: {summary(facts)}", f"Bounds: {', '.join(f'{edge:.10g}' for edge in facts['bounds'])}"]
    if facts["type"] == "raster":
        lines += [
            f"Kind: {facts['kind']}",
            f"Cells with data: {facts['valid_cells']:,}; missing: {facts['missing_cells']:,}",
        ]
    else:
        lines += [f"Fields: {', '.join(facts['fields']) or 'none'}"]
        lines += [f"Left out: {count:,} that {reason}" for reason, count in facts["left_out"].items()]
        lines += (
            [f"Labelled: {facts['landslides']:,} landslides, {facts['stable']:,} stable"] if "stable" in facts else []
        )
    lines += [f"Note: {notice}" for notice in facts["notices"]]
    return "\n".join(lines + [f"Question: {question['question']}" for question in facts["questions"]])
