"""What lies between an operator's two phases."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from foothill.checks.extent import Extent
from foothill.errors import AclError
from foothill.findings import rules
from foothill.findings.finding import Finding, Label
from foothill.findings.site import Site
from foothill.operators.descriptors import DescriptorList, Tensor
from foothill.operators.dumped_run import task_for
from foothill.operators.operator import Operator
from foothill.operators.plan import Plan
from foothill.runtime.resource import Resource
from foothill.runtime.stream import Stream
from foothill.runtime.thread import Thread
from foothill.status import Status


class Executor(Resource):
    """That of a hand-written operator takes its addresses from the descriptors. A generated one keeps its own."""

    noun = "executor"
    stale_status = Status.NN_INNER

    def __init__(self, thread: Thread, operator: Operator, arguments: Sequence[Any]) -> None:
        for at, value in enumerate(arguments):
            if isinstance(value, DescriptorList):
                value.require_live_items(operator.c_parameters[at].name)
        self.operator = operator
        self.plan = Plan(operator, thread.process.machine.chip, arguments)
        self.repeatable = False
        self._arguments = arguments
        self._views = dict(self.plan.views)
        for output in self.plan.outputs:
            if output.new_view:
                self.plan.sources[output].view = output.new_view
        super().__init__(thread.process.handles, thread.site)

    def make_repeatable(self) -> None:
        for output in self.plan.outputs:
            if output.resizes:
                message = f"{self.operator.symbol} cannot repeat, since the shape of {output} depends on the data"
                raise AclError(Status.NN_INNER, message, help="call its GetWorkspaceSize function for each launch")
        self.repeatable = True

    def follows(self, tensor: Tensor) -> bool:
        return tensor in self.plan.sources.values()

    def move(self, name: str, address: int) -> None:
        """Gives an operand's storage another address."""
        if address != self._views[name].address:
            self._views[name] = self._views[name].changed(address=address)

    def point(self, name: str, first: int) -> None:
        """Gives an operand's first element another address."""
        view = self._views[name]
        self.move(name, view.address + first - view.first)

    def launch(self, thread: Thread, stream: Stream | None, workspace: int, workspace_bytes: int) -> None:
        if self.created_at.script and not thread.site.script:  # a framework's queue launches it
            thread.site = replace(thread.site, script=self.created_at.script)
        self._check_workspace(thread, workspace, workspace_bytes)
        if not self.repeatable:
            self.destroy(thread.site)  # also when the launch fails
        plan, stream = self._current_plan(thread), thread.stream(stream)
        if not self.repeatable:
            del self.plan, self._arguments, self._views  # a stale handle is remembered for long
        resized = [each for each in plan.outputs if each.resizes]
        if not resized and not plan.has_results:
            return
        used = Extent(workspace, min(workspace_bytes, plan.workspace_bytes))
        stream.submit(thread, task_for(thread, stream, plan, used))
        if resized:
            stream.synchronize(thread)
        for output in resized:
            plan.sources[output].view = output.view.changed(storage_shape=output.shape)

    def refuse_stale(self, name: str, destroyed_at: Site) -> AclError:
        if destroyed_at.callee == "aclDestroyAclOpExecutor":
            return super().refuse_stale(name, destroyed_at)
        related = [Label.at(self.created_at, "created here"), Label.at(destroyed_at, "spent here")]
        return AclError(self.stale_status, "the executor is spent", rule=rules.EXECUTOR_REUSE, related=related)

    def _check_workspace(self, thread: Thread, workspace: int, size: int) -> None:
        if size and not workspace:
            if not self.operator.generated:
                self.destroy(thread.site)
            raise AclError(Status.NN_PARAM_NULLPTR, f"`workspace` is NULL, although its size is {size}")
        if size >= (needed := self.plan.workspace_bytes):
            return
        message = f"`workspaceSize` is {size}, and the operator needs {needed} bytes"
        asked = (Label.at(self.created_at, f"asks for {needed} bytes"),)
        if self.operator.generated:
            raise AclError(Status.NN_PARAM_INVALID, message, rule=rules.WORKSPACE_TOO_SMALL, related=asked)
        title, here = f"{thread.site.callee}: {message}", Label.at(thread.site)
        notes = ("note: for this operator a card does not check the size, and writes past the workspace",)
        thread.process.report(Finding(rules.WORKSPACE_TOO_SMALL, title, here, asked, notes=notes))

    def _current_plan(self, thread: Thread) -> Plan:
        """A new one if an address has changed, so that the tasks in the queues keep theirs."""
        for operand, tensor in () if self.operator.generated else self.plan.sources.items():
            if self.repeatable and tensor.destroyed_at:
                refusal = tensor.refuse_stale(operand.name, tensor.destroyed_at)
                refusal.help = "a repeatable executor reads its tensors at each launch: destroy them after the last"
                raise refusal
            if tensor.view is not self._views[operand.name]:
                self.move(operand.name, tensor.view.address)
        if self._views != self.plan.views:
            self.plan = Plan(self.operator, thread.process.machine.chip, self._arguments, self._views)
        return self.plan
