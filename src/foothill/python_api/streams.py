"""Streams and events. They also keep alive whatever their work uses, until the host has waited for it."""

from __future__ import annotations

import itertools
import threading
from collections import deque
from collections.abc import Iterable, Mapping
from typing import Self

from foothill.python_api.session import Session

_FOR_SYNCHRONIZING = 0x1  # ACL_EVENT_SYNC
_EVENT_COMPLETE = 1


class _Chosen(threading.local):
    def __init__(self) -> None:
        self.streams: list[Stream] = []


class Work:
    """The streams of one card, and what is in use on them."""

    def __init__(self, session: Session) -> None:
        self.session = session
        self.chosen = _Chosen()
        self.captured: list[object] | None = None  # what the graph that is being captured uses
        self.clock = itertools.count()
        self._in_use: dict[Stream, deque[tuple[int, list[object]]]] = {}
        self._default = Stream(self)

    def stream(self, given: Stream | None = None) -> Stream:
        """The one that is given, or else the current one."""
        if given is not None and (not isinstance(given, Stream) or given._work is not self):
            raise TypeError(f"{given!r} is not a stream of this card")
        return given or (self.chosen.streams[-1] if self.chosen.streams else self._default)

    def keep(self, stream: Stream, used: Iterable[object]) -> None:
        if self.captured is not None:
            self.captured += stream, *used
        else:
            self._in_use.setdefault(stream, deque()).append((next(self.clock), list(used)))

    def release(self, times: Mapping[Stream, int] | None = None) -> None:
        """The host has waited for each stream up to a time, or else for everything."""
        if times is None:
            self._in_use.clear()
        for stream, time in (times or {}).items():
            queue = self._in_use.get(stream)
            while queue and queue[0][0] <= time:
                queue.popleft()
            if not queue:
                self._in_use.pop(stream, None)
        self.sweep()

    def sweep(self) -> None:
        if self.captured is None:
            self.session.sweep()


class Stream:
    """A queue of work that runs in order, while the host goes on. `with stream:` makes it the current one."""

    def __init__(self, work: Work) -> None:
        work.sweep()
        self._work = work
        self._handle = work.session.own(self, work.session.get("aclrtCreateStream", None), "aclrtDestroyStream")
        self._follows: dict[Stream, int] = {}

    def __enter__(self) -> Self:
        self._work.chosen.streams.append(self)
        return self

    def __exit__(self, *exception: object) -> None:
        self._work.chosen.streams.pop()

    def record(self) -> Event:
        """An event that happens when the work so far has ended."""
        return Event(self)

    def wait(self, other: Event | Stream) -> None:
        """Later work of this stream follows an event, or the work that another stream has so far."""
        event = other.record() if isinstance(other, Stream) else other
        if not isinstance(event, Event) or event._work is not self._work:
            raise TypeError(f"{other!r} is not an event or a stream of this card")
        self._work.session.call("aclrtStreamWaitEvent", self._handle, event._handle)
        self._work.keep(self, [event])
        for stream, time in event._times.items():
            self._follows[stream] = max(time, self._follows.get(stream, time))

    def synchronize(self) -> None:
        """Waits for the work so far, and raises what was found."""
        times = self._times()
        self._work.session.wait("aclrtSynchronizeStream", self._handle)
        self._follows = {}
        self._work.release(times)

    def _times(self) -> dict[Stream, int]:
        return self._follows | {self: next(self._work.clock)}


class Event:
    """A point in a stream's work."""

    def __init__(self, stream: Stream) -> None:
        self._work, session = stream._work, stream._work.session
        handle = session.get("aclrtCreateEventExWithFlag", None, _FOR_SYNCHRONIZING)
        self._handle = session.own(self, handle, "aclrtDestroyEvent")
        session.call("aclrtRecordEvent", handle, stream._handle)
        self._work.keep(stream, [self])
        self._times = stream._times()

    def query(self) -> bool:
        """Whether it has happened."""
        return self._work.session.get("aclrtQueryEventStatus", self._handle, None) == _EVENT_COMPLETE

    def synchronize(self) -> None:
        """Waits for it, and raises what was found."""
        self._work.session.wait("aclrtSynchronizeEvent", self._handle)
        self._work.release(self._times)
