"""Events."""

from enum import IntEnum
from typing import Annotated

from foothill.abi.ctype import F32, I32, U32, U64, Char, Out, array
from foothill.abi.structs import Struct
from foothill.api.headers import acl_rt, seconds
from foothill.api.refusals import switch
from foothill.errors import AclError
from foothill.runtime.event import DEFAULT_FLAGS, Event, EventFlag
from foothill.runtime.exports import Exports
from foothill.runtime.process import Process
from foothill.runtime.stream import Stream
from foothill.runtime.thread import Thread
from foothill.status import Status

_IPC_HANDLE_BYTES = 64
_MAX_EVENTS = 65536

acl_rt.macros("ACL_EVENT_", {"RECORD_DEFAULT": 0, "RECORD_EXTERNAL": 1, "WAIT_DEFAULT": 0, "WAIT_EXTERNAL": 1})
acl_rt.macros("ACL_", {"IPC_EVENT_HANDLE_SIZE": _IPC_HANDLE_BYTES}, "{}U")
acl_rt.macros("ACL_EVENT_", {name: flag for name, flag in EventFlag.__members__.items() if name != "DEFAULT_SYNC"})


@acl_rt.enum("aclrtEventStatus", "ACL_EVENT_STATUS_")
class EventStatus(IntEnum):
    COMPLETE = 0
    NOT_READY = 1
    RESERVED = 2


@acl_rt.enum("aclrtEventRecordedStatus", "ACL_EVENT_RECORDED_STATUS_")
class RecordedStatus(IntEnum):
    NOT_READY = 0
    COMPLETE = 1


@acl_rt.enum("aclrtEventWaitStatus", "ACL_EVENT_WAIT_STATUS_")
class WaitStatus(IntEnum):
    COMPLETE = 0
    NOT_READY = 1
    RESERVED = 0xFFFF


@acl_rt.struct("aclrtIpcEventHandle")
class IpcHandle(Struct):
    reserved: Annotated[bytes, array(Char, _IPC_HANDLE_BYTES)]


class _WaitLimit:
    """How long a process's streams wait for an event, unless the call says."""

    def __init__(self, process: Process) -> None:
        self.seconds = 0


def _create(thread: Thread, value: int, *, extended: bool) -> Event:
    refused = EventFlag.EXTERNAL | EventFlag.DEVICE_USE_ONLY if extended else EventFlag.IPC
    alone = value & (EventFlag.EXTERNAL | EventFlag.DEVICE_USE_ONLY | EventFlag.IPC)
    if not 0 < value <= sum(EventFlag) or value & refused or (alone and value.bit_count() > 1):
        raise AclError(Status.RT_PARAM_INVALID, f"`flag` is {value:#x}, which is no set of flags that this call takes")
    return Event(thread, EventFlag(value), extended=extended)


@acl_rt.function("aclrtCreateEvent")
def create_event(thread: Thread, event: Out[Event]) -> None:
    event.set(Event(thread, DEFAULT_FLAGS, extended=False))


@acl_rt.function("aclrtCreateEventWithFlag")
def create_event_with_flag(thread: Thread, event: Out[Event], flag: U32) -> None:
    event.set(_create(thread, flag, extended=False))


@acl_rt.function("aclrtCreateEventExWithFlag")
def create_event_ex_with_flag(thread: Thread, event: Out[Event], flag: U32) -> None:
    event.set(_create(thread, flag, extended=True))


@acl_rt.function("aclrtDestroyEvent")
def destroy_event(thread: Thread, event: Event) -> None:
    event.destroy(thread.site)


@acl_rt.function("aclrtRecordEvent")
def record_event(thread: Thread, event: Event, stream: Stream | None) -> None:
    event.record(thread, thread.stream(stream))


@acl_rt.function("aclrtResetEvent")
def reset_event(thread: Thread, event: Event, stream: Stream | None) -> None:
    event.reset(thread, thread.stream(stream))


@acl_rt.function("aclrtStreamWaitEvent")
def stream_wait_event(thread: Thread, stream: Stream | None, event: Event) -> None:
    stream_wait_event_with_flag(thread, stream, event, thread.process.part(_WaitLimit).seconds, 0)


@acl_rt.function("aclrtQueryEvent")
def query_event(thread: Thread, event: Event, status: Out[EventStatus]) -> None:
    status.set(EventStatus.NOT_READY if event.query(thread) is False else EventStatus.COMPLETE)


