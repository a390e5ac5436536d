"""The headings and number formats that people see in place of the tables' column names."""

from __future__ import annotations

from collections.abc import Mapping

import pandas as pd

from lsm_core.schema import ZONE_NAMES

# A column whose name ends in "share" is shown in per cent.
_COLUMNS = {
    "title": ("Scenario", 0),
    "name": ("Zone", 0),
    "auc": ("AUC", 3),
    "auc_low": ("From", 3),
    "auc_high": ("To", 3),
    "auc_sloping": ("AUC on sloping ground", 3),
    "auc_alone": ("AUC alone", 3),
    "search_auc": ("AUC within the search", 3),
    "slope_auc": ("Slope alone", 3),
    "area_km2": ("Area, km²", 2),
    "area_share": ("Area, %", 1),
    "held_out_landslide_share": ("Held-out landslides, %", 1),
    "held_out_background_share": ("Held-out area, %", 1),
    "held_out_per_km2": ("Held-out landslides per km²", 2),
    "known_landslide_share": ("All known landslides, %", 1),
    "landslides": ("Landslides", 1),
    "expected": ("Expected landslides", 1),
    "per_km2": ("Landslides per km²", 2),
    "mapped_per_km2": ("Per km² on the map", 2),
    "prior_share": ("Taken from similar groups, %", 1),
    "non_landslide_share": ("Non-landslide cells, %", 1),
    "used_share": ("Used as non-landslide, %", 1),
    "weight": ("Weight", 3),
    "weight_spread": ("Spread between networks", 3),
    "rating": ("Rating", 2),
    "contrast": ("Contrast", 2),
    "ratio": ("Frequency ratio", 2),
    "ratio_low": ("From", 2),
    "ratio_high": ("To", 2),
    "variance_inflation": ("Variance inflation (VIF)", 1),
    "subset": ("Factors", 0),
    "reach_m": ("Looked within, m", 0),
    "unmapped_ground_in_reach": ("Unmapped ground nearby", 0),
    "f1": ("F1", 3),
}
_STATISTICS = {"mean": "{}", "lower": "{}, lower", "upper": "{}, upper"}


def heading(column: str, titles: Mapping[str, str]) -> str:
    """`titles` are the factors'."""
    statistic, _, factor = column.partition("_")
    if statistic in _STATISTICS and factor in titles:
        return _STATISTICS[statistic].format(titles[factor])
    if column in _COLUMNS:
        return _COLUMNS[column][0]
    return column.capitalize().replace("_", " ") if column.isidentifier() else column


def decimals(column: str) -> int | None:
    return _COLUMNS[column][1] if column in _COLUMNS else None


def readable(table: pd.DataFrame, titles: Mapping[str, str]) -> pd.DataFrame:
    """With titles for factors, names for zones, and shares in per cent."""
    table = table.drop(columns=["zone"] if "name" in table else [])
    for column in table:
        if column in _COLUMNS and column.endswith("share"):
            table[column] = 100 * table[column]
        elif column == "zone" and table[column].dtype.kind == "i":
            table[column] = [ZONE_NAMES[zone - 1] for zone in table[column]]
        elif column == "factor":
            table[column] = [titles.get(name, name) for name in table[column]]
        elif column in ("subset", "left_out"):
            table[column] = ["; ".join(titles[name] for name in names) for names in table[column]]
    return table


def with_headings(table: pd.DataFrame, titles: Mapping[str, str]) -> pd.DataFrame:
    return readable(table, titles).rename(columns=lambda column: heading(column, titles))
