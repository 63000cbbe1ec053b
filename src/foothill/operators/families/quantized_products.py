"""Products with quantized weights, or with two quantized factors."""

from collections.abc import Callable
from functools import partial

import numpy as np

from foothill.errors import unsupported
from foothill.operators.datatype import EVERYTHING, FLOATS, DataType
from foothill.operators.descriptors import FORMAT_NZ, Array
from foothill.operators.families.layouts import matrices, nibbles
from foothill.operators.families.products import common_batch
from foothill.operators.families.quantization import PACKED_SCALES, rounded, unpacked
from foothill.operators.families.versions import declare_version
from foothill.operators.operands import Input, Output, Shape, require
from foothill.operators.operator import Compute, Int32, operator
from foothill.rounding import pieces

_HALVES = {DataType.FLOAT16, DataType.BF16}
_GROUP_UNIT = 32
_DTYPES = {
    "weight": {DataType.INT8, DataType.INT4, DataType.INT32},
    "antiquantScale": _HALVES | {DataType.UINT64, DataType.INT64},
    "antiquantOffsetOptional": _HALVES | {DataType.INT32},
    "quantScaleOptional": {DataType.UINT64},
    "quantOffsetOptional": {DataType.FLOAT},
    "biasOptional": FLOATS,
}


def _for_each_weight(factors: Input, shape: Shape, group: int) -> Callable[[], Array]:
    """Scales or offsets: one for the tensor, for each column, or for each `group` rows of a column."""
    depth, columns = shape
    if not group:
        message = f"{factors} has the shape {list(factors.shape)}, but must have [1], [{columns}] or [1, {columns}]"
        require(factors.shape in ((1,), (1, 1), (columns,), (1, columns)), message)
    else:
        factors.require_shape((pieces(depth, group), columns))
    read = matrices(factors)
    # Repeating along the last axis gives the layout of transposed weights, which is the usual one.
    return lambda: read().astype("f4").T.repeat(group, 1)[:, :depth].T if group else read().astype("f4")


@operator("WeightQuantBatchMatmulV2", "weight_quant_batch_matmul_v2", _HALVES, other_dtypes=_DTYPES, scratch=True)
def dequantized_product(
    x: Input,
    weight: Input,
    antiquant_scale: Input,
    antiquant_offset_optional: Input | None,
    quant_scale_optional: Input | None,
    quant_offset_optional: Input | None,
    bias_optional: Input | None,
    antiquant_group_size: Int32,
    y: Output,
) -> Compute:
    offset, bias, group = antiquant_offset_optional, bias_optional, antiquant_group_size
    if quant_scale_optional or quant_offset_optional:
        raise unsupported("quantizing the result of aclnnWeightQuantBatchMatmulV2")
    if antiquant_scale.dtype not in _HALVES:
        raise unsupported(f"an {antiquant_scale} that is packed into 64 bits")
    x.require_rank(2)
    weight.require_rank(2)
    shape, weights = (weight.shape, matrices(weight)) if weight.dtype is DataType.INT8 else nibbles(weight)
    depth, columns = shape
    require(x.shape[1] == depth, f"{x} has {x.shape[1]} columns, but {weight} has {depth} rows")
    fits = not group or (0 < group < depth and group % _GROUP_UNIT == 0)
    require(fits, f"`antiquantGroupSize` is {group}, but must be 0, or a multiple of {_GROUP_UNIT} below {depth}")
    antiquant_scale.require_dtype(x.dtype)
    if offset:
        offset.require_dtype(x.dtype)
        offset.require_shape(antiquant_scale.shape)
    if bias:
        bias.require_dtype(DataType.FLOAT if x.dtype is DataType.BF16 else x.dtype)
        bias.require_shape((1, columns) if bias.rank == 2 else (columns,))
    y.expect((x.shape[0], columns), x.dtype)
    scales = _for_each_weight(antiquant_scale, shape, group)
    offsets = _for_each_weight(offset, shape, group) if offset else None

    def compute() -> None:
        real = weights().astype(np.float32)
        if offsets:
            real += offsets()
        real *= scales()
        y.set(x.values @ real + (bias.values if bias else 0))

    return compute


@operator("WeightQuantBatchMatmulV3", "weight_quant_batch_matmul_v3", _HALVES, other_dtypes=_DTYPES, scratch=True)
def dequantized_product_v3(
    x: Input,
    weight: Input,
    antiquant_scale: Input,
    antiquant_offset_optional: Input | None,
    quant_scale_optional: Input | None,
    quant_offset_optional: Input | None,
    bias_optional: Input | None,
    antiquant_group_size: Int32,
    inner_precise: Int32,
    y: Output,
) -> Compute:
    """The mode 1 permits less precision, which a program cannot rely on losing."""
    require(inner_precise in (0, 1), f"`innerPrecise` is {inner_precise}, but must be 0 or 1")
    factors = antiquant_scale, antiquant_offset_optional, quant_scale_optional, quant_offset_optional
    return dequantized_product(x, weight, *factors, bias_optional, antiquant_group_size, y)


