"""The greater or lesser of elements, and elements kept within bounds."""

import functools
from collections.abc import Callable
from typing import Any

import numpy as np

from foothill.errors import AclError
from foothill.operators.datatype import BOOLEAN, FLOATS, INDICES, INTEGERS, REALS, DataType
from foothill.operators.descriptors import Array
from foothill.operators.families.elementwise import ORDERED, Function, Term, mapped, require_alike
from foothill.operators.inference import promoted
from foothill.operators.operands import Input, Number, Output, require
from foothill.operators.operator import Compute, Float32, Plan, operator
from foothill.status import Status


def _declare_extremum(name: str, list_name: str, function: Function) -> None:
    @operator(name, name.lower(), ORDERED, other_dtypes={"out": ORDERED})
    def of_two(self: Input, other: Input, out: Output) -> Compute:
        return mapped(function, promoted(self, other), self, other, out=out)

    @operator(list_name, list_name.lower(), FLOATS | INDICES | {DataType.INT8})
    def of_list(tensors: list[Input], out: Output) -> Compute:
        require(tensors, "`tensors` is empty")
        require_alike(*tensors, out)
        return mapped(lambda *arrays: functools.reduce(function, arrays), out.dtype, *tensors, out=out)


_declare_extremum("Maximum", "MaxN", np.maximum)
_declare_extremum("Minimum", "MinN", np.minimum)


def _clamp_operator(name: str, *, in_place: bool = False) -> Callable[[Plan], Plan]:
    return operator(name, "clamp", ORDERED, other_dtypes={"self": REALS, "out": REALS}, in_place=in_place)


def _clamped(self: Input, low: Term | None, high: Term | None, out: Output) -> Compute:
    """Tensors are promoted. With scalars everything is cast to the type of `out` first."""
    bounds = [bound for bound in (low, high) if bound is not None]
    if not bounds:
        raise AclError(Status.NN_PARAM_NULLPTR, "`clipValueMin` and `clipValueMax` are both NULL")
    function: Function = np.maximum if high is None else np.minimum if low is None else np.clip
    if isinstance(bounds[0], Number):
        return mapped(function, out.dtype, self, *bounds, out=out, holds=self.dtype)
    return mapped(function, promoted(self, *bounds), self, *bounds, out=out)


@_clamp_operator("Clamp")
def clamp(self: Input, clip_value_min: Number | None, clip_value_max: Number | None, out: Output) -> Compute:
    return _clamped(self, clip_value_min, clip_value_max, out)


@_clamp_operator("ClampMin")
def clamp_below(self: Input, clip_value_min: Number, out: Output) -> Compute:
    return _clamped(self, clip_value_min, None, out)


@_clamp_operator("ClampMax", in_place=True)
def clamp_above(self: Input, clip_value_max: Number, out: Output) -> Compute:
    return _clamped(self, None, clip_value_max, out)


@_clamp_operator("ClampTensor")
def clamp_by_tensors(self: Input, clip_value_min: Input | None, clip_value_max: Input | None, out: Output) -> Compute:
    return _clamped(self, clip_value_min, clip_value_max, out)


@_clamp_operator("ClampMinTensor", in_place=True)
def clamp_below_by_tensor(self: Input, clip_value_min: Input, out: Output) -> Compute:
    return _clamped(self, clip_value_min, None, out)


@_clamp_operator("ClampMaxTensor", in_place=True)
def clamp_above_by_tensor(self: Input, max: Input, out: Output) -> Compute:
    return _clamped(self, None, max, out)


@operator("NanToNum", "nan_to_num", FLOATS | INTEGERS | BOOLEAN, in_place=True)
def replace_non_finite(self: Input, nan: Float32, posinf: Float32, neginf: Float32, out: Output) -> Compute:
    def replaced(values: Array) -> Any:
        return np.nan_to_num(values, nan=nan, posinf=posinf, neginf=neginf)

    require_alike(self, out)
    return mapped(replaced, self.dtype, self, out=out)


@operator("Heaviside", "heaviside", FLOATS)
def step(input: Input, values: Input, out: Output) -> Compute:
    require_alike(input, values, out)
    return mapped(lambda x, at_zero: np.where(x == 0, at_zero, x > 0), input.dtype, input, values, out=out)
