"""Events: points in one stream that other streams and the host can wait for."""

from __future__ import annotations

import itertools
import time
from dataclasses import dataclass, field
from enum import IntFlag
from typing import TYPE_CHECKING

from foothill.checks.clocks import Moment
from foothill.errors import AclError
from foothill.findings.site import Site
from foothill.runtime.lane import Lane, Task
from foothill.runtime.resource import Resource
from foothill.runtime.signals import AwaitSignal, Change, Clear, Signal
from foothill.runtime.stream import Stream
from foothill.status import Status

if TYPE_CHECKING:
    from foothill.runtime.capture import Capture
    from foothill.runtime.thread import Thread


class EventFlag(IntFlag):
    SYNC = 0x1
    CAPTURE_STREAM_PROGRESS = 0x2
    DEFAULT_SYNC = 0x4  # set only by the function that takes no flags
    TIME_LINE = 0x8
    DEVICE_USE_ONLY = 0x10
    EXTERNAL = 0x20
    IPC = 0x40


DEFAULT_FLAGS = EventFlag.DEFAULT_SYNC | EventFlag.CAPTURE_STREAM_PROGRESS | EventFlag.TIME_LINE
_WAITABLE = EventFlag.SYNC | EventFlag.DEFAULT_SYNC | EventFlag.EXTERNAL | EventFlag.IPC
_USE_EX_EVENT = "create the event with aclrtCreateEventExWithFlag(&event, ACL_EVENT_SYNC)"


@dataclass(eq=False)
class Mark:
    """One recording of an event."""

    stream: Stream
    capture: Capture | None = None
    reached_ns: int | None = None
    moment: Moment | None = None  # None too if the recording was dropped


@dataclass(eq=False)
class Latest:
    """An event's latest recording outside a capture, which several processes may share."""

    mark: Mark | None = None
    waits: set[Wait] = field(default_factory=set)  # that have not finished


class Record(Task):
    brief = True

    def __init__(self, site: Site, mark: Mark) -> None:
        super().__init__(site)
        self.provides = self.mark = mark

    def run(self, lane: Lane) -> None:
        self.mark.reached_ns, self.mark.moment = time.monotonic_ns(), lane.timeline.now()

    def skip(self) -> None:
        self.mark.reached_ns = self.mark.reached_ns or time.monotonic_ns()


class Wait(Task):
    brief = True

    def __init__(self, site: Site, mark: Mark, latest: Latest, timeout: float | None = None) -> None:
        super().__init__(site)
        self.awaits = self.mark = mark
        self.timeout = timeout
        self._latest = latest

    def ready(self) -> bool:
        return self.mark.reached_ns is not None

    def run(self, lane: Lane) -> None:
        if self.mark.moment:
            lane.timeline.acquire(self.mark.moment)
        self.skip()

    def skip(self) -> None:
        self._latest.waits.discard(self)


class Crossing(Task):
    """A record or wait that reaches out of its graph. Each launch binds it anew, as a call just then would."""

    def __init__(self, site: Site, stream: Stream, latest: Latest, *, records: bool) -> None:
        super().__init__(site)
        self._stream = stream
        self.latest = latest
        self.records = records

    def for_launch(self) -> Task:
        if self.records:
            self.latest.mark = Mark(self._stream)
            return Record(self.site, self.latest.mark)
        return Wait(self.site, self.latest.mark, self.latest) if self.latest.mark else self


