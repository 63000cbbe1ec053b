"""Finds the SDK tree, and says what is where in it."""

import os
import platform
import shlex
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path

from foothill import cache, system
from foothill.toolchain import gnu

PACKAGE = Path(__file__).resolve().parent.parent
ENGINE = "foothill/libengine.so"
IMAGE_SUPPORT = "foothill/image_support.o"
CPU_SUPPORT = "foothill/cpu_support.o"
IMAGE_SCRIPT = "foothill/image.ld"
COMPILER = "foothill/compiler"  # a file that holds its path
OWN_COMPILER_VARIABLE = "FOOTHILL_TEST_CXX"  # the command for Foothill's own libraries; scripts/sanitize sets it
PYTHON_PACKAGES = "python/site-packages"

# Variables that name the tree or a part of it, and search paths that get a part put first.
VARIABLES = {
    "ASCEND_HOME_PATH": "",
    "ASCEND_INSTALL_PATH": "",
    "ASCEND_TOOLKIT_HOME": "",
    "ASCEND_OPP_PATH": "opp",
    "ASCENDC_CMAKE_DIR": "tikcpp/ascendc_kernel_cmake",
    "PYASC_COMPILER": "bin/foothill-pyasc",
    "PYASC_LINKER": "bin/foothill-ld",
    "PYASC_CACHE_DIR": "pyasc/cache",  # its keys ignore the toolchain, so each tree needs one that no other CANN uses
}
SEARCH_PATHS = {"PATH": "bin", "LD_LIBRARY_PATH": "lib64", "CMAKE_PREFIX_PATH": "", "PYTHONPATH": PYTHON_PACKAGES}
# Unless the user says otherwise. Without its queue, torch-npu makes each call on the thread that has the Python line.
DEFAULTS = {"TASK_QUEUE_ENABLE": "0"}
DEFAULT_PATHS = {"PYASC_DUMP_PATH": "pyasc/dump"}  # only the IR that pyasc dumps has a kernel's Python lines


@dataclass(frozen=True)
class Sdk:
    root: Path

    @property
    def includes(self) -> Path:
        return self.root / "include"

    @property
    def libraries(self) -> Path:
        return self.root / "lib64"

    @property
    def engine(self) -> Path:
        return self.root / ENGINE

    @property
    def image_support(self) -> Path:
        return self.root / IMAGE_SUPPORT

    @property
    def cpu_support(self) -> Path:
        return self.root / CPU_SUPPORT

    @property
    def image_script(self) -> Path:
        return self.root / IMAGE_SCRIPT

    @property
    def compiler(self) -> str:
        return os.fsdecode((self.root / COMPILER).read_bytes())

    def environment(self, base: Mapping[str, str]) -> dict[str, str]:
        """What set_env.sh makes of `base`."""
        changed = DEFAULTS | self._paths(DEFAULT_PATHS) | dict(base) | self._paths(VARIABLES)
        for name, part in SEARCH_PATHS.items():
            changed[name] = os.pathsep.join(filter(None, [str(self.root / part), base.get(name)]))
        return changed

    def _paths(self, parts: Mapping[str, str]) -> dict[str, str]:
        return {name: str(self.root / part) for name, part in parts.items()}


def ensure() -> Sdk:
    """The tree for this installation, compiler and CPU. It is built if need be.

    A tree is keyed by its own content, which takes a moment to generate. A link that is keyed by the
    sizes and times of the package's files leads there at once.
    """
    compiler = gnu.find_compiler()
    status = Path(compiler).stat()
    own_compiler = shlex.split(os.environ.get(OWN_COMPILER_VARIABLE, "")) or [compiler]
    toolchain = f"{compiler} {status.st_size} {status.st_mtime_ns} {_cpu()} {own_compiler}"
    key = cache.digest(toolchain, system.interpreter(), *sorted(_stamps(str(PACKAGE))))
    link = cache.directory("sdk-links") / key
    if not link.exists():
        from foothill.sdk import build

        root = build.ensure(compiler, own_compiler, toolchain)
        draft = link.with_name(f".{key}.{os.getpid()}")
        draft.symlink_to(root)
        draft.replace(link)
    return Sdk(link.readlink())


def _stamps(directory: str) -> Iterator[str]:
    """Unlike its other times, that of a file's last change cannot be set back."""
    with os.scandir(directory) as entries:
        for entry in entries:
            if entry.is_file():
                status = entry.stat()
                yield f"{entry.path} {status.st_size} {status.st_mtime_ns} {status.st_ctime_ns}"
            elif entry.is_dir() and entry.name != "__pycache__":
                yield from _stamps(entry.path)


def _cpu() -> str:
    """The engine is compiled for this CPU's instructions, and a cache may be shared between machines."""
    with Path("/proc/cpuinfo").open() as rows:
        return platform.machine() + next((row for row in rows if row.startswith(("flags", "Features"))), "")
