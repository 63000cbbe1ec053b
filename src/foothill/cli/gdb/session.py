"""Runs inside gdb, with whichever Python that has.

The user's program is inferior 1. Inferior 2 is the worker that runs all its kernels, and both run and stop together.
gdb starts both itself, so it needs no right to attach.
"""

from __future__ import annotations

import contextlib
import json
import os
import re
import shlex
from collections.abc import Iterator
from pathlib import Path

import gdb

SESSION = json.loads(os.environ["FOOTHILL_GDB_SESSION"])
LAUNCHER_MARK = "foothill_launcher"  # a variable in the body that a kernel has on the host
NOT_THE_USERS = re.compile(r"/usr/include/|/include/c\+\+/|/lib/gcc/|^\.+/(sysdeps|nptl|signal|stdlib)/")


def quietly(*commands: str) -> None:
    with contextlib.ExitStack() as stack:
        with contextlib.suppress(RuntimeError):  # before gdb 12
            if not gdb.parameter("suppress-cli-notifications"):
                gdb.execute("set suppress-cli-notifications on")
                stack.callback(gdb.execute, "set suppress-cli-notifications off")
        for command in commands:
            gdb.execute(command, to_string=True)


class Session:
    def __init__(self) -> None:
        self._program = gdb.selected_inferior()
        self._has_run = False
        quietly("set breakpoint pending on", "set print thread-events off", "set print inferior-events off")
        quietly("add-inferior")
        self._worker = max(gdb.inferiors(), key=lambda inferior: inferior.num)
        self._start_worker()

        # Foothill watches the host's accesses by protecting pages, and reports the faults that matter.
        address, (start, end) = "(unsigned long)$_siginfo._sifields._sigfault.si_addr", SESSION["reserved"]
        quietly("handle SIGSEGV nostop noprint pass", "catch signal SIGSEGV")
        quietly(f"condition $bpnum $_inferior == {self._worker.num} || {address} < {start} || {address} >= {end}")
        quietly("skip -rfunction ^(AscendC|foothill)::")
        self._findings = _hidden_breakpoint("foothill_stop_here")

        for command in "run", "start", "starti":
            quietly(f"define hook-{command}\npython foothill_session.before_run()\nend")
        quietly("define hook-quit\nset confirm off\nend")
        gdb.events.stop.connect(self._on_stop)
        gdb.events.exited.connect(self._on_exit)
        gdb.events.breakpoint_created.connect(self._skip_launchers)
        gdb.events.breakpoint_modified.connect(self._skip_launchers)

    def before_run(self) -> None:
        """The last run may have left the worker in the middle of a kernel."""
        if self._has_run:
            quietly(*(f"kill inferiors {each.num}" for each in (self._program, self._worker) if each.pid))
            self._start_worker()
        self._has_run = True
        Path(SESSION["status"]).unlink(missing_ok=True)
        quietly(f"inferior {self._program.num}")

    def _start_worker(self) -> None:
        """Runs it until it has loaded the program's kernels."""
        python, *arguments = SESSION["worker"]
        with _without_breakpoints():
            quietly("set schedule-multiple off", f"inferior {self._worker.num}")
            if not self._worker.progspace.filename:
                quietly(f"file {shlex.quote(python)}")
            ready = _hidden_breakpoint("foothill_debug")
            quietly(f"run {shlex.join(arguments)} </dev/null")  # gdb calls no hook from within that hook
            ready.delete()
            quietly("queue-signal 0")  # or the program's `run` would hand it the breakpoint's SIGTRAP
        quietly(f"inferior {self._program.num}", "set schedule-multiple on")

    def _on_stop(self, event: gdb.StopEvent) -> None:
        if self._findings in getattr(event, "breakpoints", ()):
            gdb.write("\nStopped at an error finding.\n")
            frame = next((each for each in _frames() if _is_users(each)), None)
            if frame:
                frame.select()
                gdb.execute("frame")

    def _on_exit(self, event: gdb.ExitedEvent) -> None:
        if event.inferior == self._program:
            signal = gdb.convenience_variable("_exitsignal")
            if hasattr(event, "exit_code") or signal is not None:
                status = event.exit_code if hasattr(event, "exit_code") else 128 + int(signal)
                Path(SESSION["status"]).write_text(str(status))
        elif hasattr(event, "exit_code") and self._program.pid:
            gdb.write("The program aborted a kernel, so gdb sees no more kernels in this run.\n")
            gdb.write(f"Go on with `inferior {self._program.num}` and `continue`.\n")

    def _skip_launchers(self, breakpoint: gdb.Breakpoint) -> None:
        """A kernel's name and lines also match its launcher on the host. Before gdb 13 it stops there too."""
        for location in getattr(breakpoint, "locations", ()):
            in_program = location.enabled and self._program.num in location.thread_groups
            if in_program and _is_launcher(self._program.progspace.block_for_pc(location.address)):
                location.enabled = False


def _hidden_breakpoint(function: str) -> gdb.Breakpoint:
    """Made through a command, since only so can gdb be kept from saying that the function is not loaded yet."""
    quietly(f"python foothill_hidden = gdb.Breakpoint({function!r}, internal=True)")
    breakpoint: gdb.Breakpoint = globals().pop("foothill_hidden")
    breakpoint.silent = True
    return breakpoint


@contextlib.contextmanager
def _without_breakpoints() -> Iterator[None]:
    enabled = [each for each in gdb.breakpoints() if each.enabled]
    for each in enabled:
        each.enabled = False
    try:
        yield
    finally:
        for each in enabled:
            each.enabled = True


def _frames() -> Iterator[gdb.Frame]:
    frame = gdb.newest_frame()
    while frame:
        yield frame
        frame = frame.older()


def _is_users(frame: gdb.Frame) -> bool:
    symtab = frame.find_sal().symtab
    if symtab is None or NOT_THE_USERS.search(symtab.filename) or _in_an_sdk(symtab.fullname()):
        return False
    return not _is_launcher(frame.block())


def _in_an_sdk(path: str) -> bool:
    return any((parent / ".foothill-sdk").exists() for parent in Path(path).parents)


def _is_launcher(block: gdb.Block | None) -> bool:
    while block and not block.function:
        block = block.superblock
    return block is not None and any(symbol.name == LAUNCHER_MARK for symbol in block)


foothill_session = Session()
