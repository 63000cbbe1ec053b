"""Kernel launches, their attributes and their time-outs."""

import math
from dataclasses import replace
from enum import IntEnum
from typing import Annotated, TypeVar

from foothill import address_space
from foothill.abi.ctype import U8, U16, U32, U64, Address, Const, Out, Size, array
from foothill.abi.header import Header
from foothill.abi.structs import Struct
from foothill.api.headers import ACL_LIBRARIES, acl_rt
from foothill.api.kernel_arguments import ArgsHandle, list_of
from foothill.api.kernel_queries import given, on_cores
from foothill.api.refusals import positive
from foothill.errors import AclError
from foothill.runtime.binary import Function
from foothill.runtime.embedded import EmbeddedBinaries
from foothill.runtime.kernel import CoreFunction
from foothill.runtime.launch import (
    TICK_MICROSECONDS,
    Arguments,
    DefaultTimeout,
    DeviceArguments,
    HostArguments,
    Launch,
    effective_timeout,
)
from foothill.runtime.stream import Stream
from foothill.runtime.thread import Thread
from foothill.status import Status

launch_header = Header("foothill/launch.h", includes=["acl/acl_base.h"], libraries=ACL_LIBRARIES)


@acl_rt.enum("aclrtEngineType", "ACL_RT_ENGINE_TYPE_", invalid=None)
class EngineType(IntEnum):
    AIC = 0
    AIV = 1


@acl_rt.enum("aclrtLaunchKernelAttrId", "ACL_RT_LAUNCH_KERNEL_ATTR_", invalid=None)
class AttributeId(IntEnum):
    SCHEM_MODE = 1
    DYN_UBUF_SIZE = 2
    LOCAL_MEMORY_SIZE = 2
    ENGINE_TYPE = 3
    BLOCKDIM_OFFSET = 4
    BLOCK_TASK_PREFETCH = 5
    DATA_DUMP = 6
    TIMEOUT = 7
    TIMEOUT_US = 8
    ENABLE_PROFILING = 9


_SWITCHES = (
    AttributeId.SCHEM_MODE,
    AttributeId.BLOCK_TASK_PREFETCH,
    AttributeId.DATA_DUMP,
    AttributeId.ENABLE_PROFILING,
)


@acl_rt.struct("aclrtTimeoutUs")
class TimeoutUs(Struct):
    timeoutLow: U32
    timeoutHigh: U32


@acl_rt.struct("aclrtLaunchKernelAttrValue")
class AttributeValue(Struct):
    is_union = True
    schemMode: U8
    localMemorySize: U32
    dynUBufSize: U32
    engineType: EngineType
    blockDimOffset: U32
    isBlockTaskPrefetch: U8
    isDataDump: U8
    timeout: U16
    timeoutUs: TimeoutUs
    enableProfiling: U8
    rsv: Annotated[list[int], array(U32, 4)]


@acl_rt.struct("aclrtLaunchKernelAttr")
class Attribute(Struct):
    id: AttributeId
    value: AttributeValue


@acl_rt.struct("aclrtLaunchKernelCfg")
class LaunchConfig(Struct):
    attrs: Out[Attribute] | None
    numAttrs: Size


@acl_rt.struct("aclrtPlaceHolderInfo")
class Placeholder(Struct):
    addrOffset: U32
    dataOffset: U32


AnyPlaceholder = TypeVar("AnyPlaceholder", bound=Placeholder)


def configured(task: Launch, cfg: Out[LaunchConfig] | None) -> Launch:
    """Of the attributes, only a time-out and the dynamic UB change what a kernel does here."""
    if cfg is None:
        return task
    config = cfg.get()
    values = {each.id: each.value for each in given(config.attrs, "cfg->attrs").take(config.numAttrs)}
    for switch in _SWITCHES:
        if switch in values and values[switch].schemMode > 1:
            message = f"the attribute {switch.name} is {values[switch].schemMode}, but must be 0 or 1"
            raise AclError(Status.RT_PARAM_INVALID, message)
    if AttributeId.DYN_UBUF_SIZE in values:
        task.reshape(task.shape._replace(dynamic_bytes=values[AttributeId.DYN_UBUF_SIZE].dynUBufSize))
    seconds, microseconds = values.get(AttributeId.TIMEOUT), values.get(AttributeId.TIMEOUT_US)
    if seconds and microseconds:
        raise AclError(Status.RT_PARAM_INVALID, "the attributes TIMEOUT and TIMEOUT_US exclude each other")
    if seconds:
        task.timeout_microseconds = seconds.timeout * 10**6
    if microseconds:
        task.timeout_microseconds = microseconds.timeoutUs.timeoutHigh << 32 | microseconds.timeoutUs.timeoutLow
    return task


def placeholders_at(first: Out[AnyPlaceholder] | None, count: int, name: str) -> list[tuple[int, int]]:
    return [(each.addrOffset, each.dataOffset) for each in given(first, name).take(count)] if count else []


def nonempty(arguments: Arguments) -> Arguments:
    positive(arguments.size, "argsSize")
    return arguments


def submit(
    thread: Thread,
    function: Function,
    block_count: int,
    arguments: Arguments,
    stream: Stream | None,
    cfg: Out[LaunchConfig] | None = None,
) -> None:
    thread.stream(stream).submit(thread, configured(function.launch(thread, block_count, arguments), cfg))


