"""The report: one HTML file that needs no network."""

from __future__ import annotations

import base64
import datetime
import platform
from importlib import metadata
from pathlib import Path
from typing import Any

import jinja2
import pandas as pd

import lsm_core
from lsm_core.evaluation.comparison import on_shared_cells
from lsm_core.export.methods_text import SOURCES, methods_paragraph, validation_paragraph
from lsm_core.export.result_tables import scenario_table, weight_table, zone_table
from lsm_core.factors.catalogue import DERIVATION_TITLES
from lsm_core.figures.printed import figure_bytes, printed_curves, printed_map
from lsm_core.mapping.fitted import ZONE_NAMES
from lsm_core.readers.crs import crs_label
from lsm_core.runtime.progress import SILENT, Progress
from lsm_core.storage.results import SUSCEPTIBILITY, ZONES
from lsm_core.study import Study
from lsm_core.study.notices import what_it_shows
from lsm_core.study.outcomes import Outcome, outcomes
from lsm_core.study.running import origin

_LIBRARIES = ("numpy", "numba", "scipy", "scikit-learn", "rasterio", "shapely", "pyflwdir")


def _cell(value: object, column: str) -> str:
    if isinstance(value, float):
        return "" if pd.isna(value) else f"{value:,.1f}" if column.endswith(("%", ", km²")) else f"{value:.3f}"
    return f"{value:,}" if isinstance(value, int) else str(value)


def _picture(figure: Any) -> str:
    return "data:image/png;base64," + base64.b64encode(figure_bytes(figure, "png", 150)).decode()


def _factor_table(study: Study, shown: list[Outcome]) -> pd.DataFrame:
    library, rows = study.library, []
    used = {
        name
        for outcome in shown
        for name in (*outcome.metrics["factors"], *outcome.metrics.get("map_with", {}).values())
    }
    for name, spec in library.specs.items():
        if name in used:
            # Names only: a full path would tell a reader about the author's computer.
            origin = library.title(spec.source) if spec.source else ", ".join(Path(file).name for file in spec.files)
            how = DERIVATION_TITLES.get(spec.derive or "", spec.derive or "").lower()
            rows.append(
                {
                    "Factor": library.title(name),
                    "Kind": library.kind(name),
                    "From": origin + (f" ({how or spec.field})" if how or spec.field else ""),
                }
            )
    return pd.DataFrame(rows)


def _curves(shown: list[Outcome]) -> str | None:
    tested = [(outcome.title, outcome.held_out) for outcome in shown if outcome.held_out]
    slopes = [outcome.slope for outcome in shown if outcome.slope][:1]
    shared = on_shared_cells([*(scores for _, scores in tested), *slopes]) if tested else []
    if not shared or not len(shared[0].landslides):
        return None
    curves = {title: scores.roc for (title, _), scores in zip(tested, shared, strict=False)}
    return _picture(printed_curves(curves, shared[-1].roc if slopes else None))


def report_html(study: Study, progress: Progress = SILENT) -> str:
    """Of the scenarios whose results are current. The others are named as left out."""
    shown = [outcome for outcome in outcomes(study).values() if outcome.current]
    sections = []
    for index, outcome in enumerate(shown):
        progress.step(index, len(shown), f"Drawing {outcome.title}")
        maps = [_picture(printed_map(study, outcome, file, file == SUSCEPTIBILITY)) for file in (SUSCEPTIBILITY, ZONES)]
        tables = [table for table in (zone_table(outcome), weight_table(outcome)) if len(table)]
        sections.append(
            {"outcome": outcome, "methods": methods_paragraph(study, outcome), "maps": maps, "tables": tables}
        )
    validation = validation_paragraph(study)
    prose = " ".join([validation, *(str(section["methods"]) for section in sections)])
    environment = jinja2.Environment(loader=jinja2.FileSystemLoader(Path(__file__).parent), autoescape=True)
    environment.filters |= {
        "cell": _cell,
        "local": lambda text: str(text).replace(f"{study.file.parent.as_posix()}/", ""),
    }
    return environment.get_template("report.html").render(
        study=study,
        inventory=Path(study.inventory.path).name,
        grid=study.library.plan.grid,
        crs=crs_label(study.library.plan.grid.crs),
        factors=_factor_table(study, shown),
        summary=scenario_table(shown).drop(columns=["Factors", "Data"], errors="ignore"),
        curves=_curves(shown),
        validation=validation,
        shows=what_it_shows(origin(study)).replace("This map", "Each map"),
        corrections=study.corrections.notices(
            {name for outcome in shown for name in study.scenario(outcome.name).factors}
        ),
        sections=sections,
        zone_names=ZONE_NAMES,
        left_out=[
            spec.title or name
            for name, spec in study.scenario_specs.items()
            if name not in [outcome.name for outcome in shown]
        ],
        sources=[reference for citation, reference in SOURCES.items() if citation in prose],
        today=datetime.date.today().isoformat(),
        versions={"LSM Workbench": lsm_core.__version__, "Python": platform.python_version()}
        | {name: metadata.version(name) for name in _LIBRARIES},
    )
