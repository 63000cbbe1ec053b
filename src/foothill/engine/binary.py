"""The kernel binary format. docs/architecture.md describes it; users store these, so it only ever grows."""

import hashlib
import json
import platform
import struct
from dataclasses import asdict, dataclass
from typing import Self

MAGIC = b"FOOTHILL"
VERSION = 1
MAX_BYTES = 1 << 30

_HEADER = struct.Struct("<8sIIQ16s")  # magic, version, size of the metadata, size of the whole, digest of the rest
HEADER_BYTES = _HEADER.size


class BadBinary(Exception):
    """The message says why the bytes are no kernel binary that this release can run."""


@dataclass(frozen=True)
class Kernel:
    name: str
    signature: str  # tells overloads apart, and names the kernel within the images
    cube_cores: int  # for each block
    vector_cores: int
    parameters: tuple[tuple[int, int], ...]  # offset and size

    @property
    def argument_bytes(self) -> int:
        return max((offset + size for offset, size in self.parameters), default=0)


@dataclass(frozen=True)
class KernelBinary:
    arch: int
    automatic_sync: bool
    kernels: tuple[Kernel, ...]
    images: dict[str, bytes]  # "cube" and "vector", as far as the kernels need them
    machine: str = platform.machine()

    def to_bytes(self) -> bytes:
        sizes = {kind: len(image) for kind, image in self.images.items()}
        metadata = json.dumps(asdict(self) | {"images": sizes}).encode()
        body = b"".join([metadata, *self.images.values()])
        return _HEADER.pack(MAGIC, VERSION, len(metadata), HEADER_BYTES + len(body), _digest(body)) + body

    @classmethod
    def from_bytes(cls, data: bytes) -> Self:
        size = total_size(data)
        if len(data) < size:
            raise BadBinary(f"it is truncated: {len(data)} of its {size} bytes are there")
        _, _, metadata_size, _, digest = _HEADER.unpack_from(data)
        if _digest(data[HEADER_BYTES:size]) != digest:
            raise BadBinary("it is damaged: its checksum does not match")
        try:
            position = HEADER_BYTES + metadata_size
            metadata = json.loads(data[HEADER_BYTES:position])
            images = {}
            for kind, length in metadata["images"].items():
                images[kind] = data[position : position + length]
                position += length
            kernels = tuple(
                Kernel(**each | {"parameters": tuple(map(tuple, each["parameters"]))}) for each in metadata["kernels"]
            )
            return cls(**metadata | {"images": images, "kernels": kernels})
        except (ValueError, TypeError, KeyError, AttributeError, RecursionError):
            raise BadBinary("its metadata is malformed") from None


def total_size(header: bytes) -> int:
    """The size of the binary that begins with these bytes."""
    if header.startswith(b"\x7fELF"):
        raise BadBinary("it is an ELF file, as the vendor's compiler makes them; rebuild it under `foothill run`")
    if not MAGIC.startswith(header[: len(MAGIC)]):
        raise BadBinary("it does not begin as one")
    if len(header) < HEADER_BYTES:
        raise BadBinary(f"it is truncated: only {len(header)} bytes are there")
    _, version, _, size, _ = _HEADER.unpack_from(header)
    if version > VERSION:
        raise BadBinary(f"it has format version {version}, and this Foothill reads up to {VERSION}")
    if not HEADER_BYTES <= size <= MAX_BYTES:
        raise BadBinary(f"it claims {size} bytes, and the limit is {MAX_BYTES}")
    return int(size)


def _digest(body: bytes) -> bytes:
    return hashlib.sha256(body).digest()[:16]
