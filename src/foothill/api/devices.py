"""Devices and contexts."""

from enum import IntEnum
from typing import Annotated

from foothill.abi.ctype import I32, U32, Address, Out
from foothill.api.headers import acl_base_rt, acl_rt, seconds
from foothill.errors import AclError
from foothill.runtime.context import Context
from foothill.runtime.devices import DeviceState
from foothill.runtime.stream import Stream
from foothill.runtime.thread import Thread
from foothill.status import Status


@acl_base_rt.function("aclrtGetSocName")
def get_soc_name(thread: Thread) -> str:
    return thread.process.machine.chip.name


@acl_rt.enum("aclrtRunMode", "ACL_")
class RunMode(IntEnum):
    DEVICE = 0
    HOST = 1


@acl_rt.function("aclrtGetRunMode")
def get_run_mode(thread: Thread, run_mode: Out[RunMode]) -> None:
    run_mode.set(RunMode.HOST)


@acl_rt.function("aclrtGetDeviceCount")
def get_device_count(thread: Thread, count: Out[U32]) -> None:
    count.set(thread.process.devices.count())


@acl_rt.function("aclrtSetDevice")
def set_device(thread: Thread, device_id: I32) -> None:
    thread.process.devices.set(thread, device_id)


@acl_rt.function("aclrtGetDevice")
def get_device(thread: Thread, device_id: Out[I32]) -> None:
    device_id.set(_probe_context(thread).use.device_id)


@acl_rt.function("aclrtResetDevice")
def reset_device(thread: Thread, device_id: I32) -> None:
    thread.process.devices.reset(thread, device_id)


@acl_rt.function("aclrtResetDeviceForce")
def reset_device_force(thread: Thread, device_id: I32) -> None:
    thread.process.devices.reset(thread, device_id, force=True)


@acl_rt.function("aclrtSynchronizeDevice")
def synchronize_device(thread: Thread) -> None:
    thread.context.synchronize(thread)


@acl_rt.function("aclrtSynchronizeDeviceWithTimeout")
def synchronize_device_with_timeout(thread: Thread, timeout: I32) -> None:
    limit = seconds(timeout)
    thread.context.synchronize(thread, limit)


@acl_rt.function("aclrtCreateContext")
def create_context(thread: Thread, context: Out[Context], device_id: I32) -> None:
    created = Context(thread.process.devices.use(device_id), thread.site)
    thread.choose_context(created)
    context.set(created)


@acl_rt.function("aclrtDestroyContext")
def destroy_context(thread: Thread, context: Context) -> None:
    if context is context.use.default_context:
        message = "this is the device's default context"
        raise AclError(Status.RT_CONTEXT_NULL, message, help="release it with aclrtResetDevice")
    context.close(thread)


@acl_rt.function("aclrtSetCurrentContext")
def set_current_context(thread: Thread, context: Context) -> None:
    thread.choose_context(context)


@acl_rt.function("aclrtGetCurrentContext")
def get_current_context(thread: Thread, context: Out[Context]) -> None:
    context.set(_probe_context(thread))


@acl_rt.function("aclrtCtxGetCurrentDefaultStream")
def get_current_default_stream(thread: Thread, stream: Out[Stream]) -> None:
    stream.set(thread.context.default_stream)


@acl_rt.function("aclrtGetPrimaryCtxState")
def get_primary_ctx_state(thread: Thread, device_id: I32, flags: Out[U32] | None, active: Out[I32]) -> None:
    if flags:
        raise AclError(Status.INVALID_PARAM, "`flags` is reserved, and must be NULL")
    active.set(thread.process.devices.use(device_id).default_context is not None)


@acl_rt.function("aclrtDeviceGetStreamPriorityRange")
def get_priority_range(thread: Thread, least_priority: Out[I32] | None, greatest_priority: Out[I32] | None) -> None:
    """A lower number is a greater priority."""
    if least_priority:
        least_priority.set(7)
    if greatest_priority:
        greatest_priority.set(0)


@acl_rt.enum("aclrtTsId", "ACL_TS_ID_")
class TaskScheduler(IntEnum):
    AICORE = 0
    AIVECTOR = 1
    RESERVED = 2


@acl_rt.function("aclrtSetTsDevice")
def set_ts_device(thread: Thread, ts_id: TaskScheduler) -> None:
    """These chips have one task scheduler, which serves either choice."""
    if ts_id is TaskScheduler.RESERVED:
        raise AclError(Status.INVALID_PARAM, "`tsId` is ACL_TS_ID_RESERVED")


acl_rt.enum("aclrtDeviceState", "ACL_RT_DEVICE_STATE_")(DeviceState)
_STATE_CALLBACK = acl_rt.callback(
    "aclrtDeviceStateCallback", "void", "int32_t deviceId, aclrtDeviceState state, void* args"
)


@acl_rt.function("aclrtRegDeviceStateCallback")
def register_state_callback(
    thread: Thread, reg_name: str, callback: Annotated[int, _STATE_CALLBACK] | None, args: Address | None
) -> None:
    """A NULL callback takes the name's registration back."""
    callbacks = thread.process.devices.state_callbacks
    if callback is None:
        callbacks.pop(reg_name, None)
    elif reg_name in callbacks:
        raise AclError(Status.RT_PARAM_INVALID, f"a callback named {reg_name!r} is already registered")
    else:
        callbacks[reg_name] = callback, args or 0


def _probe_context(thread: Thread) -> Context:
    """The current context, for the calls with which programs ask whether there is one."""
    try:
        return thread.context
    except AclError as error:
        error.rule = None
        raise
