"""Runs g++ and binutils."""

import os
import shutil
import subprocess
from pathlib import Path
from typing import BinaryIO

from foothill.errors import UsageError

COMPILER_VARIABLE = "FOOTHILL_CXX"
BINUTILS = ("as", "ld", "ar", "objcopy", "addr2line")
INSTALL_HINT = "Install it with `apt install g++` or `dnf install gcc-c++`."
_MAX_SOURCE_BYTES = 256 << 20


class CompileError(Exception):
    """A tool refused the user's code. The message is the tool's own diagnostics."""


def find_compiler() -> str:
    name = os.environ.get(COMPILER_VARIABLE) or "g++"
    path = shutil.which(name)
    if path is None:
        raise UsageError(f"cannot find the C++ compiler {name}. {INSTALL_HINT}")
    return str(Path(path).absolute())


def check_source(source: str) -> None:
    if not Path(source).is_file():
        raise UsageError(f"{source}: no such file")
    if Path(source).stat().st_size > _MAX_SOURCE_BYTES:
        raise UsageError(f"{source}: a source may have at most {_MAX_SOURCE_BYTES >> 20} MiB")


def run(*command: str | Path, output: BinaryIO | None = None, directory: Path | None = None) -> str:
    """Returns the tool's warnings, and with them what it prints unless that goes to `output`."""
    stdout, stderr = (output, subprocess.PIPE) if output else (subprocess.PIPE, subprocess.STDOUT)
    try:
        done = subprocess.run(command, stdin=subprocess.DEVNULL, stdout=stdout, stderr=stderr, cwd=directory)
    except OSError as error:
        raise UsageError(
            f"cannot run {command[0]}: {error.strerror}. `foothill doctor` says what is missing."
        ) from None
    diagnostics = (done.stderr if output else done.stdout).decode(errors="replace")
    if done.returncode:
        raise CompileError(diagnostics or f"{command[0]} failed with status {done.returncode}\n")
    return diagnostics
