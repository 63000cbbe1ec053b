"""Mathematical functions. Their results are right to the last place or so, where a card's are polynomials."""

import functools
from collections.abc import Callable
from typing import Any

import numpy as np

from foothill.engine.hardware import REPEAT_BYTES
from foothill.engine.routines.declarations import host, kernel
from foothill.engine.routines.elementwise import BINARY, NOTHING, REALS, TEMPLATE, TMP, UNARY, apply, declare_unary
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
from foothill.formulas import Array, numbers, special

_UNARY: dict[str, tuple[Callable[[Array], Any], Copies]] = {
    "Acos": (np.arccos, Copies(6, 2)),
    "Acosh": (np.arccosh, Copies(2, 1)),
    "Asin": (np.arcsin, Copies(6, 2)),
    "Asinh": (np.arcsinh, Copies(3, 3)),
    "Atan": (np.arctan, Copies(12, 5)),
    "Atanh": (np.arctanh, Copies(4, 1)),
    "Ceil": (np.ceil, Copies(2, 1)),
    "Cos": (np.cos, Copies(8, 3, reuse_saves=1)),
    "Cosh": (np.cosh, Copies(6, 2)),
    "Digamma": (special("digamma"), Copies(16, 7, reuse_saves=1)),
    "Erf": (special("erf"), Copies(8, 3)),
    "Erfc": (special("erfc"), Copies(16, 7)),
    "Floor": (np.floor, Copies(2, 0)),
    "Frac": (numbers.fraction, Copies(4, 0)),
    "Lgamma": (special("gammaln"), Copies(26, 8, reuse_saves=1)),
    "Round": (np.rint, Copies(1, 0)),
    "Sign": (numbers.sign, Copies(3, 3)),
    "Sin": (np.sin, Copies(8, 3, reuse_saves=1)),
    "Sinh": (np.sinh, Copies(4, 1)),
    "Tan": (np.tan, Copies(10, 4)),
    "Tanh": (np.tanh, Copies(4, 1)),
    "Trunc": (np.trunc, Copies(2, 1)),
}
_COUNTED = ("Ceil", "Digamma", "Floor", "Lgamma", "Round")

for _name, (_formula, _copies) in _UNARY.items():
    declare_unary(_name, _formula, _copies, counted=_name in _COUNTED, in_place=_name in ("Round", "Trunc"))
    declare_sizes(_name, _copies, platform=_name == "Round", factors=_name != "Lgamma")
declare_factors("Lgamma", Copies(13, 8))  # the vendor's figure counts floats, also for halves

for _name in *map(str.lower, _UNARY), "axpy", "clamp", "exp", "fmod", "log", "power", "xor":
    kernel.declared_in(f"math/{_name} math/kernel_operator_{_name}_intf")
    host.declared_in(f"math/{_name}_tiling math/{_name}_tiling_intf")


def _declare_logarithm(name: str, formula: Callable[[Array], Any]) -> None:
    @kernel(f"{TEMPLATE} void {name}({UNARY}, uint32_t count)", optional=["count"])
    def logarithm(dst: Tensor, src: Tensor, count: int | None) -> None:
        apply(formula, dst, src, count=count)

    declare_sizes(name, NOTHING)


def _log2_need(element_bytes: int, reuse: bool) -> Need:
    return Need(2, REPEAT_BYTES) if element_bytes == 2 else Need(0, 0)


_declare_logarithm("Log", np.log)
_declare_logarithm("Log10", np.log10)
declare_unary("Log2", np.log2, _log2_need)
declare_sizes("Log2", _log2_need)


def _exp_need(element_bytes: int, reuse: bool) -> Need:
    return Need(8, 4 * REPEAT_BYTES) if element_bytes == 2 else Copies(8, 3, reuse_saves=1)(element_bytes, reuse)


def _series(terms: int, x: Array) -> Any:
    """Of the fraction only. Few terms give a visible error, on a card too."""
    whole, total = np.floor(x), np.ones_like(x)
    for term in range(terms, 0, -1):
        total = 1 + total * (x - whole) / term
    return np.exp(whole) * total


@kernel(
    f"template <typename T, uint8_t terms, bool reuse = false> void Exp({UNARY}, {TMP}, uint32_t count)",
    optional=["tmp"],
)
def exp(dst: Tensor, src: Tensor, tmp: Tensor, count: int, terms: int, reuse: bool) -> None:
    if terms:
        apply(functools.partial(_series, terms), dst, src, count=count, tmp=tmp, need=_exp_need, reuse=reuse)
    else:
        apply(np.exp, dst, src, count=count)


@host(f"bool GetExpMaxMinTmpSize({SHAPE}, uint32_t type_size, bool reuse, {LIMITS})")
def exp_sizes(shape: Shape, type_size: int, reuse: bool) -> tuple[bool, int, int]:
    return True, *_exp_need(type_size, reuse).limits(elements_of(shape), type_size)


