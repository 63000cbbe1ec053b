"""Products of vectors, traces, and distances between the rows of matrices."""

import math
from collections.abc import Iterator

import numpy as np

from foothill.operators.datatype import BOOLEAN, FLOATS, NUMBERS, REALS, Category, DataType, widened
from foothill.operators.descriptors import Array, numpy_type
from foothill.operators.families.products import common_batch
from foothill.operators.families.spreads import real_number, vector_norm
from foothill.operators.inference import broadcast, promoted, require_broadcasts_to
from foothill.operators.operands import Input, Number, Output, Shape, require
from foothill.operators.operator import Compute, Float32, operator

_DIFFERENCES_AT_ONCE = 1 << 22


@operator("Dot", "dot", FLOATS | {DataType.INT8, DataType.UINT8, DataType.INT32}, scratch=True)
def dot(self: Input, tensor: Input, out: Output) -> Compute:
    self.require_rank(1)
    tensor.require_shape(self.shape)
    tensor.require_dtype(self.dtype)
    out.expect((), self.dtype)
    return lambda: out.set(self.values @ tensor.values)


@operator("Ger", "ger", NUMBERS - {DataType.BF16})
def outer(self: Input, vec2: Input, out: Output) -> Compute:
    self.require_rank(1)
    vec2.require_rank(1)
    dtype = promoted(self, vec2)
    out.expect((self.size, vec2.size), cast_from=dtype)
    return lambda: out.set(np.outer(self.to(dtype), vec2.to(dtype)))


@operator("Addr", "addr", REALS | BOOLEAN, in_place=True, scratch=True)
def add_outer(
    self: Input, vec1: Input, vec2: Input, beta_optional: Number | None, alpha_optional: Number | None, out: Output
) -> Compute:
    vec1.require_rank(1)
    vec2.require_rank(1)
    dtype, shape = promoted(self, vec1, vec2), (vec1.size, vec2.size)
    require_broadcasts_to(self, shape)
    out.expect(shape, cast_from=dtype)

    def factor(number: Number | None) -> Array:
        if number is None:
            return np.ones((), numpy_type(widened(dtype)))
        number.require_fits(dtype)
        return number.to(dtype)

    beta, alpha = factor(beta_optional), factor(alpha_optional)

    def compute() -> None:
        product = alpha * np.outer(vec1.to(dtype), vec2.to(dtype))
        out.set(beta * self.to(dtype) + product if beta else product)

    return compute


@operator("LinalgCross", "linalg_cross", NUMBERS - BOOLEAN)
def cross(self: Input, other: Input, dim: int, out: Output) -> Compute:
    other.require_dtype(self.dtype)
    shape = broadcast(self, other)
    out.expect(shape, self.dtype)
    axis = out.axis(dim)
    require(shape[axis : axis + 1] == (3,), f"`dim` is {dim}, but that axis of {list(shape)} must have 3 elements")
    return lambda: out.set(
        np.cross(np.broadcast_to(self.values, shape), np.broadcast_to(other.values, shape), axis=axis)
    )


@operator("Trace", "trace", NUMBERS)
def trace(self: Input, out: Output) -> Compute:
    self.require_rank(2)
    out.expect((), self.dtype if self.dtype.category >= Category.FLOAT else DataType.INT64)
    return lambda: out.set(np.trace(self.values))


_EINSUM_TYPES = {DataType[name] for name in "FLOAT16 FLOAT INT16 UINT16 INT32 UINT32 INT64 UINT64".split()}
_EQUATIONS = ("abcd,abced->abce", "a,b->ab")  # a card knows no others, not even with other letters


