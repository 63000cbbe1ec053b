"""A device's message queues, which also carry TDT channels, and the routes between them."""

from __future__ import annotations

import itertools
from collections import deque
from typing import Generic, NamedTuple, TypeVar

from foothill.errors import AclError, unsupported
from foothill.runtime.environment import lent
from foothill.runtime.memory import Device
from foothill.runtime.process import Process
from foothill.runtime.thread import Thread
from foothill.runtime.transfer import Copy, is_pageable
from foothill.status import Status

T = TypeVar("T")

DEPTHS = range(2, 8193)
MAX_NAME_BYTES = 127
_MAX_PAYLOAD_BYTES = 1 << 30


class Queue(Generic[T]):
    def __init__(self, device: Device, name: str, depth: int) -> None:
        if depth not in DEPTHS:
            raise AclError(Status.RT_PARAM_INVALID, f"the depth is {depth}, outside {DEPTHS[0]}..{DEPTHS[-1]}")
        self.device = device
        self.name = name
        self.depth = depth
        self.entries: deque[T] = deque()
        self.closed = False

    @property
    def has_room(self) -> bool:
        return len(self.entries) < self.depth

    def put(self, thread: Thread, entry: T, timeout_ms: int) -> None:
        thread.wait_until(lambda: self.closed or self.has_room, _seconds(timeout_ms))
        self._refuse_if_closed()
        if not self.has_room:
            raise AclError(Status.RT_QUEUE_FULL, "the queue is full", rule=None)
        self.entries.append(entry)
        thread.process.machine.scheduler.wake()

    def peek(self, thread: Thread, timeout_ms: int) -> T:
        thread.wait_until(lambda: self.closed or self.entries, _seconds(timeout_ms))
        self._refuse_if_closed()
        if not self.entries:
            raise AclError(Status.RT_QUEUE_EMPTY, "the queue is empty", rule=None)
        return self.entries[0]

    def take(self, thread: Thread, timeout_ms: int) -> T:
        self.peek(thread, timeout_ms)
        thread.process.machine.scheduler.wake()
        return self.entries.popleft()

    def clear(self, thread: Thread) -> None:
        self.entries.clear()
        thread.process.machine.scheduler.wake()

    def close(self, thread: Thread) -> None:
        self.closed = True
        self.clear(thread)

    def _refuse_if_closed(self) -> None:
        if self.closed:
            raise AclError(Status.RT_PARAM_INVALID, "the queue was destroyed during the wait")


def _seconds(timeout_ms: int) -> float | None:
    if timeout_ms < -1:
        raise AclError(Status.RT_PARAM_INVALID, f"`timeout` is {timeout_ms}, but must be at least -1")
    return None if timeout_ms == -1 else timeout_ms / 1000


class Message(NamedTuple):
    data: bytes
    user_data: bytes


class Queues:
    """A part of a process: its numbered queues. A route moves each message on to all of a queue's destinations."""

    def __init__(self, process: Process) -> None:
        self._ids = itertools.count()
        self._queues: dict[int, Queue[Message]] = {}
        self.routes: list[tuple[int, int]] = []

    def create(self, device: Device, name: str, depth: int) -> int:
        if name and any((each.device, each.name) == (device, name) for each in self._queues.values()):
            raise AclError(Status.INVALID_PARAM, f"the device already has a queue named {name!r}")
        queue = Queue[Message](device, name, depth)
        id = next(self._ids)
        self._queues[id] = queue
        return id

    def find(self, thread: Thread, id: int) -> Queue[Message]:
        context, queue = thread.context, self._queues.get(id)
        if queue is None or queue.device is not context.device:
            message = f"device {context.use.device_id} has no queue {id}"
            raise AclError(Status.RT_PARAM_INVALID, message, help="pass an id from acltdtCreateQueue on this device")
        return queue

    def destroy(self, thread: Thread, id: int) -> None:
        queue = self.find(thread, id)
        if any(id in route for route in self.routes):
            raise AclError(Status.FAILURE, f"queue {id} is part of a route", help="call acltdtUnbindQueueRoutes first")
        del self._queues[id]
        queue.close(thread)

    def bind(self, thread: Thread, source: int, destination: int) -> None:
        self.find(thread, source)
        self.find(thread, destination)
        reached = {destination}
        while more := {to for origin, to in self.routes if origin in reached} - reached:
            reached |= more
        if source in reached:  # the code is a guess
            message = f"a route from queue {source} to queue {destination} closes a loop"
            raise AclError(Status.FAILURE, message, help="no message may be able to return to its queue")
        if (source, destination) not in self.routes:
            self.routes.append((source, destination))
        self.forward(thread)

    def forward(self, thread: Thread) -> None:
        """Moves messages as far as they can go. One waits until every destination has room."""
        moved = True
        while moved:
            moved = False
            for source in dict(self.routes):
                entries = self._queues[source].entries
                destinations = [self._queues[to] for origin, to in self.routes if origin == source]
                while entries and all(each.has_room for each in destinations):
                    message, moved = entries.popleft(), True
                    for each in destinations:
                        each.entries.append(message)
        thread.process.machine.scheduler.wake()


def read_payload(thread: Thread, address: int, size: int) -> bytes:
    """Bytes of the host or the device. The latter go through a copy, which checks them like any other."""
    if size > _MAX_PAYLOAD_BYTES:
        raise unsupported(f"a message of {size:,} bytes; its limit is {_MAX_PAYLOAD_BYTES >> 30} GiB")
    if is_pageable(address):
        return thread.process.host.read(address, size)
    with lent(thread, bytes(size)) as staging:
        thread.perform(Copy(thread, staging, address, size))
        return thread.process.host.read(staging, size)


def write_payload(thread: Thread, address: int, data: bytes) -> None:
    if is_pageable(address):
        thread.process.host.write(address, data)
    else:
        with lent(thread, data) as staging:
            thread.perform(Copy(thread, address, staging, len(data)))
