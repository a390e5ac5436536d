"""The Map page: the map, its controls and its legend."""

from __future__ import annotations

import contextlib

import streamlit as st

from lsm_core.dashboard import web_maps
from lsm_core.dashboard.cell_view import clicked_cell, why
from lsm_core.dashboard.refits import outside_layer
from lsm_core.dashboard.tables import show_table
from lsm_core.dashboard.text import AUC_HELP, SLOPING_HELP, interval_text, plain, show_notices
from lsm_core.dashboard.transfers import download_button
from lsm_core.errors import InputError
from lsm_core.export.result_tables import HELD_OUT_DENSITY, zone_table
from lsm_core.figures.styles import SUSCEPTIBILITY_STYLE, UNSEARCHED_STYLE, ZONE_STYLE, Hatching, Style, factor_style
from lsm_core.figures.web_map import BASE_MAPS, Overlay
from lsm_core.mapping.fitted import ZONE_NAMES
from lsm_core.storage.results import SUSCEPTIBILITY, ZONES
from lsm_core.study import Study
from lsm_core.study.notices import CHANCE, chance_cause, sloping_auc
from lsm_core.study.outcomes import Outcome

_RESULT_LAYERS: dict[str, tuple[str, Style]] = {
    SUSCEPTIBILITY: ("Susceptibility", SUSCEPTIBILITY_STYLE),
    ZONES: ("Five zones", ZONE_STYLE),
}


def _factor_layers(study: Study) -> dict[str, str]:
    with contextlib.suppress(InputError):
        return {f"factor {name}": study.library.title(name) for name in study.library.specs}
    return {}


def map_controls(study: Study, outcome: Outcome) -> tuple[str, str | None, float]:
    """The layer, the base map and the opacity."""
    titles = {file: title for file, (title, _) in _RESULT_LAYERS.items()} | _factor_layers(study)
    layer = st.selectbox("Layer", list(titles), format_func=titles.__getitem__, key="layer", persist_state="session")
    bases = ["Hillshade", *(BASE_MAPS if outcome.grid.crs else ())]
    base = st.selectbox(
        "Base map", bases, key="base", help="Street and satellite maps come from the internet.", persist_state="session"
    )
    opacity = st.slider("Opacity", 0, 100, 75, 5, "%d%%", key="opacity", persist_state="session")
    return layer, base if base in BASE_MAPS else None, opacity / 100


def map_with_legend(study: Study, outcome: Outcome, layer: str, base: str | None, opacity: float) -> None:
    left, right = st.columns((7, 2.4), gap="medium")
    with left, st.spinner("Preparing the layer"):
        url, title, style = _layer(study, outcome, layer)
        under = [] if base else web_maps.hillshade(study)
    with right:
        st.markdown(f"**{plain(title)}**")
        st.html(style.legend())
        if layer == SUSCEPTIBILITY:
            st.caption("The share of the surveyed area that ranks lower. It is not a probability.")
        landslides = (
            web_maps.landslide_overlay(study)
            if st.toggle("Landslides", True, key="landslides", persist_state="session")
            else []
        )
        if landslides:
            st.html(web_maps.LANDSLIDE_LEGEND)
        hatched = _unsearched(study, outcome) + _hatching(study, outcome)
        _figures(outcome)
        cell = clicked_cell(study, outcome)
    with left:
        web_maps.show_map(
            outcome.grid, [*under, Overlay(url, opacity), *hatched, *landslides], "map", base, clickable=True
        )
    with st.container():
        if cell is not None and outcome.current:
            why(study, outcome, cell)


def _layer(study: Study, outcome: Outcome, layer: str) -> tuple[str, str, Style]:
    if layer in _RESULT_LAYERS:
        title, result_style = _RESULT_LAYERS[layer]
        return web_maps.result_url(study, outcome, layer, result_style), title, result_style
    name = layer.removeprefix("factor ")
    factor, shown = study.library.factor(name), study.library.layers(name)[-1]
    style = factor_style(factor, shown)
    return (
        web_maps.layer_url(study, shown, style),
        factor.label + (", upper bound" if factor.kind == "interval" else ""),
        style,
    )


