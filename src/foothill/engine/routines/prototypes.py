"""Reads the C++ prototypes of the high-level functions."""

from __future__ import annotations

import itertools
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

_PROTOTYPE = re.compile(r"(?:template <(?P<template>.*)> )?(?P<result>[\w:]+) (?P<name>\w+)\((?P<parameters>.*)\)")
_PARAMETER = re.compile(r"(?P<type>.*?) ?\b(?P<name>\w+)(?:\[(?P<length>.+)\])?(?: = (?P<default>.+))?")


class Parameter(NamedTuple):
    type: str
    name: str
    length: str | None  # of an array
    default: str | None

    @property
    def is_type(self) -> bool:
        return self.type in ("typename", "class")

    @property
    def is_result(self) -> bool:
        return self.type.endswith("&") and not self.type.startswith("const ")

    def __str__(self) -> str:
        return f"{self.type} {self.name}{'[]' if self.length else ''}{f' = {self.default}' if self.default else ''}"


@dataclass(frozen=True)
class Prototype:
    template: tuple[Parameter, ...]
    result: str
    name: str
    parameters: tuple[Parameter, ...]

    @classmethod
    def parse(cls, text: str) -> Prototype:
        parts = _PROTOTYPE.fullmatch(" ".join(text.split()))
        assert parts, text
        return cls(
            _parameters(parts["template"] or ""), parts["result"], parts["name"], _parameters(parts["parameters"])
        )

    def overloads(self, optional: Sequence[str]) -> Iterator[Prototype]:
        """Itself with and without each of the `optional` groups of parameters that it has."""
        names = {parameter.name for parameter in self.parameters}
        groups = [group.split() for group in optional if names.issuperset(group.split())]
        for kept in itertools.product((True, False), repeat=len(groups)):
            omitted = {name for group, keep in zip(groups, kept, strict=True) if not keep for name in group}
            yield replace(self, parameters=tuple(each for each in self.parameters if each.name not in omitted))

    def __str__(self) -> str:
        template = f"template <{', '.join(map(str, self.template))}>\n" if self.template else ""
        parameters = ", ".join(map(str, self.parameters))
        return f"{template}__attribute__((always_inline)) inline {self.result} {self.name}({parameters})"


def _parameters(text: str) -> tuple[Parameter, ...]:
    pieces, depth = [""], 0
    for character in text:
        depth += (character in "<({[") - (character in ">)}]")
        if character == "," and depth == 0:
            pieces.append("")
        else:
            pieces[-1] += character
    matches = [_PARAMETER.fullmatch(piece.strip()) for piece in pieces if piece.strip()]
    assert all(matches), text
    return tuple(Parameter(**match.groupdict()) for match in matches if match)
