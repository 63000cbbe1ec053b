"""The memory that one process holds."""

from collections.abc import Callable

from foothill import address_space
from foothill.errors import AclError
from foothill.findings import rules
from foothill.findings.finding import Label
from foothill.findings.site import Site
from foothill.runtime.machine import Machine
from foothill.runtime.memory import Allocation, Device
from foothill.status import Status


class Holdings:
    def __init__(self, machine: Machine, owner: int) -> None:
        self._machine = machine
        self._owner = owner
        self.allocations: dict[int, Allocation] = {}
        self.on_free: list[Callable[[Allocation, Site], None]] = []  # for when the program lets go of memory

    def allocate(self, device: Device | None, size: int, capacity: int, site: Site) -> Allocation:
        allocation = self._machine.memory.allocate(device, size, capacity, self._owner, site)
        self.allocations[allocation.address] = allocation
        return allocation

    def free(self, allocation: Allocation, site: Site) -> None:
        with self._machine.scheduler.turn([allocation]):
            if allocation.freed_at is None:
                for observer in self.on_free:
                    observer(allocation, site)
                del self.allocations[allocation.address]
                self._machine.memory.free(allocation, site)

    def allocation_to_free(self, address: int, *, pinned: bool) -> Allocation:
        """The allocation that starts at `address`, provided that it is of the expected kind."""
        found = self._machine.memory.near(address)
        if found is None or found.owner != self._owner:
            origin = "aclrtMallocHost" if pinned else "aclrtMalloc"
            message = f"{address:#x} did not come from {origin} in this process"
            raise AclError(Status.RT_PARAM_INVALID, message, rule=rules.INVALID_HANDLE)
        related, help = [(found.allocated_at, "allocated here")], ""
        if found.freed_at is not None:
            message = "the memory was already freed"
            related.append((found.freed_at, "freed here"))
        elif address != found.address:
            message = f"the pointer is {address - found.address} bytes from the start of its allocation"
            help = "pass the pointer that the allocation returned"
        elif pinned != (address in address_space.PINNED):
            message = f"this is {'device' if pinned else 'pinned host'} memory"
            help = f"release it with {'aclrtFree' if pinned else 'aclrtFreeHost'}"
        else:
            return found
        labels = [Label.at(site, text) for site, text in related]
        raise AclError(Status.RT_PARAM_INVALID, message, rule=rules.INVALID_HANDLE, related=labels, help=help)

    def free_all(self, site: Site, device: Device | None = None) -> None:
        """Frees what is on one device, or else everything."""
        for allocation in list(self.allocations.values()):
            if device in (None, allocation.device):
                self.free(allocation, site)
