"""Copies and memsets."""

from __future__ import annotations

import ctypes
from contextlib import AbstractContextManager, nullcontext

from foothill import address_space
from foothill.checks.extent import Extent
from foothill.errors import AclError
from foothill.findings import rules
from foothill.findings.finding import Finding, Label
from foothill.findings.rules import Level
from foothill.runtime.access import Access, declare, judge
from foothill.runtime.capture import refuse_blocking_call
from foothill.runtime.lane import Lane, Task
from foothill.runtime.stream import Stream
from foothill.runtime.thread import Thread
from foothill.status import Status

_LARGE_BYTES = 1 << 16  # from here on, others run while the bytes move
_CHUNK_BYTES = 1 << 24


def is_pageable(address: int) -> bool:
    """Whether an address is in the client's ordinary memory, which only a blocking call can reach."""
    return address not in address_space.MEMORY


class Transfer(Task):
    """A task that the host can wait for or queue."""

    def __init__(self, thread: Thread, size: int, destination: int, source: int | None = None) -> None:
        ends = [(address, writes) for address, writes in ((source, False), (destination, True)) if address]
        super().__init__(
            thread.site,
            [
                declare(thread.process, thread.site, Extent(address, size), writes=writes)
                for address, writes in ends
                if not is_pageable(address)
            ],
        )
        self.size = size
        self.destination = destination
        self._pageable = len(self.accesses) < len(ends)
        for access in self.accesses:  # the driver checks ranges before it moves a byte
            if (finding := judge(access)) and finding.level is Level.ERROR:
                thread.process.report(finding)
                raise AclError(Status.RT_PARAM_INVALID, finding.title, rule=None)

    def block_on(self, thread: Thread) -> None:
        refuse_blocking_call(thread, Status.RT_CAPTURE_MODE_NOT_SUPPORT)
        thread.perform(self)

    def queue_on(self, thread: Thread, stream: Stream) -> None:
        if not self._pageable:
            stream.submit(thread, self)
        elif stream.capture:
            message = "a graph cannot use pageable host memory"
            raise stream.capture.refusal(Status.RT_PARAM_INVALID, message, "allocate it with aclrtMallocHost")
        else:
            refuse_blocking_call(thread, Status.RT_CAPTURE_MODE_BLOCK_ASYNC)
            stream.synchronize(thread)
            thread.perform(self)

    def _moving(self, lane: Lane) -> AbstractContextManager[None]:
        return lane.scheduler.unlocked() if self.size >= _LARGE_BYTES else nullcontext()


class Copy(Transfer):
    def __init__(self, thread: Thread, destination: int, source: int, size: int) -> None:
        super().__init__(thread, size, destination, source)
        self.source = source

    def run(self, lane: Lane) -> None:
        with self._moving(lane):
            self._move(lane)
        written = lane.process.machine.memory.written
        if self.destination not in address_space.DEVICE:
            if self.source in address_space.DEVICE:
                self._check_download(lane, self.accesses[0])
        elif self.source in address_space.DEVICE:
            written.copy(self.destination, self.source, self.size)
        else:
            written.mark(Extent(self.destination, self.size))

    def _move(self, lane: Lane) -> None:
        host = lane.process.host
        if is_pageable(self.source) and is_pageable(self.destination):
            for offset in range(0, self.size, _CHUNK_BYTES):
                data = host.read(self.source + offset, min(_CHUNK_BYTES, self.size - offset))
                host.write(self.destination + offset, data)
        elif is_pageable(self.source):
            host.transfer(self.destination, self.source, self.size, to_client=False)
        elif is_pageable(self.destination):
            host.transfer(self.source, self.destination, self.size, to_client=True)
        else:
            ctypes.memmove(self.destination, self.source, self.size)

    def _check_download(self, lane: Lane, source: Access) -> None:
        allocation, written = source.allocation, lane.process.machine.memory.written
        if allocation is None or written.any_written(self.source, self.source + self.size):
            return
        if not written.any_written(allocation.address, allocation.end):
            title = f"{self.site.callee} downloads an allocation that nothing has written"
            allocated = Label.at(allocation.allocated_at, f"{allocation.size} bytes allocated here")
            help = "check that the work which should fill it has run, and writes to this pointer"
            here = Label.at(self.site, f"reads {source.offsets}")
            lane.process.report(Finding(rules.UNINITIALIZED, title, here, (allocated,), help=help))


class Fill(Transfer):
    def __init__(self, thread: Thread, destination: int, byte: int, size: int) -> None:
        super().__init__(thread, size, destination)
        self._byte = byte

    def run(self, lane: Lane) -> None:
        with self._moving(lane):
            if is_pageable(self.destination):
                for offset in range(0, self.size, _CHUNK_BYTES):
                    data = bytes([self._byte]) * min(_CHUNK_BYTES, self.size - offset)
                    lane.process.host.write(self.destination + offset, data)
            else:
                ctypes.memset(self.destination, self._byte, self.size)
        if self.destination in address_space.DEVICE:
            lane.process.machine.memory.written.mark(Extent(self.destination, self.size))
