"""Times contenders side by side, and holds what a row of the table says."""

import shlex
import statistics
import subprocess
import time
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

HOME = Path(__file__).parent
_PAUSE_SECONDS = 0.15  # for the threads of BLAS and OpenMP to stop spinning


class WrongResult(Exception):
    """A figure counts only if the work behind it was right."""


class Contender(NamedTuple):
    run: Callable[[], object]
    is_right: Callable[[], bool]
    prepare: Callable[[], object]  # it spoils the last result, so that each run must make its own


class Goal(NamedTuple):
    bound: float
    is_floor: bool = False

    def __str__(self) -> str:
        return f"{'≥' if self.is_floor else '≤'} {self.bound:g}"

    def is_met_by(self, value: float) -> bool:
        return value >= self.bound if self.is_floor else value <= self.bound


class Row(NamedTuple):
    work: str
    ours: str
    beside: str
    ratio: float | None
    goal: Goal | None = None


def race(*contenders: Contender, rounds: int = 5, runs: int = 3) -> list[float]:
    """The median seconds of each. They take turns, so that a machine whose speed drifts treats all alike."""
    times: list[list[float]] = [[] for _ in contenders]
    for contender in contenders:
        _time(contender)  # to warm up
    for _ in range(rounds):
        for contender, its_times in zip(contenders, times, strict=True):
            time.sleep(_PAUSE_SECONDS)
            its_times += [_time(contender) for _ in range(runs)]
    return [statistics.median(each) for each in times]


def _time(contender: Contender) -> float:
    contender.prepare()
    start = time.perf_counter()
    contender.run()
    seconds = time.perf_counter() - start
    if not contender.is_right():
        raise WrongResult(f"{contender.run.__qualname__} gave a wrong result")
    return seconds


def output_of(*command: str | Path) -> str:
    """Runs a program from the checkout's root. What it says on standard error is shown only if it fails."""
    done = subprocess.run(command, cwd=HOME.parent, capture_output=True, text=True)
    if done.returncode:
        raise WrongResult(f"{shlex.join(map(str, command))} ended with status {done.returncode}\n{done.stderr}")
    return done.stdout


def slower(work: str, ours: float, peer: str, theirs: float, most: float | None) -> Row:
    """A row whose ratio is our time over the peer's."""
    return Row(work, duration(ours), f"{peer}: {duration(theirs)}", ours / theirs, Goal(most) if most else None)


def duration(seconds: float) -> str:
    scale, unit = next(((scale, unit) for scale, unit in ((1, "s"), (1e3, "ms")) if seconds * scale >= 1), (1e6, "µs"))
    return f"{figure(seconds * scale)} {unit}"


def figure(value: float) -> str:
    return f"{value:,.{0 if value >= 100 else 1 if value >= 10 else 2}f}"
