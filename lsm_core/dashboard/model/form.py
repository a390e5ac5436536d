"""The Model page's form."""

from __future__ import annotations

from typing import Any

import streamlit as st

from lsm_core.dashboard.model.options import option_form
from lsm_core.dashboard.widgets.jobs import run_and_follow, run_job, show_runs, start_run
from lsm_core.dashboard.widgets.review import left_out_factors
from lsm_core.dashboard.widgets.session import go_to
from lsm_core.dashboard.widgets.text import plain, show_error
from lsm_core.errors import InputError
from lsm_core.methods.registry import all_methods
from lsm_core.readers.numbers import parse_list
from lsm_core.schema import ScenarioSpec, ZoneRule, checked, default_zone_rule
from lsm_core.study import Study
from lsm_core.study.scenario import suggested_title
from lsm_core.study_setup.scenarios import add_ladder, add_scenario

_PAPERS = ("fr-ann", "chameleon", "ca-aqd")
_ZONE_RULES: dict[ZoneRule, str] = {
    "landslides": "Target shares of landslides",
    "natural": "Natural breaks",
    "quantile": "Equal areas",
    "breaks": "Typed breaks",
}
_ZONE_VALUES = {
    "landslides": ("zone_shares", "% of landslides, from very low to very high"),
    "breaks": ("zone_breaks", "Susceptibility in % at which each higher zone begins"),
}


def copy_into_form(spec: ScenarioSpec) -> None:
    st.session_state["draft"] = spec
    st.session_state["form round"] = st.session_state.get("form round", 0) + 1


def scenario_form(study: Study) -> None:
    """Starts from the last scenario, so that trying another subset takes one tick."""
    last = list(study.scenario_specs.values())[-1]
    start: ScenarioSpec = st.session_state.setdefault("draft", last)
    key = f"form {st.session_state.get('form round', 0)}"
    left, right = st.columns((3, 2), gap="medium")
    with left.container(border=True, height="stretch"):
        factors = _factor_boxes(study, start, key)
    with right.container(border=True, height="stretch"):
        method = _method_choice(start, key)
    with st.expander("Options"):
        options = option_form(
            all_methods()[method].options_type, start.options if method == start.method else {}, f"{key} {method}"
        )
        options |= {"breaks": start.options["breaks"]} if "breaks" in start.options and method == start.method else {}
        with st.container(horizontal=True, vertical_alignment="bottom"):
            zones = _zone_choice(start, key, bool(options.get("as_published")))
            seed = st.number_input(
                "Seed", 0, 2**32 - 1, start.seed, key=f"{key} seed", width=160, help="The same seed gives the same map."
            )
            validate = st.toggle(
                "Validate",
                True,
                key=f"{key} validate",
                help="Measure the AUC by spatial cross-validation. Without it, you get a map of unknown accuracy.",
            )
    suggested = suggested_title(
        all_methods()[method].title, bool(options.get("as_published")), len(factors), len(study.factors)
    )
    with st.container(horizontal=True, vertical_alignment="bottom"):
        title = st.text_input(
            "Scenario name", placeholder=suggested, key=f"{key} title", max_chars=100, width=420
        ).strip()
        pressed = st.button("Run", type="primary", icon=":material/play_arrow:", disabled=not factors, width=140)
        ladder = method == "fr-ann" and st.button(
            "Run the factor ladder",
            disabled=len(factors) < 2,
            help=(
                "The experiment of Tang et al. It runs all these factors, and then drops those with the lowest "
                "weights. Each subset is run with and without weights."
            ),
        )
    if not factors:
        st.caption("Tick at least one factor.")
    if pressed or ladder:
        table: dict[str, Any] = {
            "title": title or None,
            "method": method,
            "factors": factors,
            "seed": seed,
            "options": options,
        }
        try:
            spec = checked(ScenarioSpec, table | zones)
            names = add_ladder(study, spec) if ladder else [add_scenario(study, spec, suggested)]
        except InputError as error:
            show_error(error)
            return
        copy_into_form(spec)
        st.session_state["compare first"] = names if ladder else []
        if ladder:
            for name in names:
                start_run(study, name)
            go_to("compare")
        run_and_follow(study, names[0], validate)


