"""Looking into a graph, and changing it."""

import ctypes
import json

import numpy as np
import pytest
from graphs import captured, replay
from support import c_function

DEFAULT, KERNEL, EVENT_RECORD, EVENT_WAIT, EVENT_RESET, VALUE_WRITE = range(6)


@pytest.fixture
def forked(acl, cell):
    """Adds 1, then 10 on a second stream, then writes a value."""
    side, (fork, join) = acl.stream(), (acl.get("aclrtCreateEventExWithFlag", 1) for _ in range(2))
    with captured(acl) as capture:
        acl.do("increment", cell, 1, capture.stream)
        acl.do("aclrtRecordEvent", fork, capture.stream)
        acl.do("aclrtStreamWaitEvent", side, fork)
        acl.do("increment", cell, 10, side)
        acl.do("aclrtRecordEvent", join, side)
        acl.do("aclrtStreamWaitEvent", capture.stream, join)
        acl.do("aclrtValueWrite", acl.malloc(8), 1, 0, capture.stream)
    return capture.graph


def listed(acl, function, owner):
    count = np.uint32([0])
    acl.do(function, owner, None, count)
    handles = np.zeros(count[0], "u8")
    acl.do(function, owner, handles, count)
    return list(handles)


def tasks_of(acl, graph):
    return [listed(acl, "aclmdlRIGetTasksByStream", stream) for stream in listed(acl, "aclmdlRIGetStreams", graph)]


def test_tasks_by_stream(acl, forked):
    def each(function):
        return [[acl.get(function, task, ...) for task in tasks] for tasks in tasks_of(acl, forked)]

    assert each("aclmdlRITaskGetType") == [
        [KERNEL, EVENT_RECORD, EVENT_WAIT, VALUE_WRITE],
        [EVENT_WAIT, KERNEL, EVENT_RECORD],
    ]
    assert each("aclmdlRITaskGetSeqId") == [[0, 1, 5, 6], [2, 3, 4]]
    assert acl.aclmdlRIGetStreams(forked, np.zeros(1, "u8"), np.uint32([1])) == 107039


def test_a_task_is_disabled_from_the_update_on(acl, no_findings, forked, cell):
    acl.do("aclmdlRITaskDisable", tasks_of(acl, forked)[1][1])
    replay(acl, forked)
    acl.do("aclmdlRIUpdate", forked)
    replay(acl, forked)
    assert acl.download(cell, 1, "i8") == 11 + 1


def test_names_and_ids(acl, forked):
    name, other = ctypes.create_string_buffer(16), acl.get("aclmdlRIBuildBegin", 0)
    acl.do("aclmdlRISetName", forked, b"decode")
    acl.do("aclmdlRIGetName", forked, len(name), name)
    assert name.value == b"decode"
    assert acl.get("aclmdlRIGetId", forked, ...) != acl.get("aclmdlRIGetId", other, ...)


def test_callbacks_at_the_end(acl, forked):
    calls = []
    kept, withdrawn = c_function(calls.append, "P"), c_function(calls.append, "P")
    acl.do("aclmdlRIDestroyRegisterCallback", forked, kept, 1)
    acl.do("aclmdlRIDestroyRegisterCallback", forked, withdrawn, 2)
    acl.do("aclmdlRIDestroyUnregisterCallback", forked, withdrawn)
    acl.do("aclmdlRIDestroy", forked)
    assert calls == [1]


def test_the_json_dump(acl, forked, tmp_path):
    acl.do("aclmdlRIDebugJsonPrint", forked, bytes(tmp_path / "graph.json"), 0)
    events = json.loads((tmp_path / "graph.json").read_text())
    assert (len(events), len({event["tid"] for event in events}), {event["ph"] for event in events}) == (7, 2, {"X"})
    assert acl.aclmdlRIDebugJsonPrint(forked, bytes(tmp_path), 0) == 107000


def test_the_log_dump_goes_to_standard_error(run, tmp_path):
    (tmp_path / "dump.cpp").write_text("""#include "acl/acl.h"
        int main() {
          void *stream, *memory, *graph;
          aclrtSetDevice(0), aclrtCreateStream(&stream), aclrtMalloc(&memory, 8, ACL_MEM_MALLOC_HUGE_FIRST);
          aclmdlRICaptureBegin(stream, ACL_MODEL_RI_CAPTURE_MODE_GLOBAL);
          aclrtMemsetAsync(memory, 8, 0, 8, stream), aclrtValueWrite(memory, 1, 0, stream);
          return aclmdlRICaptureEnd(stream, &graph) || aclmdlRIDebugPrint(graph);
        }""")
    assert [row.split()[1] for row in run("dump.cpp").stderr.splitlines()] == ["aclrtMemsetAsync", "aclrtValueWrite"]
