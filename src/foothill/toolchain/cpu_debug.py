"""Takes over a C++ compiler's command, for a CMake target that links tikicpulib and so may hold kernels."""

import itertools
import os
import sys

from foothill.toolchain import bisheng, options


def main() -> int:
    sdk, *command = sys.argv[1:]
    arguments = list(itertools.dropwhile(lambda word: not word.startswith(("-", "@")), command))
    if not any(word.endswith(options.CPP_SUFFIXES) for word in arguments):  # such as a precompiled header
        os.execvp(command[0], command)
    return bisheng.run(sdk, ["--run-mode=cpu", *arguments])
