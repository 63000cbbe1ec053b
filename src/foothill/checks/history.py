"""Who touched which bytes of an allocation last.

For each timeline only the last read and the last write of a byte matter: whatever follows those follows the
earlier ones too. So the history's size follows the number of distinct ranges, not of accesses or bytes.
"""

from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from typing import Any, NamedTuple

from foothill.checks.clocks import Moment, Timeline
from foothill.checks.extent import Extent


class Stamp(NamedTuple):
    moment: Moment
    writes: bool
    note: Any  # the caller's own


class History:
    def __init__(self) -> None:
        self._trails: dict[tuple[Timeline, bool], _Trail] = {}

    def record(self, extent: Extent, stamp: Stamp) -> None:
        key = stamp.moment.timeline, stamp.writes
        if key not in self._trails:
            self._trails[key] = _Trail(stamp.moment)
        self._trails[key].add(extent, stamp)

    def unordered(self, extent: Extent, writes: bool, timeline: Timeline) -> Iterator[Stamp]:
        """The accesses that conflict with one which `timeline` makes now, and that it does not follow."""
        for (_, other_writes), trail in self._trails.items():
            if (writes or other_writes) and not timeline.follows(trail.latest):
                yield from (stamp for stamp in trail.touching(extent) if not timeline.follows(stamp.moment))

    def forget(self, host_time: int) -> None:
        """Drops what the host had waited for by then. No task that is still to run may be older."""
        for key, trail in list(self._trails.items()):
            if trail.latest.timeline.told_host(trail.latest.time, host_time):
                del self._trails[key]


class _Trail:
    """The reads, or the writes, of one timeline."""

    def __init__(self, latest: Moment) -> None:
        self.latest = latest
        self._starts: list[int] = []  # of contiguous ranges, which do not overlap
        self._ends: list[int] = []
        self._stamps: list[Stamp] = []
        self._strided: dict[Extent, Stamp] = {}

    def add(self, extent: Extent, stamp: Stamp) -> None:
        self.latest = stamp.moment
        if extent.axes:
            self._strided[extent] = stamp
            return
        span, pieces = self._span(extent), [(extent.start, extent.end, stamp)]
        if span:
            first, last = span[0], span[-1]
            if self._starts[first] < extent.start:
                pieces.insert(0, (self._starts[first], extent.start, self._stamps[first]))
            if self._ends[last] > extent.end:
                pieces.append((extent.end, self._ends[last], self._stamps[last]))
        replaced = slice(span.start, span.stop)
        self._starts[replaced], self._ends[replaced], self._stamps[replaced] = zip(*pieces, strict=True)

    def touching(self, extent: Extent) -> Iterator[Stamp]:
        for index in self._span(extent):
            if extent.overlaps(Extent(self._starts[index], self._ends[index] - self._starts[index])):
                yield self._stamps[index]
        yield from (stamp for other, stamp in self._strided.items() if extent.overlaps(other))

    def _span(self, extent: Extent) -> range:
        return range(bisect_right(self._ends, extent.start), bisect_left(self._starts, extent.end))
