"""What a graph can be asked, and told, once it exists: its name, its tasks, and its debug dumps."""

import json
from collections.abc import Sequence
from enum import IntEnum
from pathlib import Path
from typing import TypeVar

from foothill.abi.ctype import U32, Address, Char, Out, Ref
from foothill.api.callbacks import CallbackFunction
from foothill.api.graphs import own
from foothill.api.headers import acl_base_rt, acl_rt
from foothill.api.refusals import switch
from foothill.errors import AclError
from foothill.findings.site import locate
from foothill.runtime import event, signals
from foothill.runtime.graph import Branch, Graph
from foothill.runtime.lane import Task
from foothill.runtime.process import Process
from foothill.runtime.recording import note_graph
from foothill.runtime.resource import Resource
from foothill.runtime.stream import Stream, StreamFlag
from foothill.runtime.thread import Thread
from foothill.status import Status

T = TypeVar("T")

acl_rt.macros("ACL_MDLRI_DEBUG_JSON_PRINT_", {"SUMMARY": 0, "VERBOSE": 1}, "{:#x}UL")


@acl_rt.enum("aclmdlRITaskType", "ACL_MODEL_RI_TASK_")
class TaskType(IntEnum):
    DEFAULT = 0
    KERNEL = 1
    EVENT_RECORD = 2
    EVENT_WAIT = 3
    EVENT_RESET = 4
    VALUE_WRITE = 5
    VALUE_WAIT = 6


_TYPES: dict[type[Task], TaskType] = {
    event.Record: TaskType.EVENT_RECORD,
    event.Wait: TaskType.EVENT_WAIT,
    signals.WriteValue: TaskType.VALUE_WRITE,
    signals.AwaitValue: TaskType.VALUE_WAIT,
}
_EVENT_CALLS = {"aclrtRecordEvent": 2, "aclrtStreamWaitEvent": 3, "aclrtResetEvent": 4}


def _type_of(task: Task) -> TaskType:
    if task.computes:
        return TaskType.KERNEL
    by_call = (TaskType(value) for name, value in _EVENT_CALLS.items() if task.site.callee.startswith(name))
    return _TYPES.get(type(task)) or next(by_call, TaskType.DEFAULT)


class Node(Resource):
    """One place in a graph."""

    noun = "graph task"

    def __init__(self, thread: Thread, branch: Branch, position: int) -> None:
        super().__init__(thread.process.handles, thread.site)
        self.branch = branch
        self.position = position
        branch.graph.on_destroy.append(self.destroy)

    @property
    def task(self) -> Task:
        return self.branch.tasks[self.position]


acl_base_rt.handle(Node, "aclmdlRITask")


class _Views:
    """The handles through which a process looks into its graphs, and the changes that await an update."""

    def __init__(self, process: Process) -> None:
        self.streams: dict[Branch, Stream] = {}
        self.nodes: dict[tuple[Branch, int], Node] = {}
        self.changes: dict[Node, Task] = {}

    def stream(self, thread: Thread, branch: Branch) -> Stream:
        """A captured graph has streams of its own: those that were captured are free again."""
        if branch.graph.built:
            return branch.stream
        if branch not in self.streams:
            stream = self.streams[branch] = Stream(branch.graph.context, thread.site, StreamFlag.PERSISTENT)
            stream.branch = branch
            branch.graph.on_destroy.append(lambda site: self.streams.pop(branch).discard(site))
        return self.streams[branch]

    def node(self, thread: Thread, branch: Branch, position: int) -> Node:
        if (branch, position) not in self.nodes:
            self.nodes[branch, position] = Node(thread, branch, position)
            branch.graph.on_destroy.append(lambda _: self._forget(branch, position))
        return self.nodes[branch, position]

    def _forget(self, branch: Branch, position: int) -> None:
        self.changes.pop(self.nodes.pop((branch, position)), None)


def _fill(array: Ref[T] | None, count: Out[U32], values: Sequence[T]) -> None:
    """Without an array, the caller only asks how many there are."""
    room = count.get() if array else len(values)
    if array:
        array.put(values[:room])
    count.set(min(room, len(values)))
    if room < len(values):
        raise AclError(Status.RT_INSUFFICIENT_INPUT_ARRAY, f"there are {len(values)}, and the array holds {room}")


@acl_rt.function("aclmdlRIGetId")
def get_id(thread: Thread, model_ri: Graph, model_ri_id: Out[U32]) -> None:
    model_ri_id.set(model_ri.id)


@acl_rt.function("aclmdlRISetName")
def set_name(thread: Thread, model_ri: Graph, name: str) -> None:
    own(thread, model_ri).name = name
    note_graph(model_ri)


@acl_rt.function("aclmdlRIGetName")
def get_name(thread: Thread, model_ri: Graph, max_len: U32, name: Out[Char]) -> None:
    name.put_text(own(thread, model_ri).name, max_len)


