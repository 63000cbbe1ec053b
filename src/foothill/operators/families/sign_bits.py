"""The signs of floats as bits, which is how 1-bit Adam sends its momentum. The first is a byte's lowest bit."""

import numpy as np

from foothill.operators.datatype import DataType, spelled
from foothill.operators.operands import Input, Output, Shape, require
from foothill.operators.operator import Compute, operator
from foothill.rounding import pieces

_FLOATS = frozenset({DataType.FLOAT, DataType.FLOAT16})


def _rows(elements: int, size: int) -> Shape:
    require(size > 0 and elements % size == 0, f"`size` is {size}, but must divide the result's {elements} elements")
    return size, elements // size


@operator("SignBitsPack", "sign_bits_pack", _FLOATS)
def pack_signs(self: Input, size: int, out: Output) -> Compute:
    """The inverse of unpacking, as in one of the vendor's tests. Another has negatives as 1, from the highest bit."""
    self.require_rank(1)
    out.expect(_rows(pieces(self.size, 8), size), DataType.UINT8)
    return lambda: out.set(np.packbits(self.values >= 0, bitorder="little").reshape(out.shape))


@operator("SignBitsUnpack", "sign_bits_unpack", {DataType.UINT8}, other_dtypes={"out": _FLOATS})
def unpack_signs(self: Input, size: int, dtype: DataType, out: Output) -> Compute:
    self.require_rank(1)
    require(out.dtype == dtype, f"`dtype` is {spelled(dtype)}, but {out} is {spelled(out.dtype)}")
    out.expect(_rows(self.size * 8, size))
    return lambda: out.set(np.unpackbits(self.array, bitorder="little").view(np.int8).reshape(out.shape) * 2 - 1)
