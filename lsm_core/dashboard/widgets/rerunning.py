"""What can be done about a scenario that has no current result. Only what would work is offered."""

from __future__ import annotations

from collections.abc import Callable

import streamlit as st

from lsm_core.dashboard.widgets.review import known_review
from lsm_core.dashboard.widgets.session import go_to
from lsm_core.dashboard.widgets.text import error_text, plain
from lsm_core.study import Study
from lsm_core.study_setup import scenarios
from lsm_core.study_setup.changes import factor_titles, listing


def offer_run(study: Study, name: str, label: str, run: Callable[[str], None], is_main: bool = False) -> None:
    """`run` is given the scenario to run. Without a removed factor, that is a new one, so the old one can come back."""
    removed = scenarios.removed_factors(study, name)
    spec = scenarios.without_removed(study, name) if removed else study.scenario_specs[name]
    fault = scenarios.obstacle(study, spec, known_review(study)) if spec else None
    if removed:
        st.caption(f"It uses what was removed: {plain(listing(factor_titles(study.spec, removed)))}.", width="content")
    elif fault:
        st.caption(error_text(fault))
    label = "Run without it" if removed else label
    if spec and not fault and st.button(label, key=f"run {name}", type="primary" if is_main else "secondary"):
        run(scenarios.add_scenario(study, spec, "") if removed else name)
    if (removed or fault) and st.button("Go to Data", key=f"data {name}"):
        go_to("data")
