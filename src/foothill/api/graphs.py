"""Graph capture, conditional nodes and replay."""

from enum import IntEnum
from typing import Annotated

from foothill.abi.ctype import I32, U32, Out, PointerType
from foothill.abi.structs import Struct
from foothill.api.headers import acl_base_rt, acl_rt, seconds
from foothill.errors import AclError
from foothill.findings.finding import Label
from foothill.runtime.capture import Capture, Mode
from foothill.runtime.conditional import Branching, Condition, Conditional
from foothill.runtime.graph import Graph
from foothill.runtime.stream import Stream
from foothill.runtime.task_group import TaskGroup, Update
from foothill.runtime.thread import Thread
from foothill.status import Status

acl_rt.handle(Graph, "aclmdlRI")
acl_base_rt.handle(TaskGroup, "aclrtTaskGrp")
acl_rt.handle(Condition, "aclmdlRICondHandle")
acl_rt.enum("aclmdlRICaptureMode", "ACL_MODEL_RI_CAPTURE_MODE_", invalid=Status.RT_PARAM_INVALID)(Mode)
acl_rt.enum("aclmdlRICondTaskType", "ACL_MODEL_RI_COND_TYPE_", invalid=Status.RT_PARAM_INVALID)(Branching)


@acl_rt.enum("aclmdlRICaptureStatus", "ACL_MODEL_RI_CAPTURE_STATUS_")
class CaptureStatus(IntEnum):
    NONE = 0
    ACTIVE = 1
    INVALIDATED = 2


@acl_rt.enum("aclmdlRICondHandleFlag", "ACL_MODEL_RI_COND_HANDLE_", invalid=None)
class ConditionFlag(IntEnum):
    ASSIGN_DEFAULT = 1


@acl_rt.struct("aclmdlRICondTaskParams")
class ConditionalParams(Struct):
    handle: Condition | None
    type: Branching
    size: U32
    modelRIArray: Out[Graph] | None


def _capture_of(stream: Stream) -> Capture:
    if stream.capture is None:
        help = "begin a capture on it with aclmdlRICaptureBegin"
        raise AclError(Status.RT_STREAM_NOT_CAPTURED, "the stream is not being captured", help=help)
    return stream.capture


def own(thread: Thread, graph: Graph) -> Graph:
    if graph.context is not thread.context:
        message = "the graph belongs to another context than this thread's current one"
        raise AclError(Status.RT_MODEL_CONTEXT, message, related=[Label.at(graph.created_at, "created here")])
    return graph


@acl_rt.function("aclmdlRICaptureBegin")
def capture_begin(thread: Thread, stream: Stream, mode: Mode) -> None:
    Capture(thread, thread.stream(stream), mode)


@acl_rt.function("aclmdlRICaptureToModelRIBegin")
def capture_to_model_begin(thread: Thread, stream: Stream, model_ri: Graph, mode: Mode) -> None:
    if model_ri.parent is None:
        raise AclError(Status.RT_PARAM_INVALID, "`modelRI` is not a body from aclmdlRIAddCondTask")
    Capture(thread, thread.stream(stream), mode, model_ri)


@acl_rt.function("aclmdlRICaptureGetInfo")
def capture_get_info(
    thread: Thread, stream: Stream, status: Out[CaptureStatus] | None, model_ri: Out[Graph | None] | None
) -> None:
    if status is None and model_ri is None:
        raise AclError(Status.INVALID_PARAM, "`status` and `modelRI` are both NULL")
    capture = stream.capture
    if status:
        active = CaptureStatus.INVALIDATED if capture and capture.invalidated else CaptureStatus.ACTIVE
        status.set(active if capture else CaptureStatus.NONE)
    if model_ri:
        model_ri.set(capture.graph if capture else None)


