"""What the tests of `foothill test` share."""

import contextlib
import json
import subprocess
import time
from pathlib import Path
from xml.etree import ElementTree

from support import FOOTHILL, clean_environment

# Its second line is refused, and that is a finding.
DOUBLE_FREE_HEADER = """static void free_twice(void* memory) { aclrtFree(memory);
  aclrtFree(memory);
}
"""
DOUBLE_FREE = """#include "acl/acl.h"
#include "../common/twice.h"
int main(void) {
  void* memory;
  aclInit(0);
  aclrtSetDevice(0);
  aclrtMalloc(&memory, 64, ACL_MEM_MALLOC_HUGE_FIRST);
  free_twice(memory);
  return 0;
}
"""


def write(directory, files):
    for name, text in files.items():
        (directory / name).parent.mkdir(parents=True, exist_ok=True)
        (directory / name).write_text(text)


def start(directory, *arguments, env=None, **options):
    command = ["env", "--default-signal=INT", *FOOTHILL]  # a background job starts with it ignored
    command += ["test", "--junit", "junit.xml", "--sarif", "all.sarif", *arguments]
    options = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True} | options
    return subprocess.Popen(command, cwd=directory, env=clean_environment(**env or {}), **options)


def cases(directory):
    """The chip, the program and the kind of ending of each case in the JUnit file."""
    found = ElementTree.parse(directory / "junit.xml").iter("testcase")
    return [(case.get("classname"), case.get("name"), case[0].get("type", "passed")) for case in found]


def sarif_run(directory):
    [run] = json.loads((directory / "all.sarif").read_text())["runs"]
    return run


def processes_with(marker):
    """Those that have this text in their environment."""
    found = []
    for path in Path("/proc").glob("[0-9]*/environ"):
        with contextlib.suppress(OSError):
            found += [int(path.parent.name)] * (marker.encode() in path.read_bytes())
    return found


def wait_until(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.1)
