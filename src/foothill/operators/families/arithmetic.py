"""Elementwise arithmetic."""

import numpy as np

from foothill.operators.datatype import NUMBERS
from foothill.operators.inference import broadcast, promoted
from foothill.operators.operands import Input, Number, Output
from foothill.operators.operator import Compute, operator


@operator("Add", "add", NUMBERS, in_place=True)
def add(self: Input, other: Input, alpha: Number, out: Output) -> Compute:
    dtype = promoted(self, other)
    alpha.require_fits(dtype)
    out.expect(broadcast(self, other), cast_from=dtype)
    factor = alpha.to(dtype)
    return lambda: out.apply(np.add, self.to(dtype), other.to(dtype) if factor == 1 else factor * other.to(dtype))


@operator("Mul", "mul", NUMBERS, in_place=True)
def multiply(self: Input, other: Input, out: Output) -> Compute:
    dtype = promoted(self, other)
    out.expect(broadcast(self, other), cast_from=dtype)
    return lambda: out.apply(np.multiply, self.to(dtype), other.to(dtype))
