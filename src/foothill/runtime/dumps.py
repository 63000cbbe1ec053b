"""What a process has asked to have dumped, and where the files go."""

import contextlib
import itertools
import json
import os
import struct
import time
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from foothill.errors import AclError, unsupported
from foothill.runtime.environment import client_path, getenv, lent
from foothill.runtime.process import Process
from foothill.runtime.service import ServiceThread
from foothill.runtime.thread import Thread
from foothill.status import Status

MAX_PATH_BYTES = 4096
_CHUNK = struct.Struct(f"<{MAX_PATH_BYTES}sIIqi")  # acldumpChunk up to its data
_CHUNK_PADDING = 4  # which the length that the callback gets includes
_MAX_CHUNK_BYTES = 1 << 20

_SWITCH = ("off", "on")
_EXCEPTION_SCENES = ("lite_exception", "aic_err_brief_dump", "aic_err_norm_dump")
_CHOICES = {  # each with its default first
    "dump_mode": ("output", "input", "all"),
    "dump_op_switch": _SWITCH,
    "dump_debug": _SWITCH,
    "dump_data": ("tensor", "stats"),
    "dump_level": ("all", "op", "kernel"),  # all alike, since an operator is one kernel here
    "dump_scene": ("", *_EXCEPTION_SCENES, "aic_err_detail_dump", "watcher"),
}
_UNBUILT_CHOICES = {"dump_debug": ("on",), "dump_data": ("stats",), "dump_scene": ("aic_err_detail_dump", "watcher")}
_UNBUILT_KEYS = ("dump_step", "dump_stats", "dump_kernel_data")


@dataclass(frozen=True)
class TensorDump:
    root: Path
    inputs: bool
    outputs: bool


class Dumps:
    """A part of a process."""

    def __init__(self, process: Process) -> None:
        self._process = process
        self.initialized = False  # by aclmdlInitDump
        self.tensors: TensorDump | None = None
        self.exception_root: Path | None = None
        self.signatures: Path | None = None  # the folder of aclopStartDumpArgs
        self.callback: int | None = None
        self.serials = itertools.count()

    def configure(self, thread: Thread, section: object) -> None:
        """Takes the "dump" section of a configuration file."""
        if not isinstance(section, dict):
            raise _invalid('"dump" must be an object')
        choices = {key: _choice(section, key) for key in _CHOICES}
        path, models = section.get("dump_path", ""), section.get("dump_list", [])
        if not isinstance(path, str) or "\0" in path or not isinstance(models, list):
            raise _invalid('"dump_path" must be a path, and "dump_list" an array')
        for key in _UNBUILT_KEYS:
            if section.get(key):
                raise unsupported(f'"{key}" in a dump configuration')
        if any(models):
            raise unsupported('a "dump_list" that selects models or layers')
        if choices["dump_scene"]:
            if choices["dump_op_switch"] == "on":
                raise _invalid('"dump_scene" and "dump_op_switch" exclude each other')
            path = getenv(thread, "NPU_COLLECT_PATH") or getenv(thread, "ASCEND_WORK_PATH") or path
            self.exception_root = resolved(thread, path) / "extra-info/data-dump"
        elif models or choices["dump_op_switch"] == "on":
            root, mode = resolved(thread, path), choices["dump_mode"]
            if not path or not os.access(f"{root}/.", os.W_OK):
                raise _invalid(f'"dump_path" is {json.dumps(path)[:200]}, which is no folder that can be written')
            self.tensors = TensorDump(root / time.strftime("%Y%m%d%H%M%S"), mode != "output", mode != "input")

    def stop(self) -> None:
        self.initialized, self.tensors, self.exception_root = False, None, None

    def deliver(self, path: Path, content: bytes) -> None:
        """Hands a dump of tensors to the program's callback if it has one, and else writes it."""
        if self.callback is None:
            return write(path, content)

        def hand_over(thread: Thread) -> None:
            name = os.fsencode(path)[: MAX_PATH_BYTES - 1]
            for start in range(0, len(content), _MAX_CHUNK_BYTES):
                data = content[start : start + _MAX_CHUNK_BYTES]
                is_last = start + len(data) == len(content)
                chunk = _CHUNK.pack(name, len(data), is_last, -1, 0) + data + bytes(_CHUNK_PADDING)
                with lent(thread, chunk) as address:
                    if self.callback:
                        thread.invoke(self.callback, address, len(chunk))

        return self._process.part(ServiceThread).run(hand_over)


def resolved(thread: Thread, path: str) -> Path:
    """Absolute, since the program may change its directory."""
    return Path(os.path.realpath(client_path(thread, path)))


def make_folder(path: Path) -> Path:
    try:
        path.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise _unwritable(path, error) from None
    return path


def write(path: Path, content: bytes) -> None:
    """Leaves an existing file alone: a name stands for its content, or has the time in it."""
    make_folder(path.parent)
    try:
        with contextlib.suppress(FileExistsError), path.open("xb") as file:
            file.write(content)
    except OSError as error:
        raise _unwritable(path, error) from None


def _choice(section: Mapping[str, object], key: str) -> str:
    choices = _CHOICES[key]
    value = section.get(key, choices[0])
    if not isinstance(value, str) or value not in choices:
        raise _invalid(f'"{key}" is {json.dumps(value)[:40]}, but must be one of {", ".join(filter(None, choices))}')
    if value in _UNBUILT_CHOICES.get(key, ()):
        raise unsupported(f'"{key}": "{value}" in a dump configuration')
    return value


def _invalid(message: str) -> AclError:
    return AclError(Status.INVALID_DUMP_CONFIG, message, help='correct the "dump" section of the configuration')


def _unwritable(path: Path, error: OSError) -> AclError:
    return AclError(Status.FAILURE, f"cannot write {path}: {error.strerror}", help="check the dump's folder")
