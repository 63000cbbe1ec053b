"""Repeatable executors, and the functions that give their tensors new addresses."""

from collections.abc import Callable

from foothill.abi.ctype import Address, Size
from foothill.api.descriptors import acl_meta
from foothill.errors import AclError
from foothill.findings import rules
from foothill.findings.finding import Finding, Label
from foothill.operators import slots
from foothill.operators.descriptors import Tensor, TensorList
from foothill.operators.executor import Executor
from foothill.operators.operands import Operand, require
from foothill.operators.plan import Plan
from foothill.runtime.resource import R
from foothill.runtime.thread import Thread
from foothill.status import Status


def _present(value: R | None, name: str) -> R:
    """These functions have another status for NULL than the rest of the header."""
    if value is None:
        raise AclError(Status.NN_INNER_NULLPTR, f"`{name}` is NULL")
    return value


@acl_meta.function("aclSetAclOpExecutorRepeatable")
def set_repeatable(thread: Thread, executor: Executor | None) -> None:
    """Launches then leave the executor alive, until aclDestroyAclOpExecutor."""
    _present(executor, "executor").make_repeatable()


@acl_meta.function("aclDestroyAclOpExecutor")
def destroy_executor(thread: Thread, executor: Executor | None) -> None:
    _present(executor, "executor").destroy(thread.site)


def _set_address(
    thread: Thread, executor: Executor | None, tensor: Tensor, address: int | None, pick: Callable[[Plan], Operand]
) -> None:
    tensor.view = tensor.view.changed(address=address or 0)
    executor = _present(executor, "executor")
    if executor.operator.generated:
        executor.point(pick(executor.plan).name, tensor.view.first)
    elif not executor.follows(tensor):
        title = f"{thread.site.callee} does not change the executor, which was not planned with this tensor"
        planned = Label.at(executor.created_at, "planned here")
        help = f"{executor.operator.symbol} ignores the index: pass the very aclTensor that its first phase got"
        thread.process.report(Finding(rules.NO_OP, title, Label.at(thread.site), (planned,), help=help))


def _export_setters(side: str, slots_of: Callable[[Plan], list[slots.Slots]]) -> None:
    def set_tensor(
        thread: Thread, executor: Executor | None, index: Size, tensor: Tensor | None, addr: Address | None
    ) -> None:
        tensor = _present(tensor, "tensor")
        _set_address(thread, executor, tensor, addr, lambda plan: slots.by_index(slots_of(plan), index))

    def set_item(
        thread: Thread,
        executor: Executor | None,
        ir_index: Size,
        relative_index: Size,
        tensors: TensorList | None,
        addr: Address | None,
    ) -> None:
        tensors = _present(tensors, "tensors")
        count = len(tensors.items)
        require(relative_index < count, f"`relativeIndex` is {relative_index}, and `tensors` has {count} items")
        tensors.require_live_items("tensors")
        item = _present(tensors.items[relative_index], f"tensors[{relative_index}]")
        _set_address(
            thread, executor, item, addr, lambda plan: slots.by_parameter(slots_of(plan), ir_index, relative_index)
        )

    for prefix in "acl", "Acl":
        acl_meta.function(f"{prefix}Set{side}TensorAddr")(set_tensor)
        acl_meta.function(f"{prefix}SetDynamic{side}TensorAddr")(set_item)


_export_setters("Input", slots.input_slots)
_export_setters("Output", slots.output_slots)
_export_setters("", lambda plan: slots.input_slots(plan) + slots.output_slots(plan))
