"""Runs independent pieces of work on all cores. Results never depend on the number of threads."""

import os
import threading
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextvars import copy_context
from typing import TypeVar

from lsm_core.runtime.progress import SILENT, Progress, check_cancelled

Item = TypeVar("Item")
Output = TypeVar("Output")

# Each thread holds a block, so the cap bounds memory on very large machines.
_MOST_THREADS = 16
_thread = threading.local()


def as_worker() -> None:
    """Marks this thread as one of many, so that it starts no threads of its own."""
    _thread.is_worker = True


def thread_count() -> int:
    if getattr(_thread, "is_worker", False):
        return 1
    return max(1, int(os.environ.get("LSM_THREADS") or min(os.cpu_count() or 1, _MOST_THREADS)))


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
