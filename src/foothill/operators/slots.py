"""How a generated operator numbers its tensors: inputs and outputs each in the order of their parameters."""

import types
import typing

from foothill.operators.operands import Input, Number, Operand, Output, invalid, require
from foothill.operators.operator import Parameter
from foothill.operators.plan import Plan

Slots = list[object]  # those of one parameter. Only an Operand has an address that can be set.


def input_slots(plan: Plan) -> list[Slots]:
    """A scalar takes a slot. So does an array before another input; we guess that a later one is an attribute."""
    pairs = list(zip(plan.operator.parameters, plan.operands, strict=True))
    last = max((at for at, (parameter, _) in enumerate(pairs) if _holds(parameter, Input, Number)), default=-1)
    return [
        _slots(value) if _holds(parameter, Input) else [value]
        for parameter, value in pairs[: last + 1]
        if _holds(parameter, Input, Number) or typing.get_origin(parameter.kind) is tuple
    ]


def output_slots(plan: Plan) -> list[Slots]:
    pairs = zip(plan.operator.parameters, plan.operands, strict=True)
    return [_slots(value) for parameter, value in pairs if _holds(parameter, Output)]


def by_index(parameters: list[Slots], index: int) -> Operand:
    """Each tensor of a list counts."""
    return _pick([slot for slots in parameters for slot in slots], index, "index")


def by_parameter(parameters: list[Slots], ir_index: int, relative_index: int) -> Operand:
    require(ir_index < len(parameters), f"`irIndex` is {ir_index}, and there are {len(parameters)} such parameters")
    return _pick(parameters[ir_index], relative_index, "relativeIndex")


def _pick(slots: Slots, index: int, name: str) -> Operand:
    require(index < len(slots), f"`{name}` is {index}, and there are {len(slots)} such tensors")
    slot = slots[index]
    if not isinstance(slot, Operand):
        raise invalid(f"`{name}` is {index}, where the first phase was given no tensor")
    return slot


def _slots(value: object) -> Slots:
    return value if isinstance(value, list) else [value]


def _holds(parameter: Parameter, *kinds: type) -> bool:
    """Whether it is of one of the kinds, or a list of such."""
    kind = parameter.kind
    while typing.get_origin(kind) in (list, types.UnionType):
        kind = typing.get_args(kind)[0]
    return isinstance(kind, type) and issubclass(kind, kinds)
