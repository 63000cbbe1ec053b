"""What the elementwise families share.

Each operator has its own rule for a scalar's type. The families follow the vendor's code for Atlas A2 on every chip.
"""

import inspect
from collections.abc import Callable
from typing import Any

import numpy as np

from foothill.operators.datatype import BOOLEAN, EVERYTHING, NUMBERS, REALS, DataType, spelled, widened
from foothill.operators.descriptors import Array
from foothill.operators.inference import broadcast, promoted
from foothill.operators.operands import Input, Number, Output, cast, invalid, require
from foothill.operators.operator import Compute, DataTypes, Plan

Term = Input | Number
Function = Callable[..., Any]

ANYTHING = DataType.BOOL  # as `holds`: every type can hold a boolean
WIDE_UNSIGNED = EVERYTHING - NUMBERS
ORDERED = REALS | BOOLEAN


def mapped(
    function: Function,
    dtype: DataType,
    *terms: Term,
    out: Output,
    result: DataType | None = None,
    holds: DataType | None = None,
) -> Compute:
    """Validates `out` for a function of terms that are cast to `dtype` and broadcast.

    result: the type that the function's value is rounded to, if that is not `dtype`.
    holds: the type that must be castable to `out`, where the vendor does not check the result's.
    """
    result = dtype if result is None else result
    shape = broadcast(*(term for term in terms if isinstance(term, Input)))
    out.expect(shape, cast_from=result if holds is None else holds)
    out.result_dtype = result

    def compute() -> None:
        arrays = [term.to(dtype) if isinstance(term, Input) else rounded(term.to(dtype), dtype) for term in terms]
        if isinstance(function, np.ufunc):
            out.apply(function, *arrays)
        else:
            out.set(function(*arrays))

    return compute


def rounded(values: Any, dtype: DataType) -> Array:
    """With no more precision than `dtype` has, but still in the type that it is computed in."""
    return cast(cast(np.asarray(values), dtype), widened(dtype))


def weakly_promoted(tensor: Input, number: Number, out: Output | None = None) -> DataType:
    """A scalar counts only if it is of a higher category, and a double as a float if `out` is given and is one."""
    if number.dtype.category <= tensor.dtype.category:
        return tensor.dtype
    if out is not None and number.dtype is DataType.DOUBLE and out.dtype is DataType.FLOAT:
        return DataType.FLOAT
    return promoted(tensor, number)


def require_among(dtypes: DataTypes, *terms: Term | Output) -> None:
    for term in terms:
        if term.dtype not in dtypes:
            raise invalid(f"{term} is {spelled(term.dtype)}, which it does not take", _advice(dtypes))


def require_promoted_among(dtypes: DataTypes, dtype: DataType, *terms: Term) -> None:
    if dtype not in dtypes:
        message = f"the common type of {' and '.join(map(str, terms))} is {spelled(dtype)}, which it does not take"
        raise invalid(message, _advice(dtypes))


def require_alike(first: Input, *others: Input | Output | None) -> None:
    for other in filter(None, others):
        message = f"{other} is {spelled(other.dtype)}, but must be {spelled(first.dtype)} as {first} is"
        require(other.dtype is first.dtype, message)


def renamed(**names: str) -> Callable[[Plan], Plan]:
    """For a row of a table whose parameters have other names in C than those of its neighbours."""

    def rename(plan: Plan) -> Plan:
        parameters = inspect.signature(plan).parameters.values()
        signature = inspect.Signature([each.replace(name=names.get(each.name, each.name)) for each in parameters])
        vars(plan)["__signature__"] = signature
        return plan

    return rename


def _advice(dtypes: DataTypes) -> str:
    return f"use one of {', '.join(map(spelled, sorted(dtypes)))}"
