"""Vector clocks for the host and its streams: which work is guaranteed to precede which.

Most order passes through the host, which synchronizes one stream and then submits to another. A timeline
therefore holds just the host's time for that, and a vector only for what it learned from other streams.
"""

from __future__ import annotations

import itertools
from bisect import bisect_left
from collections.abc import Mapping
from typing import NamedTuple

_REMEMBERED_SYNCS = 1024  # of one timeline; what is older counts as known to everyone
_TIMELINES_ON_PAGE = 32
_serials = itertools.count()

# A vector comes in pages. Neither is ever changed, so timelines and moments share what they have in common.
Page = Mapping["Timeline", int]
Vector = Mapping[int, Page]
_BLANK: Page = {}


class Moment(NamedTuple):
    """A point on a timeline, and all that precedes it."""

    timeline: Timeline
    time: int
    host_time: int
    known: Vector


class Timeline:
    """One stream, or one branch of a graph."""

    def __init__(self) -> None:
        self.time = 0
        self._page = next(_serials) // _TIMELINES_ON_PAGE
        self._host_time = 0
        self._known: Vector = {}
        self._pages_when_pruned = 0
        self._syncs = [(0, 0)]  # how far the host has waited for this timeline, and at which time of its own
        self._now: Moment | None = None

    def now(self) -> Moment:
        if self._now is None:
            self._now = Moment(self, self.time, self._host_time, self._known)
        return self._now

    def step(self) -> Moment:
        self.time += 1
        self._now = Moment(self, self.time, self._host_time, self._known)
        return self._now

    def acquire(self, moment: Moment) -> None:
        """From now on, this timeline follows `moment`."""
        if moment.host_time > self._host_time:
            self._host_time, self._now = moment.host_time, None
        if moment.timeline is self or isinstance(moment.timeline, HostTimeline):
            return
        known = dict(self._known)
        for number, page in (*moment.known.items(), (moment.timeline._page, {moment.timeline: moment.time})):
            if (own := known.setdefault(number, page)) is not page:
                known[number] = {**own, **{each: time for each, time in page.items() if time > own.get(each, -1)}}
        if len(known) > 2 * self._pages_when_pruned + 1:
            known = {number: page for number, page in known.items() if self._has_news(page)}
            self._pages_when_pruned = len(known)
        self._known, self._now = known, None

    def _has_news(self, page: Page) -> bool:
        """Whether it says more than the host's time does."""
        return not all(each.told_host(time, self._host_time) for each, time in page.items())

    def follows(self, moment: Moment) -> bool:
        other = moment.timeline
        if other is self or moment.time <= self._known.get(other._page, _BLANK).get(other, -1):
            return True
        return other.told_host(moment.time, self._host_time)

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

    def __init__(self) -> None:
        super().__init__()
        self._heard: Vector = {}  # the last that it has taken in

    def step(self) -> Moment:
        self._host_time += 1
        return super().step()

    def acquire(self, moment: Moment) -> None:
        self.step()
        moment.timeline._tell_host(moment.time, self.time)
        for number, page in moment.known.items():
            if self._heard.get(number) is not page:
                for timeline, time in page.items():
                    timeline._tell_host(time, self.time)
        self._heard = moment.known

    def told_host(self, time: int, by_host_time: int) -> bool:
        return time <= by_host_time
