"""Streams: their creation, attributes, synchronization and abort."""

from enum import IntEnum
from typing import Annotated

from foothill.abi.ctype import I32, U32, U64, Address, Out, array
from foothill.abi.structs import Struct
from foothill.api.headers import acl_rt, seconds
from foothill.api.refusals import switch
from foothill.errors import AclError
from foothill.runtime.process import Process
from foothill.runtime.stream import MAX_STREAMS, Stream, StreamFlag
from foothill.runtime.thread import Thread
from foothill.status import Status

_LEAST_PRIORITY = 7
_MAX_ABORT_TIMEOUT_MS = 36 * 60 * 1000

acl_rt.macros("ACL_STREAM_", StreamFlag.__members__)
acl_rt.macros("ACL_", {"CONTINUE_ON_FAILURE": 0, "STOP_ON_FAILURE": 1})


@acl_rt.enum("aclrtStreamStatus", "ACL_STREAM_STATUS_")
class StreamStatus(IntEnum):
    COMPLETE = 0
    NOT_READY = 1
    RESERVED = 0xFFFF


@acl_rt.enum("aclrtStreamState", "ACL_RT_STREAM_STATE_")
class StreamState(IntEnum):
    CREATE_POST = 1
    DESTROY_PRE = 2


@acl_rt.enum("aclrtDeviceTaskAbortStage", "ACL_RT_DEVICE_TASK_ABORT_")
class AbortStage(IntEnum):
    PRE = 0
    POST = 1


StateCallback = Annotated[
    int, acl_rt.callback("aclrtStreamStateCallback", "void", "aclrtStream stm, aclrtStreamState state, void* args")
]
AbortCallback = Annotated[
    int,
    acl_rt.callback(
        "aclrtDeviceTaskAbortCallback",
        "int32_t",
        "int32_t deviceId, aclrtDeviceTaskAbortStage stage, uint32_t timeout, void* args",
    ),
]


class _Listeners:
    """Functions of the client by the names under which they were registered, each with its argument."""

    def __init__(self, process: Process) -> None:
        self._functions: dict[str, tuple[int, int]] = {}

    def set(self, name: str, function: int | None, argument: int | None) -> None:
        if function is None:
            self._functions.pop(name, None)
        else:
            self._functions[name] = function, argument or 0

    def tell(self, thread: Thread, *words: int) -> None:
        for function, argument in list(self._functions.values()):
            thread.invoke(function, *words, argument)


class _StateListeners(_Listeners): ...


class _AbortListeners(_Listeners): ...


@acl_rt.function("aclrtRegStreamStateCallback")
def register_state_callback(
    thread: Thread, reg_name: str, callback: StateCallback | None, args: Address | None
) -> None:
    thread.process.part(_StateListeners).set(reg_name, callback, args)


@acl_rt.function("aclrtSetDeviceTaskAbortCallback")
def set_abort_callback(thread: Thread, reg_name: str, callback: AbortCallback | None, args: Address | None) -> None:
    thread.process.part(_AbortListeners).set(reg_name, callback, args)


@acl_rt.function("aclrtCreateStream")
def create_stream(thread: Thread, stream: Out[Stream]) -> None:
    create_stream_with_config(thread, stream, 0, 0)


@acl_rt.function("aclrtCreateStreamWithConfig")
def create_stream_with_config(thread: Thread, stream: Out[Stream], priority: U32, flag: U32) -> None:
    created = Stream(thread.context, thread.site, flag & sum(StreamFlag), min(priority, _LEAST_PRIORITY))
    stream.set(created)
    thread.process.part(_StateListeners).tell(thread, created.handle, StreamState.CREATE_POST)


@acl_rt.function("aclrtDestroyStream")
@acl_rt.function("aclrtDestroyStreamForce")
def destroy_stream(thread: Thread, stream: Stream) -> None:
    """Waits for the stream's tasks first."""
    stream.refuse_if_capturing()
    if thread.stream(stream) is stream.context.default_stream:
        raise AclError(Status.RT_PARAM_INVALID, "the default stream ends with its context, not by itself")
    if stream.branch:
        raise AclError(Status.RT_STREAM_MODEL, "the stream is bound to a graph", help="call aclmdlRIUnbindStream first")
    thread.process.part(_StateListeners).tell(thread, stream.handle, StreamState.DESTROY_PRE)
    stream.close(thread)


@acl_rt.function("aclrtSynchronizeStream")
def synchronize_stream(thread: Thread, stream: Stream | None) -> None:
    thread.stream(stream).synchronize(thread)


@acl_rt.function("aclrtSynchronizeStreamWithTimeout")
def synchronize_stream_with_timeout(thread: Thread, stream: Stream | None, timeout: I32) -> None:
    limit = seconds(timeout)
    thread.stream(stream).synchronize(thread, limit)


@acl_rt.function("aclrtStreamQuery")
def stream_query(thread: Thread, stream: Stream | None, status: Out[StreamStatus]) -> None:
    complete = (stream or thread.context.default_stream).query(thread)
    status.set(StreamStatus.COMPLETE if complete else StreamStatus.NOT_READY)


@acl_rt.function("aclrtStreamGetId")
def stream_get_id(thread: Thread, stream: Stream | None, stream_id: Out[I32]) -> None:
    stream_id.set((stream or thread.context.default_stream).id)