@acl_rt.function("aclmdlRIDestroyRegisterCallback")
def register_destroy_callback(
    thread: Thread, model_ri: Graph, func: CallbackFunction, user_data: Address | None
) -> None:
    if func in model_ri.farewells:
        raise AclError(Status.RT_PARAM_INVALID, "the function is already registered for this graph")
    model_ri.farewells[func] = user_data or 0


@acl_rt.function("aclmdlRIDestroyUnregisterCallback")
def unregister_destroy_callback(thread: Thread, model_ri: Graph, func: CallbackFunction) -> None:
    if model_ri.farewells.pop(func, None) is None:
        raise AclError(Status.RT_PARAM_INVALID, "the function is not registered for this graph")


@acl_rt.function("aclmdlRIGetStreams")
def get_streams(thread: Thread, model_ri: Graph, streams: Out[Stream] | None, num_streams: Out[U32]) -> None:
    views = thread.process.part(_Views)
    _fill(streams, num_streams, [views.stream(thread, branch) for branch in model_ri.branches])


@acl_rt.function("aclmdlRIGetTasksByStream")
def get_tasks_by_stream(thread: Thread, stream: Stream, tasks: Out[Node] | None, num_tasks: Out[U32]) -> None:
    if (branch := stream.branch) is None:
        raise AclError(Status.RT_PARAM_INVALID, "the stream is no graph's", help="take it from aclmdlRIGetStreams")
    views = thread.process.part(_Views)
    _fill(tasks, num_tasks, [views.node(thread, branch, position) for position in range(len(branch.tasks))])


@acl_rt.function("aclmdlRITaskGetType")
def task_get_type(thread: Thread, task: Node, type: Out[TaskType]) -> None:
    type.set(_type_of(task.task))


@acl_rt.function("aclmdlRITaskGetSeqId")
def task_get_seq_id(thread: Thread, task: Node, id: Out[U32]) -> None:
    """The task's place among all of its graph, in the order of their submission."""
    id.set(sum(each.serial < task.task.serial for branch in task.branch.graph.branches for each in branch.tasks))


@acl_rt.function("aclmdlRITaskDisable")
def task_disable(thread: Thread, task: Node) -> None:
    """It takes effect with aclmdlRIUpdate."""
    thread.process.part(_Views).changes[task] = _Disabled(task.task)


class _Disabled(Task):
    def __init__(self, original: Task) -> None:
        super().__init__(original.site)
        self.id, self.serial, self.computes = original.id, original.serial, original.computes

    @property
    def title(self) -> str:
        return f"{self.site.callee} (disabled)"


@acl_rt.function("aclmdlRIUpdate")
def update(thread: Thread, model_ri: Graph) -> None:
    own(thread, model_ri).require_finished_root("updated")
    if model_ri.launches:
        raise AclError(Status.RT_MODEL_RUNNING, "the graph is running", help="synchronize its stream first")
    changes = thread.process.part(_Views).changes
    for node in [node for node in changes if node.branch.graph is model_ri]:
        node.branch.tasks[node.position] = changes.pop(node)
    note_graph(model_ri)


def _dump(graph: Graph, *, verbose: bool) -> list[dict[str, object]]:
    """Trace events, one row for each stream. A task's place in its stream stands in for time."""
    events: list[dict[str, object]] = []
    for member in graph.family():
        for branch in member.branches:
            for position, task in enumerate(branch.tasks):
                details: dict[str, object] = {"Model Id": member.id, "Stream Id": branch.stream.id, "Task Id": task.id}
                details["Task Type"] = _type_of(task).name
                if verbose:
                    where = locate(task.site)
                    details |= {
                        "Source": f"{where.path}:{where.line}",
                        "Accesses": [each.action for each in task.accesses],
                    }
                place = {
                    "pid": f"{member.id} aclGraph",
                    "tid": f"stream{branch.stream.id}",
                    "ts": 10 * position,
                    "dur": 9.5,
                }
                events.append({"name": task.site.callee or "kernel", "ph": "X", **place, "args": details})
    return events


@acl_rt.function("aclmdlRIDebugJsonPrint")
def debug_json_print(thread: Thread, model_ri: Graph, path: str, flags: U32) -> None:
    verbose = switch(flags, "flags")
    target = Path(f"/proc/{thread.process.pid}/cwd", path)
    try:
        if target.exists() and not target.is_file():
            raise AclError(Status.RT_PARAM_INVALID, f"{path} is not a regular file")
        target.write_text(json.dumps(_dump(model_ri, verbose=verbose), indent=1) + "\n")
    except OSError as error:
        raise AclError(Status.RT_PARAM_INVALID, f"cannot write {path}: {error.strerror}") from None


@acl_rt.function("aclmdlRIDebugPrint")
def debug_print(thread: Thread, model_ri: Graph) -> None:
    """A card writes this to its log. Here it goes where findings go."""
    rows = [f"foothill: {event['name']} {json.dumps(event['args'])}" for event in _dump(model_ri, verbose=False)]
    thread.process.reporter.say("\n".join(rows or [f"foothill: graph {model_ri.id} is empty"]))
