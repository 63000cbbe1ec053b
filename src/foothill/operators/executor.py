"""The two phases of an operator: validation, which gives an executor, and its launch."""

import math
from collections.abc import Mapping

import numpy as np

from foothill import address_space
from foothill.checks.extent import Extent
from foothill.chips import Chip
from foothill.errors import AclError, unsupported
from foothill.findings import rules
from foothill.findings.finding import Finding, Label
from foothill.findings.site import Site
from foothill.operators.arguments import Arguments, invalid, spelled
from foothill.operators.datatype import DataType, can_cast
from foothill.operators.descriptors import Array, Scalar, Tensor, View, numpy_type
from foothill.operators.operator import Operator, Role
from foothill.runtime.access import Access, declare, judge_on_device
from foothill.runtime.lane import Lane, Task
from foothill.runtime.resource import Resource
from foothill.runtime.stream import Stream
from foothill.runtime.thread import Thread
from foothill.status import Status

MAX_RANK = 8
_WORKSPACE_BLOCK = 512
_WIDENED = {DataType.FLOAT16: DataType.FLOAT, DataType.BF16: DataType.FLOAT}


class Executor(Resource):
    noun = "executor"
    stale_status = Status.NN_INNER

    def __init__(self, thread: Thread, operator: Operator, given: Mapping[str, Tensor | Scalar]) -> None:
        views = {name: each.view for name, each in given.items() if isinstance(each, Tensor)}
        scalars = {name: each for name, each in given.items() if isinstance(each, Scalar)}
        self.operator = operator
        self.arguments = Arguments(views | ({"out": views["self"]} if operator.in_place else {}), scalars)
        self.result_dtype = self._validate(thread.process.machine.chip)
        super().__init__(thread.process.handles, thread.site)

    @property
    def workspace_bytes(self) -> int:
        """An estimate of a card's: room for a dense copy of each tensor that it would first cast or gather."""
        views = self.arguments.views.values()
        staged = [view for view in views if view.dtype is not self.result_dtype or not view.is_contiguous]
        blocks = sum(-(-view.size * self.result_dtype.size_bytes // _WORKSPACE_BLOCK) for view in staged)
        return blocks * _WORKSPACE_BLOCK * all(view.size for view in views)

    def launch(self, thread: Thread, stream: Stream | None, workspace: int, workspace_bytes: int) -> None:
        self.destroy(thread.site)  # also when the launch fails
        if any(view.size for view in self.views(Role.OUTPUT).values()):
            thread.stream(stream).submit(
                thread, _Run(thread, self, Extent(workspace, min(workspace_bytes, self.workspace_bytes)))
            )

    def views(self, role: Role) -> dict[str, View]:
        return {name: view for name, view in self.arguments.views.items() if self.operator.roles[name] is role}

    def c_name(self, name: str) -> str:
        return "selfRef" if self.operator.in_place and name in ("self", "out") else name

    def refuse_stale(self, name: str, destroyed_at: Site) -> AclError:
        related = [Label.at(self.created_at, "created here"), Label.at(destroyed_at, "spent here")]
        return AclError(self.stale_status, "the executor is spent", rule=rules.EXECUTOR_REUSE, related=related)

    def _validate(self, chip: Chip) -> DataType:
        """Checks in the card's order: types, promotion, shapes. Returns the type of the result."""
        operator, inputs, outputs = self.operator, self.views(Role.INPUT), self.views(Role.OUTPUT)
        allowed = [each for each in operator.dtypes if chip.bfloat16 or each is not DataType.BF16]
        for name, view in inputs.items():
            if view.dtype not in allowed:
                message = f"`{self.c_name(name)}` is {spelled(view.dtype)}, which it does not take on {chip.name}"
                raise invalid(message, f"cast it to one of {', '.join(map(spelled, sorted(allowed)))}")
        result = operator.result_dtype(self.arguments)
        for check in operator.checks:
            check(self.arguments, result)
        for name, view in outputs.items():
            if not isinstance(view.dtype, DataType) or view.dtype.numpy_name is None:
                raise unsupported(f"results of {spelled(view.dtype)}")
            if not can_cast(result, view.dtype):
                target = f"`{self.c_name(name)}`, which is {spelled(view.dtype)}"
                raise invalid(f"a result of {spelled(result)} cannot be cast to {target}")
        self._validate_shapes(inputs, outputs)
        return result

    def _validate_shapes(self, inputs: dict[str, View], outputs: dict[str, View]) -> None:
        for name, view in (inputs | outputs).items():
            if len(view.shape) > MAX_RANK or min(view.shape, default=0) < 0:
                message = f"`{self.c_name(name)}` has the shape {list(view.shape)}"
                raise invalid(f"{message}, but may have at most {MAX_RANK} axes, none of them negative")
        shape = self.operator.result_shape(self.arguments)
        for name, view in outputs.items():
            if view.shape != shape:
                raise invalid(
                    f"`{self.c_name(name)}` has the shape {list(view.shape)}, but the result has {list(shape)}"
                )
        for name, view in inputs.items():
            stored_bytes = math.prod(view.storage_shape) * view.dtype.size_bytes
            if view.size and not view.is_contiguous and view.extent.end > view.address + stored_bytes:
                message = f"the view `{self.c_name(name)}` leaves its storage of shape {list(view.storage_shape)}"
                raise AclError(Status.NN_INNER_NULLPTR, message, help="check its strides, offset and storageDims")


class _Run(Task):
    fault_status = Status.RT_VECTOR_CORE_EXCEPTION
    computes = True

    def __init__(self, thread: Thread, executor: Executor, workspace: Extent) -> None:
        self._operator = executor.operator
        self._inputs, self._outputs = executor.views(Role.INPUT), executor.views(Role.OUTPUT)
        self._dtype = _WIDENED.get(executor.result_dtype, executor.result_dtype)
        self._rounding = numpy_type(executor.result_dtype)
        with np.errstate(all="ignore"):
            self._numbers = {name: each.to(self._dtype) for name, each in executor.arguments.scalars.items()}
        accesses = [
            declare(thread.process, thread.site, view.extent, writes=writes, operand=executor.c_name(name))
            for writes, views in ((False, self._inputs), (True, self._outputs))
            for name, view in views.items()
            if view.size
        ]
        if workspace.end > workspace.start:  # nothing is kept there, but it is checked as if it were
            accesses.append(declare(thread.process, thread.site, workspace, writes=True, operand="workspace"))
        super().__init__(thread.site, accesses)

    def judge(self, access: Access) -> Finding | None:
        return judge_on_device(access)

    def run(self, lane: Lane) -> None:
        written = lane.process.machine.memory.written
        for access in self.accesses:
            tracked = access.extent.start in address_space.DEVICE  # the host's own writes leave no bits
            if tracked and not access.writes and (address := written.first_unwritten(access.extent)) is not None:
                lane.process.report(_uninitialized(access, address))
        with lane.scheduler.unlocked(), np.errstate(all="ignore"):
            self._compute()
        for access in self.accesses:
            if access.writes:
                written.mark(access.extent)

    def _compute(self) -> None:
        working = numpy_type(self._dtype)
        inputs = {name: self._converted(view.array()) for name, view in self._inputs.items()}
        targets = {name: view.array() for name, view in self._outputs.items()}
        outputs = {
            name: target if target.dtype == working == self._rounding else np.empty(target.shape, working)
            for name, target in targets.items()
        }
        self._operator.compute(**inputs, **self._numbers, **outputs)
        for name, target in targets.items():
            if outputs[name] is not target:
                np.copyto(target, outputs[name].astype(self._rounding, copy=False), casting="unsafe")

    def _converted(self, array: Array) -> Array:
        """An input in the result's type first, as a card casts it, and only then widened."""
        return array.astype(self._rounding, copy=False).astype(numpy_type(self._dtype), copy=False)


def _uninitialized(access: Access, address: int) -> Finding:
    assert access.allocation is not None
    return Finding(
        rules.UNINITIALIZED,
        f"{access.site.callee} computes on bytes of `{access.operand}` that nothing has written",
        Label.at(
            access.site, f"reads {access.offsets}; byte {address - access.allocation.address} is the first unwritten"
        ),
        (Label.at(access.allocation.allocated_at, f"{access.allocation.size} bytes allocated here"),),
    )
