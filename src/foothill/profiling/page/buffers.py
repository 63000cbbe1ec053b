"""Lays out the map of a kernel's buffers. Each name has a row, so buffers that share bytes stay apart."""

import re
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from foothill.findings.location import Location
from foothill.profiling.estimate import Buffer, Estimate
from foothill.rounding import pieces

_MAX_ROWS = 64
_MAX_PIECES = 64  # of one row; past that, neighbours are drawn as one
_MIN_SPAN = 1024


class Row(NamedTuple):
    name: str
    location: Location
    buffer_count: int
    sizes: list[int]  # the distinct ones, ascending
    pieces: list[tuple[int, int]]


class Memory(NamedTuple):
    name: str
    capacity: int
    peak: int
    span: int  # of the bytes drawn, from 0
    rows: list[Row]
    omitted_rows: int


def memories(estimate: Estimate, local_kib: Mapping[str, int]) -> Iterator[Memory]:
    for name in dict.fromkeys((*local_kib, *estimate.peak_bytes, *(each.memory for each in estimate.buffers))):
        buffers = sorted(
            (each for each in dict.fromkeys(estimate.buffers) if each.memory == name), key=lambda each: each.start
        )
        reach = max((buffer.end for buffer in buffers), default=0)
        peak = estimate.peak_bytes.get(name, reach)
        if not peak and not buffers:
            continue

        groups: dict[tuple[str, Location], list[Buffer]] = {}
        for buffer in buffers:
            groups.setdefault((buffer.name, buffer.location), []).append(buffer)
        rows = [_row(group) for group in groups.values()]
        capacity = local_kib.get(name, 0) * 1024 or max(peak, reach, 1)
        yield Memory(name, capacity, peak, _span(capacity, reach), rows[:_MAX_ROWS], len(rows[_MAX_ROWS:]))


def _span(capacity: int, reach: int) -> int:
    """The whole memory, unless the buffers would be too small to see in it."""
    return (
        max(capacity, reach) if reach > capacity // 8 else min(capacity, max(_MIN_SPAN, 1 << (reach - 1).bit_length()))
    )


def _row(buffers: list[Buffer]) -> Row:
    stride = pieces(len(buffers), _MAX_PIECES)
    runs = [buffers[first : first + stride] for first in range(0, len(buffers), stride)]
    spans = [(run[0].start, max(buffer.end for buffer in run)) for run in runs]
    sizes = sorted({buffer.end - buffer.start for buffer in buffers})
    location = buffers[0].location
    name = buffers[0].name or ", ".join(re.findall(r"(\w+)\s*=(?!=)", location.text))  # what its line assigns to
    return Row(name, location, len(buffers), sizes, spans)