@acl_rt.function("aclmdlRICaptureEnd")
def capture_end(thread: Thread, stream: Stream, model_ri: Out[Graph | None] | None) -> None:
    if stream.capture is None or stream.capture.graph.parent is None:  # a body's handle is known already
        if model_ri is None:
            raise AclError(Status.RT_PARAM_INVALID, "`modelRI` is NULL")
        model_ri.set(None)
    graph = _capture_of(thread.stream(stream)).end(thread, stream)
    if model_ri:
        model_ri.set(graph)


@acl_rt.function("aclmdlRICaptureThreadExchangeMode")
def capture_thread_exchange_mode(thread: Thread, mode: Out[Mode]) -> None:
    previous, thread.capture_mode = thread.capture_mode, mode.get()
    mode.set(previous)


@acl_rt.function("aclmdlRICondHandleCreate")
def cond_handle_create(
    thread: Thread, model_ri: Graph, default_launch_value: U32, flag: ConditionFlag, handle: Out[Condition]
) -> None:
    if flag not in (0, ConditionFlag.ASSIGN_DEFAULT):
        raise AclError(Status.RT_PARAM_INVALID, f"`flag` is {flag}, but must be 0 or 1")
    handle.set(Condition(thread, own(thread, model_ri), default_launch_value if flag else None))


@acl_rt.function("aclmdlRICondHandleGetCondPtr")
def cond_handle_get_cond_ptr(
    thread: Thread, handle: Condition, ptr: Out[Annotated[int, PointerType("uint64_t*")]]
) -> None:
    ptr.set(handle.cell.address)


@acl_rt.function("aclmdlRIAddCondTask")
def add_cond_task(thread: Thread, params: ConditionalParams, stream: Stream, flags: U32) -> None:
    kind, condition, bodies = params.type, params.handle, params.modelRIArray
    if flags or condition is None or bodies is None:
        message = "`flags` must be 0, and `params.handle` and `params.modelRIArray` must not be NULL"
        raise AclError(Status.RT_PARAM_INVALID, message)
    node = Conditional(thread.site, _capture_of(thread.stream(stream)).graph, condition, kind, params.size)
    stream.submit(thread, node)
    bodies.put(node.bodies)


@acl_rt.function("aclmdlRIExecuteAsync")
def execute_async(thread: Thread, model_ri: Graph, stream: Stream | None) -> None:
    own(thread, model_ri).launch(thread, thread.stream(stream))


@acl_rt.function("aclmdlRIExecute")
def execute(thread: Thread, model_ri: Graph, timeout: I32) -> None:
    limit = seconds(timeout)
    stream = own(thread, model_ri).context.graph_stream
    model_ri.launch(thread, stream)
    stream.synchronize(thread, limit)


@acl_rt.function("aclmdlRIDestroy")
def destroy(thread: Thread, model_ri: Graph) -> None:
    own(thread, model_ri).close(thread)


@acl_rt.function("aclmdlRICaptureTaskGrpBegin")
def task_group_begin(thread: Thread, stream: Stream) -> None:
    _capture_of(thread.stream(stream)).begin_group(thread, stream)


@acl_rt.function("aclmdlRICaptureTaskGrpEnd")
def task_group_end(thread: Thread, stream: Stream, handle: Out[TaskGroup]) -> None:
    handle.set(_capture_of(thread.stream(stream)).end_group(stream))


@acl_rt.function("aclmdlRICaptureTaskUpdateBegin")
def task_update_begin(thread: Thread, stream: Stream, handle: TaskGroup) -> None:
    Update(thread, thread.stream(stream), handle)


@acl_rt.function("aclmdlRICaptureTaskUpdateEnd")
def task_update_end(thread: Thread, stream: Stream) -> None:
    thread.stream(stream).refuse_if_capturing()
    if stream.update is None:
        help = "call aclmdlRICaptureTaskUpdateBegin first"
        raise AclError(Status.STREAM_TASK_GROUP_STATUS, "no update is open on the stream", help=help)
    stream.update.end(thread)
