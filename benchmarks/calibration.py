"""Checks by simulation that the intervals and verdicts mean what they say: `python benchmarks/calibration.py`.

Landslides cluster in space, through a patchy influence that no factor shows. The true AUC of a run is that of its
own fold models against fresh inventories from the same process, each with a new patchy influence.
"""

import sys

import numpy as np
from scipy.ndimage import gaussian_filter

from lsm_core.evaluation.comparison import paired_difference
from lsm_core.evaluation.cross_validation import Split, cross_validate
from lsm_core.evaluation.search import search_subsets
from lsm_core.factors.grid import Grid
from lsm_core.factors.table import Factor, Table
from lsm_core.mapping.predictor import Predictor
from lsm_core.mapping.scale import share_below
from lsm_core.methods.registry import BUILT_IN
from lsm_core.runtime.progress import SILENT
from lsm_core.sampling.folds import make_folds
from lsm_core.sampling.landslides import Landslides
from lsm_core.sampling.samples import Samples, SampleSet

GRID = Grid(None, 0, 0, 30, 30, 150, 150)
BACKGROUND = 6000


class World:
    """Two factors that matter equally, and four that do not."""

    def __init__(self, seed, landslides=300, signal=0.7):
        self.random = random = np.random.default_rng(seed)
        names = ("first", "second", "a", "b", "c", "d")
        self.table = Table(
            tuple(Factor(name, "continuous") for name in names), np.array([self.field(2) for _ in names])
        )
        self.rate = np.exp(signal * (self.table.values[0] + self.table.values[1]).astype(float))
        clustered = self.rate * np.exp(self.field(3))
        cells, background = (
            np.sort(random.choice(GRID.size, landslides, p=clustered / clustered.sum())),
            random.permutation(GRID.size)[:BACKGROUND],
        )
        self.samples = Samples(
            *(SampleSet.of_cells(self.table.rows(part), part, GRID) for part in (cells, background, cells[:0]))
        )
        self.spatial_folds = make_folds(Landslides("", np.arange(landslides), cells, *[None] * 7), GRID, 5, seed)
        self.split = Split.spatial(self.spatial_folds, self.samples)

    def field(self, smoothness):
        values = gaussian_filter(self.random.normal(size=(GRID.height, GRID.width)), smoothness, mode="wrap").ravel()
        return (values / values.std()).astype("float32")

    def method(self, names):
        return BUILT_IN["fr"](BUILT_IN["fr"].options_type(), self.samples.background.table.only(names), 0)

    def fit(self, names):
        return lambda part: Predictor.of(self.method(names).fit(part.only(names)), part)

    def validate(self, *names):
        return cross_validate(self.fit(names), self.samples, self.split)


def interval_covers(seed, landslides=300):
    world = World(seed, landslides)
    tested = world.validate("first", "second")
    # The patchy influence is independent of the factors, so on average fresh landslides follow the rate alone.
    folds, truths = world.spatial_folds.folds_at(*GRID.centres(np.arange(GRID.size))), []
    for fold in range(5):
        scores = world.fit(("first", "second"))(world.split.without(fold, world.samples)).model.score(
            world.table.rows(folds == fold)
        )
        truths.append(np.average(share_below(np.sort(scores), scores), weights=world.rate[folds == fold]))
    low, high = tested.interval()
    return low <= np.average(truths, weights=np.bincount(tested.landslides.folds)) <= high


def called_different(seed, landslides=300):
    world = World(seed, landslides)
    return paired_difference(world.validate("first"), world.validate("second")).verdict != "cannot be told apart"


def search_over_noise(seed):
    """The figure that is reported, and the best that the search itself saw."""
    world = World(seed, signal=0)

    def search(part):
        return search_subsets(world.method, part, world.spatial_folds, "all", SILENT)

    tested = cross_validate(lambda part: world.fit(search(part).recommended)(part), world.samples, world.split)
    return tested.roc.auc, max(search(world.samples).aucs.values())


if __name__ == "__main__":
    runs = int(sys.argv[1]) if len(sys.argv) > 1 else 400
    seeds = range(2000, 2000 + runs)  # The allowances for training were set on seeds below 2000.
    for count in (60, 300, 2000):
        covered, different = (
            np.mean([check(seed, count) for seed in seeds]) for check in (interval_covers, called_different)
        )
        print(f"| {count:,} | {covered:.1%} | {different:.1%} |", flush=True)
    reported, best = np.mean([search_over_noise(seed) for seed in seeds[::5]], axis=0)
    print(f"A search over noise reports {reported:.3f}; its best subset scored {best:.3f}.")
