"""Runs the user's program as if the shell had, and leaves nothing of it behind."""

import contextlib
import errno
import os
import resource
import signal
import sys
import time
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NoReturn

from foothill import system

_FORWARDED = {
    *(signal.SIGHUP, signal.SIGINT, signal.SIGQUIT, signal.SIGTERM),
    *(signal.SIGUSR1, signal.SIGUSR2, signal.SIGALRM, signal.SIGWINCH),
}
_FROM_KERNEL = 0x80  # the si_code of a signal that the terminal sends to the whole foreground group
_GRACE_SECONDS = 2.0


def run(command: Sequence[str], environment: Mapping[str, str], *, spared: int) -> int:
    """The program's exit status, or minus the signal that ended it. The child `spared` is left alone."""
    system.adopt_orphans()
    watched = _FORWARDED | {signal.SIGCHLD}
    signal.signal(signal.SIGCHLD, signal.SIG_DFL)
    mask = signal.pthread_sigmask(signal.SIG_BLOCK, watched)
    pid = os.fork()
    if pid == 0:
        _become(command, environment, mask)
    _let_go_of_stdio()
    while True:
        received = signal.sigwaitinfo(watched)
        if received.si_signo == signal.SIGCHLD:
            if (status := _reap(spared).get(pid)) is not None:
                break
        elif received.si_code != _FROM_KERNEL or (received.si_signo == signal.SIGHUP and os.getsid(0) == os.getpid()):
            os.kill(pid, received.si_signo)
    # Background jobs get a moment to finish on the card, unless the program itself was cut short.
    if status < 0 or not _await_children(spared):
        end_descendants(spared)
    return status


def _become(command: Sequence[str], environment: Mapping[str, str], mask: set[int]) -> NoReturn:
    system.die_with_parent(signal.SIGKILL)
    for ignored_by_python in signal.SIGPIPE, signal.SIGXFSZ:
        signal.signal(ignored_by_python, signal.SIG_DFL)
    if signal.getsignal(signal.SIGINT) is signal.default_int_handler:
        signal.signal(signal.SIGINT, signal.SIG_DFL)
    signal.pthread_sigmask(signal.SIG_SETMASK, mask)
    name = command[0]
    try:
        os.execvpe(name, list(command), environment)
    except OSError as error:
        reason = "command not found" if error.errno == errno.ENOENT else error.strerror
        if Path(name).is_file():
            reason = f"{reason}; try `./{name}`" if error.errno == errno.ENOENT and "/" not in name else reason
        print(f"foothill: {name}: {reason}", file=sys.stderr, flush=True)
        os._exit(127 if error.errno == errno.ENOENT else 126)  # as a shell does


def _let_go_of_stdio() -> None:
    """When the program closes its input or output, the other end of the pipe must notice."""
    null = os.open(os.devnull, os.O_RDWR)
    for fd in 0, 1:
        os.dup2(null, fd)


def _children(spared: int) -> list[int]:
    children = []
    for path in Path("/proc").glob("[0-9]*/stat"):
        with contextlib.suppress(OSError, IndexError):
            if int(path.read_bytes().rpartition(b")")[2].split()[1]) == os.getpid():
                children.append(int(path.parent.name))
    return [pid for pid in children if pid != spared]


def _reap(spared: int) -> dict[int, int]:
    """The statuses of the children that have ended."""
    results = (os.waitpid(pid, os.WNOHANG) for pid in _children(spared))
    return {pid: os.waitstatus_to_exitcode(status) for pid, status in results if pid}


def _await_children(spared: int) -> bool:
    deadline = time.monotonic() + _GRACE_SECONDS
    while _reap(spared) or _children(spared):
        if time.monotonic() > deadline:
            return False
        signal.sigtimedwait({signal.SIGCHLD}, 0.05)
    return True


def end_descendants(spared: int = 0) -> None:
    """Asks, then insists. The orphans of each generation become our children in turn."""
    for pid in _children(spared):
        os.kill(pid, signal.SIGTERM)
    if not _await_children(spared):
        while children := _children(spared):
            for pid in children:
                os.kill(pid, signal.SIGKILL)
                os.waitpid(pid, 0)


def pass_on(status: int) -> int:
    """Dies by the signal that ended the program, so that a shell sees just that."""
    if status < 0:
        sys.stderr.flush()
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        if -status != signal.SIGKILL:
            signal.signal(-status, signal.SIG_DFL)
        signal.pthread_sigmask(signal.SIG_UNBLOCK, {-status})
        os.kill(os.getpid(), -status)
    return status if status >= 0 else 128 - status
