"""Adds, renames and deletes the scenarios of a study file."""

from __future__ import annotations

from lsm_core.errors import InputError
from lsm_core.schema import ScenarioSpec, is_scenario_name
from lsm_core.storage.workspace import folder_name
from lsm_core.study import Study


def _settings(spec: ScenarioSpec) -> dict[str, object]:
    return spec.model_dump(exclude={"title", "factors"}) | {"factors": sorted(spec.factors or ())}


def add_scenario(study: Study, spec: ScenarioSpec, suggested_title: str) -> str:
    """Returns the scenario's name. Settings that a scenario already has, with no new title, make no second one."""
    study.checked_scenario("new", spec)
    for name, existing in study.spec.scenarios.items():
        if _settings(existing) == _settings(spec) and spec.title in (None, existing.title):
            return name
    with study.editing() as document:
        document.setdefault("scenarios", {})
        scenarios = document["scenarios"]
        titles = {table.get("title", name) for name, table in scenarios.items()}
        wanted = spec.title or suggested_title
        title = next(
            title for title in (wanted, *(f"{wanted} ({number})" for number in range(2, 10_000))) if title not in titles
        )
        stem = folder_name(title) if is_scenario_name(folder_name(title)) else "scenario"
        taken = {name.lower() for name in scenarios}
        name = next(name for name in (stem, *(f"{stem}-{number}" for number in range(2, 10_000))) if name not in taken)
        scenarios[name] = {"title": title, "method": spec.method} | spec.model_copy(update={"title": None}).plain()
    return name


def rename_scenario(study: Study, name: str, title: str) -> None:
    """Only the title changes, so results and scripts keep finding the scenario."""
    if not title.strip():
        raise InputError("A scenario needs a name. Type one.")
    with study.editing() as document:
        document.setdefault("scenarios", {})
        document["scenarios"].setdefault(name, {})
        document["scenarios"][name]["title"] = title.strip()


def delete_scenario(study: Study, name: str) -> None:
    with study.editing() as document:
        document.get("scenarios", {}).pop(name, None)
    study.results.delete(name)
