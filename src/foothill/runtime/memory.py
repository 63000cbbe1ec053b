"""Device and pinned memory: who owns which addresses, and which bytes lie behind them."""

from __future__ import annotations

import os
from bisect import bisect_left, bisect_right
from collections import Counter
from dataclasses import dataclass, field
from enum import Enum, IntEnum
from typing import Protocol

from foothill import address_space, system
from foothill.checks.extent import Extent
from foothill.checks.history import History
from foothill.checks.written import WrittenBits
from foothill.chips import Chip
from foothill.errors import AclError, UsageError
from foothill.findings.site import Site
from foothill.rounding import round_up
from foothill.runtime.slots import GRANULE, Slots
from foothill.status import Status

PAGE_BYTES = 4096
HUGE_PAGE_BYTES = 2 << 20
GIGANTIC_PAGE_BYTES = 1 << 30
MAX_ALIASES = 12_288  # each takes up to four of the 65,530 mappings that Linux allows a process


@dataclass(eq=False)
class Device:
    index: int
    chip: Chip
    used_bytes: int = 0

    @property
    def free_bytes(self) -> int:
        return self.chip.memory_bytes - self.used_bytes

    used_by: Counter[int] = field(default_factory=Counter)  # in bytes, by the id of the process that allocated them
    peak_by: Counter[int] = field(default_factory=Counter)


class Kind(Enum):
    """How a program came by some memory."""

    DEVICE = "device memory", "aclrtFree"
    PINNED = "pinned host memory", "aclrtFreeHost"
    MANAGED = "managed memory", "aclrtFree"
    MAPPED = "mapped physical memory", "aclrtUnmapMem"
    IMPORTED = "imported memory", "aclrtIpcMemClose"
    REGISTERED = "registered host memory", "aclrtHostUnregister"
    CPU_DEBUG = "memory from GmAlloc", "GmFree"

    def __init__(self, noun: str, release: str) -> None:
        self.noun = noun
        self.release = release


class Permission(IntEnum):
    NONE = 0
    READ = 1
    READWRITE = 3


@dataclass(eq=False)
class Storage:
    """Bytes that last while any allocation or handle, of any process, holds them."""

    address: int
    capacity: int
    device: Device | None  # whose memory they use up
    owner: int
    holders: int = 1
    history: History = field(default_factory=History)


@dataclass(eq=False)
class Allocation:
    """Addresses at which one process sees a storage."""

    address: int
    size: int  # as requested
    capacity: int  # with the padding that the allocator adds
    device: Device | None  # None for memory that the host can touch
    owner: int  # the id of a client process
    allocated_at: Site
    storage: Storage
    kind: Kind
    freed_at: Site | None = None
    permission: Permission = Permission.READWRITE
    page_bytes: int = HUGE_PAGE_BYTES
    reservation: Reservation | None = None
    windows: list[range] = field(default_factory=list)  # the parts of host memory that kernels reach
    mirror: Mirror | None = None
    last_eager_write: Site | None = None  # None if a graph wrote it since
    missed_work: bool = False  # a kernel that got it was stopped as unsupported

    @property
    def end(self) -> int:
        return self.address + self.size

    @property
    def history(self) -> History:
        """By offset, so that the mappings of one storage share it."""
        return self.storage.history


@dataclass(eq=False)
class Reservation:
    """Addresses for mappings, which may adjoin."""

    addresses: range
    mappings: list[Allocation] = field(default_factory=list)  # by address; an unmapped one stays until it is replaced

    def within(self, start: int, end: int) -> list[Allocation]:
        return self.mappings[self._span(start, end)]

    def insert(self, mapping: Allocation) -> None:
        self.mappings[self._span(mapping.address, mapping.end)] = [mapping]

    def _span(self, start: int, end: int) -> slice:
        first = bisect_right(self.mappings, start, key=lambda each: each.end)
        return slice(first, bisect_left(self.mappings, end, key=lambda each: each.address))


