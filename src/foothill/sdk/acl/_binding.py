"""Turns the rows of functions.json, which the SDK generates, into functions that call libascendcl.so."""

from __future__ import annotations

import ctypes
import functools
import inspect
import json
import types
from collections.abc import Callable
from pathlib import Path
from typing import Any, NoReturn

from . import _codecs
from ._codecs import ADDRESS, Number, Struct, Text, place

Function = Callable[..., Any]

_HERE = Path(__file__).resolve().parent
_TABLE = json.loads((_HERE / "functions.json").read_bytes())
_MAX_BUFFER_BYTES = 1023
_C_NUMBERS = {"f": ctypes.c_float, "i": ctypes.c_int32}  # any other goes as a word, whose low bytes count

LIBRARY = ctypes.CDLL(str(_HERE.parents[2] / "lib64/libascendcl.so"))


class _Parameter:
    def __init__(self, function: str, described: dict[str, Any]) -> None:
        self.name: str = described["name"]
        self.role: str = described["role"]
        self._label = f"{function}: {self.name}"
        self._described = described

    @functools.cached_property
    def _codec(self) -> _codecs.Codec:
        return _codecs.codec(self._described["type"])

    def pass_on(self, given: dict[str, Any], kept: list[object], outputs: list[Callable[[], Any]]) -> Any:
        """The argument for C. An output also leaves a function that reads it."""
        if self.role == "length":
            items = given[self._described["of"]]
            return ctypes.c_uint64(len(items) if isinstance(items, list) else 0)  # if not, its own parameter objects
        codec, value, label = self._codec, given.get(self.name), self._label
        if self.role == "value":
            return _by_value(codec, codec.pack(value, label, kept))

        if self.role == "list":
            data = _codecs.pack_list(codec, value, label, kept)
        elif self.role in ("out", "buffer"):
            codec = Text(self._room(given)) if self.role == "buffer" else codec
            data = bytes(codec.size)
        else:
            if self.role == "options" and isinstance(codec, Struct):
                _codecs.require(value, list, "a list", label)
                value = {codec.c_names[0]: value} if value else {}
            if self._described["nullable"] and isinstance(value, dict) and not value:
                return None
            data = codec.pack(value, label, kept)
        address = place(data, kept)
        if self.role in ("out", "in out", "buffer"):
            outputs.append(lambda: codec.unpack(ctypes.string_at(address, codec.size)))
        return ctypes.c_uint64(address)

    def _room(self, given: dict[str, Any]) -> int:
        size = self._described["size"]
        room: int = int(size) if size.isdigit() else ADDRESS.check(given[size], f"{self._label}'s {size}")
        if room > _MAX_BUFFER_BYTES:
            raise ValueError(f"{self._label} can have at most {_MAX_BUFFER_BYTES} bytes, not {room}")
        return room


def _by_value(codec: _codecs.Codec, data: bytes) -> Any:
    if isinstance(codec, Struct):  # none has a float, so the types of its fields do not affect the call

        class Bytes(ctypes.Structure):
            _fields_ = (("bytes", ctypes.c_ubyte * codec.size),)

        return Bytes.from_buffer_copy(data)
    return _c_type(codec).from_buffer_copy(data.ljust(ADDRESS.size, b"\0"))


def _c_type(codec: _codecs.Codec) -> Any:
    return _C_NUMBERS.get(codec.format, ctypes.c_uint64) if isinstance(codec, Number) else ctypes.c_uint64


def _bind(module: str, name: str, row: dict[str, Any]) -> Function:
    title = f"{module}.{name}"
    parameters = [_Parameter(title, each) for each in row["parameters"]]
    inputs = [each.name for each in parameters if each.role not in ("out", "buffer", "length")]
    result = _codecs.codec(row["result"]) if row["result"] else None
    c_function = LIBRARY[row["symbol"]]
    c_function.restype = _c_type(result) if result else None

    def function(*arguments: Any) -> Any:
        if len(arguments) != len(inputs):
            raise TypeError(f"{title}({', '.join(inputs)}) was given {len(arguments)} arguments")
        given = dict(zip(inputs, arguments))
        kept: list[object] = []
        outputs: list[Callable[[], Any]] = []
        returned = c_function(*[each.pass_on(given, kept, outputs) for each in parameters])
        answer = result and result.unpack(bytes(_c_type(result)(returned))[: result.size])
        return (*[read() for read in outputs], answer) if outputs else answer

    signature = inspect.Signature([inspect.Parameter(each, inspect.Parameter.POSITIONAL_ONLY) for each in inputs])
    function.__dict__["__signature__"] = signature
    function.__module__, function.__name__, function.__qualname__, function.__doc__ = module, name, name, row["doc"]
    return function


def functions(module: str) -> dict[str, Function]:
    rows = _TABLE[module].items()
    return {name: _bind(module, name, row) if row else refusal(f"{module}.{name}") for name, row in rows}


OWN = functions("own")


def refusal(what: str) -> Function:
    """A function that is not built. It raises, since it cannot know which results its caller unpacks."""

    def refuse(*arguments: object) -> NoReturn:
        OWN["call"](what)
        raise NotImplementedError(f"Foothill does not support {what}")

    return refuse


class AbsentModule(types.ModuleType):
    def __getattr__(self, name: str) -> Function:
        if name.startswith("_"):
            raise AttributeError(name)
        return refusal(f"{self.__name__}.{name}")
