"""C types: how each is spelled, laid out, and turned into a Python value and back."""

from __future__ import annotations

import struct
import types
import typing
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from enum import IntEnum
from functools import cached_property
from typing import Annotated, Any, Generic, TypeVar

from foothill.errors import AclError
from foothill.runtime.resource import Resource
from foothill.runtime.thread import Thread
from foothill.status import Status

T = TypeVar("T")

MAX_STRING_BYTES = 1 << 16
_PAGE_BYTES = 4096


@dataclass(slots=True)
class Argument:
    """The value being decoded: whose it is, its name, and the status for a null that is not allowed."""

    thread: Thread
    name: str
    null_status: Status


@dataclass(frozen=True)
class CType:
    spelling: str
    format: str  # for the struct module
    nullable: bool = False

    @cached_property
    def size(self) -> int:
        return struct.calcsize(self.format)

    @property
    def alignment(self) -> int:
        return self.size

    def declare(self, name: str) -> str:
        return f"{self.spelling} {name}"

    def decode(self, raw: Any, argument: Argument) -> Any:
        return raw

    def encode(self, value: Any) -> Any:
        return value

    def load(self, data: bytes, argument: Argument) -> Any:
        return self.decode(struct.unpack(self.format, data)[0], argument)

    def store(self, value: Any) -> bytes:
        return struct.pack(self.format, self.encode(value))


@dataclass(frozen=True)
class PointerType(CType):
    """Anything that may be NULL. It is None in Python, if the annotation allows that."""

    format: str = "Q"

    def decode(self, raw: int, argument: Argument) -> Any:
        if raw:
            return self.follow(raw, argument)
        if self.nullable:
            return None
        raise AclError(argument.null_status, f"`{argument.name}` is NULL")

    def encode(self, value: Any) -> int:
        return int(value or 0)

    def follow(self, address: int, argument: Argument) -> Any:
        return address


@dataclass(frozen=True)
class HandleType(PointerType):
    kind: type[Resource] = Resource

    def encode(self, value: Resource | None) -> int:
        return value.handle if value else 0

    def follow(self, address: int, argument: Argument) -> Resource:
        return argument.thread.process.handles.find(address, self.kind, argument.name)


@dataclass(frozen=True)
class StringType(PointerType):
    per_thread: bool = False  # as a result: valid until the thread's next such call, not for ever
    max_bytes: int = MAX_STRING_BYTES

    def follow(self, address: int, argument: Argument) -> str:
        data = bytearray()
        while len(data) < self.max_bytes:  # page by page, since the next one may not exist
            at = address + len(data)
            data += argument.thread.process.host.read(at, _PAGE_BYTES - at % _PAGE_BYTES)
            if (end := data.find(0, at - address)) >= 0:
                return data[:end].decode(errors="surrogateescape")
        raise AclError(Status.INVALID_PARAM, f"`{argument.name}` is longer than {self.max_bytes} bytes")


@dataclass(frozen=True)
class FormatType(StringType):
    """A printf format, as the last parameter. The stub fills it in, and Python gets the text."""

    def declare(self, name: str) -> str:
        return f"{super().declare(name)}, ..."


@dataclass(frozen=True)
class EnumType(CType):
    members: type[IntEnum] = IntEnum
    invalid: Status | None = None  # the status for a value without a name; None lets it through

    def decode(self, raw: int, argument: Argument) -> int:
        try:
            return self.members(raw)
        except ValueError:
            if self.invalid is None:
                return raw
            raise AclError(self.invalid, f"`{argument.name}` is {raw}, which is no {self.spelling}") from None


@dataclass(frozen=True)
class ReferenceType(PointerType):
    target: CType = CType("char", "c")

    def follow(self, address: int, argument: Argument) -> Ref[Any]:
        return Ref(self.target, address, argument)


@dataclass(frozen=True)
class ArrayType(CType):
    """A field of fixed length: a list in Python, or bytes if its items are chars. Short values are padded."""

    item: CType = CType("char", "c")
    length: int = 0

    @property
    def alignment(self) -> int:
        return self.item.alignment

    def declare(self, name: str) -> str:
        return f"{self.item.declare(name)}[{self.length}]"

    def decode(self, raw: bytes, argument: Argument) -> Any:
        return raw if self.item.format == "c" else _load_all(self.item, raw, argument)

    def encode(self, value: Any) -> bytes:
        return value if isinstance(value, bytes) else b"".join(map(self.item.store, value))


