"""One exported C function: its signature, and how a request's words become a Python call."""

import struct
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any

from foothill.abi import id_of
from foothill.abi.ctype import Argument, CType
from foothill.abi.posting import Posting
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
    posting: Posting | None = None
    adopts: bool = False  # the card may later destroy handles among its arguments

    @property
    def id(self) -> int:
        return id_of(self.name)

    @property
    def prototype(self) -> str:
        parameters = ", ".join(ctype.declare(name) for name, ctype in self.parameters)
        return f"{self.result.spelling} {self.name}({parameters or 'void'})"

    @cached_property
    def words(self) -> struct.Struct:
        """Each argument is sent in a word of its own, and a struct as the address of the stub's copy."""
        formats = ["Q" if isinstance(ctype, StructType) else ctype.format for _, ctype in self.parameters]
        return struct.Struct("<" + "".join(f"{each}{WORD_BYTES - struct.calcsize(each)}x" for each in formats))

    @cached_property
    def _decoded(self) -> list[tuple[int, str, Callable[[Any, Argument], Any]]]:
        """The parameters that are more than a plain number."""
        return [
            (at, name, partial(_follow_struct, ctype) if isinstance(ctype, StructType) else ctype.decode)
            for at, (name, ctype) in enumerate(self.parameters)
            if type(ctype) is not CType
        ]

    def call(self, thread: Thread, words: bytes) -> Any:
        arguments = list(self.words.unpack(words))
        for at, name, decode in self._decoded:
            arguments[at] = decode(arguments[at], Argument(thread, name, self.null_status))
        return self.handler(thread, *arguments)


def _follow_struct(ctype: StructType, address: int, argument: Argument) -> Any:
    return ctype.decode(argument.thread.process.host.read(address, ctype.size), argument)
