"""Runs the benchmarks, and prints their table in Markdown, row by row."""

import argparse
import os
import platform
import re
import sys
from collections.abc import Iterator
from importlib import metadata
from pathlib import Path

import foothill
from benchmarks import commands, growth, kernels, page, pytorch
from benchmarks.measuring import Row, WrongResult, figure, output_of

GROUPS = {
    group.__name__: group
    for group in (
        *(kernels.checkers, kernels.add, kernels.softmax, kernels.matmul, kernels.cores, pytorch.operators),
        *(pytorch.generation, pytorch.trips, commands.edit, growth.growth, growth.endurance, growth.waiting),
        page.page,
    )
}
_PACKAGES = ("numpy", "torch", "torch-npu", "transformers", "jax", "triton")


def main() -> int:
    parser = argparse.ArgumentParser(
        "scripts/benchmark",
        description="Measures Foothill beside its peers, with every check on.",
        epilog="The exit status is 1 after a wrong result or a finding. A missed goal is marked in the table.",
    )
    parser.add_argument("groups", nargs="*", metavar="GROUP", help=f"of {', '.join(GROUPS)} (default: all)")
    chosen = parser.parse_args().groups or list(GROUPS)
    if unknown := [name for name in chosen if name not in GROUPS]:
        parser.error(f"there is no group {unknown[0]}, only {', '.join(GROUPS)}")

    print(", ".join(_circumstances()), end=".\n\n")
    print("| Work | Foothill | Beside | Ratio | Goal |\n|-|-|-|-|-|", flush=True)
    try:
        for name in chosen:
            for row in GROUPS[name]():
                print(_rendered(row), flush=True)
    except (WrongResult, foothill.Error, OSError) as error:
        print(f"benchmark {name}: {error}", file=sys.stderr)
        return 1
    return 0


def _rendered(row: Row) -> str:
    missed = row.goal and row.ratio is not None and not row.goal.is_met_by(row.ratio)
    ratio, goal = "" if row.ratio is None else figure(row.ratio), f"{row.goal or ''}{', **missed**' if missed else ''}"
    return f"| {' | '.join([row.work, row.ours, row.beside, ratio, goal])} |"


def _circumstances() -> Iterator[str]:
    model = re.search(r"^model name\s*: (.+)", Path("/proc/cpuinfo").read_text(), re.MULTILINE)
    yield f"{len(os.sched_getaffinity(0))} CPUs ({model[1] if model else platform.machine()})"
    yield f"g++ {output_of('g++', '-dumpfullversion').strip()}"
    yield f"Python {platform.python_version()}"
    yield from (f"{name} {each.version}" for name in _PACKAGES for each in metadata.distributions(name=name))


if __name__ == "__main__":
    sys.exit(main())
