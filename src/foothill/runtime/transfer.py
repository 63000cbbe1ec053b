"""Copies and memsets."""

from __future__ import annotations

import ctypes
import struct
from collections.abc import Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, nullcontext
from typing import NamedTuple

from foothill import address_space, system
from foothill.checks.extent import Extent
from foothill.errors import AclError
from foothill.findings import rules
from foothill.findings.finding import Finding, Label
from foothill.findings.rules import Level
from foothill.findings.site import Dialect, Site
from foothill.runtime.access import Access, declare, judge
from foothill.runtime.capture import refuse_blocking_call
from foothill.runtime.lane import Lane, Task
from foothill.runtime.process import Process
from foothill.runtime.sharing import PeerAccess
from foothill.runtime.stream import Stream
from foothill.runtime.thread import Thread
from foothill.status import Status

_LARGE_BYTES = 1 << 16  # from here on, others run while the bytes move
_CHUNK_BYTES = 1 << 24


def is_pageable(address: int) -> bool:
    """Whether an address is in the client's ordinary memory, which only a blocking call can reach."""
    return address not in address_space.MEMORY


class Origin(NamedTuple):
    """Stands in for the thread, when a task makes another as it runs."""

    process: Process
    site: Site


def checked(origin: Thread | Origin, extent: Extent, *, writes: bool, operand: str = "") -> Access:
    """Declares an access whose range the driver checks before it moves a byte."""
    access = declare(origin.process, origin.site, extent, writes=writes, operand=operand)
    if (finding := judge(access)) and finding.level is Level.ERROR:
        origin.process.report(finding)
        raise AclError(Status.RT_PARAM_INVALID, finding.title, rule=None)
    return access


class Transfer(Task):
    """A task that the host can wait for or queue."""

    def __init__(self, origin: Thread | Origin, size: int, ends: Iterable[tuple[Extent, bool]]) -> None:
        """Each of `ends` is some bytes, and whether they are written."""
        self.size = size
        self.brief = size < _LARGE_BYTES
        self._pageable = False
        accesses = []
        for extent, writes in ends:
            if not is_pageable(extent.start):
                accesses.append(checked(origin, extent, writes=writes))
            elif not any(extent.start in each and extent.end <= each.stop for each in origin.process.memory.locked):
                self._pageable = True
        super().__init__(origin.site, accesses)

    def block_on(self, thread: Thread) -> None:
        _ = thread.context  # needed in every capture mode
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


class Block(NamedTuple):
    """Rows of `width` bytes, whose starts lie a pitch apart."""

    destination: int
    source: int
    width: int
    height: int = 1
    destination_pitch: int = 0
    source_pitch: int = 0

    def ends(self) -> Iterator[tuple[Extent, bool]]:
        yield Extent.strided(self.source, self.width, [self.height], [self.source_pitch]), False
        yield Extent.strided(self.destination, self.width, [self.height], [self.destination_pitch]), True

    def rows(self) -> Iterator[tuple[int, int, int]]:
        """The destination, source and size of each contiguous part."""
        if self.width == self.destination_pitch == self.source_pitch:
            yield self.destination, self.source, self.width * self.height
        else:
            for row in range(self.height):
                yield self.destination + row * self.destination_pitch, self.source + row * self.source_pitch, self.width


