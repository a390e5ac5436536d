"""The clicked cell's values, and why it ranks where it does."""

from __future__ import annotations

from html import escape

import numpy as np
import streamlit as st

from lsm_core.dashboard import web_maps
from lsm_core.dashboard.refits import refit_of
from lsm_core.dashboard.tables import show_chart
from lsm_core.evaluation.explaining import contributions
from lsm_core.figures.method_charts import ranked_bars
from lsm_core.figures.styles import HIGHLIGHT, value_text
from lsm_core.figures.web_map import cell_at
from lsm_core.mapping.fitted import ZONE_NAMES
from lsm_core.methods.groups import GroupModel
from lsm_core.storage.results import SUSCEPTIBILITY, UNSEARCHED, ZONES
from lsm_core.study import Study
from lsm_core.study.outcomes import Outcome


def clicked_cell(study: Study, outcome: Outcome) -> int | None:
    """Shows the values of the clicked cell, and returns it if it is mapped."""
    click = web_maps.last_click(outcome.grid, "map")
    cell = cell_at(outcome.grid, *click) if click else None
    if cell is None:
        st.caption("That spot is outside the grid." if click else "Click the map to read a cell's values.")
        return None
    share, zone = outcome.value_at(SUSCEPTIBILITY, cell), outcome.value_at(ZONES, cell)
    x, y = outcome.grid.centres(np.array([cell]))
    rows = [("Cell centre", f"{x[0]:.0f}, {y[0]:.0f}")]
    rows += (
        [("Susceptibility", "not mapped")]
        if np.isnan(share)
        else [("Susceptibility", f"{share:.1%}"), ("Zone", ZONE_NAMES[int(zone) - 1])]
    )
    if outcome.unsearched and outcome.value_at(UNSEARCHED, cell) == 1:
        rows.append(("Searched for landslides", "no"))
    swaps = outcome.metrics.get("map_with", {}) if outcome.current else {}
    for fitted in outcome.metrics["factors"] if outcome.current else ():
        library, name = (study.library, swaps[fitted]) if fitted in swaps else (study.library.swapped(swaps), fitted)
        factor = library.factor(name)
        rows.append(
            (
                factor.label,
                value_text(factor, [float(layer.take(np.array([cell]))[0]) for layer in library.layers(name)]),
            )
        )
    cells = "".join(
        f'<tr><td style="opacity:0.7">{escape(label)}</td><td style="text-align:right">{escape(value)}</td></tr>'
        for label, value in rows
    )
    st.html(f'<table class="clicked-cell" style="width:100%;font-size:0.85rem">{cells}</table>')
    return None if np.isnan(share) else cell


def why(study: Study, outcome: Outcome, cell: int) -> None:
    st.subheader("Why this cell?", anchor=False)
    if not (refit := refit_of(study, outcome)):
        return
    table, model = refit.stack.take(np.array([cell])), refit.fitted.model
    if isinstance(model, GroupModel):
        row = outcome.model["groups"][int(model.grouping.label(table)[0])]
        st.markdown(
            f"It is in **group {row['group']}**, which has {row['landslides']:.3g} known landslide(s) on "
            f"{row['area_km2']:.3g} km². "
            f"The map gives it {row['density']:.3g} per km², {row['prior_share']:.0%} of that from groups like "
            "it, which "
            f"makes it **{ZONE_NAMES[row['zone'] - 1].lower()}**. The Inside page has the whole group table."
        )
        return
    found = contributions(refit.fitted, refit.ground, table)
    titles = {
        factor.name: f"{factor.label}: {value_text(factor, table.values[table.columns_of(factor), 0].tolist())}"
        for factor in table.factors
    }
    figure = ranked_bars(
        {name: [value] for name, value in found.items()}, titles, "Adds to the index, against average ground", ""
    )
    show_chart(
        figure.update_traces(marker_color=["#e08214" if value > 0 else HIGHLIGHT for value in sorted(found.values())])
    )
    exact = refit.prepared.scenario.method.additive
    st.caption(
        "These add up exactly to the cell's lead over average ground."
        if exact
        else "In this method factors act together, so these are approximate and need not add up."
    )