def _zone_choice(start: ScenarioSpec, key: str, as_published: bool) -> dict[str, Any]:
    """The default rule is left unsaid, so that it follows the form of the method."""
    default = default_zone_rule(as_published)
    rule = st.selectbox(
        "Zones",
        list(_ZONE_RULES),
        list(_ZONE_RULES).index(start.zones or default),
        format_func=_ZONE_RULES.__getitem__,
        key=f"{key} zones {default}",
        width=260,
    )
    keys: dict[str, Any] = {} if rule == default and start.zones != rule else {"zones": rule}
    if rule in _ZONE_VALUES:
        name, label = _ZONE_VALUES[rule]
        shown = "; ".join(f"{100 * share:g}" for share in getattr(start, name))
        text = st.text_input(label, shown, key=f"{key} {name}", width=380)
        keys[name] = (parse_list(text.replace("%", "")) / 100).round(6).tolist()
    return keys


def _factor_boxes(study: Study, start: ScenarioSpec, key: str) -> list[str]:
    names, left_out = study.factors, left_out_factors(study)

    def tick(state: bool) -> None:
        st.session_state.update({f"{key} factor {name}": state for name in names})

    with st.container(horizontal=True, vertical_alignment="center"):
        st.subheader("Factors", anchor=False)
        st.button("All", type="tertiary", on_click=tick, args=(True,))
        st.button("None", type="tertiary", on_click=tick, args=(False,))
    columns = st.columns(3 if len(names) > 12 else 2)
    ticked = []
    for position, name in enumerate(names):
        st.session_state.setdefault(f"{key} factor {name}", name in (start.factors or names))
        column, label = columns[position * len(columns) // len(names)], plain(study.title(name))
        if name in left_out:
            column.checkbox(
                f"{label} (left out)", disabled=True, key=f"left out {name}", help="The Data page says why."
            )
        elif column.checkbox(label, key=f"{key} factor {name}"):
            ticked.append(name)
    return ticked


def _method_choice(start: ScenarioSpec, key: str) -> str:
    st.subheader("Method", anchor=False)
    others = [name for name in all_methods() if name not in _PAPERS]
    choices = [*_PAPERS, *(["other"] if others else [])]
    method = st.radio(
        "Method",
        choices,
        choices.index(start.method) if start.method in _PAPERS else len(choices) - 1,
        format_func=lambda name: all_methods()[name].title if name in all_methods() else "Another method",
        captions=[all_methods()[name].summary if name in all_methods() else "" for name in choices],
        key=f"{key} method",
        label_visibility="collapsed",
    )
    if method == "other":
        first = others.index(start.method) if start.method in others else 0
        method = st.selectbox(
            "Other method",
            others,
            first,
            format_func=lambda name: all_methods()[name].title,
            key=f"{key} other",
            label_visibility="collapsed",
        )
        st.caption(plain(all_methods()[method].summary))
    return method


def go_to_new_map(study: Study) -> None:
    """When the run that this tab started has ended well."""
    name = st.session_state.get("following")
    if name and (job := run_job(study, name)) and job.succeeded:
        st.session_state["scenario"] = st.session_state.pop("following")
        go_to("map")


def follow_run(study: Study) -> None:
    """Show the runs under way, or say why this tab's gave no map."""
    show_runs(study)
    go_to_new_map(study)
    name = st.session_state.get("following")
    job = run_job(study, name) if name else None
    if job and job.fault:
        show_error(job.fault)
    elif job and job.stop.is_set():
        del st.session_state["following"]
        st.info("The run was cancelled. Earlier results are untouched.", icon=":material/stop_circle:")
