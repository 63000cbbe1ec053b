"""Vector clocks for the host and its streams: which work is guaranteed to precede which.

Most order passes through the host, which synchronizes one stream and then submits to another. A timeline
therefore holds just the host's time for that, and a vector only for what it learned from other streams.
"""

from __future__ import annotations

from bisect import bisect_left
from collections.abc import Mapping
from typing import NamedTuple

_REMEMBERED_SYNCS = 1024  # of one timeline; what is older counts as known to everyone


class Moment(NamedTuple):
    """A point on a timeline, and all that precedes it."""

    timeline: Timeline
    time: int
    host_time: int
    known: Mapping[Timeline, int]


class Timeline:
    """One stream, or one branch of a graph."""

    def __init__(self) -> None:
        self._time = 0
        self._host_time = 0
        self._known: Mapping[Timeline, int] = {}  # replaced and never changed, since moments share it
        self._syncs = [(0, 0)]  # how far the host has waited for this timeline, and at which time of its own

    def now(self) -> Moment:
        return Moment(self, self._time, self._host_time, self._known)

    def step(self) -> Moment:
        self._time += 1
        return self.now()

    def acquire(self, moment: Moment) -> None:
        """From now on, this timeline follows `moment`."""
        self._host_time = max(self._host_time, moment.host_time)
        if moment.timeline is not self and not isinstance(moment.timeline, HostTimeline):
            known = dict(self._known)
            for timeline, time in (*moment.known.items(), (moment.timeline, moment.time)):
                known[timeline] = max(time, known.get(timeline, 0))
            self._known = {each: time for each, time in known.items() if not each.told_host(time, self._host_time)}

    def follows(self, moment: Moment) -> bool:
        if moment.timeline is self or moment.time <= self._known.get(moment.timeline, -1):
            return True
        return moment.timeline.told_host(moment.time, self._host_time)

    def told_host(self, time: int, by_host_time: int) -> bool:
        """Whether the host had waited for this timeline's `time`, by a time of its own."""
        index = bisect_left(self._syncs, (time, 0))
        return index < len(self._syncs) and self._syncs[index][1] <= by_host_time

    def _tell_host(self, time: int, host_time: int) -> None:
        if time > self._syncs[-1][0]:
            self._syncs.append((time, host_time))
        if len(self._syncs) > 2 * _REMEMBERED_SYNCS:
            self._syncs[:_REMEMBERED_SYNCS] = [(self._syncs[_REMEMBERED_SYNCS - 1][0], 0)]


class HostTimeline(Timeline):
    """All host threads and processes, in order of arrival: we cannot see their mutexes, joins and files."""

    def step(self) -> Moment:
        self._host_time += 1
        return super().step()

    def acquire(self, moment: Moment) -> None:
        self.step()
        for timeline, time in (*moment.known.items(), (moment.timeline, moment.time)):
            timeline._tell_host(time, self._time)

    def told_host(self, time: int, by_host_time: int) -> bool:
        return time <= by_host_time
