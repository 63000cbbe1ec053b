"""The profiler's stamps, steps and ranges, which programs leave in place when it is off."""

import itertools
import zlib
from enum import IntEnum
from typing import Annotated

from foothill.abi.ctype import (
    U16,
    U32,
    U64,
    Address,
    HandleType,
    Out,
    PointerType,
    Size,
    array,
)
from foothill.abi.structs import Struct
from foothill.api.base import Format
from foothill.api.profiler import Profiler, acl_prof, require_length
from foothill.api.refusals import at_most
from foothill.errors import AclError
from foothill.operators.datatype import DataType
from foothill.runtime import ranges
from foothill.runtime.process import Process
from foothill.runtime.ranges import Span
from foothill.runtime.resource import Resource
from foothill.runtime.stream import Stream
from foothill.runtime.thread import Thread
from foothill.status import Status

_FAILED = Status.PROFILING_FAILURE
_MAX_STAMPS = 100
_MAX_STAMP_BYTES = 127
_MAX_MARK_BYTES = 155
_MAX_DIMENSIONS = 8
_MAX_TENSORS_SHOWN = 64  # a limit of ours


class _Marks:
    """A part of a process."""

    def __init__(self, process: Process) -> None:
        self.stamps: dict[int, Stamp] = {}
        self.pushed: list[Span] = []  # as on a card, all threads share them
        self.steps = itertools.count(1)
        self.texts: dict[int, str] = {}
        self.operator: Span | None = None


class Stamp(Resource):
    noun = "stamp"
    stale_status = Status.INVALID_PARAM

    def __init__(self, thread: Thread, id: int) -> None:
        super().__init__(thread.process.handles, thread.site)
        self.id = id
        self.text = ""
        self.span: Span | None = None


StampPointer = Annotated[Stamp, HandleType("void*", kind=Stamp)]


def _marks(thread: Thread) -> _Marks:
    """While the profiler is off, calls fail without a finding."""
    if not thread.process.part(Profiler).takes_marks:
        raise AclError(_FAILED, "the profiler is off", rule=None)
    return thread.process.part(_Marks)


def _given(thread: Thread, stamp: Stamp | None, status: Status) -> Stamp:
    """NULL is what aclprofCreateStamp gives while the profiler is off."""
    if stamp is None:
        if thread.process.part(Profiler).takes_marks:
            raise AclError(status, "`stamp` is NULL")
        raise AclError(status, "the profiler is off", rule=None)
    return stamp


@acl_prof.function("aclprofCreateStamp")
def create_stamp(thread: Thread) -> StampPointer:
    stamps = _marks(thread).stamps
    id = next((each for each in range(_MAX_STAMPS) if each not in stamps), None)
    if id is None:
        raise AclError(_FAILED, f"at most {_MAX_STAMPS} stamps exist at once", help="call aclprofDestroyStamp")
    stamps[id] = Stamp(thread, id)
    return stamps[id]


@acl_prof.function("aclprofDestroyStamp", void=True)
def destroy_stamp(thread: Thread, stamp: StampPointer | None) -> None:
    if stamp:
        del thread.process.part(_Marks).stamps[stamp.id]
        stamp.destroy(thread.site)


@acl_prof.function("aclprofSetStampTraceMessage")
def set_stamp_message(
    thread: Thread, stamp: StampPointer | None, msg: Annotated[int, PointerType("const char*")] | None, msg_len: U32
) -> None:
    stamp = _given(thread, stamp, _FAILED)
    at_most(msg_len, _MAX_STAMP_BYTES, "msgLen", _FAILED)
    if msg is None:
        raise AclError(_FAILED, "`msg` is NULL")
    stamp.text = thread.process.host.read(msg, msg_len).partition(b"\0")[0].decode(errors="replace")


@acl_prof.function("aclprofMark")
def mark(thread: Thread, stamp: StampPointer | None) -> None:
    _marks(thread)
    ranges.mark(thread, _given(thread, stamp, _FAILED).text)


@acl_prof.function("aclprofMarkEx")
def mark_on_stream(thread: Thread, msg: str | None, msg_len: Size, stream: Stream | None) -> None:
    _marks(thread)
    if msg is None or stream is None:
        raise AclError(_FAILED, "`msg` and `stream` must not be NULL")
    require_length(msg, msg_len, "msgLen", range(1, _MAX_MARK_BYTES + 1), _FAILED)
    ranges.mark(thread, msg, thread.stream(stream))


@acl_prof.function("aclprofPush")
def push(thread: Thread, stamp: StampPointer | None) -> None:
    text = _given(thread, stamp, Status.INVALID_PARAM).text
    _marks(thread).pushed.append(Span(thread, text))


@acl_prof.function("aclprofPop")
def pop(thread: Thread) -> None:
    if not (pushed := _marks(thread).pushed):
        raise AclError(_FAILED, "no stamp was pushed", help="pair each aclprofPop with an aclprofPush")
    pushed.pop().end(thread)


@acl_prof.function("aclprofRangeStart")
def range_start(thread: Thread, stamp: StampPointer | None, range_id: Out[U32]) -> None:
    stamp = _given(thread, stamp, Status.INVALID_PARAM)
    _marks(thread)
    range_id.set(stamp.id)
    stamp.span = Span(thread, stamp.text)


