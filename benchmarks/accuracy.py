"""Maps judged on landslides that they never saw: `python benchmarks/accuracy.py`. Prints docs/validation.md's table.

It does not use the product's own validation. Where the real data is absent, it downloads Balakot and uses that alone.
"""

import os
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
import sites
from scipy.stats import rankdata
from sklearn.cluster import KMeans
from sklearn.ensemble import RandomForestClassifier

import lsm_core
from lsm_core.runtime.progress import SILENT
from lsm_core.storage.workspace import Workspace
from lsm_core.study_setup import balakot

PARTS = 5
# A label, the method, and whether it also gets the recommended terrain factors.
ROWS = [
    ("Frequency ratio", "fr", False),
    ("scikit-learn's random forest", RandomForestClassifier(300), False),
    ("FR+ANN", "fr-ann", False),
    ("Chameleon", "chameleon", False),
    ("CA-AQD", "ca-aqd", False),
    ("FR+ANN, with the terrain set", "fr-ann", True),
    ("Ensemble, with the terrain set", "ensemble", True),
]


def mean_aucs(source, folder):
    """The area is cut into compact parts. Each part's landslides are withheld in turn, and ranked within that part."""
    layers = {name: source.factor(name) for name in source.factors}
    factors = {name: {"path": values, "kind": source.library.kind(name)} for name, values in layers.items()}
    mapped = ~np.any([values.mask for values in layers.values()], axis=0)
    grid, cells = source.grid, source.landslides.middle_cells
    cells = cells[mapped.ravel()[cells]]
    parts = KMeans(PARTS, n_init=10, random_state=1).fit(np.column_stack(grid.centres(cells)))
    part_of = parts.predict(np.column_stack(grid.centres(np.arange(grid.size)))).reshape(mapped.shape)
    aucs = []
    for part in range(PARTS):
        tested = np.flatnonzero(mapped & (part_of == part))
        withheld = np.searchsorted(tested, cells[parts.labels_ == part])
        given = pd.DataFrame(dict(zip("xy", grid.centres(cells[parts.labels_ != part]), strict=True)))
        study = lsm_core.create_study(
            folder / str(part), {"path": given, "surveyed": part_of != part}, factors,
            transform=source.transform, crs=source.crs, terrain_from="elevation",
        )  # fmt: skip
        maps = [layers["slope"]] + [
            study.run(
                validate=False, method=method, factors=None if terrain else list(factors), zones="quantile"
            ).susceptibility()
            for _, method, terrain in ROWS
        ]
        ranks = (rankdata(values.filled(-1).ravel()[tested]) - 0.5 for values in maps)
        aucs.append([rank[withheld].mean() / len(tested) for rank in ranks])
    return np.mean(aucs, axis=0)


def main(scratch):
    studies = (
        {"Ecuador": sites.ecuador(scratch / "ecuador"), "Balakot": sites.balakot(scratch / "balakot")}
        if sites.DATA.is_dir()
        else {"Balakot": lsm_core.open_study(balakot.download(Workspace.default(), SILENT))}
    )
    columns = np.array([mean_aucs(study, scratch / name) for name, study in studies.items()]).T
    labels = ["Slope alone", *(label for label, *_ in ROWS)]
    rows = [
        [label, *(f"{auc:.3f}" for auc in (*aucs, aucs.mean()))] for label, aucs in zip(labels, columns, strict=True)
    ]
    print(sites.markdown(["Method", *studies, "Mean"], rows))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as name:
        os.environ["LSM_HOME"] = f"{name}/home"
        main(Path(name))