class Event(Resource):
    noun = "event"
    _ids = itertools.count()

    def __init__(self, thread: Thread, flags: EventFlag, *, extended: bool, latest: Latest | None = None) -> None:
        """An `extended` event is one from aclrtCreateEventExWithFlag."""
        self.device = thread.context.device
        super().__init__(thread.process.handles, thread.site)
        self.id = next(self._ids)
        self.flags = flags
        self.extended = extended
        self.latest = latest or Latest()
        self._captured: Mark | None = None
        self._signal = Signal()  # for where a wait cannot name a recording: it blocks until one comes
        self._crosses: dict[bool, bool] = {}  # whether its records, and its waits, are external

    @property
    def _capture(self) -> Capture | None:
        capture = self._captured.capture if self._captured else None
        return capture if capture and capture.open else None

    def record(self, thread: Thread, stream: Stream, *, external: bool = False) -> None:
        if self._cross(thread, stream, records=True, external=external):
            return
        if self._uses_signal(stream):
            stream.submit(thread, Change(thread.site, self._signal, lambda _: 1))
            return
        mark = Mark(stream, stream.capture)
        if stream.capture is None:
            self.latest.mark, self._captured = mark, None
        elif self.flags & _WAITABLE:
            self._require_capturable(stream.capture)
            self._captured = mark
        else:
            self._require_capturable(stream.capture)
            return
        stream.submit(thread, Record(thread.site, mark))

    def make_wait(self, thread: Thread, stream: Stream, timeout: float | None, *, external: bool = False) -> None:
        """Makes `stream` wait for the latest recording, as of now."""
        self._require_waitable()
        if self._cross(thread, stream, records=False, external=external):
            return
        if self._uses_signal(stream):
            stream.submit(thread, AwaitSignal(thread.site, self._signal, bool, clears=False, timeout=timeout))
        elif self._capture and self._captured:
            self._capture.draw_in(stream)
            stream.submit(thread, Wait(thread.site, self._captured, self.latest))
        elif stream.capture:
            self._require_capturable(stream.capture)
            if self.latest.mark:
                raise stream.capture.refusal(
                    Status.RT_CAPTURE_DEPENDENCY,
                    "a captured stream cannot wait for an event that was recorded outside the capture",
                    "use aclrtStreamWaitEventWithFlag with ACL_EVENT_WAIT_EXTERNAL, or wait before the capture",
                )
        elif self.latest.mark:
            wait = Wait(thread.site, self.latest.mark, self.latest, timeout)
            self.latest.waits.add(wait)
            stream.submit(thread, wait)

    def reset(self, thread: Thread, stream: Stream) -> None:
        self._require_waitable()
        if self._uses_signal(stream):
            stream.submit(thread, Clear(thread.site, self._signal))
        elif self.extended or stream.capture:
            message = "an Ex event needs no reset, and a capture takes none"
            raise AclError(Status.RT_FEATURE_NOT_SUPPORT, message, help="just record the event again")
        else:
            self.latest.mark = None

    def query(self, thread: Thread) -> bool | None:
        """Whether the latest recording has been reached, or None if there is none. A yes orders the host."""
        mark = self._observable()
        if mark and mark.moment:
            thread.follow(mark.moment)
        return mark.reached_ns is not None if mark else None

    def waits_are_over(self) -> bool:
        self._observable()
        if self.extended:
            raise AclError(Status.RT_FEATURE_NOT_SUPPORT, "an Ex event does not keep track of its waits")
        return not self.latest.waits

    def synchronize(self, thread: Thread, timeout: float | None = None) -> None:
        if (mark := self._observable()) is None:
            return
        if not thread.wait_for(mark.stream.lane, lambda: mark.reached_ns is not None, timeout):
            raise AclError(Status.RT_EVENT_SYNC_TIMEOUT, "the event was not reached in time", rule=None)
        if mark.moment:
            thread.follow(mark.moment)
        if mark.stream.context.process is thread.process:
            mark.stream.hand_over_output(thread)
            if fault := mark.stream.take_fault():
                raise fault
        if mark.moment is None:
            raise AclError(Status.RT_STREAM_ABORT, "the event's stream was aborted", rule=None)

    def timestamp_ns(self) -> int:
        if (mark := self._observable()) is None:
            raise AclError(Status.RT_INTERNAL_ERROR, "the event was never recorded", help="record it first")
        if not self.flags & EventFlag.TIME_LINE:
            message, help = "the event takes no timestamps", "create it with ACL_EVENT_TIME_LINE"
        elif mark.reached_ns is None:
            message, help = "the event has not been reached yet", "synchronize the event or its stream first"
        else:
            return mark.reached_ns
        raise AclError(Status.RT_EVENT_TIMESTAMP_INVALID, message, help=help)

    def _observable(self) -> Mark | None:
        if self.flags & EventFlag.EXTERNAL:
            raise AclError(Status.RT_FEATURE_NOT_SUPPORT, "the host cannot wait for or query an external event")
        if self._capture:
            raise self._capture.refusal(Status.RT_EVENT_CAPTURED, "the event was recorded in an open capture")
        return self.latest.mark

    def _uses_signal(self, stream: Stream) -> bool:
        if self.flags & EventFlag.DEVICE_USE_ONLY:
            raise AclError(Status.RT_PARAM_INVALID, "only the device itself can use this event")
        if stream.only_records and (self.extended or self.flags == DEFAULT_FLAGS):
            help = "create the event with aclrtCreateEventWithFlag(&event, ACL_EVENT_SYNC)"
            raise AclError(Status.RT_FEATURE_NOT_SUPPORT, "a persistent stream cannot use this event", help=help)
        return stream.only_records or bool(self.flags & EventFlag.EXTERNAL)

    def _cross(self, thread: Thread, stream: Stream, *, records: bool, external: bool) -> bool:
        """Submits a record or wait that has the external flag. False if it has not."""
        if external and not (self.extended and self.flags == EventFlag.SYNC):
            raise AclError(Status.RT_FEATURE_NOT_SUPPORT, "this event cannot cross a graph", help=_USE_EX_EVENT)
        if self._crosses.setdefault(records, external) != external:
            message = f"the event's {'records' if records else 'waits'} must all have the same flag"
            raise AclError(Status.RT_PARAM_INVALID, message, help="use a separate event for each purpose")
        if not external:
            return False
        if stream.capture is None:
            raise AclError(Status.RT_STREAM_NOT_CAPTURED, "the external flag is for a stream that is being captured")
        if stream.capture.graph.parent:
            raise AclError(Status.RT_FEATURE_NOT_SUPPORT, "the body of a conditional takes no external events")
        stream.submit(thread, Crossing(thread.site, stream, self.latest, records=records))
        return True

    def _require_capturable(self, capture: Capture) -> None:
        if not self.extended or self.flags & EventFlag.IPC:
            message = "a capture takes only Ex events, and none of another process"
            raise capture.refusal(Status.RT_FEATURE_NOT_SUPPORT, message, _USE_EX_EVENT)

    def _require_waitable(self) -> None:
        if not self.flags & _WAITABLE:
            message = "the event was not made for ordering streams"
            raise AclError(Status.RT_FEATURE_NOT_SUPPORT, message, help="add ACL_EVENT_SYNC to its flags")
