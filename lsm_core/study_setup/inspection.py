"""Says how a file is read. `lsm inspect` and the Data page both show this."""

from __future__ import annotations

import contextlib
from pathlib import Path
from typing import Any

import numpy as np
import shapely

from lsm_core.errors import AmbiguousFileError, InputError, OpenQuestionError
from lsm_core.readers import names
from lsm_core.readers.crs import WGS84, could_be_degrees, crs_label, is_degrees, is_feet
from lsm_core.readers.dates import date_field
from lsm_core.readers.features import Features
from lsm_core.readers.formats import form_of
from lsm_core.readers.gauges import monthly_rainfall, quantities
from lsm_core.readers.inventory import read_places
from lsm_core.readers.labels import split_labels
from lsm_core.readers.rasters import STRIP_CELLS, Raster, band_names, has_colour_bands, open_raster, variables_of
from lsm_core.readers.series import band_dates, is_series, open_series
from lsm_core.readers.sources import Source, Sources
from lsm_core.readers.survey import survey_raster
from lsm_core.readers.texture import measure_texture
from lsm_core.runtime.arrays import Array
from lsm_core.runtime.threads import chunks, map_in_order
from lsm_core.schema import MOST_CLASSES
from lsm_core.storage.cache import Cache, key_of
from lsm_core.storage.outputs import is_our_layer
from lsm_core.storage.workspace import Workspace
from lsm_core.text import counted, number_text

Facts = dict[str, Any]
# Landslides cover less of their bounding box than this; a geological map covers most of it.
SPARSE = 0.25
_SAMPLED_CELLS = 200_000
_MOST_LISTED_VALUES = 500


def inspect(source: Source, cache: Cache) -> Facts:
    """The best reading. What could not be settled is under "questions"."""

    def facts(_: Path) -> Facts:
        describe = _feature_facts if not source.is_raster else _series_facts if holds_series(source) else _raster_facts
        first = source.datasets[0]
        return {"file": source.name, "dataset": first.stem, "is_ours": is_our_layer(first)} | describe(source, cache)

    return cache.entry(key_of("inspection", source.digest), facts).facts


def holds_series(source: Source) -> bool:
    if "*" in source.name and len(source.datasets) > 1:
        return True
    is_one = source.reading.band is None and (source.reading.layer or len(variables_of(source)) < 2)
    return bool(is_one) and is_series(band_dates(source))


def field_values(source: Source, cache: Cache, field: str) -> dict[str, int]:
    """How many features have each value, the commonest first."""

    def count(_: Path) -> Facts:
        cells = read_places(source, cache).column(field, "where").dropna().astype(str).str.strip()
        counts = cells[cells != ""].str.replace(r"^(-?\d+)\.0$", r"\1", regex=True).value_counts()
        return {"values": [[text, int(count)] for text, count in counts.head(_MOST_LISTED_VALUES).items()]}

    return dict(cache.entry(key_of("values", source.digest, field), count).facts["values"])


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


def _grid_facts(raster: Raster) -> Facts:
    across, down = raster.transform.column_vectors[:2]
    return {
        "width": raster.width,
        "height": raster.height,
        "cell_size": [float(np.hypot(*across)), float(np.hypot(*down))],
        "bounds": raster.bounds,
        "crs": raster.crs,
    }


def _series_facts(source: Source, cache: Cache) -> Facts:
    questions = []
    try:
        series = open_series(source)
    except OpenQuestionError as question:
        questions.append(_question(question))
        series = open_series(source, first_month=1)
    years = sorted({year for year, _ in series.totals if year > 1600})
    found = {"type": "series", "count": len(series.totals), "months": series.months, "years": years}
    return found | _grid_facts(series.first) | {"notices": [], "questions": questions}


