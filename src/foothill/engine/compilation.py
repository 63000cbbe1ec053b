"""The card's end of a compilation. The compiler runs in a process of its own, in the client's directory."""

import pickle
import subprocess
from dataclasses import dataclass, field
from pathlib import Path

from foothill import system
from foothill.status import Status


@dataclass(frozen=True)
class Request:
    name: str
    source: str
    headers: dict[str, str]  # by the name that includes each
    expressions: list[str]  # that name kernels
    options: list[str]


@dataclass(frozen=True)
class Compiled:
    status: Status = Status.NONE
    log: str = ""
    binary: bytes = b""
    names: dict[str, str] = field(default_factory=dict)  # what the binary calls the kernel of each expression


def compiled(request: Request, directory: Path) -> Compiled:
    command = system.python_command("foothill.toolchain.run_time")
    done = subprocess.run(command, input=pickle.dumps(request), capture_output=True, cwd=directory)
    if done.returncode:
        words = done.stderr.decode(errors="replace").strip().rpartition("\n")[2]
        return Compiled(Status.RTC_FAILURE, f"error: the compiler ended with status {done.returncode}. {words}\n")
    result: Compiled = pickle.loads(done.stdout)
    return result