@acl_prof.function("aclprofRangeStop")
def range_stop(thread: Thread, range_id: U32) -> None:
    stamp = _marks(thread).stamps.get(range_id)
    if stamp is None or stamp.span is None:
        help = "pass the id from aclprofRangeStart, before its stamp is destroyed"
        raise AclError(_FAILED, f"no range has the id {range_id}", help=help)
    stamp.span.end(thread)


@acl_prof.enum("aclprofStepTag", "ACL_STEP_")
class StepTag(IntEnum):
    START = 0
    END = 1


class Step(Resource):
    noun = "step"
    stale_status = Status.INVALID_PARAM

    def __init__(self, thread: Thread) -> None:
        super().__init__(thread.process.handles, thread.site)
        self.text = f"step {next(thread.process.part(_Marks).steps)}"
        self.tags: set[StepTag] = set()
        self.span: Span | None = None


acl_prof.handle(Step, "aclprofStepInfo", opaque_struct=True)


@acl_prof.function("aclprofCreateStepInfo")
def create_step(thread: Thread) -> Step:
    return Step(thread)


@acl_prof.function("aclprofDestroyStepInfo", void=True)
def destroy_step(thread: Thread, step_info: Step | None) -> None:
    if step_info:
        step_info.destroy(thread.site)


@acl_prof.function("aclprofGetStepTimestamp")
def stamp_step(thread: Thread, step_info: Step, tag: StepTag, stream: Stream | None) -> None:
    if tag in step_info.tags:
        message = f"the step already has its ACL_STEP_{tag.name}"
        raise AclError(Status.INVALID_PARAM, message, help="call aclprofCreateStepInfo for each step")
    stream = thread.stream(stream)
    step_info.tags.add(tag)
    if tag is StepTag.START:
        step_info.span = Span(thread, step_info.text, stream, "step")
    elif step_info.span:
        step_info.span.end(thread)


@acl_prof.enum("aclprofMessageType", "ACL_PROF_MESSAGE_TYPE_")
class MessageType(IntEnum):
    TENSOR_INFO = 0


# Programs older than these structs define them themselves, and say so with the macro.
acl_prof.macros("ACL_PROF_", {"TENSOR_DATA_SHAPE_LEN": _MAX_DIMENSIONS}, "{}")
acl_prof.define("#ifndef ACL_PROF_TENSOR_INFO_DEFINED\n#define ACL_PROF_TENSOR_INFO_DEFINED")
acl_prof.macros("ACL_PROF_", {"EVENT_ATTR_VERSION": 1}, "{}")


@acl_prof.struct("aclprofTensor")
class Tensor(Struct):
    type: U32  # 1 for an output
    format: U32
    dataType: U32
    shapeDim: U32
    shape: Annotated[list[int], array(U32, _MAX_DIMENSIONS)]


@acl_prof.struct("aclprofTensorInfo")
class TensorInfo(Struct):
    opNameId: U64
    opTypeId: U64
    resv: U32
    tensorNum: U32
    kernelType: U32
    blockNums: U32
    stream: Address | None
    tensors: Out[Tensor] | None


@acl_prof.struct("")
class Message(Struct):
    is_union = True
    tensorInfo: Out[TensorInfo]


@acl_prof.struct("aclprofEventAttributes")
class Attributes(Struct):
    version: U16
    size: U16
    messageType: U32
    message: Message


acl_prof.define("#endif")


@acl_prof.function("aclprofStr2Id")
def text_to_id(thread: Thread, message: str) -> U64:
    id = zlib.crc32(message.encode(errors="surrogateescape"))
    thread.process.part(_Marks).texts[id] = message
    return id


def _name(members: type[IntEnum], value: int) -> str:
    return next((each.name for each in members if each == value), str(value))


@acl_prof.function("aclprofRangePushEx")
def push_operator(thread: Thread, attr: Out[Attributes]) -> None:
    """Describes the operator that is launched before the next aclprofRangePop."""
    attributes, marks = attr.get(), thread.process.part(_Marks)
    if attributes.messageType != MessageType.TENSOR_INFO:
        raise AclError(_FAILED, f"`attr.messageType` is {attributes.messageType}, but must be 0")
    info = attributes.message.tensorInfo.get()
    details = {"type": marks.texts.get(info.opTypeId, ""), "blocks": str(info.blockNums)}
    for index, tensor in enumerate(info.tensors.take(min(info.tensorNum, _MAX_TENSORS_SHOWN)) if info.tensors else []):
        layout = f"{_name(DataType, tensor.dataType)} {_name(Format, tensor.format)}"
        details[f"tensor {index}"] = (
            f"{'output' if tensor.type else 'input'} {layout} {tensor.shape[: tensor.shapeDim]}"
        )
    marks.operator = Span(thread, marks.texts.get(info.opNameId, "operator"), domain="operator", details=details)


@acl_prof.function("aclprofRangePop")
def pop_operator(thread: Thread) -> None:
    if (span := thread.process.part(_Marks).operator) is None:
        raise AclError(Status.INVALID_PARAM, "no range was pushed", help="call aclprofRangePushEx first")
    span.end(thread)
