"""Long work, run in the background through one queue. Jobs outlive a reload of the page."""

from __future__ import annotations

import logging
import threading
from collections.abc import Callable
from dataclasses import dataclass, field
from queue import SimpleQueue
from typing import Any

from lsm_core.errors import InputError, explain
from lsm_core.runtime.progress import CancelledError, Progress

_REMEMBERED = 40


@dataclass
class Job:
    """`owner` is the study that the job belongs to. It ends with a `value`, a `fault`, or cancelled."""

    owner: object
    key: str
    title: str
    work: Callable[[Progress], Any]
    share: float = 0.0
    label: str = "Waiting"
    value: Any = None
    fault: str = ""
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
            self.fault = explain(error)
        except Exception as error:
            logging.getLogger(__name__).exception("The job %s failed.", self.title)
            self.fault = unexpected(error)
        finally:
            self.ended.set()

    def _report(self, share: float, label: str) -> None:
        self.share, self.label = max(self.share, min(share, 1.0)), label


def unexpected(error: BaseException) -> str:
    if isinstance(error, MemoryError):
        return (
            "The computer ran out of memory. Close other programs, or set a larger cell size. Earlier work is intact."
        )
    return (
        f"LSM Workbench met a fault of its own ({type(error).__name__}). Earlier work is intact; the terminal has "
        "the details."
    )


class JobQueue:
    """One job runs at a time, since each uses all cores."""

    def __init__(self) -> None:
        self._jobs: dict[tuple[object, str], Job] = {}
        self._waiting: SimpleQueue[Job] = SimpleQueue()
        self._lock = threading.Lock()
        threading.Thread(target=self._serve, name="lsm-jobs", daemon=True).start()

    def submit(self, owner: object, key: str, title: str, work: Callable[[Progress], Any]) -> Job:
        """Asking again for work that is under way gives the same job."""
        with self._lock:
            job = self._jobs.pop((owner, key), None)
            if not (job and job.is_active):
                job = Job(owner, key, title, work)
                self._waiting.put(job)
            self._jobs[owner, key] = job
            for old in [old for old, other in self._jobs.items() if not other.is_active][:-_REMEMBERED]:
                del self._jobs[old]
        return job

    def find(self, owner: object, key: str) -> Job | None:
        return self._jobs.get((owner, key))

    def active(self, owner: object) -> list[Job]:
        return [job for job in list(self._jobs.values()) if job.owner == owner and job.is_active]

    def _serve(self) -> None:
        while True:
            self._waiting.get().run()


JOBS = JobQueue()
