"""Makes a method of any scikit-learn classifier or pipeline."""

from __future__ import annotations

import re
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
import pandas as pd
from sklearn.base import clone, is_classifier
from sklearn.compose import ColumnTransformer

from lsm_core.errors import InputError
from lsm_core.factors.table import Table
from lsm_core.methods.base import Method, Model, Options
from lsm_core.methods.coding import direction_parts
from lsm_core.methods.training import Training
from lsm_core.runtime.arrays import Array
from lsm_core.sampling.samples import Samples

_MOST_LANDSLIDE_CELLS, _LEAST_BACKGROUND = 5000, 2000


class ScikitLearnMethod(Method[Options]):
    """Subclasses give the `estimator`. It is never fitted itself: each fold fits a copy."""

    estimator: ClassVar[Any]
    index_name = "The classifier's score"

    def fit(self, samples: Samples) -> Model:
        estimator = clone(self.estimator)
        parameters = estimator.get_params()
        unseeded = [name for name, value in parameters.items() if name.endswith("random_state") and value is None]
        estimator.set_params(**dict.fromkeys(unseeded, self.seed % 2**31))
        picks_columns = any(isinstance(part, ColumnTransformer) for part in parameters.values())
        columns = Table.named_columns if picks_columns else _numeric_columns
        background = max(min(len(samples.landslides), _MOST_LANDSLIDE_CELLS), _LEAST_BACKGROUND)
        training = Training.draw(samples, self.random(), _MOST_LANDSLIDE_CELLS, background)
        model = _Classifier(estimator, columns)
        estimator.fit(model.inputs(training.table), training.targets.astype(int))
        # A probability of exactly 0 or 1 has no log odds, so it counts as a little beyond all the others.
        scores = model.score(training.table)
        if not hasattr(estimator, "decision_function"):
            model.limit = float(np.abs(scores[np.isfinite(scores)]).max(initial=0)) + 2
        return model


@dataclass
class _Classifier(Model):
    estimator: Any
    columns: Callable[[Table], dict[str, Array]]
    limit: float = np.inf

    def inputs(self, table: Table) -> pd.DataFrame:
        return pd.DataFrame(self.columns(table), dtype=float)

    def score(self, table: Table) -> Array:
        """Log odds where it can be, since probabilities near 1 would tie as float32."""
        estimator, inputs = self.estimator, self.inputs(table)
        if not len(table):
            return np.empty(0, np.float32)
        if hasattr(estimator, "decision_function"):
            scores = estimator.decision_function(inputs)
        elif hasattr(estimator, "predict_proba"):
            with np.errstate(divide="ignore"):
                scores = np.diff(np.log(estimator.predict_proba(inputs)), axis=1)[:, 0]
        else:
            scores = estimator.predict(inputs)
        return np.asarray(np.clip(scores, -self.limit, self.limit), np.float32)


def _numeric_columns(table: Table) -> dict[str, Array]:
    """Class codes and degrees are no quantities. Each class gets a 0/1 column, and a direction its two parts."""
    columns: list[tuple[str, Array]] = []
    for factor in table.factors:
        name, values = factor.name, table.value(factor)
        if factor.kind == "categorical":
            columns += [(f"{name}_{code:.10g}", values == np.float32(code)) for code in factor.categories]
        elif factor.kind == "circular":
            columns += zip((f"{name}_east", f"{name}_north"), direction_parts(values), strict=True)
        elif factor.kind == "interval":
            columns += [(f"{name}_lower", table.lower(factor)), (f"{name}_upper", table.upper(factor))]
        else:
            columns.append((name, values))
    # LightGBM and XGBoost refuse some signs in a column's name, and the number keeps the names distinct.
    return {re.sub(r"\W", "_", f"{name}_{number}"): values for number, (name, values) in enumerate(columns)}


def method_of(estimator: Any, name: str = "") -> type[ScikitLearnMethod]:
    if isinstance(estimator, type):
        raise InputError(f"{estimator.__name__} is a class. Give an object of it: {estimator.__name__}().")
    if not (hasattr(estimator, "__sklearn_tags__") and is_classifier(estimator)):
        raise InputError(
            f"{type(estimator).__name__} is not a scikit-learn classifier. Give one, or the name of a method, such as "
            '"gam".'
        )
    title = type(estimator.steps[-1][1] if hasattr(estimator, "steps") else estimator).__name__
    summary = f"A classifier with scikit-learn's interface: {' '.join(repr(estimator).split())}."
    attributes = {"estimator": clone(estimator), "name": name or title, "title": title, "summary": summary}
    return type(title, (ScikitLearnMethod,), attributes)
