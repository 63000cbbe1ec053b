"""Kernels for the AI CPUs: functions `uint32_t f(void* arguments)` of a shared library. Their accesses are unseen."""

import json
import sys
from pathlib import Path

from foothill.checks.extent import Extent
from foothill.engine.binary import BadBinary
from foothill.engine.cpu_worker import CpuJob, CpuWorker
from foothill.findings.site import Site
from foothill.runtime.binary import Binary, Function
from foothill.runtime.lane import Abandoned, Lane
from foothill.runtime.launch import Arguments, Launch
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
        self._path = self._machine.workers.install(data)
        self._worker: CpuWorker | None = None
        self.running = 0  # launches, which keep the library's process past an unloading
        thread.process.on_close.append(self._stop)

    def worker(self) -> CpuWorker:
        if self._worker is None or not self._worker.usable:
            self._stop()
            self._worker = CpuWorker(self._path, self._machine.memory.fd)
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
        library, machine = self.function.binary, lane.process.machine
        worker = library.worker()
        cores, aliases = machine.chip.cpu_cores, machine.workers.aliases
        library.running += 1
        try:
            with self.arguments_on_device() as arguments, self._running(lane, worker.kill):
                head = arguments.start + self.head_offset
                failure = worker.run(CpuJob(self.function.symbol, head, self.block_count, cores, aliases))
        finally:
            library.running -= 1
            library.stop_if_unused()
        for allocation in map(machine.memory.near, self.pointers()):  # it may have written any of them
            if allocation and allocation.freed_at is None and allocation.owner == lane.process.id:
                machine.memory.written.mark(Extent(allocation.address, allocation.size))
        if failure:
            raise Abandoned if lane.cancelled else self._unfinished(failure)
