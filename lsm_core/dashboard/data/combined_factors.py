"""Factors that are not simply one file: intervals, vegetation indices and months. Each is edited by itself."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial

import streamlit as st

from lsm_core.dashboard.widgets.changes import make_edit, widget_round
from lsm_core.dashboard.widgets.text import plain, show_error
from lsm_core.errors import InputError
from lsm_core.factors.catalogue import factor_title
from lsm_core.schema import MONTHS, FactorSpec
from lsm_core.storage.cache import key_of
from lsm_core.storage.study_file import Document, table_of, update
from lsm_core.study import Study
from lsm_core.study_setup import factor_edits
from lsm_core.study_setup.items import Item, short_path
from lsm_core.study_setup.roles import combine


def adding_controls(study: Study, items: list[Item]) -> None:
    rasters = [item for item in items if item.form == "raster"]
    monthly = [item for item in items if item.facts.get("rainfall") or item.form == "series"]
    if len(whole := _whole_rasters(items)) > 1:
        with _form("Interval from two rasters"):
            name = st.text_input("Name", "Rainfall", max_chars=80)
            table = {
                "kind": "interval",
                "lower": _pick("Lower bound", whole, 0).path,
                "upper": _pick("Upper bound", whole, 1).path,
            }
            if st.form_submit_button("Add the interval", type="primary"):
                _save(study, lambda document: combine(document, name, table))
    if len(rasters) > 1:
        with _form("Vegetation index"):
            red, infrared = _pick("Red band", rasters, 0), _pick("Near-infrared band", rasters, 1)
            if st.form_submit_button("Add NDVI", type="primary"):
                bands = {
                    "red": red.keys.get("band", red.path),
                    "near_infrared": infrared.keys.get("band", infrared.path),
                }
                path = next((item.path for item in (red, infrared) if item.keys), None)
                _save(study, lambda document: combine(document, "NDVI", {"derive": "ndvi", "path": path} | bands))
    if monthly:
        with _form("Rainfall for a month"):
            item, month = _pick("Gauges or series", monthly, 0), _month(1)
            if st.form_submit_button("Add the month", type="primary"):
                if any(spec.month == month and spec.path == item.path for spec in study.spec.factors.values()):
                    st.toast("The study has that month already.")
                _save(study, lambda document: factor_edits.add_month(document, item, month))


def _form(label: str, key: str = "") -> st.delta_generator.DeltaGenerator:
    key = f"{label} {key} {widget_round()}"
    return st.popover(label, key=key).form(f"form {key}", border=False)


def _whole_rasters(items: list[Item]) -> list[Item]:
    return [item for item in items if item.form == "raster" and not item.keys]


def _pick(label: str, items: list[Item], index: int) -> Item:
    labels = {item.identity: item.label for item in items}
    chosen = st.selectbox(label, list(labels), index, format_func=labels.__getitem__)
    return next(item for item in items if item.identity == chosen)


def _month(now: int) -> int:
    return st.selectbox("Month", range(1, 13), now - 1, lambda month: MONTHS[month - 1])


def _save(study: Study, edit: Callable[[Document], str]) -> None:
    """`edit` returns the factor's name. One that cannot be made, as with swapped bounds, is refused."""
    try:
        with st.spinner("Checking it"):
            make_edit(study, lambda document: factor_edits.check_factor(study, document, edit(document)))
    except InputError as error:
        st.session_state["refused factor"] = error.with_traceback(None)
        st.rerun()


def factor_rows(study: Study, items: list[Item]) -> None:
    if refusal := st.session_state.get("refused factor"):
        show_error(InputError(f"That was not saved. {refusal.cause} Choose again."))
        del st.session_state["refused factor"]
    paths = {item.path for item in items if not item.fault}
    for name, spec in (study.spec.factors | study.spec.unused_factors).items():
        if (spec.lower or spec.month or spec.red) and (not spec.unused or paths >= set(spec.files)):
            with st.container(border=True, horizontal=True, vertical_alignment="center", key=f"factor-{name}"):
                _row(study, items, name, spec)


def _row(study: Study, items: list[Item], name: str, spec: FactorSpec) -> None:
    files = (" to " if spec.lower else " and ").join(map(short_path, spec.files))
    title, origin = (
        plain(factor_title(name, spec, 0)),
        plain(f"{MONTHS[spec.month - 1]}, from {files}" if spec.month else files),
    )
    st.markdown(f":gray[{title}: removed]" if spec.unused else f"**{title}** :gray[{origin}]", width="stretch")
    key = key_of(study.file, name, spec)
    if spec.unused:
        if st.button("Restore", key=f"restore {key}"):
            make_edit(study, partial(factor_edits.restore_factor, name=name))
        return
    with _form("Edit", key):
        keys: dict[str, str | None] = {
            "title": st.text_input("Name", spec.title or "", max_chars=80, placeholder=name).strip() or None
        }
        month, whole = spec.month and _month(spec.month), _whole_rasters(items)
        paths = [item.path for item in whole]
        if spec.lower in paths and spec.upper in paths:
            keys["lower"] = _pick("Lower bound", whole, paths.index(spec.lower)).path
            keys["upper"] = _pick("Upper bound", whole, paths.index(spec.upper)).path

        def edit(document: Document) -> str:
            update(table_of(document, "factors", name), keys)
            if month:
                factor_edits.set_month(document, name, month)
            return name

        if st.form_submit_button("Save", type="primary"):
            _save(study, edit)
    if st.button("Remove", key=f"remove {key}"):
        make_edit(study, partial(factor_edits.remove_factor, name=name))
