"""How much room a tensor takes in the card's own layouts."""

import math
from array import array
from typing import Annotated

from foothill.abi.ctype import I32, I64, U64, Const, Out, PointerType
from foothill.api.base import PLAIN_FORMATS
from foothill.api.operators import header
from foothill.errors import AclError
from foothill.operators.datatype import EVERYTHING, DataType, spelled
from foothill.operators.descriptors import FORMAT_NZ, IntArray, Tensor
from foothill.operators.families.layouts import require_castable, tile_columns, tiled_shape
from foothill.operators.families.weight_layouts import filter_shape
from foothill.operators.operands import require
from foothill.runtime.thread import Thread
from foothill.status import Status

_weights = header("trans_matmul_weight")


@_weights.function("aclnnCalculateMatmulWeightSizeV2")
def weight_size_v2(
    thread: Thread, tensor_shape: Const[IntArray], data_type: DataType, weight_tensor_size: Out[U64]
) -> None:
    """The number of elements, not bytes, that aclnnTransMatmulWeight needs room for."""
    shape = tensor_shape.items
    # A card pads every type but the two of 16 bits as it pads int8.
    width = tile_columns(data_type if data_type in (DataType.FLOAT16, DataType.BF16) else DataType.INT8)
    require(2 <= len(shape) <= 6, f"`tensorShape` has {len(shape)} axes, but must have from 2 to 6")
    elements = math.prod(tiled_shape(shape, width))
    require(min(shape) > 0 and elements < 2**63, f"`tensorShape` is {list(shape)}, which no weight can have")
    weight_tensor_size.set(elements)


@_weights.function("aclnnCalculateMatmulWeightSize")
def weight_size(thread: Thread, tensor_shape: Const[IntArray], weight_tensor_size: Out[U64]) -> None:
    """As aclnnCalculateMatmulWeightSizeV2 answers for float16."""
    weight_size_v2(thread, tensor_shape, DataType.FLOAT16, weight_tensor_size)


@header("trans_convolution_weight").function("aclnnCalculateConvolutionWeightSize")
def filter_size(
    thread: Thread,
    tensor_shape: Const[IntArray],
    transposed: bool,
    groups: I64,
    data_type: DataType,
    weight_tensor_size: Out[U64],
) -> None:
    """The number of elements, not bytes, that aclnnTransConvolutionWeight needs room for."""
    require(data_type == DataType.FLOAT16, f"`dataType` is {spelled(data_type)}, but must be ACL_FLOAT16")
    elements = math.prod(filter_shape(tensor_shape.items, transposed, groups))
    require(elements < 2**63, f"`tensorShape` is {list(tensor_shape.items)}, which no weight can have")
    weight_tensor_size.set(elements)


@header("npu_format_cast").function("aclnnNpuFormatCastCalculateSizeAndFormat")
def cast_shape(
    thread: Thread,
    src_tensor: Const[Tensor],
    dst_format: I32,
    additional_dtype: I32,
    dst_shape: Out[Annotated[int, PointerType("int64_t*")]],
    dst_shape_size: Out[U64],
    actual_format: Out[I32],
) -> None:
    """Gives the storage's shape, which the caller frees with delete[]. `additionalDtype` sets the tiles' width."""
    view, shape = src_tensor.view, src_tensor.view.shape
    if {view.format, dst_format} <= PLAIN_FORMATS:  # frameworks ask all the same, and then copy
        raise AclError(Status.NN_RUNTIME_ERROR, "there is no cast between two plain formats", rule=None)
    require_castable(view.format, dst_format)
    require(2 <= len(shape) <= 6, f"`srcTensor` has {len(shape)} axes, but must have from 2 to 6")
    if dst_format == FORMAT_NZ:
        code = view.dtype if additional_dtype == DataType.DT_UNDEFINED else additional_dtype
        require(code in EVERYTHING, f"`additionalDtype` gives the type {int(code)}, which cannot be tiled")
        shape = tiled_shape(shape, tile_columns(DataType(code)))
    dst_shape.set(thread.place(array("q", shape).tobytes()))
    dst_shape_size.set(len(shape))
    actual_format.set(dst_format)
