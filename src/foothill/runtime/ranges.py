"""Ranges and marks that a program makes for the profiler."""

import time
from collections.abc import Callable, Mapping

from foothill.profiling.records import Range, StreamId
from foothill.runtime.lane import Lane, Task
from foothill.runtime.recording import Recording
from foothill.runtime.stream import Stream
from foothill.runtime.thread import Thread


class _Passage(Task):
    """Notes when a stream comes to it."""

    brief = True

    def __init__(self, thread: Thread, note: Callable[[StreamId], None]) -> None:
        super().__init__(thread.site)
        self._note = note

    def run(self, lane: Lane) -> None:
        if timelines := lane.process.machine.part(Recording).timelines:
            self._note(timelines.stream_of(lane))


class Span:
    """It begins when it is made. With a stream it is shown twice: as the host passes it, and as the stream does."""

    def __init__(
        self,
        thread: Thread,
        text: str,
        stream: Stream | None = None,
        domain: str = "",
        details: Mapping[str, str] = {},
        *,
        instant: bool = False,
    ) -> None:
        self._timelines = thread.process.machine.part(Recording).timelines
        self._stream = stream
        self._instant = self._ended = instant
        self._pattern = Range(
            0, thread.process.pid, thread.id, None, domain, text, 0, None, thread.site, (*details.items(),)
        )
        self._on_host: Range | None = None
        self._on_stream: Range | None = None
        if stream:
            stream.submit(thread, _Passage(thread, self._begin))
        self._begin(None)

    def end(self, thread: Thread) -> None:
        if self._ended:
            return
        self._ended = True
        self._finish(self._on_host)
        if self._stream and not self._stream.destroyed_at:
            self._stream.submit(thread, _Passage(thread, lambda _: self._finish(self._on_stream)))

    def _begin(self, stream: StreamId | None) -> None:
        if self._timelines:
            now, number = time.monotonic_ns(), next(self._timelines.numbers)
            begun = self._pattern._replace(
                number=number, stream=stream, start_ns=now, end_ns=now if self._instant else None
            )
            self._timelines.add(begun)
            if stream:
                self._on_stream = begun
            else:
                self._on_host = begun

    def _finish(self, begun: Range | None) -> None:
        if self._timelines and begun:
            self._timelines.add(begun._replace(end_ns=time.monotonic_ns()))


def mark(thread: Thread, text: str, stream: Stream | None = None, domain: str = "") -> None:
    Span(thread, text, stream, domain, instant=True)
