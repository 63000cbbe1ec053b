"""Events."""

from enum import IntEnum

from foothill.abi.ctype import F32, I32, U32, Out
from foothill.api.headers import acl_rt, seconds
from foothill.errors import AclError, unsupported
from foothill.runtime.event import DEFAULT_FLAGS, Event, EventFlag
from foothill.runtime.stream import Stream
from foothill.runtime.thread import Thread
from foothill.status import Status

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


def _flags(value: int) -> EventFlag:
    if not 0 < value <= sum(EventFlag):
        raise AclError(Status.RT_PARAM_INVALID, f"`flag` is {value:#x}, which is no set of ACL_EVENT_ flags")
    for each in EventFlag.DEVICE_USE_ONLY, EventFlag.EXTERNAL, EventFlag.IPC:
        if value & each:
            raise unsupported(f"ACL_EVENT_{each.name}")
    return EventFlag(value)


@acl_rt.function("aclrtCreateEvent")
def create_event(thread: Thread, event: Out[Event]) -> None:
    event.set(Event(thread, DEFAULT_FLAGS, extended=False))


@acl_rt.function("aclrtCreateEventWithFlag")
def create_event_with_flag(thread: Thread, event: Out[Event], flag: U32) -> None:
    event.set(Event(thread, _flags(flag), extended=False))


@acl_rt.function("aclrtCreateEventExWithFlag")
def create_event_ex_with_flag(thread: Thread, event: Out[Event], flag: U32) -> None:
    event.set(Event(thread, _flags(flag), extended=True))


@acl_rt.function("aclrtDestroyEvent")
def destroy_event(thread: Thread, event: Event) -> None:
    event.destroy(thread.site)


@acl_rt.function("aclrtRecordEvent")
def record_event(thread: Thread, event: Event, stream: Stream | None) -> None:
    event.record(thread, thread.stream(stream))


@acl_rt.function("aclrtResetEvent")
def reset_event(thread: Thread, event: Event, stream: Stream | None) -> None:
    event.reset(thread.stream(stream))


@acl_rt.function("aclrtStreamWaitEvent")
def stream_wait_event(thread: Thread, stream: Stream | None, event: Event) -> None:
    event.make_wait(thread, thread.stream(stream))


@acl_rt.function("aclrtQueryEvent")
def query_event(thread: Thread, event: Event, status: Out[EventStatus]) -> None:
    status.set(EventStatus.NOT_READY if event.is_complete() is False else EventStatus.COMPLETE)


@acl_rt.function("aclrtQueryEventStatus")
def query_event_status(thread: Thread, event: Event, status: Out[RecordedStatus]) -> None:
    complete = event.is_complete()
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
