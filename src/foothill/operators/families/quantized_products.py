"""Products with quantized weights."""

from collections.abc import Callable

import numpy as np

from foothill.errors import unsupported
from foothill.operators.datatype import FLOATS, DataType
from foothill.operators.descriptors import Array
from foothill.operators.families.layouts import matrices, nibbles
from foothill.operators.operands import Input, Output, Shape, require
from foothill.operators.operator import Compute, Int32, operator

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
        factors.require_shape((-(-depth // group), columns))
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
