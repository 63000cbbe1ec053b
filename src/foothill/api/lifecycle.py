"""Initialization, and the errors that a thread can ask about."""

import ctypes
import json
import re
from collections import defaultdict
from enum import IntEnum
from typing import Annotated, Any

from foothill.abi.ctype import U64, Address, Out, ThreadText
from foothill.api.headers import ErrorCode, acl_rt
from foothill.errors import AclError, unsupported
from foothill.findings import rules
from foothill.findings.site import Dialect
from foothill.runtime.dumps import Dumps
from foothill.runtime.environment import client_path, lent
from foothill.runtime.process import Process
from foothill.runtime.thread import Thread
from foothill.status import Status

_MAX_CONFIG_BYTES = 10 << 20


@acl_rt.enum("aclRegisterCallbackType", "ACL_REG_TYPE_ACL_", invalid=None)
class Module(IntEnum):
    """Whose callback it is. Each of CANN's own modules has one, and programs register theirs as OTHER."""

    MODEL = 0
    OP_EXECUTOR = 1
    OP_CBLAS = 2
    OP_COMPILER = 3
    TDT_CHANNEL = 4
    TDT_QUEUE = 5
    DVPP = 6
    RETR = 7
    ACL_REG_TYPE_OTHER = 0xFFFF


_INIT_CALLBACK = acl_rt.callback("aclInitCallbackFunc", "aclError", "const char* configStr, size_t len, void* userData")
_FINALIZE_CALLBACK = acl_rt.callback("aclFinalizeCallbackFunc", "aclError", "void* userData")
InitCallback = Annotated[int, _INIT_CALLBACK]
FinalizeCallback = Annotated[int, _FINALIZE_CALLBACK]


class _Callbacks:
    def __init__(self) -> None:
        self._entries: defaultdict[int, list[tuple[int, int]]] = defaultdict(list)

    def add(self, module: Module, function: int, user_data: int) -> None:
        if module is not Module.ACL_REG_TYPE_OTHER and self._entries[module]:
            message = "this type of callback is already registered"
            raise AclError(Status.INTERNAL_ERROR, message, help="use ACL_REG_TYPE_OTHER, which takes any number")
        self._entries[module].append((function, user_data))

    def remove(self, module: Module, function: int) -> None:
        entry = next((each for each in self._entries[module] if each[0] == function), None)
        if entry is None:
            raise AclError(Status.INTERNAL_ERROR, "the callback is not registered under this type")
        self._entries[module].remove(entry)

    def notify(self, thread: Thread, modules: list[Module], *arguments: int) -> None:
        """Stops at the first callback that fails, whose status becomes the call's."""
        for function, user_data in [entry for module in modules for entry in self._entries[module]]:
            if code := ctypes.c_int32(thread.invoke(function, *arguments, user_data)).value:
                raise AclError(Status(code), f"a callback returned {code}", help="see why the callback failed")


class _Hooks:
    """A part of a process."""

    def __init__(self, process: Process) -> None:
        self.init = _Callbacks()
        self.finalize = _Callbacks()


@acl_rt.function("aclInit")
def init(thread: Thread, config_path: str | None) -> None:
    process = thread.process
    if process.init_count:
        process.init_count += 1
        rule = None if thread.site.dialect in (Dialect.PYTORCH, Dialect.PYASC) else rules.API_ERROR  # they expect it
        help = "call aclInit once a process"
        raise AclError(Status.REPEAT_INITIALIZE, "ACL is already initialized", help=help, rule=rule)
    text, config = read_config(thread, config_path) if config_path else (b"", {})
    if process.init_config not in (None, text):
        raise AclError(Status.INVALID_PARAM, "the configuration differs from the one of the first aclInit")
    process.devices.default_id = _default_device(process, config.get("defaultDevice"))
    process.part(Dumps).configure(thread, config.get("dump", {}))
    modules = [Module.MODEL, *[Module.OP_EXECUTOR] * bool(config_path), Module.DVPP, Module.ACL_REG_TYPE_OTHER]
    # Counted first, since other threads run while the callbacks do.
    process.init_count = 1
    try:
        with lent(thread, text) as address:
            process.part(_Hooks).init.notify(thread, modules, address, len(text))
    except AclError:
        process.init_count = 0
        raise
    process.init_config, process.finalized = text, False