@acl_rt.function("aclrtQueryEventStatus")
def query_event_status(thread: Thread, event: Event, status: Out[RecordedStatus]) -> None:
    complete = event.query(thread)
    status.set(RecordedStatus(event.extended if complete is None else complete))


@acl_rt.function("aclrtSynchronizeEvent")
def synchronize_event(thread: Thread, event: Event) -> None:
    event.synchronize(thread)


@acl_rt.function("aclrtSynchronizeEventWithTimeout")
def synchronize_event_with_timeout(thread: Thread, event: Event, timeout: I32) -> None:
    event.synchronize(thread, seconds(timeout))


@acl_rt.function("aclrtEventElapsedTime")
def event_elapsed_time(thread: Thread, ms: Out[F32], start_event: Event, end_event: Event) -> None:
    """The time that passed on this CPU, which says nothing about a card's."""
    ms.set((end_event.timestamp_ns() - start_event.timestamp_ns()) / 1e6)


@acl_rt.function("aclrtEventGetTimestamp")
def event_get_timestamp(thread: Thread, event: Event, timestamp: Out[U64]) -> None:
    """In microseconds since this machine started."""
    timestamp.set(event.timestamp_ns() // 1000)


@acl_rt.function("aclrtRecordEventWithFlag")
def record_event_with_flag(thread: Thread, event: Event, stream: Stream | None, flag: U32) -> None:
    event.record(thread, thread.stream(stream), external=switch(flag, "flag"))


@acl_rt.function("aclrtStreamWaitEventWithFlag")
def stream_wait_event_with_flag(thread: Thread, stream: Stream | None, event: Event, timeout: U32, flag: U32) -> None:
    """`timeout` is in seconds, and 0 means none."""
    if switch(flag, "flag") and timeout:
        raise AclError(Status.RT_PARAM_INVALID, "an external wait takes no time-out")
    event.make_wait(thread, thread.stream(stream), timeout or None, external=bool(flag))


@acl_rt.function("aclrtStreamWaitEventWithTimeout")
def stream_wait_event_with_timeout(thread: Thread, stream: Stream | None, event: Event, timeout: I32) -> None:
    if timeout < 0:
        raise AclError(Status.INVALID_PARAM, f"`timeout` is {timeout}, and may not be negative")
    stream_wait_event_with_flag(thread, stream, event, timeout, 0)


@acl_rt.function("aclrtSetOpWaitTimeout")
def set_op_wait_timeout(thread: Thread, timeout: U32) -> None:
    thread.process.part(_WaitLimit).seconds = timeout


@acl_rt.function("aclrtQueryEventWaitStatus")
def query_event_wait_status(thread: Thread, event: Event, status: Out[WaitStatus]) -> None:
    status.set(WaitStatus.COMPLETE if event.waits_are_over() else WaitStatus.NOT_READY)


@acl_rt.function("aclrtGetEventId")
def get_event_id(thread: Thread, event: Event, event_id: Out[U32]) -> None:
    event_id.set(event.id)


@acl_rt.function("aclrtGetEventAvailNum")
def get_event_avail_num(thread: Thread, event_count: Out[U32]) -> None:
    """An Ex event takes none of the device's."""
    device = thread.context.device
    used = sum(event.device is device and not event.extended for event in thread.process.handles.live(Event))
    event_count.set(max(0, _MAX_EVENTS - used))


@acl_rt.function("aclrtIpcGetEventHandle")
def ipc_get_event_handle(thread: Thread, event: Event, handle: Out[IpcHandle]) -> None:
    if not event.flags & EventFlag.IPC:
        help = "create it with aclrtCreateEventExWithFlag(&event, ACL_EVENT_IPC)"
        raise AclError(Status.RT_PARAM_INVALID, "the event was not made for other processes", help=help)
    key = thread.process.machine.part(Exports).add(thread.process, event, open_to_all=True)
    handle.set(IpcHandle(reserved=key.encode()))


@acl_rt.function("aclrtIpcOpenEventHandle")
def ipc_open_event_handle(thread: Thread, handle: IpcHandle, event: Out[Event]) -> None:
    key = handle.reserved.rstrip(b"\0").decode(errors="replace")
    original = thread.process.machine.part(Exports).find(thread.process, key, Event)
    event.set(Event(thread, original.flags, extended=True, latest=original.latest))