class BlockCopy(Transfer):
    def __init__(self, origin: Thread | Origin, blocks: Sequence[Block]) -> None:
        size = sum(block.width * block.height for block in blocks)
        super().__init__(origin, size, [end for block in blocks for end in block.ends()])
        self._blocks = blocks
        for block in blocks:
            origin.process.part(PeerAccess).check_copy(origin.site, block.destination, block.source)

    def run(self, lane: Lane) -> None:
        with self._moving(lane):
            for block in self._blocks:
                for row in block.rows():
                    _move(lane.process, *row)
        written = lane.process.machine.memory.written
        for block in self._blocks:
            if block.destination in address_space.DEVICE:
                for destination, source, size in block.rows():
                    if source in address_space.DEVICE:
                        written.copy(destination, source, size)
                    else:
                        written.mark(Extent(destination, size))
            elif block.source in address_space.DEVICE:
                extent, _ = next(block.ends())
                self._check_download(lane, declare(lane.process, self.site, extent, writes=False))

    def _check_download(self, lane: Lane, source: Access) -> None:
        """An allocation of PyTorch's is no tensor, and its fallbacks to the CPU download fresh outputs."""
        allocation, written = source.allocation, lane.process.machine.memory.written
        if allocation is None or allocation.missed_work or written.any_written(source.extent.start, source.extent.end):
            return
        if not written.any_written(allocation.address, allocation.end) and self.site.dialect is not Dialect.PYTORCH:
            title = f"{self.site.callee} downloads an allocation that nothing has written"
            allocated = Label.at(allocation.allocated_at, f"{allocation.size} bytes allocated here")
            help = "check that the work which should fill it has run, and writes to this pointer"
            here = Label.at(self.site, f"reads {source.offsets}")
            lane.process.report(Finding(rules.UNINITIALIZED, title, here, (allocated,), help=help))


class Copy(BlockCopy):
    def __init__(self, origin: Thread | Origin, destination: int, source: int, size: int) -> None:
        super().__init__(origin, [Block(destination, source, size)])
        self.destination = destination
        self.source = source


def _move(process: Process, destination: int, source: int, size: int) -> None:
    host = process.host
    if is_pageable(source) and is_pageable(destination):
        for offset in range(0, size, _CHUNK_BYTES):
            host.write(destination + offset, host.read(source + offset, min(_CHUNK_BYTES, size - offset)))
    elif is_pageable(source):
        host.transfer(destination, source, size, to_client=False)
    elif is_pageable(destination):
        host.transfer(source, destination, size, to_client=True)
    else:
        ctypes.memmove(destination, source, size)


class Fill(Transfer):
    def __init__(self, thread: Thread, destination: int, pattern: int | bytes, size: int) -> None:
        """Repeats a byte, or a pattern whose length divides `size`."""
        super().__init__(thread, size, [(Extent(destination, size), True)])
        self.destination = destination
        self._pattern = pattern if isinstance(pattern, bytes) else bytes([pattern])

    def run(self, lane: Lane) -> None:
        with self._moving(lane):
            chunk = self._pattern * (min(_CHUNK_BYTES, self.size) // len(self._pattern))
            for offset in range(0, self.size, _CHUNK_BYTES):
                data = chunk[: self.size - offset]
                if is_pageable(self.destination):
                    lane.process.host.write(self.destination + offset, data)
                else:
                    ctypes.memmove(self.destination + offset, data, len(data))
        if self.destination in address_space.DEVICE:
            lane.process.machine.memory.written.mark(Extent(self.destination, self.size))


class Store(Fill):
    """Writes a descriptor into device memory."""

    def __init__(self, thread: Thread, destination: int, data: bytes) -> None:
        if destination not in address_space.DEVICE:
            raise AclError(Status.RT_PARAM_INVALID, "the descriptor must be in device memory", help="use aclrtMalloc")
        super().__init__(thread, destination, data, len(data))


class Indirect(Task):
    """Reads its operands from device memory when it runs, so that earlier work can choose them."""

    def __init__(self, thread: Thread, cells: Sequence[tuple[int, struct.Struct]]) -> None:
        super().__init__(thread.site, [checked(thread, Extent(at, form.size), writes=False) for at, form in cells])
        self._cells = cells

    def run(self, lane: Lane) -> None:
        values = [value for at, form in self._cells for value in form.unpack(system.view(at, form.size))]
        try:
            task = self.resolve(Origin(lane.process, self.site), values)
        except AclError as error:
            error.status = self.fault_status
            raise
        lane.perform(task)

    def resolve(self, origin: Origin, values: list[int]) -> Task:
        raise NotImplementedError
