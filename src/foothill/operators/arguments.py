"""The arguments of a first phase, and the rules from which an operator picks its validation."""

import functools
import itertools
from collections.abc import Callable
from dataclasses import dataclass

from foothill.errors import AclError
from foothill.operators.datatype import Category, DataType, can_cast, promote
from foothill.operators.descriptors import Scalar, View
from foothill.status import Status


@dataclass(frozen=True)
class Arguments:
    views: dict[str, View]
    scalars: dict[str, Scalar]


def invalid(message: str, help: str = "") -> AclError:
    return AclError(Status.NN_PARAM_INVALID, message, help=help)


def spelled(dtype: int) -> str:
    return f"ACL_{dtype.name}" if isinstance(dtype, DataType) else f"the unknown type {dtype}"


def promoted(*names: str) -> Callable[[Arguments], DataType]:
    """The result has the common type of these tensors."""

    def combine(first: DataType, second: DataType) -> DataType:
        if (common := promote(first, second)) is None:
            raise invalid(f"{spelled(first)} and {spelled(second)} have no common type")
        return common

    return lambda arguments: functools.reduce(combine, [arguments.views[name].dtype for name in names])


def broadcast(*names: str) -> Callable[[Arguments], tuple[int, ...]]:
    """The result has the shape to which these tensors broadcast."""

    def rule(arguments: Arguments) -> tuple[int, ...]:
        shapes = [arguments.views[name].shape for name in names]
        axes = [set(lengths) - {1} for lengths in itertools.zip_longest(*map(reversed, shapes), fillvalue=1)]
        if any(len(lengths) > 1 for lengths in axes):
            parts = [f"`{name}` {list(shape)}" for name, shape in zip(names, shapes, strict=True)]
            raise invalid(f"the shapes of {' and '.join(parts)} do not broadcast")
        return tuple(min(lengths, default=1) for lengths in reversed(axes))

    return rule


def fits_result(name: str) -> Callable[[Arguments, DataType], None]:
    """This scalar is of no higher category than the result. With booleans, it may be an integer."""

    def check(arguments: Arguments, result: DataType) -> None:
        dtype = arguments.scalars[name].dtype
        if not can_cast(dtype, result) and dtype.category is not Category.INTEGER:
            message = f"`{name}` is {spelled(dtype)}, which cannot be cast to the result's {spelled(result)}"
            raise invalid(message, f"create the scalar as {spelled(result)}")

    return check
