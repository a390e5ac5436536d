"""Decorators for hot loops. Kernels release the GIL, so plain threads use all cores."""

import atexit
import hashlib
import shutil
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path
from threading import RLock
from typing import TypeVar, cast

import numba
import numpy as np
import platformdirs

Function = TypeVar("Function", bound=Callable[..., object])
_PACKAGE = Path(__file__).resolve().parents[1]
_lock = RLock()


@cache
def _cache_folder() -> str:
    """The first place that can be written. Its name changes with any file of kernels.

    Numba notices a change only in a kernel's own file, and would keep callers in other files that hold its old code.
    """
    sources = (file.read_bytes() for file in sorted(_PACKAGE.rglob("*.py")))
    version = hashlib.sha256(b"".join(source for source in sources if b"kernel\ndef " in source.replace(b"\r", b"")))
    for place in (
        numba.config.CACHE_DIR,
        _PACKAGE / "__pycache__",
        platformdirs.user_cache_dir("lsm-workbench", False),
    ):
        with suppress(OSError):
            if place:
                folder = Path(place) / f"kernels-{version.hexdigest()[:12]}"
                folder.mkdir(parents=True, exist_ok=True)
                tempfile.TemporaryFile(dir=folder).close()
                return str(folder)
    scratch = tempfile.mkdtemp()
    atexit.register(shutil.rmtree, scratch, ignore_errors=True)
    return scratch


@contextmanager
def kernel_cache() -> Iterator[None]:
    """Kernels that are defined within this block, also another library's, are cached with ours."""
    with _lock:
        usual, numba.config.CACHE_DIR = numba.config.CACHE_DIR, _cache_folder()
        try:
            yield
        finally:
            numba.config.CACHE_DIR = usual


def kernel(function: Function, fastmath: bool = False) -> Function:
    """Compile with IEEE arithmetic: NaN stays NaN, and sums keep their order."""
    with kernel_cache():
        return cast(Function, numba.njit(cache=True, nogil=True, error_model="numpy", fastmath=fastmath)(function))


def inline_kernel(function: Function) -> Function:
    """A small step of other kernels. A call would count references to each array, which costs more than the step."""
    return cast(Function, numba.njit(inline="always")(function))


def vector_kernel(function: Function) -> Function:
    """Compile so that sums may be reordered and vectorised. The input must be finite."""
    return kernel(function, fastmath=True)


@vector_kernel
def fast_exp(power: np.float32) -> np.float32:
    """exp for powers within ±20, to about 1 part in 100,000. Unlike the library's, this polynomial vectorises."""
    x = min(max(power, np.float32(-20)), np.float32(20)) * np.float32(1 / 32)
    value = np.float32(1 / 120) + x * (np.float32(1 / 720) + x * np.float32(1 / 5040))
    value = np.float32(1) + x * (np.float32(1 / 2) + x * (np.float32(1 / 6) + x * (np.float32(1 / 24) + x * value)))
    value = np.float32(1) + x * value
    for _ in range(5):
        value *= value
    return value
