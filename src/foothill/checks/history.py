"""Who touched which bytes of an allocation last.

For each timeline only the last read and the last write of a byte matter: whatever follows those follows the
earlier ones too. So the history's size follows the number of distinct ranges, not of accesses or bytes.
"""

from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from typing import Any, NamedTuple

from foothill.checks.clocks import Moment, Timeline
from foothill.checks.extent import Extent

_CROWD = 16  # timelines; below that, a race is reported with each of them


class Stamp(NamedTuple):
    moment: Moment
    writes: bool
    note: Any  # the caller's own


class History:
    def __init__(self) -> None:
        self._trails: tuple[dict[Timeline, _Trail], ...] = {}, {}  # of reads, and of writes
        self._forgotten_until = -1

    def record(self, extent: Extent, stamp: Stamp) -> None:
        trails, timeline = self._trails[stamp.writes], stamp.moment.timeline
        if timeline not in trails:
            trails[timeline] = _Trail(stamp.moment)
        trails[timeline].add(extent, stamp)

    def unordered(self, extent: Extent, writes: bool, timeline: Timeline) -> list[Stamp]:
        """The accesses that conflict with one which `timeline` makes now, and that it does not follow."""
        found: list[Stamp] = []
        for trails in self._trails[not writes :]:
            for other, trail in trails.items():
                if other is not timeline and not timeline.follows(trail.latest):
                    found += (stamp for stamp in trail.touching(extent) if not timeline.follows(stamp.moment))
        return found

    def supersede(self, written: Extent, timeline: Timeline) -> None:
        """Thins a crowded history out: whatever races an access that a write covers and follows, races that write."""
        for trails in self._trails:
            if len(trails) > _CROWD:
                for other, trail in list(trails.items()):
                    if trail.lies_within(written) and timeline.follows(trail.latest):
                        del trails[other]

    def forget(self, host_time: int) -> None:
        """Drops what the host had waited for by then. No task that is still to run may be older."""
        if host_time != self._forgotten_until:
            self._forgotten_until = host_time
            for trails in self._trails:
                for timeline, trail in list(trails.items()):
                    if timeline.told_host(trail.latest.time, host_time):
                        del trails[timeline]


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
        start, end, starts, ends = extent.start, extent.start + extent.run, self._starts, self._ends
        first, stop = bisect_right(ends, start), bisect_left(starts, end)
        if stop == first + 1 and starts[first] == start and ends[first] == end:
            self._stamps[first] = stamp
            return
        pieces = [(start, end, stamp)]
        if first < stop and starts[first] < start:
            pieces.insert(0, (starts[first], start, self._stamps[first]))
        if first < stop and ends[stop - 1] > end:
            pieces.append((end, ends[stop - 1], self._stamps[stop - 1]))
        starts[first:stop], ends[first:stop], self._stamps[first:stop] = zip(*pieces, strict=True)

    def lies_within(self, extent: Extent) -> bool:
        dense = not (extent.axes or self._strided)
        return dense and extent.start <= self._starts[0] and self._ends[-1] <= extent.end

    def touching(self, extent: Extent) -> Iterator[Stamp]:
        for index in range(bisect_right(self._ends, extent.start), bisect_left(self._starts, extent.end)):
            if extent.overlaps(Extent(self._starts[index], self._ends[index] - self._starts[index])):
                yield self._stamps[index]
        yield from (stamp for other, stamp in self._strided.items() if extent.overlaps(other))
