"""Dumps of tensors: switching them on and off, and those that a program makes itself."""

import math
import os
from datetime import datetime
from enum import IntEnum
from pathlib import Path, PurePath
from typing import Annotated

from foothill.abi.ctype import I32, U32, U64, Address, Char, Const, In, Out, PointerType, Ref, Size, array
from foothill.abi.header import Header
from foothill.abi.structs import Struct
from foothill.api.descriptors import acl_meta
from foothill.api.headers import acl_rt
from foothill.api.lifecycle import read_config
from foothill.errors import AclError
from foothill.operators.datatype import DataType, spelled
from foothill.operators.descriptors import Tensor, View, row_major_strides
from foothill.operators.dumping import Archive, Capture, Destination
from foothill.operators.operands import require
from foothill.runtime import dumps
from foothill.runtime.dumps import MAX_PATH_BYTES, Dumps
from foothill.runtime.lane import Lane, Task
from foothill.runtime.service import ServiceThread
from foothill.runtime.stream import Stream
from foothill.runtime.thread import Thread
from foothill.status import Status

_AICORE_ARGS = 1
_MAX_RANK = 25
_MAX_TENSORS = 1 << 16  # a limit of ours
_SIZED_TYPES = {int(each): each for each in DataType if each.bits}

acl_dump = Header("acl/acl_dump.h", includes=["acl/acl_base.h"], libraries=["ascend_dump"])
acl_dump.macros("ACL_DUMP_MAX_", {"FILE_PATH_LENGTH": MAX_PATH_BYTES, "SHAPE_NUM": _MAX_RANK}, "{}")
acl_dump.macros("ACL_OP_DUMP_OP_", {"AICORE_ARGS": _AICORE_ARGS})
acl_dump.define("""typedef struct acldumpChunk {
  char fileName[ACL_DUMP_MAX_FILE_PATH_LENGTH];
  uint32_t bufLen;
  uint32_t isLastChunk;
  int64_t offset;
  int32_t flag;
  __extension__ uint8_t dataBuf[0];
} acldumpChunk;""")
_CALLBACK = acl_dump.callback("acldumpCallback", "int32_t", "const acldumpChunk* chunk, int32_t length")


@acl_dump.enum("acldumpType", "", invalid=None)
class DumpType(IntEnum):
    AIC_ERR_BRIEF_DUMP = 1
    AIC_ERR_NORM_DUMP = 2
    AIC_ERR_DETAIL_DUMP = 3
    DATA_DUMP = 4
    OVERFLOW_DUMP = 5


@acl_dump.enum("acldumpTensorType", "ACL_DUMP_TENSOR_")
class Role(IntEnum):
    INPUT = 0
    OUTPUT = 1
    WORKSPACE = 2


@acl_dump.enum("acldumpTensorAddressType", "ACL_DUMP_ADDR_")
class AddressType(IntEnum):
    PTR = 0
    PTR_PTR = 1
    RAW = 2


@acl_dump.enum("acldumpTensorPlacement", "ACL_DUMP_PLACEMENT_")
class Placement(IntEnum):
    DEVICE = 0
    HOST = 1
    END = 2


@acl_dump.struct("acldumpTensorInfo")
class TensorInfo(Struct):
    type: Role
    tensorSize: Size
    format: I32
    dataType: I32
    tensorAddr: Annotated[int, PointerType("int64_t*")]
    addrType: AddressType
    placement: Placement
    argsOffset: U32
    shapeNum: U32
    originShapeNum: U32
    shape: Annotated[list[int], array(U64, _MAX_RANK)]
    originShape: Annotated[list[int], array(U64, _MAX_RANK)]


def _after_init(thread: Thread) -> Dumps:
    if not thread.process.init_count:
        raise AclError(Status.UNINITIALIZE, "ACL is not initialized", help="call aclInit first")
    return thread.process.part(Dumps)


