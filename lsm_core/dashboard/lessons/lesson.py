"""The frame round a lesson, and the example that the lessons share."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
import streamlit as st

from lsm_core.figures.pictures import png, shaded
from lsm_core.figures.styles import Style
from lsm_core.runtime.arrays import Array
from lsm_core.schema import ScenarioSpec
from lsm_core.storage.workspace import BUNDLE
from lsm_core.study import Study
from lsm_core.study.preparing import Prepared, prepare

FACTORS = ["elevation", "slope", "aspect", "lithology", "stream_distance", "road_distance", "vegetation"]


@dataclass(frozen=True)
class Lesson:
    """`name` is its address: /learn?lesson=name."""

    name: str
    title: str
    text: str
    formula: str
    symbols: str
    question: str
    answer: str
    show: Callable[[], None]


def show_lessons(lessons: Sequence[Lesson]) -> None:
    by_name = {lesson.name: lesson for lesson in lessons}
    asked = st.query_params.get("lesson", "")
    st.session_state.setdefault("lesson", asked if asked in by_name else lessons[0].name)
    titles = {lesson.name: f"{number}\\. {lesson.title}" for number, lesson in enumerate(lessons, 1)}
    name = st.segmented_control(
        "Lesson",
        list(by_name),
        format_func=titles.__getitem__,
        required=True,
        key="lesson",
        label_visibility="collapsed",
    )
    lesson = by_name[name or lessons[0].name]
    st.query_params["lesson"] = lesson.name
    words, picture = st.columns((1, 3), gap="medium")
    with words:
        st.write(lesson.text)
        st.info(lesson.question, icon=":material/quiz:")
        with st.container(horizontal=True):
            with st.popover("Formula"):
                st.latex(lesson.formula)
                st.caption(lesson.symbols)
            with st.popover("Answer"):
                st.write(lesson.answer)
    with picture:
        lesson.show()


@st.cache_resource(show_spinner="Preparing the example")
def example(method: str, **options: int) -> Prepared:
    """The bundled example, and not the user's copy, which may have been edited."""
    study = Study(BUNDLE / "sample_data")
    return prepare(
        study, study.checked_scenario("lesson", ScenarioSpec(method=method, factors=FACTORS, options=dict(options)))
    )


def show_example_map(study: Study, values: Array, style: Style, caption: str, dots: Array | None = None) -> None:
    order = study.library.from_elevation("hillshade")
    pixels = shaded(style.paint(values), study.library.build(order).read(order.grid.whole) if order else None)
    for row, column in zip(*np.divmod(dots, values.shape[1]), strict=True) if dots is not None else ():
        pixels[max(row - 2, 0) : row + 3, max(column - 2, 0) : column + 3] = (16, 21, 28, 255)
    st.image(png(pixels), f"{caption} (synthetic example)", width=400)
    st.html(style.legend(), width=400)
