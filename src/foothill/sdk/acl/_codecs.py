"""Python values as the bytes of C types, and back. `name` is what an error calls the value."""

from __future__ import annotations

import ctypes
import numbers
import operator
import os
import struct
import warnings
from typing import Any, Protocol


class Codec(Protocol):
    size: int

    def pack(self, value: Any, name: str, kept: list[object]) -> bytes:
        """What the bytes point to goes into `kept`, which must outlive them."""

    def unpack(self, data: bytes) -> Any: ...


def require(value: object, kind: Any, wanted: str, name: str) -> None:
    if not isinstance(value, kind):
        raise TypeError(f"{name} must be {wanted}, not {type(value).__name__}")


def encode(text: str, name: str) -> bytes:
    require(text, str, "a str", name)
    if "\0" in text:
        raise ValueError(f"{name} has a null character")
    return os.fsencode(text)


def place(data: bytes, kept: list[object]) -> int:
    """The address of a copy that C may write to, and that ends with a zero."""
    buffer = ctypes.create_string_buffer(data)
    kept.append(buffer)
    return ctypes.addressof(buffer)


def pack_list(item: Codec, values: Any, name: str, kept: list[object]) -> bytes:
    require(values, list, "a list", name)
    return b"".join(item.pack(value, f"{name}[{index}]", kept) for index, value in enumerate(values))


class Number:
    """Also a handle, a pointer or an enum."""

    def __init__(self, format: str) -> None:
        self.format = format
        self.size = struct.calcsize(format)

    def check(self, value: Any, name: str) -> Any:
        if self.format == "f":
            require(value, numbers.Real, "a float", name)
            return float(value)
        try:
            number = operator.index(value)
        except TypeError:
            raise TypeError(f"{name} must be an int, not {type(value).__name__}") from None
        count = 1 << 8 * self.size
        least = -count // 2 if self.format.islower() else 0
        if not least <= number < least + count:
            raise OverflowError(f"{name} is {number}, but must be from {least} to {least + count - 1}")
        return number

    def pack(self, value: Any, name: str, kept: list[object]) -> bytes:
        return struct.pack(self.format, self.check(value, name))

    def unpack(self, data: bytes) -> Any:
        return struct.unpack(self.format, data)[0]


ADDRESS = Number("Q")


class Text:
    """An array of chars."""

    def __init__(self, size: int) -> None:
        self.size = size

    def pack(self, value: Any, name: str, kept: list[object]) -> bytes:
        data = encode(value, name)
        if len(data) >= self.size:
            raise ValueError(f"{name} has {len(data)} bytes, but there is room for {self.size - 1}")
        return data.ljust(self.size, b"\0")

    def unpack(self, data: bytes) -> str:
        return os.fsdecode(data.partition(b"\0")[0])


class String:
    """A pointer to text."""

    size = ADDRESS.size

    def pack(self, value: Any, name: str, kept: list[object]) -> bytes:
        return ADDRESS.pack(place(encode(value, name), kept), name, kept)

    def unpack(self, data: bytes) -> str | None:
        address = ADDRESS.unpack(data)
        return os.fsdecode(ctypes.string_at(address)) if address else None


class Array:
    def __init__(self, item: Codec, length: int) -> None:
        self._item = item
        self.size = item.size * length

    def pack(self, value: Any, name: str, kept: list[object]) -> bytes:
        data = pack_list(self._item, value, name, kept)
        if len(data) > self.size:
            raise ValueError(f"{name} has {len(value)} items, but there is room for {self.size // self._item.size}")
        return data.ljust(self.size, b"\0")

    def unpack(self, data: bytes) -> list[Any]:
        step = self._item.size
        return [self._item.unpack(data[at : at + step]) for at in range(0, self.size, step)]


class Items(Number):
    """A field that points to a list. The next field is its length."""

    def __init__(self, item: Codec) -> None:
        super().__init__(ADDRESS.format)
        self._item = item

    def pack(self, value: Any, name: str, kept: list[object]) -> bytes:
        return super().pack(place(pack_list(self._item, value, name, kept), kept), name, kept)


class Struct:
    """A dict. pyACL reads keys that are spelled as in C, and writes them in snake case. A missing key is zero."""

    def __init__(self, fields: list[Any], size: int, union: bool) -> None:
        self.size = size
        self.c_names: list[str] = [field[0] for field in fields]
        self._fields = [(c_name, key, at, codec(described)) for c_name, key, at, described in fields]
        self._is_union = union

    def pack(self, value: Any, name: str, kept: list[object]) -> bytes:
        if self._is_union and not isinstance(value, dict):  # as in the lists of options
            return Number("I").pack(value, name, kept).ljust(self.size, b"\0")
        require(value, dict, "a dict", name)
        data, rest, length = bytearray(self.size), dict(value), None
        for c_name, key, at, field in self._fields:
            if key in rest:
                rest[c_name] = rest.pop(key)
            if length is not None and rest.setdefault(c_name, length) != length:
                raise KeyError(f"{name}[{c_name!r}] is {rest[c_name]}, but the list has {length} items")
            if c_name in rest:
                data[at : at + field.size] = field.pack(rest[c_name], f"{name}[{c_name!r}]", kept)
            given = rest.pop(c_name, ())
            length = len(given) if isinstance(field, Items) else None
        for key in rest:  # pyACL passes over these, so a program that has them does run on a card
            warnings.warn(f"{name} has no field {key!r}; its fields are {', '.join(self.c_names)}", stacklevel=2)
        return bytes(data)

    def unpack(self, data: bytes) -> dict[str, Any]:
        return {key: field.unpack(data[at : at + field.size]) for _, key, at, field in self._fields}


def codec(described: dict[str, Any]) -> Codec:
    if "fields" in described:
        return Struct(**described)
    if "item" in described:
        return Array(codec(described["item"]), described["length"])
    if "items" in described:
        return Items(codec(described["items"]))
    if "text" in described:
        return Text(described["text"]) if described["text"] else String()
    return Number(described["format"])
