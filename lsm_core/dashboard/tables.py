"""Charts and tables, shown the same way on every page."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

import pandas as pd
import plotly.graph_objects as go
import streamlit as st

_CHART = {"displaylogo": False, "modeBarButtonsToRemove": ["select2d", "lasso2d"]}


def show_chart(figure: go.Figure, key: str | None = None) -> None:
    st.plotly_chart(figure, config=_CHART, key=key)


def show_table(columns: Mapping[str, Any], formats: Mapping[str, str] | None = None, **options: Any) -> Any:
    """Cells are plain text, never Markdown. Decimals get one place, unless the column's name ends in a space."""
    table = pd.DataFrame(columns)
    places = {name: "%.1f" for name in table if table[name].dtype.kind == "f" and not name.endswith(" ")} | dict(
        formats or {}
    )
    config = {name: st.column_config.NumberColumn(format=text) for name, text in places.items()}
    return st.dataframe(table, hide_index=True, column_config=config, placeholder="", **options)
