"""Decorators for hot loops. Kernels release the GIL, so plain threads use all cores."""

from collections.abc import Callable
from typing import TypeVar, cast

import numba
import numpy as np

Function = TypeVar("Function", bound=Callable[..., object])


def kernel(function: Function) -> Function:
    """Compile with IEEE arithmetic: NaN stays NaN, and sums keep their order."""
    return cast(Function, numba.njit(cache=True, nogil=True, error_model="numpy")(function))


def inline_kernel(function: Function) -> Function:
    """A small step of other kernels. A call would count references to each array, which costs more than the step."""
    return cast(Function, numba.njit(inline="always")(function))


def vector_kernel(function: Function) -> Function:
    """Compile so that sums may be reordered and vectorised. The input must be finite."""
    return cast(Function, numba.njit(cache=True, nogil=True, error_model="numpy", fastmath=True)(function))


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
