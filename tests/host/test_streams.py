"""Streams. A gate kernel holds one, so no test depends on timing."""

import ctypes

import numpy as np
import pytest
from support import c_function

FAILURE_MODE, OVERFLOW_CHECK, TAG, CACHE_OP_INFO, PRIORITY = range(1, 6)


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


def test_what_a_stream_was_created_with(acl):
    free = acl.get("aclrtGetStreamAvailableNum")
    plain, urgent = acl.stream(), acl.get("aclrtCreateStreamWithConfig", 5, 2)
    assert acl.get("aclrtGetStreamAvailableNum") == free - 2 == 1981
    assert [acl.get("aclrtStreamGetFlags", stream, ...) for stream in (plain, urgent)] == [0, 2]
    assert [acl.get("aclrtStreamGetPriority", stream, ...) for stream in (plain, urgent)] == [0, 5]
    assert len({acl.get("aclrtStreamGetId", stream, ...) for stream in (None, plain, urgent)}) == 3


def test_a_stream_from_a_config_handle(acl):
    config = acl.function("aclrtCreateStreamConfigHandle", ctypes.c_uint64)()
    acl.do("aclrtSetStreamConfigOpt", config, 2, np.uint64([1]), 8)
    acl.do("aclrtSetStreamConfigOpt", config, 3, np.uint32([4]), 4)
    assert acl.aclrtSetStreamConfigOpt(config, 3, np.uint32([4]), 2) == 100000
    stream = acl.get("aclrtCreateStreamV2", config)
    acl.do("aclrtDestroyStreamConfigHandle", config)
    assert acl.aclrtDestroyStreamConfigHandle(config) == 100000
    assert (acl.get("aclrtStreamGetFlags", stream, ...), acl.get("aclrtStreamGetPriority", stream, ...)) == (1, 4)


@pytest.mark.parametrize(
    ("attribute", "value"), [(FAILURE_MODE, 1), (OVERFLOW_CHECK, 1), (TAG, 77), (CACHE_OP_INFO, 1), (PRIORITY, 3)]
)
def test_attributes(acl, attribute, value):
    stream, union = acl.stream(), np.uint32([value, 0, 0, 0])
    acl.do("aclrtSetStreamAttribute", stream, attribute, union)
    for each, expected in (acl.stream(), 0), (stream, value):
        acl.do("aclrtGetStreamAttribute", each, attribute, union)
        assert union[0] == expected
    assert acl.aclrtSetStreamAttribute(stream, 9, union) == 107000


def test_task_ids_count_up_within_a_stream(acl):
    stream, cell, ids = acl.stream(), acl.malloc(8), []
    for _ in range(3):
        acl.do("aclrtMemsetAsync", cell, 8, 0, 8, stream)
        ids.append(acl.get("aclrtGetThreadLastTaskId"))
    assert np.diff(ids).tolist() == [1, 1]


@pytest.mark.parametrize("stops", [0, 1])
def test_failure_modes(acl, stops):
    context = acl.get("aclrtCreateContext", 0)
    stream, cell = acl.stream(), acl.upload(np.int64([0]))
    acl.do("aclrtSetStreamFailureMode", stream, stops)
    acl.do("trap_on", 0, stream)
    acl.do("increment", cell, 1, stream)
    assert acl.aclrtSynchronizeStream(stream) == 507035
    assert acl.download(cell, 1, "i8") == 1 - stops
    assert acl.aclrtSetStreamFailureMode(stream, 0) == (207000 if stops else 0)
    acl.do("aclrtDestroyContext", context)


@pytest.mark.parametrize(("call", "later_work"), [("aclrtStreamAbort", 10), ("aclrtStreamStop", 0)])
def test_abort_ends_a_spinning_kernel_and_drops_the_rest(acl, held, call, later_work):
    stream, cell = held[0], acl.upload(np.int64([0]))
    acl.do("increment", cell, 1, stream)
    acl.do(call, stream)
    acl.do("increment", cell, 10, stream)
    acl.aclrtSynchronizeStream(stream)
    assert acl.download(cell, 1, "i8") == later_work


def test_aborting_a_whole_device(acl, held):
    stages, cell = [], acl.upload(np.int64([0]))
    listener = c_function(lambda *words: stages.append(words), "iiIP")
    acl.do("aclrtSetDeviceTaskAbortCallback", b"test", listener, 42)
    acl.do("increment", cell, 1, held[0])
    acl.do("aclrtDeviceTaskAbort", 0, 500)
    acl.do("aclrtSetDeviceTaskAbortCallback", b"test", None, None)
    assert stages == [(0, 0, 500, 42), (0, 1, 500, 42)]
    assert acl.get("aclrtStreamQuery", held[0], ...) == 0
    assert acl.download(cell, 1, "i8") == 0


def test_state_callbacks(acl):
    seen = []
    listener = c_function(lambda *words: seen.append(words), "PiP")
    acl.do("aclrtRegStreamStateCallback", b"test", listener, 42)
    stream = acl.stream()
    acl.do("aclrtDestroyStream", stream)
    acl.do("aclrtRegStreamStateCallback", b"test", None, None)
    acl.stream()
    assert seen == [(stream, 1, 42), (stream, 2, 42)]


def test_the_overflow_status_is_never_guessed(acl, cell):
    status = acl.upload(np.ones(64, "u1"))
    acl.do("increment", cell, 1, None)
    acl.do("aclrtSetStreamOverflowSwitch", None, 1)
    assert acl.get("aclrtGetStreamOverflowSwitch", None, ...) == 1
    acl.do("increment", cell, 1, None)
    acl.do("aclrtGetOverflowStatus", status, 64, None)
    assert acl.aclrtSynchronizeStream(None) == 207000
    acl.do("aclrtResetOverflowStatus", None)
    acl.do("aclrtGetOverflowStatus", status, 64, None)
    acl.do("aclrtSynchronizeStream", None)
    assert not acl.download(status, 64).any()
    assert acl.aclrtGetOverflowStatus(status, 32, None) == 107000
