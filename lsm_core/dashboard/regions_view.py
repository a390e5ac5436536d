"""The held-out regions, and each scenario's AUC in them."""

from __future__ import annotations

import numpy as np
import streamlit as st

from lsm_core.dashboard import web_maps
from lsm_core.dashboard.compared import Compared
from lsm_core.dashboard.tables import show_chart
from lsm_core.factors.grid import Window
from lsm_core.figures.judging_charts import fold_figure
from lsm_core.figures.styles import DISTINCT, Swatches
from lsm_core.figures.web_map import Overlay
from lsm_core.runtime.arrays import Array
from lsm_core.sampling.folds import BLOCKS_PER_FOLD
from lsm_core.storage.cache import key_of
from lsm_core.storage.results import ZONES
from lsm_core.study import Study


def regions(study: Study, compared: Compared) -> None:
    grid, folds = study.library.plan.grid, study.regions
    style = Swatches(
        tuple(range(folds.count)),
        (DISTINCT * 2)[: folds.count],
        tuple(f"Region {fold + 1}" for fold in range(folds.count)),
    )
    outcome = next(iter(compared.outcomes.values()))

    def block(window: Window) -> Array:
        cells = np.arange(grid.height)[window[0], None] * grid.width + np.arange(grid.width)[window[1]]
        return np.asarray(
            folds.blocks_of_cells(cells.ravel()).reshape(cells.shape) // BLOCKS_PER_FOLD
            + 0 * outcome.read(ZONES, window)
        )

    left, middle, right = st.columns((5, 5, 1.3), gap="medium")
    with left:
        show_chart(fold_figure({title: tested.fold_aucs() for title, tested in compared.scores.items()}))
    with middle:
        url = web_maps.blocks_url(study, key_of("regions", outcome.result.folder), grid, block, style)
        web_maps.show_map(
            grid,
            [*web_maps.hillshade(study), Overlay(url, 0.55), *web_maps.landslide_overlay(study)],
            "regions",
            height=440,
        )
    right.html(style.legend())
    st.caption(
        "The regions hold about equal numbers of landslides, and all scenarios share them. One that scores low "
        "is unlike the others."
    )
