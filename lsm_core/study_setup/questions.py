"""What the contents of the files left open, with what each answer would give."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

from lsm_core.errors import AmbiguousFileError, InputError
from lsm_core.storage.study_file import Document, table_of, update
from lsm_core.study import Study
from lsm_core.study_setup import roles, signs
from lsm_core.study_setup.changes import Edit
from lsm_core.study_setup.guessing import Guesser
from lsm_core.study_setup.inventory_edits import set_file_keys
from lsm_core.study_setup.items import Item
from lsm_core.text import counted


@dataclass(frozen=True)
class Question:
    """`answers` has the edit for each outcome."""

    text: str
    answers: list[tuple[str, Edit]]


def role_questions(study: Study, items: Sequence[Item]) -> list[Question]:
    """Which file is the elevation model, and which holds the landslides."""

    def give(chosen: list[Item], role: str, others: list[Item], key: str, document: Document) -> None:
        for item in chosen:
            roles.Roles(document, items, study.library.sources).change(item, role)
        document.get("undecided", {}).pop(key, None)
        if not document.get("undecided", True):
            del document["undecided"]
        Guesser(document, items, study.library.sources).add_factors([item for item in others if item not in chosen])

    found, uses = [], {item.identity: roles.use_of(item, study.spec) for item in items}
    if heights := _possible_elevations(study, items):
        answers: list[tuple[str, Edit]] = [
            (f"{item.label}: {item.facts['as_heights']}", partial(give, [item], "elevation", [], "elevation"))
            for item in heights
        ]
        answers.append(("None is. The map will use no slope or other terrain", partial(give, [], "", [], "elevation")))
        found.append(Question("Which file is the elevation model?", answers))
    files = [item for item in items if item.place in study.spec.undecided.landslides and not item.fault]
    files = [item for item in files if uses[item.identity].role == "unused"]
    if files and not study.has_inventory:
        choices = {f"{item.label}: {counted(signs.landslide_count(item), 'landslide')}": [item] for item in files}
        if len(files) > 1:
            choices[f"All of them: {counted(sum(map(signs.landslide_count, files)), 'landslide')}"] = files
        answers = [
            (text, partial(give, chosen, "more_landslides", files, "landslides")) for text, chosen in choices.items()
        ]
        found.append(Question("Which file holds the landslides?", answers))
    return found


def _possible_elevations(study: Study, items: Sequence[Item]) -> list[Item]:
    try:
        names = study.possible_elevations
    except InputError:
        return []
    firsts = (next((item for item in items if name in roles.use_of(item, study.spec).factors), None) for name in names)
    return [item for item in firsts if item and item.form == "raster"]


def answer_for_file(
    study: Study, items: Sequence[Item], question: AmbiguousFileError, factor: str | None, keys: dict[str, object]
) -> None:
    """`factor` is the one whose file raised the question, or None for the inventory."""
    with study.editing() as document:
        if factor is None:
            set_file_keys(document, question.path or next(iter(study.inventory.parts)), keys)
            return
        factor = study.library.specs[factor].source or factor
        update(table_of(document, "factors", factor), keys)
        for item in items:
            if factor in (use := roles.use_of(item, study.spec)).factors and study.spec.factors[factor].path:
                roles.set_reading(document, item, use, keys)


def factor_asked_about(study: Study, fault: InputError) -> str | None:
    """For a fault that was met while the grid was planned."""
    path = fault.path if isinstance(fault, AmbiguousFileError) else None
    return next((name for name, spec in study.spec.factors.items() if path in spec.files), None)
