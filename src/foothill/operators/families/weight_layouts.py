"""Weights converted once to the layouts in which the cube reads them: FRACTAL_Z, and FRACTAL_NZ for 4-bit floats."""

from collections.abc import Callable

import numpy as np

from foothill.errors import unsupported
from foothill.operators.datatype import FLOATS, DataType, spelled
from foothill.operators.descriptors import Array
from foothill.operators.families.layer_checks import present, require_alike
from foothill.operators.families.layouts import from_tiles, occupy, tiled_shape, to_tiles, untranspose
from foothill.operators.operands import Input, Operand, Output, Shape, require
from foothill.operators.operator import Compute, operator
from foothill.rounding import pieces

FORMAT_Z, _FORMAT_NCHW, _FORMAT_NZ_C0_32 = 4, 0, 51  # of aclFormat
_SIDE = 16
_MX_GROUP = 32
_D = DataType


def filter_shape(shape: Shape, transposed: bool, groups: int) -> Shape:
    """In FRACTAL_Z: tiles of output channels by input channels, by block of input channels and place in the kernel."""
    require(len(shape) == 4 and min(shape) >= 0, f"the weight has the shape {list(shape)}, but must have 4 axes")
    require(not transposed, "`transposed` must be false")
    require(groups > 0, f"`groups` is {groups}, but must be positive")
    if groups > 1:
        raise unsupported("ACL_FORMAT_FRACTAL_Z for a weight with groups")
    across, down, *tile = tiled_shape(shape[:2], _SIDE)
    return across * shape[2] * shape[3], down, *tile


def from_filter_tiles(weight: Input, transposed: bool, groups: int) -> Callable[[], Array]:
    """Gives the reader of a weight in FRACTAL_Z. Call it last: the operand has another shape afterwards."""
    shape = weight.shape
    occupy(weight, filter_shape(shape, transposed, groups))
    across, *tiles = tiled_shape(shape[:2], _SIDE)

    def read() -> Array:
        by_tap = np.moveaxis(weight.values.reshape(across, *shape[2:], *tiles), 0, 2)
        return from_tiles(by_tap, shape[:2]).transpose(2, 3, 0, 1)

    return read


@operator("TransConvolutionWeight", "trans_convolution_weight", {_D.FLOAT16, _D.FLOAT}, scratch=True)
def tile_filter(weight_in: Input, transposed: bool, groups: int, weight_out: Output) -> Compute:
    shape, view = filter_shape(weight_in.shape, transposed, groups), weight_out.view
    weight_out.expect(weight_in.shape, _D.FLOAT16)
    for each in weight_in, weight_out:
        require(each.view.format == _FORMAT_NCHW, f"{each} must be in ACL_FORMAT_NCHW")
    require(view.is_contiguous, f"{weight_out} must be dense")
    occupy(weight_out, shape)
    weight_out.new_view = view.changed(format=FORMAT_Z, storage_shape=shape)

    def compute() -> None:
        by_tap = to_tiles(weight_in.array.transpose(2, 3, 0, 1), _SIDE)
        weight_out.set(np.moveaxis(by_tap, 2, 0).reshape(shape))

    return compute


def _as_bytes(operand: Operand, shape: Shape) -> None:
    """Of a dense tensor of 4-bit elements."""
    operand.view = operand.view.changed(dtype=_D.UINT8, offset=operand.view.offset // 2)
    occupy(operand, (*shape[:-1], shape[-1] // 2))


@operator(
    "WeightQuantPreprocess",
    "weight_quant_preprocess",
    FLOATS - {_D.FLOAT},
    other_dtypes=dict.fromkeys(("weight", "outWeight"), (_D.FLOAT4_E2M1,))
    | dict.fromkeys(("weightScale", "outWeightScale"), (_D.FLOAT8_E8M0,)),
    scratch=True,
)
def tile_mx_weight(
    weight: Input,
    weight_scale: Input,
    weight_offset_optional: Input | None,
    bias_optional: Input | None,
    x_dtype: DataType,
    x_scale_dtype: DataType,
    k_group_size: int,
    out_weight: Output,
    out_weight_scale: Output,
    out_weight_offset_optional: Output | None,
    out_bias_optional: Output | None,
) -> Compute:
    """The weight is the transpose of dense matrices, which are tiled. Scales and bias are only copied."""
    require(x_dtype == _D.FLOAT8_E4M3FN, f"`xDtype` is {spelled(x_dtype)}, but must be ACL_FLOAT8_E4M3FN")
    require(x_scale_dtype == _D.FLOAT8_E8M0, f"`xScaleDtype` is {spelled(x_scale_dtype)}, but must be ACL_FLOAT8_E8M0")
    require(k_group_size == _MX_GROUP, f"`kGroupSize` is {k_group_size}, but must be {_MX_GROUP}")
    require(not (weight_offset_optional or out_weight_offset_optional), "both offsets are reserved, and must be NULL")
    weight.require_rank(2, 3)
    *batch, depth, columns = weight.shape
    require(weight.size and depth % _MX_GROUP == 0, f"{weight} has {depth} rows, which are no whole groups")
    weight_scale.require_shape((*batch, pieces(depth, 2 * _MX_GROUP), columns, 2))
    require_alike(weight, out_weight)
    require_alike(weight_scale, out_weight_scale)
    if bias_optional:
        bias_optional.require_shape((*batch, columns) if batch or bias_optional.rank == 1 else (1, columns))
        require_alike(bias_optional, present("outBiasOptional", out_bias_optional, "there is a bias"))
    elif out_bias_optional:
        out_bias_optional.leave_alone()
    require(untranspose(weight), f"{weight} must be the transpose of dense matrices")
    require(out_weight.view.format == _FORMAT_NZ_C0_32, f"{out_weight} must be in ACL_FORMAT_FRACTAL_NZ_C0_32")
    stored, tiled = out_weight.view.storage_shape, tiled_shape(weight.shape, _MX_GROUP)
    require(stored == tiled, f"{out_weight} has the storage {list(stored)}, but must have {list(tiled)}")
    _as_bytes(weight, weight.shape)
    _as_bytes(out_weight, tiled)

    def compute() -> None:
        np.copyto(out_weight.array, to_tiles(weight.array, _MX_GROUP // 2))
        out_weight_scale.set(weight_scale.array)
        if bias_optional and out_bias_optional:
            out_bias_optional.set(bias_optional.array)

    return compute
