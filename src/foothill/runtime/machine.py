"""The root of the runtime: what all client processes share."""

from pathlib import Path

from foothill.chips import Chip
from foothill.engine.pool import WorkerPool
from foothill.runtime.memory import Device, Memory
from foothill.runtime.parts import Extensible
from foothill.runtime.scheduler import Scheduler


class Machine(Extensible):
    def __init__(self, chip: Chip, device_count: int, engine_library: Path, scratch: Path) -> None:
        """`scratch` is a private directory that outlives the machine's work."""
        self.chip = chip
        self.devices = [Device(index, chip) for index in range(device_count)]
        self.report_leaks = False
        self.scheduler = Scheduler()
        self.memory = Memory()
        self.workers = WorkerPool(chip, engine_library, self.memory.fd, scratch)
        self.memory.observers.append(self.workers)
