"""Every table of a study's results, for the report and the downloads."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from lsm_core.evaluation.comparison import paired_difference
from lsm_core.mapping.fitted import ZONE_NAMES
from lsm_core.study.notices import sloping_auc
from lsm_core.study.outcomes import Outcome

HELD_OUT_DENSITY = "Held-out landslides per km²"


def scenario_table(outcomes: Sequence[Outcome]) -> pd.DataFrame:
    rows = []
    for outcome in outcomes:
        metrics = outcome.metrics
        row = {"Scenario": outcome.title, "Method": outcome.method_title, "Factors": ", ".join(outcome.titles.values())}
        row |= {"Landslides": metrics["landslides"]} | ({"Data": "synthetic"} if metrics.get("synthetic") else {})
        if "auc" in metrics:
            row |= dict(zip(("AUC", "From", "To"), (metrics["auc"], *metrics["auc_interval"]), strict=True))
        if any(sloping_auc(each.metrics) is not None for each in outcomes) and "auc_sloping" in metrics:
            row["AUC on sloping ground"] = metrics["auc_sloping"]
        if outcome.held_out and outcome.slope:
            row |= {
                "Slope alone": metrics["slope_auc"],
                "Against slope": paired_difference(outcome.held_out, outcome.slope).verdict,
            }
        rows.append(row)
    return pd.DataFrame(rows)


def zone_table(outcome: Outcome) -> pd.DataFrame:
    """The held-out figures lead. The map learned from the known landslides, so their shares flatter it."""
    metrics, zones = outcome.metrics, pd.DataFrame(outcome.metrics["zones"])
    table = pd.DataFrame({"Zone": zones["name"]})
    if "held_out_zone_shares" in metrics:
        table["Held-out landslides, %"] = 100 * np.array(metrics["held_out_zone_shares"])
    if "held_out_zone_areas" in metrics:
        areas = pd.Series(metrics["held_out_zone_areas"])
        caught = zones["landslides"].sum() * np.array(metrics["held_out_zone_shares"])
        table["Held-out background, %"] = 100 * areas
        table[HELD_OUT_DENSITY] = caught / (metrics["surveyed_km2"] * areas.where(areas > 0))
    table["Area, %"] = 100 * zones["cells"] / zones["cells"].sum()
    table["Area, km²"] = zones["area_km2"]
    table["Known landslides, %"] = 100 * zones["landslides"] / metrics["landslides"]
    return table


def weight_table(outcome: Outcome) -> pd.DataFrame:
    runs = outcome.model.get("network_weights", {})
    rows = [
        {"Factor": outcome.titles[name], "Weight": np.mean(values), "Spread over seeds": np.std(values)}
        for name, values in runs.items()
    ]
    return pd.DataFrame(sorted(rows, key=lambda row: -row["Weight"]))


def _with_means(rows: list[dict[str, Any]], outcome: Outcome) -> pd.DataFrame:
    def flat(row: dict[str, Any]) -> dict[str, Any]:
        cells = {key: ZONE_NAMES[value - 1] if key == "zone" else value for key, value in row.items() if key != "means"}
        for name, mean in row["means"].items():
            title = outcome.result.details["titles"].get(name, name)
            cells |= (
                dict(zip((f"{title}, lower", f"{title}, upper"), mean, strict=True))
                if isinstance(mean, list)
                else {title: mean}
            )
        return cells

    return pd.DataFrame(map(flat, rows))


def outcome_tables(outcome: Outcome) -> dict[str, pd.DataFrame]:
    model, held_out = outcome.model, outcome.held_out
    tables = {
        "Zones": zone_table(outcome),
        "Weights": weight_table(outcome),
        "Ratings": pd.DataFrame(
            [{"factor": outcome.titles[name]} | row for name, rows in model.get("ratings", {}).items() for row in rows]
        ),
        "Clusters": _with_means((model.get("twostep") or {}).get("clusters", []), outcome),
        "Groups": _with_means(model.get("groups", []), outcome),
    }
    if matrix := model.get("matrix"):
        tables["Matrix"] = pd.DataFrame(matrix["values"], matrix["names"], matrix["names"]).reset_index(names="M")
    if held_out:
        tables["ROC"] = pd.DataFrame(
            dict(zip(("False positive rate", "True positive rate"), held_out.roc.corners(), strict=True))
        )
        tables["Regions"] = pd.DataFrame(
            [{"Region": fold + 1, "AUC": auc} for fold, auc in held_out.fold_aucs().items()]
        )
    return {name: table for name, table in tables.items() if len(table)}
