"""What lies between an operator's two phases."""

from collections.abc import Sequence
from typing import Any

from foothill.checks.extent import Extent
from foothill.errors import AclError
from foothill.findings import rules
from foothill.findings.finding import Label
from foothill.findings.site import Site
from foothill.operators.operator import Operator
from foothill.operators.plan import Plan
from foothill.operators.run import Run
from foothill.runtime.resource import Resource
from foothill.runtime.stream import Stream
from foothill.runtime.thread import Thread
from foothill.status import Status


class Executor(Resource):
    noun = "executor"
    stale_status = Status.NN_INNER

    def __init__(self, thread: Thread, operator: Operator, arguments: Sequence[Any]) -> None:
        self.plan = Plan(operator, thread.process.machine.chip, arguments)
        super().__init__(thread.process.handles, thread.site)

    def launch(self, thread: Thread, stream: Stream | None, workspace: int, workspace_bytes: int) -> None:
        self.destroy(thread.site)  # also when the launch fails
        plan, stream = self.plan, thread.stream(stream)
        resized = [each for each in plan.outputs if each.resizes]
        if not resized and not any(each.size for each in plan.outputs):
            return
        stream.submit(thread, Run(thread, plan, Extent(workspace, min(workspace_bytes, plan.workspace_bytes))))
        if resized:
            stream.synchronize(thread)
        for output in resized:
            plan.sources[output].view = output.view.changed(storage_shape=output.shape)

    def refuse_stale(self, name: str, destroyed_at: Site) -> AclError:
        related = [Label.at(self.created_at, "created here"), Label.at(destroyed_at, "spent here")]
        return AclError(self.stale_status, "the executor is spent", rule=rules.EXECUTOR_REUSE, related=related)
