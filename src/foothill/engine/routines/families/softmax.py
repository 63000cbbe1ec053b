"""Softmax over whole rows, its logarithm and its gradient."""

from dataclasses import replace
from typing import Any

import numpy as np

from foothill.engine.routines.declarations import kernel
from foothill.engine.routines.elementwise import REALS, TMP
from foothill.engine.routines.families.softmax_rows import (
    CONFIG,
    INFO,
    OWN_SHAPE,
    TILING,
    Rows,
    SoftmaxConfig,
    shape_of,
    store,
    with_float_statistics,
)
from foothill.engine.routines.families.softmax_tilings import (
    Cost,
    SoftMaxShapeInfo,
    SoftMaxTiling,
    direct_cost,
    gradient_cost,
)
from foothill.engine.routines.refusals import require_multiple
from foothill.engine.routines.temporaries import Shape
from foothill.engine.routines.tensors import Tensor
from foothill.formulas.softmax import exponentials, through_softmax

_TEMPLATE = f"template <typename T, bool reuse = false, bool basic = false, bool nz = false, {CONFIG}>"
_TENSORS = f"LocalTensor<T> dst, LocalTensor<S> sums, LocalTensor<S> maxima, LocalTensor<T> src, {TMP}"
_GRADIENT = f"LocalTensor<T> dst, LocalTensor<T> gradient, LocalTensor<T> src, {TMP}, {TILING}"
_NZ = Cost(1, 0, 16)

kernel.declared_in(
    "activation/softmax activation/simplesoftmax activation/logsoftmax activation/softmaxgrad "
    "activation/softmax_utils activation/kernel_operator_softmax_intf activation/kernel_operator_simple_softmax_intf "
    "activation/kernel_operator_logsoftmax_intf activation/kernel_operator_softmax_grad_intf"
)


def _probabilities(rows: Rows, dst: Tensor, sums: Tensor | None, maxima: Tensor | None, src: Tensor) -> Any:
    """Stores the statistics on the way."""
    powers, total, greatest = exponentials(rows.read(src), 1, rows.counted)
    store((sums, total), (maxima, greatest))
    dst.keep_apart(sums, maxima)
    return powers / total


@kernel(
    *with_float_statistics(f"{_TEMPLATE} void SoftMax({_TENSORS}, {TILING}, {INFO})"),
    f"template <typename T, bool reuse = false, bool unused = false, {CONFIG}> "
    f"void SoftMax(LocalTensor<T> dst, LocalTensor<T> src, {TMP}, {TILING}, {INFO})",
    optional=["tmp"],
    extra=OWN_SHAPE,
)
def softmax(
    dst: Tensor,
    sums: Tensor | None,
    maxima: Tensor | None,
    src: Tensor,
    tmp: Tensor,
    tiling: SoftMaxTiling,
    info: SoftMaxShapeInfo,
    dims: Shape,
    original_dims: Shape,
    config: SoftmaxConfig,
    reuse: bool,
    basic: bool = False,
    nz: bool = False,
) -> None:
    shape = shape_of(info, dims, original_dims)
    rows = Rows.of(src, shape, tiling, sums, nz=nz, basic=basic, config=config, skips_padding=True)
    rows.write(dst, _probabilities(rows, dst, sums, maxima, src))
    dst.keep_apart(src, may_coincide=True)
    rows.borrow(tmp, _NZ if nz else direct_cost(src.dtype.itemsize), sums or src.as_type("float"))
    if reuse and not sums and src.type == "float":  # though the documentation calls that parameter reserved
        src.undefine(rows.count, rows.width)


@kernel(
    "template <typename T, bool reuse = false, bool nz = false> "
    f"void LogSoftMax({_TENSORS.replace('<S>', '<T>')}, const LogSoftMaxTiling& tiling, {INFO})",
    extra=OWN_SHAPE,
)
def log_softmax(
    dst: Tensor,
    sums: Tensor,
    maxima: Tensor,
    src: Tensor,
    tmp: Tensor,
    info: SoftMaxShapeInfo,
    dims: Shape,
    original_dims: Shape,
    nz: bool,
) -> None:
    """To the base 10. A card never looks at the tiling."""
    rows = Rows.of(src, shape_of(info, dims, original_dims), nz=nz, skips_padding=True)
    rows.write(dst, np.log10(_probabilities(rows, dst, sums, maxima, src)))
    dst.keep_apart(src)
    rows.borrow(tmp, direct_cost(src.dtype.itemsize), sums)


