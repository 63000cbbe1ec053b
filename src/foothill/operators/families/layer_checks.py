"""Requirements that the layers of a network share."""

from collections.abc import Mapping
from typing import Any, TypeVar

from foothill.errors import AclError, unsupported
from foothill.operators.operands import Operand, Output, require
from foothill.operators.operator import Bools
from foothill.status import Status

T = TypeVar("T")

_CHANNELS_LAST = {1: "NHWC", 16: "HWCN", 27: "NDHWC"}  # of aclFormat


def require_alike(first: Operand, *others: Operand | None) -> None:
    """They have one shape and one type."""
    for other in filter(None, others):
        other.require_dtype(first.dtype)
        other.require_shape(first.shape)


def require_size(size: int, *operands: Operand | None) -> None:
    """For statistics and scalars, which callers pass with or without their axes of length 1."""
    for operand in filter(None, operands):
        require(operand.size == size, f"{operand} has the shape {list(operand.shape)}, but must have {size} elements")


def require_channels_first(operand: Operand) -> None:
    require(operand.rank >= 2, f"{operand} has {operand.rank} axes, but must have a batch axis and a channel axis")
    if operand.view.format in _CHANNELS_LAST:
        raise unsupported(f"{operand} in ACL_FORMAT_{_CHANNELS_LAST[operand.view.format]}")


def present(name: str, operand: T | None, reason: str) -> T:
    """An optional parameter that this call needs."""
    if operand is None:
        raise AclError(Status.NN_PARAM_NULLPTR, f"`{name}` is NULL, although {reason}")
    return operand


def chosen(name: str, key: Any, choices: Mapping[Any, T]) -> T:
    require(key in choices, f"`{name}` is {key!r}, but must be {' or '.join(map(repr, choices))}")
    return choices[key]


def masked(mask: Bools, **outputs: Output | None) -> list[Output | None]:
    """The outputs that `outputMask` asks for, with None for the others."""
    require(len(mask) == len(outputs), f"`outputMask` has {len(mask)} items, but must have {len(outputs)}")
    for wanted, output in zip(mask, outputs.values(), strict=True):
        if output and not wanted:
            output.leave_alone()
    return [
        present(name, output, "`outputMask` asks for it") if wanted else None
        for wanted, (name, output) in zip(mask, outputs.items(), strict=True)
    ]


def store(*results: tuple[Output | None, Any]) -> None:
    """Stores each result whose output was passed, in that output's shape."""
    for output, values in results:
        if output:
            output.set(values.reshape(output.shape))
