"""The structs and enums that the high-level functions take. Their C++ definitions are generated from these classes."""

from __future__ import annotations

import dataclasses
import functools
import struct
import typing
from enum import IntEnum
from typing import Annotated, Any, ClassVar, Self, dataclass_transform

U8 = Annotated[int, "uint8_t", "B"]
U16 = Annotated[int, "uint16_t", "H"]
I32 = Annotated[int, "int32_t", "i"]
U32 = Annotated[int, "uint32_t", "I"]
I64 = Annotated[int, "int64_t", "q"]
U64 = Annotated[int, "uint64_t", "Q"]
F32 = Annotated[float, "float", "f"]

CHOICES: list[type[Choice]] = []
RECORDS: list[type[Record]] = []


class Choice(IntEnum):
    """An `enum class`, or a plain `enum` if it is not `scoped`. One that is `narrow` has a single byte."""

    spelling: ClassVar[str]
    narrow: ClassVar[bool]

    def __init_subclass__(cls, scoped: bool = True, narrow: bool = False) -> None:
        cls.spelling, cls.narrow = "enum class" if scoped else "enum", narrow
        CHOICES.append(cls)


@dataclass_transform()
class Record:
    """A struct of numbers, bools and choices, each with a default. Binaries hold it, so fields are only appended.

    It is an aggregate, unless it has a `constructor` that takes any number of its first fields.
    """

    __dataclass_fields__: ClassVar[dict[str, Any]]
    constructor: ClassVar[bool]

    def __init_subclass__(cls, constructor: bool = False, abstract: bool = False) -> None:
        cls.constructor = constructor
        if not abstract:
            RECORDS.append(dataclasses.dataclass(cls))

    @classmethod
    @functools.cache
    def c_types(cls) -> dict[str, tuple[str, str]]:
        """The spelling and the format of each field."""
        hints = typing.get_type_hints(cls, include_extras=True)
        return {field.name: _c_type(hints[field.name]) for field in dataclasses.fields(cls)}

    @classmethod
    @functools.cache
    def _layout(cls) -> struct.Struct:
        return struct.Struct("".join(format for _, format in cls.c_types().values()))

    @classmethod
    def unpack(cls, data: bytes) -> Self:
        """A field that is a choice stays a number, which may have no name."""
        whole = data if len(data) >= cls._layout().size else data + cls().pack()[len(data) :]
        return cls(*cls._layout().unpack_from(whole))

    def pack(self) -> bytes:
        return self._layout().pack(*vars(self).values())


class Tiling(Record, abstract=True):
    """A struct that the host fills in for a kernel. In namespace optiling it also is a class with accessors."""


def _c_type(annotation: Any) -> tuple[str, str]:
    if typing.get_origin(annotation) is Annotated:
        _, spelling, format = typing.get_args(annotation)
        return spelling, format
    return ("bool", "?") if annotation is bool else (annotation.__name__, "B" if annotation.narrow else "i")
