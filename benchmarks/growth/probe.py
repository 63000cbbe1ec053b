"""Runs one load of loads.asc, and looks at the card's processes before and after it."""

import contextlib
import os
import subprocess
import time
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import psutil

from benchmarks.commands import FOOTHILL_RUN
from benchmarks.measuring import HOME, WrongResult

_DEVICE_MEMORY = "/memfd:foothill-memory"
_RESET_PEAK = "5"  # see proc(5)


class Cost(NamedTuple):
    seconds: float
    memory_bytes: int  # by which the peak lay above the start
    idle_cpu_seconds: float


def cost_of(load: str, count: int, *, idle_seconds: float = 0, cpus: Sequence[int] = ()) -> Cost:
    pinning = ["taskset", "--cpu-list", ",".join(map(str, cpus))] if cpus else []
    command = [*pinning, *FOOTHILL_RUN, str(HOME / "growth/loads.asc"), load, str(count)]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, bufsize=0) as run:
        assert run.stdin and run.stdout
        try:
            _await_line(run)
            for process in _card_of(run.pid):
                Path(f"/proc/{process.pid}/clear_refs").write_text(_RESET_PEAK)
            before, start = _peak_bytes(_card_of(run.pid)), time.perf_counter()
            run.stdin.write(b"\n")
            _await_line(run)
            seconds, card = time.perf_counter() - start, _card_of(run.pid)
            memory_bytes, busy = _peak_bytes(card) - before, _cpu_seconds(card)
            time.sleep(idle_seconds)
            cost = Cost(seconds, memory_bytes, _cpu_seconds(card) - busy)
            run.stdin.write(b"\n")
        except BaseException:
            run.terminate()
            raise
    if run.returncode:
        raise WrongResult(f"the load {load} ended with status {run.returncode}")
    return cost


def _await_line(run: subprocess.Popen[bytes]) -> None:
    assert run.stdout
    if not run.stdout.readline():
        raise WrongResult(f"{run.args!r} failed")


def _card_of(pid: int) -> list[psutil.Process]:
    """The card, and then its workers."""
    card = next(each for each in psutil.Process(pid).children() if "foothill.card.main" in " ".join(each.cmdline()))
    return [card, *card.children()]


def _peak_bytes(card: list[psutil.Process]) -> int:
    """Device memory, which holds the bits of the checks too, counts once. Files are the system's to share."""
    total = 0
    for process in card:
        fields = dict(row.split(":", 1) for row in Path(f"/proc/{process.pid}/status").read_text().splitlines())
        peak, shared, files = (int(fields[name].split()[0]) for name in ("VmHWM", "RssShmem", "RssFile"))
        total += (peak - shared - files) * 1024
    for link in Path(f"/proc/{card[0].pid}/fd").iterdir():
        with contextlib.suppress(FileNotFoundError):
            total += link.stat().st_blocks * 512 * os.fspath(link.readlink()).startswith(_DEVICE_MEMORY)
    return total


def _cpu_seconds(card: list[psutil.Process]) -> float:
    return float(sum(sum(process.cpu_times()[:2]) for process in card))
