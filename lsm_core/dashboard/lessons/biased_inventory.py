"""An inventory that is biased by where people looked: the AUC rises as the map gets worse."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import rasterio
import streamlit as st

from lsm_core.dashboard.lessons.lesson import FACTORS, Lesson, example, show_example_map
from lsm_core.figures.styles import SUSCEPTIBILITY_STYLE
from lsm_core.mapping.scale import share_below
from lsm_core.runtime.arrays import Array
from lsm_core.schema import InventorySpec, ScenarioSpec
from lsm_core.storage.cache import key_of
from lsm_core.study import Study
from lsm_core.study.preparing import prepare

_LEVELS = ("None", "Slight", "Clear", "Strong", "Extreme")
_BIASES = {"roads": "Mostly from roads", "west": "Only in the west"}
# For each level: the metres in which reports fall to a third, and the share of the area that was searched.
_FADING_METRES, _SEARCHED_SHARES = (np.inf, 1200, 600, 300, 150), (1, 0.7, 0.5, 0.35, 0.2)
_LANDSLIDES = 400


@dataclass(frozen=True)
class _Trial:
    reported: float
    true: float
    susceptibility: Array
    cells: Array


@st.cache_resource
def _truth() -> Array:
    with rasterio.open(example("fr").study.file.parent / "true_susceptibility.tif") as dataset:
        return np.asarray(dataset.read(1))


@st.cache_resource(show_spinner="Mapping from these reports")
def _trial(bias: str, level: int, corrects: bool) -> _Trial:
    base, rates = example("fr").study, np.exp(4.5 * _truth().astype(float) ** 2).ravel()
    grid = base.library.plan.grid
    if bias == "roads":
        seen = np.exp(-base.factor("road_distance").data.ravel() / _FADING_METRES[level])
    else:
        seen = np.arange(grid.size) % grid.width < _SEARCHED_SHARES[level] * grid.width
    cells = np.random.default_rng(0).choice(grid.size, _LANDSLIDES, False, rates * seen / (rates @ seen))

    def write(folder: Path) -> dict[str, Any]:
        np.savetxt(folder / "reports.csv", np.column_stack(grid.centres(cells)), "%.1f", ",", header="x,y", comments="")
        return {}

    file = base.workspace.cache.entry(key_of("reports", cells.tolist()), write).folder / "reports.csv"
    inventory = InventorySpec(path=file.as_posix(), complete=not corrects)
    study = Study(base.file, base.workspace, base.spec.model_copy(update={"inventory": inventory}))
    prepared = prepare(study, study.checked_scenario("lesson", ScenarioSpec(factors=[*FACTORS, "rain_july"])))
    scores = prepared.stack.blocks_of(prepared.fit(prepared.samples).model.score)(grid.whole)
    ranks = share_below(np.sort(scores, None), scores.ravel())
    return _Trial(
        prepared.validate().roc.auc, float(np.average(ranks, weights=rates)), ranks.reshape(scores.shape), cells
    )


def _show() -> None:
    with st.container(horizontal=True, vertical_alignment="bottom", gap="large"):
        bias = st.radio("People looked", list(_BIASES), format_func=_BIASES.__getitem__)
        level = _LEVELS.index(st.select_slider("Bias of the inventory", _LEVELS))
        corrects = st.toggle("Correct it", help="The other pages always do, unless you say that all was searched.")
    fair, trial = _trial(bias, 0, False), _trial(bias, level, corrects)
    st.write(
        f"**The AUC that you would report is {trial.reported:.3f}. The map's true AUC is {trial.true:.3f}.** With no "
        f"bias they are {fair.reported:.3f} and {fair.true:.3f}."
    )
    left, right = st.columns(2, gap="medium")
    study = example("fr").study
    with left:
        show_example_map(
            study, trial.susceptibility, SUSCEPTIBILITY_STYLE, "FR+ANN from the dotted reports", trial.cells
        )
    with right:
        show_example_map(study, _truth(), SUSCEPTIBILITY_STYLE, "The true susceptibility")


LESSON = Lesson(
    "biased-inventory",
    "A biased inventory",
    "An inventory holds the landslides that someone saw. Here 400 are drawn from a known susceptibility, but only "
    "where people looked. The true AUC tests the map on all landslides, seen or not.",
    r"\text{reports} = \text{susceptibility} \times \text{search effort}",
    "A model sees only the product. To learn the susceptibility, it must draw its background by the same effort.",
    "Raise the bias. Why does the reported AUC rise while the map gets worse?",
    "The model learns where people looked, and that is easy to predict. The held-out reports have the same bias, so "
    "cross-validation rewards it. The correction compares the reports only with ground that was searched as hard.",
    _show,
)
