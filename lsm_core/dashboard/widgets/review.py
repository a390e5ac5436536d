"""The check of a study's data, which the Data, Factors and Model pages share."""

from __future__ import annotations

from lsm_core.dashboard.widgets.jobs import computed
from lsm_core.server.jobs import JOBS
from lsm_core.study import Study
from lsm_core.study_setup.review import Review, data_key, review

_REVIEW = "review "


def reviewed(study: Study) -> Review | None:
    """None while the factors are being prepared."""
    key = _REVIEW + data_key(study)
    for job in JOBS.active(study.file):
        if job.key.startswith(_REVIEW) and job.key != key:
            job.stop.set()
    return computed(study, key, "Preparing the factors", lambda progress: review(study, progress))


def known_review(study: Study) -> Review | None:
    """It starts no work."""
    job = JOBS.find(study.file, _REVIEW + data_key(study))
    return job.value if job and job.succeeded else None
