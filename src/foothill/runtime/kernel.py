"""Kernels for the AI cores: their binaries, and their launches."""

import math
import os
import platform
import time
from array import array
from contextlib import ExitStack
from copy import copy as shallow_copy
from dataclasses import replace
from pathlib import Path

from foothill import chips, system
from foothill.checks.extent import Extent
from foothill.engine import diagnoses, time_outs
from foothill.engine.binary import KINDS, BadBinary, Kernel, KernelBinary, Variable
from foothill.engine.pool import Outcome
from foothill.engine.problem import Problem
from foothill.engine.worker import Job
from foothill.errors import AclError, unsupported
from foothill.findings import rules
from foothill.findings.finding import Finding, Label
from foothill.findings.site import Site
from foothill.rounding import round_up
from foothill.runtime import threads
from foothill.runtime.access import declare, judge_on_device
from foothill.runtime.binary import Binary, Function
from foothill.runtime.debugging import Debugging
from foothill.runtime.estimates import Estimates
from foothill.runtime.lane import Abandoned, Lane
from foothill.runtime.launch import POINTER_BYTES, Arguments, HostArguments, KernelFault, Launch, Shape, StoppedCore
from foothill.runtime.memory import Allocation, Device
from foothill.runtime.process import Process
from foothill.runtime.thread import Thread
from foothill.status import Status

_GRACE_SECONDS = 5  # past its time limit, for a worker to say where the kernel was


class CoreBinary(Binary):
    def __init__(self, thread: Thread, data: bytes, *, lazy: bool = False) -> None:
        """A `lazy` one stays off the device until one of its functions is asked for."""
        self._process = thread.process
        machine, content = thread.process.machine, KernelBinary.from_bytes(data)
        if content.machine != platform.machine():
            raise BadBinary(f"it was built for {content.machine}, and this CPU is {platform.machine()}")
        chip = f"{machine.chip.name}, which is dav-{machine.chip.arch}"
        if machine.chip.arch not in chips.ARCHITECTURES:
            raise unsupported(f"kernels on {chip}")
        if content.arch != machine.chip.arch:
            raise BadBinary(f"it was built for dav-{content.arch}, not for {chip}")
        super().__init__(thread)
        self.data = data
        self.lazy = lazy
        self.variables = content.variables
        self.automatic_sync = content.automatic_sync
        self.images = {key: str(machine.workers.install(image)) for key, image in content.images.items()}
        self.image_offsets = {key: data.index(image) for key, image in content.images.items()}
        self._copies: dict[tuple[Device, Variable | None], Allocation] = {}  # None for the binary itself
        self._keyed: dict[int, CoreFunction] = {}
        self.by_signature: dict[str, CoreFunction] = {}
        for kernel in content.kernels:
            self.by_signature[kernel.signature] = CoreFunction(thread, self, kernel)
            for key in kernel.tiling_keys:
                self._keyed.setdefault(key, CoreFunction(thread, self, kernel, key))

    def function(self, name: str) -> Function:
        self.lazy = False
        return self.by_signature.get(name) or super().function(name)  # aclrtc names an overload by its signature

    def with_key(self, tiling_key: int, refusal: Status = Status.RT_PARAM_INVALID) -> "CoreFunction":
        """A binary whose only kernel tests no key has it under key 0."""
        self.lazy = False
        keyed = self._keyed or ({0: next(iter(self.by_signature.values()))} if len(self.by_signature) == 1 else {})
        if tiling_key not in keyed:
            help = f"its keys are {', '.join(map(str, sorted(keyed)))}" if keyed else "its kernels use no TILING_KEY_IS"
            raise AclError(refusal, f"the binary has no kernel with tiling key {tiling_key}", help=help)
        return keyed[tiling_key]

    def address_on(self, device: Device) -> int:
        """Kernels do not run from this copy, so it is made only for a program that asks where it is."""
        return self._copy(device, None, self.data, len(self.data)).address

    def variable(self, name: str) -> Variable | None:
        return next((variable for variable in self.variables if variable.name == name and variable.size), None)

    def memory_of(self, device: Device, variable: Variable) -> Allocation:
        return self._copy(device, variable, bytes.fromhex(variable.initial), max(variable.size, 1))

    def _copy(self, device: Device, variable: Variable | None, start: bytes, size: int) -> Allocation:
        if (device, variable) not in self._copies:
            memory = self._process.machine.memory
            copy = memory.allocate(device, size, round_up(size, 32), self._process.id, self.created_at)
            system.view(copy.address, len(start))[:] = start
            memory.written.mark(Extent(copy.address, size))
            if not self._copies:
                self._process.on_close.append(lambda: self._free_copies(Site()))
            self._copies[device, variable] = copy
        return self._copies[device, variable]

    def destroy(self, site: Site) -> None:
        self._free_copies(site)
        super().destroy(site)

    def _free_copies(self, site: Site) -> None:
        while self._copies:
            self._process.machine.memory.free(self._copies.popitem()[1], site)


