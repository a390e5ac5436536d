"""Validated tree methods on Balakot's six factors, beside a scikit-learn script: `python benchmarks/forests.py`."""

import tempfile
from pathlib import Path

import numpy as np
import sites
from sklearn.ensemble import RandomForestClassifier
from sklearn.metrics import roc_auc_score
from timing import seconds

FACTORS = ["elevation", "slope", "aspect", "geology", "landcover", "faults"]


def script(samples, cells):
    """500 trees on all cores, five spatial folds and one map. It has a cell for each landslide, and as many more."""
    slides = samples[samples.landslide == 1]
    slides = slides.sample(round(slides.weight.sum()), weights="weight", replace=True, random_state=0)
    rows = samples.loc[[*slides.index, *samples.index[samples.landslide == 0][: len(slides)]]]

    def fitted(part):
        return RandomForestClassifier(500, n_jobs=-1, random_state=0).fit(part[FACTORS].to_numpy(), part.landslide)

    for fold, tested in rows.groupby("fold"):
        roc_auc_score(tested.landslide, fitted(rows[rows.fold != fold]).predict_proba(tested[FACTORS].to_numpy())[:, 1])
    return fitted(rows).predict_proba(cells)


def main(folder):
    study = sites.balakot(folder)
    samples = study.samples(FACTORS)
    cells = np.column_stack([study.factor(name).filled(0).ravel() for name in FACTORS])
    peer, rows = seconds(lambda: script(samples, cells), 1), []
    for method in ("ensemble", "random-forest"):
        own = seconds(lambda method=method: study.run(method=method, factors=FACTORS))
        rows.append([f"`{method}`", f"{own:.1f}", f"{peer:.1f}", f"{peer / own:.1f}"])
    print(sites.markdown(["Method", "Seconds", "The script's seconds", "Times faster"], rows))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as name:
        main(Path(name))
