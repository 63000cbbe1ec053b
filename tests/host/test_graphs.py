"""Capture, replay and conditional nodes."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from graphs import (
    GLOBAL,
    IF,
    RELAXED,
    SWITCH,
    THREAD_LOCAL,
    WHILE,
    captured,
    conditional,
    replay,
    try_conditional,
    value_of,
)


def sync_event(acl):
    return acl.get("aclrtCreateEventExWithFlag", 1)


def in_other_thread(acl, function):
    context = acl.get("aclrtGetCurrentContext")
    with ThreadPoolExecutor(1) as thread:
        return thread.submit(lambda: acl.aclrtSetCurrentContext(context) or function()).result()


def test_captured_work_runs_at_each_replay_and_not_before(acl, no_findings, cell):
    source = acl.pinned(1, "i8")
    with captured(acl) as capture:
        acl.copy_async(cell, source, 8, capture.stream)
        acl.do("increment", cell, 1, capture.stream)
        assert acl.get("aclmdlRICaptureGetInfo", capture.stream, ..., None) == 1
    assert acl.get("aclmdlRICaptureGetInfo", capture.stream, ..., None) == 0
    assert value_of(acl, cell) == 0
    for source[0] in 10, 20:
        acl.do("aclmdlRIExecute", capture.graph, -1)
        assert value_of(acl, cell) == source[0] + 1
    acl.do("aclmdlRIDestroy", capture.graph)


@pytest.mark.parametrize(
    ("kind", "count", "outcomes"),
    [
        (IF, 1, {0: 0, 1: 1, 1 << 40: 1}),
        (IF, 2, {0: 2, 1: 1, 7: 1}),
        (SWITCH, 3, {0: 1, 1: 2, 2: 3, 3: 0, 1 << 40: 0}),
    ],
)
def test_branches(acl, no_findings, cell, kind, count, outcomes):
    with captured(acl) as capture:
        condition, bodies = conditional(acl, capture, kind, count)
        for number, body in enumerate(bodies, 1):
            with captured(acl, body) as inner:
                acl.do("increment", cell, number, inner.stream)
    for value, outcome in outcomes.items():
        acl.write(cell, np.int64([0]))
        acl.write(condition, np.uint64([value]))
        replay(acl, capture.graph)
        assert value_of(acl, cell) == outcome


def test_nested_loops_with_defaults(acl, no_findings, cell):
    """The inner default is assigned once a launch, not once a pass, so the inner loop runs in the first pass only."""
    with captured(acl) as capture:
        outer, (outer_body,) = conditional(acl, capture, WHILE, 1, default=3)
        with captured(acl, outer_body) as middle:
            inner, (inner_body,) = conditional(acl, middle, WHILE, 1, default=4)
            with captured(acl, inner_body) as innermost:
                acl.do("increment", cell, 1, innermost.stream)
                acl.do("increment", inner, -1, innermost.stream)
            acl.do("increment", cell, 100, middle.stream)
            acl.do("increment", outer, -1, middle.stream)
        acl.do("increment", cell, 10000, capture.stream)
    for launches in 1, 2:
        replay(acl, capture.graph)
        assert value_of(acl, cell) == launches * 10304


def test_the_default_replaces_what_the_host_wrote(acl, cell):
    with captured(acl) as capture:
        condition, (body,) = conditional(acl, capture, IF, 1, default=0)
        with captured(acl, body) as inner:
            acl.do("increment", cell, 1, inner.stream)
    acl.write(condition, np.uint64([1]))
    replay(acl, capture.graph)
    assert value_of(acl, cell) == 0


def test_the_host_can_end_an_endless_loop(acl):
    with captured(acl) as capture:
        condition, (body,) = conditional(acl, capture, WHILE, 1, default=1)
        with captured(acl, body):
            pass
    acl.do("aclmdlRIExecuteAsync", capture.graph, None)
    assert acl.aclrtSynchronizeStreamWithTimeout(None, 20) == 507046
    acl.write(condition, np.uint64([0]))
    acl.do("aclrtSynchronizeStream", None)


def test_fork_and_join(acl, no_findings, cell):
    side, fork, join = acl.stream(), sync_event(acl), sync_event(acl)
    with captured(acl) as capture:
        acl.do("increment", cell, 1, capture.stream)
        acl.do("aclrtRecordEvent", fork, capture.stream)
        acl.do("aclrtStreamWaitEvent", side, fork)
        acl.do("increment", cell, 10, side)
        acl.do("aclrtRecordEvent", join, side)
        acl.do("aclrtStreamWaitEvent", capture.stream, join)
    replay(acl, capture.graph)
    replay(acl, capture.graph)
    assert value_of(acl, cell) == 22


def test_a_fault_in_a_graph(acl):
    with captured(acl) as capture:
        acl.do("trap_on", 0, capture.stream)
    assert acl.aclmdlRIExecute(capture.graph, -1) == 507011


@pytest.mark.parametrize("thread_mode", [GLOBAL, THREAD_LOCAL, RELAXED])
@pytest.mark.parametrize("capture_mode", [GLOBAL, THREAD_LOCAL, RELAXED])
def test_modes_gate_blocking_copies(acl, cell, capture_mode, thread_mode):
    def statuses():
        mode, host = np.int32([thread_mode]), np.int64([1])
        acl.do("aclmdlRICaptureThreadExchangeMode", mode)
        assert mode[0] == GLOBAL
        found = [acl.aclrtMemcpy(cell, 8, host, 8, 1), acl.aclrtMemset(cell, 8, 0, 8)]
        found += [acl.aclrtMemcpyAsync(cell, 8, host, 8, 1, None), acl.aclrtFree(acl.malloc(8))]
        acl.do("aclmdlRICaptureThreadExchangeMode", mode)
        return found

    refused, passed = [107030, 107030, 107041, 0], [0, 0, 0, 0]
    with captured(acl, mode=capture_mode):
        assert statuses() == (passed if RELAXED in (thread_mode, capture_mode) else refused)
        assert in_other_thread(acl, statuses) == (refused if thread_mode == capture_mode == GLOBAL else passed)


def test_refusals_leave_the_capture_valid(acl, cell):
    event, outside, plain = sync_event(acl), sync_event(acl), acl.get("aclrtCreateEvent")
    acl.do("aclrtRecordEvent", outside, None)
    with captured(acl) as earlier:
        pass
    with captured(acl) as capture:
        stream = capture.stream
        acl.do("aclrtRecordEvent", event, stream)
        assert acl.aclrtSynchronizeStream(stream) == acl.aclrtSynchronizeDevice() == 107027
        assert acl.status_of("aclrtStreamQuery", stream, ...) == acl.aclrtDestroyStream(stream) == 107027
        assert acl.aclmdlRICaptureBegin(stream, GLOBAL) == acl.aclmdlRIExecuteAsync(earlier.graph, stream) == 107027
        assert acl.aclrtSynchronizeEvent(event) == acl.status_of("aclrtQueryEventStatus", event, ...) == 107028
        assert acl.aclmdlRIExecuteAsync(capture.graph, None) == acl.aclmdlRIDestroy(capture.graph) == 107026
        assert acl.aclrtMemcpyAsync(cell, 8, np.int64([1]), 8, 1, stream) == 107000
        assert acl.aclrtStreamWaitEvent(None, event) == 107031
        assert acl.aclrtStreamWaitEvent(stream, outside) == 107024
        assert acl.aclrtRecordEvent(plain, stream) == 207000
        acl.do("increment", cell, 1, stream)
    replay(acl, capture.graph)
    assert value_of(acl, cell) == 1


def test_beginning_and_ending_wrongly(acl):
    stream, side, event = acl.stream(), acl.stream(), sync_event(acl)
    assert acl.aclmdlRICaptureBegin(None, GLOBAL) == 100000
    assert acl.aclmdlRICaptureBegin(stream, 3) == 107000
    assert acl.aclmdlRICaptureBegin(acl.get("aclrtCtxGetCurrentDefaultStream"), GLOBAL) == 207000
    assert acl.status_of("aclmdlRICaptureEnd", stream, ...) == 107029

    acl.do("aclmdlRICaptureBegin", stream, THREAD_LOCAL)
    assert in_other_thread(acl, lambda: acl.status_of("aclmdlRICaptureEnd", stream, ...)) == 107038

    acl.do("aclmdlRICaptureBegin", stream, RELAXED)
    acl.do("aclrtRecordEvent", event, stream)
    acl.do("aclrtStreamWaitEvent", side, event)
    assert acl.status_of("aclmdlRICaptureEnd", side, ...) == 107036
    assert acl.status_of("aclmdlRICaptureEnd", stream, ...) == 107025
    acl.do("aclrtSynchronizeDevice")


def test_an_event_of_another_capture_spoils_both(acl):
    first, second, event = acl.stream(), acl.stream(), sync_event(acl)
    for stream in first, second:
        acl.do("aclmdlRICaptureBegin", stream, RELAXED)
    acl.do("aclrtRecordEvent", event, first)
    assert acl.aclrtStreamWaitEvent(second, event) == 107032
    assert acl.get("aclmdlRICaptureGetInfo", second, ..., None) == 2
    assert [acl.status_of("aclmdlRICaptureEnd", stream, ...) for stream in (first, second)] == [507903, 507903]


def test_conditional_refusals(acl):
    with captured(acl) as other:
        foreign = acl.get("aclmdlRICondHandleCreate", other.graph, 0, 0, ...)
    assert acl.status_of("aclmdlRICondHandleCreate", other.graph, 0, 0, ...) == 107000
    with captured(acl) as capture:
        assert acl.status_of("aclmdlRICondHandleCreate", capture.graph, 0, 2, ...) == 107000
        handle = acl.get("aclmdlRICondHandleCreate", capture.graph, 0, 0, ...)
        for wrong in (handle, IF, 3), (handle, WHILE, 2), (handle, SWITCH, 0), (handle, 3, 1), (foreign, IF, 1):
            assert try_conditional(acl, capture.stream, *wrong)[0] == 107000
        assert try_conditional(acl, other.stream, handle, IF, 1)[0] == 107029
        _, (body,) = try_conditional(acl, capture.stream, handle, IF, 1)
        assert try_conditional(acl, capture.stream, handle, IF, 1)[0] == 107000
        with captured(acl, body):
            pass
        assert acl.aclmdlRICaptureToModelRIBegin(other.stream, body, RELAXED) == 107026
    assert acl.aclmdlRIExecuteAsync(body, None) == acl.aclmdlRIDestroy(body) == 207000


def test_every_body_must_be_captured(acl):
    stream = acl.stream()
    acl.do("aclmdlRICaptureBegin", stream, RELAXED)
    handle = acl.get("aclmdlRICondHandleCreate", acl.get("aclmdlRICaptureGetInfo", stream, None, ...), 0, 0, ...)
    try_conditional(acl, stream, handle, IF, 2)
    assert acl.status_of("aclmdlRICaptureEnd", stream, ...) == 107045


def test_external_events_are_bound_at_each_launch(acl, no_findings, cell):
    outside, inbound, outbound, result = acl.stream(), sync_event(acl), sync_event(acl), acl.pinned(1, "i8")
    with captured(acl) as capture:
        acl.do("aclrtStreamWaitEventWithFlag", capture.stream, inbound, 0, 1)
        acl.do("increment", cell, 10, capture.stream)
        acl.do("aclrtRecordEventWithFlag", outbound, capture.stream, 1)
    for launches in 1, 2:
        acl.do("aclrtWaitAndResetNotify", go := acl.get("aclrtCreateNotify", 0), outside, 0)
        acl.do("increment", cell, 1, outside)
        acl.do("aclrtRecordEvent", inbound, outside)
        acl.do("aclmdlRIExecuteAsync", capture.graph, capture.stream)
        acl.do("aclrtStreamWaitEvent", None, outbound)
        acl.copy_async(result, cell, 8, None)
        acl.do("aclrtRecordNotify", go, acl.stream())
        acl.do("aclrtSynchronizeStream", None)
        assert result[0] == 11 * launches


def test_refusals_of_external_events(acl):
    event, plain = sync_event(acl), acl.get("aclrtCreateEvent")
    assert acl.aclrtRecordEventWithFlag(sync_event(acl), None, 1) == 107029
    with captured(acl) as capture:
        assert acl.aclrtRecordEventWithFlag(plain, capture.stream, 1) == 207000
        assert acl.aclrtStreamWaitEventWithFlag(capture.stream, event, 5, 1) == 107000
        acl.do("aclrtRecordEventWithFlag", event, capture.stream, 1)
        assert acl.aclrtRecordEvent(event, capture.stream) == 107000


def test_what_a_body_refuses(acl, cell):
    other, event, label = acl.stream(), sync_event(acl), acl.get("aclrtCreateLabel")
    with captured(acl) as capture:
        _, (body,) = conditional(acl, capture, IF, 1)
        with captured(acl, body) as inner:
            assert acl.aclrtRecordEventWithFlag(event, inner.stream, 1) == 207000
            assert acl.aclrtSetLabel(label, inner.stream) == 207000
            acl.do("aclmdlRICaptureTaskGrpBegin", inner.stream)
            acl.do("increment", cell, 1, inner.stream)
            group = acl.get("aclmdlRICaptureTaskGrpEnd", inner.stream, ...)
    assert acl.aclmdlRIUpdate(body) == acl.aclmdlRICaptureTaskUpdateBegin(other, group) == 207000


def test_more_that_a_captured_stream_refuses(acl):
    built, event = acl.get("aclmdlRIBuildBegin", 0), acl.get("aclrtCreateEventExWithFlag", 1 | 8)
    with captured(acl) as capture:
        acl.do("aclrtRecordEvent", event, capture.stream)
        assert acl.status_of("aclrtEventElapsedTime", ..., event, event) == 107028
        assert acl.aclmdlRIBindStream(built, capture.stream, 0) == 107027


def test_a_graph_that_runs_on_is_not_destroyed(acl, cell):
    with captured(acl) as capture:
        acl.do("aclrtValueWait", cell, 1, 1, capture.stream)
    acl.do("aclmdlRIExecuteAsync", capture.graph, None)
    assert acl.aclmdlRIDestroy(capture.graph) == 107037
    acl.write(cell, np.int64([1]))
    acl.do("aclmdlRIDestroy", capture.graph)
