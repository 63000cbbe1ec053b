"""The kernel binaries that bisheng put into a program and its libraries, and the host's symbols for what they hold."""

import contextlib
import struct
from array import array
from collections.abc import Iterator
from pathlib import Path

from foothill.engine import binary as binary_format
from foothill.engine.binary import BadBinary
from foothill.errors import AclError
from foothill.findings import rules
from foothill.rounding import round_up
from foothill.runtime.client import HostMemory
from foothill.runtime.kernel import CoreBinary, CoreFunction
from foothill.runtime.memory import Allocation
from foothill.runtime.process import Process
from foothill.runtime.thread import Thread
from foothill.status import Status

_ELF_HEADER = struct.Struct("<4s28xQ16xH")  # magic, where the program headers are, and how many
_PROGRAM_HEADER = struct.Struct("<I12xQ8xQ8xQ")  # type, address, size, alignment
_NOTE_HEADER = struct.Struct("<III")  # sizes of the name and of the content, type
_SYMBOL = struct.Struct("<QQQ")  # `Symbol` of foothill/prelude.h
_LOAD, _NOTE = 1, 4
_NOTE_NAME = b"FOOTHILL\0"


class EmbeddedBinaries:
    """A part of a process. A binary is loaded on its first use, so that a program's start needs no card."""

    def __init__(self, process: Process) -> None:
        self._process = process
        self._binaries: dict[bytes, CoreBinary] = {}  # by their headers, which hold a digest

    def function(self, thread: Thread, address: int, signature: str) -> CoreFunction:
        function = self._binary(thread, address).by_signature.get(signature)
        if function is None:
            raise AclError(
                Status.RT_KERNEL_LOOKUP,
                "the kernel was not compiled for the device",
                rule=rules.KERNEL_FAULT,
                help="neither the kernel nor its launch may be hidden by a macro such as __NPU_ARCH__",
            )
        return function

    def function_of_symbol(self, thread: Thread, symbol: int) -> CoreFunction:
        for binary, text in self._records(thread, symbol):
            for signature, function in binary.by_signature.items():
                if self._reads(text, signature):
                    return function
        message = f"{symbol:#x} is not the address of a kernel"
        raise AclError(Status.RT_INVALID_DEVICE_FUNCTION, message, help="pass the name of a __global__ function")

    def variable_of_symbol(self, thread: Thread, symbol: int) -> Allocation:
        """Its memory on the current device."""
        for binary, text in self._records(thread, symbol):
            for variable in binary.variables:
                if variable.size and self._reads(text, variable.name):
                    return binary.memory_of(thread.context.device, variable)
        help = "pass the address of a __gm__ variable that is not const or a pointer, and whose file has a kernel"
        raise AclError(Status.RT_INVALID_SYMBOL, f"{symbol:#x} is not the address of a device variable", help=help)

    def _records(self, thread: Thread, symbol: int) -> Iterator[tuple[CoreBinary, int]]:
        """The binaries that claim a symbol, and the address of its name in each."""
        for record in self._symbols():
            address, binary, text = _SYMBOL.unpack(self._process.host.read(record, _SYMBOL.size))
            if address == symbol:
                yield self._binary(thread, binary), text

    def _reads(self, address: int, text: str) -> bool:
        wanted = text.encode() + b"\0"
        with contextlib.suppress(AclError):  # a shorter text may end with its page
            return self._process.host.read(address, len(wanted)) == wanted
        return False

    def _binary(self, thread: Thread, address: int) -> CoreBinary:
        host = self._process.host
        header = host.read(address, binary_format.HEADER_BYTES)
        if header not in self._binaries or self._binaries[header].destroyed_at:
            try:
                self._binaries[header] = CoreBinary(thread, host.read(address, binary_format.total_size(header)))
            except BadBinary as error:
                message, help = f"the kernel binary cannot be used: {error}", "rebuild the program for this card"
                raise AclError(Status.RT_PARAM_INVALID, message, rule=rules.KERNEL_FAULT, help=help) from None
        return self._binaries[header]

    def _symbols(self) -> Iterator[int]:
        for row in Path(f"/proc/{self._process.pid}/maps").read_bytes().splitlines():
            span, rights, offset, _, inode = row.split()[:5]
            if rights.endswith(b"p") and int(offset, 16) == 0 and inode != b"0":
                with contextlib.suppress(AclError, struct.error):  # not every mapped file is a loaded module
                    yield from _symbols_of_module(self._process.host, int(span.partition(b"-")[0], 16))


def _symbols_of_module(host: HostMemory, start: int) -> Iterator[int]:
    """Notes outlive `strip` and `--gc-sections`. Ours lists each symbol by its distance from the entry."""
    magic, table, count = _ELF_HEADER.unpack(host.read(start, _ELF_HEADER.size))
    if magic != b"\x7fELF":
        return
    segments = list(_PROGRAM_HEADER.iter_unpack(host.read(start + table, count * _PROGRAM_HEADER.size)))
    bias = start - min((address for kind, address, _, _ in segments if kind == _LOAD), default=0)
    for kind, address, size, alignment in segments:
        notes, at = host.read(bias + address, size) if kind == _NOTE and alignment == 4 else b"", 0
        while at < len(notes):
            name_size, content_size, _ = _NOTE_HEADER.unpack_from(notes, at)
            name = at + _NOTE_HEADER.size
            content = name + round_up(name_size, 4)
            at = content + round_up(content_size, 4)
            if notes[name : name + name_size] == _NOTE_NAME:
                for index, distance in enumerate(array("i", notes[content:at])):
                    yield bias + address + content + 4 * index + distance
