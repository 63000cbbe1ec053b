"""What launches on AI cores and on AI CPUs share: their arguments, their time-outs and their faults."""

from __future__ import annotations

import math
import threading
from array import array
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, NamedTuple

from foothill import address_space, system
from foothill.checks.extent import Extent
from foothill.errors import AclError
from foothill.findings import generated, rules
from foothill.findings.finding import Finding, Label, callers
from foothill.rounding import round_up
from foothill.runtime.access import Access, declare, judge_on_device
from foothill.runtime.debugging import Debugging
from foothill.runtime.lane import Lane, Task
from foothill.runtime.process import Process
from foothill.runtime.thread import Thread
from foothill.status import Status

if TYPE_CHECKING:
    from foothill.runtime.binary import Function

MAX_BLOCKS = 65535
MAX_ARGUMENT_BYTES = 1 << 16
POINTER_BYTES = 8
# The hardware counts a task's time in at most 254 ticks. The longest time-out of an Atlas A2 gives their length.
TICK_MICROSECONDS = 2**32 / 1000
MAX_TICKS = 254
_POLL_PATIENCE_SECONDS = 1.0


def effective_timeout(microseconds: int) -> float:
    """The time-out that the hardware makes of a wish, where 0 asks for the longest."""
    return min(math.ceil(microseconds / TICK_MICROSECONDS) or MAX_TICKS, MAX_TICKS) * TICK_MICROSECONDS


class DefaultTimeout:
    """A part of a process: the time-out of kernels that bring none. Until it is set, a slow CPU may take any time."""

    def __init__(self, process: Process) -> None:
        self.microseconds: int | None = None


class _Executing:
    """A part of a process: the launches whose accesses are not known yet."""

    def __init__(self, process: Process) -> None:
        self.launches: set[Launch] = set()


@dataclass(frozen=True)
class HostArguments:
    """A block that the launch copies to the device."""

    data: bytes
    placeholders: tuple[tuple[int, int], ...] = ()  # the offset of a pointer, and that of the data it is to point at

    def __post_init__(self) -> None:
        for pointer, target in self.placeholders:
            if pointer + POINTER_BYTES > len(self.data) or target >= len(self.data):
                message = f"a placeholder at byte {pointer} with data at byte {target} is outside the arguments"
                raise AclError(Status.RT_PARAM_INVALID, f"{message}, which have {len(self.data)} bytes")

    @classmethod
    def read(cls, thread: Thread, address: int, size: int, *placeholders: tuple[int, int]) -> HostArguments:
        _check_size(size)
        return cls(thread.process.host.read(address, size), placeholders)

    @property
    def size(self) -> int:
        return len(self.data)

    def placed_at(self, address: int) -> bytes:
        data = bytearray(self.data)
        for pointer, target in self.placeholders:
            data[pointer : pointer + POINTER_BYTES] = (address + target).to_bytes(POINTER_BYTES, "little")
        return bytes(data)


@dataclass(frozen=True)
class DeviceArguments:
    """A block in device memory, which is read when the kernel starts."""

    address: int
    size: int

    def __post_init__(self) -> None:
        _check_size(self.size)


Arguments = HostArguments | DeviceArguments


def _check_size(size: int) -> None:
    if size > MAX_ARGUMENT_BYTES:
        raise AclError(Status.RT_PARAM_INVALID, f"the arguments have {size} bytes, and may have {MAX_ARGUMENT_BYTES}")


class Shape(NamedTuple):
    """What a launch asks for beside its number of blocks. Only a SIMT kernel has dimensions."""

    grid: tuple[int, ...] = ()
    block: tuple[int, ...] = ()
    dynamic_bytes: int = 0  # of UB
    static_bytes: int = 0  # of the arrays that the kernel declares there
    unreserved_bytes: int = 0  # of the UB that the compiler would keep for itself

    def __bytes__(self) -> bytes:
        sizes = self.dynamic_bytes, self.static_bytes, self.unreserved_bytes
        return array("I", [*(self.grid + self.block or [0] * 6), *sizes]).tobytes()


class TimeLimit(NamedTuple):
    seconds: float
    name: str


class StoppedCore(NamedTuple):
    on_cube: int
    number: int  # among the chip's cores of its kind
    address: int  # of its last instruction, within the image


class KernelFault(AclError):
    """A launch that did not finish. Its finding has been reported."""

    def __init__(self, status: Status, cause: str, launch: Launch, cores: tuple[StoppedCore, ...] = ()) -> None:
        super().__init__(status, f"kernel {launch.function.name} faulted: {cause}", rule=None)
        self.launch = launch
        self.cores = cores


