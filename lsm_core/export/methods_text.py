"""A methods paragraph, written from a result's real settings."""

from __future__ import annotations

from lsm_core.sampling.access import BESIDE_METRES
from lsm_core.sampling.gaps import LEAST_EXPECTED, LEAST_SHARE
from lsm_core.study import Result, Study

SOURCES = {
    "Tang et al. 2020": "Tang et al. 2020. Bulletin of Engineering Geology and the Environment 79, 2235–2254.",
    "Mao et al. 2021": "Mao et al. 2021. Advances in Civil Engineering, article 8846779.",
}
_IMPROVED = {
    "weights": (
        "In this improved form, ratings are smoothed and summed as logarithms, and the weights are learned against all "
        "background cells that have no landslide."
    ),
    "groups": (
        "In this improved form of the mapping of Mao et al. 2021, factors are ranked and stretched by their relevance "
        "before grouping, and each group's density is by default an empirical Bayes estimate under a Poisson prior."
    ),
}
_CELLS = {"all": "all of its cells", "source": "the top third of its heights", "centre": "its central cell"}


def validation_paragraph(study: Study) -> str:
    validation, inventory = study.spec.validation, study.inventory
    surveyed = " Models learned and were judged only where landslides had been looked for." * bool(inventory.surveyed)
    effort = study.corrections.effort
    if effort.gaps is not None:
        surveyed += (
            " Gaps in the inventory were left out of training and testing. A gap is a circle that has no landslide, "
            f"although its terrain should have at least {LEAST_EXPECTED} landslides and {LEAST_SHARE:.0%} of the "
            "inventory."
        )
    if any(access.is_corrected for access in effort.access):
        surveyed += (
            " The background was drawn in proportion to the search effort: a falling curve of observed over expected "
            f"landslides against the distance from access beyond {BESIDE_METRES} m."
        )
    cells = _CELLS[inventory.cells] if study.landslides.has_outlines else "the cell under its point"
    return (
        f"Each landslide weighs the same, and is represented by {cells}.{surveyed} For spatial cross-validation, the "
        f"area was cut into {validation.folds} compact parts (folds) with similar numbers of landslides (seed "
        f"{validation.seed}). Each fold was held out in turn, the model was fitted again, and the fold's landslides "
        "were ranked against its background cells. The 95% interval of the AUC comes from resampling spatial blocks."
    )


def methods_paragraph(result: Result) -> str:
    scenario, summary, titles = result.scenario, result.summary, result.factor_titles
    spec, values = scenario.spec, scenario.options.model_dump()
    sentences = [
        f"Method: {scenario.method.title}. {scenario.method.summary}",
        f"The factors were: {'; '.join(titles.values())}.",
    ]
    if scenario.as_published:
        sentences.append("The published form was used, with our own choices where the paper gives none.")
    elif summary.form:
        sentences += [text for key, text in _IMPROVED.items() if getattr(summary, key)]
    if summary.groups:
        sentences.append(f"It made {summary.groups} groups.")
    if spec.search:
        sentences.append(
            f"The factors were chosen from {len(scenario.factors)} by a search ({spec.search}), repeated inside "
            "each fold."
        )
    words = {True: "yes", False: "no"}
    settings = [
        f"{schema['title'].lower()} = {words[values[name]] if isinstance(values[name], bool) else values[name]}"
        for name, schema in scenario.options.schemas().items()
        if values[name] not in (None, {}) and name not in ("as_published", "choices", "grouping")
    ]
    settings += [
        f"breaks of {titles[name]} = {breaks}"
        for name in titles
        if "breaks" in values and (breaks := result.study.library.specs[name].breaks)
    ]
    zones = {
        "natural": "natural breaks",
        "quantile": "equal areas",
        "landslides": (
            f"target shares of held-out landslides ({', '.join(f'{share:.0%}' for share in spec.zone_shares)})"
        ),
        "breaks": f"set susceptibilities ({', '.join(f'{share:.0%}' for share in spec.zone_breaks)})",
    }
    return " ".join(
        [
            *sentences,
            f"Settings: {'; '.join([*settings, f'seed = {spec.seed}'])}.",
            f"Zones were cut at {zones[scenario.zones]}.",
        ]
    )
