"""C structs and unions, declared as classes with annotated fields."""

from __future__ import annotations

import textwrap
import typing
from dataclasses import dataclass
from functools import cached_property
from typing import Any, ClassVar

from foothill.abi.ctype import Argument, CType, ctype_of
from foothill.rounding import round_up


class Struct:
    """Fields carry their C names. Each is decoded when it is read, so a union's other members are not."""

    is_union: ClassVar[bool] = False
    layout: ClassVar[StructType]

    def __init__(self, **values: Any) -> None:
        self._data = bytearray(self.layout.size)
        self._argument: Argument | None = None
        for name, value in values.items():
            ctype, offset = self.layout.fields[name]
            self._data[offset : offset + ctype.size] = ctype.store(value)

    def _decode(self, name: str) -> Any:
        if name not in self.layout.fields or self._argument is None:
            raise AttributeError(name)
        ctype, offset = self.layout.fields[name]
        inner = Argument(self._argument.thread, f"{self._argument.name}.{name}", self._argument.null_status)
        return ctype.load(bytes(self._data[offset : offset + ctype.size]), inner)

    if not typing.TYPE_CHECKING:  # so that a misspelled field is a type error
        __getattr__ = _decode


@dataclass(frozen=True)
class StructType(CType):
    python_class: type[Struct] = Struct
    members: tuple[tuple[str, CType, int], ...] = ()  # name, type and offset

    @classmethod
    def of(cls, python_class: type[Struct], c_name: str) -> StructType:
        members, end = [], 0
        for name, annotation in typing.get_type_hints(python_class, include_extras=True).items():
            if typing.get_origin(annotation) is not ClassVar:
                ctype = ctype_of(annotation)
                offset = 0 if python_class.is_union else round_up(end, ctype.alignment)
                members.append((name, ctype, offset))
                end = max(end, offset + ctype.size)
        size = round_up(end, max(ctype.alignment for _, ctype, _ in members))
        return cls(c_name, f"{size}s", python_class=python_class, members=tuple(members))

    @property
    def body(self) -> str:
        rows = "".join(f"{ctype.declare(name.strip('_'))};\n".replace(" ;", ";") for name, ctype, _ in self.members)
        return f"{{\n{textwrap.indent(rows, '  ')}}}"

    @property
    def keyword(self) -> str:
        return "union" if self.python_class.is_union else "struct"

    def declare(self, name: str) -> str:
        return super().declare(name) if self.spelling else f"__extension__ {self.keyword} {self.body} {name}"

    @cached_property
    def fields(self) -> dict[str, tuple[CType, int]]:
        return {name: (ctype, offset) for name, ctype, offset in self.members}

    @property
    def alignment(self) -> int:
        return max(ctype.alignment for _, ctype, _ in self.members)

    def decode(self, raw: bytes, argument: Argument) -> Struct:
        value = self.python_class()
        value._data[:], value._argument = raw, argument
        return value

    def encode(self, value: Struct) -> bytes:
        return bytes(value._data)
