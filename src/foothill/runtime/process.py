"""A client process and its threads, as the runtime sees them."""

from __future__ import annotations

import itertools
from collections.abc import Callable
from typing import TYPE_CHECKING, Protocol

from foothill import address_space
from foothill.errors import AclError
from foothill.findings import rules
from foothill.findings.finding import Finding, Label
from foothill.findings.reporter import Reporter
from foothill.findings.site import Site
from foothill.runtime.capture import Mode
from foothill.runtime.context import Context, DeviceUse
from foothill.runtime.lane import Abandoned, Lane, Task
from foothill.runtime.machine import Machine
from foothill.runtime.memory import Allocation, Device
from foothill.runtime.resource import Handles, R
from foothill.runtime.stream import Stream
from foothill.status import Status

if TYPE_CHECKING:
    from foothill.runtime.kernel import Binary

_EXIT_GRACE_SECONDS = 5.0  # how long a normal exit waits for work that was never synchronized


class HostMemory(Protocol):
    """The ordinary memory of a client. A bad address raises AclError."""

    def read(self, address: int, size: int) -> bytes: ...
    def write(self, address: int, data: bytes) -> None: ...
    def transfer(self, local: int, remote: int, size: int, *, to_client: bool) -> None: ...


class Process:
    _ids = itertools.count(1)

    def __init__(self, machine: Machine, pid: int, host: HostMemory, reporter: Reporter) -> None:
        self.id = next(self._ids)  # unlike the pid, never used again
        self.machine = machine
        self.pid = pid
        self.host = host
        self.reporter = reporter
        self.handles = Handles()
        self.allocations: dict[int, Allocation] = {}
        self.device_uses: dict[Device, DeviceUse] = {}
        self.embedded_binaries: dict[bytes, Binary] = {}  # by their headers
        self.init_count = 0
        self.init_config: bytes | None = None
        self.finalized = False
        self.gone = False
        self.lane = Lane(self)  # for what the host does itself

    def device(self, device_id: int) -> Device:
        devices = self.machine.devices
        if not 0 <= device_id < len(devices):
            more = f"run with `foothill run --devices {device_id + 1}`, or " if device_id > 0 else ""
            raise AclError(
                Status.RT_INVALID_DEVICEID,
                f"there is no device {device_id}: the card has {len(devices)}",
                help=f"{more}use an id below what aclrtGetDeviceCount gives",
            )
        return devices[device_id]

    def use(self, device_id: int) -> DeviceUse:
        device = self.device(device_id)
        if device not in self.device_uses:
            self.device_uses[device] = DeviceUse(self, device, device_id)
        return self.device_uses[device]

    def allocate(self, device: Device | None, size: int, capacity: int, site: Site) -> Allocation:
        allocation = self.machine.memory.allocate(device, size, capacity, self.id, site)
        self.allocations[allocation.address] = allocation
        return allocation

    def free(self, allocation: Allocation, site: Site) -> None:
        with self.machine.scheduler.turn([allocation]):
            if allocation.freed_at is None:
                del self.allocations[allocation.address]
                self.machine.memory.free(allocation, site)

    def allocation_to_free(self, address: int, *, pinned: bool) -> Allocation:
        """The allocation that starts at `address`, provided that it is of the expected kind."""
        found = self.machine.memory.near(address)
        if found is None or found.owner != self.id:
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

    def report(self, finding: Finding) -> None:
        self.reporter.report(finding)

    def close(self) -> None:
        """Drops the process's work and frees what it held."""
        self.gone = True
        streams = self.handles.live(Stream)
        for stream in streams:
            stream.lane.interrupt()
        self.machine.scheduler.wake()
        self.machine.scheduler.wait_until(lambda: all(stream.idle for stream in streams))
        for allocation in list(self.allocations.values()):
            self.free(allocation, Site())


class Thread:
    """The state that CANN keeps for each thread of a client, and the call that the thread is making."""

    def __init__(self, process: Process) -> None:
        self.process = process
        self.site = Site()
        self.capture_mode = Mode.GLOBAL
        self.last_status = 0
        self.messages: list[str] = []
        self.output: list[bytes] = []  # kernels' prints, for the client to write when this call returns
        self._chosen_context: Context | None = None
        self._chosen_device: DeviceUse | None = None

    @property
    def context(self) -> Context:
        context = self._chosen_context
        if context is None or context.destroyed_at:
            context = self._chosen_device.default_context if self._chosen_device else None
        if context is None:
            raise AclError(
                Status.RT_CONTEXT_NULL,
                "this thread has no current context",
                help="call aclrtSetDevice or aclrtSetCurrentContext first; each thread needs its own call",
            )
        return context

    def choose_context(self, context: Context) -> None:
        self._chosen_context = context

    def choose_device(self, use: DeviceUse) -> None:
        self._chosen_device, self._chosen_context = use, None

    def stream(self, stream: Stream | None) -> Stream:
        """The stream that a call names, which must be of the current context. None is its default stream."""
        context = self.context
        if stream is not None and stream.context is not context:
            raise AclError(
                Status.RT_STREAM_CONTEXT,
                "the stream belongs to another context than this thread's current one",
                related=[Label.at(stream.created_at, f"created on device {stream.context.use.device_id}")],
                help="make the stream's context current first, with aclrtSetDevice or aclrtSetCurrentContext",
            )
        return stream or context.default_stream

    def find(self, handle: int, kind: type[R], name: str) -> R:
        return self.process.handles.find(handle, kind, name)

    def perform(self, task: Task) -> None:
        """Does a task at once, outside any stream."""
        with self.process.machine.scheduler.turn(task.allocations):
            self.process.lane.perform(task)

    def wait_until(self, condition: Callable[[], object], timeout: float | None = None) -> bool:
        met = self.process.machine.scheduler.wait_until(lambda: self.process.gone or condition(), timeout)
        if self.process.gone:
            raise Abandoned
        return met

    def exit(self) -> None:
        """Lets submitted work finish before the process does, so that its prints and findings are not lost."""
        scheduler = self.process.machine.scheduler
        streams = self.process.handles.live(Stream)
        self.wait_until(lambda: scheduler.stalled or all(each.idle for each in streams), _EXIT_GRACE_SECONDS)
        for stream in streams:
            stream.hand_over_output(self)
