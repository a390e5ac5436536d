import numpy as np
import pytest
import shapely
from making import Site, centre, susceptibility, write_features, write_raster

from lsm_core.evaluation.comparison import on_shared_cells, paired_difference
from lsm_core.evaluation.cross_validation import cross_validate
from lsm_core.runtime.progress import SILENT
from lsm_core.sampling.background import sample_cells, shuffled_cells
from lsm_core.study.training import prepare


@pytest.mark.parametrize("size", [1, 2, 5, 1000, 70_001])
def test_the_shuffle_visits_every_cell_once(size):
    assert np.sort(shuffled_cells(size, 3, 0, 4 * size)).tolist() == list(range(size))


def test_the_ground_sample_is_even_and_knows_how_much_it_stands_for():
    cells, stands_for = sample_cells(3000 * 2000, 0, lambda cells: cells % 2000 < 500)
    assert len(cells) * stands_for == pytest.approx(1_500_000, rel=0.01)
    counts = np.histogram2d(cells // 2000, cells % 2000, 10)[0]
    assert np.abs(counts - 1000).max() < 130


@pytest.mark.parametrize("seed", range(3))
def test_folds_are_compact_and_balanced_and_keep_landslides_whole(site, seed):
    site.raster("signal", site.field())
    x, y = centre(site.random.beta(1, 3, 200) * 80, site.random.uniform(2, 98, 200))
    write_features(site.folder / "slides.gpkg", shapely.buffer(shapely.points(x, y), site.random.uniform(5, 120, 200)))
    site.document |= {"inventory": {"path": "slides.gpkg", "complete": True}, "validation": {"seed": seed}}
    tested = site.run().held_out
    landslide_ids, folds = np.unique([tested.landslides.landslide_ids, tested.landslides.folds], axis=1)
    assert landslide_ids.tolist() == list(range(200))
    assert np.abs(np.bincount(folds) - 40).max() <= 1
    assert tested.landslides.weights.sum() == pytest.approx(200)
    for fold in range(5):
        cells = tested.background.ids[tested.background.folds == fold]
        hull = shapely.MultiPoint(np.column_stack(np.divmod(cells, 100))).convex_hull
        assert len(cells) > 0.95 * hull.area


def test_no_fit_sees_the_fold_that_tests_it(site):
    study = site.ordinary().open()
    trainer, seen = prepare(study, study.scenario(), SILENT), []

    def fit(samples):
        seen.append({*samples.landslides.ids, *samples.background.ids})
        return trainer.fit(samples)

    tested = cross_validate(fit, trainer.drawn.samples, trainer.split)
    for fold in range(5):
        cells = {
            *tested.landslides.ids[tested.landslides.folds == fold],
            *tested.background.ids[tested.background.folds == fold],
        }
        assert sum(not cells & learned for learned in seen) == 1


@pytest.mark.parametrize("method", ["fr-ann", "chameleon", "ca-aqd"])
def test_landslides_outside_the_surveyed_area_change_nothing(site, method):
    cells = site.landslides(site.raster("signal", site.field()))
    site.raster("noise", site.field())
    write_raster(site.folder / "surveyed.tif", np.broadcast_to(np.arange(100) < 60, site.shape).astype("uint8"))
    site.document["inventory"]["surveyed"] = "surveyed.tif"
    before = site.run(method, validate=False)
    assert before.metrics["landslides_left_out"] == {"lie outside the surveyed area": (cells % 100 >= 60).sum()}
    site.points(*centre(*np.divmod(cells[cells % 100 < 60][::-1], 100)))
    assert np.array_equal(susceptibility(before), susceptibility(site.run(method, validate=False)))
    assert susceptibility(before)[:, :60].mean() == pytest.approx(0.5, abs=0.001)
    assert before.metrics["cells"] == 8000


def test_the_auc_is_near_that_of_the_truth_and_slope_is_drawn_beside_it(tmp_path):
    site = Site(tmp_path, (150, 150))
    site.landslides(site.raster("slope", site.field()), 600)
    metrics = site.run().metrics
    # With a log rate that is standard normal, landslides are that normal shifted by 1.
    assert metrics["slope_auc"] == pytest.approx(0.760, abs=0.03)
    assert metrics["auc"] == pytest.approx(metrics["slope_auc"], abs=0.015)
    assert metrics["auc"] == pytest.approx(np.mean(metrics["fold_aucs"]), abs=0.005)
    low, high = metrics["auc_interval"]
    assert low < metrics["auc"] < high < low + 0.1


def test_scenarios_are_compared_on_the_cells_that_they_share(site):
    holed = site.ordinary().field()
    holed[:, 40:55] = np.nan
    site.raster("holed", holed)
    whole, part = (site.run(factors=factors).held_out for factors in (["signal"], ["holed"]))
    first, second = on_shared_cells([whole, part])
    assert len(whole.background) == 8000
    assert first.background.ids.tolist() == second.background.ids.tolist() == part.background.ids.tolist()
    assert first.landslides.folds.tolist() == second.landslides.folds.tolist()
    verdicts = [paired_difference(*pair).verdict for pair in ((whole, part), (part, whole), (part, part))]
    assert verdicts == ["better", "worse", "cannot be told apart"]
