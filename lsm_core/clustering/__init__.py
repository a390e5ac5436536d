"""Clustering on plain arrays. The names here are scikit-learn estimators.

The algorithms themselves are in modules that do not import scikit-learn, which takes a second to load.
"""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from lsm_core.clustering.estimators import CAAQD, KPSO, Chameleon, FuzzyCMeans, TwoStep

__all__ = ["CAAQD", "KPSO", "Chameleon", "FuzzyCMeans", "TwoStep"]


def __getattr__(name: str) -> object:
    if name in __all__:
        return getattr(import_module("lsm_core.clustering.estimators"), name)
    raise AttributeError(name)
