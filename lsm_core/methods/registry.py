"""The methods, in the order in which they are offered. A new method is one module and one line here."""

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
METHODS = {method.name: method for method in _ALL}