def _unsearched(study: Study, outcome: Outcome) -> list[Overlay]:
    hint = "The model did not learn from this ground and was not tested on it. It may hold unrecorded landslides."
    # The user knows the area that they gave as surveyed. What was inferred is news to them.
    inferred = bool({"gap_share", "access"} & outcome.metrics.get("corrections", {}).keys())
    if not outcome.unsearched or not st.toggle(
        "Hatch ground not searched", inferred, key=f"gaps {inferred}", help=hint, persist_state="session"
    ):
        return []
    st.html(UNSEARCHED_STYLE.legend())
    return web_maps.unsearched_overlay(study, outcome)


def _hatching(study: Study, outcome: Outcome) -> list[Overlay]:
    # Such a map reaches ground or values that the model did not learn from.
    extrapolates = bool(outcome.metrics.get("map_with") or (study.spec.inventory and study.spec.inventory.surveyed))
    wanted = st.toggle(
        "Hatch unfamiliar ground",
        extrapolates and outcome.current and outcome.result.auc is not None,
        key=f"hatching {extrapolates}",
        persist_state="session",
        help="Ground unlike any that the model learned from. The map should not be believed there.",
    )
    outside = outside_layer(study, outcome) if wanted else None
    if outside is None:
        return []
    st.html(Hatching().legend())
    return [Overlay(web_maps.layer_url(study, outside, Hatching()))]


def _figures(outcome: Outcome) -> None:
    metrics = outcome.metrics
    if "auc" not in metrics:
        st.caption("This run was not validated, so its accuracy is unknown.")
        return
    slope = f" Slope alone: {metrics['slope_auc']:.3f}." if "slope_auc" in metrics else ""
    st.markdown(f"**AUC {metrics['auc']:.3f}**", help=AUC_HELP)
    if (sloping := sloping_auc(metrics)) is not None:
        st.markdown(f"**On sloping ground: {sloping:.3f}**", help=SLOPING_HELP)
    st.caption(f"95% interval {interval_text(metrics['auc_interval'])}.{slope}")
    if metrics["auc_interval"][0] <= 0.5:
        st.warning(plain(f"{CHANCE} {chance_cause(metrics)}"), icon=":material/warning:")


def zones_against_landslides(outcome: Outcome) -> None:
    metrics, table = outcome.metrics, zone_table(outcome)
    st.subheader("Zones against the landslides", anchor=False)
    show_table(dict(table.items()), {HELD_OUT_DENSITY: "%.2f"})
    by_shares = (
        "The zones were cut to hold set shares of held-out landslides, so a better map has smaller high zones. "
        if metrics.get("zone_rule") == "landslides"
        else ""
    )
    st.caption(
        f"{by_shares}Held-out figures come from models that never saw the landslide. The map learned from the known "
        f"landslides, so their shares flatter it. {plain(outcome.result.details['account'])}"
    )
    beside_map = (CHANCE, chance_cause(metrics)) if CHANCE in metrics["notices"] else ()
    show_notices(notice for notice in metrics["notices"] if notice not in beside_map)
    for group, choice in metrics.get("choices", {}).items():
        st.caption(
            f"Group {group} was set by hand to {ZONE_NAMES[choice['zone'] - 1].lower()}: {plain(choice['reason'])}"
        )


def downloads(study: Study, outcome: Outcome) -> None:
    prefix = "-".join(["synthetic"] * study.spec.synthetic + ["out-of-date"] * (not outcome.current) + [outcome.name])
    with st.popover("Download", icon=":material/download:", width="stretch"):
        for file, (title, _) in _RESULT_LAYERS.items():
            path = outcome.result.folder / file
            download_button(f"{title} (GeoTIFF)", path.read_bytes, f"{prefix}-{file}", icon=None, width="stretch")
        if gaps := outcome.unsearched:
            download_button(
                "Ground not searched (GeoTIFF)", gaps.read_bytes, f"{prefix}-{gaps.name}", icon=None, width="stretch"
            )
