"""How a high-level function is declared.

The Python function takes, by name, those parameters and template values of its prototypes that it needs. One that an
overload lacks is None, unless it has a default. It returns the C++ result, and then what goes into each reference
that is not const. Users store compiled calls, which carry the key and these names: neither may ever change.
"""

import functools
import inspect
import typing
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, TypeVar

F = TypeVar("F", bound=Callable[..., Any])


@dataclass(frozen=True)
class Routine:
    function: Callable[..., Any]
    prototypes: Sequence[str]
    optional: Sequence[str]
    extra: Mapping[str, str]

    @functools.cached_property
    def annotations(self) -> dict[str, Any]:
        """By parameter, without their `| None`."""
        hints = typing.get_type_hints(self.function)
        names = inspect.signature(self.function).parameters
        return {name: _without_none(hints[name]) for name in names}

    @functools.cached_property
    def absent(self) -> dict[str, None]:
        parameters = inspect.signature(self.function).parameters.values()
        return dict.fromkeys(each.name for each in parameters if each.default is each.empty)


def _without_none(annotation: Any) -> Any:
    others = [each for each in typing.get_args(annotation) if each is not type(None)]
    return others[0] if len(others) == 1 and type(None) in typing.get_args(annotation) else annotation


class Side:
    """The functions of kernels, or those of the host. An instance is a decorator that declares one."""

    def __init__(self) -> None:
        self.routines: dict[str, Routine] = {}
        self.definitions: list[str] = []
        self.headers: list[str] = []

    def __call__(
        self, *prototypes: str, optional: Sequence[str] = (), key: str = "", extra: Mapping[str, str] | None = None
    ) -> Callable[[F], F]:
        """
        optional: parameters, or groups of them, that further overloads leave out. A kernel's call without `tmp` gets
            the rest of UB for it.
        key: tells functions of one name apart. The default is the first prototype's name.
        extra: further values for the Python function, as C++ expressions; "pointer, count" gives a tuple.
        """

        def declare(function: F) -> F:
            name = key or _name_in(prototypes[0])
            assert name not in self.routines, name
            self.routines[name] = Routine(function, prototypes, optional, extra or {})
            return function

        return declare

    def define(self, text: str) -> None:
        """C++ for namespace AscendC, which follows the records and precedes the functions."""
        self.definitions.append(text)

    def declared_in(self, headers: str) -> None:
        """The vendor's headers under adv_api/ and lib/, without their ".h". Here each gives all functions."""
        self.headers += headers.split()


def _name_in(prototype: str) -> str:
    return prototype[: prototype.index("(")].split()[-1]


kernel = Side()
host = Side()