@kernel(
    *with_float_statistics(f"{_TEMPLATE} void SimpleSoftMax({_TENSORS}, {TILING}, {INFO})"),
    optional=["tmp"],
    extra=OWN_SHAPE,
)
def simple_softmax(
    dst: Tensor,
    sums: Tensor,
    maxima: Tensor,
    src: Tensor,
    tmp: Tensor,
    tiling: SoftMaxTiling,
    info: SoftMaxShapeInfo,
    dims: Shape,
    original_dims: Shape,
    basic: bool,
    nz: bool,
) -> None:
    shape = shape_of(info, dims, original_dims)
    shape = replace(shape, oriSrcK=shape.srcK)  # nothing is reduced
    direct = src.type == "float" and not nz  # in one pass, without the temporary buffer
    rows = Rows.of(src, shape, None if direct else tiling, sums, nz=nz, basic=basic, skips_padding=not direct)
    powers = np.exp(rows.read(src) - rows.across(rows.statistic(maxima)))
    rows.write(dst, powers / rows.across(rows.statistic(sums)))
    dst.keep_apart(src, may_coincide=True)
    dst.keep_apart(sums, maxima)
    if not direct:
        rows.borrow(tmp, Cost(0, 0, 16) if src.type == "float" else Cost(1, 0, 0), sums)


@kernel(
    "template <typename T, bool reuse = false, bool nz = false> "
    f"void SoftmaxGrad({_GRADIENT}, bool front = false, {INFO})",
    f"template <typename T, bool basic = false, bool nz = false> void SoftmaxGradFront({_GRADIENT}, {INFO})",
    optional=["tmp"],
    extra=OWN_SHAPE,
)
def softmax_gradient(
    dst: Tensor,
    gradient: Tensor,
    src: Tensor,
    tmp: Tensor,
    tiling: SoftMaxTiling,
    info: SoftMaxShapeInfo,
    dims: Shape,
    original_dims: Shape,
    nz: bool,
    front: bool = True,
    basic: bool = False,
) -> None:
    """The `front` half ends with the sums. In NZ they include the padding."""
    shape = shape_of(info, dims, original_dims)
    if nz:
        shape = replace(shape, oriSrcK=shape.srcK)
    rows = Rows.of(src, shape, tiling, dst if front else None, nz=nz, basic=basic, takes_tail=True)
    g, y = rows.read(gradient), rows.read(src)
    if front:
        store((dst, (g * y)[rows.counted].sum(1, keepdims=True)))
    else:
        rows.write(dst, through_softmax(g, y, 1, rows.counted))
        dst.keep_apart(gradient, src, may_coincide=True)
    rows.borrow(tmp, gradient_cost(src.dtype.itemsize, front and not nz), src)


@kernel(
    "template <typename T, typename S, bool nz = false, uint8_t unspread = 0> bool AdjustSoftMaxRes("
    "LocalTensor<T> dst, LocalTensor<S> maxima, uint32_t marker, T replacement, const SoftMaxShapeInfo& info)"
)
def adjust(
    dst: Tensor, maxima: Tensor, marker: int, replacement: float, info: SoftMaxShapeInfo, nz: bool, unspread: int
) -> bool:
    """Fills the rows whose maximum has the bits of the `marker`, and tells whether there are any."""
    dst.require(*REALS)
    maxima.require(*REALS)
    strip = 16 if nz else dst.block
    require_multiple("srcK", info.srcK, strip)
    bits = maxima.read(info.srcM, strides=[1 if unspread and not nz else maxima.block])
    bits = bits.view(f"u{maxima.dtype.itemsize}")
    marked = np.flatnonzero(bits == marker & np.iinfo(bits.dtype).max).tolist()
    if marked:
        dst.expect(info.srcK)
        filling = np.full((info.srcK // strip, strip), replacement)
        between_rows, between_strips = (strip, info.srcM * strip) if nz else (info.srcK, strip)
        for row in marked:
            dst.write(filling, strides=(between_strips, 1), offset=row * between_rows)
    return bool(marked)
