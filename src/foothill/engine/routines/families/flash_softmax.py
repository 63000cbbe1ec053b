"""Softmax over rows that come in pieces: each call may update the sums and maxima of the earlier ones."""

from typing import Any

import numpy as np

from foothill.engine.routines.declarations import kernel
from foothill.engine.routines.elementwise import TMP
from foothill.engine.routines.families.row_limits import (
    BASIC_COLUMNS,
)
from foothill.engine.routines.families.softmax_rows import (
    CONFIG,
    INFO,
    OWN_SHAPE,
    TILING,
    Rows,
    SoftmaxConfig,
    SoftmaxMode,
    overruled,
    shape_of,
    store,
    with_float_statistics,
)
from foothill.engine.routines.families.softmax_tilings import (
    FLASH_UPDATE,
    Cost,
    SoftMaxShapeInfo,
    SoftMaxTiling,
    direct_cost,
    flash_v2_cost,
)
from foothill.engine.routines.records import F32, U32
from foothill.engine.routines.refusals import refusal, require_multiple, require_range
from foothill.engine.routines.temporaries import Shape
from foothill.engine.routines.tensors import Tensor
from foothill.findings import rules
from foothill.formulas import Array

_FLAGS = f"bool update = false, bool reuse = false, bool basic = false, bool nz = false, {CONFIG}"
_RESULTS = "LocalTensor<S> sums, LocalTensor<S> maxima, LocalTensor<T> src, LocalTensor<T> decay"
_EARLIER = f"LocalTensor<S> old_sums, LocalTensor<S> old_maxima, {TMP}, {TILING}"
_PARTS = 8  # of a row, in the third form

kernel.declared_in(
    "activation/softmaxflash activation/softmaxflashv2 activation/softmaxflashv3 "
    "activation/kernel_operator_softmax_flash_intf activation/kernel_operator_softmax_flashv2_intf"
)


class SoftMaxParams(SoftMaxShapeInfo):
    loopCnt: U32 = 1
    splitMeanCnt: U32 = _PARTS
    alpha: F32 = 0.9375


class _Piece:
    """The exponentials of one piece of the rows, and the statistics of all pieces so far."""

    def __init__(self, rows: Rows, x: Array, old: tuple[Array, Array] | None) -> None:
        self.own_maxima = self.maxima = x[rows.counted].max(1, keepdims=True)
        self.carried: Any = 0
        if old:
            old_sums, old_maxima = old
            self.maxima = np.maximum(self.own_maxima, old_maxima)
            self.decay = np.exp(old_maxima - self.maxima)
            self.carried = self.decay * old_sums
        self.powers = np.exp(x - rows.across(self.maxima))
        self.sums = self.powers[rows.counted].sum(1, keepdims=True) + self.carried


@kernel(
    *with_float_statistics(
        "template <typename T, bool reuse = false, bool basic = false> "
        f"void SoftmaxFlash(LocalTensor<T> dst, {_RESULTS}, {_EARLIER}, bool update = false, {INFO})"
    ),
    optional=["tmp"],
    extra=OWN_SHAPE,
)
def flash(
    dst: Tensor,
    sums: Tensor,
    maxima: Tensor,
    src: Tensor,
    decay: Tensor,
    old_sums: Tensor,
    old_maxima: Tensor,
    tmp: Tensor,
    tiling: SoftMaxTiling,
    update: bool,
    info: SoftMaxShapeInfo,
    dims: Shape,
    original_dims: Shape,
    basic: bool,
) -> None:
    """Its results are divided by the sums."""
    rows = Rows.of(src, shape_of(info, dims, original_dims), tiling, sums, basic=basic and update)
    piece = _Piece(rows, rows.read(src), (rows.statistic(old_sums), rows.statistic(old_maxima)) if update else None)
    rows.write(dst, piece.powers / rows.across(piece.sums))
    store((sums, piece.sums), (maxima, piece.maxima), *([(decay, piece.carried / piece.sums)] if update else []))
    dst.keep_apart(src, may_coincide=True)
    dst.keep_apart(sums, maxima, decay)
    rows.borrow(tmp, FLASH_UPDATE if update else direct_cost(src.dtype.itemsize) if rows.step else Cost(2, 2, 0), sums)


