"""Events: points in one stream that other streams and the host can wait for."""

from __future__ import annotations

import time
from dataclasses import dataclass
from enum import IntFlag
from typing import TYPE_CHECKING

from foothill.errors import AclError
from foothill.findings.site import Site
from foothill.runtime.lane import Lane, Task
from foothill.runtime.resource import Resource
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
    capture: Capture | None
    reached_ns: int | None = None


class Record(Task):
    def __init__(self, site: Site, mark: Mark) -> None:
        super().__init__(site)
        self.mark = mark

    def run(self, lane: Lane) -> None:
        self.skip()

    def skip(self) -> None:
        self.mark.reached_ns = time.monotonic_ns()


class Wait(Task):
    def __init__(self, site: Site, mark: Mark) -> None:
        super().__init__(site)
        self.mark = mark

    def ready(self) -> bool:
        return self.mark.reached_ns is not None


class Event(Resource):
    noun = "event"

    def __init__(self, thread: Thread, flags: EventFlag, *, extended: bool) -> None:
        """An `extended` event is one from aclrtCreateEventExWithFlag."""
        super().__init__(thread.context.process.handles, thread.site)
        self.flags = flags
        self.extended = extended
        self._mark: Mark | None = None  # the latest recording outside a graph
        self._captured: Mark | None = None

    @property
    def _capture(self) -> Capture | None:
        capture = self._captured.capture if self._captured else None
        return capture if capture and capture.open else None

    def record(self, thread: Thread, stream: Stream) -> None:
        mark = Mark(stream, stream.capture)
        if stream.capture is None:
            self._mark, self._captured = mark, None
        elif not self.extended:
            message = "only an Ex event can be recorded during a capture"
            raise stream.capture.refusal(Status.RT_FEATURE_NOT_SUPPORT, message, _USE_EX_EVENT)
        elif self.flags & _WAITABLE:
            self._captured = mark
        else:
            return
        stream.submit(thread, Record(thread.site, mark))

    def make_wait(self, thread: Thread, stream: Stream) -> None:
        """Makes `stream` wait for the latest recording, as of now."""
        self._require_waitable()
        if self._capture and self._captured:
            self._capture.draw_in(stream)
            stream.submit(thread, Wait(thread.site, self._captured))
        elif stream.capture and not self.extended:
            message = "only an Ex event can be waited for during a capture"
            raise stream.capture.refusal(Status.RT_FEATURE_NOT_SUPPORT, message, _USE_EX_EVENT)
        elif stream.capture and self._mark:
            raise stream.capture.refusal(
                Status.RT_CAPTURE_DEPENDENCY,
                "a captured stream cannot wait for an event that was recorded outside the capture",
                "wait for the event before the capture begins, or record it inside",
            )
        elif self._mark:
            stream.submit(thread, Wait(thread.site, self._mark))

    def reset(self, stream: Stream) -> None:
        self._require_waitable()
        if self.extended or stream.capture:
            message = "an Ex event needs no reset, and a capture takes none"
            raise AclError(Status.RT_FEATURE_NOT_SUPPORT, message, help="just record the event again")
        self._mark = None

    def is_complete(self) -> bool | None:
        """Whether the latest recording has been reached. None if there is none."""
        if self._capture:
            raise self._capture.refusal(Status.RT_EVENT_CAPTURED, "the event was recorded in an open capture")
        return None if self._mark is None else self._mark.reached_ns is not None

    def synchronize(self, thread: Thread, timeout: float | None = None) -> None:
        mark = self._mark
        if self.is_complete() is None or mark is None:
            return
        if not thread.wait_until(lambda: mark.reached_ns is not None, timeout):
            raise AclError(Status.RT_EVENT_SYNC_TIMEOUT, "the event was not reached in time", rule=None)
        mark.stream.hand_over_output(thread)
        if fault := mark.stream.take_fault():
            raise fault

    def timestamp_ns(self) -> int:
        if self.is_complete() is None or self._mark is None:
            raise AclError(Status.RT_INTERNAL_ERROR, "the event was never recorded", help="record it first")
        if not self.flags & EventFlag.TIME_LINE:
            message, help = "the event takes no timestamps", "create it with ACL_EVENT_TIME_LINE"
        elif self._mark.reached_ns is None:
            message, help = "the event has not been reached yet", "synchronize the event or its stream first"
        else:
            return self._mark.reached_ns
        raise AclError(Status.RT_EVENT_TIMESTAMP_INVALID, message, help=help)

    def _require_waitable(self) -> None:
        if not self.flags & _WAITABLE:
            message = "the event was not made for ordering streams"
            raise AclError(Status.RT_FEATURE_NOT_SUPPORT, message, help="add ACL_EVENT_SYNC to its flags")
