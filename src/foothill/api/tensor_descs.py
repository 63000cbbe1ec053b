"""aclTensorDesc: how the single-operator interface, which is older than aclnn, describes a tensor."""

import math
from enum import IntEnum

from foothill.abi.ctype import I32, I64, Const, In, Out, Size
from foothill.api.base import PLAIN_FORMATS, Format, data_type_size
from foothill.api.headers import acl_base_mdl
from foothill.errors import AclError
from foothill.operators.datatype import DataType
from foothill.runtime.resource import Resource
from foothill.runtime.thread import Thread
from foothill.status import Status

_MAX_DIMS = 64  # a limit of ours


@acl_base_mdl.enum("aclMemType", "ACL_MEMTYPE_")
class Placement(IntEnum):
    DEVICE = 0
    HOST = 1
    HOST_COMPILE_INDEPENDENT = 2


class TensorDesc(Resource):
    noun = "tensor description"

    def __init__(self, thread: Thread, dtype: DataType, dims: tuple[int, ...], format: Format) -> None:
        super().__init__(thread.process.handles, thread.site)
        self.dtype = dtype
        self.dims = self.storage_dims = dims
        self.format = self.storage_format = format
        self.name = ""
        self.placement = Placement.DEVICE

    def is_stored_like(self, other: "TensorDesc") -> bool:
        formats = {self.storage_format, other.storage_format}
        same_order = len(formats) == 1 or formats <= PLAIN_FORMATS
        return same_order and (self.dtype, self.storage_dims) == (other.dtype, other.storage_dims)


acl_base_mdl.handle(TensorDesc, "aclTensorDesc", opaque_struct=True)


def _dims(count: int, dims: In[I64] | None) -> tuple[int, ...]:
    if not 0 <= count <= _MAX_DIMS:
        raise AclError(Status.INVALID_PARAM, f"`numDims` is {count}; Foothill takes from 0 to {_MAX_DIMS}")
    if count and dims is None:
        raise AclError(Status.INVALID_PARAM, f"`dims` is NULL, although `numDims` is {count}")
    return tuple(dims.take(count)) if dims else ()


@acl_base_mdl.function("aclCreateTensorDesc")
def create(thread: Thread, data_type: DataType, num_dims: I32, dims: In[I64] | None, format: Format) -> TensorDesc:
    return TensorDesc(thread, data_type, _dims(num_dims, dims), format)


@acl_base_mdl.function("aclDestroyTensorDesc", void=True)
def destroy(thread: Thread, desc: Const[TensorDesc] | None) -> None:
    if desc:
        desc.destroy(thread.site)


@acl_base_mdl.function("aclGetTensorDescType")
def get_type(thread: Thread, desc: Const[TensorDesc] | None) -> DataType:
    return desc.dtype if desc else DataType.DT_UNDEFINED


@acl_base_mdl.function("aclGetTensorDescFormat")
def get_format(thread: Thread, desc: Const[TensorDesc] | None) -> Format:
    return desc.format if desc else Format.UNDEFINED


@acl_base_mdl.function("aclGetTensorDescNumDims")
def get_num_dims(thread: Thread, desc: Const[TensorDesc] | None) -> Size:
    return len(desc.dims) if desc else 0


@acl_base_mdl.function("aclGetTensorDescDimV2")
def get_dim(thread: Thread, desc: Const[TensorDesc], index: Size, dim_size: Out[I64]) -> None:
    if index >= len(desc.dims):
        raise AclError(Status.INVALID_PARAM, f"`index` is {index}, but the tensor has {len(desc.dims)} axes")
    dim_size.set(desc.dims[index])


@acl_base_mdl.function("aclGetTensorDescDim")
def get_dim_bare(thread: Thread, desc: Const[TensorDesc] | None, index: Size) -> I64:
    """-1 if there is no such axis."""
    return desc.dims[index] if desc and index < len(desc.dims) else -1


@acl_base_mdl.function("aclGetTensorDescElementCount")
def get_element_count(thread: Thread, desc: Const[TensorDesc] | None) -> Size:
    """Zero if a length is unknown."""
    count = math.prod(max(0, length) for length in desc.dims) if desc else 0
    return count if count < 1 << 63 else 0


@acl_base_mdl.function("aclGetTensorDescSize")
def get_size(thread: Thread, desc: Const[TensorDesc] | None) -> Size:
    """In bytes. Zero if a length is unknown."""
    size = get_element_count(thread, desc) * data_type_size(thread, desc.dtype) if desc else 0
    return size if size < 1 << 64 else 0


@acl_base_mdl.function("aclSetTensorDescName", void=True)
def set_name(thread: Thread, desc: TensorDesc, name: str) -> None:
    desc.name = name


@acl_base_mdl.function("aclGetTensorDescName")
def get_name(thread: Thread, desc: TensorDesc | None) -> str:
    return desc.name if desc else ""


@acl_base_mdl.function("aclSetTensorFormat")
def set_format(thread: Thread, desc: TensorDesc, format: Format) -> None:
    """That of the storage."""
    desc.storage_format = format


@acl_base_mdl.function("aclSetTensorShape")
def set_shape(thread: Thread, desc: TensorDesc, num_dims: I32, dims: In[I64] | None) -> None:
    """That of the storage."""
    desc.storage_dims = _dims(num_dims, dims)


@acl_base_mdl.function("aclSetTensorPlaceMent")
def set_placement(thread: Thread, desc: TensorDesc, mem_type: Placement) -> None:
    desc.placement = mem_type
