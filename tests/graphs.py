"""Builds graphs through the C API, for tests."""

import contextlib
import ctypes
from types import SimpleNamespace

import numpy as np

GLOBAL, THREAD_LOCAL, RELAXED = 0, 1, 2
IF, WHILE, SWITCH = 0, 1, 2


class ConditionalParams(ctypes.Structure):
    _fields_ = (
        ("handle", ctypes.c_void_p),
        ("type", ctypes.c_int),
        ("size", ctypes.c_uint32),
        ("bodies", ctypes.c_void_p),
    )


@contextlib.contextmanager
def captured(acl, body=None, mode=RELAXED):
    """Captures a new stream, into a new graph or into the body of a conditional."""
    stream = acl.stream()
    if body is None:
        acl.do("aclmdlRICaptureBegin", stream, mode)
    else:
        acl.do("aclmdlRICaptureToModelRIBegin", stream, body, mode)
    graph = acl.get("aclmdlRICaptureGetInfo", stream, None, ...)
    yield SimpleNamespace(stream=stream, graph=graph)
    assert acl.get("aclmdlRICaptureEnd", stream, ...) == graph


def try_conditional(acl, stream, handle, kind, count):
    bodies = np.zeros(max(count, 1), "u8")
    return acl.aclmdlRIAddCondTask(ConditionalParams(handle, kind, count, bodies.ctypes.data), stream, 0), bodies


def conditional(acl, capture, kind, count, default=None):
    """Adds a node. Returns the address of its condition, and its bodies."""
    handle = acl.get("aclmdlRICondHandleCreate", capture.graph, default or 0, int(default is not None), ...)
    status, bodies = try_conditional(acl, capture.stream, handle, kind, count)
    assert status == 0
    return acl.get("aclmdlRICondHandleGetCondPtr", handle, ...), bodies


def replay(acl, graph):
    acl.do("aclmdlRIExecuteAsync", graph, None)
    acl.do("aclrtSynchronizeStream", None)


def value_of(acl, cell):
    return acl.download(cell, 1, "i8")[0]