class CoreFunction(Function):
    """A kernel. The vendor compiles one for each tiling key, and names it with the key as a suffix."""

    binary: CoreBinary

    def __init__(self, thread: Thread, binary: CoreBinary, kernel: Kernel, tiling_key: int | None = None) -> None:
        super().__init__(thread, binary, kernel.name if tiling_key is None else f"{kernel.name}_{tiling_key}")
        self.kernel = kernel.for_key(tiling_key)
        self.tiling_key = tiling_key or 0

    def launch(self, thread: Thread, block_count: int, arguments: Arguments, shape: Shape | None = None) -> Launch:
        task = KernelLaunch(thread, self, block_count, arguments)
        task.reshape(shape or Shape())
        return task

    def variant(self, kernel: Kernel, tiling_key: int) -> "CoreFunction":
        """For one launch on other cores or with another key. It has no handle of its own."""
        other = shallow_copy(self)
        other.kernel, other.tiling_key = kernel, tiling_key
        return other

    def image(self, kind: str) -> str:
        return self.binary.images[self.kernel.image(kind)]

    def image_address(self, device: Device, kind: str) -> int:
        return self.binary.address_on(device) + self.binary.image_offsets[self.kernel.image(kind)]

    def address(self, device: Device, kind: str) -> int:
        """Where its code for one kind of core starts, or 0 if it has none."""
        entry = self.kernel.entries[KINDS.index(kind)]
        return self.image_address(device, kind) + entry if kind in self.kernel.kinds else 0

    def code_bytes(self, kind: str) -> int:
        from elftools.elf.elffile import ELFFile
        from elftools.elf.sections import SymbolTableSection

        if kind not in self.kernel.kinds:
            return 0
        entry = self.kernel.entries[KINDS.index(kind)]
        with Path(self.image(kind)).open("rb") as file:
            tables = [each for each in ELFFile(file).iter_sections() if isinstance(each, SymbolTableSection)]
            sizes = [each["st_size"] for table in tables for each in table.iter_symbols() if each["st_value"] == entry]
        if not (entry and sizes):
            raise AclError(Status.RT_PARAM_INVALID, "the binary does not record the size", help="compile it again")
        return int(max(sizes))


