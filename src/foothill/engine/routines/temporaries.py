"""The temporary buffers of functions that work element by element, and the host's functions that size them."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

from foothill.engine.hardware import REPEAT_BYTES
from foothill.engine.routines.declarations import host
from foothill.engine.routines.refusals import refusal, require_range
from foothill.engine.routines.tensors import Tensor
from foothill.rounding import round_up

Shape = tuple[int, ...]
SHAPE = "const TensorShape& shape"
LIMITS = "uint32_t& most, uint32_t& least"
PLATFORM = "const platform_ascendc::PlatformAscendC& arch"
PASS_ELEMENTS = 32  # a card splits the work into passes of a multiple of this


class Need(NamedTuple):
    """A function works in passes, and keeps some copies of each pass's elements."""

    copies: int
    least: int  # in bytes
    extra: int = 0

    def limits(self, count: int, element_bytes: int) -> tuple[int, int]:
        """The most bytes that it has a use for, and the least."""
        return max(self.copies * count * element_bytes + self.extra, self.least), self.least

    def take(self, tmp: Tensor, count: int, element_bytes: int) -> None:
        """Less than the documented minimum will do, if it holds all elements in one pass."""
        one_pass = self.copies * round_up(count, PASS_ELEMENTS) * element_bytes + self.extra
        tmp.borrow(min(self.least, one_pass), one_pass)


NeedOf = Callable[[int, bool], Need]  # by the size of an element, and whether the source may be overwritten


@dataclass(frozen=True)
class Copies:
    """The usual need: a number of copies, each of at least one repeat."""

    of_half: int
    of_float: int
    reuse_saves: int = 0  # for float, the source itself serves as so many

    def __call__(self, element_bytes: int, reuse: bool) -> Need:
        copies = self.of_float - self.reuse_saves * reuse if element_bytes == 4 else self.of_half
        return Need(copies, copies * REPEAT_BYTES)


def elements_of(shape: Shape) -> int:
    if not shape or min(shape) <= 0:
        raise refusal(f"the shape {list(shape)} has no elements", "give each dimension a positive size")
    return math.prod(shape)


def declare_sizes(name: str, need: NeedOf, *, platform: bool = False, factors: bool = True) -> None:
    """Declares GetNAMEMaxMinTmpSize, and GetNAMETmpBufferFactorSize if it has `factors`."""
    first = f"{PLATFORM}, " * platform

    @host(f"void Get{name}MaxMinTmpSize({first}{SHAPE}, uint32_t type_size, bool reuse, {LIMITS})")
    def limits(shape: Shape, type_size: int, reuse: bool) -> tuple[int, int]:
        require_range("the type's size", type_size, 1, 8)
        return need(type_size, reuse).limits(elements_of(shape), type_size)

    if factors:
        declare_factors(name, need, platform=platform)


def declare_factors(name: str, need: NeedOf, *, platform: bool = False) -> None:
    first = f"{PLATFORM}, " * platform

    @host(f"void Get{name}TmpBufferFactorSize({first}uint32_t type_size, uint32_t& copies, uint32_t& extra)")
    def factors(type_size: int) -> tuple[int, int]:
        return need(type_size, False).copies, need(type_size, False).extra
