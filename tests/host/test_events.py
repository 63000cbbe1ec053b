"""Events."""

import ctypes
import time

import numpy as np
import pytest

SYNC, TIME_LINE, EXTERNAL, IPC = 1, 8, 0x20, 0x40


def test_an_event_orders_two_streams(acl, held):
    (first, release), second = held, acl.stream()
    event, cell, result = acl.get("aclrtCreateEvent"), acl.upload(np.int64([1])), acl.pinned(1, "i8")
    acl.do("increment", cell, 1, first)
    acl.do("aclrtRecordEvent", event, first)
    acl.do("aclrtStreamWaitEvent", second, event)
    acl.copy_async(result, cell, 8, second)
    assert acl.get("aclrtQueryEventStatus", event, ...) == 0
    assert acl.get("aclrtQueryEvent", event, ...) == 1
    assert acl.aclrtSynchronizeEventWithTimeout(event, 20) == 507047
    assert acl.aclrtSynchronizeStreamWithTimeout(second, 20) == 507046
    release()
    acl.do("aclrtSynchronizeStream", second)
    assert result[0] == 2
    assert acl.get("aclrtQueryEventStatus", event, ...) == 1


def test_a_wait_binds_to_the_record_before_it(acl, held):
    waiter, event = acl.stream(), acl.get("aclrtCreateEventExWithFlag", SYNC)
    acl.do("aclrtStreamWaitEvent", waiter, event)
    acl.do("aclrtRecordEvent", event, held[0])
    acl.do("aclrtSynchronizeStream", waiter)


def test_events_that_were_never_recorded(acl):
    plain, extended = acl.get("aclrtCreateEvent"), acl.get("aclrtCreateEventExWithFlag", SYNC)
    assert [acl.get("aclrtQueryEventStatus", event, ...) for event in (plain, extended)] == [0, 1]
    assert acl.aclrtSynchronizeEvent(plain) == 0
    assert acl.status_of("aclrtEventElapsedTime", ..., plain, plain) == 507000


def test_elapsed_time(acl, held):
    stream, release = held
    start, end = (acl.get("aclrtCreateEventWithFlag", TIME_LINE) for _ in range(2))
    acl.do("aclrtRecordEvent", start, None)
    acl.do("aclrtSynchronizeEvent", start)
    acl.do("aclrtRecordEvent", end, stream)
    assert acl.status_of("aclrtEventElapsedTime", ..., start, end) == 107006
    assert acl.aclrtSynchronizeEventWithTimeout(end, 30) == 507047
    release()
    acl.do("aclrtSynchronizeEvent", end)
    assert acl.get("aclrtEventElapsedTime", start, end, ctype=ctypes.c_float) >= 30


def test_event_refusals(acl):
    assert acl.status_of("aclrtCreateEventWithFlag", ..., 0) == 107000
    assert acl.aclrtStreamWaitEvent(None, acl.get("aclrtCreateEventWithFlag", TIME_LINE)) == 207000
    assert acl.aclrtResetEvent(acl.get("aclrtCreateEventExWithFlag", SYNC), None) == 207000
    event = acl.get("aclrtCreateEvent")
    acl.do("aclrtRecordEvent", event, None)
    acl.do("aclrtResetEvent", event, None)
    acl.do("aclrtSynchronizeDevice")
    assert acl.get("aclrtQueryEventStatus", event, ...) == 0
    acl.do("aclrtDestroyEvent", event)
    assert acl.aclrtRecordEvent(event, None) == acl.aclrtRecordEvent(acl.stream(), None) == 107017


def test_timestamps_are_microseconds_since_boot(acl):
    event, before = acl.get("aclrtCreateEventWithFlag", TIME_LINE), time.monotonic_ns() // 1000
    acl.do("aclrtRecordEventWithFlag", event, None, 0)
    acl.do("aclrtSynchronizeEvent", event)
    assert before <= acl.get("aclrtEventGetTimestamp", event, ...) <= time.monotonic_ns() // 1000


def test_ids_and_the_count_of_free_events(acl):
    free = acl.get("aclrtGetEventAvailNum")
    events = [acl.get("aclrtCreateEvent") for _ in range(3)]
    assert acl.get("aclrtGetEventAvailNum") == free - 3
    assert len({acl.get("aclrtGetEventId", event, ...) for event in events}) == 3


def test_whether_the_waits_are_over(acl, held):
    (first, release), second, event = held, acl.stream(), acl.get("aclrtCreateEvent")
    acl.do("aclrtRecordEvent", event, first)
    acl.do("aclrtStreamWaitEvent", second, event)
    assert acl.get("aclrtQueryEventWaitStatus", event, ...) == 1
    release()
    acl.do("aclrtSynchronizeStream", second)
    assert acl.get("aclrtQueryEventWaitStatus", event, ...) == 0


def test_a_stream_gives_up_its_wait(acl, held):
    event, streams = acl.get("aclrtCreateEvent"), [acl.stream() for _ in range(3)]
    acl.do("aclrtRecordEvent", event, held[0])
    acl.do("aclrtStreamWaitEventWithTimeout", streams[0], event, 1)
    acl.do("aclrtStreamWaitEventWithFlag", streams[1], event, 1, 0)
    acl.do("aclrtSetOpWaitTimeout", 1)
    acl.do("aclrtStreamWaitEvent", streams[2], event)
    acl.do("aclrtSetOpWaitTimeout", 0)
    assert [acl.aclrtSynchronizeStream(stream) for stream in streams] == [107019] * 3


def test_an_external_event_holds_a_wait_that_comes_first(acl, no_findings):
    event, waiter, cell = acl.get("aclrtCreateEventWithFlag", EXTERNAL), acl.stream(), acl.upload(np.int64([0]))
    acl.do("aclrtStreamWaitEvent", waiter, event)
    acl.do("aclrtResetEvent", event, waiter)
    acl.do("increment", cell, 1, waiter)
    assert acl.aclrtSynchronizeStreamWithTimeout(waiter, 20) == 507046
    acl.do("aclrtRecordEvent", event, None)
    acl.do("aclrtSynchronizeStream", waiter)
    assert acl.download(cell, 1, "i8") == 1


@pytest.mark.parametrize(
    ("create", "flag"),
    [
        ("aclrtCreateEventWithFlag", IPC),
        ("aclrtCreateEventWithFlag", EXTERNAL | SYNC),
        ("aclrtCreateEventExWithFlag", EXTERNAL),
        ("aclrtCreateEventExWithFlag", IPC | SYNC),
    ],
)
def test_flags_that_do_not_go_together(acl, create, flag):
    assert acl.status_of(create, ..., flag) == 107000
