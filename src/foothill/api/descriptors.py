"""aclnn's descriptors."""

from array import array
from dataclasses import replace
from typing import Annotated

from foothill.abi.ctype import (
    F32,
    I64,
    U64,
    Address,
    Const,
    HandleType,
    In,
    Out,
    PointerType,
    Ref,
    const_pointer,
    ctype_of,
)
from foothill.abi.header import Header
from foothill.api.base import Format
from foothill.api.headers import status_codes
from foothill.errors import AclError
from foothill.operators.datatype import DataType
from foothill.operators.descriptors import (
    BoolArray,
    Descriptor,
    DescriptorList,
    FloatArray,
    IntArray,
    Items,
    Scalar,
    ScalarList,
    Tensor,
    TensorList,
    View,
    row_major_strides,
)
from foothill.operators.executor import Executor
from foothill.runtime.thread import Thread
from foothill.status import Status

_MAX_DIMS = 64  # a limit of ours; operators take far fewer
NO_SCALARS = (DataType.DT_UNDEFINED, DataType.STRING, DataType.INT4, DataType.UINT1, DataType.COMPLEX32)
_DESCRIPTORS: dict[type[Descriptor], str] = {Tensor: "tensor", Scalar: "scalar"} | dict.fromkeys(
    (IntArray, FloatArray, BoolArray, TensorList, ScalarList), "array"
)


def aclnn_header(path: str, includes: list[str], libraries: tuple[str, ...] = ("nnopbase",)) -> Header:
    null_status = Status.NN_PARAM_NULLPTR
    return Header(path, includes=includes, libraries=libraries, status_type="aclnnStatus", null_status=null_status)


Header("aclnn/opdev/op_errno.h").macros("", {"ACLNN_SUCCESS": 0} | status_codes("NN_"), "{}")
acl_meta = aclnn_header("aclnn/acl_meta.h", ["<stdbool.h>", "<stdlib.h>", "acl/acl_base.h"])
aclnn_base = aclnn_header("aclnn/aclnn_base.h", ["aclnn/acl_meta.h"])

acl_meta.define("typedef int32_t aclnnStatus;")
acl_meta.define("#ifdef __cplusplus\nconstexpr aclnnStatus OK = 0;\n#endif")
acl_meta.handle(Executor, "aclOpExecutor", opaque_struct=True)
for _kind in _DESCRIPTORS:
    acl_meta.handle(_kind, f"acl{_kind.__name__}", opaque_struct=True)


_Dims = Annotated[int, PointerType("int64_t*")]


def _dims(values: In[I64] | None, count: int, name: str) -> tuple[int, ...]:
    if count > _MAX_DIMS:
        raise AclError(Status.NN_PARAM_INVALID, f"`{name}Num` is {count}; Foothill takes at most {_MAX_DIMS}")
    if count and values is None:
        raise AclError(Status.NN_PARAM_NULLPTR, f"`{name}` is NULL, although `{name}Num` is {count}")
    return tuple(values.take(count)) if values else ()


@acl_meta.function("aclCreateTensor")
def create_tensor(
    thread: Thread,
    view_dims: In[I64] | None,
    view_dims_num: U64,
    data_type: DataType,
    stride: In[I64] | None,
    offset: I64,
    format: Format,
    storage_dims: In[I64] | None,
    storage_dims_num: U64,
    tensor_data: Address | None,
) -> Tensor:
    """Strides and the offset count elements. The tensor does not own its data."""
    shape = _dims(view_dims, view_dims_num, "viewDims")
    storage_shape = _dims(storage_dims, storage_dims_num, "storageDims")
    strides = tuple(stride.take(len(shape))) if stride else row_major_strides(shape)
    return Tensor(thread, View(data_type, shape, strides, offset, storage_shape, format, tensor_data or 0))


@acl_meta.function("aclCreateScalar")
def create_scalar(thread: Thread, value: Address, data_type: DataType) -> Scalar:
    if not isinstance(data_type, DataType) or data_type in NO_SCALARS:
        raise AclError(Status.NN_PARAM_INVALID, f"there are no scalars of type {int(data_type)}")
    return Scalar(thread, data_type, thread.process.host.read(value, data_type.bytes_for(1)))


@acl_meta.function("aclCreateIntArray")
def create_int_array(thread: Thread, value: In[I64] | None, size: U64) -> IntArray:
    return IntArray(thread, value.take(size) if value and size else ())


@acl_meta.function("aclCreateFloatArray")
def create_float_array(thread: Thread, value: In[F32] | None, size: U64) -> FloatArray:
    return FloatArray(thread, value.take(size) if value and size else ())


@acl_meta.function("aclCreateBoolArray")
def create_bool_array(thread: Thread, value: In[bool] | None, size: U64) -> BoolArray:
    return BoolArray(thread, value.take(size) if value and size else ())


@acl_meta.function("aclCreateTensorList")
def create_tensor_list(
    thread: Thread, value: Ref[Annotated[Const[Tensor] | None, const_pointer]] | None, size: U64
) -> TensorList:
    return TensorList(thread, value.take(size) if value and size else ())


