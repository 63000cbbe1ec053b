"""Arange, whose older name is ArithProgression."""

from typing import Any

import numpy as np

from foothill.engine.hardware import REPEAT_BYTES
from foothill.engine.routines.declarations import host, kernel
from foothill.engine.routines.refusals import nothing_to_do, require_range
from foothill.engine.routines.temporaries import LIMITS
from foothill.engine.routines.tensors import BLOCK_BYTES, Tensor
from foothill.formulas import Array
from foothill.rounding import pieces

kernel.declared_in("index/arithprogression index/kernel_operator_arithprogression_intf")
host.declared_in("index/arithprogression_tiling index/arithprogression_tiling_intf")

_NAMES = "Arange", "ArithProgression"


@host(*(f"void Get{name}MaxMinTmpSize({LIMITS})" for name in _NAMES))
def sizes() -> tuple[int, int]:
    return 0, 0


@kernel(*(f"template <typename T> void {name}(LocalTensor<T> dst, T first, T step, int32_t count)" for name in _NAMES))
def progression(dst: Tensor, first: float, step: float, count: int) -> None:
    """A card computes one block. Each further block, and then each repeat, is the one before plus a rounded step."""
    dst.require("int16_t", "int32_t", "half", "float")
    require_range("the count", count, 0)
    if count == 0:
        dst.report(nothing_to_do())
        return
    dst.expect(count)
    wide: type[Any] = np.int64 if dst.dtype.kind == "i" else np.float32

    def continued(values: Array, times: int) -> Array:
        terms = np.full((times, values.size), wide(step) * wide(values.size)).astype(dst.dtype)
        terms[0] = values
        return np.add.accumulate(terms, 0, dst.dtype).ravel()

    block = (wide(first) + wide(step) * np.arange(dst.block, dtype=wide)).astype(dst.dtype)
    repeat = continued(block, REPEAT_BYTES // BLOCK_BYTES)
    dst.write(continued(repeat, pieces(count, repeat.size))[: count if count < dst.block else dst.padded(count)])
