"""Initialization, and the errors that a thread can ask about."""

import json
from enum import IntEnum
from pathlib import Path

from foothill.abi.ctype import U64, Out, ThreadText
from foothill.api.headers import ErrorCode, acl_rt
from foothill.errors import AclError, unsupported
from foothill.runtime.thread import Thread
from foothill.status import Status

_MAX_CONFIG_BYTES = 10 << 20
_UNSUPPORTED_SECTIONS = ("dump", "profiler", "defaultDevice")

acl_rt.macros("ACL_", {"MAJOR_VERSION": 1, "MINOR_VERSION": 17, "PATCH_VERSION": 0}, "{}")


@acl_rt.function("aclInit")
def init(thread: Thread, config_path: str | None) -> None:
    process = thread.process
    if process.init_count:
        process.init_count += 1
        raise AclError(Status.REPEAT_INITIALIZE, "ACL is already initialized", help="call aclInit once a process")
    config = _read_config(thread, config_path) if config_path else b""
    if process.init_config not in (None, config):
        raise AclError(Status.INVALID_PARAM, "the configuration differs from the one of the first aclInit")
    process.init_count, process.init_config, process.finalized = 1, config, False


def _read_config(thread: Thread, name: str) -> bytes:
    path = Path(f"/proc/{thread.process.pid}/cwd", name)
    try:
        if not path.is_file() or path.stat().st_size > _MAX_CONFIG_BYTES:
            raise AclError(Status.INVALID_FILE, f"{name} is not a file of at most {_MAX_CONFIG_BYTES >> 20} MiB")
        text = path.read_bytes()
        config = json.loads(text) if text.strip() else {}
    except OSError as error:
        raise AclError(Status.INVALID_FILE, f"cannot read {name}: {error.strerror}") from None
    except (ValueError, RecursionError) as error:
        raise AclError(Status.PARSE_FILE, f"{name} is not valid JSON: {error}") from None
    for section in _UNSUPPORTED_SECTIONS:
        if isinstance(config, dict) and config.get(section):
            raise unsupported(f'the "{section}" section of {name}')
    return text


@acl_rt.function("aclFinalize")
def finalize(thread: Thread) -> None:
    if thread.process.finalized:
        raise AclError(Status.REPEAT_FINALIZE, "ACL is already finalized", help="call aclFinalize once")
    thread.process.init_count, thread.process.finalized = 0, True


@acl_rt.function("aclFinalizeReference")
def finalize_reference(thread: Thread, ref_count: Out[U64] | None) -> None:
    process = thread.process
    if ref_count:
        ref_count.set(max(0, process.init_count - 1))
    if process.init_count == 0:
        raise AclError(Status.REPEAT_FINALIZE, "ACL is not initialized", help="match each call with an aclInit")
    process.init_count -= 1
    process.finalized = process.init_count == 0


@acl_rt.function("aclGetRecentErrMsg")
def get_recent_err_msg(thread: Thread) -> ThreadText | None:
    """This thread's error messages since the last call, or NULL."""
    text = "".join(thread.messages)
    thread.messages.clear()
    return text or None


@acl_rt.enum("aclrtLastErrLevel", "ACL_RT_")
class LastErrorLevel(IntEnum):
    THREAD_LEVEL = 0


@acl_rt.function("aclrtPeekAtLastError")
def peek_at_last_error(thread: Thread, level: LastErrorLevel) -> ErrorCode:
    return thread.last_status


@acl_rt.function("aclrtGetLastError")
def get_last_error(thread: Thread, level: LastErrorLevel) -> ErrorCode:
    status, thread.last_status = thread.last_status, 0
    return status
