"""How often a factor that was made from the inventory is found, and a real one is not: `python benchmarks/leaks.py`."""

import os
import tempfile
from collections import Counter
from pathlib import Path

import numpy as np
from flawed import FOLDERS, as_initialised
from scipy import ndimage
from sites import markdown
from sklearn.ensemble import RandomForestClassifier

import lsm_core
from lsm_core.factors.layers import Layer
from lsm_core.sampling.leakage import find_leak


def made_from(landslides, factors, random):
    """Pairs of a kind and a layer."""
    shape = factors[0].shape
    marks, counts, most = np.zeros((3, *shape), "float32")
    marks.flat[landslides.cells] = 1
    np.add.at(counts.ravel(), landslides.middle_cells, 1)
    most.flat[landslides.cells[(random.random(len(landslides.reports)) < 0.7)[landslides.landslide_ids]]] = 1
    distance = ndimage.distance_transform_edt(marks == 0)
    yield from (("A copy, whole or of 70%", layer) for layer in (marks, most))
    for layer in (
        distance,
        ndimage.distance_transform_edt(most == 0),
        distance <= 3,
        np.digitize(distance, [5, 10, 20]),
    ):
        yield "A distance or a buffer", layer
    yield from (("A smooth density", ndimage.gaussian_filter(counts, cells)) for cells in (2, 5, 10, 25))
    wide = ndimage.gaussian_filter(counts, 10)
    for layer in (
        ndimage.uniform_filter(counts, 15).round(6),
        np.digitize(wide, np.quantile(wide, [0.4, 0.6, 0.8, 0.9])),
    ):
        yield "A density in squares or classes", layer
    table = np.nan_to_num(np.column_stack([factor.ravel() for factor in factors]))
    for times in (1, 5):
        rows = np.append(landslides.cells, random.choice(len(table), times * len(landslides.cells)))
        forest = RandomForestClassifier(50, random_state=0, n_jobs=-1).fit(table[rows], marks.flat[rows])
        yield "An earlier random forest map", forest.predict_proba(table)[:, 1].reshape(shape)


def main(scratch):
    tried, found = Counter(), Counter()
    for name in ("Example", *list(FOLDERS)[:4]):
        study = lsm_core.open_study(as_initialised(name, scratch)[0])
        landslides = study.landslides_in(study.inventory.model_copy(update={"cells": "all"}))
        factors = [study.factor(each).filled(np.nan) for each in study.library.specs]
        factors = [factor for factor in factors if factor.ndim == 2]
        real = (("Real factors", factor) for factor in factors)
        for kind, values in (*real, *made_from(landslides, factors[:8], np.random.default_rng(0))):
            np.where(np.isnan(factors[0]), np.nan, values).astype("float32").tofile(scratch / "values")
            tried[kind] += 1
            found[kind] += bool(find_leak(Layer("", scratch / "values", study.grid, {}), landslides))
    print(markdown(["Factor", "Left out"], [[kind, f"{found[kind]} of {tried[kind]}"] for kind in tried]))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        os.environ["LSM_HOME"] = f"{folder}/home"
        main(Path(folder))
