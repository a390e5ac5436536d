"""The sentences that say what a map shows, what was corrected in its data, and why it may have failed."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np

from lsm_core.factors.library import SLOPING_DEGREES
from lsm_core.sampling.access import BESIDE_METRES, Falloff
from lsm_core.sampling.effort import Access
from lsm_core.sampling.leakage import Leak

CHANCE = "This map cannot be told from chance. Do not rely on it."
_MUCH_AUC = 0.05
_FEW_LANDSLIDES = 40
_START = "by where landslides tend to start"
_LEARNED = {
    "points": (_START, "the landslides' points"),
    "source": (_START, "the highest third of each landslide"),
    "all": ("by where landslides tend to lie", "whole landslides, with their tracks and deposits"),
    "centre": ("by where landslides tend to lie", "the centre of each landslide"),
}
_LEAK_SIGNS: dict[Leak, str] = {
    "same_file": "it is read from the inventory's own file",
    "our_map": "it is a map that LSM Workbench made from landslides",
    "copy": "it has values that occur only at the landslides, as a copy of the inventory has",
    "nearness": "it picks out each known landslide, as a distance to them or their density does",
    "density": "it follows the density of the known landslides too closely",
    "fitted_map": "it peaks on the very cells of the known landslides, as an earlier map made from them does",
}


def what_it_shows(metrics: Mapping[str, Any]) -> str:
    """`learned_from` is "points", or else which cells of an outline stood for it."""
    ranking, learned = _LEARNED.get(metrics.get("learned_from", ""), (_START, ""))
    source = f" It learned from {learned}." * bool(learned)
    return f"This map ranks the ground {ranking}. It does not say how far they run, nor when.{source}"


def map_remark(metrics: Mapping[str, Any], title: str) -> str:
    """What a map's file says of itself."""
    return f"{'Synthetic data. ' * metrics.get('synthetic', False)}{title}. {what_it_shows(metrics)}"


def leak_sentence(title: str, leak: Leak) -> str:
    return (
        f'The factor "{title}" is left out: {_LEAK_SIGNS[leak]}. Such a factor shows where landslides were, and not '
        "where the next will be."
    )


def leak_notice(title: str, leak: Leak) -> str:
    remedy = "" if leak == "same_file" else " If it is independent, say so on the Data page, or set independent = true."
    return leak_sentence(title, leak) + remedy


def gap_sentence(share: float) -> str:
    return (
        f"{share:.0%} of the area has no landslide, although its slopes should have many. It was taken as not "
        "searched: the model does not learn from it and is not tested on it. It is still mapped, and hatched."
    )


def falloff_sentence(title: str, falloff: Falloff) -> str:
    effort = np.array(falloff.effort)
    half = int(np.argmax(effort < 0.5)) or len(effort) - 1
    bands = [half, len(effort) - 1] if effort[-1] < 0.8 * effort[half] else [half]
    amounts = " and ".join(f"{max(effort[band], 0.01):.0%} at {falloff.metres[band]:,.0f} m" for band in bands)
    return (
        f'Reports of landslides fall off with "{title}". Beyond {BESIDE_METRES} m, that was taken as a fall in '
        f"searching, to {amounts}. The background cells were thinned to match, and the factor counts only within "
        f"{BESIDE_METRES} m."
    )


def effort_notices(gap_share: float, accesses: Sequence[Access], title_of: Callable[[str], str]) -> list[str]:
    sentences = [gap_sentence(gap_share)] if gap_share else []
    sentences += [
        falloff_sentence(title_of(access.name), access.falloff)
        for access in accesses
        if access.falloff and access.is_corrected
    ]
    if sentences:
        sentences[-1] += " If it was all searched evenly, say so on the Data page, or set complete = true."
    return sentences


def sloping_auc(metrics: Mapping[str, Any]) -> float | None:
    """The AUC on sloping ground, if it differs enough from the AUC to stand beside it."""
    sloping = metrics.get("auc_sloping")
    return sloping if sloping is not None and abs(metrics["auc"] - sloping) >= _MUCH_AUC else None


def auc_text(metrics: Mapping[str, Any]) -> str:
    sloping = sloping_auc(metrics)
    return f"AUC {metrics['auc']:.3f}" + ("" if sloping is None else f" ({sloping:.3f} on sloping ground)")


def accuracy_notices(metrics: Mapping[str, Any]) -> list[str]:
    if metrics["auc_interval"][0] <= 0.5:
        return [CHANCE, chance_cause(metrics)]
    if (sloping := sloping_auc(metrics)) is None or sloping > metrics["auc"]:
        return []
    no_skill = " Among slopes, the map cannot be told from chance." * (metrics["auc_sloping_interval"][0] <= 0.5)
    return [
        f"On ground of {SLOPING_DEGREES}° or more, the AUC is {sloping:.3f} and not {metrics['auc']:.3f}. The rest "
        f"comes from telling hills from flat ground, which is easy.{no_skill}"
    ]


def chance_cause(metrics: Mapping[str, Any]) -> str:
    slope, count = metrics.get("slope_auc"), metrics["landslides"]
    if count < _FEW_LANDSLIDES:
        cause = f"{count} landslides are too few to learn from and to test on. Add more."
    elif metrics["auc"] >= 0.6:
        cause = "the landslides lie in a few clusters, so the regions disagree. Add landslides from other places."
    elif slope is None:
        cause = "the study has no slope. Add an elevation model, and check that the landslides lie on the hills."
    elif slope >= 0.6:
        is_published = metrics.get("form") == "as published"
        remedy = "Turn off the published form." if is_published else "Use slope, and fewer other factors."
        cause = f"these factors and this method miss what slope alone finds (AUC {slope:.2f}). {remedy}"
    else:
        cause = (
            "the landslides are not on steeper ground than the rest, so they may be in the wrong places. Look at them "
            "on the map. Check their CRS, and whether they mark villages, roads or deposits instead of the slopes."
        )
    return f"The likely cause: {cause}"
