"""Graphs that are built from persistent streams, with their labels and switches."""

import operator
from enum import IntEnum

from foothill.abi.ctype import U32, Address, Out, Size
from foothill.api.graphs import own
from foothill.api.headers import acl_base_rt, acl_rt
from foothill.errors import AclError
from foothill.runtime import control
from foothill.runtime.control import JumpLabel, LabelList
from foothill.runtime.graph import Branch, Graph
from foothill.runtime.lane import Task
from foothill.runtime.recording import note_graph
from foothill.runtime.signals import Cell
from foothill.runtime.stream import Stream
from foothill.runtime.thread import Thread
from foothill.status import Status

_STREAM_FLAGS = {"HEAD": 0, "DEFAULT": 0x7FFF_FFFF}
_COMPARISONS = operator.eq, operator.ne, operator.gt, operator.ge, operator.lt, operator.le

acl_base_rt.handle(JumpLabel, "aclrtLabel")
acl_base_rt.handle(LabelList, "aclrtLabelList")
acl_rt.macros("ACL_MODEL_STREAM_FLAG_", _STREAM_FLAGS)


@acl_rt.enum("aclrtCondition", "ACL_RT_", invalid=Status.RT_PARAM_INVALID)
class Comparison(IntEnum):
    EQUAL = 0
    NOT_EQUAL = 1
    GREATER = 2
    GREATER_OR_EQUAL = 3
    LESS = 4
    LESS_OR_EQUAL = 5


@acl_rt.enum("aclrtCompareDataType", "ACL_RT_SWITCH_", invalid=Status.RT_PARAM_INVALID)
class ComparedType(IntEnum):
    INT32 = 0
    INT64 = 1


def _require(condition: object, message: str) -> None:
    if not condition:
        raise AclError(Status.RT_PARAM_INVALID, message)


def _branch(thread: Thread, stream: Stream) -> Branch:
    if thread.stream(stream).capture:
        raise AclError(Status.RT_FEATURE_NOT_SUPPORT, "a captured graph branches with aclmdlRIAddCondTask only")
    if stream.branch is None:
        help = "bind it with aclmdlRIBindStream first"
        raise AclError(Status.RT_STREAM_MODEL, "the stream is not bound to a graph", help=help)
    return stream.branch


@acl_rt.function("aclmdlRIBuildBegin")
def build_begin(thread: Thread, model_ri: Out[Graph], flag: U32) -> None:
    _require(flag == 0, "`flag` must be 0")
    model_ri.set(Graph(thread.context, thread.site, built=True))


@acl_rt.function("aclmdlRIBindStream")
def bind_stream(thread: Thread, model_ri: Graph, stream: Stream, flag: U32) -> None:
    _require(flag in _STREAM_FLAGS.values(), "`flag` must be ACL_MODEL_STREAM_FLAG_HEAD or _DEFAULT")
    own(thread, model_ri).bind(thread.stream(stream), starts_at_launch=flag == _STREAM_FLAGS["HEAD"])


@acl_rt.function("aclmdlRIUnbindStream")
def unbind_stream(thread: Thread, model_ri: Graph, stream: Stream) -> None:
    own(thread, model_ri).unbind(stream)


@acl_rt.function("aclmdlRIEndTask")
def end_task(thread: Thread, model_ri: Graph, stream: Stream) -> None:
    own(thread, model_ri).branch_of(stream)
    stream.submit(thread, control.end(thread.site))


@acl_rt.function("aclmdlRIBuildEnd")
def build_end(thread: Thread, model_ri: Graph, reserve: Address | None) -> None:
    _require(reserve is None, "`reserve` must be NULL")
    _require(own(thread, model_ri).built, "the graph did not come from aclmdlRIBuildBegin")
    model_ri.building = False
    note_graph(model_ri)


@acl_rt.function("aclmdlRIAbort")
def abort(thread: Thread, model_ri: Graph) -> None:
    if not own(thread, model_ri).built:
        raise AclError(Status.RT_FEATURE_NOT_SUPPORT, "a captured graph cannot be aborted")
    for launch in model_ri.launches:
        launch.abort()
    thread.process.machine.scheduler.wake()


@acl_rt.function("aclrtActiveStream")
def active_stream(thread: Thread, active_stream: Stream, stream: Stream) -> None:
    target = _branch(thread, stream).graph.branch_of(active_stream)
    stream.submit(thread, control.activate(thread.site, target))


@acl_rt.function("aclrtSwitchStream")
def switch_stream(
    thread: Thread,
    left_value: Address,
    cond: Comparison,
    right_value: Address,
    data_type: ComparedType,
    true_stream: Stream,
    false_stream: Stream | None,
    stream: Stream,
) -> None:
    _require(false_stream is None, "`falseStream` must be NULL")
    target = _branch(thread, stream).graph.branch_of(true_stream)
    left, right = (Cell(thread, address, 4 << data_type) for address in (left_value, right_value))
    stream.submit(thread, control.switch(thread.site, left, _COMPARISONS[cond], right, target))


@acl_rt.function("aclrtCreateLabel")
def create_label(thread: Thread, label: Out[JumpLabel]) -> None:
    label.set(JumpLabel(thread))


@acl_rt.function("aclrtDestroyLabel")
def destroy_label(thread: Thread, label: JumpLabel) -> None:
    label.destroy(thread.site)


@acl_rt.function("aclrtSetLabel")
def set_label(thread: Thread, label: JumpLabel, stream: Stream) -> None:
    branch = _branch(thread, stream)
    if label.context is not thread.context:
        raise AclError(Status.RT_LABEL_CONTEXT, "the label belongs to another context")
    if label.place:
        raise AclError(Status.RT_INTERNAL_ERROR, "the label was already set", help="create a label for each place")
    label.place = branch, len(branch.tasks)
    stream.submit(thread, Task(thread.site))


@acl_rt.function("aclrtCreateLabelList")
def create_label_list(thread: Thread, labels: Out[JumpLabel], num: Size, label_list: Out[LabelList]) -> None:
    _require(0 < num <= 0xFFFF, f"`num` is {num}, but must be from 1 to 65535")
    label_list.set(LabelList(thread, labels.take(num)))


@acl_rt.function("aclrtDestroyLabelList")
def destroy_label_list(thread: Thread, label_list: LabelList) -> None:
    label_list.destroy(thread.site)


@acl_rt.function("aclrtSwitchLabelByIndex")
def switch_label_by_index(thread: Thread, ptr: Address, max_value: U32, label_list: LabelList, stream: Stream) -> None:
    _branch(thread, stream)
    _require(0 < max_value <= len(label_list.labels), f"`maxValue` must be from 1 to {len(label_list.labels)}")
    stream.submit(thread, control.jump(thread.site, Cell(thread, ptr, 4), label_list.labels[:max_value]))
