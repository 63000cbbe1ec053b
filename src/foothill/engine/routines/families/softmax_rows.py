"""What the softmax family has in common: the rows of a call, and their statistics."""

from __future__ import annotations

import math
from dataclasses import dataclass

import numpy as np

from foothill.engine.routines.declarations import kernel
from foothill.engine.routines.elementwise import REALS
from foothill.engine.routines.families.row_limits import (
    BASIC_COLUMNS,
    BASIC_ROWS,
    require_basic_width,
)
from foothill.engine.routines.families.softmax_tilings import (
    Cost,
    SoftMaxShapeInfo,
    SoftMaxTiling,
)
from foothill.engine.routines.records import U32, Choice, Record
from foothill.engine.routines.refusals import refusal, require_multiple, require_range
from foothill.engine.routines.temporaries import Shape
from foothill.engine.routines.tensors import Tensor
from foothill.formulas import Array

CONFIG = "const SoftmaxConfig& config = SOFTMAX_DEFAULT_CFG"
TILING = "const SoftMaxTiling& tiling"
INFO = "const SoftMaxShapeInfo& info = {}"
OWN_SHAPE = {
    "dims": "src.GetShapeInfo().shape, src.GetShapeInfo().shapeDim",
    "original_dims": "src.GetShapeInfo().originalShape, src.GetShapeInfo().originalShapeDim",
}
_FRACTAL = 16  # NZ stores strips of so many columns, whatever the type
_LANES = 8  # of a statistic that a card applies, in turn, to the columns


class SoftmaxMode(Choice):
    SOFTMAX_NORMAL = 0
    SOFTMAX_OUTPUT_WITHOUT_BRC = 1


class SoftmaxConfig(Record, constructor=True):
    isCheckTiling: bool = True
    oriSrcM: U32 = 0
    oriSrcK: U32 = 0
    mode: SoftmaxMode = SoftmaxMode.SOFTMAX_NORMAL


kernel.define("constexpr SoftmaxConfig SOFTMAX_DEFAULT_CFG;")


def with_float_statistics(prototype: str) -> tuple[str, str]:
    """Its statistics are spelled `LocalTensor<S>`. They have the data's type, or are floats beside halves."""
    return prototype.replace("<S>", "<T>"), prototype.replace("<T>", "<half>").replace("<S>", "<float>")


def shape_of(info: SoftMaxShapeInfo, dims: Shape, original_dims: Shape) -> SoftMaxShapeInfo:
    """The call's, or else the one that the source has of itself."""
    if info.srcM and info.srcK:
        return info
    if not dims or not original_dims or 0 in dims:
        raise refusal("`src` has no shape", "pass a SoftMaxShapeInfo, or call SetShapeInfo on the source")
    return SoftMaxShapeInfo(math.prod(dims[:-1]), dims[-1], math.prod(original_dims[:-1]), original_dims[-1])


def overruled(shape: SoftMaxShapeInfo, tiling: SoftMaxTiling, src: Tensor) -> SoftMaxShapeInfo:
    """For a function that follows its tiling unchecked, where the others would make a new one."""
    if (tiling.srcM, tiling.srcK) == (shape.srcM, shape.srcK):
        return shape
    message = f"`tiling` is for {tiling.srcM} x {tiling.srcK} elements, but `src` has {shape.srcM} x {shape.srcK}"
    complaint = refusal(message, "compute the tiling from this shape")
    if not tiling.srcM or tiling.srcK < shape.oriSrcK:
        raise complaint
    src.report(complaint)
    return SoftMaxShapeInfo(tiling.srcM, tiling.srcK, tiling.srcM, shape.oriSrcK)


