"""Memory that one process offers to others, and what a process has imported."""

import itertools
from collections import Counter
from dataclasses import dataclass, field

from foothill.errors import AclError
from foothill.findings import rules
from foothill.findings.finding import Finding, Label
from foothill.findings.site import Site
from foothill.runtime.machine import Machine
from foothill.runtime.memory import Allocation, Device, Kind
from foothill.runtime.process import Process
from foothill.runtime.thread import Thread
from foothill.runtime.virtual import Physical
from foothill.status import Status

_FIRST_NUMBER = 0x4648_0000_0001  # unlike a size, a pid or an address that is passed by mistake


@dataclass(eq=False)
class Offer:
    number: int
    exporter: Process
    site: Site
    memory: Allocation | Physical
    offset: int
    open_to_all: bool
    pids: set[int] = field(default_factory=set)

    @property
    def key(self) -> str:
        return f"foothill-memory-{self.number:x}"

    @property
    def withdrawn_at(self) -> Site | None:
        return self.memory.freed_at if isinstance(self.memory, Allocation) else self.memory.destroyed_at

    def admit(self, process: Process, remedy: str) -> None:
        if not self.open_to_all and process.pid not in self.pids:
            raise AclError(
                Status.RT_NO_PERMISSION,  # a guess: the driver decides, and its source is not at hand
                f"process {process.pid} is not on the exporter's list",
                related=[Label.at(self.site, "exported here")],
                help=f"have the exporter pass this process's aclrtDeviceGetBareTgid to {remedy} first",
            )


class Offers:
    """A part of the machine. Memory is offered under a key, and physical memory under a number."""

    def __init__(self, machine: Machine) -> None:
        self._numbers = itertools.count(_FIRST_NUMBER)
        self._offers: dict[int | str, Offer] = {}

    def add(self, thread: Thread, memory: Allocation | Physical, offset: int = 0, *, open_to_all: bool) -> Offer:
        thread.process.part(Imports)
        offer = Offer(next(self._numbers), thread.process, thread.site, memory, offset, open_to_all)
        self._offers[offer.key if isinstance(memory, Allocation) else offer.number] = offer
        return offer

    def find(self, name: int | str, *, exporter: Process | None = None, live: bool = True) -> Offer:
        offer, noun = self._offers.get(name), "key" if isinstance(name, str) else "shareable handle"
        if offer is None:
            message = f"the {noun} was never exported, or its exporter has closed it or ended"
            raise AclError(Status.RT_PARAM_INVALID, message, rule=rules.INVALID_HANDLE)
        related = [Label.at(offer.site, "exported here")]
        if exporter not in (None, offer.exporter):
            raise AclError(Status.RT_PARAM_INVALID, f"another process exported the {noun}", related=related)
        if live and offer.withdrawn_at is not None:
            related.append(Label.at(offer.withdrawn_at, "freed here"))
            message = f"the memory behind the {noun} was freed"
            raise AclError(Status.RT_PARAM_INVALID, message, rule=rules.INVALID_HANDLE, related=related)
        return offer

    def close(self, key: str, process: Process) -> None:
        del self._offers[self.find(key, exporter=process, live=False).key]

    def close_all(self, process: Process) -> None:
        self._offers = {name: offer for name, offer in self._offers.items() if offer.exporter is not process}


class Imports:
    """A part of a process. A key that is imported again gives the same address, and is closed as often."""

    def __init__(self, process: Process) -> None:
        self._process = process
        self._offers = process.machine.part(Offers)
        self._imported: dict[str, Allocation] = {}
        self._counts: Counter[Allocation] = Counter()
        process.on_close.append(lambda: self._offers.close_all(process))

    def open(self, offer: Offer, device: Device, site: Site) -> int:
        assert isinstance(offer.memory, Allocation)
        process = self._process
        offer.admit(process, "aclrtIpcMemSetImportPid")
        view = self._imported.get(offer.key)
        if view is None or view.freed_at is not None:
            view = process.memory.adopt(process.machine.memory.share(offer.memory, device, process.id, site))
            self._imported[offer.key] = view
        self._counts[view] += 1
        return view.address + offer.offset

    def close(self, key: str, site: Site) -> None:
        view = self._imported.get(key)
        if view is None:
            self._offers.close(key, self._process)
            return
        self._counts[view] -= 1
        if self._counts[view] == 0:
            del self._imported[key], self._counts[view]
            self._process.memory.free(view, site)


class PeerAccess:
    """A part of a process: which devices it has opened to which."""

    def __init__(self, process: Process) -> None:
        self.enabled: set[tuple[Device, Device]] = set()
        self._process = process
        process.memory.on_reset.append(self._reset)

    def links(self, one: Device | None, other: Device) -> bool:
        """Whether either device was opened to the other."""
        return (one, other) in self.enabled or (other, one) in self.enabled

    def check_copy(self, site: Site, *addresses: int) -> None:
        """Only a warning, since the answer is the driver's, which is closed."""
        ends = [self._process.machine.memory.near(address) for address in addresses]
        pair = tuple(each.device for each in ends if each and each.device and each.kind is Kind.DEVICE)
        if len(set(pair)) == 2 and not self.links(*pair):
            title = f"{site.callee} copies between two devices that have no peer access"
            origins = tuple(Label.at(each.allocated_at, "allocated here") for each in ends if each)
            self._process.report(Finding(rules.NO_PEER_ACCESS, title, Label.at(site), origins))

    def _reset(self, device: Device | None, site: Site) -> None:
        self.enabled = {pair for pair in self.enabled if pair[0] is not device}
