"""The kernel binary format. docs/architecture.md describes it; users store these, so it only ever grows."""

import contextlib
import hashlib
import json
import platform
import re
import struct
from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any, Self

from foothill.engine import binary_fields

MAGIC = b"FOOTHILL"
VERSION = 5
MAX_BYTES = 1 << 30
MAX_VALUES = 1 << 20  # in the metadata
MAX_IMAGES = 1 << 12
KINDS = ("cube", "vector")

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
    # Since version 2:
    unit: int = 0  # which source file's images hold it
    entries: tuple[int, ...] = (0, 0)  # its address in the cube image and in the vector image
    mixed: bool = False  # declared with a ratio of cores, even if that is 0:1 or 1:0
    schedule_mode: int = 0
    tiling_keys: tuple[int, ...] = ()
    # Since version 4: each key that has a type of its own, with its cube cores, vector cores and `mixed`.
    keyed_cores: tuple[tuple[int, int, int, bool], ...] = ()
    # Since version 5:
    max_threads: int = 0  # of a block, if it is a SIMT kernel
    has_threads: bool = False  # it is one, or calls SIMT functions
    static_bytes: int = 0  # of its arrays in UB
    unreserved_bytes: int = 0  # of the UB that the compiler would keep for itself

    def on(self, cube_cores: int, vector_cores: int, mixed: bool) -> Self:
        return replace(self, cube_cores=cube_cores, vector_cores=vector_cores, mixed=mixed)

    def for_key(self, tiling_key: int | None) -> Self:
        return self.on(*self._cores_by_key[tiling_key]) if tiling_key in self._cores_by_key else self

    @cached_property
    def _cores_by_key(self) -> dict[int | None, tuple[int, int, bool]]:
        return {each[0]: each[1:] for each in self.keyed_cores}

    def image(self, kind: str) -> str:
        """The key of its "cube" or "vector" image."""
        return f"{kind}.{self.unit}" if self.unit else kind

    @property
    def kinds(self) -> list[str]:
        return [kind for kind, cores in zip(KINDS, (self.cube_cores, self.vector_cores), strict=True) if cores]

    @property
    def compiled_kinds(self) -> list[str]:
        """Those of `kinds`, and any others that a tiling key or a CPU debugging mode may choose."""
        return [kind for kind, entry in zip(KINDS, self.entries, strict=True) if entry or kind in self.kinds]

    @cached_property
    def argument_bytes(self) -> int:
        return max((offset + size for offset, size in self.parameters), default=0)


@dataclass(frozen=True)
class Variable:
    """A device variable. A kernel gets the addresses of its unit's, in order, in the words after its arguments."""

    name: str
    size: int
    initial: str  # in hexadecimal; the rest is zero
    unit: int = 0


@dataclass(frozen=True)
class KernelBinary:
    arch: int
    automatic_sync: bool
    kernels: tuple[Kernel, ...]
    images: dict[str, bytes]  # by `Kernel.image`, as far as the kernels need them
    machine: str = platform.machine()
    variables: tuple[Variable, ...] = ()  # since version 3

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
            metadata = _metadata(data[HEADER_BYTES:position])
            images = {}
            for kind, length in metadata["images"].items():
                images[kind] = data[position : position + length]
                position += length
            if position > size:
                raise BadBinary("its metadata is malformed: its parts are larger than the whole")
            kernels = tuple(
                Kernel(**{key: _frozen(value) for key, value in each.items()}) for each in metadata["kernels"]
            )
            forms = [each.on(*cores) for each in kernels for cores in {keyed[1:] for keyed in each.keyed_cores}]
            forms += kernels
            if not all(each.kinds and set(map(each.image, each.compiled_kinds)) <= images.keys() for each in forms):
                raise BadBinary("it lacks the code of a kernel that it lists")
            variables = tuple(Variable(**each) for each in metadata.get("variables", ()))
            if any(len(bytes.fromhex(each.initial)) > each.size for each in variables):
                raise BadBinary("the first value of a variable is larger than the variable")
            return cls(**metadata | {"images": images, "kernels": kernels, "variables": variables})
        except (ValueError, TypeError, LookupError, AttributeError, RecursionError):
            raise BadBinary("its metadata is malformed") from None

    @classmethod
    def linked(cls, parts: Sequence[Self]) -> Self:
        """One binary with the kernels of several. Of an instance of a template that they share, the first stays."""
        if len({(part.arch, part.machine, part.automatic_sync) for part in parts}) > 1:
            raise BadBinary("its parts were compiled for different chips or with different --cce-auto-sync")
        kernels: dict[str, Kernel] = {}
        images: dict[str, bytes] = {}
        variables: list[Variable] = []
        for part in parts:
            first_unit = (
                max([each.unit for each in kernels.values()] + [each.unit for each in variables], default=-1) + 1
            )
            variables += [replace(variable, unit=first_unit + variable.unit) for variable in part.variables]
            for kernel in part.kernels:
                if kernel.signature not in kernels:
                    moved = kernels[kernel.signature] = replace(kernel, unit=first_unit + kernel.unit)
                    images |= {moved.image(kind): part.images[kernel.image(kind)] for kind in kernel.compiled_kinds}
                elif "<" not in kernel.name:
                    raise BadBinary(f"two of its parts define the kernel {kernel.name}")
        return replace(parts[0], kernels=tuple(kernels.values()), images=images, variables=tuple(variables))


def read_file(path: Path) -> bytes:
    """The bytes of a binary of any kind. A pipe or a device could block, or never end."""
    try:
        if path.stat().st_size > MAX_BYTES:
            raise BadBinary(f"it has more than {MAX_BYTES} bytes")
        if not path.is_file():
            raise BadBinary("it is not a regular file")
        return path.read_bytes()
    except OSError as error:
        raise BadBinary(f"it cannot be read: {error.strerror}") from None


def embedded_in(data: bytes) -> list[KernelBinary]:
    """The whole binaries within a program, a library or an object file."""
    binaries = []
    unread_bytes = 4 * len(data)  # true binaries do not overlap, but each of many false headers may claim the rest
    for found in re.finditer(re.escape(MAGIC) + rb"[\1-\xff]\0\0\0", data):
        with contextlib.suppress(BadBinary):
            size = total_size(data[found.start() : found.start() + HEADER_BYTES])
            if found.start() + size <= len(data) and size <= unread_bytes:
                unread_bytes -= size
                binaries.append(KernelBinary.from_bytes(data[found.start() : found.start() + size]))
    return binaries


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


def _metadata(text: bytes) -> Any:
    if sum(map(text.count, (b",", b"[", b"{"))) > MAX_VALUES:
        raise BadBinary(f"its metadata has more than {MAX_VALUES} values")
    metadata = json.loads(text)
    if (name := binary_fields.first_wrong(metadata)) is not None:
        raise BadBinary(f"its metadata is malformed at {name[:40]!a}")
    if len(metadata["images"]) > MAX_IMAGES:
        raise BadBinary(f"it has more than {MAX_IMAGES} images")
    return metadata


def _frozen(value: Any) -> Any:
    return tuple(map(_frozen, value)) if isinstance(value, list) else value


def _digest(body: bytes) -> bytes:
    return hashlib.sha256(body).digest()[:16]
