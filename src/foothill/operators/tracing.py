"""Follows never-written elements through an operator that only moves them.

The operator runs twice on stand-ins, with those elements as 0 and then as 1. The results differ where they arrive.
"""

from collections.abc import Collection

import numpy as np

from foothill.checks.written import WrittenBits
from foothill.operators.descriptors import Array, View, numpy_type
from foothill.operators.operands import Input, Operand, Output
from foothill.operators.plan import Plan


def trace(plan: Plan, sources: Collection[Operand], written: WrittenBits) -> dict[Output, Array]:
    """Which elements of each output will be never-written ones."""
    if any(output.resizes for output in plan.outputs):
        return {}  # rare enough to count as written
    unwritten = {each: ~_by_element(each.view, _load(each.view, written))[..., 0] for each in sources}
    zeros, ones = (_results(plan, unwritten, value) for value in (0, 1))
    return {each: (zeros[each] != ones[each]) & (zeros[each] == zeros[each]) for each in plan.outputs if each.size}


def store(output: Output, unwritten: Array, written: WrittenBits) -> None:
    flags, extent = _load(output.view, written), output.view.extent
    _by_element(output.view, flags)[...] = ~np.asarray(unwritten)[..., None]
    written.store(extent.start, extent.end, int.from_bytes(np.packbits(flags, bitorder="little").tobytes(), "little"))


def _results(plan: Plan, unwritten: dict[Operand, Array], value: int) -> dict[Output, Array]:
    try:
        for operand in plan.sources:
            dtype = numpy_type(operand.dtype)
            if operand in plan.moved:
                operand.stand_in = np.zeros(operand.shape, dtype)
                operand.stand_in[unwritten.get(operand, False)] = value
            elif isinstance(operand, Output):
                operand.stand_in = (
                    np.array(operand.array) if isinstance(operand, Input) else np.zeros(operand.shape, dtype)
                )
        plan.compute()
        return {output: output.array for output in plan.outputs}
    finally:
        for operand in plan.sources:
            operand.stand_in = None


def _load(view: View, written: WrittenBits) -> Array:
    """A flag for each byte from the view's first to its last."""
    extent = view.extent
    size = extent.end - extent.start
    bits = written.load(extent.start, extent.end).to_bytes((size + 7) // 8, "little")
    return np.unpackbits(np.frombuffer(bits, np.uint8), count=size, bitorder="little").view(bool)


def _by_element(view: View, flags: Array) -> Array:
    """The flags in the view's shape, with one more axis for the bytes of an element."""
    first, shape = view.first - view.extent.start, (*view.shape, view.dtype.size_bytes)
    return np.ndarray(shape, bool, flags, first, (*view.stride_bytes, 1))
