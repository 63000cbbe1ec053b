"""The program's own entries in CANN's log."""

import contextlib
import os
import time
from enum import IntEnum

from foothill.abi.ctype import U32, Formatted
from foothill.api.headers import acl_base_rt
from foothill.runtime.environment import client_path, getenv
from foothill.runtime.process import Process
from foothill.runtime.thread import Thread

_MAX_ENTRY_BYTES = 1023


@acl_base_rt.enum("aclLogLevel", "ACL_")
class LogLevel(IntEnum):
    DEBUG = 0
    INFO = 1
    WARNING = 2
    ERROR = 3


acl_base_rt.define(
    "#define ACL_APP_LOG(level, fmt, ...) aclAppLog(level, __FUNCTION__, __FILE__, __LINE__, fmt, ##__VA_ARGS__)"
)


class _LogFile:
    """A part of a process."""

    def __init__(self, process: Process) -> None:
        self.name = f"plog-{process.pid}_{time.strftime('%Y%m%d%H%M%S')}000.log"


@acl_base_rt.function("aclAppLog", void=True)
def app_log(
    thread: Thread, log_level: LogLevel, func: str | None, file: str | None, line: U32, fmt: Formatted | None
) -> None:
    least = getenv(thread, "ASCEND_GLOBAL_LOG_LEVEL") or ""
    if func is None or file is None or fmt is None:
        return
    if log_level < (int(least) if least in ("0", "1", "2", "3", "4") else LogLevel.ERROR):
        return
    now = time.time()
    stamp = time.strftime("%Y-%m-%d-%H:%M:%S", time.localtime(now)) + f"{now % 1:.3f}"[1:]
    heading = f"[{log_level.name}] APP({thread.process.pid}):{stamp} "
    entry = heading.encode() + os.fsencode(f'{thread.id} {func}:{file}:{line}: "{fmt}"')[:_MAX_ENTRY_BYTES] + b"\n"
    if getenv(thread, "ASCEND_SLOG_PRINT_TO_STDOUT") == "1":
        thread.output.append(entry)
        return
    root = getenv(thread, "ASCEND_PROCESS_LOG_PATH") or f"{getenv(thread, 'HOME') or '.'}/ascend/log"
    directory = client_path(thread, root) / "debug/plog"
    with contextlib.suppress(OSError):  # logging has no way to fail
        directory.mkdir(parents=True, exist_ok=True)
        with (directory / thread.process.part(_LogFile).name).open("ab") as log:
            log.write(entry)
