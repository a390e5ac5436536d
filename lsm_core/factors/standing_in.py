"""Lets other layers stand in for those that a model was fitted on."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from lsm_core.errors import StudyFileError
from lsm_core.factors.layers import Layer, Recipe, cached_layer
from lsm_core.factors.stack import Stack
from lsm_core.factors.table import Factor, Table
from lsm_core.runtime.progress import SILENT
from lsm_core.storage.cache import Cache, key_of


def standing_in(stack: Stack, fitted: Sequence[Factor], cache: Cache) -> Stack:
    """`stack` under the names and the class codes of `fitted`, factor for factor."""
    layers, columns = list(stack.layers), Table(stack.factors, np.empty((0, 0)))
    for old, new in zip(fitted, stack.factors, strict=True):
        if old.kind != new.kind:
            raise StudyFileError(
                f'"{new.name}" is {new.kind}, so it cannot stand in for "{old.name}", which is {old.kind}. Set its '
                '"kind", or choose another factor.'
            )
        if _is_named(old) and _is_named(new) and not new.categories.items() <= old.categories.items():
            position = columns.columns_of(new).start
            layers[position] = _recoded(layers[position], old, new, cache)
    return replace(stack, factors=tuple(fitted), layers=tuple(layers))


def _is_named(factor: Factor) -> bool:
    return any(label != f"{code:.10g}" for code, label in factor.categories.items())


def _recoded(layer: Layer, old: Factor, new: Factor, cache: Cache) -> Layer:
    """Named classes are matched by name, since each file numbers its own. An unknown one gets a code never seen."""
    known = {label.lower(): code for code, label in old.categories.items()}
    codes = np.array(list(new.categories), np.float32)
    recoded = np.array(
        [*(known.get(label.lower(), max(old.categories) + 1) for label in new.categories.values()), np.nan]
    )
    recipe = Recipe(lambda window: recoded[np.searchsorted(codes, layer.read(window))], is_categorical=True)
    return cached_layer(cache, key_of("recoded", layer.key, known), layer.grid, lambda: recipe, SILENT)
