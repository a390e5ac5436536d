"""The report: one HTML file that needs no network."""

from __future__ import annotations

import base64
import contextlib
import datetime
import platform
from importlib import metadata
from pathlib import Path
from typing import Any

import jinja2
import pandas as pd

from lsm_core.errors import CoverageError
from lsm_core.export.headings import decimals, heading, readable
from lsm_core.export.methods_text import SOURCES, methods_paragraph, validation_paragraph
from lsm_core.export.result_tables import scenario_table
from lsm_core.factors.catalogue import DERIVATION_TITLES
from lsm_core.figures.printed import figure_bytes, printed_curves
from lsm_core.readers.crs import crs_label
from lsm_core.runtime.progress import SILENT, Progress
from lsm_core.schema import ZONE_NAMES
from lsm_core.storage.outputs import SOFTWARE
from lsm_core.study import Result, Study
from lsm_core.study.captions import map_caption
from lsm_core.study.comparison import Comparison
from lsm_core.version import __version__

_LIBRARIES = ("numpy", "numba", "scipy", "scikit-learn", "rasterio", "shapely", "pyflwdir")


def _texts(table: pd.DataFrame, titles: dict[str, str]) -> list[list[str]]:
    """The headings, and then each row."""

    def text(value: object, column: str) -> str:
        if pd.isna(value):
            return ""
        if isinstance(value, float):
            return f"{value:,.{decimals(column) or 0}f}"
        return f"{value:,}" if isinstance(value, int) else str(value)

    shown = readable(table, titles)
    rows = [[text(value, column) for column, value in row.items()] for row in shown.to_dict("records")]
    return [[heading(column, titles) for column in shown], *rows]


def _picture(figure: Any) -> str:
    return "data:image/png;base64," + base64.b64encode(figure_bytes(figure, "png", 150)).decode()


def _factor_table(study: Study, shown: list[Result]) -> pd.DataFrame:
    library, rows = study.library, []
    used = {name for result in shown for name in (*result.summary.factors, *result.summary.map_with.values())}
    for name, spec in library.specs.items():
        if name in used:
            # Names only: a full path would tell a reader about the author's computer.
            origin = library.title(spec.source) if spec.source else ", ".join(Path(file).name for file in spec.files)
            how = DERIVATION_TITLES.get(spec.derive or "", spec.derive or "").lower()
            rows.append(
                {
                    "factor": library.title(name),
                    "kind": library.kind(name),
                    "source": origin + (f" ({how or spec.field})" if how or spec.field else ""),
                }
            )
    return pd.DataFrame(rows)


def _curves(shown: list[Result]) -> str | None:
    with contextlib.suppress(CoverageError):
        if tested := [result for result in shown if result.held_out]:
            return _picture(printed_curves(*Comparison(tested).curves()))
    return None


def _section(result: Result) -> dict[str, Any]:
    tables = [table for name, table in result.tables().items() if name in ("zones", "weights")]
    return {
        "result": result,
        "methods": methods_paragraph(result),
        "maps": [_picture(result.printed_map("susceptibility")), _picture(result.printed_map("zones", False))],
        "tables": [_texts(table, result.details.titles) for table in tables],
    }


def report_html(study: Study, progress: Progress = SILENT) -> str:
    """The report, as one HTML page. It holds the scenarios whose results are current, and names the others as left out.

    Examples
    --------
    >>> _ = Path("report.html").write_text(export.report_html(study), encoding="utf-8")
    """
    study = study.afresh()
    shown, sections = [result for result in study.results().values() if result.is_current], []
    for index, result in enumerate(shown):
        progress.step(index, len(shown), f"Drawing {result.title}")
        sections.append(_section(result))
    validation = validation_paragraph(study)
    prose = " ".join([validation, *(section["methods"] for section in sections)])
    environment = jinja2.Environment(loader=jinja2.FileSystemLoader(Path(__file__).parent), autoescape=True)
    environment.filters["local"] = lambda notice: notice.statement.replace(f"{study.file.parent.as_posix()}/", "")
    return environment.get_template("report.html").render(
        study=study,
        software=SOFTWARE,
        inventory=", ".join(Path(path).name for path in study.inventory.parts),
        crs=crs_label(study.crs),
        factors=_texts(_factor_table(study, shown), {}),
        summary=_texts(scenario_table(shown).drop(columns=["factors", "data"], errors="ignore"), {}),
        curves=_curves(shown),
        validation=validation,
        caption=map_caption(shown[0].summary.learned_from if shown else None),
        corrections=study.corrections.notices({name for result in shown for name in result.scenario.factors}),
        sections=sections,
        zone_names=ZONE_NAMES,
        left_out=[
            title for name, title in study.scenario_titles.items() if name not in [result.name for result in shown]
        ],
        sources=[reference for citation, reference in SOURCES.items() if citation in prose],
        today=datetime.date.today().isoformat(),
        versions={"LSM Workbench": __version__, "Python": platform.python_version()}
        | {name: metadata.version(name) for name in _LIBRARIES},
    )