class Mirror(Protocol):
    """Keeps an allocation equal to some ordinary memory of the client, at the boundaries of tasks."""

    def before_task(self) -> None: ...
    def after_task(self) -> None: ...


class Observer(Protocol):
    def mapped(self, address: int, size: int, capacity: int, owner: int, writable: bool) -> None: ...
    def unmapped(self, address: int) -> None: ...
    def aliased(self, address: int, size: int, source: int) -> None: ...


class Memory:
    def __init__(self) -> None:
        shared, bits = address_space.SHARED, address_space.WRITTEN_BITS
        try:
            self.fd = system.memory_file("foothill-memory")
            os.ftruncate(self.fd, len(shared))
            system.map_shared(shared.start, len(shared), self.fd)
        except OSError as error:
            raise UsageError(
                f"cannot reserve address space for device memory: {error.strerror}. Foothill needs 47-bit "
                "addresses and no `ulimit -v` or `ulimit -f`; it commits only the memory that is written."
            ) from None
        self.written = WrittenBits(system.view(bits.start, len(bits)), address_space.MEMORY.start)
        self.observers: list[Observer] = []  # of what kernels reach
        self._device_slots: Slots[Allocation | Reservation] = Slots(address_space.DEVICE)
        self._pinned_slots: Slots[Allocation | Reservation] = Slots(address_space.PINNED)
        self._host_limit = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")
        self._aliases = 0

    def store(self, device: Device | None, size: int, capacity: int, owner: int, kind: Kind = Kind.DEVICE) -> Storage:
        """New bytes, which the caller holds. They use up the memory of `device`, or else of the host."""
        available = device.free_bytes if device else self._host_limit
        if capacity > available:
            place = f"device {device.index} ({device.chip.name})" if device else "the host"
            raise AclError(
                Status.RT_MEMORY_ALLOCATION,
                f"{size:,} bytes do not fit: {place} has {available:,} free",
                help="free memory that is no longer needed, or allocate less",
            )
        slots = self._pinned_slots if kind in (Kind.PINNED, Kind.MANAGED, Kind.CPU_DEBUG) else self._device_slots
        storage = Storage(slots.take(capacity).middle, capacity, device, owner)
        _charge(storage, capacity)
        return storage

    def let_go(self, storage: Storage) -> None:
        storage.holders -= 1
        if storage.holders == 0:
            _charge(storage, -storage.capacity)
            start, size = _granules(storage.address, storage.capacity)
            system.discard_pages(start, size)
            system.discard_pages(address_space.bits_of(start), size // 8)
            self.written.distrust()
            self._slots(storage.address).give_back(storage.address)

    def allocate(
        self, device: Device | None, size: int, capacity: int, owner: int, site: Site, kind: Kind | None = None
    ) -> Allocation:
        kind = kind or (Kind.DEVICE if device else Kind.PINNED)
        storage = self.store(device if kind is Kind.DEVICE else None, size, capacity, owner, kind)
        allocation = Allocation(storage.address, size, capacity, device, owner, site, storage, kind)
        self._slots(storage.address).at(storage.address).content = allocation
        self._publish(allocation)
        if kind is Kind.MANAGED:
            self.open_window(allocation, range(allocation.address, allocation.end))
        return allocation

    def share(self, source: Allocation, device: Device, owner: int, site: Site) -> Allocation:
        """The bytes of an allocation at new addresses, for another process."""
        self._refuse_past_limit()
        slot = self._device_slots.take(source.capacity + 2 * GRANULE)
        address = slot.middle + source.address % GRANULE
        slot.content = Allocation(
            address, source.size, source.capacity, device, owner, site, source.storage, Kind.IMPORTED
        )
        self._attach(slot.content)
        return slot.content

    def reserve(self, size: int) -> Reservation:
        alignment = GIGANTIC_PAGE_BYTES if size >= GIGANTIC_PAGE_BYTES else HUGE_PAGE_BYTES
        size = round_up(size, HUGE_PAGE_BYTES)
        slot = self._device_slots.take(size + alignment)
        start = round_up(slot.middle, alignment)
        slot.content = Reservation(range(start, start + size))
        return slot.content

    def release(self, reservation: Reservation) -> None:
        self._device_slots.give_back(reservation.addresses.start)

    def map(self, mapping: Allocation) -> None:
        assert mapping.reservation
        self._refuse_past_limit()
        mapping.reservation.insert(mapping)
        self._attach(mapping)

    def permit(self, allocation: Allocation, permission: Permission) -> None:
        self._withdraw(allocation)
        allocation.permission = permission
        self._publish(allocation)

    def open_window(self, allocation: Allocation, window: range) -> None:
        allocation.windows.append(window)
        size = min(window.stop, allocation.end) - window.start
        if allocation.kind is not Kind.CPU_DEBUG:  # which is judged page by page, at each launch
            self.written.mark(Extent(window.start, size))  # the host's own writes leave no bits
        for observer in self.observers:
            observer.mapped(window.start, size, len(window), allocation.owner, True)

    def close_window(self, allocation: Allocation, window: range) -> None:
        allocation.windows.remove(window)
        for observer in self.observers:
            observer.unmapped(window.start)

    def free(self, allocation: Allocation, site: Site) -> None:
        allocation.freed_at = site
        self._withdraw(allocation)
        if allocation.address != allocation.storage.address:
            self._aliases -= 1
            self._alias(allocation, allocation.address)
            if allocation.reservation is None:
                self._device_slots.give_back(allocation.address)
        self.let_go(allocation.storage)

    def near(self, address: int) -> Allocation | None:
        """The allocation, live or freed, that holds `address` or has it in its guard zones."""
        content = (self._device_slots if address < address_space.DEVICE.stop else self._pinned_slots).find(address)
        return next(iter(content.within(address, address + 1)), None) if isinstance(content, Reservation) else content

    def _slots(self, address: int) -> Slots[Allocation | Reservation]:
        return self._device_slots if address in address_space.DEVICE else self._pinned_slots

    def _publish(self, allocation: Allocation) -> None:
        if allocation.device and allocation.permission:
            writable = allocation.permission is Permission.READWRITE
            for observer in self.observers:
                observer.mapped(allocation.address, allocation.size, allocation.capacity, allocation.owner, writable)

    def _withdraw(self, allocation: Allocation) -> None:
        starts = [allocation.address] if allocation.device else [window.start for window in allocation.windows]
        for start in starts:
            for observer in self.observers:
                observer.unmapped(start)

    def _refuse_past_limit(self) -> None:
        if self._aliases >= MAX_ALIASES:
            message = f"Foothill holds at most {MAX_ALIASES:,} mappings and imports at a time"
            raise AclError(Status.RT_MEMORY_ALLOCATION, message, help="map fewer, larger pieces")

    def _attach(self, allocation: Allocation) -> None:
        self._alias(allocation, allocation.storage.address)
        self._aliases += 1
        allocation.storage.holders += 1
        self._publish(allocation)

    def _alias(self, allocation: Allocation, source: int) -> None:
        start, size = _granules(allocation.address, allocation.capacity)
        source -= source % GRANULE
        address_space.alias(start, size, source, self.fd)
        self.written.distrust()
        for observer in self.observers:
            observer.aliased(start, size, source)


def _granules(address: int, size: int) -> tuple[int, int]:
    start = address - address % GRANULE
    return start, round_up(address + size, GRANULE) - start


def _charge(storage: Storage, size: int) -> None:
    if device := storage.device:
        device.used_bytes += size
        device.used_by[storage.owner] += size
        device.peak_by[storage.owner] = max(device.peak_by[storage.owner], device.used_by[storage.owner])
