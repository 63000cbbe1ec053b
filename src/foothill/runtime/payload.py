"""The data that ranks exchange: copies of their buffers, and reductions of those."""

import importlib
from collections.abc import Sequence
from enum import IntEnum
from typing import NamedTuple

from foothill import address_space, system
from foothill.checks.extent import Extent
from foothill.checks.written import WrittenBits


class Reduction(IntEnum):
    SUM = 0
    PROD = 1
    MAX = 2
    MIN = 3


class Element(NamedTuple):
    name: str  # as NumPy knows it
    size: int


class Buffer(NamedTuple):
    operand: str  # the parameter that gave the address
    address: int
    length: int
    element: Element

    def __str__(self) -> str:
        return f"{self.length} {self.element.name}"

    @property
    def size(self) -> int:
        return self.length * self.element.size

    @property
    def extent(self) -> Extent:
        return Extent(self.address, self.size)

    def part(self, start: int, length: int) -> "Buffer":
        return self._replace(address=self.address + start * self.element.size, length=length)

    def read(self) -> bytes:
        return bytes(system.view(self.address, self.size)) if self.size else b""

    def write(self, data: bytes) -> None:
        if self.size:
            system.view(self.address, self.size)[:] = data

    def first_unwritten(self, written: WrittenBits) -> int | None:
        return written.first_unwritten(self.extent) if self._is_tracked else None

    def written_bits(self, written: WrittenBits) -> int | None:
        """None if all bytes were written."""
        return None if self.first_unwritten(written) is None else written.load(self.address, self.extent.end)

    def mark(self, written: WrittenBits, bits: int | None = None) -> None:
        if self._is_tracked and bits is None:
            written.mark(self.extent)
        elif self._is_tracked and bits is not None:
            written.store(self.address, self.extent.end, bits)

    @property
    def _is_tracked(self) -> bool:
        return self.size > 0 and self.address in address_space.DEVICE


class Payload(NamedTuple):
    data: bytes
    written_bits: int | None = None


def reduce(reduction: Reduction, element: Element, payloads: Sequence[Payload]) -> Payload:
    """Combines in the order given, and half types in float32, so that every rank and every run gets the same bits."""
    import numpy as np  # slow to load, and the card starts without it

    if element.name == "bfloat16":
        importlib.import_module("ml_dtypes")  # it teaches NumPy the name
    combine = (np.add, np.multiply, np.maximum, np.minimum)[reduction]
    first, *others = (np.frombuffer(each.data, element.name) for each in payloads)
    total = first.astype("float32" if element.name.endswith("float16") else element.name)
    with np.errstate(all="ignore"):
        for other in others:
            combine(total, other.astype(total.dtype, copy=False), out=total)
        return Payload(total.astype(element.name, copy=False).tobytes())
