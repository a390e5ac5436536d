"""The spatial folds, and each scenario's AUC in them."""

from __future__ import annotations

import streamlit as st

from lsm_core.dashboard.widgets import web_maps
from lsm_core.dashboard.widgets.tables import show_chart
from lsm_core.figures.styles import DISTINCT, Swatches
from lsm_core.figures.web_map import Overlay
from lsm_core.study import Study
from lsm_core.study.comparison import Comparison


def folds(study: Study, comparison: Comparison) -> None:
    numbers = tuple(range(1, study.spec.validation.folds + 1))
    style = Swatches(numbers, (DISTINCT * 2)[: len(numbers)], tuple(f"Fold {number}" for number in numbers))
    left, middle, right = st.columns((5, 5, 1.3), gap="medium")
    with left:
        show_chart(comparison.fold_figure())
    with middle:
        overlay = Overlay(web_maps.layer_url(study, study.fold_map(), style), 0.55)
        overlays = [*web_maps.hillshade(study), overlay, *web_maps.landslide_overlay(study)]
        web_maps.show_map(study.grid, overlays, "folds", height=440)
    right.html(style.legend())
    st.caption(
        "A spatial fold is one part of the area. It is tested by a model that learned from the other folds. The folds "
        "have about equal numbers of landslides, and all scenarios share them. A fold with a low AUC is unlike the "
        "others."
    )
