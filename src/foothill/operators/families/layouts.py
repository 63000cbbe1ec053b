"""Matrices that are not stored as their views say: in FRACTAL_NZ tiles, or with two elements in a byte.

Such an operand is given the view of the memory that it really occupies, so that every check looks at the right bytes.
"""

import math
from collections.abc import Callable

import numpy as np

from foothill.errors import unsupported
from foothill.operators.datatype import DataType
from foothill.operators.descriptors import FORMAT_ND, FORMAT_NZ, Array, View, row_major_strides
from foothill.operators.operands import InOut, Input, NonConstOutput, Operand, Shape, require
from foothill.operators.operator import Compute, operator
from foothill.rounding import pieces

_TILE_ROWS = 16
_TILE_ROW_BYTES = 32
_PLAIN_FORMATS = {FORMAT_ND, 0, 30, 47}  # and NCHW, NCDHW and NCL
_WEIGHTS = {DataType.FLOAT16, DataType.BF16, DataType.INT8, DataType.UINT8}
_CAST = _WEIGHTS | {DataType.FLOAT, DataType.INT32, DataType.UINT32}


def tile_columns(dtype: DataType) -> int:
    return _TILE_ROW_BYTES // dtype.size_bytes


def tiled_shape(shape: Shape, width: int) -> Shape:
    *batch, rows, columns = shape
    return (*batch, pieces(columns, width), pieces(rows, _TILE_ROWS), _TILE_ROWS, width)


def to_tiles(plain: Array, width: int) -> Array:
    *batch, across, down, height, _ = shape = tiled_shape(plain.shape, width)
    padded = np.zeros((*batch, down * height, across * width), plain.dtype)
    padded[..., : plain.shape[-2], : plain.shape[-1]] = plain
    return padded.reshape(*batch, down * height, across, width).swapaxes(-2, -3).reshape(shape)


def from_tiles(tiles: Array, shape: Shape) -> Array:
    *batch, across, down, height, width = tiles.shape
    padded = np.moveaxis(tiles, -4, -2).reshape(*batch, down * height, across * width)
    return padded[..., : shape[-2], : shape[-1]]


def occupy(operand: Operand, shape: Shape) -> None:
    operand.view = operand.view.changed(shape=shape, strides=row_major_strides(shape), format=FORMAT_ND)


def untranspose(operand: Operand) -> bool:
    """A card reads the transpose of dense matrices where it lies, without a look at the storage's shape."""
    view = operand.view
    if operand.rank < 2 or view.strides[-2:] != (1, view.shape[-2]):
        return False
    base = view.changed(shape=_swapped(view.shape), strides=_swapped(view.strides))
    if base.is_contiguous:
        operand.view = base
    return base.is_contiguous


def _swapped(lengths: Shape) -> Shape:
    return (*lengths[:-2], lengths[-1], lengths[-2])


def _stored_width(view: View) -> int:
    """Of its tiles. The storage's shape tells, unless it is just a flat length."""
    tiled = len(view.storage_shape) >= 4 and view.storage_shape[-2] == _TILE_ROWS and view.storage_shape[-1] > 0
    return view.storage_shape[-1] if tiled else tile_columns(view.dtype)


def matrices(operand: Input) -> Callable[[], Array]:
    """Gives the reader of its elements. Call it last: the operand has another shape afterwards."""
    transposed = untranspose(operand)
    shape, tiled = operand.shape, operand.view.format == FORMAT_NZ
    if tiled:
        require(operand.rank >= 2, f"{operand} is in FRACTAL_NZ, and so must have at least 2 axes")
        if not operand.view.is_contiguous:
            raise unsupported(f"a view of {operand} in FRACTAL_NZ that is neither dense nor transposed")
        occupy(operand, tiled_shape(shape, _stored_width(operand.view)))

    def read() -> Array:
        plain = from_tiles(operand.array, shape) if tiled else operand.array
        return plain.swapaxes(-1, -2) if transposed else plain

    return read


def nibbles(operand: Input) -> tuple[Shape, Callable[[], Array]]:
    """Like `matrices` for 4-bit integers, which may also come in eights as int32. It gives their shape too."""
    if operand.view.format == FORMAT_NZ:
        raise unsupported(f"4-bit integers in FRACTAL_NZ, as in {operand}")
    transposed = untranspose(operand)
    view = operand.view
    require(view.is_contiguous, f"{operand} holds 4-bit integers, and so must be dense or transposed")
    in_words = view.dtype is DataType.INT32
    rows, columns = view.shape[0], view.shape[1] * (8 if in_words else 1)
    require(columns % 2 == 0, f"{operand} has {columns} 4-bit integers in a row, which must fill whole bytes")
    operand.view = view.changed(dtype=DataType.INT8, offset=view.offset * 4 if in_words else view.offset // 2)
    occupy(operand, (rows, columns // 2))

    def read() -> Array:
        pairs = operand.array
        plain = np.stack([pairs << 4 >> 4, pairs >> 4], -1).reshape(rows, columns)
        return plain.T if transposed else plain

    return (columns, rows) if transposed else (rows, columns), read


@operator("TransMatmulWeight", "trans_matmul_weight", _WEIGHTS, moves=["mmWeightRef"], scratch=True)
def tile_in_place(mm_weight_ref: InOut) -> Compute:
    weight, view = mm_weight_ref, mm_weight_ref.view
    require(view.format == FORMAT_ND, f"{weight} has the format {view.format}, but must be ACL_FORMAT_ND")
    weight.require_rank(2, 3, 4, 5, 6)
    if not view.is_contiguous:
        raise unsupported(f"converting {weight} to FRACTAL_NZ unless it is dense")
    width = tile_columns(weight.dtype)
    occupy(weight, tiled_shape(view.shape, width))
    weight.new_view = view.changed(format=FORMAT_NZ, storage_shape=weight.shape)
    return lambda: weight.set(to_tiles(weight.array.ravel()[: math.prod(view.shape)].reshape(view.shape), width))


def require_castable(source: int, target: int) -> None:
    if FORMAT_NZ not in (source, target) or not {source, target} & _PLAIN_FORMATS:
        raise unsupported(f"casting from the format {int(source)} to {int(target)}, but only to and from FRACTAL_NZ")


@operator("NpuFormatCast", "npu_format_cast", _CAST, moves=["srcTensor"], scratch=True)
def cast_format(src_tensor: Input, dst_tensor: NonConstOutput) -> Compute:
    require_castable(src_tensor.view.format, dst_tensor.view.format)
    src_tensor.require_rank(2, 3, 4, 5, 6)
    dst_tensor.expect(src_tensor.shape, src_tensor.dtype)
    read = matrices(src_tensor)
    if dst_tensor.view.format != FORMAT_NZ:
        return lambda: dst_tensor.set(read())
    if not dst_tensor.view.is_contiguous:
        raise unsupported(f"a {dst_tensor} in FRACTAL_NZ that is not dense")
    width = _stored_width(dst_tensor.view)
    occupy(dst_tensor, tiled_shape(dst_tensor.shape, width))
    return lambda: dst_tensor.set(to_tiles(read(), width))
