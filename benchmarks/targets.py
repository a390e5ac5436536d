"""The product beside its peers, in one process and on the same threads."""

import copy
import os
import pickle
import subprocess
from functools import partial
from importlib.util import find_spec
from pathlib import Path

import numpy as np
import rasterio
from grids import FACTORS, MAO_CELLS
from sites import markdown
from sklearn.cluster import KMeans
from sklearn.datasets import make_blobs
from sklearn.ensemble import GradientBoostingClassifier, RandomForestClassifier
from sklearn.svm import SVC
from timing import seconds

import lsm_core
from lsm_core.clustering import Chameleon
from lsm_core.methods.svm import fit_svm
from lsm_core.methods.training import Training, standard_design
from lsm_core.methods.trees import Trees
from lsm_core.runtime.threads import chunks, map_in_order, thread_count
from lsm_core.study.training import prepare


def read_files(folder):
    def read(name):
        with rasterio.open(folder / f"{name}.tif") as dataset:
            return dataset.read(1), dataset.profile

    return [read(name if name != "rain" else "rain_upper") for name in FACTORS]


def plain_script(folder):
    """Frequency ratio as a competent user writes it: no validation, no zones and no compression."""
    layers = read_files(folder)
    profile = layers[0][1]
    x, y = np.loadtxt(folder / "landslides.csv", delimiter=",", skiprows=1).T
    slides, total = rasterio.transform.rowcol(profile["transform"], x, y), np.zeros(layers[0][0].shape, "float32")
    for values, _ in layers:
        classes = (
            values
            if values.dtype == "uint8"
            else np.digitize(values, np.quantile(values[::7, ::7], np.arange(1, 8) / 8))
        )
        shares = np.bincount(classes.ravel(), minlength=9) / classes.size
        total += (np.bincount(classes[slides], minlength=9) / len(x) / np.maximum(shares, 1e-9)).astype("float32")[
            classes
        ]
    with rasterio.open(folder.with_name("plain.tif"), "w", **profile) as dataset:
        dataset.write(total, 1)


def maps(folder):
    def ours(method, validate=True):
        return seconds(lambda: lsm_core.open_study(folder).run(method, validate))

    cells = np.column_stack([values.ravel()[:MAO_CELLS] for values, _ in read_files(folder)])
    cells = (cells - cells.mean(axis=0, dtype=float).astype("float32")) / cells.std(axis=0, dtype=float).astype(
        "float32"
    )
    script = seconds(partial(plain_script, folder))
    k_means = seconds(
        lambda: (
            KMeans(500, random_state=0)
            .fit(cells[np.random.default_rng(0).integers(len(cells), size=100_000)])
            .predict(cells)
        ),
        1,
    )
    yield "`fr` map, stack cached", ours("fr", False), "a rasterio and NumPy script", script
    yield "`fr-ann` map, validated", ours("fr-ann"), "the same script", script
    for method in ("chameleon", "ca-aqd"):
        yield f"`{method}` map, validated", ours(method), "`KMeans`, 500 groups from 100,000 cells", k_means


def clustering():
    if find_spec("pychameleon") is None:
        print("Install chameleon-cluster to time it too.")
        return
    import pychameleon

    points, _ = make_blobs(50_000, 7, centers=8, cluster_std=2, random_state=0)
    peer = seconds(lambda: pychameleon.Chameleon(n_clusters=8).fit(points), 1)
    for count in (8, None):
        yield (
            f"`Chameleon({count})` on 50,000 by 7",
            seconds(lambda count=count: Chameleon(count).fit(points)),
            "`chameleon-cluster`",
            peer,
        )


def pyspatialml(python, model, cells, folder):
    model = copy.copy(model)
    vars(model).pop("_rng", None)  # NumPy 1 cannot read NumPy 2's generators.
    for tree in np.ravel(np.array(list(model.estimators_), object)):
        tree.random_state = None
    (folder / "model.pickle").write_bytes(pickle.dumps(model))
    place = {"crs": "EPSG:32633", "transform": rasterio.Affine(30, 0, 0, 0, -30, 0), "nodata": -9999}
    with rasterio.open(
        folder / "cells.tif", "w", "GTiff", 1024, cells.shape[1] // 1024, len(cells), dtype="float32", **place
    ) as dataset:
        dataset.write(cells.reshape(len(cells), -1, 1024))
    files = Path(__file__).with_name("pyspatialml_peer.py"), folder / "model.pickle", folder / "cells.tif"
    return float(subprocess.check_output([python, "-W", "ignore", *files, str(thread_count())]))


def scoring(folder):
    """Both sides score the same cells with the same fitted model, a block at a time on all threads."""
    study = lsm_core.open_study(folder)
    trainer = prepare(study, study.scenario("fr"))
    design, training = (
        standard_design(trainer.drawn.area),
        Training.draw(trainer.samples, np.random.default_rng(0), 1000),
    )
    columns, cells = design(training.table), design(trainer.stack.read((slice(0, 200), slice(0, 2700)))[0])
    forest = RandomForestClassifier(100, random_state=0).fit(columns.T, training.targets)
    boosted = GradientBoostingClassifier(n_estimators=200, max_depth=4, init="zero", random_state=0).fit(
        columns.T, training.targets
    )
    models = {"100-tree forest": forest, "200 boosted trees": boosted}
    for title, ours, theirs, count in (
        (
            "100-tree forest",
            Trees.of([each.tree_ for each in forest.estimators_], 0.01),
            lambda rows: forest.predict_proba(rows)[:, 1],
            2**19,
        ),
        (
            "200 boosted trees",
            Trees.of([each.tree_ for each in boosted.estimators_[:, 0]], 0.1),
            boosted.decision_function,
            2**19,
        ),
        ("SVM", fit_svm(columns, training, 1), SVC().fit(columns.T, training.targets).decision_function, 2**16),
    ):
        blocks = [np.ascontiguousarray(cells[:, rows]) for rows in chunks(count, 2**15)]
        by_row = [np.ascontiguousarray(block.T) for block in blocks]
        assert np.allclose(ours(blocks[0]), theirs(by_row[0]), atol=2e-3)
        times = [seconds(lambda pair=pair: list(map_in_order(*pair))) for pair in ((ours, blocks), (theirs, by_row))]
        yield f"Scoring {count:,} cells, {title}", times[0], "scikit-learn", times[1]
        if title in models and (python := os.environ.get("PYSPATIALML_PYTHON")):
            yield (
                "The same",
                times[0],
                "pyspatialml",
                pyspatialml(python, models[title], cells[:, :count], folder.parent),
            )


def table(folder):
    rows = [
        [work, f"{ours:.2f}", peer, f"{theirs:.2f}", f"{theirs / ours:.1f}"]
        for work, ours, peer, theirs in (*maps(folder), *clustering(), *scoring(folder))
    ]
    return markdown(["Work", "Seconds", "Peer", "Its seconds", "Times faster"], rows)
