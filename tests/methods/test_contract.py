"""What every method must do."""

import numpy as np
import pytest
from making import Site, read_raster, susceptibility, write_raster

from lsm_core.methods.registry import BUILT_IN

# Few groups and trees keep the suite quick. They change nothing that is tested here.
QUICK = {"groups": 60, "sample": 1500, "trees": 40}
FORMS = [(name, {}) for name in BUILT_IN]
FORMS += [(name, {"as_published": True}) for name in ("fr-ann", "chameleon", "ca-aqd")]
FORMS += [("chameleon", {"merging": merging}) for merging in ("two-phase", "two-phase-1999")]


@pytest.fixture(params=FORMS, ids=lambda form: "-".join(map(str, [form[0], *form[1].values()])))
def run(request):
    name, options = request.param
    quick = {key: value for key, value in QUICK.items() if key in BUILT_IN[name].options_type.model_fields}
    return lambda site, **keys: site.run(name, **quick, **options, **keys)


def test_learns_from_every_kind_of_factor(site, run):
    result = run(site.every_kind(1.5))
    assert result.auc > 0.6
    assert result.metrics["factors"] == ["steep", "rock", "aspect", "rain"]
    shares, zones = susceptibility(result), read_raster(result.folder / "zones.tif")
    assert shares.min() >= 0
    assert shares.max() <= 1
    assert shares.mean() == pytest.approx(0.5, abs=0.001)
    order = np.lexsort((zones.ravel(), shares.ravel()))
    assert (np.diff(zones.ravel()[order]) >= 0).all()


@pytest.mark.parametrize("factor", ["steep", "rock", "aspect", "rain"])
def test_takes_one_factor_of_any_kind(site, run, factor):
    shares = susceptibility(run(site.every_kind(), validate=False, factors=[factor]))
    assert np.isfinite(shares).all()
    if factor in ("steep", "rock"):
        assert shares.ravel()[site.open().landslides.cells].mean() > 0.55


def test_missing_cells_stay_missing(site, run):
    first, second = site.field(), site.field()
    site.landslides(first)
    first[:10], second[:, :15] = np.nan, np.nan
    site.raster("first", first)
    site.raster("second", second)
    result = run(site, validate=False)
    assert (np.isnan(susceptibility(result)) == np.isnan(first + second)).all()
    assert result.metrics["cells"] == 70 * 85


def test_a_category_unseen_in_training_is_mapped(site, run):
    rock = np.digitize(site.field(4), [0]).astype("uint8") + 1
    rock[:, 80:] = 9
    site.raster("rock", rock)
    site.ordinary()
    write_raster(site.folder / "surveyed.tif", (rock != 9).astype("uint8"))
    site.document["inventory"]["surveyed"] = "surveyed.tif"
    assert np.isfinite(susceptibility(run(site, validate=False))).all()


def test_the_same_seed_gives_the_same_map_on_any_number_of_threads(site, run, monkeypatch):
    site.every_kind()
    results = []
    for threads in ("1", "3"):
        monkeypatch.setenv("LSM_THREADS", threads)
        results.append(run(site))
    assert results[0].folder != results[1].folder
    assert results[0].metrics == results[1].metrics
    assert np.array_equal(*map(susceptibility, results))


def test_random_landslides_give_an_auc_near_a_half(tmp_path, run):
    assert run(Site(tmp_path, (120, 120)).every_kind(signal=0, count=800)).auc == pytest.approx(0.5, abs=0.04)


@pytest.mark.parametrize("method", BUILT_IN.values(), ids=list(BUILT_IN))
def test_every_option_has_a_label_and_help(method):
    assert method.summary.endswith(".")
    for schema in method.options_type.schemas().values():
        assert schema["title"]
        assert schema["description"].endswith(".")
