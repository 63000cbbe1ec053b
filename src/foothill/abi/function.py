"""One exported C function: its signature, and how a request's words become a Python call."""

import struct
import zlib
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from foothill.abi.ctype import Argument, CType
from foothill.abi.structs import StructType
from foothill.runtime.thread import Thread
from foothill.status import Status

WORD_BYTES = 8
VOID = CType("void", "")


def acl_code(status: Status) -> tuple[int, str]:
    """The value and the name under which a function returns a status."""
    return status.value, status.c_name


@dataclass(frozen=True)
class Function:
    name: str
    parameters: Sequence[tuple[str, CType]]
    result: CType
    returns_status: bool  # if not, a failure gives zero or NULL
    null_status: Status
    libraries: Sequence[str]
    handler: Callable[..., Any]  # takes the calling Thread, then the parameters
    built: bool = True
    header: str = ""
    comment: str = ""
    code_of: Callable[[Status], tuple[int, str]] = acl_code

    @property
    def id(self) -> int:
        """Depends on the name alone, so that libraries of another release still ask for the right function."""
        return zlib.crc32(self.name.encode())

    @property
    def prototype(self) -> str:
        parameters = ", ".join(ctype.declare(name) for name, ctype in self.parameters)
        return f"{self.result.spelling} {self.name}({parameters or 'void'})"

    @cached_property
    def _words(self) -> struct.Struct:
        """Each argument is sent in a word of its own, and a struct as the address of the stub's copy."""
        formats = ["Q" if isinstance(ctype, StructType) else ctype.format for _, ctype in self.parameters]
        return struct.Struct("<" + "".join(f"{each}{WORD_BYTES - struct.calcsize(each)}x" for each in formats))

    def call(self, thread: Thread, words: bytes) -> Any:
        arguments = []
        for (name, ctype), raw in zip(self.parameters, self._words.unpack(words), strict=True):
            value = thread.process.host.read(raw, ctype.size) if isinstance(ctype, StructType) else raw
            arguments.append(ctype.decode(value, Argument(thread, name, self.null_status)))
        return self.handler(thread, *arguments)
