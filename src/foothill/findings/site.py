"""Sites: places in running code, cheap to record and turned into source lines only for a finding."""

import functools
import itertools
import os
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from enum import Enum, auto
from pathlib import Path
from typing import NamedTuple

from foothill.findings import debug_info
from foothill.findings.location import Location, in_source

SDK_MARKER = ".foothill-sdk"  # a file in the root of every SDK tree
_LIBRARY_HEADERS = re.compile(r"/usr/include/|/include/c\+\+/|/lib/gcc/|/torch(_npu)?/include/|/include/pybind11/")
_SYSTEM_LIBRARIES = re.compile(r"/(libc|libpthread|libstdc\+\+|libffi|ld-linux)[-.][^/]*$")
_PYTORCH = re.compile(r"/torch(_npu)?/lib/")
_PYASC = re.compile(r"/lib(rt_wrapper|npu_utils)\.cpython-[^/]*$")
_BELOW_SCRIPTS = re.compile(rf"{_PYTORCH.pattern}|/(libffi|_ctypes|_cffi_backend|(lib)?python3?)\b[^/]*$")


class Dialect(Enum):
    """What the user's code is written in, as far as advice goes."""

    C = auto()
    PYTORCH = auto()
    PYTHON_API = auto()
    PYASC = auto()


class Frame(NamedTuple):
    module: str
    address: int  # of an instruction, as the module's file counts it


@dataclass(frozen=True)
class Site:
    frames: tuple[Frame, ...] = ()  # innermost first
    callee: str = ""  # the function that the user called there
    generated: int = 0  # how many of the user's innermost lines hold code that our compiler put there
    script: tuple[str, int] | None = None  # the path and line of the Python code beyond the frames

    @property
    def dialect(self) -> Dialect:
        if any(_PYTORCH.search(frame.module) for frame in self.frames):
            return Dialect.PYTORCH
        if any(_PYASC.search(frame.module) for frame in self.frames):
            return Dialect.PYASC
        return Dialect.PYTHON_API if self.script and not self.frames else Dialect.C


@functools.lru_cache(maxsize=4096)
def locate(site: Site) -> Location:
    """The innermost line of a site that belongs to the user, not to the SDK or the system."""
    if native := next(itertools.islice(_user_locations(site), site.generated, None), None):
        return native
    return in_source(*site.script, site.callee, "") if site.script else Location()


def locate_all(sites: Sequence[Site]) -> list[Location]:
    """For many sites: it reads each binary once."""
    addresses = defaultdict(set)
    for site in sites:
        for frame in _user_frames(site):
            addresses[frame.module].add(frame.address)
    for module, wanted in addresses.items():
        debug_info.read_ahead(module, wanted)
    return [locate(site) for site in sites]


def _user_frames(site: Site) -> Iterator[Frame]:
    for frame in site.frames:
        if site.script and _BELOW_SCRIPTS.search(frame.module):
            break
        if not (_in_sdk(frame.module) or _SYSTEM_LIBRARIES.search(frame.module)):
            yield frame


def _user_locations(site: Site) -> Iterator[Location]:
    for frame in _user_frames(site):
        for function, path, line in debug_info.lines_at(*frame):
            if line == 0 and not site.script and not function.startswith("foothill::"):
                yield Location(frame.module, function=function)
            if line and not _in_sdk(path) and not _LIBRARY_HEADERS.search(path):
                yield in_source(path, line, site.callee, function)


@functools.lru_cache(maxsize=1024)
def _in_sdk(path: str) -> bool:
    return any(os.access(parent / SDK_MARKER, os.F_OK) for parent in Path(path).parents)
