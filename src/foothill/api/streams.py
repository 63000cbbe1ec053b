"""Streams."""

from enum import IntEnum, IntFlag

from foothill.abi.ctype import I32, U32, Out
from foothill.api.headers import acl_rt, seconds
from foothill.errors import AclError, unsupported
from foothill.runtime.stream import Stream
from foothill.runtime.thread import Thread
from foothill.status import Status


class StreamFlag(IntFlag):
    FAST_LAUNCH = 0x1
    FAST_SYNC = 0x2
    PERSISTENT = 0x4
    HUGE = 0x8
    CPU_SCHEDULE = 0x10
    DEVICE_USE_ONLY = 0x20


acl_rt.macros("ACL_STREAM_", StreamFlag.__members__)


@acl_rt.enum("aclrtStreamStatus", "ACL_STREAM_STATUS_")
class StreamStatus(IntEnum):
    COMPLETE = 0
    NOT_READY = 1
    RESERVED = 0xFFFF


@acl_rt.function("aclrtCreateStream")
def create_stream(thread: Thread, stream: Out[Stream]) -> None:
    stream.set(Stream(thread.context, thread.site))


@acl_rt.function("aclrtCreateStreamWithConfig")
def create_stream_with_config(thread: Thread, stream: Out[Stream], priority: U32, flag: U32) -> None:
    for each in StreamFlag.PERSISTENT, StreamFlag.CPU_SCHEDULE, StreamFlag.DEVICE_USE_ONLY:
        if flag & each:
            raise unsupported(f"ACL_STREAM_{each.name}")
    create_stream(thread, stream)


@acl_rt.function("aclrtDestroyStream")
@acl_rt.function("aclrtDestroyStreamForce")
def destroy_stream(thread: Thread, stream: Stream) -> None:
    """Waits for the stream's tasks first."""
    stream.refuse_if_capturing()
    if thread.stream(stream) is stream.context.default_stream:
        raise AclError(Status.RT_PARAM_INVALID, "the default stream ends with its context, not by itself")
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
    stream = stream or thread.context.default_stream
    stream.refuse_if_capturing()
    status.set(StreamStatus.COMPLETE if stream.idle else StreamStatus.NOT_READY)