def array(item: Any, length: int) -> ArrayType:
    """For `Annotated[list[int], array(U32, 4)]` and `Annotated[bytes, array(Char, 64)]`."""
    ctype = ctype_of(item)
    return ArrayType(ctype.spelling, f"{ctype.size * length}s", item=ctype, length=length)


def _load_all(ctype: CType, data: bytes, argument: Argument) -> list[Any]:
    if type(ctype) is CType:  # plain numbers
        return list(struct.unpack(f"{len(data) // ctype.size}{ctype.format}", data))
    return [ctype.load(data[at : at + ctype.size], argument) for at in range(0, len(data), ctype.size)]


class Ref(Generic[T]):
    """A pointer to one or more values in the caller's memory."""

    def __init__(self, target: CType, address: int, argument: Argument) -> None:
        self.address = address
        self._target = target
        self._argument = argument

    def get(self) -> T:
        return self.take(1)[0]

    def take(self, count: int) -> list[T]:
        data = self._argument.thread.process.host.read(self.address, count * self._target.size)
        return _load_all(self._target, data, self._argument)

    def set(self, value: T) -> None:
        self._argument.thread.process.host.write(self.address, self._target.store(value))

    def put(self, values: Sequence[T]) -> None:
        self._argument.thread.process.host.write(self.address, b"".join(map(self._target.store, values)))

    def put_text(self, text: str, room: int) -> None:
        """Writes a string and its terminator into a `char*` of `room` bytes."""
        data = text.encode(errors="surrogateescape") + b"\0"
        if len(data) > room:
            raise AclError(Status.RT_PARAM_INVALID, f"`{self._argument.name}` needs {len(data)} bytes, and has {room}")
        self._argument.thread.process.host.write(self.address, data)


def _const(ctype: CType) -> CType:
    return replace(ctype, spelling=f"const {ctype.spelling}")


def const_pointer(ctype: CType) -> CType:
    """A mark for `Annotated`: the pointer itself is const."""
    return replace(ctype, spelling=f"{ctype.spelling} const")


Const = Annotated[T, _const]
In = Annotated[Ref[T], _const]  # const T*
Out = Ref  # T*

Char = Annotated[bytes, CType("char", "c")]
I8 = Annotated[int, CType("int8_t", "b")]
U8 = Annotated[int, CType("uint8_t", "B")]
U16 = Annotated[int, CType("uint16_t", "H")]
I32 = Annotated[int, CType("int32_t", "i")]
U32 = Annotated[int, CType("uint32_t", "I")]
I64 = Annotated[int, CType("int64_t", "q")]
U64 = Annotated[int, CType("uint64_t", "Q")]
Size = Annotated[int, CType("size_t", "Q")]
F32 = Annotated[float, CType("float", "f")]
Address = Annotated[int, PointerType("void*")]
Formatted = Annotated[str, FormatType("const char*")]
ThreadText = Annotated[str, StringType("const char*", per_thread=True)]

_CLASSES: dict[type, CType] = {bool: CType("bool", "?"), str: StringType("const char*")}


def register(python_class: type, ctype: CType) -> None:
    _CLASSES[python_class] = ctype


def ctype_of(annotation: Any) -> CType:
    """The C type that an annotation stands for."""
    origin, arguments = typing.get_origin(annotation), typing.get_args(annotation)
    if origin in (typing.Union, types.UnionType):
        (inner,) = (each for each in arguments if each is not type(None))
        return replace(ctype_of(inner), nullable=True)
    if origin is Annotated:
        inner, *marks = arguments
        ctype: CType = marks.pop(0) if isinstance(marks[0], CType) else ctype_of(inner)
        change: Callable[[CType], CType]
        for change in marks:
            ctype = change(ctype)
        return ctype
    if origin is Ref:
        target = ctype_of(arguments[0])
        return ReferenceType(f"{target.spelling}*", target=target)
    return _CLASSES[annotation]