@dataclass(frozen=True)
class Rows:
    count: int  # that are computed
    stored: int
    width: int
    valid: int  # the columns that count in a sum or a maximum; the padding is computed along with them
    nz: bool
    step: int | None = None  # the rows of a pass, unless a card makes a tiling of its own

    @classmethod
    def of(
        cls,
        src: Tensor,
        shape: SoftMaxShapeInfo,
        tiling: SoftMaxTiling | None = None,
        sums: Tensor | None = None,
        *,
        nz: bool = False,
        basic: bool = False,
        config: SoftmaxConfig | None = None,
        skips_padding: bool = False,
        takes_tail: bool = False,
    ) -> Rows:
        """A tiling for another shape is ignored. Only then does a function that `skips_padding` leave out such rows.

        In basic blocks, only one that `takes_tail` computes the rows after the last whole pass.
        """
        src.require(*REALS)
        rows, width, valid = shape.srcM, shape.srcK, shape.oriSrcK
        require_multiple("srcK", width, _FRACTAL if nz else src.block)
        if nz:
            basic = False
        elif config and config.oriSrcM and config.oriSrcK:
            valid, basic = config.oriSrcK, False
        if basic:
            require_basic_width("srcK", width)
            valid = width
        require_range("oriSrcK", valid, 1, width)
        if tiling and (tiling.srcM, tiling.srcK) == (rows, width):
            _require_covered(tiling, basic and not takes_tail)
            if sums and not basic and not nz and tiling.reduceK != sums.block:
                message = f"`tiling` is for {tiling.reduceK} lanes of a sum, but `{sums.name}` has {sums.block}"
                raise refusal(message, f"compute the tiling for the size of {sums.type}")
            return cls(rows, rows, width, valid, nz, tiling.splitM)
        if skips_padding:
            require_range("oriSrcM", shape.oriSrcM, 1, rows)
        return cls(shape.oriSrcM if skips_padding else rows, rows, width, valid, nz)

    def read(self, tensor: Tensor) -> Array:
        if not self.nz:
            return tensor.reals(self.count, self.width)
        strips = tensor.reals(self.count, self.width // _FRACTAL, _FRACTAL, strides=self._strides)
        return strips.reshape(self.count, self.width)

    def write(self, tensor: Tensor, values: Array) -> None:
        if self.nz:
            tensor.write(values.reshape(self.count, -1, _FRACTAL), strides=self._strides)
        else:
            tensor.write(values)

    @property
    def _strides(self) -> tuple[int, ...]:
        return _FRACTAL, self.stored * _FRACTAL, 1

    @property
    def counted(self) -> tuple[slice, slice]:
        return np.s_[:, : self.valid]

    def statistic(self, tensor: Tensor, spread: bool = True) -> Array:
        """One that is `spread` fills 32 bytes for each row. It comes as a single column if all lanes agree."""
        lanes = tensor.reals(self.count, tensor.block if spread else 1)
        return lanes[:, :1] if (lanes == lanes[:, :1]).all() else lanes[:, :_LANES]

    def across(self, statistic: Array) -> Array:
        return statistic if statistic.shape[1] == 1 else np.tile(statistic, self.width // _LANES)

    def borrow(self, tmp: Tensor, cost: Cost, statistics: Tensor) -> None:
        """The paths of a card differ in how much of a row's cost they really use. This much they all do."""
        reserved = cost.bytes(self.width, statistics.dtype.itemsize)
        reduction = BASIC_COLUMNS if self.valid >= BASIC_COLUMNS and not cost.copies else _LANES
        used = min(4 * (cost.copies * self.width + reduction), reserved)
        if self.step:
            tmp.borrow(min(self.step, self.count) * used)
        else:
            tmp.borrow(reserved, min(tmp.bytes // reserved, self.count, BASIC_ROWS) * used)


def store(*pairs: tuple[Tensor | None, Array], spread: bool = True) -> None:
    """Writes statistics, each into a tensor of its own."""
    for at, (tensor, values) in enumerate(pairs):
        if tensor:
            tensor.write(np.tile(values, tensor.block // values.shape[1]) if spread else values)
            tensor.keep_apart(*(other for other, _ in pairs[:at]))


def _require_covered(tiling: SoftMaxTiling, basic: bool) -> None:
    covered = tiling.rangeM * tiling.splitM + tiling.tailM
    if covered != tiling.srcM or not tiling.splitM:
        help = "give the tiling function at least the minimum size of the temporary buffer"
        raise refusal(f"the passes of `tiling` cover {covered} of its {tiling.srcM} rows", help)
    if basic and tiling.tailM:
        help = f"pad the rows to a multiple of {BASIC_ROWS}, or turn isBasicBlock off"
        raise refusal(f"`tiling` has a tail of {tiling.tailM} rows, which basic blocks leave out", help)
