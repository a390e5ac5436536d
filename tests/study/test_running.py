import json
import os
import subprocess
import sys
import threading

import numpy as np
import pytest
import rasterio
from conftest import ROOT
from making import CRS, TRANSFORM, read_raster, susceptibility

import lsm_core
from lsm_core.factors import layers
from lsm_core.readers.rasters import Raster
from lsm_core.runtime.progress import CancelledError, Progress


def test_what_lsm_run_writes(site, lsm, tmp_path):
    site.every_kind().open(scenarios={"first": {}, "second": {"method": "CA-AQD", "factors": ["rain", "steep"]}})
    before = sorted(site.folder.iterdir())
    status, output, errors = lsm("run", site.folder / "study.toml", "--out", tmp_path / "out")
    assert (status, sorted(site.folder.iterdir())) == (0, before)
    assert "AUC" in output
    assert "first:   0% Reading the landslides" in errors
    assert sorted(file.name for file in (tmp_path / "out/first").iterdir()) == [
        "metrics.json",
        "susceptibility.tif",
        "zones.tif",
    ]
    with (
        rasterio.open(tmp_path / "out/first/susceptibility.tif") as shares,
        rasterio.open(tmp_path / "out/first/zones.tif") as zones,
    ):
        assert (shares.dtypes, shares.crs, shares.transform, shares.nodata) == (("float32",), CRS, TRANSFORM, -9999)
        assert (zones.dtypes, zones.nodata, zones.colormap(1)[5]) == (("uint8",), 0, (189, 0, 38, 255))
        assert np.unique(zones.read(1)).tolist() == [1, 2, 3, 4, 5]
    first, second = (json.loads((tmp_path / "out" / name / "metrics.json").read_text()) for name in ("first", "second"))
    assert (first["method"], first["cells"], first["landslides"], first["form"]) == ("fr-ann", 8000, 300, "mended")
    assert first["weights"].keys() == set(first["factors"])
    assert (second["method"], second["factors"]) == ("ca-aqd", ["rain", "steep"])
    assert 200 < second["groups"] < 400

    result = lsm_core.open_study(site.folder).run("second")
    assert (result.auc, result.metrics) == (second["auc"], second)
    assert np.array_equal(
        read_raster(result.save(tmp_path / "saved") / "susceptibility.tif"),
        read_raster(tmp_path / "out/second/susceptibility.tif"),
    )


def test_one_scenario_without_validation_and_with_its_index(site, lsm, tmp_path):
    site.ordinary().open(scenarios={"first": {}, "second": {}})
    assert (
        lsm("run", site.folder, "--out", tmp_path / "out", "--scenario", "second", "--no-validation", "--index")[0] == 0
    )
    assert [folder.name for folder in (tmp_path / "out").iterdir()] == ["second"]
    assert "auc" not in json.loads((tmp_path / "out/second/metrics.json").read_text())
    index, shares = (
        read_raster(tmp_path / "out/second" / name).ravel() for name in ("index.tif", "susceptibility.tif")
    )
    assert shares[::50] == pytest.approx(
        [((index < value).sum() + (index == value).sum() / 2) / 8000 for value in index[::50]], abs=3e-4
    )


def test_separate_processes_give_the_same_map_with_any_threads(example, tmp_path):
    maps = []
    for threads in ("1", "4"):
        limits = dict.fromkeys(("LSM_THREADS", "OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS"), threads)
        command = [
            sys.executable,
            "-m",
            "lsm_core",
            "run",
            example.file,
            "--out",
            tmp_path / threads,
            "--no-validation",
        ]
        subprocess.run(command, env=os.environ | limits, check=True, capture_output=True)
        maps.append([read_raster(tmp_path / threads / name / "susceptibility.tif") for name in example.scenarios])
    assert np.array_equal(*maps)


def test_a_new_subset_reads_no_source_raster(site, monkeypatch):
    site.ordinary().run()
    monkeypatch.setattr(Raster, "read", None)
    assert site.run(factors=["signal"]).auc > 0.7


def test_a_changed_file_is_read_again_and_only_its_scenarios_go_out_of_date(site):
    study = site.ordinary().open(scenarios={"both": {}, "one": {"factors": ["signal"]}})
    results = {name: study.run(name) for name in study.scenarios}
    site.raster("noise", site.field())
    study = site.open()
    assert [study.result(name).is_current for name, result in results.items()] == [False, True]
    assert not np.array_equal(susceptibility(study.run("both")), susceptibility(results["both"]))


def test_a_layer_too_large_to_map_at_once_gives_the_same_cells(site, monkeypatch):
    values = site.raster("signal", site.field()).ravel()
    monkeypatch.setattr(layers, "_MAPPED_CELLS", 1100)
    cells = site.random.integers(8000, size=500)
    assert np.array_equal(site.open().library.layers("signal")[0].take(cells), values[cells])


@pytest.mark.parametrize("when", [0.1, 0.5, 0.9])
def test_a_cancelled_run_leaves_the_earlier_result(site, when):
    study = site.ordinary().open()
    earlier, stop = study.run(), threading.Event()
    with pytest.raises(CancelledError):
        study.run(progress=Progress(lambda share, _: share >= when and stop.set(), stop))
    assert list(earlier.folder.parent.iterdir()) == [earlier.folder]


def test_the_example(lsm, tmp_path):
    assert sum(file.stat().st_size for file in (ROOT / "sample_data").iterdir()) < 5e6
    assert lsm("sample", tmp_path / "example")[0] == 0
    assert lsm("sample", tmp_path / "example")[0] == 2
    study = lsm_core.open_study(tmp_path / "example")
    result = study.run()
    assert result.metrics["synthetic"]
    assert result.auc > result.metrics["slope_auc"] + 0.05
    weights = result.metrics["weights"]
    assert min(weights["slope"], weights["lithology"]) > max(weights["aspect"], weights["curvature"])
    truth = read_raster(tmp_path / "example/true_susceptibility.tif")
    assert np.corrcoef(truth.ravel(), susceptibility(result).ravel())[0, 1] > 0.85
    # The July rasters and the gauges tell the same story.
    with study.editing() as document:
        document["factors"]["rain_april"]["month"] = 7
    library = lsm_core.open_study(study.file).library
    rasters, gauges = (library.layers(name)[1].read(library.plan.grid.whole) for name in ("rain_july", "rain_april"))
    assert np.abs(rasters - gauges).mean() < 0.2


def test_help_loads_no_heavy_library():
    check = "import sys, lsm_core.cli; assert not {'numpy', 'rasterio', 'pandas'} & set(sys.modules)"
    subprocess.run([sys.executable, "-c", check], check=True)


def test_results_whose_folds_differ_are_not_paired(site):
    before = site.ordinary().open().run(method="fr", factors=["signal"])
    site.raster("noise", np.where(np.arange(100) < 30, np.nan, site.field()).astype("float32"))
    after = site.open().run(method="fr", factors=["signal"])
    with pytest.raises(lsm_core.InputError, match="same data and folds"):
        lsm_core.compare([before, after])