def _raster_facts(source: Source, cache: Cache) -> Facts:
    questions = []
    for _ in ("band", "layer"):
        try:
            open_raster(source)
        except AmbiguousFileError as question:
            questions.append(question)
            first = {"band": 1} if question.key == "band" else {"layer": question.choices[:1]}
            datasets = source.datasets[: None if question.key == "band" else 1]
            source = Source(
                source.name, datasets, source.reading.model_copy(update=first), key_of(source.digest, first)
            )
    survey = survey_raster(source, cache)
    raster = survey.raster
    size = raster.width * raster.height

    def count(rows: slice) -> tuple[int, int, float, float, Array]:
        values = raster.read(rows, slice(0, raster.width))
        extremes = np.fmin.reduce(values, None), np.fmax.reduce(values, None)
        sample = values.ravel()[:: size // _SAMPLED_CELLS | 1]
        return int(np.isfinite(values).sum()), int((values > 0).sum()), *extremes, sample[np.isfinite(sample)]

    counts, marks, lows, highs, samples = zip(
        *map_in_order(count, chunks(raster.height, max(1, STRIP_CELLS // raster.width))), strict=True
    )
    sample, texture = np.concatenate(samples), measure_texture(raster) if survey.kind == "continuous" else None
    low, high = (float(np.nanmin(lows)), float(np.nanmax(highs))) if sum(counts) else (None, None)
    levels = np.unique(sample, return_counts=True)[1]
    # Marks are one value among zeros, or each patch's own number.
    is_marked = low is not None and low >= 0 and not (sample % 1).any()
    is_marked = is_marked and 0 < sum(marks) < size * (SPARSE if len(levels) <= 2 else SPARSE / 5)
    return _grid_facts(raster) | {
        "type": "raster",
        "kind": survey.kind,
        "bands": len(band_names(source)),
        "is_picture": bool(high and high > 40) and has_colour_bands(source) and not any(band_names(source).values()),
        "valid_cells": sum(counts),
        "missing_cells": size - sum(counts),
        "min": low,
        "max": high,
        "classes": len(levels) if survey.kind == "categorical" else None,
        "profile": _profile(sample, levels, survey.kind),
        "terrain": texture.likeness if texture else "possible" if survey.kind == "continuous" else "unlikely",
        "as_heights": texture.describe() if texture else "",
        "patches": _patches(source, cache) if is_marked else 0,
        "notices": list(map(str, survey.notices)),
        "questions": [_question(question) for question in (*questions, *_crs_facts(source.name, raster.crs)[1])],
    }


def _profile(sample: Array, levels: Array, kind: str) -> list[float]:
    """What two copies of a layer share: the shares of its largest classes, or its deciles."""
    if kind == "categorical":
        return [*np.sort(levels / max(len(sample), 1))[::-1].tolist(), *[0.0] * 9][:9]
    return np.percentile(sample, range(10, 100, 10)).tolist() if len(sample) else [0.0] * 9


def _patches(source: Source, cache: Cache) -> int:
    """How many there are, if they are compact as landslides are. Marked streams and roads are long and thin."""
    try:
        shapes = read_places(source, cache).geometry
    except InputError:
        return 0
    areas = shapely.area(shapes)
    is_compact = areas.sum() > 0.4 * shapely.area(shapely.convex_hull(shapes)).sum() and areas.max() < areas.sum() / 2
    return len(shapes) if is_compact else 0


def _feature_facts(source: Source, cache: Cache) -> Facts:
    features = read_places(source, cache)
    corners = np.array(features.bounds)
    is_table = all(form_of(dataset) == "table" for dataset in source.datasets)
    in_degrees = is_table and could_be_degrees(corners[::2], corners[1::2]).all()
    crs, crs_questions = _crs_facts(source.name, features.crs or (WGS84 if in_degrees else None))
    box = (corners[2] - corners[0]) * (corners[3] - corners[1])
    cover, class_field = float(shapely.area(features.geometry).sum() / box) if box else 0.0, _class_field(features)
    rainfall = monthly_rainfall(features)
    facts = {
        "type": "features",
        "geometry": features.shape,
        "count": len(features),
        "bounds": features.bounds,
        "crs": crs,
        "is_table": is_table,
        "cover": cover,
        "is_sparse": features.shape == "point"
        or (features.shape == "polygon" and cover < SPARSE and not _adjoin(features)),
        "fields": [str(name) for name in features.fields.columns],
        "columns": list(features.columns),
        "layers": list(features.layers),
        "class_field": class_field,
        "classes": int(features.fields[class_field].nunique()) if class_field else None,
        "date": date_field(features.fields),
        "rainfall": {str(month): amount for month, amount in rainfall.items()},
        "quantities": quantities(features) if rainfall else [],
        "left_out": dict(features.left_out),
        "notices": list(map(str, features.notices)),
    }
    questions = features.questions
    if not rainfall and (facts["is_sparse"] or is_table or names.suggests_landslides(source.name)):
        with contextlib.suppress(InputError):
            landslides, stable = split_labels(features, None)
            questions = landslides.questions
            facts |= {"landslides": len(landslides), "stable": int(stable.sum())} if stable.any() else {}
    return facts | {"questions": [_question(question) for question in (*questions, *crs_questions)]}


def _adjoin(polygons: Features) -> bool:
    """The units of a map share their borders, however narrow the map is."""
    some = polygons.geometry[:: len(polygons) // 200 + 1]
    touched = np.bincount(shapely.STRtree(polygons.geometry).query(some, "intersects")[0], minlength=len(some))
    return bool((touched > 1).mean() > 0.9)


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


def summary(facts: Facts) -> str:
    """What the file holds, in one line."""
    crs = facts["crs"]
    where = "no CRS" if crs is None else crs if crs.startswith("EPSG") else crs_label(crs)
    if facts["type"] == "features":
        return f"{counted(facts['count'], facts['geometry'])}, {where}"
    unit = "°" if is_degrees(crs) else " ft" if is_feet(crs) else " m" if crs else " units"
    cells = f"{facts['width']:,} by {facts['height']:,} cells of {number_text(facts['cell_size'][0], 4)}{unit}"
    if facts["type"] == "series":
        years = f" from {facts['years'][0]} to {facts['years'][-1]}" if facts["years"] else ""
        return f"{counted(facts['count'], 'month')}{years}, {cells}, {where}"
    values = f"values {number_text(facts['min'])} to {number_text(facts['max'])}" if facts["valid_cells"] else "no data"
    return f"{cells}, {values}, {where}"


def report(facts: Facts) -> str:
    """All of the reading, for a terminal."""
    lines = [f"{facts['file']}: {summary(facts)}", f"Bounds: {', '.join(f'{edge:.10g}' for edge in facts['bounds'])}"]
    if facts["type"] == "raster":
        lines += [
            f"Kind: {facts['kind']}",
            f"Cells with data: {facts['valid_cells']:,}; missing: {facts['missing_cells']:,}",
        ]
    elif facts["type"] == "features":
        lines += [f"Fields: {', '.join(facts['fields']) or 'none'}"]
        lines += [f"Left out: {count:,} that {reason}" for reason, count in facts["left_out"].items()]
        lines += (
            [f"Labelled: {facts['landslides']:,} landslides, {facts['stable']:,} stable"] if "stable" in facts else []
        )
    lines += [f"Note: {notice}" for notice in facts["notices"]]
    return "\n".join(lines + [f"Question: {question['question']}" for question in facts["questions"]])
