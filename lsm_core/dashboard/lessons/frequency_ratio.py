"""Class breaks, ratings and the map."""

import streamlit as st

from lsm_core.dashboard.lessons.lesson import Lesson, example, show_example_map
from lsm_core.dashboard.tables import show_chart
from lsm_core.figures.method_charts import DIVERGING, ratings_figure
from lsm_core.figures.styles import Ramp
from lsm_core.methods.bivariate import FrequencyRatio
from lsm_core.methods.ratings import ClassOptions

_RATIO = Ramp(DIVERGING, (0, 1, 3), ("0", "1: average", "3 or more"))


def _show() -> None:
    prepared = example("fr")
    low, high = st.slider(
        "Breaks between the slope classes",
        2,
        45,
        (12, 24),
        format="%d°",
        help="A class is a range of values that is treated as one.",
    )
    method = FrequencyRatio(ClassOptions(breaks={"slope": [low, high]}), prepared.drawn.area.only(["slope"]), 0)
    model = method.fit(prepared.samples.only(["slope"]))
    rows, stack = model.details()["ratings"]["slope"], prepared.study.library.stack(["slope"])
    left, right = st.columns(2, gap="medium")
    with left:
        show_chart(
            ratings_figure([row["class"] for row in rows], [row["rating"] for row in rows], title="Frequency ratio")
        )
        steep = rows[-1]
        share = steep["landslides"] / prepared.samples.landslide_count
        st.write(
            f"The steepest class has {share:.0%} of the landslides on {steep['area']:.0%} of the area: a ratio "
            f"of **{steep['rating']:.2f}**."
        )
    with right:
        show_example_map(prepared.study, stack.blocks_of(model.score)(stack.grid.whole), _RATIO, "Each cell's ratio")


LESSON = Lesson(
    "frequency-ratio",
    "Frequency ratio",
    "Cut a factor into classes, and ask whether each class has more than its share of the landslides. A ratio of "
    "2 means "
    "twice as many as its size would suggest. Give each cell its class's ratio, and you have a map.",
    r"R = \frac{l / L}{a / A}",
    "l and a are the class's landslides and area. L and A are those of the whole study.",
    "Move the upper break to the right. The top ratio rises. Is the map getting better?",
    "Not for long. The top class soon holds few landslides, so its ratio is unreliable, and most of the steep "
    "ground falls "
    "into the middle class, where it looks ordinary.",
    _show,
)
