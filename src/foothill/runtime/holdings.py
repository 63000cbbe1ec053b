"""The memory that one process holds."""

from collections.abc import Callable

from foothill.errors import AclError
from foothill.findings import rules
from foothill.findings.finding import Label
from foothill.findings.site import Site
from foothill.runtime.machine import Machine
from foothill.runtime.memory import Allocation, Device, Kind
from foothill.status import Status


class Holdings:
    def __init__(self, machine: Machine, owner: int) -> None:
        self._machine = machine
        self._owner = owner
        self.allocations: dict[int, Allocation] = {}
        self.on_free: list[Callable[[Allocation, Site], None]] = []  # for when the program lets go of memory
        self.on_reset: list[Callable[[Device | None, Site], None]] = []  # after `free_all`
        self.left_to_resets: list[Allocation] = []  # kept only if leaks are reported
        self.locked: list[range] = []  # ordinary memory that is registered, and so open to streams

    def allocate(
        self, device: Device | None, size: int, capacity: int, site: Site, kind: Kind | None = None
    ) -> Allocation:
        self.make_room(device, capacity)
        return self.adopt(self._machine.memory.allocate(device, size, capacity, self._owner, site, kind))

    def make_room(self, device: Device | None, capacity: int) -> None:
        if device and capacity > device.free_bytes:
            self._machine.await_clean_up(self._owner)

    def adopt(self, allocation: Allocation) -> Allocation:
        self.allocations[allocation.address] = allocation
        return allocation

    def find(self, address: int) -> Allocation | None:
        """The live allocation of this process that holds an address."""
        found = self._machine.memory.near(address)
        live = found and found.owner == self._owner and found.freed_at is None
        return found if found and live and 0 <= address - found.address < found.capacity else None

    def holding(self, address: int, size: int, name: str, *kinds: Kind) -> Allocation:
        """The allocation, of one of these kinds, that holds all of the range which a caller passed as `name`."""
        found = self.find(address)
        if found is None or found.kind not in kinds:
            actual = f"{found.kind.noun}, " if found else ""
            raise AclError(Status.RT_PARAM_INVALID, f"`{name}` is {actual}not {kinds[0].noun} of this process")
        if (excess := address + size - found.address - found.capacity) > 0:
            allocated = Label.at(found.allocated_at, f"{found.size} bytes allocated here")
            message = f"the range at `{name}` ends {excess + found.capacity - found.size} bytes past its allocation"
            raise AclError(Status.RT_PARAM_INVALID, message, related=[allocated])
        return found

    def free(self, allocation: Allocation, site: Site) -> None:
        with self._machine.scheduler.turn([allocation]):
            if allocation.freed_at is None:
                for observer in self.on_free:
                    observer(allocation, site)
                del self.allocations[allocation.address]
                self._machine.memory.free(allocation, site)

    def allocation_to_free(self, address: int, kind: Kind) -> Allocation:
        """The allocation that starts at `address`, provided that it is released as `kind` is."""
        found = self._machine.memory.near(address)
        if found is None or found.owner != self._owner:
            message = f"{address:#x} is not {kind.noun} of this process"
            raise AclError(Status.RT_PARAM_INVALID, message, rule=rules.INVALID_HANDLE)
        related, help = [(found.allocated_at, "allocated here")], ""
        if found.freed_at is not None:
            message = "the memory was already freed"
            related.append((found.freed_at, "freed here"))
        elif address != found.address:
            message = f"the pointer is {address - found.address} bytes from the start of its allocation"
            help = "pass the pointer that the allocation returned"
        elif found.kind.release != kind.release:
            message, help = f"this is {found.kind.noun}", f"release it with {found.kind.release}"
        else:
            return found
        labels = [Label.at(site, text) for site, text in related]
        raise AclError(Status.RT_PARAM_INVALID, message, rule=rules.INVALID_HANDLE, related=labels, help=help)

    def free_all(self, site: Site, device: Device | None = None) -> None:
        """Frees what is on one device, or else everything."""
        for allocation in list(self.allocations.values()):
            if device in (None, allocation.device):
                self.left_to_resets += [allocation] * self._machine.report_leaks
                self.free(allocation, site)
        for observer in self.on_reset:
            observer(device, site)
