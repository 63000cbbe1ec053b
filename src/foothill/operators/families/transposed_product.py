"""A batch of matrix products whose factors and result have their axes in other orders."""

from foothill.errors import unsupported
from foothill.operators.datatype import FLOATS
from foothill.operators.families.layer_checks import chosen
from foothill.operators.families.products import cube_product
from foothill.operators.families.quantization import PACKED_SCALES
from foothill.operators.operands import Input, Output, require
from foothill.operators.operator import Compute, Int8, Int32, Ints, operator

_SAME, _BATCH_SECOND, _TRANSPOSED = (0, 1, 2), (1, 0, 2), (0, 2, 1)


def _permute(operand: Input, name: str, order: Ints, *allowed: Ints) -> None:
    chosen(name, order, dict.fromkeys(allowed))
    operand.require_rank(3)
    view = operand.view
    shape, strides = (tuple(each[axis] for axis in order) for each in (view.shape, view.strides))
    operand.view = view.changed(shape=shape, strides=strides)


@operator(
    "TransposeBatchMatMul", "transpose_batch_mat_mul", FLOATS, other_dtypes={"scale": PACKED_SCALES}, scratch=True
)
def transposed_product(
    x1: Input,
    x2: Input,
    bias: Input | None,
    scale: Input | None,
    perm_x1: Ints,
    perm_x2: Ints,
    perm_y: Ints,
    cube_math_type: Int8,
    batch_split_factor: Int32,
    out: Output,
) -> Compute:
    require(not bias, "`bias` is reserved, and must be NULL")
    if scale:
        raise unsupported("quantizing the result of aclnnTransposeBatchMatMul")
    _permute(x1, "permX1", perm_x1, _SAME, _BATCH_SECOND)
    _permute(x2, "permX2", perm_x2, _SAME, _TRANSPOSED)
    require(perm_y == _BATCH_SECOND, f"`permY` is {perm_y}, but must be {_BATCH_SECOND}")
    (batch, rows, depth), columns, parts = x1.shape, x2.shape[2], batch_split_factor
    x2.require_shape((batch, depth, columns))
    require(parts > 0 and batch % parts == 0, f"`batchSplitFactor` is {parts}, and the batch has {batch} matrices")
    out.expect((rows, batch, columns) if parts == 1 else (parts, rows, batch // parts * columns))
    product = cube_product(x1, x2, cube_math_type)
    return lambda: out.set(product().reshape(parts, batch // parts, rows, columns).swapaxes(1, 2).reshape(out.shape))