@operator("Einsum", "einsum", _EINSUM_TYPES, scratch=True)
def einsum(tensors: list[Input], equation: str, output: Output) -> Compute:
    require(equation in _EQUATIONS, f"`equation` must be exactly {' or '.join(_EQUATIONS)}")
    require(len(tensors) == 2, f"`tensors` has {len(tensors)} items, but must have 2")
    *terms, result = equation.replace("->", ",").split(",")
    lengths: dict[str, int] = {}
    for tensor, term in zip(tensors, terms, strict=True):
        tensor.require_dtype(output.dtype)
        tensor.require_rank(len(term))
        tensor.require_shape([lengths.setdefault(*pair) for pair in zip(term, tensor.shape, strict=True)])
    output.expect([lengths[letter] for letter in result])
    return lambda: output.set(np.einsum(equation, *(each.values for each in tensors)))


def _differences(first: Array, second: Array) -> Iterator[tuple[slice, Array]]:
    """Between every two rows, for a few rows of `first` at a time."""
    rows = first.shape[-2]
    per_row = math.prod(np.broadcast_shapes(first[..., :1, :].shape, second.shape)) if rows else 0
    step = max(1, _DIFFERENCES_AT_ONCE // max(1, per_row))
    for start in range(0, max(1, rows), step):
        part = slice(start, start + step)
        yield part, first[..., part, None, :] - second[..., None, :, :]


def _distances(first: Array, second: Array, p: float) -> Array:
    return np.concatenate([vector_norm(each, p, (-1,)) for _, each in _differences(first, second)], -2)


def _pairs_shape(x1: Input, x2: Input, p: float) -> Shape:
    require(p >= 0, f"`p` is {p}, but must not be negative")
    for points in x1, x2:
        require(points.rank >= 2, f"{points} has {points.rank} axes, but must have at least 2")
    x2.require_dtype(x1.dtype)
    x2.require_shape((*x2.shape[:-1], x1.shape[-1]))
    return (*common_batch(x1, x2), x1.shape[-2], x2.shape[-2])


@operator("Cdist", "cdist", FLOATS, scratch=True)
def distances(x1: Input, x2: Input, p: Float32, compute_mode: int, out: Output) -> Compute:
    """`computeMode` is reserved, and has no effect on a card either."""
    out.expect(_pairs_shape(x1, x2, p), x1.dtype)
    return lambda: out.set(_distances(x1.values, x2.values, p))


@operator("CdistBackward", "cdist_backward", FLOATS, scratch=True)
def distances_backward(grad: Input, x1: Input, x2: Input, cdist: Input, p: Float32, out: Output) -> Compute:
    p = math.inf if p == -1 else p  # the vendor's spelling, which torch-npu uses
    shape = _pairs_shape(x1, x2, p)
    for each in grad, cdist:
        each.require_dtype(x1.dtype)
        each.require_shape(shape)
    x1.require_shape((*shape[:-1], x1.shape[-1]))
    out.expect(x1.shape, x1.dtype)

    def slopes(differences: Array, distances: Array) -> Array:
        sizes = np.abs(differences)
        if p == math.inf:
            return np.asarray(np.sign(differences) * (sizes == sizes.max(-1, keepdims=True)))
        flat = (sizes == 0) | (distances == 0) | (p == 0)
        return np.where(flat, 0, np.sign(differences) * (sizes / distances) ** (p - 1))

    def compute() -> None:
        gradients, distances = grad.values[..., None], cdist.values[..., None]
        parts = [
            np.sum(gradients[..., rows, :, :] * slopes(differences, distances[..., rows, :, :]), -2)
            for rows, differences in _differences(x1.values, x2.values)
        ]
        out.set(np.concatenate(parts, -2))

    return compute


@operator("Pdist", "pdist", FLOATS - {DataType.BF16}, scratch=True)
def pair_distances(self: Input, p: Float32, out: Output) -> Compute:
    self.require_rank(2)
    count, _ = _pairs_shape(self, self, p)
    out.expect((math.comb(count, 2),), self.dtype)
    return lambda: out.set(_distances(self.values, self.values, p)[np.triu_indices(count, 1)])


@operator("PdistForward", "pdist_forward", FLOATS - {DataType.BF16}, scratch=True)
def pair_distances_by_scalar(self: Input, p_scalar: Number, out: Output) -> Compute:
    return pair_distances(self, real_number(p_scalar), out)