class Launch(Task):
    computes = True
    function: Function
    timeout_status: Status
    shape = Shape()

    def __init__(self, thread: Thread, function: Function, block_count: int, arguments: Arguments) -> None:
        if not 1 <= block_count <= MAX_BLOCKS:
            help = f"launch it as {function.name}<<<numBlocks, 0, stream>>>(...)" if thread.site.generated else ""
            raise AclError(Status.RT_PARAM_INVALID, f"numBlocks is {block_count}, not 1 to {MAX_BLOCKS}", help=help)
        self._process = process = thread.process
        self._device = thread.context.device
        accesses = []
        if isinstance(arguments, DeviceArguments):
            extent = Extent(arguments.address, arguments.size)
            accesses = [declare(process, thread.site, extent, writes=False, operand="argsData")]
        super().__init__(thread.site, accesses)
        self.function = function
        self.block_count = block_count
        self.arguments = arguments
        self.timeout_microseconds = process.part(DefaultTimeout).microseconds
        self._timed_out = False
        if not any(map(self.judge, accesses)):  # what it may touch decides its turn
            near = map(process.machine.memory.near, self.pointers())
            self.allocations.update(allocation for allocation in near if allocation)

    def reshape(self, shape: Shape) -> None:
        self.shape = shape

    def judge(self, access: Access) -> Finding | None:
        return judge_on_device(access)

    def pointers(self) -> list[int]:
        """The words of the arguments that look like addresses of the card."""
        data = self._data()
        words = array("Q", data[: len(data) // POINTER_BYTES * POINTER_BYTES])
        return [word for word in words if word in address_space.MEMORY]

    @contextmanager
    def arguments_on_device(self) -> Iterator[Extent]:
        """Where the arguments are. A copy of the host's lasts as long as this context."""
        arguments, memory = self.arguments, self._process.machine.memory
        if isinstance(arguments, DeviceArguments):
            yield Extent(arguments.address, arguments.size)
            return
        size = len(arguments.data)
        copy = memory.allocate(self._device, size, round_up(size, 32) + 32, self._process.id, self.site)
        try:
            system.view(copy.address, size)[:] = arguments.placed_at(copy.address)
            if size:
                memory.written.mark(Extent(copy.address, size))
            yield Extent(copy.address, size)
        finally:
            memory.free(copy, self.site)

    def _data(self) -> bytes:
        arguments = self.arguments
        if isinstance(arguments, HostArguments):
            return arguments.data
        return bytes(system.view(arguments.address, arguments.size))

    @property
    def _limit(self) -> TimeLimit | None:
        """The sooner of the program's time-out and the user's. Under gdb a kernel may take any time."""
        debugging, limits = self._process.machine.part(Debugging), []
        if self.timeout_microseconds is not None:
            seconds = effective_timeout(self.timeout_microseconds) / 1e6
            limits.append(TimeLimit(seconds, f"its time-out of {seconds:.1f} seconds"))
        if debugging.limit_seconds:
            limits.append(TimeLimit(debugging.limit_seconds, f"--timeout {debugging.limit_seconds:g}"))
        return None if debugging.under_gdb else min(limits, default=None)

    @contextmanager
    def _running(self, lane: Lane, kill: Callable[[], None], grace_seconds: float = 0) -> Iterator[None]:
        """Lets others run while the kernel does, and has an interrupt or the time-out end it."""

        def expire() -> None:
            self._timed_out = True
            kill()

        self._timed_out = False
        timer = None
        if limit := self._limit:
            timer = threading.Timer(limit.seconds + grace_seconds, expire)
            timer.daemon = True
            timer.start()
        lane.on_interrupt = kill
        self._process.part(_Executing).launches.add(self)
        try:
            with lane.scheduler.unlocked():
                yield
        finally:
            self._process.part(_Executing).launches.remove(self)
            lane.on_interrupt = None
            if timer:
                timer.cancel()
                timer.join()

    def _follow_polls(self, lane: Lane, extents: list[Extent]) -> None:
        """Polling is synchronization. The kernel that it waited for may not have ended yet, and gets a moment to."""
        polls = [declare(self._process, self.site, extent, writes=False) for extent in extents]
        executing, polled = self._process.part(_Executing).launches, {poll.allocation for poll in polls}
        if writers := {launch for launch in executing if not polled.isdisjoint(launch.allocations)}:
            lane.scheduler.wait_until(lambda: writers.isdisjoint(executing), _POLL_PATIENCE_SECONDS, busy=True)
        for poll in polls:
            lane.order.see_writes(lane.timeline, poll)

    @property
    def _origins(self) -> tuple[Label, ...]:
        return Label.at(self.site, "launched"), *callers(self.site)

    def _with_origins(self, finding: Finding) -> Finding:
        """A finding in the kernel. One without a line, such as a crash inside the C library, goes to the launch."""
        if finding.primary.location.path:
            return replace(generated.traced_back(finding), mentions=self._origins)
        return replace(finding, primary=self._origins[0], mentions=self._origins[1:])

    def _unfinished(self, cause: str) -> KernelFault:
        """Reports a kernel that ended without a result of its own."""
        if self._timed_out:
            return self._overdue(Label.at(self.site))
        title = f"kernel {self.function.name} did not finish: {cause}"
        self._process.report(Finding(rules.KERNEL_FAULT, title, Label.at(self.site), mentions=callers(self.site)))
        return KernelFault(self.fault_status, cause, self)

    def _overdue(self, place: Label, cores: tuple[StoppedCore, ...] = (), **more: Any) -> KernelFault:
        """Reports a kernel that was ended at its time limit."""
        assert self._limit
        cause = f"it ran past {self._limit.name}"
        help = "look for a loop that never ends; if there is none, allow for a CPU being slower than a card"
        title = f"kernel {self.function.name} did not finish: {cause}"
        self._process.report(generated.traced_back(Finding(rules.KERNEL_FAULT, title, place, help=help, **more)))
        return KernelFault(self.timeout_status, cause, self, cores)
