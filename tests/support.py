"""Two ways for a test to reach Foothill: as a user runs it, and as a client in this very process."""

import ctypes
import functools
import json
import os
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from foothill.findings.reporter import JournalReader
from foothill.toolchain import programs

ROOT = Path(__file__).resolve().parent.parent
FOOTHILL = [sys.executable, "-m", "foothill"]
AUTOLOAD = "TORCH_DEVICE_BACKEND_AUTOLOAD"
HOST_TO_DEVICE, DEVICE_TO_HOST, DEVICE_TO_DEVICE = 1, 2, 3


def clean_environment(**changes):
    """Without the card of this process, and with the tools that were installed beside this Python."""
    kept = {name: value for name, value in os.environ.items() if name not in ("FOOTHILL_CARD", AUTOLOAD)}
    return kept | {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"} | changes


def execute(command, *, cwd=None, env=None, **options):
    options = {"capture_output": True, "text": True, "errors": "replace", "timeout": 300} | options
    return subprocess.run(list(map(str, command)), cwd=cwd, env=clean_environment(**env or {}), **options)


@dataclass
class Run:
    status: int
    stdout: str
    stderr: str
    sarif: dict | None

    @property
    def results(self):
        return self.sarif["runs"][0]["results"]

    @property
    def rules(self):
        return [result["ruleId"] for result in self.results]


def foothill_run(directory, *arguments, **options):
    """`foothill run` in a directory, with a SARIF file."""
    report = Path(directory, "report.sarif")
    report.unlink(missing_ok=True)
    done = execute([*FOOTHILL, "run", "--sarif", report, *arguments], **{"cwd": directory} | options)
    assert "Traceback" not in done.stderr, done.stderr
    return Run(done.returncode, done.stdout, done.stderr, json.loads(report.read_text()) if report.exists() else None)


def built(sdk, source, *flags):
    """What bisheng makes of a source. Parallel test processes, and later runs, share it."""
    return programs.executable(sdk, str(source), flags)


def new_findings(card):
    """A function that gives the findings since its last call. A repeat has the words of the first at its line."""
    reader = _reader_of(card.journal)
    reader.news()
    return reader.news


_reader_of = functools.cache(JournalReader)


def line_of(location):
    return location["physicalLocation"]["region"]["startLine"]


class Client:
    """Calls C functions by name. It knows only the vendor's ABI: integers go as words, and arrays by address."""

    def __init__(self, *libraries):
        self._libraries = [ctypes.CDLL(str(library)) for library in libraries]

    def function(self, name, result=ctypes.c_int):
        found = next((library for library in self._libraries if hasattr(library, name)), self._libraries[0])[name]
        found.restype = result
        return lambda *arguments: found(*map(_word, arguments))

    def __getattr__(self, name):
        """The function, returning its status."""
        return self.function(name)

    def do(self, name, *arguments):
        status = self.function(name)(*arguments)
        assert status == 0, f"{name}: {status}: {self.message()}"

    def get(self, name, *arguments, ctype=ctypes.c_uint64):
        """Calls a function with one output, whose place `...` marks. By default it comes first."""
        value = ctype()
        arguments = arguments if any(each is ... for each in arguments) else (..., *arguments)
        self.do(name, *(ctypes.byref(value) if each is ... else each for each in arguments))
        return getattr(value, "value", value)

    def status_of(self, name, *arguments):
        """The status of a call whose outputs, marked by `...`, do not matter."""
        return self.function(name)(*(np.zeros(64, "u8") if each is ... else each for each in arguments))

    def message(self):
        return (self.function("aclGetRecentErrMsg", ctypes.c_char_p)() or b"").decode()

    def malloc(self, size):
        return self.get("aclrtMalloc", size, 0)

    def stream(self):
        return self.get("aclrtCreateStream")

    def write(self, address, array):
        array = np.ascontiguousarray(array)
        self.do("aclrtMemcpy", address, array.nbytes, array, array.nbytes, HOST_TO_DEVICE)

    def upload(self, array):
        address = self.malloc(max(1, np.asarray(array).nbytes))
        self.write(address, array)
        return address

    def download(self, address, count, dtype="u1"):
        array = np.empty(count, dtype)
        self.do("aclrtMemcpy", array, array.nbytes, address, array.nbytes, DEVICE_TO_HOST)
        return array

    def pinned(self, count, dtype="u1"):
        size = count * np.dtype(dtype).itemsize
        return np.frombuffer((ctypes.c_char * size).from_address(self.get("aclrtMallocHost", size)), dtype)

    def copy_async(self, destination, source, size, stream):
        self.do("aclrtMemcpyAsync", destination, size, source, size, 4, stream)


def c_function(function, parameters):
    """Makes a function callable from C. `parameters` has the letters of the struct module."""
    types = {"i": ctypes.c_int, "I": ctypes.c_uint, "P": ctypes.c_uint64}
    return ctypes.CFUNCTYPE(ctypes.c_int, *(types[letter] for letter in parameters))(
        lambda *words: function(*words) or 0
    )


def _word(value):
    if isinstance(value, np.ndarray):
        return ctypes.c_void_p(value.ctypes.data)
    return ctypes.c_uint64(int(value)) if isinstance(value, int | np.integer) else value
