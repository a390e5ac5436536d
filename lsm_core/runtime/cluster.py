"""Runs block functions on dask.distributed, if a scheduler is named, and else on this machine's threads.

Workers read the cache and the source files themselves, so they must see them at the same paths.
"""

from __future__ import annotations

from collections import deque
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any, TypeVar

from threadpoolctl import threadpool_limits

from lsm_core.errors import InputError
from lsm_core.runtime.progress import Progress, check_cancelled
from lsm_core.runtime.threads import as_worker, map_in_order

Item = TypeVar("Item")
Output = TypeVar("Output")

_CONNECT_SECONDS = 10
_client: ContextVar[Any] = ContextVar("client", default=None)


@contextmanager
def using_scheduler(address: str | None) -> Iterator[None]:
    if not address:
        yield
        return
    try:
        from distributed import Client
    except ImportError:
        raise InputError('A scheduler needs dask.distributed. Install it with: pip install ".[cluster]"') from None
    try:
        client = Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(f"{address}: no Dask scheduler answers here. Start one, or check the address.") from error
    token = _client.set(client)
    try:
        yield
    finally:
        _client.reset(token)
        client.close()


def map_blocks(function: Callable[[Item], Output], items: Sequence[Item], progress: Progress) -> Iterator[Output]:
    """Like `map_in_order`. Only a few blocks are in flight, so no process ever holds the whole grid."""
    client = _client.get()
    if client is None:
        yield from map_in_order(function, items, progress)
        return
    threads = sum(client.nthreads().values())
    if not threads:
        raise InputError("The Dask scheduler has no workers. Start some with `dask worker`.")
    # Sent once, as a task and not as scattered data, so that it can be made again if its worker dies.
    shared = client.submit(_unwrap, _Parcel(function), pure=False)
    waiting: deque[Any] = deque()
    submitted = 0
    for done in range(1, len(items) + 1):
        while submitted < len(items) and len(waiting) < 2 * threads:
            waiting.append(client.submit(_call, shared, _Parcel(items[submitted]), pure=False))
            submitted += 1
        yield _awaited(waiting.popleft())
        progress.report(done / len(items))


class _Parcel:
    """Keeps Dask from looking inside for tasks."""

    def __init__(self, content: Any) -> None:
        self.content = content


def _unwrap(parcel: _Parcel) -> Any:
    return parcel.content


def _call(function: Callable[[Any], Output], item: _Parcel) -> Output:
    as_worker()
    threadpool_limits(1, "blas")
    return function(item.content)


def _awaited(future: Any) -> Any:
    while True:
        try:
            return future.result(timeout=0.5)
        except TimeoutError:
            check_cancelled()
        except FileNotFoundError as error:
            raise InputError(
                f"A Dask worker cannot see {error.filename}. Put the workspace (LSM_HOME) and the data on a disk that "
                "all workers share."
            ) from error
