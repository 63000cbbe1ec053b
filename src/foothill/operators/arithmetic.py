"""Elementwise arithmetic."""

import numpy as np

from foothill.operators.arguments import broadcast, fits_result, promoted
from foothill.operators.datatype import NUMBERS
from foothill.operators.operator import Input, Number, Output, operator


@operator(
    "Add",
    header="aclnn_add.h",
    dtypes=NUMBERS,
    result_dtype=promoted("self", "other"),
    result_shape=broadcast("self", "other"),
    checks=[fits_result("alpha")],
    with_in_place=True,
)
def add(self: Input, other: Input, alpha: Number, out: Output) -> None:
    np.add(self, other if alpha == 1 else alpha * other, out=out)


@operator(
    "Mul",
    header="aclnn_mul.h",
    dtypes=NUMBERS,
    result_dtype=promoted("self", "other"),
    result_shape=broadcast("self", "other"),
    with_in_place=True,
)
def multiply(self: Input, other: Input, out: Output) -> None:
    np.multiply(self, other, out=out)
