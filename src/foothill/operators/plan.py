"""The first phase of an operator: its arguments become operands, and are validated."""

import math
import typing
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from foothill.chips import Chip
from foothill.errors import AclError, unsupported
from foothill.operators.datatype import EVERYTHING, DataType, spelled
from foothill.operators.descriptors import FORMAT_NZ, Descriptor, DescriptorList, Items, Scalar, Tensor, View
from foothill.operators.operands import Input, Number, Operand, Output, invalid
from foothill.operators.operator import Operator, Parameter
from foothill.rounding import round_up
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
        self.inputs = [each for each in self.sources if isinstance(each, Input) and each.is_read]
        self.outputs = [each for each in self.sources if isinstance(each, Output) and each.is_written]
        for operand in self.inputs:
            if not operand.view.is_contiguous:
                _check_storage(operand)
        for operand in self.sources:
            if operand.view.format == FORMAT_NZ:  # an operator that knows the layout has changed the view
                raise unsupported(f"ACL_FORMAT_FRACTAL_NZ for {operand} of {operator.symbol}")
            if operand.view.dtype.is_packed and isinstance(operand, Output):  # or one that writes its bytes
                raise unsupported(f"results of {spelled(operand.dtype)}")
        self.has_results = any(each.view.size for each in self.outputs)
        self.workspace_bytes = self._workspace_bytes() if self.has_results else 0

    def _workspace_bytes(self) -> int:
        """An estimate of a card's: room for a dense copy of each tensor that it would first cast or gather."""
        views, result = [each.view for each in self.sources], self.outputs[0].result_dtype
        converts = not self.operator.moves and {view.dtype for view in views} != {result}
        staged = views if converts else [view for view in views if not view.is_contiguous]
        if self.operator.scratch:
            staged += [each.view for each in self.outputs]
        return sum([round_up(view.dtype.bytes_for(view.size), _WORKSPACE_BLOCK) for view in staged])

    def _bind(self, parameter: Parameter, value: Any) -> Any:
        if isinstance(value, Tensor):
            return self._bind_tensor(parameter, parameter.name, parameter.kind, value)
        if not isinstance(value, Items):
            return Number(parameter.name, value) if isinstance(value, Scalar) else value
        if not isinstance(value, DescriptorList):
            return value.items
        (kind,) = typing.get_args(parameter.kind)
        return [
            self._bind_item(parameter, f"{parameter.name}[{at}]", kind, each) for at, each in enumerate(value.items)
        ]

    def _bind_item(self, parameter: Parameter, name: str, kind: Any, item: Descriptor | None) -> Any:
        kind, *optional = typing.get_args(kind) or [kind]
        if item is None and not optional:
            raise AclError(Status.NN_PARAM_NULLPTR, f"`{name}` is NULL")
        if isinstance(item, Tensor):
            return self._bind_tensor(parameter, name, kind, item)
        return Number(name, item) if isinstance(item, Scalar) else None

    def _bind_tensor(self, parameter: Parameter, name: str, kind: Any, tensor: Tensor) -> Operand:
        operand: Operand = kind(name, self.views.setdefault(name, tensor.view))
        operand.chip = self._chip
        self._check_dtype(parameter, operand)
        self.sources[operand] = tensor
        if parameter.name in self.operator.moves and isinstance(operand, Input) and not operand.dtype.is_packed:
            self.moved.append(operand)
        return operand

    def _check_dtype(self, parameter: Parameter, operand: Operand) -> None:
        dtypes, dtype = self.operator.dtypes, operand.view.dtype
        declared = dtypes.get(parameter.name, dtypes[""] if operand.is_read else None)
        known = isinstance(dtype, DataType)
        if declared is None and known and dtype not in EVERYTHING:
            raise unsupported(f"results of {spelled(dtype)}")
        lacking = () if self._chip.bfloat16 else (DataType.BF16,)
        if not known or dtype in lacking or (declared is not None and dtype not in declared):
            allowed = ", ".join(spelled(each) for each in sorted(declared or ()) if each not in lacking)
            message = f"{operand} is {spelled(operand.dtype)}, which it does not take on {self._chip.name}"
            raise invalid(message, allowed and f"cast it to one of {allowed}")


def _check_shape(operand: Operand) -> None:
    shape = operand.view.shape
    if len(shape) > MAX_RANK or (shape and min(shape) < 0):
        limits = f"may have at most {MAX_RANK} axes, none of them negative"
        raise invalid(f"{operand} has the shape {list(operand.shape)}, but {limits}")
    if operand.view.size >= _MAX_ELEMENTS:
        raise invalid(f"{operand} has the shape {list(operand.shape)}, which no device can hold")


def _check_storage(operand: Operand) -> None:
    view = operand.view
    stored_bytes = view.dtype.bytes_for(math.prod(view.storage_shape))
    if view.size and view.extent.end > view.address + stored_bytes:
        message = f"the view {operand} leaves its storage of shape {list(view.storage_shape)}"
        raise AclError(Status.NN_INNER_NULLPTR, message, help="check its strides, offset and storageDims")
