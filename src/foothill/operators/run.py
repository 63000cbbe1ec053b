"""An operator on a stream."""

import warnings

import numpy as np

from foothill import address_space
from foothill.checks.extent import Extent
from foothill.errors import AclError
from foothill.findings import rules
from foothill.findings.finding import Finding, Label
from foothill.operators import tracing
from foothill.operators.operands import BadData, Operand
from foothill.operators.plan import Plan
from foothill.runtime.access import Access, declare, judge_on_device, uninitialized
from foothill.runtime.lane import Lane, Task
from foothill.runtime.thread import Thread
from foothill.status import Status

warnings.simplefilter("ignore", RuntimeWarning)  # a card computes the mean of nothing in silence

_BRIEF_ELEMENTS = 1 << 22  # of all its tensors


class Run(Task):
    fault_status = Status.RT_VECTOR_CORE_EXCEPTION
    computes = True

    def __init__(self, thread: Thread, plan: Plan, workspace: Extent) -> None:
        process, site = thread.process, thread.site
        self.plan = plan
        self._reads: dict[Operand, Access] = {
            each: declare(process, site, each.view.extent, writes=False, operand=each.name)
            for each in plan.inputs
            if each.view.size
        }
        accesses = [*self._reads.values()] + [
            declare(process, site, each.view.extent, writes=True, operand=each.name)
            for each in plan.outputs
            if each.view.size
        ]
        self.brief = 0 < sum([each.view.size for each in plan.sources]) <= _BRIEF_ELEMENTS
        if workspace.run:  # nothing is kept there, but it is checked as if it were
            accesses.append(declare(process, site, workspace, writes=True, operand="workspace"))
        self._workspace = workspace
        super().__init__(site, accesses)

    def judge(self, access: Access) -> Finding | None:
        return judge_on_device(access)

    def run(self, lane: Lane) -> None:
        plan, written = self.plan, lane.process.machine.memory.written
        traced = []
        for operand, access in self._reads.items():
            tracked = access.extent.start in address_space.DEVICE  # the host's own writes leave no bits
            if tracked and (address := written.first_unwritten(access.extent)) is not None:
                if operand in plan.moved:
                    traced.append(operand)
                else:
                    lane.process.report(uninitialized(access, address))
        try:
            with lane.scheduler.unlocked(), np.errstate(all="ignore"):
                unwritten = tracing.trace(plan, traced, written) if traced else {}
                plan.compute()
        except AclError as error:
            raise self._fault(lane, error.rule or rules.UNSUPPORTED, str(error)) from None
        except BadData as error:
            raise self._fault(lane, rules.OUT_OF_BOUNDS, f"{self.site.callee}: {error}") from None
        except Exception as error:  # the first phase let something through that the arithmetic cannot do
            title = f"Foothill cannot compute {self.site.callee} for these arguments: {error!r}"
            raise self._fault(lane, rules.UNSUPPORTED, title) from None
        for output in plan.outputs:
            if output in unwritten:
                tracing.store(output, unwritten[output], written)
            elif output.size:
                written.mark(output.view.extent)
        if self._workspace.run:
            written.mark(self._workspace)

    def _fault(self, lane: Lane, rule: rules.Rule, title: str) -> AclError:
        lane.process.report(Finding(rule, title, Label.at(self.site)))
        return AclError(self.fault_status, title, rule=None)