def read_config(thread: Thread, name: str) -> tuple[bytes, dict[str, Any]]:
    path = client_path(thread, name)
    try:
        if not path.is_file() or path.stat().st_size > _MAX_CONFIG_BYTES:
            raise AclError(Status.INVALID_FILE, f"{name} is not a file of at most {_MAX_CONFIG_BYTES >> 20} MiB")
        text = path.read_bytes()
        config = json.loads(text) if text.strip() else {}
    except OSError as error:
        raise AclError(Status.INVALID_FILE, f"cannot read {name}: {error.strerror}") from None
    except (ValueError, RecursionError) as error:
        raise AclError(Status.PARSE_FILE, f"{name} is not valid JSON: {error}") from None
    config = config if isinstance(config, dict) else {}
    if config.get("profiler"):
        raise unsupported(f'the "profiler" section of {name}')
    return text, config


def _default_device(process: Process, section: object) -> int | None:
    if not isinstance(section, dict) or "default_device" not in section:
        return None
    value = section["default_device"]
    if not isinstance(value, str) or not re.fullmatch("0|[1-9][0-9]{0,8}", value):
        message = f'"default_device" is {json.dumps(value)[:40]}'
        raise AclError(Status.FAILURE, message, help='give a device id in quotes, as in "default_device": "0"')
    process.devices.device(int(value))
    return int(value)


@acl_rt.function("aclFinalize")
def finalize(thread: Thread) -> None:
    process = thread.process
    if process.finalized:
        raise AclError(Status.REPEAT_FINALIZE, "ACL is already finalized", help="call aclFinalize once")
    process.part(_Hooks).finalize.notify(
        thread, [Module.OP_COMPILER, Module.MODEL, Module.DVPP, Module.ACL_REG_TYPE_OTHER]
    )
    process.init_count, process.finalized, process.devices.default_id = 0, True, None
    process.part(Dumps).stop()


@acl_rt.function("aclFinalizeReference")
def finalize_reference(thread: Thread, ref_count: Out[U64] | None) -> None:
    process = thread.process
    if ref_count:
        ref_count.set(max(0, process.init_count - 1))
    if process.init_count == 0:
        raise AclError(Status.REPEAT_FINALIZE, "ACL is not initialized", help="match each call with an aclInit")
    if process.init_count == 1:
        finalize(thread)
    else:
        process.init_count -= 1


@acl_rt.function("aclInitCallbackRegister")
def register_init_callback(thread: Thread, type: Module, cb_func: InitCallback, user_data: Address | None) -> None:
    """After aclInit, the callback also runs at once."""
    process = thread.process
    process.part(_Hooks).init.add(type, cb_func, user_data or 0)
    if process.init_count and process.init_config is not None:
        with lent(thread, process.init_config) as address:
            thread.invoke(cb_func, address, len(process.init_config), user_data or 0)


@acl_rt.function("aclInitCallbackUnRegister")
def unregister_init_callback(thread: Thread, type: Module, cb_func: InitCallback) -> None:
    thread.process.part(_Hooks).init.remove(type, cb_func)


@acl_rt.function("aclFinalizeCallbackRegister")
def register_finalize_callback(
    thread: Thread, type: Module, cb_func: FinalizeCallback, user_data: Address | None
) -> None:
    thread.process.part(_Hooks).finalize.add(type, cb_func, user_data or 0)


@acl_rt.function("aclFinalizeCallbackUnRegister")
def unregister_finalize_callback(thread: Thread, type: Module, cb_func: FinalizeCallback) -> None:
    thread.process.part(_Hooks).finalize.remove(type, cb_func)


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
