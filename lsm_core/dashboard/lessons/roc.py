"""From two histograms and a threshold to a point on the ROC curve, as in Tang et al.'s Fig. 8."""

import numpy as np
import streamlit as st

from lsm_core.dashboard.lessons.lesson import Lesson, example
from lsm_core.dashboard.tables import show_chart
from lsm_core.dashboard.threshold_view import matrix_table
from lsm_core.evaluation.confusion import Confusion
from lsm_core.evaluation.roc import Roc
from lsm_core.figures.curves import roc_figure
from lsm_core.figures.judging_charts import LANDSLIDE_COLOUR, two_histograms
from lsm_core.runtime.arrays import Array


@st.cache_resource(show_spinner="Testing a model")
def _scores() -> tuple[Array, Array, Roc]:
    prepared = example("gam")
    tested = prepared.validate()
    landslides, ground = tested.landslides.scores, tested.ground.scores[::20]
    low, span = min(landslides.min(), ground.min()), np.ptp(np.append(landslides, ground))
    return (landslides - low) / span, (ground - low) / span, Roc.of(landslides, ground)


def _show() -> None:
    landslides, ground, roc = _scores()
    threshold = st.slider(
        "Threshold", 0.0, 1.0, 0.5, 0.01, help="Cells with this score or more are flagged as landslides."
    )
    matrix = Confusion.of(landslides >= threshold, ground >= threshold)
    left, right = st.columns(2, gap="medium")
    with left:
        figure = two_histograms(
            landslides, np.ones(len(landslides)), ground, "Random ground", "Score (synthetic example)", (0, 1)
        )
        show_chart(
            figure.add_vline(threshold, line={"dash": "dash", "color": "gray"})
            .add_vrect(threshold, 1, fillcolor="gray", opacity=0.12, line_width=0)
            .update_layout(height=270)
        )
        matrix_table(matrix, "Random ground")
    with right:
        point = {"x": [(ground >= threshold).mean()], "y": [(landslides >= threshold).mean()]}
        show_chart(
            roc_figure({"Model": roc}, height=420).add_scatter(
                **point, mode="markers", marker={"size": 15, "color": LANDSLIDE_COLOUR}, name="This threshold"
            )
        )


LESSON = Lesson(
    "roc",
    "ROC",
    "Landslides tend to score higher than other ground, but the two overlap. Any threshold catches some landslides and "
    "raises some false alarms. The ROC curve shows every threshold at once, and the area under it, the AUC, "
    "sums it up.",
    r"\text{TPR} = \frac{\text{caught}}{\text{caught} + \text{missed}} \qquad \text{FPR} = \frac{\text{false "
    r"alarms}}{\text{false alarms} + \text{cleared}}",
    "The curve plots the true positive rate against the false positive rate.",
    "Find the threshold that catches 90% of the landslides. How much of the ground must be flagged?",
    "About half of it. Even a good model has to flag a great deal of ground to catch nearly every landslide.",
    _show,
)
