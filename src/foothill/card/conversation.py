"""The exchange with one client thread: its calls, and our calls back into it, which may nest."""

from collections.abc import Sequence

from foothill import api
from foothill.card import calls, wire
from foothill.card.peer import CallSites
from foothill.card.posts import Posts
from foothill.card.startup import Startup
from foothill.card.wire import Connection, Disconnected, Request
from foothill.runtime.debugging import Debugging
from foothill.runtime.lane import Abandoned
from foothill.runtime.process import Process
from foothill.runtime.recording import Recording
from foothill.runtime.service import ServiceThread
from foothill.runtime.thread import Thread
from foothill.status import Status


class Conversation:
    def __init__(
        self, connection: Connection, process: Process, sites: CallSites, posts: Posts, thread_id: int
    ) -> None:
        self._connection = connection
        self._sites = sites
        self._posts = posts
        self._scheduler = process.machine.scheduler
        self._debugging = process.machine.part(Debugging)
        self._call = calls.recorded_call if process.machine.part(Recording).keeps_timelines else calls.call
        self._thread = Thread(process, thread_id, self._invoke)

    def serve(self) -> int:
        """Answers calls until the client returns from a function that we invoked, or else for ever."""
        while (request := self._connection.receive()).function != wire.RETURNED:
            if request.function == wire.POSTED:
                with self._scheduler.lock:
                    self._posts.apply(self._thread, request)
                continue
            try:
                self._respond(request)
            finally:
                self._scheduler.catch_up()
            if self._scheduler.stalled:  # or else the streams need the interpreter, and a CPU
                self._connection.linger()
        return int.from_bytes(request.words, "little")

    def _respond(self, request: Request) -> None:
        thread = self._thread
        with self._scheduler.lock:
            result = self._answer(request)
            if self._debugging.should_stop(thread.process.reporter):
                thread.invoke(thread.process.services.stop_here)
            output, thread.output = thread.output, []
        if output:
            self._connection.print(b"".join(output))
        self._connection.answer(result)

    def _invoke(self, function: int, arguments: Sequence[int]) -> int:
        try:
            with self._scheduler.unlocked():
                self._connection.invoke(function, arguments)
                return self.serve()
        except (Disconnected, OSError):
            raise Abandoned from None

    def _answer(self, request: Request) -> int | str:
        thread = self._thread
        if thread.process.gone:
            raise Abandoned
        if request.function == wire.EXIT:
            thread.exit()
            return 0
        if request.function == wire.HANDLES:
            thread.process.part(Startup).read_environment(thread)  # which a call without an answer cannot do
            return thread.process.handles.reserve(wire.HANDLES_IN_BLOCK)
        if request.function == wire.SERVE:
            thread.process.part(ServiceThread).serve(thread)
        if request.function == wire.FAULT and len(request.words) == wire.FAULT_WORDS.size:
            thread.site = self._sites.site("", request.frames, request.script)
            address, writes = wire.FAULT_WORDS.unpack(request.words)
            return thread.process.pinned_guards.on_fault(thread, address, bool(writes))
        function = api.function(request.function)
        if function is None or (function.parameters and len(request.words) != function.words.size):
            thread.process.reporter.say("foothill: the program's libraries do not match this card")
            return Status.RT_FEATURE_NOT_SUPPORT
        thread.site = self._sites.site(function.name, request.frames, request.script)
        result = self._call(thread, function, request.words if function.parameters else b"")
        thread.process.pinned_guards.relax_if_stale(thread)
        return result
