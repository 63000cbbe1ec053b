"""Graphs that are built from persistent streams."""

import contextlib
from types import SimpleNamespace

import numpy as np
import pytest
from graphs import replay

PERSISTENT, HEAD, DEFAULT = 4, 0, 0x7FFF_FFFF
EQUAL, NOT_EQUAL, GREATER, GREATER_OR_EQUAL, LESS, LESS_OR_EQUAL = range(6)


@contextlib.contextmanager
def built(acl, *flags):
    graph, streams = acl.get("aclmdlRIBuildBegin", 0), []
    for flag in flags:
        streams.append(acl.get("aclrtCreateStreamWithConfig", 0, PERSISTENT))
        acl.do("aclmdlRIBindStream", graph, streams[-1], flag)
    yield SimpleNamespace(graph=graph, streams=streams)
    acl.do("aclmdlRIBuildEnd", graph, None)


def test_a_head_stream_activates_another(acl, no_findings, cell):
    with built(acl, HEAD, DEFAULT, DEFAULT) as model:
        head, second, unused = model.streams
        acl.do("increment", cell, 1, head)
        acl.do("aclrtActiveStream", second, head)
        acl.do("increment", cell, 10, second)
        acl.do("aclmdlRIEndTask", model.graph, second)
        acl.do("increment", cell, 100, unused)
    for launches in 1, 2:
        replay(acl, model.graph)
        assert acl.download(cell, 1, "i8") == 11 * launches
    for stream in model.streams:
        acl.do("aclmdlRIUnbindStream", model.graph, stream)
        acl.do("aclrtDestroyStream", stream)
    acl.do("aclmdlRIDestroy", model.graph)


@pytest.mark.parametrize("dtype", ["i4", "i8"])
@pytest.mark.parametrize(
    ("comparison", "oracle"),
    list(enumerate([np.equal, np.not_equal, np.greater, np.greater_equal, np.less, np.less_equal])),
)
def test_a_switch_between_streams(acl, no_findings, cell, comparison, oracle, dtype):
    left, right = acl.malloc(8), acl.upload(np.array([0], dtype))
    with built(acl, HEAD, DEFAULT) as model:
        head, taken = model.streams
        acl.do("aclrtSwitchStream", left, comparison, right, dtype == "i8", taken, None, head)
        acl.do("aclmdlRIEndTask", model.graph, head)
        acl.do("increment", cell, 1, taken)
        acl.do("aclmdlRIEndTask", model.graph, taken)
    for value in -1, 0, 1:
        acl.write(cell, np.int64([0]))
        acl.write(left, np.array([value], dtype))
        replay(acl, model.graph)
        assert acl.download(cell, 1, "i8") == oracle(value, 0)


def test_labels(acl, no_findings, cell):
    index, labels = acl.malloc(4), np.uint64([acl.get("aclrtCreateLabel") for _ in range(3)])
    label_list = acl.get("aclrtCreateLabelList", labels, 3, ...)
    with built(acl, HEAD) as model:
        (stream,) = model.streams
        acl.do("aclrtSwitchLabelByIndex", index, 3, label_list, stream)
        for label, amount in zip(labels, (1, 10, 100), strict=True):
            acl.do("aclrtSetLabel", label, stream)
            acl.do("increment", cell, amount, stream)
        acl.do("aclmdlRIEndTask", model.graph, stream)
    for value, total in enumerate([111, 110, 100, 100]):
        acl.write(cell, np.int64([0]))
        acl.write(index, np.uint32([value]))
        replay(acl, model.graph)
        assert acl.download(cell, 1, "i8") == total


def test_labels_end_when_destroyed(acl):
    labels = np.uint64([acl.get("aclrtCreateLabel")])
    label_list = acl.get("aclrtCreateLabelList", labels, 1, ...)
    acl.do("aclrtDestroyLabelList", label_list)
    acl.do("aclrtDestroyLabel", labels[0])
    assert acl.aclrtDestroyLabelList(label_list) == acl.aclrtDestroyLabel(labels[0]) == 107017


def test_cleaning_a_stream_forgets_its_tasks(acl, no_findings, cell):
    with built(acl, HEAD) as model:
        (stream,) = model.streams
        acl.do("increment", cell, 1, stream)
        acl.do("aclrtPersistentTaskClean", stream)
        acl.do("increment", cell, 10, stream)
        acl.do("aclmdlRIEndTask", model.graph, stream)
    replay(acl, model.graph)
    assert acl.download(cell, 1, "i8") == 10


def test_aborting_a_graph_that_waits(acl, cell):
    with built(acl, HEAD) as model:
        acl.do("aclrtValueWait", cell, 1, 1, model.streams[0])
        acl.do("aclmdlRIEndTask", model.graph, model.streams[0])
    acl.do("aclmdlRIExecuteAsync", model.graph, None)
    acl.do("aclmdlRIAbort", model.graph)
    assert acl.aclrtSynchronizeStream(None) == 507023


def test_refusals(acl):
    plain, loose = acl.stream(), acl.get("aclrtCreateStreamWithConfig", 0, PERSISTENT)
    with built(acl, HEAD) as model:
        graph, (bound,) = model.graph, model.streams
        assert acl.aclmdlRIBindStream(graph, plain, HEAD) == acl.aclmdlRIBindStream(graph, loose, 5) == 107000
        assert acl.aclmdlRIBindStream(graph, bound, HEAD) == acl.aclmdlRIEndTask(graph, loose) == 107005
        assert acl.aclrtDestroyStream(bound) == acl.aclrtActiveStream(bound, plain) == 107005
        assert acl.aclmdlRIExecuteAsync(graph, None) == 507011