@acl_meta.function("aclCreateScalarList")
def create_scalar_list(
    thread: Thread, value: Ref[Annotated[Const[Scalar] | None, const_pointer]] | None, size: U64
) -> ScalarList:
    return ScalarList(thread, value.take(size) if value and size else ())


@acl_meta.function("aclInitTensor")
def init_tensor(
    thread: Thread,
    tensor: Tensor,
    view_dims: In[I64] | None,
    view_dims_num: U64,
    data_type: DataType,
    stride: In[I64] | None,
    offset: I64,
    format: Format,
    storage_dims: In[I64] | None,
    storage_dims_num: U64,
    tensor_data_addr: Address | None,
) -> None:
    """Dimensions and an address that are NULL or empty stay as they were."""
    old = tensor.view
    shape = (view_dims and _dims(view_dims, view_dims_num, "viewDims")) or old.shape
    storage_shape = (storage_dims and _dims(storage_dims, storage_dims_num, "storageDims")) or old.storage_shape
    strides = tuple(stride.take(len(shape))) if stride and view_dims_num == len(shape) else row_major_strides(shape)
    tensor.view = View(data_type, shape, strides, offset, storage_shape, format, tensor_data_addr or old.address)


@acl_meta.function("aclSetRawTensorAddr")
def set_raw_tensor_address(thread: Thread, tensor: Tensor, addr: Address | None) -> None:
    """The address of the storage, to which the tensor's offset is added."""
    tensor.view = tensor.view.changed(address=addr or 0)


@acl_meta.function("aclGetRawTensorAddr")
def get_raw_tensor_address(thread: Thread, tensor: Const[Tensor], addr: Out[Address]) -> None:
    addr.set(tensor.view.address)


def _hand_over(thread: Thread, values: tuple[int, ...], pointer: Ref[int], count: Ref[int]) -> None:
    data, services = array("q", values).tobytes(), thread.process.services
    address = thread.invoke(services.new_array, len(data)) if services.new_array else thread.place(data)
    if not address:
        raise AclError(Status.NN_INNER_NULLPTR, "the process has no memory left for the array")
    thread.process.host.write(address, data)
    pointer.set(address)
    count.set(len(values))


@acl_meta.function("aclGetViewShape")
def get_view_shape(thread: Thread, tensor: Const[Tensor], view_dims: Out[_Dims], view_dims_num: Out[U64]) -> None:
    """The caller frees the array with delete[]."""
    _hand_over(thread, tensor.view.shape, view_dims, view_dims_num)


@acl_meta.function("aclGetStorageShape")
def get_storage_shape(
    thread: Thread, tensor: Const[Tensor], storage_dims: Out[_Dims], storage_dims_num: Out[U64]
) -> None:
    """The caller frees the array with delete[]."""
    _hand_over(thread, tensor.view.storage_shape, storage_dims, storage_dims_num)


@acl_meta.function("aclGetViewStrides")
def get_view_strides(thread: Thread, tensor: Const[Tensor], strides_value: Out[_Dims], strides_num: Out[U64]) -> None:
    """The caller frees the array with delete[]."""
    _hand_over(thread, tensor.view.strides, strides_value, strides_num)


@acl_meta.function("aclGetViewOffset")
def get_view_offset(thread: Thread, tensor: Const[Tensor], offset: Out[I64]) -> None:
    offset.set(tensor.view.offset)


@acl_meta.function("aclGetFormat")
def get_format(thread: Thread, tensor: Const[Tensor], format: Out[Format]) -> None:
    format.set(tensor.view.format if isinstance(tensor.view.format, Format) else Format.UNDEFINED)


@acl_meta.function("aclGetDataType")
def get_data_type(thread: Thread, tensor: Const[Tensor], data_type: Out[DataType]) -> None:
    data_type.set(tensor.view.dtype if isinstance(tensor.view.dtype, DataType) else DataType.DT_UNDEFINED)


def _get_size(thread: Thread, items: Items[object], size: Out[U64]) -> None:
    size.set(len(items.items))


def _destroy(thread: Thread, descriptor: Descriptor | None) -> None:
    if descriptor:
        descriptor.destroy(thread.site)


for _kind, _parameter in _DESCRIPTORS.items():
    _name, _comment = _kind.__name__, "It destroys the items too." if issubclass(_kind, DescriptorList) else ""
    _pointer = HandleType(f"const acl{_name}*", kind=_kind)
    acl_meta.add(f"aclDestroy{_name}", [(_parameter, replace(_pointer, nullable=True))], _destroy, comment=_comment)
    if issubclass(_kind, Items):
        acl_meta.add(f"aclGet{_name}Size", [(_parameter, _pointer), ("size", ctype_of(Out[U64]))], _get_size)


@aclnn_base.function("aclnnInit")
def init(thread: Thread, config_path: str | None) -> None:
    """Optional: operators load by themselves. The configuration only tunes a card's kernels."""


@aclnn_base.function("aclnnFinalize")
def finalize(thread: Thread) -> None:
    """Optional: there are no cached kernels to release."""
