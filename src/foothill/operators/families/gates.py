"""Gated linear units: one half of a tensor is activated, and multiplies the other."""

from typing import Any

import numpy as np

from foothill.formulas import curves
from foothill.operators.datatype import DOUBLE, FLOATS
from foothill.operators.families.layer_checks import chosen, require_alike, store
from foothill.operators.operands import Input, Operand, Output, require
from foothill.operators.operator import Compute, operator


class _Gate:
    def __init__(self, x: Input, dim: int, curve: curves.Curve, *, left: bool) -> None:
        self._x, self._axis, self._curve = x, x.axis(dim), curve
        self._order = slice(None, None, 1 if left else -1)
        require(x.rank and x.shape[self._axis] % 2 == 0, f"{x} {list(x.shape)} cannot be halved along the axis {dim}")
        self._shape = tuple(length // 2 if axis == self._axis else length for axis, length in enumerate(x.shape))

    def forward(self, out: Output, activated_out: Output | None = None, *, casts: bool = False) -> Compute:
        out.expect(self._shape, cast_from=self._x.dtype)
        if not casts:
            self._require_halves(out, activated_out)

        def compute() -> None:
            gate, other = self._halves()
            activated = self._curve.value(gate)
            store((out, activated * other), (activated_out, activated))

        return compute

    def backward(self, gradient: Input, out: Output, activated: Input | None = None) -> Compute:
        self._require_halves(gradient, activated)
        require_alike(self._x, out)

        def compute() -> None:
            g, (gate, other) = gradient.values, self._halves()
            halves = (
                g * other * self._curve.slope(gate),
                g * (activated.values if activated else self._curve.value(gate)),
            )
            out.set(np.concatenate(halves[self._order], self._axis))

        return compute

    def _halves(self) -> Any:
        return np.split(self._x.values, 2, self._axis)[self._order]

    def _require_halves(self, *operands: Operand | None) -> None:
        for operand in filter(None, operands):
            operand.require_dtype(self._x.dtype)
            operand.require_shape(self._shape)


@operator("Glu", "glu", FLOATS | DOUBLE, scratch=True)
def glu(self: Input, dim: int, out: Output) -> Compute:
    return _Gate(self, dim, curves.SIGMOID, left=False).forward(out, casts=True)


@operator("GluBackward", "glu_backward", FLOATS | DOUBLE, scratch=True)
def glu_backward(grad_out: Input, self: Input, dim: int, out: Output) -> Compute:
    return _Gate(self, dim, curves.SIGMOID, left=False).backward(grad_out, out)


@operator("SwiGlu", "swi_glu", FLOATS, generated=True)
def swi_glu(x: Input, dim: int, out: Output) -> Compute:
    return _Gate(x, dim, curves.SILU, left=True).forward(out)


@operator("SwiGluGrad", "swi_glu_grad", FLOATS, generated=True)
def swi_glu_grad(y_grad: Input, x: Input, dim: int, out: Output) -> Compute:
    return _Gate(x, dim, curves.SILU, left=True).backward(y_grad, out)


@operator("GeluMul", "gelu_mul", FLOATS, generated=True)
def gelu_mul(input: Input, approximate_optional: str | None, out: Output) -> Compute:
    curve = chosen("approximateOptional", approximate_optional or "none", curves.GELUS_BY_NAME)
    return _Gate(input, -1, curve, left=True).forward(out)


@operator("GeGluV3", "geglu", FLOATS)
def ge_glu_v3(self: Input, dim: int, approximate: int, activate_left: bool, out: Output, out_gelu: Output) -> Compute:
    curve = chosen("approximate", approximate, curves.GELUS_BY_NUMBER)
    return _Gate(self, dim, curve, left=activate_left).forward(out, out_gelu)


@operator("GeGlu", "geglu", FLOATS)
def ge_glu(self: Input, dim: int, approximate: int, out: Output, out_gelu: Output) -> Compute:
    return ge_glu_v3(self, dim, approximate, False, out, out_gelu)


@operator("GeGluV3Backward", "geglu_backward", FLOATS)
def ge_glu_v3_backward(
    grad_output: Input, self: Input, gelu: Input, dim: int, approximate: int, activate_left: bool, grad_input: Output
) -> Compute:
    curve = chosen("approximate", approximate, curves.GELUS_BY_NUMBER)
    return _Gate(self, dim, curve, left=activate_left).backward(grad_output, grad_input, gelu)


@operator("GeGluBackward", "geglu_backward", FLOATS)
def ge_glu_backward(
    grad_output: Input, self: Input, gelu: Input, dim: int, approximate: int, grad_input: Output
) -> Compute:
    return ge_glu_v3_backward(grad_output, self, gelu, dim, approximate, False, grad_input)
