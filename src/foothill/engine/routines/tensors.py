"""The LocalTensors of one call. Whatever a function reads or writes through them is declared to the engine.

Shapes, strides and offsets count elements. Results reach UB when the function has returned, so that it reads only what
was there before the call.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from enum import IntEnum
from typing import Any, NamedTuple

import ml_dtypes
import numpy as np
from numpy.typing import ArrayLike

from foothill.engine.routines.refusals import refusal
from foothill.errors import AclError
from foothill.findings import rules
from foothill.formulas import Array
from foothill.rounding import round_up

BLOCK_BYTES = 32
HALVES = ("half", "bfloat16_t")
_DTYPES: dict[str, Any] = {"half": np.float16, "bfloat16_t": ml_dtypes.bfloat16, "float": np.float32}
_DTYPES |= {"int4b_t": np.uint8, "this type": np.uint8}  # two int4b_t share an element here


class Effect(IntEnum):
    READ = 0
    WRITE = 1
    UNDEFINE = 2
    FORGET = 3  # of what is written: it was made from never-written values


class Unreachable(Exception):
    """The last access leaves UB or is misaligned, which the engine will put into words."""


class Access(NamedTuple):
    tensor: Tensor
    effect: Effect
    offset: int  # in bytes, like the strides
    shape: tuple[int, ...]
    strides: tuple[int, ...]
    values: Array | None = None

    @property
    def hull(self) -> range:
        """In UB."""
        reach = sum((count - 1) * stride for count, stride in zip(self.shape, self.strides, strict=True))
        start = self.tensor.address + self.offset
        return range(start, start + reach + self.tensor.dtype.itemsize)

    def view(self, memory: Array) -> Array:
        return np.ndarray(self.shape, self.tensor.dtype, memory, self.tensor.address + self.offset, self.strides)

    def any_in(self, marks: Array) -> bool:
        """Whether one of its bytes is marked."""
        shape, strides = (*self.shape, self.tensor.dtype.itemsize), (*self.strides, 1)
        return bool(np.ndarray(shape, bool, marks, self.tensor.address + self.offset, strides).any())

    def runs(self) -> tuple[int, Array]:
        """The length of its contiguous pieces, and where each begins in the tensor."""
        size, axes = self.tensor.dtype.itemsize, sorted(zip(self.strides, self.shape, strict=True))
        starts = np.array([self.offset], np.uint32)
        for stride, count in axes:
            if stride == size and starts.size == 1:
                size *= count
            elif stride and count > 1:
                starts = (np.arange(0, count * stride, stride, dtype=np.uint32)[:, None] + starts).ravel()
        return size, starts if starts.size == 1 else np.sort(starts)


@dataclass
class Journal:
    """What one run of a function did."""

    memory: Array  # all of UB
    tensors: list[Tensor] = field(default_factory=list)
    accesses: list[Access] = field(default_factory=list)
    separate: list[tuple[Tensor, Tensor, bool]] = field(default_factory=list)  # and whether they may coincide
    complaint: tuple[AclError, int] | None = None  # that does not stop the kernel, and its argument


@dataclass(frozen=True, eq=False)
class Tensor:
    journal: Journal
    name: str
    place: int  # among the call's values
    argument: int  # in the user's call, or -1
    type: str  # in C++
    address: int
    bytes: int  # what the tensor says of itself; the engine knows its buffer
    usable: bool

    @property
    def dtype(self) -> np.dtype[Any]:
        return np.dtype(_DTYPES.get(self.type) or self.type.removesuffix("_t"))

    @property
    def role(self) -> str:
        """How a message names it."""
        if self.name != "tmp":
            return f"`{self.name}`"
        return "the temporary buffer `tmp`" if self.argument >= 0 else "the temporary buffer, which is the rest of UB,"

    @property
    def size(self) -> int:
        return self.bytes // self.dtype.itemsize

    @property
    def block(self) -> int:
        """The elements in 32 bytes."""
        return BLOCK_BYTES // self.dtype.itemsize

    def padded(self, count: int) -> int:
        return round_up(count, self.block)

    def as_type(self, type: str) -> Tensor:
        return replace(self, type=type)

    def require(self, *types: str) -> None:
        if self.type not in types:
            raise refusal(f"`{self.name}` holds {self.type}", f"use {', '.join(types)}", rules.UNSUPPORTED_DTYPE)

    def keep_apart(self, *others: Tensor | None, may_coincide: bool = False) -> None:
        """What the call touches of this must not overlap the others, unless they `may_coincide` at one address."""
        self.journal.separate += [(self, other, may_coincide) for other in others if other]

    def read(self, *shape: int, strides: Sequence[int] | None = None, offset: int = 0) -> Array:
        """The elements, which must not be changed."""
        if 0 in shape:
            return np.empty(shape, self.dtype)
        return self._declare(Effect.READ, shape, strides, offset).view(self.journal.memory)

    def reals(self, *shape: int, strides: Sequence[int] | None = None, offset: int = 0) -> Array:
        """Like `read`, as float32."""
        return self.read(*shape, strides=strides, offset=offset).astype(np.float32, copy=False)

    def write(self, values: ArrayLike, *, strides: Sequence[int] | None = None, offset: int = 0) -> None:
        """Rounds to the tensor's type as NumPy does."""
        array = np.asarray(values)
        if array.size:
            access = self._declare(Effect.WRITE, array.shape, strides, offset)
            self.journal.accesses[-1] = access._replace(values=array.astype(self.dtype, order="C"))

    def undefine(self, *shape: int, strides: Sequence[int] | None = None, offset: int = 0) -> None:
        """A card leaves intermediate values in these elements, unless a `write` of this call covers them."""
        if 0 not in shape:
            self._declare(Effect.UNDEFINE, shape, strides, offset)

    def expect(self, count: int) -> None:
        """Ends a call that will write more elements than UB has room for, before it makes them."""
        if self.address + count * self.dtype.itemsize > self.journal.memory.size:
            self._declare(Effect.WRITE, (count,), None, 0)

    def report(self, complaint: AclError) -> None:
        """Reports a misuse of this argument, which does not stop the kernel."""
        self.journal.complaint = complaint, self.argument

    def borrow(self, least: int, most: int = 0, shares: Sequence[Tensor] = ()) -> None:
        """Uses this as the temporary buffer: the function needs `least` bytes, and has a use for `most`.

        Of the other tensors, only those that it `shares` may overlap it.
        """
        if self.bytes < least:
            message = f"{self.role} has {self.bytes} bytes, and {least} are needed"
            help = "" if self.argument >= 0 else f"leave {least} bytes of UB out of the TPipe's buffers"
            self.report(refusal(message, help, rules.TEMPORARY_TOO_SMALL))
        if least:
            self.keep_apart(*(each for each in self.journal.tensors if each is not self and each not in shares))
            self.as_type("uint8_t").undefine(min(self.bytes, max(least, most)))

    def _declare(self, effect: Effect, shape: Sequence[int], strides: Sequence[int] | None, offset: int) -> Access:
        if min((*shape, *(strides or ()), offset)) < 0:
            raise refusal(f"a size or stride of `{self.name}` is negative", "check the shape")
        item = self.dtype.itemsize
        steps = strides if strides is not None else [math.prod(shape[axis + 1 :]) for axis in range(len(shape))]
        access = Access(self, effect, offset * item, tuple(shape), tuple(step * item for step in steps))
        self.journal.accesses.append(access)
        room = self.journal.memory.size
        if not self.usable or access.hull.stop > room:
            raise Unreachable
        if math.prod(shape) > room:
            raise refusal(f"`{self.name}` would have {math.prod(shape)} elements", "check the shape")
        return access
