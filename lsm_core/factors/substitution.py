"""Substitutes other layers for those that a model was fitted on."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace

import numpy as np

from lsm_core import remedies
from lsm_core.errors import StudyFileError, UnmatchedClassesError
from lsm_core.factors.layers import Layer, Recipe, cached_layer
from lsm_core.factors.stack import Stack
from lsm_core.factors.table import Factor, Table
from lsm_core.readers.names import words
from lsm_core.runtime.arrays import Array
from lsm_core.runtime.progress import SILENT
from lsm_core.storage.cache import Cache, key_of


@dataclass(frozen=True)
class Substitution:
    """`unknown` lists, by factor, the classes that the model has never seen."""

    stack: Stack
    unknown: dict[str, list[str]]


def substitute(stack: Stack, fitted: Sequence[Factor], cache: Cache, same_codes: Collection[str]) -> Substitution:
    """`stack` under the names and the class codes of `fitted`, factor for factor.

    Each file numbers its own classes, so they are matched by name. Only the factors in `same_codes` match by code.
    """
    layers, columns, unknown = list(stack.layers), Table(stack.factors, np.empty((0, 0))), {}
    for old, new in zip(fitted, stack.factors, strict=True):
        if old.kind != new.kind:
            raise StudyFileError(
                f'"{new.label}" is {new.kind}, so it cannot replace "{old.label}", which is {old.kind}.',
                remedies.SAME_KIND,
            )
        if old.kind != "categorical":
            continue
        codes = _matched(old, new, old.name in same_codes)
        if missing := [new.categories[code] for code, match in codes.items() if match not in old.categories]:
            unknown[old.name] = missing
        if any(code != match for code, match in codes.items()):
            position = columns.columns_of(new).start
            layers[position] = _recoded(layers[position], codes, cache)
    return Substitution(replace(stack, factors=tuple(fitted), layers=tuple(layers)), unknown)


def codes_agree(first: Stack, second: Stack, name: str, cells: Array) -> bool:
    """Whether a factor has the same code in both, in clearly more of the cells than chance would give it."""
    factor = next(factor for factor in first.factors if factor.name == name)
    if factor.kind != "categorical" or factor.kind != second.factors[first.factors.index(factor)].kind:
        return False
    one, other = (stack.take(cells).value(factor) for stack in (first, second))
    one, other = one[~np.isnan(other)], other[~np.isnan(other)]
    by_chance = sum(float((one == code).sum() * (other == code).sum()) for code in factor.categories)
    return bool(2 * (one == other).sum() >= len(one) + by_chance / max(len(one), 1) or len(np.unique(other)) == 1)


def _matched(old: Factor, new: Factor, same_codes: bool) -> dict[float, float]:
    """The model's code for each of the new ones. A class that it does not know gets a code never seen."""
    known = {words(label) or label: code for code, label in old.categories.items()}
    by_name = {code: known.get(words(label) or label) for code, label in new.categories.items()}
    if new.has_names and any(match is not None for match in by_name.values()):
        return {code: max(old.categories) + 1 if match is None else match for code, match in by_name.items()}
    if same_codes:
        return {code: code for code in new.categories}
    names = list(old.categories.values())
    cause = (
        "have none of the model's names" if old.has_names and new.has_names else "are bare codes in one or both files"
    )
    error = UnmatchedClassesError(
        f'The classes of "{new.label}" {cause}, and two files rarely use the same codes. The model has: '
        f"{', '.join(names[:30])}.",
        remedies.NAME_CLASSES.format(code=next(iter(new.categories)), example=names[0]),
    )
    error.factor, error.known, error.found = old.name, old.categories, new.categories
    raise error


def _recoded(layer: Layer, codes: dict[float, float], cache: Cache) -> Layer:
    own, matches = np.array(list(codes), np.float32), np.array([*codes.values(), np.nan])
    recipe = Recipe(lambda window: matches[np.searchsorted(own, layer.read(window))], is_categorical=True)
    return cached_layer(cache, key_of("recoded", layer.key, codes), layer.grid, lambda: recipe, SILENT)
