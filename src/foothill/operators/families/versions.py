"""Operators whose entry points each take a choice of one long list of parameters."""

import inspect
from collections.abc import Callable, Collection, Mapping
from typing import Any

from foothill.operators.operator import Compute, DataTypes, operator


def declare_version(
    name: str,
    header: str,
    plan: Callable[..., Compute],
    parameters: str,
    dtypes: DataTypes,
    other_dtypes: Mapping[str, DataTypes],
    moves: Collection[str] = (),
) -> None:
    """Declares a version of an operator that has these of `plan`'s parameters. The others keep their defaults."""
    names, declared = parameters.split(), inspect.signature(plan).parameters

    def version(*arguments: Any) -> Compute:
        return plan(**dict(zip(names, arguments, strict=True)))

    version.__signature__ = inspect.Signature([declared[key] for key in names])  # type: ignore[attr-defined]
    by_c_name = {_c_name(key): value for key, value in other_dtypes.items() if key in names}
    operator(name, header, dtypes, other_dtypes=by_c_name, moves=list(map(_c_name, moves)), scratch=True)(version)


def _c_name(name: str) -> str:
    first, *rest = name.split("_")
    return first + "".join(word.capitalize() for word in rest)
