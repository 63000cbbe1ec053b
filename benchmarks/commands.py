"""`foothill run` from its start to its end, beside other commands that people wait for all day."""

import itertools
import sys
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path

from benchmarks.measuring import HOME, Contender, Row, output_of, race, slower

FOOTHILL_RUN = (sys.executable, "-m", "foothill", "run")
_KERNEL, _FACTOR = HOME.parent / "examples/scale.asc", "2.0f"
_HELLO = """
#include <iostream>
#include <vector>
int main() { std::cout << std::vector<const char*>{"hello"}[0] << std::endl; }
"""


class _Command:
    def __init__(self, *words: str | Path) -> None:
        self.output = ""
        self._words = words

    def __call__(self) -> str:
        self.output = output_of(*self._words)
        return self.output


def edit() -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as folder:
        kernel, source, hello = (Path(folder, name) for name in ("scale.asc", "hello.cpp", "hello"))
        run, factors, factor = _Command(*FOOTHILL_RUN, kernel), itertools.count(3), 0

        def change() -> None:
            nonlocal factor
            factor = next(factors)
            kernel.write_text(_KERNEL.read_text().replace(_FACTOR, f"{factor}.0f"))

        def scales() -> bool:
            return run.output.endswith(f": 0 {factor} {2 * factor} ... {4095 * factor}\n")

        source.write_text(_HELLO)
        build = _Command("g++", "-O2", source, "-o", hello)
        by_gcc = Contender(build, lambda: _Command(hello)() == "hello\n", lambda: hello.unlink(missing_ok=True))
        ours, theirs = race(Contender(run, scales, change), by_gcc, runs=1)
        yield slower("Edit a kernel, then `foothill run`", ours, "`g++ -O2` on a hello world", theirs, 8)

        importing = _Command(sys.executable, "-c", "import numpy")
        ours, theirs = race(_unprepared(run, scales), _unprepared(importing, lambda: not importing.output))
        yield slower("The same with nothing changed", ours, '`python -c "import numpy"`', theirs, 4)


def _unprepared(command: _Command, is_right: Callable[[], bool]) -> Contender:
    return Contender(command, is_right, lambda: None)
