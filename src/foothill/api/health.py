"""Hardware faults and their repair. Foothill's hardware has none, so these find a sound device."""

from enum import IntEnum
from typing import Annotated

from foothill.abi.ctype import I32, U8, Address, In, Out, Size, array
from foothill.abi.structs import Struct
from foothill.api.headers import acl_rt, require
from foothill.chips import Feature
from foothill.errors import AclError
from foothill.runtime.thread import Thread
from foothill.status import Status

_MAX_RANGES = 128
_DETAIL_RANGES = 20
_RESERVED_WORDS = 14

acl_rt.macros(
    "",
    {
        "MAX_MEM_UCE_INFO_ARRAY_SIZE": _MAX_RANGES,
        "UCE_INFO_RESERVED_SIZE": _RESERVED_WORDS,
        "ACL_RT_MEM_UCE_INFO_MAX_NUM": _DETAIL_RANGES,
    },
    "{}",
)


@acl_rt.enum("aclrtDeviceStatus", "ACL_RT_DEVICE_STATUS_")
class DeviceStatus(IntEnum):
    NORMAL = 0
    ABNORMAL = 1
    END = 0xFFFF


@acl_rt.enum("aclrtErrorType", "ACL_RT_ERROR_", invalid=Status.RT_PARAM_INVALID)
class ErrorType(IntEnum):
    ACL_RT_NO_ERROR = 0
    MEMORY = 1
    L2 = 2
    AICORE = 3
    LINK = 4
    L3_PORT = 5
    OTHERS = 0xFFFF


@acl_rt.enum("aclrtAicoreErrorType", "ACL_RT_AICORE_ERROR_")
class CoreErrorType(IntEnum):
    UNKNOWN = 0
    SW = 1
    HW_LOCAL = 2


@acl_rt.struct("aclrtMemUceInfo")
class DamagedRange(Struct):
    addr: Address | None
    len: Size
    reserved: Annotated[list[int], array(Size, _RESERVED_WORDS)]


@acl_rt.struct("aclrtMemUceInfoArray")
class DamagedRanges(Struct):
    arraySize: Size
    memUceInfoArray: Annotated[list[DamagedRange], array(DamagedRange, _DETAIL_RANGES)]


@acl_rt.struct("aclrtErrorInfoDetail")
class ErrorDetail(Struct):
    is_union = True
    uceInfo: DamagedRanges
    aicoreErrType: CoreErrorType


@acl_rt.struct("aclrtErrorInfo")
class ErrorInfo(Struct):
    tryRepair: U8
    hasDetail: U8
    reserved: Annotated[list[int], array(U8, 2)]
    errorType: ErrorType
    detail: ErrorDetail


@acl_rt.function("aclrtQueryDeviceStatus")
def query_device_status(thread: Thread, device_id: I32, device_status: Out[DeviceStatus]) -> None:
    thread.process.devices.device(device_id)
    device_status.set(DeviceStatus.NORMAL)


@acl_rt.function("aclrtGetErrorVerbose")
def get_error_verbose(thread: Thread, device_id: I32, error_info: Out[ErrorInfo]) -> None:
    _check_device(thread, device_id)
    error_info.set(ErrorInfo(errorType=ErrorType.ACL_RT_NO_ERROR))


@acl_rt.function("aclrtRepairError")
def repair_error(thread: Thread, device_id: I32, error_info: In[ErrorInfo]) -> None:
    _check_device(thread, device_id)
    error = error_info.get()
    if not error.tryRepair:
        raise AclError(Status.RT_PARAM_INVALID, "`tryRepair` is 0", help="repair only what asks for it")
    thread.process.devices.use(device_id).refuse_if_unset()
    if error.errorType is not ErrorType.ACL_RT_NO_ERROR:
        raise AclError(Status.RT_PARAM_INVALID, f"the device has no error of the type {error.errorType.name}")


@acl_rt.function("aclrtGetMemUceInfo")
def get_mem_uce_info(
    thread: Thread, device_id: I32, mem_uce_info_array: Out[DamagedRange], array_size: Size, ret_size: Out[Size]
) -> None:
    _check_device(thread, device_id)
    ret_size.set(0)


@acl_rt.function("aclrtMemUceRepair")
def mem_uce_repair(thread: Thread, device_id: I32, mem_uce_info_array: Out[DamagedRange], array_size: Size) -> None:
    if array_size > _MAX_RANGES:
        raise AclError(Status.INVALID_PARAM, f"`arraySize` is {array_size}, and may be at most {_MAX_RANGES}")
    _check_device(thread, device_id)
    if any(each.len for each in mem_uce_info_array.take(array_size)):  # the driver's code for this is a guess
        raise AclError(Status.RT_PARAM_INVALID, "the memory is not damaged", help="pass what aclrtGetMemUceInfo gave")


def _check_device(thread: Thread, device_id: int) -> None:
    require(thread, Feature.RECOVERY, "recovery from hardware faults")
    thread.process.devices.device(device_id)