@launch_header.function("foothillLaunch")
def launch(
    thread: Thread,
    binary: Const[Address],
    signature: str,
    num_blocks: U32,
    stream: Stream | None,
    arguments: Const[Address],
    size: Size,
) -> None:
    """What `<<<>>>` compiles to: launches a kernel of the binary that is embedded in the program."""
    thread.site = replace(thread.site, callee="", generated=1)  # past the kernel's stub, to the launch
    target = thread.stream(stream)
    function = thread.process.part(EmbeddedBinaries).function(thread, binary, signature)
    submit(thread, function, num_blocks, HostArguments.read(thread, arguments, size), target)


@acl_rt.function("aclrtLaunchKernel")
def launch_kernel(
    thread: Thread,
    func_handle: Function,
    num_blocks: U32,
    args_data: Const[Address],
    args_size: Size,
    stream: Stream | None,
) -> None:
    """The arguments are in device memory."""
    launch_kernel_v2(thread, func_handle, num_blocks, args_data, args_size, None, stream)


@acl_rt.function("aclrtLaunchKernelV2")
def launch_kernel_v2(
    thread: Thread,
    func_handle: Function,
    num_blocks: U32,
    args_data: Const[Address],
    args_size: Size,
    cfg: Out[LaunchConfig] | None,
    stream: Stream | None,
) -> None:
    """The arguments are in device memory."""
    submit(thread, func_handle, num_blocks, nonempty(DeviceArguments(args_data, args_size)), stream, cfg)


@acl_rt.function("aclrtLaunchKernelWithConfig")
def launch_with_config(
    thread: Thread,
    func_handle: Function,
    num_blocks: U32,
    stream: Stream | None,
    cfg: Out[LaunchConfig] | None,
    args_handle: ArgsHandle,
    reserve: Address | None,
) -> None:
    positive(num_blocks, "numBlocks", Status.INVALID_PARAM)
    if reserve:
        raise AclError(Status.INVALID_PARAM, "`reserve` must be NULL")
    submit(thread, func_handle, num_blocks, list_of(thread, args_handle).snapshot(thread), stream, cfg)


@acl_rt.function("aclrtLaunchKernelWithHostArgs")
def launch_with_host_arguments(
    thread: Thread,
    func_handle: Function,
    num_blocks: U32,
    stream: Stream | None,
    cfg: Out[LaunchConfig] | None,
    host_args: Address,
    args_size: Size,
    place_holder_array: Out[Placeholder] | None,
    place_holder_num: Size,
) -> None:
    placeholders = placeholders_at(place_holder_array, place_holder_num, "placeHolderArray")
    arguments = nonempty(HostArguments.read(thread, host_args, args_size, *placeholders))
    submit(thread, func_handle, num_blocks, arguments, stream, cfg)


@acl_rt.function("aclrtLaunchKernelWithArgsArray")
def launch_with_array(
    thread: Thread,
    func: Address,
    num_blocks: U32,
    stream: Stream | None,
    cfg: Out[LaunchConfig] | None,
    args: Out[Address | None] | None,
) -> None:
    """`func` is a function handle or a kernel's symbol, and `args` has the address of each argument."""
    positive(num_blocks, "numBlocks", Status.INVALID_PARAM)
    function = function_at(thread, func)
    submit(thread, function, num_blocks, gathered(thread, function, args), stream, cfg)


def function_at(thread: Thread, func: int) -> CoreFunction:
    if func in address_space.HANDLES:
        return on_cores(thread.find(func, Function, "func"), Status.RT_FEATURE_NOT_SUPPORT)
    return thread.process.part(EmbeddedBinaries).function_of_symbol(thread, func)


def gathered(thread: Thread, function: CoreFunction, args: Out[Address | None] | None) -> HostArguments:
    parameters, data = function.kernel.parameters, bytearray(function.kernel.argument_bytes)
    for index, address in enumerate(given(args, "args").take(len(parameters)) if parameters else ()):
        offset, size = parameters[index]
        data[offset : offset + size] = thread.process.host.read(given(address, f"args[{index}]"), size)
    return HostArguments(bytes(data))


@acl_rt.function("aclrtSetOpExecuteTimeOut")
def set_timeout(thread: Thread, timeout: U32) -> None:
    """In seconds. 0 asks for the longest."""
    thread.process.part(DefaultTimeout).microseconds = timeout * 10**6


@acl_rt.function("aclrtSetOpExecuteTimeOutWithMs")
def set_timeout_in_milliseconds(thread: Thread, timeout: U32) -> None:
    thread.process.part(DefaultTimeout).microseconds = timeout * 1000


@acl_rt.function("aclrtSetOpExecuteTimeOutV2")
def set_timeout_in_microseconds(thread: Thread, timeout: U64, actual_timeout: Out[U64]) -> None:
    """In microseconds."""
    thread.stream(None)  # it needs a current context
    thread.process.part(DefaultTimeout).microseconds = timeout
    actual_timeout.set(int(effective_timeout(timeout)))


@acl_rt.function("aclrtGetOpExecuteTimeout")
def get_timeout(thread: Thread, timeout_ms: Out[U32]) -> None:
    timeout_ms.set(math.ceil(effective_timeout(thread.process.part(DefaultTimeout).microseconds or 0) / 1000))


@acl_rt.function("aclrtGetOpTimeOutInterval")
def get_timeout_interval(thread: Thread, interval: Out[U64]) -> None:
    """In microseconds. Every time-out is rounded up to a multiple of it."""
    thread.stream(None)  # it needs a current context
    interval.set(int(TICK_MICROSECONDS))
