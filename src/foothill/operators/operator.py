"""How an operator is declared. Its header, stubs, validation and in-place variant all follow from that."""

import inspect
import re
import types
import typing
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Annotated, Any, TypeVar

from foothill.operators.datatype import DataType

# Attributes are annotated with `bool`, `str`, `DataType`, `int` for int64_t, `float` for double, or one of these.
Int8 = Annotated[int, "int8_t"]
Int32 = Annotated[int, "int32_t"]
Uint32 = Annotated[int, "uint32_t"]
Uint64 = Annotated[int, "uint64_t"]
Float32 = Annotated[float, "float"]
Ints = tuple[int, ...]  # aclIntArray
Floats = tuple[float, ...]
Bools = tuple[bool, ...]

Compute = Callable[[], object]
Plan = TypeVar("Plan", bound=Callable[..., Compute])
DataTypes = Collection[DataType]


@dataclass(frozen=True)
class Parameter:
    name: str  # in C
    kind: Any  # its annotation, such as `Input` or `list[Number]`
    optional: bool


@dataclass(frozen=True)
class Operator:
    name: str  # without the aclnn prefix
    header: str
    plan: Callable[..., Compute]
    parameters: tuple[Parameter, ...]  # of `plan`
    dtypes: Mapping[str, DataTypes]  # by parameter, and under "" for the other inputs
    moves: Collection[str]
    scratch: bool
    generated: bool
    aliased: int | None = None  # in an in-place variant, the output that is not passed but is the first parameter

    @property
    def symbol(self) -> str:
        """The name of its second phase."""
        return prefixed(self.name)

    @cached_property
    def c_parameters(self) -> tuple[Parameter, ...]:
        return tuple(each for index, each in enumerate(self.parameters) if index != self.aliased)


OPERATORS: dict[str, Operator] = {}


def prefixed(name: str, prefix: str = "aclnn") -> str:
    """The few operators and headers whose names begin with a plain `acl` are declared in full."""
    return name if name.startswith("acl") else prefix + name


def operator(
    name: str,
    header: str,
    dtypes: DataTypes,
    *,
    other_dtypes: Mapping[str, DataTypes] | None = None,
    in_place: bool | str = False,
    moves: Collection[str] = (),
    scratch: bool = False,
    generated: bool = False,
) -> Callable[[Plan], Plan]:
    """Declares an operator by its first phase, which validates its arguments and returns the arithmetic.

    The function's parameters are those in C, with their names in snake case; the other arguments here use the C names.

    header: its file in aclnnop/, without `aclnn_` and `.h`.
    dtypes, other_dtypes: what input tensors may be on a chip that has the type; the exceptions, by parameter.
    in_place: it has a variant, by this name or with `Inplace` in front, whose `out` is its first parameter.
    moves: the inputs whose elements are only moved, so that never-written ones pass through without a finding.
    scratch: a card needs a workspace even for dense tensors of one type.
    generated: the vendor generates its C functions, which check the workspace's size and count tensors by slots.
    """

    def declare(plan: Plan) -> Plan:
        parameters = tuple(map(_parameter, inspect.signature(plan).parameters.values()))
        by_name = {"": dtypes, **(other_dtypes or {})}
        declared = Operator(name, header, plan, parameters, by_name, moves, scratch, generated)
        _enrol(declared)
        if in_place:
            _enrol(_in_place(declared, in_place if isinstance(in_place, str) else f"Inplace{name}"))
        return plan

    return declare


def _enrol(declared: Operator) -> None:
    assert declared.name not in OPERATORS, declared.name
    unknown = {*declared.dtypes, *declared.moves} - {"", *(each.name for each in declared.parameters)}
    assert not unknown, f"{declared.name} has no parameters {unknown}"
    OPERATORS[declared.name] = declared


def _parameter(declared: inspect.Parameter) -> Parameter:
    kind, optional = declared.annotation, typing.get_origin(declared.annotation) in (typing.Union, types.UnionType)
    name = re.sub(r"_([a-z0-9]?)", lambda match: match[1].upper(), declared.name)
    return Parameter(name, typing.get_args(kind)[0] if optional else kind, optional)


def _in_place(declared: Operator, name: str) -> Operator:
    first = declared.parameters[0].name
    out = next(index for index, each in enumerate(declared.parameters) if each.name == "out")
    renamed = {first: "selfRef", "out": "selfRef"}
    return replace(
        declared,
        name=name,
        parameters=tuple(replace(each, name=renamed.get(each.name, each.name)) for each in declared.parameters),
        dtypes={renamed.get(key, key): value for key, value in declared.dtypes.items() if key != "out"},
        moves=[renamed.get(each, each) for each in declared.moves],
        aliased=out,
    )
