"""Says what each file was taken for, and why any was passed over."""

from __future__ import annotations

from collections.abc import Sequence

from lsm_core.errors import AmbiguousFileError, InputError
from lsm_core.storage.study_file import read_document
from lsm_core.study import Study
from lsm_core.study_setup.guessing import Guesser
from lsm_core.study_setup.inspection import summary
from lsm_core.study_setup.items import Item, passed_over, short_path, study_folders
from lsm_core.study_setup.questions import role_questions
from lsm_core.study_setup.review import elevation_of, review
from lsm_core.study_setup.roles import ROLE_TITLES, use_of


def unused_reasons(study: Study, items: Sequence[Item]) -> dict[str, str]:
    """By the items' identities. One that only the user has set aside has none."""
    guesser = Guesser(read_document(study.file), items, study.library.sources)
    asked = [] if study.has_inventory else study.spec.undecided.landslides
    unused = [item for item in guesser.items if item.identity not in guesser.used and item.place not in asked]
    return {item.identity: reason for item in unused if (reason := guesser.guess(item).reason)}


def other_files(study: Study) -> dict[str, str]:
    """By name, why each of the other files in the study's folders is no data."""
    sources = study.library.sources
    found = (passed_over(folder, sources) for folder in study_folders(study.spec, sources))
    return {short_path(name): reason for each in found for name, reason in each.items()}


def draft_report(study: Study, items: list[Item]) -> str:
    """For `lsm init`. It ends with what the user has yet to settle."""
    elevation, reasons = elevation_of(study), unused_reasons(study, items)
    lines: list[object] = []
    for item in items:
        role = ROLE_TITLES[use_of(item, study.spec, elevation).role]
        why = f", because {reasons[item.identity]}." if item.identity in reasons else ""
        lines.append(f"Not read: {item.fault}" if item.fault else f"{item.label}: {role} ({summary(item.facts)}){why}")
    lines += [f"{name}: passed over, because {reason}." for name, reason in other_files(study).items()]
    found = review(study, wanted=study.spec.factors)
    lines += [*found.notices, *filter(None, [found.account])]
    if found.effort:
        lines += study.corrections.notices(found.ready)
    questions = role_questions(study, items)
    for question in questions:
        lines += [f"Question: {question.text}", *(f"  - {outcome}" for outcome, _ in question.answers)]
    faults = [found.grid_fault, *found.faults.values(), found.inventory_fault]
    try:
        study.check_decided()
    except InputError as error:
        faults.append(error)
    for fault in filter(None, faults):
        lines.append(f"{'Question' if isinstance(fault, AmbiguousFileError) else 'To settle'}: {fault}")
    return "\n".join(dict.fromkeys(map(str, lines)))
