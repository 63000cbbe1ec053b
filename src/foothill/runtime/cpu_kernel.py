"""Kernels for the AI CPUs: functions `uint32_t f(void* arguments)` of a shared library.

Those that bisheng built may have any parameters, and leave a record of their accesses, which is judged when they end.
"""

import json
import sys
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

from foothill.checks.extent import Extent
from foothill.engine.binary import BadBinary
from foothill.engine.cpu_record import Kind, Record, Touch, new_record
from foothill.engine.cpu_worker import CpuJob, CpuWorker
from foothill.findings import rules
from foothill.findings.finding import Finding, Label
from foothill.findings.site import Frame, Site
from foothill.runtime.access import declare, judge_on_device
from foothill.runtime.binary import Binary, Function
from foothill.runtime.lane import Abandoned, Lane
from foothill.runtime.launch import Arguments, KernelFault, Launch
from foothill.runtime.thread import Thread
from foothill.status import Status

_ELF_KIND = slice(16, 20)  # e_type and e_machine
_SHARED_OBJECT = b"\x03\x00"


class CpuLibrary(Binary):
    def __init__(self, thread: Thread, data: bytes, name: str = "") -> None:
        """`name` is that of its file, if it came from one."""
        with Path(sys.executable).open("rb") as native:
            machine = native.read(_ELF_KIND.stop)[-2:]
        if not data.startswith(b"\x7fELF") or not data[_ELF_KIND].startswith(_SHARED_OBJECT):
            raise BadBinary("it is not a shared library")
        if not data[_ELF_KIND].endswith(machine):
            raise BadBinary("it was built for another CPU; build it with this machine's g++")
        if len(data) < _end_of_sections(data):
            raise BadBinary(f"it is truncated: {len(data)} of its {_end_of_sections(data)} bytes are there")
        super().__init__(thread)
        self.name = name
        self._machine = thread.process.machine
        self.path = self._machine.workers.install(data)
        self._worker: CpuWorker | None = None
        self.running = 0  # launches, which keep the library's process past an unloading
        thread.process.on_close.append(self._stop)

    def worker(self) -> CpuWorker:
        if self._worker is None or not self._worker.usable:
            self._stop()
            self._worker = CpuWorker(self.path, self._machine.memory.fd)
        return self._worker

    def entry(self, thread: Thread, name: str, symbol: str) -> "CpuFunction":
        """The operator `name`, which is registered if it is new."""
        known = (each for each in self.functions if isinstance(each, CpuFunction) and each.symbol == symbol)
        return next((each for each in known if each.name == name), None) or CpuFunction(thread, self, name, symbol)

    def destroy(self, site: Site) -> None:
        super().destroy(site)
        self.stop_if_unused()

    def stop_if_unused(self) -> None:
        if self.destroyed_at and not self.running:
            self._stop()

    def _stop(self) -> None:
        if self._worker:
            self._worker.close()
            self._worker = None


def _end_of_sections(elf: bytes) -> int:
    """The table of sections comes last in the file."""
    table, entry_bytes, count = (
        int.from_bytes(elf[start:end], "little") for start, end in ((40, 48), (58, 60), (60, 62))
    )
    return max(64, table + entry_bytes * count)


def operators_in(description: bytes) -> dict[str, str]:
    """The symbol of each operator that a library's JSON file lists."""
    try:
        listed = {name: entry["opInfo"] for name, entry in json.loads(description).items() if "opInfo" in entry}
        return {name: str(info["functionName"]) for name, info in listed.items()}
    except (ValueError, TypeError, KeyError, AttributeError, RecursionError):
        raise BadBinary('it is not JSON of the form {"Operator": {"opInfo": {"functionName": "symbol"}}}') from None


class CpuFunction(Function):
    binary: CpuLibrary

    def __init__(self, thread: Thread, library: CpuLibrary, name: str, symbol: str) -> None:
        super().__init__(thread, library, name)
        self.symbol = symbol

    def launch(self, thread: Thread, block_count: int, arguments: Arguments) -> "CpuLaunch":
        return CpuLaunch(thread, self, block_count, arguments)


class CpuLaunch(Launch):
    function: CpuFunction
    fault_status = Status.RT_AICPU_EXCEPTION
    timeout_status = Status.RT_AICPU_TIMEOUT
    head_offset = 0  # where in the arguments the kernel's pointer goes

    def run(self, lane: Lane) -> None:
        machine = lane.process.machine
        with self.arguments_on_device() as arguments, new_record() as (record, record_fd):
            failure = self._execute(lane, arguments.start + self.head_offset, record_fd)
            if failure and lane.cancelled:
                raise Abandoned
            if record.output:
                lane.output.append(record.output)
            fault = self._judge(lane, record.accesses, arguments)
        for allocation in map(machine.memory.near, self.pointers()):  # the C library may have written any of them
            if allocation and allocation.freed_at is None and allocation.owner == lane.process.id:
                machine.memory.written.mark(Extent(allocation.address, allocation.size))
        if fault is None and record.frames[0]:
            fault = self._report(self._crash(record, failure))
        if fault:
            raise KernelFault(self.fault_status, fault.title, self)
        if failure:
            raise self._unfinished(failure)

    def _execute(self, lane: Lane, arguments: int, record_fd: int) -> str:
        library, machine = self.function.binary, lane.process.machine
        worker = library.worker()
        job = CpuJob(self.function.symbol, arguments, self.block_count, machine.chip.cpu_cores, machine.workers.aliases)
        library.running += 1
        try:
            with self._running(lane, worker.kill):
                return worker.run(job, record_fd)
        finally:
            library.running -= 1
            library.stop_if_unused()

    def _judge(self, lane: Lane, touches: list[Touch], arguments: Extent) -> Finding | None:
        """Reports the accesses that went astray, and returns the first that would have stopped the kernel."""
        self._follow_polls(lane, [each.extent for each in touches if each.kind == Kind.POLL])
        for touch in touches:
            access = declare(lane.process, self._site([touch.code]), touch.extent, writes=touch.kind == Kind.WRITE)
            if (finding := judge_on_device(access)) and self._report(finding).level is rules.Level.ERROR:
                return finding
            if touch.kind != Kind.POLL and not arguments.start <= touch.start < arguments.end:
                lane.observe(access._replace(site=self.site, kernel=self.function.name))
            if access.writes:
                lane.process.machine.memory.written.mark(touch.extent)
        return None

    def _crash(self, record: Record, failure: str) -> Finding:
        assertion = record.assertion.decode(errors="replace")
        title = f"the assertion `{assertion}` fails" if assertion else f"the kernel crashes: {failure}"
        return Finding(rules.KERNEL_FAULT, title, Label.at(self._site(filter(None, record.frames))))

    def _site(self, addresses: Iterable[int]) -> Site:
        return Site(tuple(Frame(str(self.function.binary.path), address) for address in addresses))

    def _report(self, finding: Finding) -> Finding:
        self._process.report(self._with_origins(replace(finding, scope=f"kernel {self.function.name}")))
        return finding
