"""How an operator is declared. Its header, stubs, validation and in-place variant all follow from that."""

import typing
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, replace
from enum import Enum
from typing import Annotated, TypeVar

from foothill.operators.arguments import Arguments
from foothill.operators.datatype import DataType
from foothill.operators.descriptors import Array


class Role(Enum):
    INPUT = "a tensor that is read, given in the type of the computation"
    OUTPUT = "a tensor that is written, given likewise"
    NUMBER = "a scalar, given as an array of rank 0"


Input = Annotated[Array, Role.INPUT]
Output = Annotated[Array, Role.OUTPUT]
Number = Annotated[Array, Role.NUMBER]

Compute = TypeVar("Compute", bound=Callable[..., None])


@dataclass(frozen=True)
class Operator:
    name: str  # without the aclnn prefix
    header: str
    roles: dict[str, Role]  # in the order of the C parameters
    compute: Callable[..., None]
    dtypes: Collection[DataType]
    result_dtype: Callable[[Arguments], DataType]
    result_shape: Callable[[Arguments], tuple[int, ...]]
    checks: Sequence[Callable[[Arguments, DataType], None]]
    in_place: bool = False  # `out` is not passed, but is `self`


OPERATORS: dict[str, Operator] = {}


def operator(
    name: str,
    *,
    header: str,
    dtypes: Collection[DataType],
    result_dtype: Callable[[Arguments], DataType],
    result_shape: Callable[[Arguments], tuple[int, ...]],
    checks: Sequence[Callable[[Arguments, DataType], None]] = (),
    with_in_place: bool = False,
) -> Callable[[Compute], Compute]:
    """Declares an operator by its arithmetic, whose parameters are those of its first phase in C.

    `dtypes` are what its inputs may be, on a chip that has them. Half types are computed in float32.
    """

    def declare(compute: Compute) -> Compute:
        hints = typing.get_type_hints(compute, include_extras=True)
        roles = {each: typing.get_args(hint)[1] for each, hint in hints.items() if each != "return"}
        OPERATORS[name] = Operator(name, header, roles, compute, dtypes, result_dtype, result_shape, checks)
        if with_in_place:
            OPERATORS[f"Inplace{name}"] = replace(OPERATORS[name], name=f"Inplace{name}", in_place=True)
        return compute

    return declare
