"""Captured graphs and their conditional nodes."""

from __future__ import annotations

import contextlib
import ctypes
import struct
from collections.abc import Iterator
from contextlib import AbstractContextManager

import numpy as np

from foothill.python_api.arrays import Array
from foothill.python_api.errors import Error
from foothill.python_api.streams import Stream, Work
from foothill.python_api.values import pack_number

Body = AbstractContextManager[None]

_RELAXED = 2  # the mode in which a capture lets workspaces and tilings be allocated
_ASSIGN_DEFAULT = 1
_IF, _WHILE, _SWITCH = range(3)
_NODE = struct.Struct("QiIQ")  # aclmdlRICondTaskParams
_MAX_CASES = 65536


class Graph:
    """Work that was captured once, and can be launched many times. It keeps alive all that it uses."""

    def __init__(self, work: Work) -> None:
        self._work = work
        self._session = work.session
        self._handle = 0
        self._used: list[object] = []
        self._open: list[Stream] = []  # capturing it, and the bodies within
        self._conditions: dict[int, int] = {}  # their handles, by address

    def launch(self, stream: Stream | None = None) -> None:
        """Queues it on a stream, by default the current one."""
        if not self._handle:
            raise Error("the graph's capture has not ended, or has failed")
        stream = self._work.stream(stream)
        self._session.call("aclmdlRIExecuteAsync", self._handle, stream._handle)
        self._work.keep(stream, [self])

    def condition(self, default: int | None = None) -> Array:
        """One uint64 that steers one conditional node. Each launch of the graph sets it to the default, if any."""
        pack_number(default or 0, np.dtype(np.uint32), "default")
        graph = self._session.get("aclmdlRICaptureGetInfo", self._stream()._handle, 0, None)
        flag = 0 if default is None else _ASSIGN_DEFAULT
        handle = self._session.get("aclmdlRICondHandleCreate", graph, int(default or 0), flag, None)
        address = self._session.get("aclmdlRICondHandleGetCondPtr", handle, None)
        self._conditions[address] = handle
        return Array(self._work, self, address, (1,), np.dtype(np.uint64))

    def if_(self, condition: Array) -> Body:
        """The work in its `with` block runs if the condition is not 0."""
        return self._node(condition, _IF, 1)[0]

    def if_else(self, condition: Array) -> tuple[Body, Body]:
        """Two `with` blocks, of which the second runs if the condition is 0."""
        first, second = self._node(condition, _IF, 2)
        return first, second

    def while_(self, condition: Array) -> Body:
        """The work in its `with` block runs until it has set the condition to 0."""
        return self._node(condition, _WHILE, 1)[0]

    def switch(self, condition: Array, cases: int) -> list[Body]:
        """A `with` block for each value from 0. A greater value runs none."""
        if not 1 <= cases <= _MAX_CASES:
            raise ValueError(f"`cases` is {cases}, but must be from 1 to {_MAX_CASES}")
        return self._node(condition, _SWITCH, cases)

    def _stream(self) -> Stream:
        if not self._open:
            raise Error("the graph's capture has ended")
        return self._open[-1]

    def _node(self, condition: Array, kind: int, count: int) -> list[Body]:
        if not isinstance(condition, Array) or condition._owner is not self:
            raise TypeError("`condition` must come from this graph's condition()")
        bodies = (ctypes.c_uint64 * count)()
        node = _NODE.pack(self._conditions[condition._address], kind, count, ctypes.addressof(bodies))
        self._session.call("aclmdlRIAddCondTask", ctypes.create_string_buffer(node), self._stream()._handle, 0)
        return [self._body(each) for each in bodies]

    @contextlib.contextmanager
    def _body(self, body: int) -> Iterator[None]:
        stream = Stream(self._work)
        self._session.call("aclmdlRICaptureToModelRIBegin", stream._handle, body, _RELAXED)
        with self._capturing_on(stream):
            yield

    @contextlib.contextmanager
    def _capturing_on(self, stream: Stream) -> Iterator[None]:
        self._open.append(stream)
        try:
            with stream:
                yield
        except BaseException:
            with contextlib.suppress(Error):  # that would hide the cause
                self._end()
            self._handle = 0
            raise
        self._end()

    def _end(self) -> None:
        handle = self._session.get("aclmdlRICaptureEnd", self._open.pop()._handle, None)
        if not self._open:
            self._handle = self._session.own(self, handle, "aclmdlRIDestroy")


@contextlib.contextmanager
def capture(work: Work) -> Iterator[Graph]:
    if work.captured is not None:
        raise Error("the card is already capturing a graph")
    graph, stream = Graph(work), Stream(work)
    work.session.call("aclmdlRICaptureBegin", stream._handle, _RELAXED)
    work.captured = graph._used
    try:
        with graph._capturing_on(stream):
            yield graph
    finally:
        work.captured = None
