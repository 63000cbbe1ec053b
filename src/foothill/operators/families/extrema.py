"""The largest and smallest elements, and their places."""

from collections.abc import Callable

import numpy as np

from foothill.operators.datatype import BOOLEAN, FLOATS, INDICES, REALS, DataType
from foothill.operators.descriptors import Array
from foothill.operators.families.reducing import lanes, reduce_into, require_elements
from foothill.operators.operands import Input, Output
from foothill.operators.operator import Compute, Ints, operator

_ORDERED = REALS | BOOLEAN
_WITH_PLACES = FLOATS | BOOLEAN | {DataType.INT64}


def _declare(end: str, extreme: Callable[..., Array], place: Callable[..., Array]) -> None:
    """`end` is "max" or "min"."""

    @operator(end.title(), end, _ORDERED, other_dtypes={"out": _ORDERED}, scratch=True)
    def overall(self: Input, out: Output) -> Compute:
        require_elements(self, reduce_into(self, None, False, out))
        return lambda: out.set(extreme(self.values))

    @operator(f"A{end}", f"a{end}", _ORDERED, scratch=True)
    def over_axes(self: Input, dim: Ints, keep_dim: bool, out: Output) -> Compute:
        out.require_dtype(self.dtype)
        axes = reduce_into(self, dim, keep_dim, out)
        require_elements(self, axes)
        return lambda: out.set(extreme(self.values, axes, keepdims=keep_dim))

    @operator(f"Arg{end.title()}", f"arg{end}", REALS, other_dtypes={"out": INDICES}, scratch=True)
    def places(self: Input, dim: int, keepdim: bool, out: Output) -> Compute:
        require_elements(self, reduce_into(self, (dim,), keepdim, out))
        return lambda: out.set(place(lanes(self), dim, keepdims=keepdim))

    @operator(f"{end.title()}Dim", f"{end}_dim", _WITH_PLACES, other_dtypes={"indices": INDICES}, scratch=True)
    def with_places(self: Input, dim: int, keepdim: bool, out: Output, indices: Output) -> Compute:
        out.require_dtype(self.dtype)
        require_elements(self, reduce_into(self, (dim,), keepdim, out, indices))

        def compute() -> None:
            values = lanes(self)
            indices.set(place(values, dim, keepdims=keepdim))
            out.set(extreme(values, dim, keepdims=keepdim))

        return compute


_declare("max", np.max, np.argmax)
_declare("min", np.min, np.argmin)


@operator("MaxV2", "max_v2", _ORDERED, scratch=True)
def max_v2(self: Input, dims: Ints, keep_dims: bool, noop_with_empty_dims: bool, out: Output) -> Compute:
    out.require_dtype(self.dtype)
    axes = reduce_into(self, dims, keep_dims, out, name="dims", noop=noop_with_empty_dims)
    require_elements(self, axes)
    return lambda: out.set(np.max(self.values, axes, keepdims=keep_dims))


@operator("Aminmax", "aminmax", _ORDERED, scratch=True)
def both_ends(self: Input, dim: Ints, keep_dim: bool, min_out: Output, max_out: Output) -> Compute:
    min_out.require_dtype(self.dtype)
    max_out.require_dtype(self.dtype)
    axes = reduce_into(self, dim, keep_dim, min_out, max_out)
    require_elements(self, axes)

    def compute() -> None:
        values = self.values
        min_out.set(np.min(values, axes, keepdims=keep_dim))
        max_out.set(np.max(values, axes, keepdims=keep_dim))

    return compute


@operator("AminmaxDim", "aminmax_dim", _ORDERED, scratch=True)
def both_ends_along(self: Input, dim: int, keep_dim: bool, min_out: Output, max_out: Output) -> Compute:
    return both_ends(self, (dim,), keep_dim, min_out, max_out)


@operator("AminmaxAll", "aminmax_all", _ORDERED, scratch=True)
def both_ends_overall(self: Input, min_out: Output, max_out: Output) -> Compute:
    return both_ends(self, (), False, min_out, max_out)
