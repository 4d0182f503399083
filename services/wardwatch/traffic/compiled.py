"""How the per-packet and per-flow loops are compiled, and the hash that they share."""

from collections.abc import Callable
from functools import partial
from typing import Any, TypeAlias, TypeVar, cast

import numba
import numpy as np

Function = TypeVar("Function", bound=Callable[..., Any])
Bytes: TypeAlias = np.ndarray[Any, np.dtype[np.uint8]]
i64: Any = np.int64  # Widens a byte or a field before arithmetic, and reads an address half as signed.
_compiler: Any = partial(numba.njit, error_model="numpy", _nrt=False)


def kernel(function: Function) -> Function:
    """Compile a function that allocates nothing.

    Without reference counting, passing an array to another kernel is free. Callers own every buffer.
    """
    return cast(Function, _compiler(cache=True, nogil=True)(function))


def part(function: Function) -> Function:
    """Compile a function that only kernels call. Their cached code includes it."""
    return cast(Function, _compiler(no_cpython_wrapper=True, no_cfunc_wrapper=True, forceinline=True)(function))


def accessor(function: Function) -> Function:
    """A `part` that returns a record. It is inlined early, since a call would return a copy."""
    return cast(Function, _compiler(inline="always")(function))


@part
def mix(state: Any, value: Any) -> Any:
    """Fold `value` into the 64-bit hash `state`, with SplitMix64's finaliser."""
    x = (np.uint64(state) ^ np.uint64(value)) + np.uint64(0x9E3779B97F4A7C15)
    x = (x ^ (x >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    x = (x ^ (x >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return i64(x ^ (x >> np.uint64(31)))


@part
def be16(data: Bytes, at: int) -> Any:
    return i64(data[at]) << 8 | i64(data[at + 1])


@part
def be32(data: Bytes, at: int) -> Any:
    return be16(data, at) << 16 | be16(data, at + 2)


@part
def be48(data: Bytes, at: int) -> Any:
    return be32(data, at) << 16 | be16(data, at + 4)


@part
def be64(data: Bytes, at: int) -> Any:
    return be32(data, at) << 32 | be32(data, at + 4)
