"""Long work, run in the background through one queue. Jobs outlive a reload of the page."""

from __future__ import annotations

import logging
import threading
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from lsm_core.errors import InputError, LimitError, as_input_error
from lsm_core.runtime.limits import is_serving
from lsm_core.runtime.progress import CancelledError, Progress
from lsm_core.storage.cache import LONGEST_JOB_SECONDS

_REMEMBERED = 40
# Work that nobody asked for by name waits this long after its person's last job, while that job's map is drawn.
_PAUSE_SECONDS = 2
# On a server for others:
_REMEMBERED_EACH, _REMEMBERED_IN_ALL = 12, 120
_MOST_WAITING_EACH = 30
_LANES, _SLOW_LANES = 2, 2
_SLOW_SECONDS = 15


@dataclass(eq=False)
class Job:
    """`person` is a workspace's folder, and `owner` a study in it. It ends with a `value`, a `fault`, or cancelled."""

    person: Path
    owner: object
    key: str
    title: str
    work: Callable[[Progress], Any]
    can_wait: bool = False
    share: float = 0.0
    label: str = "Waiting for its turn"
    value: Any = None
    fault: InputError | None = None
    started: float = 0.0
    watched: float = field(default_factory=time.monotonic)
    stop: threading.Event = field(default_factory=threading.Event)
    ended: threading.Event = field(default_factory=threading.Event)

    @property
    def is_active(self) -> bool:
        return not (self.ended.is_set() or self.stop.is_set())

    @property
    def succeeded(self) -> bool:
        return self.ended.is_set() and self.value is not None

    def run(self) -> None:
        try:
            self.value = self.work(Progress(self._report, self.stop).part(0, 1, "Starting"))
        except CancelledError:
            pass
        except (InputError, OSError) as error:
            self.fault = as_input_error(error).with_traceback(None)
        except BaseException as error:  # A panic in a compiled library is no Exception.
            logging.getLogger(__name__).exception("The job %s failed.", self.title)
            self.fault = unexpected(error)
        finally:
            self.ended.set()

    def _report(self, share: float, label: str) -> None:
        self.share, self.label = max(self.share, min(share, 1.0)), label


def unexpected(error: BaseException) -> InputError:
    if isinstance(error, MemoryError):
        return InputError(
            "The computer ran out of memory. Close other programs, or set a larger cell size. Earlier work is intact."
        )
    return InputError(
        f"LSM Workbench met a fault of its own ({type(error).__name__}). Earlier work is intact; the terminal has "
        "the details."
    )


class JobQueue:
    """Each person has one job running at a time, since it uses all cores. People take turns.

    A slow job moves to a lane of its own, so that it holds up nobody's quick one.
    """

    def __init__(self) -> None:
        self._jobs: dict[tuple[object, str], Job] = {}
        self._waiting: list[Job] = []
        self._running: list[Job] = []
        self._last_ended: dict[Path, float] = {}
        self._changed = threading.Condition()
        threading.Thread(target=self._dispatch, name="lsm-jobs", daemon=True).start()

    def submit(self, job: Job) -> Job:
        """Asking again for work that is under way gives the same job."""
        with self._changed:
            if (same := self.find(job.owner, job.key)) and same.is_active:
                same.can_wait &= job.can_wait
                return same
            if (
                is_serving()
                and sum(other.person == job.person and other.is_active for other in self._waiting) >= _MOST_WAITING_EACH
            ):
                raise LimitError(f"You have {_MOST_WAITING_EACH} jobs waiting. Let some end, or cancel them.")
            self._jobs.pop((job.owner, job.key), None)
            self._jobs[job.owner, job.key] = job
            self._waiting.append(job)
            own = [other for other in self._finished() if other.person == job.person]
            self._forget(own[: -(_REMEMBERED_EACH if is_serving() else _REMEMBERED)])
            self._forget(self._finished()[:-_REMEMBERED_IN_ALL])
            self._changed.notify()
        return job

    def find(self, owner: object, key: str) -> Job | None:
        if job := self._jobs.get((owner, key)):
            job.watched = time.monotonic()
        return job

    def drop(self, owner: object, key: str) -> None:
        """Stop a job, and forget its value or its fault."""
        with self._changed:
            if job := self._jobs.pop((owner, key), None):
                job.stop.set()

    def active(self, owner: object) -> list[Job]:
        """The one that is running comes first."""
        jobs = [job for job in list(self._jobs.values()) if job.owner == owner and job.is_active]
        return sorted(jobs, key=lambda job: (not job.started, job.can_wait))

    def busy(self) -> set[Path]:
        with self._changed:
            return {job.person for job in (*self._waiting, *self._running)}

    def forget_unwatched(self) -> None:
        with self._changed:
            self._forget([job for job in self._finished() if time.monotonic() - job.watched > LONGEST_JOB_SECONDS])

    def forget_values(self, person: Path) -> bool:
        """Returns whether there were any."""
        with self._changed:
            jobs = [job for job in self._finished() if job.person == person and job.succeeded]
            self._forget(jobs)
        return bool(jobs)

    def _finished(self) -> list[Job]:
        return sorted((job for job in self._jobs.values() if not job.is_active), key=lambda job: job.watched)

    def _forget(self, jobs: list[Job]) -> None:
        for job in jobs:
            del self._jobs[job.owner, job.key]

    def _dispatch(self) -> None:
        with self._changed:
            while True:
                self._stop_overdue()
                while job := self._next():
                    self._waiting.remove(job)
                    self._running.append(job)
                    job.started = time.monotonic()
                    threading.Thread(target=self._run, args=(job,), name="lsm-job", daemon=True).start()
                self._changed.wait(0.1 if self._waiting or self._running else None)

    def _stop_overdue(self) -> None:
        for job in self._running if is_serving() else ():
            if time.monotonic() - job.started > LONGEST_JOB_SECONDS and job.is_active:
                job.fault = LimitError(
                    f"A job on this server may take {LONGEST_JOB_SECONDS / 60:g} minutes. Choose fewer factors, a "
                    "quicker method or larger cells, or run the study on your own computer."
                )
                job.stop.set()

    def _next(self) -> Job | None:
        now, occupied = time.monotonic(), {job.person for job in self._running}
        for job in [job for job in self._waiting if job.stop.is_set()]:
            self._waiting.remove(job)
            job.ended.set()
        slow = sum(now - job.started > _SLOW_SECONDS for job in self._running)
        if len(self._running) >= _LANES + min(slow, _SLOW_LANES):
            return None
        ready = [
            job
            for job in self._waiting
            if job.person not in occupied
            and not (job.can_wait and now - self._last_ended.get(job.person, 0) < _PAUSE_SECONDS)
        ]
        return min(ready, key=lambda job: (job.can_wait, self._last_ended.get(job.person, 0)), default=None)

    def _run(self, job: Job) -> None:
        job.run()
        with self._changed:
            self._running.remove(job)
            self._last_ended[job.person] = job.watched = time.monotonic()
            self._changed.notify()


JOBS = JobQueue()