def integer_product(
    left: Array, right: Array, scale: Array, row_scale: Array | None, bias: Array | None, dtype: DataType
) -> Array:
    """For a result of `dtype`. An integer bias is added before the scaling, and any other after it."""
    sums: Array = left.astype(np.float64) @ right.astype(np.float64)  # exact, and far faster than integers
    if bias is not None and bias.dtype == np.int32:
        sums, bias = sums + bias, None
    if dtype is DataType.INT32:
        return sums
    scale, offset = unpacked(scale)
    result: Array = sums.astype(np.float32) * scale * (1 if row_scale is None else row_scale[:, None])
    if dtype is DataType.INT8:
        return rounded(np.rint(result) + offset, dtype)
    return result if bias is None else result + bias.astype(np.float32)


def _quantized_product(
    *,
    x1: Input,
    x2: Input,
    x1_scale: Input | None = None,
    x2_scale: Input,
    y_scale: Input | None = None,
    x1_offset: Input | None = None,
    x2_offset: Input | None,
    y_offset: Input | None = None,
    bias: Input | None,
    transpose_x1: bool,
    transpose_x2: bool,
    group_size: int = 0,
    out: Output,
    tiled: bool = False,
) -> Compute:
    require(not tiled or x2.view.format == FORMAT_NZ, f"{x2} must be in ACL_FORMAT_FRACTAL_NZ")
    if x1.dtype is not DataType.INT8 or x2.dtype is not DataType.INT8 or group_size:
        raise unsupported("quantized products of other types than ACL_INT8, or with scales for groups")
    for each in y_scale, x1_offset, y_offset:
        if each and each.size:
            raise unsupported(f"quantized products with {each}")
    x1.require_rank(*range(2, 7))
    x2.require_rank(*range(2, 7))
    rows, depth = x1.shape[-2:][:: -1 if transpose_x1 else 1]
    other_depth, columns = x2.shape[-2:][:: -1 if transpose_x2 else 1]
    require(depth == other_depth, f"{x1} has {depth} columns, but {x2} has {other_depth} rows")
    batch = common_batch(x1, x2)
    out.expect((*batch, rows, columns))
    out.require_dtype(*sorted(FLOATS), DataType.INT8, DataType.INT32)
    require(x2_scale.size in (1, columns), f"{x2_scale} has {x2_scale.size} elements, but must have 1 or {columns}")
    if out.dtype is DataType.INT8:
        x2_scale.require_dtype(*PACKED_SCALES)
    if x2_offset and x2_offset.size:  # a guess: a card reads only the copy that is packed into the scale
        out.require_dtype(DataType.INT8)
        x2_offset.leave_alone()
    row_scale, bias = (each if each and each.size else None for each in (x1_scale, bias))
    if row_scale:
        require(row_scale.size in (1, rows), f"{row_scale} has {row_scale.size} elements, but must have 1 or {rows}")
    if bias:
        bias.require_shape((*batch, 1, columns) if bias.rank == 3 else [columns])
        if out.dtype not in FLOATS:
            bias.require_dtype(DataType.INT32)
    read_left, read_right = matrices(x1), matrices(x2)

    def compute() -> None:
        left, right = read_left(), read_right()
        factors = left.swapaxes(-1, -2) if transpose_x1 else left, right.swapaxes(-1, -2) if transpose_x2 else right
        scales = x2_scale.array.ravel(), row_scale.values.ravel() if row_scale else None
        out.set(integer_product(*factors, *scales, bias.array if bias else None, out.dtype))

    return compute


_QUANTIZED_DTYPES = {
    **dict.fromkeys(("x1", "x2"), _DTYPES["weight"] | {DataType.FLOAT8_E4M3FN, DataType.FLOAT8_E5M2}),
    **dict.fromkeys(("y_scale", "x1_offset", "y_offset"), EVERYTHING),
    **dict.fromkeys(("x1_scale", "x2_offset"), frozenset({DataType.FLOAT})),
    "x2_scale": {*PACKED_SCALES, DataType.FLOAT, DataType.BF16},
    "bias": FLOATS | {DataType.INT32},
}
_SINCE_V5 = "x1_scale x2_scale y_scale x1_offset x2_offset y_offset bias transpose_x1 transpose_x2 group_size"
for _name, _suffix, _parameters in (
    ("V3", "v3", "x2_scale x2_offset bias transpose_x1 transpose_x2"),
    ("V4", "v4", "x2_scale x2_offset x1_scale bias transpose_x1 transpose_x2"),
    ("V5", "v5", _SINCE_V5),
    ("WeightNz", "weight_nz", _SINCE_V5),
):
    declare_version(
        f"QuantMatmul{_name}",
        f"quant_matmul_{_suffix}",
        partial(_quantized_product, tiled=_name == "WeightNz"),
        f"x1 x2 {_parameters} out",
        [DataType.INT8],
        _QUANTIZED_DTYPES,
    )
