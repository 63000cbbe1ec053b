"""Host memory that a program has registered, to lock its pages or to show it to kernels."""

import re
from dataclasses import dataclass

from foothill import address_space, system
from foothill.checks.extent import Extent
from foothill.errors import AclError
from foothill.findings.finding import Label
from foothill.findings.site import Site
from foothill.rounding import round_up
from foothill.runtime.client import HostMemory
from foothill.runtime.memory import PAGE_BYTES, Allocation, Device, Kind
from foothill.runtime.process import Process
from foothill.status import Status

_CHUNK_BYTES = 1 << 16
_CHANGED = re.compile(rb"(?:[^\0]++\0{1,3}(?=[^\0]))*+[^\0]++")  # bridges the bytes of a number that stay the same


class _Mirror:
    """The card cannot map a client's ordinary memory, so tasks work on a copy of it.

    Only what they change goes back, since the host may be using the other bytes meanwhile.
    """

    def __init__(self, host: HostMemory, remote: int, copy: Allocation) -> None:
        self._host = host
        self._remote = remote
        self._copy = copy
        self._before = bytearray()
        self._tasks = 0

    def before_task(self) -> None:
        if self._tasks == 0 and self._copy.freed_at is None:
            self._host.transfer(self._copy.address, self._remote, self._copy.size, to_client=False)
            self._before = bytearray(system.view(self._copy.address, self._copy.size))
        self._tasks += 1

    def after_task(self) -> None:
        self._tasks -= 1
        if self._copy.freed_at is not None:
            return
        for offset in range(0, self._copy.size, _CHUNK_BYTES):
            old = self._before[offset : offset + _CHUNK_BYTES]
            new = bytes(system.view(self._copy.address + offset, len(old)))
            if new != old:
                self._before[offset : offset + len(new)] = new
                for run in _CHANGED.finditer((int.from_bytes(old) ^ int.from_bytes(new)).to_bytes(len(new))):
                    self._host.write(self._remote + offset + run.start(), new[run.start() : run.end()])


@dataclass(eq=False)
class _Registration:
    addresses: range
    site: Site
    device: Device
    allocation: Allocation | None = None  # the pinned memory itself, or the copy of ordinary memory
    window: range | None = None  # into pinned memory

    @property
    def live(self) -> bool:
        return self.allocation is None or self.allocation.freed_at is None


class Registrations:
    """A part of a process."""

    def __init__(self, process: Process) -> None:
        self._process = process
        self._memory = process.machine.memory
        self._all: list[_Registration] = []
        process.memory.on_reset.append(self._reset)

    def add(self, address: int, size: int, device: Device, site: Site, *, mapped: bool, lock: bool) -> None:
        if address % PAGE_BYTES:
            message = f"`ptr` is not a multiple of {PAGE_BYTES}"
            raise AclError(Status.RT_PARAM_INVALID, message, help="allocate it with aligned_alloc or mmap")
        if other := self._overlapping(address, address + size):
            related = [Label.at(other.site, "registered here")]
            raise AclError(Status.HOST_MEMORY_ALREADY_REGISTERED, "the memory is registered already", related=related)
        holdings, entry = self._process.memory, _Registration(range(address, address + size), site, device)
        if address in address_space.RESERVED:
            entry.allocation = pinned = holdings.holding(address, size, "ptr", Kind.PINNED)
            if lock:
                raise AclError(Status.RT_PARAM_INVALID, "ACL_HOST_REG_PINNED is for memory that is not pinned yet")
            entry.window = range(address, min(round_up(address + size, PAGE_BYTES), pinned.address + pinned.capacity))
            self._memory.open_window(pinned, entry.window)
        else:
            for edge in address, address + size - 1:
                self._process.host.read(edge, 1)
            if mapped:
                entry.allocation = copy = holdings.allocate(
                    device, size, round_up(size, PAGE_BYTES), site, Kind.REGISTERED
                )
                copy.mirror = _Mirror(self._process.host, address, copy)
                self._memory.written.mark(Extent(copy.address, size))
            holdings.locked.append(entry.addresses)
        self._all.append(entry)

    def holds(self, address: int) -> bool:
        return self._overlapping(address, address + 1) is not None

    def device_pointer(self, address: int) -> int:
        entry = self._overlapping(address, address + 1)
        if entry is None or entry.allocation is None:
            message = f"{address:#x} is not mapped to the device"
            raise AclError(Status.RT_PARAM_INVALID, message, help="register it with ACL_HOST_REG_MAPPED")
        return address if entry.window else entry.allocation.address + address - entry.addresses.start

    def remove(self, address: int, site: Site) -> None:
        entry = self._overlapping(address, address + 1)
        if entry is None or entry.addresses.start != address:
            raise AclError(Status.HOST_MEMORY_NOT_REGISTERED, f"no registered memory starts at {address:#x}")
        self._drop(entry, site)

    def _overlapping(self, start: int, end: int) -> _Registration | None:
        self._all = [each for each in self._all if each.live]
        return next((each for each in self._all if each.addresses.start < end and start < each.addresses.stop), None)

    def _drop(self, entry: _Registration, site: Site) -> None:
        self._all.remove(entry)
        holdings, allocation = self._process.memory, entry.allocation
        if allocation and entry.window:
            with self._process.machine.scheduler.turn([allocation]):
                if entry.live:
                    if len(allocation.windows) == 1:  # otherwise, work may rightly go on in the other windows
                        for observer in holdings.on_free:
                            observer(allocation, site)
                    self._memory.close_window(allocation, entry.window)
        else:
            holdings.locked.remove(entry.addresses)
            if allocation:
                holdings.free(allocation, site)

    def _reset(self, device: Device | None, site: Site) -> None:
        for entry in [each for each in self._all if device in (None, each.device)]:
            self._drop(entry, site)
