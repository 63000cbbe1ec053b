"""`foothill run --gdb`. The scripts in gdb/ are the half that runs inside gdb."""

import json
import os
import shlex
import shutil
from collections.abc import Mapping, Sequence
from pathlib import Path

from foothill import address_space, system
from foothill.card.process import WORKER_SOCKET_NAME, Card
from foothill.cli import supervisor
from foothill.engine.hardware import POSITIONS, Memory
from foothill.errors import UsageError
from foothill.toolchain import gnu

COMMAND_VARIABLE = "FOOTHILL_GDB"
_SESSION_VARIABLE = "FOOTHILL_GDB_SESSION"
_SCRIPTS = [Path(__file__).with_name("gdb") / name for name in ("session.py", "printers.py")]


def find() -> list[str]:
    """The command that starts gdb, with the user's own options."""
    try:
        name, *options = shlex.split(os.environ.get(COMMAND_VARIABLE, "")) or ["gdb"]
    except ValueError as error:
        raise UsageError(f"{COMMAND_VARIABLE} is no command line: {error}") from None
    if not shutil.which(name):
        raise UsageError(f"cannot find the debugger {name}. Install it with `apt install gdb` or `dnf install gdb`.")
    try:
        gnu.run(name, "-nx", "-batch", "-ex", "python import gdb")
    except gnu.CompileError:
        raise UsageError(f"{name} is no gdb with Python scripting, which --gdb needs") from None
    return [name, *options]


def run(gdb: Sequence[str], card: Card, command: Sequence[str], environment: Mapping[str, str]) -> int:
    """The status of the program's last run if that came to an end, and otherwise gdb's."""
    program = shutil.which(command[0], path=environment["PATH"])
    if program is None:
        raise UsageError(f"{command[0]} is no program that gdb could run")
    with Path(program).open("rb") as file:
        starter = [] if file.read(4) == b"\x7fELF" else ["env"]  # gdb cannot load a script
    status = card.directory / "status"
    worker = system.python_command("foothill.engine.debugged_worker")
    session = {
        "worker": [*worker, str(card.directory / WORKER_SOCKET_NAME), str(Path(program).absolute())],
        "status": str(status),
        "memories": {name: memory for name, memory in POSITIONS.items() if Memory.GM < memory < Memory.MAX},
        "reserved": [address_space.RESERVED.start, address_space.RESERVED.stop],
    }
    scripts = [word for script in _SCRIPTS for word in ("-x", str(script))]
    line = [gdb[0], "-q", *scripts, *gdb[1:], "--args", *starter, program, *command[1:]]
    own = supervisor.run(line, {**environment, _SESSION_VARIABLE: json.dumps(session)}, spared=card.pid)
    return int(status.read_text()) if status.exists() else own
