"""Streams and events. A gate kernel holds a stream, so no test depends on timing."""

import ctypes

import numpy as np
import pytest

SYNC, TIME_LINE = 1, 8


@pytest.fixture
def held(acl):
    """A stream that cannot go on, and the function that lets it."""
    stream, cell = acl.stream(), acl.upload(np.int32([0]))
    acl.do("gate", cell, stream)
    opened = []

    def release():
        if not opened:
            opened.append(acl.write(cell, np.int32([1])))

    yield stream, release
    release()


def test_a_launch_returns_before_its_kernel_ends(acl, held):
    stream, release = held
    assert acl.get("aclrtStreamQuery", stream, ...) == 1
    assert acl.aclrtSynchronizeStreamWithTimeout(stream, 20) == 507046
    assert acl.aclrtSynchronizeDeviceWithTimeout(20) == 507046
    release()
    acl.do("aclrtSynchronizeStreamWithTimeout", stream, -1)
    assert acl.get("aclrtStreamQuery", stream, ...) == 0


def test_other_streams_overtake_a_busy_one(acl, held):
    other, cell = acl.get("aclrtCreateStreamWithConfig", 0, 3), acl.upload(np.int64([0]))
    acl.do("increment", cell, 5, other)
    acl.do("aclrtSynchronizeStream", other)
    assert acl.download(cell, 1, "i8") == 5
    assert acl.get("aclrtStreamQuery", held[0], ...) == 1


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


@pytest.mark.parametrize("timeout", [0, -2])
def test_a_time_out_is_minus_one_or_positive(acl, timeout):
    assert acl.aclrtSynchronizeStreamWithTimeout(None, timeout) == 107000


@pytest.mark.parametrize("destroy", ["aclrtDestroyStream", "aclrtDestroyStreamForce"])
def test_destroying_a_stream_waits_for_it(acl, no_findings, destroy):
    stream, cell = acl.stream(), acl.upload(np.int64([0]))
    for _ in range(50):
        acl.do("increment", cell, 1, stream)
    acl.do(destroy, stream)
    assert acl.download(cell, 1, "i8") == 50


def test_a_device_has_1984_streams(acl):
    for _ in range(1983):  # the default stream is one of them
        acl.stream()
    assert acl.status_of("aclrtCreateStream", ...) == 207008


def test_racing_tasks_take_effect_in_the_order_of_submission(acl):
    streams, cell = [acl.stream() for _ in range(4)], acl.malloc(1 << 20)
    for value in range(1, 41):
        acl.do("aclrtMemsetAsync", cell, 1 << 20, value, (1 << 20) - 1000 * value, streams[value % 4])
    result = acl.download(cell, 1 << 20)
    assert [result[(1 << 20) - 1000 * value - 1] for value in range(1, 41)] == list(range(1, 41))
