"""A methods paragraph, written from a result's real settings."""

from __future__ import annotations

from lsm_core.methods.base import option_schemas
from lsm_core.sampling.access import BESIDE_METRES
from lsm_core.sampling.gaps import LEAST_EXPECTED, LEAST_SHARE
from lsm_core.study import Study
from lsm_core.study.outcomes import Outcome

SOURCES = {
    "Tang et al. 2020": "Tang et al. 2020. Bulletin of Engineering Geology and the Environment 79, 2235–2254.",
    "Mao et al. 2021": "Mao et al. 2021. Advances in Civil Engineering, article 8846779.",
}
_MENDED = {
    "weights": (
        "In this mended form, ratings are smoothed and summed as logarithms, and the weights are learned against all "
        "landslide-free ground."
    ),
    "groups": (
        "In this mended form of the mapping of Mao et al. 2021, factors are ranked and stretched by their relevance "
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
            f" Any disc with no landslide, where the terrain should give at least {LEAST_EXPECTED} and "
            f"{LEAST_SHARE:.0%} of the inventory, was taken as not searched, and left out of learning and testing."
        )
    if any(access.is_corrected for access in effort.access):
        surveyed += (
            " The background was drawn in proportion to the search effort: a falling curve of observed over expected "
            f"landslides against the distance from access beyond {BESIDE_METRES} m."
        )
    cells = _CELLS[inventory.cells] if study.landslides.has_outlines else "the cell under its point"
    return (
        f"Each landslide weighs the same, and is represented by {cells}.{surveyed} The area "
        "was cut into "
        f"{validation.folds} compact regions with similar numbers of landslides (seed {validation.seed}). Each "
        "region was held "
        "out in turn, everything that depends on the landslides was fitted again, and the region's landslides "
        "were ranked "
        "against its random ground. The 95% interval of the AUC comes from resampling spatial blocks."
    )


def methods_paragraph(study: Study, outcome: Outcome) -> str:
    scenario, metrics = study.scenario(outcome.name), outcome.metrics
    spec, values = scenario.spec, scenario.options.model_dump()
    sentences = [
        f"Method: {scenario.method.title}. {scenario.method.summary}",
        f"The factors were: {', '.join(outcome.titles.values())}.",
    ]
    if metrics.get("form") == "mended":
        sentences += [text for key, text in _MENDED.items() if key in metrics]
    elif "form" in metrics:
        sentences.append("The published form was used, with our own choices where the paper gives none.")
    if "groups" in metrics:
        sentences.append(f"It made {metrics['groups']} groups.")
    if spec.search:
        sentences.append(
            f"The factors were chosen from {len(scenario.factors)} by a search ({spec.search}), repeated inside "
            "each fold."
        )
    words = {True: "yes", False: "no"}
    settings = [
        f"{schema['title'].lower()} = {words[values[name]] if isinstance(values[name], bool) else values[name]}"
        for name, schema in option_schemas(scenario.method.options_type).items()
        if values[name] not in (None, {}) and name not in ("as_published", "choices", "grouping")
    ]
    settings += [
        f"breaks of {outcome.titles[name]} = {breaks}"
        for name in outcome.titles
        if "breaks" in values and (breaks := study.library.specs[name].breaks)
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
