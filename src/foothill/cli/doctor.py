"""`foothill doctor`: each check returns what it found, or raises what is missing and how to get it."""

import argparse
import os
import platform
import shutil
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

from foothill import cache
from foothill.cli import user_python
from foothill.errors import UsageError
from foothill.toolchain import gnu

_OLDEST_GCC = 11  # for the parameters of its thread sanitizer
_PROBE = f"""#include <string>
#if defined(__clang__) || __GNUC__ < {_OLDEST_GCC}
#error "Foothill needs GCC {_OLDEST_GCC} or later; {gnu.COMPILER_VARIABLE} can name one"
#endif
int main() {{ return std::string().size(); }}
"""


def main(arguments: argparse.Namespace) -> int:
    checks: dict[str, Callable[[], str]] = {
        "system": _system,
        "binutils": _binutils,
        "g++": _compiler,
        "cache": _cache,
        "address space": _address_space,
        "cmake": _cmake,
        "pytorch": user_python.check_pytorch,
    }
    failures = 0
    for name, check in checks.items():
        try:
            print(f"ok       {name}: {check()}")
        except (UsageError, gnu.CompileError, OSError) as error:
            failures += 1
            print(f"MISSING  {name}: {str(error).strip()}")
    print(f"{failures} to fix before Foothill can run." if failures else "Foothill has all that it needs.")
    return int(failures > 0)


def _system() -> str:
    if platform.system() != "Linux" or platform.machine() not in ("x86_64", "aarch64"):
        raise UsageError("Foothill runs on Linux, on x86_64 or aarch64. Use a container or WSL 2.")
    return f"Linux on {platform.machine()}, Python {platform.python_version()} at {sys.executable}"


def _binutils() -> str:
    if missing := [name for name in gnu.BINUTILS if not shutil.which(name)]:
        raise UsageError(
            f"cannot find {', '.join(missing)}. Install it with `apt install binutils` or `dnf install binutils`."
        )
    return ", ".join(gnu.BINUTILS)


def _compiler() -> str:
    compiler = gnu.find_compiler()
    with tempfile.TemporaryDirectory() as scratch:
        source = Path(scratch, "probe.cpp")
        source.write_text(_PROBE)
        gnu.run(compiler, "-std=gnu++17", source, "-o", source.with_suffix(""))
    return f"version {gnu.run(compiler, '-dumpfullversion').strip()} at {compiler}"


def _cache() -> str:
    directory = cache.directory("sdk").parent
    if not os.access(directory, os.W_OK):
        raise UsageError(f"cannot write to {directory}. Set FOOTHILL_CACHE_DIR to another directory.")
    for path, variable in (directory, "FOOTHILL_CACHE_DIR"), (tempfile.gettempdir(), "TMPDIR"):
        if os.statvfs(path).f_flag & os.ST_NOEXEC:
            raise UsageError(f"{path} is mounted noexec. Set {variable} to another directory.")
    return str(directory)


def _address_space() -> str:
    from foothill.runtime.memory import Memory

    Memory()
    return "device memory can be reserved"


def _cmake() -> str:
    return shutil.which("cmake") or "not installed, which matters only to projects that build with it"
