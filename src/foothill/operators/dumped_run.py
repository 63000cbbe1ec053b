"""An operator whose tensors are dumped: each time that it runs, or when it faults."""

from foothill.checks.extent import Extent
from foothill.errors import AclError
from foothill.operators.dumping import Destination, failure, keyed, record_signature
from foothill.operators.plan import Plan
from foothill.operators.run import Run
from foothill.runtime import dumps
from foothill.runtime.dumps import Dumps, TensorDump
from foothill.runtime.lane import Lane, Task
from foothill.runtime.process import Process
from foothill.runtime.stream import Stream
from foothill.runtime.thread import Thread


def task_for(thread: Thread, stream: Stream, plan: Plan, workspace: Extent) -> Run:
    """The settings at the launch decide."""
    asked = thread.process.part(Dumps)
    if asked.signatures:
        try:
            record_signature(asked.signatures, plan)
        except AclError as error:
            thread.process.report(failure(thread.site, error))
    if asked.exception_root:
        thread.process.part(_FaultDumps)
    if asked.tensors is None:
        return Run(thread, plan, workspace)
    name = f"aclnn{plan.operator.name}"
    destination = Destination.of(asked.tensors.root, stream, name, f"{name}_{next(asked.serials)}")
    return _DumpedRun(thread, plan, workspace, asked.tensors, destination)


class _DumpedRun(Run):
    def __init__(
        self, thread: Thread, plan: Plan, workspace: Extent, asked: TensorDump, destination: Destination
    ) -> None:
        super().__init__(thread, plan, workspace)
        self.brief = False  # a callback may take the dump
        self._asked = asked
        self._destination = destination

    def run(self, lane: Lane) -> None:
        archive = self._destination.new_archive()
        if self._asked.inputs:
            archive.add(keyed("input", self.plan.inputs))
        super().run(lane)
        if self._asked.outputs:
            archive.add(keyed("output", self.plan.outputs))
        self._destination.deliver(lane, self, archive)


class _FaultDumps:
    """A part of a process."""

    def __init__(self, process: Process) -> None:
        self._process = process
        process.on_fault.append(self._dump)

    def _dump(self, stream: Stream, task: Task, error: AclError) -> None:
        root = self._process.part(Dumps).exception_root
        if root is None or not isinstance(task, Run):
            return
        unreachable = {access.operand for access in task.accesses if task.judge(access)}
        destination = Destination.of(root, stream, "exception_info", f"aclnn{task.plan.operator.name}")
        archive = destination.new_archive()
        for side, operands in ("input", task.plan.inputs), ("output", task.plan.outputs):
            archive.add(keyed(side, [each for each in operands if each.name not in unreachable]))
        try:
            dumps.write(destination.path(task), archive.to_bytes())
        except AclError as lost:
            self._process.report(failure(task.site, lost))
