"""What a program can ask about a kernel. The answers come from its binary's metadata."""

from enum import IntEnum
from typing import TypeVar

from foothill.abi.ctype import I64, U32, Address, Char, Const, Out, Size
from foothill.api import binaries  # noqa: F401  (it declares the handles)
from foothill.api.headers import acl_rt
from foothill.errors import AclError
from foothill.runtime import threads
from foothill.runtime.binary import Binary, Function
from foothill.runtime.kernel import CoreFunction
from foothill.runtime.thread import Thread
from foothill.status import Status

T = TypeVar("T")


@acl_rt.enum("aclrtFuncAttribute", "ACL_FUNC_ATTR_KERNEL_", invalid=Status.RT_PARAM_INVALID)
class Attribute(IntEnum):
    TYPE = 1
    RATIO = 2
    SCHED_MODE = 3


@acl_rt.enum("aclrtKernelType", "ACL_KERNEL_TYPE_")
class KernelType(IntEnum):
    AICORE = 0
    CUBE = 1
    VECTOR = 2
    MIX = 3
    AICPU = 100


def given(value: T | None, name: str) -> T:
    """For a pointer that the acl layer leaves to the rt layer to check."""
    if value is None:
        raise AclError(Status.RT_PARAM_INVALID, f"`{name}` is NULL")
    return value


def on_cores(function: Function, status: Status = Status.RT_PARAM_INVALID) -> CoreFunction:
    if not isinstance(function, CoreFunction):
        raise AclError(status, f"{function.name} is an AI CPU kernel, which this call does not take")
    return function


@acl_rt.function("aclrtGetFunctionAddr")
def get_address(thread: Thread, func_handle: Function, aic_addr: Out[Address], aiv_addr: Out[Address]) -> None:
    aic_addr.set(on_cores(func_handle).address(thread.context.device, "cube"))
    aiv_addr.set(on_cores(func_handle).address(thread.context.device, "vector"))


@acl_rt.function("aclrtGetFunctionSize")
def get_size(
    thread: Thread, func_handle: Function | None, aic_size: Out[Size] | None, aiv_size: Out[Size] | None
) -> None:
    outputs = {"cube": given(aic_size, "aicSize"), "vector": given(aiv_size, "aivSize")}
    for kind, output in outputs.items():
        output.set(on_cores(given(func_handle, "funcHandle")).code_bytes(kind))


@acl_rt.function("aclrtGetFunctionName")
def get_name(thread: Thread, func_handle: Function | None, max_len: U32, name: Out[Char]) -> None:
    name.put_text(given(func_handle, "funcHandle").name, max_len)


@acl_rt.function("aclrtGetFunctionAttribute")
def get_attribute(thread: Thread, func_handle: Function, attr_type: Attribute, attr_value: Out[I64]) -> None:
    if attr_type is Attribute.RATIO:
        kernel = on_cores(func_handle).kernel
        ratio = (kernel.cube_cores << 16 | kernel.vector_cores) * kernel.mixed
        thread.process.host.write(attr_value.address, ratio.to_bytes(4, "little"))  # a card leaves the upper half
    elif not isinstance(func_handle, CoreFunction):
        attr_value.set(KernelType.AICPU if attr_type is Attribute.TYPE else 0)
    elif attr_type is Attribute.TYPE:
        kinds = func_handle.kernel.kinds
        attr_value.set(KernelType.MIX if len(kinds) > 1 else KernelType[kinds[0].upper()])
    else:
        attr_value.set(func_handle.kernel.schedule_mode)


@acl_rt.function("aclrtFunctionGetBinary")
def get_binary(thread: Thread, func_handle: Const[Function] | None, bin_handle: Out[Binary] | None) -> None:
    given(bin_handle, "binHandle").set(given(func_handle, "funcHandle").binary)


def _parameters(thread: Thread, handle: int) -> tuple[tuple[int, int], ...]:
    function = thread.find(handle, Function, "func")
    return on_cores(function, Status.RT_FEATURE_NOT_SUPPORT).kernel.parameters


@acl_rt.function("aclrtFunctionGetParamCount")
def get_parameter_count(thread: Thread, func: Const[Address], param_count: Out[Size]) -> None:
    param_count.set(len(_parameters(thread, func)))


@acl_rt.function("aclrtFunctionGetParamInfo")
def get_parameter_info(
    thread: Thread,
    func: Const[Address],
    param_index: Size,
    param_offset: Out[Size] | None,
    param_size: Out[Size] | None,
) -> None:
    if param_offset is None and param_size is None:
        raise AclError(Status.INVALID_PARAM, "`paramOffset` and `paramSize` are both NULL")
    parameters = _parameters(thread, func)
    if param_index >= len(parameters):
        message = f"`paramIndex` is {param_index}, and the kernel has {len(parameters)} parameters"
        raise AclError(Status.RT_PARAM_INVALID, message)
    for output, value in zip((param_offset, param_size), parameters[param_index], strict=True):
        if output:
            output.set(value)


@acl_rt.function("aclrtFunctionGetAvailDynUbufPerBlock")
def get_dynamic_buffer_size(thread: Thread, func: Function, flags: U32, dynamic_ubuf_size: Out[Size]) -> None:
    """As on a card, it is 0 for a kernel without SIMT threads."""
    if flags:
        raise AclError(Status.RT_PARAM_INVALID, f"`flags` is {flags}, but must be 0")
    dynamic_ubuf_size.set(threads.dynamic_room(func.kernel) if isinstance(func, CoreFunction) else 0)
