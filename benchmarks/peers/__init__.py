"""Other tools that run a kernel without its device. Each adds the same vectors, in a process of its own."""

import importlib.util
import shutil
import statistics
import sys
import time
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from benchmarks.measuring import Goal, WrongResult, output_of

LENGTH, TILE = 1 << 20, 4096
_RUNS = 3

Vector = NDArray[np.float32]


class Peer(NamedTuple):
    name: str
    module: str
    package: str
    wrapper: tuple[str, ...] = ()
    goal: Goal | None = None

    def measure(self) -> float | None:
        """Its seconds, if it is installed."""
        if not (importlib.util.find_spec(self.package) and all(map(shutil.which, self.wrapper[:1]))):
            return None
        return float(output_of(*self.wrapper, sys.executable, "-m", f"{__name__}.{self.module}"))


ALL = (
    Peer("Pallas's interpreter with `detect_races`", "in_pallas", "jax", goal=Goal(500, is_floor=True)),
    Peer(
        "Oclgrind with its checks",
        "in_opencl",
        "pyopencl",
        ("oclgrind", "--check-api", "--data-races", "--uninitialized"),
    ),
    Peer("Triton's interpreter, which checks nothing", "in_triton", "triton"),
)


def report(add: Callable[[Vector, Vector], ArrayLike]) -> None:
    """For a peer's process: prints the median seconds of `add`, after a run to warm up."""
    times = []
    for seed in range(1 + _RUNS):
        x, y = np.random.default_rng(seed).standard_normal((2, LENGTH), np.float32)
        start = time.perf_counter()
        result = np.asarray(add(x, y))
        times.append(time.perf_counter() - start)
        if not np.array_equal(result, x + y):
            raise WrongResult(f"{sys.argv[0]} gave a wrong sum")
    print(statistics.median(times[1:]))
