"""Turns the values of a call into its Python function's arguments, and its results back (foothill/abi/routine.h)."""

import functools
import struct
from collections.abc import Callable, Sequence
from enum import IntEnum
from typing import Any, NamedTuple, Protocol

from foothill.engine import routines
from foothill.engine.routines.declarations import Routine, Side
from foothill.engine.routines.records import Choice, Record
from foothill.engine.routines.refusals import refusal
from foothill.errors import unsupported

MAX_VALUES = 64
MAX_VALUE_BYTES = 4096
_VALUE = struct.Struct("QIBcxx")


class Memory(Protocol):
    def read(self, address: int, size: int, /) -> bytes: ...
    def write(self, address: int, data: bytes, /) -> None: ...


class Kind(IntEnum):
    NUMBER = 0
    NUMBERS = 1
    RECORD = 2
    TENSOR = 3


class Value(NamedTuple):
    address: int
    size: int
    kind: int
    format: bytes


class Layout(NamedTuple):
    routine: Routine
    names: tuple[str, ...]  # of the values
    arguments: tuple[str, ...]  # the first of those, which stand in the user's call
    results: tuple[int, ...]  # the places of the values that the function sets, in the order in which it returns them


@functools.lru_cache(maxsize=1024)
def layout_of(side: Side, text: str) -> Layout:
    routines.load()
    key, _, rest = text.partition("|")
    if key not in side.routines:
        raise unsupported(f"{key}, which a newer Foothill compiled")
    marked = rest.replace("|", " ").split()
    names = tuple(name.removeprefix("&") for name in marked)
    results = sorted((at for at, name in enumerate(marked) if name[0] == "&"), key=lambda at: names[at] != "result")
    return Layout(side.routines[key], names, names[: len(rest.partition("|")[0].split())], tuple(results))


def values_at(memory: Memory, address: int, count: int) -> list[Value]:
    return list(map(Value._make, _VALUE.iter_unpack(memory.read(address, min(count, MAX_VALUES) * _VALUE.size))))


def decode(
    layout: Layout, values: Sequence[Value], memory: Memory, tensor: Callable[[int, bytes], object] | None = None
) -> dict[str, Any]:
    """`tensor` makes one from its place among the values and its bytes."""
    wanted = layout.routine.annotations
    arguments: dict[str, Any] = dict(layout.routine.absent)
    for place, (name, value) in enumerate(zip(layout.names, values, strict=False)):
        if name not in wanted:
            continue
        if value.size > MAX_VALUE_BYTES:
            raise refusal(f"`{name}` has {value.size} bytes", f"Foothill takes at most {MAX_VALUE_BYTES}")
        data = memory.read(value.address, value.size) if value.size else b""
        if value.kind == Kind.TENSOR and tensor:
            arguments[name] = tensor(place, data)
        elif value.kind == Kind.RECORD:
            arguments[name] = wanted[name].unpack(data)
        elif value.kind == Kind.NUMBERS:
            arguments[name] = tuple(_number(item, value.format) for item in _split(data, value.format))
        else:
            arguments[name] = _named(name, _number(data, value.format), wanted[name])
    return arguments


def store(layout: Layout, values: Sequence[Value], memory: Memory, returned: object) -> None:
    results = () if returned is None else returned if isinstance(returned, tuple) else (returned,)
    for place, result in zip(layout.results, results, strict=True):
        address, size, _, format = values[place]
        try:
            data = result.pack() if isinstance(result, Record) else struct.pack(format, result)
        except struct.error:
            raise refusal("a result does not fit its type", "use a smaller shape") from None
        memory.write(address, data[:size])


def _split(data: bytes, format: bytes) -> list[bytes]:
    size = struct.calcsize(format.replace(b"E", b"e"))
    return [data[at : at + size] for at in range(0, len(data), size)]


def _number(data: bytes, format: bytes) -> Any:
    return struct.unpack("f", b"\0\0" + data)[0] if format == b"E" else struct.unpack(format, data)[0]


def _named(name: str, number: Any, annotation: Any) -> Any:
    if not (isinstance(annotation, type) and issubclass(annotation, Choice)):
        return number
    try:
        return annotation(number)
    except ValueError:
        help = f"use {', '.join(annotation.__members__)}"
        raise refusal(f"`{name}` is {number}, which is no {annotation.__name__}", help) from None
