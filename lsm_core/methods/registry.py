"""The methods, in the order in which they are offered. A new method is one module and one line here."""

import logging
from functools import cache
from importlib.metadata import entry_points
from typing import Any

from lsm_core.methods.ann import Ann
from lsm_core.methods.base import Method
from lsm_core.methods.bivariate import FrequencyRatio, WeightsOfEvidence
from lsm_core.methods.boosting import Boosting
from lsm_core.methods.ca_aqd import CaAqdMethod
from lsm_core.methods.centre_groups import FuzzyMethod, KMeansMethod, SwarmMethod
from lsm_core.methods.chameleon import ChameleonMethod
from lsm_core.methods.dtu import Dtu
from lsm_core.methods.ensemble import Ensemble
from lsm_core.methods.forest import RandomForest
from lsm_core.methods.fr_ann import FrAnn
from lsm_core.methods.gam import Gam
from lsm_core.methods.logistic import Logistic
from lsm_core.methods.nbu import Nbu
from lsm_core.methods.svm import Svm

_ALL: tuple[type[Method[Any]], ...] = (
    FrAnn,
    ChameleonMethod,
    CaAqdMethod,
    Ensemble,
    FrequencyRatio,
    WeightsOfEvidence,
    Logistic,
    Gam,
    Boosting,
    RandomForest,
    Svm,
    Ann,
    Dtu,
    Nbu,
    SwarmMethod,
    KMeansMethod,
    FuzzyMethod,
)
BUILT_IN = {method.name: method for method in _ALL}
ENTRY_POINTS = "lsm_core.methods"


@cache
def all_methods() -> dict[str, type[Method[Any]]]:
    """Ours, and then those of installed packages. An entry point gives a `Method` class or a classifier."""
    added = {}
    for entry in entry_points(group=ENTRY_POINTS):
        try:
            added[entry.name.lower()] = as_method(entry.load(), entry.name.lower())
        except Exception:  # One broken package must not stop the other methods.
            logging.getLogger(__name__).exception('The method "%s" could not be loaded.', entry.name)
    return BUILT_IN | {name: method for name, method in added.items() if name not in BUILT_IN}


def find_method(name: str) -> type[Method[Any]] | None:
    """Other packages are imported only if the name is not one of ours."""
    return BUILT_IN.get(name) or all_methods().get(name)


def as_method(given: Any, name: str = "") -> type[Method[Any]]:
    if isinstance(given, type) and issubclass(given, Method):
        return given
    from lsm_core.methods.scikit_learn import method_of

    return method_of(given, name)
