"""How far off the places of an inventory may be: as a field states it, and as rounded coordinates show it."""

from __future__ import annotations

import math
import re

import numpy as np
import pandas as pd

from lsm_core import remedies
from lsm_core.errors import UnusableDataError
from lsm_core.readers import names
from lsm_core.readers.crs import is_degrees, is_feet
from lsm_core.readers.features import Features
from lsm_core.readers.numbers import parse_numbers
from lsm_core.runtime.arrays import Array

_ACCURACY = r"accur|\bacc\b|uncert|precis|\berr(or|eur|o)?\b|exactitud|incert|genauig|akurasi|精度|误差|точност"
_OF_SOMETHING_ELSE = r"date|time|temporal|fecha|year|day|area|size|volume|depth|height|elev|vertical|\b[zv]\b"
_EXACT = r"(?i)\s*(exact|precis|accurate|gps)"
_METRES = {"k": 1000.0, "mi": 1609.344, "f": 0.3048, "m": 1.0}
_UNIT = r"(km|kms|kilom\w+|mi|miles?|ft|feet|m|metr\w+|meters?)\b"
_LENGTH = re.compile(rf"(\d(?:[\d.,]|\s(?=\d{{3}}))*)\s*(?:{_UNIT})?")
_METRES_PER_DEGREE = 111_200
# People round to these steps, times a power of ten.
_STEPS = (1, 2, 2.5, 5)
_ON_STEP = 0.004
_FEWEST_ROUNDED, _LEAST_ROUNDED_SHARE = 8, 0.05


def accuracy_field(features: Features) -> str | None:
    """A field that is named for accuracy and holds lengths, or one that holds lengths and the word "exact"."""
    for name in features.fields.columns if features.shape == "point" else ():
        if names.suggests(_OF_SOMETHING_ELSE, str(name)):
            continue
        column, is_named = features.fields[name], names.suggests(_ACCURACY, str(name))
        if is_named or (not pd.api.types.is_numeric_dtype(column) and column.nunique() < 30):
            texts = [str(value).lower() for value in column.dropna().unique()]
            with_units = sum(bool(re.fullmatch(rf"\W*[\d.,]+\s*{_UNIT}\s*", text)) for text in texts)
            is_scale = with_units >= len(texts) / 2 and (
                any(re.match(_EXACT, text) for text in texts) or names.suggests(r"\b(loc|pos)", str(name))
            )
            if (is_named or is_scale) and np.isfinite(stated_errors(column)).any():
                return str(name)
    return None


def stated_errors(column: pd.Series) -> Array:
    """Metres, from cells such as "5km", "± 50 m", "100-500 m" or "exact". NaN where a cell gives no length."""
    unit = re.search(rf"\b{_UNIT}", names.words(str(column.name)))
    codes, distinct = pd.factorize(column)
    metres = [_metres(value, unit[1] if unit else "m") for value in distinct]
    return np.asarray(np.array([*metres, np.nan])[codes])


def _metres(cell: object, default_unit: str) -> float:
    text = str(cell).lower()
    if isinstance(cell, int | float | np.number):
        number, unit = float(cell), ""
    elif lengths := _LENGTH.findall(text):
        digits, unit = lengths[-1]
        # "1,000 m" is a thousand, and "1,5 km" is one and a half.
        number = float(parse_numbers([re.sub(r"(?<=[1-9])(\d*)[.,](?=000\b)|,(?=\d{3}\b)", r"\1", digits)])[0])
    else:
        return 0.0 if re.match(_EXACT, text) else math.nan
    return number * next(size for start, size in _METRES.items() if (unit or default_unit).startswith(start))


def position_errors(features: Features, field: str | None) -> tuple[Array, str | None]:
    """For each feature, the stated error in metres, or 0. Also the field that states it."""
    chosen = field or accuracy_field(features)
    if chosen is None:
        return np.zeros(len(features)), None
    errors = stated_errors(features.column(chosen, "accuracy"))
    if np.isnan(errors).all():
        raise UnusableDataError(
            f'{features.name}: the field "{chosen}" holds no distances, such as 50 or "5 km".', remedies.OTHER_ACCURACY
        )
    return np.nan_to_num(errors), chosen


def rounding_steps(x: Array, y: Array, crs: str | None) -> Array:
    """For each point, the step in metres to which its coordinates in `crs` were rounded, or 0.

    A step counts only if many more points lie on it than a finer rounding would put there by chance.
    """
    unit = _METRES_PER_DEGREE if is_degrees(crs) else 0.3048 if is_feet(crs) else 1
    powers = range(-4, 0) if is_degrees(crs) else range(1, 5)
    ladder = [step * 10.0**power for power in powers for step in _STEPS] + [1 / 60, 1] * is_degrees(crs)
    places, place = np.unique(x + 1j * y, return_inverse=True)
    found: dict[float, int] = {}
    steps = np.zeros(len(places))
    for step in sorted(ladder):
        on_step = _is_multiple(places.real, step) & _is_multiple(places.imag, step)
        chance = max((count * (finer / step) ** 2 for finer, count in found.items()), default=0)
        if (
            on_step.sum() >= 2 * chance + 3 * math.sqrt(chance) + _FEWEST_ROUNDED
            and on_step[place].mean() >= _LEAST_ROUNDED_SHARE
        ):
            found[step] = int(on_step.sum())
            steps[on_step] = step * unit
    return np.asarray(steps[place])


def _is_multiple(values: Array, step: float) -> Array:
    return np.asarray(np.abs(values / step - np.round(values / step)) < _ON_STEP)
