"""Shares a large elementwise computation out between this machine's CPUs."""

import os
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numpy as np

from foothill.operators.descriptors import Array

_LEAST_SHARE = 1 << 19  # elements; for fewer, waking a thread costs more than it saves
_MAX_THREADS = 8  # more would only wait for the memory

_THREAD_COUNT = min(len(os.sched_getaffinity(0)), _MAX_THREADS)
_helpers = ThreadPoolExecutor(_THREAD_COUNT, "operator")


def apply(function: np.ufunc, arguments: tuple[Any, ...], out: Array) -> None:
    """As `function(*arguments, out=out)` does, with any cast."""
    count = min(_THREAD_COUNT, out.size // _LEAST_SHARE)
    if count < 2 or function.signature or not out.flags.c_contiguous or any(_overlaps(each, out) for each in arguments):
        function(*arguments, out=out, casting="unsafe")
        return
    axis = next((axis for axis, length in enumerate(out.shape) if length >= count), 0)
    spread = [np.broadcast_to(each, out.shape) if np.ndim(each) else each for each in arguments]

    def compute(share: int) -> None:
        part = (*[slice(None)] * axis, slice(out.shape[axis] * share // count, out.shape[axis] * (share + 1) // count))
        with np.errstate(all="ignore"):
            function(*(each[part] if np.ndim(each) else each for each in spread), out=out[part], casting="unsafe")

    others = [_helpers.submit(compute, share) for share in range(1, count)]
    try:
        compute(0)
    finally:
        for each in others:
            each.result()


def _overlaps(argument: Any, out: Array) -> bool:
    """Other than element for element."""
    return np.may_share_memory(argument, out) and argument.__array_interface__ != out.__array_interface__
