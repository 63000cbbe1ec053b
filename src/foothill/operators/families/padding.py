"""Padding of a tensor's last axes, and its gradients. Negative padding crops."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from foothill.operators.datatype import BOOLEAN, COMPLEXES, DOUBLE, EVERYTHING, FLOATS, NUMBERS, DataType
from foothill.operators.descriptors import Array
from foothill.operators.families.positions import along, with_axis
from foothill.operators.operands import Input, Number, Output, Shape, require
from foothill.operators.operator import Compute, DataTypes, Ints, operator


@dataclass(frozen=True)
class _Axis:
    length: int
    before: int = 0
    after: int = 0

    @property
    def padded(self) -> int:
        return self.before + self.length + self.after

    @property
    def kept(self) -> slice:
        """The part of the input that is not cropped."""
        return slice(max(0, -self.before), self.length - max(0, -self.after))

    @property
    def interior(self) -> slice:
        """Where that part lies in the result."""
        return slice(self.kept.start + self.before, self.kept.stop + self.before)

    @property
    def positions(self) -> Array:
        """Of the result's elements, counted from the input's first."""
        return np.arange(-self.before, self.length + self.after)


def _axes(self: Input, padding: Ints, name: str) -> list[_Axis]:
    """`padding` has a pair for each axis that it covers, from the last one backwards."""
    pairs = list(zip(padding[::2], padding[1::2], strict=True))
    pairs += [(0, 0)] * (self.rank - len(pairs))
    axes = [_Axis(length, *pair) for length, pair in zip(self.shape, reversed(pairs), strict=True)]
    fits = all(axis.kept.start <= axis.kept.stop for axis in axes)
    require(fits, f"`{name}` is {list(padding)}, which crops more than there is of {self} {list(self.shape)}")
    return axes


@operator("ConstantPadNd", "constant_pad_nd", EVERYTHING, moves=["self"])
def pad_with_constant(self: Input, pad: Ints, value: Number, out: Output) -> Compute:
    message = f"`pad` has {len(pad)} items, but must have a pair for each of up to {self.rank} axes"
    require(len(pad) % 2 == 0 and len(pad) <= 2 * self.rank, message)
    axes = _axes(self, pad, "pad")
    out.expect([axis.padded for axis in axes], self.dtype)

    def compute() -> None:
        kept = self.array[tuple(axis.kept for axis in axes)].copy()  # it may lie in `out`
        out.set(value.to(out.dtype))
        out.array[tuple(axis.interior for axis in axes)] = kept

    return compute


@dataclass(frozen=True)
class _Mode:
    """A way to pad a tensor with its own elements."""

    name: str
    dtypes: DataTypes
    gradient_dtypes: DataTypes
    sources: Callable[[_Axis], Array]  # which element of the input each one of the result is
    reach: Callable[[_Axis], float]  # the most padding on one side


def _reflected(axis: _Axis) -> Array:
    last = axis.length - 1
    return np.asarray(last - abs(last - abs(axis.positions)))


def _replicated(axis: _Axis) -> Array:
    return axis.positions.clip(0, axis.length - 1)


def _wrapped(axis: _Axis) -> Array:
    """As in PyTorch, it is what remains after cropping that wraps around."""
    kept: Array = np.arange(axis.length)[axis.kept]
    return kept.take(axis.positions - max(0, -axis.before), mode="wrap")


_GRADIENTS = FLOATS | DOUBLE | COMPLEXES
_REFLECTION = _Mode("Reflection", NUMBERS, _GRADIENTS, _reflected, lambda axis: axis.length - 1)
_REPLICATION = _Mode("Replication", NUMBERS - BOOLEAN, _GRADIENTS, _replicated, lambda axis: np.inf)
_CIRCULAR = _Mode(
    "Circular",
    FLOATS | {DataType.INT8, DataType.INT32},
    FLOATS,
    _wrapped,
    lambda axis: axis.kept.stop - axis.kept.start,
)


def _padded_axes(mode: _Mode, count: int, self: Input, padding: Ints) -> tuple[dict[int, _Axis], Shape]:
    """The last `count` axes by their numbers, and the padded shape."""
    self.require_rank(count + 1, count + 2)
    require(len(padding) == 2 * count, f"`padding` has {len(padding)} items, but must have {2 * count}")
    require(all(self.shape[-count - 1 :]), f"{self} has the shape {list(self.shape)}, but only a batch may be empty")
    axes = _axes(self, padding, "padding")
    for axis in axes[-count:]:
        message = f"`padding` is {list(padding)}, but an axis of {axis.length} takes at most {mode.reach(axis)} a side"
        require(max(axis.before, axis.after) <= mode.reach(axis), message)
    return dict(list(enumerate(axes))[-count:]), tuple(axis.padded for axis in axes)


def _declare(mode: _Mode, count: int, gradient_header: str = "") -> None:
    name, header = f"{mode.name}Pad{count}d", f"{mode.name.lower()}_pad{count}d"

    @operator(name, header, mode.dtypes, moves=["self"])
    def forward(self: Input, padding: Ints, out: Output) -> Compute:
        axes, shape = _padded_axes(mode, count, self, padding)
        out.expect(shape, self.dtype)

        def compute() -> None:
            padded = self.array
            for number, axis in axes.items():
                padded = padded.take(mode.sources(axis), number)
            out.set(padded)

        return compute

    @operator(f"{name}Backward", gradient_header or f"{header}_backward", mode.gradient_dtypes)
    def backward(grad_output: Input, self: Input, padding: Ints, grad_input: Output) -> Compute:
        axes, shape = _padded_axes(mode, count, self, padding)
        grad_output.require_dtype(self.dtype)
        grad_output.require_shape(shape)
        grad_input.expect(self.shape, self.dtype)
        self.leave_alone()

        def compute() -> None:
            gradient = grad_output.values
            for number, axis in axes.items():
                folded = np.zeros(with_axis(gradient.shape, number, axis.length), gradient.dtype)
                np.add.at(folded, along(number, mode.sources(axis)), gradient)
                gradient = folded
            grad_input.set(gradient)

        return compute


for _mode in _REFLECTION, _REPLICATION:
    _declare(_mode, 1)
    _declare(_mode, 2, "pad2d_backward")
    _declare(_mode, 3)
_declare(_CIRCULAR, 2)
_declare(_CIRCULAR, 3)
