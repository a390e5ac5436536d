"""The `lsm` command. Each subcommand imports only what it uses, so that `lsm --help` is quick."""

from __future__ import annotations

import json
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

import lsm_core
from lsm_core.errors import InputError, explain
from lsm_core.runtime.progress import Progress

if TYPE_CHECKING:
    from lsm_core.storage.results import Result

commands = typer.Typer(
    help="Landslide susceptibility mapping.",
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
)
StudyArgument = Annotated[Path, typer.Argument(help="A study.toml, or its folder.", show_default=False)]


@commands.command()
def app(
    study: Annotated[Path | None, typer.Argument(help="A study to open.", show_default=False)] = None,
    port: Annotated[int | None, typer.Option(min=1, max=65535, help="Default: the first free one from 8501.")] = None,
    serve: Annotated[bool, typer.Option("--serve", help="Host for others, each in a private space.")] = False,
    address: Annotated[
        str | None, typer.Option(help="Default: 127.0.0.1, and with --serve all. Any but loopback implies --serve.")
    ] = None,
    prefix: Annotated[str | None, typer.Option(help="Serve under this path, such as /landslides.")] = None,
) -> None:
    """Start the dashboard."""
    from lsm_core.dashboard.launch import launch

    launch(study, port, serve, address, prefix)


@commands.command()
def run(
    study: StudyArgument,
    out: Annotated[Path, typer.Option(help="Each scenario's files go in a folder of its name here.")],
    scenario: Annotated[str | None, typer.Option(help="Run only this scenario.")] = None,
    validation: Annotated[bool, typer.Option(help="Measure the AUC by spatial cross-validation.")] = True,
    index: Annotated[bool, typer.Option("--index", help="Also write the method's own index, as index.tif.")] = False,
    scheduler: Annotated[str | None, typer.Option(help="The address of a Dask scheduler to work on.")] = None,
) -> None:
    """Run a study's scenarios and write their maps."""
    opened = lsm_core.open_study(study)
    said: set[str] = set()
    for name in [opened.scenario(scenario).name] if scenario else opened.scenarios:
        with _progress_bar(name) as progress:
            result = opened.run(name, validation, index=index, scheduler=scheduler, progress=progress)
        for notice in (result.details["account"], *result.metrics["notices"]):
            if notice not in said:
                typer.echo(notice, err=True)
                said.add(notice)
        typer.echo(f"{name}: {_summary(result)} -> {result.save(out / name)}")


@commands.command()
def inspect(
    file: Annotated[Path, typer.Argument(help="A raster, a vector file, a table or a zip.", show_default=False)],
    as_json: Annotated[bool, typer.Option("--json", help="Print JSON.")] = False,
) -> None:
    """Say how a file is read."""
    from lsm_core.drafting import inspection
    from lsm_core.readers.sources import Sources
    from lsm_core.storage.workspace import Workspace

    cache = Workspace.default().cache
    facts = inspection.inspect(Sources(Path.cwd(), cache).find(file.as_posix()), cache)
    typer.echo(json.dumps(facts, indent=1) if as_json else inspection.report(facts))


@commands.command()
def init(folder: Annotated[Path, typer.Argument(help="A folder of data files.", show_default=False)]) -> None:
    """Write a study.toml for a folder of files."""
    from lsm_core.drafting.intake import initialise
    from lsm_core.drafting.review import draft_report
    from lsm_core.storage.workspace import Workspace

    items = initialise(folder.resolve(), Workspace.default())
    typer.echo(draft_report(lsm_core.open_study(folder), items))
    typer.echo(f'Wrote {folder / "study.toml"}. Check it, then: lsm run "{folder}" --out results')


@commands.command()
def sample(folder: Annotated[Path, typer.Argument(help="A new or empty folder.", show_default=False)]) -> None:
    """Copy the built-in example study, which is synthetic."""
    from lsm_core.storage.workspace import copy_example

    copy_example(folder)
    typer.echo(f'Copied the synthetic example to {folder}. Try: lsm run "{folder}" --out results')


