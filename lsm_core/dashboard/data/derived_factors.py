"""The Data page's controls for deriving factors from the elevation model."""

from __future__ import annotations

import streamlit as st

from lsm_core.dashboard.widgets.changes import make_edit, widget_round
from lsm_core.factors.catalogue import DERIVATION_TITLES, TERRAIN_SET
from lsm_core.storage.cache import key_of
from lsm_core.study import Study
from lsm_core.study_setup.factor_edits import set_terrain
from lsm_core.study_setup.review import elevation_of


def terrain_controls(study: Study) -> None:
    elevation, factors = elevation_of(study), study.spec.factors
    if elevation is None:
        st.caption("Add an elevation model to derive slope, aspect and the other terrain factors from it.")
        return
    own = {
        spec.derive: name for name, spec in factors.items() if spec.source and not (spec.radius or spec.radius_cells)
    }
    # No callbacks: Streamlit can call one again, with a stale value, when a run of the page is cut short.
    key = key_of("terrain", study.file, study.spec.terrain_from, list(own), widget_round())
    wants_set = st.toggle(
        f"Recommended terrain set ({len(TERRAIN_SET)} factors)",
        bool(study.spec.terrain_from),
        key=f"set {key}",
        help="Slope and topographic position at four scales, relief, wetness and more.",
    )
    chosen = st.pills(
        "Derive from the elevation model",
        list(DERIVATION_TITLES),
        selection_mode="multi",
        default=list(own),
        format_func=DERIVATION_TITLES.__getitem__,
        key=key,
    )
    if wants_set == bool(study.spec.terrain_from) and set(chosen) == set(own):
        return
    added = [str(derive) for derive in chosen if derive not in own]
    removed = [name for derive, name in own.items() if derive not in chosen]
    make_edit(study, lambda document: set_terrain(document, elevation, wants_set, added, removed))
