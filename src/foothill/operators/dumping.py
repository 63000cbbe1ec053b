"""The files of dumps: tensors as NumPy's .npz, and the arguments of operators as JSON."""

import hashlib
import io
import json
import re
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from foothill import system
from foothill.errors import AclError
from foothill.findings import rules
from foothill.findings.finding import Finding, Label
from foothill.findings.site import Site
from foothill.operators.datatype import EVERYTHING, DataType, spelled, widened
from foothill.operators.descriptors import Array, View
from foothill.operators.operands import Number, Operand, cast
from foothill.operators.plan import Plan
from foothill.runtime import dumps
from foothill.runtime.access import Access, declare, judge_on_device
from foothill.runtime.dumps import Dumps
from foothill.runtime.lane import Lane, Task
from foothill.runtime.stream import Stream
from foothill.runtime.thread import Thread

VERSION = 1
_MAX_NAME_CHARACTERS = 60

Tensors = dict[str, View]  # by their keys in the archive, such as "input.self"


class Archive:
    """An .npz file in the making. Its entry `meta` is JSON that describes the others."""

    def __init__(self, **meta: object) -> None:
        self._meta = meta
        self._described: dict[str, object] = {}
        self._arrays: dict[str, Any] = {}

    def add(self, tensors: Tensors) -> None:
        """Copies them. The caller has checked that their memory exists."""
        for key, view in tensors.items():
            self._described[key], self._arrays[key] = _described(view), _loadable(view)

    def to_bytes(self) -> bytes:
        file = io.BytesIO()
        np.savez(file, meta=json.dumps({"version": VERSION, **self._meta, "tensors": self._described}), **self._arrays)
        return file.getvalue()


@dataclass(frozen=True)
class Destination:
    """Where the dumps of one task go. In a graph it runs many times, so the time is part of each file's name."""

    folder: Path
    op_type: str
    op_name: str
    stream_id: int

    @classmethod
    def of(cls, root: Path, stream: Stream, op_type: str, op_name: str) -> "Destination":
        return cls(root / str(stream.context.use.device_id), op_type, op_name, stream.id)

    def new_archive(self) -> Archive:
        return Archive(op_type=self.op_type, op_name=self.op_name)

    def path(self, task: Task) -> Path:
        names = (re.sub(r"[^\w-]", "_", each, flags=re.ASCII) for each in (self.op_type, self.op_name))
        stem = ".".join(name[:_MAX_NAME_CHARACTERS] for name in names)
        return self.folder / f"{stem}.{task.id}.{self.stream_id}.{time.time_ns() // 1000}.npz"

    def deliver(self, lane: Lane, task: Task, archive: Archive) -> None:
        try:
            lane.process.part(Dumps).deliver(self.path(task), archive.to_bytes())
        except AclError as error:
            lane.process.report(failure(task.site, error))


class Capture(Task):
    """Checks the tensors that a program names itself, and has `read` dump them."""

    def __init__(self, thread: Thread, tensors: Tensors, read: Callable[[Lane, Task], None]) -> None:
        extents = {key: view.extent for key, view in tensors.items() if view.size}
        reads = [declare(thread.process, thread.site, each, writes=False, operand=key) for key, each in extents.items()]
        super().__init__(thread.site, reads)
        self._read = read

    def judge(self, access: Access) -> Finding | None:
        return judge_on_device(access)

    def run(self, lane: Lane) -> None:
        self._read(lane, self)


def keyed(side: str, operands: Sequence[Operand]) -> Tensors:
    return {f"{side}.{each.name}": each.view for each in operands}


def record_signature(folder: Path, plan: Plan) -> None:
    """One file for each combination of types, shapes and attributes."""
    name = f"aclnn{plan.operator.name}"
    pairs = zip(plan.operator.parameters, plan.operands, strict=True)
    arguments = {parameter.name: _argument(value) for parameter, value in pairs}
    text = json.dumps({"version": VERSION, "op_type": name, "arguments": arguments}, indent=2).encode()
    dumps.write(folder / f"{name}.{hashlib.sha256(text).hexdigest()[:16]}.json", text + b"\n")


def failure(site: Site, error: AclError) -> Finding:
    """A dump that cannot be written does not stop the program."""
    return Finding(rules.API_ERROR, f"the dump of {site.callee} is lost: {error}", Label.at(site), help=error.help)


def _argument(value: object) -> object:
    if isinstance(value, list | tuple):
        return [_argument(each) for each in value]
    if isinstance(value, Number):
        return {"dtype": spelled(value.dtype), "value": _argument(value.value)}
    if isinstance(value, Operand):
        return _described(value.view)
    if isinstance(value, DataType):
        return spelled(value)
    is_json = not isinstance(value, complex | float) or (isinstance(value, float) and np.isfinite(value))
    return value if is_json else str(value)


def _described(view: View) -> dict[str, object]:
    return {"dtype": spelled(view.dtype), "format": int(view.format), "shape": view.shape, "strides": view.strides}


def _loadable(view: View) -> Array:
    """In a type that NumPy has without ml_dtypes and that holds the values exactly, or else as bytes."""
    if view.dtype.numpy_name is None:
        extent = view.extent
        return np.array(system.view(extent.start, extent.end - extent.start) if view.size else (), np.uint8)
    is_native = view.dtype in EVERYTHING and view.dtype is not DataType.BF16
    return np.array(view.array() if is_native else cast(view.array(), widened(view.dtype)))