@commands.command()
def report(study: StudyArgument, out: Annotated[Path, typer.Option(help="The HTML file to write.")]) -> None:
    """Write the report. Scenarios with no current, validated result are run first."""
    from lsm_core.export.report import report_html
    from lsm_core.storage.files import write_text
    from lsm_core.storage.outputs import check_replaceable

    opened = lsm_core.open_study(study)
    check_replaceable(out, ".html")
    for name in opened.scenarios:
        result = opened.result(name)
        if not (result and result.auc is not None and opened.is_current(name, result)):
            with _progress_bar(name) as progress:
                opened.run(name, progress=progress)
    write_text(out, report_html(opened))
    typer.echo(f"Wrote {out}")


@commands.command()
def apply(
    study: StudyArgument,
    to: Annotated[Path, typer.Option(help="A study of the other area, with factors of the same names.")],
    out: Annotated[Path, typer.Option(help="The folder for the maps.")],
    scenario: Annotated[str | None, typer.Option(help="Default: the first.")] = None,
    same_codes: Annotated[
        list[str] | None,
        typer.Option(help="A factor whose class codes mean the same in both studies. Repeat it for each such factor."),
    ] = None,
) -> None:
    """Map another area with a fitted scenario, and mark the ground that it does not apply to."""
    from lsm_core.factors.standing_in import UnmatchedClassesError
    from lsm_core.study.applying import UNTESTED, apply_to
    from lsm_core.study.insight import Insight, Refit

    opened, other = lsm_core.open_study(study), lsm_core.open_study(to)
    name = opened.scenario(scenario).name
    with _progress_bar(name) as progress:
        insight = Insight.of(Refit.of(opened, name, progress.part(0, 0.2)), progress.part(0.2, 0.6))
        try:
            applied = apply_to(insight, other, same_codes=same_codes or (), progress=progress.part(0.6, 1))
        except UnmatchedClassesError as error:
            raise InputError(
                f"{other.file}: {error} If the codes do mean the same, add --same-codes {error.old.name}."
            ) from None
    for notice in (*applied.notices, UNTESTED):
        typer.echo(notice)
    typer.echo(
        f"{applied.outside_share:.0%} of the cells are unlike any that the model learned from -> {applied.save(out)}"
    )


def _summary(result: Result) -> str:
    from lsm_core.study.notices import sloping_auc

    metrics = result.metrics
    parts = ["synthetic data"] if metrics.get("synthetic") else []
    parts.append(f"{metrics['cells']:,} cells")
    if result.auc is not None:
        low, high = metrics["auc_interval"]
        parts.append(f"AUC {result.auc:.3f} (95% interval {low:.3f} to {high:.3f})")
    if (sloping := sloping_auc(metrics)) is not None:
        parts.append(f"on sloping ground {sloping:.3f}")
    if "slope_auc" in metrics:
        parts.append(f"slope alone {metrics['slope_auc']:.3f}")
    if metrics["surveyed_share"] < 0.995:
        parts.append(f"{metrics['surveyed_share']:.0%} of the area counts as searched")
    return ", ".join(parts)


@contextmanager
def _progress_bar(name: str) -> Iterator[Progress]:
    if not sys.stderr.isatty():
        steps = [""]

        def log(share: float, label: str) -> None:
            if label and label != steps[-1]:
                steps.append(label)
                typer.echo(f"{name}: {share:4.0%} {label}", err=True)

        yield Progress(log)
        return
    from rich import console, progress

    columns = (
        progress.BarColumn(),
        progress.TaskProgressColumn(),
        progress.TextColumn("{task.description}", markup=False),
    )
    with progress.Progress(*columns, console=console.Console(stderr=True), transient=True) as bar:
        task = bar.add_task(name, total=1)
        yield Progress(lambda share, label: bar.update(task, completed=share, description=f"{name}: {label}"))


def main() -> None:
    try:
        commands()
    except (InputError, OSError) as error:
        typer.echo(f"Error: {explain(error)}", err=True)
        sys.exit(2)