def _after_init_dump(thread: Thread) -> Dumps:
    if not (asked := _after_init(thread)).initialized:
        raise AclError(Status.DUMP_NOT_RUN, "dumping is not initialized", help="call aclmdlInitDump first")
    return asked


@acl_dump.function("_ZN3Adx19AdumpPrintWorkSpaceEPKvmPvPKc", void=True)
def print_workspace(
    thread: Thread, workspace: Const[Address] | None, size: Size, stream: Stream | None, op_type: Const[Address] | None
) -> None:
    """Adx::AdumpPrintWorkSpace. Kernels print without a workspace here, when their stream is waited for."""
    thread.stream(stream).synchronize(thread)


@acl_rt.function("aclmdlInitDump")
def init_dump(thread: Thread) -> None:
    if (asked := _after_init(thread)).initialized:
        raise AclError(Status.REPEAT_INITIALIZE, "dumping is already initialized", help="call aclmdlFinalizeDump first")
    asked.initialized = True


@acl_rt.function("aclmdlSetDump")
def set_dump(thread: Thread, dump_cfg_path: str) -> None:
    asked = _after_init_dump(thread)
    asked.configure(thread, read_config(thread, dump_cfg_path)[1].get("dump", {}))


@acl_rt.function("aclmdlFinalizeDump")
def finalize_dump(thread: Thread) -> None:
    _after_init_dump(thread).stop()


@acl_dump.function("acldumpRegCallback")
def register_callback(thread: Thread, message_callback: Annotated[int, _CALLBACK] | None, flag: I32) -> None:
    """It gets each file of tensors in chunks, and none is written."""
    if message_callback is None or flag:
        raise AclError(Status.FAILURE, "`messageCallback` must not be NULL, and `flag` must be 0")
    thread.process.part(ServiceThread).start(thread)
    thread.process.part(Dumps).callback = message_callback


@acl_dump.function("acldumpUnregCallback", void=True)
def unregister_callback(thread: Thread) -> None:
    thread.process.part(Dumps).callback = None


@acl_dump.function("aclopStartDumpArgs")
def start_dumping_arguments(thread: Thread, dump_type: U32, path: str | None) -> None:
    asked = thread.process.part(Dumps)
    if not path or not dump_type & _AICORE_ARGS:
        raise AclError(Status.FAILURE, "`dumpType` must be ACL_OP_DUMP_OP_AICORE_ARGS, and `path` must name a folder")
    if asked.signatures:
        raise AclError(Status.FAILURE, "arguments are already being dumped", help="call aclopStopDumpArgs first")
    asked.signatures = dumps.make_folder(dumps.resolved(thread, path))


@acl_dump.function("aclopStopDumpArgs")
def stop_dumping_arguments(thread: Thread, dump_type: U32) -> None:
    if dump_type & _AICORE_ARGS:
        thread.process.part(Dumps).signatures = None


@acl_dump.function("acldumpGetPath")
def get_path(thread: Thread, dump_type: DumpType) -> str | None:
    """NULL if that kind of dump is off."""
    asked = thread.process.part(Dumps)
    if dump_type in (DumpType.DATA_DUMP, DumpType.OVERFLOW_DUMP):
        root = asked.tensors.root if asked.tensors else None
    else:
        root = asked.exception_root if isinstance(dump_type, DumpType) else None
    return f"{dumps.make_folder(root)}/" if root else None


def _exception_folder(thread: Thread) -> Path:
    if (root := thread.process.part(Dumps).exception_root) is None:
        help = 'set "dump_scene" to "aic_err_brief_dump" in the configuration that aclInit gets'
        raise AclError(Status.FAILURE, "exception dumps are off", help=help)
    return dumps.make_folder(root / str(thread.context.use.device_id))


@acl_dump.function("acldumpGetExceptionInfoPath")
def get_exception_path(thread: Thread, path: Out[Char], max_len: Size) -> None:
    text = f"{_exception_folder(thread)}/"
    if max_len <= (length := len(os.fsencode(text))):
        raise AclError(Status.INVALID_PARAM, f"`maxLen` is {max_len}, and the path needs {length + 1} bytes")
    path.put_text(text, max_len)


