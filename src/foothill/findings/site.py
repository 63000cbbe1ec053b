"""Sites: places in running code, cheap to record and turned into source lines only for a finding."""

import functools
import os
import re
import subprocess
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from foothill.findings.location import Location, in_source

SDK_MARKER = ".foothill-sdk"  # a file in the root of every SDK tree
_LIBRARY_HEADERS = re.compile(r"/usr/include/|/include/c\+\+/|/lib/gcc/")
_SYSTEM_LIBRARIES = re.compile(r"/(libc|libpthread|libstdc\+\+|libffi|ld-linux)[-.][^/]*$")


class Frame(NamedTuple):
    module: str
    address: int  # of an instruction, as the module's file counts it


@dataclass(frozen=True)
class Site:
    frames: tuple[Frame, ...] = ()  # innermost first
    callee: str = ""  # the function that the user called there


@functools.lru_cache(maxsize=4096)
def locate(site: Site) -> Location:
    """The innermost line of a site that belongs to the user, not to the SDK or the system."""
    for frame in site.frames:
        if _in_sdk(frame.module) or _SYSTEM_LIBRARIES.search(frame.module):
            continue
        for function, path, line in _inlined_calls(frame):
            if line == 0 and not function.startswith("foothill::"):
                return Location(frame.module, function=function)
            if line and not _in_sdk(path) and not _LIBRARY_HEADERS.search(path):
                return in_source(path, line, site.callee, function)
    return Location()


@functools.lru_cache(maxsize=1024)
def _in_sdk(path: str) -> bool:
    return any(os.access(parent / SDK_MARKER, os.F_OK) for parent in Path(path).parents)


@functools.lru_cache(maxsize=4096)
def _inlined_calls(frame: Frame) -> list[tuple[str, str, int]]:
    """The function, file and line of a frame and of each call inlined there, innermost first."""
    command = ["addr2line", "--inlines", "--functions", "--demangle", "-e", frame.module, hex(frame.address)]
    try:
        output = subprocess.run(command, capture_output=True, stdin=subprocess.DEVNULL, timeout=60).stdout
    except (OSError, subprocess.TimeoutExpired):
        output = b""
    rows = os.fsdecode(output).split("\n")
    calls = []
    for function, place in zip(rows[::2], rows[1::2], strict=False):
        found = re.fullmatch(r"(.*):(\d+)(?: \(discriminator \d+\))?", place)
        path, line = (os.path.normpath(found[1]), int(found[2])) if found else ("", 0)
        calls.append(("" if function == "??" else function, path, line))
    return calls or [("", "", 0)]