@kernel(
    *with_float_statistics(
        f"template <typename T, {_FLAGS}> void SoftmaxFlashV2(LocalTensor<T> dst, {_RESULTS}, {_EARLIER}, {INFO})"
    ),
    f"template <typename T, {_FLAGS}> void SoftmaxFlashV2(LocalTensor<T> dst, LocalTensor<T> own_maxima, "
    + f"{_RESULTS}, {_EARLIER}, {INFO})".replace("<S>", "<T>"),
    optional=["tmp"],
    extra=OWN_SHAPE,
)
def flash_v2(
    dst: Tensor,
    own_maxima: Tensor | None,
    sums: Tensor,
    maxima: Tensor,
    src: Tensor,
    decay: Tensor,
    old_sums: Tensor,
    old_maxima: Tensor,
    tmp: Tensor,
    tiling: SoftMaxTiling,
    info: SoftMaxShapeInfo,
    dims: Shape,
    original_dims: Shape,
    update: bool,
    basic: bool,
    nz: bool,
    config: SoftmaxConfig,
) -> None:
    nz &= not own_maxima
    spread = nz or config.mode != SoftmaxMode.SOFTMAX_OUTPUT_WITHOUT_BRC
    if own_maxima and spread:
        help = "set the configuration's mode to SOFTMAX_OUTPUT_WITHOUT_BRC"
        own_maxima.report(refusal("with `own_maxima` it does nothing in this mode", help, rules.NO_OP))
        return
    unchecked = not nz and (own_maxima or not config.isCheckTiling)
    if unchecked and basic and not info.srcM and not dims:
        info = SoftMaxShapeInfo(tiling.srcM, tiling.srcK, tiling.srcM, tiling.srcK)
    shape = shape_of(info, dims, original_dims)
    shape = overruled(shape, tiling, src) if unchecked else shape
    if nz:
        rows = Rows.of(src, shape, nz=True, skips_padding=True)
    elif spread:
        rows = Rows.of(src, shape, tiling, sums, basic=basic, config=config)
    else:
        rows = Rows.of(src, shape, tiling, basic=basic)
    if not spread and rows.step and rows.step < rows.count:
        require_multiple("in this mode the tiling's splitM", rows.step, sums.block)

    old = (rows.statistic(old_sums, spread), rows.statistic(old_maxima, spread)) if update else None
    piece = _Piece(rows, rows.read(src), old)
    rows.write(dst, piece.powers)
    updated = [(decay, piece.decay), (own_maxima, piece.own_maxima)] if update else []
    store((sums, piece.sums), (maxima, piece.maxima), *updated, spread=spread)
    dst.keep_apart(src, may_coincide=True)
    dst.keep_apart(sums, maxima, decay)

    if basic and not spread and src.type == "float" and not update:  # this path subtracts in place
        src.undefine(rows.count, rows.width)
    if basic and not spread and old_sums.type == "float" and update:  # and this one multiplies in place
        old_sums.undefine(rows.count)
    cost = flash_v2_cost(src.dtype.itemsize, basic, nz)
    if not nz or tmp.argument < 0 or tmp.bytes >= cost.bytes(rows.width, 4):  # else a card turns to the rest of UB
        rows.borrow(tmp, cost, sums)


@kernel(
    f"template <typename T, typename S, {_FLAGS}> void SoftmaxFlashV3(LocalTensor<T> dst, LocalTensor<S> means, "
    f"{_RESULTS}, LocalTensor<S> old_means, {_EARLIER}, const SoftMaxParams& info)",
    optional=["tmp"],
    extra=OWN_SHAPE,
)
def flash_v3(
    dst: Tensor,
    means: Tensor,
    sums: Tensor,
    maxima: Tensor,
    src: Tensor,
    decay: Tensor,
    old_means: Tensor,
    old_sums: Tensor,
    old_maxima: Tensor,
    tmp: Tensor,
    tiling: SoftMaxTiling,
    info: SoftMaxParams,
    dims: Shape,
    original_dims: Shape,
    update: bool,
) -> None:
    """For scores from which `alpha` times their mean was taken, to keep them in the range of half (PASA)."""
    src.require("half")
    means.require("float")
    rows = Rows.of(src, overruled(shape_of(info, dims, original_dims), tiling, src), tiling, sums)
    require_range("srcK", rows.width, _PARTS * BASIC_COLUMNS)
    require_multiple("srcK", rows.width, BASIC_COLUMNS)
    require_range("oriSrcK", rows.valid, rows.width, rows.width)
    require_range("splitMeanCnt", info.splitMeanCnt, _PARTS, _PARTS)
    gain = np.float32(info.alpha) / np.float32(1 - info.alpha)

    x = rows.read(src)
    parts = _means_of_parts(x)
    mean = own_mean = parts.mean(1, keepdims=True)
    x = x - np.repeat((own_mean - parts) * gain, rows.width // _PARTS, 1)
    old = None
    if update:
        require_range("loopCnt", info.loopCnt, 1)
        old_mean = rows.statistic(old_means)
        mean = (own_mean + old_mean * (info.loopCnt - 1)) / info.loopCnt
        x = x + rows.across((own_mean - mean) * gain)
        old = rows.statistic(old_sums), rows.statistic(old_maxima) + (old_mean - mean) * gain
    piece = _Piece(rows, x, old)
    rows.write(dst, piece.powers)
    store((means, mean), (sums, piece.sums), (maxima, piece.maxima), *([(decay, piece.decay)] if update else []))
    dst.keep_apart(src, may_coincide=True)
    dst.keep_apart(means, sums, maxima, decay)
    rows.borrow(tmp, Cost(1, 3), sums)


def _means_of_parts(x: Array) -> Any:
    """A part has 64 of the first 512 columns, and 8 of each further 64."""
    rows, width = x.shape
    first, further = np.split(x, [_PARTS * BASIC_COLUMNS], 1)
    totals = first.reshape(rows, _PARTS, -1).sum(2) + further.reshape(rows, -1, _PARTS, 8).sum((1, 3))
    return totals / (width // _PARTS)
