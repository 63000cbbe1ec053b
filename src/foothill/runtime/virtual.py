"""Reserved addresses, physical memory, and the mappings between them."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import NamedTuple

from foothill.errors import AclError
from foothill.findings import rules
from foothill.findings.finding import Label
from foothill.findings.site import Site
from foothill.runtime.memory import Allocation, Device, Kind, Permission, Reservation, Storage
from foothill.runtime.process import Process
from foothill.runtime.resource import Resource
from foothill.status import Status


class Pages(NamedTuple):
    """What physical memory is made of."""

    attribute: int  # an aclrtMemAttr
    size: int


class Physical(Resource):
    """One process's hold on physical memory. The process may hold it several times over."""

    noun = "physical memory handle"

    def __init__(self, process: Process, site: Site, storage: Storage, pages: Pages, device_id: int) -> None:
        super().__init__(process.handles, site)
        self.storage = storage
        self.pages = pages
        self.device_id = device_id
        self.device = process.devices.device(device_id)
        self.exported = False
        self.references = 1
        self._memory = process.machine.memory
        process.part(VirtualMemory).handles[self] = None

    def destroy(self, site: Site) -> None:
        if self.destroyed_at is None:
            super().destroy(site)
            self._memory.let_go(self.storage)


@dataclass
class _Mapping:
    physical: Physical
    permissions: dict[Device, Permission] = field(default_factory=dict)


class VirtualMemory:
    """A part of a process."""

    def __init__(self, process: Process) -> None:
        self._process = process
        self._memory = process.machine.memory
        self.handles: dict[Physical, None] = {}
        self._reservations: dict[int, Reservation] = {}
        self._mappings: dict[Allocation, _Mapping] = {}
        process.memory.on_free.append(self._forget)
        process.memory.on_reset.append(self._reset)

    def reserve(self, size: int) -> int:
        reservation = self._memory.reserve(size)
        self._reservations[reservation.addresses.start] = reservation
        return reservation.addresses.start

    def release(self, address: int) -> None:
        reservation = self._reservations.get(address)
        if reservation is None:
            message = f"{address:#x} is not the start of addresses that this process has reserved"
            raise AclError(Status.RT_PARAM_INVALID, message, rule=rules.INVALID_HANDLE)
        _refuse_if_mapped(reservation.mappings)
        self._memory.release(self._reservations.pop(address))

    def reservation_at(self, address: int) -> Reservation | None:
        return next((each for each in self._reservations.values() if address in each.addresses), None)

    def free(self, physical: Physical, site: Site) -> None:
        """The memory itself lasts until it is unmapped, and other processes have let go of it."""
        physical.references -= 1
        if physical.references == 0:
            del self.handles[physical]
            physical.destroy(site)

    def map(self, address: int, size: int, physical: Physical, permission: Permission, site: Site) -> None:
        reservation, storage, page_bytes = self.reservation_at(address), physical.storage, physical.pages.size
        if reservation is None or address + size > reservation.addresses.stop:
            message = f"the {size:,} bytes at {address:#x} are not inside one reservation"
            raise AclError(Status.RT_PARAM_INVALID, message, help="reserve them with aclrtReserveMemAddress")
        if size != storage.capacity:
            raise AclError(Status.RT_PARAM_INVALID, f"`size` is {size}, but the physical memory has {storage.capacity}")
        if address % page_bytes:
            raise AclError(Status.RT_PARAM_INVALID, f"`virPtr` is not a multiple of the granularity, {page_bytes}")
        _refuse_if_mapped(reservation.within(address, address + size))
        mapping = Allocation(address, size, size, physical.device, self._process.id, site, storage, Kind.MAPPED)
        mapping.permission, mapping.page_bytes, mapping.reservation = permission, page_bytes, reservation
        self._memory.map(mapping)
        self._mappings[self._process.memory.adopt(mapping)] = _Mapping(physical, {physical.device: permission})

    def mappings(self, address: int, size: int) -> list[Allocation]:
        """The mappings that make up exactly this range."""
        found, end = [], address + size
        while address < end:
            mapping = self._process.memory.holding(address, 1, "virPtr", Kind.MAPPED)
            if mapping.address != address or mapping.end > end:
                raise AclError(Status.RT_PARAM_INVALID, "`virPtr` and `size` must cover whole mappings")
            found.append(mapping)
            address = mapping.end
        return found

    def permit(self, mapping: Allocation, device: Device, permission: Permission) -> None:
        permissions = self._mappings[mapping].permissions
        permissions[device] = permission
        self._memory.permit(mapping, max(permissions.values()))

    def permission(self, mapping: Allocation, device: Device) -> Permission:
        return self._mappings[mapping].permissions.get(device, Permission.NONE)

    def retain(self, mapping: Allocation, site: Site) -> Physical:
        state = self._mappings[mapping]
        physical = state.physical
        if physical.destroyed_at is None:
            physical.references += 1
        else:
            state.physical = Physical(self._process, site, physical.storage, physical.pages, physical.device_id)
            physical.storage.holders += 1
        return state.physical

    def _forget(self, allocation: Allocation, site: Site) -> None:
        self._mappings.pop(allocation, None)

    def _reset(self, device: Device | None, site: Site) -> None:
        for physical in [each for each in self.handles if device in (None, each.device)]:
            del self.handles[physical]
            physical.destroy(site)
        while device is None and self._reservations:
            self._memory.release(self._reservations.popitem()[1])


def _refuse_if_mapped(mappings: list[Allocation]) -> None:
    for mapping in mappings:
        if mapping.freed_at is None:
            raise AclError(
                Status.RT_PARAM_INVALID,
                f"physical memory is still mapped at {mapping.address:#x}",
                related=[Label.at(mapping.allocated_at, "mapped here")],
                help="call aclrtUnmapMem first",
            )
