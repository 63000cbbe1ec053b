"""Task groups: kernels of a captured graph that can be replaced later."""

from __future__ import annotations

from typing import TYPE_CHECKING

from foothill.errors import AclError
from foothill.runtime.graph import Branch
from foothill.runtime.lane import Lane, Task
from foothill.runtime.resource import Resource
from foothill.runtime.stream import Stream
from foothill.status import Status

if TYPE_CHECKING:
    from foothill.runtime.thread import Thread


def require_kernel(task: Task) -> None:
    if not task.computes:
        raise AclError(Status.RT_TASK_TYPE_NOT_SUPPORT, "a task group holds only kernels and operators")


class TaskGroup(Resource):
    noun = "task group"

    def __init__(self, thread: Thread, branch: Branch) -> None:
        super().__init__(thread.process.handles, thread.site)
        self.branch = branch
        self.positions: list[int] = []
        self.updating = False
        branch.graph.on_destroy.append(self.destroy)


class Update:
    """Takes a stream's next kernels, and puts them in the group's place in that stream's order."""

    def __init__(self, thread: Thread, stream: Stream, group: TaskGroup) -> None:
        stream.refuse_if_capturing()
        if group.branch.graph.parent:
            raise AclError(Status.RT_FEATURE_NOT_SUPPORT, "the body of a conditional cannot be updated")
        if stream.update or group.updating:
            help = "call aclmdlRICaptureTaskUpdateEnd first"
            raise AclError(Status.STREAM_TASK_GROUP_STATUS, "an update is already open", help=help)
        self._stream = stream
        self._group = group
        self._tasks: list[Task] = []
        stream.update, group.updating = self, True

    def add(self, task: Task) -> None:
        require_kernel(task)
        if len(self._tasks) == len(self._group.positions):
            raise AclError(Status.RT_INTERNAL_ERROR, f"the group has only {len(self._tasks)} tasks to replace")
        self._tasks.append(task)

    def end(self, thread: Thread) -> None:
        group = self._group
        self._stream.update, group.updating = None, False
        if len(self._tasks) < len(group.positions):
            message = f"the update has {len(self._tasks)} tasks, and the group has {len(group.positions)}"
            raise AclError(Status.RT_INTERNAL_ERROR, message)
        self._stream.submit(thread, _Replace(thread, group, self._tasks))


class _Replace(Task):
    def __init__(self, thread: Thread, group: TaskGroup, tasks: list[Task]) -> None:
        super().__init__(thread.site)
        self._group = group
        self._tasks = tasks

    def run(self, lane: Lane) -> None:
        for position, task in zip(self._group.positions, self._tasks, strict=True):
            self._group.branch.tasks[position] = task
