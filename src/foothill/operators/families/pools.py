"""The windows of pools: sliding, adaptive or global."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from foothill.operators.descriptors import Array
from foothill.operators.families.layer_checks import require_channels_first
from foothill.operators.families.windows import Slide, counts, per_axis
from foothill.operators.operands import Input, Operand, Shape, require
from foothill.operators.operator import Ints


class Spans(NamedTuple):
    """The windows along one axis. They may reach into the padding, at places below 0 or from `length` on."""

    length: int
    starts: Array
    stops: Array

    def places(self) -> tuple[Array, Array]:
        """A row for each window, filled up with its last place; and which of the places are no such filling."""
        starts, stops = self.starts.clip(min=0)[:, None], self.stops.clip(max=self.length)[:, None]
        places = starts + np.arange((stops - starts).max(initial=1))
        return np.minimum(places, stops - 1), places < stops


class Pool(NamedTuple):
    source: Input
    lengths: Shape  # of the pooled axes, in the result
    spans: Callable[[], list[Spans]]  # made only after the result's shape has been checked

    @property
    def shape(self) -> Shape:
        return *self.source.shape[: -len(self.lengths)], *self.lengths

    def require_result(self, operand: Operand) -> None:
        operand.require_dtype(self.source.dtype)
        operand.require_shape(self.shape)


def pooled_lengths(x: Input, rank: int) -> Shape:
    x.require_rank(rank + 1, rank + 2)
    require_channels_first(x)
    require(min(x.shape[-rank:]) > 0, f"{x} has the shape {list(x.shape)}, which leaves nothing to pool")
    return x.shape[-rank:]


def over(x: Input, slides: list[Slide]) -> Pool:
    def spans(slide: Slide) -> Spans:
        starts = np.arange(slide.count) * slide.stride - slide.before
        return Spans(slide.length, starts, np.minimum(starts + slide.kernel, slide.length + slide.after))

    return Pool(x, counts(slides), lambda: list(map(spans, slides)))


def sliding(x: Input, rank: int, kernel: Ints, stride: Ints, padding: Ints, ceil: bool, dilation: Ints = ()) -> Pool:
    kernel = per_axis("kernelSize", kernel, rank)
    stride, padding = per_axis("stride", stride, rank, default=kernel), per_axis("padding", padding, rank, least=0)
    require(set(dilation) <= {1}, f"`dilation` is {list(dilation)}, but may only be 1")
    fits = all(2 * pad <= size for pad, size in zip(padding, kernel, strict=True))
    require(fits, f"`padding` is {list(padding)}, which is more than half of `kernelSize` {list(kernel)}")
    axes = zip(pooled_lengths(x, rank), kernel, stride, padding, padding, strict=True)
    return over(x, [Slide(*each, ceil=ceil) for each in axes])


def adaptive(x: Input, rank: int, lengths: Ints) -> Pool:
    def spans(length: int, count: int) -> Spans:
        edges = np.arange(count + 1) * length
        return Spans(length, edges[:-1] // count, -(-edges[1:] // count))

    sources, lengths = pooled_lengths(x, rank), per_axis("outputSize", lengths, rank, least=0)
    return Pool(x, lengths, lambda: list(map(spans, sources, lengths)))


def adaptive_to(x: Input, rank: int, result: Operand) -> Pool:
    result.require_rank(x.rank)
    return adaptive(x, rank, result.shape[-rank:])


def whole(x: Input) -> Pool:
    """One window for each channel."""
    x.require_rank(*range(4, 9))
    return adaptive(x, x.rank - 2, (1,))
