"""Decorators for hot loops. Kernels release the GIL, so plain threads use all cores."""

from collections.abc import Callable
from typing import TypeVar, cast

import numba

Function = TypeVar("Function", bound=Callable[..., object])


def kernel(function: Function) -> Function:
    """Compile with IEEE arithmetic: NaN stays NaN, and sums keep their order."""
    return cast(Function, numba.njit(cache=True, nogil=True, error_model="numpy")(function))


def vector_kernel(function: Function) -> Function:
    """Compile so that sums may be reordered and vectorised. The input must be finite."""
    return cast(Function, numba.njit(cache=True, nogil=True, error_model="numpy", fastmath=True)(function))
