"""Operators that pick elements by their indices."""

import numpy as np

from foothill.operators.datatype import EVERYTHING, INDICES
from foothill.operators.operands import Input, Output
from foothill.operators.operator import Compute, operator


@operator("IndexSelect", "index_select", EVERYTHING, other_dtypes={"index": INDICES}, moves=["self"])
def index_select(self: Input, dim: int, index: Input, out: Output) -> Compute:
    axis, shape = self.axis(dim), self.shape or (1,)
    index.require_rank(0, 1)
    out.expect((*shape[:axis], index.size, *shape[axis + 1 :])[: self.rank], self.dtype)
    return lambda: out.set(
        np.take(self.array.reshape(shape), index.indices(shape[axis]).ravel(), axis).reshape(out.shape)
    )