declare_factors("Exp", _exp_need)


def _clamp_need(element_bytes: int, reuse: bool) -> Need:
    """A byte for each element, of which the masks of its comparisons take a part."""
    return Need(1, REPEAT_BYTES // element_bytes)


def _declare_clamp(name: str, formula: Callable[[Array, float], Any]) -> None:
    @kernel(f"{TEMPLATE} void {name}({UNARY}, {TMP}, T bound, uint32_t count)", optional=["tmp"])
    def clamp(dst: Tensor, src: Tensor, tmp: Tensor, bound: float, count: int) -> None:
        apply(formula, dst, src, bound, count=count)
        _clamp_need(src.dtype.itemsize, False).take(tmp, count, 1)


@host(f"void GetClampMaxMinTmpSize({SHAPE}, uint32_t type_size, bool reuse, {LIMITS})")
def clamp_sizes(shape: Shape, type_size: int) -> tuple[int, int]:
    return _clamp_need(4 if type_size == 4 else 2, False).limits(elements_of(shape), 1)


_declare_clamp("ClampMax", np.minimum)
_declare_clamp("ClampMin", np.maximum)
declare_factors("Clamp", Copies(1, 1))


def _declare_binary(name: str, formula: Callable[[Array, Array], Any], need: Copies, *types: str) -> None:
    @kernel(f"{TEMPLATE} void {name}({BINARY}, {TMP}, uint32_t count)", optional=["tmp", "count"])
    def call(dst: Tensor, src0: Tensor, src1: Tensor, tmp: Tensor, count: int | None) -> None:
        apply(formula, dst, src0, src1, count=count, tmp=tmp, need=need, types=types)

    declare_sizes(name, need)


_declare_binary("Fmod", np.fmod, Copies(8, 1), *REALS)
_declare_binary("Xor", np.bitwise_xor, Copies(1, 1), "int16_t", "uint16_t")


@kernel(
    "template <typename T, typename U, bool reuse = false> "
    f"void Axpy(LocalTensor<T> dst, LocalTensor<U> src, U factor, {TMP}, uint32_t count)"
)
def axpy(dst: Tensor, src: Tensor, factor: float, tmp: Tensor, count: int) -> None:
    dst.require(*(REALS if src.type == "half" else ["float"]))
    apply(lambda x: x * factor + dst.reals(count), dst, src, count=count, tmp=tmp, need=Copies(4, 0))


declare_sizes("Axpy", Copies(4, 0), factors=False)
declare_factors("Axpy", Copies(4, 1))


def _power_need(integer: bool, both_tensors: bool, element_bytes: int) -> Need:
    if integer:
        copies = 6 if both_tensors else 7
        return Need(copies, copies * REPEAT_BYTES)
    if element_bytes == 4:
        copies = 4 if both_tensors else 5
        return Need(copies, (copies + 1) * REPEAT_BYTES, REPEAT_BYTES)
    return Need(14, 8 * REPEAT_BYTES, REPEAT_BYTES)


@kernel(
    f"{TEMPLATE} void Power({BINARY}, {TMP}, uint32_t count)",
    f"{TEMPLATE} void Power(LocalTensor<T> dst, LocalTensor<T> src0, const T& src1, {TMP}, uint32_t count)",
    f"{TEMPLATE} void Power(LocalTensor<T> dst, const T& src0, LocalTensor<T> src1, {TMP}, uint32_t count)",
    optional=["tmp", "count"],
)
def power(dst: Tensor, src0: Tensor | float, src1: Tensor | float, tmp: Tensor, count: int | None) -> None:
    integer = dst.type == "int32_t"
    need = _power_need(integer, isinstance(src0, Tensor) and isinstance(src1, Tensor), dst.dtype.itemsize)
    apply(numbers.power, dst, src0, src1, count=count, tmp=tmp, need=lambda *_: need, types=(*REALS, "int32_t"))


@host(
    "void GetPowerMaxMinTmpSize(const TensorShape& bases, const TensorShape& exponents, bool integer, "
    f"uint32_t type_size, bool reuse, {LIMITS})"
)
def power_sizes(bases: Shape, exponents: Shape, integer: bool, type_size: int) -> tuple[int, int]:
    """The shape (1) stands for a scalar."""
    need = _power_need(integer, (1,) not in (bases, exponents), type_size)
    return need.limits(elements_of(exponents if bases == (1,) else bases), type_size)


@host(
    "void GetPowerTmpBufferFactorSize(bool base_is_tensor, bool exponent_is_tensor, bool integer, uint32_t type_size, "
    "uint32_t& copies, uint32_t& extra)"
)
def power_factors(base_is_tensor: bool, exponent_is_tensor: bool, integer: bool, type_size: int) -> tuple[int, int]:
    need = _power_need(integer, base_is_tensor and exponent_is_tensor, type_size)
    return need.copies, need.extra
