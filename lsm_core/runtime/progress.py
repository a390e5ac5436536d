"""Progress reports, which are also the points at which work can be cancelled."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, replace
from threading import Event


class CancelledError(Exception):
    """The user stopped the work."""


@dataclass(frozen=True)
class Progress:
    """A span of a progress bar. `listener` gets the share done (0 to 1) and the step's label."""

    listener: Callable[[float, str], None] | None = None
    stop: Event | None = None
    start: float = 0.0
    end: float = 1.0
    label: str = ""

    def report(self, share: float) -> None:
        self.check()
        if self.listener:
            self.listener(self._at(share), self.label)

    def check(self) -> None:
        if self.stop and self.stop.is_set():
            raise CancelledError

    def part(self, start: float, end: float, label: str | None = None) -> Progress:
        """The span of one step, announced at once."""
        part = replace(self, start=self._at(start), end=self._at(end), label=label or self.label)
        part.report(0)
        return part

    def step(self, index: int, count: int, label: str | None = None) -> Progress:
        return self.part(index / count, (index + 1) / count, label)

    def _at(self, share: float) -> float:
        return self.start + share * (self.end - self.start)


SILENT = Progress()
_current = ContextVar("progress", default=SILENT)


@contextmanager
def cancellable(progress: Progress) -> Iterator[None]:
    """Within this block, `check_cancelled` heeds `progress`, so deep loops can stop without being handed it."""
    token = _current.set(progress)
    try:
        yield
    finally:
        _current.reset(token)


def check_cancelled() -> None:
    _current.get().check()
