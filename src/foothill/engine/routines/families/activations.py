"""Activations that work element by element, and their gated forms."""

from collections.abc import Callable
from typing import Any

import numpy as np

from foothill.engine.hardware import REPEAT_BYTES
from foothill.engine.routines.declarations import host, kernel
from foothill.engine.routines.elementwise import BINARY, REALS, TEMPLATE, TMP, UNARY, apply, declare_unary
from foothill.engine.routines.temporaries import (
    LIMITS,
    SHAPE,
    Copies,
    Need,
    Shape,
    declare_factors,
    declare_sizes,
    elements_of,
)
from foothill.engine.routines.tensors import Tensor
from foothill.formulas import Array, curves

for _name in "geglu", "gelu", "reglu", "sigmoid", "silu", "swiglu", "swish":
    kernel.declared_in(f"activation/{_name} activation/kernel_operator_{_name}_intf")
    host.declared_in(f"activation/{_name}_tiling activation/{_name}_tiling_intf")

kernel.declared_in("sigmoid/kernel_operator_sigmoid_intf")
declare_unary("Sigmoid", curves.sigmoid, Copies(1, 1))
declare_sizes("Sigmoid", Copies(1, 1), factors=False)


@kernel(f"{TEMPLATE} void Silu({UNARY}, uint32_t count)")
def silu(dst: Tensor, src: Tensor, count: int) -> None:
    apply(curves.SILU.value, dst, src, count=count)


@kernel(f"{TEMPLATE} void Swish({UNARY}, uint32_t count, T beta)")
def swish(dst: Tensor, src: Tensor, count: int, beta: float) -> None:
    apply(curves.swish(beta).value, dst, src, count=count)


@host(*(f"void Get{name}TmpSize({SHAPE}, uint32_t type_size, bool reuse, {LIMITS})" for name in ("Silu", "Swish")))
def no_sizes() -> tuple[int, int]:
    return 0, 0


def _gelu_need(element_bytes: int, reuse: bool = False) -> Need:
    """Three copies as floats."""
    return Need(3 * 4 // element_bytes, 3 * REPEAT_BYTES)


def _parabolic_gelu(x: Array) -> Any:
    """Two arcs of a parabola stand in for the error function."""
    arc = 0.5 - 0.1444 * (np.minimum(np.abs(0.7071 * x), 1.769) - 1.769) ** 2
    return x * (np.copysign(arc, x) + 0.5)


def _declare_gelu(name: str, formula: Callable[[Array], Any]) -> None:
    template = "template <typename T, bool high_precision = false, bool high_performance = false>"

    @kernel(f"{template} void {name}({UNARY}, {TMP}, uint32_t count)", optional=["tmp"])
    def gelu(dst: Tensor, src: Tensor, tmp: Tensor, count: int, high_precision: bool) -> None:
        need = _gelu_need if high_precision else Copies(3, 3)
        apply(formula, dst, src, count=count, tmp=tmp, need=need, in_place=True)


_declare_gelu("Gelu", curves.TANH_GELU.value)
_declare_gelu("FasterGelu", curves.FAST_GELU.value)
_declare_gelu("FasterGeluV2", _parabolic_gelu)


@host(f"void GetGeluMaxMinTmpSize({SHAPE}, uint32_t type_size, {LIMITS})")
def gelu_sizes(shape: Shape) -> tuple[int, int]:
    return _gelu_need(4).limits(elements_of(shape), 4)


@host(f"uint32_t GetGeluMaxTmpSize({SHAPE}, uint32_t type_size)")
def most_for_gelu(shape: Shape) -> int:
    return gelu_sizes(shape)[0]


@host(f"uint32_t GetGeluMinTmpSize({SHAPE}, uint32_t type_size)")
def least_for_gelu(shape: Shape) -> int:
    return gelu_sizes(shape)[1]


_GEGLU, _SWIGLU = Copies(4, 0), Copies(6, 0)


@kernel(f"{TEMPLATE} void GeGLU({BINARY}, {TMP}, uint32_t count)", optional=["tmp", "count"])
def geglu(dst: Tensor, src0: Tensor, src1: Tensor, tmp: Tensor, count: int | None) -> None:
    apply(lambda x, gate: x * curves.TANH_GELU.value(gate), dst, src0, src1, count=count, tmp=tmp, need=_GEGLU)


declare_sizes("GeGLU", _GEGLU)


@kernel(f"{TEMPLATE} void SwiGLU({BINARY}, float beta, {TMP}, uint32_t count)", optional=["tmp", "count"])
def swiglu(dst: Tensor, src0: Tensor, src1: Tensor, beta: float, tmp: Tensor, count: int | None) -> None:
    apply(lambda x, gate: x * curves.swish(beta).value(gate), dst, src0, src1, count=count, tmp=tmp, need=_SWIGLU)


@host(f"void GetSwiGLUMaxMinTmpSize({SHAPE}, uint32_t type_size, {LIMITS}, bool reuse)")
def swiglu_sizes(shape: Shape, type_size: int) -> tuple[int, int]:
    return _SWIGLU(type_size, False).limits(elements_of(shape), type_size)


declare_factors("SwiGLU", _SWIGLU)


def _reglu_need(element_bytes: int, reuse: bool) -> Need:
    return Need(0, REPEAT_BYTES) if element_bytes == 4 else Need(6, 6 * REPEAT_BYTES)


@kernel(f"{TEMPLATE} void ReGlu({BINARY}, {TMP}, uint32_t count)", optional=["tmp"])
def reglu(dst: Tensor, src0: Tensor, src1: Tensor, tmp: Tensor, count: int) -> None:
    types = (*REALS, "bfloat16_t")
    apply(lambda x, gate: x * np.maximum(gate, 0), dst, src0, src1, count=count, tmp=tmp, need=_reglu_need, types=types)


declare_sizes("ReGlu", _reglu_need, factors=False)
