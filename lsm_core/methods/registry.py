"""The methods, in the order in which they are offered. A new method is one module and one line here."""

from typing import Any

from lsm_core.methods.base import Method
from lsm_core.methods.ca_aqd import CaAqdMethod
from lsm_core.methods.chameleon import ChameleonMethod
from lsm_core.methods.fr_ann import FrAnn

_ALL: tuple[type[Method[Any]], ...] = (
    FrAnn,
    ChameleonMethod,
    CaAqdMethod,
)
METHODS = {method.name: method for method in _ALL}
