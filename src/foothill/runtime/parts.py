"""Lets a feature keep its state in its own module, and still with the thread, process or machine."""

from collections.abc import Callable
from functools import cached_property
from typing import Any, Self, TypeVar

Part = TypeVar("Part")


class Extensible:
    @cached_property
    def _parts(self) -> dict[object, Any]:
        return {}

    def part(self, kind: Callable[[Self], Part]) -> Part:
        """This object's one instance of a class, made on first use."""
        part: Part | None = self._parts.get(kind)
        if part is None:
            part = self._parts[kind] = kind(self)
        return part