def _dense(dtype: DataType, shape: tuple[int, ...], format: int, address: int) -> View:
    return View(dtype, shape, row_major_strides(shape), 0, shape, format, address)


def _described_by(info: TensorInfo, name: str) -> View:
    """Its bytes, if its type and shape do not account for them."""
    if info.addrType is not AddressType.RAW or info.placement is not Placement.DEVICE:
        raise AclError(Status.INVALID_PARAM, f"`{name}` must have ACL_DUMP_ADDR_RAW and ACL_DUMP_PLACEMENT_DEVICE")
    if not info.tensorSize or max(info.shapeNum, info.originShapeNum) > _MAX_RANK:
        raise AclError(Status.INVALID_PARAM, f"`{name}` must have a size, and at most {_MAX_RANK} axes")
    dtype, shape = _SIZED_TYPES.get(info.dataType), tuple(info.shape[: info.shapeNum])
    if dtype is None or dtype.bytes_for(math.prod(shape)) != info.tensorSize:
        dtype, shape = DataType.UINT8, (info.tensorSize,)
    return _dense(dtype, shape, info.format, info.tensorAddr)


@acl_dump.function("acldumpSaveExceptionInfo")
def save_exception_info(
    thread: Thread, file_name: str, user_tag: str | None, tensors: In[TensorInfo], tensor_count: Size
) -> None:
    if not file_name.strip("/") or ".." in PurePath(file_name).parts:
        raise AclError(Status.INVALID_PARAM, "`fileName` must name a file within the dump's folder")
    if not 0 < tensor_count <= _MAX_TENSORS:
        raise AclError(Status.INVALID_PARAM, f"`tensorCount` is {tensor_count}, but must be from 1 to {_MAX_TENSORS}")
    folder = _exception_folder(thread)
    views = {
        f"{info.type.name.lower()}.{at}": _described_by(info, f"tensors[{at}]")
        for at, info in enumerate(tensors.take(tensor_count))
    }
    archive = Archive(user_tag=user_tag or "")
    thread.perform(Capture(thread, views, lambda lane, task: archive.add(views)))
    dumps.write(folder / f"{file_name.lstrip('/')}.custom.{datetime.now():%Y%m%d%H%M%S%f}.npz", archive.to_bytes())


@acl_meta.function("aclDumpOpTensors")
def dump_op_tensors(
    thread: Thread,
    op_type: str,
    op_name: str,
    tensors: Ref[Tensor],
    input_tensor_num: Size,
    output_tensor_num: Size,
    stream: Stream,
) -> None:
    """`tensors` holds the inputs and then the outputs. Nothing happens unless dumps are on."""
    if (asked := thread.process.part(Dumps).tensors) is None:
        return
    count = input_tensor_num + output_tensor_num
    require(count <= _MAX_TENSORS, f"`tensors` has {count} items; Foothill takes at most {_MAX_TENSORS}")
    views = {}
    for at, view in enumerate(each.view for each in tensors.take(count)):
        require(view.dtype in _SIZED_TYPES, f"`tensors[{at}]` is {spelled(view.dtype)}")
        require(min(view.storage_shape, default=0) >= 0, f"`tensors[{at}]` has a negative length")
        is_input = at < input_tensor_num
        if asked.inputs if is_input else asked.outputs:
            key = f"input.{at}" if is_input else f"output.{at - input_tensor_num}"
            views[key] = _dense(view.dtype, view.storage_shape, view.format, view.address)
    destination = Destination.of(asked.root, thread.stream(stream), op_type, op_name)

    def dump(lane: Lane, task: Task) -> None:
        archive = destination.new_archive()
        archive.add(views)
        destination.deliver(lane, task, archive)

    stream.submit(thread, Capture(thread, views, dump))