class KernelLaunch(Launch):
    """Which bytes a kernel touches is known only afterwards, when the engine reports them."""

    function: CoreFunction

    def __init__(self, thread: Thread, function: CoreFunction, block_count: int, arguments: Arguments | bytes) -> None:
        arguments = HostArguments(arguments) if isinstance(arguments, bytes) else arguments
        super().__init__(thread, function, block_count, arguments)
        kernel = function.kernel
        self.fault_status = Status.RT_AICORE_EXCEPTION if kernel.cube_cores else Status.RT_VECTOR_CORE_EXCEPTION
        self.timeout_status = Status.RT_AICORE_TIMEOUT if kernel.cube_cores else Status.RT_VECTOR_CORE_TIMEOUT
        binary = function.binary
        variables = [binary.memory_of(self._device, each) for each in binary.variables if each.unit == kernel.unit]
        self.allocations.update(variables)
        self._variable_addresses = array("Q", [variable.address for variable in variables]).tobytes()
        if arguments.size < kernel.argument_bytes:  # a card lets it pass, and the kernel may never look
            title = f"kernel {kernel.name} takes {kernel.argument_bytes} bytes of arguments, and gets {arguments.size}"
            help = "pass every parameter; `foothill inspect` lists them"
            thread.process.report(Finding(rules.OUT_OF_BOUNDS, title, Label.at(self.site), help=help, lenient=True))

    def reshape(self, shape: Shape) -> None:
        kernel = self.function.kernel
        threads.check(kernel, shape)
        self.shape = Shape(shape.grid, shape.block, shape.dynamic_bytes, kernel.static_bytes, kernel.unreserved_bytes)

    def run(self, lane: Lane) -> None:
        process, name, start_ns = lane.process, self.function.kernel.name, time.monotonic_ns()
        with ExitStack() as stack:
            data, copy = self._data(), range(0)
            if isinstance(self.arguments, HostArguments) and self.arguments.placeholders:
                extent = stack.enter_context(self.arguments_on_device())
                data, copy = self.arguments.placed_at(extent.start), range(extent.start, extent.end)
            outcome = self._execute(lane, data)
            findings = [self._finding(process, each) for each in outcome.problems if each.kind != time_outs.KIND]
        if outcome.log:
            process.machine.part(Estimates).add(lane, self, self._device.index, outcome.log, start_ns)
        if outcome.output:
            lane.output.append(outcome.output)
        if outcome.polled:
            self._follow_polls(lane, [Extent(start, end - start) for start, end in outcome.polled])
        for writes, ranges in (False, outcome.read), (True, outcome.written):
            for start, end in ranges:
                if start not in copy:
                    lane.observe(declare(process, self.site, Extent(start, end - start), writes=writes, kernel=name))
        lost_memory = any(each.freed_at for each in self.allocations)  # a free takes the written bits along
        for finding in findings:
            if not (lost_memory and finding.rule is rules.UNINITIALIZED):
                process.report(finding)
        if outcome.failure:
            raise self._unfinished(outcome.failure)
        cores = tuple(StoppedCore(*each) for each in outcome.stopped)
        if overdue := [each for each in outcome.problems if each.kind == time_outs.KIND]:
            first, *others = time_outs.places(overdue, self.image) or self._origins[:1]
            scope = f"kernel {name}"
            mentions = tuple(each for each in self._origins if each != first)
            raise self._overdue(first, cores, related=tuple(others), mentions=mentions, scope=scope)
        if cores:
            cause = next((each for each in reversed(findings) if each.level is rules.Level.ERROR), findings[-1])
            for allocation in self.allocations:
                allocation.missed_work |= cause.rule is rules.UNSUPPORTED
            hangs = cause.rule is rules.DEADLOCK  # until the card's time-out
            raise KernelFault(self.timeout_status if hangs else self.fault_status, cause.title, self, cores)

    def _stops_at(self, problem: Problem) -> bool:
        """Under gdb a finding is shown as it happens. It is counted when the kernel ends."""
        process = self._process
        with process.machine.scheduler.lock:
            process.report(replace(self._finding(process, problem), count=0))
            return process.machine.part(Debugging).should_stop(process.reporter)

    def _job(self, process: Process, arguments: bytes) -> Job:
        function, kernel, chip = self.function, self.function.kernel, process.machine.chip
        groups, cube, vector = self.block_count, None, None
        if kernel.cube_cores:
            groups, cube = min(groups, chip.cube_cores // kernel.cube_cores), os.fsencode(function.image("cube"))
        if kernel.vector_cores:
            groups = min(groups, chip.vector_cores // kernel.vector_cores)
            vector = os.fsencode(function.image("vector"))
        size = round_up(kernel.argument_bytes, POINTER_BYTES)
        return Job(
            cube,
            vector,
            kernel.signature.encode(),
            bytes(self.shape),
            arguments[:size].ljust(size, b"\0") + self._variable_addresses,
            process.id,
            self.block_count,
            groups,
            function.binary.automatic_sync,
            function.tiling_key,
            kernel.cube_cores,
            kernel.vector_cores,
            math.ceil(self._limit.seconds * 1e6) if self._limit else 0,
            process.machine.part(Estimates).are_wanted(process),
            serial=kernel.has_threads,
        )

    def _execute(self, lane: Lane, arguments: bytes) -> Outcome:
        pool = lane.process.machine.workers
        lane.await_condition(lambda: pool.available)
        worker = pool.take()
        message = worker.prepare(self._job(lane.process, arguments))
        try:
            with self._running(lane, worker.kill, _GRACE_SECONDS):
                outcome = worker.run(message, self._stops_at)
        finally:
            pool.give_back(worker)
        if outcome.failure and lane.cancelled:
            raise Abandoned
        return outcome

    def image(self, on_cube: bool) -> str:
        return self.function.image("cube" if on_cube else "vector")

    def _finding(self, process: Process, problem: Problem) -> Finding:
        if problem.kind in ("stray", "overrun"):  # the card knows more about global memory than the engine
            extent, site = (
                Extent(problem.facts["start"], problem.facts["size"]),
                diagnoses.site_of(problem.origin, problem.on_cube, self.image),
            )
            access = declare(process, site, extent, writes=bool(problem.facts["writes"]))
            finding = judge_on_device(access) or Finding(
                rules.OUT_OF_BOUNDS, f"{access.action} memory that was allocated after the kernel began", Label.at(site)
            )
        else:
            finding = diagnoses.diagnose(problem, self.image)
        more = f" and {problem.blocks - 1} more" if problem.blocks > 1 else ""
        unit = f"thread {problem.thread} of block" if problem.thread >= 0 else f"{'cube ' * problem.on_cube}core"
        scope = f"kernel {self.function.kernel.name}, {unit} {problem.first_block}{more}"
        return self._with_origins(replace(finding, scope=scope, count=problem.count))
