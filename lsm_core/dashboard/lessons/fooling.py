"""One model, four test designs, and the truth."""

import rasterio
import streamlit as st

from lsm_core.dashboard.lessons.lesson import Lesson, example, show_example_map
from lsm_core.dashboard.tables import show_chart
from lsm_core.evaluation.roc import Roc
from lsm_core.figures.curves import roc_figure
from lsm_core.figures.styles import SUSCEPTIBILITY_STYLE
from lsm_core.runtime.arrays import Array
from lsm_core.study.designs import Design, designs

_ORDER = ("Training data", "Chosen non-landslides", "Random split", "Spatial (the headline)")
_FOREST = {"trees": 25, "leaf": 1}


@st.cache_resource(show_spinner="Testing one forest in four ways")
def _tested() -> tuple[dict[str, Design], Array, Roc]:
    prepared = example("random-forest", **_FOREST)
    with rasterio.open(prepared.study.file.parent / "true_susceptibility.tif") as dataset:
        truth = dataset.read(1)
    samples = prepared.samples
    return (
        {design.title: design for design in designs(prepared)},
        truth,
        Roc.of(truth.ravel()[samples.landslides.cells], truth.ravel()[samples.ground.cells[:5000]]),
    )


def _show() -> None:
    found, truth, best = _tested()
    design = found[
        st.select_slider("Tested on", _ORDER, help="The model is one random forest throughout. Only the test changes.")
    ]
    left, right = st.columns(2, gap="medium")
    with left:
        show_chart(roc_figure({design.title: design.roc, "The true susceptibility": best}, height=380))
        st.write(f"**AUC {design.roc.auc:.3f}.** {design.meaning}")
    with right:
        show_example_map(
            example("random-forest", **_FOREST).study, truth, SUSCEPTIBILITY_STYLE, "The true susceptibility"
        )


LESSON = Lesson(
    "fooling-yourself",
    "How to fool yourself",
    "The example's landslides were drawn from a known susceptibility, so no model can really do better than that map. "
    "Yet with the wrong test, one ordinary model seems to.",
    r"\text{AUC} = P(\text{a landslide scores above a non-landslide})",
    "All depends on which landslides and which non-landslides are chosen.",
    "Under which tests does the forest beat the truth, and how?",
    "On its training data it has memorised the landslides. Against chosen non-landslides, the test is made easy. "
    "A random "
    "split flatters it little here, since these landslides do not cluster; real ones do.",
    _show,
)
