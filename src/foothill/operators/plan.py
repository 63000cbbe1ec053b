"""The first phase of an operator: its arguments become operands, and are validated."""

import math
import typing
from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Any

import numpy as np

from foothill.chips import Chip
from foothill.errors import AclError, unsupported
from foothill.operators.datatype import EVERYTHING, DataType, spelled
from foothill.operators.descriptors import FORMAT_NZ, Descriptor, Items, Scalar, Tensor, View
from foothill.operators.operands import Input, Number, Operand, Output, invalid
from foothill.operators.operator import Operator, Parameter
from foothill.status import Status

MAX_RANK = 8
_MAX_ELEMENTS = 1 << 48
_WORKSPACE_BLOCK = 512


class Plan:
    """It holds a snapshot of the descriptors, which may be destroyed or changed afterwards."""

    def __init__(
        self, operator: Operator, chip: Chip, arguments: Sequence[Any], views: Mapping[str, View] | None = None
    ) -> None:
        """`views` stand for the descriptors' own, by the names of the operands."""
        self.operator = operator
        self.sources: dict[Operand, Tensor] = {}  # every tensor's descriptor, in the order of the parameters
        self.moved: list[Operand] = []
        given = list(arguments)
        if operator.aliased is not None:
            given.insert(operator.aliased, given[0])
        self._chip = chip
        self.views = dict(views or {})  # as they were given: an operator may change those of its operands
        self.operands = [self._bind(*pair) for pair in zip(operator.parameters, given, strict=True)]
        for operand in self.sources:
            _check_shape(operand)
        try:
            with np.errstate(all="ignore"):
                self.compute = operator.plan(*self.operands)
        except AclError:
            raise
        except Exception as error:  # a case that the operator's own checks do not foresee
            raise unsupported(f"{operator.symbol} with these arguments: {error!r}") from None
        for operand in self.inputs:
            _check_storage(operand)
        for operand in self.sources:
            if operand.view.format == FORMAT_NZ:  # an operator that knows the layout has changed the view
                raise unsupported(f"ACL_FORMAT_FRACTAL_NZ for {operand} of {operator.symbol}")
            if isinstance(operand, Output) and operand.dtype.is_packed:  # or one that writes its bytes
                raise unsupported(f"results of {spelled(operand.dtype)}")

    @property
    def inputs(self) -> list[Input]:
        return [each for each in self.sources if isinstance(each, Input) and each.is_read]

    @property
    def outputs(self) -> list[Output]:
        return [each for each in self.sources if isinstance(each, Output) and each.is_written]

    @cached_property
    def workspace_bytes(self) -> int:
        """An estimate of a card's: room for a dense copy of each tensor that it would first cast or gather."""
        outputs = self.outputs
        if not any(each.size for each in outputs):
            return 0
        converts = not self.operator.moves and any(each.dtype is not outputs[0].result_dtype for each in self.sources)
        staged = [each for each in self.sources if converts or not each.view.is_contiguous]
        staged += outputs * self.operator.scratch
        return sum(-(-each.dtype.bytes_for(each.size) // _WORKSPACE_BLOCK) for each in staged) * _WORKSPACE_BLOCK

    def _bind(self, parameter: Parameter, value: Any) -> Any:
        if not isinstance(value, Items):
            return self._bind_one(parameter, parameter.name, parameter.kind, value)
        if typing.get_origin(parameter.kind) is tuple:
            return value.items
        (kind,) = typing.get_args(parameter.kind)
        return [
            self._bind_item(parameter, f"{parameter.name}[{at}]", kind, each) for at, each in enumerate(value.items)
        ]

    def _bind_item(self, parameter: Parameter, name: str, kind: Any, item: Descriptor | None) -> Any:
        kind, *optional = typing.get_args(kind) or [kind]
        if item is None and not optional:
            raise AclError(Status.NN_PARAM_NULLPTR, f"`{name}` is NULL")
        return self._bind_one(parameter, name, kind, item)

    def _bind_one(self, parameter: Parameter, name: str, kind: Any, value: Any) -> Any:
        if isinstance(value, Scalar):
            return Number(name, value)
        if not isinstance(value, Tensor):
            return value
        operand: Operand = kind(name, self.views.setdefault(name, value.view))
        operand.chip = self._chip
        self._check_dtype(parameter, operand)
        self.sources[operand] = value
        if isinstance(operand, Input) and parameter.name in self.operator.moves and not operand.dtype.is_packed:
            self.moved.append(operand)
        return operand

    def _check_dtype(self, parameter: Parameter, operand: Operand) -> None:
        dtypes = self.operator.dtypes
        declared = dtypes.get(parameter.name, dtypes[""] if isinstance(operand, Input) else None)
        known = isinstance(operand.dtype, DataType)
        if declared is None and known and operand.dtype not in EVERYTHING:
            raise unsupported(f"results of {spelled(operand.dtype)}")
        lacking = () if self._chip.bfloat16 else (DataType.BF16,)
        if not known or operand.dtype in lacking or (declared is not None and operand.dtype not in declared):
            allowed = ", ".join(spelled(each) for each in sorted(declared or ()) if each not in lacking)
            message = f"{operand} is {spelled(operand.dtype)}, which it does not take on {self._chip.name}"
            raise invalid(message, allowed and f"cast it to one of {allowed}")


def _check_shape(operand: Operand) -> None:
    if operand.rank > MAX_RANK or min(operand.shape, default=0) < 0:
        limits = f"may have at most {MAX_RANK} axes, none of them negative"
        raise invalid(f"{operand} has the shape {list(operand.shape)}, but {limits}")
    if operand.size >= _MAX_ELEMENTS:
        raise invalid(f"{operand} has the shape {list(operand.shape)}, which no device can hold")


def _check_storage(operand: Operand) -> None:
    view = operand.view
    stored_bytes = view.dtype.bytes_for(math.prod(view.storage_shape))
    if view.size and not view.is_contiguous and view.extent.end > view.address + stored_bytes:
        message = f"the view {operand} leaves its storage of shape {list(view.storage_shape)}"
        raise AclError(Status.NN_INNER_NULLPTR, message, help="check its strides, offset and storageDims")