@acl_rt.function("aclrtStreamGetFlags")
def stream_get_flags(thread: Thread, stream: Stream | None, flags: Out[U32]) -> None:
    flags.set(thread.stream(stream).flags)


@acl_rt.function("aclrtStreamGetPriority")
def stream_get_priority(thread: Thread, stream: Stream | None, priority: Out[U32]) -> None:
    priority.set(thread.stream(stream).priority)


@acl_rt.function("aclrtGetStreamAvailableNum")
def get_stream_available_num(thread: Thread, stream_count: Out[U32]) -> None:
    stream_count.set(MAX_STREAMS - sum(len(context.streams) for context in thread.context.use.contexts))


@acl_rt.function("aclrtGetThreadLastTaskId")
def get_thread_last_task_id(thread: Thread, task_id: Out[U32]) -> None:
    task_id.set(thread.last_task_id & 0xFFFF_FFFF)


@acl_rt.function("aclrtSetStreamFailureMode")
def set_stream_failure_mode(thread: Thread, stream: Stream | None, mode: U64) -> None:
    stream = thread.stream(stream)
    stops = switch(mode, "mode")
    if stream.stops_on_failure and not stops:
        raise AclError(Status.RT_FEATURE_NOT_SUPPORT, "a stream that stops on failure cannot be switched back")
    stream.stops_on_failure = stops


@acl_rt.enum("aclrtStreamAttr", "ACL_STREAM_ATTR_", invalid=Status.RT_PARAM_INVALID)
class StreamAttribute(IntEnum):
    FAILURE_MODE = 1
    FLOAT_OVERFLOW_CHECK = 2
    USER_CUSTOM_TAG = 3
    CACHE_OP_INFO = 4
    PRIORITY = 5


@acl_rt.struct("aclrtStreamAttrValue")
class StreamAttributeValue(Struct):
    is_union = True
    failureMode: U64
    overflowSwitch: U32
    userCustomTag: U32
    cacheOpInfoSwitch: U32
    streamPriority: U32
    reserve: Annotated[list[int], array(U32, 4)]


@acl_rt.function("aclrtSetStreamAttribute")
def set_stream_attribute(
    thread: Thread, stream: Stream | None, stm_attr_type: StreamAttribute, value: Out[StreamAttributeValue]
) -> None:
    stream, given = thread.stream(stream), value.get()
    match stm_attr_type:
        case StreamAttribute.FAILURE_MODE:
            set_stream_failure_mode(thread, stream, given.failureMode)
        case StreamAttribute.FLOAT_OVERFLOW_CHECK:
            stream.lane.checks_overflow = switch(given.overflowSwitch, "overflowSwitch")
        case StreamAttribute.USER_CUSTOM_TAG:
            stream.tag = given.userCustomTag
        case StreamAttribute.CACHE_OP_INFO:
            stream.caches_op_info = switch(given.cacheOpInfoSwitch, "cacheOpInfoSwitch")
        case StreamAttribute.PRIORITY:
            stream.priority = min(given.streamPriority, _LEAST_PRIORITY)


@acl_rt.function("aclrtGetStreamAttribute")
def get_stream_attribute(
    thread: Thread, stream: Stream | None, stm_attr_type: StreamAttribute, value: Out[StreamAttributeValue]
) -> None:
    stream = thread.stream(stream)
    values = stream.stops_on_failure, stream.lane.checks_overflow, stream.tag, stream.caches_op_info, stream.priority
    value.set(StreamAttributeValue(failureMode=values[stm_attr_type - 1]))


def _unbound(thread: Thread, stream: Stream | None) -> Stream:
    stream = thread.stream(stream)
    stream.refuse_if_capturing()
    if stream.branch:
        raise AclError(Status.RT_STREAM_MODEL, "the stream is bound to a graph")
    return stream


@acl_rt.function("aclrtStreamAbort")
def stream_abort(thread: Thread, stream: Stream | None) -> None:
    _unbound(thread, stream).abort(thread)


@acl_rt.function("aclrtStreamStop")
def stream_stop(thread: Thread, stream: Stream) -> None:
    """The stream runs nothing more."""
    _unbound(thread, stream).abort(thread, for_good=True)


@acl_rt.function("aclrtDeviceTaskAbort")
def device_task_abort(thread: Thread, device_id: I32, timeout: U32) -> None:
    use, listeners = thread.process.devices.use(device_id), thread.process.part(_AbortListeners)
    if timeout > _MAX_ABORT_TIMEOUT_MS:
        raise AclError(Status.RT_PARAM_INVALID, f"`timeout` is {timeout} ms, and may be 36 minutes at most")
    listeners.tell(thread, device_id, AbortStage.PRE, timeout)
    streams = [stream for context in use.contexts for stream in context.streams]
    for stream in streams:  # all at once, or one's dropped records would release the others
        stream.drop_all()
    for stream in streams:
        stream.drain(thread)
    listeners.tell(thread, device_id, AbortStage.POST, timeout)


@acl_rt.function("aclrtPersistentTaskClean")
def persistent_task_clean(thread: Thread, stream: Stream) -> None:
    if not thread.stream(stream).flags & StreamFlag.PERSISTENT:
        raise AclError(Status.RT_PARAM_INVALID, "the stream is not persistent")
    stream.recorded.clear()
