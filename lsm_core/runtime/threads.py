"""Runs independent pieces of work on all cores. Results never depend on the number of threads."""

import threading
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from contextvars import copy_context
from functools import cache
from typing import TypeVar

from threadpoolctl import threadpool_limits

from lsm_core.runtime.limits import setting
from lsm_core.runtime.progress import SILENT, Progress, cancellable, check_cancelled

Item = TypeVar("Item")
Output = TypeVar("Output")

# Each thread holds a block, so the cap bounds memory on very large machines.
_MOST_THREADS = 16
_thread = threading.local()


class _OneBlasThread:
    """The setting belongs to the process, so it is undone only when the last piece of work has ended."""

    def __init__(self) -> None:
        self._lock, self._users, self._undo = threading.Lock(), 0, ExitStack()

    def __enter__(self) -> None:
        with self._lock:
            self._undo.enter_context(threadpool_limits(1, "blas"))
            self._users += 1

    def __exit__(self, *_: object) -> None:
        with self._lock:
            self._users -= 1
            if not self._users:
                self._undo.close()


_one_blas_thread = _OneBlasThread()


@contextmanager
def working(progress: Progress) -> Iterator[None]:
    """A sum that BLAS splits over threads rounds differently with their number, so only our own threads are used."""
    with _one_blas_thread, cancellable(progress):
        yield


def as_worker() -> None:
    """Marks this thread as one of many, so that it starts no threads of its own."""
    _thread.is_worker = True


def thread_count() -> int:
    if getattr(_thread, "is_worker", False):
        return 1
    return max(1, int(setting("LSM_THREADS", _usable_cores())))


@cache
def _usable_cores() -> int:
    from joblib import cpu_count  # It heeds affinity and a container's limits, which os.cpu_count does not.

    return min(int(cpu_count()), _MOST_THREADS)


def map_in_order(
    function: Callable[[Item], Output], items: Sequence[Item], progress: Progress = SILENT
) -> Iterator[Output]:
    """Yield `function(item)` for each item, with only a few results waiting at any time."""
    threads = min(thread_count(), len(items))
    outputs = map(function, items) if threads <= 1 else _on_threads(function, items, threads)
    for done, output in enumerate(outputs, 1):
        check_cancelled()
        progress.report(done / len(items))
        yield output


def _on_threads(function: Callable[[Item], Output], items: Sequence[Item], threads: int) -> Iterator[Output]:
    pool = ThreadPoolExecutor(threads, initializer=as_worker)
    waiting: deque[Future[Output]] = deque()
    try:
        for item in items:
            waiting.append(pool.submit(copy_context().run, function, item))
            if len(waiting) > threads + 1:
                yield waiting.popleft().result()
        while waiting:
            yield waiting.popleft().result()
    finally:
        pool.shutdown(cancel_futures=True)


def chunks(length: int, size: int) -> list[slice]:
    return [slice(start, min(start + size, length)) for start in range(0, length, size)]
