"""Device and pinned memory: who owns which addresses."""

import os
from bisect import bisect_right
from collections import defaultdict, deque
from dataclasses import dataclass, field
from typing import Protocol

from foothill import address_space, system
from foothill.checks.history import History
from foothill.checks.written import WrittenBits
from foothill.chips import Chip
from foothill.errors import AclError, UsageError
from foothill.findings.site import Site
from foothill.status import Status

_GRANULE = 8 * os.sysconf("SC_PAGE_SIZE")  # the memory whose written bits fill one page
_QUARANTINE_SLOTS = 1024  # of each size; freed addresses stay unused for so long, to expose stale pointers
_QUARANTINE_BYTES = 1 << 36


@dataclass(eq=False)
class Device:
    index: int
    chip: Chip
    used_bytes: int = 0


@dataclass(eq=False)
class Allocation:
    address: int
    size: int  # as requested
    capacity: int  # with the padding that the allocator adds
    device: Device | None  # None for pinned host memory
    owner: int  # the id of a client process
    allocated_at: Site
    freed_at: Site | None = None
    history: History = field(default_factory=History)  # by offset, so that mappings of one memory can share it
    mirror: "Mirror | None" = None
    last_eager_write: Site | None = None  # None if a graph wrote it since

    @property
    def end(self) -> int:
        return self.address + self.size


class Mirror(Protocol):
    """Keeps an allocation equal to some ordinary memory of the client, at the boundaries of tasks."""

    def before_task(self) -> None: ...
    def after_task(self) -> None: ...


class Observer(Protocol):
    def mapped(self, address: int, size: int, capacity: int, owner: int) -> None: ...
    def unmapped(self, address: int) -> None: ...


class Memory:
    def __init__(self) -> None:
        shared, bits = address_space.SHARED, address_space.WRITTEN_BITS
        try:
            self.fd = os.memfd_create("foothill-memory")
            os.ftruncate(self.fd, len(shared))
            system.map_shared(shared.start, len(shared), self.fd)
        except OSError as error:
            raise UsageError(
                f"cannot reserve address space for device memory: {error.strerror}. Foothill needs 47-bit "
                "addresses and no `ulimit -v` or `ulimit -f`; it commits only the memory that is written."
            ) from None
        self.written = WrittenBits(system.view(bits.start, len(bits)), address_space.MEMORY.start)
        self.observers: list[Observer] = []  # of device memory
        self._device_pool = _Pool(address_space.DEVICE)
        self._pinned_pool = _Pool(address_space.PINNED)
        self._pinned_limit = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")

    def allocate(self, device: Device | None, size: int, capacity: int, owner: int, site: Site) -> Allocation:
        available = device.chip.memory_bytes - device.used_bytes if device else self._pinned_limit
        if capacity > available:
            place = f"device {device.index} ({device.chip.name})" if device else "the host"
            raise AclError(
                Status.RT_MEMORY_ALLOCATION,
                f"{size:,} bytes do not fit: {place} has {available:,} free",
                help="free memory that is no longer needed, or allocate less",
            )
        slot = (self._device_pool if device else self._pinned_pool).take(capacity)
        slot.allocation = Allocation(slot.start + slot.span // 4, size, capacity, device, owner, site)
        if device:
            device.used_bytes += capacity
            for observer in self.observers:
                observer.mapped(slot.allocation.address, size, capacity, owner)
        return slot.allocation

    def free(self, allocation: Allocation, site: Site) -> None:
        allocation.freed_at = site
        if allocation.device:
            allocation.device.used_bytes -= allocation.capacity
            for observer in self.observers:
                observer.unmapped(allocation.address)
        start = allocation.address // _GRANULE * _GRANULE
        size = round_up(allocation.address + allocation.capacity, _GRANULE) - start
        system.discard_pages(start, size)
        system.discard_pages(address_space.WRITTEN_BITS.start + (start - address_space.MEMORY.start) // 8, size // 8)
        self._pool(allocation.address).give_back(allocation.address)

    def near(self, address: int) -> Allocation | None:
        """The allocation, live or freed, that holds `address` or has it in its guard zones."""
        slot = self._pool(address).find(address)
        return slot.allocation if slot else None

    def _pool(self, address: int) -> "_Pool":
        return self._device_pool if address in address_space.DEVICE else self._pinned_pool


def round_up(value: int, multiple: int) -> int:
    return -(-value // multiple) * multiple


@dataclass(eq=False)
class _Slot:
    """Room for one allocation in its middle half. The rest keeps overruns off the neighbours."""

    start: int
    span: int
    allocation: Allocation | None = None


class _Pool:
    """Cuts a range of addresses into slots whose sizes are powers of two."""

    def __init__(self, addresses: range) -> None:
        self._addresses = addresses
        self._slots: list[_Slot] = []
        self._starts: list[int] = []
        self._freed: defaultdict[int, deque[_Slot]] = defaultdict(deque)

    def take(self, capacity: int) -> _Slot:
        span = max(_GRANULE, 2 << (capacity - 1).bit_length())
        freed = self._freed[span]
        start = self._slots[-1].start + self._slots[-1].span if self._slots else self._addresses.start
        fits = start + span <= self._addresses.stop
        if freed and (not fits or len(freed) > min(_QUARANTINE_SLOTS, _QUARANTINE_BYTES // span)):
            return freed.popleft()
        if not fits:
            raise AclError(Status.RT_MEMORY_ALLOCATION, "the card has run out of addresses")
        self._slots.append(_Slot(start, span))
        self._starts.append(start)
        return self._slots[-1]

    def give_back(self, address: int) -> None:
        slot = self._slots[bisect_right(self._starts, address) - 1]
        self._freed[slot.span].append(slot)

    def find(self, address: int) -> _Slot | None:
        index = bisect_right(self._starts, address) - 1
        if index >= 0 and address < self._slots[index].start + self._slots[index].span:
            return self._slots[index]
        return None
