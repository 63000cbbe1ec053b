"""Operators that make a tensor from a few numbers: fills, ranges and one-hot codes."""

import math
from collections.abc import Callable

import numpy as np

from foothill.errors import unsupported
from foothill.operators.datatype import (
    COMPLEXES,
    DOUBLE,
    EVERYTHING,
    FLOATS,
    INDICES,
    NUMBERS,
    REALS,
    Category,
    DataType,
    promote,
    spelled,
)
from foothill.operators.descriptors import Array
from foothill.operators.operands import Input, Number, Output, require
from foothill.operators.operator import Compute, DataTypes, Int32, Plan, operator

_RANGE_TYPES = FLOATS | DOUBLE | INDICES
_HOT_TYPES = INDICES | {DataType.FLOAT, DataType.FLOAT16}


def _creator(name: str, header: str, dtypes: DataTypes, output: str = "out") -> Callable[[Plan], Plan]:
    """Declares an operator whose types are those of its output."""
    return operator(name, header, dtypes, other_dtypes={output: dtypes})


@_creator("InplaceZero", "zero", NUMBERS | {DataType.UINT16}, "selfRef")
def zero(self_ref: Output) -> Compute:
    return lambda: self_ref.set(0)


@_creator("InplaceOne", "ones", NUMBERS - COMPLEXES, "selfRef")
def one(self_ref: Output) -> Compute:
    return lambda: self_ref.set(1)


@_creator("InplaceFillScalar", "fill_scalar", EVERYTHING, "selfRef")
def fill_scalar(self_ref: Output, value: Number) -> Compute:
    message = f"{value} is {spelled(value.dtype)}, which has no common type with {spelled(self_ref.dtype)}"
    require(promote(self_ref.dtype, value.dtype) is not None, message)
    return lambda: self_ref.set(value.to(self_ref.dtype))


@operator("InplaceFillTensor", "fill_tensor", NUMBERS, other_dtypes={"selfRef": NUMBERS}, moves=["value"])
def fill_tensor(self_ref: Output, value: Input) -> Compute:
    require(value.shape in ((), (1,)), f"{value} has the shape {list(value.shape)}, but must be a single element")
    return lambda: self_ref.set(value.array.reshape(()))


@_creator("Arange", "arange", _RANGE_TYPES)
def arange(start: Number, end: Number, step: Number, out: Output) -> Compute:
    return _range(start, end, step, out, math.ceil)


@_creator("Range", "range", _RANGE_TYPES)
def closed_range(start: Number, end: Number, step: Number, out: Output) -> Compute:
    out.require_rank(1)
    return _range(start, end, step, out, lambda steps: math.floor(steps) + 1)


def _range(start: Number, end: Number, step: Number, out: Output, count: Callable[[float], int]) -> Compute:
    """`count` gives the number of elements from that of the steps between the ends."""
    _require_real(start, end, step)
    dtype = DataType.INT64 if out.dtype is DataType.INT64 else DataType.DOUBLE
    first, last, stride = (each.to(dtype).item() for each in (start, end, step))
    require(step.to(out.dtype) != 0, f"{step} is 0 as {spelled(out.dtype)}")
    steps = (last - first) / stride
    require(0 <= steps < math.inf, f"steps of {stride} (`step`) do not lead from {first} (`start`) to {last} (`end`)")
    # Callers count in either precision, and the two may round to different sides of a whole number.
    single = float((np.float32(last) - np.float32(first)) / np.float32(stride))
    length = count(single if 0 < single - steps < 1 else steps)
    if out.size > length:  # a card cuts the range short for a small tensor, and leaves the rest of a large one alone
        raise unsupported(f"a range of {length} elements in {out}, which has {out.size}")
    return lambda: out.set((first + stride * np.arange(out.size)).reshape(out.shape))


@_creator("Linspace", "linspace", REALS)
def linspace(start: Number, end: Number, steps: int, out: Output) -> Compute:
    points = _evenly_spaced(start, end, steps, out)
    return lambda: out.set(points())


@_creator("LogSpace", "logspace", FLOATS, "result")
def logspace(start: Number, end: Number, steps: int, base: float, result: Output) -> Compute:
    exponents = _evenly_spaced(start, end, steps, result)
    return lambda: result.set(base ** exponents())


def _evenly_spaced(start: Number, end: Number, steps: int, out: Output) -> Callable[[], Array]:
    _require_real(start, end)
    require(out.size == steps, f"{out} has {out.size} elements, but `steps` is {steps}")
    dtype = DataType.DOUBLE if out.dtype is DataType.INT64 else out.dtype  # narrower integers cut the ends' fractions
    return lambda: np.linspace(float(start.to(dtype)), float(end.to(dtype)), steps).reshape(out.shape)


def _require_real(*numbers: Number) -> None:
    for number in numbers:
        require(number.dtype.category < Category.COMPLEX, f"{number} is {spelled(number.dtype)}, but must be real")


@_creator("Eye", "eye", NUMBERS - COMPLEXES - DOUBLE)
def eye(n: int, m: int, out: Output) -> Compute:
    require(min(n, m) >= 0, f"`n` is {n} and `m` is {m}, but neither may be negative")
    out.expect((n, m))
    return lambda: out.set(np.eye(n, m, dtype=bool))


@operator("OneHot", "one_hot", _HOT_TYPES, other_dtypes={"self": INDICES}, moves=["onValue", "offValue"])
def one_hot(self: Input, num_classes: Int32, on_value: Input, off_value: Input, axis: int, out: Output) -> Compute:
    """A class out of range is no mistake: it is documented to give `offValue` throughout."""
    least = 0 if self.size else 1
    require(num_classes >= least, f"`numClasses` is {num_classes}, but must be at least {least}")
    require(-1 <= axis <= self.rank, f"`axis` is {axis}, but must be from -1 to {self.rank}")
    axis %= self.rank + 1
    for value in on_value, off_value:
        value.require_dtype(out.dtype)
        require(value.size, f"{value} is empty")
    out.expect((*self.shape[:axis], num_classes, *self.shape[axis:]))

    def compute() -> None:
        hot = np.moveaxis(self.array[..., None] == np.arange(num_classes), -1, axis)
        out.set(np.where(hot, on_value.array.flat[0], off_value.array.flat[0]))

    return compute
