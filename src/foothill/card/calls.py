"""One C call: the Python function runs, and its exception becomes a status, a message and a finding."""

import ctypes
import time

from foothill.abi.function import VOID, Function
from foothill.card.startup import Startup
from foothill.errors import AclError, internal_error
from foothill.findings import rules
from foothill.findings.codes import ADVICE
from foothill.findings.finding import Finding, Label
from foothill.findings.site import Dialect
from foothill.runtime.lane import Abandoned
from foothill.runtime.recording import Recording
from foothill.runtime.thread import Thread
from foothill.status import Status

_MAX_MESSAGES = 16  # kept for a thread that never asks for them


def call(thread: Thread, function: Function, words: bytes) -> int | str:
    """The result as the client wants it: a word, or text."""
    try:
        thread.process.part(Startup).read_environment(thread)
        result = function.call(thread, words)
    except Abandoned:
        raise
    except Exception as raised:
        return refuse(thread, function, raised if isinstance(raised, AclError) else internal_error(raised))
    if result is None or function.result is VOID:
        return 0
    return result if isinstance(result, str) else int.from_bytes(function.result.store(result), "little")


def recorded_call(thread: Thread, function: Function, words: bytes) -> int | str:
    timelines, start_ns, status = thread.process.machine.part(Recording).timelines, time.monotonic_ns(), 0
    assert timelines
    try:
        result = call(thread, function, words)
        if function.returns_status and isinstance(result, int):
            status = ctypes.c_int32(result).value
        return result
    finally:
        timelines.add_call(thread, function.name, start_ns, status)


def refuse(thread: Thread, function: Function, error: AclError) -> int:
    if thread.site.dialect is Dialect.PYTORCH:
        _suit_pytorch(thread, error)
    _record(thread, function, error)
    return function.code_of(error.status)[0] & 0xFFFF_FFFF if function.returns_status else 0


def _suit_pytorch(thread: Thread, error: AclError) -> None:
    thread.messages.clear()  # those of its probes, which it never fetches, would show in the next exception
    if error.status is Status.RT_MEMORY_ALLOCATION:
        error.rule = None  # its allocator finds the limit by trying, and raises an error of its own if that is final
    elif error.rule is rules.UNSUPPORTED and error.status is Status.RT_FEATURE_NOT_SUPPORT:
        error.status = Status.API_NOT_SUPPORT  # it would take the other code for a warning, and go on


def _record(thread: Thread, function: Function, error: AclError) -> None:
    if error.status.name.startswith(("RT_", "STREAM_")):
        thread.last_status = error.status
    now = time.time()
    stamp = time.strftime("%Y-%m-%d-%H:%M:%S", time.localtime(now)) + f"{now % 1:.3f}"[1:]
    solution = f"        Solution: {error.help}\n" if error.help else ""
    text = f"[PID: {thread.process.pid}] {stamp} {_heading(error.status)}: {function.name} failed: {error.message}\n"
    if len(thread.messages) < _MAX_MESSAGES:
        thread.messages.append(text + solution)
    if error.rule:
        outcome = "{} ({})".format(*function.code_of(error.status)) if function.returns_status else "NULL"
        here = Label.at(thread.site, "" if function.result is VOID else f"returns {outcome}")
        title = f"{function.name}: {error.message}"
        advice = ADVICE.get(error.status) if error.rule is rules.API_ERROR else None
        help = error.help or (advice.fix if advice else "")
        thread.process.report(Finding(error.rule, title, here, error.related, help=help))


def _heading(status: Status) -> str:
    """The title and code under which CANN files such a message."""
    if status.name.startswith("NN_"):
        return "AclNN_Parameter_Error(EZ1001)"
    if status is Status.RT_STREAM_SYNC_TIMEOUT:
        return "Execution_Error_Stream_Synchronize_Timeout(EE1002)"
    if status is Status.RT_STREAM_CONTEXT:
        return "Execution_Error_Invalid_Context(EE1010)"
    if status is Status.RT_FEATURE_NOT_SUPPORT or "CAPTURE" in status.name:
        return "Not_Supported(EE1016)"
    if status >= Status.INTERNAL_ERROR:
        return "Inner_Error(EE9999)"
    return "Invalid_Argument(EE1001)" if status.name.startswith("RT_") else "Invalid_Argument(EH0001)"
