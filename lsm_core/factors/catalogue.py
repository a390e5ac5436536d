"""The factors that a study has: those that it defines, and those that `terrain_from` adds."""

from typing import NamedTuple

from lsm_core.readers import names
from lsm_core.schema import FactorSpec, StudySpec

# `terrain_from` promises this very set, so it never changes. Radii are in cells.
_SCALES = {"fine": 1, "small": 2, "medium": 5, "broad": 15}
TERRAIN_SET: dict[str, tuple[str, int | None]] = {
    "slope": ("slope", None),
    **{f"slope_{scale}": ("slope", cells) for scale, cells in _SCALES.items()},
    **{f"tpi_{scale}": ("tpi", cells) for scale, cells in _SCALES.items()},
    "steepest_slope": ("steepest_slope", 2),
    "relief": ("relief", 5),
    "relative_height": ("relative_height", 15),
    "northness": ("northness", None),
    "eastness": ("eastness", None),
    "twi": ("twi", None),
    "height_above_drainage": ("height_above_drainage", None),
}

DERIVATION_TITLES = {
    "slope": "Slope",
    "aspect": "Aspect",
    "curvature": "Curvature",
    "plan_curvature": "Plan curvature",
    "profile_curvature": "Profile curvature",
    "spi": "Stream power",
    "stream_distance": "Distance to streams",
    "twi": "Wetness index",
    "tpi": "Topographic position",
    "roughness": "Roughness",
    "relief": "Local relief",
    "relative_height": "Relative height",
    "steepest_slope": "Steepest slope nearby",
    "northness": "Northness",
    "eastness": "Eastness",
    "catchment_area": "Catchment area",
    "streams": "Streams",
    "height_above_drainage": "Height above drainage",
}
UNITS = {
    **dict.fromkeys(("slope", "aspect", "steepest_slope"), "°"),
    **dict.fromkeys(("distance", "stream_distance", "tpi", "roughness", "relief", "height_above_drainage", "spi"), "m"),
    **dict.fromkeys(("curvature", "plan_curvature", "profile_curvature"), "1/100 m"),
    "catchment_area": "km²",
    "density": "per km²",
}


FAMILY_TITLES = {
    "steepness": "Steepness", "position": "Position on the slope", "direction": "Direction", "water": "Water",
    "rainfall": "Rainfall",
}  # fmt: skip
_FAMILIES = {
    **dict.fromkeys(("slope", "steepest_slope", "relief", "roughness"), "steepness"),
    **dict.fromkeys(("tpi", "relative_height", "height_above_drainage"), "position"),
    **dict.fromkeys(("curvature", "plan_curvature", "profile_curvature"), "position"),
    **dict.fromkeys(("aspect", "northness", "eastness"), "direction"),
    **dict.fromkeys(("twi", "spi", "catchment_area", "streams", "stream_distance"), "water"),
    **dict.fromkeys(("gauges", "monthly"), "rainfall"),
}


class Family(NamedTuple):
    """Factors that measure much the same thing. One that is like no other is a family by itself."""

    title: str
    factors: list[str]


def family_of(name: str, spec: FactorSpec) -> str | None:
    if spec.derive or spec.field:
        return _FAMILIES.get(spec.derive or "")
    named = {"steepness": names.suggests_slope, "direction": names.suggests_aspect, "rainfall": names.suggests_rainfall}
    return next((family for family, suggests in named.items() if suggests(name)), None)


def factor_specs(study: StudySpec) -> dict[str, FactorSpec]:
    added = {
        name: FactorSpec.model_validate({"derive": derive, "from": study.terrain_from, "radius_cells": cells})
        for name, (derive, cells) in (TERRAIN_SET if study.terrain_from else {}).items()
        if name not in study.factors
    }
    return study.factors | added


def readable(name: str) -> str:
    text = name.replace("_", " ")
    return text[:1].upper() + text[1:]


def factor_title(name: str, spec: FactorSpec, cell_size: float) -> str:
    if spec.title:
        return spec.title
    derive = spec.derive or ""
    title = (
        DERIVATION_TITLES[derive]
        if derive in DERIVATION_TITLES and (name == derive or name in TERRAIN_SET)
        else readable(name)
    )
    radius = spec.radius or (spec.radius_cells or 0) * cell_size
    return f"{title}, {radius:,.0f} m" if radius else title
