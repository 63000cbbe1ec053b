"""Sets of bytes, described by strides so that their cost does not follow their size."""

from collections.abc import Sequence
from typing import NamedTuple


class Extent(NamedTuple):
    """Runs of `run` bytes that begin at `start` plus any combination of steps along `axes`."""

    start: int
    run: int
    axes: tuple[tuple[int, int], ...] = ()  # (count, stride in bytes), by rising stride

    @classmethod
    def strided(cls, first: int, item_bytes: int, shape: Sequence[int], stride_bytes: Sequence[int]) -> "Extent":
        """The bytes of a strided view, with every axis merged that can be."""
        if 0 in shape:
            return cls(first, 0)
        pairs = [(count, stride) for count, stride in zip(shape, stride_bytes, strict=True) if count > 1]
        start = first + sum((count - 1) * stride for count, stride in pairs if stride < 0)
        run = item_bytes
        axes: list[tuple[int, int]] = []
        for stride, count in sorted((abs(stride), count) for count, stride in pairs):
            if not axes and stride <= run:
                run += (count - 1) * stride
            elif axes and stride == axes[-1][0] * axes[-1][1]:
                axes[-1] = (axes[-1][0] * count, axes[-1][1])
            else:
                axes.append((count, stride))
        return cls(start, run, tuple(axes))

    @property
    def end(self) -> int:
        """The address after the last byte."""
        start, run, axes = self
        return start + run + sum((count - 1) * stride for count, stride in axes) if axes else start + run

    def shifted(self, distance: int) -> "Extent":
        return Extent(self.start + distance, self.run, self.axes)

    def overlaps(self, other: "Extent") -> bool:
        """Exact: views that interleave without touching do not overlap."""
        if max(self.start, other.start) >= min(self.end, other.end):
            return False
        first = min(self.start, other.start)
        dense = not self.axes and not other.axes
        return dense or bool(self.mask() << (self.start - first) & other.mask() << (other.start - first))

    def mask(self) -> int:
        """A number whose bit `n` is set if the byte at `start + n` belongs to the extent."""
        mask = (1 << self.run) - 1
        for count, stride in self.axes:
            copies = 1
            while copies < count:  # doubling keeps the number of big operations logarithmic
                more = min(copies, count - copies)
                mask |= mask << more * stride
                copies += more
        return mask
