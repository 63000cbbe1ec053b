"""Kernel binaries that a process has loaded, and launches of their kernels."""

import os
import platform
from array import array
from dataclasses import replace

from foothill import address_space
from foothill.checks.extent import Extent
from foothill.engine import diagnoses
from foothill.engine.binary import BadBinary, Kernel, KernelBinary
from foothill.engine.pool import Outcome
from foothill.engine.problem import Problem
from foothill.engine.worker import Job
from foothill.errors import AclError
from foothill.findings import rules
from foothill.findings.finding import Finding, Label
from foothill.runtime.access import declare, judge_on_device
from foothill.runtime.lane import Abandoned, Lane, Task
from foothill.runtime.process import Process
from foothill.runtime.resource import Resource
from foothill.runtime.thread import Thread
from foothill.status import Status

MAX_BLOCKS = 65535
MAX_ARGUMENT_BYTES = 1 << 16


class Binary(Resource):
    noun = "kernel binary"

    def __init__(self, thread: Thread, content: KernelBinary) -> None:
        machine = thread.process.machine
        if content.machine != platform.machine():
            raise BadBinary(f"it was built for {content.machine}, and this CPU is {platform.machine()}")
        if content.arch != machine.chip.arch:
            raise BadBinary(f"it was built for dav-{content.arch}, and {machine.chip.name} is dav-{machine.chip.arch}")
        super().__init__(thread.process.handles, thread.site)
        self.automatic_sync = content.automatic_sync
        self.images = {kind: str(machine.workers.install(image)) for kind, image in content.images.items()}
        self.functions = {kernel.signature: Function(thread, self, kernel) for kernel in content.kernels}


class Function(Resource):
    noun = "kernel function"

    def __init__(self, thread: Thread, binary: Binary, kernel: Kernel) -> None:
        super().__init__(thread.process.handles, thread.site)
        self.binary = binary
        self.kernel = kernel


class KernelLaunch(Task):
    """Which bytes a kernel touches is known only afterwards, when the engine reports them."""

    computes = True

    def __init__(self, thread: Thread, function: Function, block_count: int, arguments: bytes) -> None:
        if not 1 <= block_count <= MAX_BLOCKS:
            help = f"launch it as {function.kernel.name}<<<numBlocks, 0, stream>>>(...)"
            raise AclError(Status.RT_PARAM_INVALID, f"numBlocks is {block_count}, not 1 to {MAX_BLOCKS}", help=help)
        super().__init__(thread.site)
        self._kernel, self._binary = kernel, binary = function.kernel, function.binary
        process, chip = thread.process, thread.process.machine.chip
        needs = (("cube", kernel.cube_cores, chip.cube_cores), ("vector", kernel.vector_cores, chip.vector_cores))
        groups = min(block_count, *(cores // needed for _, needed, cores in needs if needed))
        cube, vector = (os.fsencode(binary.images[kind]) if needed else None for kind, needed, _ in needs)
        signature = kernel.signature.encode()
        self._job = Job(cube, vector, signature, arguments, process.id, block_count, groups, binary.automatic_sync)
        for word in array("Q", arguments[: len(arguments) // 8 * 8]):  # what it may touch decides its turn
            if word in address_space.DEVICE and (allocation := process.machine.memory.near(word)):
                self.allocations.add(allocation)

    def run(self, lane: Lane) -> None:
        outcome = self._execute(lane)
        process = lane.process
        if outcome.output:
            lane.output.append(outcome.output)
        for writes, ranges in (False, outcome.read), (True, outcome.written):
            for start, end in ranges:
                lane.observe(declare(process, self.site, Extent(start, end - start), writes=writes))
        findings = [self._finding(process, problem) for problem in outcome.problems]
        if outcome.failure:
            title = f"kernel {self._kernel.name} did not finish: {outcome.failure}"
            findings.append(Finding(rules.KERNEL_FAULT, title, Label.at(self.site)))
        for finding in findings:
            process.report(finding)
        if outcome.cube_fault or outcome.vector_fault or outcome.failure:
            on_cube = outcome.cube_fault or self._kernel.cube_cores
            status = Status.RT_AICORE_EXCEPTION if on_cube else Status.RT_VECTOR_CORE_EXCEPTION
            raise AclError(status, f"kernel {self._kernel.name} faulted: {findings[-1].title}", rule=None)

    def _execute(self, lane: Lane) -> Outcome:
        pool = lane.process.machine.workers
        lane.await_condition(lambda: pool.available)
        worker = pool.take()
        message = worker.prepare(self._job)
        lane.on_interrupt = worker.kill
        try:
            with lane.scheduler.unlocked():
                outcome = worker.run(message)
        finally:
            lane.on_interrupt = None
            pool.give_back(worker)
        if outcome.failure and lane.cancelled:
            raise Abandoned
        return outcome

    def _finding(self, process: Process, problem: Problem) -> Finding:
        image = self._binary.images["cube" if problem.on_cube else "vector"]
        if problem.kind in ("stray", "in_padding"):  # the card knows more about global memory than the engine
            extent, site = (
                Extent(problem.facts["start"], problem.facts["size"]),
                diagnoses.site_of(problem.origin, image),
            )
            access = declare(process, site, extent, writes=bool(problem.facts["writes"]))
            finding = judge_on_device(access) or Finding(
                rules.OUT_OF_BOUNDS, f"{access.action} memory that was allocated after the kernel began", Label.at(site)
            )
        else:
            finding = diagnoses.diagnose(problem, image)
        more = f" and {problem.blocks - 1} more" if problem.blocks > 1 else ""
        scope = f"kernel {self._kernel.name}, {'cube ' * problem.on_cube}core {problem.first_block}{more}"
        launched = Label.at(self.site, "launched")
        if not finding.primary.location.path:  # such as a crash inside the C library
            return replace(finding, primary=launched, scope=scope, count=problem.count)
        return replace(finding, mentions=(launched,), scope=scope, count=problem.count)
