"""The Details of a file: every answer that says how it is read."""

from __future__ import annotations

import contextlib
from collections.abc import Mapping, Sequence
from typing import Any, get_args

import streamlit as st

from lsm_core.dashboard.widgets.changes import make_edit
from lsm_core.errors import InputError
from lsm_core.schema import MONTHS, NO_FIELD, HeightUnit
from lsm_core.storage.study_file import Document
from lsm_core.study import Study
from lsm_core.study_setup import roles
from lsm_core.study_setup.factor_edits import replace_file
from lsm_core.study_setup.inspection import Facts, field_values
from lsm_core.study_setup.items import Item

_CELLS = {"all": "All of its cells", "source": "Its highest part", "centre": "Its centre"}
_FIND = "Automatic"


class Details:
    """`shown` holds each key as its control first shows it, and `keys` as the user has left it."""

    def __init__(self, study: Study, item: Item, use: roles.Use, facts: Facts, key: str) -> None:
        self.study, self.item, self.use, self.facts, self.key = study, item, use, facts, key
        self.shown: dict[str, Any] = use.keys.model_dump() if use.keys else {}
        self.keys: dict[str, Any] = {}

    def show(self, items: list[Item]) -> None:
        item, use = self.item, self.use
        is_own_factor = bool(use.factors) and use.role not in ("bound", "band", "gauges", "monthly")
        if is_own_factor:
            self._text("Name", "title", self.study.spec.factors[use.factors[0]].title or use.factors[0])
        self._place_in_file()
        self._landslides() if use.role == "landslides" else self._factor()
        if item.form in ("raster", "series"):
            self.shown["nodata"] = next(iter(self.shown["nodata"] or ()), None)
            st.session_state.setdefault(key := f"nodata {self.key}", self.shown["nodata"])
            self.keys["nodata"] = st.number_input(
                "Value that means no data", value=None, format="%g", placeholder=_FIND, key=key
            )
        self._text("True CRS, if the file's is wrong or missing", "crs", "Such as EPSG:32643")
        alike = (other for other in items if other != item and other.form == item.form and use.factors)
        others = {other.identity: other for other in alike if use.role in roles.roles_for(other, self.study.spec)}
        label, key = "Read this factor from another file", f"successor {self.key}"
        successor = None
        if others:
            successor = st.selectbox(
                label, others, None, lambda each: others[each].label, key, placeholder="Keep this file"
            )

        def edit(document: Document) -> None:
            # Only what was changed here, since another tab may have changed the rest.
            changed = {name: value for name, value in self.keys.items() if value != self.shown[name]}
            roles.set_reading(document, item, use, changed)
            if successor:
                for name in use.factors[:1] if is_own_factor else use.factors:
                    replace_file(document, name, others[successor])

        if st.button("Save", type="primary", key=f"save {self.key}"):
            make_edit(self.study, edit)

    def _text(self, label: str, name: str, empty: str) -> None:
        text = st.text_input(label, self.shown[name] or "", placeholder=empty, key=f"{name} {self.key}")
        self.keys[name] = text.strip() or None

    def _choose(self, label: str, name: str, choices: Sequence[Any] | Mapping[Any, str], empty: str = _FIND) -> Any:
        titles = {None: empty} | (
            dict(choices) if isinstance(choices, Mapping) else {each: str(each) for each in choices}
        )
        titles.setdefault(self.shown[name], str(self.shown[name]))
        options = list(titles)
        self.keys[name] = st.selectbox(
            label, options, options.index(self.shown[name]), titles.__getitem__, key=f"{name} {self.key}"
        )
        return self.keys[name]

    def _place_in_file(self) -> None:
        item = self.item
        if len(layers := item.facts.get("layers", ())) > 1 and not item.keys:
            chosen = self.shown["layer"] or []
            options = list(dict.fromkeys([*layers, *chosen]))
            label = "Layers or sheets to read"
            self.keys["layer"] = (
                st.multiselect(label, options, chosen, placeholder=_FIND, key=f"layer {self.key}") or None
            )
        if item.facts.get("bands", 1) > 1 and "band" not in item.keys:
            self._choose("Band to read", "band", range(1, item.facts["bands"] + 1), "Not chosen")
        if columns := self.facts.get("columns"):
            self._choose("Column with x (east, or longitude)", "x", columns)
            self._choose("Column with y (north, or latitude)", "y", columns)

    def _factor(self) -> None:
        item, role = self.item, self.use.role
        if item.form == "polygon" and role in ("categorical", "continuous"):
            self._choose("Field that holds the factor", "field", self.facts["fields"], "Not chosen")
        if role == "gauges" and len(self.facts["quantities"]) > 1:
            self._choose("Column with the rainfall", "field", list(filter(None, self.facts["quantities"])))
        if role == "monthly" and item.facts["questions"]:
            self._choose("Month of the first band", "first_month", dict(enumerate(MONTHS, 1)), "Not chosen")
        if role == "elevation":
            self._choose("Unit of the heights", "height_unit", get_args(HeightUnit))
        if role in ("distance", "density", *("continuous", "categorical") * (item.form == "raster")):
            self.shown["access"] = roles.is_access(self.study, self.use.factors[0])
            self.keys["access"] = st.checkbox(
                "It is the distance to roads, paths or houses",
                self.shown["access"],
                key=f"access {self.key}",
                help="People report the landslides that they see from there, so reports may fall off with distance.",
            )

    def _landslides(self) -> None:
        fields, date = self.facts.get("fields", []), self.facts.get("date")
        if fields:
            self._choose(
                "Field with the date or year", "date", [*fields, NO_FIELD], f"{_FIND}: {date}" if date else _FIND
            )
            label = self._choose(
                "Field that tells landslides from other rows",
                "label",
                {**{field: field for field in fields}, NO_FIELD: "None: every row is a landslide"},
            )
            self.keys["label_value"] = None
            if label not in (None, NO_FIELD):
                self._choose("Value that marks a landslide", "label_value", self._values(label))
            self._where(fields)
        if self.item.form != "point":
            now = self.shown["cells"] = self.study.inventory.cells
            label = "Cells that stand for a landslide"
            self.keys["cells"] = st.radio(
                label, list(_CELLS), list(_CELLS).index(now), _CELLS.__getitem__, key=f"cells {self.key}"
            )
        elif fields:
            self._choose("Field that says how far off each point may be", "accuracy", [*fields, NO_FIELD])

    def _values(self, field: str) -> dict[str, str]:
        """Each with its number of rows."""
        sources = self.study.library.sources
        with contextlib.suppress(InputError):
            counts = field_values(roles.source_as_read(self.item, self.use, sources), sources.cache, field)
            return {value: f"{value} ({count:,})" for value, count in counts.items()}
        return {}

    def _where(self, fields: list[str]) -> None:
        now = {field: list(map(str, values)) for field, values in self.shown["where"].items()}
        first = next(iter(now), None)
        options = list(dict.fromkeys([None, *fields, first]))
        label = "Keep only some landslides, by the field"
        field = st.selectbox(
            label, options, options.index(first), lambda name: name or "Keep all", key=f"where {self.key}"
        )
        kept = {name: wanted for name, wanted in now.items() if name != first}
        if field:
            titles = {value: value for value in now.get(field, [])} | self._values(field)
            values = st.multiselect(
                "Values to keep",
                list(titles),
                now.get(field),
                lambda value: titles.get(value, value),
                key=f"where {field} {self.key}",
                accept_new_options=True,
            )
            kept = ({field: values} if values else {}) | kept
        self.shown["where"], self.keys["where"] = now or None, kept or None
