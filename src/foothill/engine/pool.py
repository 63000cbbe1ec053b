"""The card's side of its workers. Each running kernel has one, so that streams overlap."""

import contextlib
import json
import pickle
import signal
import subprocess
from array import array
from dataclasses import dataclass, field
from pathlib import Path

from foothill import cache, system
from foothill.chips import Chip
from foothill.engine.hardware import Memory
from foothill.engine.problem import Problem, fold
from foothill.engine.worker import Job, Layout, Report

MAX_WORKERS = 16


@dataclass(frozen=True)
class Outcome:
    problems: list[Problem] = field(default_factory=list)
    output: bytes = b""
    read: list[tuple[int, int]] = field(default_factory=list)  # ranges of global memory
    written: list[tuple[int, int]] = field(default_factory=list)
    polled: list[tuple[int, int]] = field(default_factory=list)
    stopped: list[tuple[int, int, int]] = field(default_factory=list)  # is it a cube core, its number, its pc
    failure: str = ""  # why the worker could not run the kernel to an end


class Worker:
    def __init__(self, command: list[str], memory_fd: int, layout: Layout) -> None:
        self.changes = Layout(dict(layout.allocations), dict(layout.aliases))  # that the worker has yet to hear of
        self.usable = True
        self._process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, pass_fds=[memory_fd])

    def prepare(self, job: Job) -> bytes:
        message = pickle.dumps((self.changes, job))
        self.changes = Layout()
        return message

    def run(self, message: bytes) -> Outcome:
        """Blocks until the kernel ends. It touches no shared state."""
        assert self._process.stdin and self._process.stdout
        try:
            self._process.stdin.write(message)
            self._process.stdin.flush()
            report: Report = pickle.load(self._process.stdout)
        except (OSError, EOFError, pickle.UnpicklingError):
            self.kill()
            status = self._process.wait()
            cause = signal.strsignal(-status) if status < 0 else f"status {status}"
            return Outcome(failure=f"the process that ran it ended ({cause})")
        if not report.summary:
            return Outcome(failure=f"its image cannot be loaded: {report.output.decode(errors='replace')}")
        summary = json.loads(report.summary.decode(errors="replace"))
        self.usable &= not summary["crashed"]  # the kernel may have damaged the engine
        ranges = (_pairs(report.read), _pairs(report.written), _pairs(report.polled))
        return Outcome(
            fold(summary["problems"]),
            report.output,
            *ranges,
            summary["stopped"],
        )

    def kill(self) -> None:
        self.usable = False
        self._process.kill()

    def close(self) -> None:
        self.kill()
        with contextlib.suppress(OSError), self._process:
            pass


def _pairs(data: bytes) -> list[tuple[int, int]]:
    addresses = array("Q", data)
    return list(zip(addresses[::2], addresses[1::2], strict=True))


class WorkerPool:
    def __init__(self, chip: Chip, library: Path, memory_fd: int, scratch: Path) -> None:
        sizes = [str(chip.local_kib.get(memory.name, 0) * 1024) for memory in Memory if memory is not Memory.MAX]
        self._command = [
            *system.python_command("foothill.engine.worker"),
            str(library),
            str(memory_fd),
            *sizes,
            str(chip.arch),
        ]
        self._memory_fd = memory_fd
        self._scratch = scratch
        self._layout = Layout()
        self._workers: list[Worker] = []
        self._idle: list[Worker] = []

    @property
    def available(self) -> bool:
        return bool(self._idle) or len(self._workers) < MAX_WORKERS

    @property
    def aliases(self) -> list[tuple[int, int, int]]:
        """The address, size and source of each, oldest first."""
        return [(*place, source) for place, source in self._layout.aliases.items()]

    def take(self) -> Worker:
        if self._idle:
            return self._idle.pop()
        self._workers.append(Worker(self._command, self._memory_fd, self._layout))
        return self._workers[-1]

    def give_back(self, worker: Worker) -> None:
        if worker.usable:
            self._idle.append(worker)
        else:
            self._workers.remove(worker)
            worker.close()

    def install(self, image: bytes) -> Path:
        """Puts an image where the workers can load it, and its debug information can be read."""
        path = self._scratch / f"{cache.digest(image)}.so"
        if not path.exists():
            path.write_bytes(image)
        return path

    def mapped(self, address: int, size: int, capacity: int, owner: int, writable: bool) -> None:
        for layout in self._layouts():
            layout.allocations[address] = size, capacity, owner, writable

    def unmapped(self, address: int) -> None:
        self.mapped(address, 0, 0, 0, False)
        del self._layout.allocations[address]

    def aliased(self, address: int, size: int, source: int) -> None:
        for layout in self._layouts():
            layout.aliases.pop((address, size), None)  # ranges may overlap, so the newest must come last
            layout.aliases[address, size] = source
        if source == address:
            del self._layout.aliases[address, size]

    def _layouts(self) -> list[Layout]:
        return [self._layout, *(worker.changes for worker in self._workers)]

    def close(self) -> None:
        for worker in self._workers:
            worker.kill()
        for worker in self._idle:
            worker.close()
