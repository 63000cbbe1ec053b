"""Looks into a client process: its memory, and the code behind its return addresses."""

import contextlib
import ctypes
import errno
import os
from array import array
from bisect import bisect_right
from pathlib import Path
from typing import NamedTuple

from foothill import address_space, system
from foothill.errors import AclError
from foothill.findings.site import Frame, Site
from foothill.runtime.lane import Abandoned
from foothill.status import Status

MAX_ARGUMENT_BYTES = 1 << 30
_PIECE_BYTES = 16 << 20
_FIXED_ADDRESS_EXECUTABLE = b"\x02\x00"  # an ELF header's e_type


class ClientMemory:
    """Copies go through the kernel, so a bad pointer is an error and never a crash."""

    def __init__(self, pid: int, memory_fd: int) -> None:
        self._pid = pid
        self._file = os.fdopen(memory_fd, "r+b", buffering=0)  # for where process_vm_readv is forbidden
        self._direct = True

    def read(self, address: int, size: int) -> bytes:
        if size > MAX_ARGUMENT_BYTES:
            raise AclError(Status.RT_PARAM_INVALID, f"an argument has {size:,} bytes; the limit is 1 GiB")
        if size > _PIECE_BYTES:  # so that a wild pointer is refused before it has cost much memory
            starts = range(0, size, _PIECE_BYTES)
            return b"".join(self.read(address + at, min(_PIECE_BYTES, size - at)) for at in starts)
        buffer = array("B", bytes(size))
        self.transfer(buffer.buffer_info()[0], address, size, to_client=False)
        return buffer.tobytes()

    def write(self, address: int, data: bytes) -> None:
        buffer = array("B", data)
        self.transfer(buffer.buffer_info()[0], address, len(data), to_client=True)

    def transfer(self, local: int, remote: int, size: int, *, to_client: bool) -> None:
        if address_space.PINNED.start <= remote <= address_space.PINNED.stop - size:
            ctypes.memmove(*((remote, local) if to_client else (local, remote)), size)  # its pages may be guarded
            return
        done = 0
        while done < size:
            step = self._step(local + done, remote + done, size - done, to_client)
            if step == 0:
                raise _bad_pointer(remote, done, to_client)
            done += step

    def _step(self, local: int, remote: int, size: int, to_client: bool) -> int:
        if self._direct:
            try:
                return system.copy_with_process(self._pid, local, remote, size, to_remote=to_client)
            except OSError as error:
                if error.errno == errno.ESRCH:
                    raise Abandoned from None  # it died during the call, so the pointer is not to blame
                if error.errno not in (errno.EPERM, errno.ENOSYS):
                    return 0
                self._direct = False
        if remote in address_space.RESERVED:
            return 0  # the file ignores page protections
        with contextlib.suppress(OSError, OverflowError):
            return (os.pwritev if to_client else os.preadv)(self._file.fileno(), [system.view(local, size)], remote)
        return 0


def _bad_pointer(address: int, valid_bytes: int, writing: bool) -> AclError:
    problem = f"is not host memory that can be {'written' if writing else 'read'}"
    if address in address_space.DEVICE:
        problem = "is device memory, where host memory is needed"
    elif valid_bytes:
        problem += f", after its first {valid_bytes} bytes"
    return AclError(Status.RT_PARAM_INVALID, f"{address:#x} {problem}", help="check the pointer and the size")


class _Mapping(NamedTuple):
    start: int
    end: int
    module: str
    bias: int


class CallSites:
    """Turns return addresses into sites that stay meaningful after the process has gone."""

    def __init__(self, pid: int) -> None:
        self._pid = pid
        self._mappings: list[_Mapping] = []
        self._sites: dict[tuple[str, bytes, bytes], Site] = {}

    def site(self, callee: str, return_addresses: bytes, script: bytes) -> Site:
        key = callee, return_addresses, script
        if (site := self._sites.get(key)) is None:
            addresses = array("Q", return_addresses)
            if not all(map(self._mapping, addresses)):
                self._mappings = _code_mappings(self._pid)
            # The byte before a return address is still part of the call.
            frames = [Frame(found.module, at - 1 - found.bias) for at in addresses if (found := self._mapping(at))]
            site = self._sites[key] = Site(tuple(frames), callee, script=self._script(script))
        return site

    def _script(self, text: bytes) -> tuple[str, int] | None:
        path, _, line = os.fsdecode(text).rpartition(":")
        if not line.isdecimal():
            return None
        with contextlib.suppress(OSError):
            path = path if path.startswith("<") else str(Path(f"/proc/{self._pid}/cwd").readlink() / path)
        return path, int(line)

    def _mapping(self, address: int) -> _Mapping | None:
        index = bisect_right(self._mappings, address, key=lambda mapping: mapping.start) - 1
        return self._mappings[index] if index >= 0 and address < self._mappings[index].end else None


def _code_mappings(pid: int) -> list[_Mapping]:
    mappings = []
    bases: dict[str, int] = {}
    with contextlib.suppress(OSError):
        for row in os.fsdecode(Path(f"/proc/{pid}/maps").read_bytes()).split("\n"):
            fields = row.split(maxsplit=5)
            if len(fields) == 6 and fields[5].startswith("/"):
                start, end = (int(each, 16) for each in fields[0].split("-"))
                module = fields[5]
                if int(fields[2], 16) == 0:
                    bases[module] = start
                if "x" in fields[1]:
                    mappings.append(_Mapping(start, end, module, bases.get(module, 0) * _is_movable(module)))
    return mappings


def _is_movable(module: str) -> bool:
    with contextlib.suppress(OSError), Path(module).open("rb") as file:
        return file.read(18)[16:] != _FIXED_ADDRESS_EXECUTABLE
    return True
