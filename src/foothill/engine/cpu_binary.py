"""How a program holds AI CPU kernels. Users store programs, so this only ever grows.

On the host, a kernel's symbol is the address of a header, which the kernel's two names follow, each with a terminator:
its symbol in the library, and its name for people. The library is an ELF shared object, which its kernels share.
"""

import hashlib
import struct
from typing import NamedTuple, Self

from foothill.engine.binary import MAX_BYTES, BadBinary

MAGIC = b"FOOTHCPU"
VERSION = 1

_HEADER = struct.Struct("<8sIIqQ16s")  # the magic, the version, and the fields of a `Header`
HEADER_BYTES = _HEADER.size


class Header(NamedTuple):
    names_size: int
    library_offset: int  # from the header
    library_size: int
    digest: bytes  # of the library

    @classmethod
    def from_bytes(cls, data: bytes) -> Self:
        magic, version, *fields = _HEADER.unpack(data)
        if magic != MAGIC:
            raise BadBinary("its symbol does not come from a source for the AI CPUs")
        if version > VERSION:
            raise BadBinary(f"it has format version {version}, and this Foothill reads up to {VERSION}")
        return cls(*fields)

    def checked(self, library: bytes) -> bytes:
        if _digest(library) != self.digest:
            raise BadBinary("it is damaged: its checksum does not match")
        return library


def packed(library: bytes, names: dict[str, str]) -> tuple[bytes, dict[str, int]]:
    """A library with a header for each of its kernels' symbols, and where each header is."""
    if len(library) > MAX_BYTES:
        raise BadBinary(f"it has more than {MAX_BYTES} bytes")
    data, offsets, digest = bytearray(library), {}, _digest(library)
    for symbol, name in names.items():
        data += bytes(-len(data) % 16)
        offsets[symbol], text = len(data), f"{symbol}\0{name}\0".encode()
        data += _HEADER.pack(MAGIC, VERSION, len(text), -len(data), len(library), digest) + text
    return bytes(data), offsets


def _digest(library: bytes) -> bytes:
    return hashlib.sha256(library).digest()[:16]
