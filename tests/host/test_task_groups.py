"""Task groups of a captured graph, and their updates."""

import pytest
from graphs import RELAXED, captured, replay, value_of


@pytest.fixture
def grouped(acl, cell):
    """A graph that adds 1, then 10 within a task group."""
    with captured(acl) as capture:
        acl.do("increment", cell, 1, capture.stream)
        acl.do("aclmdlRICaptureTaskGrpBegin", capture.stream)
        acl.do("increment", cell, 10, capture.stream)
        capture.group = acl.get("aclmdlRICaptureTaskGrpEnd", capture.stream, ...)
    return capture


def test_an_update_replaces_the_tasks_of_a_group(acl, no_findings, grouped, cell):
    replay(acl, grouped.graph)
    acl.do("aclmdlRICaptureTaskUpdateBegin", grouped.stream, grouped.group)
    acl.do("increment", cell, 100, grouped.stream)
    acl.do("aclmdlRICaptureTaskUpdateEnd", grouped.stream)
    acl.do("aclrtSynchronizeStream", grouped.stream)
    assert value_of(acl, cell) == 11
    replay(acl, grouped.graph)
    assert value_of(acl, cell) == 11 + 101


def test_an_update_must_match_its_group(acl, grouped, cell):
    stream = grouped.stream
    assert acl.aclmdlRICaptureTaskGrpBegin(stream) == 107029
    acl.do("aclmdlRICaptureTaskUpdateBegin", stream, grouped.group)
    assert (
        acl.aclmdlRICaptureTaskUpdateBegin(acl.stream(), grouped.group)
        == acl.aclmdlRICaptureTaskUpdateEnd(acl.stream())
        == 107033
    )
    assert acl.aclrtMemsetAsync(cell, 8, 0, 8, stream) == 507009
    assert acl.aclmdlRICaptureTaskUpdateEnd(stream) == 507000
    replay(acl, grouped.graph)
    assert value_of(acl, cell) == 11


def test_groups_do_not_nest_and_must_be_closed(acl, grouped):
    stream = acl.stream()
    acl.do("aclmdlRICaptureBegin", stream, RELAXED)
    assert acl.aclmdlRICaptureTaskUpdateBegin(stream, grouped.group) == 107027
    assert acl.status_of("aclmdlRICaptureTaskGrpEnd", stream, ...) == 107033
    acl.do("aclmdlRICaptureTaskGrpBegin", stream)
    assert acl.aclmdlRICaptureTaskGrpBegin(stream) == acl.status_of("aclmdlRICaptureEnd", stream, ...) == 107033


def test_a_copy_in_a_group_spoils_the_capture(acl, cell):
    stream = acl.stream()
    acl.do("aclmdlRICaptureBegin", stream, RELAXED)
    acl.do("aclmdlRICaptureTaskGrpBegin", stream)
    assert acl.aclrtMemsetAsync(cell, 8, 0, 8, stream) == 507009
    assert acl.status_of("aclmdlRICaptureTaskGrpEnd", stream, ...) == 507009
    assert acl.status_of("aclmdlRICaptureEnd", stream, ...) == 507903
